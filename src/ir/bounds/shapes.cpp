#include "ir/bounds/shapes.hpp"

namespace inlace::ir::bounds {
namespace {

/// An operation as a function of one operand.
class Section {
 public:
  Section(const Operands& x, int along)
      : x_(x), operands_{&x.a, &x.b, &x.c}, along_(along < 0 ? x.operation.arity - 1 : along) {}

  const Bound& variable() const { return *operands_[along_]; }

  bool has_fixed_parameters() const {
    for (std::size_t k = 0; k < x_.operation.arity; ++k) {
      if (k != along_ && operands_[k]->range.width() > 0) return false;
    }
    return true;
  }

  double operator()(double y) const {
    std::array<Value, 3> at;
    for (std::size_t k = 0; k < x_.operation.arity; ++k) {
      at[k] = Value::of(k == along_ ? y : operands_[k]->range.low);
    }
    return x_.operation.evaluate(at, Precision::f64).real();
  }

  Bound unknown() const {
    Bound all = x_.a;
    for (std::size_t k = 1; k < x_.operation.arity; ++k) all = all + *operands_[k];
    return opaque_like(all);
  }

 private:
  const Operands& x_;
  std::array<const Bound*, 3> operands_;
  std::size_t along_;
};

/// Where the nodes resolve a function, its slope is nowhere this many times its mean.
constexpr double steepest_over_mean = 32;

Bound with_singular_point(Bound result, const Bound& a, double point, const Section& function,
                          NodeCounts orders) {
  const Bound distance = a - constant_bound(point);
  if (std::isnan(point) || a.range.width() == 0) return result;
  const double limit = function(point);
  if (a.range.holds(point) && !a.is_opaque) {
    result.switches = true;
    result.is_singular = result.is_singular || std::isinf(limit);
  }
  if (!is_near_zero(distance, orders)) return result;
  // Only the stretch between the point and the nearest node is out of sight.
  const int axis = distance.steepness.axis;
  const double unseen = distance.range.largest() / (4 * widest_exponent(orders[axis]));
  const double change = function(point + std::copysign(unseen, distance.range.middle())) - limit;
  return roughened(result, {std::isfinite(change) ? std::abs(change) / 8 : infinity, axis});
}

}  // namespace

Bound shaped(const Operands& x, const Shape& shape) {
  const Section function(x, shape.along);
  if (!function.has_fixed_parameters()) return function.unknown();
  const Bound a = within(function.variable(), {shape.low, shape.high});
  Interval range{infinity, -infinity};
  for (const double point : {a.range.low, a.range.high, shape.turns.first, shape.turns.second}) {
    if (!a.range.holds(point)) continue;
    const double value = function(point);
    if (std::isnan(value)) return function.unknown();
    range = {std::min(range.low, value), std::max(range.high, value)};
  }
  const double share = a.roughness.size > 0 ? a.roughness.size / a.range.width() : 0;
  Bound result = image_of(a, range, times(steepest_over_mean * share, range.width()));
  if (std::isfinite(shape.unit)) result = with_scale(result, a, shape.unit, x.orders);
  if (std::isfinite(shape.core) &&
      is_near_zero(magnitude(a) + constant_bound(shape.core), x.orders)) {
    result = roughened(result, {infinity, a.spread.axis});
  }
  for (const double point : {shape.singular.first, shape.singular.second}) {
    result = with_singular_point(result, a, point, function, x.orders);
  }
  return result;
}

Bound oscillating(const Operands& x, const Wave& wave) {
  const Section function(x, -1);
  const Bound& a = function.variable();
  if (!function.has_fixed_parameters() || (wave.is_singular && a.range.low < 0)) {
    return function.unknown();
  }
  const Points singular{wave.is_singular ? 0 : NAN};
  if (a.range.low >= 0 && a.range.high <= wave.calm_until) {
    return shaped(x, {.singular = singular, .unit = wave.unit});
  }
  Interval range{-wave.height, wave.height};
  if (a.range.is_finite()) {
    const double middle = function(a.range.middle());
    if (std::isnan(middle)) return function.unknown();
    const double reach = times(wave.slope, a.range.width() / 2);
    range = {std::max(range.low, middle - reach), std::min(range.high, middle + reach)};
  }
  const auto [spread, axis] = a.spread;
  Bound result = image_of(a, range, times(wave.slope, a.roughness.size));
  // Over several turns its slope is no less than within one.
  result.spread.size = std::min(times(wave.slope, spread), range.width());
  if (spread > wave.unit * longest_phase(x.orders[axis]))
    result = roughened(result, {infinity, axis});
  return with_singular_point(result, a, singular.first, function, x.orders);
}

}  // namespace inlace::ir::bounds
