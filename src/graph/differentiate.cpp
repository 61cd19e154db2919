// Forward and reverse derivatives, for inlace/math/derivative.hpp. Both push sensitivities along
// the same edges, in opposite directions.

#include "graph/differentiate.hpp"

#include <algorithm>
#include <map>

#include "graph/loop.hpp"
#include "graph/operations.hpp"
#include "graph/recording.hpp"

namespace inlace::graph {
namespace {

using math::Bool;
using math::Real;

/// A derivative that counts only where `live` holds and is exactly zero elsewhere. Multiplying by a
/// zero would not do: the branch that a select does not take may hold a NaN.
struct Sensitivity {
  Real value;
  Bool live;

  Real masked() const { return select(live, value, 0.0); }
};

/// How a node varies with one of its operands.
struct Edge {
  NodeId operand;
  Sensitivity slope;
  /// Applied after the slope, where their quotient alone could leave the range.
  Real divisor = 1;
};

std::vector<Edge> edges_of_choice(Bool condition, NodeId if_true, NodeId if_false) {
  return {{if_true, {1, condition}}, {if_false, {1, !condition}}};
}

/// The factors of a product with the power of each, looking `depth` levels down.
void count_factors(const Graph& graph, NodeId id, int depth, std::map<NodeId, double>& powers) {
  const Node node = graph[id];
  if (node.op == Op::mul && depth > 0) {
    for (const NodeId factor : node.operands()) count_factors(graph, factor, depth - 1, powers);
  } else if (node.op == Op::sqrt) {
    powers[node.slots[0]] += 0.5;
  } else {
    powers[id] += 1;
  }
}

/// The slope of 1 / u^6 by u^6 is 1 / u^12, which leaves a float's range long before the value or
/// the derivative does. So a quotient by a power leads straight to the base.
std::vector<Edge> edges_of_quotient(const Graph& graph, NodeId id) {
  const auto [dividend, divisor, unused] = graph[id].slots;
  std::map<NodeId, double> powers;
  count_factors(graph, divisor, 6, powers);
  if (std::ranges::none_of(powers, [](const auto& factor) { return factor.second > 1; })) {
    powers = {{divisor, 1}};
  }
  std::vector<Edge> edges{{dividend, {1, true}, real(divisor)}};
  for (const auto& [base, power] : powers)
    edges.push_back({base, {-power * real(id), true}, real(base)});
  return edges;
}

std::vector<Edge> edges_of(const Graph& graph, NodeId id) {
  const Node node = graph[id];
  const auto [a, b, c] = node.slots;
  if (node.type != Type::real) return {};
  if (node.op == Op::select) return edges_of_choice(boolean(a), b, c);
  if (node.op == Op::min) return edges_of_choice(real(a) < real(b) || isnan(real(a)), a, b);
  if (node.op == Op::max) return edges_of_choice(real(a) > real(b) || isnan(real(a)), a, b);
  if (node.op == Op::mul && a == b) return {{a, {2 * real(a), true}}};
  if (node.op == Op::sqrt && graph.is_sum_of_squares(a)) {
    // Otherwise every smooth function of a distance would have the gradient 0/0 where points meet.
    // Its second derivative there is beyond the chain rule, and comes out as NaN.
    const Real zero(math::detail::apply("singular_zero", {real(a)}));
    return {{a, {select(real(a) == 0, zero, 0.5 / real(id)), true}}};
  }
  if (node.op == Op::div) return edges_of_quotient(graph, id);

  const Operation& row = operation(node.op);
  if (row.slopes == nullptr) return {};
  std::vector<Real> operands;
  for (const NodeId operand : node.operands()) operands.push_back(real(operand));
  const std::vector<Real> slopes = row.slopes(operands, real(id));
  std::vector<Edge> edges;
  for (std::size_t k = 0; k < slopes.size(); ++k) {
    if (!graph.is_literal(node_of(slopes[k]), 0))
      edges.push_back({node.slots[k], {slopes[k], true}});
  }
  return edges;
}

/// The sensitivity of each node, or to each node. Nodes without one have a derivative of zero.
class Sensitivities {
 public:
  void seed(NodeId id, const Sensitivity& sensitivity = {1, true}) {
    found_.insert({id, sensitivity});
  }
  bool has(NodeId id) const { return found_.contains(id); }
  Sensitivity of(NodeId id) const { return has(id) ? found_.at(id) : Sensitivity{0, false}; }
  Real result(NodeId id) const { return of(id).masked(); }

  void push(NodeId from, const Edge& edge, NodeId to) {
    const Sensitivity source = found_.at(from);
    const Sensitivity term{source.value * edge.slope.value / edge.divisor,
                           source.live && edge.slope.live};
    const auto [place, is_first] = found_.insert({to, term});
    if (!is_first) place->second = plus(place->second, term);
  }

 private:
  static Sensitivity plus(const Sensitivity& a, const Sensitivity& b) {
    if (node_of(a.live) == node_of(b.live)) return {a.value + b.value, a.live};
    if (node_of(a.live) == node_of(!b.live)) return {select(a.live, a.value, b.value), true};
    const Real first = a.masked();
    return {first + b.masked(), a.live || b.live};
  }

  std::unordered_map<NodeId, Sensitivity> found_;
};

void push_forward(Graph& graph, const Nodes& order, Sensitivities& tangents);

/// The tangent of each field after a loop: a longer loop carries it along, and its liveness too.
std::vector<Sensitivity> through_loop(Graph& graph, const Loop& loop, const Sensitivities& outer) {
  Sensitivities tangents;
  for (const NodeId id : loop.inputs) {
    if (outer.has(id)) tangents.seed(id, outer.of(id));
  }
  Nodes starts = loop.starts;
  Nodes nexts = loop.nexts;
  const auto append = [](Nodes& fields, const Sensitivity& tangent) {
    fields.insert(fields.end(), {node_of(tangent.value), node_of(tangent.live)});
  };
  std::vector<std::size_t> reals;
  for (std::size_t k = 0; k < loop.starts.size(); ++k) {
    if (graph[starts[k]].type != Type::real) continue;
    reals.push_back(k);
    tangents.seed(add_carried(graph, Type::real, loop.level, k),
                  {real(add_carried(graph, Type::real, loop.level, starts.size())),
                   boolean(add_carried(graph, Type::boolean, loop.level, starts.size() + 1))});
    append(starts, tangents.of(starts[k]));
  }
  push_forward(graph, loop.body, tangents);
  for (const std::size_t k : reals) append(nexts, tangents.of(nexts[k]));

  const Nodes fields = add_loop(graph, loop.level, starts, nexts);
  std::vector<Sensitivity> last(loop.starts.size(), {0, false});
  auto field = fields.begin() + std::ssize(last);
  for (const std::size_t k : reals) last[k] = {real(*field++), boolean(*field++)};
  return last;
}

void push_forward(Graph& graph, const Nodes& order, Sensitivities& tangents) {
  std::unordered_map<NodeId, std::vector<Sensitivity>> loops;
  for (const NodeId id : order) {
    const Node node = graph[id];
    if (node.op == Op::field && node.type == Type::real && loops.contains(node.slots[0])) {
      tangents.seed(id, loops[node.slots[0]][node.payload]);
    }
    if (std::ranges::none_of(inputs_of(graph, id), [&](NodeId x) { return tangents.has(x); })) {
      continue;
    }
    if (node.op == Op::loop) loops[id] = through_loop(graph, parts_of(graph, id), tangents);
    for (const Edge& edge : edges_of(graph, id)) {
      if (tangents.has(edge.operand)) tangents.push(edge.operand, edge, id);
    }
  }
}

/// The nodes on the way from the variables to a result, the variables left out.
class Path {
 public:
  Path(Graph& graph, const Nodes& variables, NodeId result) : graph_(graph), varies_(graph.size()) {
    for (const NodeId id : variables) varies_[id] = true;
    for (const NodeId id : outline(graph, {&result, 1}, variables)) {
      varies_[id] = std::ranges::any_of(inputs_of(graph, id), [&](NodeId x) { return varies(x); });
      if (varies_[id]) nodes_.push_back(id);
    }
  }

  const Nodes& nodes() const { return nodes_; }
  bool varies(NodeId id) const { return varies_[id]; }

  /// Going backward through a loop would take a record of its turns, so the slopes of its fields
  /// are found going forward, from each input that varies.
  std::vector<Edge> edges(NodeId id) {
    const Node node = graph_[id];
    if (node.op != Op::field) return edges_of(graph_, id);
    const auto [place, is_new] = edges_of_fields_.try_emplace(node.slots[0]);
    std::vector<std::vector<Edge>>& edges = place->second;
    if (is_new) {
      const Loop loop = parts_of(graph_, node.slots[0]);
      edges.resize(loop.starts.size());
      for (const NodeId input : loop.inputs) {
        if (!varies(input) || graph_[input].type != Type::real) continue;
        Sensitivities alone;
        alone.seed(input);
        const std::vector<Sensitivity> slopes = through_loop(graph_, loop, alone);
        for (std::size_t k = 0; k < slopes.size(); ++k) edges[k].push_back({input, slopes[k]});
      }
    }
    return edges[node.payload];
  }

 private:
  Graph& graph_;
  std::vector<bool> varies_;
  Nodes nodes_;
  std::unordered_map<NodeId, std::vector<std::vector<Edge>>> edges_of_fields_;
};

std::vector<Real> pull_back(Real result, std::span<const Real> variables, bool zero_wins) {
  Path path(Recording::current().graph(), nodes_of(variables), node_of(result));
  Sensitivities adjoints;
  adjoints.seed(node_of(result));
  for (auto id = path.nodes().rbegin(); id != path.nodes().rend(); ++id) {
    if (!adjoints.has(*id)) continue;
    for (Edge edge : path.edges(*id)) {
      if (!path.varies(edge.operand)) continue;
      if (zero_wins) {
        edge.slope.live = edge.slope.live && edge.slope.value != 0 && adjoints.of(*id).value != 0;
      }
      adjoints.push(*id, edge, edge.operand);
    }
  }
  std::vector<Real> slopes;
  for (const Real variable : variables) slopes.push_back(adjoints.result(node_of(variable)));
  return slopes;
}

}  // namespace

std::vector<Real> differentiate_past_infinities(Real result, std::span<const Real> variables) {
  return pull_back(result, variables, true);
}

}  // namespace inlace::graph

namespace inlace::math::detail {

using graph::node_of;
using graph::NodeId;

Real variable(Real value) {
  graph::Graph& graph = graph::Recording::current().graph();
  return graph::real(
      graph.add({graph::Op::variable, graph::Type::real, {node_of(value)}, graph.size()}));
}

std::vector<Real> differentiate_forward(std::span<const Real> results, Real variable) {
  graph::Graph& graph = graph::Recording::current().graph();
  const NodeId seed = node_of(variable);
  graph::Sensitivities tangents;
  tangents.seed(seed);
  push_forward(graph, outline(graph, graph::nodes_of(results), {&seed, 1}), tangents);
  std::vector<Real> slopes;
  for (const Real result : results) slopes.push_back(tangents.result(node_of(result)));
  return slopes;
}

std::vector<Real> differentiate_reverse(Real result, std::span<const Real> variables) {
  return graph::pull_back(result, variables, false);
}

}  // namespace inlace::math::detail
