// A batch of integrals over a triangle with their derivatives, and an interpolated table.

#include <cmath>
#include <cstdio>
#include <inlace/inlace.hpp>
#include <vector>

using namespace inlace;

int main() try {
  const std::vector<double> widths{0.5, 1, 2};

  const auto decay = [](auto x, auto y, auto width) { return exp(-(x + y) / width); };
  const auto triangle = axes(over(Rule::legendre(12), 0, [](auto width) { return width; }),
                             over(Rule::legendre(12), 0, [](auto x, auto) { return x; }));
  const auto job = quadrature(decay, triangle, widths);
  const std::vector<double> areas = job.value();
  const auto [values, slopes, curvatures] = job.with_derivatives<2, 0>();

  const Grid grid = Grid::logarithmic(96, 1e-4, 100, 12);
  auto z = Interpolator::spline(grid, std::vector(grid.size(), 1.0));
  const auto plan = map_plan([&](auto p) { return p * z(p); }, widths);
  z.assign(std::vector(grid.size(), 3.0));
  const std::vector<double> tripled = plan(widths);

  const double unit_area = math::square(1 - std::exp(-1.0)) / 2;
  const double error = std::abs(areas[2] - 4 * unit_area) + std::abs(values[1] - unit_area) +
                       std::abs(slopes[2] - 4 * unit_area) +
                       std::abs(curvatures[0] - 2 * unit_area) + std::abs(tripled[2] - 6);
  std::printf("off by %.0e\n", error);
  return error < 1e-13 ? 0 : 1;
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
