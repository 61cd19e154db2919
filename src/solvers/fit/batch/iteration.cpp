// Damping follows Nielsen (1999, IMM-REP-1999-05), on the scales of More (1978). Convergence is
// judged by the undamped step alone, so a fit that only creeps or stalls is never taken for done.

#include "solvers/fit/batch/iteration.hpp"

#include <algorithm>

#include "ir/epsilon.hpp"
#include "solvers/fit/batch/points.hpp"
#include "solvers/fit/problem.hpp"

namespace inlace::fitting::batch {
namespace {

using math::Bool;
using math::Int;
using math::Real;

constexpr double first_damping = 1e-3;
/// Where rounding is worse than estimated, a fit stalls just short of its goal. A step of up to a
/// hundred times that estimate is still put down to rounding.
constexpr double stall_allowance = 1e4;
/// A probe changes the fitted values by this share of the residuals, unless rounding would hide it.
constexpr double probe_size = 1e-3;

struct Progress {
  Bool goes_on;
  Bool is_stalled;
  Bool have_all_moved;  ///< in one step, and by more than rounding
  Int iterations;
  Real damping;
  Real growth;
  Real expected_gain;  ///< of the trial
  Reals trial;
  Reals scales;
  Reals best;
  Real best_gain;  ///< of an undamped step from the best
  Sums sums;       ///< at the best

  Fields fields() {
    Fields all = with({&goes_on, &is_stalled, &have_all_moved, &iterations, &damping, &growth,
                       &expected_gain, &best_gain},
                      {&trial, &scales, &best});
    std::ranges::copy(sums.fields(), std::back_inserter(all));
    return all;
  }
};

/// What the undamped step says about a place.
struct Verdict {
  Bools is_held;
  Reals squares;
  Factor factor;
  Real gain;
  Real wanted_gain;      ///< the tolerance's share of the objective
  Real rounding_gain;    ///< what rounding alone may look like
  Real objective_noise;  ///< the rounding error of the objective

  Bool is_converged(double allowance = 1) const {
    return gain <= wanted_gain + allowance * rounding_gain;
  }
  /// Another place is lower only if its objective is by more than this.
  Real margin() const {
    return 4 * (wanted_gain + objective_noise) + stall_allowance * rounding_gain;
  }
};

/// math::clamp() takes another step, for the sake of its derivative.
Real within(Real x, Real low, Real high) { return min(max(x, low), high); }

Int code(FitStatus status) { return static_cast<int>(status); }

class Solver {
 public:
  explicit Solver(const Problem& problem) : problem_(problem), options_(problem.options) {
    const double epsilon = ir::epsilon_of(problem.precision);
    const bool rotates = points_.nothing().linear.rotates;
    rounding_ = epsilon * (2 + sqrt(Real(problem.points)) / 4);
    cutoff_ = rotates ? square(16 * rounding_) : 16 * rounding_;
    if (options_.rank_cutoff) {
      cutoff_ = max(math::square(*options_.rank_cutoff), rotates ? Real(0) : cutoff_);
    }
  }

  std::vector<dynamic::Values> solve() const {
    Bool is_inside = true;
    for (std::size_t k = 0; k < problem_.lower.size(); ++k) {
      is_inside = is_inside && problem_.lower[k] <= problem_.start[k] &&
                  problem_.start[k] <= problem_.upper[k];
    }
    const Bool has_enough = census_.used >= std::max<std::size_t>(locals_, 1);
    Reals start;
    for (const std::size_t k : free_) start.push_back(problem_.start[k]);
    const Progress first{
        .goes_on = census_.is_valid && has_enough && is_inside && census_.is_in_range,
        .is_stalled = false,
        .have_all_moved = false,
        .damping = is_global() ? resumed_damping() : first_damping,
        .growth = 2,
        .trial = start,
        .scales = Reals(start.size()),
        .best = start,
        .sums = {points_.nothing().linear, HUGE_VAL}};
    const Progress last = unpack(first, math::detail::loop(pack(first), [&](const State& state) {
                                   return pack(iterate(unpack(first, state)));
                                 }));
    const Int refusal = select(!census_.is_valid, code(FitStatus::bad_data),
                               select(!has_enough, code(FitStatus::too_few_points),
                                      select(!is_inside, code(FitStatus::start_outside_bounds),
                                             code(FitStatus::not_finite_at_start))));
    return results(last, refusal);
  }

 private:
  /// A parameter on a bound is held there while the descent points out of the box. With no descent
  /// at all it stays free, so that a saddle on a bound shows as singular.
  Bools held(const Reals& parameters, const Sums& sums) const {
    Bools is_held(locals_, false);
    const Reals descent = sums.linear.descent();
    is_held.resize(free_.size(), true);
    for (std::size_t j = 0; j < locals_ && !problem_.lower.empty(); ++j) {
      const Bool is_lowest = parameters[j] <= problem_.lower[free_[j]];
      const Bool is_highest = parameters[j] >= problem_.upper[free_[j]];
      is_held[j] = (is_lowest && (descent[j] < 0 || is_highest)) || (is_highest && descent[j] > 0);
    }
    return is_held;
  }

  Verdict judge(const Reals& parameters, const Sums& sums) const {
    const Bools is_held = held(parameters, sums);
    const Reals squares = sums.linear.diagonal();
    const Factor factor = sums.linear.factor(is_held, {}, cutoff_);
    // Rounding a parameter moves the model too, and a weak direction magnifies the sums' errors.
    Real signal = sums.signal;
    Real weakness = 1;
    for (std::size_t j = 0; j < free_.size(); ++j) {
      signal += squares[j] * parameters[j] * parameters[j];
      weakness = max(weakness, squares[j] * factor.inverse_pivot(j));
    }
    return {is_held,
            squares,
            factor,
            factor.gain(),
            square(problem_.tolerance) * sums.objective,
            square(rounding_) * (signal + weakness * sums.objective),
            rounding_ * (sums.objective + 2 * sqrt(sums.objective) * sqrt(signal))};
  }

  Progress iterate(Progress now) const {
    const Sums tried = points_.sums_at(now.trial);
    const Verdict verdict = judge(now.trial, tried);
    // Near the optimum the objective is lost in rounding long before its gradient is.
    const Real gain = now.sums.objective - tried.objective;
    const Bool is_better =
        isfinite(verdict.rounding_gain + verdict.gain + total(verdict.squares)) &&
        (gain > 0 || (gain >= -verdict.objective_noise && verdict.gain < now.best_gain));

    const Bool can_be_measured = now.expected_gain > verdict.objective_noise;
    const Real surprise = 2 * select(can_be_measured, gain / now.expected_gain, 1.0) - 1;
    const Real shrink = within(1 - surprise * square(surprise), 0.1, 2.0);
    const Real change = select(is_better, select(now.iterations == 0, 1.0, shrink), now.growth);
    now.damping = max(now.damping * change, square(rounding_) * rounding_);
    now.growth = select(is_better, 2.0, 2 * now.growth);
    now.iterations += 1;

    const auto keep = [&](Real& best, Real trial) { best = select(is_better, trial, best); };
    keep(now.best_gain, verdict.gain);
    Bool all_move = is_better;
    for (std::size_t j = 0; j < free_.size(); ++j) {
      const Real shift = verdict.squares[j] * square(now.trial[j] - now.best[j]);
      all_move = all_move && shift > 16 * verdict.rounding_gain;
      keep(now.best[j], now.trial[j]);
      keep(now.scales[j], max(now.scales[j], verdict.squares[j]));
    }
    now.have_all_moved = now.have_all_moved || all_move;
    now.sums = choose(is_better, tried, now.sums);

    propose(now);
    now.goes_on = !(is_better && verdict.is_converged()) && !now.is_stalled &&
                  now.iterations <= options_.max_iterations && now.sums.objective < HUGE_VAL;
    return now;
  }

  void propose(Progress& now) const {
    Reals damping;
    for (const Real scale : now.scales) damping.push_back(now.damping * scale);
    const Factor factor = now.sums.linear.factor(held(now.best, now.sums), damping, cutoff_);
    const Reals step = factor.step();
    now.expected_gain = factor.gain();
    Bool moves = false;
    for (std::size_t j = 0; j < free_.size(); ++j) {
      now.expected_gain += damping[j] * step[j] * step[j];
      // A step that is not a number would get past the bounds.
      now.trial[j] = select(isfinite(step[j]), now.best[j] + step[j], now.best[j]);
      moves = moves || now.trial[j] != now.best[j];
      if (problem_.lower.empty()) continue;
      now.trial[j] = within(now.trial[j], problem_.lower[free_[j]], problem_.upper[free_[j]]);
    }
    now.is_stalled = !moves || now.damping * square(rounding_) > 1;
  }

  /// Derivatives miss what a parameter does by steering a comparison. A smooth model rests on a
  /// saddle only if symmetry has kept a parameter at its start. Then each is tried both ways.
  Bool has_lower_neighbor(const Progress& last, const Verdict& verdict) const {
    const Real margin = verdict.margin();
    const Real shift = sqrt(max(math::square(probe_size) * last.sums.objective, 16 * margin));
    const auto probe = [&](Int turn, const State& state) -> State {
      Reals moved = last.best;
      for (std::size_t j = 0; j < locals_; ++j) {
        const Real step = select(turn % 2 == 0, shift, -shift) * rsqrt(verdict.squares[j]);
        moved[j] += select(turn / 2 == j && isfinite(step), step, 0.0);
        if (problem_.lower.empty()) continue;
        moved[j] = within(moved[j], problem_.lower[free_[j]], problem_.upper[free_[j]]);
      }
      return {Bool(state[0]) || points_.objective_at(moved) < last.sums.objective - margin};
    };
    const Bool is_in_doubt = problem_.is_smooth ? !last.have_all_moved : Bool(true);
    const Int turns = select(is_in_doubt && last.sums.objective < HUGE_VAL, Int(2 * locals_), 0);
    return Bool(math::detail::repeat(turns, {Bool(false)}, probe)[0]);
  }

  std::vector<dynamic::Values> results(const Progress& last, Int refusal) const {
    const Verdict verdict = judge(last.best, last.sums);
    Bools is_dependent;
    Int rank = 0;
    for (std::size_t j = 0; j < free_.size(); ++j) {
      is_dependent.push_back(!verdict.is_held[j] && !(verdict.factor(j, j) > 0));
      rank += Int(verdict.factor(j, j) > 0);
    }
    // A variance is also infinite where the squares of a slope have all but underflowed.
    const Reals variances = verdict.factor.variances(verdict.squares, is_dependent);
    const Bool is_singular = !isfinite(total(variances));
    // A global fit resumes its data sets at their minima, and ends by fitting them afresh.
    const bool is_trusted = problem_.is_linear || (problem_.is_smooth && is_global());
    const Bool is_misled = is_trusted ? Bool(false) : has_lower_neighbor(last, verdict);
    const Bool is_done =
        verdict.is_converged() || (last.is_stalled && verdict.is_converged(stall_allowance));
    const Int at_rest =
        select(is_singular, code(FitStatus::singular),
               select(is_misled, code(FitStatus::stalled), code(FitStatus::converged)));
    const Int status =
        select(is_done, at_rest,
               select(last.is_stalled, code(FitStatus::stalled), code(FitStatus::iteration_limit)));

    const bool is_absolute = options_.absolute_sigma || options_.loss == Loss::poisson;
    const Int dof = census_.used - rank;
    const Real unit = is_absolute ? 1 : sqrt(select(dof > 0, last.sums.objective / dof, NAN));
    Reals params = problem_.start;
    Reals sd(params.size());
    for (std::size_t j = 0; j < free_.size(); ++j) {
      params[free_[j]] = last.best[j];
      sd[free_[j]] = select(verdict.is_held[j], NAN,
                            select(isinf(variances[j]), HUGE_VAL, unit * sqrt(variances[j])));
    }

    const Bool has_started = last.sums.objective < HUGE_VAL;
    const auto if_started = [&](const Reals& values) {
      dynamic::Values result;
      for (const Real value : values) result.push_back(select(has_started, value, NAN));
      return result;
    };
    std::vector<dynamic::Values> all{
        if_started(params),
        if_started(sd),
        if_started({last.sums.objective}),
        {select(has_started, status, refusal), max(last.iterations - 1, 0), census_.used, rank}};
    if (is_global()) all.push_back(eliminated(last, verdict));
    return all;
  }

  /// The shared parameters come last in the factor, so their rows are what the local ones leave.
  dynamic::Values eliminated(const Progress& last, const Verdict& verdict) const {
    Bools is_held = verdict.is_held;
    std::fill(is_held.begin() + static_cast<std::ptrdiff_t>(locals_), is_held.end(), false);
    const Factor factor = last.sums.linear.factor(is_held, {}, cutoff_);
    dynamic::Values squares;
    dynamic::Values rows;
    dynamic::Values responses;
    for (std::size_t i = locals_; i < free_.size(); ++i) {
      squares.push_back(verdict.squares[i]);
      for (std::size_t k = i; k <= free_.size(); ++k) rows.push_back(factor(i, k));
      std::ranges::copy(factor.response(locals_, i), std::back_inserter(responses));
    }
    dynamic::Values block{verdict.margin(), last.sums.signal};
    for (const dynamic::Values* part : {&squares, &rows, &responses}) {
      block.insert(block.end(), part->begin(), part->end());
    }
    return block;
  }

  /// A global fit asks for more digits the nearer its data sets start to their minima.
  Real resumed_damping() const {
    return within(10 * square(problem_.tolerance), rounding_, first_damping);
  }

  bool is_global() const { return locals_ < free_.size(); }

  const Problem& problem_;
  const FitOptions& options_;
  Points points_{problem_};
  const std::vector<std::size_t>& free_ = points_.free();
  std::size_t locals_ = FreeParameters(problem_.model, options_).local.size();
  Census census_ = points_.census();
  /// The relative error of a sum over the points.
  Real rounding_;
  Real cutoff_;
};

}  // namespace

std::vector<dynamic::Values> solve(const Problem& problem) { return Solver(problem).solve(); }

}  // namespace inlace::fitting::batch
