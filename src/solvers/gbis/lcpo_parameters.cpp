#include "solvers/gbis/lcpo_parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "inlace/error.hpp"

namespace inlace::gbis {
namespace {

enum ElementNumber {
  hydrogen = 1,
  carbon = 6,
  nitrogen,
  oxygen,
  fluorine,
  magnesium = 12,
  phosphorus = 15,
  sulphur,
  chlorine
};
using enum Bonding;

/// What is unset does not matter.
struct LcpoType {
  int atomic_number;
  std::optional<Bonding> bonding;
  std::optional<int> heavy_neighbors;
  double radius;
  std::array<double, 4> weights;
};

// The paper's figures, as Amber and OpenMM run them. Fluorine and magnesium are Amber's additions,
// with the weights of two oxygens. An element's first type stands in for those that it lacks.
// clang-format off
constexpr auto lcpo_types = std::to_array<LcpoType>({
  {carbon,     sp3, 1,  1.70, {0.77887,  -0.28063,   -1.2968e-3,  3.9328e-4}},
  {carbon,     sp3, 2,  1.70, {0.56482,  -0.19608,   -1.0219e-3,  2.658e-4}},
  {carbon,     sp3, 3,  1.70, {0.23348,  -0.072627,  -2.0079e-4,  7.967e-5}},
  {carbon,     sp3, 4,  1.70, {0, 0, 0, 0}},
  {carbon,     sp2, 2,  1.70, {0.51245,  -0.15966,   -1.9781e-4,  1.6392e-4}},
  {carbon,     sp2, 3,  1.70, {0.070344, -0.019015,  -2.2009e-5,  1.6875e-5}},
  {nitrogen,   sp3, 1,  1.65, {0.078602, -0.29198,   -6.537e-4,   3.6247e-4}},
  {nitrogen,   sp3, 2,  1.65, {0.22599,  -0.036648,  -1.2297e-3,  8.0038e-5}},
  {nitrogen,   sp3, 3,  1.65, {0.051481, -0.012603,  -3.2006e-4,  2.4774e-5}},
  {nitrogen,   sp2, 1,  1.65, {0.73511,  -0.22116,   -8.9148e-4,  2.523e-4}},
  {nitrogen,   sp2, 2,  1.65, {0.41102,  -0.12254,   -7.5448e-5,  1.1804e-4}},
  {nitrogen,   sp2, 3,  1.65, {0.062577, -0.017874,  -8.312e-5,   1.9849e-5}},
  {oxygen,     sp3, 1,  1.60, {0.77914,  -0.25262,   -1.6056e-3,  3.5071e-4}},
  {oxygen,     sp3, 2,  1.60, {0.49392,  -0.16038,   -1.5512e-4,  1.6453e-4}},
  {oxygen,     sp2, {}, 1.60, {0.68563,  -0.1868,    -1.35573e-3, 2.3743e-4}},
  {oxygen, carboxylate, {}, 1.60, {0.88857, -0.33421, -1.8683e-3, 4.9372e-4}},
  {fluorine,   {},  {}, 1.47, {0.68563,  -0.1868,    -1.35573e-3, 2.3743e-4}},
  {magnesium,  {},  {}, 1.18, {0.49392,  -0.16038,   -1.5512e-4,  1.6453e-4}},
  {phosphorus, {},  3,  1.90, {0.3865,   -0.18249,   -3.6598e-3,  4.264e-4}},
  {phosphorus, {},  4,  1.90, {0.03873,  -0.0089339,  8.3582e-6,  3.0381e-6}},
  {sulphur,    {},  2,  1.90, {0.54581,  -0.19477,   -1.2873e-3,  2.9247e-4}},
  {sulphur,    {},  1,  1.90, {0.7722,   -0.26393,    1.0629e-3,  2.179e-4}},
  {chlorine,   {},  1,  1.80, {0.98318,  -0.40437,    1.1249e-4,  4.9901e-4}}});
// clang-format on

const LcpoType* find_lcpo_type(const AtomType& type) {
  const auto* found = std::ranges::find_if(lcpo_types, [&](const LcpoType& row) {
    return row.atomic_number == type.atomic_number &&
           row.bonding.value_or(type.bonding) == type.bonding &&
           (!row.heavy_neighbors || row.heavy_neighbors == type.heavy_neighbors);
  });
  return found == lcpo_types.end() ? nullptr : found;
}

/// Other elements are taken for an aromatic CH.
const LcpoType* stand_in_for(const AtomType& type) {
  const auto* first = std::ranges::find(lcpo_types, type.atomic_number, &LcpoType::atomic_number);
  if (first != lcpo_types.end()) return first;
  return find_lcpo_type({.atomic_number = carbon, .bonding = sp2, .heavy_neighbors = 2});
}

}  // namespace

std::vector<LcpoSphere> lcpo_spheres(std::span<const Atom> atoms) {
  std::vector<LcpoSphere> spheres;
  for (std::size_t k = 0; k < atoms.size(); ++k) {
    const std::optional<AtomType>& type = atoms[k].type;
    if (type && type->atomic_number == hydrogen) continue;
    if (!type || !type->heavy_neighbors) {
      throw InputError(fmt::format(
          "the lcpo surface needs each atom's element and bonds, which atom {} (counting from 1) "
          "lacks. Load a PSF or a prmtop that lists bonds, or use the ace surface",
          k + 1));
    }
    const LcpoType* own = find_lcpo_type(*type);
    const LcpoType& used = own != nullptr ? *own : *stand_in_for(*type);
    spheres.push_back({k, used.radius, used.weights, own == nullptr});
  }
  return spheres;
}

std::optional<std::string> warning_about(std::span<const Atom> atoms, const Settings& settings) {
  if (settings.surface != Surface::lcpo) return {};
  std::vector<LcpoSphere> borrowed = lcpo_spheres(atoms);
  std::erase_if(borrowed, [](const LcpoSphere& sphere) { return !sphere.is_borrowed; });
  if (borrowed.empty()) return {};
  const AtomType first = atoms[borrowed.front().atom].type.value_or(AtomType());
  return fmt::format(
      "LCPO has no parameters for {} of {} atoms, which get those of another type. The first is "
      "atom {}, with the atomic number {} and {} bonds to heavy atoms",
      borrowed.size(), atoms.size(), borrowed.front().atom + 1, first.atomic_number,
      first.heavy_neighbors.value_or(0));
}

}  // namespace inlace::gbis
