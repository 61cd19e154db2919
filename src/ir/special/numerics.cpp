#include "ir/special/numerics.hpp"

#include <cmath>
#include <numbers>

#include "inlace/math/loop.hpp"
#include "ir/epsilon.hpp"
#include "ir/recording.hpp"

namespace inlace::ir::special {

std::optional<double> literal_of(Real x) {
  const Node node = Recording::current().graph()[node_of(x)];
  return node.op == Op::literal ? std::optional(node.value().real()) : std::nullopt;
}

void iterate(Bool is_needed, Variables variables, const std::function<Bool(Real k)>& step) {
  using math::detail::State;
  if (node_of(is_needed) == node_of(Bool(false))) return;
  const auto state_of = [&](Bool goes_on, Real k) {
    State state{goes_on, k};
    for (const Real* variable : variables) state.push_back(*variable);
    return state;
  };
  const auto assign = [&](const State& state) {
    auto field = state.begin() + 2;
    for (Real* variable : variables) *variable = Real(*field++);
  };
  assign(math::detail::loop(state_of(is_needed, 1), [&](const State& state) {
    assign(state);
    const Real k(state[1]);
    const Bool goes_on = step(k);
    return state_of(goes_on, k + 1);
  }));
}

void repeat(Real count, Variables variables, const std::function<void(Real k)>& step) {
  constexpr double longest_unrolled = 32;
  if (const std::optional<double> known = literal_of(count); known && !(known > longest_unrolled)) {
    for (int k = 1; k <= known; ++k) step(k);
    return;
  }
  iterate(count >= 1, variables, [&](Real k) {
    step(k);
    return k < count;
  });
}

// Steed's method, which adds up the differences of the convergents.
Real continued_fraction(Bool is_needed, Real b0, const std::function<Link(Real k)>& link,
                        Precision precision) {
  Real d = 1 / b0;
  Real difference = d;
  Real sum = d;
  // Where a link vanishes the value is complete, but its derivative by a parameter is not. So the
  // end is judged by a size that cannot drop to zero at once.
  Real size = 1;
  const double tolerance = epsilon_of(precision) / 8;
  iterate(is_needed, {&d, &difference, &sum, &size}, [&](Real k) {
    const auto [a, b] = link(k);
    const Real shrinkage = a * d;
    d = 1 / (b + shrinkage);
    const Real ratio = -shrinkage * d;
    difference *= ratio;
    sum += difference;
    size *= max(fabs(ratio), 1.0 / 64);
    return size > tolerance && k < most_turns;
  });
  return select(size <= tolerance, sum, NAN);
}

Real polynomial(Real x, std::span<const double> coefficients) {
  Real sum = coefficients.back();
  for (std::size_t k = coefficients.size() - 1; k-- > 0;) sum = sum * x + coefficients[k];
  return sum;
}

Real power_series(Real x, int degree, const std::function<double(double k)>& ratio) {
  std::vector<double> coefficients{1};
  for (int k = 1; k <= degree; ++k) coefficients.push_back(coefficients.back() * ratio(k));
  return polynomial(x, coefficients);
}

// The terms fall so fast that powers are as accurate as Clenshaw's recurrence, at half the cost.
Real Chebyshev::operator()(Real x, Precision precision) const {
  std::size_t count = terms.size();
  while (std::abs(terms[count - 1]) < std::abs(terms[0]) * epsilon_of(precision) / 8) --count;
  std::vector<long double> sum(count);
  std::vector<long double> present(count + 1);
  std::vector<long double> next(count + 1);
  present[0] = next[1] = 1;
  for (const double term : terms.first(count)) {
    for (std::size_t k = 0; k < count; ++k) sum[k] += term * present[k];
    for (std::size_t k = 0; k <= count; ++k)
      present[k] = (k > 0 ? 2 * next[k - 1] : 0) - present[k];
    std::swap(present, next);
  }
  return polynomial(x * (2 / (high - low)) - (high + low) / (high - low),
                    std::vector<double>(sum.begin(), sum.end()));
}

Real parity(Real n) {
  const Real rest = fabs(n - 2 * rint(n / 2));
  return select(rest == 0, 1.0, select(rest == 1, -1.0, NAN));
}

Real natural(Real n) { return select(n >= 0 && n == trunc(n), trunc(n), NAN); }

Real sin_pi(Real x) { return parity(rint(x)) * sin(std::numbers::pi * (x - rint(x))); }

Real cos_pi(Real x) {
  return parity(rint(x)) * sin(std::numbers::pi * (0.5 - folded(x - rint(x))));
}

Real times_exp(Real factor, Real x) {
  const Real root = exp(0.5 * x);
  return select(isinf(x) && factor == 0, root, root * factor * root);
}

Real exp_of_square(Real x, double sign) {
  const Real rounded = x * x;
  const Real rest = select(rounded < 1000, fma(x, x, -rounded), 0.0);
  return exp(sign * rounded) * (1 + sign * rest);
}

}  // namespace inlace::ir::special
