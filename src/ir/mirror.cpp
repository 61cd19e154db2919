#include "ir/mirror.hpp"

#include <algorithm>
#include <map>

#include "ir/operations.hpp"
#include "ir/recording.hpp"
#include "ir/simplify.hpp"

namespace inlace::ir {
namespace {

/// Longer products are compared as they are grouped, which keeps the pass linear.
constexpr std::size_t most_factors = 16;

/// Besides division.
constexpr std::array tell_zeros_apart{"atan2", "copysign", "pow", "rsqrt", "tgamma"};

/// Finds a product that has the same factors as another, in any grouping.
class Products {
 public:
  explicit Products(const Graph& graph) : graph_(graph) {}

  /// The first node that was seen with the same factors as this one.
  NodeId first_like(NodeId id) {
    const Node node = graph_[id];
    if (node.op != Op::mul) return id;
    Nodes factors;
    for (const NodeId operand : node.operands()) {
      const auto inner = factors_.find(operand);
      if (inner == factors_.end()) {
        factors.push_back(operand);
      } else {
        factors.insert(factors.end(), inner->second.begin(), inner->second.end());
      }
    }
    if (factors.size() > most_factors) return id;
    std::sort(factors.begin(), factors.end());
    factors_[id] = factors;
    return first_.try_emplace(factors, id).first->second;
  }

 private:
  const Graph& graph_;
  std::unordered_map<NodeId, Nodes> factors_;
  std::map<Nodes, NodeId> first_;
};

/// The nodes where -0 in place of 0 could change more than the sign of a zero result. Turning a
/// difference around does that when its operands are equal.
std::vector<bool> where_signed_zero_matters(const Graph& graph, const Nodes& order) {
  std::vector<bool> matters(graph.size());
  for (std::size_t place = order.size(); place-- > 0;) {
    const NodeId id = order[place];
    const Node node = graph[id];
    if (node.type != Type::real || graph.is_sum_of_squares(id)) continue;
    const std::string_view name = operation(node.op).name;
    for (std::size_t k = 0; k < node.operands().size(); ++k) {
      const bool is_sensitive =
          node.op == Op::div ? k == 1 : std::ranges::count(tell_zeros_apart, name) > 0;
      if (is_sensitive || matters[id]) matters[node.slots[k]] = true;
    }
  }
  return matters;
}

}  // namespace

Nodes mirror(Graph& graph, std::span<const NodeId> roots) {
  const Nodes order = graph.reachable(roots);
  const std::vector<bool> sign_matters = where_signed_zero_matters(graph, order);
  Products products(graph);
  for (const NodeId id : order) products.first_like(id);

  return rewrite(graph, roots, [&](const Node& node, NodeId original) {
    if (node.op == Op::axis) return graph.leaf(Op::axis, Type::integer, 1 - node.payload);
    const Node before = graph[original];
    const bool is_turned_around =
        node.slots[0] == before.slots[1] && node.slots[1] == before.slots[0];
    if (is_turned_around && node.op == Op::sub && !sign_matters[original]) {
      return node_of(-real(original));
    }
    // Thus both ends of a pair that skips itself count under one condition, and share its branch.
    if (is_turned_around && operation(node.op).name == "equal") return original;
    const auto is_negated = [&](std::size_t k) {
      return graph[node.slots[k]] == Node{Op::neg, Type::real, {before.slots[k]}};
    };
    const std::string_view name = operation(node.op).name;
    if (name == "fabs" && is_negated(0)) return original;
    // The offset to a periodic image is made of these two.
    const bool is_odd =
        (name == "rint" && is_negated(0)) ||
        (name == "fma" && is_negated(0) && node.slots[1] == before.slots[1] && is_negated(2));
    if (is_odd && !sign_matters[original]) return node_of(-real(original));
    const NodeId id = simplified(graph, node);
    const Node simple = graph[id];
    return simple.op == Op::neg ? node_of(-real(products.first_like(simple.slots[0])))
                                : products.first_like(id);
  });
}

}  // namespace inlace::ir
