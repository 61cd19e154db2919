#pragma once

#include <string_view>
#include <vector>

#include "inlace/molecule.hpp"

namespace inlace::molecule {

/// Marks the residues of a list such as "TMP" or "1-40,163". `role` is like "the ligand". Throws
/// InputError for an entry that selects nothing.
std::vector<bool> select_residues(const Topology& topology, std::string_view list,
                                  std::string_view role);

}  // namespace inlace::molecule
