#include "codegen/wide/outer_terms.hpp"

#include <map>
#include <tuple>

#include "codegen/wide/term_factors.hpp"
#include "ir/recording.hpp"

namespace inlace::codegen {
namespace {

using ir::NodeId;
using ir::Op;
using math::Bool;
using math::Real;

/// Each takes a register for each of a thread's pairs.
constexpr std::size_t most_terms = 4;
constexpr int most_expanded_nodes = 64;

/// Multiplies out what a wide fold adds.
class Expansion {
 public:
  /// What terms must share for their pairs' factors to be added: the row's factor, the column's,
  /// and any minuend.
  using Key = std::tuple<NodeId, NodeId, ir::Nodes>;

  const std::map<Key, Real>& terms() const { return terms_; }

  /// False unless it is a compensated sum of such terms.
  bool add_fold(Fold fold) {
    if (fold.state.size() != 2 || fold.is_added_to(1)) return false;
    Bool counts = true;
    while (const std::optional<std::size_t> side = fold.side_that_adds(graph_, 0)) {
      const ir::Node guard = graph_[fold.add[0]];
      if (!is_of_pair_alone(guard.slots[0])) return false;
      counts = counts && (side == 1 ? ir::boolean(guard.slots[0]) : !ir::boolean(guard.slots[0]));
      fold.add[0] = guard.slots[*side];
    }
    const ir::Node sum = graph_[fold.add[0]];
    const bool state_is_first = sum.slots[0] == fold.state[0];
    const NodeId term = sum.slots[state_is_first ? 1 : 0];
    const bool is_sum = sum.op == Op::add ? state_is_first || sum.slots[1] == fold.state[0]
                                          : sum.op == Op::sub && state_is_first;
    return is_sum && sum.type == ir::Type::real && (graph_.dependence(term) & ir::on_state) == 0 &&
           add({.sign = sum.op == Op::sub ? -1.0 : 1.0}, term, counts);
  }

 private:
  bool is_of_pair_alone(NodeId id) const {
    return (graph_.dependence(id) & (ir::on_feature | ir::on_state)) == 0;
  }

  bool add(TermFactors factors, NodeId id, Bool counts) {
    if (graph_.is_literal(id) && graph_[id].value().real() == 0) return true;
    if (++expanded_ > most_expanded_nodes) return false;
    factors = factors.with(id);
    if (factors.pair.empty())
      return keep(factors, ir::node_of(times(1, factors.column)), {}, counts);
    const auto [rest, power] = *factors.pair.begin();
    if (factors.pair.size() > 1 || power != 1) return false;
    factors.pair.clear();
    if (const std::optional<Difference> difference = as_difference(rest)) {
      factors.sign *= difference->sign;
      return factors.column.empty() && keep(factors, difference->column, {difference->row}, counts);
    }
    const ir::Node node = graph_[rest];
    const auto [a, b, c] = node.slots;
    if (node.op == Op::select) {
      return is_of_pair_alone(a) && add(factors, b, counts && ir::boolean(a)) &&
             add(factors, c, counts && !ir::boolean(a));
    }
    if ((node.op != Op::add && node.op != Op::sub) || !add(factors, a, counts)) return false;
    if (node.op == Op::sub) factors.sign = -factors.sign;
    return add(factors, b, counts);
  }

  bool keep(const TermFactors& factors, NodeId column, const ir::Nodes& minuend, Bool counts) {
    const Real row = times(times(1, factors.row), factors.weights);
    const Real pair = select(counts, times(factors.sign, factors.outer), 0.0);
    const auto [term, is_new] = terms_.try_emplace({ir::node_of(row), column, minuend}, pair);
    if (!is_new) term->second = term->second + pair;
    return true;
  }

  const ir::Graph& graph_ = ir::Recording::current().graph();
  std::map<Key, Real> terms_;
  int expanded_ = 0;
};

}  // namespace

std::optional<OuterTerms> outer_terms(const Job& job, bool has_wider_type) {
  std::vector<OuterTerm> terms;
  Bool is_too_large = false;
  for (std::size_t k = 0; k < job.wide_results.size(); ++k) {
    const WideResult& result = job.wide_results[k];
    if (!result.fold) continue;
    Expansion expansion;
    if (!expansion.add_fold(*result.fold)) return {};
    const auto checked = [&](NodeId id) -> ir::Nodes {
      const Bool fits = fabs(ir::real(id)) < largest_factor(job.arithmetic.precision);
      if (id != ir::node_of(Real(1))) {
        is_too_large = is_too_large || sum_over_features(Real(!fits), result.length) > 0;
      }
      return {ir::node_of(select(fits, ir::real(id), 0.0))};
    };
    for (const auto& [key, pair] : expansion.terms()) {
      const auto& [row, column, minuend] = key;
      const NodeId one = ir::node_of(Real(1));
      const bool is_double = job.arithmetic.precision == Precision::f64;
      const bool needs_wider = !minuend.empty() || (row != one && column != one && !is_double);
      if (needs_wider && !has_wider_type) return {};
      terms.push_back({k,
                       {ir::node_of(pair)},
                       checked(row),
                       checked(column),
                       minuend.empty() ? minuend : checked(minuend.front()),
                       is_double || needs_wider});
    }
  }
  if (terms.empty() || terms.size() > most_terms) return {};
  return OuterTerms{terms, is_too_large};
}

}  // namespace inlace::codegen
