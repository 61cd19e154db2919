#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "inlace/molecule.hpp"
#include "io/molecule/lattice.hpp"
#include "io/structures/atom_record.hpp"
#include "io/structures/positions.hpp"

namespace inlace::molecule {

/// Undoes the wrapping of atoms into a periodic cell, which Generalized Born does not have.
class Unwrapper {
 public:
  /// It keeps a reference to the topology.
  explicit Unwrapper(const Topology& topology);

  /// The frame's positions with each molecule whole and all of them together. Positions that are
  /// so already come back unchanged. Throws InputError, starting with `source`, for a molecule that
  /// stays broken.
  io::Positions whole(io::Frame frame, std::string_view source) const;

  /// The same where the cell is in doubt. It also throws unless the positions need no cell, or all
  /// the readings that leave the bonds their lengths give one result.
  io::Positions whole(const io::Positions& positions, const io::CellReadings& readings,
                      std::string_view source) const;

 private:
  /// Bonds that reach every atom once.
  struct Forest {
    std::vector<io::Bond> bonds;         // from an atom that has been reached to one that has not
    std::vector<std::size_t> molecules;  // that of each atom
  };

  /// The first bond that is far too long.
  std::optional<io::Bond> broken_bond(std::span<const Point> positions) const;
  Forest guess_bonds(std::span<const Point> positions, const Lattice& lattice) const;

  const Topology& topology_;
  Forest forest_;  // of the topology's bonds
};

}  // namespace inlace::molecule
