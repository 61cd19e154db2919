#include "solvers/gbis/descreening.hpp"

#include <algorithm>
#include <vector>

#include "solvers/gbis/gbn2.hpp"

#include "solvers/gbis/normal_range.hpp"

namespace inlace::gbis {
namespace {

using math::Bool;
using math::Real;
using math::square;

/// A series takes over where one of r and s is this many times the other.
constexpr double series_ratio = 4;
/// NAMD's five terms are part of its model, and leave 1e-6 of H: as good as float gets otherwise.
constexpr int namd_terms = 5;

/// A kernel keeps only the half that it uses.
struct Integral {
  Real value;
  Real slope;  ///< over r
};

Integral select(Bool condition, const Integral& a, const Integral& b) {
  return {math::select(condition, a.value, b.value), math::select(condition, a.slope, b.slope)};
}

struct Distance {
  explicit Distance(Real r2) : r2(r2), inverse(normal_rsqrt(r2)), r(r2 * inverse) {}

  Real r2;
  Real inverse;
  Real r;
};

/// gbn2 gives sulphur a negative s, of which Amber takes those five terms at any distance.
bool has_short_series(Model model) { return model == Model::namd || model == Model::gbn2; }

/// Of a series that is to be good to the last digit.
int terms_for(Precision precision) { return precision == Precision::f32 ? namd_terms : 9; }

/// Shortens a series for x from 0 to `end`: each last term gives way to the lower ones of the
/// Chebyshev polynomial that has it.
void economize(std::vector<long double>& series, std::size_t terms, double end) {
  for (; series.size() > terms; series.pop_back()) {
    const std::size_t n = series.size() - 1;
    long double term = series[n];
    for (std::size_t k = n; k > 0; --k) {
      term *= -end * (k * (2 * k - 1)) / (2.0L * (n + k - 1) * (n - k + 1));
      series[k - 1] -= term;
    }
  }
}

/// coefficient(1) + coefficient(2) x + ..., for x up to a sixteenth. NAMD's terms are just the
/// first; any more are economized, so that nine do the work of thirteen.
template <class Coefficient>
Real polynomial(Real x, int terms, Coefficient coefficient) {
  std::vector<long double> series(terms == namd_terms ? terms : 2 * terms);
  for (std::size_t n = 0; n < series.size(); ++n) series[n] = coefficient(n + 1);
  economize(series, terms, 1 / square(series_ratio));
  Real sum = static_cast<double>(series.back());
  for (int n = terms - 2; n >= 0; --n) sum = sum * x + static_cast<double>(series[n]);
  return sum;
}

/// A whole ball, as a series in (s/r)^2. In float the closed form has no digits left at 100 Å.
Integral whole_ball(Real inverse_r2, Real s, int terms) {
  const Real x = square(s) * inverse_r2;
  const Real leading = s * x;
  const auto of_value = [](double n) { return n / (2 * n + 1); };
  const auto of_slope = [](double n) { return -n * (2 * n + 2) / (2 * n + 1); };
  return {leading * inverse_r2 * polynomial(x, terms, of_value),
          leading * square(inverse_r2) * polynomial(x, terms, of_slope)};
}

/// atanh(z) / z - 1, for z up to a quarter.
Real atanh_excess(Real z2, int terms) {
  return z2 * polynomial(z2, terms, [](double n) { return 1 / (2 * n + 1); });
}

/// The closed form, between the distances L and U at which a sphere around the screened atom cuts
/// or touches the ball.
Integral slice(const Distance& distance, Real s, Real lower, Real upper) {
  const Real inverse_product = 1 / (lower * upper);
  const Real inverse_lower = upper * inverse_product;
  const Real inverse_upper = lower * inverse_product;
  const Real gap = inverse_lower - inverse_upper;
  const Real squares = gap * (inverse_lower + inverse_upper);
  const Real logarithm = 2 * log(upper * inverse_lower);
  const Real scale = 0.125 * distance.inverse;
  return {0.5 * gap - scale * (logarithm + (distance.r2 - square(s)) * squares),
          scale * square(distance.inverse) * (logarithm - (distance.r2 + square(s)) * squares)};
}

/// slice() of a ball beyond 4s, up to the reach. A third of all pairs have one, so it does without
/// the logarithm: log(U / L) = 2 atanh(z) for z = (U - L) / (U + L).
Integral cut_ball(const Distance& distance, Real s, Real reach, int terms) {
  const Real lower = distance.r - s;
  const Real inverse_product = 1 / (lower * (reach + lower));
  const Real z = (reach - lower) * (lower * inverse_product);
  const Real inverse_mean = 0.5 * ((reach + lower) * inverse_product + 1 / reach);
  const Real logarithm = 1 + atanh_excess(square(z), terms);
  const Real scale = 0.5 * z * distance.inverse;
  return {z * inverse_mean - scale * (logarithm + (distance.r2 - square(s)) * square(inverse_mean)),
          scale * square(distance.inverse) *
              (logarithm - (distance.r2 + square(s)) * square(inverse_mean))};
}

/// The whole spheres from p to `lower`, which a ball holds if it has swallowed the screened atom.
/// They add nothing to the slope, since the slice above them loses what they gain.
Real enclosed_spheres(Real p, Real lower) { return (lower - p) / (p * lower); }

/// A ball that is apart from the screened atom, overlaps it, holds it, or lies inside it.
Integral close_ball(const Distance& distance, Real p, Real s) {
  const Real lower = max(p, fabs(distance.r - s));
  const Real upper = distance.r + s;
  Integral h = slice(distance, s, lower, upper);
  h.value += math::select(s - distance.r > p, enclosed_spheres(p, lower), 0);
  return select(upper <= lower, {0, 0}, h);
}

/// close_ball() for r < s / 4, where slice() would lose digits as 1 / r^2. Its limits are written
/// as middle * (1 -+ z), so that log(U / L) = 2 atanh(z) and the large parts cancel on paper.
Integral concentric_ball(Real r2, Real p, Real s, int terms) {
  // Coincident atoms take the limit, and the cube of 1 / r still fits a float.
  const Distance distance(r2 + 1e-24);
  const Real lower_offset = clamp(p - s, -distance.r, distance.r);
  const Real middle_offset = 0.5 * (distance.r + lower_offset);
  const Real middle = s + middle_offset;
  const Real z = 0.5 * (distance.r - lower_offset) / middle;
  const Real z2 = square(z);
  const Real excess = atanh_excess(z2, terms);

  // The harmonic mean of the limits, and 1 - (s / mean)^2.
  const Real mean_offset = middle_offset - middle * z2;
  const Real inverse_mean = 1 / (s + mean_offset);
  const Real shortfall = mean_offset * inverse_mean * (1 + s * inverse_mean);
  const Real r2_over_mean2 = distance.r2 * square(inverse_mean);

  const Real scale = 0.5 * z * distance.inverse;
  return {z * inverse_mean - scale * (excess + shortfall + r2_over_mean2) +
              enclosed_spheres(p, max(p, s - distance.r)),
          scale * square(distance.inverse) * (excess + shortfall - r2_over_mean2)};
}

/// A ball beyond 4s: within reach, cut by it, or out of it.
Integral distant_ball(const Descreening& form, const Distance& distance, Real s) {
  const int terms = has_short_series(form.model) ? namd_terms : terms_for(form.precision);
  // Without a reach a distant ball needs no root, and on the CPU that costs more than a division.
  const bool divides = form.is_on_cpu && form.precision == Precision::f64 && !form.reach;
  const Integral whole = whole_ball(divides ? 1 / distance.r2 : square(distance.inverse), s, terms);
  if (!form.reach) return whole;

  const Real reach = *form.reach;
  const Integral cut = cut_ball(distance, s, reach, terms_for(form.precision));
  const Real end = form.model == Model::gbn2 ? reach + min(s, 0) : reach;
  return select(fabs(reach - distance.r) <= s, cut, select(distance.r > end, {0, 0}, whole));
}

Bool is_beyond_4s(Real r2, Real s) { return r2 / square(series_ratio) > square(s); }

/// NAMD uses its series even on a ball that overlaps the screened atom.
Bool is_distant(Model model, const Distance& distance, Real p, Real s) {
  if (model == Model::namd) return is_beyond_4s(distance.r2, s);
  // Nearer than a negative s the series would grow without bound, and close_ball() gives nothing.
  if (model == Model::gbn2) return is_beyond_4s(distance.r2, max(s, -s / series_ratio));
  return is_beyond_4s(distance.r2, s) && distance.r - s > p;
}

/// If this holds for both atoms of a pair, each is distant from the other: r > 4s and r > 4p / 3
/// give r > p + s.
Bool is_clear_of(Model model, Real r2, const Ball& ball) {
  if (has_short_series(model)) return is_beyond_4s(r2, ball.s);
  return r2 > square(series_ratio * max(ball.s, ball.p / (series_ratio - 1)));
}

Integral descreen(const Descreening& form, Real r2, const Ball& screened, const Ball& screening) {
  const Distance distance(r2);
  const Real p = screened.p;
  const Real s = screening.s;
  const Integral distant = distant_ball(form, distance, s);
  const Real s2 = form.model == Model::gbn2 ? s * fabs(s) : square(s);
  const Integral close =
      select(r2 * square(series_ratio) <= s2, concentric_ball(r2, p, s, terms_for(form.precision)),
             close_ball(distance, p, s));
  const Integral either = select(is_distant(form.model, distance, p, s), distant, close);

  // This test changes no value. It is the same for both atoms of a pair and nearly always holds, so
  // that one branch skips all the close work of both.
  const Bool are_clear =
      is_clear_of(form.model, r2, screened) && is_clear_of(form.model, r2, screening);
  const Integral ball = select(are_clear, distant, either);
  if (form.model != Model::gbn2) return ball;

  const Radial neck = neck_integral(r2, form.neck_peak(neck_place(p, screening.p)));
  const Integral added = select(has_neck(r2, p, screening.p), {neck.value, neck.slope}, {0, 0});
  return {ball.value + added.value, ball.slope + added.slope};
}

}  // namespace

Real Descreening::integral(Real r2, const Ball& screened, const Ball& screening) const {
  return descreen(*this, r2, screened, screening).value;
}

Real Descreening::slope(Real r2, const Ball& screened, const Ball& screening) const {
  return descreen(*this, r2, screened, screening).slope;
}

double descreening_cutoff(const Conventions& conventions, double largest_screening_radius) {
  const double s = largest_screening_radius;
  // A close ball ignores the reach, and one at exactly 4s is still close.
  const double last_close = series_ratio * s * (1 + 1e-6);
  return std::min(conventions.alpha_cutoff,
                  std::max(conventions.descreening_reach + s, last_close));
}

}  // namespace inlace::gbis
