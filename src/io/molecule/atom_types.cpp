#include "io/molecule/atom_types.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "io/molecule/element_by_mass.hpp"
#include "io/molecule/elements.hpp"
#include "io/text.hpp"

namespace inlace::molecule {
namespace {

using gbis::AtomType;
using gbis::Bonding;
using Neighbors = std::vector<std::vector<std::size_t>>;

enum AtomicNumber { hydrogen = 1, carbon = 6, nitrogen, oxygen, sulphur = 16 };

/// Amber's names, which may end in 3, 5 or N for a chain's ends, and CHARMM's.
bool is_nucleotide(std::string_view name) {
  constexpr auto names = std::to_array<std::string_view>(
      {"A", "C", "G", "U", "DA", "DC", "DG", "DT", "ADE", "CYT", "GUA", "THY", "URA"});
  if (name.ends_with('3') || name.ends_with('5') || name.ends_with('N')) name.remove_suffix(1);
  return std::ranges::count(names, name) > 0;
}

/// Of a nitrogen or an oxygen.
Bonding bonding_by_bonds(std::size_t atom, std::span<const AtomType> types,
                         const Neighbors& neighbors) {
  const std::vector<std::size_t>& own = neighbors[atom];
  if (types[atom].atomic_number == nitrogen) {
    const auto is_planar_carbon = [&](std::size_t k) {
      return types[k].atomic_number == carbon && neighbors[k].size() == 3;
    };
    const bool is_planar =
        own.size() < 3 || (own.size() == 3 && std::ranges::any_of(own, is_planar_carbon));
    return is_planar ? Bonding::sp2 : Bonding::sp3;
  }
  if (own.size() != 1) return Bonding::sp3;
  const auto is_terminal_oxygen = [&](std::size_t k) {
    return types[k].atomic_number == oxygen && neighbors[k].size() == 1;
  };
  const bool shares_charge = std::ranges::count_if(neighbors[own.front()], is_terminal_oxygen) > 1;
  return shares_charge ? Bonding::carboxylate : Bonding::sp2;
}

/// sander reads two letters, in any case.
void type_as_in_amber(std::string_view force_field_type, AtomType& type) {
  const std::string name = io::lower_case(force_field_type.substr(0, 2));
  if (type.atomic_number == nitrogen) {
    type.bonding = name == "n3" ? Bonding::sp3 : Bonding::sp2;
  } else if (type.atomic_number == oxygen) {
    type.bonding = name == "o" ? Bonding::sp2 : name == "o2" ? Bonding::carboxylate : Bonding::sp3;
  } else if (type.atomic_number == sulphur) {
    type.heavy_neighbors = name == "sh" ? 1 : 2;
  }
}

}  // namespace

AtomType type_without_bonds(std::optional<double> element, std::string_view residue_name) {
  return {.atomic_number = element ? atomic_number_of(*element) : 0,
          .is_nucleic = is_nucleotide(residue_name)};
}

std::vector<AtomType> types_of(const io::Structure& structure, Typing typing) {
  const std::vector<std::optional<double>> elements = elements_of(structure);
  std::vector<AtomType> types;
  types.reserve(elements.size());
  for (std::size_t k = 0; k < elements.size(); ++k) {
    types.push_back(type_without_bonds(elements[k], structure.atoms[k].residue_name));
  }
  if (structure.bonds.empty() && types.size() > 1) return types;

  Neighbors neighbors(types.size());
  for (const auto& [a, b] : structure.bonds) {
    neighbors[a].push_back(b);
    neighbors[b].push_back(a);
  }
  for (std::size_t k = 0; k < types.size(); ++k) {
    AtomType& type = types[k];
    type.heavy_neighbors = static_cast<int>(std::ranges::count_if(
        neighbors[k], [&](std::size_t other) { return types[other].atomic_number != hydrogen; }));
    if (type.atomic_number == carbon) {
      type.bonding = neighbors[k].size() == 4 ? Bonding::sp3 : Bonding::sp2;
    } else if (typing == Typing::as_in_amber && !structure.atoms[k].type.empty()) {
      type_as_in_amber(structure.atoms[k].type, type);
    } else if (type.atomic_number == nitrogen || type.atomic_number == oxygen) {
      type.bonding = bonding_by_bonds(k, types, neighbors);
    }
  }
  return types;
}

}  // namespace inlace::molecule
