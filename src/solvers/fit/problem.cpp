#include "solvers/fit/problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ir/epsilon.hpp"
#include "runtime/signature.hpp"
#include "runtime/trace.hpp"

namespace inlace::fitting {
namespace {

/// In units of epsilon: above what rounding leaves of a column that depends on the others.
constexpr double usual_rank_cutoff = 128;

void require_one_per_parameter(std::string_view what, std::size_t size, const Model& model) {
  if (size != model.parameters) {
    throw InputError(fmt::format("the model has {} parameters, but there are {} {}",
                                 model.parameters, size, what));
  }
}

std::vector<math::Real> joined_reals(std::span<const dynamic::Values> values) {
  std::vector<math::Real> reals;
  for (const dynamic::Values& record : values) {
    std::ranges::transform(record, std::back_inserter(reals), runtime::as_real);
  }
  return reals;
}

}  // namespace

std::vector<dynamic::ArrayRef> arrays_of(const FitData& data) {
  std::vector<dynamic::ArrayRef> arrays = data.x;
  arrays.push_back(data.y);
  if (data.sigma) arrays.push_back(*data.sigma);
  return arrays;
}

std::size_t predictors_of(const FitData& data) {
  std::size_t predictors = 0;
  for (const dynamic::ArrayRef& x : data.x) predictors += x.width;
  return predictors;
}

FreeParameters::FreeParameters(const Model& model, const FitOptions& options) {
  for (std::size_t k = 0; k < model.parameters; ++k) {
    if (!options.fixed.empty() && options.fixed[k]) continue;
    (!options.shared.empty() && options.shared[k] ? shared : local).push_back(k);
  }
}

std::vector<std::size_t> FreeParameters::all() const {
  std::vector<std::size_t> both = local;
  both.insert(both.end(), shared.begin(), shared.end());
  return both;
}

void check_fit_options(const Model& model, const FitOptions& options, bool has_sigma) {
  if (!options.bounds.empty()) require_one_per_parameter("bounds", options.bounds.size(), model);
  if (!options.fixed.empty())
    require_one_per_parameter("flags in `fixed`", options.fixed.size(), model);
  if (!options.shared.empty())
    require_one_per_parameter("flags in `shared`", options.shared.size(), model);
  for (std::size_t k = 0; k < options.bounds.size(); ++k) {
    const auto [lower, upper] = options.bounds[k];
    if (!(lower <= upper) || lower == HUGE_VAL || upper == -HUGE_VAL) {
      throw InputError(
          fmt::format("the bounds of {}, {} to {}, leave no value", model.name(k), lower, upper));
    }
  }
  const auto require = [](bool holds, const char* message) {
    if (!holds) throw InputError(message);
  };
  const double cutoff = options.rank_cutoff.value_or(0);
  require(cutoff >= 0 && cutoff < 1, "the rank cutoff must be at least 0 and below 1");
  require(options.loss_scale > 0 && options.loss_scale < HUGE_VAL,
          "the scale of the loss must be positive and finite");
  require(options.tolerance >= 0 && options.tolerance < 1,
          "the tolerance must be at least 0 and below 1");
  require(options.max_iterations >= 0, "the iteration limit must not be negative");
  require(options.loss != Loss::poisson || !has_sigma,
          "the poisson loss takes no sigma: the counts give their own errors");
  require(
      options.fixed.empty() || std::count(options.fixed.begin(), options.fixed.end(), false) > 0,
      "every parameter is fixed, so there is nothing to fit");
}

Problem::Problem(Model model, const FitData& data, FitOptions options)
    : model_(std::move(model)),
      options_(std::move(options)),
      device_(runtime::implied_device(options_.compute, arrays_of(data))),
      precision_(options_.compute.precision.value_or(device_.info().has_double ? Precision::f64
                                                                               : Precision::f32)),
      constants_(data.constants.size()),
      x_arrays_(data.x.size()),
      has_sigma_(data.sigma.has_value()) {
  if (model_.parameters < 1 || model_.parameters > most_fit_parameters) {
    throw InputError(fmt::format("the model has {} parameters, and 1 to {} are possible",
                                 model_.parameters, most_fit_parameters));
  }
  if (options_.bounds.empty()) options_.bounds.resize(model_.parameters);
  if (options_.fixed.empty()) options_.fixed.resize(model_.parameters);
  options_.compute.device = device_;
  options_.compute.precision = precision_;
  options_.rank_cutoff = options_.rank_cutoff.value_or(usual_rank_cutoff * epsilon());
  check_fit_options(model_, options_, has_sigma_);
  if (precision_ == Precision::f64 && !device_.info().has_double) {
    throw InputError(device_.info().id + " has no double precision; use f32 and arrays of float");
  }

  for (std::size_t k = 0; k < model_.parameters; ++k) {
    if (!options_.fixed[k]) free_.push_back(k);
  }
  const std::size_t predictors = predictors_of(data);
  is_linear_ = is_linear_in(model_, free_, predictors, data.constants);
  is_smooth_ = is_linear_ || is_smooth_in(model_, free_, predictors, data.constants);
  std::vector<std::size_t> candidates;
  for (std::size_t k = 0; k < free_.size() && !is_linear_; ++k) {
    candidates.push_back(free_[k]);
    if (is_linear_in(model_, candidates, predictors, data.constants)) {
      amplitudes_.push_back(k);
    } else {
      candidates.pop_back();
    }
  }
}

double Problem::epsilon() const { return ir::epsilon_of(precision_); }

void Problem::check(const FitData& data) const {
  if (data.x.size() != x_arrays_ || data.sigma.has_value() != has_sigma_ ||
      data.constants.size() != constants_) {
    throw InputError(
        fmt::format("the plan was made for {} arrays of predictors, {} constants and {} sigma",
                    x_arrays_, constants_, has_sigma_ ? "a" : "no"));
  }
  const std::vector<dynamic::ArrayRef> arrays = arrays_of(data);
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    const std::string_view name = k < x_arrays_ ? "x" : k == x_arrays_ ? "y" : "sigma";
    if (arrays[k].length != data.y.length) {
      throw InputError(fmt::format("mismatched lengths: {} has {} points and y has {}", name,
                                   arrays[k].length, data.y.length));
    }
    if (k >= x_arrays_ && arrays[k].width != 1) {
      throw InputError(fmt::format("{} must have one number per point", name));
    }
  }
}

void Problem::check_start(std::span<const double> start) const {
  if (start.empty()) {
    if (is_linear_ && free_.size() == model_.parameters) return;
    throw InputError(is_linear_
                         ? "fixed parameters take their values from a start, and there is none"
                         : "the model is not linear in its parameters, so it needs a start");
  }
  require_one_per_parameter("start values", start.size(), model_);
  for (std::size_t k = 0; k < start.size(); ++k) {
    const auto [lower, upper] = options_.bounds[k];
    const bool is_left_open = std::isnan(start[k]) && is_linear_ && !options_.fixed[k];
    if (!std::isfinite(start[k]) && !is_left_open) {
      throw InputError(fmt::format("the start of {} is {}", model_.name(k), start[k]));
    }
    if (start[k] < lower || start[k] > upper) {
      throw FitError(FitStatus::start_outside_bounds,
                     fmt::format("the start of {}, {}, is outside its bounds, {} to {}",
                                 model_.name(k), start[k], lower, upper));
    }
  }
}

std::vector<dynamic::Argument> Problem::arguments(const FitData& data,
                                                  std::span<const double> params,
                                                  dynamic::Role role) const {
  require_one_per_parameter("values for them", params.size(), model_);
  std::vector<dynamic::Argument> arguments = data.constants;
  // With room for what a pass adds.
  arguments.reserve(end_of_arrays() + 3 * params.size() + 5);
  for (const double value : params) arguments.push_back({.number = value});
  for (const dynamic::ArrayRef& array : arrays_of(data)) arguments.push_back({role, array});
  return arguments;
}

std::vector<math::Real> Problem::predictors(std::span<const dynamic::Values> values) const {
  return joined_reals(values.subspan(first_array(), x_arrays_));
}

Point Problem::point(std::span<const dynamic::Values> values) const {
  const std::vector<math::Real> observed =
      joined_reals(values.subspan(y_position(), end_of_arrays() - y_position()));
  const math::Real sigma = has_sigma_ ? observed[1] : 1.0;
  return {predictors(values), observed[0], sigma, weighting_of(sigma, options_.zero_sigma)};
}

Tangent Problem::tangent(std::span<const dynamic::Values> values,
                         std::span<const std::size_t> by) const {
  const auto differentiate = is_linear_ ? tangent_of : mended_tangent_of;
  return differentiate(model_, predictors(values),
                       joined_reals(values.subspan(constants_, model_.parameters)),
                       values.first(constants_), by);
}

Tangent Problem::secant(std::span<const dynamic::Values> values,
                        std::span<const dynamic::Values> ends) const {
  return secant_of(model_, predictors(values),
                   joined_reals(values.subspan(constants_, model_.parameters)),
                   values.first(constants_), free_, joined_reals(ends));
}

}  // namespace inlace::fitting
