#include <numbers>

#include "inlace/inlace.hpp"
#include "near.hpp"
#include "support/every_device.hpp"
#include "support/refusal.hpp"

namespace inlace {
namespace {

template <class Function>
std::vector<double> sampled(const Grid& grid, Function function) {
  std::vector<double> values;
  for (const double x : grid.points()) values.push_back(function(x));
  return values;
}

double wave(double x) { return std::sin(x); }

// Solved by hand: the second derivative is 0, -3/2 and 0 at the three points.
TEST(Splines, AreNaturalOnUnevenPoints) {
  const Interpolator z = Interpolator::spline(Grid({0, 1, 3}), std::vector{0.0, 1.0, 0.0});
  EXPECT_DOUBLE_EQ(z(0.5), 0.59375);
  EXPECT_DOUBLE_EQ(z(2), 0.875);
  EXPECT_EQ(z(-1), 0);
  EXPECT_NEAR(z(INFINITY), 0, 1e-16);
  EXPECT_TRUE(std::isnan(z(NAN)));
}

TEST(Splines, PassThroughTheirPointsOnEveryGrid) {
  std::vector grids{Grid::linear(2, -1, 2), Grid::linear(9, -1, 2), Grid::periodic(5, 1, 3),
                    Grid::logarithmic(9, 0.1, 5, 4), Grid::logarithmic(9, 0.1, 5, 1e-9)};
  for (std::vector<double> points{0.0}; points.size() < 19;) {
    points.push_back(points.back() + 1 / static_cast<double>(points.size()));
    grids.emplace_back(points);
  }
  for (const Grid& grid : grids) {
    const Interpolator spline = Interpolator::spline(grid, sampled(grid, wave));
    const Interpolator line = Interpolator::linear({grid}, sampled(grid, wave));
    for (const double x : grid.points()) {
      EXPECT_NEAR(spline(x), wave(x), 1e-14) << grid.size() << ' ' << x;
      EXPECT_NEAR(line(x), wave(x), 1e-14) << grid.size() << ' ' << x;
    }
  }
}

// Within 5 h^4 / 384 of the function (Hall and Meyer, 1976), which natural ends would miss.
TEST(Splines, WrapAroundAPeriodicAxis) {
  const Grid grid = Grid::periodic(16, 1, 2 * std::numbers::pi);
  const Interpolator z = Interpolator::spline(grid, sampled(grid, wave));
  for (int k = -100; k < 150; ++k) EXPECT_NEAR(z(k * 0.1), wave(k * 0.1), 3.1e-4);
}

TEST(Splines, OfSeveralAxesAreProductsOfThoseOfOne) {
  const std::vector grids{Grid({0, 1, 3, 3.5}), Grid::periodic(5, 1, 3),
                          Grid::logarithmic(7, 0.1, 5, 2)};
  std::vector<double> values{1};
  std::vector<Interpolator> factors;
  for (const Grid& grid : grids) {
    factors.push_back(Interpolator::spline(grid, sampled(grid, wave)));
    for (const double outer : std::exchange(values, {})) {
      for (const double x : grid.points()) values.push_back(outer * wave(x));
    }
  }
  const Interpolator z = Interpolator::spline(grids, values);
  for (int k = -5; k < 60; ++k) {
    const double x = k * 0.1;
    EXPECT_NEAR(z(x, 2 * x, 5 - x), factors[0](x) * factors[1](2 * x) * factors[2](5 - x), 1e-14);
  }
}

TEST(Splines, RefuseBadGridsAndValues) {
  EXPECT_THAT([] { Grid({0, 2, 2}); }, refuses("point 3 is 2, after 2"));
  EXPECT_THAT([] { Grid::linear(1, 0, 1); }, refuses("needs 2 to"));
  EXPECT_THAT([] { Grid::periodic(4, 0, -1); }, refuses("ascend"));
  EXPECT_THAT([] { Grid::logarithmic(4, 0, 1, 0); }, refuses("bias"));
  Interpolator z = Interpolator::spline(Grid::linear(2, 0, 1), std::vector{1.0, 2.0});
  EXPECT_THAT([&] { z.assign(std::vector{1.0}); }, refuses("2 points was given 1 values"));
  EXPECT_THAT([&] { z.assign(std::vector<double>{1, NAN}); }, refuses("value 2 of a table is nan"));
  EXPECT_THAT([&] { z(0.5, 0.5); }, refuses("1 axis was given 2 coordinates"));
  EXPECT_EQ(z(0.5), 1.5);
  EXPECT_THAT([&] { emit([&](auto x) { return z(x[0]); }, {.parameters = {"x"}}); },
              refuses("reads a table"));
}

class Tables : public EveryDevice {};
INLACE_ON_EVERY_DEVICE(Tables);

TEST_P(Tables, AgreeWithTheHostAndFollowTheirValues) {
  const Grid logarithmic = Grid::logarithmic(7, 0.1, 5, 3);
  const Grid uneven({-1, 0, 0.1, 0.7, 2, 2.5, 6});
  const Grid ring = Grid::periodic(3, 0, 2);
  Interpolator z = Interpolator::spline(logarithmic, sampled(logarithmic, wave));
  const Interpolator u = Interpolator::spline(uneven, sampled(uneven, wave));
  std::vector<double> cube(2 * 7 * 3);
  for (std::size_t k = 0; k < cube.size(); ++k) cube[k] = static_cast<double>(k);
  const Interpolator v = Interpolator::linear({Grid::linear(2, 0, 4), logarithmic, ring}, cube);
  // Half way from the ring's last point back to its first.
  EXPECT_NEAR(v(1, logarithmic.points()[2], -1.0 / 3), 21.0 / 4 + 6 + 1, 1e-13);

  const auto all = [&](auto x, auto shared) {
    return math::Vec{z(x) + z(shared), u(x), v(x, x / 2, 3 - x)};
  };
  std::vector<double> x{NAN, -1e30, 1e30, 0.1, 5, 6};
  for (int k = -12; k < 55; ++k) x.push_back(k * 0.125);
  for (const Precision precision : {Precision::f64, Precision::f32}) {
    const auto plan = map_plan(options(precision), all, x, 0.0);
    for (const double factor : {1.0, -2.0}) {
      z.assign(sampled(logarithmic, [&](double p) { return factor * wave(p); }));
      const auto found = plan(x, 0.3);
      for (std::size_t i = 0; i < x.size(); ++i) {
        for (std::size_t k = 0; k < 3; ++k) {
          // Values reach 41, and a position is good to a few roundings.
          const double tolerance = precision == Precision::f64 ? 1e-13 : 5e-5;
          EXPECT_THAT(found[i][k], testing::NanSensitiveDoubleNear(all(x[i], 0.3)[k], tolerance))
              << "table " << k << " at " << x[i];
        }
      }
    }
  }
}

TEST(TablesInJobs, ServeFormulasPairsAndDerivatives) {
  const Options cpu{.device = "cpu"};
  Interpolator z = Interpolator::spline(Grid({0, 1, 3}), std::vector{0.0, 1.0, 0.0});
  const Formula formula({{"Z", 1, z}}, "2 * Z(x)");
  EXPECT_DOUBLE_EQ(formula.evaluate(std::array{2.0}), 1.75);
  const std::vector x{0.0, 0.5, 2.5};
  EXPECT_DOUBLE_EQ(reduce(cpu, formula, x).max(), 1.1875);

  const auto potential = [](auto a, auto b, const auto& table) { return table(abs(a - b)); };
  const auto near = pairs(cpu, potential, rows(x), cols(x), z).skip_self().cutoff(2.25).sum();
  EXPECT_THAT(near, testing::Pointwise(testing::DoubleEq(), {0.59375, 1.46875, 0.875}));

  const auto slope = [](auto at, const auto& table) { return math::derivative(table, at); };
  const auto plan = map_plan(cpu, slope, x, z);
  EXPECT_THAT(plan(std::vector{0.5, 4.0}, z),
              testing::Pointwise(testing::DoubleEq(), {1.0625, 0.0}));
  const Interpolator other = Interpolator::linear({Grid({0, 1})}, std::vector{0.0, 1.0});
  EXPECT_THAT([&] { plan(x, other); }, refuses("argument 2 is not the table"));
}

TEST(TableEnds, GiveNanOnRequestButForRounding) {
  const std::vector values{1.0, 2.0, 3.0, 4.0};
  const auto z = Interpolator::spline(Grid::linear(4, 0, 0.3), values, Outside::nan);
  for (const Precision precision : {Precision::f64, Precision::f32}) {
    const auto found = map(
        {.device = "cpu", .precision = precision}, [&](auto n) { return z(0.1 * n); },
        std::vector{-0.01, 0.0, 3.0, 3.01});
    EXPECT_THAT(found, testing::ElementsAre(testing::IsNan(), 1, testing::DoubleNear(4, 1e-6),
                                            testing::IsNan()));
  }
  // This start is what 0.1 + 0.2 - 0.3 leaves of a zero.
  const auto plane =
      Interpolator::linear({Grid::periodic(2, 0, 2), Grid({5.6e-17, 1})}, values, Outside::nan);
  EXPECT_EQ(plane(7, 1), 4);
  EXPECT_EQ(plane(0, 0), 1);
  EXPECT_TRUE(std::isnan(plane(0, -1e-12)));
  const auto decades = Interpolator::linear({Grid({1e-20, 1e-19, 1e-9, 1})}, values, Outside::nan);
  EXPECT_TRUE(std::isnan(decades(0)));
}

}  // namespace
}  // namespace inlace
