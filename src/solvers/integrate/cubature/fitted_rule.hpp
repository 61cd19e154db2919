#pragma once

// Rules that follow a curved jump or a singularity through one cell, where a product rule would
// need ever smaller cells. Their nodes depend on the integrand, so the host evaluates them.

#include <cstdint>
#include <span>
#include <vector>

#include "solvers/integrate/cubature/cell.hpp"

namespace inlace::integration {

/// Beyond this, a cell has too many nodes for the host.
inline constexpr std::size_t most_fitted_dimensions = 3;

struct Fit {
  /// Empty if no rule fits.
  std::vector<Part> parts;
  std::uint64_t evaluations = 0;
  /// Whether a rule was tried, and did not settle.
  bool has_failed = false;
  /// If only the levels' curvature is in the way: how much of it is along each axis.
  std::vector<double> bends;
};

/// For a cell that is crossed or bounded by the zeros of smooth functions, each a graph over one of
/// its faces. The integral is iterated, and every line is cut where its integrand breaks (Saye,
/// SIAM J. Sci. Comput. 37, 2015, A993). `targets` are the errors that would be good enough.
Fit fit_along_levels(const Cell& cell, Probe& probe, std::span<const double> targets);

/// For a cell that is singular at one corner alone. It is made of pyramids with their tips there,
/// whose cross-sections cancel the singularity (Duffy, SIAM J. Numer. Anal. 19, 1982, 1260).
Fit fit_to_corner(const Cell& cell, Probe& probe, std::span<const double> targets);

}  // namespace inlace::integration
