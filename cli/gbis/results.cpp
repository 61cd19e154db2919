#include "gbis/results.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "output/progress.hpp"

namespace inlace::cli {
namespace {

using Shape = Results::Shape;

constexpr const char* positive_energy_advice =
    "a solvation energy should be negative. Radii made for Poisson-Boltzmann suit Generalized Born "
    "badly, and so do overlapping atoms and short cutoffs";

template <class Action>
Results with_plan(const GbisJob& job, Action action) {
  if (job.options.precision == Precision::f32) {
    return action(gbis::Plan<float>(job.topology.atoms, job.settings, job.options));
  }
  return action(gbis::Plan<double>(job.topology.atoms, job.settings, job.options));
}

void add_energy(const gbis::Energy& energy, const gbis::Settings& settings, Summary& summary) {
  if (gbis::conventions(settings).surface_term) {
    summary.results.push_back({"polar_energy", energy.polar, "kcal/mol"});
    summary.results.push_back({"surface_energy", energy.surface, "kcal/mol"});
  }
  summary.results.push_back({"energy", energy.total(), "kcal/mol"});
  if (!std::isfinite(energy.total())) summary.warn("the energy is not finite");
  if (energy.polar > 0)
    summary.warn(fmt::format("the polar energy is positive, but {}", positive_energy_advice));
}

void warn_of_cap(std::size_t capped, const gbis::Conventions& used, Summary& summary) {
  if (capped == 0) return;
  summary.warn(fmt::format(
      "{} of the Born radii reached the cap of {} Å{}", capped, used.radius_cap,
      used.model == gbis::Model::namd ? ", so, as in NAMD, the forces are not the energy's gradient"
                                      : ""));
}

template <class T>
std::vector<io::OutputColumn> force_columns(const std::vector<math::Vec<T, 3>>& forces) {
  std::vector<io::OutputColumn> columns;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    std::vector<T> components(forces.size());
    for (std::size_t k = 0; k < forces.size(); ++k) components[k] = forces[k][axis];
    columns.push_back({fmt::format("f{}", "xyz"[axis]), std::move(components)});
  }
  return columns;
}

Results label_frames(const gbis::FrameEnergies& found, Summary& summary) {
  const std::vector<gbis::Energy>& energies = found.energies;
  std::vector<double> totals;
  std::size_t positive = 0;
  for (const gbis::Energy& energy : energies) {
    totals.push_back(energy.total());
    if (energy.polar > 0) ++positive;
  }
  if (positive > 0) {
    summary.warn(fmt::format("the polar energy is positive in {} of {} frames, but {}", positive,
                             energies.size(), positive_energy_advice));
  }
  Results results;
  results.add("frames", Shape::list, account_for_frames(found, summary));
  results.add("energies", Shape::list, {"energy", std::move(totals)});
  return results;
}

}  // namespace

Results evaluate_structure(const GbisJob& job, std::span<const math::Vec<double, 3>> positions,
                           Summary& summary) {
  return with_plan(job, [&](auto plan) {
    plan.evaluate(positions);
    add_energy(plan.energy(), job.settings, summary);
    warn_of_cap(plan.capped_atoms(), plan.conventions(), summary);
    Results results;
    results.add("born_radii", Shape::list, {"radius", plan.born_radii().to_host()});
    results.add("forces", Shape::list_per_row, force_columns(plan.forces().to_host()));
    return results;
  });
}

Results evaluate_trajectory(const GbisJob& job, molecule::Trajectory& trajectory, bool quiet,
                            Summary& summary) {
  const auto compute = [&] {
    Progress progress("frames", trajectory.expected_frames(), quiet);
    return gbis::energies(trajectory, job.settings, job.options,
                          [&](std::size_t done) { progress.show(done); });
  };
  return label_frames(compute(), summary);
}

io::OutputColumn account_for_frames(const gbis::FrameReport& report, Summary& summary) {
  if (report.warning) summary.warn(*report.warning);
  if (report.error) {
    summary.error = fmt::format("{}. The results are those of the frames before it, {} in all",
                                *report.error, report.frames.size());
  }
  return {"frame", std::vector<std::int64_t>(report.frames.begin(), report.frames.end())};
}

}  // namespace inlace::cli
