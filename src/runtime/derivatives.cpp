#include "inlace/derivatives.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "inlace/error.hpp"
#include "inlace/math/derivative.hpp"
#include "ir/differentiate.hpp"
#include "ir/growth.hpp"
#include "ir/recording.hpp"
#include "runtime/factors.hpp"
#include "runtime/signature.hpp"
#include "runtime/trace.hpp"

namespace inlace::runtime {
namespace {

using dynamic::Argument;
using dynamic::Definition;
using dynamic::Derivative;
using dynamic::Reducer;
using dynamic::Role;
using dynamic::Values;
using math::Bool;
using math::Int;
using math::Real;
using ExtraSource = Derivative::Extra::Source;

Role exchanged_role(Role role) {
  return role == Role::row ? Role::column : role == Role::column ? Role::row : role;
}

Reducer clues_for(const Definition& definition) {
  if (!definition.gradient_by.empty()) {
    throw InputError("with_gradient(), unlike a sum of gradient(), is not differentiable");
  }
  switch (definition.reducer) {
    case Reducer::none:
    case Reducer::sum:
      return Reducer::none;
    case Reducer::min:
      return Reducer::argmin;
    case Reducer::max:
      return Reducer::argmax;
    case Reducer::logsumexp:
      return Reducer::split_logsumexp;
    case Reducer::split_logsumexp:
    case Reducer::k_smallest:
      return definition.reducer;
    default:
      throw InputError(
          "this reducer is not differentiable; sum, min, max, logsumexp and k_smallest are");
  }
}

/// How far a term of a logsumexp may be from what the job itself computed, in epsilons of its size.
/// A derived job may regroup it, or run in f64. A lone sum is at worst not rounded at all.
double slack_of(Real term) {
  const ir::Graph& graph = ir::Recording::current().graph();
  int sums = 0;
  for (const ir::NodeId id : graph.reachable(std::array{ir::node_of(term)})) {
    const ir::Node node = graph[id];
    const bool is_exact = node.type != ir::Type::real || node.is_load() ||
                          node.operands().empty() ||
                          ir::is_one_of(node.op, {"variable", "neg", "select"});
    if (!is_exact && (!ir::is_one_of(node.op, {"add", "sub"}) || ++sums > 1)) return 3;
  }
  return 0.5;
}

/// Declares the extras of a derived job, and then traces its function.
class Derivation {
 public:
  Derivation(const Definition& definition, std::span<const Argument> arguments,
             std::span<const std::size_t> by, bool is_transposed)
      : original_(definition),
        kinds_(arguments.begin(), arguments.end()),
        by_(by.begin(), by.end()),
        derived_{.clues = clues_for(definition), .is_transposed = is_transposed},
        results_(trace(definition, arguments, {}).results) {
    if (definition.reducer == Reducer::split_logsumexp) results_.resize(results_.size() / 2);
    if (by.empty()) throw InputError("a derivative is taken by at least one argument");
    for (const std::size_t k : by) {
      if (k >= kinds_.size() || !holds_reals(kinds_[k]) || std::ranges::count(by, k) > 1) {
        throw InputError(fmt::format(
            "a derivative is taken once by an argument of reals, which argument {} is not", k + 1));
      }
    }
    Definition& job = derived_.definition;
    job.reducer = first_in(role_of(Role::column)) < kinds_.size() ? Reducer::sum : Reducer::none;
    job.skip_self = definition.skip_self;
    job.cutoff = definition.cutoff;
    if (job.cutoff && is_transposed) std::swap(job.cutoff->row_radius, job.cutoff->column_radius);
    job.tolerance = definition.tolerance;
    job.row_position = position_of(role_of(Role::row));
    job.column_position = position_of(role_of(Role::column));
  }

  Derivative backward(std::span<const std::size_t> of) {
    if (of.empty()) throw InputError("a gradient needs a seed for at least one result");
    for (const std::size_t n : of) {
      if (n >= results_.size() || results_[n].is_integer) {
        throw InputError(fmt::format("a seed is for a result of reals, which {} is not", n + 1));
      }
      add(ExtraSource::vector, of_.size(), role_of_results(), results_[n].width);
      of_.push_back(n);
    }
    Derivative derived = finish(&Derivation::gradients);
    if (role_of_results() == Role::lookup) return derived;
    const std::size_t winners = position_of_extra(ExtraSource::clue, clue_of(of_[0]));
    if (derived.clues == Reducer::k_smallest) {
      derived.definition.partners = {winners, {position_of_extra(ExtraSource::vector, 0)}};
    } else if (has_one_narrow_winner()) {
      derived.definition.partners = {winners, {}};
    }
    return derived;
  }

  Derivative forward() {
    for (std::size_t n = 0; n < by_.size(); ++n) {
      add(ExtraSource::vector, n, kinds_[by_[n]].role, kinds_[by_[n]].array.width);
    }
    for (std::size_t n = 0; n < results_.size(); ++n) {
      if (!results_[n].is_integer) of_.push_back(n);
    }
    if (of_.empty()) throw InputError("whole numbers have no tangent, and all results are such");
    return finish(&Derivation::tangents);
  }

 private:
  using Method = std::vector<Values> (Derivation::*)(std::span<const Values>) const;

  /// An element of what the function gives, and how it enters an element of a result.
  struct Share {
    std::size_t result;  ///< among `of_`
    std::size_t element;
    Real term;
    Real weight;
    Bool counts;
  };

  struct Evaluation {
    std::vector<Real> variables;
    std::vector<Share> shares;
    std::vector<Real> terms;
  };

  static bool holds_reals(const Argument& kind) {
    return kind.role == Role::number ? std::holds_alternative<double>(kind.number)
                                     : codegen::type_of(kind.array.element) == ir::Type::real;
  }

  std::size_t first_in(Role role) const {
    return std::ranges::find(kinds_, role, &Argument::role) - kinds_.begin();
  }
  Role role_of(Role role) const { return derived_.is_transposed ? exchanged_role(role) : role; }
  Role role_of_results() const {
    return first_in(Role::row) < kinds_.size() ? role_of(Role::row) : Role::lookup;
  }

  std::vector<std::size_t> position_of(Role role) const {
    if (!original_.cutoff && !original_.tolerance) return {};
    const auto& named = role == Role::row ? original_.row_position : original_.column_position;
    return named.empty() ? std::vector{first_in(role)} : named;
  }

  /// Transposed, the row arrives as its image beside the column. The function expects the reverse.
  bool moves_images() const {
    return derived_.is_transposed && original_.cutoff && !original_.cutoff->box.empty();
  }

  void add(ExtraSource source, std::size_t index, Role role, std::size_t width) {
    derived_.extras.push_back({source, index, role, width});
  }

  Derivative finish(Method method) {
    if (derived_.clues != Reducer::none) {
      for (const std::size_t n : of_) {
        add(ExtraSource::clue, clue_of(n), role_of_results(), results_[n].width);
      }
      if (is_logsumexp()) {
        for (const std::size_t n : of_) {
          add(ExtraSource::clue, shift_of(n), role_of_results(), results_[n].width);
        }
      } else {
        add(ExtraSource::columns, first_in(Role::column), role_of(Role::column), 1);
      }
    }
    if (moves_images()) {
      for (const std::size_t k : position_of(Role::row)) {
        add(ExtraSource::argument, k, Role::column, kinds_[k].array.width);
      }
    }
    Derivative derived = derived_;
    derived.definition.function = [self = *this, method](std::span<const Values> received) {
      return (self.*method)(received);
    };
    return derived;
  }

  std::size_t clue_of(std::size_t result) const {
    return derived_.clues == Reducer::k_smallest ? 1 : result;
  }

  /// Wide records are left to the tiles, which the job itself has needed for every pair.
  bool has_one_narrow_winner() const {
    constexpr std::size_t fewest_wide = 16;
    const auto is_narrow = [](const Argument& kind) { return kind.array.width < fewest_wide; };
    return (derived_.clues == Reducer::argmin || derived_.clues == Reducer::argmax) &&
           of_.size() == 1 && results_[of_[0]].width == 1 && std::ranges::all_of(kinds_, is_narrow);
  }

  bool is_logsumexp() const { return derived_.clues == Reducer::split_logsumexp; }
  std::size_t shift_of(std::size_t result) const { return results_.size() + result; }

  std::size_t position_of_extra(ExtraSource source, std::size_t index) const {
    const auto found = std::ranges::find_if(derived_.extras, [&](const Derivative::Extra& each) {
      return each.source == source && each.index == index;
    });
    return kinds_.size() + (found - derived_.extras.begin());
  }

  Values extra(std::span<const Values> received, ExtraSource source, std::size_t index) const {
    const std::size_t position = position_of_extra(source, index);
    const Derivative::Extra* found = &derived_.extras[position - kinds_.size()];
    if (found->role != Role::lookup) return received[position];
    const bool is_index = source == ExtraSource::clue && !is_logsumexp();
    return dynamic::look_up(position, 0, is_index ? dynamic::Element::i64 : dynamic::Element::f64,
                            found->width);
  }

  void move_images(std::span<const Values> received, std::vector<Values>& inputs) const {
    std::vector<Real> shifts;
    for (const std::size_t k : position_of(Role::row)) {
      inputs[k] = extra(received, ExtraSource::argument, k);
      for (std::size_t c = 0; c < inputs[k].size(); ++c) {
        shifts.push_back(Real(inputs[k][c]) - Real(received[k][c]));
      }
    }
    auto shift = shifts.begin();
    for (const std::size_t k : position_of(Role::column)) {
      for (math::Traced& coordinate : inputs[k]) coordinate = Real(coordinate) + *shift++;
    }
  }

  Evaluation evaluate(std::span<const Values> received) const {
    std::vector<Values> inputs(received.begin(), received.begin() + std::ssize(kinds_));
    if (moves_images()) move_images(received, inputs);
    Evaluation pair;
    for (const std::size_t k : by_) {
      const dynamic::ArrayRef& array = kinds_[k].array;
      if (kinds_[k].role == Role::lookup) {
        // Equal nodes are one, so these are what the function reads.
        for (const math::Traced& x : dynamic::look_up(k, 0, array.element, array.width)) {
          pair.variables.emplace_back(x);
        }
        continue;
      }
      for (math::Traced& x : inputs[k]) {
        x = pair.variables.emplace_back(math::detail::variable(Real(x)));
      }
    }
    const std::vector<Values> terms = original_.function(inputs);
    for (std::size_t n = 0; n < of_.size(); ++n) {
      // Among partners, a pair receives only its own place of the k.
      const std::size_t width = derived_.clues == Reducer::k_smallest
                                    ? extra(received, ExtraSource::clue, clue_of(0)).size()
                                    : results_[of_[n]].width;
      for (std::size_t e = 0; e < width; ++e) {
        const Real term = as_real(terms[of_[n]][derived_.clues == Reducer::k_smallest ? 0 : e]);
        pair.shares.push_back(share_of(received, {n, e, term, 1, true}));
        pair.terms.push_back(term);
      }
    }
    refuse_other_records(pair);
    return pair;
  }

  Share share_of(std::span<const Values> received, Share share) const {
    if (derived_.clues == Reducer::none) return share;
    const Values clues = extra(received, ExtraSource::clue, clue_of(of_[share.result]));
    if (is_logsumexp()) {
      share.weight = exp(gap_to_largest(received, share) - Real(clues[share.element]));
      share.counts = share.term != -HUGE_VAL;
    } else {
      const Int column(extra(received, ExtraSource::columns, first_in(Role::column))[0]);
      share.counts = Int(clues[share.element]) == column;
    }
    return share;
  }

  /// The rounding of a large term can be far more than 1. So one that is within it of the largest
  /// is taken to be that, and keeps only its slope.
  Real gap_to_largest(std::span<const Values> received, const Share& share) const {
    const std::size_t clue = shift_of(of_[share.result]);
    const Real largest(extra(received, ExtraSource::clue, clue)[share.element]);
    const bool is_float =
        ir::Recording::current().holds_float.at(position_of_extra(ExtraSource::clue, clue));
    const double slack = slack_of(share.term) * (is_float ? FLT_EPSILON : DBL_EPSILON);
    const Real gap = select(share.term == HUGE_VAL, 0.0, share.term - largest);
    return gap - select(gap > -slack * fabs(largest), ir::stop_gradient(gap), 0.0);
  }

  void refuse_other_records(const Evaluation& pair) const {
    const ir::Graph& graph = ir::Recording::current().graph();
    ir::Nodes variables = ir::nodes_of(pair.variables);
    std::ranges::sort(variables);
    for (const ir::NodeId id : graph.reachable(ir::nodes_of(pair.terms))) {
      if (!graph[id].is_load() || std::ranges::binary_search(variables, id)) continue;
      const std::size_t k = graph[id].load().array;
      if (std::ranges::count(by_, k) > 0 && kinds_[k].role == Role::lookup) {
        throw InputError(fmt::format("argument {}, a lookup, is not differentiable", k + 1));
      }
    }
  }

  /// A pair of weight zero still has a share in a logsumexp if its slope is infinite, as that of
  /// log(w) by w is. No number stands for it.
  static Real unless_lost(Real slope, Real slope_if_dropped) {
    return select(isinf(slope_if_dropped), NAN, slope);
  }

  /// Whether a term can be -inf on the way to which no number overflows. Others pay for no test.
  bool may_drop_pairs(const Evaluation& pair) const {
    if (!is_logsumexp()) return false;
    const ir::Graph& graph = ir::Recording::current().graph();
    return std::ranges::any_of(graph.reachable(ir::nodes_of(pair.terms)), [&](ir::NodeId id) {
      return ir::is_one_of(graph[id].op, {"log", "log2", "log10", "log1p", "atanh", "lgamma"});
    });
  }

  std::vector<Values> gradients(std::span<const Values> received) const {
    const Evaluation pair = evaluate(received);
    const bool is_sum = derived_.definition.reducer == Reducer::sum;
    const bool has_one_seed = pair.shares.size() == 1 && is_sum && !derived_.is_transposed &&
                              derived_.clues != Reducer::k_smallest;
    Real outside = 1;
    std::vector<ir::Seed> seeds;
    std::vector<ir::Seed> dropped;
    for (const Share& share : pair.shares) {
      Real seed(extra(received, ExtraSource::vector, share.result)[share.element]);
      if (has_one_seed) std::swap(seed, outside);
      seeds.push_back({share.term, seed * share.weight, share.counts});
      dropped.push_back({share.term, 1, !share.counts});
    }
    std::vector<Real> slopes = ir::pull_back(seeds, pair.variables);
    if (may_drop_pairs(pair)) {
      std::ranges::transform(slopes, ir::pull_back(dropped, pair.variables), slopes.begin(),
                             unless_lost);
    }
    const Values all =
        is_sum ? with_factor(outside, slopes, pair.terms) : Values(slopes.begin(), slopes.end());

    std::vector<Values> results;
    auto next = all.begin();
    for (const std::size_t k : by_) {
      const auto width = static_cast<std::ptrdiff_t>(kinds_[k].array.width);
      results.emplace_back(next, next + width);
      next += width;
    }
    return results;
  }

  std::vector<Values> tangents(std::span<const Values> received) const {
    const Evaluation pair = evaluate(received);
    std::vector<ir::Seed> seeds;
    for (std::size_t n = 0; n < by_.size(); ++n) {
      for (const math::Traced& tangent : extra(received, ExtraSource::vector, n)) {
        seeds.push_back({pair.variables[seeds.size()], Real(tangent), true});
      }
    }
    const std::vector<Real> slopes = ir::push_forward(seeds, pair.terms);
    const bool may_drop = may_drop_pairs(pair);
    std::vector<Values> results(of_.size());
    for (std::size_t k = 0; k < slopes.size(); ++k) {
      const Share& share = pair.shares[k];
      const Real otherwise = may_drop ? unless_lost(0, slopes[k]) : Real(0);
      results[share.result].push_back(select(share.counts, share.weight * slopes[k], otherwise));
    }
    return results;
  }

  Definition original_;
  /// Their pointers are not to be followed.
  std::vector<Argument> kinds_;
  std::vector<std::size_t> by_;
  std::vector<std::size_t> of_;
  /// Without its function.
  Derivative derived_;
  std::vector<dynamic::ResultShape> results_;
};

}  // namespace
}  // namespace inlace::runtime

namespace inlace::dynamic {

std::vector<Argument> Derivative::arguments(std::span<const Argument> originals,
                                            std::span<const Argument> vectors,
                                            std::span<const Argument> results_for_clues) const {
  std::vector<Argument> all(originals.begin(), originals.end());
  for (Argument& argument : all) {
    if (is_transposed) argument.role = runtime::exchanged_role(argument.role);
  }
  for (const auto& [source, index, role, width] : extras) {
    const auto given = source == Extra::Source::vector ? vectors
                       : source == Extra::Source::clue ? results_for_clues
                                                       : originals;
    if (index >= given.size()) {
      throw InputError("a derived job lacks an argument, a seed, a tangent or a result for clues");
    }
    Argument& added = all.emplace_back(given[index]);
    if (source == Extra::Source::columns) {
      added = {.array = {.element = Element::position, .length = runtime::length_of(added)}};
    }
    added.role = role;
    if (role != Role::number && added.array.width != width) {
      throw InputError(
          fmt::format("argument {} of a derived job has {} elements per record, not {}", all.size(),
                      width, added.array.width));
    }
  }
  return all;
}

Derivative backward(const Definition& definition, std::span<const Argument> arguments,
                    std::span<const std::size_t> by, std::span<const std::size_t> of) {
  const auto is_column = [&](std::size_t k) {
    return k < arguments.size() && arguments[k].role == Role::column;
  };
  const bool is_transposed = std::ranges::any_of(by, is_column);
  if (is_transposed && !std::ranges::all_of(by, is_column)) {
    throw InputError("the gradient by columns is a job of its own: ask for it apart from the rest");
  }
  return runtime::Derivation(definition, arguments, by, is_transposed).backward(of);
}

Derivative backward_by_twins(const Definition& definition, std::span<const Argument> arguments,
                             std::span<const Twin> twins, std::span<const Twin> by,
                             std::span<const std::size_t> of) {
  if (definition.reducer != Reducer::sum || definition.cutoff) {
    throw InputError("a gradient by twins is one of a sum without a cutoff");
  }
  // Where the job for the columns finds each of its arguments.
  std::vector<std::size_t> places(arguments.size());
  std::iota(places.begin(), places.end(), 0);
  for (const auto [row, column] : twins) {
    if (std::max(row, column) >= arguments.size() || arguments[row].role != Role::row ||
        arguments[column].role != Role::column ||
        arguments[row].array.width != arguments[column].array.width) {
      throw InputError("twins are a row argument and then a column argument that is as wide");
    }
    places[row] = column;
    places[column] = row;
  }
  std::array<std::vector<std::size_t>, 2> ends;
  for (const Twin& twin : by) {
    if (std::ranges::count(twins, twin) == 0) throw InputError("`by` must be among the twins");
    for (const std::size_t end : {0, 1}) ends[end].push_back(twin[end]);
  }
  Derivative both = backward(definition, arguments, ends[0], of);
  const Derivative as_columns = backward(definition, arguments, ends[1], of);

  const std::size_t own = arguments.size() + both.extras.size();
  const auto add = [&](const Derivative::Extra& extra) {
    both.extras.push_back(extra);
    return arguments.size() + both.extras.size() - 1;
  };
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const Role role = runtime::exchanged_role(arguments[k].role);
    if (places[k] != k || role == arguments[k].role) continue;
    places[k] = add({Derivative::Extra::Source::argument, k, role, arguments[k].array.width});
  }
  for (const Derivative::Extra& seed : as_columns.extras) places.push_back(add(seed));

  both.definition.function = [of_row = both.definition.function,
                              of_column = as_columns.definition.function, places,
                              own](std::span<const Values> received) {
    std::vector<Values> exchanged;
    exchanged.reserve(places.size());
    for (const std::size_t place : places) exchanged.push_back(received[place]);
    std::vector<Values> slopes = of_row(received.first(own));
    const std::vector<Values> others = of_column(exchanged);
    for (std::size_t n = 0; n < slopes.size(); ++n) {
      for (std::size_t k = 0; k < slopes[n].size(); ++k) {
        slopes[n][k] = math::Real(slopes[n][k]) + math::Real(others[n][k]);
      }
    }
    return slopes;
  };
  return both;
}

Derivative forward(const Definition& definition, std::span<const Argument> arguments,
                   std::span<const std::size_t> by) {
  return runtime::Derivation(definition, arguments, by, false).forward();
}

}  // namespace inlace::dynamic
