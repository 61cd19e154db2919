#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "inlace/math/vec.hpp"

namespace inlace::io {

/// The three edges of a periodic box, in Å. Programs write zeros or ones where there is no box, so
/// it may have no volume, and need not be finite.
using UnitCell = std::array<math::Vec<double, 3>, 3>;

/// The cells that a file's numbers may stand for, where its format does not tell.
struct CellReadings {
  std::vector<UnitCell> cells;
  /// Otherwise the true cell may be none of them.
  bool is_complete = true;
};

/// With the first edge along x and the second in the xy plane. Angle k, in degrees, is the one
/// between the other two edges.
UnitCell cell_from_angles(math::Vec<double, 3> lengths, math::Vec<double, 3> angles);
UnitCell cell_from_cosines(math::Vec<double, 3> lengths, math::Vec<double, 3> cosines);
/// The same cell, turned to lie so.
UnitCell aligned_with_axes(const UnitCell& cell);

/// Whether these could be a box's angles, where a format has other numbers in the same place.
bool are_cell_angles(math::Vec<double, 3> angles);

/// The box in the CRYST1 record of a PDB or PQR file. A crystal with symmetry has none: its atoms
/// were never wrapped.
std::optional<UnitCell> parse_cryst1(std::string_view line);

}  // namespace inlace::io
