#pragma once

#include <optional>
#include <vector>

#include "codegen/launch.hpp"
#include "codegen/stages.hpp"

namespace inlace::codegen {

/// How the operands of `by_matrices` are cut into chunks of pieces; see
/// skeletons/matrix/pipeline.h.
struct Packing {
  static constexpr std::int64_t piece_bytes = 16;
  static constexpr std::int64_t outer_chunk = 32;
  static constexpr std::int64_t outer_pieces = 16;

  explicit Packing(const Stages& stages);

  std::int64_t row_pieces() const { return inner_chunks * pieces; }
  std::int64_t column_pieces() const { return row_pieces() + outer_chunks * outer_pieces; }
  /// What a thread's loads need in order to fall into different banks.
  std::int64_t padding = 0;
  /// The features and the pieces of each inner chunk. A job without estimates has one, of none.
  std::int64_t chunk = 0;
  std::int64_t pieces = 0;
  std::int64_t inner_chunks = 0;
  std::int64_t outer_chunks = 0;
};

/// Of each of the two stages in local memory.
std::int64_t matrix_stage_bytes(const Stages& stages, const Shape& shape);

/// The best tile that fits a GPU's local memory, if any does.
std::optional<Shape> matrix_shape(const Stages& stages, const backend::Target& target);

}  // namespace inlace::codegen
