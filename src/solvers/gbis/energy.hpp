#pragma once

// The terms of the solvation energy, with their derivatives.

#include <numbers>
#include <optional>

#include "inlace/math.hpp"
#include "solvers/gbis/normal_range.hpp"

namespace inlace::gbis {

/// A function of a distance x, and its derivative over x.
struct Radial {
  math::Real value;
  math::Real slope;
};

struct Solvent {
  math::Real solute_coulomb;        ///< Coulomb's constant over the solute's dielectric
  math::Real solvent_coulomb;       ///< and over the solvent's
  std::optional<math::Real> kappa;  ///< unset without salt

  /// The energy that the solvent adds to two unit charges at an effective distance f.
  Radial response(math::Real f2) const {
    const math::Real inverse_f = normal_rsqrt(f2);
    if (!kappa) {
      const math::Real g = (solvent_coulomb - solute_coulomb) * inverse_f;
      return {g, -g * square(inverse_f)};
    }
    const math::Real screened =
        solvent_coulomb * normal_exp2(-std::numbers::log2e * *kappa * (f2 * inverse_f));
    const math::Real g = (screened - solute_coulomb) * inverse_f;
    return {g, -(*kappa * screened + g) * square(inverse_f)};
  }
};

/// NAMD's (1 - r^2 / cutoff^2)^2.
inline Radial switching(math::Real r2, math::Real inverse_cutoff2) {
  const math::Real root = 1 - r2 * inverse_cutoff2;
  return {square(root), -4 * inverse_cutoff2 * root};
}

struct PairEnergy {
  math::Real energy;
  math::Real by_distance;  ///< dE/dr over r
  math::Real by_radius;    ///< dE/da for the first atom

  PairEnergy switched(const Radial& w) const {
    return {w.value * energy, w.value * by_distance + w.slope * energy, w.value * by_radius};
  }
};

/// Still, Tempczyk, Hawley and Hendrickson, J. Am. Chem. Soc. 112, 6127 (1990). `charges` is the
/// product of the two. An atom paired with itself gives twice its self energy, and the derivative
/// of once.
inline PairEnergy pair_energy(math::Real r2, math::Real charges, math::Real radius_i,
                              math::Real radius_j, const Solvent& solvent, bool avoids_subnormals) {
  const math::Real radii = radius_i * radius_j;
  const math::Real exponent =
      -0.25 * std::numbers::log2e * (r2 * ((1 / radius_i) * (1 / radius_j)));
  // A damping of 1e-20 is as good as none, and its products are still normal floats.
  const math::Real damping =
      normal_exp2(avoids_subnormals ? select(exponent < -66, -66, exponent) : exponent);
  const Radial g = solvent.response(r2 + radii * damping);
  const math::Real slope = charges * g.slope;
  const math::Real damped_slope = slope * damping;
  // Only the last factor tells the two atoms apart, so a pair does the rest once.
  return {charges * g.value, slope - 0.25 * damped_slope,
          damped_slope * (0.5 * radii + 0.125 * r2) * (1 / radius_i)};
}

struct SurfaceEnergy {
  math::Real energy;
  math::Real by_radius;
};

/// The ACE term of Schaefer, Bartels and Karplus, J. Mol. Biol. 284, 835 (1998), with the sixth
/// power that OpenMM uses.
inline SurfaceEnergy surface_energy(math::Real radius, math::Real born_radius, math::Real tension,
                                    math::Real probe) {
  const math::Real area = 4 * std::numbers::pi * square(radius + probe);
  const math::Real energy = tension * area * pow(radius / born_radius, 6);
  return {energy, -6 * energy / born_radius};
}

}  // namespace inlace::gbis
