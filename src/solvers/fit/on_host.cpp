// The kernels see the model's tangent plane, which the host lays anew before each pass.

#include <utility>

#include "inlace/fit_on_host.hpp"
#include "solvers/fit/solver.hpp"

namespace inlace {
namespace {

constexpr double rank_cutoff_of_differences = 1e-8;
/// Of a model that solves an equation or computes in float.
constexpr double noise_of_host_models = 1e-6;

/// Its predictors are a HostModel's row, and its constants the parameters that the row is for.
math::Real tangent_plane(Model::Reals row, Model::Reals params, Model::Constants origin) {
  math::Real value = row[0];
  for (std::size_t k = 0; k < params.size(); ++k) {
    value += row[1 + k] * (params[k] - math::Real(origin[k][0]));
  }
  return value;
}

}  // namespace

Fit fit_on_host(const HostModel& model, std::vector<std::string> names, std::span<const double> y,
                std::span<const double> sigma, FitOptions options) {
  const std::size_t parameters = names.size();
  std::vector<double> rows(y.size() * (1 + parameters));
  FitData data{.x = {{rows.data(), dynamic::Element::f64, y.size(), 1 + parameters}},
               .y = detail::refer_to(y),
               .constants = std::vector(parameters, dynamic::Argument{.number = 0.0}),
               .x_names = {"the model at the start"}};
  if (!sigma.empty()) data.sigma = detail::refer_to(sigma);
  for (const std::string& name : names) {
    data.x_names.push_back("the model's derivative by " + name + " at the start");
  }
  options.compute = {Device("cpu"), Precision::f64};
  options.rank_cutoff = options.rank_cutoff.value_or(rank_cutoff_of_differences);

  fitting::Problem problem({tangent_plane, parameters, std::move(names)}, data, std::move(options));
  const auto renew = [&](std::span<const double> params) {
    model(params, rows);
    for (std::size_t k = 0; k < parameters; ++k) data.constants[k].number = params[k];
  };
  problem.renew_by(renew, noise_of_host_models);
  problem.check(data);
  problem.check_start(problem.options().start);
  fitting::Linearizers linearizers(problem);
  return fitting::solve(problem, linearizers, data, data, problem.options().start);
}

}  // namespace inlace
