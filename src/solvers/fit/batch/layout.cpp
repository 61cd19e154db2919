#include "solvers/fit/batch/layout.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/job.hpp"
#include "ir/recording.hpp"
#include "runtime/engine.hpp"
#include "runtime/signature.hpp"
#include "runtime/trace.hpp"
#include "solvers/fit/problem.hpp"

namespace inlace {

std::size_t BatchData::size() const {
  const std::size_t length = points.y.length;
  if (offsets.empty() == (points_per_fit == 0)) {
    throw InputError("a batch needs either points_per_fit or offsets");
  }
  if (offsets.empty()) {
    if (length % points_per_fit == 0) return length / points_per_fit;
    throw InputError(fmt::format("y has {} points, which is no whole number of fits of {}", length,
                                 points_per_fit));
  }
  if (offsets.front() != 0 || offsets.back() != static_cast<std::int64_t>(length)) {
    throw InputError(
        fmt::format("the offsets run from {} to {}, and should from 0 to {}, the length of y",
                    offsets.front(), offsets.back(), length));
  }
  const auto descent = std::ranges::is_sorted_until(offsets);
  if (descent == offsets.end()) return offsets.size() - 1;
  throw InputError(fmt::format("offset {} is below the one before it", descent - offsets.begin()));
}

}  // namespace inlace

namespace inlace::fitting::batch {
namespace {

using dynamic::ArrayRef;
using dynamic::Role;
using dynamic::slice;
using math::Int;
using Meaning = Input::Meaning;
using Sharing = Input::Sharing;

/// Up to this many elements of a fit are copied into its thread's own memory.
constexpr std::size_t most_record_elements = 1024;

std::string_view name_of(Meaning meaning) {
  return std::array{"x", "y", "sigma", "start", "lower", "upper"}[static_cast<int>(meaning)];
}

math::Traced own_element(std::size_t array, dynamic::Element element, Int row, Int component) {
  const ir::Load place{static_cast<std::uint32_t>(array)};
  return ir::traced(
      ir::Recording::current().graph().add({ir::Op::load_at,
                                            codegen::type_of(element),
                                            {ir::node_of(row), ir::node_of(component)},
                                            std::bit_cast<std::uint64_t>(place)}));
}

}  // namespace

Layout::Layout(const BatchData& data, std::size_t parameters) : data_(data), fits_(data.size()) {
  const FitData& points = data.points;
  if (points.y.width != 1 || (points.sigma && points.sigma->width != 1)) {
    throw InputError("y and sigma have one number per point");
  }
  kind_.constants = points.constants.size();
  kind_.is_ragged = !data.offsets.empty();
  for (const ArrayRef& x : points.x) add_points(Meaning::x, x);
  add_points(Meaning::y, points.y);
  if (points.sigma) add_points(Meaning::sigma, *points.sigma);

  std::size_t own_elements = 0;
  for (const Input& input : kind_.inputs) {
    if (input.sharing == Sharing::run) own_elements += input.width * data.points_per_fit;
  }
  if (own_elements <= most_record_elements) kind_.points = data.points_per_fit;
  for (Input& input : kind_.inputs) {
    if (kind_.points != 0 && input.sharing == Sharing::run) input.sharing = Sharing::record;
  }

  for (const auto& [meaning, array] :
       {std::pair(Meaning::start, data.start), std::pair(Meaning::lower, data.lower),
        std::pair(Meaning::upper, data.upper)}) {
    if (array) add_parameters(meaning, *array, parameters);
  }
}

void Layout::add_points(Meaning meaning, const ArrayRef& array) {
  const bool is_shared =
      meaning != Meaning::y && !kind_.is_ragged && array.length == data_.points_per_fit;
  if (!is_shared && array.length != data_.points.y.length) {
    throw InputError(fmt::format(
        "{} has {} points, and y has {}{}", name_of(meaning), array.length, data_.points.y.length,
        kind_.is_ragged ? "" : fmt::format(" in fits of {}", data_.points_per_fit)));
  }
  if (array.element == dynamic::Element::position) {
    throw InputError(fmt::format("in a batch, {} must be stored numbers", name_of(meaning)));
  }
  if (kind_.is_ragged) zeros_.resize(std::max(zeros_.size(), array.width));
  kind_.inputs.push_back(
      {meaning, is_shared ? Sharing::shared : Sharing::run, array.element, array.width});
  arrays_.push_back(array);
}

void Layout::add_parameters(Meaning meaning, const ArrayRef& array, std::size_t count) {
  const std::size_t elements = array.length * array.width;
  if (elements != count && elements != count * fits_) {
    throw InputError(
        fmt::format("{} has {} elements; give the {} parameters once, or for each of the {} fits",
                    name_of(meaning), elements, count, fits_));
  }
  kind_.inputs.push_back(
      {meaning, elements == count ? Sharing::shared : Sharing::record, array.element, count});
  arrays_.push_back(detail::with_width(array, count));
}

std::size_t Layout::first_point(std::size_t fit) const {
  return kind_.is_ragged ? data_.offsets[fit] : fit * data_.points_per_fit;
}

bool Layout::can_be_cut() const {
  for (std::size_t k = 0; k < arrays_.size(); ++k) {
    if (kind_.inputs[k].sharing != Sharing::shared && arrays_[k].device != nullptr) return false;
  }
  return true;
}

std::size_t Layout::chunk_end(std::size_t first, std::size_t bytes) const {
  std::size_t per_point = 0;
  std::size_t per_fit = 0;
  for (const Input& input : kind_.inputs) {
    if (input.meaning == Meaning::start)
      per_fit += (2 * input.width + 4) * sizeof(double);  // results
    if (input.sharing == Sharing::shared) continue;
    (input.meaning < Meaning::start ? per_point : per_fit) +=
        input.width * dynamic::bytes_of(input.element);
  }
  const auto fits_in = [&](std::size_t end) {
    return (first_point(end) - first_point(first)) * per_point + (end - first) * per_fit <= bytes;
  };
  std::size_t end = first + 1;
  for (std::size_t step = std::bit_floor(fits_); step > 0; step /= 2) {
    if (end + step <= fits_ && fits_in(end + step)) end += step;
  }
  return end;
}

std::vector<dynamic::Argument> Layout::arguments(std::size_t first, std::size_t end) const {
  std::vector<dynamic::Argument> arguments = data_.points.constants;
  for (std::size_t k = 0; k < arrays_.size(); ++k) {
    const Input& input = kind_.inputs[k];
    ArrayRef array = arrays_[k];
    if (input.sharing != Sharing::shared && input.meaning >= Meaning::start) {
      array = slice(array, first, end);
    } else if (input.sharing != Sharing::shared) {
      array = slice(array, first_point(first), first_point(end));
      if (input.sharing == Sharing::record)
        array = detail::with_width(array, kind_.points * input.width);
    }
    // Fits without points still get their report, and a lookup cannot be empty.
    if (array.length == 0) array = {zeros_.data(), array.element, 1, array.width};
    arguments.push_back({input.sharing == Sharing::record ? Role::row : Role::lookup, array});
  }

  const ArrayRef indices{.element = dynamic::Element::position, .length = end - first};
  const ArrayRef offsets = detail::refer_to(data_.offsets);
  arguments.push_back({Role::row, kind_.is_ragged ? slice(offsets, first, end) : indices});
  arguments.push_back({Role::row, kind_.is_ragged ? slice(offsets, first + 1, end + 1) : indices});
  arguments.push_back({.number = static_cast<std::int64_t>(
                           kind_.is_ragged ? first_point(first) : data_.points_per_fit)});
  return arguments;
}

dynamic::Plan Layout::plan(const Model& model, const FitOptions& options, const Options& compute,
                           std::span<const dynamic::Argument> arguments, Accuracy accuracy) const {
  const FreeParameters free(model, options);
  const std::size_t predictors = predictors_of(data_.points);
  const bool is_linear = is_linear_in(model, free.local, predictors, data_.points.constants);
  const bool is_smooth =
      is_smooth_but_for_splines(model, free.local, predictors, data_.points.constants);
  const auto fit = [&](std::span<const dynamic::Values> values) {
    Problem problem{model,     options,   compute.precision.value_or(Precision::f64),
                    is_linear, is_smooth, accuracy};
    problem.tolerance = free.shared.empty() ? options.tolerance : math::Real(values.back()[0]);
    receive(values.first(values.size() - (free.shared.empty() ? 0 : 1)), problem);
    return solve(problem);
  };
  // A fit that overflows fails, and gets its second try in f64.
  return runtime::make_plan({fit}, arguments, compute, runtime::Overflow::found_by_function);
}

Reals Layout::read(std::span<const dynamic::Values> values, std::size_t input, Int k) const {
  const auto [meaning, sharing, element, width] = kind_.inputs[input];
  const std::size_t argument = kind_.constants + input;
  const Int row(values[values.size() - 3][0]);
  const Int number(values.back()[0]);
  dynamic::Values record;
  if (sharing == Sharing::run) {
    const Int first = kind_.is_ragged ? row - number : row * number;
    record = dynamic::look_up(argument, first + k, element, width);
  } else if (sharing == Sharing::shared) {
    record = runtime::record_at(argument, k, element, width);
  } else if (meaning >= Meaning::start) {
    record = values[argument];
  } else {
    for (std::size_t c = 0; c < width; ++c) {
      record.push_back(own_element(argument, element, row, k * width + c));
    }
  }
  Reals reals;
  std::ranges::transform(record, std::back_inserter(reals), runtime::as_real);
  return reals;
}

void Layout::receive(std::span<const dynamic::Values> values, Problem& problem) const {
  const auto all = [this, values](Meaning meaning, Int k) {
    Reals reals;
    for (std::size_t input = 0; input < arrays_.size(); ++input) {
      if (kind_.inputs[input].meaning != meaning) continue;
      std::ranges::copy(read(values, input, k), std::back_inserter(reals));
    }
    return reals;
  };
  const std::span<const dynamic::Values> placing = values.last(3);
  problem.constants = values.first(kind_.constants);
  problem.points = kind_.is_ragged     ? Int(placing[1][0]) - Int(placing[0][0])
                   : kind_.points != 0 ? Int(kind_.points)
                                       : Int(placing[2][0]);
  problem.point = [all](Int k) {
    const Reals sigma = all(Meaning::sigma, k);
    return Point{all(Meaning::x, k), all(Meaning::y, k)[0],
                 sigma.empty() ? std::nullopt : std::optional(sigma[0])};
  };
  problem.start = all(Meaning::start, 0);
  problem.lower = all(Meaning::lower, 0);
  problem.upper = all(Meaning::upper, 0);
}

}  // namespace inlace::fitting::batch
