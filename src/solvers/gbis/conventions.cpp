#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <string_view>

#include "inlace/error.hpp"
#include "inlace/gbis.hpp"
#include "solvers/gbis/gbn2.hpp"

namespace inlace::gbis {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// NAMD's fsMax, the screening radius of sulphur. Its integral ends this far inside alpha_cutoff.
constexpr double screening_margin = 1.728;

void require_positive(std::string_view name, double value) {
  if (std::isfinite(value) && value > 0) return;
  throw InputError(fmt::format("the {} must be positive and finite, not {}", name, value));
}

void require_not_negative(std::string_view name, double value) {
  if (std::isfinite(value) && value >= 0) return;
  throw InputError(fmt::format("the {} must be finite and not negative, not {}", name, value));
}

void check_cutoff(std::string_view name, double value, double lower_bound, Model model) {
  if (value == infinity) return;
  if (model != Model::namd) {
    throw InputError(
        fmt::format("the {} is {}, but only the namd model has cutoffs: leave it out or use namd",
                    name, value));
  }
  if (value > lower_bound) return;
  throw InputError(
      fmt::format("the {} must be above {} Å, or inf for none, not {}", name, lower_bound, value));
}

/// A close ball ignores the reach, so as in Amber that must lie beyond every close ball.
void check_rgbmax(double value, Model model) {
  if (model == Model::namd) {
    throw InputError("rgbmax is for Amber's models; for namd give an alpha cutoff of 1.728 Å more");
  }
  // Five of gbn2's largest balls, a phosphate's, are also beyond its necks.
  const double least = model == Model::gbn2 ? 14 : 5 * screening_margin;
  if (value >= least) return;
  throw InputError(
      fmt::format("rgbmax must be at least {:.2f} Å, or inf for none, not {}", least, value));
}

void check(const Conventions& used) {
  check_cutoff("cutoff", used.cutoff, 0, used.model);
  check_cutoff("alpha cutoff", used.alpha_cutoff, screening_margin, used.model);
  require_not_negative("ion concentration", used.ion_concentration);
  require_positive("temperature", used.temperature);
  require_positive("solvent dielectric", used.solvent_dielectric);
  require_positive("solute dielectric", used.solute_dielectric);
  require_positive("Coulomb constant", used.coulomb_constant);
}

/// Amber scales kappa by 0.73 to make up for the layer around the solute that ions cannot enter.
double inverse_debye_length(const Conventions& used) {
  const double factor = used.model == Model::namd ? 50.29216 : 0.73 * 50.33355;
  return factor * std::sqrt(used.ion_concentration / (used.solvent_dielectric * used.temperature));
}

void set_rescaling(Conventions& used) {
  if (used.model == Model::hct || used.model == Model::gbn2) return;
  const bool is_first = used.model == Model::obc1;
  used.delta = is_first ? 0.8 : 1;
  used.beta = is_first ? 0 : 0.8;
  used.gamma = is_first ? 2.909125 : 4.85;
}

void set_surface(const Settings& settings, Conventions& used) {
  const bool is_short = settings.surface == Surface::none && settings.surface_term;
  used.surface = is_short ? Surface::ace : settings.surface;
  used.surface_term = used.surface != Surface::none;
  if (used.surface_term) {
    used.surface_tension =
        settings.surface_tension.value_or(used.surface == Surface::ace ? 0.0054 : 0.005);
    require_not_negative("surface tension", used.surface_tension);
  } else if (settings.surface_tension) {
    throw InputError("a surface tension needs a surface: choose ace or lcpo");
  }
}

}  // namespace

Conventions conventions(const Settings& settings) {
  const bool is_namd = settings.model == Model::namd;
  Conventions used{
      .model = settings.model,
      .cutoff = settings.cutoff.value_or(is_namd ? 16 : infinity),
      .alpha_cutoff = settings.alpha_cutoff.value_or(is_namd ? 15 : infinity),
      .ion_concentration = settings.ion_concentration.value_or(is_namd ? 0.2 : 0),
      .temperature = settings.temperature.value_or(is_namd ? 300 : 298.15),
      .solvent_dielectric = settings.solvent_dielectric,
      .solute_dielectric = settings.solute_dielectric,
      .coulomb_constant = settings.coulomb_constant,
      .radius_offset = settings.model == Model::gbn2 ? gbn2_offset : 0.09,
      .radius_cap = is_namd || settings.model == Model::hct ? 30 : infinity,
      .probe_radius = 1.4,
  };
  check(used);
  if (settings.skin) require_not_negative("skin", *settings.skin);
  if (settings.rgbmax) check_rgbmax(*settings.rgbmax, used.model);

  used.descreening_reach = settings.rgbmax.value_or(used.alpha_cutoff - screening_margin);
  used.switching = settings.switching && used.cutoff != infinity;
  used.kappa = inverse_debye_length(used);
  set_rescaling(used);
  set_surface(settings, used);
  return used;
}

}  // namespace inlace::gbis
