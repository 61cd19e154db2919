#pragma once

// A long function has far more values alive than a thread of a GPU has registers, or even cache.
// Most of them are products of a few much used ones, and are quicker to compute again than to keep.

#include <span>
#include <vector>

#include "ir/graph.hpp"

namespace inlace::ir {

/// For each node, whether it is better computed again where it is needed. The operands of such a
/// node are like it, or given, or have so many users that they must be kept anyway.
std::vector<bool> cheap_to_repeat(const Graph& graph, std::span<const NodeId> roots,
                                  std::span<const NodeId> given = {});

}  // namespace inlace::ir
