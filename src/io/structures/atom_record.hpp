#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

namespace inlace::io {

/// An atom of a PSF or prmtop. What the file lacks is empty.
struct AtomRecord {
  double charge = 0;  // elementary charges
  double mass = 0;    // Da, not negative
  std::string name;
  std::string type;
  std::string residue_name;
  std::string residue_id;  // differs between neighbouring residues
  int atomic_number = 0;   // not positive if unknown
};

/// Two atoms of the file, counted from 0.
using Bond = std::array<std::size_t, 2>;

struct Structure {
  std::vector<AtomRecord> atoms;
  std::vector<Bond> bonds;
  bool has_unique_residue_ids = false;
};

}  // namespace inlace::io
