#pragma once

// Functions written in terms of simpler operations, for the CPU. Inline, exp runs several times
// faster than a call into a vector library, which spills every register. The hyperbolic functions
// and log1p are here because SLEEF's overflow before their results do.

#include "inlace/device.hpp"
#include "inlace/math/traced.hpp"

namespace inlace::ir::expansions {

using math::Real;

struct Setting {
  Precision precision;
  bool fast;
  /// It takes a number apart, or scales it by a power of two, in one instruction.
  bool has_avx512;
};

Real exp(Real x, const Setting& setting);
/// If `fast`, it may flush subnormal results to zero and overflow a factor of sqrt(2) early.
Real exp2(Real x, const Setting& setting);
Real normal_exp2(Real x, const Setting& setting);
Real log(Real x, const Setting& setting);
Real normal_log(Real x, const Setting& setting);
Real log1p(Real x, const Setting& setting);
/// If `fast`, it refines the hardware's estimate, where there is one.
Real rsqrt(Real x, const Setting& setting);
Real normal_rsqrt(Real x, const Setting& setting);
/// In f64, and for large arguments, these two are left to SLEEF.
Real sin(Real x, const Setting& setting);
Real cos(Real x, const Setting& setting);
Real sinh(Real x, const Setting& setting);
Real cosh(Real x, const Setting& setting);
/// In f32 it is left to SLEEF.
Real tanh(Real x, const Setting& setting);
Real asinh(Real x, const Setting& setting);
Real acosh(Real x, const Setting& setting);
Real min(Real a, Real b);
Real max(Real a, Real b);
Real ldexp(Real x, Real exponent, const Setting& setting);

/// SLEEF 3.5 gives inf for a double within 2e-6 of the largest, so the C library checks each inf.
Real pow(Real x, Real exponent, const Setting& setting);
/// glibc 2.36 can give a zero the wrong sign when the divisor is subnormal.
Real remainder(Real x, Real divisor);

}  // namespace inlace::ir::expansions
