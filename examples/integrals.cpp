// Integrals to a tolerance: an infinite range, a triangle, a batch, and one that does not exist.

#include <cmath>
#include <cstdio>
#include <inlace/inlace.hpp>
#include <numbers>
#include <vector>

namespace math = inlace::math;
using inlace::inf;
using inlace::Range;

int main() {
  const auto bell = [](auto x) { return math::exp(-x * x); };
  const auto area = inlace::integrate(bell, {-inf, inf});
  std::printf("%.12f +- %.1e\n", area.value, area.error);

  // A limit may depend on the earlier variables, and each component may have its own tolerance.
  const auto triangle = inlace::region(Range{0, 1}, Range{0, [](auto x) { return 1 - x; }});
  const auto moments = [](auto x, auto y) { return math::Vec{x, x * y}; };
  const auto weighed = inlace::integrate({.rtol = {1e-10, 1e-6}}, moments, triangle);

  // An array among the inputs makes a batch. A plan keeps the kernels for other inputs.
  const auto planck = [](auto q, auto t) { return q * q * q / math::expm1(q / t); };
  const std::vector<double> temperatures{0.5, 1, 300};
  const auto energy = inlace::integration_plan({}, planck, {0, inf}, temperatures);
  const std::vector<inlace::Integration> energies = energy(temperatures);

  const auto pole = inlace::integrate([](auto x) { return 1 / (x - 0.3); }, {0, 1});
  if (!pole.converged) std::printf("%s\n", pole.reason().c_str());

  using std::numbers::pi;
  const auto is_near = [](double value, double exact) {
    return std::abs(value / exact - 1) < 1e-8;
  };
  const bool is_right = is_near(area.value, std::sqrt(pi)) &&
                        is_near(weighed.values[1], 1.0 / 24) &&
                        is_near(energies[2].value, std::pow(300 * pi, 4) / 15) && !pole.converged;
  return is_right ? 0 : 1;
}
