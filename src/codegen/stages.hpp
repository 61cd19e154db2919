#pragma once

#include <cstdint>
#include <vector>

#include "codegen/job.hpp"
#include "codegen/wide/tile_stages.hpp"
#include "device/backend.hpp"

namespace inlace::codegen {

/// A job after all passes, divided by how often each part must be computed.
struct Stages {
  /// Its scalar k is the value of `constants[k]`.
  Job job;
  /// Once per run, on the host. These are still functions of the caller's scalars.
  ir::Nodes constants;
  /// Double keeps the digits of a difference of two arguments, and costs the host nothing.
  Precision constant_precision = Precision::f64;
  /// The graph's tables have become the arrays from this one on.
  std::uint32_t first_table = 0;
  /// Set if there are more constants than a kernel can have arguments. The job then loads the real
  /// ones from this array and the integers from the next, each at its place in `constants`.
  std::optional<std::uint32_t> constant_arrays;
  /// What the fold needs that is computed once per row, and once per column. A map on a GPU has
  /// the loads that it makes ahead as its row values.
  ir::Nodes row_values;
  ir::Nodes column_values;
  /// For a selective fold: the part of `add` that says whether a column changes the state.
  std::optional<ir::NodeId> sieve;
  /// Whether the column values are just the loads, for a thread to make ahead of its arithmetic.
  bool reads_ahead = false;
  /// Whether a GPU's function of a pair is so long that it is cut, as ir/pieces.hpp describes.
  bool is_in_pieces = false;
  /// What the value of each wide result needs that is computed once per row.
  std::vector<ir::Nodes> wide_row_values;
  /// Empty unless the job is tiled.
  TileStages tiles;
  /// The arrays that the kernels read or write, in ascending order.
  std::vector<std::uint32_t> used_arrays;
  /// Those among them of whose records a map's loops pick components.
  std::vector<std::uint32_t> record_arrays;

  /// Whether the kernels use the hardware's approximations.
  bool approximates = false;
  /// Rough instruction counts: per pair (per row in a map), and per column.
  std::int64_t cost = 0;
  std::int64_t column_cost = 0;
  /// The same as `cost`, if the branches are seldom taken, and without the products of tiles.
  std::int64_t usual_cost = 0;

  std::size_t bytes_of(ir::NodeId id) const;
  std::size_t bytes_of(const ir::Nodes& ids) const;
  /// Of one row's partial state: its own fold's, and those of the first so many wide results.
  std::int64_t state_words(std::size_t wide_results = SIZE_MAX) const;
};

/// Throws InputError if the job has more arrays than the device's kernels can take.
Stages stage(Job unstaged, const backend::Target& target);

}  // namespace inlace::codegen
