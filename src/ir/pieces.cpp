#include "ir/pieces.hpp"

#include <algorithm>
#include <map>

#include "ir/loop.hpp"
#include "ir/rematerialize.hpp"

namespace inlace::ir {
namespace {

/// What a step computes.
Nodes results_of(const Step& step) {
  if (step.kind == Step::Kind::compute) return {step.node};
  if (step.kind != Step::Kind::end) return {};
  Nodes results = step.escaping;
  results.insert(results.end(), step.settled.begin(), step.settled.end());
  return results;
}

Nodes needs_of(const Graph& graph, const Step& step) {
  if (step.kind == Step::Kind::compute) return inputs_of(graph, step.node);
  Nodes needs{step.node};
  for (const NodeId select : step.settled) {
    std::ranges::copy(inputs_of(graph, select), std::back_inserter(needs));
  }
  return needs;
}

/// For each node, one past the last step that needs it.
std::vector<std::size_t> needed_until(const Graph& graph, std::span<const Step> steps,
                                      std::span<const NodeId> roots) {
  std::vector<std::size_t> until(graph.size());
  for (std::size_t k = 0; k < steps.size(); ++k) {
    for (const NodeId id : needs_of(graph, steps[k])) until[id] = k + 1;
  }
  for (const NodeId id : roots) until[id] = SIZE_MAX;
  return until;
}

/// One past the last step of a branch, or of any other step that is in none.
std::size_t end_of_outermost(std::span<const Step> steps, std::size_t k) {
  int depth = 0;
  do {
    if (steps[k].kind != Step::Kind::compute) depth += steps[k].kind == Step::Kind::end ? -1 : 1;
    ++k;
  } while (depth > 0);
  return k;
}

/// Fills in the steps and the ends. It strikes from `is_repeated` what a branch computes.
void cut(const Graph& graph, std::span<const Step> steps, std::size_t length,
         std::vector<bool>& is_repeated, Pieces& pieces) {
  const std::vector<std::size_t> until = needed_until(graph, steps, {});
  // Counting from 1, the last piece that has computed a node.
  std::vector<std::size_t> piece_of(graph.size());
  const auto provide = [&](const auto& self, NodeId id) -> void {
    if (!is_repeated[id] || piece_of[id] == 0 || piece_of[id] > pieces.ends.size()) return;
    for (const NodeId input : inputs_of(graph, id)) self(self, input);
    pieces.steps.push_back({Step::Kind::compute, id});
    piece_of[id] = pieces.ends.size() + 1;
  };
  for (std::size_t first = 0, earliest_end = length; first < steps.size();) {
    const std::size_t end = end_of_outermost(steps, first);
    const std::span whole = steps.subspan(first, end - first);
    for (const Step& step : whole) {
      for (const NodeId id : needs_of(graph, step)) provide(provide, id);
    }
    for (const Step& step : whole) {
      pieces.steps.push_back(step);
      for (const NodeId id : step.settled) is_repeated[id] = false;
      if (step.kind != Step::Kind::compute) continue;
      piece_of[step.node] = pieces.ends.size() + 1;
      if (whole.size() > 1) is_repeated[step.node] = false;
      if (graph[step.node].op == Op::loop) earliest_end = std::max(earliest_end, until[step.node]);
    }
    if (end == steps.size() || end >= earliest_end) {
      pieces.ends.push_back(pieces.steps.size());
      earliest_end = end + length;
    }
    first = end;
  }
}

/// Slots by the step from which they are free.
using Slots = std::multimap<std::size_t, std::size_t>;

std::size_t take_slot(Slots& slots, std::size_t now, std::size_t until) {
  const bool is_free = !slots.empty() && slots.begin()->first <= now;
  const std::size_t slot = is_free ? slots.extract(slots.begin()).mapped() : slots.size();
  slots.emplace(until, slot);
  return slot;
}

}  // namespace

bool needs_pieces(const Graph& graph, std::span<const NodeId> roots,
                  std::span<const NodeId> given) {
  // Handing on a wide state, such as the 128 smallest, costs the compiler more than the pieces
  // save.
  constexpr std::size_t most_results = 64;
  return roots.size() <= most_results &&
         outline(graph, roots, given).size() > longest_whole_function;
}

Pieces cut_into_pieces(const Graph& graph, std::span<const Step> steps,
                       std::span<const NodeId> roots, std::span<const NodeId> given,
                       std::size_t length) {
  std::vector<bool> is_repeated = cheap_to_repeat(graph, roots, given);
  for (const NodeId id : roots) is_repeated[id] = false;
  Pieces pieces;
  cut(graph, steps, length, is_repeated, pieces);
  const std::vector<std::size_t> until = needed_until(graph, pieces.steps, roots);
  pieces.kept.resize(pieces.steps.size());

  Slots reals;
  Slots others;
  auto end = pieces.ends.begin();
  for (std::size_t first = 0; first < pieces.steps.size();) {
    if (first == *end) ++end;
    first = end_of_outermost(pieces.steps, first);
    const std::size_t k = first - 1;
    for (const NodeId id : results_of(pieces.steps[k])) {
      if (until[id] <= *end || is_repeated[id] || graph[id].operands().empty()) continue;
      Slots& slots = graph[id].type == Type::real ? reals : others;
      pieces.kept[k].push_back({id, take_slot(slots, k, until[id])});
    }
  }
  pieces.real_slots = reals.size();
  pieces.other_slots = others.size();
  return pieces;
}

}  // namespace inlace::ir
