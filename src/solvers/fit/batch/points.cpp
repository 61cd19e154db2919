#include "solvers/fit/batch/points.hpp"

#include <algorithm>
#include <cfloat>
#include <numeric>

#include "ir/epsilon.hpp"
#include "ir/hoist.hpp"
#include "ir/recording.hpp"
#include "ir/simplify.hpp"
#include "solvers/fit/problem.hpp"

namespace inlace::fitting::batch {

using math::Bool;
using math::Int;
using math::Real;

namespace {

/// Takes the factors that are the same for all points out of the slopes in `row`, and gives them.
Reals take_out_factors(Reals& row, Int k) {
  ir::Graph& graph = ir::Recording::current().graph();
  const ir::Nodes nodes = ir::nodes_of(row);
  const std::span all(nodes);
  Reals factors;
  for (const auto& [invariant, varying] : ir::split_invariant_factors(
           graph, all.first(all.size() - 1), graph.dependence(ir::node_of(k)), all.last(1))) {
    row[factors.size()] = ir::real(varying);
    factors.push_back(ir::real(invariant));
  }
  return factors;
}

}  // namespace

Sums choose(Bool condition, const Sums& if_true, const Sums& if_false) {
  State chosen = pack(if_true);
  const State other = pack(if_false);
  for (std::size_t k = 0; k < chosen.size(); ++k) {
    chosen[k] = select(condition, Real(chosen[k]), Real(other[k]));
  }
  return unpack(if_true, chosen);
}

Real total(const Reals& terms) { return std::accumulate(terms.begin(), terms.end(), Real(-0.0)); }

Points::Points(const Problem& problem)
    : problem_(problem),
      options_(problem.options),
      free_(FreeParameters(problem.model, problem.options).all()),
      smallest_square_((problem.precision == Precision::f32 ? FLT_MIN : DBL_MIN) /
                       ir::epsilon_of(problem.precision)) {}

Sums Points::nothing() const {
  return {
      {free_.size(), problem_.precision == Precision::f64 && problem_.accuracy == Accuracy::full}};
}

Weighting Points::weighting(const Point& point) const {
  return point.sigma ? weighting_of(*point.sigma, options_.zero_sigma) : Weighting{1, true, true};
}

Census Points::census() const {
  const auto inspect = [&](Int k, const State& state) -> State {
    const Point point = problem_.point(k);
    const auto [weight, is_used, is_valid] = weighting(point);
    Bool is_finite = is_valid_observation(options_.loss, point.y);
    for (const Real x : point.x) is_finite = is_finite && isfinite(x);
    return {Bool(state[0]) && is_valid && (is_finite || !is_used), Int(state[1]) + Int(is_used),
            Real(state[2]) + select(is_used, fabs(weight * point.y), 0.0)};
  };
  const State found = math::detail::repeat(problem_.points, {Bool(true), Int(0), Real(0)}, inspect);
  const Real mean = Real(found[2]) / Int(found[1]);
  return {Bool(found[0]), Int(found[1]), mean == 0 || mean >= std::sqrt(smallest_square_)};
}

Reals Points::evaluate_model(const Reals& x, Int k, const Reals& free, bool mends) const {
  Reals parameters = problem_.start;
  for (std::size_t j = 0; j < free.size(); ++j) parameters[free_[j]] = free[j];
  auto [value, values] = (mends ? mended_tangent_of : tangent_of)(problem_.model, x, parameters,
                                                                  problem_.constants, free_);
  values.push_back(value);

  ir::Graph& graph = ir::Recording::current().graph();
  ir::Nodes nodes = ir::simplify(graph, ir::nodes_of(values));
  nodes = ir::hoist_divisors(graph, nodes, graph.dependence(ir::node_of(k)));
  nodes = ir::regroup_products(graph, nodes, problem_.precision);
  std::ranges::transform(nodes, values.begin(), ir::real);
  return values;
}

Sums Points::pass_over(Int count, const Sums& start, const Reals& carried,
                       const Evaluate& evaluate) const {
  const auto with_carried = [](const Sums& sums, const Reals& values) {
    State state = pack(sums);
    state.insert(state.end(), values.begin(), values.end());
    return state;
  };
  const auto add = [&](Int k, const State& state) {
    const Point point = problem_.point(k);
    const Weighting sigma = weighting(point);
    const Reals kept(state.end() - std::ssize(carried), state.end());
    Reals row = evaluate(point.x, k, kept);
    const LossTerms terms =
        loss_terms(options_.loss, row.back(), point.y, sigma.weight, options_.loss_scale);
    for (Real& entry : row) entry = select(sigma.is_used, terms.weight * entry, 0.0);

    Sums sums = unpack(start, state);
    sums.objective += select(sigma.is_used, terms.objective, 0.0);
    sums.signal += square(row.back());
    row.back() = select(sigma.is_used, terms.residual, 0.0);
    sums.linear.add(row);
    return with_carried(sums, kept);
  };
  return unpack(start, math::detail::repeat(count, with_carried(start, carried), add));
}

/// The loop carries the parameters, since evaluate_model() rewrites all that they come from, and
/// would make a second copy of the iteration.
Real Points::objective_at(const Reals& parameters) const {
  const auto add = [&](Int k, State state) {
    const Point point = problem_.point(k);
    const Weighting sigma = weighting(point);
    const Real value = evaluate_model(point.x, k, {state.begin() + 1, state.end()}, false).back();
    const LossTerms terms =
        loss_terms(options_.loss, value, point.y, sigma.weight, options_.loss_scale);
    state[0] = Real(state[0]) + select(sigma.is_used, terms.objective, 0.0);
    return state;
  };
  State start{Real(0)};
  start.insert(start.end(), parameters.begin(), parameters.end());
  return Real(math::detail::repeat(problem_.points, start, add)[0]);
}

/// The first pass has no branches, and where products are summed it applies the slopes' common
/// factors once, at the end. A second pass is for the few fits whose slopes need mending, or are
/// out of range without those factors.
Sums Points::sums_at(const Reals& parameters) const {
  const bool takes_out_factors = !nothing().linear.rotates;
  Reals factors;
  Sums quick =
      pass_over(problem_.points, nothing(), {}, [&](const Reals& x, Int k, const Reals& /*none*/) {
        Reals row = evaluate_model(x, k, parameters, false);
        if (takes_out_factors) factors = take_out_factors(row, k);
        return row;
      });
  Bool is_spoilt = false;
  if (takes_out_factors) {
    for (const Real square : quick.linear.diagonal())
      is_spoilt = is_spoilt || square < smallest_square_;
    quick.linear.scale_columns(factors);
  }
  is_spoilt = (is_spoilt || !isfinite(total(quick.linear.diagonal()))) && isfinite(quick.objective);

  // The quick sums go through this loop, since beside it they would be spilled in their own too.
  // And it carries the parameters, since a product that both passes had would not be fused.
  return pass_over(select(is_spoilt, problem_.points, 0), choose(is_spoilt, nothing(), quick),
                   parameters, [&](const Reals& x, Int k, const Reals& carried) {
                     return evaluate_model(x, k, carried, true);
                   });
}

}  // namespace inlace::fitting::batch
