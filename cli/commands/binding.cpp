#include <fmt/core.h>

#include <chrono>
#include <nlohmann/json.hpp>

#include "command_line/command.hpp"
#include "gbis/binding_report.hpp"
#include "gbis/options.hpp"
#include "inlace/error.hpp"
#include "output/progress.hpp"
#include "output/svg_chart.hpp"

namespace inlace::cli {
namespace {

class Binding : public Command {
 public:
  Usage usage() override {
    const OptionList input{
        {"TOPOLOGY", &topology_, "The complex, with any water: an Amber .prmtop"},
        {"COORDS", &coordinates_,
         "One structure, or a trajectory; default: beside TOPOLOGY, with its stem"},
        {"--trajectory FILE", &trajectory_, "The frames: DCD, NetCDF, XTC or TRR"},
        frames_option(frames_),
        {"--ligand SELECTION", &ligand_, "Residue names, or numbers from 1, as in TMP or 1-40,163"},
        {"--strip SELECTION", &strip_, "Residues to leave out, beside water and counter-ions"},
        {"--keep SELECTION", &keep_, "Water and ions that are part of the receptor"}};
    OptionList model = model_.describe();
    std::erase_if(model, [](const Option& option) { return option.spelling == "--surface-term"; });
    const OptionList output{
        {"--per-residue FILE",
         &per_residue_,
         "Write each residue's part as .csv or .npy",
         {},
         true},
        {"--plot FILE", &plot_, "Draw the terms of each frame as .svg", {}, true}};
    return {.name = "binding",
            .operands = "TOPOLOGY [COORDS] --ligand SELECTION",
            .summary = "MM/GBSA binding energy of a ligand, over a trajectory",
            .examples =
                {"inlace binding complex.prmtop --trajectory complex.dcd --ligand ACT",
                 "inlace binding complex.prmtop complex.dcd --ligand 4 --per-residue residues.csv"},
            .options = {input, model, output, without_constants(job_.describe())}};
  }

  ExitStatus run() const override {
    // Virtual sites have no element, and may be in water that is about to go.
    const molecule::Radii radii = model_.radii_name ? model_.radii() : molecule::Radii::by_model;
    const molecule::Complex complex =
        molecule::select_complex(molecule::load_topology(topology_, radii),
                                 {ligand_, strip_.value_or(""), keep_.value_or("")});
    Summary summary{.conventions = model_.conventions(complex)};
    molecule::Trajectory trajectory = open_frames(complex);
    if (per_residue_) io::check_output_path(*per_residue_);
    if (plot_) check_svg_path(*plot_);
    const Device device = job_.open_device();
    announce(complex, trajectory, device.info(), summary);

    const auto start = std::chrono::steady_clock::now();
    const gbis::Binding binding = compute(complex, trajectory, device);
    const auto elapsed = std::chrono::steady_clock::now() - start;
    report(complex, binding, device.info(), summary);
    job_.print_timing(fmt::format("binding of {} atoms", complex.atoms.size()), device.info(),
                      elapsed);
    if (summary.error) throw InputError(*summary.error);
    return ExitStatus::done;
  }

 private:
  molecule::Trajectory open_frames(const molecule::Complex& complex) const {
    const molecule::FrameRange range = parse_frames(frames_);
    if (!trajectory_)
      return molecule::Trajectory::of_coordinates(coordinates_.value_or(""), complex, range);
    if (coordinates_ && molecule::is_trajectory(*coordinates_)) {
      throw InputError(fmt::format("{} and {} are both trajectories; join them, or name one",
                                   *coordinates_, *trajectory_));
    }
    return {*trajectory_, complex, range};
  }

  void announce(const molecule::Complex& complex, const molecule::Trajectory& trajectory,
                const DeviceInfo& device, Summary& summary) const {
    NamedValues& entries = summary.conventions;
    const NamedValues parts = describe_parts(complex);
    entries.insert(entries.begin(), parts.begin(), parts.end());
    entries.insert(entries.begin(),
                   {{"topology", topology_}, {"coordinates", trajectory.source()}});
    add_device(job_, device, entries);
    print_named_values(job_.json ? stderr : stdout, entries);
    for (const molecule::Warning& warning : complex.warnings) summary.warn(warning.message);
    if (const auto warning = gbis::warning_about(complex.atoms, model_.settings()))
      summary.warn(*warning);
  }

  gbis::Binding compute(const molecule::Complex& complex, molecule::Trajectory& trajectory,
                        const Device& device) const {
    Progress progress("frames", trajectory.expected_frames(), job_.quiet);
    return gbis::binding(complex, trajectory, model_.settings(), job_.on(device),
                         [&](std::size_t done) { progress.show(done); });
  }

  void report(const molecule::Complex& complex, const gbis::Binding& binding,
              const DeviceInfo& device, Summary& summary) const {
    const Results results = terms_by_frame(binding, summary);
    if (job_.json) {
      Json object = as_json(summary, results, device, job_.code.precision());
      add_averages(binding, object);
      print_object(object);
    } else {
      print_named_values(stdout, summary.results);
      print_averages(binding);
    }
    if (job_.output) io::write_table(*job_.output, results.columns());
    if (per_residue_) write_residues(*per_residue_, complex, binding);
    if (plot_) plot_binding(*plot_, ligand_, binding);
    warn_of_non_finite(results);
  }

  std::string topology_;
  std::string ligand_;
  std::optional<std::string> coordinates_, trajectory_, frames_, strip_, keep_;
  std::optional<std::string> per_residue_, plot_;
  GbisOptions model_{.model = "obc2", .surface = "ace"};
  JobOptions job_;
};

}  // namespace

std::unique_ptr<Command> binding_command() { return std::make_unique<Binding>(); }

}  // namespace inlace::cli
