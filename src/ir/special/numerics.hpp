#pragma once

// What the special functions are written with.

#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "inlace/device.hpp"
#include "inlace/math.hpp"
#include "inlace/math/complex.hpp"

namespace inlace::ir::special {

using math::Bool;
using math::Real;
using Complex = math::Complex<Real>;

template <class T>
constexpr T by(Precision precision, T in_f32, T in_f64) {
  return precision == Precision::f32 ? in_f32 : in_f64;
}

/// A function that would take more turns than this gives NaN.
inline constexpr double most_turns = 1e5;

std::optional<double> literal_of(Real x);

using Variables = std::initializer_list<Real*>;

/// A loop of the graph, which turns if `is_needed` and until `step(k)` gives false, for k = 1, 2...
/// The step may assign to the variables. The interpreter computes both sides of a select, and so
/// does a kernel with what it hoists: `is_needed` keeps them out of a loop that does not count.
void iterate(Bool is_needed, Variables variables, const std::function<Bool(Real k)>& step);
/// The same for k from 1 to a whole `count`. A short loop of known length is unrolled.
void repeat(Real count, Variables variables, const std::function<void(Real k)>& step);

/// The terms of 1 / (b0 + a1 / (b1 + a2 / (b2 + ...))).
struct Link {
  Real a;
  Real b;
};
/// Until it has converged, or else NaN.
Real continued_fraction(Bool is_needed, Real b0, const std::function<Link(Real k)>& link,
                        Precision precision);

/// From the constant term up.
Real polynomial(Real x, std::span<const double> coefficients);
/// 1 + ratio(1) x + ratio(1) ratio(2) x^2 + ..., up to that degree.
Real power_series(Real x, int degree, const std::function<double(double k)>& ratio);

struct Chebyshev {
  /// With as many terms as the precision needs.
  Real operator()(Real x, Precision precision) const;

  double low;
  double high;
  std::span<const double> terms;
};

/// B2, B4, ... B20.
inline constexpr std::array bernoulli{1. / 6,       -1. / 30,      1. / 42, -1. / 30,
                                      5. / 66,      -691. / 2730,  7. / 6,  -3617. / 510,
                                      43867. / 798, -174611. / 330};

/// Unlike fabs, it has the slope 1 at 0, so that f(|x|) keeps its higher derivatives there.
inline Real folded(Real x) { return select(x < 0, -x, x); }
/// The value of an odd function, given that at folded(x).
inline Real odd_in(Real x, Real value) { return select(x < 0, -value, value); }
/// (-1)^n, and NaN unless n is whole.
Real parity(Real n);
/// n if it is one of 0, 1, 2... and else NaN. It has no slope.
Real natural(Real n);
/// sin(pi x) and cos(pi x), with exact zeros.
Real sin_pi(Real x);
Real cos_pi(Real x);
/// factor * exp(x), also where exp(x) alone would overflow.
Real times_exp(Real factor, Real x);
/// exp(x^2) or exp(-x^2), without the error of the rounded square.
Real exp_of_square(Real x, double sign);

}  // namespace inlace::ir::special
