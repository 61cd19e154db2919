// The tuning numbers for GPUs, as measured on an H100 and an H200 with the workloads of
// docs/performance.md.

#include <algorithm>
#include <bit>

#include "codegen/choice.hpp"
#include "codegen/division.hpp"
#include "codegen/gpu/matrix_shape.hpp"
#include "codegen/gpu/tile_shape.hpp"

namespace inlace::codegen {
namespace {

constexpr int usual_group_size = 128;
constexpr int warp_size = 32;
/// Enough groups per multiprocessor that the last wave is a small part of the whole.
constexpr std::int64_t groups_per_unit = 64;
/// For the values that a thread keeps per row; the function itself needs the rest.
constexpr std::int64_t register_bytes = 64 * 4;
/// The cost of a thread's rows together, and of the unrolled loop around them.
constexpr std::int64_t largest_step = 400;
constexpr std::int64_t largest_loop = 800;
/// Symmetric tiles take one more row per thread for this many points, or they get too few groups.
constexpr std::int64_t rows_per_unroll = 3000;
/// Those on the diagonal and at the end are partly wasted, so a problem has at least this many.
constexpr std::int64_t fewest_symmetric_blocks = 16;
/// Fewer columns per thread than this do not pay for merging the team.
constexpr std::int64_t fewest_member_columns = 8;
/// Unless they cost this much together.
constexpr std::int64_t smallest_member_cost = 400;
/// Below this, merging a group's team and then its split takes a noticeable share of the time.
constexpr double smallest_group_cost = 1e6;
/// A job below this is over in microseconds either way, and compiles twice as fast if not unrolled.
constexpr double smallest_unrolled_cost = 1e8;

int group_size_of(const backend::Target& target) {
  return power_of_two(target.largest_group, usual_group_size);
}

std::int64_t local_bytes_of(const backend::Target& target) {
  return std::min<std::int64_t>(target.local_bytes, most_tile_bytes);
}

bool shares_neighbors(const Division& division) {
  return division.has_shared_list && prefers_shared_list(division.stages, division.target);
}

int best_group_size(const Division& division) {
  const Job& job = division.stages.job;
  if (shares_neighbors(division)) return neighbor_tile;
  if (job.tiling || job.is_listed()) return usual_group_size;
  if (job.is_mirrored) {
    // A row meets as many columns as its group has threads. Among few groups the slowest, such as
    // those of close atoms, would be left to run alone.
    if (!division.target.has_shuffle) return usual_group_size;
    const std::int64_t points = equivalent_points(division);
    const int wanted = points < 11'000    ? warp_size
                       : points < 100'000 ? 2 * warp_size
                                          : usual_group_size;
    return std::max(power_of_two(division.rows / fewest_symmetric_blocks, wanted), warp_size);
  }
  // Small problems fill groups of one warp with more rows per thread.
  const bool is_small =
      division.is_many() && division.typical_rows() < 8 * usual_group_size &&
      (division.typical_rows() >= warp_size || division.typical_columns() < 8 * usual_group_size);
  return is_small ? warp_size : usual_group_size;
}

class GpuChooser : Division {
 public:
  GpuChooser(const Division& division, int group_size)
      : Division(division), group_size_(group_size) {}

  Launch choose() const {
    Launch launch = stages.job.fold ? fold(*stages.job.fold) : map();
    launch.group_cost =
        column_cost(launch) * std::max<std::int64_t>(launch.layout.split_columns, 1);
    if (!stages.job.wide_results.empty()) launch.features = over_features(launch);
    return launch;
  }

 private:
  /// For a tile of columns. Small groups get less, so that as many threads find room.
  std::int64_t tile_bytes() const {
    const std::int64_t counters = stages.job.tally ? most_local_counters * field_bytes : 0;
    const std::int64_t all = std::min<std::int64_t>(target.local_bytes - counters, most_tile_bytes);
    return std::max<std::int64_t>(all * group_size_ / group_size_of(target), 0);
  }

  /// What one column costs a group. In a map, that is all.
  double column_cost(const Launch& launch) const {
    const std::int64_t readers =
        launch.shape.skeleton == Skeleton::by_columns ? group_size_ / launch.layout.team : 1;
    return static_cast<double>(launch.layout.group_rows * stages.cost +
                               readers * stages.column_cost);
  }

  /// Of a group, since a launch cannot be shorter than its groups.
  std::int64_t affordable_columns(const Launch& launch) const {
    const double affordable = target.speed.in(stages.job.arithmetic.precision) *
                              longest_launch_seconds / (enough_groups_per_unit / 2) /
                              column_cost(launch);
    return std::max(static_cast<std::int64_t>(affordable), launch.layout.team);
  }

  /// Long groups take their columns in rounds.
  Launch with_short_groups(Launch launch) const {
    Layout& layout = launch.layout;
    const std::int64_t most_columns = affordable_columns(launch);
    if (layout.split_columns <= most_columns) return launch;
    layout.split_columns = std::bit_floor<std::uint64_t>(most_columns);
    layout.rounds = ceil_div(columns, layout.splits * layout.split_columns);
    launch.shape.has_rounds = launch.shape.can_merge = true;
    return launch;
  }

  Launch map() const {
    const std::int64_t room =
        register_bytes / 2 / std::max<std::size_t>(stages.bytes_of(stages.job.results), 1);
    Shape shape{.group_size = group_size_,
                .unroll = unroll(std::min(largest_step / stages.cost, room), 4)};
    std::int64_t thread_bytes = 0;
    for (const std::uint32_t array : stages.record_arrays) {
      const auto [element, width] = stages.job.arrays[array];
      thread_bytes += shape.unroll * record_stride(width) * bytes_of(element);
    }
    // A group keeps its local memory until its slowest row is done, so it is as small as a warp.
    const int warp = std::min(warp_size, group_size_);
    shape.shares_records = thread_bytes > 0 && warp * thread_bytes <= local_bytes_of(target);
    if (shape.shares_records) shape.group_size = warp;
    return {shape, split(shape.group_size * shape.unroll, 1, 1)};
  }

  Launch fold(const Fold& fold) const {
    Launch launch = stages.job.is_mirrored       ? symmetric(fold)
                    : stages.job.is_listed()     ? by_neighbors()
                    : stages.job.uses_matrices() ? with_short_groups(by_matrices())
                    : stages.job.tiling          ? with_short_groups(by_tiles())
                                                 : with_short_groups(by_rows_or_columns(fold));
    launch.partial_states = std::max(launch.partial_states, launch.layout.splits);
    const std::int64_t team = power_of_two(
        std::min(full_ / 4 * group_size_ / (rows * problems), launch.partial_states / 4),
        group_size_);
    launch.merge = over_rows(group_size_ / team, launch.partial_states);
    launch.merge.team = team;
    launch.merge.rounds = launch.layout.rounds;
    if (total_cost() >= smallest_unrolled_cost)
      launch.shape.merge_unroll = power_of_two(32 / fold.state.size(), 4);
    return launch;
  }

  /// In bytes. A block keeps only the fields that are added to, and its total keeps all.
  std::int64_t state_registers(Skeleton skeleton, const Fold& fold) const {
    std::int64_t added_to = 0;
    for (std::size_t k = 0; k < fold.state.size(); ++k) {
      if (fold.is_added_to(k)) added_to += stages.bytes_of(fold.state[k]);
    }
    const bool keeps_total = fold.is_blocked && skeleton != Skeleton::symmetric;
    return std::max<std::int64_t>(added_to + (keeps_total ? stages.bytes_of(fold.state) : 0), 1);
  }

  Shape shape_of(Skeleton skeleton, const Fold& fold, std::int64_t most_rows) const {
    const std::int64_t row_bytes =
        stages.bytes_of(stages.row_values) + state_registers(skeleton, fold);
    const int thread_rows =
        unroll(std::min({register_bytes / row_bytes, largest_step / stages.usual_cost,
                         largest_loop / stages.cost}),
               most_rows);
    const bool sieves = stages.sieve && skeleton == Skeleton::by_rows;
    const std::int64_t step = thread_rows * (sieves ? stages.usual_cost : stages.cost) +
                              (skeleton == Skeleton::by_columns ? stages.column_cost : 0);
    return {.skeleton = skeleton,
            .group_size = group_size_,
            .unroll = thread_rows,
            .column_unroll = power_of_two(largest_loop / step, 8),
            .tile = longest_tile,
            .resident_groups = resident_groups(skeleton, thread_rows, row_bytes),
            .has_unguarded_loop = stages.cost <= largest_copied_cost};
  }

  int resident_groups(Skeleton skeleton, int thread_rows, std::int64_t row_bytes) const {
    // Pieces wait for the values that they hand on through memory, and need few registers. A branch
    // is not cut.
    if (stages.is_in_pieces && 2 * stages.usual_cost > stages.cost) return 1024 / group_size_;
    // Registers spent on overlapping a thread's rows gain more than further threads would.
    const int three = 3 * std::max(usual_group_size / group_size_, 1);
    if (skeleton != Skeleton::by_columns && thread_rows > 2) return three;
    // Exact functions in double branch, so a long one gains no overlap from all the registers that
    // it would take, and leaves two warps to hide its latencies.
    const auto [precision, fast] = stages.job.arithmetic;
    const bool branches = precision == Precision::f64 && !fast && stages.cost > largest_loop;
    return branches && row_bytes <= register_bytes ? three : 0;
  }

  /// Each thread's rows share the reading of a column, and those past a band's end are wasted.
  std::int64_t least_wasteful_rows(std::int64_t most) const {
    constexpr double reading_cost = 8;
    const auto cost = [&](std::int64_t thread_rows) {
      return pairs(group_size_ * thread_rows) * (stages.usual_cost + reading_cost / thread_rows);
    };
    std::int64_t best = most;
    for (std::int64_t fewer = most / 2; fewer > 0; fewer /= 2) {
      if (cost(fewer) < cost(best)) best = fewer;
    }
    return best;
  }

  Launch by_rows_or_columns(const Fold& fold) const {
    const std::int64_t tile = staged_columns(tile_bytes());
    if (tile == 0) return by_columns(fold);
    std::int64_t most_rows = shape_of(Skeleton::by_rows, fold, 8).unroll;
    if (is_many()) most_rows = least_wasteful_rows(most_rows);
    // Columns within one tile cannot be split, so only fewer rows per thread give more groups.
    const std::int64_t room = rows * problems / (group_size_ * fewest_groups_);
    if (columns <= tile && room > 0) most_rows = std::min(most_rows, room);
    // A team would compute costly columns again for every few rows. One row per thread is better,
    // if that alone gives enough groups.
    const std::int64_t blocks = ceil_div(rows, group_size_);
    if (!is_many() && 2 * stages.column_cost >= stages.cost && 2 * blocks >= fewest_groups_ &&
        ceil_div(blocks, most_rows) * ceil_div(columns, tile) < fewest_groups_) {
      most_rows = 1;
    }
    Shape shape = shape_of(Skeleton::by_rows, fold, most_rows);
    shape.tile = tile;
    const Layout layout = split(group_size_ * shape.unroll, full_, tile);
    // A team gains little on a small square, whose columns it would have to read unstaged.
    const bool is_tall =
        fills(layout.group_rows) || (is_many() && 4 * typical_rows() > group_size_);
    const bool is_better = is_tall && columns >= 2 * fewest_member_columns &&
                           layout.row_blocks * layout.splits * problems >= fewest_groups_;
    return takes_by_rows(is_better) ? Launch{shape, layout} : by_columns(fold);
  }

  Launch by_columns(const Fold& fold) const {
    const bool is_small = total_cost() < smallest_unrolled_cost;
    const std::int64_t height = typical_rows();
    const bool is_low = height < 3 || (is_many() && height < group_size_);
    Shape shape = shape_of(Skeleton::by_columns, fold, is_low || is_small ? 1 : 4);
    if (is_small) shape.column_unroll = 1;
    const std::int64_t member_cost = stages.cost + stages.column_cost;
    const std::int64_t fewest =
        power_of_two(smallest_member_cost / member_cost, fewest_member_columns);
    // Enough threads for the device, and none in a group without a row.
    const std::int64_t wanted =
        std::max<std::int64_t>(full_ / 2 * group_size_ * shape.unroll / std::llround(widest_rows()),
                               group_size_ * shape.unroll / height);
    const std::int64_t team =
        power_of_two(std::min(wanted, typical_columns() / fewest), group_size_);
    const auto worth_merging = static_cast<std::int64_t>(total_cost() / smallest_group_cost);
    const std::int64_t groups = std::clamp(worth_merging, full_ / 4, full_);
    Launch launch{shape, split(group_size_ / team * shape.unroll, team == group_size_ ? groups : 1,
                               (stages.is_in_pieces ? 1 : 4) * team * fewest)};
    launch.layout.team = team;
    launch.shape.can_merge = !is_small || launch.layout.splits > 1;
    return launch;
  }

  Launch symmetric(const Fold& fold) const {
    // Rows cannot overlap across a branch, so more than two would only take registers.
    const std::int64_t most_rows = stages.cost > 2 * stages.usual_cost ? 2 : 8;
    const std::int64_t wanted = std::min(equivalent_points(*this) / rows_per_unroll,
                                         rows / (fewest_symmetric_blocks * group_size_));
    const Shape shape =
        shape_of(Skeleton::symmetric, fold, std::clamp<std::int64_t>(wanted, 1, most_rows));
    return in_rounds(shape, group_size_ * shape.unroll, group_size_);
  }

  Launch by_neighbors() const {
    // A thread has room for a small column and the next.
    const bool reads_ahead = stages.bytes_of(stages.column_values) <= register_bytes / 4;
    const Shape shape{.skeleton = Skeleton::by_neighbors,
                      .group_size = group_size_,
                      .column_unroll = power_of_two(largest_step / stages.cost, 2),
                      .tile = reads_ahead ? 2 : 1,
                      .shares_neighbors = shares_neighbors(*this)};
    const std::int64_t groups =
        ceil_div(rows, group_size_) * neighbor_splits(target, rows, columns);
    Launch launch{shape, split(group_size_, groups, 1)};
    launch.staging = pass_over(columns, group_size_);
    return launch;
  }

  Launch in_tiles(const Shape& shape, std::int64_t groups) const {
    Launch launch{shape, split(shape.group_size / 4 * shape.unroll, groups, shape.tile)};
    launch.layout.team = 4;
    launch.staging = pass_over(all_columns(), shape.group_size);
    launch.staging.table_words = launch.layout.table_words =
        round_up(all_columns() * struct_bytes(stages, stages.column_values), 128) / field_bytes;
    return launch;
  }

  /// Each split finds its own candidates and keeps its own wide states, so there are few.
  Launch by_tiles() const {
    return in_tiles(tile_shape(stages, target).value(), 4 * fewest_groups_);
  }

  /// So few groups are resident that the last wave matters, and each costs as much as some hundred
  /// columns to start: it packs its rows, and in a search it evaluates its own candidates.
  std::int64_t best_matrix_groups(const Shape& shape) const {
    const std::vector<Contest>& contests = stages.job.fold->contests;
    const std::int64_t start = (shape.keeps_rows ? 400 : 50) +
                               (contests.empty() ? 0 : 400 * std::int64_t(contests.front().rank));
    const std::int64_t wave = std::int64_t{target.compute_units} * shape.resident_groups;
    const std::int64_t blocks = std::llround(widest_rows(shape.group_size) / shape.group_size);
    const auto time = [&](std::int64_t splits) {
      return ceil_div(blocks * splits, wave) *
             (round_up(ceil_div(columns, splits), shape.tile) + start);
    };
    // The rows of a wave must stay in the cache if they are read anew for each tile.
    constexpr std::int64_t cached_bytes = 12 << 20;
    const std::int64_t row_bytes =
        shape.keeps_rows ? 0 : Packing(stages).row_pieces() * Packing::piece_bytes;
    const std::int64_t sharing =
        std::min({ceil_div(wave * shape.group_size * row_bytes, cached_bytes),
                  columns / (8 * start), std::int64_t{16}});
    const bool is_cached = blocks * shape.group_size * row_bytes <= 2 * cached_bytes;
    const std::int64_t fewest = std::max({ceil_div(columns, affordable_columns(in_tiles(shape, 1))),
                                          is_cached ? 1 : sharing, std::int64_t{1}});
    std::int64_t best = fewest;
    for (std::int64_t splits = fewest; splits <= fewest + 8 + 2 * wave / blocks; ++splits) {
      if (time(splits) < time(best)) best = splits;
    }
    return blocks * best;
  }

  Launch by_matrices() const {
    const Shape shape = matrix_shape(stages, target).value();
    Launch launch = in_tiles(shape, best_matrix_groups(shape));
    const Packing packing(stages);
    const auto words = [](std::int64_t records, std::int64_t pieces) {
      return round_up(records, 8) * pieces * Packing::piece_bytes / std::int64_t{field_bytes};
    };
    const std::int64_t staged_rows = shape.keeps_rows ? 0 : all_rows();
    launch.staging.columns = staged_rows;
    launch.staging.row_blocks = ceil_div(std::max(all_columns(), staged_rows), shape.group_size);
    for (Layout* layout : {&launch.layout, &launch.staging}) {
      layout->packed_columns = layout->table_words;
      layout->packed_rows = layout->packed_columns + words(all_columns(), packing.column_pieces());
      layout->row_table = layout->packed_rows + words(staged_rows, packing.row_pieces());
      layout->table_words =
          layout->row_table + words(staged_rows, ceil_div(struct_bytes(stages, stages.row_values),
                                                          Packing::piece_bytes));
    }
    return launch;
  }

  /// A warp for each row, or the whole group where rows are few.
  Layout over_features(const Launch& launch) const {
    const int group = launch.shape.group_size;
    const int team = rows * problems < full_ ? group : std::min(warp_size, group);
    Layout layout = over_rows(group / team, launch.layout.splits);
    layout.team = team;
    return layout;
  }

  int group_size_;
  /// Groups that fill the device, and that occupy all of it.
  std::int64_t full_ = target.compute_units * groups_per_unit;
  std::int64_t fewest_groups_ = 2 * target.compute_units * (group_size_of(target) / group_size_);
};

}  // namespace

bool symmetric_tile_fits(const Stages& stages, const Fold& fold, const backend::Target& target) {
  const std::int64_t states = target.has_shuffle ? 1 : 2;
  const std::int64_t per_thread = 2 * (struct_bytes(stages, stages.column_values) | 16) +
                                  states * struct_bytes(stages, fold.state);
  return (group_size_of(target) + 1) * per_thread <= local_bytes_of(target);
}

bool prefers_shared_list(const Stages& listed, const backend::Target& target) {
  // Between those of Lennard-Jones forces and of Generalized Born's energy.
  constexpr std::int64_t least_cost = 64;
  return target.has_work_groups && target.largest_group >= neighbor_tile &&
         listed.cost >= least_cost && !listed.job.tally && !listed.job.has_shortlist() &&
         4 * neighbor_tile * struct_bytes(listed, listed.column_values) <= local_bytes_of(target);
}

std::int64_t neighbor_splits(const backend::Target& target, std::int64_t rows,
                             std::int64_t columns) {
  constexpr std::int64_t threads_per_unit = 3840;
  return std::min(ceil_div(target.compute_units * threads_per_unit, rows),
                  ceil_div(columns, longest_tile));
}

Launch choose_for_gpu(const Division& division) {
  const int size = std::min(best_group_size(division), group_size_of(division.target));
  return GpuChooser(division, size).choose();
}

}  // namespace inlace::codegen
