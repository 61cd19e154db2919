// The relatives of the gamma function, and the distributions that are made of them.

#include <cmath>

#include "ir/special/coefficients.hpp"
#include "ir/special/rows.hpp"

namespace inlace::ir::special {
namespace {

/// DLMF 5.5.4 reflects, 5.5.2 steps up and 5.11.2 is the asymptotic series.
Real psi(Real x, Precision precision) {
  const int steps = by(precision, 4, 10);
  std::vector<double> series;
  for (int k = 1; k <= by(precision, 4, 7); ++k) series.push_back(bernoulli[k - 1] / (2 * k));
  const Real positive = select(x < 0, 1 - x, x);
  const Real far = positive + steps;
  const Real small = 1 / (far * far);
  Real sum = log(far) - 0.5 / far - small * polynomial(small, series);
  for (int k = steps - 1; k >= 0; --k) sum -= 1 / (positive + k);
  const Real reflection = select(x == rint(x), NAN, pi / tan(pi * (x - rint(x))));
  return select(x < 0, sum - reflection, sum);
}

double stirling_from(Precision precision) { return by(precision, 3, 8); }

/// What Stirling's formula lacks of lgamma(x) is this series in 1 / x^2, over x: DLMF 5.11.1.
std::vector<double> stirling_series(Precision precision) {
  std::vector<double> series;
  for (int k = 1; k <= by(precision, 5, 10); ++k) {
    series.push_back(bernoulli[k - 1] / (2 * k * (2 * k - 1)));
  }
  return series;
}

Real stirling_rest(Real x, Precision precision) {
  return select(x < stirling_from(precision),
                lgamma(x) - (x - 0.5) * log(x) + x - std::log(2 * pi) / 2,
                polynomial(1 / (x * x), stirling_series(precision)) / x);
}

/// lgamma(x + step) - lgamma(x) for x > 0, with all its digits however small the step is.
Real log_rising(Bool is_needed, Real x, Real step, Precision precision) {
  const Real shift = select(is_needed, max(ceil(stirling_from(precision) - x), 0), 0.0);
  Real excess = 0;
  repeat(shift, {&excess}, [&](Real k) { excess += (1 + excess) * step / (x + (k - 1)); });
  const Real far = x + shift;
  const Real u = 1 / far;
  const Real v = 1 / (far + step);
  // Horner's rule for the series at v^2, and for its divided difference from u^2.
  Real value = 0;
  Real difference = 0;
  for (std::vector<double> series = stirling_series(precision); !series.empty();
       series.pop_back()) {
    difference = difference * (u * u) + value;
    value = value * (v * v) + series.back();
  }
  return (far - 0.5) * log1p(step / far) + step * (log(far + step) - 1) - log1p(excess) -
         step * u * v * (value + u * (u + v) * difference);
}

Real log_beta(Real a, Real b, Precision precision) {
  const Real smaller = select(a < b, a, b);
  const Real larger = select(a < b, b, a);
  const Real start = select(smaller < 0, a + b, larger);
  const Real rise = log_rising(a + b > 0, start, folded(smaller), precision);
  // Further below 0, the plain terms may cancel to nothing.
  const Real plain = select(smaller > -100, lgamma(a) + lgamma(b) - lgamma(a + b), NAN);
  return select(a + b > 0, lgamma(smaller) - odd_in(smaller, rise), plain);
}

Real beta_function(Real a, Real b) {
  const auto sign = [](Real x) { return select(x < 0, parity(floor(x)), 1.0); };
  return sign(a) * sign(b) * sign(a + b) * exp(betaln(a, b));
}

/// x - a - a log(x / a), given x - a. Large powers and gamma functions cancel in this form without
/// losing digits, as in C. Loader, "Fast and accurate computation of binomial probabilities".
Real deviance(Real a, Real x, Real excess) {
  const Real ratio = x / a;
  const Real far = select(ratio > 1e-30 && ratio < 1e30, log(ratio), log(x) - log(a));
  return excess - a * select(fabs(excess) < a / 2, log1p(excess / a), far);
}

/// x^a exp(-x) / gamma(a), times exp(shift).
Real gamma_factor(Real a, Real x, Real shift, Precision precision) {
  return sqrt(a / (2 * pi)) * exp(shift - deviance(a, x, x - a) - stirling_rest(a, precision));
}

/// x^a y^b / beta(a, b) for y = 1 - x, times exp(shift).
Real beta_factor(Real a, Real b, Real x, Real y, Real shift, Precision precision) {
  const Real excess = b * x - a * y;
  const Real rest =
      stirling_rest(a + b, precision) - stirling_rest(a, precision) - stirling_rest(b, precision);
  return sqrt(a / (a + b) * b / (2 * pi)) *
         exp(shift + rest - deviance(a, x * (a + b), excess) - deviance(b, y * (a + b), -excess));
}

/// Of a density that goes like `factor` x^(a - 1).
Real density_at_zero(Real a, Real factor) {
  return select(a < 1, infinity, select(a == 1, factor, 0.0));
}

Real density_of_gamma(Real a, Real x, Precision precision) {
  const Real inside = select(x == infinity, 0.0, gamma_factor(a, x, -log(x), precision));
  return select(a > 0 && x >= 0, select(x == 0, density_at_zero(a, 1), inside), NAN);
}

Real density_of_beta(Real a, Real b, Real x, Precision precision) {
  const Real inside = beta_factor(a, b, x, 1 - x, -log(x * (1 - x)), precision);
  const Real value =
      select(x == 0, density_at_zero(a, b), select(x == 1, density_at_zero(b, a), inside));
  return select(a > 0 && b > 0 && x >= 0 && x <= 1, value, NAN);
}

/// An integral up to a point and that beyond it, which add up to 1.
struct Tails {
  static Tails of_lower(Real lower) { return {lower, 1 - lower}; }
  static Tails of_log_lower(Real logarithm) { return {exp(logarithm), -expm1(logarithm)}; }
  Tails swapped() const { return {upper, lower}; }

  Real lower;
  Real upper;
};

Tails either(Bool condition, Tails a, Tails b) {
  return {select(condition, a.lower, b.lower), select(condition, a.upper, b.upper)};
}

/// Below this the lower tail is so near to 1 that the upper one needs a formula of its own.
constexpr double small_parameter = 0.5;

/// The log of (1 + a * the sum of ratio(1) ... ratio(k) / (a + k)) / gamma(1 + a), for a small `a`.
Real log_of_small_series(Real count, Real a, const std::function<Real(Real k)>& ratio,
                         Precision precision) {
  Real term = 1;
  Real sum = 0;
  repeat(count, {&term, &sum}, [&](Real k) {
    term *= ratio(k);
    sum += term / (a + k);
  });
  return log1p(a * sum) + log1p(a * rgamma_near(a, precision));
}

/// Around the step of a huge `a`, for x = a (1 + mu): the uniform expansion, DLMF 8.12.3
/// to 8.12.12.
Tails gamma_tails_at_step(Real a, Real mu) {
  const Real eta = mu * sqrt(power_series(-mu, 7, [](double k) { return (k + 1) / (k + 2); }));
  const Real z = eta * sqrt(a / 2);
  const Real series = polynomial(eta, std::array{-1. / 3, 1. / 12, -2. / 135, 1. / 864});
  const Real rest = exp(-z * z) / sqrt(2 * pi * a) * (series - 1. / 540 / a);
  return {erfc(-z) / 2 - rest, erfc(z) / 2 + rest};
}

/// By DLMF 8.7.1, in its two forms, and the even part of the continued fraction 8.9.2.
Tails gamma_tails(Real a, Real x, Precision precision) {
  // There the loops would turn about 9 sqrt(a) times.
  const Bool is_at_step = a > 1e7 && fabs(x - a) < 0.01 * a;
  const Bool is_inside = a > 0 && x > 0 && a + x < infinity && !is_at_step;
  const Bool is_near = x < max(a, 1.5);
  const Bool is_small = a < small_parameter;
  const Real factor = gamma_factor(a, x, 0, precision);

  const Real small_count = select(is_inside && is_near && is_small, by(precision, 13, 22), 0.0);
  const Real logarithm =
      a * log(x) + log_of_small_series(
                       small_count, a, [&](Real k) { return -x / k; }, precision);

  Real term = 1;
  Real sum = 1;
  const auto is_unfinished = [&] { return term > epsilon_of(precision) / 8 * sum; };
  iterate(is_inside && is_near && !is_small, {&term, &sum}, [&](Real k) {
    term *= x / (a + k);
    sum += term;
    return is_unfinished() && k < most_turns;
  });
  const Real lower = select(is_unfinished(), NAN, factor * sum / a);

  const Real upper = factor * continued_fraction(
                                  is_inside && !is_near, x - a + 1,
                                  [&](Real k) {
                                    return Link{k * (a - k), x - a + (2 * k + 1)};
                                  },
                                  precision);

  const Tails inside =
      either(is_near, either(is_small, Tails::of_log_lower(logarithm), Tails::of_lower(lower)),
             Tails::of_lower(upper).swapped());
  const Real limit = select(a >= 0 && x >= 0 && a != x, Real(x > a), NAN);
  return either(is_at_step, gamma_tails_at_step(a, (x - a) / a),
                either(is_inside, inside, Tails::of_lower(limit)));
}

/// For y = 1 - x. The continued fraction is the even part of DLMF 8.17.22, arranged so that it
/// takes its digits from y where x is near 1, after A. R. DiDonato and A. H. Morris, ACM TOMS 18
/// (1992) 360.
Tails beta_tails(Real a, Real b, Real x, Real y, Precision precision) {
  const Bool is_inside = a > 0 && b > 0 && x > 0 && y > 0;
  const Real limit = select(a > 0 && b > 0 && x >= 0 && y >= 0, Real(x > 0), NAN);
  const Real factor = beta_factor(a, b, x, y, 0, precision);
  const Bool swaps = x * (b + 1) > y * (a + 1);
  std::tie(a, b, x, y) = std::tuple(select(swaps, b, a), select(swaps, a, b), select(swaps, y, x),
                                    select(swaps, x, y));
  const Bool is_small = a < small_parameter;

  const Real small_count = select(is_inside && is_small, by(precision, 28, 68), 0.0);
  const Real logarithm = a * log(x) + log_rising(is_inside && is_small, b, a, precision) +
                         log_of_small_series(
                             small_count, a, [&](Real k) { return (k - b) * x / k; }, precision);

  const Real room = a * y - b * x + 1;
  const auto link = [&](Real k) {
    const Real middle = a + (2 * k - 1);
    const Real part = k * (b - k) * x / middle;
    return Link{part * ((a + (k - 1)) / middle) * ((a + b + (k - 1)) * x),
                k + part + (a + k) / (middle + 2) * (room + k * (1 + y))};
  };
  const Real lower =
      factor * continued_fraction(is_inside && !is_small, a / (a + 1) * room, link, precision);

  const Tails tails = either(is_small, Tails::of_log_lower(logarithm), Tails::of_lower(lower));
  return either(is_inside, either(swaps, tails.swapped(), tails), Tails::of_lower(limit));
}

template <Real Tails::*Tail>
Real incomplete_gamma(Real a, Real x, Precision precision) {
  return gamma_tails(a, x, precision).*Tail;
}

template <Real Tails::*Tail>
Real incomplete_beta(Real a, Real b, Real x, Precision precision) {
  return beta_tails(a, b, x, 1 - x, precision).*Tail;
}

/// With more degrees of freedom the distribution is the normal one, to the last digit.
Real capped_degrees(Real degrees, double most) { return select(degrees > most, most, degrees); }

Real student(Real degrees, Real t, Precision precision) {
  degrees = capped_degrees(degrees, by(precision, 1e12, 1e24));
  // Further out the tail is a power, and t^2 might overflow.
  const Real size = min(fabs(t), 1e9 * sqrt(degrees * (degrees + 1)));
  const Real sum = degrees + size * size;
  const Real tail =
      beta_tails(degrees / 2, 0.5, degrees / sum, size * size / sum, precision).lower / 2;
  const Real outer = select(size < fabs(t), tail * pow(size / fabs(t), degrees), tail);
  return select(t < 0, outer, 1 - outer);
}

Real density_of_student(Real degrees, Real t) {
  degrees = capped_degrees(degrees, 1e24);
  return exp(-betaln(degrees / 2, 0.5) - (degrees + 1) / 2 * log1p(t * t / degrees)) /
         sqrt(degrees);
}

/// The slope of (a - 1) log(x), which is 0 at a = 1 for any x.
Real log_slope(Real a, Real x) { return select(a == 1 && x == 0, 0.0, (a - 1) / x); }

template <bool IsDensity>
bounds::Bound gamma_rule(Ranges x) {
  const double a = x.a.range.low;
  return bounds::shaped(x, {.low = 0,
                            .turns = {IsDensity ? a - 1 : NAN},
                            .singular = {a == std::trunc(a) ? NAN : 0},
                            .unit = std::sqrt(std::max(a, 4.0)) / 2});
}

template <bool IsDensity>
bounds::Bound beta_rule(Ranges x) {
  const double a = x.a.range.low;
  const double b = x.b.range.low;
  const double width = std::sqrt(std::max(a, 1.0) * std::max(b, 1.0) / std::pow(a + b + 1, 3));
  return bounds::shaped(x,
                        {.low = 0,
                         .high = 1,
                         .turns = {IsDensity ? (a - 1) / (a + b - 2) : NAN},
                         .singular = {a == std::trunc(a) ? NAN : 0, b == std::trunc(b) ? NAN : 1},
                         .unit = width / 2});
}

}  // namespace

// clang-format off
std::vector<Operation> gamma_functions() {
  using bounds::shaped;
  constexpr auto lower = &Tails::lower;
  constexpr auto upper = &Tails::upper;
  return {
    computed<psi>("digamma").slopes([](Real x, Real) { return call("digamma_slope", x); })
        .bound([](Ranges x) {
      return x.a.range.low < 0 ? bounds::opaque_like(x.a) : shaped(x, {.low = 0, .singular = {0}});
    }),
    computed<log_beta>("betaln").cost(with_loops / 2).slopes([](Real a, Real b, Real) {
      return Slopes{digamma(a) - digamma(a + b), digamma(b) - digamma(a + b)};
    }).bound([](Ranges x) {
      if (x.a.range.low <= 0 || x.b.range.low <= 0) return bounds::opaque_like(x.a + x.b);
      return shaped(x, {.singular = {0}, .along = x.a.range.width() > 0 ? 0 : 1});
    }),
    computed<density_of_gamma>("gamma_density").slopes([](Real a, Real x, Real y) {
      const Real at_zero = gamma_density(a - 1, x) - y;
      return Slopes{select(y == 0, 0.0, y * (log(x) - digamma(a))),
                    select(x == 0 && a > 1, at_zero, y * (log_slope(a, x) - 1))};
    }).bound(gamma_rule<true>),
    computed<density_of_beta>("beta_density").slopes([](Real a, Real b, Real x, Real y) {
      return Slopes{select(y == 0, 0.0, y * (log(x) - digamma(a) + digamma(a + b))),
                    select(y == 0, 0.0, y * (log1p(-x) - digamma(b) + digamma(a + b))),
                    y * (log_slope(a, x) - log_slope(b, 1 - x))};
    }).bound(beta_rule<true>),
    computed<incomplete_gamma<lower>>("gammainc").cost(with_loops).bound(gamma_rule<false>)
        .slopes([](Real a, Real x, Real) {
      return Slopes{call("gammainc_by_a", a, x), gamma_density(a, x)};
    }),
    computed<incomplete_gamma<upper>>("gammaincc").cost(with_loops).bound(gamma_rule<false>)
        .slopes([](Real a, Real x, Real) {
      return Slopes{-call("gammainc_by_a", a, x), -gamma_density(a, x)};
    }),
    computed<incomplete_beta<lower>>("betainc").cost(with_loops).bound(beta_rule<false>)
        .slopes([](Real a, Real b, Real x, Real) {
      return Slopes{call("betainc_by_a", a, b, x), call("betainc_by_b", a, b, x),
                    beta_density(a, b, x)};
    }),
    computed<incomplete_beta<upper>>("betaincc").cost(with_loops).bound(beta_rule<false>)
        .slopes([](Real a, Real b, Real x, Real) {
      return Slopes{-call("betainc_by_a", a, b, x), -call("betainc_by_b", a, b, x),
                    -beta_density(a, b, x)};
    }),
    computed<student>("stdtr").cost(with_loops).slopes([](Real degrees, Real t, Real) {
      return Slopes{call("stdtr_by_degrees", degrees, t), density_of_student(degrees, t)};
    }).bound([](Ranges x) {
      return shaped(x, {.unit = x.b.range.smallest() < 10 ? 0.5 : infinity, .core = 1});
    }),
    slope_of<psi, 0>("digamma_slope"),
    slope_of<incomplete_gamma<lower>, 0>("gammainc_by_a"),
    slope_of<incomplete_beta<lower>, 0>("betainc_by_a"),
    slope_of<incomplete_beta<lower>, 1>("betainc_by_b"),
    slope_of<student, 0>("stdtr_by_degrees"),
    defined("beta", [](Real a, Real b) { return beta_function(a, b); }),
    defined("polygamma", [](Real n, Real x) {
      const Real order = natural(n);
      return select(order == 0, digamma(x),
                    -parity(order) * tgamma(order + 1) * hurwitz_zeta(order + 1, x));
    }),
  };
}
// clang-format on

}  // namespace inlace::ir::special
