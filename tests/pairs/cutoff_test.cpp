#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "device/program_cache.hpp"
#include "inlace/inlace.hpp"
#include "pairs/cloud.hpp"
#include "spatial/neighbor_list.hpp"
#include "support/every_device.hpp"

namespace inlace {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Point = math::Vec<double, 3>;
using Points = std::vector<Point>;

/// The first result is exact and names the set of neighbours; the second shows which image they
/// were.
const auto census = [](auto xi, auto xj, auto j) {
  return std::tuple((j + 1) * (j + 7), math::sum(xi - xj) + math::norm2(xi - xj));
};

template <std::size_t N>
math::Vec<double, N> nearest_image(math::Vec<double, N> point, math::Vec<double, N> seen_from,
                                   const std::vector<double>& box) {
  for (std::size_t k = 0; k < box.size(); ++k) {
    if (std::isfinite(box[k]))
      point[k] = seen_from[k] - std::remainder(seen_from[k] - point[k], box[k]);
  }
  return point;
}

class WithCutoff : public EveryDevice {
 protected:
  template <class Points>
  static auto plan_for(const Points& like, const Cutoff& cutoff, const Tuning& tuning = {}) {
    return pairs({.device = device(), .tuning = tuning}, census, rows(like),
                 cols(like, indices(like.size())))
        .cutoff(cutoff)
        .plan(Sum());
  }

  template <class Plan, class Points>
  static void check(const Plan& plan, const Points& x, const Points& y, const Cutoff& cutoff) {
    const auto [names, sums] = plan(rows(x), cols(y, indices(y.size())));
    ASSERT_EQ(names.size(), x.size());
    for (std::size_t i = 0; i < x.size(); i += 1 + x.size() / 300) {
      std::int64_t name = 0;
      double sum = 0;
      for (std::int64_t j = 0; j < std::ssize(y); ++j) {
        if (cutoff.box.empty() && std::abs(x[i][0] - y[j][0]) >= cutoff.radius) continue;
        const auto image = nearest_image(y[j], x[i], cutoff.box);
        if (math::norm(x[i] - image) >= cutoff.radius) continue;
        name += std::get<0>(census(x[i], image, j));
        sum += std::get<1>(census(x[i], image, j));
      }
      ASSERT_EQ(names[i], name) << "row " << i << " of " << x.size() << " x " << y.size();
      // Up to thousands of terms near 1, each rounded in double.
      ASSERT_NEAR(sums[i], sum, 1e-10) << "row " << i;
    }
  }
};

TEST_P(WithCutoff, FindsExactlyThePairsWithinTheRadius) {
  const auto plan = plan_for(Points(), {1.0});
  for (const std::size_t size : {0, 1, 2, 31, 32, 33, 64, 65, 129, 1000, 4099}) {
    const Points x = cloud<double>(size, std::cbrt(size / 8.0));
    check(plan, x, x, {1.0});
  }
  check(plan, cloud<double>(700, 5), cloud<double>(1300, 4, 2), {1.0});
  check(plan, cloud<double>(1, 2), cloud<double>(3000, 2, 2), {1.0});
  check(plan, cloud<double>(50, 2), Points(), {1.0});
  check(plan, cloud<double>(50, 2), Points(40, {100, 0, 0}), {1.0});
}

TEST_P(WithCutoff, LeavesOutAPairAtExactlyTheRadius) {
  const Points x{{0, 0, 0}, {1, 0, 0}, {0, 0.5, 0}};
  const auto [names, sums] = plan_for(x, {1.0})(rows(x), cols(x, indices(3)));
  EXPECT_THAT(names, testing::ElementsAre(1 * 7 + 3 * 9, 2 * 8, 1 * 7 + 3 * 9));
}

TEST_P(WithCutoff, CopesWithClustersOutliersAndDuplicates) {
  Points x = cloud<double>(1500, 3);
  const Points centres = cloud<double>(37, 2e9, 5);
  for (std::size_t k = 0; k < 900; ++k) x[k] += centres[k % centres.size()] - 1e9;
  x.insert(x.end(), 70, x.back());
  x.insert(x.end(), {{1e300, 0, 0}, {1e300, 0.5, 0}, {-1e18, 1e18, 3}});
  check(plan_for(x, {1.0}), x, x, {1.0});
}

TEST_P(WithCutoff, FindsDuplicatesUnderATinyRadius) {
  Points x = cloud<double>(3000, 1);
  std::copy_n(x.begin(), 1000, x.end() - 1000);
  check(plan_for(x, {1e-15}), x, x, {1e-15});
}

// On a GPU the rows of a tile then share their list, until the points thin out.
TEST_P(WithCutoff, ServesACostlyFunctionWithThousandsOfNeighbours) {
  const auto costly = [](auto xi, auto xj) {
    auto value = math::norm2(xi - xj);
    for (int k = 0; k < 8; ++k) value = 1 + 1 / math::sqrt(1 + value * k);
    return value;
  };
  const auto plan =
      pairs({.device = device(), .tuning = {.splits = 3}}, costly, rows(Points()), cols(Points()))
          .cutoff(1)
          .plan(Sum());
  for (const double side : {2.0, 2.2, 20.0}) {
    const Points x = cloud<double>(3001, side);
    const std::vector<double> sums = plan(rows(x), cols(x));
    for (std::size_t i = 0; i < x.size(); i += 30) {
      double sum = 0;
      for (const Point& other : x) sum += math::norm(x[i] - other) < 1 ? costly(x[i], other) : 0;
      ASSERT_NEAR(sums[i], sum, 1e-10) << "row " << i << " at a side of " << side;
    }
  }
}

TEST_P(WithCutoff, TakesTheNearestImageInAPeriodicBox) {
  // The points lie in several boxes, and the last axis is open.
  Points x = cloud<double>(1200, 9);
  for (Point& point : x) point = Point{3 * point[0] - 14, point[1] - 20, point[2]};
  const Cutoff cutoff{.radius = 1.5, .box = {7, 3, HUGE_VAL}};
  check(plan_for(x, cutoff), x, x, cutoff);
}

TEST_P(WithCutoff, WorksInOtherShapesAndDimensions) {
  if (GetParam() == "opencl" && !device().info().is_gpu) GTEST_SKIP() << "too slow to compile";
  const Points x = cloud<double>(1500, 6);
  using enum Tuning::Skeleton;
  for (const Tuning& tuning : {Tuning{.unroll = 8, .splits = 1}, Tuning{.unroll = 1, .splits = 7},
                               Tuning{.vector_bits = 128}, Tuning{by_rows}, Tuning{by_columns}}) {
    check(plan_for(x, {1.0}, tuning), x, x, {1.0});
  }
  const Cutoff whole_box{.box = {2, 3, 4}};
  check(plan_for(x, whole_box), cloud<double>(200, 6), cloud<double>(300, 6), whole_box);

  const auto line = cloud<double, 1>(900, 100);
  const Cutoff ring{.radius = 2, .box = {100}};
  check(plan_for(line, ring), line, line, ring);
  const auto wide = cloud<double, 5>(900, 3);
  check(plan_for(wide, {1.2}), wide, wide, {1.2});
}

TEST_P(WithCutoff, VisitsEachPairOnceForBothEndsOnTheCpu) {
  if (GetParam() != "cpu") GTEST_SKIP() << "a GPU visits a listed pair from both ends";
  constexpr auto symmetric = Tuning::Skeleton::symmetric;
  const auto plan = plan_for(Points(), {1.0}, {symmetric});
  // From 6400 points on, a block has several tiles.
  for (const std::size_t size : {1, 2, 31, 32, 33, 64, 65, 97, 1000, 6400, 12'809}) {
    const Points x = cloud<double>(size, std::cbrt(size / 20.0));
    check(plan, x, x, {1.0});
  }
  // Two sets cannot share a visit, and under a huge skin the slots would be too many.
  check(plan, cloud<double>(700, 3), cloud<double>(700, 3, 2), {1.0});
  const Points many = cloud<double>(12'700, 9);
  check(plan_for(many, {.radius = 1, .skin = 100}, {symmetric}), many, many, {1.0});

  const Points x = cloud<double>(1201, 5);
  const Cutoff periodic{.radius = 1.5, .box = {4, 3, HUGE_VAL}};
  check(plan_for(x, periodic, {symmetric, 1}), x, x, periodic);
  check(plan_for(x, {1.0}, {.skeleton = symmetric, .unroll = 8, .vector_bits = 128}), x, x, {1.0});
}

TEST_P(WithCutoff, TakesWideColumns) {
  if (GetParam() == "opencl" && !device().info().is_gpu) GTEST_SKIP() << "too slow to compile";
  constexpr std::size_t width = 150;
  const Points x = cloud<double>(400, 3);
  const std::vector<double> table = weights<double>(x.size() * width);
  const auto chained = [](auto xi, auto /*xj*/, const auto& values) {
    auto product = xi[0];
    for (const auto& value : values) product = 0.5 * product + value * xi[1];
    return product;
  };
  const auto found = pairs({.device = device()}, chained, rows(x), cols(x, features(table, width)))
                         .cutoff(1)
                         .sum();
  for (std::size_t i = 0; i < x.size(); ++i) {
    double sum = 0;
    for (std::size_t j = 0; j < x.size(); ++j) {
      if (math::norm(x[i] - x[j]) < 1)
        sum += chained(x[i], x[j], std::span(table).subspan(j * width, width));
    }
    // All terms are positive, and each forgets its roundings by half at every step.
    ASSERT_NEAR(found[i], sum, 1e-14 * sum) << "row " << i;
  }
}

TEST_P(WithCutoff, KeepsItsListUntilAPointLeavesTheSkin) {
  const Cutoff cutoff{.radius = 1, .skin = 0.4};
  Points x = cloud<double>(900, 5);
  const Points directions = cloud<double>(x.size(), 2, 3);
  const auto plan = plan_for(x, cutoff);
  check(plan, x, x, cutoff);

  const auto compilations = backend::compilations();
  const auto lists = spatial::neighbor_lists_built();
  // Each step moves every point by 0.095, so the third passes half the skin.
  for (const unsigned rebuilt : {0, 0, 1, 1, 1, 2}) {
    for (std::size_t k = 0; k < x.size(); ++k) {
      x[k] += (directions[k] - 1) * (0.095 / math::norm(directions[k] - 1));
    }
    check(plan, x, x, cutoff);
    EXPECT_EQ(spatial::neighbor_lists_built() - lists, rebuilt);
  }
  x[77] = x[500];
  check(plan, x, x, cutoff);
  EXPECT_EQ(backend::compilations(), compilations);
}

TEST_P(WithCutoff, BreaksTiesByIndexAndSkipsSelf) {
  // On a lattice in scrambled order, every point has several nearest neighbours.
  std::vector<math::Vec<float, 2>> x;
  for (int k = 0; k < 900; ++k) {
    const int place = k * 77 % 900;
    const int line = place / 30;
    x.push_back({static_cast<float>(place % 30), static_cast<float>(line)});
  }
  x.push_back({-50, -50});
  const auto distance = [](auto xi, auto xj) { return math::norm2(xi - xj); };
  const auto job = pairs({.device = device()}, distance, rows(x), cols(x)).skip_self().cutoff(1.2);
  const auto nearest = job.argmin();
  const auto [values, three] = job.k_smallest(3);
  for (std::size_t i = 0; i < x.size(); ++i) {
    std::vector<std::int64_t> expected;
    for (std::int64_t j = 0; j < std::ssize(x); ++j) {
      if (distance(x[i], x[j]) == 1) expected.push_back(j);
    }
    expected.resize(3, -1);
    ASSERT_EQ(nearest[i], expected[0]) << "row " << i;
    ASSERT_THAT(std::span(three).subspan(3 * i, 3), testing::ElementsAreArray(expected))
        << "row " << i;
  }
}

TEST_P(WithCutoff, GivesGradientsThroughThePeriodicWall) {
  const Points x{{0.5, 0, 0}, {9.5, 0, 0}, {5, 0, 0}};
  const auto spring = [](auto xi, auto xj) { return math::norm2(xi - xj); };
  const auto [energy, gradient] = pairs({.device = device()}, spring, rows(x), cols(x))
                                      .cutoff({.radius = 2, .box = {10, 10, 10}})
                                      .with_gradient<0>();
  EXPECT_THAT(energy, testing::ElementsAre(1, 1, 0));
  EXPECT_EQ(gradient[0][0], 2);
  EXPECT_EQ(gradient[1][0], -2);
  EXPECT_EQ(gradient[2][0], 0);
}

TEST_P(WithCutoff, NamesAPositionThatIsNotFiniteAndRecovers) {
  Points x = cloud<double>(100, 3);
  const auto plan = plan_for(x, {1.0});
  check(plan, x, x, {1.0});
  x[41][2] = NAN;
  EXPECT_THAT([&] { plan(rows(x), cols(x, indices(x.size()))); },
              ThrowsMessage<InputError>(HasSubstr("point 41")));
  x[41][2] = 1;
  check(plan, x, x, {1.0});
}

INLACE_ON_EVERY_DEVICE(WithCutoff);

TEST(Cutoff, RejectsLengthsThatMakeNoSense) {
  const Points x(3);
  const auto fails = [&](const Cutoff& cutoff, const char* words) {
    const auto run = [&] {
      pairs({.device = "cpu"}, census, rows(x), cols(x, indices(3))).cutoff(cutoff).sum();
    };
    EXPECT_THAT(run, ThrowsMessage<InputError>(HasSubstr(words)));
  };
  fails({0}, "must be positive");
  fails({NAN}, "must be positive");
  fails({.radius = 2.1, .box = {9, 4, 9}}, "above half the box");
  fails({.radius = 1, .box = {9, 9}}, "2 sides");
  fails({.radius = 1, .box = {9, -9, 9}}, "side of the box is -9");
  fails({1e-200}, "between 1e-150 and 1e+150");
  fails({.radius = 1, .skin = -1}, "skin is -1");
}

}  // namespace
}  // namespace inlace
