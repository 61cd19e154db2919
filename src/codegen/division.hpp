#pragma once

#include <cstdint>

#include "codegen/launch.hpp"
#include "codegen/stages.hpp"
#include "inlace/options.hpp"

namespace inlace::codegen {

/// The error of a float sum grows within a block, and this keeps it near 1e-6 at worst.
inline constexpr std::int64_t longest_tile = 256;
inline constexpr std::int64_t most_tile_bytes = 32 << 10;
/// A second copy of a larger loop costs more time in the compiler than its test costs in the run.
inline constexpr std::int64_t largest_copied_cost = 1000;

/// The largest power of two that is at most `wanted`, from 1 to `most`.
int power_of_two(std::int64_t wanted, std::int64_t most);

/// An upper bound on the size of a struct with these fields.
std::int64_t struct_bytes(const Stages& stages, const ir::Nodes& fields);

/// The size of one square problem that has as many pairs as this batch of them.
std::int64_t equivalent_points(const Extent& extent);

/// One size of one job, and the ways to divide it that the GPU and the CPU share.
struct Division : Extent {
  Division(const Stages& stages, const backend::Target& target, const Tuning& tuning,
           const Extent& extent)
      : Extent(extent), stages(stages), target(target), tuning(tuning) {}

  const Stages& stages;
  const backend::Target& target;
  const Tuning& tuning;

  /// Whether it is many rectangles, whose shapes then matter more than the size of the whole.
  bool is_many() const { return problems > 1 || pattern != nullptr; }
  /// In all problems, with the rows of each band padded to whole blocks. A map has one column.
  double pairs(std::int64_t block = 1) const;
  /// The same for rows that are as wide as the widest: as many keep the device as long.
  double widest_rows(std::int64_t block = 1) const;
  /// The rectangle that an average pair lies in.
  std::int64_t typical_rows() const;
  std::int64_t typical_columns() const;
  /// Up to the last that any band meets.
  std::int64_t all_columns() const;
  std::int64_t all_rows() const;
  double total_cost() const { return pairs() * static_cast<double>(stages.cost); }
  std::int64_t state_bytes() const;
  /// How many columns can be staged in `bytes`, up to the longest tile.
  std::int64_t staged_columns(std::int64_t bytes) const;
  /// Whether blocks of this many rows would be mostly full.
  bool fills(std::int64_t block) const { return 3 * pairs() >= 2 * pairs(block); }

  // These two give way to the tuning.
  int unroll(std::int64_t wanted, std::int64_t most) const;
  bool takes_by_rows(bool is_better) const;

  /// A pass over the rows alone, which may read `splits` partial states for each.
  Layout over_rows(std::int64_t group_rows, std::int64_t splits = 1) const;
  /// Splits the columns, in whole steps, until there are about `groups` groups.
  Layout split(std::int64_t group_rows, std::int64_t groups, std::int64_t column_step) const;

  /// For symmetric tiles. Each block of rows meets the columns from its own on, half way round,
  /// in pieces of `split_columns`: as many per round as partial states can be kept for.
  Launch in_rounds(const Shape& shape, std::int64_t group_rows, std::int64_t split_columns) const;

 private:
  /// The sum of `term(rows, columns)` over the bands, or for the one rectangle.
  template <class Term>
  double sum_over_bands(const Term& term) const;
  std::int64_t most_partial_states() const;
};

/// For a kernel that takes so many records, such as the columns, as its rows.
Layout pass_over(std::int64_t rows, std::int64_t group_rows);

/// Whether a GPU's local memory holds a symmetric tile, at one column per thread.
bool symmetric_tile_fits(const Stages& stages, const Fold& fold, const backend::Target& target);

Launch choose_for_gpu(const Division& division);
Launch choose_for_cpu(const Division& division);

}  // namespace inlace::codegen
