#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace inlace::codegen {

/// The rows, the columns or the problems from `first` up to `end`.
struct Span {
  std::int64_t first = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - first; }
  bool operator==(const Span&) const = default;
};

/// Block-sparse pairs: bands of rows, each with the ranges of columns that all its rows meet. A
/// kernel leaves alone the rows that are in no band.
class Pattern {
 public:
  struct Band {
    Span rows;
    /// Places in ranges().
    Span ranges;
    /// In all its ranges together.
    std::int64_t columns = 0;

    bool operator==(const Band&) const = default;
  };

  /// Bands and their ranges come in ascending order. Empty ones are dropped, and ranges that touch
  /// are joined.
  void add(Span rows, std::span<const Span> ranges);
  void reserve(std::size_t ranges) { ranges_.reserve(ranges); }

  std::span<const Band> bands() const { return bands_; }
  std::span<const Span> ranges() const { return ranges_; }
  std::span<const Span> ranges(const Band& band) const {
    return ranges().subspan(band.ranges.first, band.ranges.size());
  }

  /// The number of rows in all bands, and of columns in the widest.
  std::int64_t rows() const { return rows_; }
  std::int64_t widest() const { return widest_; }

  /// What lies in a rectangle, counted from its corner.
  Pattern clipped(Span rows, Span columns) const;

  /// The bands for which `keeps(band)` holds.
  template <class Predicate>
  Pattern filtered(const Predicate& keeps) const {
    Pattern kept;
    for (const Band& band : bands_) {
      if (keeps(band)) kept.add(band.rows, ranges(band));
    }
    return kept;
  }

  bool operator==(const Pattern&) const = default;

 private:
  std::vector<Band> bands_;
  std::vector<Span> ranges_;
  std::int64_t rows_ = 0;
  std::int64_t widest_ = 0;
};

using SharedPattern = std::shared_ptr<const Pattern>;

SharedPattern rectangle_of(Span rows, Span columns);

/// How a kernel reads a pattern: a task for each group, and the ranges, as records of these words.
/// A band's columns also have places, which count through its ranges without gaps, and the
/// pattern's rows count through its bands. Columns are split by place, and partial states lie by
/// it.
enum class TaskWord { first_row, end_row, place, first_range, end_range, columns, count };
enum class RangeWord { first_column, place, end_place, count };

/// The widest bands come first, so that the launch ends on short groups.
std::vector<std::int64_t> task_table(const Pattern& pattern, std::int64_t group_rows);
/// It can have millions of words, so it is written over an earlier one.
void fill_range_table(const Pattern& pattern, std::vector<std::int64_t>& words);

}  // namespace inlace::codegen
