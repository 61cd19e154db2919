// The classical orthogonal polynomials, by their recurrences in DLMF 18.9. These are plain
// arithmetic, so they need no rules of their own.

#include "ir/special/rows.hpp"

namespace inlace::ir::special {
namespace {

/// Gives the polynomial of degree k + 1 from those of degrees k and k - 1.
using Recurrence = std::function<Real(Real k, Real present, Real previous)>;

/// From 1 at degree 0 and `first` at degree 1.
Real of_degree(Real degree, Real first, const Recurrence& next) {
  const Real n = select(degree <= most_turns, natural(degree), NAN);
  Real previous = 1;
  Real present = first;
  repeat(n - 1, {&previous, &present},
         [&](Real k) { previous = std::exchange(present, next(k, present, previous)); });
  return select(n >= 1, present, select(n == 0, 1.0, NAN));
}

Real gegenbauer(Real n, Real alpha, Real x) {
  const Real value = of_degree(n, 2 * alpha * x, [&](Real k, Real p, Real q) {
    return (2 * (k + alpha) * x * p - (2 * alpha + (k - 1)) * q) * (1 / (k + 1));
  });
  return select(alpha > -0.5, value, NAN);
}

/// A recurrence in the degree may step below 0, where P(-1 - n) = P(n): DLMF 14.9.5.
Real unsigned_degree(Real n) { return select(n < 0, -1 - n, n); }

Real chebyshev(Real n, Real x, Real first) {
  return of_degree(n, first, [&](Real, Real p, Real q) { return 2 * x * p - q; });
}

/// sin((n + 1) t) / sin(t), which is odd in n + 1.
Real second_chebyshev(Real n, Real x) {
  return select(n == -1, 0.0, odd_in(n, chebyshev(fabs(n + 1) - 1, x, 2 * x)));
}

/// The physicists' with a scale of 2, and the probabilists' with 1.
Real scaled_hermite(Real n, Real x, double scale) {
  return of_degree(n, scale * x, [&](Real k, Real p, Real q) { return scale * (x * p - k * q); });
}

Real general_laguerre(Real n, Real alpha, Real x) {
  const Real value = of_degree(n, 1 + alpha - x, [&](Real k, Real p, Real q) {
    return ((2 * k + 1 + alpha - x) * p - (k + alpha) * q) * (1 / (k + 1));
  });
  return select(alpha > -1, select(n < 0 && n == trunc(n), 0.0, value), NAN);
}

Real jacobi(Real n, Real a, Real b, Real x) {
  const Real value = of_degree(n, (a - b + (a + b + 2) * x) / 2, [&](Real k, Real p, Real q) {
    const Real c = 2 * k + a + b;
    const Real scale = 1 / (2 * (k + 1) * (k + a + b + 1) * c);
    return scale * (c + 1) * (c * (c + 2) * x + (a - b) * (a + b)) * p -
           scale * 2 * (k + a) * (k + b) * (c + 2) * q;
  });
  return select(a > -1 && b > -1, value, NAN);
}

/// Beyond this degree the start of the recurrence may underflow while its end does not.
constexpr double highest_associated = 128;

/// The product of factor(k) sine for k = 1 ... |order|, times what `next` makes of it up to the
/// degree: DLMF 14.10.3.
Real associated(Real degree, Real order, Real sine, const std::function<Real(Real k)>& factor,
                const Recurrence& next) {
  const Real l = select(degree <= highest_associated, natural(degree), NAN);
  const Real m = natural(fabs(order));
  Real previous = 0;
  Real present = 1;
  repeat(select(m <= l, m, 0.0), {&present}, [&](Real k) { present *= factor(k) * sine; });
  repeat(l - m, {&previous, &present},
         [&](Real k) { previous = std::exchange(present, next(m + (k - 1), present, previous)); });
  return select(m <= l, present, select(m > l, 0.0, NAN));
}

/// With the phase of Condon and Shortley.
Real ferrers(Real order, Real degree, Real x) {
  const Real m = trunc(order);
  const Real value = associated(
      degree, order, sqrt((1 - x) * (1 + x)),
      [&](Real k) { return select(m < 0, 0.5 / k, 1 - 2 * k); },
      [&](Real l, Real p, Real q) {
        return ((2 * l + 1) * x * p - (l + m) * q) * (1 / (l - m + 1));
      });
  return select(fabs(x) <= 1, value, NAN);
}

Real spherical_harmonic(Real degree, Real order, Real theta) {
  const Real m = natural(order);
  const auto link = [&](Real l) { return sqrt((l - m) * (l + m) / (4 * l * l - 1)); };
  const Real x = cos(theta);
  return std::numbers::inv_sqrtpi / 2 *
         associated(
             degree, m, fabs(sin(theta)), [](Real k) { return -sqrt(1 + 0.5 / k); },
             [&](Real l, Real p, Real q) { return (x * p - link(l) * q) * (1 / link(l + 1)); });
}

}  // namespace

// clang-format off
std::vector<Operation> orthogonal_polynomials() {
  return {
    defined("eval_legendre", [](Real n, Real x) { return gegenbauer(unsigned_degree(n), 0.5, x); }),
    defined("eval_gegenbauer", [](Real n, Real a, Real x) { return gegenbauer(n, a, x); }),
    defined("eval_chebyt", [](Real n, Real x) { return chebyshev(fabs(n), x, x); }),
    defined("eval_chebyu", [](Real n, Real x) { return second_chebyshev(n, x); }),
    defined("eval_hermite", [](Real n, Real x) { return scaled_hermite(n, x, 2); }),
    defined("eval_hermitenorm", [](Real n, Real x) { return scaled_hermite(n, x, 1); }),
    defined("eval_laguerre", [](Real n, Real x) { return general_laguerre(n, 0, x); }),
    defined("eval_genlaguerre", [](Real n, Real a, Real x) { return general_laguerre(n, a, x); }),
    defined("eval_jacobi", [](Real n, Real a, Real b, Real x) { return jacobi(n, a, b, x); }),
    defined("lpmv", [](Real m, Real l, Real x) { return ferrers(m, unsigned_degree(l), x); }),
    defined("legendre", [](Real n, Real x) { return eval_legendre(n, x); }),
    defined("hermite", [](Real n, Real x) { return eval_hermite(n, x); }),
    defined("laguerre", [](Real n, Real x) { return eval_laguerre(n, x); }),
    defined("assoc_laguerre", [](Real n, Real m, Real x) { return eval_genlaguerre(n, m, x); }),
    defined("assoc_legendre", [](Real l, Real m, Real x) { return parity(m) * lpmv(m, l, x); }),
    defined("sph_legendre", [](Real l, Real m, Real t) { return spherical_harmonic(l, m, t); }),
  };
}
// clang-format on

}  // namespace inlace::ir::special
