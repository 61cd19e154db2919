#include "kernels/cpu/relay.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "graph/loop.hpp"
#include "graph/schedule.hpp"
#include "kernels/job.hpp"

namespace inlace::kernels {
namespace {

using graph::Node;
using graph::NodeId;
using graph::Nodes;
using graph::Op;
using graph::Step;

/// In cycles. On Zen 3, 28 and 60 were both slower without a cutoff.
constexpr std::int64_t longest_chain = 40;
constexpr std::int64_t gather_cycles = 16;
/// What a result takes beyond the cost of its operation.
constexpr std::int64_t pipeline_cycles = 3;
constexpr std::int64_t cheapest_leg = 6;
constexpr std::int64_t costliest_leg = 100;
/// Writing a leg takes a pass over the whole graph.
constexpr std::int64_t most_legs = 150;

class RelayPlanner {
 public:
  RelayPlanner(const graph::Graph& graph, const Turn& turn, Precision precision)
      : graph_(graph), turn_(turn), precision_(precision) {}

  Relay plan() && {
    const Nodes roots = find_gate();
    cut(graph::schedule(graph_, roots, turn_.given));
    connect_legs();
    find_room();
    return std::move(relay_);
  }

 private:
  bool reads_state(NodeId id) const { return (graph_.dependence(id) & turn_.on_state) != 0; }

  std::size_t size_of(NodeId id) const { return bytes_of(element_of(graph_[id].type, precision_)); }

  /// Gives what is to be computed: the gate, if there is one, and then what lies behind it.
  Nodes find_gate() {
    // In a lane that the gate shuts out, a loop might never end.
    const auto is_loop = [&](NodeId id) { return graph_[id].op == Op::loop; };
    if (turn_.state.empty() ||
        std::ranges::any_of(graph_.reachable(turn_.nexts, turn_.given), is_loop)) {
      return turn_.nexts;
    }
    std::optional<Relay::Gate> gate;
    Nodes roots;
    for (std::size_t k = 0; k < turn_.nexts.size(); ++k) {
      if (turn_.nexts[k] == turn_.state[k]) continue;
      const Node node = graph_[turn_.nexts[k]];
      const auto [condition, a, b] = node.slots;
      const Relay::Gate own{condition, b == turn_.state[k]};
      const bool is_gated = node.op == Op::select && (own.opens_on || a == turn_.state[k]);
      if (!is_gated || reads_state(condition) || gate.value_or(own) != own) return turn_.nexts;
      if (!gate) roots.push_back(condition);
      gate = own;
      roots.push_back(own.opens_on ? a : b);
    }
    relay_.gate = gate;
    return roots;
  }

  /// Whatever is not handed on is computed by each leg that needs it.
  bool is_handed_on(NodeId id) const {
    const Node node = graph_[id];
    const bool is_broadcast = node.op == Op::load && graph_[node.slots[0]].op == Op::axis;
    const bool is_number = node.type == graph::Type::real || node.type == graph::Type::integer;
    return is_number && !node.operands().empty() && !is_broadcast && !reads_state(id);
  }

  /// For each step, the last one that must stay with it or repeat its work: the users of a branch
  /// or a loop, and the other loads from a record.
  std::vector<std::size_t> find_ties(const std::vector<Step>& steps) const {
    std::vector<std::size_t> ties(steps.size());
    std::unordered_map<NodeId, std::size_t> origins;
    std::map<std::pair<std::uint32_t, NodeId>, std::size_t> records;
    for (std::size_t k = 0; k < steps.size(); ++k) {
      const Step& step = steps[k];
      if (step.kind == Step::Kind::end) {
        for (const NodeId id : step.escaping) origins[id] = k;
      }
      if (step.kind != Step::Kind::compute || reads_state(step.node)) continue;
      const Node node = graph_[step.node];
      if (node.op == Op::loop) origins[step.node] = k;
      if (node.op == Op::load && is_handed_on(step.node)) {
        ties[records.try_emplace({node.load().array, node.slots[0]}, k).first->second] = k;
      }
      for (const NodeId operand : node.operands()) {
        if (const auto origin = origins.find(operand); origin != origins.end()) {
          ties[origin->second] = k;
        }
      }
    }
    return ties;
  }

  void cut(const std::vector<Step>& steps) {
    const std::vector<std::size_t> ties = find_ties(steps);
    const std::int64_t least_cost = turn_.cost / most_legs;
    std::unordered_map<NodeId, std::int64_t> chains;
    std::int64_t cost = 0;
    std::size_t tied_until = 0;
    int depth = 0;
    bool is_before_gate = relay_.gate.has_value();
    relay_.legs.emplace_back();
    for (std::size_t k = 0; k < steps.size(); ++k) {
      const Step& step = steps[k];
      tied_until = std::max(tied_until, ties[k]);
      if (step.kind != Step::Kind::compute) {
        depth += step.kind == Step::Kind::end ? -1 : 1;
        if (depth == 0) std::ranges::for_each(step.settled, [&](NodeId id) { assign(id); });
        continue;
      }
      if (depth > 0 || reads_state(step.node)) continue;
      assign(step.node);

      std::int64_t chain = 0;
      for (const NodeId operand : graph_[step.node].operands()) {
        if (chains.contains(operand)) chain = std::max(chain, chains[operand]);
      }
      const std::int64_t own_cost = graph::cost_of_node(graph_, step.node, false);
      const bool gathers = graph_[step.node].op == Op::load && is_handed_on(step.node);
      chain += gathers ? gather_cycles : own_cost > 0 ? own_cost + pipeline_cycles : 0;
      chains[step.node] = chain;
      cost += own_cost;

      const bool is_full = cost >= least_cost && (chain >= longest_chain || cost >= costliest_leg);
      const bool is_gate = is_before_gate && step.node == relay_.gate->condition;
      if (is_gate || (is_full && !is_before_gate && k >= tied_until)) {
        relay_.legs.emplace_back();
        chains.clear();
        cost = 0;
        is_before_gate = false;
      }
    }
    // A short remainder joins the leg before it.
    const std::size_t fewest_legs = relay_.gate ? 2 : 1;
    if (cost < cheapest_leg && relay_.legs.size() > fewest_legs) relay_.legs.pop_back();
  }

  void assign(NodeId id) {
    if (is_handed_on(id)) leg_of_[id] = relay_.legs.size() - 1;
  }

  void connect_legs() {
    const std::unordered_set<NodeId> given(turn_.given.begin(), turn_.given.end());
    for (std::size_t k = relay_.legs.size(); k-- > 0;) {
      Nodes pending = k + 1 == relay_.legs.size() ? turn_.nexts : relay_.legs[k].gives;
      if (k == 0 && relay_.gate) pending.push_back(relay_.gate->condition);
      std::unordered_set<NodeId> seen;
      while (!pending.empty()) {
        const NodeId id = pending.back();
        pending.pop_back();
        if (given.contains(id) || !seen.insert(id).second) continue;
        const auto leg = leg_of_.find(id);
        if (leg == leg_of_.end() || leg->second >= k) {
          std::ranges::copy(graph::inputs_of(graph_, id), std::back_inserter(pending));
          continue;
        }
        relay_.legs[k].takes.push_back(id);
        if (last_taker_.try_emplace(id, k).second) relay_.legs[leg->second].gives.push_back(id);
      }
    }
    for (Relay::Leg& leg : relay_.legs) std::ranges::sort(leg.gives);
  }

  /// A leg reads a turn's values before it writes any, so it may reuse their room.
  void find_room() {
    std::map<std::size_t, std::vector<std::int64_t>> vacant_by_size;
    for (std::size_t k = 0; k < relay_.legs.size(); ++k) {
      for (const NodeId id : relay_.legs[k].takes) {
        if (last_taker_[id] == k) vacant_by_size[size_of(id)].push_back(relay_.offsets[id]);
      }
      for (const NodeId id : relay_.legs[k].gives) {
        std::vector<std::int64_t>& vacant = vacant_by_size[size_of(id)];
        if (vacant.empty()) {
          vacant.push_back(relay_.bytes);
          relay_.bytes += static_cast<std::int64_t>(size_of(id));
        }
        relay_.offsets[id] = vacant.back();
        vacant.pop_back();
      }
    }
  }

  const graph::Graph& graph_;
  const Turn& turn_;
  Precision precision_;
  Relay relay_;
  std::unordered_map<NodeId, std::size_t> leg_of_;
  std::unordered_map<NodeId, std::size_t> last_taker_;
};

}  // namespace

Relay plan_relay(const graph::Graph& graph, const Turn& turn, Precision precision) {
  return RelayPlanner(graph, turn, precision).plan();
}

}  // namespace inlace::kernels
