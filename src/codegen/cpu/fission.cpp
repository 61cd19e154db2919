#include "codegen/cpu/fission.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "codegen/job.hpp"
#include "ir/growth.hpp"
#include "ir/loop.hpp"
#include "ir/schedule.hpp"

namespace inlace::codegen {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Nodes;
using ir::Op;
using ir::Step;

/// In cycles. On Zen 3, 28 and 60 were both slower without a cutoff.
constexpr std::int64_t longest_chain = 40;
constexpr std::int64_t gather_cycles = 16;
/// To a float, its root and inverse, and back.
constexpr std::int64_t narrowed_rsqrt_cycles = 36;
/// What a result takes beyond the cost of its operation.
constexpr std::int64_t pipeline_cycles = 3;
constexpr std::int64_t cheapest_subloop = 6;
constexpr std::int64_t costliest_subloop = 100;
/// Writing a subloop takes a pass over the whole graph.
constexpr std::int64_t most_subloops = 150;

class FissionPlanner {
 public:
  FissionPlanner(const ir::Graph& graph, const Turn& turn, Precision precision)
      : graph_(graph), turn_(turn), precision_(precision) {}

  Fission plan() && {
    const Nodes roots = find_gate();
    cut(ir::schedule(graph_, roots, turn_.given));
    connect_subloops();
    find_room();
    return std::move(fission_);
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
    std::optional<Fission::Gate> gate;
    Nodes roots;
    for (std::size_t k = 0; k < turn_.nexts.size(); ++k) {
      if (turn_.nexts[k] == turn_.state[k]) continue;
      const Node node = graph_[turn_.nexts[k]];
      const auto [condition, a, b] = node.slots;
      const Fission::Gate own{condition, b == turn_.state[k]};
      const bool is_gated = node.op == Op::select && (own.opens_on || a == turn_.state[k]);
      if (!is_gated || reads_state(condition) || gate.value_or(own) != own) return turn_.nexts;
      if (!gate) roots.push_back(condition);
      gate = own;
      roots.push_back(own.opens_on ? a : b);
    }
    fission_.gate = gate;
    return roots;
  }

  /// Whatever is not handed on is computed by each subloop that needs it.
  bool is_handed_on(NodeId id) const {
    const Node node = graph_[id];
    const bool is_broadcast = node.op == Op::load && graph_[node.slots[0]].op == Op::axis;
    const bool is_number = node.type == ir::Type::real || node.type == ir::Type::integer;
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
    const std::int64_t least_cost = turn_.cost / most_subloops;
    std::unordered_map<NodeId, std::int64_t> chains;
    std::int64_t cost = 0;
    std::size_t tied_until = 0;
    int depth = 0;
    bool is_before_gate = fission_.gate.has_value();
    fission_.subloops.emplace_back();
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
      const std::int64_t own_cost = ir::cost_of_node(graph_, step.node, false);
      const bool gathers = graph_[step.node].op == Op::load && is_handed_on(step.node);
      chain += gathers ? gather_cycles : cycles_of(step.node, own_cost);
      chains[step.node] = chain;
      cost += own_cost;

      const bool is_full =
          cost >= least_cost && (chain >= longest_chain || cost >= costliest_subloop);
      const bool is_gate = is_before_gate && step.node == fission_.gate->condition;
      if (is_gate || (is_full && !is_before_gate && k >= tied_until)) {
        fission_.subloops.emplace_back();
        chains.clear();
        cost = 0;
        is_before_gate = false;
      }
    }
    // A short remainder joins the subloop before it.
    const std::size_t fewest_subloops = fission_.gate ? 2 : 1;
    if (cost < cheapest_subloop && fission_.subloops.size() > fewest_subloops)
      fission_.subloops.pop_back();
  }

  std::int64_t cycles_of(NodeId id, std::int64_t cost) const {
    if (precision_ == Precision::f64 && ir::is_one_of(graph_[id].op, {"rsqrt_estimate"})) {
      return narrowed_rsqrt_cycles;
    }
    return cost > 0 ? cost + pipeline_cycles : 0;
  }

  void assign(NodeId id) {
    if (is_handed_on(id)) subloop_of_[id] = fission_.subloops.size() - 1;
  }

  void connect_subloops() {
    const std::unordered_set<NodeId> given(turn_.given.begin(), turn_.given.end());
    for (std::size_t k = fission_.subloops.size(); k-- > 0;) {
      Nodes pending = k + 1 == fission_.subloops.size() ? turn_.nexts : fission_.subloops[k].gives;
      if (k == 0 && fission_.gate) pending.push_back(fission_.gate->condition);
      std::unordered_set<NodeId> seen;
      while (!pending.empty()) {
        const NodeId id = pending.back();
        pending.pop_back();
        if (given.contains(id) || !seen.insert(id).second) continue;
        const auto subloop = subloop_of_.find(id);
        if (subloop == subloop_of_.end() || subloop->second >= k) {
          std::ranges::copy(ir::inputs_of(graph_, id), std::back_inserter(pending));
          continue;
        }
        fission_.subloops[k].takes.push_back(id);
        if (last_taker_.try_emplace(id, k).second)
          fission_.subloops[subloop->second].gives.push_back(id);
      }
    }
    for (Fission::Subloop& subloop : fission_.subloops) std::ranges::sort(subloop.gives);
  }

  /// A subloop reads a turn's values before it writes any, so it may reuse their room.
  void find_room() {
    std::map<std::size_t, std::vector<std::int64_t>> vacant_by_size;
    for (std::size_t k = 0; k < fission_.subloops.size(); ++k) {
      for (const NodeId id : fission_.subloops[k].takes) {
        if (last_taker_[id] == k) vacant_by_size[size_of(id)].push_back(fission_.offsets[id]);
      }
      for (const NodeId id : fission_.subloops[k].gives) {
        std::vector<std::int64_t>& vacant = vacant_by_size[size_of(id)];
        if (vacant.empty()) {
          vacant.push_back(fission_.bytes);
          fission_.bytes += static_cast<std::int64_t>(size_of(id));
        }
        fission_.offsets[id] = vacant.back();
        vacant.pop_back();
      }
    }
  }

  const ir::Graph& graph_;
  const Turn& turn_;
  Precision precision_;
  Fission fission_;
  std::unordered_map<NodeId, std::size_t> subloop_of_;
  std::unordered_map<NodeId, std::size_t> last_taker_;
};

}  // namespace

Fission plan_fission(const ir::Graph& graph, const Turn& turn, Precision precision) {
  return FissionPlanner(graph, turn, precision).plan();
}

}  // namespace inlace::codegen
