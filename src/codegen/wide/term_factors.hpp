#pragma once

// The factors of a term that varies by feature, sorted by what else they vary with. All of this
// works in the current recording.

#include <map>
#include <optional>

#include "inlace/math/traced.hpp"
#include "ir/graph.hpp"

namespace inlace::codegen {

/// Of nodes.
using Powers = std::map<ir::NodeId, int>;

math::Real times(math::Real product, const Powers& powers);
math::Real sum_over_features(math::Real term, std::int64_t length);

struct TermFactors {
  /// With those of `term` as well.
  TermFactors with(ir::NodeId term) const;

  double sign = 1;
  /// Those that do not vary by feature, and those that vary by nothing else.
  Powers outer;
  Powers weights;
  Powers row;
  Powers column;
  Powers pair;
};

/// `sign * (row - column)`.
struct Difference {
  double sign;
  ir::NodeId row;
  ir::NodeId column;
};

std::optional<Difference> as_difference(ir::NodeId id);

}  // namespace inlace::codegen
