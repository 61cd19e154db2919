// Chooses how a trajectory is cut into batches, and turns rows into results.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "inlace/gbis_frames.hpp"
#include "runtime/ranks/group.hpp"
#include "solvers/gbis/block_average.hpp"
#include "solvers/gbis/frame_phases.hpp"
#include "solvers/gbis/frame_stream.hpp"
#include "solvers/gbis/sharing.hpp"

namespace inlace::gbis {
namespace {

std::size_t divided_up(std::size_t count, std::size_t by) { return (count + by - 1) / by; }

/// Enough work to fill the device and hide its launches, and little enough for the progress to
/// show.
std::size_t frames_per_batch(const molecule::Trajectory& trajectory, const Device& device,
                             std::size_t ranks) {
  const std::size_t atoms_per_batch = device.info().is_gpu ? 1 << 17 : 1 << 15;
  const std::size_t most = std::clamp<std::size_t>(
      atoms_per_batch / std::max<std::size_t>(trajectory.topology().atoms.size(), 1), 1, 256);
  const std::size_t expected = trajectory.expected_frames().value_or(0);
  if (expected == 0) return most;
  // The last round costs as much as the others, so they are made equal.
  return divided_up(expected, ranks * divided_up(expected, ranks * most));
}

template <class MakeJob, class Take>
FrameReport run_frames(molecule::Trajectory& trajectory, const Settings& settings, Options options,
                       const MakeJob& make_job, const Take& take, const OnProgress& on_progress) {
  const Communicator world = options.communicator;
  return world.together([&] {
    const Conventions used = conventions(settings);
    const std::size_t atoms = trajectory.topology().atoms.size();
    const std::optional<std::size_t> expected = trajectory.expected_frames();
    options.precision = options.precision.value_or(Precision::f64);
    if (!options.device) options.device = world.device({}, *options.precision);

    const bool shares_atoms = expected && *expected < static_cast<std::size_t>(world.size()) &&
                              is_worth_sharing(atoms, used);
    const Communicator frame_ranks = shares_atoms ? Communicator() : world;
    if (!shares_atoms) options.communicator = {};
    const std::size_t capacity = frames_per_batch(trajectory, *options.device, frame_ranks.size());
    if (world.group() != nullptr) {
      world.group()->agree(fmt::format("{} atoms\nbatches of {} frames", atoms, capacity));
    }

    const auto job = make_job(FrameSetup{settings, options, capacity});
    return stream_frames(trajectory, *job, frame_ranks, take, on_progress);
  });
}

class TermAverages {
 public:
  void add(const Terms<double>& frame) {
    series_.total.add(frame.total);
    series_.coulomb.add(frame.coulomb);
    series_.vdw.add(frame.vdw);
    series_.polar.add(frame.polar);
    series_.surface.add(frame.surface);
  }

  Terms<Average> result() const {
    return {series_.total.result(), series_.coulomb.result(), series_.vdw.result(),
            series_.polar.result(), series_.surface.result()};
  }

 private:
  Terms<BlockAverage> series_;
};

Terms<double> with_total(const math::Vec<double, 4>& parts) {
  return {parts[0] + parts[1] + parts[2] + parts[3], parts[0], parts[1], parts[2], parts[3]};
}

/// In kcal/mol, for the sum of the residues' van der Waals energies without their signs. Molecules
/// that touch have tens of times as much.
constexpr double least_vdw_of_a_contact = 0.05;

/// Nothing tells a ligand that has left from one in another periodic image.
void warn_of_distance(std::span<const std::size_t> apart, FrameReport& report) {
  if (apart.empty()) return;
  report.warning = fmt::format(
      "{}the ligand does not touch the receptor in {} of {} frames, first in frame {} (counting "
      "from 0). If it is in another periodic image, give the cell, and image frames before fitting "
      "them",
      report.warning ? *report.warning + ". Also, " : "", apart.size(), report.frames.size(),
      report.frames[apart.front()]);
}

/// A job counts the atoms that it is given.
std::unique_ptr<FrameJob> binding_job_for(const molecule::Complex& complex,
                                          const FrameSetup& setup) {
  try {
    return make_binding_job(complex, setup);
  } catch (const InputError& error) {
    const bool is_renumbered =
        complex.origin && complex.origin->atoms.back() >= complex.atoms.size();
    if (!is_renumbered) throw;
    throw InputError(fmt::format("{} (the stripped atoms are not counted)", error.what()));
  }
}

}  // namespace

FrameEnergies energies(molecule::Trajectory& trajectory, const Settings& settings,
                       const Options& options, const OnProgress& on_progress) {
  std::vector<Energy> found;
  FrameReport report = run_frames(
      trajectory, settings, options,
      [&](const FrameSetup& setup) { return make_solvation_job(trajectory.topology(), setup); },
      [&](std::span<const double> row) {
        found.push_back({row[0], row[1]});
      },
      on_progress);
  return {std::move(report), std::move(found)};
}

Binding binding(const molecule::Complex& complex, molecule::Trajectory& trajectory,
                const Settings& settings, const Options& options, const OnProgress& on_progress) {
  if (&trajectory.topology() != &complex) {
    throw InputError("the trajectory was opened for another topology than this complex");
  }
  std::vector<Terms<double>> terms;
  TermAverages whole;
  std::vector<TermAverages> residues(complex.residue_starts.size());
  std::vector<std::size_t> apart;
  const auto take = [&](std::span<const double> row) {
    math::Vec<double, 4> sum{};
    double contact = 0;
    for (std::size_t k = 0; k < residues.size(); ++k) {
      const math::Vec parts{row[4 * k], row[4 * k + 1], row[4 * k + 2], row[4 * k + 3]};
      residues[k].add(with_total(parts));
      sum += parts;
      contact += std::abs(parts[1]);
    }
    if (contact < least_vdw_of_a_contact) apart.push_back(terms.size());
    whole.add(terms.emplace_back(with_total(sum)));
  };
  FrameReport report = run_frames(
      trajectory, settings, options,
      [&](const FrameSetup& setup) { return binding_job_for(complex, setup); }, take, on_progress);
  warn_of_distance(apart, report);

  Binding result{std::move(report), std::move(terms), whole.result()};
  for (const TermAverages& residue : residues) result.residues.push_back(residue.result());
  return result;
}

}  // namespace inlace::gbis
