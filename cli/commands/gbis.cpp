#include <fmt/core.h>

#include <chrono>

#include "command_line/command.hpp"
#include "gbis/options.hpp"
#include "gbis/results.hpp"
#include "inlace/error.hpp"
#include "job/options.hpp"
#include "output/json.hpp"

namespace inlace::cli {
namespace {

class Gbis : public Command {
 public:
  Usage usage() override {
    const OptionList files{
        {"FILE", &file_, "The atoms: .pqr, .psf or .prmtop"},
        {"COORDS", &coordinates_,
         "Their positions: .pdb, .coor, .inpcrd or .rst7; default: beside FILE, with its stem"},
        {"--trajectory FILE", &trajectory_,
         "Give the energy of each frame of a DCD, NetCDF, XTC or TRR file instead"},
        frames_option(frames_)};
    return {.name = "gbis",
            .operands = "FILE [COORDS]",
            .summary = "Generalized Born radii, solvation energy and forces of a molecule",
            .examples = {"inlace gbis glycine.pqr -o radii_and_forces.csv",
                         "inlace gbis glycine.prmtop glycine.rst7 --model obc2",
                         "inlace gbis glycine.psf --trajectory glycine.dcd -o energies.csv"},
            .options = {files, model_.describe(), without_constants(job_.describe())}};
  }

  ExitStatus run() const override {
    if (coordinates_ && molecule::is_trajectory(*coordinates_)) {
      throw InputError(fmt::format("{0} is a trajectory; write --trajectory {0}", *coordinates_));
    }
    if (frames_ && !trajectory_) throw InputError("--frames goes with --trajectory only");
    const molecule::Molecule molecule = load();
    Summary summary{.conventions = model_.conventions(molecule)};
    const Device device = job_.open_device();
    std::optional<molecule::Trajectory> trajectory;
    if (trajectory_) trajectory.emplace(*trajectory_, molecule, parse_frames(frames_));
    announce(molecule, device, summary);

    const GbisJob job{molecule, model_.settings(), job_.on(device)};
    const auto start = std::chrono::steady_clock::now();
    const Results results = trajectory ? evaluate_trajectory(job, *trajectory, job_.quiet, summary)
                                       : evaluate_structure(job, molecule.positions, summary);
    const auto elapsed = std::chrono::steady_clock::now() - start;
    report(results, summary, device.info());
    job_.print_timing(fmt::format("gbis of {} atoms", molecule.atoms.size()), device.info(),
                      elapsed);
    if (summary.error) throw InputError(*summary.error);
    return ExitStatus::done;
  }

 private:
  molecule::Molecule load() const {
    if (trajectory_ && !coordinates_) return {molecule::load_topology(file_, model_.radii())};
    return molecule::load(file_, {coordinates_.value_or(""), model_.radii()});
  }

  /// The conventions stay with the energy, unless standard output is for a program to read.
  void announce(const molecule::Molecule& molecule, const Device& device, Summary& summary) const {
    NamedValues& entries = summary.conventions;
    entries.insert(entries.begin(),
                   {{"topology", file_},
                    {"coordinates", trajectory_.value_or(molecule.coordinates.string())},
                    {"atoms", molecule.atoms.size()}});
    add_device(job_, device.info(), entries);
    print_named_values(job_.json || trajectory_ ? stderr : stdout, entries);
    for (const molecule::Warning& warning : molecule.warnings) summary.warn(warning.message);
    if (const auto warning = gbis::warning_about(molecule.atoms, model_.settings()))
      summary.warn(*warning);
  }

  void report(const Results& results, const Summary& summary, const DeviceInfo& device) const {
    if (job_.output) io::write_table(*job_.output, results.columns());
    if (job_.json) {
      print_json(summary, results, device, job_.code.precision());
    } else {
      print_named_values(stdout, summary.results);
      if (trajectory_ && !job_.output) print_table(results);
    }
    warn_of_non_finite(results);
  }

  std::string file_;
  std::optional<std::string> coordinates_;
  std::optional<std::string> trajectory_;
  std::optional<std::string> frames_;
  GbisOptions model_;
  JobOptions job_;
};

}  // namespace

std::unique_ptr<Command> gbis_command() { return std::make_unique<Gbis>(); }

}  // namespace inlace::cli
