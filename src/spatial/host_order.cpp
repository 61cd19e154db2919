#include "spatial/host_order.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <memory>

#include "device/parallel.hpp"
#include "spatial/steps.hpp"

namespace inlace::spatial {
namespace {

/// Fewer points are not worth a thread.
constexpr std::int64_t points_per_task = 4096;
/// A leaf is cut further into parts of this many, so that the lanes of a vector are close too.
constexpr std::ptrdiff_t fewest_lanes = 8;

template <class Real>
using Placed = typename TreeSteps<Real>::Placed;

template <class Real>
typename TreeSteps<Real>::Box box_of(const Placed<Real>* first, const Placed<Real>* end) {
  using Steps = TreeSteps<Real>;
  typename Steps::Box box = Steps::around(first->point);
  for (; first != end; ++first) box = Steps::joined(box, Steps::around(first->point));
  return box;
}

/// As std::nth_element, whose branches a processor guesses wrong half of the time.
template <class Real>
void cut(Placed<Real>* first, Placed<Real>* middle, Placed<Real>* end, int axis) {
  const auto precedes = [axis](const auto& a, const auto& b) {
    const int wins_tie = int{a.point.at[axis] == b.point.at[axis]} & int{a.index < b.index};
    return (int{a.point.at[axis] < b.point.at[axis]} | wins_tie) != 0;
  };
  // Only pivots that are bad time after time use up the rounds.
  for (int round = 0; round < 64 && end - first > 3 && first < middle && middle < end; ++round) {
    // The pivot has the rank in an even sample that `middle` has in the whole.
    const auto count = end - first;
    const auto samples = count < 128 ? 3 : static_cast<std::ptrdiff_t>(std::sqrt(count));
    for (std::ptrdiff_t k = 1; k < samples; ++k) std::swap(first[k], first[k * (count / samples)]);
    Placed<Real>* chosen = first + (middle - first) * samples / count;
    std::nth_element(first, chosen, first + samples, precedes);
    const Placed<Real> pivot = *chosen;
    *chosen = end[-1];

    Placed<Real>* boundary = first;
    for (Placed<Real>* next = first; next != end - 1; ++next) {
      const Placed<Real> point = *next;
      const bool is_before = precedes(*next, pivot);
      *next = *boundary;
      *boundary = point;
      boundary += is_before;
    }
    end[-1] = *boundary;
    *boundary = pivot;
    boundary < middle ? first = boundary + 1 : end = boundary;
  }
  if (first < middle) std::nth_element(first, middle, end, precedes);
}

template <class Real>
void cut_leaf(Placed<Real>* first, Placed<Real>* end) {
  if (end - first <= fewest_lanes) return;
  Placed<Real>* middle = first + ((end - first - 1) / (2 * fewest_lanes) + 1) * fewest_lanes;
  cut<Real>(first, middle, end, TreeSteps<Real>::longest_axis(box_of<Real>(first, end)));
  cut_leaf<Real>(first, middle);
  cut_leaf<Real>(middle, end);
}

template <class Real>
struct Cutter {
  using Steps = TreeSteps<Real>;

  Placed<Real>* points;
  std::int64_t leaf_size;
  /// As in HostOrder, or null to halve the points.
  std::uint8_t* levels;

  void cut_node(Placed<Real>* first, Placed<Real>* end, int level) const {
    if (end - first <= leaf_size) {
      // Only a neighbour list, whose tree halves the points, looks into a leaf. Ranks that share a
      // far field need one order on all devices.
      if (levels == nullptr) return cut_leaf<Real>(first, end);
      return std::sort(first, end, [](const auto& a, const auto& b) { return a.index < b.index; });
    }
    const typename Steps::Box box = box_of<Real>(first, end);
    const int axis = Steps::longest_axis(box);
    const auto is_low = [axis, centre = Steps::centre_of(box).at[axis]](
                            const Placed<Real>& placed) { return placed.point.at[axis] < centre; };
    const bool halves_space = levels != nullptr && level < Tree::deepest_in_space;
    const std::int64_t low = halves_space ? std::count_if(first, end, is_low) : 0;
    const std::array bounds{first, first + Steps::size_of_first(end - first, low, leaf_size), end};
    cut<Real>(first, bounds[1], end, axis);
    if (levels != nullptr) levels[bounds[1] - points] = level;

    const auto cut_child = [&](std::int64_t k) { cut_node(bounds[k], bounds[k + 1], level + 1); };
    if (end - first >= points_per_task) return backend::parallel_for(2, cut_child);
    cut_child(0);
    cut_child(1);
  }
};

}  // namespace

template <class Real>
HostOrder find_order(const Points& points, std::span<const std::int64_t> offsets,
                     std::int64_t leaf_size, Tree::Halves halves, std::int32_t* order) {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would be zeroed by one thread first.
  const auto memory = std::make_unique_for_overwrite<Placed<Real>[]>(points.size);
  const std::span placed(memory.get(), points.size);
  const auto is_finite = [](const Placed<Real>& each) {
    return TreeSteps<Real>::is_finite(each.point);
  };
  std::atomic<bool> are_finite = true;
  backend::parallel_ranges(points.size, points_per_task, [&](std::int64_t k, std::int64_t end) {
    for (; k < end; ++k) {
      placed[k].index = static_cast<std::int32_t>(k);
      for (int axis = 0; axis < 3; ++axis) {
        const auto [from, offset, stride] = points.axes[axis];
        placed[k].point.at[axis] =
            stride == 0 ? 0 : static_cast<const Real*>(from)[offset + k * stride];
      }
      if (!is_finite(placed[k])) are_finite = false;
    }
  });
  if (!are_finite) return {std::ranges::find_if_not(placed, is_finite)->index};

  HostOrder found;
  if (halves == Tree::Halves::space) found.levels.resize(points.size);
  const Cutter<Real> cutter{placed.data(), leaf_size,
                            found.levels.empty() ? nullptr : found.levels.data()};
  backend::parallel_for(std::ssize(offsets) - 1, [&](std::int64_t root) {
    cutter.cut_node(placed.data() + offsets[root], placed.data() + offsets[root + 1], 0);
  });
  backend::parallel_ranges(points.size, points_per_task, [&](std::int64_t k, std::int64_t end) {
    for (; k < end; ++k) order[k] = static_cast<std::int32_t>(points.first) + placed[k].index;
  });
  return found;
}

template HostOrder find_order<float>(const Points&, std::span<const std::int64_t>, std::int64_t,
                                     Tree::Halves, std::int32_t*);
template HostOrder find_order<double>(const Points&, std::span<const std::int64_t>, std::int64_t,
                                      Tree::Halves, std::int32_t*);

}  // namespace inlace::spatial
