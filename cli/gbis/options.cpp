#include "gbis/options.hpp"

#include <fmt/core.h>

#include <charconv>
#include <map>

#include "command_line/lists.hpp"
#include "inlace/error.hpp"
#include "inlace/text.hpp"

namespace inlace::cli {
namespace {

using gbis::Model;

const std::map<std::string, Model> models{{"namd", Model::namd},
                                          {"obc2", Model::obc2},
                                          {"obc1", Model::obc1},
                                          {"hct", Model::hct},
                                          {"gbn2", Model::gbn2}};
const std::map<std::string, gbis::Surface> surfaces{
    {"none", gbis::Surface::none}, {"ace", gbis::Surface::ace}, {"lcpo", gbis::Surface::lcpo}};

std::optional<double> parse_if_given(const char* option, const std::optional<std::string>& text) {
  return text ? std::optional(parse_real(option, *text)) : std::nullopt;
}

}  // namespace

OptionList GbisOptions::describe() {
  return {
      {"--model M",
       &model,
       "NAMD's GBIS, or Amber's igb = 5, 2, 1 or 8",
       {"namd", "obc2", "obc1", "hct", "gbn2"}},
      {"--radii R",
       &radii_name,
       "From NAMD's table of elements, or from FILE; default: a prmtop's own in Amber's models, "
       "else element",
       {"element", "file"}},
      {"--cutoff R", &cutoff, "Of the pair energy in Å, or inf; only for namd; default: 16"},
      {"--alpha-cutoff R", &alpha_cutoff,
       "Of the Born radii in Å, or inf; only for namd; default: 15"},
      {"--rgbmax R", &rgbmax,
       "Where Amber's models end the Born integral, in Å; default: inf; Amber has 25"},
      {"--no-switching", &no_switching, "Do not scale the pair energy to zero at the cutoff"},
      {"--ion-concentration C", &ion_concentration, "In mol/L; default: 0.2 for namd, else 0"},
      {"--temperature T", &temperature, "In K, for the salt; default: 300 for namd, else 298.15"},
      {"--solvent-dielectric E", &solvent_dielectric, "The relative permittivity outside"},
      {"--solute-dielectric E", &solute_dielectric, "The relative permittivity inside"},
      {"--coulomb-constant K", &coulomb_constant, "In kcal Å/mol/e^2; Amber's is 332.0522"},
      {"--surface S",
       &surface,
       "The nonpolar term; lcpo is NAMD's SASA and Amber's gbsa = 1",
       {"none", "ace", "lcpo"}},
      {"--surface-tension T", &surface_tension,
       "In kcal/mol/Å^2; default: 0.0054 for ace, 0.005 for lcpo"},
      {"--surface-term", &surface_term, "Short for --surface ace"}};
}

molecule::Radii GbisOptions::radii() const {
  if (!radii_name && model != "namd") return molecule::Radii::by_model;
  return radii_name == "file" ? molecule::Radii::file : molecule::Radii::element;
}

gbis::Settings GbisOptions::settings() const {
  return {.model = models.at(model),
          .cutoff = parse_if_given("--cutoff", cutoff),
          .alpha_cutoff = parse_if_given("--alpha-cutoff", alpha_cutoff),
          .ion_concentration = parse_if_given("--ion-concentration", ion_concentration),
          .temperature = parse_if_given("--temperature", temperature),
          .solvent_dielectric = parse_real("--solvent-dielectric", solvent_dielectric),
          .solute_dielectric = parse_real("--solute-dielectric", solute_dielectric),
          .switching = !no_switching,
          .surface_term = surface_term,
          .coulomb_constant = parse_real("--coulomb-constant", coulomb_constant),
          .rgbmax = parse_if_given("--rgbmax", rgbmax),
          .surface = surfaces.at(surface),
          .surface_tension = parse_if_given("--surface-tension", surface_tension)};
}

NamedValues GbisOptions::conventions(const molecule::Topology& topology) const {
  const gbis::Conventions used = gbis::conventions(settings());
  const bool has_amber_radii =
      used.model != Model::namd && topology.atoms.front().amber.has_value();
  NamedValues entries{{"model", model},
                      {"radii", radii_name.value_or(has_amber_radii ? "file" : "element")}};
  const auto add = [&](const NamedValues& more) {
    entries.insert(entries.end(), more.begin(), more.end());
  };
  if (radii() == molecule::Radii::file) add({{"radius_floor", molecule::radius_floor, "Å"}});
  add({{"cutoff", used.cutoff, "Å"},
       {"switching", used.switching},
       {"alpha_cutoff", used.alpha_cutoff, "Å"},
       {"descreening_reach", used.descreening_reach, "Å"},
       {"ion_concentration", used.ion_concentration, "mol/L"},
       {"temperature", used.temperature, "K"},
       {"kappa", used.kappa, "1/Å"},
       {"solvent_dielectric", used.solvent_dielectric},
       {"solute_dielectric", used.solute_dielectric},
       {"coulomb_constant", used.coulomb_constant, "kcal Å/mol/e^2"},
       {"radius_offset", used.radius_offset, "Å"},
       {"radius_cap", used.radius_cap, "Å"}});
  if (used.model != Model::hct && used.model != Model::gbn2)
    add({{"delta", used.delta}, {"beta", used.beta}, {"gamma", used.gamma}});
  add({{"surface_term", used.surface_term}});
  if (used.surface_term) {
    add({{"surface", std::string(used.surface == gbis::Surface::ace ? "ace" : "lcpo")},
         {"surface_tension", used.surface_tension, "kcal/mol/Å^2"},
         {"probe_radius", used.probe_radius, "Å"}});
  }
  return entries;
}

OptionList without_constants(OptionList options) {
  std::erase_if(options, [](const Option& option) { return option.spelling.starts_with("--set"); });
  return options;
}

void add_device(const JobOptions& job, const DeviceInfo& device, NamedValues& conventions) {
  conventions.insert(conventions.end(), {{"device", device.id, "(" + device.name + ")"},
                                         {"precision", job.code.precision_name},
                                         {"fast", job.code.fast}});
}

Option frames_option(std::optional<std::string>& text) {
  return {"--frames START:STOP:STEP", &text,
          "Only these, as a slice in Python: from 0, and without STOP"};
}

molecule::FrameRange parse_frames(const std::optional<std::string>& text) {
  molecule::FrameRange range;
  if (!text) return range;
  const char* at = text->data();
  const char* const end = at + text->size();
  // A field that is empty keeps its default.
  for (std::size_t* field : {&range.start, &range.stop, &range.step}) {
    at = std::from_chars(at, end, *field).ptr;
    if (at == end || *at != ':' || field == &range.step) break;
    ++at;
  }
  if (at != end || text->find(':') == std::string::npos) {
    throw InputError(
        fmt::format("--frames: {} is not like 100:, 0:500 or ::10; no number may be negative",
                    io::excerpt(*text)));
  }
  return range;
}

}  // namespace inlace::cli
