#include "ir/bounds/functions.hpp"

#include <numbers>

namespace inlace::ir::bounds {
namespace {

using std::numbers::pi;

template <class Function>
Bound exponential_of(const Bound& a, NodeCounts orders, const Function& function) {
  Bound result = monotonic(a, function);
  result.steepness = a.spread;
  if (function(0) == 0 && a.steepness.size > a.spread.size) result.steepness = a.steepness;
  return with_scale(result, a, 1, orders);
}

template <class Function>
Bound sigmoid_of(const Bound& a, const Function& function) {
  return image_of(a, between(function(a.range.low), function(a.range.high)), 2 * a.roughness.size);
}

template <class Function>
Bound slow_sigmoid_of(const Bound& a, NodeCounts orders, const Function& function) {
  const Bound result = sigmoid_of(a, function);
  return is_near_zero(magnitude(a) + constant_bound(1), orders)
             ? roughened(result, {infinity, a.spread.axis})
             : result;
}

/// For a result that goes like a positive power of `base` near its zero.
Bound with_branch_point(Bound result, const Bound& base, double power, NodeCounts orders) {
  if (is_near_zero(base, orders)) {
    // Only the stretch between the branch point and the nearest node is out of sight.
    const double unseen = base.range.largest() / (4 * widest_exponent(orders[base.steepness.axis]));
    result = roughened(result, {std::pow(unseen, power) / 8, base.steepness.axis});
  }
  result.switches = base.range.holds(0) && base.range.width() > 0;
  return result;
}

Bound power_of(const Bound& a, double power, NodeCounts orders, bool is_zero_on_edge = false) {
  if (power == 0) return constant_bound(1);
  if (power < 0) return reciprocal(power_of(a, -power, orders), orders);
  const bool is_whole = std::trunc(power) == power;
  const Bound base = !is_whole                  ? within(a, {0, infinity})
                     : std::fmod(power, 2) == 0 ? magnitude(a)
                                                : a;
  Bound result = monotonic(base, [&](double x) { return std::pow(x, power); });
  result.steepness = base.steepness;
  // A high power falls off from its largest value as an exponential would.
  Bound exponent = base;
  exponent.spread.size = times(base.spread.size, power / base.range.largest());
  if (power > 16) result = with_scale(result, exponent, 1, orders);
  // Near a curved limit, the range of 1 - x^2 - y^2 is far too wide to tell how near its zero is.
  // That zero is on the edge, where the samples show it.
  if (is_whole || (is_zero_on_edge && a.range.low < 0)) return result;
  result = with_branch_point(result, base, power, orders);
  result.switches = a.range.holds(0) && a.range.width() > 0;
  return result;
}

/// `function` of a, which is a logarithm of a + shift.
template <class Function>
Bound logarithm_of(const Bound& a, double shift, NodeCounts orders, const Function& function) {
  Bound result = monotonic(within(a, {-shift, infinity}), function);
  const Bound distance = a + constant_bound(shift);
  if (distance.range.holds(0) && !a.is_opaque) result.is_singular = result.switches = true;
  return is_near_zero(distance, orders) ? roughened(result, {infinity, distance.steepness.axis})
                                        : result;
}

Bound natural_logarithm(const Bound& a, NodeCounts orders) {
  return logarithm_of(a, 0, orders, [](double x) { return std::log(x); });
}

/// For asin and its kin, which have a branch point at 1 or -1.
template <class Function>
Bound inverse_wave_of(const Bound& a, Interval domain, NodeCounts orders,
                      const Function& function) {
  return with_branch_point(monotonic(within(a, domain), function), constant_bound(1) - magnitude(a),
                           0.5, orders);
}

/// `function` has a crest at `crest`, and the period 2 pi.
template <class Function>
Bound wave(const Bound& a, double crest, NodeCounts orders, const Function& function) {
  const auto reaches = [&](double phase) {
    return !(a.range.width() < 2 * pi) ||
           std::ceil((a.range.low - phase) / (2 * pi)) <= (a.range.high - phase) / (2 * pi);
  };
  Interval range = between(function(a.range.low), function(a.range.high));
  if (reaches(crest)) range.high = 1;
  if (reaches(crest + pi)) range.low = -1;
  Bound result = image_of(a, range, a.roughness.size);
  const auto [spread, axis] = a.spread;
  // Over several turns its slope is no less than within one.
  result.spread.size = std::min(spread, range.width());
  return spread > longest_phase(orders[axis]) ? roughened(result, {infinity, axis}) : result;
}

Bound quotient_of(const Bound& a, const Bound& b, NodeCounts orders) {
  const Bound inverse = reciprocal(b, orders);
  Bound result = a * inverse;
  result.switches = inverse.switches;
  // Even over a numerator that has underflowed.
  result.is_singular = result.is_singular || inverse.is_singular;
  return result;
}

template <class Function>
Bound staircase_of(const Bound& a, const Function& function) {
  Bound result = image_of(a, {function(a.range.low), function(a.range.high)},
                          times(a.roughness.size, infinity));
  result.switches = result.range.width() > 0;
  return roughened(result, {1, a.spread.axis});
}

template <class Function>
Bound sawtooth(const Operands& x, Function rounding) {
  const Bound turns = staircase_of(quotient_of(x.a, x.b, x.orders), rounding);
  Bound result = x.a - turns * x.b;
  const double period = x.b.range.largest();
  result.range = {std::clamp(result.range.low, -period, period),
                  std::clamp(result.range.high, -period, period)};
  result.switches = turns.switches;
  return settled(result);
}

Bound absolute_of(const Bound& a) {
  Bound result = magnitude(a);
  if (!a.range.holds(0) || a.range.width() == 0) return result;
  result = roughened(result, {2 * std::min(-a.range.low, a.range.high), a.spread.axis});
  result.switches = true;
  return result;
}

double truncated(double y) { return std::trunc(y); }
double log_of_one_plus(double y) { return std::log1p(y); }
double natural_exponential(double y) { return std::exp(y); }

}  // namespace

Bound opaque_like(const Bound& a) {
  Bound unknown = image_of(a, {-infinity, infinity}, times(a.roughness.size, infinity));
  unknown.is_opaque = true;
  return unknown;
}

Bound within(Bound a, Interval domain) {
  if (!a.is_opaque && (a.range.low < domain.low || a.range.high > domain.high)) {
    a.may_be_nan = true;
    a.nan_axis = static_cast<short>(a.spread.axis);
  }
  a.range = {std::clamp(a.range.low, domain.low, domain.high),
             std::clamp(a.range.high, domain.low, domain.high)};
  return settled(a);
}

Bound with_scale(const Bound& result, const Bound& argument, double unit, NodeCounts orders) {
  const auto [spread, axis] = argument.spread;
  return spread > unit * widest_exponent(orders[axis]) ? roughened(result, {infinity, axis})
                                                       : result;
}

Bound exponential(const Operands& x) { return exponential_of(x.a, x.orders, x); }
Bound even_exponential(const Operands& x) { return exponential_of(magnitude(x.a), x.orders, x); }
Bound logarithmic(const Operands& x) { return logarithm_of(x.a, 0, x.orders, x); }
Bound sigmoid(const Operands& x) { return with_scale(sigmoid_of(x.a, x), x.a, 0.5, x.orders); }
Bound slow_sigmoid(const Operands& x) { return slow_sigmoid_of(x.a, x.orders, x); }
Bound inverse_wave(const Operands& x) { return inverse_wave_of(x.a, {-1, 1}, x.orders, x); }
Bound staircase(const Operands& x) { return staircase_of(x.a, x); }

Bound unchanged(const Operands& x) {
  Bound same = x.a;
  same.switches = false;
  return same;
}

Bound product(const Operands& x) { return x.are_same ? squared(x.a) : x.a * x.b; }
Bound quotient(const Operands& x) { return quotient_of(x.a, x.b, x.orders); }

Bound inequality(const Operands& x) {
  if (!x.are_same) return negated(equated(x.a, x.b, false));
  // A value differs from itself only as a NaN.
  return {.range = {0, x.a.may_be_nan || x.a.is_opaque ? 1.0 : 0.0}};
}

Bound square_root(const Operands& x) { return power_of(x.a, 0.5, x.orders, x.is_zero_on_edge); }
Bound inverse_square_root(const Operands& x) { return power_of(x.a, -0.5, x.orders); }

Bound cube_root(const Operands& x) {
  const Interval range{std::cbrt(x.a.range.low), std::cbrt(x.a.range.high)};
  return with_branch_point(image_of(x.a, range, 2 * std::cbrt(x.a.roughness.size)), x.a, 1.0 / 3,
                           x.orders);
}

Bound hypotenuse(const Operands& x) { return power_of(squared(x.a) + squared(x.b), 0.5, x.orders); }

Bound power(const Operands& x) {
  if (x.b.range.width() == 0) return power_of(x.a, x.b.range.low, x.orders, x.is_zero_on_edge);
  if (x.a.range.high < 0) return opaque_like(x.a + x.b);
  return exponential_of(x.b * natural_logarithm(x.a, x.orders), x.orders, natural_exponential);
}

Bound log_one_plus(const Operands& x) { return logarithm_of(x.a, 1, x.orders, x); }

Bound sine(const Operands& x) {
  return wave(x.a, pi / 2, x.orders, [](double y) { return std::sin(y); });
}
Bound cosine(const Operands& x) {
  return wave(x.a, 0, x.orders, [](double y) { return std::cos(y); });
}
Bound tangent(const Operands& x) { return quotient_of(sine(x), cosine(x), x.orders); }

Bound area_cosine(const Operands& x) { return inverse_wave_of(x.a, {1, infinity}, x.orders, x); }

Bound area_tangent(const Operands& x) {
  return constant_bound(0.5) * (logarithm_of(x.a, 1, x.orders, log_of_one_plus) -
                                logarithm_of(-x.a, 1, x.orders, log_of_one_plus));
}

Bound absolute(const Operands& x) { return absolute_of(x.a); }

Bound with_sign(const Operands& x) {
  const Bound is_negative = compared(x.b, constant_bound(0), false);
  Bound result = selected(is_negative, -absolute_of(x.a), absolute_of(x.a));
  result.switches = is_negative.switches;
  return result;
}

Bound angle(const Operands& x) {
  const auto arctangent = [&](const Bound& over, const Bound& under) {
    return slow_sigmoid_of(quotient_of(over, under, x.orders), x.orders,
                           [](double y) { return std::atan(y); });
  };
  if (x.b.range.low > 0) return arctangent(x.a, x.b);
  if (!x.a.range.holds(0)) {
    return constant_bound(std::copysign(pi / 2, x.a.range.low)) - arctangent(x.b, x.a);
  }
  if (x.a.is_fixed && x.a.is_zero()) {
    const Bound is_behind = compared(x.b, constant_bound(0), true);
    Bound result = selected(is_behind, constant_bound(std::copysign(pi, x.a.range.low)), x.a);
    // At a zero of b the sign of that zero decides.
    if (x.b.is_zero()) result = image_of(x.b, {-pi, pi}, 0);
    result.switches = is_behind.switches;
    return result;
  }
  // It jumps across the negative axis, and around the origin it turns at every scale.
  const Bound cause = x.b.range.high < 0 ? x.a : x.a + x.b;
  Bound result = roughened(image_of(cause, {-pi, pi}, 0), {infinity, cause.spread.axis});
  result.switches = true;
  return result;
}

/// Known only for positive arguments, where it has a pole at 0 and one minimum.
Bound log_gamma(const Operands& x) {
  if (x.a.range.low < 0) return opaque_like(x.a);
  const auto function = [](double y) {
    int sign = 0;
    return ::lgamma_r(y, &sign);
  };
  Bound result = logarithm_of(x.a, 0, x.orders, function);
  constexpr double lowest_at = 1.4616321449683623;
  if (x.a.range.holds(lowest_at)) result.range.low = function(lowest_at);
  return result;
}

Bound gamma_function(const Operands& x) {
  if (x.a.range.low < 0) return opaque_like(x.a);
  return exponential_of(log_gamma(x), x.orders, natural_exponential);
}

Bound whole_part(const Operands& x) { return staircase_of(x.a, truncated); }

Bound whole_quotient(const Operands& x) {
  const double divisor = x.b.range.low;
  // Beyond 2^53 the ends of a range are no longer the integers themselves.
  if (x.b.range.width() > 0 || divisor == 0 || x.a.range.smallest() >= 0x1p53)
    return opaque_like(x.a + x.b);
  return staircase_of(divisor < 0 ? -x.a : x.a,
                      [&](double y) { return std::trunc(y / std::abs(divisor)); });
}
Bound truncated_remainder(const Operands& x) { return sawtooth(x, truncated); }
Bound rounded_remainder(const Operands& x) {
  return sawtooth(x, [](double y) { return std::rint(y); });
}

}  // namespace inlace::ir::bounds
