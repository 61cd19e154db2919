#pragma once

#include <span>
#include <vector>

#include "inlace/math/traced.hpp"

namespace inlace::graph {

/// As math::detail::differentiate_reverse(), except that a factor of zero in the chain rule wins
/// over an infinite or NaN one. That takes two comparisons for each operation.
std::vector<math::Real> differentiate_past_infinities(math::Real result,
                                                      std::span<const math::Real> variables);

}  // namespace inlace::graph
