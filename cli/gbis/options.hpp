#pragma once

#include <optional>
#include <string>

#include "command_line/command.hpp"
#include "inlace/gbis.hpp"
#include "inlace/molecule.hpp"
#include "job/options.hpp"
#include "output/summary.hpp"

namespace inlace::cli {

/// The Generalized Born model as the user chooses it.
struct GbisOptions {
  std::string model = "namd";
  std::optional<std::string> radii_name;
  std::optional<std::string> cutoff;
  std::optional<std::string> alpha_cutoff;
  std::optional<std::string> rgbmax;
  std::optional<std::string> ion_concentration;
  std::optional<std::string> temperature;
  std::string solvent_dielectric = "78.5";
  std::string solute_dielectric = "1";
  std::string coulomb_constant = "332.0636";
  bool no_switching = false;
  bool surface_term = false;
  std::string surface = "none";
  std::optional<std::string> surface_tension;

  OptionList describe();
  molecule::Radii radii() const;
  /// Throws InputError for a value that is not a number.
  gbis::Settings settings() const;
  /// Every choice and constant behind a result. Throws InputError for settings that make no sense.
  NamedValues conventions(const molecule::Topology& topology) const;
};

/// A job's options, less --set.
OptionList without_constants(OptionList options);
/// The last of the conventions.
void add_device(const JobOptions& job, const DeviceInfo& device, NamedValues& conventions);

/// The option --frames.
Option frames_option(std::optional<std::string>& text);
/// Throws InputError.
molecule::FrameRange parse_frames(const std::optional<std::string>& text);

}  // namespace inlace::cli
