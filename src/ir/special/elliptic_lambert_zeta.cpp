// The complete elliptic integrals, Lambert's W, the zeta functions and the dilogarithm.

#include <cmath>

#include "ir/special/rows.hpp"

namespace inlace::ir::special {
namespace {

struct CompleteIntegrals {
  Real first;
  Real second;
};

/// By the arithmetic-geometric mean, DLMF 19.8.5 and 19.8.6, for p = 1 - m.
CompleteIntegrals complete_integrals(Real p, Precision precision) {
  Real a = 1;
  Real g = sqrt(p);
  Real weight = 1;
  Real sum = (1 + p) / 2;
  // The first turns are always made, for the sake of the derivatives at m = 0.
  iterate(p > 0, {&a, &g, &weight, &sum}, [&](Real k) {
    const Real c = (a - g) / 2;
    std::tie(a, g) = std::pair((a + g) / 2, sqrt(a) * sqrt(g));
    sum -= weight * c * c;
    weight *= 2;
    return k < 3 || c * c > epsilon_of(precision) * a * a;
  });
  const Real first = pi / (a + g);
  return {select(p == 0, infinity, select(p == infinity, 0.0, first)),
          select(p == 0, 1.0, select(p == infinity, p, first * sum))};
}

Real first_kind(Real p, Precision precision) { return complete_integrals(p, precision).first; }
Real second_kind(Real p, Precision precision) { return complete_integrals(p, precision).second; }

/// A guess, and two steps of the fourth-order method of F. N. Fritsch, R. E. Shafer and W. P.
/// Crowley, Comm. ACM 16 (1973) 123. At the branch point the series DLMF 4.13.6 is better alone.
template <bool IsPrincipal>
Real lambert(Real x, Precision precision) {
  constexpr long double inverse_e = 0.36787944117144232159552377016146087L;
  const double head = by<double>(precision, static_cast<float>(inverse_e), inverse_e);
  const Real distance = (x + head) + static_cast<double>(inverse_e - head);
  const Real root = sqrt(2 * std::numbers::e * max(distance, 0));
  const Real near = polynomial(IsPrincipal ? root : -root,
                               std::array{-1., 1., -1. / 3, 11. / 72, -43. / 540, 769. / 17280});
  const Real l = IsPrincipal ? log1p(x) : log(-x);
  Real w = select(x < -0.25, near,
                  IsPrincipal ? l * (1 - log1p(l) / (2 + l)) : l - log(-l) + log(-l) / l);
  for (int step = 0; step < 2; ++step) {
    const Real z = (IsPrincipal ? log(x / w) : l - log(-w)) - w;
    const Real q = 2 * (1 + w) * (1 + w + 2. / 3 * z);
    w += w * (z / (1 + w) * ((q - z) / (q - 2 * z)));
  }
  const Real ends =
      IsPrincipal ? select(fabs(x) < 1e-20 || x == infinity, x, w) : select(x == 0, -infinity, w);
  return select(x >= -head, select(root < by(precision, 0.1, 0.005), near, ends), NAN);
}

/// The sum of (q + k)^-s by Euler and Maclaurin, DLMF 25.11.5, given s - 1 as well.
Real zeta_sum(Real s, Real excess, Real q, Precision precision) {
  const int terms = by(precision, 5, 10);
  const Real count = select(q > -most_turns, terms + max(ceil(-q), 0), NAN);
  Real sum = 0;
  iterate(count > 0, {&sum}, [&](Real k) {
    sum += pow(q + (count - k), -s);
    return k < count;
  });
  const Real far = q + count;
  Real series = 0;
  for (int k = terms; k >= 1; --k) {
    series = series * ((s + (2 * k - 1)) / far * ((s + 2 * k) / far)) +
             bernoulli[k - 1] / std::tgamma(2 * k + 1);
  }
  const Real power = pow(far, -excess);
  return sum + select(power == 0, 0.0, power * (1 / excess + (0.5 + series * s / far) / far));
}

Real hurwitz(Real s, Real q, Precision precision) {
  const Bool is_pole = s == 1 || (q <= 0 && q == rint(q));
  return select(s >= 1, select(is_pole, infinity, zeta_sum(s, s - 1, q, precision)), NAN);
}

/// DLMF 25.4.2 reflects. Just below 0 the sum itself still holds, and that would meet a pole.
Real riemann(Real s, Precision precision) {
  const Bool reflects = s < -0.01;
  const Real sum = zeta_sum(select(reflects, 1 - s, s), select(reflects, -s, s - 1), 1, precision);
  const Real factor = 2 * sin_pi(s / 2) * sum;
  const Real reflected = times_exp(factor, lgamma(1 - s) - (1 - s) * std::log(2 * pi));
  return select(reflects, select(factor == 0 && !isfinite(reflected), 0.0, reflected), sum);
}

/// Li_2(1 - x) as a series in log(x). DLMF 25.12.3 and 25.12.6 bring x to between 1/2 and 2.
Real dilogarithm(Real x, Precision precision) {
  const Real folded_x = select(x > 2, 1 / x, x);
  const Bool is_small = folded_x < 0.5;
  const Real u = -select(is_small, log1p(-folded_x), log(x));
  std::vector<double> series{1};
  for (int k = 1; k <= by(precision, 4, 8); ++k) {
    series.push_back(bernoulli[k - 1] / std::tgamma(2 * k + 2));
  }
  const Real near = u * (polynomial(u * u, series) - u / 4);
  const Real small = pi * pi / 6 + select(u == 0, 0.0, u * log(folded_x)) - near;
  return select(x > 2, -small - square(log(x)) / 2, select(is_small, small, near));
}

}  // namespace

// clang-format off
std::vector<Operation> elliptic_lambert_and_zeta() {
  using bounds::shaped;
  const auto branches_at_zero = [](Ranges x) { return shaped(x, {.low = 0, .singular = {0}}); };
  constexpr double branch = -1 / std::numbers::e;
  return {
    computed<first_kind>("ellipkm1").cost(with_loops / 2).bound(branches_at_zero)
        .slopes([](Real p, Real) { return call("ellipkm1_slope", p); }),
    computed<second_kind>("ellipem1").cost(with_loops / 2).bound(branches_at_zero)
        .slopes([](Real p, Real) { return select(p == 0, infinity, call("ellipem1_slope", p)); }),
    slope_of<first_kind, 0>("ellipkm1_slope"),
    slope_of<second_kind, 0>("ellipem1_slope"),
    defined("ellipk", [](Real m) { return ellipkm1(1 - m); }),
    defined("ellipe", [](Real m) { return ellipem1(1 - m); }),
    defined("comp_ellint_1", [](Real k) { return ellipkm1((1 - k) * (1 + k)); }),
    defined("comp_ellint_2", [](Real k) { return ellipem1((1 - k) * (1 + k)); }),

    computed<lambert<true>>("lambertw").slopes([](Real, Real w) { return exp(-w) / (1 + w); })
        .bound([](Ranges x) { return shaped(x, {.low = branch, .singular = {branch}}); }),
    computed<lambert<false>>("lambertwm1").slopes([](Real x, Real w) { return w / (1 + w) / x; })
        .bound([](Ranges x) {
      return shaped(x, {.low = branch, .high = 0, .singular = {branch, 0}});
    }),

    computed<riemann>("zeta").cost(with_loops)
        .slopes([](Real s, Real) { return call("zeta_slope", s); }).bound([](Ranges x) {
      if (x.a.range.low < 1) return bounds::opaque_like(x.a);
      return shaped(x, {.singular = {1}, .unit = 1});
    }),
    computed<hurwitz>("hurwitz_zeta").cost(with_loops).slopes([](Real s, Real q, Real) {
      return Slopes{call("hurwitz_zeta_by_s", s, q), -s * hurwitz_zeta(s + 1, q)};
    }).bound([](Ranges x) {
      return x.b.range.low < 0 ? bounds::opaque_like(x.a + x.b) : shaped(x, {.singular = {0}});
    }),
    computed<dilogarithm>("spence").slopes([](Real x, Real) { return call("spence_slope", x); })
        .bound(branches_at_zero),
    slope_of<riemann, 0>("zeta_slope"),
    slope_of<hurwitz, 0>("hurwitz_zeta_by_s"),
    slope_of<dilogarithm, 0>("spence_slope"),
    defined("riemann_zeta", [](Real s) { return zeta(s); }),
  };
}
// clang-format on

}  // namespace inlace::ir::special
