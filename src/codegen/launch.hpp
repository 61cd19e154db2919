#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

#include "codegen/pattern.hpp"

namespace inlace::codegen {

enum class Skeleton {
  map,
  by_rows,
  by_columns,
  symmetric,
  by_neighbors,
  by_tiles,
  by_matrices,
  symmetric_neighbors
};

/// What is compiled into a kernel, besides the job.
struct Shape {
  Skeleton skeleton = Skeleton::map;
  int group_size = 1;
  /// Rows per thread on a GPU, and the machine's vectors per step on the CPU.
  int unroll = 1;
  /// On a GPU: copies of the loop over columns, and of the loop over partial states.
  int column_unroll = 1;
  int merge_unroll = 1;
  /// Columns that are staged, or summed, as one block.
  int tile = 1;
  /// The most features that `by_tiles` stages at a time.
  int chunk = 1;
  /// For `by_matrices`: whether a group's rows stay in local memory, and its outer products' totals
  /// in registers.
  bool keeps_rows = false;
  bool keeps_totals = false;
  /// Whether every array of wide records begins at a multiple of 16 bytes, which makes a thread
  /// that reads a record on its own four times as fast.
  bool has_aligned_records = false;
  /// On CUDA: the local memory that the kernel is given at its launch.
  std::int64_t local_bytes = 0;
  /// On the CPU: the most features with which a group stages its rows once, and not for each tile.
  int kept_features = 0;
  /// On CUDA: the compiler may use all the registers that leave room for this many groups on a
  /// multiprocessor, and no more. Zero leaves it to guess.
  int resident_groups = 0;
  /// Whether the tiles that miss the diagonal get a copy of the loop that does not test for it.
  bool has_unguarded_loop = true;
  /// On a GPU: false leaves out the kernel `merge_splits`, a quarter of a small job's compile time.
  bool can_merge = true;
  /// On a GPU: whether `by_rows` or `by_columns` takes its columns in several rounds.
  bool has_rounds = false;
  /// On a GPU: whether a map's group copies its rows' records to local memory together.
  bool shares_records = false;
  /// On a GPU: whether the groups of `by_neighbors` stage the columns of a list that their rows
  /// share.
  bool shares_neighbors = false;
  /// On the CPU: the elements in one of the machine's vectors, and the most rows of a group.
  int vector_lanes = 1;
  int most_group_rows = 1;
  /// On the CPU: whether whole vectors of a map's rows, or of one row's columns, get a copy of the
  /// loop without masks.
  bool has_unmasked_loop = false;
  /// On the CPU: whether the loop over columns may be cut into the subloops of a Fission.
  bool has_fission = false;

  bool operator==(const Shape&) const = default;
};

/// How a kernel divides its work, which it learns at run time. The rows are cut into blocks and
/// the columns into splits, and each group takes one block of one split.
struct Layout {
  std::int64_t first_group = 0;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t group_rows = 1;
  std::int64_t row_blocks = 0;
  std::int64_t split_columns = 0;
  std::int64_t splits = 1;
  /// On a GPU: the threads that share a row, a power of two.
  std::int64_t team = 1;
  /// The kernel is launched once per round, each time on other columns.
  std::int64_t round = 0;
  std::int64_t rounds = 1;
  /// The record that takes the results of row 0.
  std::int64_t first_record = 0;
  /// In a batch, all of the above is one problem's, and the groups go problem by problem.
  std::int64_t first_problem = 0;
  std::int64_t problem_groups = 1;
  /// The words of partial states that each has, and of the column table.
  std::int64_t problem_words = 0;
  std::int64_t table_words = 0;
  /// The words of the column table before the operands that are packed for matrix units, and before
  /// the values of rows that are.
  std::int64_t packed_columns = 0;
  std::int64_t packed_rows = 0;
  std::int64_t row_table = 0;
  /// For shortlists on a GPU: the first of the launch's `row_blocks`, the entries that a list has
  /// room for, and how many it must have to be sifted.
  std::int64_t first_block = 0;
  std::int64_t list_room = 0;
  std::int64_t fewest_sifted = 0;
};

/// A kernel's arguments are these, the scratch memory, the job's arrays and its scalars.
inline constexpr std::array<std::pair<std::string_view, std::int64_t Layout::*>, 21> layout_fields{{
    {"first_group", &Layout::first_group},
    {"rows", &Layout::rows},
    {"columns", &Layout::columns},
    {"group_rows", &Layout::group_rows},
    {"row_blocks", &Layout::row_blocks},
    {"split_columns", &Layout::split_columns},
    {"splits", &Layout::splits},
    {"team", &Layout::team},
    {"round", &Layout::round},
    {"rounds", &Layout::rounds},
    {"first_record", &Layout::first_record},
    {"first_problem", &Layout::first_problem},
    {"problem_groups", &Layout::problem_groups},
    {"problem_words", &Layout::problem_words},
    {"table_words", &Layout::table_words},
    {"packed_columns", &Layout::packed_columns},
    {"packed_rows", &Layout::packed_rows},
    {"row_table", &Layout::row_table},
    {"first_block", &Layout::first_block},
    {"list_room", &Layout::list_room},
    {"fewest_sifted", &Layout::fewest_sifted},
}};
/// The last two hold a neighbour list, or a pattern's tasks and ranges.
enum class Scratch { partials, column_table, list_starts, list_entries };
inline constexpr std::array<std::string_view, 4> scratch_names{"partials", "column_table",
                                                               "list_starts", "list_entries"};
inline constexpr std::size_t fixed_arguments = layout_fields.size() + scratch_names.size();

/// Partial states and the column table take at most this much per field.
inline constexpr std::size_t field_bytes = 8;

/// Whether `Shape::has_aligned_records` speaks of an array of this width.
constexpr bool has_wide_loads(std::size_t width) { return width >= 16; }

/// The states of a wide result are padded to a multiple of this many, which are whole vectors.
inline constexpr std::int64_t state_features = 32;
/// Once too many of a tile's estimates were in doubt, this many tiles do without.
inline constexpr int direct_tiles = 8;

/// A group of a GPU keeps this many counters in local memory, and adds them to the job's at its
/// end.
inline constexpr std::size_t most_local_counters = 2048;

/// From one row's record to the next in local memory, in elements.
constexpr std::size_t record_stride(std::size_t width) { return width | 1; }

/// The rows that share a neighbour list, and the columns in one of its entries.
inline constexpr int neighbor_tile = 32;
/// In a list with each pair once: an entry that adds to the same slot as the next.
inline constexpr std::uint32_t no_slot = UINT32_MAX;
/// The rows that a group takes from such a list. Larger blocks need fewer slots, and smaller ones
/// occupy more threads.
std::int64_t half_list_block_rows(std::int64_t points);

/// A launch of few groups ends on an idle device, so it may take this long to have enough of them.
inline constexpr double longest_launch_seconds = 0.5;
inline constexpr double enough_groups_per_unit = 128;

/// The size of one run.
struct Extent {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  /// Of a batch. Each has that many rows and columns.
  std::int64_t problems = 1;
  /// If there is one, `rows` is the number of its rows, and `columns` that of its widest band.
  SharedPattern pattern;
  /// Whether there is a neighbour list, in which the rows of a tile have no entries of their own.
  bool has_shared_list = false;

  bool operator==(const Extent& other) const {
    return rows == other.rows && columns == other.columns && problems == other.problems &&
           has_shared_list == other.has_shared_list &&
           (pattern == other.pattern || (pattern && other.pattern && *pattern == *other.pattern));
  }
};

struct Launch {
  Shape shape;
  Layout layout;
  /// Per row.
  std::int64_t partial_states = 1;
  Layout merge;
  /// For the kernel `stage_columns`, which fills the column table. Its rows are the columns.
  Layout staging;
  /// For the kernel `store_features`, which comes last.
  Layout features;
  /// On a GPU: the operations of one group, if no list spares it any pairs.
  double group_cost = 0;

  /// Whether the kernel `merge_splits` follows.
  bool merges = false;
};

constexpr std::string_view kernel_name(Skeleton skeleton) {
  return std::array{
      "map",          "by_rows",  "by_columns",  "symmetric",
      "by_neighbors", "by_tiles", "by_matrices", "symmetric_neighbors"}[static_cast<int>(skeleton)];
}

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return ceil_div(a, b) * b; }

}  // namespace inlace::codegen
