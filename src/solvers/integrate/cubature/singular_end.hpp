#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "solvers/integrate/goal.hpp"
#include "solvers/integrate/survey/probe.hpp"

namespace inlace::integration {

/// What lies between a point and an end of a one-dimensional range that no rule can reach: an
/// infinity, or a place where the integrand may be unbounded.
///
/// A ladder of points approaches the end by a factor of 4 each, for as long as the integrand can be
/// computed. Between two rungs, and beyond the last, the integrand is taken for a power of the
/// distance; how the power drifts gives the error. So a power law is exact from the first rung on,
/// and whatever departs from one, however near the end, shows.
struct SingularEnd {
  struct Rung {
    double position;
    /// From here to the end, for each component. A divergence makes the error infinite.
    std::vector<Estimate> beyond;
  };

  /// The first rung is at most half way to `from`. Null if there is no room for a ladder.
  static std::shared_ptr<const SingularEnd> climb(Probe& probe, double from, double end,
                                                  Precision precision);

  double end;
  /// Those up to which a kernel of the precision can integrate.
  std::vector<Rung> rungs;
  std::size_t evaluations;
  /// A distance by which the power has gone up and down as under a wave, or else 0.
  double erratic_at = 0;
};

}  // namespace inlace::integration
