#pragma once

// The periodic table and NAMD's radii. An element is known by its standard mass in Da, as in NAMD.

#include <optional>
#include <string_view>

namespace inlace::molecule {

/// NAMD's radius in Å and screening factor for an atom of this mass in Da. An infinite mass gives
/// those of an unknown element.
double radius_by_mass(double mass);
double screening_by_mass(double mass);

/// NAMD's table ends before radium.
bool has_tabulated_radius(double mass);

inline constexpr double hydrogen_mass = 1.008;

/// In any case. D and T are hydrogen.
std::optional<double> mass_of_symbol(std::string_view symbol);
std::optional<double> mass_of_atomic_number(int number);
/// Zero for a mass that is no element's.
int atomic_number_of(double mass);

/// Whether `mass` is `standard`, as force fields round it.
bool is_rounded_from(double mass, double standard);
/// The element from whose mass this one is rounded.
std::optional<double> standard_mass_near(double mass);

}  // namespace inlace::molecule
