#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "io/structures/unit_cell.hpp"

namespace inlace::molecule {

using Point = math::Vec<double, 3>;

/// The periodic images of a unit cell of any shape.
class Lattice {
 public:
  /// The cell must have a volume.
  explicit Lattice(const io::UnitCell& cell);

  /// None if the cell is too small to have held that many atoms, and so stands for no cell.
  static std::optional<Lattice> holding(const io::UnitCell& cell, std::size_t atoms);

  /// The lattice vector that, added to `difference`, makes it shortest.
  Point shift_to_nearest(const Point& difference) const;

  /// In units of the edges.
  Point fractional(const Point& x) const;

  /// The distance between the two faces that an edge joins.
  double width(std::size_t edge) const { return 1 / math::norm(reciprocal_[edge]); }

  double volume() const;

 private:
  Point cartesian(const Point& fractions) const;

  io::UnitCell edges_;
  std::array<Point, 3> reciprocal_;
  bool is_orthorhombic_;
  double surely_nearest_;  // a difference whose square is below this has no shorter image
};

}  // namespace inlace::molecule
