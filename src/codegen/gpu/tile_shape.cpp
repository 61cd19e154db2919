// These numbers follow from the sizes of registers and local memory.

#include "codegen/gpu/tile_shape.hpp"

#include <algorithm>

#include "codegen/division.hpp"
#include "codegen/gpu/c_writer.hpp"

namespace inlace::codegen {
namespace {

/// Of a thread's sums, and of its rows' states and values.
constexpr std::int64_t sum_bytes = 256;
constexpr std::int64_t row_bytes = 256;
/// What merge_team() passes through local memory.
constexpr std::int64_t exchange_bytes = 32;

std::int64_t group_rows(const Shape& shape) { return shape.group_size / 4 * shape.unroll; }

}  // namespace

std::int64_t packed_bytes(const Stages& stages, const ir::Nodes& fields) {
  const auto bytes = static_cast<std::int64_t>(stages.bytes_of(fields));
  return std::max<std::int64_t>(bytes == 4 * std::ssize(fields) ? bytes : 8 * std::ssize(fields),
                                1);
}

std::int64_t stage_bytes(const Stages& stages, const Shape& shape) {
  const std::int64_t rows = group_rows(shape);
  std::int64_t most =
      std::max(exchange_bytes * shape.group_size,
               shape.tile * (rows + 4) * packed_bytes(stages, stages.tiles.pair_values));
  for (const auto* products : {&stages.tiles.inner, &stages.tiles.fallback}) {
    for (const InnerProduct& product : *products) {
      const std::int64_t per_feature =
          rows * packed_bytes(stages, product.operands.of_row) +
          shape.tile * packed_bytes(stages, product.operands.of_column);
      most = std::max(most, (shape.chunk + 4) * per_feature);
    }
  }
  return round_up(most + 16, 16);
}

std::optional<Shape> tile_shape(const Stages& stages, const backend::Target& target) {
  const int group_size = power_of_two(target.largest_group, 128);
  if (group_size < 32) return {};
  const Job& job = stages.job;
  const std::int64_t per_pair = packed_bytes(stages, job.tiling->direct);
  const std::int64_t per_row =
      stages.bytes_of(stages.row_values) + 2 * stages.bytes_of(job.fold->state);
  const std::int64_t counters = job.tally ? most_local_counters * field_bytes : 0;
  // Outer products need registers of their own.
  const int most_rows = stages.tiles.outer.empty() ? 4 : 2;
  for (int rows = std::max(power_of_two(row_bytes / per_row, most_rows), 2); rows > 0; rows /= 2) {
    const int most_columns = std::max(power_of_two(sum_bytes / rows / per_pair, 16), 2);
    for (int columns = most_columns; columns >= 2; columns /= 2) {
      const bool is_unrolled = rows * columns * stages.usual_cost <= most_block_cost;
      const Shape shape{.skeleton = Skeleton::by_tiles,
                        .group_size = group_size,
                        .unroll = rows,
                        .column_unroll = is_unrolled ? columns : 1,
                        .tile = 4 * columns,
                        .chunk = columns > 4 ? usual_chunk : 4,
                        .resident_groups = 2};
      const std::int64_t bytes = stage_bytes(stages, shape) + counters + 64 +
                                 group_rows(shape) * packed_bytes(stages, stages.row_values);
      if (bytes <= static_cast<std::int64_t>(target.local_bytes)) return shape;
    }
  }
  return {};
}

}  // namespace inlace::codegen
