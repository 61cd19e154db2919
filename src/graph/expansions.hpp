#pragma once

// Functions written in terms of simpler operations, for the CPU. Inline, exp runs several times
// faster than a call into a vector library, which spills every register. The hyperbolic functions
// and log1p are here because SLEEF's overflow before their results do.

#include "inlace/device.hpp"
#include "inlace/math/traced.hpp"

namespace inlace::graph::expansions {

using math::Real;

Real exp(Real x, Precision precision);
Real exp2(Real x, Precision precision);
Real log(Real x, Precision precision);
Real normal_log(Real x, Precision precision);
Real log1p(Real x, Precision precision);
Real rsqrt(Real x, Precision precision);
Real sinh(Real x, Precision precision);
Real cosh(Real x, Precision precision);
/// In f32 it is left to SLEEF.
Real tanh(Real x, Precision precision);
Real asinh(Real x, Precision precision);
Real acosh(Real x, Precision precision);
Real min(Real a, Real b);
Real max(Real a, Real b);
Real ldexp(Real x, Real exponent, Precision precision);

/// SLEEF 3.5 gives inf for a double within 2e-6 of the largest, so the C library checks each inf.
Real pow(Real x, Real exponent, Precision precision);
/// glibc 2.36 can give a zero the wrong sign when the divisor is subnormal.
Real remainder(Real x, Real divisor);

/// Flushes results below the normal range to zero, and overflows a factor of sqrt(2) early.
Real fast_exp2(Real x, Precision precision);
/// For f32: the hardware's estimate and one Newton step.
Real fast_rsqrt(Real x);

/// The slope of lgamma, on every back end.
Real digamma(Real x);

}  // namespace inlace::graph::expansions
