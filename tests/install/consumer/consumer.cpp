#include <cmath>
#include <inlace/inlace.hpp>
#include <vector>

int main() {
  const std::vector<double> x{0.5, 1.5};
  const auto wave = [](auto v) { return inlace::math::sin(v); };
  const double total = inlace::reduce({.device = "cpu"}, wave, x).sum();
  return std::abs(total - wave(0.5) - wave(1.5)) < 1e-14 ? 0 : 1;
}
