#include "solvers/integrate/survey/probe.hpp"

#include <algorithm>

#include "ir/bounds/functions.hpp"
#include "solvers/integrate/black_box.hpp"
#include "solvers/integrate/random.hpp"
#include "solvers/integrate/survey/loop_bounds.hpp"

namespace inlace::integration {

using ir::NodeId;
using ir::Op;
using ir::Type;
using ir::Value;

namespace {

/// Loops are followed if this many cells would be fine enough for their bounds.
constexpr double most_cells_for_loops = 1e4;

}  // namespace

Probe::Probe(const Integrand& integrand, const SharedArguments& arguments, std::size_t row,
             std::span<const Outlier> outliers)
    : integrand_(integrand),
      arguments_(arguments),
      row_(row),
      outliers_(outliers),
      interpreter_(*integrand.interpreter),
      sheet_{std::vector<Bound>(integrand.graph.size())},
      single_nodes_(integrand.dimensions(), 1),
      is_zero_on_edge_(integrand.graph.size()) {
  interpret(interpreter_, Point(integrand.dimensions()));
  for (const NodeId id : integrand.constants) {
    sheet_.bounds[id] = constant_bound(integrand.graph[id].type, interpreter_[id]);
    sheet_.bounds[id].is_fixed = true;
  }
  coarse_sheet_ = sheet_;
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
  if (integrand.loops.empty()) return;
  follows_loops_ = are_loops_tight();
  sheet_.box.clear();
}

/// Through a recurrence, bounds may widen with every turn, and see features that no cell is small
/// enough to rule out. Those that are real leave some places smooth.
bool Probe::are_loops_tight() {
  const double part = std::pow(most_cells_for_loops, -1.0 / static_cast<double>(box_.size()));
  const Box whole = made_finite(box_, 16);
  const Orders orders(box_.size(), 8);
  Random random(0, 0);
  for (int place = 0; place < 8; ++place) {
    Box box = whole;
    for (Interval& side : box) {
      const double low = side.low + random.uniform() * (1 - part) * side.width();
      side = {low, low + part * side.width()};
    }
    const auto is_tight = [](const Bound& bound) {
      return bound.range.is_finite() && bound.roughness.size <= 1e-9 * bound.range.largest();
    };
    if (std::ranges::all_of(enclose(box, orders), is_tight)) return true;
  }
  return false;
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

std::optional<std::size_t> Probe::axis_with_nan_limit() const {
  for (std::size_t axis = 0; axis < box_.size(); ++axis) {
    if (std::isnan(limit(axis, false)) || std::isnan(limit(axis, true))) return axis;
  }
  return {};
}

double Probe::coordinate_of(std::size_t axis, double variable) const {
  const Interval range = between(limit(axis, false), limit(axis, true));
  if (integrand_.infinities == Infinities::kept || range.is_finite()) return variable;
  return folded((variable - finite_end_of(range)) / unit(axis));
}

void Probe::interpret(ir::Interpreter& interpreter, const Point& point) const {
  interpreter.run([this, &point](const ir::Node& node, std::int64_t index) {
    if (node.op == Op::axis) return Value{};
    const bool is_scalar = node.op == Op::scalar;
    if ((is_scalar ? node.payload : node.load().array) != integrand_.arguments()) {
      if (is_scalar || black_box() == nullptr) return arguments_.read(node, index);
      return Value::of(arguments_.black_box->at(point[0])[node.load().component]);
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

std::vector<double> Probe::records_at(const Point& point) {
  interpret(interpreter_, point);
  std::vector<double> records;
  for (const Step& step : integrand_.steps) {
    if (step.node.op != Op::table && step.node.op != Op::load) continue;
    records.push_back(static_cast<double>(interpreter_[step.node.slots[0]].integer()));
  }
  return records;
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
  errors_.resize(integrand_.graph.size());
  is_rounded_.resize(errors_.size());
  for (const auto& [id, node, operation, axis, axes] : integrand_.steps) {
    if (node.type != Type::real) continue;
    const auto [a, b, c] = node.slots;
    const double value = interpreter_[id].real();
    double& error = errors_[id] = std::isfinite(value) ? std::abs(value) : 0;
    is_rounded_[id] = true;
    if (node.op == Op::select) {
      const NodeId taken = interpreter_[a].boolean() ? b : c;
      error = errors_[taken];
      is_rounded_[id] = is_rounded_[taken];
    }
    if (operation->evaluate == nullptr || operation->operand != Type::real) continue;

    const std::array operands{interpreter_[a], interpreter_[b], interpreter_[c]};
    // Whole numbers are not rounded, so the zero of floor(x) % 2 is no noise.
    const auto is_whole = [](double x) { return std::trunc(x) == x && std::abs(x) < 0x1p53; };
    const auto is_exact = [&](NodeId x) {
      return !is_rounded_[x] && is_whole(interpreter_[x].real());
    };
    if (is_whole(value) && (operation->bound == ir::bounds::staircase ||
                            std::ranges::all_of(node.operands(), is_exact))) {
      is_rounded_[id] = false;
      error = 0;
    }
    for (std::size_t k = 0; k < operation->arity && std::isfinite(value); ++k) {
      std::array nudged = operands;
      nudged[k] = Value::of(operands[k].real() + nudge * errors_[node.slots[k]]);
      error += std::abs(operation->evaluate(nudged, Precision::f64).real() - value) / nudge;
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

void Probe::update(Sheet& sheet, const Box& box, double widening_ulps, const Orders& orders) {
  Integrand::Axes changed = 0;
  if (sheet.box.empty() || sheet.orders != orders) {
    changed = Integrand::all_axes;
    sheet.box = box;
    sheet.orders = orders;
  }
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    const Interval side = widening_ulps == 0 ? box[axis] : box[axis].widened(widening_ulps);
    if (std::exchange(sheet.box[axis], side) != side) changed |= Integrand::axes_of(axis);
  }
  run(sheet, integrand_.steps, changed);
}

void Probe::run(Sheet& sheet, std::span<const Step> steps, Integrand::Axes changed) {
  std::vector<Bound>& bounds = sheet.bounds;
  bool has_interpreted = false;
  for (const Step& step : steps) {
    if ((step.axes & changed) == 0) continue;
    const auto [a, b, c] = step.node.slots;
    if (step.operation->bound != nullptr) {
      // In place, since copying what has just been written field by field stalls the processor.
      new (&bounds[step.id])
          Bound(ir::bounds::bound_of({*step.operation, bounds[a], bounds[b], bounds[c], a == b,
                                      sheet.orders, is_zero_on_edge_[a]}));
    } else if (step.node.op == Op::load && step.node.load().array == integrand_.arguments()) {
      new (&bounds[step.id]) Bound(ir::bounds::variable_bound(sheet.box[step.axis], step.axis));
    } else if (step.node.op == Op::loop && follows_loops_) {
      sheet.fields[step.id] =
          LoopBounds(integrand_, arguments_, bounds, sheet.orders).follow(step.id);
    } else {
      bounds[step.id] = bound_unknown(sheet, step, has_interpreted);
    }
  }
}

Bound Probe::bound_unknown(const Sheet& sheet, const Step& step, bool& has_interpreted) {
  Bound unknown = opaque_bound(step.node.type);
  if (step.node.op == Op::loop || black_box() != nullptr) return unknown;
  if (step.node.op == Op::field) {
    if (!follows_loops_) return unknown;
    const std::vector<Bound>& fields = sheet.fields.at(step.node.slots[0]);
    if (fields.empty()) return unknown;
    Bound field = fields[step.node.payload];
    // No cut can be placed by what happens in one of the turns.
    field.switches = false;
    return field;
  }
  bool is_constant = true;
  for (const NodeId operand : step.node.operands()) {
    const Bound& bound = sheet.bounds[operand];
    is_constant = is_constant && bound.range.width() == 0;
    if (bound.roughness.size > 0) unknown.roughness = {infinity, bound.roughness.axis};
  }
  if (!is_constant) return unknown;
  // As when the whole box reads one entry of a table.
  if (!std::exchange(has_interpreted, true)) interpret(interpreter_, centre_of(sheet.box));
  return constant_bound(step.node.type, interpreter_[step.id]);
}

void Probe::collect_enclosure() {
  enclosure_.clear();
  for (const NodeId id : integrand_.values) enclosure_.push_back(sheet_.bounds[id]);
  // An infinite limit that depends on a variable leaves nothing of its range, which is not zero.
  const auto is_lost = [&](NodeId id) { return std::isinf(sheet_.bounds[id].range.smallest()); };
  if (std::ranges::any_of(integrand_.variables, is_lost)) {
    std::ranges::fill(enclosure_, constant_bound(std::numeric_limits<double>::quiet_NaN()));
  }
}

const std::vector<Bound>& Probe::enclose(const Box& box, const Orders& orders) {
  update(sheet_, box, 0, orders);
  collect_enclosure();
  return enclosure_;
}

const std::vector<Bound>& Probe::enclose_inside(const Box& box, const Orders& orders) {
  update(sheet_, box, -switch_ulps, orders);
  collect_enclosure();
  const auto is_smooth = [](const Bound& bound) { return bound.roughness.size == 0; };
  if (std::ranges::all_of(enclosure_, is_smooth) || is_bounded_everywhere()) return enclosure_;
  const std::optional<int> axis = singular_axis(box);
  for (std::size_t k = 0; k < enclosure_.size(); ++k) {
    const bool is_singular = coarse_sheet_.bounds[integrand_.values[k]].is_singular;
    if (!is_singular || is_smooth(enclosure_[k])) continue;
    enclosure_[k].is_singular = true;
    enclosure_[k].roughness = {infinity, axis.value_or(enclosure_[k].roughness.axis)};
  }
  return enclosure_;
}

const std::vector<Bound>& Probe::enclose_amended(const Box& box, const Orders& orders,
                                                 const Amend& amend) {
  sheet_.box = box;
  sheet_.orders = orders;
  for (const Step& step : integrand_.steps) {
    run(sheet_, {&step, 1}, Integrand::all_axes);
    amend(step, sheet_.bounds);
  }
  sheet_.box.clear();
  collect_enclosure();
  return enclosure_;
}

const std::vector<Bound>& Probe::enclose_nodes(std::span<const Step> steps, const Box& box) {
  coarse_sheet_.box = box;
  coarse_sheet_.orders = single_nodes_;
  run(coarse_sheet_, steps, Integrand::all_axes);
  coarse_sheet_.box.clear();
  return coarse_sheet_.bounds;
}

/// If so, nothing is singular in any smaller box either.
bool Probe::is_bounded_everywhere() {
  if (!is_bounded_everywhere_) {
    is_bounded_everywhere_ =
        !singular_axis(box_) && std::ranges::all_of(integrand_.steps, [&](const Step& step) {
          const Bound& bound = coarse_sheet_.bounds[step.id];
          return bound.range.is_finite() && !bound.is_opaque;
        });
  }
  return *is_bounded_everywhere_;
}

std::optional<int> Probe::singular_axis(const Box& box) {
  update(coarse_sheet_, box, switch_ulps / 2, single_nodes_);
  const auto part_of = [&](int axis) { return box[axis].width() / box_[axis].width(); };
  std::optional<int> widest;
  for (const Step& step : integrand_.steps) {
    const Bound& bound = coarse_sheet_.bounds[step.id];
    if (!bound.is_singular) continue;
    const int axis = step.axis == Integrand::many_axes ? bound.roughness.axis : step.axis;
    if (!widest || part_of(axis) > part_of(*widest)) widest = axis;
  }
  return widest;
}

}  // namespace inlace::integration
