#include "fit_fixture.hpp"

namespace inlace::fit_tests {
namespace {

Numbers with(Numbers values, std::size_t row, double value) {
  values[row] = value;
  return values;
}

class BadRows : public EveryDevice {};
INLACE_ON_EVERY_DEVICE(BadRows);

TEST_P(BadRows, AreNamed) {
  const Numbers x = uniform(1000, 0, 1);
  const Numbers y = uniform(1000, 0, 1, 2);
  const Numbers sigma(1000, 0.5);
  const FitPlan plan(make_model(line), fit_data(x, y, sigma), {.compute = options()});
  const auto expect = [&](const FitData& data, const std::string& message) {
    expect_refusal([&] { plan(data); }, message);
  };
  expect(fit_data(x, y, with(sigma, 7, 0)), "sigma is 0 in row 7 ");
  expect(fit_data(x, y, with(sigma, 999, -1)), "sigma is negative in row 999 ");
  expect(fit_data(x, y, with(sigma, 0, NAN)), "sigma is NaN in row 0 ");
  expect(fit_data(with(x, 600, NAN), with(y, 601, NAN), sigma), "x is NaN in row 600 ");
  expect(fit_data(x, with(y, 31, HUGE_VAL), sigma), "y is infinite in row 31 ");
  expect(fit_data(x, y, with(Numbers(1000, HUGE_VAL), 5, 1)),
         "1 for 2, once sigma has dropped 999");
  EXPECT_EQ(plan(fit_data(x, y, sigma)).points, 1000);
}

TEST(BadInput, SigmaDropsOrKeepsAPointAsAsked) {
  const Numbers x{0, 1, 2, 3, 4};
  const Numbers y{1, 3, 2, 6, 50};
  const Numbers sigma(5, 2.0);
  const Fit without =
      fit(line, Numbers{0, 1, 2, 3}, Numbers{1, 3, 2, 6}, Numbers(4, 2.0), on_cpu());
  for (const Fit& dropped :
       {fit(line, with(x, 4, NAN), y, with(sigma, 4, HUGE_VAL), on_cpu()),
        fit(line, x, y, with(sigma, 4, 0), on_cpu({.zero_sigma = ZeroSigma::skip}))}) {
    expect_close(dropped.params, without.params, 1e-15);
    expect_close(dropped.sd, without.sd, 1e-15);
    EXPECT_EQ(dropped.dof, 2);
  }
  EXPECT_EQ(fit(line, x, y, with(sigma, 4, 0), on_cpu({.zero_sigma = ZeroSigma::one})).params,
            fit(line, x, y, with(sigma, 4, 1), on_cpu()).params);
}

TEST(BadInput, ABadModelOrStartIsNamed) {
  const Numbers x{2, 1, 0, 3};
  const auto expect = [&](auto model, const FitOptions& options, const std::string& message) {
    expect_refusal([&] { fit(model, x, x, on_cpu(options)); }, message);
  };
  expect(decay, {}, "needs a start");
  expect(decay, {.start = {1}}, "2 parameters, but there are 1 start values");
  expect(decay, {.start = {1, NAN}}, "the start of b1 is nan");
  expect(decay, {.start = {1, 5}, .bounds = {{}, {0, 4}}}, "b1, 5, is outside its bounds, 0 to 4");
  expect(decay, {.start = {1, 5}, .bounds = {{2, 1}, {}}}, "the bounds of b0, 2 to 1, leave no");
  expect(decay, {.start = {1, 5}, .fixed = {true, true}}, "every parameter is fixed");
  expect(decay, {.start = {1, 5}, .loss_scale = 0}, "scale of the loss");
  expect(decay, {.start = {-1, 5}, .loss = Loss::poisson}, "not positive at the start in row 0 ");
  const auto root = [](auto t, auto a) { return sqrt(t - a); };
  expect(root, {.start = {1.5}}, "the model is not finite at the start in row 1 ");
  expect(root, {.start = {0}}, "derivative by b0 is not finite at the start in row 2 ");
  expect([](auto t, auto a, auto b) { return a + b / t; }, {},
         "term of b1 is not finite in row 2 ");
  expect(polynomial_model(5), {}, "fewer points than parameters: 4 for 5");
  expect(polynomial_model(0), {}, "has 0 parameters");
}

TEST(BadInput, DataMustSuitTheFit) {
  const Numbers x{0, 1, 2};
  const FitOptions counts = on_cpu({.loss = Loss::poisson});
  expect_refusal([&] { fit(line, x, Numbers{1, 2}, on_cpu()); }, "x has 3 points and y has 2");
  expect_refusal([&] { fit(line, Numbers(), Numbers(), on_cpu()); }, "0 for 2");
  expect_refusal([&] { fit(line, x, Numbers{1, -2, 3}, counts); }, "y is negative in row 1 ");
  expect_refusal([&] { fit(line, x, x, x, counts); }, "takes no sigma");
  const FitPlan plan(make_model(line), fit_data(x, x), on_cpu());
  expect_refusal([&] { plan(fit_data(x, x, x)); }, "no sigma");
  // A NaN that the model would hide.
  const auto step = [](auto t, auto a, auto b) { return select(t > 0.5, a, b); };
  expect_refusal([&] { fit(step, with(x, 2, NAN), x, on_cpu()); }, "x is NaN in row 2 ");
}

}  // namespace
}  // namespace inlace::fit_tests
