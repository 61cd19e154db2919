#include <fmt/format.h>

#include <mutex>
#include <numeric>
#include <utility>

#include "inlace/fit.hpp"
#include "runtime/staging.hpp"
#include "solvers/fit/sharing.hpp"
#include "solvers/fit/solver.hpp"

namespace inlace {

class FitPlan::State {
 public:
  State(Model model, const FitData& data, FitOptions options)
      : problem(std::move(model), data, std::move(options)), linearizers_(problem) {
    if (communicator().size() > 1)
      fingerprint_ = fitting::fingerprint_of(problem.model(), problem.options(), data);
  }

  const Communicator& communicator() const { return problem.options().compute.communicator; }

  Fit fit(const FitData& data, std::span<const double> start) {
    problem.check(data);
    problem.check_start(start);
    const std::lock_guard lock(mutex_);
    ranks::Group* group = communicator().group();
    if (group == nullptr) {
      const FitData resident = fitting::on_device(data, staging_);
      return fitting::solve(problem, linearizers_, resident, resident, start);
    }
    group->agree(fmt::format("{}{}the start {}\n", fingerprint_.current(),
                             fitting::fingerprint_of(data), fmt::join(start, ", ")));
    const FitData own = fitting::on_device(own_points_.read(data, *group), staging_);
    return fitting::solve(problem, linearizers_, own, data, start);
  }

  std::vector<double> fitted_values(const FitData& data, std::span<const double> params) {
    auto arguments = problem.arguments(data, params, dynamic::Role::row);
    arguments.resize(problem.y_position());
    // A model without predictors has nothing else to give it a length.
    const std::size_t points = data.x.empty() ? data.y.length : data.x[0].length;
    arguments.push_back(
        {dynamic::Role::row, {.element = dynamic::Element::position, .length = points}});
    return map(values_, arguments, [&](std::span<const dynamic::Values> values) {
      return std::vector<dynamic::Values>{{problem.tangent(values, {}).value}};
    });
  }

  std::vector<double> design_matrix(const FitData& data, std::span<const double> params) {
    problem.check(data);
    if (params.empty()) problem.check_start(params);
    const std::vector<double> zeros(problem.model().parameters);
    std::vector<std::size_t> all(zeros.size());
    std::iota(all.begin(), all.end(), 0);
    const auto row = [&](std::span<const dynamic::Values> values) {
      const fitting::Weighting weighting = problem.point(values).weighting;
      const math::Real unused = select(weighting.is_valid, 0.0, NAN);
      std::vector<dynamic::Values> results(1);
      for (const math::Real slope : problem.tangent(values, all).slopes) {
        results[0].push_back(select(weighting.is_used, weighting.weight * slope, unused));
      }
      return results;
    };
    return map(design_,
               problem.arguments(data, params.empty() ? zeros : params, dynamic::Role::row), row);
  }

  const fitting::Problem problem;

 private:
  std::vector<double> map(std::optional<dynamic::Plan>& plan,
                          std::span<const dynamic::Argument> arguments,
                          const dynamic::Function& function) {
    const std::lock_guard lock(mutex_);
    if (!plan) plan.emplace(dynamic::Definition{function}, arguments, problem.options().compute);
    std::vector<double> results(plan->rows(arguments) * plan->results()[0].width);
    plan->run(arguments, std::array{detail::refer_to(results)});
    return results;
  }

  std::mutex mutex_;
  fitting::Linearizers linearizers_;
  ranks::FunctionFingerprint fingerprint_;
  fitting::SharedPoints own_points_;
  runtime::Staging staging_{problem.device()};
  std::optional<dynamic::Plan> values_;
  std::optional<dynamic::Plan> design_;
};

FitPlan::FitPlan(Model model, const FitData& data, FitOptions options)
    : state_(ranks::prepare(options.compute.communicator, [&] {
        return std::make_shared<State>(std::move(model), data, options);
      })) {}

Fit FitPlan::operator()(const FitData& data, std::span<const double> start) const {
  return state_->communicator().together(
      [&] { return state_->fit(data, start.empty() ? state_->problem.options().start : start); });
}

std::vector<double> FitPlan::fitted_values(const FitData& data,
                                           std::span<const double> params) const {
  return state_->communicator().together([&] { return state_->fitted_values(data, params); });
}

std::vector<double> FitPlan::design_matrix(const FitData& data,
                                           std::span<const double> params) const {
  return state_->communicator().together([&] {
    return state_->design_matrix(data, params.empty() ? state_->problem.options().start : params);
  });
}

bool FitPlan::is_linear() const { return state_->problem.is_linear(); }
const Device& FitPlan::device() const { return state_->problem.device(); }

}  // namespace inlace
