#pragma once

// What the Bessel functions of all orders share, also with the Airy functions.

#include "ir/bounds/bound.hpp"
#include "ir/special/numerics.hpp"

namespace inlace::ir::special {

/// Scaled, I is multiplied by exp(-|x|) and K by exp(x).
enum class Scaling { plain, scaled };

/// For n = 0 or 1.
Real first_j(int n, Real x, Precision precision);
Real first_y(int n, Real x, Precision precision);
Real first_i(int n, Real x, Scaling scaling, Precision precision);
Real first_k(int n, Real x, Scaling scaling, Precision precision);

/// For order >= 0 and x >= 0.
Real modified_i(Bool is_needed, Real order, Real x, Scaling scaling, Precision precision);

/// A function at the orders mu and mu + 1.
template <class T>
struct Neighbours {
  T lower;
  T upper;
};

/// The A of K(x) = sqrt(pi / 2x) exp(-x) A, for |mu| <= 1/2 and x from about 2 on.
Neighbours<Real> amplitudes_of_k(Bool is_needed, Real mu, Real x, Precision precision);
/// The same of J(x) + i Y(x) = sqrt(2 / pi x) exp(i (x - order pi/2 - pi/4)) A, from about 4 on.
Neighbours<Complex> amplitudes_of_hankel(Bool is_needed, Real mu, Real x, Precision precision);

/// The interval rule of J or Y, of an order that is not negative.
bounds::Bound cylinder_wave(const bounds::Operands& x, double order, bool is_bounded);

}  // namespace inlace::ir::special
