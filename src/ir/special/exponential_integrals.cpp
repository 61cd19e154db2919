// The exponential, sine and cosine integrals.

#include "ir/special/rows.hpp"

namespace inlace::ir::special {
namespace {

using std::numbers::egamma;

/// Where the continued fraction takes over from the power series.
constexpr double fraction_from = 1.5;

/// exp(z) E_n(z), by the even part of DLMF 8.19.17, from its last link to its first.
template <class T>
T scaled_integral(Real count, Real n, T z, Variables variables, T& tail) {
  repeat(count, variables, [&](Real turn) {
    const Real k = count + 1 - turn;
    tail = k * (n + k - 1) / (z + (n + 2 * k) - tail);
  });
  return 1 / (z + n - tail);
}

Real far_integral(Bool is_needed, Real n, Real x, Precision precision) {
  const Real count = ceil(by(precision, 20, 96) / max(x, fraction_from)) + by(precision, 4, 8);
  Real tail = 0;
  return exp(-x) * scaled_integral(select(is_needed, count, 0.0), n, x, {&tail}, tail);
}

/// DLMF 6.6.2.
Real near_e1(Real x, Precision precision) {
  const auto ratio = [](double k) { return -k / ((k + 1) * (k + 1)); };
  return x * power_series(x, by(precision, 11, 19), ratio) - egamma - log(x);
}

Real first_integral(Real x, Precision precision) {
  const Bool is_far = x > fraction_from;
  return select(is_far, far_integral(is_far, 1, x, precision), near_e1(x, precision));
}

Real nth_integral(Real order, Real x, Precision precision) {
  const Real n = trunc(order);
  // For a large n the continued fraction converges at any x.
  const Bool is_far = x > fraction_from || n > 20;
  Real near = near_e1(x, precision);
  repeat(select(is_far, 0.0, n - 1), {&near}, [&](Real k) { near = (exp(-x) - x * near) / k; });
  const Real value =
      select(n == 0, exp(-x) / x, select(is_far, far_integral(is_far, n, x, precision), near));
  return select(n >= 0 && x >= 0, select(x == 0, 1 / max(n - 1, 0), value), NAN);
}

/// DLMF 6.6.1 and 6.12.2.
Real integral_ei(Real x, Precision precision) {
  const Bool is_far = x > by(precision, 20, 42);
  Real term = 1;
  Real sum = 0;
  iterate(x > 0, {&term, &sum}, [&](Real k) {
    term *= select(is_far, k, x) / select(is_far, x, k);
    sum += select(is_far, term, term / k);
    return term > epsilon_of(precision) / 8 * select(is_far, 1.0, sum) && !(is_far && k > x);
  });
  return select(x <= 0, -first_integral(-x, precision),
                select(is_far, times_exp((1 + sum) / x, x), egamma + log(x) + sum));
}

/// DLMF 6.6.5 and 6.6.6, and beyond 4 the parts of E_1(ix).
template <bool IsSine>
Real circular_integral(Real x, Precision precision) {
  const Real size = fabs(x);
  const Bool is_far = size > 4;
  const Real count = ceil(by(precision, 40, 180) / size) + by(precision, 3, 5);
  Complex tail(0, 0);
  const Complex far =
      polar(1, -select(isinf(x), 0.0, size)) *
      scaled_integral(select(is_far, count, 0.0), 1, Complex(0, size), {&tail.re, &tail.im}, tail);
  const Real series = power_series(x * x, by(precision, 9, 15), [](double k) {
    const double n = 2 * k + (IsSine ? 1 : 2);
    return -(n - 2) / (n * n * (n - 1));
  });
  return IsSine ? select(is_far, odd_in(x, pi / 2 + far.im), x * series)
                : select(is_far, -far.re, egamma + log(size) - x * x / 4 * series);
}

/// Both have slopes of at most 1 / |x|, and stay within that of their limits: DLMF 6.12(ii).
template <bool IsSine>
bounds::Bound circular_rule(Ranges x) {
  const double slope = 1 / x.a.range.smallest();
  return bounds::oscillating(x, {.is_singular = !IsSine,
                                 .calm_until = IsSine ? pi : pi / 2,
                                 .height = IsSine ? 1.86 : 2 * slope,
                                 .slope = IsSine ? std::min(slope, 1.0) : slope});
}

}  // namespace

// clang-format off
std::vector<Operation> exponential_integrals() {
  using bounds::shaped;
  const auto decays = [](Ranges x) { return shaped(x, {.low = 0, .singular = {0}, .unit = 1}); };
  return {
    computed<first_integral>("exp1").cost(with_loops).bound(decays)
        .slopes([](Real x, Real) { return -exp(-x) / x; }),
    computed<nth_integral>("expn").cost(with_loops).bound(decays)
        .slopes([](Real n, Real x, Real y) {
      return Slopes{0, -select(n < 1, y * (1 + 1 / x), expn(n - 1, x))};
    }),
    computed<integral_ei>("expi").cost(with_loops).slopes([](Real x, Real) { return exp(x) / x; })
        .bound([](Ranges x) { return shaped(x, {.turns = {0}, .singular = {0}, .unit = 1}); }),
    computed<circular_integral<true>>("sinint").cost(with_loops).bound(circular_rule<true>)
        .slopes([](Real x, Real) { return spherical_jn(0, x); }),
    computed<circular_integral<false>>("cosint").cost(with_loops).bound(circular_rule<false>)
        .slopes([](Real x, Real) { return cos(x) / x; }),
    defined("expint", [](Real x) { return expi(x); }),
  };
}
// clang-format on

}  // namespace inlace::ir::special
