// bench_quadrature DEVICE flows|untuned|small|large
//
// flows: the time and the sums of each workload, without and with `fast`.
// untuned: the same for the flows that nobody tunes on.
// small: the time of one small integral, run again.
// large: the time of the first call of a function of 50,000 operations.

#include <fmt/core.h>

#include <inlace/inlace.hpp>
#include <map>
#include <string_view>

#include "flow_tables.hpp"
#include "timing.hpp"
#include "untuned_flows.hpp"

namespace {

namespace flows = inlace::flows;
namespace math = inlace::math;
using inlace::bench::median_seconds;
using inlace::bench::seconds_of;

template <int Angles, class Kernel, class... Tables>
void time_flow(const char* name, const inlace::Device& device, inlace::MomentumSpace space,
               std::span<const double> host_points, const Tables&... tables) {
  space.x_extent = flows::x_extent;
  const inlace::Array<double> points(device, host_points);
  std::vector<double> sums;
  for (const bool fast : {false, true}) {
    const auto plan = inlace::momentum_integral<Angles>({.fast = fast}, space, Kernel(),
                                                        flows::scale, points, tables...)
                          .plan();
    const double seconds =
        median_seconds([&] { plan.into(sums, flows::scale, points, tables...); });
    inlace::bench::print_sums(name, fast ? "fast" : "precise", seconds, sums);
  }
}

void time_flows(const inlace::Device& device) {
  using flows::momentum_grid;
  time_flow<0, flows::Potential>("W0", device, {.dimensions = 3}, flows::densities());
  time_flow<1, flows::TwoPoint>("W1", device, {}, momentum_grid(flows::large_batch).points());
  time_flow<1, flows::TwoPoint>("W1-fine", device, {.radial_order = 128, .angular_order = 32},
                                momentum_grid(256).points());
  time_flow<3, flows::Box>("W2", device, {}, momentum_grid().points(),
                           flows::table_of(flows::propagator_dressing),
                           flows::table_of(flows::vertex_dressing));
}

void time_untuned(const inlace::Device& device) {
  time_flow<0, flows::QuarkMeson>("quark-meson", device, {.dimensions = 3}, flows::densities());
  time_flow<1, flows::QuarkMass>("quark-mass", device, {},
                                 flows::momentum_grid(flows::large_batch).points());
}

void time_small(const inlace::Device& device) {
  constexpr int calls = 100;
  const auto plan = inlace::momentum_integral<0>({.device = device},
                                                 {.dimensions = 3, .x_extent = flows::x_extent},
                                                 flows::Potential(), flows::scale, 0.0)
                        .plan();
  const double seconds = median_seconds([&] {
    for (int call = 0; call < calls; ++call) plan(flows::scale, 0.01 * call);
  });
  fmt::print("{}\n", seconds / calls);
}

/// Shaped like a generated four-point vertex: 96 look-ups and 24 regulators at shifted momenta, and
/// a long sum of products of those with polynomials in the cosines. No two terms are alike.
struct Vertex : flows::WithoutConstant {
  template <class T>
  static T kernel(T q, T c1, T c2, T phi, T k, T p, const inlace::Interpolator& z) {
    const std::array<T, 4> cosines{c1, c2, math::cos(phi), c1 * c2 + math::sin(phi) / 4};
    std::vector<T> dressings;
    for (int j = 0; j < 96; ++j) {
      const T y = q * q + p * p * (1 + j / 96.0) + q * p * cosines[j % 4];
      const T dressing = z(math::sqrt(y));
      dressings.push_back(j % 4 == j / 24 ? 1 / (y * dressing + flows::regulator(y, k)) : dressing);
    }
    // Each term adds 8 operations that no other shares.
    T sum = 0;
    for (int j = 1; j <= 6000; ++j) {
      const T angular = (cosines[j % 4] + 1.0 / j) * cosines[j / 4 % 4] + q * (j * 1e-4);
      sum += angular * dressings[j % 96] * dressings[j / 7 % 96] * dressings[j / 61 % 96];
    }
    return sum * flows::regulator_dot(q * q, k);
  }
};

void time_large(const inlace::Device& device) {
  const inlace::Grid grid = flows::momentum_grid();
  std::vector<double> sums;
  const double seconds = seconds_of([&] {
    sums = inlace::momentum_integral<3>({.device = device}, {.radial_order = 8, .angular_order = 4},
                                        Vertex(), flows::scale, grid.points(),
                                        flows::table_of(flows::vertex_dressing))
               .value();
  });
  inlace::bench::print_sums("vertex", "precise", seconds, sums);
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 3) throw inlace::InputError("run this through bench/run.py");
  const inlace::Device device(arguments[1]);
  const std::map<std::string_view, void (*)(const inlace::Device&)> parts{{"flows", time_flows},
                                                                          {"untuned", time_untuned},
                                                                          {"small", time_small},
                                                                          {"large", time_large}};
  parts.at(arguments[2])(device);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
