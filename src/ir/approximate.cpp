#include "ir/approximate.hpp"

#include <numbers>
#include <optional>
#include <vector>

#include "ir/features.hpp"
#include "ir/recording.hpp"
#include "ir/simplify.hpp"

namespace inlace::ir {
namespace {

using math::Real;

/// 1/x without a division, if x is sqrt(u) or u*sqrt(u).
std::optional<Real> reciprocal_of_root(const Graph& graph, NodeId x) {
  const Node node = graph[x];
  const auto [a, b, c] = node.slots;
  if (node.op == Op::sqrt) return rsqrt(real(a));
  if (node.op == Op::mul && graph[b] == Node{Op::sqrt, Type::real, {a}}) {
    return pow(rsqrt(real(a)), 3);
  }
  return {};
}

std::optional<Real> approximate_division(const Graph& graph, NodeId dividend, NodeId divisor) {
  if (const std::optional<Real> reciprocal = reciprocal_of_root(graph, divisor)) {
    return real(dividend) * *reciprocal;
  }
  const bool divisor_hoists = (graph.dependence(dividend) & ~graph.dependence(divisor)) != 0;
  if (divisor_hoists) return real(dividend) * (1 / real(divisor));
  return {};
}

/// Sums and signs of inputs may well be exact, and a caller may count on that.
std::vector<bool> find_rounded(const Graph& graph, std::span<const NodeId> roots) {
  std::vector<bool> is_rounded(graph.size());
  for (const NodeId id : graph.reachable(roots)) {
    const Node node = graph[id];
    const auto [a, b, c] = node.slots;
    const bool is_sum = node.op == Op::add || node.op == Op::sub;
    const std::optional<FeatureReduction> rolled =
        node.op == Op::field ? as_feature_reduction(graph, id) : std::nullopt;
    is_rounded[id] = (rolled && is_rounded[rolled->next]) || node.op == Op::mul ||
                     node.op == Op::div || node.op == Op::sqrt ||
                     (node.op == Op::neg && is_rounded[a]) ||
                     (is_sum && (is_rounded[a] || is_rounded[b]));
  }
  return is_rounded;
}

Real times_log2e(const Graph& graph, NodeId x) {
  const Node node = graph[x];
  const auto [a, b, c] = node.slots;
  const bool is_negated = node.op == Op::neg;
  const double factor = is_negated ? -std::numbers::log2e : std::numbers::log2e;
  const NodeId rest = is_negated ? a : x;
  const auto [dividend, divisor, unused] = graph[rest].slots;
  const bool divisor_hoists =
      graph[rest].op == Op::div && (graph.dependence(dividend) & ~graph.dependence(divisor)) != 0;
  return divisor_hoists ? real(dividend) * (factor / real(divisor)) : real(rest) * factor;
}

}  // namespace

Nodes exponentials_in_base_two(Graph& graph, std::span<const NodeId> roots) {
  const std::vector<bool> is_rounded = find_rounded(graph, roots);
  return rewrite(graph, roots, [&](const Node& node, NodeId original) {
    if (node.op != Op::exp || !is_rounded[graph[original].slots[0]]) return graph.add(node);
    return node_of(exp2(times_log2e(graph, node.slots[0])));
  });
}

Nodes approximate(Graph& graph, std::span<const NodeId> roots, bool has_fast_log2) {
  return rewrite(graph, roots, [&](const Node& node, NodeId /*original*/) {
    const auto [a, b, c] = node.slots;
    std::optional<Real> faster;
    if (node.op == Op::exp) faster = exp2(real(a) * std::numbers::log2e);
    if (node.op == Op::log && has_fast_log2) faster = log2(real(a)) * std::numbers::ln2;
    if (node.op == Op::div) faster = approximate_division(graph, a, b);
    return faster ? node_of(*faster) : simplified(graph, node);
  });
}

}  // namespace inlace::ir
