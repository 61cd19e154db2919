// bench_costs DEVICE [calls]
//
// Prints, as tab-separated lines, the costs that have no peer: a first call, a small call repeated,
// and the rate at lopsided shapes. The kernel cache must be empty.
// `calls` stops after the first two kinds.

#include <fmt/core.h>

#include <inlace/inlace.hpp>
#include <vector>

#include "timing.hpp"

namespace {

namespace math = inlace::math;
using inlace::cols;
using inlace::rows;
using inlace::bench::median_seconds;
using inlace::bench::seconds_of;

const auto gaussian = [](auto xi, auto xj) { return math::exp(-math::square(xi - xj)); };

/// Spread over [0, 1), and made on the device.
inlace::Array<float> spread(const inlace::Device& device, std::size_t size) {
  const auto point = [](auto k) { return (k * 40503 % 65536) / 65536.0; };
  inlace::Array<float> points(device, size);
  inlace::map_plan({.device = device, .precision = inlace::Precision::f32}, point,
                   inlace::indices(size))
      .into(points, inlace::indices(size));
  return points;
}

void time_first_calls(const inlace::Device& device) {
  const std::vector<float> x(1000, 0.5F);
  const double pairs =
      seconds_of([&] { inlace::pairs({.device = device}, gaussian, rows(x), cols(x)).sum(); });
  fmt::print("first call: a pair sum, 1000 x 1000\t{:.3f} s\n", pairs);
  const double map = seconds_of([&] {
    inlace::map(
        {.device = device}, [](auto v) { return v * math::exp(-v); }, x);
  });
  fmt::print("first call: a map, next in the process\t{:.3f} s\n", map);
}

void time_small_plan(const inlace::Device& device) {
  constexpr int calls = 100;
  const auto x = spread(device, 64);
  inlace::Array<float> y(device, x.size());
  const auto plan = inlace::map_plan([](auto v, auto a) { return a * math::exp(v); }, x, 1.0);
  const double seconds = median_seconds([&] {
    for (int k = 0; k < calls; ++k) {
      plan.into(y, x, 0.01 * k);
      device.synchronize();
    }
  });
  fmt::print("a map of 64 again, with the wait\t{:.2f} µs\n", seconds / calls * 1e6);
}

void time_shapes(const inlace::Device& device) {
  const std::size_t pairs = device.info().is_gpu ? 1'000'000'000 : 100'000'000;
  const auto all = spread(device, pairs);
  inlace::Array<float> out(device, pairs);
  const auto plan =
      inlace::pairs({.fast = true}, gaussian, rows(all), cols(all)).plan(inlace::Sum());
  for (std::size_t n = 1; n <= pairs; n *= 10) {
    const inlace::View x(device, all.data(), n);
    const inlace::View y(device, all.data(), pairs / n);
    const double seconds = median_seconds([&] {
      plan.into(inlace::View(device, out.data(), n), rows(x), cols(y));
      device.synchronize();
    });
    const auto bytes = static_cast<double>(sizeof(float) * (2 * x.size() + y.size()));
    fmt::print("1-D Gaussian sum, {:.0e} x {:.0e}\t{:.1f} G pairs/s, {:.0f} GB/s\n", 1.0 * x.size(),
               1.0 * y.size(), pairs / seconds / 1e9, bytes / seconds / 1e9);
  }

  const auto scale = inlace::map_plan([](auto v) { return 2 * v + 1; }, all);
  const double seconds = median_seconds([&] {
    scale.into(out, all);
    device.synchronize();
  });
  fmt::print("map 2x + 1, {:.0e}\t{:.0f} GB/s\n", 1.0 * pairs,
             2.0 * sizeof(float) * pairs / seconds / 1e9);
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2 && count != 3) throw inlace::InputError("run this through bench/run.py");
  const inlace::Device device(arguments[1]);
  time_first_calls(device);
  time_small_plan(device);
  if (count == 3) return 0;
  time_shapes(device);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
