#include "ir/rematerialize.hpp"

#include "ir/loop.hpp"

namespace inlace::ir {

std::vector<bool> cheap_to_repeat(const Graph& graph, std::span<const NodeId> roots,
                                  std::span<const NodeId> given) {
  // These two leave the fewest values alive in DiFfRG's Yang-Mills flows, at a quarter more steps.
  constexpr int most_steps = 40;
  constexpr int many_users = 40;
  const std::vector<int> uses = graph.count_uses(roots);
  std::vector<bool> is_given(graph.size());
  for (const NodeId id : given) is_given[id] = true;
  std::vector<bool> is_cheap(graph.size());
  // What it takes to have a node again: nothing if it is at hand, and else its steps.
  std::vector<int> steps(graph.size());
  for (const NodeId id : outline(graph, roots, given)) {
    const Node node = graph[id];
    if (node.operands().empty() || is_given[id]) continue;
    const bool is_simple =
        node.type != Type::bundle && node.op != Op::field && cost_of_node(graph, id, false) <= 1;
    int own = is_simple ? 1 : most_steps + 1;
    for (const NodeId operand : node.operands()) own += steps[operand];
    const bool is_popular = uses[id] >= many_users;
    is_cheap[id] = own <= (is_popular ? 1 : most_steps);
    // An index into a table is kept in the place of the several addresses that come of it.
    const bool is_kept_index = !is_cheap[id] && node.type == Type::integer;
    steps[id] = is_popular || is_kept_index ? 0 : is_cheap[id] ? own : most_steps + 1;
  }
  return is_cheap;
}

}  // namespace inlace::ir
