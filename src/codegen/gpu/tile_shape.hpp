#pragma once

#include <optional>

#include "codegen/launch.hpp"
#include "codegen/stages.hpp"

namespace inlace::codegen {

/// The cost of all the copies of the function that keep a thread's sums in registers.
inline constexpr std::int64_t most_block_cost = 6000;

/// Of a struct whose fields are all of one size, and else at most.
std::int64_t packed_bytes(const Stages& stages, const ir::Nodes& fields);

/// The local memory that the products in registers take in turn.
std::int64_t stage_bytes(const Stages& stages, const Shape& shape);

/// The largest tile that fits a GPU's registers and its local memory, if any does.
std::optional<Shape> tile_shape(const Stages& stages, const backend::Target& target);

}  // namespace inlace::codegen
