#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

namespace inlace {

namespace spatial {
class DomainState;
}

/// Which pairs of rows and columns a job visits. It never changes, its copies are cheap, and
/// threads may share it. Plans over one Domain also share the lists of neighbours that their
/// cutoffs need.
///
/// Its makers copy what they are given, and throw InputError for an entry that cannot be right.
/// Indices count in the whole array, in the function and in the results too.
class Domain {
 public:
  using Offsets = std::span<const std::int64_t>;
  using IndexPairs = std::span<const std::array<std::int64_t, 2>>;

  /// Every pair.
  Domain();

  /// Group g has the rows from `row_offsets[g]` up to `row_offsets[g + 1]`, and meets only its own
  /// columns. Offsets start at 0 and end at the number of records. A group may be empty.
  [[nodiscard]] Domain groups(Offsets row_offsets, Offsets column_offsets) const;
  [[nodiscard]] Domain groups(Offsets offsets) const { return groups(offsets, offsets); }

  /// The same cuts, where the rows of group g meet the columns of group h if (g, h) is in `kept`.
  [[nodiscard]] Domain blocks(Offsets row_offsets, Offsets column_offsets, IndexPairs kept) const;

  /// Leaves out each listed (row, column), in that direction alone.
  [[nodiscard]] Domain exclude(IndexPairs pairs) const;

  /// The same pairs with rows and columns exchanged, as for a gradient by the columns.
  [[nodiscard]] Domain transposed() const;

  /// Whether transposed() has the same cuts and the same exclusions.
  bool is_symmetric() const;

  /// For the library.
  const spatial::DomainState& state() const { return *state_; }

 private:
  explicit Domain(std::shared_ptr<const spatial::DomainState> state) : state_(std::move(state)) {}

  std::shared_ptr<const spatial::DomainState> state_;
};

}  // namespace inlace
