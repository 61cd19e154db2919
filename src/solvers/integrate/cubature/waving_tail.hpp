#pragma once

// A tail that converges by oscillating, like sin(x) / x. For any weights g that add up to 1, and
// any step h, the integral of f from L to infinity is
//
//   sum of g[j] (integral of f from L to L + j h)  +  integral from L of sum of g[j] f(x + j h),
//
// provided that f falls to 0. With the weights of a low-pass filter, the last integrand is the
// local mean of f, without its waves, and so a power law or nothing. A poor filter costs accuracy,
// which shows, and never gives another value.

#include <memory>

#include "solvers/integrate/cubature/singular_end.hpp"

namespace inlace::integration {

/// In place of a ladder from `from` to an infinite end, which is erratic. Null unless the integrand
/// has waves there whose phases go like one power of x, and whose height falls to 0, about a mean
/// that has an integral.
std::shared_ptr<const SingularEnd> filter_waves(Probe& probe, const Goal& goal, double from,
                                                const SingularEnd& ladder);

}  // namespace inlace::integration
