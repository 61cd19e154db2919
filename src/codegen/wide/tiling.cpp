#include "codegen/wide/tiling.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>

#include "codegen/wide/estimates.hpp"
#include "codegen/wide/outer_terms.hpp"
#include "ir/differentiate.hpp"
#include "ir/growth.hpp"
#include "ir/loop.hpp"
#include "ir/recording.hpp"
#include "ir/simplify.hpp"

namespace inlace::codegen {
namespace {

using ir::NodeId;
using ir::Nodes;
using math::Bool;
using math::Real;

/// A GPU's thread has registers for so many tiles. The others stay loops, pair by pair.
constexpr std::size_t most_tile_reductions = 8;
/// Without matrix units, a shorter product saves less than checking it costs.
constexpr std::int64_t shortest_estimate = 96;

Nodes pair_roots(Job& job) {
  Nodes roots;
  for (const Fold* fold : job.folds()) {
    roots.insert(roots.end(), fold->add.begin(), fold->add.end());
  }
  return roots;
}

/// Whether a pair's term might change the state.
std::optional<Bool> may_win(const Fold& fold, const Enclosures& enclosures) {
  Bool any = false;
  for (const auto& [term, bar, seeks_largest, rank, best] : fold.contests) {
    const std::optional<Enclosure> range = enclosures.of(term);
    if (!range || ir::Recording::current().graph()[term].type != ir::Type::real) return {};
    const Real held = ir::real(fold.state[bar]);
    any = any || !(seeks_largest ? range->high < held : range->low > held);
  }
  return any;
}

class Tiler {
 public:
  Tiler(Job& job, const backend::Target& target)
      : job_(job), recording_(job.graph), target_(target), fold_(job.fold.value()) {}

  Tiling tile() {
    const Nodes direct = tile_reductions(job_);
    Tiling tiling = with_estimates(direct).value_or(Tiling{direct, direct, direct});
    if (!target_.has_matrix_units) return tiling;
    const bool has_wider_type =
        job_.arithmetic.precision == Precision::f32 && 2 * target_.speed.f64 >= target_.speed.f32;
    if (const std::optional<OuterTerms> outer = outer_terms(job_, has_wider_type)) {
      tiling.terms = outer->terms;
      const Bool doubt = tiling.doubt.empty() ? Bool(false) : ir::boolean(tiling.doubt.front());
      tiling.doubt = {ir::node_of(doubt || outer->is_too_large)};
    }
    if (!tiling.doubt.empty()) tiling.multiplier = multiplier();
    return tiling;
  }

 private:
  Multiplier multiplier() const {
    if (!target_.has_matrix_units) return Multiplier::registers;
    if (job_.arithmetic.precision == Precision::f64) return Multiplier::doubles;
    return fold_.contests.empty() ? Multiplier::split_halves : Multiplier::halves;
  }

  std::optional<Tiling> with_estimates(const Nodes& direct) {
    Tiling tiling{direct, direct, direct};
    const Estimator estimator(job_.arithmetic.precision, multiplier(), !fold_.contests.empty(),
                              std::bind_front(&Tiler::tabulate, this));
    std::map<NodeId, Estimate> estimates;
    for (std::size_t k = 0; k < direct.size(); ++k) {
      const ir::FeatureReduction sum = ir::as_feature_reduction(job_.graph, direct[k]).value();
      if (!target_.has_matrix_units && sum.length < shortest_estimate) continue;
      const std::optional<Estimate> estimate = estimator.estimate(sum);
      if (!estimate) continue;
      tiling.products[k] = estimate->product;
      tiling.estimates[k] = ir::node_of(estimate->value);
      estimates.emplace(direct[k], *estimate);
      enclosures_.add_estimated(direct[k], estimate->enclosure, !estimate->is_distance);
    }
    const std::optional<Bool> may_jump = tiling.products == direct ? std::nullopt : find_jumps();
    // In a search, products only propose candidates. Whatever enters the state is evaluated
    // directly.
    if (!may_jump) return {};
    const std::optional<Bool> doubt =
        fold_.contests.empty() ? is_any_poor(estimates) : may_win(fold_, enclosures_);
    if (!doubt) return {};
    tiling.doubt = {ir::node_of(*doubt || *may_jump)};
    if (fold_.contests.empty() && job_.graph.is_literal(ir::node_of(*may_jump)))
      simplify_estimated();
    if (target_.has_matrix_units && !job_.has_shortlist()) {
      for (const Contest& contest : fold_.contests) {
        tiling.bounds.push_back(ir::node_of(select(*may_jump, HUGE_VAL, bound_of(contest))));
      }
    }
    // An enclosure needs the other reductions, and where it has a condition, the estimated ones.
    const auto estimated = [&](const ir::Node& node, NodeId original) {
      const auto found = std::ranges::find(direct, original);
      return found == direct.end() ? job_.graph.add(node)
                                   : tiling.estimates[found - direct.begin()];
    };
    tiling.doubt = ir::rewrite(job_.graph, tiling.doubt, estimated);
    tiling.bounds = ir::rewrite(job_.graph, tiling.bounds, estimated);
    if (!tables_.empty()) add_prelude();
    return tiling;
  }

  /// What exponentials are taken of, apart from any state: so also the term of a logsumexp.
  std::vector<Real> exponents() const {
    const ir::Graph& graph = job_.graph;
    Nodes pending;
    for (const NodeId id : graph.reachable(pair_roots(job_))) {
      if (ir::is_one_of(graph[id].op,
                        {"exp", "exp2", "exp10", "expm1", "sinh", "cosh", "normal_exp2"})) {
        pending.push_back(graph[id].slots[0]);
      }
    }
    std::vector<Real> found;
    for (std::set<NodeId> seen; !pending.empty();) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (!seen.insert(id).second || !enclosures_.is_estimated(id)) continue;
      if ((graph.dependence(id) & ir::on_state) == 0) {
        found.push_back(ir::real(id));
      } else {
        std::ranges::copy(graph[id].operands(), std::back_inserter(pending));
      }
    }
    return found;
  }

  Bool is_any_poor(const std::map<NodeId, Estimate>& estimates) const {
    const std::vector<Real> all = exponents();
    Bool any = false;
    for (const auto& [id, estimate] : estimates) {
      Real gain = 0;
      for (const Real slope : ir::push_forward(std::array{ir::Seed{ir::real(id), 1, true}}, all)) {
        gain = fmax(gain, fabs(slope));
      }
      const NodeId simple = ir::simplify(job_.graph, std::array{ir::node_of(gain)}).front();
      const bool varies =
          (job_.graph.dependence(simple) & (ir::on_axis(column_axis) | ir::on_feature)) != 0;
      any = any || estimate.is_poor(varies ? std::nullopt : std::optional(ir::real(simple)));
    }
    return any;
  }

  std::optional<Bool> find_jumps() {
    Nodes roots = pair_roots(job_);
    if (!fold_.contests.empty()) {
      roots.clear();
      for (const Contest& contest : fold_.contests) roots.push_back(contest.term);
    }
    enclosures_.extend(job_.graph, roots, job_.arithmetic.precision);
    return enclosures_.may_jump(job_.graph, roots, fold_.is_continuous);
  }

  /// An estimate's last bit means nothing, and a division or an exact exponential of one costs as
  /// much as a short product. A square reaches the subnormal results that the instruction does not.
  void simplify_estimated() {
    const bool has_exp2 = target_.has_approximations && job_.arithmetic.precision == Precision::f32;
    const auto cheaper = [&](const ir::Node& node, NodeId original) {
      const auto [first, second, unused] = job_.graph[original].slots;
      const bool hoists = node.op == ir::Op::div &&
                          (job_.graph.dependence(first) & ~job_.graph.dependence(second)) != 0;
      const bool is_costly = hoists || (node.op == ir::Op::exp && has_exp2);
      if (!is_costly || !enclosures_.is_estimated(first)) return job_.graph.add(node);
      const Real x = ir::real(node.slots[0]);
      if (hoists) return ir::node_of(x * (1 / ir::real(node.slots[1])));
      const Real root(math::detail::apply("normal_exp2", {x * (std::numbers::log2e / 2)}));
      return ir::node_of(root * root);
    };
    for (Fold* fold : job_.folds()) fold->add = ir::rewrite(job_.graph, fold->add, cheaper);
  }

  /// What the fold makes of its start and the term's worst value. So it knows which pairs count.
  Real bound_of(const Contest& contest) {
    const Nodes best{fold_.add[contest.best]};
    const auto is_other_estimate = [&](NodeId id) {
      return id != contest.term && enclosures_.is_estimated(id);
    };
    if (std::ranges::any_of(job_.graph.reachable(best, {&contest.term, 1}), is_other_estimate)) {
      return HUGE_VAL;
    }
    const Enclosure range = enclosures_.of(contest.term).value();
    const NodeId term = ir::node_of(contest.seeks_largest ? range.low : range.high);
    const auto at_start = [&](const ir::Node& node, NodeId original) {
      if (original == contest.term) return term;
      const auto field = std::ranges::find(fold_.state, original);
      return field == fold_.state.end() ? job_.graph.add(node)
                                        : fold_.start[field - fold_.state.begin()];
    };
    const Real worst = ir::real(ir::rewrite(job_.graph, best, at_start).front());
    return contest.seeks_largest ? -worst : worst;
  }

  Real tabulate(Real value, std::int64_t length) {
    const Destination place{static_cast<std::uint32_t>(job_.arrays.size()), table_width_};
    tables_.push_back({length, place, {ir::node_of(value)}});
    table_width_ += length;
    const ir::Load load{place.array, place.component};
    return ir::real(job_.graph.add(
        {ir::Op::load_feature,
         ir::Type::real,
         {ir::node_of(math::Int(0)), ir::feature_index(job_.graph), ir::node_of(math::Int(1))},
         std::bit_cast<std::uint64_t>(load)}));
  }

  /// Each problem of a batch has its own record of the tables.
  void add_prelude() {
    if (!job_.offsets.empty()) {
      job_.offsets.resize(job_.arrays.size(), ir::node_of(math::Int(0)));
      job_.offsets.push_back(job_.graph.leaf(ir::Op::axis, ir::Type::integer, problem_axis));
    }
    job_.arrays.push_back({element_of(ir::Type::real, job_.arithmetic.precision), table_width_});
    job_.prelude = std::make_shared<Job>(Job{.graph = job_.graph,
                                             .arithmetic = {job_.arithmetic.precision},
                                             .arrays = job_.arrays,
                                             .offsets = job_.offsets,
                                             .wide_results = tables_});
  }

  Job& job_;
  ir::Recording recording_;
  const backend::Target& target_;
  const Fold& fold_;
  Enclosures enclosures_;
  std::vector<WideResult> tables_;
  std::uint32_t table_width_ = 0;
};

}  // namespace

Nodes tile_reductions(Job job) {
  constexpr ir::Dependence pair = ir::on_axis(row_axis) | ir::on_axis(column_axis);
  const ir::Graph& graph = job.graph;
  const auto is_per_pair = [&](NodeId id) { return (graph.dependence(id) & pair) == pair; };
  Nodes found;
  for (const NodeId id : graph.reachable(pair_roots(job))) {
    if (graph[id].op != ir::Op::field || !ir::as_feature_reduction(graph, id)) continue;
    const bool is_plain = graph.dependence(id) == (pair | ir::on_device);
    if (is_plain && found.size() < most_tile_reductions &&
        std::ranges::none_of(ir::inputs_of(graph, graph[id].slots[0]), is_per_pair)) {
      found.push_back(id);
    }
  }
  return found;
}

Job tiled(Job job, const backend::Target& target) {
  job.tiling = Tiler(job, target).tile();
  return job;
}

}  // namespace inlace::codegen
