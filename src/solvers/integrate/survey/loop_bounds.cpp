#include "solvers/integrate/survey/loop_bounds.hpp"

#include "ir/sampled_table.hpp"

namespace inlace::integration {
namespace {

/// A few milliseconds for each box.
constexpr std::int64_t most_followed_steps = 1 << 17;
/// Bounds are doubles, which neither count further nor wrap around.
constexpr double largest_bounded_integer = 0x1p53;

}  // namespace

std::vector<Bound> LoopBounds::follow(ir::NodeId loop) {
  const auto& [parts, body] = integrand_.loops.at(loop);
  auto& [turn, fields] = running_[parts.level];
  const auto carry = [&](const ir::Nodes& ids) {
    fields.resize(ids.size());
    for (std::size_t k = 0; k < ids.size(); ++k) fields[k] = bounds_[ids[k]];
  };
  carry(parts.starts);
  for (turn = 0; fields.front().range.low != 0; ++turn) {
    steps_ += std::ssize(body) + 1;
    if (steps_ > most_followed_steps) return {};
    for (const Integrand::Step& step : body) {
      if (!take(step)) return {};
    }
    carry(parts.nexts);
  }
  return fields.front().range.high == 0 ? fields : std::vector<Bound>();
}

bool LoopBounds::take(const Integrand::Step& step) {
  const ir::Node& node = step.node;
  const auto [a, b, c] = node.slots;
  Bound& bound = bounds_[step.id];
  switch (node.op) {
    case ir::Op::loop: {
      std::vector<Bound> fields = follow(step.id);
      return !(ended_[step.id] = std::move(fields)).empty();
    }
    case ir::Op::field:
      bound = ended_.at(a)[node.payload];
      break;
    case ir::Op::turn:
      bound = constant_bound(static_cast<double>(running_[node.payload].turn));
      break;
    case ir::Op::carried:
      bound = running_[node.carried().level].fields[node.carried().field];
      break;
    default:
      bound = step.operation->bound != nullptr
                  ? ir::bounds::bound_of(
                        {*step.operation, bounds_[a], bounds_[b], bounds_[c], a == b, orders_})
                  : evaluated(node);
  }
  return node.type != ir::Type::integer || bound.is_opaque ||
         bound.range.largest() < largest_bounded_integer;
}

Bound LoopBounds::evaluated(const ir::Node& node) const {
  using ir::Value;
  std::array<Value, 3> operands;
  for (std::size_t k = 0; k < node.operands().size(); ++k) {
    const Interval range = bounds_[node.slots[k]].range;
    if (range.width() != 0) return opaque_bound(node.type);
    operands[k] = integrand_.graph[node.slots[k]].type == ir::Type::real
                      ? Value::of(range.low)
                      : Value::of(static_cast<std::int64_t>(range.low));
  }
  if (node.op == ir::Op::table) {
    const ir::SampledTable& table = *integrand_.graph.tables()[node.load().array];
    return constant_bound(
        table.contents()->at(operands[0].integer() * table.width() + node.load().component));
  }
  const auto evaluate = ir::operation(node.op).evaluate;
  if (node.op != ir::Op::load && evaluate == nullptr) return opaque_bound(node.type);
  return constant_bound(node.type, node.op == ir::Op::load
                                       ? arguments_.read(node, operands[0].integer())
                                       : evaluate(operands, Precision::f64));
}

}  // namespace inlace::integration
