// The Bessel functions of real order. The order is split into mu + n with |mu| <= 1/2. The two
// methods of N. M. Temme, J. Comput. Phys. 19 (1975) 324, give Y and K at mu and mu + 1, and the
// recurrence in the order does the rest. No step tests mu, so that each can be differentiated by
// it.

#include "ir/special/bessel.hpp"

#include <cmath>

#include "ir/special/coefficients.hpp"
#include "ir/special/rows.hpp"

namespace inlace::ir::special {
namespace {

/// The sign by which the modified functions differ, in their series and recurrences.
constexpr double ordinary = -1;
constexpr double modified = 1;

struct Order {
  explicit Order(Real order) : mu(order - rint(order)), n(rint(order)) {}
  Order(Real fraction, Real whole) : mu(fraction), n(whole) {}
  Real value() const { return mu + n; }

  Real mu;
  Real n;
};

Real turns_if(Bool is_needed, Real count) { return select(is_needed, count, 0.0); }

/// 1 / gamma(1 + mu)
Real reciprocal_gamma(Real mu, Precision precision) { return 1 + mu * rgamma_near(mu, precision); }

/// sinh(x) / x by x^2, which is below 1, or sin(x) / x by -x^2.
Real sinhc_of_square(Real square, Precision precision) {
  return power_series(square, by(precision, 4, 8),
                      [](double k) { return 1 / (2 * k * (2 * k + 1)); });
}

/// Y or K up to about 4 or 2, for x > 0.
Neighbours<Real> temme_series(Bool is_needed, Real mu, Real x, double sign, Precision precision) {
  const Real above = rgamma_near(mu, precision);
  const Real below = rgamma_near(-mu, precision);
  const Real d = std::numbers::ln2 - log(x);
  const Real e = mu * d;
  const Real growth = exp(e);
  const Real sinhc =
      select(fabs(e) < 1, sinhc_of_square(e * e, precision), (growth - 1 / growth) / (2 * e));
  Real p = 0.5 * growth / (1 + mu * above);
  Real q = 0.5 / growth / (1 - mu * below);
  Real f =
      (-(above + below) * (growth + 1 / growth) / 4 + (1 + mu * (above - below) / 2) * sinhc * d) /
      ((1 + mu * above) * (1 - mu * below));
  const Real r = pi * pi / 2 * mu * square(sinhc_of_square(-square(pi / 2 * mu), precision));
  const auto term = [&] { return sign == modified ? f : f + r * q; };

  Real lower = term();
  Real upper = p;
  Real power = 1;
  const double count = sign == modified ? by(precision, 7, 13) : by(precision, 10, 16);
  repeat(turns_if(is_needed, count), {&p, &q, &f, &power, &lower, &upper}, [&](Real k) {
    f = (k * f + p + q) / (k * k - mu * mu);
    p /= k - mu;
    q /= k + mu;
    power *= sign / 4 * x * x / k;
    lower += power * term();
    upper += power * (p - k * term());
  });
  const double factor = sign == modified ? 1 : -2 / pi;
  return {factor * lower, 2 * factor * upper / x};
}

/// It runs the recurrence of U(mu + 1/2 + k, 2 mu + 1, 2z) downward, and normalises by a sum.
template <class T>
Neighbours<T> temme_amplitudes(Real count, Real mu, T z, Variables variables, T& ratio, T& sum) {
  const auto link = [&](Real k) { return square(k - 0.5) - mu * mu; };
  const auto inverse = [](T w) {
    if constexpr (std::is_same_v<T, Real>) {
      return 1 / w;
    } else {
      return conj(w) * (1 / norm2(w));
    }
  };
  if (literal_of(link(1)) != 0) {
    repeat(count, variables, [&](Real turn) {
      const Real k = count + 1 - turn;
      ratio = inverse(2 * (k + z) - link(k + 1) * ratio);
      sum = link(k) / k * ratio * (1 + sum);
    });
  }
  const T lower = inverse(1 + sum);
  return {lower, lower * (1 + (mu + 0.5 - link(1) * ratio) / z)};
}

/// The amplitudes are 1 from here on, and a float holds its square.
constexpr double flat_from = 1e18;

/// From mu up to mu + n, the direction in which Y and K grow.
Neighbours<Real> recur_upward(Bool is_needed, Neighbours<Real> values, Order order, Real x,
                              double sign) {
  repeat(turns_if(is_needed, order.n), {&values.lower, &values.upper}, [&](Real k) {
    const auto [lower, upper] = values;
    values = {upper, select(isinf(upper), upper, (order.mu + k) * (2 / x) * upper + sign * lower)};
  });
  return values;
}

/// `start` (x/2)^n gamma(1 + mu) / gamma(1 + mu + n), times the power series of J or I.
Real ascending_series(Bool is_needed, Real start, Order order, Real x, double sign,
                      Precision precision) {
  repeat(turns_if(is_needed, order.n), {&start}, [&](Real k) { start *= x / 2 / (order.mu + k); });
  Real term = 1;
  Real sum = 1;
  iterate(is_needed, {&term, &sum}, [&](Real k) {
    term *= sign / 4 * x * x / (k * (order.value() + k));
    sum += term;
    return fabs(term) > epsilon_of(precision) / 16 * (sign == modified ? sum : Real(1));
  });
  return start * sum;
}

/// J or I by that series.
Real near_zero(Bool is_needed, Order order, Real x, double sign, Precision precision) {
  const Real start = pow(x, order.mu) * exp2(-order.mu) * reciprocal_gamma(order.mu, precision);
  return select(x == 0, Real(order.value() == 0),
                ascending_series(is_needed, start, order, x, sign, precision));
}

/// J + i Y at mu and mu + 1.
Neighbours<Complex> hankel(Bool is_needed, Real mu, Real x, Precision precision) {
  const auto [lower, upper] = amplitudes_of_hankel(is_needed, mu, x, precision);
  const Real finite = select(isinf(x), 0.0, x);
  const Complex phase = polar(std::sqrt(2 / pi) / sqrt(x), finite) *
                        Complex(cos_pi(mu / 2 + 0.25), -sin_pi(mu / 2 + 0.25));
  const Complex turned = phase * upper;
  return {phase * lower, {turned.im, -turned.re}};
}

constexpr double hankel_from = 4;

Real cylinder_y(Bool is_needed, Order order, Real x, Precision precision) {
  const Bool is_near = x < hankel_from;
  const auto [lower, upper] = hankel(is_needed && !is_near, order.mu, x, precision);
  Neighbours<Real> start{lower.im, upper.im};
  // At a half the amplitudes are exact for any x.
  if (literal_of(fabs(order.mu)) != 0.5) {
    const Neighbours near = temme_series(is_needed && is_near, order.mu, x, ordinary, precision);
    start = {select(is_near, near.lower, lower.im), select(is_near, near.upper, upper.im)};
  }
  return select(x == 0, -infinity, recur_upward(is_needed, start, order, x, ordinary).lower);
}

/// Below the order J falls as the order grows. There the Wronskian gives it from Y and from the
/// ratio of its neighbours, which is found downward.
Real far_j(Bool is_needed, Order order, Real x, Precision precision) {
  const auto [lower, upper] = hankel(is_needed, order.mu, x, precision);
  const Bool oscillates = order.value() <= x;
  const Neighbours raised = recur_upward(
      is_needed, {select(oscillates, lower.re, lower.im), select(oscillates, upper.re, upper.im)},
      order, x, ordinary);
  if (literal_of(order.value()).value_or(infinity) <= hankel_from) return raised.lower;
  const Real count = ceil(by(precision, 5, 8) * (cbrt(x) + 1));
  Real ratio = 0;
  repeat(turns_if(is_needed && !oscillates, count), {&ratio},
         [&](Real turn) { ratio = 1 / ((order.value() + count + 1 - turn) * (2 / x) - ratio); });
  const Real fallen = 2 / pi / x / (raised.lower * ratio - raised.upper);
  return select(oscillates, raised.lower, select(isinf(raised.upper), 0.0, fallen));
}

Real cylinder_j(Bool is_needed, Order order, Real x, Precision precision) {
  const Bool is_near = x < hankel_from;
  return select(is_near, near_zero(is_needed && is_near, order, x, ordinary, precision),
                far_j(is_needed && !is_near, order, x, precision));
}

/// Where the hypotenuse of the order and x is at least this, Debye's expansions take over.
double debye_from(Precision precision) { return by(precision, 12, 40); }

/// I times exp(shift x), or with sign = -1, K times exp(shift x). DLMF 10.41.3, 10.41.4
/// and 10.41.9.
Real debye_expansion(Real order, Real x, double sign, double shift, Precision precision) {
  const Real radius = hypot(order, x);
  std::vector<Real> terms{1};
  std::vector<double> u{1};
  for (int k = 0; k < by(precision, 7, 13); ++k) {
    std::vector<double> next(u.size() + 1);
    for (std::size_t j = 0; j < u.size(); ++j) {
      const double power = k + 2.0 * j;
      next[j] += u[j] * (power / 2 + 1 / (8 * (power + 1)));
      next[j + 1] -= u[j] * (power / 2 + 5 / (8 * (power + 3)));
    }
    u = next;
    terms.push_back(polynomial(square(order / radius), u));
  }
  Real sum = 0;
  for (; !terms.empty(); terms.pop_back()) sum = sum * (sign / radius) + terms.back();
  Real exponent = sign * order * (order / (radius + x) - asinh(order / x));
  if (sign + shift != 0) exponent += (sign + shift) * x;
  return times_exp((sign > 0 ? 1 / std::sqrt(2 * pi) : std::sqrt(pi / 2)) * sum / sqrt(radius),
                   exponent);
}

/// K times exp(shift x).
Real modified_k(Bool is_needed, Real order, Real x, double shift, Precision precision) {
  const Bool is_large = square(order) + square(x) >= std::pow(debye_from(precision), 2);
  const Bool recurs = is_needed && !is_large;
  const Order parts(order);
  const Bool is_near = literal_of(fabs(parts.mu)) == 0.5 ? Bool(false) : x < 2;
  const Neighbours near = temme_series(recurs && is_near, parts.mu, x, modified, precision);
  const Neighbours far = amplitudes_of_k(recurs && !is_near, parts.mu, x, precision);
  const Neighbours<Real> start{select(is_near, near.lower, far.lower),
                               select(is_near, near.upper, far.upper)};
  const Real factor = select(is_near, 1.0, std::sqrt(pi / 2) / sqrt(x)) *
                      exp(select(is_near, shift, shift - 1) * x);
  const Real moderate =
      recur_upward(recurs, {factor * start.lower, factor * start.upper}, parts, x, modified).lower;
  return select(x == 0, infinity,
                select(is_large, debye_expansion(order, x, -1, shift, precision), moderate));
}

/// In which a factor of exactly zero beats infinity.
Real weighted(Real factor, Real value) {
  return select(factor == 0 && isinf(value), 0.0, factor * value);
}

/// J and I of a whole order go on to negative x.
Real continued(Real order, Real x, Real value) { return select(x < 0, parity(order), 1.0) * value; }

/// 0 or 1, if the order is known to be that.
std::optional<int> first_order(Real order) {
  const std::optional<double> known = literal_of(order);
  return known == 0 || known == 1 ? std::optional(static_cast<int>(*known)) : std::nullopt;
}

// DLMF 10.4.7 and 10.4.8 reflect the order.
Real bessel_j(Real order, Real x, Precision precision) {
  if (const std::optional<int> n = first_order(order)) return first_j(*n, x, precision);
  const Real size = folded(order);
  const Bool is_in_range = size <= most_turns;
  const Real j = cylinder_j(is_in_range, Order(size), fabs(x), precision);
  const Real y = cylinder_y(is_in_range && order < 0, Order(size), fabs(x), precision);
  const Real value = select(order < 0, cos_pi(size) * j - weighted(sin_pi(size), y), j);
  return select(is_in_range, continued(order, x, value), NAN);
}

Real bessel_y(Real order, Real x, Precision precision) {
  if (const std::optional<int> n = first_order(order)) return first_y(*n, x, precision);
  const Real size = folded(order);
  const Bool is_in_range = size <= most_turns && x >= 0;
  const Real j = cylinder_j(is_in_range && order < 0, Order(size), x, precision);
  const Real y = cylinder_y(is_in_range, Order(size), x, precision);
  const Real value = select(order < 0, sin_pi(size) * j + weighted(cos_pi(size), y), y);
  return select(is_in_range, value, NAN);
}

// DLMF 10.27.2 reflects the order.
template <Scaling S>
Real bessel_i(Real order, Real x, Precision precision) {
  if (const std::optional<int> n = first_order(order)) return first_i(*n, x, S, precision);
  const Real size = folded(order);
  const Real i = modified_i(true, size, fabs(x), S, precision);
  const Real k = modified_k(order < 0, size, fabs(x), S == Scaling::scaled ? -1 : 0, precision);
  return continued(order, x, select(order < 0, i + weighted(2 / pi * sin_pi(size), k), i));
}

template <Scaling S>
Real bessel_k(Real order, Real x, Precision precision) {
  if (const std::optional<int> n = first_order(order)) return first_k(*n, x, S, precision);
  return select(x >= 0 && !isnan(order),
                modified_k(x >= 0, folded(order), x, S == Scaling::scaled ? 1 : 0, precision), NAN);
}

Real to_spherical(Real x) { return std::sqrt(pi / 2) / sqrt(fabs(x)); }

/// j or i, whose series need no root.
template <bool IsModified>
Real regular_spherical(Real n, Real x, Precision precision) {
  const Order order(0.5, natural(n));
  const Real size = fabs(x);
  const Bool is_in_range = order.n <= most_turns;
  const Bool is_near = size < hankel_from;
  const Bool is_far = is_in_range && !is_near;
  const Real near = ascending_series(is_in_range && is_near, 1, order, size,
                                     IsModified ? modified : ordinary, precision);
  const Real far = to_spherical(size) *
                   (IsModified ? modified_i(is_far, order.value(), size, Scaling::plain, precision)
                               : far_j(is_far, order, size, precision));
  return select(is_in_range, continued(n, x, select(is_near, near, far)), NAN);
}

Real spherical_y(Real n, Real x, Precision precision) {
  const Order order(0.5, natural(n));
  const Bool is_in_range = order.n <= most_turns;
  const Real value = to_spherical(x) * cylinder_y(is_in_range, order, fabs(x), precision);
  return select(is_in_range, continued(n + 1, x, value), NAN);
}

Real spherical_k(Real n, Real x, Precision precision) {
  return to_spherical(x) * bessel_k<Scaling::plain>(natural(n) + 0.5, x, precision);
}

/// DLMF 10.51.2 and 10.51.5, without a division by x.
Slopes spherical_slopes(std::string_view name, Real n, Real x, double below, double above) {
  const Real lower = select(n == 0, 0.0, n * call(name, max(n - 1, 0), x));
  return {0, (below * lower + above * (n + 1) * call(name, n + 1, x)) / (2 * n + 1)};
}

double on_host(std::string_view name, double order, double x) {
  return find_operation(name)->evaluate({Value::of(order), Value::of(x)}, Precision::f64).real();
}

/// That of J + i Y falls as x grows, and grows with the order: DLMF 10.9.30.
double modulus(double order, double x) {
  const double exact = std::hypot(on_host("jv", order, x), on_host("yv", order, x));
  return std::isnan(exact) ? infinity : exact;
}

bounds::Bound spherical_wave(Ranges x, bool is_bounded) {
  const double order = x.a.range.low + 0.5;
  const double least = x.b.range.smallest();
  const auto envelope = [&](double of_order) {
    const double height =
        least > 0 ? std::sqrt(pi / 2 / least) * modulus(of_order, least) : infinity;
    return is_bounded ? std::min(height, 1.0) : height;
  };
  return bounds::oscillating(x, {.is_singular = !is_bounded,
                                 .calm_until = order,
                                 .height = envelope(order),
                                 .slope = envelope(order + 1)});
}

/// Of I with an order that is not negative.
bounds::Bound growing(Ranges x) {
  const double order = x.a.range.low;
  if (order < 0) return bounds::opaque_like(x.a + x.b);
  if (order == std::trunc(order)) return bounds::shaped(x, {.turns = {0}, .unit = 1});
  return bounds::shaped(x, {.low = 0, .singular = {0}, .unit = 1});
}

}  // namespace

Neighbours<Real> amplitudes_of_k(Bool is_needed, Real mu, Real x, Precision precision) {
  const Real count = ceil(by(precision, 32, 170) / x) + by(precision, 4, 9);
  Real ratio = 0;
  Real sum = 0;
  return temme_amplitudes(turns_if(is_needed, count), mu, min(x, flat_from), {&ratio, &sum}, ratio,
                          sum);
}

Neighbours<Complex> amplitudes_of_hankel(Bool is_needed, Real mu, Real x, Precision precision) {
  const Real count = ceil(by(precision, 56, 300) / x) + by(precision, 4, 7);
  Complex ratio(0, 0);
  Complex sum(0, 0);
  return temme_amplitudes(turns_if(is_needed, count), mu, Complex(0, -min(x, flat_from)),
                          {&ratio.re, &ratio.im, &sum.re, &sum.im}, ratio, sum);
}

Real modified_i(Bool is_needed, Real order, Real x, Scaling scaling, Precision precision) {
  const Bool is_large = square(order) + square(x) >= std::pow(debye_from(precision), 2);
  const Real moderate = near_zero(is_needed && !is_large, Order(order), x, modified, precision);
  const bool is_scaled = scaling == Scaling::scaled;
  return select(is_large, debye_expansion(order, x, 1, is_scaled ? -1 : 0, precision),
                is_scaled ? moderate * exp(-x) : moderate);
}

bounds::Bound cylinder_wave(const bounds::Operands& x, double order, bool is_bounded) {
  const bounds::Bound& variable = x.operation.arity == 1 ? x.a : x.b;
  if (order < 0) return bounds::opaque_like(x.a + variable);
  const double least = variable.range.smallest();
  const bool is_whole = order == std::trunc(order);
  const double cap = is_bounded ? 1 : infinity;
  // The first extremum beyond 0 lies above the order, and at 2.2 or later for J_0 and for any Y.
  return bounds::oscillating(
      x, {.is_singular = !is_bounded || !is_whole,
          .calm_until = is_bounded && order > 0 ? order : std::max(order, 2.0),
          .height = std::min(cap, modulus(order, least)),
          .slope = std::min(is_whole || order > 1 ? cap : infinity, modulus(order + 1, least))});
}

// clang-format off
std::vector<Operation> bessel_functions() {
  using enum Scaling;
  using bounds::shaped;
  const auto decays = [](Ranges x) { return shaped(x, {.low = 0, .singular = {0}, .unit = 1}); };
  return {
    // DLMF 10.6.1 and 10.29.1 give the slopes by x.
    computed<bessel_j>("jv").cost(with_loops).slopes([](Real v, Real x, Real) {
      return Slopes{call("jv_by_order", v, x), (jv(v - 1, x) - jv(v + 1, x)) / 2};
    }).bound([](Ranges x) { return cylinder_wave(x, x.a.range.low, true); }),
    computed<bessel_y>("yv").cost(with_loops).slopes([](Real v, Real x, Real y) {
      return Slopes{call("yv_by_order", v, x), v / x * y - yv(v + 1, x)};
    }).bound([](Ranges x) { return cylinder_wave(x, x.a.range.low, false); }),
    computed<bessel_i<plain>>("iv").cost(with_loops).slopes([](Real v, Real x, Real) {
      return Slopes{call("iv_by_order", v, x), (iv(v - 1, x) + iv(v + 1, x)) / 2};
    }).bound(growing),
    computed<bessel_k<plain>>("kv").cost(with_loops).slopes([](Real v, Real x, Real y) {
      return Slopes{call("kv_by_order", v, x), -folded(v) / x * y - kv(folded(v) - 1, x)};
    }).bound(decays),
    computed<bessel_i<scaled>>("ive").cost(with_loops).slopes([](Real v, Real x, Real y) {
      const Real sign = Real(x > 0) - Real(x < 0);
      return Slopes{call("ive_by_order", v, x), (ive(v - 1, x) + ive(v + 1, x)) / 2 - sign * y};
    }),
    computed<bessel_k<scaled>>("kve").cost(with_loops).slopes([](Real v, Real x, Real y) {
      return Slopes{call("kve_by_order", v, x), (1 - folded(v) / x) * y - kve(folded(v) - 1, x)};
    }).bound([](Ranges x) { return shaped(x, {.low = 0, .singular = {0}}); }),
    slope_of<bessel_j, 0>("jv_by_order"),
    slope_of<bessel_y, 0>("yv_by_order"),
    slope_of<bessel_i<plain>, 0>("iv_by_order"),
    slope_of<bessel_k<plain>, 0>("kv_by_order"),
    slope_of<bessel_i<scaled>, 0>("ive_by_order"),
    slope_of<bessel_k<scaled>, 0>("kve_by_order"),

    computed<regular_spherical<false>>("spherical_jn").cost(with_loops)
        .slopes([](Real n, Real x, Real) { return spherical_slopes("spherical_jn", n, x, 1, -1); })
        .bound([](Ranges x) { return spherical_wave(x, true); }),
    computed<spherical_y>("spherical_yn").cost(with_loops)
        .slopes([](Real n, Real x, Real) { return spherical_slopes("spherical_yn", n, x, 1, -1); })
        .bound([](Ranges x) { return spherical_wave(x, false); }),
    computed<regular_spherical<true>>("spherical_in").cost(with_loops)
        .slopes([](Real n, Real x, Real) { return spherical_slopes("spherical_in", n, x, 1, 1); })
        .bound(growing),
    computed<spherical_k>("spherical_kn").cost(with_loops)
        .slopes([](Real n, Real x, Real) { return spherical_slopes("spherical_kn", n, x, -1, -1); })
        .bound(decays),

    defined("jn", [](Real n, Real x) { return jv(trunc(n), x); }),
    defined("yn", [](Real n, Real x) { return yv(trunc(n), x); }),
    defined("kn", [](Real n, Real x) { return kv(trunc(n), x); }),
    defined("cyl_bessel_j", [](Real v, Real x) { return jv(v, x); }),
    defined("cyl_neumann", [](Real v, Real x) { return yv(v, x); }),
    defined("cyl_bessel_i", [](Real v, Real x) { return iv(v, x); }),
    defined("cyl_bessel_k", [](Real v, Real x) { return kv(v, x); }),
    defined("sph_bessel", [](Real n, Real x) { return spherical_jn(n, x); }),
    defined("sph_neumann", [](Real n, Real x) { return spherical_yn(n, x); }),
  };
}
// clang-format on

}  // namespace inlace::ir::special
