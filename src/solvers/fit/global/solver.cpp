#include "solvers/fit/global/solver.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "solvers/fit/false_minima.hpp"
#include "solvers/fit/global/errors.hpp"
#include "solvers/fit/solver.hpp"

namespace inlace::fitting::global {
namespace {

/// A descent follows each review that changes something, so many times at most.
constexpr int most_descents = 8;
/// Of a data set's objective. Two minima on a kink differ by far more than rounding.
constexpr double notable_share = 1e-6;
/// While the shared parameters have far to go, the data sets are fitted to this share of the next
/// step, measured as a tolerance is, and to the second at most.
constexpr double share_of_step = 0.01;
constexpr double roughest_tolerance = 0.01;
constexpr int most_rough_iterations = 100;
constexpr std::size_t status_count = static_cast<std::size_t>(FitStatus::not_finite_at_start) + 1;

bool is_unfinished(FitStatus status) {
  return status == FitStatus::stalled || status == FitStatus::iteration_limit;
}

class Projection {
 public:
  Projection(Problem& problem, const DataSets& sets)
      : problem_(problem),
        sets_(sets),
        width_(problem.model().parameters),
        members_(sets.starts.size() / width_),
        origins_(sets.starts) {
    const auto renew = [this](std::span<const double> params) {
      set_shared(origins_, params);
      sets_.resume(origins_, tolerance_, last_);
      is_last_final_ = tolerance_ <= problem_.options().tolerance;
      last_params_.assign(params.begin(), params.end());
    };
    problem.renew_by(renew, 0);
  }

  Fits<double> run(const std::vector<double>& start) {
    Descent descent = approach(start);
    for (int descents = 1;; ++descents) {
      const std::optional<Iterate> first = enrol(descent.best.params);
      if (!first) return unstarted();
      Descent next = descend(problem_, linearize_, *first,
                             problem_.options().max_iterations - descent.iterations);
      next.iterations += descent.iterations;
      const Differences none = [](auto /*params*/, double /*share*/) { return std::nullopt; };
      descent = leave_false_minima(problem_, linearize_, none, {start, first->at}, std::move(next));
      if (last_params_ != descent.best.params) {
        std::optional<Linearization> at = linearize_(descent.best.params);
        if (!at) return unstarted();
        descent.best.at = *std::move(at);
      }
      if (!review() || descents == most_descents) return results(descent);
      is_last_final_ = false;
    }
  }

 private:
  const Communicator& communicator() const { return problem_.options().compute.communicator; }
  Fits<double>& fits() { return last_.fits; }

  void set_shared(std::vector<double>& starts, std::span<const double> params) const {
    for (std::size_t first = 0; first < starts.size(); first += width_) {
      for (const std::size_t k : sets_.free.shared) starts[first + k] = params[k];
    }
  }

  void copy_set(std::size_t set, const std::vector<double>& from, std::vector<double>& to) const {
    std::copy_n(&from[set * width_], width_, &to[set * width_]);
  }

  /// Most of the way, with the data sets fitted roughly. It leaves the verdict to another descent.
  Descent approach(std::vector<double> start) {
    const FitOptions& options = problem_.options();
    const auto adapt = [&](const Iterate& lowest) {
      const double step = std::sqrt(factor_within_bounds(problem_, lowest).gain());
      tolerance_ = std::max(std::min(share_of_step * step, roughest_tolerance), options.tolerance);
    };
    const Linearize roughly = [&](std::span<const double> params) {
      std::optional<Linearization> at = linearize_(params);
      if (at && at->misfit <= least_misfit_) adapt({{params.begin(), params.end()}, *at});
      return at;
    };
    tolerance_ = std::max(roughest_tolerance, options.tolerance);
    Descent descent{{start}};
    if (const std::optional<Iterate> first = enrol(std::move(start))) {
      adapt(*first);
      descent = descend(problem_, roughly, *first,
                        std::min(options.max_iterations, most_rough_iterations));
    }
    tolerance_ = options.tolerance;
    return descent;
  }

  /// The data sets that can start here take part in the next descent.
  std::optional<Iterate> enrol(std::vector<double> params) {
    if (!is_last_final_ || params != last_params_) problem_.renew()(params);
    for (std::size_t set = 0; set < members_.size(); ++set) members_[set] = last_.has_started(set);
    if (totals({static_cast<double>(std::ranges::count(members_, true))}, communicator())[0] == 0) {
      return {};
    }
    least_misfit_ = HUGE_VAL;
    std::optional<Linearization> at = reduce_last();
    if (!at) return {};
    return Iterate{std::move(params), *std::move(at)};
  }

  /// The lowest place so far is where the data sets resume.
  std::optional<Linearization> reduce_last() {
    std::optional<Linearization> at = reduced(last_, members_, communicator());
    if (!at || at->misfit > least_misfit_ * (1 + 4 * problem_.epsilon())) return at;
    least_misfit_ = std::min(least_misfit_, at->misfit);
    for (std::size_t set = 0; set < members_.size(); ++set) {
      if (members_[set]) copy_set(set, fits().params, origins_);
    }
    return at;
  }

  /// While the shared parameters were far off, a data set may have strayed into a false minimum, or
  /// have been unable to start. So each is fitted afresh. Whether that calls for another descent.
  bool review() {
    const bool is_settled =
        !sets_.fit_apart || (sets_.is_convex && std::ranges::none_of(fits().reports, is_unfinished,
                                                                     &FitReport::status));
    std::optional<Fits<double>> apart;
    if (!is_settled) {
      std::vector<double> starts = sets_.starts;
      set_shared(starts, last_params_);
      apart = sets_.fit_apart(starts);
    }
    const Fits<double>& fresh = apart ? *apart : fits();
    double changes = 0;
    for (std::size_t set = 0; set < members_.size(); ++set) {
      if (!members_[set]) {
        changes += last_.has_started(set) ? 1 : 0;
        continue;
      }
      FitStatus& status = fits().reports[set].status;
      const FitStatus fresh_status = fresh.reports[set].status;
      const double gain = fits().rss[set] - fresh.rss[set];
      const double margin = std::max(last_.block(set).margin, notable_share * fits().rss[set]);
      if (gain > margin) {
        copy_set(set, fresh.params, origins_);
        status = FitStatus::stalled;
        ++changes;
      } else if (apart && gain >= -margin &&
                 (is_unfinished(status) || fresh_status == FitStatus::stalled)) {
        copy_set(set, fresh.params, fits().params);
        status = fresh_status;
      }
    }
    return totals({changes}, communicator())[0] > 0;
  }

  /// The first of these statuses that a data set of any rank has.
  std::optional<FitStatus> first_among(std::initializer_list<FitStatus> statuses) {
    std::vector<double> counts(status_count);
    for (const FitReport& report : fits().reports)
      ++counts[static_cast<std::size_t>(report.status)];
    counts = totals(counts, communicator());
    const auto* const found = std::ranges::find_if(
        statuses, [&](FitStatus status) { return counts[static_cast<std::size_t>(status)] > 0; });
    return found == statuses.end() ? std::nullopt : std::optional(*found);
  }

  void leave_out(std::size_t set) {
    if (last_.has_started(set)) fits().reports[set].status = FitStatus::not_finite_at_start;
    fits().rss[set] = NAN;
    std::fill_n(&fits().params[set * width_], width_, NAN);
    std::fill_n(&fits().sd[set * width_], width_, NAN);
  }

  Fits<double> unstarted() {
    using enum FitStatus;
    for (std::size_t set = 0; set < members_.size(); ++set) leave_out(set);
    const std::size_t count = sets_.free.shared.size();
    fits().shared = {.params = std::vector<double>(count, NAN),
                     .sd = std::vector<double>(count, NAN),
                     .states = std::vector(count, ParameterState::undetermined),
                     .covariance = std::vector<double>(count * count, NAN),
                     .rss = NAN,
                     .status = first_among({not_finite_at_start, start_outside_bounds, bad_data})
                                   .value_or(too_few_points)};
    return std::move(fits());
  }

  Fits<double> results(const Descent& descent) {
    const Factor factor = factor_within_bounds(problem_, descent.best);
    Fit whole = summarize(problem_, descent.best, factor, descent.best.at.misfit);
    const JointErrors errors(problem_, whole, descent.best.at, factor, members_.size());
    const bool is_at_rest = !is_unfinished(descent.status);
    const bool is_singular = factor.rank() < factor.moving().size();
    whole.status = is_at_rest && is_singular ? FitStatus::singular : descent.status;
    whole.iterations = descent.iterations;

    double local_rank = 0;
    for (std::size_t set = 0; set < members_.size(); ++set) {
      if (!members_[set]) {
        leave_out(set);
        continue;
      }
      errors.widen(std::span(fits().sd).subspan(set * width_, width_), last_.block(set),
                   sets_.free);
      FitReport& report = fits().reports[set];
      if (!is_unfinished(report.status) && !whole.converged()) report.status = whole.status;
      report.iterations = whole.iterations;
      local_rank += report.rank;
    }
    const auto eliminated = static_cast<std::size_t>(totals({local_rank}, communicator())[0]);
    whole.points += eliminated;
    whole.rank += eliminated;
    const auto laggard = first_among({FitStatus::stalled, FitStatus::iteration_limit});
    if (is_at_rest) whole.status = laggard.value_or(whole.status);
    fits().shared = restricted(whole, sets_.free.shared);
    return std::move(fits());
  }

  Problem& problem_;
  const DataSets& sets_;
  std::size_t width_;
  std::vector<bool> members_;
  /// Where the next pass starts each data set.
  std::vector<double> origins_;
  double least_misfit_ = HUGE_VAL;
  double tolerance_ = 0;
  Pass last_{members_.size(), problem_.model(), sets_.free};
  std::vector<double> last_params_;
  /// Whether another pass at those parameters would change nothing.
  bool is_last_final_ = false;
  Linearize linearize_ = [this](std::span<const double> params) {
    problem_.renew()(params);
    return reduce_last();
  };
};

}  // namespace

Fits<double> solve(Problem& problem, const DataSets& sets, const std::vector<double>& start) {
  return Projection(problem, sets).run(start);
}

}  // namespace inlace::fitting::global
