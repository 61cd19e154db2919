#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "inlace/inlace.hpp"
#include "inlace/math/loop.hpp"
#include "support/every_device.hpp"

namespace inlace {
namespace {

using Method = IntegrationMethod;
using Status = IntegrationStatus;
using std::numbers::pi;
using testing::HasSubstr;
using testing::ThrowsMessage;

void expect_integral(const Integration& result, double exact, double rtol = 1e-8) {
  EXPECT_TRUE(result.converged) << result.reason();
  EXPECT_NEAR(result.value, exact, rtol * std::abs(exact));
  EXPECT_NEAR(result.value, exact, result.error + 1e-15 * std::abs(exact));
}

/// Its integral over the unit cube is (s sqrt(pi))^4 for small s.
const auto peak = [](auto x, auto s) {
  return math::exp(-math::norm2(x - math::Vec{0.3, 0.4, 0.55, 0.7}) / (s * s));
};
double under_peak(double s) { return pi * pi * std::pow(s, 4); }

using Integrals = EveryDevice;

TEST_P(Integrals, ABatchHasItsOwnParametersAndLimits) {
  const std::vector<double> lows{0, 2, 1.5, inf, 0, 1};
  const std::vector<double> highs{inf, 0, 1.5, 0, inf, 3};
  const Array rates(device(), std::vector{1.0, 3.0, 1.0, 2.0, -1.0, 0.5});
  const Range range{[](auto, auto low, auto) { return low; },
                    [](auto, auto, auto high) { return high; }};
  const auto results = integrate([](auto x, auto k, auto, auto) { return math::exp(-k * x); },
                                 range, rates, lows, highs);
  ASSERT_EQ(results.size(), 6);
  expect_integral(results[0], 1);
  expect_integral(results[1], std::expm1(-6) / 3);
  expect_integral(results[2], 0);
  expect_integral(results[3], -0.5);
  EXPECT_EQ(results[4].status, Status::divergent);
  EXPECT_EQ(results[4].location, std::vector{inf});
  expect_integral(results[5], 2 * (std::exp(-0.5) - std::exp(-1.5)));
}

TEST_P(Integrals, EveryMethodMeetsItsToleranceInBothPrecisions) {
  for (const Precision precision : {Precision::f64, Precision::f32}) {
    auto plan = integration_plan({.rtol = 1e-3, .compute = options(precision)}, peak,
                                 {{0, 1}, {0, 1}, {0, 1}, {1, 0}}, 1.0);
    for (const Method method : {Method::adaptive, Method::qmc, Method::vegas}) {
      plan.options.method = method;
      const Integration result = plan(0.09);
      expect_integral(result, -under_peak(0.09) * std::erf(0.3 / 0.09), 1e-3);
      EXPECT_EQ(result.method, method);
    }
  }
}

INLACE_ON_EVERY_DEVICE(Integrals);

// The rest is the host's work, and the same for every device.

IntegrationOptions on_cpu(IntegrationOptions options = {}) {
  options.compute.device = "cpu";
  return options;
}

TEST(Integration, ASeedRepeatsAndAMapSavesItsTraining) {
  auto plan = integration_plan(on_cpu({.rtol = 1e-2, .method = Method::vegas, .seed = 7}), peak,
                               {{0, 1}, {0, 1}, {0, 1}, {0, 1}}, 1.0);
  const Integration first = plan(0.02);
  EXPECT_EQ(plan(0.02).value, first.value);
  plan.options.seed = 8;
  EXPECT_NE(plan(0.02).value, first.value);
  plan.options.map = first.map;
  const Integration again = plan(0.021);
  expect_integral(again, under_peak(0.021), 1e-2);
  EXPECT_LT(again.evaluations, first.evaluations / 2);
}

TEST(Integration, AutoTurnsToSamplesWhereRegionsFail) {
  const auto in_ball = [](auto x) { return math::norm2(x) < 1; };
  const Integration result =
      integrate(on_cpu({.rtol = 1e-2}), in_ball, {{0, 1}, {0, 1}, {0, 1}, {0, 1}, {0, 1}});
  expect_integral(result, pi * pi / 60, 1e-2);
  EXPECT_EQ(result.method, Method::vegas);
}

TEST(Integration, SamplesDoNotLoseOnePeakBehindAFarTallerOne) {
  const auto bell = [](auto x, auto centre, auto s) {
    return math::exp(-math::norm2((x - centre) / s)) / math::pow(s * std::sqrt(pi), 8);
  };
  const auto both = [&](auto x, auto narrow, auto wide) {
    return 0.1 * bell(x, math::Vec{0.7, 0.65, 0.6, 0.3, 0.72, 0.26, 0.4, 0.68}, narrow) +
           bell(x, math::Vec{0.35, 0.4, 0.45, 0.6, 0.38, 0.55, 0.62, 0.42}, wide);
  };
  const Range unit{0, 1};
  const std::vector narrow{1e-2, 3e-3, 1e-3, 3e-4, 5e-3, 1e-3};
  const std::vector wide{0.08, 0.08, 0.08, 0.05, 0.02, 0.005};
  const auto results =
      integrate(on_cpu({.rtol = 1e-2, .method = Method::vegas, .max_evaluations = 5'000'000}), both,
                region(unit, unit, unit, unit, unit, unit, unit, unit), narrow, wide);
  for (const Integration& result : results) {
    EXPECT_TRUE(!result.converged || std::abs(result.value - 1.1) < 0.011) << result.value;
  }
}

TEST(Integration, EachComponentHasItsOwnTolerance) {
  const auto both = [](auto x) { return math::Vec{math::cos(x), math::sqrt(x)}; };
  const Integration loose = integrate(on_cpu({.rtol = {1e-12, 1e-3}}), both, {0, 1});
  const Integration tight = integrate(on_cpu({.rtol = {1e-3, 1e-12}}), both, {0, 1});
  EXPECT_NEAR(loose.values[0], std::sin(1), 1e-12);
  EXPECT_NEAR(tight.values[1], 2.0 / 3, 1e-12);
  EXPECT_LT(loose.evaluations, tight.evaluations / 2);
}

TEST(Integration, WhatIsZeroToRoundingConverges) {
  const Integration odd = integrate(on_cpu(), [](auto x) { return math::sin(5 * x); }, {0, 2 * pi});
  EXPECT_TRUE(odd.converged) << odd.reason();
  EXPECT_LT(std::abs(odd.value), 1e-14);
}

TEST(Integration, FailuresSayWhyAndWhere) {
  const Integration nan = integrate(on_cpu(), [](auto x) { return math::log(x - 0.01); }, {0, 1});
  EXPECT_EQ(nan.status, Status::not_finite);
  EXPECT_THAT(nan.location, testing::ElementsAre(testing::Lt(0.01)));

  auto plan = integration_plan(
      on_cpu({.rtol = 1e-17}), [](auto x, auto k) { return math::sin(k * x); }, {0, 1}, 1.0);
  EXPECT_EQ(plan(3.0).status, Status::rounding);
  EXPECT_NEAR(plan(3.0).value, (1 - std::cos(3)) / 3, 1e-15);
  plan.options.max_evaluations = 1000;
  EXPECT_EQ(plan(1e5).status, Status::budget_spent);
  EXPECT_LE(plan(1e5).evaluations, 1000);

  int calls = 0;
  plan.options.progress = [&](const IntegrationProgress& now) {
    return ++calls < 2 && now.evaluations > 0;
  };
  EXPECT_EQ(plan(1e5).status, Status::cancelled);
  EXPECT_EQ(calls, 2);
}

TEST(Integration, ALimitThatIsInfiniteForSomePointsIsNotTakenForZero) {
  const Range inner{0, [](auto x) { return math::select(x < 0.5, inf, 1.0); }};
  const Integration result = integrate(
      on_cpu(), [](auto, auto y) { return math::exp(-y); }, region(Range{0, 1}, inner));
  EXPECT_EQ(result.status, Status::not_finite);
  EXPECT_THAT(result.reason(), HasSubstr("a limit of x2 is NaN or infinite near x1 = "));
}

TEST(Integration, BoundsOfAStepRoundAsItsValuesDo) {
  // 1 / 0.1 rounds to 10, but 0.1 fits only 9 times; and 49 * (1 / 49) is below 1.
  const auto steps = [](auto x, auto factor, auto divisor) {
    const auto step = factor * math::floor(x);
    return math::Vec{math::fmod(step, divisor), math::floor(step / divisor)};
  };
  auto plan = integration_plan(on_cpu(), steps, {1, 2}, 1.0, 1.0);
  for (const auto& [factor, divisor] : {std::pair{1.0, 0.1}, {49.0, 49.0}, {3e20, 49.0}}) {
    const Integration result = plan(factor, divisor);
    EXPECT_TRUE(result.converged) << result.reason();
    EXPECT_NEAR(result.values[0], std::fmod(factor, divisor), 1e-14 * divisor);
    EXPECT_NEAR(result.values[1] / std::floor(factor / divisor), 1, 1e-14);
    EXPECT_THAT(result.errors, testing::Each(testing::Ge(0)));
  }
}

TEST(Integration, TheAngleOfARealNumberHasOneJump) {
  auto plan = integration_plan(
      on_cpu(), [](auto x, auto y) { return math::atan2(y, x); }, {-1, 2}, 0.0);
  expect_integral(plan(0.0), pi);
  expect_integral(plan(-0.0), -pi);
  EXPECT_LT(plan(0.0).evaluations, 100);
}

TEST(Integration, ANanLimitFailsItsOwnRowAlone) {
  const std::vector<double> highs{1, NAN, 2};
  const Range inner{0, [](auto, auto high) { return high; }};
  const auto results = integrate(
      on_cpu(), [](auto x, auto y, auto) { return x * y; }, region(Range{0, 2}, inner), highs);
  expect_integral(results[0], 1);
  EXPECT_EQ(results[1].status, Status::not_finite);
  EXPECT_TRUE(std::isnan(results[1].value));
  EXPECT_EQ(results[1].reason(), "a limit of x2 is NaN");
  expect_integral(results[2], 4);
}

TEST(Integration, FindsABumpLongAfterTheRestHasFaded) {
  const auto two = [](auto x) {
    return math::exp(-x) + 1e-50 * math::exp(-math::square(x / 1e50 - 9));
  };
  expect_integral(integrate(on_cpu(), two, {0, inf}), 1 + std::sqrt(pi));
}

TEST(Integration, InFloatCountsTheRoundingOfWhereARegionLies) {
  constexpr double width = 0.00011830648145405576;
  constexpr double centre = 64118790815744;
  const auto bump = [](auto x, auto c, auto s) {
    return math::exp(-math::square((x - c) / (c * s)));
  };
  IntegrationOptions options = on_cpu();
  options.compute.precision = Precision::f32;
  const Integration result = integrate(options, bump, {-inf, inf}, centre, width);
  EXPECT_NEAR(result.value, centre * width * std::sqrt(pi), result.error);
}

TEST(Integration, FindsWhatIsNearTheLimitOfAFoldedRange) {
  const auto two = [](auto x, auto y) { return y * math::exp(-x) + 1e20 * math::exp(-1e20 * x); };
  expect_integral(integrate(on_cpu(), two, {{0, inf}, {0, 1}}), 1.5);
}

TEST(Integration, InfiniteRangesDoNotDependOnTheUnits) {
  std::vector<double> firsts;
  std::vector<double> seconds;
  for (const double first : {1e-30, 5.29e-11, 1.0, 1e30}) {
    for (const double second : {1e-30, 3e-3, 1e17}) {
      firsts.push_back(first);
      seconds.push_back(second);
    }
  }
  const auto coupled = [](auto x, auto y, auto a, auto b) {
    return math::pow(1 + math::square(x / a) + math::square(y / b), -3);
  };
  for (const auto& [method, rtol] :
       {std::pair(Method::adaptive, 1e-8), {Method::qmc, 1e-5}, {Method::vegas, 1e-5}}) {
    const auto results = integrate(on_cpu({.rtol = rtol, .method = method}), coupled,
                                   {{-inf, 0}, {-inf, inf}}, firsts, seconds);
    for (std::size_t k = 0; k < results.size(); ++k) {
      expect_integral(results[k], pi / 4 * firsts[k] * seconds[k], rtol);
    }
  }
}

TEST(Integration, SamplesOfAPlaneFindASecondPeakOrDoNotConverge) {
  const auto two = [](auto x, auto y, auto a, auto b, auto s) {
    return math::exp(-x * x - y * y) +
           math::exp(-math::square((x - a) / s) - math::square((y - b) / s)) / (s * s);
  };
  const std::vector<double> a{50, 300, 3, 1e6};
  const std::vector<double> b{-30, 300, 3, 1e3};
  const std::vector<double> s{1, 1, 1e-3, 100};
  for (const Method method : {Method::qmc, Method::vegas}) {
    const auto results =
        integrate(on_cpu({.rtol = 1e-2, .method = method, .max_evaluations = 3'000'000}), two,
                  {{-inf, inf}, {-inf, inf}}, a, b, s);
    for (const Integration& result : results) {
      if (result.converged) expect_integral(result, 2 * pi, 1e-2);
    }
    EXPECT_TRUE(method == Method::qmc || results.front().converged);
  }
}

TEST(Integration, SamplesOfAnInfiniteSpaceMissNoTermOfAMixture) {
  const auto two = [](auto x, auto distance, auto s) {
    const auto centre = distance * math::Vec{0.6, 0.5, -0.5, -0.6, 0.9};
    return math::exp(-math::norm2(x)) + math::exp(-math::norm2((x - centre) / s)) / math::pow(s, 5);
  };
  const Range all{-inf, inf};
  const auto results = integrate(
      on_cpu({.rtol = 1e-2, .method = Method::vegas, .max_evaluations = 1'000'000}), two,
      region(all, all, all, all, all), std::vector{2.0, 10.0, 500.0}, std::vector{0.04, 0.3, 1.5});
  for (const Integration& result : results) {
    EXPECT_NEAR(result.value, 2 * std::pow(pi, 2.5), result.error);
  }
}

TEST(Integration, TheFlankOfAPeakIsNotTakenForRounding) {
  const auto two = [](auto x, auto y) {
    const auto far = math::square(x / 2.73 - 1) + math::square(y / 2.73 + 1.43);
    return math::exp(-(x * x + y * y) / math::square(0.256)) +
           math::exp(-far / math::square(0.0214));
  };
  expect_integral(integrate(on_cpu(), two, {{-inf, inf}, {-inf, inf}}),
                  pi * (math::square(0.256) + math::square(2.73 * 0.0214)));
}

TEST(Integration, EndsEvenIfTheToleranceUnderflows) {
  auto plan = integration_plan(
      on_cpu(), [](auto x, auto c) { return math::exp(-x - c); }, {0, 100}, 1.0);
  expect_integral(plan(690.0), std::exp(-690));
  EXPECT_NEAR(plan(735.0).value, std::exp(-735), 1e-321);
}

TEST(Integration, InFloatStopsShortOfAnOverflowInTheTail) {
  const auto heat = [](auto x) {
    return math::pow(x, 4) * math::exp(x) / math::square(math::expm1(x));
  };
  IntegrationOptions options = on_cpu();
  options.compute.precision = Precision::f32;
  expect_integral(integrate(options, heat, {0, inf}), 4 * std::pow(pi, 4) / 15, 1e-4);
}

/// The same value by way of a loop that bounds cannot follow, since its integers wrap around.
math::Real hidden(math::Real x) {
  using math::detail::State;
  const State start{math::Bool(true), x / 2, math::Int(std::int64_t{1} << 62)};
  return math::Real(math::detail::loop(start, [](const State& state) {
    const math::Int wrapped = math::Int(state[2]) * 4;
    return State{wrapped != 0, 2 * math::Real(state[1]), wrapped};
  })[1]);
}

TEST(Integration, FindsNarrowPeaksInALoop) {
  constexpr double width = 1e-7;
  const auto lines = [](auto x, auto centres) {
    using math::detail::State;
    return math::Real(math::detail::repeat(centres.size(), {1 + x}, [&](auto k, const State& sum) {
      return State{math::Real(sum[0]) + math::exp(-math::square((x - centres[k]) / width)) / width};
    })[0]);
  };
  const std::vector centres{0.1234, 0.30001, 0.777};
  expect_integral(integrate(on_cpu(), lines, {0, 1}, lookup(centres)), 1.5 + 3 * std::sqrt(pi));
}

TEST(Integration, IsNotHeldUpByARecurrenceWhoseBoundsWiden) {
  const auto wave = [](auto x, auto turns) {
    using math::detail::State;
    const auto step = [&](auto /*k*/, const State& last) {
      return State{last[1], 2 * math::cos(x) * math::Real(last[1]) - math::Real(last[0])};
    };
    return math::exp(
        math::Real(math::detail::repeat(turns, {math::Real(1), math::cos(x)}, step)[0]));
  };
  expect_integral(integrate(on_cpu(), wave, {0, pi}, 60), pi * std::cyl_bessel_i(0, 1));
}

TEST(Integration, FindsOneRaisedPointOfALongTable) {
  constexpr std::size_t intervals = 100'000;
  std::vector<double> values(intervals + 1, 1);
  values[31'417] += intervals;
  const auto table = Interpolator::linear({Grid::linear(values.size(), 0, 1)}, values);
  expect_integral(integrate(on_cpu(), [&](auto x) { return table(x); }, {0, 1}), 2);
}

TEST(Integration, FindsJumpsAndSingularitiesThatLoopsHide) {
  std::vector<double> places(200);
  for (std::size_t k = 0; k < places.size(); ++k) places[k] = std::fmod(0.001 + 0.618034 * k, 1);
  const auto jump = [](auto x, auto c) {
    return math::select(hidden(x) < c, 1.0, 3.0) / math::sqrt(hidden(x));
  };
  const auto results = integrate(on_cpu(), jump, {0, 1}, places);
  for (std::size_t k = 0; k < places.size(); ++k)
    expect_integral(results[k], 6 - 4 * std::sqrt(places[k]));

  const auto needle = [](auto x) { return math::fabs(hidden(x) - 0.3) < 1e-7; };
  const std::vector edges{0.3 - 1e-7, 0.3 + 1e-7};
  expect_integral(integrate(on_cpu({.points = {edges}}), needle, {0, 1}), edges[1] - edges[0]);
}

TEST(Integration, ReadsLookupsOnTheHostToo) {
  const std::vector<double> heights{1, 4, 2, 8, 5};
  const auto steps = [](auto x, auto table) { return x * table[math::Int(x)]; };
  expect_integral(integrate(on_cpu(), steps, {0, 5}, lookup(heights)), 62, 1e-13);
}

TEST(Integration, RefusesBadOptions) {
  const auto refuses = [](const IntegrationOptions& options, double high, const char* message) {
    EXPECT_THAT(
        [&] {
          integrate(on_cpu(options), [](auto x) { return x; }, {0.0, high});
        },
        ThrowsMessage<InputError>(HasSubstr(message)));
  };
  refuses({.rtol = -1}, 1, "rtol must be finite and not negative");
  refuses({.atol = {1, 2}}, 1, "atol has 2 numbers, and the integrand has 1 component");
  refuses({.points = {{0.5}, {0.5}}}, 1, "points for 2 variables");
  refuses({.points = {{NAN}}}, 1, "a point of variable 1 is NaN");
  refuses({.map = {{{0, 0.7, 0.5, 1}}}}, 1, "must rise from 0 to 1");
  refuses({}, NAN, "a limit of variable 1 is NaN");
}

}  // namespace
}  // namespace inlace
