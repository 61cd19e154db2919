#include "io/molecule/elements.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string>

#include "io/text.hpp"

namespace inlace::molecule {
namespace {

/// The first bin whose bound is above the mass gives the value.
struct Bin {
  double bound;
  double value;
};

struct Element {
  std::string_view symbol;
  double mass;
};

// clang-format off
constexpr auto periodic_table = std::to_array<Element>({
    {"h", 1.008},   {"he", 4.0026}, {"li", 6.94},   {"be", 9.012},  {"b", 10.81},   {"c", 12.011},
    {"n", 14.007},  {"o", 15.999},  {"f", 18.998},  {"ne", 20.180}, {"na", 22.990}, {"mg", 24.305},
    {"al", 26.982}, {"si", 28.085}, {"p", 30.974},  {"s", 32.06},   {"cl", 35.45},  {"ar", 39.948},
    {"k", 39.098},  {"ca", 40.078}, {"sc", 44.956}, {"ti", 47.867}, {"v", 50.942},  {"cr", 51.996},
    {"mn", 54.938}, {"fe", 55.845}, {"co", 58.933}, {"ni", 58.693}, {"cu", 63.546}, {"zn", 65.38},
    {"ga", 69.723}, {"ge", 72.63},  {"as", 74.922}, {"se", 78.971}, {"br", 79.904}, {"kr", 83.798},
    {"rb", 85.468}, {"sr", 87.62},  {"y", 88.906},  {"zr", 91.224}, {"nb", 92.906}, {"mo", 95.95},
    {"tc", 98},     {"ru", 101.07}, {"rh", 102.91}, {"pd", 106.42}, {"ag", 107.87}, {"cd", 112.41},
    {"in", 114.82}, {"sn", 118.71}, {"sb", 121.76}, {"te", 127.60}, {"i", 126.90},  {"xe", 131.29},
    {"cs", 132.91}, {"ba", 137.33}, {"la", 138.91}, {"ce", 140.12}, {"pr", 140.91}, {"nd", 144.24},
    {"pm", 145},    {"sm", 150.36}, {"eu", 151.96}, {"gd", 157.25}, {"tb", 158.93}, {"dy", 162.50},
    {"ho", 164.93}, {"er", 167.26}, {"tm", 168.93}, {"yb", 173.05}, {"lu", 174.97}, {"hf", 178.49},
    {"ta", 180.95}, {"w", 183.84},  {"re", 186.21}, {"os", 190.23}, {"ir", 192.22}, {"pt", 195.08},
    {"au", 196.97}, {"hg", 200.59}, {"tl", 204.38}, {"pb", 207.2},  {"bi", 208.98}, {"po", 209},
    {"at", 210},    {"rn", 222},    {"fr", 223},    {"ra", 226},    {"ac", 227},    {"th", 232.04},
    {"pa", 231.04}, {"u", 238.03},  {"np", 237},    {"pu", 244},    {"am", 243},    {"cm", 247}});
constexpr auto radius_bins = std::to_array<Bin>({
    {2.5, 1.2},     {5.47, 1.4},    {7.98, 1.82},   {11.41, 2.13},  {13.01, 1.7},
    {15, 1.55},     {19.58, 1.5},   {21.58, 1.54},  {23.64, 2.27},  {25.64, 1.73},
    {27.53, 2.51},  {29.53, 2.1},   {31.52, 1.85},  {33.76, 1.8},   {37.28, 1.7},
    {39.29, 2.75},  {49.09, 1.88},  {61.12, 1.63},  {64.46, 1.4},   {67.55, 1.39},
    {71.18, 1.87},  {73.78, 2.19},  {76.94, 1.85},  {79.43, 1.9},   {81.85, 1.85},
    {95.11, 2.02},  {107.14, 1.63}, {110.14, 1.72}, {113.61, 1.58}, {116.76, 1.93},
    {120.24, 2.17}, {124.33, 2.09}, {127.25, 1.98}, {129.45, 2.06}, {163.19, 2.16},
    {196.02, 1.75}, {198.78, 1.66}, {202.49, 1.55}, {205.79, 1.96}, {222.61, 2.02}});
constexpr auto screening_bins = std::to_array<Bin>({
    {1.5, 0.85}, {12.5, 0.72}, {14.5, 0.79}, {16.5, 0.85}, {19.5, 0.88}, {31.5, 0.86}, {32.5, 0.96}});
// clang-format on
constexpr double default_radius = 1.5;
constexpr double default_screening = 0.8;

double look_up(std::span<const Bin> bins, double mass, double beyond) {
  const auto bin = std::ranges::upper_bound(bins, mass, {}, &Bin::bound);
  return bin == bins.end() ? beyond : bin->value;
}

}  // namespace

double radius_by_mass(double mass) { return look_up(radius_bins, mass, default_radius); }
double screening_by_mass(double mass) { return look_up(screening_bins, mass, default_screening); }

bool has_tabulated_radius(double mass) { return mass < radius_bins.back().bound; }

std::optional<double> mass_of_symbol(std::string_view symbol) {
  if (symbol.size() > 2) return std::nullopt;
  const std::string lower = io::lower_case(symbol);
  if (lower == "d" || lower == "t") return hydrogen_mass;
  const auto found = std::ranges::find(periodic_table, lower, &Element::symbol);
  return found == periodic_table.end() ? std::nullopt : std::optional(found->mass);
}

std::optional<double> mass_of_atomic_number(int number) {
  if (number < 1 || number > std::ssize(periodic_table)) return std::nullopt;
  return periodic_table[number - 1].mass;
}

int atomic_number_of(double mass) {
  const auto found = std::ranges::find(periodic_table, mass, &Element::mass);
  return found == periodic_table.end() ? 0 : static_cast<int>(found - periodic_table.begin()) + 1;
}

bool is_rounded_from(double mass, double standard) {
  return std::abs(mass - standard) < std::max(0.07, 0.008 * standard);
}

std::optional<double> standard_mass_near(double mass) {
  const auto gap = [&](const Element& element) { return std::abs(element.mass - mass); };
  const double nearest = std::ranges::min(periodic_table, {}, gap).mass;
  return is_rounded_from(mass, nearest) ? std::optional(nearest) : std::nullopt;
}

}  // namespace inlace::molecule
