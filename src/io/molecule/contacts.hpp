#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "inlace/molecule.hpp"
#include "io/molecule/lattice.hpp"

namespace inlace::molecule {

/// In Å. No two atoms come this close.
inline constexpr double overlap_distance = 0.7;

/// For messages.
struct FramePlace {
  std::string_view frame;
  const Origin* origin = nullptr;

  /// The number of an atom in its file, from 1.
  std::size_t serial(std::size_t atom) const {
    return 1 + (origin != nullptr ? origin->atoms[atom] : atom);
  }
};

/// Moves whole molecules by lattice vectors until they are together: first those that touch in some
/// image, then the rest to their nearest images. Molecules that touch already stay as they are.
/// `molecules` numbers that of each atom, from 0 and without gaps. Throws InputError, starting with
/// `where`, if images overlap.
void gather_molecules(std::span<Point> positions, std::span<const std::size_t> molecules,
                      const Lattice& lattice, const FramePlace& where);

/// Whether the molecules, numbered likewise, all touch as they are. The lattice only sorts them.
bool are_together(std::vector<Point> positions, std::span<const std::size_t> molecules,
                  const Lattice& lattice);

/// Whether the atoms fill the cell as a liquid does, and none runs into an image of another. Only
/// their own lattice can do that.
bool fill_without_overlap(std::span<const Point> positions, const Lattice& lattice);

}  // namespace inlace::molecule
