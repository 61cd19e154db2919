#include "inlace/momentum.hpp"

#include <numbers>

#include "flow_tables.hpp"
#include "near.hpp"
#include "support/every_device.hpp"
#include "support/refusal.hpp"

namespace inlace {
namespace {

using std::numbers::pi;

class Momentum : public EveryDevice {
 protected:
  /// Checks the rows for which there are discrete sums in 80-bit arithmetic, to their 13 digits.
  template <class Integrals>
  static void expect_sums(Integrals integrals, std::array<double, 5> expected) {
    constexpr std::array<std::size_t, 5> places{0, 48, 60, 72, 95};
    const Grid grid = flows::momentum_grid();
    // PoCL is too slow for the other rows of the box.
    const bool takes_all = GetParam() == "cpu" || device().info().is_gpu;
    std::vector<double> p(grid.points().begin(), grid.points().end());
    for (std::size_t k = 0; k < places.size() && !takes_all; ++k) p[k] = p[places[k]];
    p.resize(takes_all ? p.size() : places.size());
    for (const bool fast : {false, true}) {
      if (fast && !takes_all) continue;
      const std::vector<double> sums = integrals({.device = device(), .fast = fast}, p).value();
      for (std::size_t k = 0; k < places.size(); ++k) {
        EXPECT_THAT(sums[takes_all ? places[k] : k], relatively_near(expected[k], 1e-11))
            << "j = " << places[k] << (fast ? ", fast" : "");
      }
    }
  }
};
INLACE_ON_EVERY_DEVICE(Momentum);

TEST_P(Momentum, PotentialAndItsSlope) {
  const auto [values, slopes] =
      momentum_integral<0>(options(), {.dimensions = 3, .x_extent = flows::x_extent},
                           flows::Potential(), flows::scale, std::vector{0.0, 0.5})
          .with_derivatives<1, 1>();
  EXPECT_THAT(values, testing::ElementsAre(relatively_near(4.980533505923e-2, 1e-11),
                                           relatively_near(3.696096470735e-2, 1e-11)));
  EXPECT_THAT(slopes, testing::ElementsAre(relatively_near(-4.548428557543e-2, 1e-11),
                                           relatively_near(-1.576717259484e-2, 1e-11)));
}

TEST(FlowKernel, FindsTheScalesByName) {
  const Source source(R"(
    template <int N> struct Flow {
      static auto kernel(double q, double w, double m, const auto& Z, double T, double k) {
        return N * Z(q) / (w * w + m * k);
      }
      static auto constant(double m, const auto& Z, double T, double k) { return m + T / k; }
    };)");
  const Interpolator line = Interpolator::linear({Grid::linear(2, 0, 4)}, std::vector{0.0, 4.0});
  const double k = 2;
  const double temperature = 0.5;
  const auto [values, slopes] =
      thermal_integral<0>({.device = Device("cpu")}, {}, FlowKernel(source, "Flow<3>"),
                          std::vector{4.5}, line, temperature, k)
          .with_derivatives<1, 0>();
  // The frequencies sum to coth(E / 2T) / 2E, at E = 3.
  const double factor = 3 * std::pow(k, 4) / (8 * pi * pi);
  const double sum = 1 / (6 * std::tanh(3));
  const double by_energy = -sum / 3 - 1 / (6 * std::pow(std::sinh(3), 2));
  EXPECT_THAT(values[0], relatively_near(4.75 + factor * sum, 1e-11));
  EXPECT_THAT(slopes[0], relatively_near(1 + factor * by_energy / 3, 1e-11));
}

TEST_P(Momentum, TwoPointFunction) {
  expect_sums(
      [](const Options& options, const std::vector<double>& p) {
        return momentum_integral<1>(options, {.x_extent = flows::x_extent}, flows::TwoPoint(),
                                    flows::scale, p);
      },
      {2.122458487055e-2, 2.037723316209e-2, 9.228172257620e-3, 3.791339929572e-4,
       1.100874277831e-6});
}

TEST_P(Momentum, GluonBox) {
  expect_sums(
      [](const Options& options, const std::vector<double>& p) {
        return momentum_integral<3>(options, {.x_extent = flows::x_extent}, flows::Box(),
                                    flows::scale, p, flows::table_of(flows::propagator_dressing),
                                    flows::table_of(flows::vertex_dressing));
      },
      {1.738212626605e-2, 1.548784936748e-2, 1.441839236160e-3, 2.351951227172e-8,
       7.654352549996e-17});
}

/// A boson of energy E whatever its momentum, with the constant term k.
struct FlatBoson {
  static auto kernel(auto /*q*/, auto frequency, auto /*k*/, auto /*temperature*/, auto energy) {
    return 1 / (frequency * frequency + energy * energy);
  }
  static auto constant(auto k, auto /*temperature*/, auto /*energy*/) { return k; }
};

TEST_P(Momentum, OnePlanServesEveryTemperature) {
  constexpr double k = 0.7;
  constexpr double energy = 0.9;
  const double volume = std::pow(k, 3) / (6 * pi * pi);
  for (const MomentumSpace& space : {MomentumSpace{}, MomentumSpace{.is_even = true}}) {
    const auto plan =
        thermal_integral<0>(options(), space, FlatBoson(), k, 0.1, energy).plan(WithError());
    for (const double temperature : {5.0, 0.1, k / 29.99, k / 30, k / 30.01, 1e-4, 0.0, 0.1}) {
      const double sum = 1 / (2 * energy * std::tanh(energy / (2 * temperature)));
      const auto [value, error] = plan(k, temperature, energy);
      EXPECT_THAT(value - k, relatively_near(volume * sum, 1e-12)) << temperature;
      EXPECT_LT(error, 1e-6) << temperature;
    }
    EXPECT_THAT([&] { plan(k, -1.0, energy); }, refuses("temperature not negative"));
  }
}

/// A boson of energy E, squared, and a fermion of energy 1 at the chemical potential 1 - E.
struct LightModes {
  static auto kernel(auto /*q*/, auto frequency, RunningScale /*k*/, Temperature temperature,
                     auto energy) {
    const math::Complex<math::Real> shifted{frequency + pi * temperature, 1 - energy};
    return std::tuple(pow(frequency * frequency + energy * energy, -2),
                      real(1 / (shifted * shifted + 1)));
  }
  static auto constant(RunningScale /*k*/, Temperature /*temperature*/, auto /*energy*/) {
    return 0.0;
  }
};

TEST_P(Momentum, LightModesAndFermiSurfacesAreRightAtAnyTemperature) {
  constexpr double volume = 1 / (6 * pi * pi);
  const std::vector energies{1e-4, 1e-3, 0.01, 0.05, 0.7};
  const auto plan = thermal_integral<0>(options(), {}, LightModes(), 1, 1, energies).plan();
  for (const double ratio : {29.9, 30.1, 100.0, 3e3, 1e5, 1e9, 1e200, HUGE_VAL}) {
    const double temperature = 1 / ratio;
    const auto [bosons, fermions] = plan(1.0, temperature, energies);
    for (std::size_t k = 0; k < energies.size(); ++k) {
      const double e = energies[k];
      const double half = e * ratio / 2;
      const double peak = half > 300 ? 0 : ratio / (8 * e * e * std::pow(std::sinh(half), 2));
      // A sum is good to about 1e-13, but the fermion's 1 - E rounds by 1e-16 / E.
      EXPECT_THAT(bosons[k] / volume,
                  relatively_near(1 / (4 * e * e * e * std::tanh(half)) + peak, 1e-11))
          << ratio << ' ' << e;
      EXPECT_THAT(fermions[k] / volume,
                  relatively_near((std::tanh(half) + std::tanh((2 - e) * ratio / 2)) / 4, 1e-11))
          << ratio << ' ' << e;
    }
  }
}

/// A boson of energy E alone, and beside one of energy 1.
struct TwoBosons {
  static auto kernel(auto /*q*/, auto frequency, auto /*k*/, auto /*temperature*/, auto energy) {
    const auto own = 1 / (frequency * frequency + energy * energy);
    return std::tuple(own, own + 1 / (frequency * frequency + 1));
  }
  static auto constant(auto /*k*/, auto /*temperature*/, auto /*energy*/) { return 0.0; }
};

double boson_integral(double energy, double temperature) {
  return 1 / (12 * pi * pi * energy * std::tanh(energy / (2 * temperature)));
}

TEST_P(Momentum, ModesFarFromTheScaleAreRightAtAnyTemperature) {
  const std::vector energies{1e-7, 0.7, 30.0, 100.0, 1000.0, 1e5, 1e10};
  const MomentumSpace space{.radial_order = 2};
  const auto plan = thermal_integral<0>(options(), space, TwoBosons(), 1, 1, energies).plan();
  for (const double temperature : {20.0, 1.0, 0.04, 1e-3, 0.0}) {
    const auto [alone, both] = plan(1.0, temperature, energies);
    for (std::size_t k = 0; k < energies.size(); ++k) {
      const double own = boson_integral(energies[k], temperature);
      EXPECT_THAT(alone[k], relatively_near(own, 1e-12)) << temperature << ' ' << energies[k];
      // The heaviest adds 1e-10, which no frequency of the first rule shows.
      EXPECT_THAT(both[k], relatively_near(own + boson_integral(1, temperature),
                                           energies[k] > 1e6 ? 2e-10 : 1e-12))
          << temperature << ' ' << energies[k];
    }
  }
}

TEST_P(Momentum, APreparedSumReachesHeavyModesOrIsNaN) {
  const Array<double> energies(device(), std::vector{0.7, 1e6, 1e12});
  Array<double> sums(device(), 3);
  thermal_integral<0>(options(), {.radial_order = 2}, FlatBoson(), 1, 1, energies)
      .plan()
      .prepare(sums, 1.0, 0.1, energies)
      .enqueue();
  // To the rounding of the constant term.
  EXPECT_THAT(
      sums.to_host(),
      testing::ElementsAre(relatively_near(1 + boson_integral(0.7, 0.1), 1e-14),
                           relatively_near(1 + boson_integral(1e6, 0.1), 1e-15), testing::IsNan()));
}

/// With a = 0 it is a boson of energy 1, whose tail is lost to rounding. Otherwise it diverges.
struct Cancelling {
  static auto kernel(auto /*q*/, auto frequency, auto /*k*/, auto /*temperature*/, auto a) {
    return 1 - frequency * frequency / (frequency * frequency + 1) + a / hypot(frequency, 1.0);
  }
  static auto constant(auto /*k*/, auto /*temperature*/, auto /*a*/) { return 0.0; }
};

TEST(ThermalSums, TellRoundingFromDivergence) {
  const std::vector<float> none{0};
  const auto plan = thermal_integral<0>({.device = "cpu"}, {}, Cancelling(), 1, 1, none).plan();
  // Terms of 1 round by 6e-8, and the weights add up to 1000.
  EXPECT_THAT(double{plan(1.0, 1.0, none)[0]}, relatively_near(boson_integral(1, 1), 2e-4));
  const std::vector<float> some{0, 1};
  EXPECT_THAT([&] { plan(1.0, 1.0, some); }, refuses("does not converge for record 2"));
}

TEST(ColdSums, TakeNoMoreNodesThanAWarmOneUpToAThousandTemperatures) {
  const dynamic::Axis axis = dynamic::momentum_quadrature({}, 0, true, {}).axes.back();
  const auto nodes_at = [&](double ratio) {
    return axis.choose_rule(std::vector<dynamic::Argument>{{.number = ratio}, {.number = 1.0}})
        .size();
  };
  EXPECT_LE(nodes_at(1000), nodes_at(30));
  EXPECT_LT(nodes_at(1e6), 2 * nodes_at(30));
}

static_assert(!std::is_convertible_v<math::Real, RunningScale> &&
              !std::is_convertible_v<Temperature, RunningScale> &&
              !std::is_convertible_v<RunningScale, Temperature>);

// Over a ball, q_mu^2 has the mean R^2 / (d + 2) along every axis. The last angle gives one.
TEST(MomentumMeasures, HoldInEveryDimension) {
  constexpr double k = 0.5;
  for (int d = 1; d <= 6; ++d) {
    for (int angles = 0; angles < std::min(d, 4); ++angles) {
      const auto kernel = [&](std::span<const math::Real> x, auto /*arguments*/) {
        math::Real squared = x[0] * x[0] / (angles == 0 ? d : 1);
        for (int a = 1; a <= angles; ++a) {
          const math::Real cosine2 = square(a > 1 && a == d - 1 ? cos(x[a]) : x[a]);
          squared *= a == angles ? cosine2 : 1 - cosine2;
        }
        return std::vector<dynamic::Values>{{squared}};
      };
      const std::array arguments{dynamic::Argument{.number = k}};
      double value = 0;
      const MomentumSpace space{d, 9, 4, 3};
      dynamic::quadrature_plan(dynamic::momentum_quadrature(space, angles, false, kernel),
                               arguments, {.device = "cpu"})
          .run(arguments, std::array{dynamic::ArrayRef{&value, dynamic::Element::f64, 1}});
      const double ball = std::pow(3 * k / (2 * std::sqrt(pi)), d) / std::tgamma(d / 2.0 + 1);
      EXPECT_THAT(value, relatively_near(ball * 9 * k * k / (d + 2), 1e-14)) << d << ' ' << angles;
    }
  }
  EXPECT_THAT([] { dynamic::momentum_quadrature({}, 3, true, {}); },
              refuses("3 angles need at least 5 dimensions with the frequency"));
  EXPECT_THAT([] { dynamic::momentum_quadrature({.x_extent = 0}, 0, false, {}); },
              refuses("x_extent must be positive"));
}

TEST(MomentumMeasures, TheExtentFollowsTheRegulator) {
  EXPECT_EQ(x_extent_of([](double x) { return std::max(1 - x, 0.0); },
                        [](double x) { return x < 1 ? 2.0 : 0.0; }),
            1);
  const auto series = [](double x, int lowered) {
    double sum = 0;
    for (int j = 1; j <= 8; ++j) sum += std::pow(x, j) / std::pow(j, lowered);
    return sum;
  };
  const auto regulator = [&](double x) { return std::exp(-series(x, 1)); };
  EXPECT_DOUBLE_EQ(
      x_extent_of(regulator, [&](double x) { return 2 * (1 + series(x, 0)) * regulator(x); }),
      std::pow(1.15, 3));
  const auto mass = [](double /*x*/) { return 1.0; };
  EXPECT_THAT([&] { x_extent_of(mass, mass); }, refuses("does not fall"));
}

}  // namespace
}  // namespace inlace
