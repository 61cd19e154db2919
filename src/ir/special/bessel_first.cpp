// The Bessel functions of orders 0 and 1, without loops.

#include "ir/special/bessel.hpp"
#include "ir/special/coefficients.hpp"
#include "ir/special/rows.hpp"

namespace inlace::ir::special {
namespace {

/// J_n + i Y_n from 4 on. Subtracting the phase from x would round it, so its sine and cosine turn.
Complex far_hankel(int n, Real x, Precision precision) {
  const Real inverse = 1 / x;
  const Complex amplitude((n == 0 ? p0_far : p1_far)(inverse * inverse, precision),
                          (n == 0 ? q0_far : q1_far)(inverse * inverse, precision) * inverse);
  const Real finite = select(isinf(x), 0.0, x);
  const Real sum = cos(finite) + sin(finite);
  const Real difference = sin(finite) - cos(finite);
  const Complex phase = n == 0 ? Complex(sum, difference) : Complex(difference, -sum);
  return amplitude * phase * (std::numbers::inv_sqrtpi / sqrt(x));
}

Real near_j(int n, Real x, Precision precision) {
  const Real even = 1 + x * x * (n == 0 ? j0_near : j1_near)(x * x, precision);
  return n == 0 ? even : x / 2 * even;
}

Real near_i(int n, Real x, int degree) {
  const Real even = power_series(x * x / 4, degree, [&](double k) { return 1 / (k * (k + n)); });
  return n == 0 ? even : x / 2 * even;
}

Real log_of_half(Real x) { return log(x) - std::numbers::ln2; }

}  // namespace

Real first_j(int n, Real x, Precision precision) {
  const Real far = far_hankel(n, fabs(x), precision).re;
  return select(fabs(x) < 4, near_j(n, x, precision), n == 0 ? far : odd_in(x, far));
}

Real first_y(int n, Real x, Precision precision) {
  const Real logarithmic = log_of_half(x) * near_j(n, x, precision);
  const Real near = n == 0 ? 2 / pi * logarithmic + y0_near(x * x, precision)
                           : 2 / pi * (logarithmic - 1 / x) + x * y1_near(x * x, precision);
  return select(x < 4, select(x == 0, -infinity, near), far_hankel(n, x, precision).im);
}

Real first_i(int n, Real x, Scaling scaling, Precision precision) {
  const Real size = fabs(x);
  Real near = near_i(n, x, by(precision, 13, 21));
  Real far = (n == 0 ? i0_far : i1_far)(1 / size, precision) / sqrt(size);
  if (scaling == Scaling::scaled) {
    near *= exp(-size);
  } else {
    far = times_exp(far, size);
  }
  return select(size < 8, near, n == 0 ? far : odd_in(x, far));
}

Real first_k(int n, Real x, Scaling scaling, Precision precision) {
  const Real logarithmic = log_of_half(x) * near_i(n, x, by(precision, 6, 11));
  Real near = n == 0 ? k0_near(x * x, precision) - logarithmic
                     : x * k1_near(x * x, precision) + logarithmic + 1 / x;
  Real far = (n == 0 ? k0_far : k1_far)(1 / x, precision) / sqrt(x);
  if (scaling == Scaling::scaled) {
    near *= exp(x);
  } else {
    far *= exp(-x);
  }
  return select(x < 2, select(x == 0, infinity, near), far);
}

namespace {

template <int N>
Real j_n(Real x, Precision precision) {
  return first_j(N, x, precision);
}
template <int N>
Real y_n(Real x, Precision precision) {
  return first_y(N, x, precision);
}
template <int N, Scaling S = Scaling::plain>
Real i_n(Real x, Precision precision) {
  return first_i(N, x, S, precision);
}
template <int N, Scaling S = Scaling::plain>
Real k_n(Real x, Precision precision) {
  return first_k(N, x, S, precision);
}

}  // namespace

// clang-format off
std::vector<Operation> bessel_functions_of_orders_0_and_1() {
  using enum Scaling;
  using bounds::shaped;
  const auto decays = [](Ranges x) { return shaped(x, {.low = 0, .singular = {0}, .unit = 1}); };
  const auto levels = [](Ranges x) { return shaped(x, {.low = 0, .singular = {0}}); };
  return {
    computed<j_n<0>>("j0").slopes([](Real x, Real) { return -j1(x); })
        .bound([](Ranges x) { return cylinder_wave(x, 0, true); }),
    computed<j_n<1>>("j1").slopes([](Real x, Real) { return call("j1_slope", x); })
        .bound([](Ranges x) { return cylinder_wave(x, 1, true); }),
    computed<y_n<0>>("y0").slopes([](Real x, Real) { return -y1(x); })
        .bound([](Ranges x) { return cylinder_wave(x, 0, false); }),
    computed<y_n<1>>("y1").slopes([](Real x, Real y) { return y0(x) - y / x; })
        .bound([](Ranges x) { return cylinder_wave(x, 1, false); }),
    computed<i_n<0>>("i0").slopes([](Real x, Real) { return i1(x); })
        .bound(bounds::even_exponential),
    computed<i_n<1>>("i1").slopes([](Real x, Real) { return call("i1_slope", x); })
        .bound(bounds::exponential),
    computed<i_n<0, scaled>>("i0e").slopes([](Real x, Real) { return call("i0e_slope", x); })
        .bound([](Ranges x) { return shaped(x, {.turns = {0}, .singular = {0}, .core = 1}); }),
    computed<i_n<1, scaled>>("i1e").slopes([](Real x, Real) { return call("i1e_slope", x); })
        .bound([](Ranges x) {
      constexpr double crest = 1.5451272579925427;
      return shaped(x, {.turns = {-crest, crest}, .singular = {0}, .core = 1});
    }),
    computed<k_n<0>>("k0").slopes([](Real x, Real) { return -k1(x); }).bound(decays),
    computed<k_n<1>>("k1").slopes([](Real x, Real y) { return -k0(x) - y / x; }).bound(decays),
    computed<k_n<0, scaled>>("k0e").slopes([](Real x, Real) { return call("k0e_slope", x); })
        .bound(levels),
    computed<k_n<1, scaled>>("k1e").slopes([](Real x, Real) { return call("k1e_slope", x); })
        .bound(levels),
    slope_of<j_n<1>, 0>("j1_slope"),
    slope_of<i_n<1>, 0>("i1_slope"),
    slope_of<i_n<0, scaled>, 0>("i0e_slope"),
    slope_of<i_n<1, scaled>, 0>("i1e_slope"),
    slope_of<k_n<0, scaled>, 0>("k0e_slope"),
    slope_of<k_n<1, scaled>, 0>("k1e_slope"),
    defined("cyl_bessel_i0", [](Real x) { return i0(x); }),
    defined("cyl_bessel_i1", [](Real x) { return i1(x); }),
  };
}
// clang-format on

}  // namespace inlace::ir::special
