#include "codegen/division.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace inlace::codegen {
namespace {
constexpr std::int64_t most_partial_bytes = 256 << 20;
}

int power_of_two(std::int64_t wanted, std::int64_t most) {
  return static_cast<int>(std::bit_floor<std::uint64_t>(std::clamp<std::int64_t>(wanted, 1, most)));
}

std::int64_t struct_bytes(const Stages& stages, const ir::Nodes& fields) {
  const std::int64_t count = fields.size();
  const std::int64_t packed = stages.bytes_of(fields);
  // Fields of two sizes may need padding between them.
  const std::int64_t padded = packed == 4 * count ? packed : 8 * count;
  return round_up(std::max<std::int64_t>(padded, 1), padded <= 8 ? 8 : 16);
}

std::int64_t equivalent_points(const Extent& extent) {
  return std::llround(extent.rows * std::sqrt(extent.problems));
}

Layout pass_over(std::int64_t rows, std::int64_t group_rows) {
  return {.rows = rows, .group_rows = group_rows, .row_blocks = ceil_div(rows, group_rows)};
}

template <class Term>
double Division::sum_over_bands(const Term& term) const {
  const auto of = [&](std::int64_t height, std::int64_t width) -> double {
    return term(height, static_cast<double>(std::max<std::int64_t>(width, 1)));
  };
  if (pattern == nullptr) return of(rows, columns);
  double sum = 0;
  for (const Pattern::Band& band : pattern->bands()) sum += of(band.rows.size(), band.columns);
  return sum;
}

double Division::pairs(std::int64_t block) const {
  return problems *
         sum_over_bands([&](auto height, double width) { return round_up(height, block) * width; });
}

double Division::widest_rows(std::int64_t block) const {
  return pairs(block) / std::max<std::int64_t>(columns, 1);
}

std::int64_t Division::typical_rows() const {
  const auto weighted = [](auto height, double width) { return height * width * height; };
  return std::llround(problems * sum_over_bands(weighted) / pairs());
}

std::int64_t Division::typical_columns() const {
  const auto weighted = [](auto height, double width) { return height * width * width; };
  return std::llround(problems * sum_over_bands(weighted) / pairs());
}

std::int64_t Division::all_columns() const {
  if (pattern == nullptr) return columns;
  std::int64_t end = 0;
  for (const Span& range : pattern->ranges()) end = std::max(end, range.end);
  return end;
}

std::int64_t Division::all_rows() const {
  if (pattern == nullptr) return rows;
  std::int64_t end = 0;
  for (const Pattern::Band& band : pattern->bands()) end = std::max(end, band.rows.end);
  return end;
}

std::int64_t Division::most_partial_states() const {
  return most_partial_bytes / state_bytes() / rows / problems;
}

Layout Division::over_rows(std::int64_t group_rows, std::int64_t splits) const {
  const auto blocks = [&](auto height, double /*width*/) { return ceil_div(height, group_rows); };
  return {.rows = rows,
          .group_rows = group_rows,
          .row_blocks = std::llround(sum_over_bands(blocks)),
          .splits = splits};
}

std::int64_t Division::state_bytes() const {
  return stages.state_words() * std::int64_t{field_bytes};
}

std::int64_t Division::staged_columns(std::int64_t bytes) const {
  return std::min(bytes / struct_bytes(stages, stages.column_values), longest_tile);
}

int Division::unroll(std::int64_t wanted, std::int64_t most) const {
  return tuning.unroll != 0 ? tuning.unroll : power_of_two(wanted, most);
}

bool Division::takes_by_rows(bool is_better) const {
  using enum Tuning::Skeleton;
  return tuning.skeleton == by_rows || (is_better && tuning.skeleton != by_columns);
}

Layout Division::split(std::int64_t group_rows, std::int64_t groups,
                       std::int64_t column_step) const {
  Layout layout = over_rows(group_rows);
  std::int64_t splits = ceil_div(groups, std::llround(widest_rows(group_rows) / group_rows));
  if (stages.job.fold && !stages.job.tally) splits = std::min(splits, most_partial_states());
  if (tuning.splits != 0) {
    splits = tuning.splits;
    column_step = 1;
  }
  const std::int64_t length = std::max<std::int64_t>(columns, 1);
  layout.columns = columns;
  layout.split_columns =
      std::min(round_up(ceil_div(length, std::max<std::int64_t>(splits, 1)), column_step), length);
  layout.splits = ceil_div(length, layout.split_columns);
  return layout;
}

Launch Division::in_rounds(const Shape& shape, std::int64_t group_rows,
                           std::int64_t split_columns) const {
  Launch launch{shape, pass_over(rows, group_rows)};
  // For each block that it meets in a round, a row has a partial state from each piece of that
  // block, and one from being that block's column.
  const std::int64_t pieces = group_rows / split_columns;
  const std::int64_t blocks = launch.layout.row_blocks / 2 + 1;
  const std::int64_t room = tuning.splits != 0 ? tuning.splits : most_partial_states();
  launch.layout.rounds = ceil_div(blocks, std::max<std::int64_t>(room / (pieces + 1), 1));
  const std::int64_t blocks_per_round = ceil_div(blocks, launch.layout.rounds);

  launch.layout.columns = columns;
  launch.layout.split_columns = split_columns;
  launch.layout.splits = blocks_per_round * pieces;
  launch.partial_states = blocks_per_round * (pieces + 1);
  return launch;
}

}  // namespace inlace::codegen
