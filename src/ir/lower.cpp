#include "ir/lower.hpp"

#include "ir/approximate.hpp"
#include "ir/expansions.hpp"
#include "ir/fuse.hpp"
#include "ir/hoist.hpp"
#include "ir/loop.hpp"
#include "ir/operations.hpp"
#include "ir/recording.hpp"
#include "ir/simplify.hpp"
#include "ir/special/body.hpp"

namespace inlace::ir {
namespace {

Nodes expand(Graph& graph, std::span<const NodeId> roots, const expansions::Setting& setting) {
  return rewrite(graph, roots, [&](const Node& node, NodeId /*original*/) {
    const auto expansion = operation(node.op).cpu.expand;
    if (expansion == nullptr) return graph.add(node);
    std::vector<math::Real> operands;
    for (const NodeId operand : node.operands()) operands.push_back(real(operand));
    return node_of(expansion(operands, setting));
  });
}

}  // namespace

Nodes optimize(Graph& graph, std::span<const NodeId> roots, Arithmetic arithmetic,
               Processor processor, bool for_pairs) {
  Nodes result = simplify(graph, roots);
  const bool has_base_two = processor == Processor::gpu && arithmetic.precision == Precision::f32;
  if (arithmetic.fast) {
    result = approximate(graph, result, has_base_two);
  } else if (has_base_two && for_pairs) {
    result = exponentials_in_base_two(graph, result);
  }
  if (arithmetic.fast || for_pairs) result = regroup_products(graph, result, arithmetic.precision);
  return result;
}

Nodes lower(Graph& graph, std::span<const NodeId> roots, Arithmetic arithmetic,
            Processor processor) {
  // Expansions come last because their rounding is part of their design.
  Nodes fused =
      fuse(graph, special::inline_bodies(graph, roots, arithmetic.precision), arithmetic.fast);
  if (processor == Processor::gpu) return fused;
  return expand(graph, fused,
                {arithmetic.precision, arithmetic.fast, processor == Processor::cpu_with_avx512});
}

std::int64_t cost_of(const Graph& graph, std::span<const NodeId> roots,
                     std::span<const NodeId> given, bool approximates) {
  std::int64_t cost = 0;
  for (const NodeId id : outline(graph, roots, given)) {
    cost += cost_of_node(graph, id, approximates);
  }
  return cost;
}

}  // namespace inlace::ir
