// A map, a reduction, pair sums, and a plan that runs on a device's arrays.

#include <cmath>
#include <inlace/inlace.hpp>
#include <vector>

int main() {
  using namespace inlace;
  const std::vector<double> t{0, 1, 2};
  const std::vector<math::Vec<float, 2>> x{{0, 0}, {3, 4}, {3, 5}};

  const auto decay = [](auto t, auto tau) { return math::exp(-t / tau); };
  const std::vector<double> y = map(decay, t, 2.0);
  const double total = reduce(decay, t, 2.0).sum();

  const auto distance = [](auto xi, auto xj) { return norm(xi - xj); };
  const auto nearest = pairs(distance, rows(x), cols(x)).skip_self().argmin();
  const auto [sums, slopes] = pairs(distance, rows(x), cols(x)).with_gradient<0>();

  const Device device = Device::preferred();
  const Array points(device, x);
  Array<float> density(device, x.size());
  const auto bell = [](auto xi, auto xj, auto sharpness) {
    return exp(-sharpness * norm2(xi - xj));
  };
  const auto plan = pairs({.fast = true}, bell, rows(points), cols(points), 1.0).plan(Sum());
  for (const double sharpness : {0.5, 1.0, 2.0}) {
    plan.into(density, rows(points), cols(points), sharpness);
  }

  const auto is_near = [](double a, double b) { return std::abs(a - b) < 1e-5; };
  const bool is_right = is_near(y[2], decay(2.0, 2.0)) && is_near(total, y[0] + y[1] + y[2]) &&
                        nearest == std::vector<std::int64_t>{1, 2, 1} && is_near(sums[1], 6) &&
                        is_near(slopes[1][1], 0.8 - 1) &&
                        is_near(density.to_host()[1], 1 + std::exp(-2));
  return is_right ? 0 : 1;
}
