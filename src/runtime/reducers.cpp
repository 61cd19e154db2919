#include "runtime/reducers.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "ir/recording.hpp"
#include "runtime/compensated.hpp"
#include "runtime/ranked.hpp"
#include "runtime/trace.hpp"

namespace inlace::runtime {
namespace {

using dynamic::Reducer;
using dynamic::Values;
using math::Bool;
using math::Int;
using math::Real;
using math::Traced;

/// The index of a place that no column has taken yet. Being the largest, it loses every tie.
constexpr std::int64_t vacant = INT64_MAX;

Int column_or_none(Int index) { return select(index == vacant, -1, index); }

bool is_real(Traced value) {
  return ir::Recording::current().graph()[ir::node_of(value)].type == ir::Type::real;
}

Values joined(const std::vector<Values>& parts) {
  Values all;
  for (const Values& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

Values as_state(Values values, const Values& state, std::string_view source) {
  if (values.size() != state.size()) {
    throw InputError(fmt::format("{} returns {} numbers, and the fold's start has {}", source,
                                 values.size(), state.size()));
  }
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (is_real(state[k])) {
      values[k] = as_real(values[k]);
    } else if (is_real(values[k])) {
      throw InputError(fmt::format(
          "{} returns a real as number {} of the state, where the fold's start is whole: write "
          "that start as a real",
          source, k + 1));
    }
  }
  return values;
}

/// Adds reductions to one fold. Each declares its fields, gives their next values in the same
/// order, and returns its results.
class FoldBuilder {
 public:
  FoldBuilder(Bool counts, bool columns_ascend)
      : counts_(counts), columns_ascend_(columns_ascend) {}

  codegen::Fold take() { return std::move(fold_); }

  Int sum(Int term) {
    const auto total = field(Int(0));
    step(total.state + term, total.state + total.other);
    return total.state;
  }

  Real sum(Real term) {
    const auto total = compensated_field();
    step({total.state.high + term, total.state.low}, total.state + total.other);
    return total.state.high;
  }

  template <class T>
  T extreme(Order order, T term) {
    contest(order, term);
    const auto best = field(last_in<T>(order));
    const auto better = [&](T a, T b) { return order == Order::ascending ? min(a, b) : max(a, b); };
    step(better(best.state, term), better(best.state, best.other));
    return best.state;
  }

  /// Replaces `passengers` by their values at the column that wins.
  template <class T>
  Ranked<T> winner(Order order, T term, std::span<Traced> passengers = {}) {
    contest(order, term);
    const auto best = ranked_field<T>(order);
    const Bool takes = displaces(order, term, best.state);
    const Bool takes_other = precedes(order, best.other, best.state);
    step(choose(takes, {term, column()}, best.state), choose(takes_other, best.other, best.state));
    for (Traced& passenger : passengers) {
      const auto carried = field(Real(0));
      step(select(takes, Real(passenger), carried.state),
           select(takes_other, carried.other, carried.state));
      passenger = carried.state;
    }
    return {best.state.value, column_or_none(best.state.index)};
  }

  /// Replaces `passengers` by their means under the weights exp(term).
  Real logsumexp(Real term, std::span<Traced> passengers = {}) {
    const auto [rest, shift] = split_logsumexp(term, passengers);
    return shift + rest;
  }

  std::pair<Real, Real> split_logsumexp(Real term, std::span<Traced> passengers = {}) {
    // Sums are kept relative to the largest term. Equal infinities count as equal, not as NaN.
    const auto relative = [](Real x, Real y) {
      const Real gap = select(x == y, 0.0, fabs(x - y));
      return Real(math::detail::apply("normal_exp2", {gap * -std::numbers::log2e}));
    };
    fold_.is_continuous = true;
    const auto peak = field(Real(-HUGE_VAL));
    const Bool rises = term > peak.state;
    // A NaN is passed on through the sum.
    step(select(rises, term, peak.state), max(peak.state, peak.other));
    const Real ratio = relative(term, peak.state);
    const Real merge_ratio = relative(peak.other, peak.state);
    const Bool other_is_higher = peak.other > peak.state;

    const auto weighted_sum = [&](Real value) {
      const auto total = compensated_field();
      const Real high = total.state.high;
      const Real added = select(rises, high, value) * ratio + select(rises, value, high);
      const Compensated<Real> own = scaled(total.state, select(other_is_higher, merge_ratio, 1.0));
      step({added, total.state.low},
           own + scaled(total.other, select(other_is_higher, 1.0, merge_ratio)));
      return high;
    };
    const Real weights = weighted_sum(1);
    for (Traced& passenger : passengers) {
      // A pair of weight zero often has no slope at all, and 0 * NaN would spoil the mean. An
      // infinite one, as of log(w) by w, stands for a share that is not zero, and must show.
      const Real slope(passenger);
      const Real counted = select(term == -HUGE_VAL && !isinf(slope), 0.0, slope);
      passenger = select(weights == 0, 0.0, weighted_sum(counted) / weights);
    }
    return {log(weights), peak.state};
  }

  template <class T>
  std::vector<Values> k_smallest(T term, std::size_t k) {
    fold_.is_selective = true;
    std::vector<Ranked<T>> state;
    std::vector<Ranked<T>> other;
    for (std::size_t n = 0; n < k; ++n) {
      if (n + 1 == k) contest(Order::ascending, term, k);
      const auto place = ranked_field<T>(Order::ascending);
      state.push_back(place.state);
      other.push_back(place.other);
    }
    const std::vector<Ranked<T>> merged = merge_sorted(state, other);
    // Few columns enter the list, and under this one condition the insertion becomes a branch.
    const Bool enters = displaces(Order::ascending, term, state.back());

    std::vector<Values> results(2);
    Ranked<T> arriving{term, column()};
    for (std::size_t n = 0; n < k; ++n) {
      const Bool moves = displaces(Order::ascending, term, state[n]);
      const Ranked<T> inserted = n + 1 < k ? choose(moves, arriving, state[n]) : arriving;
      step(choose(enters, inserted, state[n]), merged[n]);
      arriving = choose(moves, state[n], Ranked<T>{term, column()});
      results[0].push_back(state[n].value);
      results[1].push_back(column_or_none(state[n].index));
    }
    return results;
  }

  /// The fields are those of codegen::shortlist::Field.
  template <class T>
  std::vector<Values> shortlist(T term, std::size_t k) {
    fold_.shortlist = k;
    const Int proposed = field(Int(-1)).state;
    const T value = field(T(0)).state;
    contest(Order::ascending, term);
    const T bar = field(last_in<T>(Order::ascending)).state;
    const Int list = field(Int(0)).state;
    // Ties and NaN are left to the list.
    const Bool is_out = term > bar;
    step(select(is_out, proposed, column()), proposed);
    step(select(is_out, value, term), value);
    step(bar, bar);
    step(list, list);
    return {{value}, {proposed}};
  }

  /// The caller's own. Blocks make its rounding errors grow as those of a pairwise sum.
  std::vector<Values> fold(const dynamic::Fold& fold, const Values& term) {
    fold_.is_blocked = true;
    Values state;
    Values other;
    for (const auto& start : fold.start) {
      const auto own = std::visit(
          [&](auto number) { return field<Traced>(math::Common<decltype(number)>(number)); },
          start);
      state.push_back(own.state);
      other.push_back(own.other);
    }
    const Values alone = as_state(term, state, "the function");
    const Values added = as_state(fold.merge(state, alone), state, "the fold's merge");
    const Values merged = as_state(fold.merge(state, other), state, "the fold's merge");
    for (std::size_t k = 0; k < state.size(); ++k) step(added[k], merged[k]);
    return fold.finish(state);
  }

  /// Keeps the last pair's terms, for a Tally to make its counts of.
  void keep(const Values& terms) {
    step(Int(1), field(Int(0)).state);
    for (const Traced& term : terms) {
      step(term, field<Traced>(is_real(term) ? Traced(Real(0)) : Int(0)).state);
    }
  }

 private:
  template <class T>
  struct Field {
    T state;
    T other;
  };

  static Int column() {
    ir::Graph& graph = ir::Recording::current().graph();
    return ir::integer(graph.leaf(ir::Op::axis, ir::Type::integer, codegen::column_axis));
  }

  /// The next field is the bar. The places before it in rank have two fields each.
  void contest(Order order, Traced term, std::size_t rank = 1) {
    const std::size_t bar = fold_.state.size();
    fold_.contests.push_back(
        {ir::node_of(term), bar, order == Order::descending, rank, bar - 2 * (rank - 1)});
  }

  template <class T>
  Bool displaces(Order order, T newcomer, const Ranked<T>& holder) const {
    if (!columns_ascend_) return precedes(order, {newcomer, column()}, holder);
    // The newcomer has the higher index, so it loses a tie without comparing indices.
    const Bool is_better = beats(order, newcomer, holder.value);
    return is_better || holder.index == vacant;
  }

  template <class T>
  Field<T> field(T start) {
    ir::Graph& graph = ir::Recording::current().graph();
    const ir::Type type = graph[ir::node_of(start)].type;
    const std::size_t number = 2 * fold_.start.size();
    fold_.start.push_back(ir::node_of(start));
    fold_.state.push_back(graph.leaf(ir::Op::state, type, number));
    fold_.other.push_back(graph.leaf(ir::Op::state, type, number + 1));
    return {T(ir::traced(fold_.state.back())), T(ir::traced(fold_.other.back()))};
  }

  Field<Compensated<Real>> compensated_field() {
    fold_.is_blocked = true;
    const auto high = field(Real(0));
    const auto low = field(Real(0));
    return {{high.state, low.state}, {high.other, low.other}};
  }

  template <class T>
  Field<Ranked<T>> ranked_field(Order order) {
    const auto value = field(last_in<T>(order));
    const auto index = field(Int(vacant));
    return {{value.state, index.state}, {value.other, index.other}};
  }

  void step(Traced added, Traced merged) {
    const Traced before = ir::traced(fold_.state[fold_.add.size()]);
    fold_.add.push_back(ir::node_of(math::detail::apply("select", {counts_, added, before})));
    fold_.merge.push_back(ir::node_of(merged));
  }
  void step(const Compensated<Real>& added, const Compensated<Real>& merged) {
    step(added.high, merged.high);
    step(added.low, merged.low);
  }
  template <class T>
  void step(const Ranked<T>& added, const Ranked<T>& merged) {
    step(added.value, merged.value);
    step(added.index, merged.index);
  }

  Bool counts_;
  bool columns_ascend_;
  codegen::Fold fold_;
};

Order order_of(Reducer reducer) {
  const bool seeks_largest = reducer == Reducer::max || reducer == Reducer::argmax;
  return seeks_largest ? Order::descending : Order::ascending;
}

template <class T>
Traced reduce_element(FoldBuilder& builder, Reducer reducer, T term) {
  switch (reducer) {
    case Reducer::sum:
      return builder.sum(term);
    case Reducer::min:
    case Reducer::max:
      return builder.extreme(order_of(reducer), term);
    case Reducer::logsumexp:
      return builder.logsumexp(term);
    default:
      return builder.winner(order_of(reducer), term).index;
  }
}

std::vector<Values> reduce_each(FoldBuilder& builder, Reducer reducer, std::vector<Values> terms) {
  for (Values& values : terms) {
    for (Traced& term : values) {
      term = is_real(term) ? reduce_element(builder, reducer, Real(term))
                           : reduce_element(builder, reducer, Int(term));
    }
  }
  return terms;
}

std::vector<Values> reduce_to_split_logsumexps(FoldBuilder& builder, std::vector<Values> terms) {
  std::vector<Values> shifts(terms.size());
  for (std::size_t k = 0; k < terms.size(); ++k) {
    for (Traced& term : terms[k]) {
      const auto [rest, shift] = builder.split_logsumexp(as_real(term));
      term = rest;
      shifts[k].push_back(shift);
    }
  }
  terms.insert(terms.end(), shifts.begin(), shifts.end());
  return terms;
}

/// The gradient of a minimum is that of the winning pair, and the gradient of a logsumexp is the
/// weighted mean of the pairs'.
std::vector<Values> reduce_with_gradient(FoldBuilder& builder, Reducer reducer,
                                         std::vector<Values> terms) {
  if (reducer != Reducer::min && reducer != Reducer::max && reducer != Reducer::logsumexp) {
    throw InputError(
        "gradients exist for sum, min, max and logsumexp, and not for indices, histograms or "
        "folds");
  }
  Values slopes = joined({terms.begin() + 1, terms.end()});
  const Real term(terms[0][0]);
  terms[0][0] = reducer == Reducer::logsumexp
                    ? builder.logsumexp(term, slopes)
                    : builder.winner(order_of(reducer), term, slopes).value;
  auto next = slopes.begin();
  for (std::size_t k = 1; k < terms.size(); ++k) {
    for (Traced& slope : terms[k]) slope = *next++;
  }
  return terms;
}

std::vector<Values> reduce_to_smallest(FoldBuilder& builder, std::size_t k,
                                       const std::vector<Values>& terms) {
  if (k < 1 || k > largest_k) {
    throw InputError(fmt::format("k is {}, and k smallest takes 1 to {}", k, largest_k));
  }
  if (terms.size() != 1 || terms[0].size() != 1) {
    throw InputError("k smallest needs a function that returns one number");
  }
  const Traced term = terms[0][0];
  const auto keep = [&](auto typed) {
    return k > largest_unrolled_k ? builder.shortlist(typed, k) : builder.k_smallest(typed, k);
  };
  return is_real(term) ? keep(Real(term)) : keep(Int(term));
}

}  // namespace

Reduced reduce(const dynamic::Definition& definition, const std::vector<Values>& terms,
               Bool counts) {
  FoldBuilder builder(counts, !definition.cutoff);
  std::vector<Values> results;
  if (!definition.gradient_by.empty() && definition.reducer != Reducer::sum) {
    results = reduce_with_gradient(builder, definition.reducer, terms);
  } else if (definition.reducer == Reducer::k_smallest) {
    results = reduce_to_smallest(builder, definition.k, terms);
  } else if (definition.reducer == Reducer::split_logsumexp) {
    results = reduce_to_split_logsumexps(builder, terms);
  } else if (definition.reducer == Reducer::fold) {
    results = builder.fold(definition.fold, joined(terms));
  } else if (definition.reducer == Reducer::histogram) {
    if (terms.size() > 2 || joined(terms).size() != terms.size()) {
      throw InputError(
          "a histogram needs a function that returns one number, or a tuple of that and its "
          "weight");
    }
    builder.keep(joined(terms));
  } else {
    results = reduce_each(builder, definition.reducer, terms);
  }
  return {builder.take(), std::move(results)};
}

}  // namespace inlace::runtime
