#pragma once

#include <optional>
#include <vector>

#include "solvers/integrate/survey/probe.hpp"

namespace inlace::integration {

/// A smooth function of the point, at whose zeros the integrand jumps, bends or is singular.
struct Level {
  /// For the probe's last point.
  double value(const Probe& probe) const {
    return probe.value_of(node) - (subtracted ? probe.value_of(*subtracted) : 0);
  }
  bool operator==(const Level&) const = default;

  ir::NodeId node;
  std::optional<ir::NodeId> subtracted;
};

/// All that switches in a box, or on its edge.
struct Levels {
  std::vector<Level> functions;
  /// Whether the integrand may go like a root, a logarithm or a pole at some.
  bool are_singular = false;
  /// For each component: how far it may stray from what a rule resolves between those zeros.
  std::vector<Share> roughness;
};

/// Nothing if some switch is no zero of a smooth function, or the bounds cannot tell.
std::optional<Levels> find_levels(Probe& probe, const Box& box, const Orders& orders);

}  // namespace inlace::integration
