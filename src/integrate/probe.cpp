#include "integrate/probe.hpp"

#include <algorithm>

namespace inlace::integration {

using graph::NodeId;
using graph::Op;
using graph::Type;
using graph::Value;

namespace {

/// How exactly a switch can be placed, given the rounding of what it depends on.
constexpr double switch_ulps = 8;
/// Enough to bisect to the last bit a few times over, for bounds that are loose.
constexpr int most_bisections = 300;
constexpr int most_searched_operations = 8;

double as_real(Type type, Value value) {
  return type == Type::real ? value.real() : static_cast<double>(value.integer());
}

}  // namespace

Probe::Probe(const Integrand& integrand, const SharedArguments& arguments, std::size_t row)
    : integrand_(integrand),
      arguments_(arguments),
      row_(row),
      interpreter_(*integrand.interpreter),
      bounds_(integrand.graph.size()),
      is_zero_on_edge_(integrand.graph.size()) {
  interpret(interpreter_, Point(integrand.dimensions()));
  for (const NodeId id : integrand.constants) {
    bounds_[id] = constant_bound(as_real(integrand.graph[id].type, interpreter_[id]));
  }
  for (std::size_t axis = 0; axis < integrand.dimensions(); ++axis) {
    const double low = limit(axis, false);
    const double high = limit(axis, true);
    orientation_ *= low < high ? 1 : low > high ? -1 : 0;
    Interval side = between(low, high);
    if (integrand.infinities == Infinities::folded && !side.is_finite()) {
      side = {std::isinf(side.low) ? -1.0 : 0.0, std::isinf(side.high) ? 1.0 : 0.0};
    }
    box_.push_back(side);
  }
  find_zeros_on_edges();
}

void Probe::find_zeros_on_edges() {
  const auto sizes_at = [&](const Point& point) {
    interpret(interpreter_, point);
    std::vector<double> sizes;
    sizes.reserve(integrand_.steps.size());
    for (const Step& step : integrand_.steps) {
      sizes.push_back(step.node.type == Type::real ? std::abs(interpreter_[step.id].real()) : 0);
    }
    return sizes;
  };
  for (std::size_t axis = 0; axis < box_.size(); ++axis) {
    if (integrand_.is_plain(axis)) continue;
    Point point = off_centre_of(box_);
    const std::vector<double> inside = sizes_at(point);
    for (const double part : {1e-9, 1 - 1e-9}) {
      point[axis] = box_[axis].low + part * box_[axis].width();
      const std::vector<double> at_edge = sizes_at(point);
      for (std::size_t k = 0; k < inside.size(); ++k) {
        if (at_edge[k] < 1e-6 * inside[k]) is_zero_on_edge_[integrand_.steps[k].id] = true;
      }
    }
  }
}

double Probe::limit(std::size_t axis, bool is_high) const {
  return interpreter_[integrand_.limits[2 * axis + (is_high ? 1 : 0)]].real();
}

double Probe::coordinate_of(std::size_t axis, double variable) const {
  const Interval range = between(limit(axis, false), limit(axis, true));
  if (integrand_.infinities == Infinities::kept || range.is_finite()) return variable;
  const double start = std::isfinite(range.low)    ? range.low
                       : std::isfinite(range.high) ? range.high
                                                   : 0;
  return 1 / (variable - start + std::copysign(1, variable - start));
}

void Probe::interpret(graph::Interpreter& interpreter, const Point& point) const {
  interpreter.run([this, &point](const graph::Node& node, std::int64_t index) {
    if (node.op == Op::axis) return Value{};
    const bool is_scalar = node.op == Op::scalar;
    if ((is_scalar ? node.payload : node.load().array) != integrand_.arguments()) {
      return arguments_.read(node, index);
    }
    return is_scalar ? Value::of(std::int64_t(row_)) : Value::of(point[node.load().component]);
  });
}

Point Probe::variables_at(const Point& point) {
  interpret(interpreter_, point);
  Point variables;
  for (const NodeId id : integrand_.variables) variables.push_back(interpreter_[id].real());
  return variables;
}

const std::vector<double>& Probe::values_at(const Point& point) {
  interpret(interpreter_, point);
  values_.clear();
  for (const NodeId id : integrand_.values) values_.push_back(interpreter_[id].real());
  return values_;
}

std::vector<double> Probe::float_values_at(const Point& point) {
  if (!float_interpreter_) {
    float_interpreter_.emplace(integrand_.graph, integrand_.values, Precision::f32);
  }
  interpret(*float_interpreter_, point);
  std::vector<double> values;
  for (const NodeId id : integrand_.values) values.push_back((*float_interpreter_)[id].real());
  return values;
}

const std::vector<double>& Probe::rounding() {
  // Slopes are found by nudging each operand, by enough that the nudge is not itself rounded away.
  constexpr double nudge = 0x1p-44;
  errors_.resize(bounds_.size());
  for (const auto& [id, node, rule, axis] : integrand_.steps) {
    if (node.type != Type::real) continue;
    const auto [a, b, c] = node.slots;
    const double value = interpreter_[id].real();
    const graph::Operation& operation = graph::operation(node.op);
    double& error = errors_[id] = std::isfinite(value) ? std::abs(value) : 0;
    if (node.op == Op::select) error = errors_[interpreter_[a].boolean() ? b : c];
    if (operation.evaluate == nullptr || operation.operand != Type::real) continue;

    const std::array operands{interpreter_[a], interpreter_[b], interpreter_[c]};
    for (std::size_t k = 0; k < operation.arity && std::isfinite(value); ++k) {
      std::array nudged = operands;
      nudged[k] = Value::of(operands[k].real() + nudge * errors_[node.slots[k]]);
      error += std::abs(operation.evaluate(nudged, Precision::f64).real() - value) / nudge;
    }
    const bool is_product = node.op == Op::mul || node.op == Op::pow;
    const bool has_left_range = is_product && !std::isnormal(value) &&
                                std::isnormal(operands[0].real()) &&
                                std::isnormal(operands[1].real());
    if (has_left_range || std::isnan(error) ||
        std::ranges::any_of(node.operands(), [&](NodeId x) { return std::isinf(errors_[x]); })) {
      error = infinity;
    }
  }
  rounding_.clear();
  for (const NodeId id : integrand_.values) rounding_.push_back(errors_[id]);
  return rounding_;
}

void Probe::run(std::span<const Step> steps, const Box& box, const Orders& orders) {
  bool has_interpreted = false;
  for (const Step& step : steps) {
    const auto [a, b, c] = step.node.slots;
    if (step.rule != nullptr) {
      bounds_[step.id] =
          step.rule({bounds_[a], bounds_[b], bounds_[c], a == b, orders, is_zero_on_edge_[a]});
    } else if (step.node.op == Op::load && step.node.load().array == integrand_.arguments()) {
      bounds_[step.id] = variable_bound(box[step.axis], step.axis);
    } else {
      bounds_[step.id] = bound_unknown(step, box, has_interpreted);
    }
  }
}

Bound Probe::bound_unknown(const Step& step, const Box& box, bool& has_interpreted) {
  const bool is_boolean = step.node.type == Type::boolean;
  Bound unknown{.range = is_boolean ? Interval{0, 1} : Interval{-infinity, infinity},
                .is_opaque = true};
  if (step.node.type == Type::bundle) return unknown;
  bool is_constant = true;
  for (const NodeId operand : step.node.operands()) {
    const Bound& bound = bounds_[operand];
    is_constant = is_constant && bound.range.width() == 0;
    if (bound.roughness.size > 0) unknown.roughness = {infinity, bound.roughness.axis};
  }
  if (!is_constant) return unknown;
  // As when the whole box reads one entry of a table.
  if (!std::exchange(has_interpreted, true)) interpret(interpreter_, centre_of(box));
  return constant_bound(as_real(step.node.type, interpreter_[step.id]));
}

const std::vector<Bound>& Probe::enclose(const Box& box, const Orders& orders) {
  run(integrand_.steps, box, orders);
  enclosure_.clear();
  for (const NodeId id : integrand_.values) enclosure_.push_back(bounds_[id]);
  // An infinite limit that depends on a variable leaves nothing of its range, which is not zero.
  const auto is_lost = [&](NodeId id) { return std::isinf(bounds_[id].range.smallest()); };
  if (std::ranges::any_of(integrand_.variables, is_lost)) {
    std::ranges::fill(enclosure_, constant_bound(std::numeric_limits<double>::quiet_NaN()));
  }
  return enclosure_;
}

const std::vector<Bound>& Probe::enclose_inside(const Box& box, const Orders& orders) {
  enclose(widened(box, -switch_ulps), orders);
  if (std::ranges::all_of(enclosure_, [](const Bound& x) { return x.roughness.size == 0; })) {
    return enclosure_;
  }
  const std::optional<int> axis = singular_axis(box);
  for (std::size_t k = 0; k < enclosure_.size(); ++k) {
    if (!bounds_[integrand_.values[k]].is_singular || enclosure_[k].roughness.size == 0) continue;
    enclosure_[k].is_singular = true;
    enclosure_[k].roughness = {infinity, axis.value_or(enclosure_[k].roughness.axis)};
  }
  return enclosure_;
}

std::optional<int> Probe::singular_axis(const Box& box) {
  run(integrand_.steps, widened(box, switch_ulps / 2), Orders(box.size(), 1));
  const auto part_of = [&](int axis) { return box[axis].width() / box_[axis].width(); };
  std::optional<int> widest;
  for (const Step& step : integrand_.steps) {
    const Bound& bound = bounds_[step.id];
    if (!bound.is_singular) continue;
    const int axis = step.axis == Integrand::many_axes ? bound.roughness.axis : step.axis;
    if (!widest || part_of(axis) > part_of(*widest)) widest = axis;
  }
  return widest;
}

std::optional<Cut> Probe::find_switch(const Box& box, std::optional<int> only_axis) {
  Box inner = widened(box, -8 * switch_ulps);
  for (Interval& side : inner) {
    // Next to zero, a square that underflows would pass for a root.
    const double margin = 0x1p-60 * side.width();
    if (std::abs(side.low) < margin) side.low = margin;
    if (std::abs(side.high) < margin) side.high = -margin;
  }
  run(integrand_.steps, inner, Orders(box.size(), 1));
  std::vector<std::size_t> switching;
  for (std::size_t k = 0; k < integrand_.steps.size(); ++k) {
    const Step& step = integrand_.steps[k];
    const Bound& bound = bounds_[step.id];
    if (bound.switches && !bound.is_opaque && step.axis != Integrand::many_axes &&
        only_axis.value_or(step.axis) == step.axis && switching.size() < most_searched_operations) {
      switching.push_back(k);
    }
  }
  for (const std::size_t position : switching) {
    if (const auto at = locate(position, inner)) return Cut{integrand_.steps[position].axis, *at};
  }
  return {};
}

std::optional<double> Probe::locate(std::size_t position, Box box) {
  const Step& sought = integrand_.steps[position];
  std::vector<bool> is_needed(bounds_.size());
  is_needed[sought.id] = true;
  std::vector<Step> needed;
  for (std::size_t k = position + 1; k-- > 0;) {
    const Step& step = integrand_.steps[k];
    if (!is_needed[step.id]) continue;
    needed.push_back(step);
    for (const NodeId operand : step.node.operands()) is_needed[operand] = true;
  }
  std::ranges::reverse(needed);

  const Orders orders(box.size(), 1);
  const double centre = box[sought.axis].middle();
  const Interval whole = box[sought.axis];
  const auto switches_in = [&](Interval side) {
    box[sought.axis] = side;
    run(needed, box, orders);
    return bounds_[sought.id].switches;
  };
  // Rounding spreads the zero of exp(x) - 1 over a stretch. At an end, all that is the end's own.
  const auto past_plateau = [&](double end) {
    double at = end;
    for (int power = -60; power < 0 && switches_in({at, at}); ++power) {
      at = end + std::ldexp(centre - end, power);
    }
    return at;
  };
  std::vector<Interval> pending{{past_plateau(whole.low), past_plateau(whole.high)}};
  for (int count = 0; count < most_bisections && !pending.empty(); ++count) {
    const Interval side = pending.back();
    pending.pop_back();
    if (!switches_in(side)) continue;
    if (side.holds(0) && switches_in({-tiniest, tiniest})) return 0;
    const double middle = side.middle();
    if (middle == side.low || middle == side.high) {
      // The side beyond its upper end switches only if that end is the root itself.
      return switches_in({side.high, std::nextafter(side.high, infinity)}) ? side.high : side.low;
    }
    // The half nearer the centre goes first, so that many switches are soon all apart.
    const std::array<Interval, 2> halves{{{side.low, middle}, {middle, side.high}}};
    pending.push_back(halves[middle < centre ? 0 : 1]);
    pending.push_back(halves[middle < centre ? 1 : 0]);
  }
  return {};
}

}  // namespace inlace::integration
