#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "solvers/fit/factor.hpp"
#include "solvers/fit/global/pass.hpp"

namespace inlace::fitting::global {

/// The diagonal of the joint covariance, a data set at a time. With C the covariance of the shared
/// parameters and g a local one's response to them, that one's variance grows by g'Cg.
class JointErrors {
 public:
  /// The arguments must outlive it. `whole` summarises `factor`, which is of `at`.
  JointErrors(const Problem& problem, const Fit& whole, const Linearization& at,
              const Factor& factor, std::size_t sets);

  /// Turns one data set's errors, as a Pass has them, into those of the joint problem.
  void widen(std::span<double> sd, const Block& block, const FreeParameters& free) const;

 private:
  const Fit& whole_;
  const Linearization& at_;
  const Factor& factor_;
  /// Of the shared parameters that move, as cosines.
  std::vector<double> inverse_;
  double scatter_;
  /// A local parameter that follows an undetermined direction by more than this, in its variances,
  /// is undetermined too.
  double smallest_drift_;
};

/// With only the parameters at these positions.
Fit restricted(const Fit& fit, std::span<const std::size_t> kept);

}  // namespace inlace::fitting::global
