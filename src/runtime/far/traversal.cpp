#include "runtime/far/traversal.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "device/parallel.hpp"
#include "inlace/interrupt.hpp"

namespace inlace::far {
namespace {

using Cell = Cells::Cell;
using Verdict = Smoothness::Verdict;

/// What has been decided for one cell of rows.
struct Blocks {
  /// Cells of columns, for its children to decide on.
  std::vector<int> deferred;
  std::vector<Span> of_proxies;
  std::vector<Span> of_points;
  std::vector<Span> near;
};

void sort_and_join(std::vector<Span>& ranges) {
  std::ranges::sort(ranges, {}, &Span::first);
  std::size_t joined = 0;
  for (const Span range : ranges) {
    if (joined == 0 || ranges[joined - 1].end != range.first) ranges[joined++] = range;
    ranges[joined - 1].end = range.end;
  }
  ranges.resize(joined);
}

double length_of(std::span<const Span> ranges) {
  std::int64_t length = 0;
  for (const Span& range : ranges) length += range.size();
  return static_cast<double>(length);
}

// Pairing the cells can take a GPU's host longer than the sums take the GPU. So its tests are
// written out by axis, and do not branch.

[[gnu::always_inline]] inline double gap_between(double low, double high, const Box& other,
                                                 std::size_t axis) {
  const double below = low - other.high[axis];
  const double above = other.low[axis] - high;
  const double gap = below > above ? below : above;
  return gap / 2 + std::abs(gap) / 2;
}

std::array<double, 3> gaps_between(const Box& a, const Box& b) {
  const auto along = [&](std::size_t k) { return gap_between(a.low[k], a.high[k], b, k); };
  return {along(0), along(1), along(2)};
}

/// Decides for cells of rows, one after the other.
class Visitor {
 public:
  explicit Visitor(const Traversal& traversal)
      : smoothness(traversal.smoothness),
        given_(traversal),
        along_weight_(std::pow((traversal.rate + 1 / traversal.rate) / 2, -2)),
        across_weight_(std::pow((traversal.rate - 1 / traversal.rate) / 2, -2)) {}

  Blocks visit(const Cell& rows, std::span<const int> candidates) {
    rows_ = &rows;
    pending_.assign(candidates.begin(), candidates.end());
    blocks_.deferred.clear();
    for (auto* ranges : {&blocks_.of_proxies, &blocks_.of_points, &blocks_.near}) ranges->clear();
    find_excluded();
    while (!pending_.empty()) {
      while (!pending_.empty()) {
        const int number = pending_.back();
        pending_.pop_back();
        propose(number);
      }
      for (std::size_t direction = 0; direction < by_direction_.size(); ++direction) {
        judge(by_direction_[direction], direction / 2);
        by_direction_[direction].clear();
      }
    }
    for (auto* ranges : {&blocks_.of_proxies, &blocks_.of_points, &blocks_.near}) {
      sort_and_join(*ranges);
    }
    // A copy is no larger than it must be, and the next visit has room from the start.
    return blocks_;
  }

  Smoothness smoothness;
  std::int64_t verdicts = 0;

 private:
  struct Proposal {
    int number;
    bool takes_row_proxies;
    bool takes_column_proxies;
  };

  const Cell& column_cell(int number) const { return given_.columns.all[number]; }

  void find_excluded() {
    excluded_.clear();
    for (const auto& pair : excluded_in(given_.excluded, rows_->points)) {
      excluded_.push_back(pair[1]);
    }
    std::ranges::sort(excluded_);
  }

  bool holds_excluded(const Cell& columns) const {
    const auto next = std::ranges::lower_bound(excluded_, columns.points.first);
    return next != excluded_.end() && *next < columns.points.end;
  }

  /// Along one side, r² vanishes at the complex coordinate `along + i across`.
  bool can_interpolate(const Box& own, const Box& other, const std::array<double, 3>& gaps) const {
    const auto fits = [&](std::size_t a, double across_one, double across_other) {
      const double half = (own.high[a] - own.low[a]) / 2;
      const double along = gap_between(own.low[a] + half, own.low[a] + half, other, a);
      const double across_squared = across_one * across_one + across_other * across_other;
      return int{along * along * along_weight_ + across_squared * across_weight_ >= half * half};
    };
    return (fits(0, gaps[1], gaps[2]) & fits(1, gaps[2], gaps[0]) & fits(2, gaps[0], gaps[1])) != 0;
  }

  void propose(int number) {
    const Cell& columns = column_cell(number);
    const std::array<double, 3> gaps = gaps_between(rows_->box, columns.box);
    if (gaps[0] + gaps[1] + gaps[2] == 0 || holds_excluded(columns)) return refine(number);
    const bool fits_rows = can_interpolate(rows_->box, columns.box, gaps);
    const bool fits_columns = can_interpolate(columns.box, rows_->box, gaps);
    // Only a leaf is met point by point.
    if ((!fits_rows && rows_->child != 0) || (!fits_columns && columns.child != 0)) {
      return refine(number);
    }
    const auto gains = [](const Cells& cells, const Cell& cell) {
      return cell.grid >= 0 && (cell.child != 0 || cells.proxies() < cell.points.size());
    };
    const std::size_t wider = gaps[1] > gaps[0] ? 1 : 0;
    const std::size_t axis = gaps[2] > gaps[wider] ? 2 : wider;
    const bool is_above = columns.box.low[axis] > rows_->box.high[axis];
    by_direction_[2 * axis + (is_above ? 1 : 0)].push_back(
        {number, fits_rows && gains(given_.rows, *rows_),
         fits_columns && gains(given_.columns, columns)});
  }

  /// One verdict on all cells in one direction usually spares those on each.
  void judge(std::span<const Proposal> proposals, std::size_t axis) {
    if (proposals.empty()) return;
    Box hull = column_cell(proposals[0].number).box;
    for (const Proposal& proposal : proposals) {
      const Box& box = column_cell(proposal.number).box;
#pragma GCC unroll 3
      for (std::size_t a = 0; a < 3; ++a) {
        hull.low[a] = std::min(hull.low[a], box.low[a]);
        hull.high[a] = std::max(hull.high[a], box.high[a]);
      }
    }
    // A shared verdict is on larger boxes, so it is not the last word against a single cell.
    std::optional<Verdict> verdict = smoothness.recall(rows_->box, hull, axis);
    if (!verdict || (verdict == Verdict::rough && proposals.size() == 1)) {
      ++verdicts;
      verdict = smoothness.judge(rows_->box, hull);
    }
    if (verdict == Verdict::smooth) {
      for (const Proposal& proposal : proposals) accept(proposal);
    } else if (verdict == Verdict::rough && proposals.size() == 1) {
      refine(proposals[0].number);
    } else if (verdict == Verdict::rough) {
      const std::size_t part = ceil_div(std::ssize(proposals), 4);
      for (std::size_t k = 0; k < proposals.size(); k += part) {
        judge(proposals.subspan(k, std::min(part, proposals.size() - k)), axis);
      }
    }
  }

  void accept(const Proposal& proposal) {
    const Cell& columns = column_cell(proposal.number);
    const Span range =
        proposal.takes_column_proxies ? given_.columns.proxies_of(columns) : columns.points;
    const std::int64_t height =
        proposal.takes_row_proxies ? given_.rows.proxies() : rows_->points.size();
    const bool has_proxies = proposal.takes_row_proxies || proposal.takes_column_proxies;
    const bool pays = given_.proxy_cost * static_cast<double>(height * range.size()) <
                      static_cast<double>(rows_->points.size() * columns.points.size());
    if (rows_->child == 0 && !(has_proxies && pays)) return blocks_.near.push_back(columns.points);
    (proposal.takes_row_proxies ? blocks_.of_proxies : blocks_.of_points).push_back(range);
  }

  /// Cuts the larger of the two.
  void refine(int number) {
    const Cell& columns = column_cell(number);
    if (rows_->child != 0 && (columns.child == 0 || rows_->size > columns.size)) {
      blocks_.deferred.push_back(number);
    } else if (columns.child != 0) {
      pending_.insert(pending_.end(), {columns.child, columns.child + 1});
    } else {
      blocks_.near.push_back(columns.points);
    }
  }

  const Traversal& given_;
  /// One over the squares of the ellipse's axes, in half sides.
  double along_weight_;
  double across_weight_;

  // Of the present visit.
  const Cell* rows_ = nullptr;
  std::vector<int> pending_;
  std::vector<std::int64_t> excluded_;
  std::array<std::vector<Proposal>, 6> by_direction_;
  Blocks blocks_;
};

void add_bands(const Cells& rows, std::vector<Blocks>& blocks, Interactions& found) {
  std::vector<std::size_t> leaves;
  for (std::size_t k = 0; k < rows.all.size(); ++k) {
    if (rows.all[k].child == 0) leaves.push_back(k);
  }
  std::ranges::sort(leaves, {}, [&](std::size_t k) { return rows.all[k].points.first; });
  const auto near = std::make_shared<codegen::Pattern>();
  const auto far = std::make_shared<codegen::Pattern>();
  std::array<std::size_t, 2> ranges{};
  for (const Blocks& own : blocks) {
    ranges[0] += own.near.size();
    ranges[1] += own.of_points.size() + own.of_proxies.size();
  }
  near->reserve(ranges[0]);
  far->reserve(ranges[1]);
  for (const std::size_t k : leaves) {
    near->add(rows.all[k].points, std::exchange(blocks[k].near, {}));
    far->add(rows.all[k].points, std::exchange(blocks[k].of_points, {}));
  }
  for (std::size_t k = 0; k < rows.all.size(); ++k) {
    if (rows.all[k].grid < 0) continue;
    far->add(rows.proxies_of(rows.all[k]), std::exchange(blocks[k].of_proxies, {}));
  }
  found.near = near;
  found.far = far;
}

/// Takes the rows' tree from the top, with its subtrees side by side.
class Descent {
 public:
  explicit Descent(const Traversal& traversal)
      : given_(traversal),
        blocks_(traversal.rows.all.size()),
        found_{.overlooked = traversal.smoothness.overlooked()} {}

  std::optional<Interactions> run() {
    start_at(0, std::array{0});
    if (is_too_much()) return {};
    found_.cost = cost_;
    found_.evaluations = evaluations_;
    add_bands(given_.rows, blocks_, found_);
    return std::move(found_);
  }

 private:
  bool is_too_much() const {
    // Rough kernels make lists that grow with the square of the points.
    constexpr std::size_t most_entries_per_point = 64;
    return cost_ > given_.most_cost ||
           entries_ > most_entries_per_point * (given_.rows.points + given_.columns.points);
  }

  void start_at(int number, std::span<const int> candidates) {
    InterruptCheck::poll();
    Visitor visitor(given_);
    visit(visitor, number, candidates);
    const std::lock_guard lock(mutex_);
    std::ranges::transform(found_.overlooked, visitor.smoothness.overlooked(),
                           found_.overlooked.begin(), std::ranges::max);
    found_.largest = std::max(found_.largest, visitor.smoothness.largest());
  }

  void visit(Visitor& visitor, int number, std::span<const int> candidates) {
    const Cell& cell = given_.rows.all[number];
    if (cell.points.size() == 0 || is_too_much()) return;
    Blocks& own = blocks_[number] = visitor.visit(cell, candidates);
    const auto points = static_cast<double>(cell.points.size());
    const double near = points * length_of(own.near);
    const double far = points * length_of(own.of_points) +
                       static_cast<double>(given_.rows.proxies()) * length_of(own.of_proxies);
    const auto bounds =
        static_cast<double>(std::exchange(visitor.verdicts, 0) * given_.smoothness.cost());
    entries_ +=
        own.deferred.size() + own.of_proxies.size() + own.of_points.size() + own.near.size();
    evaluations_ += near + far;
    cost_ += near + given_.proxy_cost * far + given_.bound_cost * bounds;
    if (cell.child == 0) return;

    const std::vector<int> deferred = std::move(own.deferred);
    constexpr std::int64_t cells_per_task = 48;
    if (cell.points.size() * std::ssize(blocks_) >
        cells_per_task * given_.rows.all[0].points.size()) {
      backend::parallel_for(
          2, [&](std::int64_t k) { start_at(cell.child + static_cast<int>(k), deferred); });
    } else {
      for (const int child : {cell.child, cell.child + 1}) visit(visitor, child, deferred);
    }
  }

  const Traversal& given_;
  std::vector<Blocks> blocks_;
  std::atomic<double> cost_ = 0;
  std::atomic<double> evaluations_ = 0;
  std::atomic<std::size_t> entries_ = 0;
  std::mutex mutex_;
  Interactions found_;
};

}  // namespace

std::optional<Interactions> Traversal::run() const { return Descent(*this).run(); }

}  // namespace inlace::far
