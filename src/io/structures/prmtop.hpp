#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "inlace/molecule.hpp"
#include "io/structures/atom_record.hpp"

namespace inlace::io {

struct Prmtop : Structure {
  std::vector<double> radii;      // Å, not negative; empty if the file has none
  std::vector<double> screening;  // empty if the file has none
  std::optional<molecule::LennardJones> lennard_jones;
};

/// An Amber topology in the format of Amber 7 and later, also from CHAMBER. Throws InputError, with
/// the line where there is one.
Prmtop read_prmtop(const std::filesystem::path& path);

}  // namespace inlace::io
