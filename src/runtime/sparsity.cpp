#include "runtime/sparsity.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "device/parallel.hpp"
#include "inlace/detail/records.hpp"
#include "inlace/interrupt.hpp"
#include "runtime/cloud.hpp"
#include "runtime/stand_ins.hpp"

namespace inlace::runtime {
namespace {

using codegen::neighbor_tile;
using dynamic::Argument;
using dynamic::Role;

/// Takes tiles of rows with the columns that may count, and keeps those that do.
class SparsityFinder {
 public:
  explicit SparsityFinder(const PairRules& rules) : rules_(rules) {
    if (rules.geometry == nullptr || !rules.geometry->has_reach()) return;
    // Only what the cutoff reads comes to the host.
    std::vector<Argument> read(rules.arguments.size());
    for (const std::size_t k : rules.geometry->arguments()) read[k] = rules.arguments[k];
    host_.emplace(StandIns::For::device_arrays, read, std::span<const dynamic::ArrayRef>());
    for (const Argument& argument : host_->arguments()) memory_.push_back(argument.array.data);
    run_.emplace(Engine::Run{.extent = rules.extents.for_kernels(),
                             .arguments = host_->arguments(),
                             .memory = memory_,
                             .domain = rules.domain});
    const std::size_t position = rules.geometry->row_coordinates()[0].argument;
    const dynamic::Element element = read[position].array.element;
    const auto check = spatial::LengthCheck::make(cpu_.backend(), element);
    check_positions(*rules.geometry, *run_, *check);
    check_radii(*rules.geometry, *run_, *check);
    list_ = spatial::NeighborList::make(cpu_.backend(), element, rules.geometry->lattice(), 0);
  }

  void add(codegen::Span rows, std::span<const codegen::Span> ranges) {
    // Building a list takes about as long as testing this many pairs.
    constexpr std::int64_t fewest_listed = 1 << 18;
    bool is_listed = false;
    if (list_ && ranges.size() == 1 &&
        (!rules_.domain.cuts || rows.size() * ranges[0].size() >= fewest_listed)) {
      const Cloud cloud{0, rows, ranges[0]};
      list_->use(cloud.reach_of(*run_, *rules_.geometry),
                 cloud.points_of(*run_, rules_.geometry->row_coordinates()),
                 cloud.points_of(*run_, rules_.geometry->column_coordinates()), false,
                 [&](const spatial::Neighbors* neighbors) {
                   is_listed = neighbors != nullptr;
                   if (is_listed) add_listed(rows.size(), *neighbors);
                 });
    }
    for (std::int64_t i = rows.first; !is_listed && i < rows.end; i += neighbor_tile) {
      for (std::int64_t k = i; k < std::min(i + neighbor_tile, rows.end); ++k) rows_.push_back(k);
      for (const auto [first, end] : ranges) {
        for (std::int64_t j = first; j < end; ++j) candidates_.push_back(j);
      }
      close_tile();
    }
  }

  Sparsity finish() {
    test_candidates();
    Sparsity found{std::vector<std::int64_t>(rules_.extents.rows + 1)};
    backend::parallel_ranges(std::ssize(tiles_), 16, [&](std::int64_t t, std::int64_t end) {
      for (; t < end; ++t) for_pairs(tiles_[t], [&](auto i, auto) { ++found.offsets[i + 1]; });
    });
    // Each row's start lies one place on, and moves to its end as the row is filled.
    const std::span starts = std::span(found.offsets).subspan(1);
    found.columns.resize(std::reduce(starts.begin(), starts.end()));
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::int64_t{0});
    backend::parallel_ranges(std::ssize(tiles_), 16, [&](std::int64_t t, std::int64_t end) {
      for (; t < end; ++t) {
        for_pairs(tiles_[t], [&](auto i, auto j) { found.columns[starts[i]++] = j; });
      }
    });
    return found;
  }

 private:
  struct Tile {
    /// A column, and a bit for each row with which it counts.
    using Column = std::pair<std::int64_t, std::uint32_t>;

    std::vector<std::int64_t> rows;
    std::vector<Column> columns;
  };

  template <class Visit>
  static void for_pairs(const Tile& tile, const Visit& visit) {
    for (auto [j, mask] : tile.columns) {
      for (; mask != 0; mask &= mask - 1) visit(tile.rows[std::countr_zero(mask)], j);
    }
  }

  void add_listed(std::int64_t rows, const spatial::Neighbors& neighbors) {
    const auto* row_order = static_cast<const std::int32_t*>(neighbors.row_order);
    const auto* column_order = static_cast<const std::int32_t*>(neighbors.column_order);
    const auto* starts = static_cast<const std::int64_t*>(neighbors.starts);
    const auto* entries = static_cast<const std::uint64_t*>(neighbors.entries);
    for (std::int64_t first = 0; first < rows; first += neighbor_tile, ++starts) {
      rows_.insert(rows_.end(), row_order + first,
                   row_order + std::min(first + neighbor_tile, rows));
      for (const std::uint64_t entry : std::span(entries + starts[0], entries + starts[1])) {
        for (auto mask = static_cast<std::uint32_t>(entry); mask != 0; mask &= mask - 1) {
          candidates_.push_back(
              column_order[(entry >> 32) * neighbor_tile + std::countr_zero(mask)]);
        }
      }
      close_tile();
    }
  }

  void close_tile() {
    // Where most candidates fail, they must not all be in memory at once.
    constexpr std::size_t most_candidates = 1 << 20;
    for (std::int64_t bit = 1; bits_.size() < rows_.size(); bit *= 2) bits_.push_back(bit);
    row_offsets_.push_back(std::ssize(rows_));
    candidate_offsets_.push_back(std::ssize(candidates_));
    if (candidates_.size() >= most_candidates) test_candidates();
  }

  /// To this job a tile is a group, whose rows are the candidates and whose columns are the rows.
  void find_masks() {
    std::vector<Argument> arguments = as_lookups(host_->arguments(), rules_.geometry);
    arguments.push_back({Role::row, detail::refer_to(candidates_)});
    arguments.push_back({Role::column, detail::refer_to(rows_)});
    arguments.push_back({Role::column, detail::refer_to(bits_)});
    const auto bit_if_near = [&](std::span<const dynamic::Values> received) {
      const std::span own = received.last(3);
      std::vector<dynamic::Values> values =
          records_of(host_->arguments(), received, math::Int(own[1][0]), math::Int(own[0][0]));
      return std::vector<dynamic::Values>{
          {select(rules_.geometry->record(values).counts, math::Int(own[2][0]), 0)}};
    };
    if (!test_) {
      test_.emplace(dynamic::Definition{bit_if_near, dynamic::Reducer::sum}, arguments,
                    Options{.device = cpu_, .precision = rules_.precision});
    }
    test_->over(Domain().groups(candidate_offsets_, row_offsets_))
        .run(arguments, std::array{detail::refer_to(masks_)});
  }

  void test_candidates() {
    InterruptCheck::poll();
    masks_.assign(candidates_.size(), UINT32_MAX);
    if (list_ && !candidates_.empty()) find_masks();
    const std::size_t first = tiles_.size();
    tiles_.resize(first + row_offsets_.size() - 1);
    backend::parallel_for(std::ssize(row_offsets_) - 1,
                          [&](std::int64_t t) { tiles_[first + t] = tested_tile(t); });
    for (auto* list : {&rows_, &bits_, &candidates_}) list->clear();
    row_offsets_ = candidate_offsets_ = {0};
  }

  Tile tested_tile(std::int64_t t) const {
    Tile tile{{rows_.begin() + row_offsets_[t], rows_.begin() + row_offsets_[t + 1]}};
    const std::int64_t present = (std::int64_t{1} << tile.rows.size()) - 1;
    for (std::int64_t k = candidate_offsets_[t]; k < candidate_offsets_[t + 1]; ++k) {
      if (masks_[k] != 0) tile.columns.emplace_back(candidates_[k], masks_[k] & present);
    }
    std::ranges::sort(tile.columns, {}, &Tile::Column::first);
    for (std::size_t place = 0; place < tile.rows.size(); ++place) {
      const auto leave_out = [&](std::int64_t j) {
        const auto found = std::ranges::lower_bound(tile.columns, j, {}, &Tile::Column::first);
        if (found != tile.columns.end() && found->first == j) found->second &= ~(1U << place);
      };
      const std::int64_t i = tile.rows[place];
      if (rules_.skip_self) leave_out(i);
      for (const auto& pair : excluded_in(rules_.domain.exclusions.get(), {i, i + 1})) {
        leave_out(pair[1]);
      }
    }
    return tile;
  }

  const PairRules& rules_;
  Device cpu_{"cpu"};

  // Under a cutoff.
  std::optional<StandIns> host_;
  std::vector<const void*> memory_;
  std::optional<Engine::Run> run_;
  std::unique_ptr<spatial::NeighborList> list_;
  std::optional<dynamic::Plan> test_;

  // The tiles that wait for the test.
  std::vector<std::int64_t> rows_;
  std::vector<std::int64_t> bits_;
  std::vector<std::int64_t> row_offsets_{0};
  std::vector<std::int64_t> candidates_;
  std::vector<std::int64_t> masks_;
  std::vector<std::int64_t> candidate_offsets_{0};

  std::vector<Tile> tiles_;
};

}  // namespace

Sparsity find_sparsity(const PairRules& rules) {
  const codegen::Extent extent = rules.extents.for_kernels();
  const codegen::SharedPattern pattern =
      rules.domain.cuts ? rules.domain.cuts->pattern
                        : codegen::rectangle_of({0, extent.rows}, {0, extent.columns});
  SparsityFinder finder(rules);
  for (const codegen::Pattern::Band& band : pattern->bands()) {
    if (band.columns > 0) finder.add(band.rows, pattern->ranges(band));
  }
  return finder.finish();
}

std::vector<Argument> as_lookups(std::span<const Argument> arguments, const Geometry* geometry) {
  std::vector<Argument> lookups(arguments.begin(), arguments.end());
  for (Argument& argument : lookups) {
    if (argument.role != Role::row && argument.role != Role::column) continue;
    argument.role = Role::lookup;
    if (argument.array.element == dynamic::Element::position) argument = {};
  }
  for (const double scalar : geometry != nullptr ? geometry->scalars() : std::vector<double>()) {
    lookups.push_back({.number = scalar});
  }
  return lookups;
}

std::vector<dynamic::Values> records_of(std::span<const Argument> arguments,
                                        std::span<const dynamic::Values> received, math::Int i,
                                        math::Int j) {
  std::vector<dynamic::Values> values(received.begin(), received.begin() + std::ssize(arguments));
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const Argument& argument = arguments[k];
    if (argument.role != Role::row && argument.role != Role::column) continue;
    const math::Int index = argument.role == Role::row ? i : j;
    values[k] = argument.array.element == dynamic::Element::position
                    ? dynamic::Values{index}
                    : dynamic::look_up(k, index, argument.array.element, argument.array.width);
  }
  return values;
}

}  // namespace inlace::runtime
