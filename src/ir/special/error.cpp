// The relatives of the error function.

#include <cmath>

#include "ir/special/coefficients.hpp"
#include "ir/special/rows.hpp"

namespace inlace::ir::special {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::sqrt2;

Real scaled_erfc(Real x, Precision precision) {
  const Real size = folded(x);
  const Real right = erfcx_all(4 / (size + 4), precision) / (size + 0.5);
  return select(x < 0, 2 * exp_of_square(x, 1) - right, right);
}

Real log_of_normal(Real x, Precision precision) {
  const Real tail = scaled_erfc(folded(x) / sqrt2, precision) / 2;
  return select(x < 0, log(tail) - 0.5 * x * x, log1p(-tail * exp(-0.5 * x * x)));
}

/// erfinv(y), given w = -log(1 - y^2), which the caller can compute without cancelling.
Real inverse_erf(Real y, Real w, Precision precision) {
  const Real far = select(log(w) < erfinv_far.high, erfinv_far(log(w), precision),
                          select(isinf(w), 1.0, erfinv_farthest(log(w), precision)));
  return select(w < erfinv_near.high, y * erfinv_near(w, precision), copysign(sqrt(w) * far, y));
}

Real inverse_of_erf(Real y, Precision precision) {
  return inverse_erf(y, -log((1 - y) * (1 + y)), precision);
}

Real inverse_of_erfc(Real q, Precision precision) {
  return inverse_erf(1 - q, -log(q * (2 - q)), precision);
}

/// The trapezoidal rule for w's integral, with the correction for its pole: M. Al Azah and S. N.
/// Chandler-Wilde, SIAM J. Numer. Anal. 59 (2021) 2346. Each part keeps its relative accuracy.
Complex upper_faddeeva(Real x, Real y, Precision precision) {
  const double step = by(precision, 0.75, 0.5);
  // Of the two grids it takes the one whose nodes are further from x.
  const Real place = x / step - rint(x / step);
  const Bool at_midpoints = fabs(place) < 0.25;
  const Real radius2 = x * x + y * y;
  Real sum = 0;
  Real moment = 0;
  for (int k = by(precision, 6, 13); k >= 0; --k) {
    const auto of_node = [&](auto function) {
      return select(at_midpoints, function((k + 0.5) * step), function(k * step));
    };
    const Real t = of_node([](double node) { return node; });
    const Real weight =
        of_node([](double node) { return node == 0 ? 0.5 : std::exp(-node * node); });
    const Real term = weight / ((square(x - t) + y * y) * (square(x + t) + y * y));
    sum += term;
    moment += term * (t * t);
  }
  const Complex rule =
      2 * step / pi * Complex(y * (radius2 * sum + moment), x * (radius2 * sum - moment));

  const Complex turn =
      polar(select(at_midpoints, 1.0, -1.0) * exp(2 * pi / step * y), -2 * pi * place);
  const Complex pole = polar(2 * exp_of_square(x, -1) * exp(y * y), -2 * x * y) / (1 + turn);
  const Complex near = select(y < pi / step && fabs(x) < 28, rule + pole, rule);
  const Complex far = select(isinf(x) || isinf(y), Complex(0, 0), inv_sqrtpi / Complex(y, -x));
  return select(radius2 > by(precision, 1e8, 1e17), far, near);
}

template <bool IsImaginary>
Real faddeeva(Real x, Real y, Precision precision) {
  const Complex upper = upper_faddeeva(x, folded(y), precision);
  const Real size = 2 * exp((y - x) * (y + x));
  const Complex lower = select(size == 0, Complex(0, 0), polar(size, -2 * x * y)) - conj(upper);
  const Complex w = select(y < 0, lower, upper);
  return IsImaginary ? select(x == 0 && isinf(size), x, w.im) : w.re;
}

Real dawson(Real x, Precision precision) {
  return upper_faddeeva(x, 0, precision).im / (2 * inv_sqrtpi);
}

Real imaginary_erf(Real x, Precision precision) {
  return odd_in(x, times_exp(2 * inv_sqrtpi * dawson(folded(x), precision), x * x));
}

Real voigt(Real x, Real sigma, Real gamma) {
  const Real width = sqrt2 * sigma;
  const Real cauchy = select(x == 0 && gamma == 0, infinity, gamma / pi / (x * x + gamma * gamma));
  return select(sigma == 0, cauchy, inv_sqrtpi * wofz_re(x / width, gamma / width) / width);
}

/// For a function that changes as exp(x^2) does.
double gaussian_unit(Ranges x) { return 0.5 / std::max(1.0, x.a.range.largest()); }

bounds::Bound voigt_rule(Ranges x) {
  if (x.b.range.low < 0) return bounds::opaque_like(x.a + x.b);
  const double width = std::max(1.0, x.b.range.low);
  const bool has_peak = x.a.range.smallest() < 6 * width;
  return bounds::shaped(
      x, {.turns = {0}, .unit = has_peak ? width / 2 : infinity, .core = width, .along = 0});
}

}  // namespace

// clang-format off
std::vector<Operation> error_functions() {
  using bounds::shaped;
  return {
    computed<scaled_erfc>("erfcx").slopes([](Real x, Real) { return call("erfcx_slope", x); })
        .bound([](Ranges x) {
      return shaped(x, {.unit = x.a.range.low < 0 ? gaussian_unit(x) : infinity, .core = 1});
    }),
    computed<log_of_normal>("log_ndtr")
        .slopes([](Real x, Real) { return sqrt2 * inv_sqrtpi / erfcx(-x / sqrt2); })
        .bound([](Ranges x) {
      return shaped(x, {.unit = x.a.range.high > -1 ? 0.5 : infinity, .core = 1});
    }),
    computed<inverse_of_erf>("erfinv")
        .slopes([](Real, Real y) { return exp(y * y) / (2 * inv_sqrtpi); })
        .bound([](Ranges x) { return shaped(x, {.low = -1, .high = 1, .singular = {-1, 1}}); }),
    computed<inverse_of_erfc>("erfcinv")
        .slopes([](Real, Real y) { return -exp(y * y) / (2 * inv_sqrtpi); })
        .bound([](Ranges x) { return shaped(x, {.low = 0, .high = 2, .singular = {0, 2}}); }),
    computed<dawson>("dawsn").slopes([](Real x, Real) { return call("dawsn_slope", x); })
        .bound([](Ranges x) {
      constexpr double crest = 0.9241388730045918;
      return shaped(x, {.turns = {-crest, crest}, .core = 0.25});
    }),
    computed<imaginary_erf>("erfi").slopes([](Real x, Real) { return 2 * inv_sqrtpi * exp(x * x); })
        .bound([](Ranges x) { return shaped(x, {.unit = gaussian_unit(x)}); }),
    // By the Cauchy-Riemann equations, the slopes by x give those by y.
    computed<faddeeva<false>>("wofz_re").cost(with_loops / 2).slopes([](Real x, Real y, Real) {
      return Slopes{call("wofz_re_slope", x, y), -call("wofz_im_slope", x, y)};
    }).bound(voigt_rule),
    computed<faddeeva<true>>("wofz_im").cost(with_loops / 2).slopes([](Real x, Real y, Real) {
      return Slopes{call("wofz_im_slope", x, y), call("wofz_re_slope", x, y)};
    }),
    slope_of<scaled_erfc, 0>("erfcx_slope"),
    slope_of<dawson, 0>("dawsn_slope"),
    slope_of<faddeeva<false>, 0>("wofz_re_slope"),
    slope_of<faddeeva<true>, 0>("wofz_im_slope"),
    defined("voigt_profile", [](Real x, Real sigma, Real gamma) { return voigt(x, sigma, gamma); }),
    defined("ndtr", [](Real x) { return erfc(x * -std::sqrt(0.5)) / 2; }),
    defined("ndtri", [](Real p) { return 0 - sqrt2 * erfcinv(2 * p); }),
    defined("normcdf", [](Real x) { return ndtr(x); }),
    defined("normcdfinv", [](Real p) { return ndtri(p); }),
  };
}
// clang-format on

}  // namespace inlace::ir::special
