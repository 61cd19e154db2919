#pragma once

// The atom types of LCPO: Weiser, Shenkin and Still, J. Comput. Chem. 20, 217 (1999).

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "inlace/gbis.hpp"

namespace inlace::gbis {

struct LcpoSphere {
  std::size_t atom;
  double radius;                  ///< without the probe's
  std::array<double, 4> weights;  ///< P1 to P4
  /// LCPO has no type for the atom, which has got another's, as in Amber.
  bool is_borrowed;
};

/// Of all atoms but the hydrogens. Throws InputError for one whose type or bonds are not known.
std::vector<LcpoSphere> lcpo_spheres(std::span<const Atom> atoms);

}  // namespace inlace::gbis
