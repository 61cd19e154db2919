#include "io/molecule/lattice.hpp"

#include <algorithm>
#include <cmath>

namespace inlace::molecule {
namespace {

double signed_volume(const io::UnitCell& cell) { return dot(cell[0], cross(cell[1], cell[2])); }

}  // namespace

Lattice::Lattice(const io::UnitCell& cell)
    : edges_(cell),
      reciprocal_{cross(cell[1], cell[2]), cross(cell[2], cell[0]), cross(cell[0], cell[1])},
      is_orthorhombic_(dot(cell[0], cell[1]) == 0 && dot(cell[1], cell[2]) == 0 &&
                       dot(cell[2], cell[0]) == 0) {
  for (Point& normal : reciprocal_) normal /= signed_volume(cell);
  surely_nearest_ = std::pow(std::min({width(0), width(1), width(2)}) / 2, 2);
}

std::optional<Lattice> Lattice::holding(const io::UnitCell& cell, std::size_t atoms) {
  constexpr double least_volume_per_atom = 5;  // Å^3; diamond has 5.7
  const double volume = std::abs(signed_volume(cell));
  if (std::isfinite(volume) && volume > least_volume_per_atom * atoms) return Lattice(cell);
  return std::nullopt;
}

Point Lattice::shift_to_nearest(const Point& difference) const {
  if (norm2(difference) < surely_nearest_) return {};
  const Point rounded = each(fractional(difference), [](double x) { return -std::rint(x); });
  Point best = cartesian(rounded);
  if (is_orthorhombic_ || norm2(difference + best) < surely_nearest_) return best;
  // In a skewed cell, rounding may be one off along each edge.
  for (int k = 0; k < 27; ++k) {
    const Point shift = cartesian(rounded + math::Vec{k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1});
    if (norm2(difference + shift) < norm2(difference + best)) best = shift;
  }
  return best;
}

Point Lattice::fractional(const Point& x) const {
  return {dot(reciprocal_[0], x), dot(reciprocal_[1], x), dot(reciprocal_[2], x)};
}

double Lattice::volume() const { return std::abs(signed_volume(edges_)); }

Point Lattice::cartesian(const Point& fractions) const {
  return fractions[0] * edges_[0] + fractions[1] * edges_[1] + fractions[2] * edges_[2];
}

}  // namespace inlace::molecule
