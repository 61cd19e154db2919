#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "codegen/job.hpp"
#include "inlace/fit_model.hpp"

namespace inlace::fitting {

struct Tangent {
  math::Real value;
  std::vector<math::Real> slopes;
};

/// Inside a traced function: the model and its derivatives by the parameters at positions `by`.
Tangent tangent_of(const Model& model, Model::Reals predictors, Model::Reals parameters,
                   Model::Constants constants, std::span<const std::size_t> by);

/// The chain rule gives 0 * inf where a part of the model is simply flat: sqrt(b*x) and (x/b)^c at
/// x = 0, or 1/(1 + exp(b*x)) once exp overflows. Here such a part adds 0 to the slope, in a branch
/// that only those points take.
Tangent mended_tangent_of(const Model& model, Model::Reals predictors, Model::Reals parameters,
                          Model::Constants constants, std::span<const std::size_t> by);

/// Differences, which see what a parameter does by steering comparisons. `ends` has the two values
/// between which each of those in `by` is varied.
Tangent secant_of(const Model& model, Model::Reals predictors, Model::Reals parameters,
                  Model::Constants constants, std::span<const std::size_t> by, Model::Reals ends);

/// The model as a map, with the parameters at positions `in` as rows and all else as numbers.
codegen::Job trace_model(const Model& model, std::span<const std::size_t> in,
                         std::size_t predictors, std::span<const dynamic::Argument> constants);

/// Whether the model is a sum of the parameters at positions `in`, each times something that
/// depends on none of them, and of one more such term.
bool is_linear_in(const Model& model, std::span<const std::size_t> in, std::size_t predictors,
                  std::span<const dynamic::Argument> constants);

/// Whether those parameters reach the value by arithmetic alone. Through a comparison, as at a kink
/// or in a bisection, they have an effect that their derivatives do not show.
bool is_smooth_in(const Model& model, std::span<const std::size_t> in, std::size_t predictors,
                  std::span<const dynamic::Argument> constants);

/// The same, where a call of a spline counts as arithmetic. It has a kink only at its ends, and its
/// derivatives miss nothing.
bool is_smooth_but_for_splines(const Model& model, std::span<const std::size_t> in,
                               std::size_t predictors,
                               std::span<const dynamic::Argument> constants);

}  // namespace inlace::fitting
