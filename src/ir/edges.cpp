#include "ir/edges.hpp"

#include <algorithm>

#include "ir/operations.hpp"
#include "ir/recording.hpp"

namespace inlace::ir {
namespace {

using math::Bool;
using math::Real;
using Edges = std::vector<Edge>;

/// How far a quotient or a logarithm looks into its operand.
constexpr int deepest_shortcut = 6;
/// Each costs a division.
constexpr std::size_t most_shortcuts = 4;

class EdgeFinder {
 public:
  EdgeFinder(const Graph& graph, const Growths& growths, NodeId id)
      : graph_(graph), growths_(growths), id_(id), node_(graph[id]) {}

  Edges find() const {
    const auto [a, b, c] = node_.slots;
    if (node_.type != Type::real || growths_[id_].vanishes) return {};
    if (node_.op == Op::select) return {{b, {1, boolean(a)}}, {c, {1, !boolean(a)}}};
    if (node_.op == Op::min) return of_extreme(real(a) < real(b));
    if (node_.op == Op::max) return of_extreme(real(a) > real(b));
    if (node_.op == Op::mul && a == b) return {{a, {2 * real(a), true}}};
    if (node_.op == Op::sqrt && graph_.is_sum_of_squares(a)) {
      // Otherwise every smooth function of a distance would have the gradient 0/0 where points
      // meet. Its second derivative there is beyond the chain rule, and comes out as NaN.
      const Real zero(math::detail::apply("singular_zero", {real(a)}));
      return {{a, {select(real(a) == 0, zero, 0.5 / real(id_)), true}}};
    }
    if (node_.op == Op::div) return of_quotient();
    if (is_one_of(node_.op, {"log", "log1p"}) && growths_[a].is_exponential) return of_logarithm();
    return from_table();
  }

 private:
  /// Equal operands get half each, so that max(x, 0) + min(x, 0) has the slope of x at 0 too.
  Edges of_extreme(Bool first_is_ahead) const {
    const auto [a, b, unused] = node_.slots;
    const Bool first_wins = first_is_ahead || isnan(real(a));
    const Bool is_tie = real(a) == real(b);
    const Real share = select(is_tie, 0.5, 1.0);
    return {{a, {share, first_wins || is_tie}, 1, is_tie}, {b, {share, !first_wins}, 1, is_tie}};
  }

  /// The slope of 1 / u^6 by u^6 is 1 / u^12, which leaves a float's range long before the value or
  /// the derivative does. So a quotient by a power leads straight to the base.
  Edges of_quotient() const {
    const auto [dividend, divisor, unused] = node_.slots;
    auto powers = factors_of(graph_, divisor, id_, deepest_shortcut);
    if (std::ranges::none_of(powers, [](const auto& factor) { return factor.second > 1; })) {
      powers = {{divisor, 1}};
    }
    Edges edges = growths_[divisor].is_exponential ? over(dividend, real(divisor))
                                                   : Edges{{dividend, {1, true}, real(divisor)}};
    bool is_steep = false;
    for (const auto& [base, power] : powers) {
      is_steep |= growths_[base].is_steep();
      for (Edge edge : over(base, real(base))) {
        edge.slope.value = -power * real(id_) * edge.slope.value;
        edges.push_back(edge);
      }
    }
    if (!is_steep && !growths_[divisor].is_exponential) return edges;
    const Bool is_flat = real(id_) == 0 && isinf(real(divisor)) && !is_at_any_pole(divisor);
    for (Edge& edge : edges) edge.slope.live = edge.slope.live && !is_flat;
    return edges;
  }

  Edges of_logarithm() const {
    const NodeId operand = node_.slots[0];
    const Real whole = node_.op == Op::log ? real(operand) : 1 + real(operand);
    Edges edges = over(operand, whole);
    if (edges.size() != 1) return edges;
    // Once the only exponential has overflowed, it is all of the sum.
    const Node share = graph_[node_of(edges[0].slope.value)];
    if (share.op == Op::div && graph_[share.slots[0]].op == Op::exp) {
      edges[0].slope.value = select(isinf(real(share.slots[0])), 1.0, edges[0].slope.value);
    }
    return edges;
  }

  /// The derivative of `id`, divided by `whole`. That of exp(u) is huge where its share of the
  /// whole is not, so the edges lead straight to u.
  Edges over(NodeId id, Real whole) const {
    Edges edges;
    descend({id, {1, true}}, deepest_shortcut, edges);
    if (edges.size() > most_shortcuts || (edges.size() == 1 && edges[0].operand == id) ||
        !growths_[id].varies) {
      return {{id, {1, true}, whole}};
    }
    for (Edge& edge : edges) edge.slope.value /= whole;
    return edges;
  }

  void descend(const Edge& edge, int depth, Edges& ends) const {
    const NodeId id = edge.operand;
    if (!growths_[id].varies) return;
    const bool is_last = is_exponential(graph_, id) || graph_[id].op == Op::div;
    const bool is_open = is_last || is_one_of(graph_[id].op, {"add", "sub", "neg", "mul", "sqrt"});
    if (!is_open || depth == 0 || !growths_[id].is_exponential ||
        !is_in_same_loop(graph_, id, id_)) {
      return merge(edge, ends);
    }
    for (const Edge& next : edges_of(graph_, growths_, id)) {
      const Real slope = edge.slope.value * (next.slope.value / next.divisor);
      descend({next.operand, {slope, edge.slope.live && next.slope.live}}, is_last ? 0 : depth - 1,
              ends);
    }
  }

  static void merge(const Edge& edge, Edges& edges) {
    const auto twin = std::ranges::find_if(edges, [&](const Edge& other) {
      return other.operand == edge.operand && node_of(other.slope.live) == node_of(edge.slope.live);
    });
    if (twin == edges.end()) return edges.push_back(edge);
    twin->slope.value += edge.slope.value;
  }

  Edges from_table() const {
    const Operation& row = operation(node_.op);
    if (row.slopes == nullptr) return {};
    std::vector<Real> operands;
    for (const NodeId operand : node_.operands()) operands.push_back(real(operand));
    const std::vector<Real> slopes = row.slopes(operands, real(id_));
    Edges edges;
    for (std::size_t k = 0; k < slopes.size(); ++k) {
      if (graph_.is_literal(node_of(slopes[k]), 0)) continue;
      edges.push_back({node_.slots[k], {slopes[k], !has_levelled_off(node_.slots[k], slopes[k])}});
    }
    return edges;
  }

  /// Whether the function is so far out on a flat tail that no slope of its operand counts.
  Bool has_levelled_off(NodeId operand, Real slope) const {
    const Growth growth = growths_[operand];
    if (is_one_of(node_.op, {"exp", "exp2", "expm1", "tanh", "erf", "erfc"})) {
      if (!growth.is_steep() && !growth.has_pole) return false;
      return slope == 0 && !growth.is_at_log_of_zero;
    }
    if (!growth.is_steep() || !is_one_of(node_.op, {"atan", "rsqrt", "pow"})) return false;
    // A power's slope is zero also at a base of 0 or 1 and an exponent of 0, which are no tails.
    const Bool is_tail =
        node_.op == Op::pow ? fabs(real(operand)) > 1 && fabs(real(id_)) < 1 : Bool(true);
    return slope == 0 && is_tail && !is_at_any_pole(operand);
  }

  Bool is_at_any_pole(NodeId id) const {
    return growths_[id].is_at_pole || growths_[id].is_at_log_of_zero;
  }

  const Graph& graph_;
  const Growths& growths_;
  NodeId id_;
  Node node_;
};

}  // namespace

std::vector<Edge> edges_of(const Graph& graph, const Growths& growths, NodeId id) {
  if (graph[id].op == Op::variable && graph[id].payload == gradient_stop) return {};
  return EdgeFinder(graph, growths, id).find();
}

}  // namespace inlace::ir
