#include "ir/growth.hpp"

#include <algorithm>
#include <map>

#include "ir/loop.hpp"
#include "ir/operations.hpp"
#include "ir/recording.hpp"

namespace inlace::ir {
namespace {

void count_factors(const Graph& graph, NodeId id, NodeId user, int depth,
                   std::map<NodeId, double>& powers) {
  const Node node = graph[id];
  const bool is_open = is_in_same_loop(graph, id, user);
  if (is_open && node.op == Op::mul && depth > 0) {
    for (const NodeId factor : node.operands())
      count_factors(graph, factor, user, depth - 1, powers);
  } else if (is_open && node.op == Op::sqrt) {
    powers[node.slots[0]] += 0.5;
  } else {
    powers[id] += 1;
  }
}

}  // namespace

bool is_one_of(Op op, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, operation(op).name) > 0;
}

std::vector<std::pair<NodeId, double>> factors_of(const Graph& graph, NodeId product, NodeId user,
                                                  int depth) {
  std::map<NodeId, double> powers;
  count_factors(graph, product, user, depth, powers);
  return {powers.begin(), powers.end()};
}

bool is_in_same_loop(const Graph& graph, NodeId a, NodeId b) {
  return std::bit_width(graph.dependence(a) & on_any_turn) ==
         std::bit_width(graph.dependence(b) & on_any_turn);
}

bool is_exponential(const Graph& graph, NodeId id) {
  const Node node = graph[id];
  if (node.op == Op::pow) return !graph.is_literal(node.slots[1]);
  return is_one_of(node.op, {"exp", "exp2", "expm1", "sinh", "cosh", "tgamma"});
}

void Growths::add(const Nodes& order) {
  for (const NodeId id : order) {
    if (graph_[id].operands().empty()) continue;
    found_[id] = analyse(id);
    found_[id].vanishes = vanishes(id);
  }
}

bool Growths::vanishes(NodeId id) const {
  const Node node = graph_[id];
  if (node.type != Type::real) return false;
  const auto [a, b, c] = node.slots;
  const auto is_zero = [&](NodeId x) {
    return graph_.is_literal(x, 0) || graph_.is_literal(x, -0.0) || (*this)[x].vanishes;
  };
  if (node.op == Op::mul) return is_zero(a) || is_zero(b);
  if (node.op == Op::add || node.op == Op::sub) return is_zero(a) && is_zero(b);
  return (node.op == Op::div || node.op == Op::neg || node.op == Op::sqrt) && is_zero(a);
}

Growth Growths::inherited(NodeId id) const {
  Growth all;
  for (const NodeId input : inputs_of(graph_, id)) {
    const Growth one = (*this)[input];
    all = {all.varies || one.varies,
           std::max(all.degree, one.degree),
           all.is_exponential || one.is_exponential,
           all.has_pole || one.has_pole,
           all.is_at_pole || one.is_at_pole,
           all.is_at_log_of_zero || one.is_at_log_of_zero};
  }
  return all;
}

Growth Growths::analyse(NodeId id) const {
  const Node node = graph_[id];
  const auto [a, b, c] = node.slots;
  if (node.type == Type::boolean || node.type == Type::integer) return {};
  Growth growth = inherited(id);
  if (is_one_of(node.op, {"sin", "cos", "tanh", "atan", "erf"})) return {.varies = growth.varies};
  // The zero of an exponential is an underflow.
  const auto is_zero = [&](NodeId x) {
    return (*this)[x].varies && !(*this)[x].is_exponential ? real(x) == 0 : math::Bool(false);
  };

  if (node.op == Op::mul) {
    for (const auto& [base, power] : factors_of(graph_, id, id, 3))
      growth.degree = std::max(growth.degree, power * (*this)[base].degree);
  } else if (node.op == Op::sqrt) {
    growth.degree /= 2;
  } else if (node.op == Op::div) {
    growth.degree = (*this)[a].degree;
    growth.has_pole |= (*this)[b].varies && !(*this)[a].varies;
    growth.is_at_pole = growth.is_at_pole || is_zero(b);
  } else if (node.op == Op::rsqrt) {
    growth.degree = 0;
    growth.has_pole = growth.varies;
    growth.is_at_pole = growth.is_at_pole || is_zero(a);
  } else if (node.op == Op::pow) {
    if (graph_.is_literal(b)) growth.degree *= std::abs(graph_[b].value().real());
    growth.is_at_pole = growth.is_at_pole || (is_zero(a) && real(b) < 0);
  } else if (is_one_of(node.op, {"log", "log2", "log10"})) {
    growth.is_at_log_of_zero = growth.is_at_log_of_zero || is_zero(a);
  } else if (node.op == Op::loop) {
    growth.is_exponential |= std::ranges::any_of(
        parts_of(graph_, id).body, [&](NodeId x) { return is_exponential(graph_, x); });
  } else if (is_exponential(graph_, id)) {
    growth.is_at_pole = false;  // exp(1 / x) outgrows every power
  }
  growth.is_exponential |= is_exponential(graph_, id);
  return growth;
}

}  // namespace inlace::ir
