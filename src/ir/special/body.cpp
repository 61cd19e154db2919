#include "ir/special/body.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "ir/interpreter.hpp"
#include "ir/recording.hpp"
#include "ir/simplify.hpp"

namespace inlace::ir::special {
namespace {

using math::Real;

/// A body in a graph of its own, where a scalar stands for each operand that is no literal.
struct Template {
  Template(Operation::Body body, std::span<const std::optional<double>> literals,
           std::size_t first_level, Precision precision) {
    {
      Recording recording(graph);
      recording.open_loops = first_level;
      std::vector<Real> operands;
      for (const std::optional<double>& literal : literals) {
        operands.push_back(literal ? Real(*literal)
                                   : real(graph.leaf(Op::scalar, Type::real, operands.size())));
      }
      result = {node_of(body(operands, precision))};
    }
    result = inline_bodies(graph, simplify(graph, result), precision);
  }

  Graph graph;
  Nodes result;
};

NodeId add_body(Graph& graph, Operation::Body body, std::span<const NodeId> operands,
                Precision precision) {
  std::vector<std::optional<double>> literals;
  std::size_t first_level = 0;
  for (const NodeId id : operands) {
    literals.push_back(graph.is_literal(id) ? std::optional(graph[id].value().real())
                                            : std::nullopt);
    for (std::size_t level = first_level; level < loop_levels; ++level) {
      if ((graph.dependence(id) & on_turn(level)) != 0) first_level = level + 1;
    }
  }
  const Template source(body, literals, first_level, precision);
  Nodes copies(source.graph.size());
  for (const NodeId id : source.graph.reachable(source.result)) {
    Node node = source.graph[id];
    for (std::size_t k = 0; k < node.operands().size(); ++k) node.slots[k] = copies[node.slots[k]];
    copies[id] = node.op == Op::scalar ? operands[node.payload] : simplified(graph, node);
  }
  return copies[source.result[0]];
}

/// It keeps recent results, since interval rules ask again and again for the ends that boxes share.
class HostFunction {
 public:
  HostFunction(Operation::Body body, std::size_t arity, Precision precision)
      : arity_(arity),
        source_(body, std::vector<std::optional<double>>(arity), 0, precision),
        interpreter_(source_.graph, source_.result, precision) {}

  Value operator()(const std::array<Value, 3>& operands) {
    Key key{};
    for (std::size_t k = 0; k < arity_; ++k) key[k] = operands[k].bits;
    if (const auto found = recent_.find(key); found != recent_.end()) return found->second;
    if (recent_.size() == most_recent) recent_.clear();
    interpreter_.run([&](const Node& scalar, std::int64_t) { return operands[scalar.payload]; });
    return recent_[key] = interpreter_[source_.result[0]];
  }

 private:
  using Key = std::array<std::uint64_t, 3>;
  static constexpr std::size_t most_recent = 256;

  std::size_t arity_;
  Template source_;
  Interpreter interpreter_;
  std::map<Key, Value> recent_;
};

}  // namespace

Nodes inline_bodies(Graph& graph, std::span<const NodeId> roots, Precision precision) {
  const auto has_body = [&](NodeId id) { return operation(graph[id].op).body != nullptr; };
  if (std::ranges::none_of(graph.reachable(roots), has_body)) return {roots.begin(), roots.end()};
  return rewrite(graph, roots, [&](const Node& node, NodeId original) {
    return has_body(original) ? add_body(graph, operation(node.op).body, node.operands(), precision)
                              : graph.add(node);
  });
}

Value interpret(Operation::Body body, std::size_t arity, const std::array<Value, 3>& operands,
                Precision precision) {
  thread_local std::map<std::pair<std::uintptr_t, Precision>, std::optional<HostFunction>>
      functions;
  auto& function = functions[{reinterpret_cast<std::uintptr_t>(body), precision}];
  if (!function) function.emplace(body, arity, precision);
  return (*function)(operands);
}

Real differentiated(Operation::Body body, std::size_t operand, std::span<const Real> operands,
                    Precision precision) {
  std::vector<Real> at(operands.begin(), operands.end());
  const auto along = [&](Real variable) {
    at[operand] = variable;
    return body(at, precision);
  };
  return math::derivative(along, operands[operand]);
}

std::vector<Real> slopes_through(Operation::Body body, std::span<const Real> operands) {
  std::vector<Real> variables(operands.size());
  std::ranges::transform(operands, variables.begin(), math::detail::variable);
  const Real value =
      real(add_body(Recording::current().graph(), body, nodes_of(variables), Precision::f64));
  std::vector<Real> slopes;
  slopes.reserve(variables.size());
  for (const Real variable : variables) {
    slopes.push_back(math::detail::differentiate_forward({&value, 1}, variable).front());
  }
  return slopes;
}

}  // namespace inlace::ir::special
