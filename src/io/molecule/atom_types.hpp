#pragma once

// What GBn2 and LCPO ask of an atom.

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "inlace/gbis.hpp"
#include "io/structures/atom_record.hpp"

namespace inlace::molecule {

/// For a file without bonds. The element is its standard mass.
gbis::AtomType type_without_bonds(std::optional<double> element, std::string_view residue_name);

/// How an atom's bonding is told.
enum class Typing {
  by_bonds,     ///< from the number of its bonds, and of its neighbours'
  as_in_amber,  ///< for N, O and S from the force field's name of the type
};

std::vector<gbis::AtomType> types_of(const io::Structure& structure, Typing typing);

}  // namespace inlace::molecule
