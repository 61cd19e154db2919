#pragma once

// An ordinary job for each engine, at any size, for the benchmarks of memory and growth.

#include <functional>
#include <inlace/fit_batch.hpp>
#include <inlace/gbis.hpp>
#include <inlace/inlace.hpp>
#include <memory>
#include <random>
#include <vector>

namespace inlace::bench::workloads {

using math::Real;
using Numbers = std::vector<double>;
using Point = math::Vec<Real, 3>;
using Positions = std::vector<math::Vec<double, 3>>;

/// Owns its data and its plan. A call runs the job and returns its work, in any unit.
using Run = std::function<double()>;

inline Numbers spread(std::size_t n) {
  Numbers values(n);
  for (std::size_t k = 0; k < n; ++k) values[k] = 3.0 * k / n;
  return values;
}

/// As dense as atoms, in a rod that grows in length alone, so that each has as many neighbours.
inline Positions rod(std::size_t n) {
  constexpr double side = 40;
  constexpr double density = 0.1;
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform;
  Positions positions(n);
  for (auto& x : positions) {
    x = {side * uniform(random), side * uniform(random),
         n / (density * side * side) * uniform(random)};
  }
  return positions;
}

inline Real gaussian(Point xi, Point xj) { return math::exp(-math::norm2(xi - xj)); }

inline Model decay() {
  return make_model<double>([](Real t, Real a, Real time) { return a * math::exp(-t / time); });
}

inline Numbers decays(const Numbers& t, std::size_t curves) {
  Numbers y(curves * t.size());
  for (std::size_t k = 0; k < y.size(); ++k) {
    y[k] = 2 * std::exp(-t[k % t.size()] / 1.5) + 0.01 * std::sin(k);
  }
  return y;
}

inline Run map_of(const Options& options, std::size_t n) {
  const auto plan = map_plan(
      options, [](Real x) { return x * math::exp(-x); }, Numbers());
  return [plan, x = spread(n), y = Numbers()]() mutable {
    plan.into(y, x);
    return 1.0 * x.size();
  };
}

inline Run all_pairs(const Options& options, std::size_t n) {
  const Positions x = rod(n);
  const auto coulomb = [](Point xi, Point xj) { return math::rsqrt(math::norm2(xi - xj) + 1); };
  return [x, plan = pairs(options, coulomb, rows(x), cols(x)).plan(Sum())] {
    plan(rows(x), cols(x));
    return 1.0 * x.size() * x.size();
  };
}

/// Every run has to list the neighbours anew.
inline Run near_pairs(const Options& options, std::size_t n) {
  Positions x = rod(n);
  return [x, plan = pairs(options, gaussian, rows(x), cols(x)).cutoff(4).plan(Sum())]() mutable {
    std::ranges::reverse(x);
    plan(rows(x), cols(x));
    return 1.0 * x.size();
  };
}

inline Run born(const Options& options, std::size_t n) {
  const std::vector<gbis::Atom> atoms(n, {.charge = 0.1, .radius = 1.5, .screening = 0.8});
  const auto plan = std::make_shared<gbis::Plan<float>>(atoms, gbis::Settings(), options);
  return [plan, x = rod(n)]() mutable {
    std::ranges::reverse(x);
    plan->evaluate(x);
    plan->energy();
    return 1.0 * x.size();
  };
}

inline Run one_fit(const Options& options, std::size_t n) {
  const Numbers t = spread(n);
  const FitPlan plan(decay(), fit_data(t, t), {.start = {1, 1}, .compute = options});
  return [plan, t, y = decays(t, 1)] { return 1.0 * t.size() * plan(fit_data(t, y)).iterations; };
}

inline Run many_fits(const Options& options, std::size_t n) {
  const Numbers t = spread(16);
  const BatchPlan plan(decay(), {.start = {1, 1}, .compute = options});
  return [plan, t, y = decays(t, n)] {
    return 1.0 * plan.run({.points = fit_data(t, y), .points_per_fit = t.size()}).rss.size();
  };
}

inline Run product_rules(const Options& options, std::size_t n) {
  const Interpolator table = Interpolator::spline(Grid::linear(32, 0, 3), spread(32));
  const auto integrand = [table](Real u, Real v, Real p) {
    return table(u * p) / (1 + u * v + math::cos(v * p) * p / 4);
  };
  const auto rule = over(Rule::legendre(32));
  const Numbers p = spread(n);
  return [p, plan = quadrature(options, integrand, axes(rule, rule), p).plan()] {
    return 1.0 * plan(p).size();
  };
}

inline Run integrals_of(const IntegrationOptions& options, std::size_t n) {
  const auto peak = [](Real u, Real v, Real p) { return 1 / (0.1 + p + math::abs(u - v * v)); };
  return [p = spread(n), plan = integration_plan(options, peak, {{0, 1}, {0, 1}}, Numbers())] {
    double evaluations = 0;
    for (const Integration& integral : plan(p)) evaluations += integral.evaluations;
    return evaluations;
  };
}

inline Run many_integrals(const Options& options, std::size_t n) {
  return integrals_of({.rtol = 1e-2, .compute = options}, n);
}

/// No method meets this tolerance across the kink, so the budget decides the work.
template <IntegrationMethod Method>
Run hard_integral(const Options& options, std::size_t n) {
  return integrals_of({.rtol = 1e-14, .method = Method, .max_evaluations = n, .compute = options},
                      1);
}

}  // namespace inlace::bench::workloads
