#include "ir/bounds/arithmetic.hpp"

namespace inlace::ir::bounds {
namespace {

Share scaled(Share share, double factor) { return {times(share.size, factor), share.axis}; }
Share greater(Share a, Share b) { return a.size >= b.size ? a : b; }
Share total(Share a, Share b) { return {a.size + b.size, greater(a, b).axis}; }
Share along_one_axis(Share a, Share b) { return a.axis == b.axis ? total(a, b) : greater(a, b); }

Bound flags_of(const Bound& a, const Bound& b) {
  return {.is_singular = a.is_singular || b.is_singular,
          .may_be_nan = a.may_be_nan || b.may_be_nan,
          .nan_axis = a.may_be_nan ? a.nan_axis : b.nan_axis,
          .is_opaque = a.is_opaque || b.is_opaque};
}

inline Share plain_steepness(const Bound& a) {
  return a.range.holds(0) || std::isinf(a.spread.size) ? scaled(a.spread, infinity)
                                                       : scaled(a.spread, 1 / a.range.smallest());
}

/// A boolean that `cause` leaves open.
Bound undecided(const Bound& cause) {
  Bound open{.range = {0, 1}, .is_opaque = cause.is_opaque, .switches = !cause.is_opaque};
  if (cause.roughness.size > 0) open.roughness = {1, cause.roughness.axis};
  if (!cause.is_opaque && cause.spread.size >= cause.roughness.size) {
    open.roughness = {1, cause.spread.axis};
  }
  open.spread = open.roughness;
  return open;
}

}  // namespace

double widest_exponent(int order) { return std::min(order * order / 2.0, 24.0); }

bool is_near_zero(const Bound& value, NodeCounts orders) {
  return value.steepness.size > 4 * widest_exponent(orders[value.steepness.axis]);
}

Bound constant_bound(double value) {
  if (std::isnan(value)) return {.range = {-infinity, infinity}, .may_be_nan = true};
  return {.range = {value, value}};
}

Bound constant_bound(Type type, Value value) {
  return constant_bound(type == Type::real ? value.real() : static_cast<double>(value.integer()));
}

Bound opaque_bound(Type type) {
  return {.range = type == Type::boolean ? Interval{0, 1} : Interval{-infinity, infinity},
          .is_opaque = true};
}

Bound variable_bound(Interval range, int axis) {
  Bound bound{.range = range, .spread = {range.width(), axis}};
  bound.steepness = plain_steepness(bound);
  return bound;
}

Bound bound_of(const Operands& x) {
  Bound bound = x.operation.bound(x);
  if (x.a.range.low != x.a.range.high || x.operation.operand != Type::real ||
      x.operation.result != Type::real || x.operation.evaluate == nullptr || bound.switches ||
      bound.may_be_nan || bound.is_singular) {
    return bound;
  }
  const std::array operands{&x.a, &x.b, &x.c};
  std::array<Value, 3> values;
  for (std::size_t k = 0; k < x.operation.arity; ++k) {
    const auto [low, high] = operands[k]->range;
    if (low != high || (low == 0 && !operands[k]->is_fixed)) return bound;
    values[k] = Value::of(low);
  }
  const double value = x.operation.evaluate(values, Precision::f64).real();
  return std::isfinite(value) ? constant_bound(value) : bound;
}

Bound roughened(Bound bound, Share roughness) {
  if (!bound.is_opaque) bound.roughness = total(roughness, bound.roughness);
  return settled(bound);
}

Bound image_of(const Bound& operand, Interval range, double rough) {
  Bound image = flags_of(operand, operand);
  image.range = range;
  const double part = std::min(1.0, operand.spread.size / operand.range.width());
  image.spread = {operand.spread.size > 0 ? times(part, range.width()) : 0, operand.spread.axis};
  image.steepness = plain_steepness(image);
  image.roughness = {rough, operand.roughness.axis};
  settle(image);
  return image;
}

Bound operator-(Bound a) {
  a.range = {-a.range.high, -a.range.low};
  a.switches = false;
  return a;
}

Bound operator+(const Bound& a, const Bound& b) {
  Bound sum = flags_of(a, b);
  sum.range = {a.range.low + b.range.low, a.range.high + b.range.high};
  sum.spread = along_one_axis(a.spread, b.spread);
  sum.roughness = total(a.roughness, b.roughness);
  settle(sum);
  sum.steepness = plain_steepness(sum);
  if (!sum.range.holds(0)) {
    const double cancellation = (a.range.smallest() + b.range.smallest()) / sum.range.smallest();
    const Share of_terms = scaled(greater(a.steepness, b.steepness), std::max(1.0, cancellation));
    sum.steepness.size = std::min(sum.steepness.size, of_terms.size);
  }
  return sum;
}

Bound operator-(const Bound& a, const Bound& b) { return a + -b; }

Bound operator*(const Bound& a, const Bound& b) {
  Bound product = flags_of(a, b);
  const auto [low, high] =
      std::minmax({times(a.range.low, b.range.low), times(a.range.low, b.range.high),
                   times(a.range.high, b.range.low), times(a.range.high, b.range.high)});
  product.range = {low, high};
  const double size_a = a.range.largest();
  const double size_b = b.range.largest();
  product.spread = along_one_axis(scaled(a.spread, size_b), scaled(b.spread, size_a));
  product.steepness = greater(a.steepness, b.steepness);
  product.roughness = total(scaled(a.roughness, size_b), scaled(b.roughness, size_a));
  // Once one factor is unbounded, only cutting down that one makes the product any smoother.
  if (a.is_singular != b.is_singular)
    product.roughness.axis = (a.is_singular ? a : b).roughness.axis;
  settle(product);
  return product;
}

Bound magnitude(const Bound& a) {
  Bound size = a;
  size.range = {a.range.smallest(), a.range.largest()};
  size.switches = false;
  settle(size);
  return size;
}

Bound squared(const Bound& a) {
  Bound square = monotonic(magnitude(a), [](double x) { return x * x; });
  square.steepness = a.steepness;
  return square;
}

Bound reciprocal(const Bound& a, NodeCounts orders) {
  if (!a.range.holds(0)) {
    Bound inverse = monotonic(a, [](double x) { return 1 / x; });
    inverse.steepness = a.steepness;
    return is_near_zero(a, orders) ? roughened(inverse, {infinity, a.steepness.axis}) : inverse;
  }
  const auto [low, high] = a.range;
  Bound pole = image_of(
      a, {low == 0 && high > 0 ? 1 / high : -infinity, high == 0 && low < 0 ? 1 / low : infinity},
      times(a.roughness.size, infinity));
  pole.is_singular = pole.switches = !a.is_opaque;
  const int axis = a.steepness.size > 0 ? a.steepness.axis : a.spread.axis;
  return roughened(pole, {infinity, axis});
}

Bound compared(const Bound& a, const Bound& b, bool holds_if_equal) {
  const auto holds = [&](double x, double y) { return holds_if_equal ? x <= y : x < y; };
  if (!holds(a.range.low, b.range.high)) return constant_bound(0);
  // A NaN would make it false.
  if (holds(a.range.high, b.range.low) && !a.may_be_nan && !b.may_be_nan) return constant_bound(1);
  return undecided(a - b);
}

Bound equated(const Bound& a, const Bound& b, bool are_whole) {
  const Bound difference = a - b;
  if (difference.is_zero()) return constant_bound(1);
  // Reals that vary smoothly are equal on no area.
  const bool has_steps = are_whole || difference.is_opaque || difference.roughness.size > 0;
  return difference.range.holds(0) && has_steps ? undecided(difference) : constant_bound(0);
}

Bound negated(Bound a) {
  a.range = {1 - a.range.high, 1 - a.range.low};
  a.switches = false;
  return a;
}

Bound selected(const Bound& condition, const Bound& a, const Bound& b) {
  if (condition.range.width() == 0) {
    Bound taken = condition.range.low != 0 ? a : b;
    taken.switches = false;
    return taken;
  }
  Bound either = flags_of(a, b);
  either.is_opaque = either.is_opaque || condition.is_opaque;
  // A NaN that is there throughout has no axis of its own.
  if ((a.may_be_nan ? a : b).spread.size == 0) {
    either.nan_axis = static_cast<short>(condition.spread.axis);
  }
  either.range = {std::min(a.range.low, b.range.low), std::max(a.range.high, b.range.high)};
  const Share jump = scaled(condition.roughness, (a - b).range.largest());
  either.spread = greater(jump, greater(a.spread, b.spread));
  either.steepness = plain_steepness(either);
  either.roughness = total(jump, greater(a.roughness, b.roughness));
  return settled(either);
}

Bound larger(const Bound& a, const Bound& b) {
  const Bound difference = a - b;
  Bound result = difference.range.low >= 0 ? a : b;
  if (difference.range.low < 0 && difference.range.high > 0) {
    result = flags_of(a, b);
    result.range = {std::max(a.range.low, b.range.low), std::max(a.range.high, b.range.high)};
    result.spread = greater(a.spread, b.spread);
    result.steepness = plain_steepness(result);
    result.roughness = greater(a.roughness, b.roughness);
    const double kink = std::min(-difference.range.low, difference.range.high);
    result = roughened(result, {kink, difference.spread.axis});
  }
  result.may_be_nan = difference.may_be_nan;
  result.nan_axis = difference.nan_axis;
  result.switches = difference.range.holds(0) && difference.range.width() > 0;
  return result;
}

Bound smaller(const Bound& a, const Bound& b) {
  Bound result = larger(-a, -b);
  // Unlike a negation, this keeps the switch.
  result.range = (-result).range;
  return result;
}

}  // namespace inlace::ir::bounds
