#pragma once

// How much solvent one atom takes from another. H is the integral of 1 / (4 pi t^4), t being the
// distance from the centre of the first atom, over the part of the second atom's screening ball
// that lies outside the first atom. Hawkins, Cramer and Truhlar, Chem. Phys. Lett. 246, 122 (1995).

#include <functional>
#include <optional>

#include "inlace/device.hpp"
#include "inlace/gbis.hpp"
#include "inlace/math.hpp"

namespace inlace::gbis {

struct Ball {
  math::Real p;  ///< the atom's radius less the offset: its own integral starts here
  math::Real s;  ///< the radius with which it screens others
};

/// The functions here take the squared distance between the two atoms.
struct Descreening {
  Model model;
  Precision precision;
  bool is_on_cpu;
  std::optional<math::Real> reach;  ///< the integral ends at this distance
  /// An entry of neck_peaks(), which `gbn2` adds to H.
  std::function<math::Vec<math::Real, 2>(math::Int place)> neck_peak;

  /// H
  math::Real integral(math::Real r2, const Ball& screened, const Ball& screening) const;
  /// dH/dr over r, which is finite at r = 0.
  math::Real slope(math::Real r2, const Ball& screened, const Ball& screening) const;
};

/// A distance from which on no pair adds to the integral; infinity if there is none.
double descreening_cutoff(const Conventions& conventions, double largest_screening_radius);

}  // namespace inlace::gbis
