#pragma once

#include <functional>
#include <optional>

#include "inlace/fit.hpp"
#include "solvers/fit/batch/triangle.hpp"

namespace inlace::fitting::batch {

struct Point {
  Reals x;
  math::Real y;
  std::optional<math::Real> sigma;
};

/// Rough fits sum the products of their rows in either precision: see Linearisation.
enum class Accuracy { full, rough };

/// One fit of a batch, in traced values.
struct Problem {
  const Model& model;
  const FitOptions& options;
  Precision precision;
  /// See is_linear_in() and is_smooth_but_for_splines().
  bool is_linear;
  bool is_smooth;
  Accuracy accuracy;
  /// In the place of the options'.
  math::Real tolerance;
  Model::Constants constants;
  math::Int points;
  std::function<Point(math::Int k)> point;
  /// One per parameter. Without bounds the last two are empty.
  Reals start;
  Reals lower;
  Reals upper;
};

/// Traces a whole Levenberg-Marquardt fit. Gives the four results of BatchResults. Shared
/// parameters are held, and if there are any, a fifth result is the record of a global::Block.
std::vector<dynamic::Values> solve(const Problem& problem);

}  // namespace inlace::fitting::batch
