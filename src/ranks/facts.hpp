#pragma once

// Lines for Group::agree(). Ranks that went on with other data or another function would put
// together a result that is wrong and looks right.

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "graph/graph.hpp"
#include "inlace/dynamic.hpp"

namespace inlace::ranks {

/// Its size and a checksum of its start, which is enough to tell shards or random numbers apart
/// without a pass over the whole.
std::string facts_of(std::string_view name, const dynamic::ArrayRef& array);
std::string facts_of(std::span<const dynamic::Argument> arguments);
std::string facts_of(const graph::Graph& graph);

}  // namespace inlace::ranks
