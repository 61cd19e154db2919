#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "spatial/tree.hpp"

namespace inlace::spatial {

struct HostOrder {
  /// The first point that is not finite. There is then no order.
  std::optional<std::int64_t> not_finite;
  /// Where cuts halve the space: at each place that follows a cut, the level of the node it cuts.
  std::vector<std::uint8_t> levels;
};

/// Fills `order` as Tree::build() describes it, from points in host memory.
template <class Real>
HostOrder find_order(const Points& points, std::span<const std::int64_t> offsets,
                     std::int64_t leaf_size, Tree::Halves halves, std::int32_t* order);

}  // namespace inlace::spatial
