#pragma once

// The special functions, under the names of scipy.special, C++17 and CUDA: see docs/special.md.
// Unlike the rest of inlace::math, on plain numbers they need the library and run only on the host,
// where a call takes microseconds.

#include <initializer_list>
#include <map>
#include <string_view>

#include "inlace/math/complex.hpp"
#include "inlace/math/functions.hpp"

namespace inlace::math {

namespace detail {
/// The operation of that name from the operation table, in f64.
double evaluate(std::string_view operation, std::initializer_list<double> operands);
/// The name of each special function, and how many operands it takes.
const std::map<std::string_view, std::size_t>& special_functions();

template <class... Operands>
auto special(std::string_view name, Operands... operands) {
  if constexpr (SomeTraced<Operands...>) {
    return Real(apply(name, {Real(operands)...}));
  } else {
    return static_cast<Floating<Operands...>>(evaluate(name, {static_cast<double>(operands)...}));
  }
}
}  // namespace detail

#define INLACE_SPECIAL(arity, name)                                          \
  template <Scalar... Operands>                                              \
  requires(sizeof...(Operands) == (arity)) auto name(Operands... operands) { \
    return detail::special(#name, operands...);                              \
  }

// clang-format off
// Bessel functions. The order comes first.
INLACE_SPECIAL(1, j0) INLACE_SPECIAL(1, j1) INLACE_SPECIAL(1, y0) INLACE_SPECIAL(1, y1)
INLACE_SPECIAL(1, i0) INLACE_SPECIAL(1, i1) INLACE_SPECIAL(1, i0e) INLACE_SPECIAL(1, i1e)
INLACE_SPECIAL(1, k0) INLACE_SPECIAL(1, k1) INLACE_SPECIAL(1, k0e) INLACE_SPECIAL(1, k1e)
INLACE_SPECIAL(1, cyl_bessel_i0) INLACE_SPECIAL(1, cyl_bessel_i1) INLACE_SPECIAL(2, jv)
INLACE_SPECIAL(2, yv) INLACE_SPECIAL(2, iv) INLACE_SPECIAL(2, kv) INLACE_SPECIAL(2, ive)
INLACE_SPECIAL(2, kve) INLACE_SPECIAL(2, jn) INLACE_SPECIAL(2, yn) INLACE_SPECIAL(2, kn)
INLACE_SPECIAL(2, cyl_bessel_j) INLACE_SPECIAL(2, cyl_neumann) INLACE_SPECIAL(2, cyl_bessel_i)
INLACE_SPECIAL(2, cyl_bessel_k) INLACE_SPECIAL(2, spherical_jn) INLACE_SPECIAL(2, spherical_yn)
INLACE_SPECIAL(2, spherical_in) INLACE_SPECIAL(2, spherical_kn) INLACE_SPECIAL(2, sph_bessel)
INLACE_SPECIAL(2, sph_neumann)
// Airy functions, and their derivatives.
INLACE_SPECIAL(1, airy_ai) INLACE_SPECIAL(1, airy_aip) INLACE_SPECIAL(1, airy_bi)
INLACE_SPECIAL(1, airy_bip)
// Relatives of the error function.
INLACE_SPECIAL(1, erfcx) INLACE_SPECIAL(1, erfi) INLACE_SPECIAL(1, dawsn) INLACE_SPECIAL(1, erfinv)
INLACE_SPECIAL(1, erfcinv) INLACE_SPECIAL(1, ndtr) INLACE_SPECIAL(1, log_ndtr)
INLACE_SPECIAL(1, ndtri) INLACE_SPECIAL(1, normcdf) INLACE_SPECIAL(1, normcdfinv)
INLACE_SPECIAL(2, wofz_re) INLACE_SPECIAL(2, wofz_im) INLACE_SPECIAL(3, voigt_profile)
// Relatives of the gamma function.
INLACE_SPECIAL(1, digamma) INLACE_SPECIAL(2, polygamma) INLACE_SPECIAL(2, beta)
INLACE_SPECIAL(2, betaln) INLACE_SPECIAL(2, gammainc) INLACE_SPECIAL(2, gammaincc)
INLACE_SPECIAL(2, gamma_density) INLACE_SPECIAL(2, stdtr) INLACE_SPECIAL(3, betainc)
INLACE_SPECIAL(3, betaincc) INLACE_SPECIAL(3, beta_density)
// Exponential and elliptic integrals.
INLACE_SPECIAL(1, exp1) INLACE_SPECIAL(1, expi) INLACE_SPECIAL(1, expint) INLACE_SPECIAL(1, sinint)
INLACE_SPECIAL(1, cosint) INLACE_SPECIAL(1, ellipk) INLACE_SPECIAL(1, ellipe)
INLACE_SPECIAL(1, ellipkm1) INLACE_SPECIAL(1, ellipem1) INLACE_SPECIAL(1, comp_ellint_1)
INLACE_SPECIAL(1, comp_ellint_2) INLACE_SPECIAL(2, expn)
// Lambert's W, zeta functions and the dilogarithm.
INLACE_SPECIAL(1, lambertw) INLACE_SPECIAL(1, lambertwm1) INLACE_SPECIAL(1, zeta)
INLACE_SPECIAL(1, riemann_zeta) INLACE_SPECIAL(1, spence) INLACE_SPECIAL(2, hurwitz_zeta)
// Orthogonal polynomials.
INLACE_SPECIAL(2, eval_legendre) INLACE_SPECIAL(2, eval_chebyt) INLACE_SPECIAL(2, eval_chebyu)
INLACE_SPECIAL(2, eval_hermite) INLACE_SPECIAL(2, eval_hermitenorm) INLACE_SPECIAL(2, eval_laguerre)
INLACE_SPECIAL(2, legendre) INLACE_SPECIAL(2, hermite) INLACE_SPECIAL(2, laguerre)
INLACE_SPECIAL(3, eval_gegenbauer) INLACE_SPECIAL(3, eval_genlaguerre) INLACE_SPECIAL(3, lpmv)
INLACE_SPECIAL(3, assoc_laguerre) INLACE_SPECIAL(3, assoc_legendre) INLACE_SPECIAL(3, sph_legendre)
INLACE_SPECIAL(4, eval_jacobi)
// clang-format on
#undef INLACE_SPECIAL

    /// The Faddeeva function, exp(-z^2) erfc(-iz).
    template <class T>
    Complex<T> wofz(Complex<T> z) {
  return {math::wofz_re(z.re, z.im), math::wofz_im(z.re, z.im)};
}

}  // namespace inlace::math
