// How the special functions fit in. python/tests/test_special.py compares them with mpmath.

#include "inlace/math/special.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <vector>

#include "inlace/emit.hpp"
#include "inlace/formula.hpp"
#include "inlace/interpret.hpp"
#include "inlace/map.hpp"
#include "inlace/source.hpp"
#include "support/every_device.hpp"

namespace inlace {
namespace {

using math::Real;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(SpecialFunctions, MeanWhatThoseOfTheStandardDo) {
  // The tolerance is for libstdc++, whose functions lose up to three digits.
#define EXPECT_STANDARD(call) EXPECT_NEAR(math::call / std::call, 1, 1e-12)
  EXPECT_STANDARD(cyl_bessel_j(2.5, 7.0));
  EXPECT_STANDARD(cyl_neumann(2.5, 7.0));
  EXPECT_STANDARD(cyl_bessel_i(2.5, 7.0));
  EXPECT_STANDARD(cyl_bessel_k(2.5, 7.0));
  EXPECT_STANDARD(sph_bessel(3, 1.5));
  EXPECT_STANDARD(sph_neumann(3, 1.5));
  EXPECT_STANDARD(beta(2.5, 0.5));
  EXPECT_STANDARD(expint(2.5));
  EXPECT_STANDARD(riemann_zeta(2.5));
  EXPECT_STANDARD(comp_ellint_1(0.6));
  EXPECT_STANDARD(comp_ellint_2(0.6));
  EXPECT_STANDARD(legendre(40, 0.6));
  EXPECT_STANDARD(hermite(5, 0.6));
  EXPECT_STANDARD(laguerre(5, 0.6));
  EXPECT_STANDARD(assoc_laguerre(5, 3, 0.6));
  EXPECT_STANDARD(assoc_legendre(5, 3, 0.6));
  EXPECT_STANDARD(sph_legendre(5, 3, 0.6));
#undef EXPECT_STANDARD
  static_assert(std::is_same_v<decltype(math::jv(2, 1.0F)), float>);
}

TEST(SpecialFunctions, HaveSecondDerivativesThatMatchDifferences) {
  // The error of a difference is h^2 times a fourth derivative, and 1e-15 / h.
  constexpr double h = 0x1p-18;
  for (const auto& entry : math::detail::special_functions()) {
    const std::string_view name = entry.first;
    const std::size_t arity = entry.second;
    for (std::size_t k = 0; k < arity; ++k) {
      const auto derivatives = [&](std::span<const Real> at) {
        const auto along = [&](Real x) {
          std::vector<math::Traced> operands(at.begin(), at.end());
          operands[k] = x;
          return Real(math::detail::apply(name, operands));
        };
        const auto slope = [&](Real x) { return math::derivative(along, x); };
        return std::vector{along(at[k]), slope(at[k]), math::derivative(slope, at[k])};
      };
      Interpreted function(derivatives, arity);
      int checked = 0;
      for (const double last : {-0.2, 0.6, 5.3}) {
        std::vector point{3.0, 2.0, 0.3};
        point.resize(arity - 1);
        point.push_back(last);
        const auto values_at = [&](double step) {
          std::vector moved = point;
          moved[k] += step;
          const std::span values = function(moved);
          return std::vector(values.begin(), values.end());
        };
        const std::vector here = values_at(0);
        const std::vector above = values_at(h);
        const std::vector below = values_at(-h);
        if (std::isnan(here[0])) continue;
        ++checked;
        const bool takes_whole =
            std::isnan(above[0]) || std::abs(above[0] - below[0]) > 1e-3 * std::abs(here[0]);
        for (std::size_t order = 1; order <= 2 && !takes_whole; ++order) {
          EXPECT_NEAR(here[order], (above[order - 1] - below[order - 1]) / (2 * h),
                      1e-7 * (std::abs(here[order]) + std::abs(here[0])))
              << fmt::format("derivative {} of {}({}) by operand {}", order, name,
                             fmt::join(point, ", "), k);
        }
      }
      EXPECT_GT(checked, 0) << name;
    }
  }
}

TEST(SpecialFunctions, LeaveTheirNamesToPrograms) {
  const Source source(
      "namespace own { double beta(double a, double b) { return a - b; } }\n"
      "using namespace own;\n"
      "double k1(int n, double x) { return n * x; }\n"
      "double f(double x) { double y0 = 2; return beta(x, y0) + k1(x, 1) + j0f(0); }");
  EXPECT_EQ(Formula(source.functions(), "f(7.5) + k1(2, 50)").evaluate({}), 113.5);
  EXPECT_EQ(Formula("k1 * beta + y0").evaluate(std::array{2.0, 3.0, 4.0}), 10);
  EXPECT_THAT(
      [] {
        Formula("k1(1 - x)", {"x", "k1"});
      },
      ThrowsMessage<InputError>(HasSubstr("to multiply")));
  EXPECT_THAT([] { Formula("k2(1 - x)"); }, ThrowsMessage<InputError>(HasSubstr("to multiply")));
  const auto product = [](std::span<const Real> x) { return j0(x[0] * x[1]); };
  EXPECT_THAT(emit(product, {.parameters = {"k0", "beta"}}), HasSubstr("double beta"));
}

class Special : public EveryDevice {};

TEST_P(Special, FunctionsLoopInsideLoops) {
  const Source source(
      "double f(double x) {\n"
      "  double sum = 0;\n"
      "  for (int n = 0; n < x; ++n) sum += gammainc(n + 0.5, x) * expint(x / 8);\n"
      "  return sum + erfinv(x / 50);\n"
      "}");
  std::vector<double> points(67);
  for (std::size_t k = 0; k < points.size(); ++k) points[k] = 0.3 + 0.61 * k;
  for (const Precision precision : {Precision::f32, Precision::f64}) {
    const auto found = map(options(precision), source["f"], points);
    for (std::size_t k = 0; k < points.size(); ++k) {
      const double x = points[k];
      double sum = 0;
      for (int n = 0; n < x; ++n) sum += math::gammainc(n + 0.5, x);
      // Near its zero Ei has an error of a few roundings of 1.
      EXPECT_NEAR(found[k], sum * math::expint(x / 8) + math::erfinv(x / 50),
                  (precision == Precision::f32 ? 2e-6 : 4e-15) * sum * (1 + std::exp(x / 8)));
    }
  }
}

INLACE_ON_EVERY_DEVICE(Special);

}  // namespace
}  // namespace inlace
