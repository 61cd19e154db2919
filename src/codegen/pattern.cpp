#include "codegen/pattern.hpp"

#include <algorithm>
#include <functional>

namespace inlace::codegen {

void Pattern::add(Span rows, std::span<const Span> ranges) {
  if (rows.size() <= 0) return;
  Band band{rows, {std::ssize(ranges_), std::ssize(ranges_)}};
  for (const Span& range : ranges) {
    if (range.size() <= 0) continue;
    if (band.columns > 0 && ranges_.back().end == range.first) {
      ranges_.back().end = range.end;
    } else {
      ranges_.push_back(range);
      ++band.ranges.end;
    }
    band.columns += range.size();
  }
  bands_.push_back(band);
  rows_ += rows.size();
  widest_ = std::max(widest_, band.columns);
}

Pattern Pattern::clipped(Span rows, Span columns) const {
  const auto within = [](Span span, Span frame) {
    return Span{std::max(span.first, frame.first) - frame.first,
                std::min(span.end, frame.end) - frame.first};
  };
  Pattern part;
  std::vector<Span> own;
  for (const Band& band : bands_) {
    own.clear();
    for (const Span& range : ranges(band)) own.push_back(within(range, columns));
    part.add(within(band.rows, rows), own);
  }
  return part;
}

SharedPattern rectangle_of(Span rows, Span columns) {
  auto pattern = std::make_shared<Pattern>();
  pattern->add(rows, {&columns, 1});
  return pattern;
}

std::vector<std::int64_t> task_table(const Pattern& pattern, std::int64_t group_rows) {
  std::vector<Pattern::Band> bands(pattern.bands().begin(), pattern.bands().end());
  std::ranges::stable_sort(bands, std::greater(), &Pattern::Band::columns);
  std::vector<std::int64_t> words;
  words.reserve((bands.size() + pattern.rows() / group_rows) *
                static_cast<std::size_t>(TaskWord::count));
  std::int64_t place = 0;
  for (const auto& [rows, ranges, columns] : bands) {
    for (std::int64_t first = rows.first; first < rows.end; first += group_rows) {
      const std::int64_t end = std::min(first + group_rows, rows.end);
      words.insert(words.end(), {first, end, place, ranges.first, ranges.end, columns});
      place += end - first;
    }
  }
  return words;
}

void fill_range_table(const Pattern& pattern, std::vector<std::int64_t>& words) {
  words.resize(pattern.ranges().size() * static_cast<std::size_t>(RangeWord::count));
  auto word = words.begin();
  for (const Pattern::Band& band : pattern.bands()) {
    std::int64_t place = 0;
    for (const Span& range : pattern.ranges(band)) {
      *word++ = range.first;
      *word++ = place;
      *word++ = place += range.size();
    }
  }
}

}  // namespace inlace::codegen
