#include "spatial/tree.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "device/buffer.hpp"
#include "pairs/cloud.hpp"
#include "support/every_device.hpp"

namespace inlace {
namespace {

using spatial::Tree;

class WithTree : public EveryDevice {
 protected:
  using Cloud = std::vector<math::Vec<double, 3>>;

  spatial::Points upload(const Cloud& x, int axes) {
    const void* memory = buffer_.assign(device().backend(), x);
    spatial::Points points{.size = std::ssize(x), .first = 5};
    for (int axis = 0; axis < axes; ++axis) points.axes[axis] = {memory, axis, 3};
    return points;
  }

  /// Cuts every node again by a plain sort, and compares.
  void check(const Cloud& x, int axes, int leaf_size, std::vector<std::int64_t> offsets = {}) {
    ASSERT_FALSE(tree().build(upload(x, axes), leaf_size, offsets));
    const std::vector<Tree::Box> boxes = tree().read_boxes();
    std::vector<std::int32_t> found = tree().read_order();
    for (std::int32_t& index : found) index -= 5;
    std::vector<std::int32_t> order(x.size());
    std::iota(order.begin(), order.end(), 0);
    for (std::size_t number = 0; number < boxes.size(); ++number) {
      const Tree::Node node = tree().nodes()[number];
      const auto own = std::span(order).subspan(node.first, node.size());
      if (own.empty()) continue;
      std::array<double, 3> sides{};
      for (int axis = 0; axis < axes; ++axis) {
        const auto [low, high] = std::ranges::minmax(own, {}, [&](int k) { return x[k][axis]; });
        ASSERT_EQ(boxes[number].low[axis], x[low][axis]) << "node " << number;
        ASSERT_EQ(boxes[number].high[axis], x[high][axis]) << "node " << number;
        sides[axis] = x[high][axis] - x[low][axis];
      }
      const auto across = std::ranges::max_element(sides) - sides.begin();
      std::ranges::sort(own, {}, [&](int k) { return std::pair(x[k][across], k); });
      ASSERT_EQ(node.is_leaf(), node.size() <= leaf_size);
      if (!node.is_leaf()) {
        const double centre = x[own.front()][across] / 2 + x[own.back()][across] / 2;
        const auto low = std::ranges::count_if(own, [&](int k) { return x[k][across] < centre; });
        const int first = tree().nodes()[node.child].size();
        const int least = node.size() / 16;
        const bool is_by_space = halves == Tree::Halves::space && low > 0;
        ASSERT_EQ(first % leaf_size, 0);
        ASSERT_LE(std::abs(first - (is_by_space ? std::clamp<int>(low, least, node.size() - least)
                                                : node.size() / 2)),
                  leaf_size);
      }
      ASSERT_TRUE(!node.is_leaf() ||
                  std::is_permutation(own.begin(), own.end(), found.begin() + node.first));
    }
  }

  Tree& tree() {
    if (!tree_) tree_ = Tree::make(device().backend(), dynamic::Element::f64, halves);
    return *tree_;
  }

  Tree::Halves halves = Tree::Halves::points;

 private:
  backend::Buffer buffer_;
  std::unique_ptr<Tree> tree_;
};

TEST_P(WithTree, CutsEachNodeAcrossItsLongestSide) {
  for (const std::size_t size : {1, 2, 31, 32, 33, 65, 341, 342, 1025, 12'007}) {
    check(cloud<double>(size, 3), 3, 32);
  }
  check(cloud<double>(1000, 3), 2, 7);
  check(cloud<double>(1000, 3), 1, 1);
}

TEST_P(WithTree, TakesDuplicatesOutliersAndGroups) {
  Cloud x = cloud<double>(3000, 4);
  for (std::size_t k = 0; k < 2000; ++k) x[k] = {std::floor(x[k][0]), std::floor(x[k][1]), 0};
  x[7] = {1e308, -1e308, 0};
  x[8] = -x[7];
  check(x, 3, 32);
  check(x, 3, 20, {0, 0, 1, 700, 700, 733, 3000, 3000});
}

TEST_P(WithTree, CanHalveTheBoxesInstead) {
  halves = Tree::Halves::space;
  Cloud x = cloud<double>(5000, 3);
  for (auto& point : x) point = point * norm2(point) * norm2(point);
  check(x, 3, 64);
  std::fill_n(x.begin(), 1000, x[0]);
  check(x, 2, 20, {0, 0, 1, 700, 700, 733, 5000, 5000});
}

TEST_P(WithTree, NamesThePositionThatIsNotFinite) {
  Cloud x = cloud<double>(100, 4);
  x[70][0] = NAN;
  x[41][2] = HUGE_VAL;
  EXPECT_EQ(tree().build(upload(x, 3), 32), 41);
  EXPECT_EQ(tree().build(upload(x, 2), 32), 70);
}

INLACE_ON_EVERY_DEVICE(WithTree);

}  // namespace
}  // namespace inlace
