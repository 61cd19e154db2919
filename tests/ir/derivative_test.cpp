#include <fmt/format.h>
#include <gtest/gtest.h>

#include <numbers>

#include "ir/oracle.hpp"
#include "ir/random_graph.hpp"
#include "ir/recorded.hpp"

namespace inlace::ir {
namespace {

using math::derivative;
using math::gradient;
using math::Real;
using math::Vec;
using Point = std::vector<double>;

class Derivatives : public Recorded {
 protected:
  /// The derivative by input k, forward and in reverse.
  template <class Function>
  static std::array<Real, 2> slopes_at(Function function, const Vec<Real, 3>& at, std::size_t k) {
    const auto along = [&](Real moved) {
      Vec<Real, 3> v = at;
      v[k] = moved;
      return function(v);
    };
    return {derivative(along, at[k]), gradient(function, at)[k]};
  }
  template <class Function>
  std::array<Real, 2> slopes(Function function, std::size_t k) {
    return slopes_at(function, inputs, k);
  }

  template <class Function>
  void expect_slope(Function function, std::size_t k, const Point& at, double expected) {
    for (const Real slope : slopes(function, k)) {
      EXPECT_DOUBLE_EQ(evaluate(slope, at), expected)
          << fmt::format("by input {} at {}", k, fmt::join(at, ", "));
    }
  }

  /// Whether `slope` is the central difference of `value`. With this step, truncation (h^2 times a
  /// third derivative of up to 1e4) and rounding (1e-16 / h) both stay below the tolerance.
  void expect_difference(Real value, Real slope, std::size_t k, Point at) {
    constexpr double h = 0x1p-20;
    const double found = evaluate(slope, at);
    at[k] += h;
    const double above = evaluate(value, at);
    at[k] -= 2 * h;
    const double difference = (above - evaluate(value, at)) / (2 * h);
    EXPECT_NEAR(found, difference, 1e-7 * std::max(1.0, std::abs(difference)));
  }

  const Vec<Real, 3> inputs{input(0), input(1), input(2)};
};

/// Away from every jump and kink, on both sides of 0 and of 1.
const std::vector<Point> smooth_points{
    {0.37, 1.6, -0.8}, {-0.61, -0.27, 2.1}, {2.3, -1.4, 0.6}, {-2.7, 3.3, 1.2}};

TEST_F(Derivatives, OfEveryOperationMatchFiniteDifferencesToSecondOrder) {
  for (const Operation& row : operations()) {
    const bool is_real = row.operand == Type::real && row.result == Type::real;
    if (!is_real || row.is_special || !(is_traceable(row) || row.is_function)) continue;
    if (row.op == Op::singular_zero) continue;  // having no derivative is its purpose
    const auto function = [&](const Vec<Real, 3>& v) {
      const std::vector<math::Traced> operands(v.begin(), v.begin() + row.arity);
      return Real(math::detail::apply(row.name, operands));
    };
    int checked = 0;
    for (const Point& at : smooth_points) {
      if (std::isnan(evaluate(function(inputs), at))) continue;
      ++checked;
      for (std::size_t k = 0; k < row.arity; ++k) {
        SCOPED_TRACE(fmt::format("{} by operand {} at {}", row.name, k, fmt::join(at, ", ")));
        const auto [forward, reverse] = slopes(function, k);
        EXPECT_DOUBLE_EQ(evaluate(forward, at), evaluate(reverse, at));
        expect_difference(function(inputs), forward, k, at);
        const auto slope = [&](const Vec<Real, 3>& v) { return gradient(function, v)[k]; };
        for (std::size_t n = 0; n < row.arity; ++n) {
          for (const Real second : slopes(slope, n)) expect_difference(forward, second, n, at);
        }
      }
    }
    EXPECT_GT(checked, 0) << row.name;
  }
}

TEST_F(Derivatives, AddUpOverPathsThroughSharedValuesAndConditions) {
  const auto function = [](const Vec<Real, 3>& v) {
    const Real shared = v[0] * sin(v[1]);
    const Real either = select(v[0] < v[2], exp(shared), shared * v[2]);
    const Real nested = select(v[1] > 0, select(v[0] < v[2], v[1], either), square(shared));
    return either * nested + max(shared, v[2], nested) / (1 + norm2(v));
  };
  for (const Point& at : smooth_points) {
    for (std::size_t k = 0; k < 3; ++k) {
      for (const Real slope : slopes(function, k))
        expect_difference(function(inputs), slope, k, at);
    }
  }
}

TEST_F(Derivatives, NestWithoutConfusingTheirVariables) {
  // The inner derivative is 1 whatever x is, although it is taken at x.
  const auto outer = [](Real x) { return x * derivative([&](Real y) { return x + y; }, x); };
  EXPECT_EQ(evaluate(derivative(outer, inputs[0]), {5}), 1);
  const auto powers = derivative([](Real x) { return Vec{x * x, pow(x, 3), Real(7)}; }, inputs[0]);
  EXPECT_EQ(evaluate(dot(powers, Vec{1.0, 100.0, 1e4}), {2}), 4 + 1200);
}

TEST_F(Derivatives, TakeNoNanFromTheSideNotChosen) {
  expect_slope([](auto v) { return select(v[0] > 0, sqrt(v[0]), 3 * v[0]); }, 0, {-1}, 3);
  expect_slope([](auto v) { return select(v[0] == 0, 1.0, sin(v[0]) / v[0]); }, 0, {0}, 0);
  expect_slope([](auto v) { return sqrt(select(v[0] > 0, v[0], 0.0)); }, 0, {-1}, 0);
  expect_slope([](auto v) { return sqrt(max(v[0], 0)); }, 0, {-1}, 0);
  expect_slope([](auto v) { return min(2 * v[0], 1 / v[0]); }, 0, {0}, 2);
  expect_slope([](auto v) { return max(2 * v[0], log(v[0])); }, 0, {0}, 2);
  expect_slope([](auto v) { return fmin(2 * v[0], sqrt(v[0])); }, 0, {-1}, 2);

  const auto guarded = [](auto v) { return select(v[0] > 0, log(v[0]) * sqrt(v[0]), v[0] * v[0]); };
  expect_slope([&](auto v) { return gradient(guarded, v)[0]; }, 0, {-1}, 2);
}

TEST_F(Derivatives, OfATermThatIsAlwaysZeroAreZero) {
  expect_slope([](auto v) { return v[0] + sqrt(0 * v[0] * v[0]); }, 0, {2}, 1);
  expect_slope([](auto v) { return cbrt((0 * v[0] - v[1] * 0 / v[0]) * v[1]); }, 1, {2, 3}, 0);
}

TEST_F(Derivatives, OfAPowerAreFiniteAtZeroWhereTheTrueOnesAre) {
  const auto power = [](auto v) { return pow(v[0], v[1]); };
  expect_slope(power, 0, {0, 0}, 0);
  expect_slope(power, 0, {0, 1}, 1);
  expect_slope(power, 0, {0, 2.5}, 0);
  expect_slope(power, 1, {0, 2.5}, 0);
  expect_slope(power, 0, {-2, 3}, 12);
  const auto slope = [&](auto v) { return gradient(power, v)[0]; };
  expect_slope(slope, 0, {0, 1}, 0);
  expect_slope(slope, 0, {0, 2}, 2);
}

TEST_F(Derivatives, OfAFunctionOfADistanceVanishWherePointsMeet) {
  const Point origin{0, 0, 0};
  expect_slope([](auto v) { return norm(v); }, 0, origin, 0);
  expect_slope([](auto v) { return exp(-norm(v)) * (1 + norm(v)); }, 1, origin, 0);
  expect_slope([](auto v) { return pow(norm(v), 3); }, 2, origin, 0);
  expect_slope([](auto v) { return pow(norm2(v), 1.5); }, 2, origin, 0);
  expect_slope([](auto v) { return hypot(v[0], v[1], v[2]); }, 0, origin, 0);
  const auto bell = [](auto v) { return exp(-square(norm(v))); };
  expect_slope([&](auto v) { return gradient(bell, v)[0]; }, 0, origin, -2);
}

TEST_F(Derivatives, StayRightInFloatWhereAPartOverflows) {
  using Function = std::function<Real(Real)>;
  const std::vector<Function> functions{[](Real x) { return 1 / (1 + exp(x)); },
                                        [](Real x) { return x / (1 + exp(x)); },
                                        [](Real x) { return 1 - 2 / (exp(x) + 1); },
                                        [](Real x) { return 1 / (1 + 1 / exp(-x)); },
                                        [](Real x) { return 1 / square(cosh(x)); },
                                        [](Real x) { return pow(x, 3) / expm1(x); },
                                        [](Real x) { return pow(1 + exp(x), -0.7); },
                                        [](Real x) { return 1 / sqrt(1 + exp(x)); },
                                        [](Real x) { return 1 / (1 + pow(Real(2), x)); },
                                        [](Real x) { return exp(-exp(x)); },
                                        [](Real x) { return tanh(x); },
                                        [](Real x) { return x * tanh(log1p(exp(x))); },
                                        [](Real x) { return 1 / (1 + pow(100 * x, 16)); }};
  for (std::size_t n = 0; n < functions.size(); ++n) {
    // With this factor the slope of exp overflows before its value does.
    const auto function = [&](const Vec<Real, 3>& v) { return functions[n](64 * v[0]); };
    std::vector<Real> derivatives;
    for (const std::size_t mode : {0, 1}) {
      const auto slope = [&](const Vec<Real, 3>& v) { return slopes_at(function, v, 0)[mode]; };
      derivatives.push_back(slope(inputs));
      for (const Real second : slopes(slope, 0)) derivatives.push_back(second);
    }
    for (const double x : {30.0, 60.0, 82.0, 86.0, 88.5, 100.0, 300.0}) {
      for (std::size_t k = 0; k < derivatives.size(); ++k) {
        // Double does not overflow here. Its values are 64, or below 1e-3.
        const double exact = evaluate(derivatives[k], {x / 64});
        EXPECT_NEAR(evaluate(node_of(derivatives[k]), {x / 64}, Precision::f32), exact,
                    1e-4 * std::abs(exact) + 1e-12)
            << "function " << n << ", derivative " << k << ", at " << x;
      }
    }
  }
  expect_slope([](auto v) { return 1 / (1 + exp(v[0])); }, 0, {1000}, 0);
  expect_slope([](auto v) { return 1 / (1 + exp(v[0])); }, 0, {600}, -std::exp(-600));
  expect_slope([](auto v) { return 1 / (1 + v[0] * exp(v[1])); }, 0, {1, 1000}, 0);
  expect_slope([](auto v) { return log1p(exp(v[0])); }, 0, {1000}, 1);
  expect_slope([](auto v) { return exp(-1 / square(v[0])); }, 0, {0}, 0);
}

TEST_F(Derivatives, DoNotTakeAPoleForAnOverflow) {
  // Neither is flat at 0, so 0 would be wrong.
  const auto saturation = [](auto v) { return 1 / (exp(v[0]) + 1 / v[0]); };
  const auto logistic = [](auto v) { return 1 / (1 + exp(-log(v[0]))); };
  for (const Real slope : slopes(saturation, 0)) EXPECT_TRUE(std::isnan(evaluate(slope, {0})));
  for (const Real slope : slopes(logistic, 0)) EXPECT_TRUE(std::isnan(evaluate(slope, {0})));
}

TEST_F(Derivatives, OfCommonKernelsHaveNoGuards) {
  const auto kernels = [](const Vec<Real, 3>& v) {
    const Real r2 = norm2(v) + 0.01;
    return exp(-r2 / 3) + exp(-sqrt(r2)) / sqrt(r2) + 1 / pow(r2, 6) - 1 / pow(r2, 3);
  };
  const auto selects = [&](Real root) {
    return std::ranges::count(graph.reachable(Nodes{node_of(root)}), Op::select,
                              [&](NodeId id) { return graph[id].op; });
  };
  // The one is for the root of a sum of squares at 0.
  for (const Real slope : slopes(kernels, 0)) EXPECT_EQ(selects(slope), 1);
}

TEST_F(Derivatives, OfSmoothFunctionsAreRightWhereTheirPartsHaveKinks) {
  expect_slope([](auto v) { return max(v[0], 0) + min(v[0], 0); }, 0, {0}, 1);
  expect_slope([](auto v) { return max(v[0], 0) + log1p(exp(-fabs(v[0]))); }, 0, {0}, 0.5);
  expect_slope([](auto v) { return sqrt(max(norm2(v), 0)); }, 0, {0, 0, 0}, 0);
  const auto parabola = [](auto v) { return square(fabs(v[0])); };
  expect_slope([&](auto v) { return gradient(parabola, v)[0]; }, 0, {0}, 2);
  const auto power = [](auto v) { return pow(v[0], v[1]); };
  expect_slope([&](auto v) { return gradient(power, v)[0]; }, 1, {4, 0}, 0.25);
  const auto bowl = [](auto v) { return square(hypot(v[0], v[1])); };
  for (const Real second : slopes([&](auto v) { return gradient(bowl, v)[0]; }, 0)) {
    EXPECT_NE(evaluate(second, {0, 0, 0}), 0);
  }
}

TEST_F(Derivatives, KeepTheirDigitsInTheTails) {
  expect_slope([](auto v) { return tanh(v[0]); }, 0, {30}, 4 * std::exp(-60));
  expect_slope([](auto v) { return expm1(v[0]); }, 0, {-50}, std::exp(-50));
  // The terms of digamma's sum are as large as 2.4, and each of a dozen is rounded.
  const Real digamma = derivative([](Real x) { return lgamma(x); }, inputs[0]);
  EXPECT_NEAR(evaluate(digamma, {1}), -std::numbers::egamma, 12 * DBL_EPSILON);
}

}  // namespace
}  // namespace inlace::ir
