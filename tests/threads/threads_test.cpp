// Eight threads on one device, with one plan. `make race-check` runs this under ThreadSanitizer,
// which sees the library's own accesses. What generated kernels do shows in the results.

#include <gmock/gmock.h>

#include <functional>
#include <future>
#include <latch>

#include "inlace/fit_batch.hpp"
#include "inlace/gbis.hpp"
#include "inlace/inlace.hpp"
#include "inlace/source.hpp"
#include "pairs/cloud.hpp"
#include "support/every_device.hpp"

namespace inlace {
namespace {

using math::Real;
using Numbers = std::vector<double>;
using Point = math::Vec<Real, 3>;

constexpr int threads = 8;
constexpr int rounds = 2;

class Threads : public EveryDevice {
 protected:
  /// `job(k)` must give the same among other threads as alone. The threads go first and start
  /// together, so that they meet in compiling. Each k should bring its own data and sizes.
  static void expect_same_as_alone(const std::function<Numbers(int)>& job, double tolerance = 0) {
    std::latch start(threads);
    std::vector<Numbers> results(threads * rounds);
    const auto work = [&](int thread) {
      start.arrive_and_wait();
      for (int k = thread; k < threads * rounds; k += threads) results[k] = job(k);
    };
    std::vector<std::future<void>> running(threads);
    for (int k = 0; k < threads; ++k) running[k] = std::async(std::launch::async, work, k);
    for (std::future<void>& thread : running) thread.get();

    for (int k = 0; k < threads * rounds; ++k) {
      EXPECT_THAT(results[k], testing::Pointwise(testing::DoubleNear(tolerance), job(k))) << k;
    }
    EXPECT_NE(results.front(), results.back());
  }
};
INLACE_ON_EVERY_DEVICE(Threads);

Real gaussian(Point xi, Point xj) { return math::exp(-math::norm2(xi - xj)); }
Real decay(Real t, Real height, Real time) { return height * math::exp(-t / time); }

/// Noisy points of `curves` decays, one after the other.
Numbers decays(const Numbers& t, std::size_t curves, int k) {
  Numbers y = weights<double>(curves * t.size());
  for (std::size_t n = 0; n < y.size(); ++n) {
    y[n] = 0.01 * y[n] + (2 + 0.1 * k) * std::exp(-t[n % t.size()] / 1.5);
  }
  return y;
}

TEST_P(Threads, ShareAMapAndItsArrays) {
  const Array<double> x(device(), weights<double>(50'000));
  const auto plan = map_plan(decay, x, 1.0, 1.0);
  expect_same_as_alone([&](int k) { return plan(x, 1.0 + k, 2.0).to_host(); });
}

TEST_P(Threads, ShareTextsInPlainCalls) {
  const Source source("float cube(float x) { return pown(x, 3); }");
  const Formula formula(source.functions(), "cube(x) + k");
  expect_same_as_alone(
      [&](int k) { return map(options(), formula, weights<double>(9 + k), 1.0 * k); });
}

TEST_P(Threads, ShareAPairSum) {
  const auto some = cloud<double>(1, 4);
  const auto plan = pairs(options(), gaussian, rows(some), cols(some)).plan(Sum());
  expect_same_as_alone([&](int k) {
    const auto x = cloud<double>(600 + 10 * k, 4, k);
    return plan(rows(x), cols(x));
  });
}

// Which list of neighbours a call finds may change the order of its sums, of a few dozen terms.
TEST_P(Threads, ShareAPairSumUnderACutoff) {
  const auto some = cloud<double>(1, 4);
  const auto plan = pairs(options(), gaussian, rows(some), cols(some)).cutoff(1).plan(Sum());
  const auto job = [&](int k) {
    const auto x = cloud<double>(600 + 10 * (k / 2), 4, k / 2);
    return plan(rows(x), cols(x));
  };
  expect_same_as_alone(job, 1e-13);
}

TEST_P(Threads, ShareAFit) {
  const Numbers some = weights<double>(3);
  const FitPlan plan(make_model<double>([](Real t, Real a, Real b) { return decay(t, a, b); }),
                     fit_data(some, some), {.start = {1, 1}, .compute = options()});
  expect_same_as_alone([&](int k) {
    const Numbers t = weights<double>(5000 + k);
    const Numbers y = decays(t, 1, k);
    return plan(fit_data(t, y)).params;
  });
}

TEST_P(Threads, ShareABatchOfFits) {
  const BatchPlan plan(make_model<double>([](Real t, Real a, Real b) { return decay(t, a, b); }),
                       {.start = {1, 1}, .compute = options()});
  const Numbers t = weights<double>(12);
  expect_same_as_alone([&](int k) {
    const Numbers y = decays(t, 300 + k, k);
    return plan.run({.points = fit_data(t, y), .points_per_fit = t.size()}).params;
  });
}

TEST_P(Threads, ShareAProductRuleAndATableThatTheyAssignTo) {
  const Numbers values = weights<double>(9);
  Interpolator table = Interpolator::spline(Grid::linear(values.size(), 0, 3), values);
  const auto integrand = [&](Real u, Real v, Real p) {
    return table(u * p) * math::cos(v * p + u);
  };
  const auto rule = over(Rule::legendre(24));
  const auto plan = quadrature(options(), integrand, axes(rule, rule), values).plan();
  expect_same_as_alone([&](int k) {
    table.assign(values);
    return plan(weights<double>(100 + k));
  });
}

TEST_P(Threads, ShareAnIntegral) {
  const auto integrand = [](Real u, Real v, Real p) { return math::exp(-p * u * v); };
  for (const auto method : {IntegrationMethod::adaptive, IntegrationMethod::vegas}) {
    const IntegrationOptions how{.rtol = 1e-2, .method = method, .compute = options()};
    const auto plan = integration_plan(how, integrand, {{0, 1}, {0, 2}}, Numbers());
    expect_same_as_alone([&](int k) {
      Numbers areas;
      for (const Integration& one : plan(Numbers{1.0 + k, 0.5})) areas.push_back(one.value);
      return areas;
    });
  }
}

// One thread at a time may use such a plan, so each has its own. They share the kernels.
TEST_P(Threads, ShareTheKernelsOfGeneralizedBorn) {
  const std::vector<gbis::Atom> atoms(200, {.charge = 0.1, .radius = 1.5, .screening = 0.8});
  std::vector<std::optional<gbis::Plan<double>>> plans(threads);
  expect_same_as_alone([&](int k) {
    auto& plan = plans[k % threads];
    if (!plan) plan.emplace(atoms, gbis::Settings(), options());
    plan->evaluate(cloud<double>(atoms.size(), 30, k));
    return Numbers{plan->energy().total(), plan->forces().to_host().back()[0]};
  });
}

}  // namespace
}  // namespace inlace
