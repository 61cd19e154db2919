#include "solvers/integrate/survey/levels.hpp"

#include <algorithm>
#include <initializer_list>

namespace inlace::integration {
namespace {

using ir::NodeId;

bool is_among(const ir::Node& node, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, ir::operation(node.op).name) > 0;
}

/// Follows the bounds step by step. It notes the level of each switch, and then takes the switch
/// for smooth, so that what is left of the roughness has other causes.
class LevelFinder {
 public:
  explicit LevelFinder(const ir::Graph& graph) : graph_(graph), is_broken_(graph.size()) {}

  void visit(const Integrand::Step& step, std::span<Bound> bounds) {
    bounds_ = bounds;
    Bound& bound = bounds[step.id];
    const auto inputs = step.node.operands();
    is_broken_[step.id] = bound.range.width() > 0 &&
                          std::ranges::any_of(inputs, [&](NodeId id) { return is_broken_[id]; });
    if (!bound.switches) return;
    is_broken_[step.id] = true;
    const auto [a, b, c] = step.node.slots;
    if (is_among(step.node, {"less", "less_equal"}) || step.node.op == ir::Op::min ||
        step.node.op == ir::Op::max) {
      add_difference(a, b);
    } else if (is_among(step.node, {"fabs"})) {
      add_zeros_of(a);
    } else if (is_among(step.node, {"sqrt", "rsqrt", "cbrt", "pow", "log", "log2", "log10"}) ||
               step.node.op == ir::Op::div) {
      levels.are_singular = true;
      add_zeros_of(step.node.op == ir::Op::div ? b : a);
    } else {
      has_failed = true;
    }
    const auto is_rough = [&](NodeId id) { return bounds[id].roughness.size > 0; };
    if (std::ranges::none_of(inputs, is_rough)) bound.roughness = {};
  }

  Levels levels;
  bool has_failed = false;

 private:
  void add(Level level) {
    for (const NodeId id : {level.node, level.subtracted.value_or(level.node)}) {
      has_failed = has_failed || is_broken_[id] || bounds_[id].roughness.size > 0;
    }
    if (std::ranges::count(levels.functions, level) == 0) levels.functions.push_back(level);
  }

  void add_difference(NodeId a, NodeId b) {
    if (bounds_[a].is_zero()) return add_zeros_of(b);
    if (bounds_[b].is_zero()) return add_zeros_of(a);
    add({a, b});
  }

  /// Factor by factor, since a square does not change its sign at a zero.
  void add_zeros_of(NodeId id) {
    if (!bounds_[id].range.holds(0) || bounds_[id].range.width() == 0) return;
    const ir::Node node = graph_[id];
    const auto [a, b, c] = node.slots;
    if (node.op == ir::Op::mul || node.op == ir::Op::min || node.op == ir::Op::max) {
      add_zeros_of(a);
      if (b != a) add_zeros_of(b);
    } else if (node.op == ir::Op::div || node.op == ir::Op::neg || node.op == ir::Op::variable ||
               is_among(node, {"fabs", "sqrt", "cbrt", "pow"})) {
      add_zeros_of(a);
    } else {
      add({id});
    }
  }

  const ir::Graph& graph_;
  std::span<const Bound> bounds_;
  /// For each node, whether it may be other than smooth at some level's zero.
  std::vector<bool> is_broken_;
};

}  // namespace

std::optional<Levels> find_levels(Probe& probe, const Box& box, const Orders& orders) {
  LevelFinder finder(probe.integrand().graph);
  const std::vector<Bound>& bounds =
      probe.enclose_amended(widened(box, switch_ulps / 2), orders,
                            [&](const auto& step, auto all) { finder.visit(step, all); });
  if (finder.has_failed || finder.levels.functions.empty()) return {};
  for (const Bound& bound : bounds) {
    if (bound.is_opaque || std::isinf(bound.roughness.size)) return {};
    finder.levels.roughness.push_back(bound.roughness);
  }
  return std::move(finder.levels);
}

}  // namespace inlace::integration
