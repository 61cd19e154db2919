#include "ir/schedule.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "ir/loop.hpp"

namespace inlace::ir {
namespace {

/// A branch keeps a thread from interleaving its rows, which costs about as much as an exp.
constexpr std::int64_t cheapest_branch = 24;

using ScopeId = std::uint32_t;
constexpr ScopeId top = 0;
constexpr ScopeId unplaced = ~ScopeId{0};

/// The nodes that matter only when `condition` has the value `taken`.
struct Scope {
  ScopeId parent = top;
  int depth = 0;
  NodeId condition = 0;
  bool taken = true;
  std::int64_t cost = 0;
  Nodes escaping;
  Nodes selects;
};

class Scheduler {
 public:
  Scheduler(const Graph& graph, std::span<const NodeId> roots, std::span<const NodeId> given,
            bool approximates, int deepest)
      : graph_(graph), order_(outline(graph, roots, given)), scope_of_(graph.size(), unplaced) {
    place_nodes(roots, deepest);
    for (const NodeId id : given) scope_of_[id] = unplaced;
    dissolve_cheap_scopes(approximates);
    link_items();
  }

  std::vector<Step> steps(std::span<const NodeId> roots) {
    is_done_.assign(needs_.size(), false);
    write(roots);
    return std::move(steps_);
  }

 private:
  /// What a scope puts in order: a node, or a whole branch, numbered after the nodes.
  using Item = std::size_t;
  Item item_of(ScopeId scope) const { return graph_.size() + scope; }

  /// Puts each node into the deepest scope that holds all its uses.
  void place_nodes(std::span<const NodeId> roots, int deepest) {
    for (const NodeId id : roots) scope_of_[id] = top;
    // Selects on one condition share a branch, unless one of them needs the other. Two that have
    // equally many selects between them and the roots cannot.
    std::vector<int> selects_above(graph_.size());
    std::map<std::tuple<ScopeId, NodeId, bool, int>, ScopeId> branches;

    for (const NodeId id : Nodes(order_.rbegin(), order_.rend())) {
      const Node node = graph_[id];
      const Nodes inputs = inputs_of(graph_, id);
      const ScopeId here = inputs.empty() ? scope_of_[id] = top : scope_of_[id];
      const bool is_select = node.op == Op::select;
      for (std::size_t k = 0; k < inputs.size(); ++k) {
        ScopeId use = here;
        if (is_select && k > 0 && scopes_[here].depth < deepest) {
          const auto [branch, is_new] = branches.try_emplace(
              {here, node.slots[0], k == 1, selects_above[id]}, scopes_.size());
          if (is_new) scopes_.push_back({here, scopes_[here].depth + 1, node.slots[0], k == 1});
          use = branch->second;
          scopes_[use].selects.push_back(id);
        }
        const NodeId operand = inputs[k];
        scope_of_[operand] = scope_of_[operand] == unplaced ? use : around(use, scope_of_[operand]);
        selects_above[operand] =
            std::max(selects_above[operand], selects_above[id] + (is_select ? 1 : 0));
      }
    }
  }

  /// The deepest scope that holds both.
  ScopeId around(ScopeId a, ScopeId b) const {
    while (a != b) {
      ScopeId& younger = a > b ? a : b;
      younger = scopes_[younger].parent;
    }
    return a;
  }

  void dissolve_cheap_scopes(bool approximates) {
    for (const NodeId id : order_)
      scopes_[scope_of_[id]].cost += cost_of_node(graph_, id, approximates);
    for (auto scope = static_cast<ScopeId>(scopes_.size()); --scope > top;) {
      scopes_[scopes_[scope].parent].cost += scopes_[scope].cost;
    }
    // A scope costs at least as much as those inside it, so a branch that stays keeps its parent.
    for (const NodeId id : order_) {
      ScopeId& scope = scope_of_[id];
      while (scope != top && scopes_[scope].cost < cheapest_branch) scope = scopes_[scope].parent;
    }
  }

  /// The item of `scope` that is or holds the node.
  Item item_in(ScopeId scope, NodeId id) const {
    Item item = id;
    for (ScopeId inner = scope_of_[id]; inner != scope; inner = scopes_[inner].parent) {
      item = item_of(inner);
    }
    return item;
  }

  bool is_below(NodeId operand, NodeId user) const {
    return scope_of_[operand] != unplaced && scope_of_[operand] > scope_of_[user];
  }

  void link_items() {
    needs_.resize(graph_.size() + scopes_.size());
    std::vector<bool> escapes(graph_.size());
    const std::vector<int> height = heights();
    for (const NodeId id : order_) {
      const Node node = graph_[id];
      Nodes operands = inputs_of(graph_, id);
      // The tallest operand goes first, so that a long sum keeps one term alive and not all of
      // them. A select's condition must come before its branches, and so does a side without one.
      std::stable_sort(operands.begin() + (node.op == Op::select ? 1 : 0), operands.end(),
                       [&](NodeId a, NodeId b) {
                         return std::pair(is_below(a, id), -height[a]) <
                                std::pair(is_below(b, id), -height[b]);
                       });
      for (const NodeId operand : operands) {
        const ScopeId home = scope_of_[operand];
        if (home == unplaced) continue;
        const ScopeId shared = around(scope_of_[id], home);
        needs_[item_in(shared, id)].push_back(item_in(shared, operand));
        if (home != shared && !escapes[operand]) scopes_[home].escaping.push_back(operand);
        if (home != shared) escapes[operand] = true;
      }
    }
  }

  /// The longest chain of operands below each node.
  std::vector<int> heights() const {
    std::vector<int> height(graph_.size());
    for (const NodeId id : order_) {
      for (const NodeId operand : inputs_of(graph_, id)) {
        height[id] = std::max(height[id], height[operand] + 1);
      }
    }
    return height;
  }

  /// Writes nodes of one scope, each after the items that it needs.
  void write(std::span<const NodeId> wanted) {
    for (const NodeId id : wanted) {
      if (scope_of_[id] == unplaced) continue;
      std::vector<std::pair<Item, std::size_t>> pending{{id, 0}};
      while (!pending.empty()) {
        auto& [item, next] = pending.back();
        if (is_done_[item]) {
          pending.pop_back();
        } else if (next < needs_[item].size()) {
          pending.emplace_back(needs_[item][next++], 0);
        } else {
          write_item(item);
        }
      }
    }
  }

  void write_item(Item item) {
    is_done_[item] = true;
    if (item < graph_.size()) {
      steps_.push_back({Step::Kind::compute, static_cast<NodeId>(item)});
      return;
    }
    const auto scope = static_cast<ScopeId>(item - graph_.size());
    const Scope& branch = scopes_[scope];
    Step step{branch.taken ? Step::Kind::if_true : Step::Kind::if_false, branch.condition,
              branch.escaping};
    step.side = branch.taken ? 1 : 2;
    for (const NodeId select : branch.selects) {
      const NodeId inside = graph_[select].slots[step.side];
      const NodeId other = graph_[select].slots[3 - step.side];
      const bool is_known =
          scope_of_[other] == unplaced || (is_done_[other] && !is_below(other, select));
      if (scope_of_[inside] == scope && is_known) step.settled.push_back(select);
    }
    steps_.push_back(step);
    write(branch.escaping);
    step.kind = Step::Kind::end;
    steps_.push_back(step);
    for (const NodeId select : step.settled) is_done_[select] = true;
  }

  const Graph& graph_;
  Nodes order_;
  std::vector<ScopeId> scope_of_;
  std::vector<Scope> scopes_{Scope{}};
  std::vector<std::vector<Item>> needs_;
  std::vector<bool> is_done_;
  std::vector<Step> steps_;
};

}  // namespace

std::vector<Step> schedule(const Graph& graph, std::span<const NodeId> roots,
                           std::span<const NodeId> given, bool approximates, int deepest) {
  return Scheduler(graph, roots, given, approximates, deepest).steps(roots);
}

}  // namespace inlace::ir
