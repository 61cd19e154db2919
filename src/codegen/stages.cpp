#include "codegen/stages.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "codegen/division.hpp"
#include "inlace/error.hpp"
#include "ir/hoist.hpp"
#include "ir/loop.hpp"
#include "ir/mirror.hpp"
#include "ir/operations.hpp"
#include "ir/pieces.hpp"
#include "ir/rematerialize.hpp"
#include "ir/sampled_table.hpp"
#include "ir/schedule.hpp"
#include "ir/simplify.hpp"

namespace inlace::codegen {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Nodes;
using ir::Op;

constexpr ir::Dependence on_row = ir::on_axis(row_axis) | ir::on_device;
constexpr ir::Dependence on_column = ir::on_axis(column_axis) | ir::on_device;

/// Lists of nodes that are computed together, and must still share them after a pass.
using Function = std::vector<Nodes*>;

/// Passes take them one at a time, since each is compiled on its own.
std::vector<Function> functions_of(Job& job) {
  std::vector<Function> functions{{&job.results}, {&job.offsets}};
  for (WideResult& result : job.wide_results) functions.push_back({&result.value});
  Function per_pair;
  for (Fold* fold : job.folds()) {
    functions.push_back({&fold->start});
    functions.push_back({&fold->merge});
    per_pair.push_back(&fold->add);
  }
  if (job.tiling) {
    Tiling& tiling = *job.tiling;
    per_pair.insert(per_pair.end(), {&tiling.direct, &tiling.products, &tiling.estimates,
                                     &tiling.doubt, &tiling.bounds});
    for (OuterTerm& term : tiling.terms) {
      per_pair.insert(per_pair.end(), {&term.pair, &term.row, &term.column, &term.minuend});
    }
  }
  functions.push_back(per_pair);
  return functions;
}

Nodes roots_of(const Function& function) {
  Nodes roots;
  for (const Nodes* list : function) roots.insert(roots.end(), list->begin(), list->end());
  return roots;
}

Nodes all_roots(Job& job) {
  Function all;
  for (const Function& function : functions_of(job)) {
    all.insert(all.end(), function.begin(), function.end());
  }
  return roots_of(all);
}

void run_pass(Job& job, const std::function<Nodes(const Nodes&)>& pass) {
  for (const Function& function : functions_of(job)) {
    const Nodes roots = pass(roots_of(function));
    auto next = roots.begin();
    for (Nodes* list : function) {
      for (NodeId& id : *list) id = *next++;
    }
  }
}

Nodes find_constants(Job& job) {
  const Nodes roots = all_roots(job);
  Nodes constants = ir::hoistable(job.graph, roots, 0);
  for (const NodeId id : job.graph.reachable(roots, constants)) {
    if (job.graph[id].op == Op::scalar) constants.push_back(id);
  }
  return constants;
}

/// By more than their rounding, as nextafter does.
bool depend_on_precision(const ir::Graph& graph, const Nodes& roots) {
  return std::ranges::any_of(graph.reachable(roots),
                             [&](NodeId id) { return !ir::operation(graph[id].op).folds; });
}

std::vector<std::uint32_t> find_record_arrays(const Job& job) {
  std::set<std::uint32_t> arrays;
  for (const NodeId id : job.graph.reachable(job.results)) {
    if (job.graph[id].op == Op::load_at) arrays.insert(job.graph[id].load().array);
  }
  return {arrays.begin(), arrays.end()};
}

std::vector<std::uint32_t> find_arrays(Job& job) {
  std::set<std::uint32_t> arrays;
  for (const NodeId id : job.graph.reachable(all_roots(job))) {
    if (job.graph[id].is_load()) arrays.insert(job.graph[id].load().array);
  }
  for (const Destination& destination : job.destinations) arrays.insert(destination.array);
  for (const WideResult& result : job.wide_results) arrays.insert(result.first.array);
  if (job.tally) arrays.insert(job.tally->array);
  if (job.row_order) arrays.insert(*job.row_order);
  return {arrays.begin(), arrays.end()};
}

void add_table_arrays(Stages& stages) {
  Job& job = stages.job;
  stages.first_table = job.arrays.size();
  for (const auto& table : job.graph.tables()) {
    job.arrays.push_back({element_of(ir::Type::real, job.arithmetic.precision), table->width()});
  }
}

void make_room_for_constants(Stages& stages, const backend::Target& target) {
  Job& job = stages.job;
  const std::size_t room = target.most_arguments - fixed_arguments;
  const std::size_t arrays = find_arrays(job).size() + job.graph.tables().size();
  if (arrays + stages.constants.size() <= room) return;
  if (arrays + 2 > room) {
    throw InputError(fmt::format(
        "the job has {} arrays and this device's kernels take {}; join some of them into one array "
        "of records",
        arrays, room - 2));
  }
  stages.constant_arrays = job.arrays.size();
  for (const ir::Type type : {ir::Type::real, ir::Type::integer}) {
    job.arrays.push_back({element_of(type, job.arithmetic.precision), stages.constants.size()});
  }
}

/// Kernels get the constants from the host, and load what the host has not read from tables.
void replace_constants(Stages& stages) {
  ir::Graph& graph = stages.job.graph;
  std::unordered_map<NodeId, NodeId> stand_ins;
  for (std::uint32_t k = 0; k < stages.constants.size(); ++k) {
    const ir::Type type = graph[stages.constants[k]].type;
    Node stand_in{Op::scalar, type, {}, k};
    if (stages.constant_arrays) {
      const ir::Load load{*stages.constant_arrays + (type == ir::Type::real ? 0 : 1), k};
      stand_in = {Op::load,
                  type,
                  {graph.leaf(Op::literal, ir::Type::integer, 0)},
                  std::bit_cast<std::uint64_t>(load)};
    }
    stand_ins[stages.constants[k]] = graph.add(stand_in);
  }
  run_pass(stages.job, [&](const Nodes& roots) {
    return ir::rewrite(graph, roots, [&](Node node, NodeId original) {
      if (node.op == Op::table) {
        const ir::Load load{stages.first_table + node.load().array, node.load().component};
        node = {Op::load, node.type, node.slots, std::bit_cast<std::uint64_t>(load)};
      }
      const auto found = stand_ins.find(original);
      return found != stand_ins.end() ? found->second : graph.add(node);
    });
  });
}

void append_column_end(ir::Graph& graph, Fold& fold) {
  const Nodes column_end =
      ir::rewrite(graph, ir::mirror(graph, fold.add), [&](const Node& node, NodeId original) {
        if (node.op != Op::state) return graph.add(node);
        return fold.other[std::ranges::find(fold.state, original) - fold.state.begin()];
      });
  fold.add.insert(fold.add.end(), column_end.begin(), column_end.end());
}

std::int64_t usual_cost_of(const ir::Graph& graph, const Nodes& roots, const Nodes& given,
                           bool approximates) {
  constexpr std::int64_t rarity = 8;
  std::int64_t always = 0;
  std::int64_t seldom = 0;
  int depth = 0;
  for (const ir::Step& step : ir::schedule(graph, roots, given, approximates)) {
    if (step.kind == ir::Step::Kind::compute) {
      (depth == 0 ? always : seldom) += ir::cost_of_node(graph, step.node, approximates);
    } else {
      depth += step.kind == ir::Step::Kind::end ? -1 : 1;
    }
  }
  return always + seldom / rarity;
}

/// The tests that all fields have around their next values, down to the first that reads the state.
/// They are the very nodes of `add`, so that the two cannot round differently.
std::optional<NodeId> sieve_of(ir::Graph& graph, Fold fold) {
  std::optional<NodeId> all;
  while (const std::optional<std::size_t> side = fold.side_that_adds(graph, 0)) {
    NodeId test = graph[fold.add[0]].slots[0];
    for (std::size_t k = 0; k < fold.add.size(); ++k) {
      if (fold.side_that_adds(graph, k) != side || graph[fold.add[k]].slots[0] != test) return {};
      fold.add[k] = graph[fold.add[k]].slots[*side];
    }
    if (side == 2) test = graph.add({Op::logical_not, ir::Type::boolean, {test}});
    all = all ? graph.add({Op::logical_and, ir::Type::boolean, {*all, test}}) : test;
    if ((graph.dependence(test) & ir::on_state) != 0) return all;
  }
  return {};
}

/// A thread of a GPU can make these for several records before it computes any, which a compiler
/// will not do across the branch in a division. Empty if they would take too many registers.
Nodes loads_to_make_ahead(const ir::Graph& graph, const Nodes& roots) {
  constexpr std::size_t most_loads = 8;
  Nodes loads = graph.reachable(roots);
  std::erase_if(loads, [&](NodeId id) {
    return graph[id].op != Op::load || graph[graph[id].slots[0]].op != Op::axis;
  });
  return loads.size() <= most_loads ? loads : Nodes();
}

/// Replaces each value that is cheap to repeat by those that it is made of.
Nodes without_cheap(const ir::Graph& graph, Nodes pending, const std::vector<bool>& is_cheap) {
  std::set<NodeId> kept;
  while (!pending.empty()) {
    const NodeId id = pending.back();
    const Node node = graph[id];
    pending.pop_back();
    if (is_cheap[id]) {
      pending.insert(pending.end(), node.operands().begin(), node.operands().end());
    } else if (!node.operands().empty() && node.type != ir::Type::boolean) {
      kept.insert(id);
    }
  }
  return {kept.begin(), kept.end()};
}

void hoist(Stages& stages, const Fold& fold, ir::Processor processor, bool has_pairs) {
  const ir::Graph& graph = stages.job.graph;
  const Nodes per_pair = roots_of(functions_of(stages.job).back());
  stages.row_values = ir::hoistable(graph, per_pair, on_row);
  stages.column_values = ir::hoistable(graph, per_pair, on_column, stages.row_values);
  if (processor != ir::Processor::gpu) {
    // The CPU broadcasts an element from its array as cheaply as it would from a staged copy.
    std::erase_if(stages.column_values, [&](NodeId id) {
      return graph[id].op == Op::load && graph[graph[id].slots[0]].op == Op::axis;
    });
  }
  // A long function has hundreds of such values, and each thread would keep them in memory.
  const bool is_long = processor == ir::Processor::gpu && !stages.job.is_listed() &&
                       !stages.job.tiling && ir::needs_pieces(graph, per_pair);
  if (is_long) {
    const std::vector<bool> is_cheap = ir::cheap_to_repeat(graph, per_pair);
    stages.row_values = without_cheap(graph, stages.row_values, is_cheap);
    stages.column_values = without_cheap(graph, stages.column_values, is_cheap);
  }
  // Where no row shares a column, hoisting saves nothing.
  if (processor == ir::Processor::gpu && !has_pairs && !stages.job.is_listed() &&
      !stages.job.tiling) {
    const Nodes loads = loads_to_make_ahead(graph, fold.add);
    stages.reads_ahead = !loads.empty();
    if (stages.reads_ahead) stages.column_values = loads;
  }
  Nodes hoisted = stages.row_values;
  hoisted.insert(hoisted.end(), stages.column_values.begin(), stages.column_values.end());
  Nodes computed = fold.add;
  if (const std::optional<Tiling>& tiling = stages.job.tiling) {
    stages.tiles = stage_tiles(stages.job);
    hoisted.insert(hoisted.end(), tiling->direct.begin(), tiling->direct.end());
    computed.insert(computed.end(), stages.tiles.pair_values.begin(),
                    stages.tiles.pair_values.end());
  }
  stages.cost = ir::cost_of(graph, computed, hoisted, stages.approximates) + stages.tiles.cost;
  stages.usual_cost = usual_cost_of(graph, computed, hoisted, stages.approximates);
  stages.is_in_pieces = is_long && ir::needs_pieces(graph, computed, hoisted);
  stages.column_cost = ir::cost_of(graph, stages.column_values, {}, stages.approximates);
}

}  // namespace

std::size_t Stages::bytes_of(NodeId id) const {
  return dynamic::bytes_of(element_of(job.graph[id].type, job.arithmetic.precision));
}

std::size_t Stages::bytes_of(const Nodes& ids) const {
  std::size_t bytes = 0;
  for (const NodeId id : ids) bytes += bytes_of(id);
  return bytes;
}

std::int64_t Stages::state_words(std::size_t wide_results) const {
  std::int64_t words = job.fold ? std::ssize(job.fold->state) : 0;
  for (const WideResult& result :
       std::span(job.wide_results).first(std::min(wide_results, job.wide_results.size()))) {
    if (!result.fold) continue;
    words += round_up(result.length, state_features) * struct_bytes(*this, result.fold->state) /
             field_bytes;
  }
  return words;
}

Stages stage(Job unstaged, const backend::Target& target) {
  Stages stages{std::move(unstaged)};
  Job& job = stages.job;
  stages.approximates = target.has_approximations && job.arithmetic.fast &&
                        job.arithmetic.precision == Precision::f32;
  const auto processor = target.has_work_groups      ? ir::Processor::gpu
                         : target.vector_bits == 512 ? ir::Processor::cpu_with_avx512
                                                     : ir::Processor::cpu;
  const bool has_pairs = std::ranges::any_of(roots_of(functions_of(job).back()), [&](NodeId id) {
    return (job.graph.dependence(id) & ir::on_axis(row_axis)) != 0;
  });

  run_pass(job, [&](const Nodes& roots) {
    return ir::optimize(job.graph, roots, job.arithmetic, processor, has_pairs);
  });
  // After regrouping, which would arrange the two ends differently and undo their sharing.
  if (job.fold && job.is_mirrored) append_column_end(job.graph, *job.fold);
  stages.constants = find_constants(job);
  if (depend_on_precision(job.graph, stages.constants)) {
    stages.constant_precision = job.arithmetic.precision;
  }
  add_table_arrays(stages);
  make_room_for_constants(stages, target);
  replace_constants(stages);
  run_pass(job, [&](const Nodes& roots) {
    return ir::lower(job.graph, roots, job.arithmetic, processor);
  });

  stages.used_arrays = find_arrays(job);
  for (const WideResult& result : job.wide_results) {
    stages.wide_row_values.push_back(ir::hoistable(job.graph, result.value, on_row));
  }
  if (job.fold) {
    hoist(stages, *job.fold, processor, has_pairs);
    if (job.fold->is_selective) stages.sieve = sieve_of(job.graph, *job.fold);
  } else {
    stages.record_arrays = find_record_arrays(job);
    if (processor == ir::Processor::gpu && stages.record_arrays.empty()) {
      stages.row_values = loads_to_make_ahead(job.graph, job.results);
    }
    stages.usual_cost = stages.cost = ir::cost_of(job.graph, job.results, {}, stages.approximates);
  }
  stages.cost = std::max<std::int64_t>(stages.cost, 1);
  stages.usual_cost = std::max<std::int64_t>(stages.usual_cost, 1);
  return stages;
}

}  // namespace inlace::codegen
