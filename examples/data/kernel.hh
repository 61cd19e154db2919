// A flow kernel in the form that DiFfRG generates.
#pragma once

#include "DiFfRG/physics/interpolation.hh"
#include "DiFfRG/physics/physics.hh"

namespace DiFfRG {
template <typename Regulator>
class Z_kernel {
 public:
  using Table = SplineInterpolator1D<double, LogarithmicCoordinates1D<double>>;

  static KOKKOS_FORCEINLINE_FUNCTION auto kernel(const double& l1, const double& cos1,
                                                 const double& p, const double& k, const Table& Z) {
    const auto k2 = powr<2>(k);
    const auto far = Z(sqrt(powr<2>(l1) + powr<2>(p) - 2. * cos1 * l1 * p));
    return p * Regulator::RBdot(k2, powr<2>(l1)) * powr<-2>(far * k2);
  }

  static KOKKOS_FORCEINLINE_FUNCTION auto constant(const double& p, const double& k, const Table& Z) {
    return 0.;
  }
};
}  // namespace DiFfRG
using DiFfRG::Z_kernel;
