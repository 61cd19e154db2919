#include "codegen/wide/rolled.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "codegen/wide/tiling.hpp"
#include "inlace/error.hpp"
#include "ir/bundles.hpp"
#include "ir/roll.hpp"
#include "ir/simplify.hpp"

namespace inlace::codegen {
namespace {

using ir::NodeId;
using ir::Nodes;
using ir::Op;

/// With no tile of products to wait for, a state of fewer features is quicker in registers.
constexpr std::size_t shortest_lone_result = 48;
/// More loops than this are the rows of a matrix, and short ones of those are quicker unrolled.
constexpr std::size_t most_short_loops = 16;
constexpr std::size_t shortest_of_many = 256;

std::size_t shortest_axis(const Job& job, const backend::Target& target) {
  return target.has_matrix_units && job.arithmetic.precision == Precision::f32 ? 16 : 32;
}

/// The places in a sorted list depend on each other.
bool may_roll_results(const Job& job) {
  return !job.tally && !job.has_shortlist() && !(job.fold && job.fold->is_selective);
}

/// Takes the stretches of a job's results that can be rolled, with the fields behind them.
class ResultRoller {
 public:
  explicit ResultRoller(Job& job) : job_(job), fold_(job.fold.value_or(Fold{})) {
    for (std::size_t k = 0; k < fold_.state.size(); ++k) {
      leaves_[fold_.state[k]] = {k, false};
      leaves_[fold_.other[k]] = {k, true};
    }
  }

  void roll(std::size_t shortest) {
    std::vector<bool> is_taken(job_.results.size());
    for (std::size_t first = 0, end = 0; first < job_.results.size(); first = end) {
      const Destination place = job_.destinations[first];
      while (end < job_.results.size() && job_.destinations[end].array == place.array &&
             job_.destinations[end].component == place.component + end - first) {
        ++end;
      }
      const Nodes record(job_.results.begin() + first, job_.results.begin() + end);
      for (const auto& run : bundler_.roll_runs(record, shortest)) {
        std::optional<Fold> fold = fold_behind(run.value);
        if (!fold) continue;
        if (fold->state.empty()) fold.reset();
        job_.wide_results.push_back({static_cast<std::int64_t>(run.length),
                                     job_.destinations[first + run.first],
                                     {run.value},
                                     std::move(fold)});
        std::fill_n(is_taken.begin() + first + run.first, run.length, true);
      }
    }
    if (job_.wide_results.empty()) return;
    job_.results = without(job_.results, is_taken);
    job_.destinations = without(job_.destinations, is_taken);
    if (job_.fold) drop_unused_fields(*job_.fold);
  }

 private:
  struct Leaf {
    std::size_t field;
    bool is_other;
  };
  struct WideField {
    std::vector<std::size_t> members;
    NodeId state;
    NodeId other;
  };

  template <class T>
  static std::vector<T> without(const std::vector<T>& all, const std::vector<bool>& is_dropped) {
    std::vector<T> kept;
    for (std::size_t k = 0; k < all.size(); ++k) {
      if (!is_dropped[k]) kept.push_back(all[k]);
    }
    return kept;
  }

  std::optional<NodeId> leaf_for(const Nodes& bundle) {
    std::vector<std::size_t> members;
    const bool is_other = leaves_.at(bundle.front()).is_other;
    for (const NodeId id : bundle) {
      if (leaves_.at(id).is_other != is_other) return {};
      members.push_back(leaves_.at(id).field);
    }
    auto field = std::ranges::find(fields_, members, &WideField::members);
    if (field == fields_.end()) {
      const auto leaf = [&](std::size_t side) {
        return job_.graph.leaf(Op::state, job_.graph[bundle.front()].type,
                               2 * (fold_.state.size() + fields_.size()) + side);
      };
      field = fields_.insert(field, {members, leaf(0), leaf(1)});
    }
    return is_other ? field->other : field->state;
  }

  /// The fields that the value needs, and those that they need. Nothing if one is not wide.
  std::optional<Fold> fold_behind(NodeId value) {
    constexpr std::size_t most_fields = 8;
    Fold fold{.is_blocked = fold_.is_blocked, .is_continuous = fold_.is_continuous};
    for (Nodes pending{value}; !pending.empty();) {
      for (const NodeId id : job_.graph.reachable(std::exchange(pending, {}))) {
        if (job_.graph[id].op != Op::state) continue;
        if (leaves_.contains(id) || fold.state.size() > most_fields) return {};
        const WideField field = fields_[job_.graph[id].payload / 2 - fold_.state.size()];
        if (std::ranges::count(fold.state, field.state) > 0) continue;
        fold.state.push_back(field.state);
        fold.other.push_back(field.other);
        for (Nodes Fold::*function : {&Fold::start, &Fold::add, &Fold::merge}) {
          Nodes bundle;
          for (const std::size_t k : field.members) bundle.push_back((fold_.*function)[k]);
          const std::optional<NodeId> rolled = bundler_.roll(bundle);
          if (!rolled) return {};
          (fold.*function).push_back(pending.emplace_back(*rolled));
        }
      }
    }
    return fold;
  }

  void drop_unused_fields(Fold& fold) const {
    std::vector<bool> is_unused(fold.state.size(), true);
    for (Nodes pending = job_.results; !pending.empty();) {
      for (const NodeId id : job_.graph.reachable(std::exchange(pending, {}))) {
        if (!leaves_.contains(id)) continue;
        const std::size_t k = leaves_.at(id).field;
        if (is_unused[k]) pending.insert(pending.end(), {fold.add[k], fold.merge[k]});
        is_unused[k] = false;
      }
    }
    for (Nodes* list : {&fold.state, &fold.other, &fold.start, &fold.add, &fold.merge}) {
      *list = without(*list, is_unused);
    }
    fold.contests.clear();
    if (!fold.state.empty()) return;
    // The skeletons count on a field. No other has these numbers.
    const NodeId idle = job_.graph.leaf(Op::state, ir::Type::real, UINT32_MAX - 1);
    fold = {.state = {idle},
            .other = {job_.graph.leaf(Op::state, ir::Type::real, UINT32_MAX)},
            .start = {job_.graph.literal(0)},
            .add = {idle},
            .merge = {idle},
            .is_continuous = true};
  }

  Job& job_;
  Fold fold_;
  std::unordered_map<NodeId, Leaf> leaves_;
  std::vector<WideField> fields_;
  ir::Bundler bundler_{job_.graph, [this](const Nodes& bundle) { return leaf_for(bundle); }};
};

/// Replaces every node that the job names by what `pass` leaves in its place.
void transform(Job& job, const std::function<void(Nodes&)>& pass) {
  std::vector<NodeId*> places;
  const auto note = [&](Nodes& ids) {
    for (NodeId& id : ids) places.push_back(&id);
  };
  note(job.results);
  for (WideResult& result : job.wide_results) note(result.value);
  for (Fold* fold : job.folds()) {
    for (Nodes* ids : {&fold->state, &fold->other, &fold->start, &fold->add, &fold->merge}) {
      note(*ids);
    }
    for (Contest& contest : fold->contests) places.push_back(&contest.term);
  }
  Nodes roots;
  for (const NodeId* place : places) roots.push_back(*place);
  pass(roots);
  for (std::size_t k = 0; k < roots.size(); ++k) *places[k] = roots[k];
}

Job with_loops(Job job, std::size_t shortest) {
  const auto roll = [&](Job copy, std::size_t length) {
    transform(copy, [&](Nodes& roots) {
      copy.graph = ir::roll_reductions(std::move(copy.graph), roots, length);
    });
    return copy;
  };
  const Job all = roll(job, shortest);
  std::size_t loops = 0;
  for (NodeId id = 0; id < all.graph.size(); ++id) loops += all.graph[id].op == Op::loop ? 1 : 0;
  return loops <= most_short_loops ? all : roll(std::move(job), shortest_of_many);
}

void refuse_long_unrolling(const Job& job) {
  std::map<std::uint32_t, std::set<std::uint32_t>> components;
  for (NodeId id = 0; id < job.graph.size(); ++id) {
    const ir::Node node = job.graph[id];
    if (node.op == Op::load) components[node.load().array].insert(node.load().component);
  }
  for (const auto& [array, read] : components) {
    if (read.size() <= most_unrolled_features || array >= job.arrays.size()) continue;
    throw InputError(fmt::format(
        "the function uses {} features of argument {} one by one, and {} can be. A wider record "
        "needs the same expression for all its features, as a result or in a sum, product, min, "
        "max, any or all",
        read.size(), array + 1, most_unrolled_features));
  }
}

}  // namespace

bool has_wide_records(const Job& job, const backend::Target& target) {
  const auto is_wide = [&](std::uint32_t array) {
    return job.arrays[array].width >= shortest_axis(job, target);
  };
  for (NodeId id = 0; id < job.graph.size(); ++id) {
    if (job.graph[id].is_load() && is_wide(job.graph[id].load().array)) return true;
  }
  return may_roll_results(job) &&
         std::ranges::any_of(job.destinations, is_wide, &Destination::array);
}

Job rolled(const Job& job, bool allows_wide_results, const backend::Target& target) {
  const std::size_t shortest = shortest_axis(job, target);
  Job simple = job;
  transform(simple, [&](Nodes& roots) { roots = ir::simplify(simple.graph, roots); });
  if (allows_wide_results && may_roll_results(job)) {
    const auto is_borderline = [&](const Destination& place) {
      const std::size_t width = job.arrays[place.array].width;
      return width >= shortest && width < shortest_lone_result;
    };
    const bool is_tiled_anyway = std::ranges::any_of(job.destinations, is_borderline) &&
                                 !tile_reductions(with_loops(simple, shortest)).empty();
    ResultRoller(simple).roll(is_tiled_anyway ? shortest : shortest_lone_result);
  }
  Job result = with_loops(std::move(simple), shortest);
  refuse_long_unrolling(result);
  return result;
}

}  // namespace inlace::codegen
