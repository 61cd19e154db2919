#include "solvers/fit/trust_region.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace inlace::fitting {
namespace {

/// Of the gain that was predicted: a step is taken above the first, and the region shrinks below
/// the second and grows above the third.
constexpr double least_ratio = 1e-4;
constexpr double poor_ratio = 0.25;
constexpr double good_ratio = 0.75;
/// Near the minimum, this many failures in a row show that only rounding is left.
constexpr int most_failed_polishes = 3;

/// Whether free parameter k cannot move in the direction of `push`.
bool is_blocked(const Problem& problem, const Iterate& iterate, std::size_t k, double push) {
  const std::size_t own = problem.free()[k];
  const auto [lower, upper] = problem.options().bounds[own];
  const double value = iterate.params[own];
  return lower == upper || (push != 0 && value == feasible(problem, own, push > 0 ? upper : lower));
}

double residual_share_of(const Linearization& at) {
  return math::square(at.residual() / at.misfit);
}

/// How far the residual moves when the data and the parameters are rounded.
double rounding_at(const Problem& problem, const Iterate& iterate) {
  double size = iterate.at.data_length;
  for (std::size_t k = 0; k < problem.free().size(); ++k) {
    size += std::abs(iterate.params[problem.free()[k]]) * iterate.at.lengths[k];
  }
  return problem.epsilon() * size;
}

/// Gains are shares of the objective, and lengths are in the units of the weighted residual.
class TrustRegion {
 public:
  TrustRegion(const Problem& problem, const Linearize& linearize, Iterate start,
              int most_iterations)
      : problem_(problem),
        linearize_(linearize),
        here_(std::move(start)),
        most_iterations_(most_iterations) {
    restart();
  }

  Descent run() {
    std::optional<FitStatus> status;
    while (!status) status = iterate();
    return {std::move(here_), *status, iterations_};
  }

 private:
  struct Trial {
    std::vector<double> params;
    double length = 0;
    double predicted = 0;
    bool meets_bound = false;
  };

  std::optional<FitStatus> iterate() {
    const FitOptions& options = problem_.options();
    const Factor factor = factor_within_bounds(problem_, here_);
    const double residual = here_.at.residual();
    if (std::sqrt(factor.gain()) * residual <= options.tolerance * residual + rounding()) {
      return verdict_at_rest(factor);
    }
    // The objective is flat to rounding well before the parameters have all their digits. From
    // there on a step is judged by the gradient that it leaves.
    const double gain = factor.gain() * residual_share();
    const bool is_polishing = gain <= std::max(resolution(), math::square(options.tolerance)) ||
                              gain <= smallest_useful_gain;
    if (iterations_ >= most_iterations_) {
      return is_polishing ? verdict_at_rest(factor) : FitStatus::iteration_limit;
    }
    const Trial trial = best_within_bounds(step_from(factor, is_polishing));
    if (is_polishing) {
      failed_polishes_ = polish(trial, factor) ? 0 : failed_polishes_ + 1;
      if (failed_polishes_ == most_failed_polishes) return verdict_at_rest(factor);
    } else if (trial.meets_bound || trial.predicted > problem_.epsilon() / 16) {
      attempt(trial);
    } else if (gain_since(misfit_at_restart_, here_.at) > resolution()) {
      restart();
    } else {
      return is_within_noise(gain) ? verdict_at_rest(factor) : FitStatus::stalled;
    }
    return {};
  }

  /// A model on the host may solve an equation or compute in float. Its noise ends a descent well
  /// enough within a tenth of a standard error, or where only the noise is left.
  bool is_within_noise(double gain) const {
    return problem_.renew() && (gain * static_cast<double>(here_.at.points) <= 0.01 ||
                                here_.at.residual() <= problem_.noise() * here_.at.data_length);
  }

  /// Where a nonlinear model loses rank, a zero gradient may as well be a plateau or a saddle.
  FitStatus verdict_at_rest(const Factor& factor) const {
    const bool is_minimum = problem_.is_linear() || factor.rank() == factor.moving().size() ||
                            here_.at.misfit <= rounding();
    return is_minimum ? FitStatus::converged : FitStatus::singular;
  }

  /// Forgets the metric, which keeps the longest that each column has been and so can hold back a
  /// parameter whose column has since shrunk.
  void restart() {
    metric_.assign(problem_.free().size(), 0);
    widen_metric();
    std::vector<double> values;
    for (const std::size_t own : problem_.free()) values.push_back(here_.params[own]);
    const double size = length_of(values);
    radius_ = problem_.is_linear() ? HUGE_VAL
              : size > 0 ? std::max(size, here_.at.residual() * std::sqrt(problem_.epsilon()))
                         : here_.at.residual();
    misfit_at_restart_ = here_.at.misfit;
  }

  std::vector<double> step_from(const Factor& factor, bool keeps_direction) const {
    std::vector<double> step = factor.full_step();
    const double length = length_of(step);
    if (length > radius_ && keeps_direction) {
      for (double& change : step) change *= radius_ / length;
    } else if (!(length <= radius_)) {
      step = factor.damped_step(metric_, radius_);
    }
    // The gradient may free a parameter that the step still pushes through its bound.
    std::vector<std::size_t> moving = factor.moving();
    const auto is_pushed_out = [&](std::size_t k) {
      return is_blocked(problem_, here_, k, step[k]);
    };
    if (std::erase_if(moving, is_pushed_out) == 0) return step;
    return step_from(factor_over(problem_, here_.at, moving), keeps_direction);
  }

  /// The better of the step clipped into the box, and the step as far as the first bound.
  Trial best_within_bounds(const std::vector<double>& step) const {
    double share = 1;
    for (std::size_t k = 0; k < step.size(); ++k) {
      const std::size_t own = problem_.free()[k];
      const auto [lower, upper] = problem_.options().bounds[own];
      const double room = (step[k] > 0 ? upper : lower) - here_.params[own];
      // A little further, so that rounding does not leave it short of the bound.
      if (step[k] != 0) share = std::min(share, room / step[k] * (1 + 1e-9));
    }
    Trial clipped = trial_at(step, 1);
    if (share == 1) return clipped;
    Trial shortened = trial_at(step, share);
    return clipped.predicted > shortened.predicted ? clipped : shortened;
  }

  Trial trial_at(std::vector<double> step, double share) const {
    Trial trial{here_.params};
    for (std::size_t k = 0; k < step.size(); ++k) {
      const std::size_t own = problem_.free()[k];
      const auto [lower, upper] = problem_.options().bounds[own];
      const double wanted = here_.params[own] + share * step[k];
      trial.params[own] = feasible(problem_, own, wanted);
      step[k] = trial.params[own] - here_.params[own];
      trial.meets_bound |= step[k] != 0 && (wanted <= lower || wanted >= upper);
    }
    trial.length = length_of(step);
    trial.predicted = here_.at.gain_of(step) * residual_share();
    return trial;
  }

  void attempt(const Trial& trial) {
    ++iterations_;
    std::optional<Linearization> there = linearize_(trial.params);
    const double gain = there ? gain_since(here_.at.misfit, *there) : -HUGE_VAL;
    // A bound may be too near for the gain of reaching it to show.
    if (trial.meets_bound && trial.predicted <= resolution() && gain >= -resolution()) {
      return move_to({trial.params, *std::move(there)});
    }
    const double ratio = trial.predicted > 0 ? gain / trial.predicted : 0;
    if (ratio < poor_ratio) radius_ = std::min(radius_, trial.length) * (gain < 0 ? 0.25 : 0.5);
    if (ratio > good_ratio) radius_ = std::max(radius_, 2 * trial.length);
    if (there && ratio > least_ratio) move_to({trial.params, *std::move(there)});
  }

  /// Whether it took the step. `factor` is of no use afterwards if so.
  bool polish(const Trial& trial, const Factor& factor) {
    ++iterations_;
    std::optional<Linearization> there = linearize_(trial.params);
    if (there && gain_since(here_.at.misfit, *there) >= -resolution()) {
      Iterate next{trial.params, *std::move(there)};
      const double gradient = std::sqrt(factor_within_bounds(problem_, next).gain());
      if (gradient * next.at.residual() < std::sqrt(factor.gain()) * here_.at.residual()) {
        move_to(std::move(next));
        return true;
      }
    }
    radius_ = trial.length / 4;
    return false;
  }

  void move_to(Iterate next) {
    here_ = std::move(next);
    widen_metric();
  }

  void widen_metric() {
    for (std::size_t k = 0; k < metric_.size(); ++k) {
      metric_[k] = std::max(metric_[k], leverage_of(problem_, here_.at, k));
    }
  }

  double length_of(std::span<const double> step) const {
    double length = 0;
    for (std::size_t k = 0; k < step.size(); ++k) length = std::hypot(length, metric_[k] * step[k]);
    return length;
  }

  double residual_share() const { return residual_share_of(here_.at); }
  double rounding() const { return rounding_at(problem_, here_); }
  double resolution() const { return resolution_at(problem_, here_); }

  /// A model that cancels inside rounds far worse than resolution() supposes. A step that gains
  /// less than this moves no parameter by more than 1e-6 * sqrt(dof) standard errors.
  static constexpr double smallest_useful_gain = 1e-12;

  const Problem& problem_;
  const Linearize& linearize_;
  Iterate here_;
  std::vector<double> metric_;
  double radius_ = 0;
  double misfit_at_restart_ = 0;
  int most_iterations_;
  int iterations_ = 0;
  int failed_polishes_ = 0;
};

}  // namespace

double gain_since(double misfit, const Linearization& now) {
  return 1 - math::square(now.misfit / misfit);
}

double leverage_of(const Problem& problem, const Linearization& at, std::size_t k) {
  // A whole column has 1 but for rounding, and of an undetermined one only rounding is left.
  const double share = std::sqrt(at.cosine(k, k).high);
  const bool is_reduced = share < 0.9 && share > problem.options().rank_cutoff.value_or(0);
  return is_reduced ? share * at.lengths[k] : at.lengths[k];
}

double resolution_at(const Problem& problem, const Iterate& iterate) {
  return 4 * (problem.epsilon() + rounding_at(problem, iterate) / iterate.at.residual() *
                                      residual_share_of(iterate.at));
}

double feasible(const Problem& problem, std::size_t k, double value) {
  const auto [lower, upper] = problem.options().bounds[k];
  const double inside = std::clamp(value, lower, upper);
  if (problem.precision() == Precision::f64) return inside;
  auto rounded = static_cast<float>(inside);
  if (rounded < lower) rounded = std::nextafter(rounded, HUGE_VALF);
  if (rounded > upper) rounded = std::nextafter(rounded, -HUGE_VALF);
  return std::clamp<double>(rounded, lower, upper);
}

Factor factor_over(const Problem& problem, const Linearization& at,
                   std::vector<std::size_t> moving) {
  return {at, std::move(moving), problem.options().rank_cutoff.value_or(0), problem.epsilon()};
}

std::optional<Iterate> with_amplitudes_fitted(const Problem& problem, const Linearize& linearize,
                                              const Iterate& start) {
  const Factor factor = factor_over(problem, start.at, problem.amplitudes());
  std::vector<double> params = start.params;
  for (const std::size_t k : factor.moving()) {
    const std::size_t own = problem.free()[k];
    params[own] = feasible(problem, own, params[own] + factor.full_step()[k]);
  }
  std::optional<Linearization> at = linearize(params);
  if (!at || at->misfit >= start.at.misfit) return {};
  return Iterate{std::move(params), *std::move(at)};
}

Factor factor_within_bounds(const Problem& problem, const Iterate& iterate) {
  std::vector<std::size_t> moving;
  for (std::size_t k = 0; k < problem.free().size(); ++k) {
    if (!is_blocked(problem, iterate, k, iterate.at.pull_on(k))) moving.push_back(k);
  }
  return factor_over(problem, iterate.at, std::move(moving));
}

Descent descend(const Problem& problem, const Linearize& linearize, Iterate start,
                int most_iterations) {
  return TrustRegion(problem, linearize, std::move(start), most_iterations).run();
}

}  // namespace inlace::fitting
