#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "solvers/fit/factor.hpp"

namespace inlace::fitting {

/// Values of all the parameters, and the fit there.
struct Iterate {
  std::vector<double> params;
  Linearization at;
};

struct Descent {
  Iterate best;
  FitStatus status = FitStatus::converged;
  int iterations = 0;
};

/// One pass over the data.
using Linearize = std::function<std::optional<Linearization>(std::span<const double> params)>;

/// Levenberg-Marquardt as a trust region, after Moré (1978), with an active set for the bounds.
Descent descend(const Problem& problem, const Linearize& linearize, Iterate start,
                int most_iterations);

/// After one step in the parameters that the model is linear in, if that is any better.
std::optional<Iterate> with_amplitudes_fitted(const Problem& problem, const Linearize& linearize,
                                              const Iterate& start);

/// The share of the objective that has gone since its root was `misfit`.
double gain_since(double misfit, const Linearization& now);

/// How far the residual moves per unit of free parameter k. That is the length of its column, less
/// what the local parameters of a global fit make up for.
double leverage_of(const Problem& problem, const Linearization& at, std::size_t k);

/// The smallest gain that rounding cannot be behind.
double resolution_at(const Problem& problem, const Iterate& iterate);

/// Over some positions in Problem::free().
Factor factor_over(const Problem& problem, const Linearization& at,
                   std::vector<std::size_t> moving);

/// Over the free parameters but those on a bound that the gradient presses them against.
Factor factor_within_bounds(const Problem& problem, const Iterate& iterate);

/// The nearest value for parameter k that the precision holds and its bounds allow.
double feasible(const Problem& problem, std::size_t k, double value);

}  // namespace inlace::fitting
