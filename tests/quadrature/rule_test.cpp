#include "inlace/rule.hpp"

#include <numbers>

#include "near.hpp"
#include "support/refusal.hpp"

namespace inlace {
namespace {

template <class Function>
double sum_by(const Rule& rule, Function function) {
  long double sum = 0;
  for (std::size_t j = 0; j < rule.size(); ++j)
    sum += rule.weights()[j] * function(rule.nodes()[j]);
  return static_cast<double>(sum);
}

TEST(Rules, GaussIsExactUpToItsDegree) {
  const std::pair<double, double> exponents[]{{0, 0},      {-0.5, -0.5}, {0.5, 0.5},
                                              {0.5, -0.5}, {-0.9, 3},    {7, 0}};
  for (const auto& [alpha, beta] : exponents) {
    for (const int n : {1, 2, 3, 8, 33}) {
      const Rule rule = Rule::jacobi(n, alpha, beta);
      for (const int degree : {0, n, 2 * n - 1}) {
        const auto exact = static_cast<double>(std::betal(alpha + 1, beta + 1 + degree));
        // A node's rounding is magnified by the degree.
        EXPECT_THAT(sum_by(rule, [&](double t) { return std::pow(t, degree); }),
                    relatively_near(exact, 1e-14))
            << alpha << ' ' << beta << ' ' << n << ' ' << degree;
      }
    }
  }
}

TEST(Rules, AHighOrderKeepsItsSmallestWeights) {
  constexpr int n = 1000;
  const Rule rule = Rule::chebyshev(n, 2);
  const double step = std::numbers::pi / (n + 1);
  EXPECT_THAT(rule.nodes()[0], relatively_near(std::pow(std::sin(step / 2), 2), 1e-13));
  EXPECT_THAT(rule.weights()[0], relatively_near(step / 4 * std::pow(std::sin(step), 2), 1e-12));
}

TEST(Rules, TheTrapezoidHasBothEndsUnlessItIsPeriodic) {
  EXPECT_DOUBLE_EQ(sum_by(Rule::trapezoid(4), [](double t) { return t * t; }), 11.0 / 32);
  EXPECT_DOUBLE_EQ(sum_by(Rule::periodic(4), [](double t) { return t; }), 3.0 / 8);
}

TEST(Rules, AreParsed) {
  EXPECT_EQ(Rule::parse("legendre:32").size(), 32U);
  EXPECT_EQ(Rule::parse("jacobi:3:0.25:-0.5").nodes()[0], Rule::jacobi(3, 0.25, -0.5).nodes()[0]);
  EXPECT_EQ(Rule::parse("chebyshev:4").extra_power(), -1);
  EXPECT_EQ(Rule::parse("chebyshev:4:2").extra_power(), 1);
  EXPECT_EQ(Rule::parse("trapezoid:4").size(), 5U);
  EXPECT_EQ(Rule::parse("matsubara:4").size(), 9U);
  EXPECT_THAT([] { Rule::parse("gauss:3"); }, refuses("no rule 'gauss'; the rules are legendre:N"));
  for (const char* text :
       {"legendre", "legendre:", "legendre:2.5", "legendre:-1", "legendre:3:1"}) {
    EXPECT_THAT([&] { Rule::parse(text); }, refuses("write legendre:N")) << text;
  }
  EXPECT_THAT([] { Rule::parse("jacobi:3:1"); }, refuses("write jacobi:N:ALPHA:BETA"));
  EXPECT_THAT([] { Rule::parse("chebyshev:3:1.5"); }, refuses("1 or 2"));
}

TEST(Rules, RefuseWhatIsNoRule) {
  EXPECT_THAT([] { Rule::legendre(0); }, refuses("1 to 10000, not 0"));
  EXPECT_THAT([] { Rule::periodic(-3); }, refuses("not -3"));
  EXPECT_THAT([] { Rule::jacobi(4, -1, 0); }, refuses("above -1"));
  EXPECT_THAT([] { Rule({1, 2}, {1}); }, refuses("2 nodes and 1 weights"));
  EXPECT_THAT([] { Rule({1, NAN}, {1, 1}); }, refuses("node 2"));
  EXPECT_THAT([] { Rule({1, 2}, {1, 1}).coarser(); }, refuses("needs a coarser rule"));
}

}  // namespace
}  // namespace inlace
