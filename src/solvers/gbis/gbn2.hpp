#pragma once

// What GBn2 has beyond obc2: parameters by element, and the neck. That is the space between two
// atoms that is too narrow for water. Mongan, Simmerling, McCammon, Case and Onufriev, J. Chem.
// Theory Comput. 3, 156 (2007).

#include <span>
#include <vector>

#include "inlace/gbis.hpp"
#include "inlace/math.hpp"
#include "solvers/gbis/energy.hpp"

namespace inlace::gbis {

struct Gbn2Parameters {
  double screening;                ///< negative for sulphur
  math::Vec<double, 3> rescaling;  ///< delta, beta and gamma
};

Gbn2Parameters gbn2_parameters(const AtomType& type);

inline constexpr double gbn2_offset = 0.195141;

/// A neck is that of the nearest radii among 1, 1.05, ... 2 Å, as in Amber.
inline constexpr double least_neck_radius = 1;
inline constexpr double greatest_neck_radius = 2;
/// It is left out where the gap between two atoms is wider.
inline constexpr double widest_neck = 6.8;

/// For each pair of those radii, at neck_place(): the distance at which the neck adds most to the
/// first atom's integral, and how much. Only the pairs among `radii` are filled in.
std::vector<math::Vec<double, 2>> neck_peaks(std::span<const double> radii);
/// These take the radii less the offset.
math::Int neck_place(math::Real screened, math::Real screening);
math::Bool has_neck(math::Real r2, math::Real p_i, math::Real p_j);

/// What the neck with this peak adds to the integral.
Radial neck_integral(math::Real r2, const math::Vec<math::Real, 2>& peak);

}  // namespace inlace::gbis
