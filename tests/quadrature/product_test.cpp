#include <numbers>

#include "inlace/quadrature.hpp"
#include "near.hpp"
#include "solvers/quadrature/passes.hpp"
#include "support/every_device.hpp"
#include "support/refusal.hpp"

namespace inlace {
namespace {

using math::Real;
using std::numbers::pi;

class Product : public EveryDevice {};
INLACE_ON_EVERY_DEVICE(Product);

TEST_P(Product, MatsubaraSumsHaveTheirClosedForms) {
  const auto terms = [](auto w, auto temperature, auto energy, auto mu) {
    const auto boson = 1 / (w * w + energy * energy);
    const math::Complex shifted(w + pi * temperature, mu);
    return std::tuple(math::Vec{boson, boson * boson, exp(-w * w / (energy * energy))},
                      1 / (shifted * shifted + energy * energy));
  };
  const auto temperature = [](auto t, auto... /*others*/) { return t; };
  const auto [bosons, fermion] =
      quadrature(options(), terms, axes(matsubara_sum(38, temperature)), 0.1, 0.7, 0.3).value();
  EXPECT_THAT(bosons[0], relatively_near(0.7155895917903168, 1e-14));
  EXPECT_THAT(bosons[1], relatively_near(0.7395153722404229, 1e-14));
  EXPECT_THAT(bosons[2], relatively_near(0.1974682440410868, 1e-14));
  EXPECT_THAT(fermion.real(), relatively_near(0.7014059944065757, 1e-14));
  EXPECT_NEAR(fermion.imag(), 0, 1e-14);
}

// As a generated flow: far more than a GPU compiles in one piece, of monomials that return much
// later, with branches between them and a wide table of what varies with y alone.
TEST_P(Product, ALongFunctionIsCutIntoPieces) {
  const auto term = [](auto x, auto y, auto p) {
    using T = decltype(x);
    std::vector<T> waves;
    std::vector<T> powers{x + p * y};
    for (int k = 1; k <= 40; ++k) {
      waves.push_back(math::sin(k * y));
      powers.push_back(powers.back() * (0.9 + p * x / (8 * k)) + 0.01 * y);
    }
    T sum = 0;
    for (int k = 0; k < 2500; ++k) {
      sum += (waves[k % 40] + 1e-3 * k * powers[k % 37]) * (powers[k % 41] * powers[k * k % 29]);
      if (k % 300 == 0)
        sum += math::select(x < 0.1 + k / 3000.0, math::exp(-powers[k % 31]) / (1 + x), y);
    }
    return sum;
  };
  const Rule rule = Rule::legendre(37);
  const std::vector<double> p = [] {
    std::vector<double> values(70);
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = 0.01 * k;
    return values;
  }();
  const std::vector<double> sums =
      quadrature(options(), term, axes(over(rule, 0, 1), over(rule, 0, 1)), p).value();
  for (const std::size_t row : {0, 33, 69}) {
    double exact = 0;
    for (std::size_t i = 0; i < rule.size(); ++i) {
      for (std::size_t j = 0; j < rule.size(); ++j) {
        exact +=
            rule.weights()[i] * rule.weights()[j] * term(rule.nodes()[i], rule.nodes()[j], p[row]);
      }
    }
    EXPECT_THAT(sums[row], relatively_near(exact, 1e-12));
  }
}

// Over the triangle 0 < y < x < b, x y exp(a) gives exp(a) b^4 / 8, whatever the sign of b.
TEST_P(Product, LimitsFollowEarlierVariablesAndAreDifferentiated) {
  const auto triangle =
      axes(over(Rule::legendre(3), 0, [](auto /*a*/, auto b) { return b; }),
           over(Rule::legendre(5), 0, [](auto x, auto... /*a, b*/) { return x; }));
  const auto term = [](auto x, auto y, auto a, auto /*b*/) { return x * y * exp(a); };
  const auto plan = quadrature(options(), term, triangle, 0.0, std::vector<double>())
                        .plan(WithDerivatives<2, 0, 1>());
  const std::vector<double> b{1.5, -2, 0, 0.25, 3};
  for (const double a : {0.0, 0.5}) {
    const auto [value, by_a, by_b, by_aa, by_ab, by_bb] = plan(a, b);
    for (std::size_t i = 0; i < b.size(); ++i) {
      const double factor = std::exp(a) * b[i] * b[i];
      for (const double found : {value[i], by_a[i], by_aa[i]}) {
        EXPECT_THAT(found, relatively_near(factor * b[i] * b[i] / 8, 1e-14));
      }
      EXPECT_THAT(by_b[i], relatively_near(factor * b[i] / 2, 1e-14));
      EXPECT_THAT(by_ab[i], relatively_near(factor * b[i] / 2, 1e-14));
      EXPECT_THAT(by_bb[i], relatively_near(factor * 1.5, 1e-14));
    }
  }
  EXPECT_TRUE(std::get<0>(plan(0.0, std::vector<double>())).empty());
}

TEST_P(Product, ErrorsCoverTheTruthInFloatOnTheDevice) {
  const auto upper = [](auto power) { return select(power < -1, 0.0, 1.0); };
  const std::vector<float> powers{0.5, -0.25, 3, -2};
  const auto [values, errors] =
      quadrature([](auto x, auto power) { return pow(x, power); },
                 axes(over(Rule::legendre(9), 0, upper)), Array(device(), powers))
          .with_error();
  const std::vector<float> value = values.to_host();
  const std::vector<float> error = errors.to_host();
  for (std::size_t i = 0; i < 3; ++i) {
    const double missed = std::abs(value[i] - 1 / (powers[i] + 1.0));
    EXPECT_LE(missed, error[i]) << powers[i];
    EXPECT_LE(error[i], 20 * missed + 1e-6) << powers[i];
  }
  EXPECT_EQ(value[3], 0) << "equal limits, at a pole";
}

// Each factor is expensive and varies with another subset of the row and the axes.
const auto layered = [](auto x, auto y, auto z, auto a) {
  const auto deep = [](auto u) { return math::exp(math::sin(math::log(2 + u * u))); };
  const auto outer = deep(a * x);
  return deep(outer + y) * z + deep(outer * y) * z * z + deep(outer - y) * (z + 1) +
         deep(a + z) * x + deep(x * y * z) * a + outer * z * y;
};

TEST_P(Product, TablesAndPiecesGiveThePlainSum) {
  const std::array rules{Rule::legendre(13), Rule::trapezoid(22), Rule::periodic(7)};
  // The larger batch needs two pieces, which overlap by a row.
  constexpr std::size_t many = 10'001;
  std::vector<double> a(many);
  for (std::size_t i = 0; i < many; ++i) a[i] = std::sin(static_cast<double>(i));
  const auto plan =
      quadrature(options(), layered, axes(over(rules[0]), over(rules[1]), over(rules[2])), a)
          .plan();
  for (const std::size_t rows : {many, std::size_t{1}, std::size_t{37}}) {
    if (rows != many && GetParam() == "opencl" && !device().info().is_gpu) continue;
    const std::vector<double> sums = plan(std::span(a).first(rows));
    for (const std::size_t i :
         {std::size_t{0}, rows / 3, rows / 2, (rows / 2 + 1) % rows, rows - 1}) {
      long double expected = 0;
      for (std::size_t j = 0; j < 13 * 23 * 7; ++j) {
        const std::array at{j / (23 * 7), j / 7 % 23, j % 7};
        expected += rules[0].weights()[at[0]] * rules[1].weights()[at[1]] *
                    rules[2].weights()[at[2]] *
                    layered(rules[0].nodes()[at[0]], rules[1].nodes()[at[1]],
                            rules[2].nodes()[at[2]], a[i]);
      }
      EXPECT_THAT(sums[i], relatively_near(static_cast<double>(expected), 1e-13))
          << "row " << i << " of " << rows;
    }
  }
}

TEST(Tabulation, TakesWhatPaysAndNoMore) {
  const auto constant = [](double value) { return [=](auto, auto) { return Real(value); }; };
  const dynamic::Axis axis{Rule::legendre(2), constant(0), constant(1)};
  const auto integrand = [](std::span<const Real> x, std::span<const dynamic::Values> arguments) {
    return std::vector<dynamic::Values>{{layered(x[0], x[1], x[2], Real(arguments[0][0]))}};
  };
  const product_rule::Traced traced = product_rule::trace(
      {integrand, {axis, axis, axis}}, std::array{dynamic::Argument{dynamic::Role::row}}, {});
  const auto tables = [&](Language language, const product_rule::Extent& extent) {
    return product_rule::tabulate(traced.job.graph, traced.job.fold->add, extent, {language})
        .tables;
  };
  const ir::Dependence row_and_x = product_rule::on_row | product_rule::on_rule_axis(0);
  const ir::Dependence with_y = row_and_x | product_rule::on_rule_axis(1);
  for (const Language language : {Language::llvm, Language::cuda}) {
    const auto large = tables(language, {4096, {13, 23, 7}});
    ASSERT_TRUE(large.contains(with_y));
    EXPECT_GT(10'001 * 13 * 23 * large.at(with_y).values.size() * sizeof(double),
              product_rule::most_table_bytes);
    EXPECT_TRUE(large.contains(row_and_x));
    EXPECT_TRUE(tables(language, {1, {3, 3, 3}}).empty());
  }
}

TEST(Axes, TakeEveryKindOfRule) {
  const auto integral = [](auto function, auto axis) {
    return quadrature({.device = "cpu"}, function, axes(axis)).value();
  };
  const auto propagator = [](auto q) { return 1 / (1 + 4 * square(sin(q / 2))); };
  EXPECT_NEAR(integral(propagator, lattice_sum(16, 1.0)), 0.4472137791, 1e-10);
  const auto identity = [](auto x) { return x; };
  EXPECT_DOUBLE_EQ(integral(identity, over(Rule({-3, 7}, {2, 0.5}))), -2.5);
  // (3 - x)^2 (x - 1) x from 1 to 3, and with the limits and the exponents swapped.
  EXPECT_THAT(integral(identity, over(Rule::jacobi(2, 2, 1), 1, 3)), relatively_near(2.4, 1e-15));
  EXPECT_THAT(integral(identity, over(Rule::jacobi(2, 1, 2), 3, 1)), relatively_near(-2.4, 1e-15));
}

TEST(Axes, RefuseWhatHasNoSum) {
  const Options cpu{.device = "cpu"};
  const auto first = [](auto x, auto... /*others*/) { return x; };
  const auto unit = over(Rule::legendre(2));
  EXPECT_THAT([&] { quadrature(cpu, first, axes(unit, over(unit.rule, 0, INFINITY))).value(); },
              refuses("a limit of axis 2 is inf"));
  const auto fine = over(Rule::periodic(2000));
  EXPECT_THAT([&] { quadrature(cpu, first, axes(fine, fine, fine)).value(); },
              refuses("8e+09 nodes"));
  EXPECT_THAT(([&] { quadrature(cpu, first, axes(unit), 3).with_derivatives<1, 0>(); }),
              refuses("argument 1 is not"));
  EXPECT_THAT(
      [&] {
        quadrature(cpu, first, axes(over(Rule({0, 1}, {1, 1})))).with_error();
      },
      refuses("needs a coarser rule"));
  EXPECT_THAT(
      [&] {
        quadrature(cpu, first, axes(unit), std::vector{1.0}, std::vector{1.0, 2.0}).value();
      },
      refuses("mismatched lengths"));
}

}  // namespace
}  // namespace inlace
