#include <array>
#include <thread>

#include "fit_fixture.hpp"

namespace inlace::fit_tests {
namespace {

/// Checks the normal equations, in long double, of a Chebyshev series. The basis is well
/// conditioned, so a gradient at the level of rounding means coefficients at that level.
void expect_chebyshev_optimum(const Fit& best, const Numbers& x, const Numbers& y,
                              const Numbers& sigma, double tolerance) {
  const std::size_t terms = best.params.size();
  std::vector<long double> gradient(terms);
  std::vector<long double> basis(terms + 1, 1);
  long double rss = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    basis[1] = x[i];
    for (std::size_t k = 2; k < terms; ++k) basis[k] = 2 * basis[1] * basis[k - 1] - basis[k - 2];
    long double residual = y[i];
    for (std::size_t k = 0; k < terms; ++k) residual -= best.params[k] * basis[k];
    residual /= sigma[i];
    rss += residual * residual;
    for (std::size_t k = 0; k < terms; ++k) gradient[k] += residual * basis[k] / sigma[i];
  }
  for (const long double sum : gradient) EXPECT_LT(std::abs(sum) / x.size(), tolerance);
  EXPECT_NEAR(best.rss / rss, 1, 10 * tolerance);
  EXPECT_EQ(best.rank, terms);
}

class LinearFit : public EveryDevice {
 protected:
  static bool is_pocl() { return GetParam() == "opencl" && !device().info().is_gpu; }

  void expect_optimum(std::size_t terms, std::initializer_list<std::size_t> sizes,
                      Precision precision = Precision::f64) {
    std::optional<FitPlan> plan;
    for (const std::size_t size : sizes) {
      const Numbers x = uniform(size, -1, 1);
      const Numbers y = sample(
          x, [](double t) { return std::sin(9 * t) + t * t; }, 0.5);
      const Numbers sigma = uniform(size, 0.5, 2, 3);
      const Array on_device(device(), y);
      const FitData data = fit_data(x, on_device, sigma);
      if (!plan)
        plan.emplace(chebyshev_model(terms), data, FitOptions{.compute = options(precision)});
      SCOPED_TRACE(testing::Message() << terms << " terms, " << size << " points");
      // Rounding in the recurrence grows with the degree.
      expect_chebyshev_optimum((*plan)(data), x, y, sigma,
                               terms * (precision == Precision::f32 ? 1e-7 : 2e-16));
    }
  }
};
INLACE_ON_EVERY_DEVICE(LinearFit);

TEST_P(LinearFit, IsOptimalInChunksAndFused) { expect_optimum(9, {127, 129, 16383, 20011}); }

TEST_P(LinearFit, IsOptimalInFloat) {
  if (is_pocl()) GTEST_SKIP() << "too many kernels for PoCL";
  expect_optimum(3, {100003}, Precision::f32);
}

TEST_P(LinearFit, TilesCoverEveryWidth) {
  if (is_pocl()) GTEST_SKIP() << "too many kernels for PoCL";
  for (const std::size_t terms : {1, 6, 7, 16, 23}) expect_optimum(terms, {300, 16411});
}

TEST_P(LinearFit, TakesTwoHundredTermsInSeveralChunks) {
  if (is_pocl()) GTEST_SKIP() << "too slow on PoCL";
  expect_optimum(200, {21001});
}

// The condition is 1e11, whose square is far beyond a double. The data are exact, and so is the
// fit.
TEST_P(LinearFit, SurvivesWhatNormalEquationsDoNot) {
  Numbers x(1 << 15);
  for (std::size_t k = 0; k < x.size(); ++k) x[k] = 0x1p24 + static_cast<double>(k % 251);
  const Numbers y = sample(
      x, [](double t) { return math::square(t - 0x1p24); }, 0);
  const Fit best = fit(polynomial_model(3), x, y, {.compute = options()});
  EXPECT_GT(best.condition, 1e11);
  // Its square times 2^-106 is 1e-9.
  expect_close(best.params, {0x1p48, -0x1p25, 1}, 1e-7);
}

TEST(Linear, MatchesALineSolvedByHand) {
  const Numbers x{0, 1, 2, 3};
  const Numbers y{1, 3, 2, 6};
  const Fit best = fit(line, x, y, Numbers(4, 2.0), on_cpu());
  EXPECT_TRUE(best.is_linear && best.converged());
  expect_close(best.params, {0.9, 1.4}, 1e-15);
  EXPECT_DOUBLE_EQ(best.rss, 4.2 / 4);
  EXPECT_EQ(best.dof, 2);
  expect_close(best.absolute_covariance, {2.8, -1.2, -1.2, 0.8}, 1e-14);
  expect_close(best.covariance, times(best.absolute_covariance, 4.2 / 4 / 2), 1e-14);
  EXPECT_NEAR(best.sd[1], std::sqrt(0.42), 1e-15);
  const Fit believed = fit(line, x, y, Numbers(4, 2.0), on_cpu({.absolute_sigma = true}));
  EXPECT_NEAR(believed.sd[1], std::sqrt(0.8), 1e-15);
  EXPECT_EQ(design_matrix(line, x, Numbers{2, 4, HUGE_VAL, 1}, on_cpu()),
            (Numbers{0.5, 0, 0.25, 0.25, 0, 0, 1, 3}));
}

TEST(Linear, AnExactFitLeavesNoResidual) {
  const std::vector<std::int32_t> x{0, 1, 2, 3, 4, 5, 6};
  const std::vector<float> y{1, 4, 15, 40, 85, 156, 259};
  const Fit best = fit(polynomial_model(4), x, y, on_cpu({.compute = {.fast = true}}));
  expect_close(best.params, {1, 1, 1, 1}, 1e-15);
  EXPECT_EQ(best.rss, 0);
  EXPECT_TRUE(std::isnan(fit(line, Numbers{0, 1}, Numbers{1, 3}, on_cpu()).sd[0]));
}

TEST(Linear, LegendreTermsAreTheUsualOnes) {
  expect_close(design_matrix(legendre_model(5), Numbers{0.5}, Numbers{1}, on_cpu()),
               {1, 0.5, -0.125, -0.4375, -0.2890625}, 1e-15);
}

TEST(Linear, DoesNotDependOnUnits) {
  const Numbers x = uniform(50, 1, 3);
  const Numbers y = sample(
      x, [](double t) { return std::cos(5 * t); }, 0.1);
  for (const Precision precision : {Precision::f64, Precision::f32}) {
    const bool is_float = precision == Precision::f32;
    const FitPlan plan(polynomial_model(is_float ? 3 : 8), fit_data(x, y),
                       on_cpu({.compute = {.precision = precision}}));
    const Fit usual = plan(fit_data(x, y));
    // The squares of the columns leave the range of the precision, and the columns do not.
    const double far = is_float ? 1e12 : 1e25;
    for (const auto& [x_unit, y_unit] : {std::pair(1e12, 1.0),
                                         {1e-12, 1.0},
                                         {1.0, 1e12},
                                         {1.0, 1e-12},
                                         {far, far},
                                         {1 / far, 1 / far}}) {
      Fit scaled = plan(fit_data(times(x, x_unit), times(y, y_unit)));
      for (std::size_t k = 0; k < scaled.params.size(); ++k) {
        scaled.params[k] *= std::pow(x_unit, k) / y_unit;
        scaled.sd[k] *= std::pow(x_unit, k) / y_unit;
      }
      // The scaled data are rounded anew, and the condition multiplies that.
      const double tolerance = 10 * usual.condition * (is_float ? 1e-7 : 2e-16);
      expect_close(scaled.params, usual.params, tolerance);
      expect_close(scaled.sd, usual.sd, tolerance);
    }
  }
}

TEST(Linear, FlagsWhatTheDataDoNotDetermine) {
  using enum ParameterState;
  const Numbers x = uniform(40, 0, 1);
  const Numbers y = sample(
      x, [](double t) { return 1 + 2 * t; }, 0.1);
  const auto twice = [](auto t, auto a, auto b, auto c, auto d) {
    return a + b * t + c * (t / 3) + d * (t > 5);
  };
  const Fit best = fit(twice, x, y, on_cpu());
  const Fit plain = fit(line, x, y, on_cpu());
  EXPECT_EQ(best.states, (std::vector{free, undetermined, undetermined, undetermined}));
  EXPECT_EQ(best.rank, 2);
  EXPECT_EQ(best.dof, 38);
  EXPECT_TRUE(std::isinf(best.sd[1]));
  expect_close({best.rss, best.sd[0], best.params[1] + best.params[2] / 3},
               {plain.rss, plain.sd[0], plain.params[1]}, 1e-13);

  const Fit cut = fit(line, x, y, on_cpu({.rank_cutoff = 1.01 / plain.condition}));
  EXPECT_EQ(cut.rank, 1);
  double rss = 0;
  for (std::size_t k = 0; k < x.size(); ++k) {
    rss += math::square(y[k] - line(x[k], cut.params[0], cut.params[1]));
  }
  EXPECT_NEAR(cut.rss, rss, 1e-13 * rss);
}

TEST(Linear, IsRecognisedFromTheGraph) {
  const Numbers x{1, 2, 3};
  const auto is_linear = [&](auto model, std::vector<bool> fixed = {}) {
    return FitPlan(make_model(model), fit_data(x, x), on_cpu({.fixed = std::move(fixed)}))
        .is_linear();
  };
  EXPECT_TRUE(is_linear([](auto t, auto a, auto b) { return exp(t) - select(t > 2, a, b) / t; }));
  EXPECT_TRUE(is_linear(decay, {false, true}));
  EXPECT_FALSE(is_linear(decay));
  EXPECT_FALSE(is_linear([](auto t, auto a, auto b) { return a * b * t; }));
  // The slopes of these depend on no parameter.
  EXPECT_FALSE(is_linear([](auto t, auto a, auto b) { return a + (t > b); }));
  EXPECT_FALSE(is_linear([](auto t, auto a) { return t * floor(a); }));
}

TEST(Linear, TakesSeveralPredictorsConstantsAndThreads) {
  const std::vector<std::array<double, 2>> x{{0, 1}, {1, 5}, {2, 2}, {3, 7}};
  const Numbers y{3, 17, 10, 27};
  const auto plane = [](auto p, auto a, auto b, auto gain) { return gain * (a * p[0] + b * p[1]); };
  FitData data = fit_data(x, y);
  data.constants = {{.number = 1.0}};
  const FitPlan plan(make_model<std::array<double, 2>>(plane, 1), data, on_cpu());
  std::vector<std::jthread> threads;
  for (const double gain : {1.0, 2.0, 4.0}) {
    data.constants = {{.number = gain}};
    threads.emplace_back([=] { expect_close(plan(data).params, {2 / gain, 3 / gain}, 1e-15); });
  }
}

}  // namespace
}  // namespace inlace::fit_tests
