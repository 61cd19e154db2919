#include "codegen/gpu/matrix_shape.hpp"

#include <algorithm>

#include "codegen/division.hpp"
#include "codegen/gpu/c_writer.hpp"
#include "codegen/gpu/tile_shape.hpp"

namespace inlace::codegen {
namespace {

constexpr std::int64_t most_pieces = 16;
/// Four warps make one matrix instruction on Hopper, and a thread packs and owns one row.
constexpr int matrix_group_size = 128;
/// Of a thread's registers: those for the totals of outer products, those for these and its tile
/// together, and how many of that leave room for three groups on a multiprocessor.
constexpr std::int64_t most_total_bytes = 512;
constexpr std::int64_t most_tile_registers = 768;
constexpr std::int64_t light_tile_registers = 384;
/// The driver's own, for each group.
constexpr std::int64_t reserved_local_bytes = 1024;

std::int64_t total_bytes(const Job& job) {
  std::int64_t bytes = 0;
  for (const OuterTerm& term : job.tiling->terms) {
    bytes += round_up(job.wide_results[term.result].length, 16) * (term.takes_doubles ? 8 : 4);
  }
  return bytes;
}

/// In bytes, at their most. A thread has as many pairs as the tile has columns.
std::int64_t tile_registers(const Stages& stages, const Shape& shape) {
  const Job& job = stages.job;
  const Tiling& tiling = job.tiling.value();
  const Packing packing(stages);
  const bool adds_chunks =
      tiling.multiplier == Multiplier::split_halves &&
      std::ranges::any_of(stages.tiles.inner, [&](const InnerProduct& product) {
        return product.is_estimate && product.sum.length > packing.chunk;
      });
  const std::int64_t of_sums = packed_bytes(stages, tiling.direct) + (adds_chunks ? 4 : 0);
  std::int64_t of_factors = 0;
  for (const OuterTerm& term : tiling.terms) of_factors += std::int64_t(stages.bytes_of(term.pair));
  // Splitting the factors of an outer product takes about as many as a chunk of its totals.
  const std::int64_t of_outer = stages.tiles.outer.empty() ? 0 : 128;
  return shape.tile * std::max(of_sums, of_factors) + of_outer +
         (shape.keeps_totals ? total_bytes(job) : of_outer);
}

std::int64_t local_bytes(const Stages& stages, const Shape& shape) {
  const Packing packing(stages);
  const std::int64_t row_pieces = shape.keeps_rows ? packing.row_pieces() : 0;
  return 2 * matrix_stage_bytes(stages, shape) +
         (row_pieces * (shape.group_size + packing.padding) + 1) * Packing::piece_bytes +
         2 * shape.tile * struct_bytes(stages, stages.column_values) +
         round_up(shape.group_size * packed_bytes(stages, stages.row_values), 16);
}

}  // namespace

Packing::Packing(const Stages& stages) {
  const Tiling& tiling = stages.job.tiling.value();
  const bool has_doubles = tiling.multiplier == Multiplier::doubles;
  const std::int64_t feature_bytes =
      has_doubles ? 8 : (tiling.multiplier == Multiplier::split_halves ? 4 : 2);
  const std::int64_t longest = most_pieces * piece_bytes / feature_bytes;
  padding = has_doubles ? 4 : 0;
  // Equal chunks pad a record least.
  for (const InnerProduct& product : stages.tiles.inner) {
    const std::int64_t length = product.sum.length;
    if (!product.is_estimate) continue;
    chunk = std::max(chunk,
                     round_up(ceil_div(length, ceil_div(length, longest)), has_doubles ? 8 : 16));
  }
  pieces = chunk * feature_bytes / piece_bytes;
  for (const InnerProduct& product : stages.tiles.inner) {
    if (product.is_estimate) inner_chunks += ceil_div(product.sum.length, chunk);
  }
  inner_chunks = std::max<std::int64_t>(inner_chunks, 1);
  for (const OuterTerm& term : tiling.terms) {
    outer_chunks += ceil_div(stages.job.wide_results[term.result].length, outer_chunk);
  }
}

std::int64_t matrix_stage_bytes(const Stages& stages, const Shape& shape) {
  const Packing packing(stages);
  const std::int64_t records =
      shape.tile + packing.padding + (shape.keeps_rows ? 0 : shape.group_size + packing.padding);
  const std::int64_t outer =
      packing.outer_chunks > 0 ? Packing::outer_pieces * (shape.tile + 1) : 0;
  const std::int64_t packed = std::max(packing.pieces * records, outer) * Packing::piece_bytes;
  return round_up(std::max(packed, stage_bytes(stages, shape)), 128);
}

std::optional<Shape> matrix_shape(const Stages& stages, const backend::Target& target) {
  const Job& job = stages.job;
  const std::int64_t counters = job.tally ? most_local_counters * field_bytes : 0;
  const auto room = static_cast<std::int64_t>(target.most_local_bytes) + reserved_local_bytes;
  // One group multiplies while another applies the function, which is worth the most.
  for (const std::int64_t fewest_groups : {2, 1}) {
    for (const bool keeps_rows : {true, false}) {
      for (const int tile : {64, 32}) {
        const int columns = tile / 4;
        Shape shape{.skeleton = Skeleton::by_matrices,
                    .group_size = matrix_group_size,
                    .unroll = 4,
                    .column_unroll = tile * stages.usual_cost <= most_block_cost ? columns : 1,
                    .tile = tile,
                    .chunk = usual_chunk,
                    .keeps_rows = keeps_rows,
                    .keeps_totals = total_bytes(job) <= most_total_bytes,
                    .has_aligned_records = true,
                    .has_unguarded_loop = stages.tiles.outer.empty() &&
                                          2 * tile * stages.usual_cost <= most_block_cost};
        const std::int64_t registers = tile_registers(stages, shape);
        if (tile > 32 && registers > most_tile_registers) continue;
        shape.local_bytes = local_bytes(stages, shape);
        const std::int64_t groups = room / (shape.local_bytes + counters + reserved_local_bytes);
        shape.resident_groups = static_cast<int>(
            std::min<std::int64_t>(groups, registers <= light_tile_registers ? 3 : 2));
        if (groups >= fewest_groups) return shape;
      }
    }
  }
  return {};
}

}  // namespace inlace::codegen
