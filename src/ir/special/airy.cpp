// The Airy functions: their power series near 0, and beyond it Bessel functions of the orders 1/3
// and 2/3, as in DLMF 9.6.

#include <cmath>

#include "ir/special/bessel.hpp"
#include "ir/special/rows.hpp"

namespace inlace::ir::special {
namespace {

enum class Airy { ai, bi };

/// DLMF 9.4.1 to 9.4.4.
Real airy_series(Airy kind, bool is_derivative, Real x, Precision precision) {
  const double factor = kind == Airy::ai ? 1 : std::sqrt(3);
  const double value = factor / (std::cbrt(9) * std::tgamma(2. / 3));
  const double slope = (kind == Airy::ai ? -1 : factor) / (std::cbrt(3) * std::tgamma(1. / 3));
  const auto series = [&](double offset) {
    return power_series(x * x * x, by(precision, 10, 16),
                        [&](double k) { return 1 / (3 * k * (3 * k + offset)); });
  };
  return is_derivative ? value / 2 * x * x * series(2) + slope * series(-2)
                       : value * series(-1) + slope * x * series(1);
}

template <Airy Kind, bool IsDerivative>
Real airy(Real x, Precision precision) {
  const Real size = fabs(x);
  const Real zeta = 2. / 3 * size * sqrt(size);
  const Real height =
      std::numbers::inv_sqrtpi * (IsDerivative ? sqrt(sqrt(size)) : 1 / sqrt(sqrt(size)));

  const Bool oscillates = x < -3.3;
  const Neighbours waves = amplitudes_of_hankel(oscillates, -1. / 3, zeta, precision);
  const Complex wave = polar(height, zeta - pi / 4) * (IsDerivative ? waves.upper : waves.lower);
  Real left = (Kind == Airy::ai) == IsDerivative ? wave.im : wave.re;
  if (Kind == Airy::bi && !IsDerivative) left = -left;
  // Further out the rounding of zeta leaves nothing of the phase.
  left = select(zeta * epsilon_of(precision) < 0.01, left, NAN);

  const Bool is_far = x > 2;
  const Neighbours decays = amplitudes_of_k(is_far, -1. / 3, zeta, precision);
  Real right = select(isinf(x), 0.0,
                      height / 2 * (IsDerivative ? -decays.upper : decays.lower) * exp(-zeta));
  if (Kind == Airy::bi) {
    const Real i =
        modified_i(is_far, IsDerivative ? 2. / 3 : 1. / 3, zeta, Scaling::scaled, precision);
    right = times_exp(2 / std::sqrt(3) * (IsDerivative ? size : sqrt(size)) * i, zeta) +
            (IsDerivative ? -1 : 1) * std::sqrt(3) * right;
    right = select(isinf(zeta), zeta, right);
  }
  return select(oscillates, left,
                select(is_far, right, airy_series(Kind, IsDerivative, x, precision)));
}

/// For x > 0 all four are monotonic. Below, Ai and Bi stay within 0.72, and their derivatives
/// within 0.6 (1 - x)^(1/4): DLMF 9.8.
template <bool IsDerivative>
bounds::Bound airy_rule(Ranges x) {
  const double reach = x.a.range.largest();
  const double unit = 1 / std::sqrt(1 + reach);
  if (x.a.range.low >= 0) return bounds::shaped(x, {.unit = unit});
  const auto envelope = [&](std::string_view name, double on_the_left) {
    const Value end = Value::of(std::max(0.0, x.a.range.high));
    return std::max(on_the_left, find_operation(name)->evaluate({end}, Precision::f64).real());
  };
  const bool is_bi = x.operation.name.starts_with("airy_bi");
  const double value = envelope(is_bi ? "airy_bi" : "airy_ai", 0.72);
  const double slope = envelope(is_bi ? "airy_bip" : "airy_aip", 0.6 * std::pow(1 + reach, 0.25));
  return bounds::oscillating(x, {.height = IsDerivative ? slope : value,
                                 .slope = IsDerivative ? reach * value : slope,
                                 .unit = unit});
}

}  // namespace

// clang-format off
std::vector<Operation> airy_functions() {
  return {
    computed<airy<Airy::ai, false>>("airy_ai").cost(with_loops).bound(airy_rule<false>)
        .slopes([](Real x, Real) { return airy_aip(x); }),
    computed<airy<Airy::ai, true>>("airy_aip").cost(with_loops).bound(airy_rule<true>)
        .slopes([](Real x, Real) { return x * airy_ai(x); }),
    computed<airy<Airy::bi, false>>("airy_bi").cost(with_loops).bound(airy_rule<false>)
        .slopes([](Real x, Real) { return airy_bip(x); }),
    computed<airy<Airy::bi, true>>("airy_bip").cost(with_loops).bound(airy_rule<true>)
        .slopes([](Real x, Real) { return x * airy_bi(x); }),
  };
}
// clang-format on

}  // namespace inlace::ir::special
