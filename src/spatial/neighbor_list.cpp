#include "spatial/neighbor_list.hpp"

#include <fmt/core.h>

#include <atomic>
#include <limits>
#include <map>
#include <numeric>
#include <optional>
#include <vector>

#include "codegen/choice.hpp"
#include "inlace/error.hpp"
#include "spatial/half_list.hpp"
#include "spatial/steps.hpp"

namespace inlace::spatial {
namespace {

using codegen::neighbor_tile;

/// A list with more entries than this is given up if it also has half of all pairs of tiles.
constexpr std::int64_t large_list = 1 << 24;
/// One for the nearest neighbours serves once, so it is given up far sooner.
constexpr std::int64_t small_list = 1 << 10;

/// On a GPU each row gets entries of its own while they take at most 2 KB. Longer lists have few
/// columns that not every row of the tile needs.
constexpr std::int64_t most_own_entries = 256;
/// In a shorter list the rows of a tile have too few neighbours in common to share them.
constexpr std::int64_t fewest_shared_entries = 48;
constexpr std::int64_t most_parts = 64;

std::atomic<std::uint64_t> lists_built = 0;

template <class Real>
class ListOf final : public NeighborList {
 public:
  ListOf(backend::Backend& backend, dynamic::Element element, const Lattice& lattice, double skin)
      : backend_(backend),
        skin_(skin),
        longest_(lattice.longest()),
        steps_(backend),
        rows_{Tree::make(backend, element)},
        columns_{Tree::make(backend, element)} {
    std::array<typename Steps::Cell, 1> cell{};
    const std::array<Lattice::Vector, 3> vectors = lattice.cell();
    for (std::size_t k = 0; k < 3; ++k) {
      std::ranges::copy(lattice.frame()[k], cell[0].frame[k].at);
      std::ranges::copy(vectors[k], cell[0].vectors[k].at);
      cell[0].inverses.at[k] = vectors[k][k] > 0 ? 1 / vectors[k][k] : 0;
    }
    fixed_.cell = static_cast<const typename Steps::Cell*>(cell_.assign(backend, cell));
    fixed_.epsilon = std::numeric_limits<Real>::epsilon();
    fixed_.tiny = std::numeric_limits<Real>::min();
    fixed_.skin = skin + 16 * fixed_.epsilon * longest_;
  }

  void use(const Reach& reach, const Points& rows, const Points& columns, bool may_repeat,
           const Work& work) override {
    // Generalized Born has two radii. A scan over many must not keep a list for each.
    constexpr std::size_t most_lists = 4;
    if (lists_.size() == most_lists && !lists_.contains(kind_of(reach))) lists_.clear();
    List& list = lists_[kind_of(reach)];
    const auto do_work = [&] { work(list.is_worthwhile ? &list.neighbors : nullptr); };

    bool is_kept = is_one_set_ == (rows == columns) && columns_.is_placed_like(columns) &&
                   (is_one_set_ || rows_.is_placed_like(rows));
    if (is_kept) {
      const bool runs_ahead = may_repeat && backend_.target().is_gpu && list.is_current;
      const List* queued = runs_ahead ? &list : nullptr;
      steps_.watch([&] {
        if (!is_one_set_) compare(rows_, rows, skin_ / 2, queued);
        compare(columns_, columns, skin_ / 2, queued);
        if (list.is_current) take_radii(list, reach, Steps::OUTGROW, queued);
      });
      if (runs_ahead) do_work();
      is_kept = !steps_.is_alarmed();
      if (is_kept && runs_ahead) return;
    }
    if (!is_kept) place_or_throw(rows, columns, true);
    if (!list.is_current) build(list, reach, rows, columns);
    do_work();
  }

  const Neighbors* halved(const Reach& reach, bool is_forced) override {
    if (reach.radii[0] != reach.radii[1]) return nullptr;
    List& list = lists_.at(kind_of(reach));
    const HalfList& half =
        list.half ? *list.half : list.half.emplace(list.neighbors, columns_.size);
    return half.fits() && (is_forced || half.is_dense()) ? &half.neighbors() : nullptr;
  }

  bool use_nearest(int wanted, const Points& rows, const Points& columns,
                   const Points::Axis& needed, const Work& work) override {
    if (place(rows, columns, false) || strays(rows) || strays(columns)) return false;
    List& list = lists_[{0, true, false, false}];
    reserve_radii(list, 0);
    turn_to_both(list, 0);
    in_.number = wanted;
    steps_.run(Steps::GUESS, rows.size);

    const auto search = [&] {
      widen(list, 0);
      const std::int64_t total = count(list, 0);
      // The memory must grow with the points, and a list for 1,024 neighbours has a few hundred.
      constexpr std::int64_t most_per_tile = 1024;
      const std::int64_t tiles = set(0).tiles() + columns_.tiles();
      const bool is_too_long = total > std::max(large_list, most_per_tile * tiles);
      if (is_too_long || (total > small_list && is_nearly_full(total))) return false;
      in_.puts_nearest_first = 1;
      fill(list, total, most_own_entries);
      work(&list.neighbors);
      return true;
    };
    if (!search()) return false;
    turn_to(list, 0, needed);
    steps_.watch([&] { steps_.run(Steps::VERIFY, rows.size); });
    return !steps_.is_alarmed() || search();
  }

 private:
  using Steps = ListSteps<Real>;
  using Point = typename Steps::Point;
  /// The radius, whether the rows and the columns have radii, and whether it is better shared.
  using Kind = std::tuple<double, bool, bool, bool>;

  struct Set {
    std::unique_ptr<Tree> tree;
    /// The points that the tree holds, in the cell's frame.
    backend::Buffer placed;
    std::int64_t first = 0;
    /// Zero while there is no tree.
    std::int64_t size = 0;
    /// Whether they have moved since they were sorted.
    bool has_drifted = false;

    bool is_placed_like(const Points& points) const {
      return first == points.first && size == points.size;
    }
    std::int64_t tiles() const { return ceil_div(size, neighbor_tile); }
  };

  struct List {
    /// For the rows and for the columns, if they have radii.
    std::array<backend::Buffer, 2> radii;
    std::array<backend::Buffer, 2> widest;
    backend::Buffer starts;
    backend::Buffer entries;
    backend::Buffer row_entries;
    /// The fewest entries that it has had since the points were sorted.
    std::int64_t fewest = INT64_MAX;
    Neighbors neighbors;
    std::optional<HalfList> half;
    /// Whether it was made from the present trees.
    bool is_current = false;
    bool is_worthwhile = false;
  };

  static Kind kind_of(const Reach& reach) {
    return {reach.radius, reach.radii[0].stride != 0, reach.radii[1].stride != 0,
            reach.prefers_shared};
  }

  Set& set(std::size_t side) { return side == 0 && !is_one_set_ ? rows_ : columns_; }

  template <class T>
  static void point_to(T*& argument, const void* memory) {
    argument = static_cast<T*>(const_cast<void*>(memory));
  }

  void turn_to(const Set& set) {
    steps_.clear(fixed_);
    const Tree::Memory memory = set.tree->memory();
    in_.first = set.first;
    in_.size = set.size;
    point_to(in_.placed, set.placed.get());
    point_to(in_.order, memory.order);
    point_to(in_.sorted, memory.sorted);
    point_to(in_.nodes, memory.nodes);
    point_to(in_.boxes, memory.boxes);
  }

  void turn_to(const List& list, std::size_t side, const Points::Axis& radii = {}) {
    turn_to(set(side));
    steps_.read({.axes = {radii}});
    point_to(in_.radii, list.radii[side].get());
    point_to(in_.widest, list.widest[side].get());
  }

  void turn_to_both(const List& list, double radius) {
    turn_to(list, 1);
    const Tree::Memory memory = set(0).tree->memory();
    in_.radius = radius;
    point_to(in_.row_sorted, memory.sorted);
    point_to(in_.row_nodes, memory.nodes);
    point_to(in_.row_boxes, memory.boxes);
    point_to(in_.row_radii, list.radii[0].get());
    point_to(in_.row_widest, list.widest[0].get());
  }

  /// An alarm then also stops the work on that list, if there is one.
  void guard(const List* queued) {
    if (queued == nullptr) return;
    point_to(in_.starts, queued->starts.get());
    in_.number = set(0).tiles();
  }

  void compare(const Set& own, const Points& points, double leeway, const List* queued = nullptr) {
    turn_to(own);
    guard(queued);
    steps_.read(points);
    in_.leeway = leeway;
    steps_.run(Steps::COMPARE, ceil_div(own.size, Steps::COMPARED));
  }

  bool strays(const Points& points) {
    if (longest_ == 0) return false;
    steps_.clear(fixed_);
    steps_.read(points);
    in_.leeway = furthest_cells * longest_;
    steps_.watch([&] { steps_.run(Steps::STRAY, points.size); });
    return steps_.is_alarmed();
  }

  /// Brings a set's tree up to date, at the least cost. Gives the first point that is not finite.
  std::optional<std::int64_t> place(Set& set, const Points& points, bool may_drift) {
    const auto placed = [&] {
      Points own = points;
      // A turn into the cell's frame keeps a plane in the plane.
      for (std::int64_t k = 0; k < 3 && own.axes[k].stride != 0; ++k) {
        own.axes[k] = {set.placed.get(), k, 3};
      }
      return own;
    };
    if (set.is_placed_like(points) && (may_drift || !set.has_drifted)) {
      steps_.watch([&] { compare(set, points, 0); });
      if (!steps_.is_alarmed()) return {};
      set.size = 0;
      if (may_drift) {
        steps_.watch(
            [&] { steps_.run(Steps::FOLLOW, std::ssize(set.tree->nodes()) * Steps::FOLLOWERS); });
      }
      if (may_drift && !steps_.is_alarmed()) {
        set.tree->refit(placed());
        set.size = points.size;
        set.has_drifted = true;
        return {};
      }
    }
    set.size = 0;
    for (auto& [kind, list] : lists_) list.fewest = INT64_MAX;
    steps_.clear(fixed_);
    steps_.read(points);
    steps_.reserve(in_.placed, set.placed, points.size);
    steps_.run(Steps::PLACE, points.size);
    if (const auto bad = set.tree->build(placed(), neighbor_tile)) return bad;
    set.first = points.first;
    set.size = points.size;
    set.has_drifted = false;
    return {};
  }

  /// Names a point that is not finite, if there is one.
  std::optional<std::string> place(const Points& rows, const Points& columns, bool may_drift) {
    for (auto& [kind, list] : lists_) list.is_current = false;
    is_one_set_ = rows == columns;
    if (const auto bad = is_one_set_ ? std::nullopt : place(rows_, rows, may_drift)) {
      return fmt::format("row {}", rows.first_in_whole + *bad);
    }
    if (const auto bad = place(columns_, columns, may_drift)) {
      return fmt::format("{} {}", is_one_set_ ? "point" : "column", columns.first_in_whole + *bad);
    }
    return {};
  }

  void place_or_throw(const Points& rows, const Points& columns, bool may_drift) {
    if (const std::optional<std::string> bad = place(rows, columns, may_drift)) {
      throw InputError(fmt::format("the position of {} (counting from 0) is not finite", *bad));
    }
  }

  void reserve_radii(List& list, std::size_t side) {
    list.radii[side].reserve(backend_, set(side).size * sizeof(Real));
    list.widest[side].reserve(backend_, set(side).tree->nodes().size() * sizeof(Real));
  }

  void take_radii(List& list, const Reach& reach, int step, const List* queued = nullptr) {
    for (const std::size_t side : {0, 1}) {
      if (reach.radii[side].stride == 0) continue;
      reserve_radii(list, side);
      turn_to(list, side, reach.radii[side]);
      guard(queued);
      in_.leeway = skin_ / 4;
      steps_.run(step, set(side).size);
      if (step == Steps::COVER) widen(list, side);
    }
  }

  void widen(const List& list, std::size_t side) {
    turn_to(list, side);
    const std::span<const std::int32_t> levels = set(side).tree->levels();
    for (std::size_t level = levels.size() - 1; level-- > 0;) {
      in_.number = levels[level];
      steps_.run(Steps::WIDEN, levels[level + 1] - levels[level]);
    }
  }

  /// Points that have drifted keep their order, until that has made the list a sixteenth longer.
  void build(List& list, const Reach& reach, const Points& rows, const Points& columns) {
    list.half.reset();
    const auto count_anew = [&] {
      take_radii(list, reach, Steps::COVER);
      return count(list, reach.radius);
    };
    std::int64_t total = count_anew();
    if (total - total / 17 > list.fewest && (set(0).has_drifted || columns_.has_drifted)) {
      place_or_throw(rows, columns, false);
      total = count_anew();
    }
    list.fewest = std::min(list.fewest, total);
    list.is_worthwhile = total <= large_list || !is_nearly_full(total);
    if (list.is_worthwhile)
      fill(list, total, reach.prefers_shared ? fewest_shared_entries : most_own_entries);
    list.is_current = true;
  }

  bool is_nearly_full(std::int64_t total) { return 2 * total > set(0).tiles() * columns_.tiles(); }

  /// The host needs the total anyway, to find the memory, and there is one count per 32 rows.
  std::int64_t count(List& list, double radius) {
    turn_to_both(list, radius);
    const std::int64_t tiles = set(0).tiles();
    steps_.reserve(in_.starts, list.starts, tiles + 3);
    steps_.reserve(in_.noted, noted_, tiles * Steps::MOST_NOTED);
    steps_.run(Steps::COUNT, std::ssize(set(0).tree->nodes()));
    starts_.resize(tiles + 1);
    backend_.download(starts_.data(), in_.starts, tiles * sizeof(std::int64_t));
    std::exclusive_scan(starts_.begin(), starts_.end(), starts_.begin(), std::int64_t{0});
    return starts_.back();
  }

  /// With room to spare, so that points that merely move about need no new memory. False if it
  /// `may_lack` and would take a large share of what the device has left.
  bool make_room(std::uint64_t*& words, backend::Buffer& buffer, std::int64_t count,
                 bool may_lack) {
    const auto held = static_cast<std::int64_t>(buffer.capacity() / sizeof *words);
    const std::int64_t wanted = count < held ? held : count + count / 4 + 1;
    if (may_lack && wanted > held) {
      const backend::Room room = backend_.room();
      if (wanted * sizeof *words > std::min(room.total / 4, room.largest)) return false;
    }
    steps_.reserve(words, buffer, wanted);
    return true;
  }

  /// It follows count().
  void fill(List& list, std::int64_t total, std::int64_t most_own) {
    const std::int64_t tiles = set(0).tiles();
    const std::int64_t all = tiles * columns_.tiles();
    make_room(in_.entries, list.entries, total, false);
    const backend::Target& target = backend_.target();
    in_.parts = std::min(codegen::neighbor_splits(target, set(0).size, columns_.size), most_parts);
    // A walk reads one entry ahead.
    const std::int64_t own_words = (total + tiles * in_.parts + 1) * neighbor_tile;
    const bool has_own = target.has_work_groups && total <= most_own * tiles &&
                         make_room(in_.row_entries, list.row_entries, own_words, true);
    starts_.insert(starts_.end(), {has_own ? neighbor_tile : 1, in_.parts});
    list.starts.assign(backend_, starts_);
    steps_.run(Steps::FILL, std::ssize(set(0).tree->nodes()));
    const int narrow = in_.radii != nullptr ? Steps::NARROW_BY_RADII : Steps::NARROW;
    has_own ? steps_.run(narrow, set(0).size) : steps_.run(Steps::SIFT, total);
    list.neighbors = {set(0).tree->memory().order, in_.order, in_.starts,
                      has_own ? in_.row_entries : in_.entries};
    list.neighbors.density = static_cast<double>(total) / static_cast<double>(all);
    list.neighbors.is_shared = target.has_work_groups && !has_own;
    ++lists_built;
  }

  backend::Backend& backend_;
  double skin_;
  double longest_;
  Stepper<Steps> steps_;
  typename Steps::Arguments& in_ = steps_.in;
  /// The arguments that every step has.
  typename Steps::Arguments fixed_{};
  backend::Buffer cell_;
  backend::Buffer noted_;

  Set rows_;
  Set columns_;
  bool is_one_set_ = false;
  std::vector<std::int64_t> starts_;
  std::map<Kind, List> lists_;
};

}  // namespace

std::unique_ptr<NeighborList> NeighborList::make(backend::Backend& backend,
                                                 dynamic::Element element, const Lattice& lattice,
                                                 double skin) {
  if (element == dynamic::Element::f32) {
    return std::make_unique<ListOf<float>>(backend, element, lattice, skin);
  }
  return std::make_unique<ListOf<double>>(backend, element, lattice, skin);
}

std::uint64_t neighbor_lists_built() { return lists_built; }

}  // namespace inlace::spatial
