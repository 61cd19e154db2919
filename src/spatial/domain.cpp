#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "inlace/error.hpp"
#include "spatial/domain_state.hpp"

namespace inlace::spatial {
namespace {

constexpr std::array<std::string_view, 2> side_names{"row", "column"};

std::vector<std::int64_t> checked_offsets(Domain::Offsets offsets, std::string_view side) {
  if (offsets.empty() || offsets.front() != 0) {
    throw InputError(fmt::format(
        "the {} offsets must start with 0, but {}", side,
        offsets.empty() ? "there are none" : fmt::format("entry 0 is {}", offsets.front())));
  }
  const auto descent = std::ranges::is_sorted_until(offsets);
  if (descent != offsets.end()) {
    const auto entry = descent - offsets.begin();
    throw InputError(fmt::format(
        "the {} offsets descend: entry {} is {}, and entry {} is {}. They are where each group "
        "starts, the running total of the sizes",
        side, entry - 1, descent[-1], entry, descent[0]));
  }
  return {offsets.begin(), offsets.end()};
}

void sort_and_thin(std::vector<IndexPair>& pairs) {
  if (!std::ranges::is_sorted(pairs)) std::ranges::sort(pairs);
  pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
}

std::vector<IndexPair> exchanged(std::vector<IndexPair> pairs) {
  for (IndexPair& pair : pairs) std::swap(pair[0], pair[1]);
  return pairs;
}

std::shared_ptr<const Cuts> with_pattern(Cuts cuts) {
  sort_and_thin(cuts.kept);
  const auto group = [&](std::size_t side, std::int64_t number) {
    return codegen::Span{cuts.offsets[side][number], cuts.offsets[side][number + 1]};
  };
  codegen::Pattern pattern;
  std::vector<codegen::Span> ranges;
  auto block = cuts.kept.begin();
  for (std::int64_t band = 0; band + 1 < std::ssize(cuts.offsets[0]); ++band) {
    ranges.clear();
    for (; block != cuts.kept.end() && (*block)[0] == band; ++block) {
      ranges.push_back(group(1, (*block)[1]));
    }
    pattern.add(group(0, band), ranges);
  }
  cuts.pattern = std::make_shared<codegen::Pattern>(std::move(pattern));
  return std::make_shared<Cuts>(std::move(cuts));
}

std::shared_ptr<const Exclusions> exclusions_of(std::vector<IndexPair> pairs) {
  if (pairs.empty()) return nullptr;
  sort_and_thin(pairs);
  const std::array highest{
      pairs.back(), std::ranges::max(pairs, {}, [](const IndexPair& pair) { return pair[1]; })};
  return std::make_shared<Exclusions>(Exclusions{std::move(pairs), highest});
}

void check_end(const std::vector<std::int64_t>& offsets, std::int64_t size, std::string_view side) {
  if (offsets.back() == size) return;
  const auto entry = std::min(std::ranges::upper_bound(offsets, size), offsets.end() - 1);
  throw InputError(
      fmt::format("entry {1} of the {0} offsets is {2}, and there are {3} {0}s: the "
                  "last offset must be their number",
                  side, entry - offsets.begin(), *entry, size));
}

}  // namespace

std::span<const IndexPair> excluded_in(const Exclusions* exclusions, codegen::Span rows) {
  if (exclusions == nullptr) return {};
  const auto from = [&](std::int64_t row) {
    return std::ranges::lower_bound(exclusions->pairs, IndexPair{row, 0});
  };
  return {from(rows.first), from(rows.end)};
}

void DomainState::check(std::size_t rows, std::size_t columns) const {
  for (std::size_t side = 0; side < 2; ++side) {
    const auto size = static_cast<std::int64_t>(side == 0 ? rows : columns);
    if (cuts) check_end(cuts->offsets[side], size, side_names[side]);
    if (exclusions && exclusions->highest[side][side] >= size) {
      const auto [i, j] = exclusions->highest[side];
      throw InputError(fmt::format("the pair ({}, {}) is excluded, but there are only {} {}s", i, j,
                                   size, side_names[side]));
    }
  }
}

}  // namespace inlace::spatial

namespace inlace {

using spatial::DomainState;
using spatial::IndexPair;

Domain::Domain() : state_(std::make_shared<DomainState>()) {}

Domain Domain::groups(Offsets row_offsets, Offsets column_offsets) const {
  if (row_offsets.size() != column_offsets.size()) {
    throw InputError(fmt::format(
        "there are {} row offsets and {} column offsets, and both need one more than there are "
        "groups",
        row_offsets.size(), column_offsets.size()));
  }
  std::vector<IndexPair> diagonal;
  for (std::int64_t g = 0; g + 1 < std::ssize(row_offsets); ++g) diagonal.push_back({g, g});
  return blocks(row_offsets, column_offsets, diagonal);
}

Domain Domain::blocks(Offsets row_offsets, Offsets column_offsets, IndexPairs kept) const {
  if (state_->cuts) throw InputError("a job takes groups() or blocks() once, and not both");
  spatial::Cuts cuts{{spatial::checked_offsets(row_offsets, "row"),
                      spatial::checked_offsets(column_offsets, "column")},
                     {kept.begin(), kept.end()}};
  const IndexPair counts{std::ssize(row_offsets) - 1, std::ssize(column_offsets) - 1};
  for (std::size_t k = 0; k < kept.size(); ++k) {
    const auto [g, h] = kept[k];
    if (g >= 0 && h >= 0 && g < counts[0] && h < counts[1]) continue;
    throw InputError(fmt::format("entry {} of the kept blocks is ({}, {}), and there are {} x {}",
                                 k, g, h, counts[0], counts[1]));
  }
  return Domain(
      std::make_shared<DomainState>(spatial::with_pattern(std::move(cuts)), state_->exclusions));
}

Domain Domain::exclude(IndexPairs pairs) const {
  std::vector<IndexPair> all;
  if (state_->exclusions) all = state_->exclusions->pairs;
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    if (const auto [i, j] = all.emplace_back(pairs[k]); i < 0 || j < 0) {
      throw InputError(fmt::format(
          "entry {} of the excluded pairs is ({}, {}), and indices count from 0", k, i, j));
    }
  }
  return Domain(
      std::make_shared<DomainState>(state_->cuts, spatial::exclusions_of(std::move(all))));
}

Domain Domain::transposed() const {
  // It is kept, so that its lists of neighbours and the tables that plans make of it are too.
  std::call_once(state_->transposing_, [&] {
    std::shared_ptr<const spatial::Cuts> cuts = state_->cuts;
    std::shared_ptr<const spatial::Exclusions> exclusions = state_->exclusions;
    if (cuts) {
      cuts = spatial::with_pattern(
          {{cuts->offsets[1], cuts->offsets[0]}, spatial::exchanged(cuts->kept)});
    }
    if (exclusions) exclusions = spatial::exclusions_of(spatial::exchanged(exclusions->pairs));
    state_->transposed_ = std::make_shared<DomainState>(cuts, exclusions);
  });
  return Domain(state_->transposed_);
}

bool Domain::is_symmetric() const {
  const Domain exchanged = transposed();
  const DomainState& other = exchanged.state();
  return (!other.cuts || (other.cuts->offsets == state_->cuts->offsets &&
                          other.cuts->kept == state_->cuts->kept)) &&
         (!other.exclusions || other.exclusions->pairs == state_->exclusions->pairs);
}

}  // namespace inlace
