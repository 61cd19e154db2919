#pragma once

#include <span>
#include <string_view>

#include "graph/graph.hpp"

namespace inlace::kernels {

/// Whether a finite number becomes infinite as a float.
bool overflows_float(double value);

/// Warns, once in a process, if `roots` calculate with a literal that a float cannot hold. It is no
/// error, because guards such as `min(x, 1e300)` and `r2 + 1e-300` are usual in code for double.
void warn_of_float_range(const graph::Graph& graph, std::span<const graph::NodeId> roots);
/// The same warning for a number that is known only at run time. Underflow passes, since data and
/// iterations reach it without harm. `place` is like "in a table".
void warn_of_float_overflow(double value, std::string_view place);

}  // namespace inlace::kernels
