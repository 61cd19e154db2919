#include "solvers/fit/false_minima.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <utility>

namespace inlace::fitting {
namespace {

/// A smaller gain moves no parameter by more than 1e-4 * sqrt(dof) standard errors.
constexpr double least_gain = 1e-8;
/// A probe changes the fitted values by this share of the residuals, unless rounding would hide it.
constexpr double probe_size = 1e-3;
/// Each way out frees at least one parameter. A fit that needs more than that, and these, is only
/// groping its way without derivatives.
constexpr std::size_t spare_escapes = 8;
/// Differences widen by this factor until they reach that share of a parameter.
constexpr double widening = 4;
constexpr double widest_share = 0.2;

/// A displacement of the doubtful parameters, which is tried in both directions.
struct Kick {
  double size;
  /// The size is a share of each parameter's value, and not of the change that would shift the
  /// fitted values by the residuals. The latter is unknown without a derivative, and both at 0.
  bool is_relative;
  /// Otherwise the signs are drawn, and the amplitudes are fitted before all else, which takes a
  /// product such as a * b across zero.
  bool is_aligned;
};
constexpr std::array kicks{Kick{0.5, false, true}, Kick{0.5, true, false},  Kick{0.1, false, false},
                           Kick{4, true, true},    Kick{0.75, true, false}, Kick{1e-3, true, true}};

class Escape {
 public:
  Escape(const Problem& problem, const Linearize& linearize, const Differences& by_differences,
         const Iterate& start, Descent descent)
      : problem_(problem),
        linearize_(linearize),
        by_differences_(by_differences),
        start_(start),
        descent_(std::move(descent)) {}

  Descent run() {
    const std::size_t most_escapes = problem_.free().size() + spare_escapes;
    for (std::size_t escapes = 0; is_in_doubt(); ++escapes) {
      std::optional<Descent> better = way_out();
      if (!better && budget() <= 0 && descent_.status == FitStatus::singular) {
        descent_.status = FitStatus::iteration_limit;  // it may yet be a saddle
      }
      if (!better) break;
      descent_.best = std::move(better->best);
      descent_.status = escapes < most_escapes ? better->status : FitStatus::stalled;
      if (escapes == most_escapes) return std::move(descent_);
    }
    if (descent_.status == FitStatus::stalled && !problem_.is_smooth() && is_lowest_on_kink()) {
      descent_.status = FitStatus::converged;
    }
    return std::move(descent_);
  }

 private:
  const Iterate& here() const { return descent_.best; }
  int budget() const { return problem_.options().max_iterations - descent_.iterations; }
  double margin() const {
    const double tolerance = problem_.options().tolerance;
    return std::max({least_gain, resolution_at(problem_, here()), tolerance * tolerance});
  }
  bool is_lower(const Linearization& at) const {
    return gain_since(here().at.misfit, at) > margin();
  }

  bool is_in_doubt() const {
    return !problem_.is_linear() && descent_.status != FitStatus::iteration_limit &&
           here().at.misfit > 0 && margin() < 1;
  }

  std::optional<Iterate> visit(std::vector<double> params) {
    if (budget() <= 0) return {};
    ++descent_.iterations;
    std::optional<Linearization> at = linearize_(params);
    if (!at) return {};
    return Iterate{std::move(params), *std::move(at)};
  }

  std::optional<Descent> way_out() {
    if (descent_.status == FitStatus::converged) return after_probes();
    if (descent_.status == FitStatus::stalled) {
      if (std::optional<Descent> found = after_amplitudes()) return found;
    }
    if (!problem_.is_smooth()) {
      if (std::optional<Descent> found = after_differences()) return found;
    }
    return after_kicks();
  }

  /// Whether it is lower, or as low and at rest where this one has stalled.
  bool is_better(const Descent& other) const {
    const bool has_settled =
        other.status == FitStatus::converged ||
        (other.status == FitStatus::singular && descent_.status == FitStatus::stalled);
    return gain_since(here().at.misfit, other.best.at) > (has_settled ? -margin() : margin());
  }

  /// A kink in one parameter shortens the steps of all.
  std::optional<Descent> after_amplitudes() {
    if (problem_.amplitudes().empty() || budget() <= 0) return {};
    ++descent_.iterations;
    std::optional<Iterate> fitted = with_amplitudes_fitted(problem_, linearize_, here());
    if (!fitted || !is_lower(fitted->at)) return {};
    return descend_from(*std::move(fitted), budget());
  }

  /// A bisection, in which a parameter only steers, has the derivative 0 and the right differences.
  /// Those must span many of its stairs, whose size nobody knows.
  std::optional<Descent> after_differences() {
    const double finest = std::cbrt(problem_.epsilon());
    if (std::optional<Descent> found = after_differences(finest, false)) return found;
    if (std::ranges::count(here().at.lengths, 0.0) == 0) return {};
    std::optional<Linearization> narrow = differences_at(here().params, finest);
    for (double share = finest; narrow && share < widest_share; share *= widening) {
      std::optional<Linearization> wide = differences_at(here().params, widening * share);
      if (wide && agree(*narrow, *wide)) {
        if (std::optional<Descent> found = after_differences(share, true)) return found;
      }
      narrow = std::move(wide);
    }
    return {};
  }

  std::optional<Descent> after_differences(double share, bool is_coarse) {
    std::optional<Linearization> at = differences_at(here().params, share);
    if (!at) return {};
    const Linearize pass = [&](auto params) { return by_differences_(params, share); };
    Descent found = descend(problem_, pass, {here().params, *std::move(at)}, budget() / 8);
    descent_.iterations += found.iterations;
    if (is_coarse && found.status == FitStatus::stalled && settle_on_stair(found.best, share)) {
      found.status = FitStatus::converged;
    }
    const Factor factor = factor_within_bounds(problem_, found.best);
    const double half_the_digits = std::sqrt(problem_.epsilon());
    // Even fine stairs stop a descent sooner than rounding does.
    if (factor.gain() <= math::square(probe_size) ||
        found.best.at.residual() <= half_the_digits * found.best.at.data_length) {
      found.status = FitStatus::converged;
    }
    // The errors of differences make redundant parameters look determined.
    const bool is_determined = factor.condition() * half_the_digits < 1;
    if (found.status != FitStatus::converged || !is_determined || !is_better(found)) return {};
    return found;
  }

  /// Fits the parameters that have exact derivatives. Then whether the others are within a stair of
  /// the minimum.
  bool settle_on_stair(Iterate& place, double share) {
    std::optional<Iterate> exact = visit(place.params);
    if (!exact) return false;
    const Descent settled = descend_from(*std::move(exact), budget() / 8);
    const std::vector<double>& params = settled.best.params;
    std::optional<Linearization> narrow = differences_at(params, share);
    const std::optional<Linearization> wide = differences_at(params, widening * share);
    if (settled.status != FitStatus::singular || !narrow || !wide || !agree(*narrow, *wide)) {
      return false;
    }
    place = {params, *std::move(narrow)};
    const Factor factor = factor_within_bounds(problem_, place);
    return std::ranges::all_of(factor.moving(), [&](std::size_t k) {
      const double stair = difference_step(params[problem_.free()[k]], share) / 2;
      return settled.best.at.lengths[k] > 0 || std::abs(factor.full_step()[k]) <= stair;
    });
  }

  std::optional<Linearization> differences_at(std::span<const double> params, double share) {
    if (budget() <= 0) return {};
    ++descent_.iterations;
    return by_differences_(params, share);
  }

  /// Across a single jump, differences fall with their width, and short of any they are 0.
  static bool agree(const Linearization& narrow, const Linearization& wide) {
    for (std::size_t k = 0; k < narrow.parameters(); ++k) {
      if (!(std::abs(narrow.lengths[k] / wide.lengths[k] - 1) < 0.2)) return false;
    }
    return true;
  }

  Descent descend_from(Iterate start, int most_iterations) {
    Descent descent = descend(problem_, linearize_, std::move(start), most_iterations);
    descent_.iterations += descent.iterations;
    return descent;
  }

  double probe_share() const { return std::max(probe_size, 4 * std::sqrt(margin())); }
  double probe_step(std::size_t k) const {
    return probe_share() * here().at.residual() / leverage_of(problem_, here().at, k);
  }

  std::optional<Iterate> probe(std::size_t k, double change) {
    const std::size_t own = problem_.free()[k];
    std::vector<double> params = here().params;
    params[own] = feasible(problem_, own, params[own] + change);
    if (!std::isfinite(change) || params[own] == here().params[own]) return {};
    return visit(std::move(params));
  }

  /// At full rank, a smooth model rests away from a minimum only on a value that is exactly
  /// special: a start that symmetry has kept, or a bound at the edge of the model's domain.
  std::optional<Descent> after_probes() {
    for (std::size_t k = 0; k < problem_.free().size(); ++k) {
      const std::size_t own = problem_.free()[k];
      const auto [lower, upper] = problem_.options().bounds[own];
      const double value = here().params[own];
      const bool is_special = std::abs(value - start_.params[own]) < probe_size * probe_step(k) ||
                              value == feasible(problem_, own, lower) ||
                              value == feasible(problem_, own, upper);
      if (problem_.is_smooth() && !is_special) continue;
      for (const double sign : {1.0, -1.0}) {
        std::optional<Iterate> there = probe(k, sign * probe_step(k));
        if (there && is_lower(there->at)) return descend_from(*std::move(there), budget());
      }
    }
    return {};
  }

  /// No gradient vanishes at such a minimum, as where a hinge sits on a data point. The objective
  /// rises on every side, without a jump, and no more slowly than the derivatives say.
  bool is_lowest_on_kink() {
    const double jump = 100 * probe_share();
    for (std::size_t k = 0; k < problem_.free().size(); ++k) {
      for (const double sign : {1.0, -1.0}) {
        const std::optional<Iterate> there = probe(k, sign * probe_step(k));
        if (!there) return false;
        const double rise = -gain_since(here().at.misfit, there->at);
        const double least = std::max(-sign * here().at.pull_on(k) * probe_share(), 0.0);
        if (rise < least - margin() || rise > jump) return false;
      }
    }
    return true;
  }

  /// The way down from a saddle may be of any order, and curved. So the descent itself finds it,
  /// from a place nearby that has no symmetry.
  std::optional<Descent> after_kicks() {
    std::vector<std::size_t> doubtful;
    const Factor factor = factor_within_bounds(problem_, here());
    for (std::size_t i = 0; i < factor.moving().size(); ++i) {
      if (descent_.status == FitStatus::stalled || factor.is_undetermined(i))
        doubtful.push_back(factor.moving()[i]);
    }
    std::optional<Descent> best;
    for (const Kick& kick : kicks) {
      const std::vector<double> changes = changes_for(kick, doubtful);
      for (const double sign : {1.0, -1.0}) {
        std::optional<Descent> found = after_kick(changes, sign, !kick.is_aligned);
        if (found && is_better(*found) && (!best || is_preferred(*found, *best))) {
          best = std::move(found);
        }
      }
      if (best && best->status == FitStatus::converged) break;
    }
    if (best && best->status == FitStatus::iteration_limit) {
      return descend_from(std::move(best->best), budget());
    }
    return best;
  }

  static bool is_preferred(const Descent& a, const Descent& b) {
    const auto is_unfinished = [](const Descent& x) {
      return x.status == FitStatus::iteration_limit;
    };
    if (is_unfinished(a) != is_unfinished(b)) return is_unfinished(b);
    return gain_since(b.best.at.misfit, a.best.at) >
           (a.status == FitStatus::converged ? -least_gain : least_gain);
  }

  std::vector<double> changes_for(const Kick& kick, const std::vector<std::size_t>& doubtful) {
    std::vector<double> changes(here().params.size());
    for (const std::size_t k : doubtful) {
      const double value = std::abs(here().params[problem_.free()[k]]);
      const double reach = here().at.residual() / leverage_of(problem_, here().at, k);
      const bool takes_reach = std::isfinite(reach) && (!kick.is_relative || value == 0);
      const double unit = takes_reach ? reach : value > 0 ? value : 1;
      // The standard fixes the generator's bits, and not those of a distribution.
      const double share = std::ldexp(static_cast<double>(random_() % 1024 + 256), -10);
      const double sign = kick.is_aligned || random_() % 2 == 0 ? 1 : -1;
      changes[problem_.free()[k]] = sign * share * kick.size * unit;
    }
    return changes;
  }

  std::optional<Descent> after_kick(const std::vector<double>& changes, double sign,
                                    bool fits_amplitudes) {
    std::vector<double> params = here().params;
    for (const std::size_t own : problem_.free()) {
      const double moved = feasible(problem_, own, params[own] + sign * changes[own]);
      params[own] =
          moved != params[own] ? moved : feasible(problem_, own, params[own] - sign * changes[own]);
    }
    std::optional<Iterate> start = visit(std::move(params));
    if (!start) return {};
    if (fits_amplitudes && !problem_.amplitudes().empty() && budget() > 0) {
      ++descent_.iterations;
      start = with_amplitudes_fitted(problem_, linearize_, *start).value_or(*start);
    }
    // A descent may follow a valley without end, and the other kicks need their turn.
    return descend_from(*std::move(start), budget() / 8);
  }

  const Problem& problem_;
  const Linearize& linearize_;
  const Differences& by_differences_;
  const Iterate& start_;
  Descent descent_;
  std::mt19937 random_;
};

}  // namespace

Descent leave_false_minima(const Problem& problem, const Linearize& linearize,
                           const Differences& by_differences, const Iterate& start,
                           Descent descent) {
  return Escape(problem, linearize, by_differences, start, std::move(descent)).run();
}

}  // namespace inlace::fitting
