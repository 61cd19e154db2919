#include "solvers/fit/solver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "solvers/fit/diagnosis.hpp"
#include "solvers/fit/false_minima.hpp"
#include "solvers/fit/trust_region.hpp"

namespace inlace::fitting {
namespace {

void require_points(std::size_t used, std::size_t rows, const Problem& problem) {
  if (used >= problem.free().size()) return;
  throw FitError(
      FitStatus::too_few_points,
      fmt::format("there are fewer points than parameters: {} for {}{}", used,
                  problem.free().size(),
                  used < rows ? fmt::format(", once sigma has dropped {}", rows - used) : ""));
}

void add_covariance(Fit& fit, const Problem& problem, const Linearization& at, const Factor& factor,
                    double misfit) {
  const std::size_t size = fit.params.size();
  const double scatter = fit.dof > 0 ? misfit / std::sqrt(static_cast<double>(fit.dof)) : NAN;
  fit.is_covariance_absolute =
      problem.options().absolute_sigma || problem.options().loss == Loss::poisson;
  fit.absolute_covariance.resize(size * size);
  fit.scaled_covariance.resize(size * size);

  const std::vector<std::size_t>& moving = factor.moving();
  const auto unit = [&](std::size_t i) {
    return at.lengths[moving[i]] > 0 ? 1 / at.lengths[moving[i]] : 0;
  };
  for (std::size_t i = 0; i < moving.size(); ++i) {
    const std::size_t own = problem.free()[moving[i]];
    for (std::size_t j = 0; j < moving.size(); ++j) {
      const std::size_t entry = own * size + problem.free()[moving[j]];
      const double inverse = factor.pseudo_inverse(i, j);
      fit.absolute_covariance[entry] = inverse * unit(i) * unit(j);
      fit.scaled_covariance[entry] = inverse * (scatter * unit(i)) * (scatter * unit(j));
    }
    // Not from the covariance, which leaves the range of a double long before its root does.
    const double sd = std::sqrt(factor.pseudo_inverse(i, i)) * unit(i) *
                      (fit.is_covariance_absolute ? 1 : scatter);
    const bool is_undetermined = factor.is_undetermined(i);
    fit.sd[own] = is_undetermined ? HUGE_VAL : sd;
    fit.states[own] = is_undetermined ? ParameterState::undetermined : ParameterState::free;
  }
  fit.covariance = fit.is_covariance_absolute ? fit.absolute_covariance : fit.scaled_covariance;
}

class Solver {
 public:
  Solver(const Problem& problem, Linearizers& linearizers, const FitData& data,
         const FitData& whole, const Progress& progress)
      : problem_(problem),
        linearizer_(linearizers.exact),
        by_differences_(linearizers.by_differences),
        data_(data),
        whole_(whole),
        progress_(progress) {}

  Fit from(std::vector<double> start) {
    return descend_from(checked(within_bounds(std::move(start)), {}));
  }

  /// One pass solves plain least squares, and gives any other fit of a linear model its start.
  Fit linear(std::vector<double> origin) {
    for (const std::size_t k : problem_.free()) origin[k] = 0;
    const Iterate at_origin = checked(origin, 0.0);
    const Factor factor = unbounded(at_origin.at);
    const std::vector<double> solution = moved(origin, factor);
    const auto is_inside = [&](std::size_t k) {
      const auto [lower, upper] = problem_.options().bounds[k];
      return solution[k] >= lower && solution[k] <= upper && lower < upper;
    };
    if (problem_.options().loss == Loss::squares &&
        std::ranges::all_of(problem_.free(), is_inside)) {
      return summarize(problem_, {solution, at_origin.at}, factor,
                       at_origin.at.residual() * std::sqrt(factor.remainder()));
    }
    if (problem_.options().loss != Loss::poisson) return from(solution);
    return from(positive_start(origin, solution, at_origin.at));
  }

 private:
  Iterate checked(std::vector<double> params, std::optional<double> lift) {
    std::optional<Linearization> at = linearizer_(data_, params, lift);
    if (!at) reject_start(problem_, whole_, params);
    require_points(at->points, whole_.y.length, problem_);
    return {std::move(params), *std::move(at)};
  }

  std::vector<double> within_bounds(std::vector<double> params) const {
    for (const std::size_t k : problem_.free()) params[k] = feasible(problem_, k, params[k]);
    return params;
  }

  Factor unbounded(const Linearization& at) const {
    std::vector<std::size_t> all(at.parameters());
    std::iota(all.begin(), all.end(), 0);
    return factor_over(problem_, at, all);
  }

  std::vector<double> moved(std::vector<double> params, const Factor& factor) const {
    for (const std::size_t k : factor.moving()) params[problem_.free()[k]] += factor.full_step()[k];
    return params;
  }

  /// Least squares may dip below zero where counts are low, so it is tried on ever higher data.
  std::vector<double> positive_start(const std::vector<double>& origin, std::vector<double> start,
                                     const Linearization& at_origin) {
    constexpr int most_lifts = 6;
    const double mean = at_origin.data_length / std::sqrt(static_cast<double>(at_origin.points));
    for (int k = 0; k < most_lifts; ++k) {
      if (linearizer_(data_, within_bounds(start))) break;
      start = moved(origin, unbounded(checked(origin, std::ldexp(mean, 2 * k - 2)).at));
    }
    return start;
  }

  /// A model whose amplitudes are far too small bends its other parameters to make up for them,
  /// often through a pole or onto a plateau, so there the amplitudes are fitted first. Elsewhere
  /// that can spoil a good start. Whichever way fails, the other is tried.
  Descent descend_either_way(const Iterate& start) {
    const Factor amplitudes = factor_over(problem_, start.at, problem_.amplitudes());
    double size = 0;
    for (const std::size_t k : amplitudes.moving()) {
      size += std::abs(start.params[problem_.free()[k]]) * start.at.lengths[k];
    }
    const bool is_too_small = std::sqrt(amplitudes.gain()) * start.at.residual() > size;
    const std::optional<Iterate> raised =
        is_too_small ? with_amplitudes_fitted(problem_, pass_, start) : std::nullopt;
    const int limit = problem_.options().max_iterations;
    Descent first = descend(problem_, pass_, raised.value_or(start), raised ? limit / 2 : limit);
    if (first.status == FitStatus::converged || first.iterations == limit) return first;

    const std::optional<Iterate> other =
        raised ? start : with_amplitudes_fitted(problem_, pass_, start);
    if (!other) return first;
    Descent second = descend(problem_, pass_, *other, limit - first.iterations);
    first.iterations = second.iterations += first.iterations;
    return second.best.at.misfit < first.best.at.misfit ? second : first;
  }

  Fit descend_from(const Iterate& start) {
    const Differences differences = [&](std::span<const double> params, double share) {
      return by_differences_.by_differences(data_, params, share);
    };
    const Descent descent =
        leave_false_minima(problem_, pass_, differences, start, descend_either_way(start));
    const Iterate& best = descent.best;
    Fit fit = summarize(problem_, best, factor_within_bounds(problem_, best), best.at.misfit);
    fit.status = descent.status;
    fit.iterations = descent.iterations;
    return fit;
  }

  const Problem& problem_;
  Linearizer& linearizer_;
  Linearizer& by_differences_;
  const FitData& data_;
  const FitData& whole_;
  const Progress& progress_;
  Linearize pass_ = [this](std::span<const double> params) {
    std::optional<Linearization> at = linearizer_(data_, params);
    if (progress_) progress_(at ? at->misfit : HUGE_VAL);
    return at;
  };
};

}  // namespace

Fit summarize(const Problem& problem, const Iterate& best, const Factor& factor, double misfit) {
  const std::size_t size = best.params.size();
  Fit fit{.params = best.params,
          .sd = std::vector<double>(size),
          .states = std::vector(size, ParameterState::fixed),
          .rss = misfit * misfit,
          .points = best.at.points,
          .rank = factor.rank(),
          .dof = best.at.points - factor.rank(),
          .condition = factor.rank() > 0 || factor.moving().empty() ? factor.condition() : HUGE_VAL,
          .is_linear = problem.is_linear()};
  // Those that the factor leaves out keep this.
  for (std::size_t k = 0; k < problem.free().size(); ++k) {
    fit.sd[problem.free()[k]] = NAN;
    fit.states[problem.free()[k]] =
        best.at.pull_on(k) > 0 ? ParameterState::at_upper_bound : ParameterState::at_lower_bound;
  }
  add_covariance(fit, problem, best.at, factor, misfit);
  return fit;
}

Fit solve(const Problem& problem, Linearizers& linearizers, const FitData& data,
          const FitData& whole, std::span<const double> start, const Progress& progress) {
  require_points(whole.y.length, whole.y.length, problem);
  Solver solver(problem, linearizers, data, whole, progress);
  std::vector<double> params(start.begin(), start.end());
  params.resize(problem.model().parameters, NAN);
  // A start matters to a linear model only under a loss with a domain or with several minima.
  const bool takes_start = problem.options().loss != Loss::squares &&
                           std::ranges::none_of(params, [](double x) { return std::isnan(x); });
  return problem.is_linear() && !takes_start ? solver.linear(params) : solver.from(params);
}

}  // namespace inlace::fitting
