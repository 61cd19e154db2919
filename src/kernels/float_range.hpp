#pragma once

#include <span>

#include "graph/graph.hpp"

namespace inlace::kernels {

/// Warns, once in a process, if `roots` calculate with a literal that a float cannot hold. It is no
/// error, because guards such as `min(x, 1e300)` and `r2 + 1e-300` are usual in code for double.
void warn_of_float_range(const graph::Graph& graph, std::span<const graph::NodeId> roots);

}  // namespace inlace::kernels
