// bench_small_calls DEVICE host|device
//
// Prints, as tab-separated lines, a name, the seconds and the sum of the results for small calls
// that python_calls.py repeats in Python. Each waits for its results.

#include <fmt/core.h>

#include <inlace/inlace.hpp>
#include <numeric>
#include <string_view>
#include <vector>

#include "timing.hpp"

namespace {

namespace math = inlace::math;
using inlace::cols;
using inlace::rows;
using Point = math::Vec<double, 3>;

template <class Call>
void report(std::string_view name, const inlace::Device& device, const Call& call) {
  constexpr int calls = 100;
  const double seconds = inlace::bench::median_seconds([&] {
    for (int k = 0; k < calls; ++k) {
      call();
      device.synchronize();
    }
  });
  const auto& results = call();
  std::vector<double> values;
  if constexpr (requires { results.to_host(); }) {
    values = results.to_host();
  } else {
    values = results;
  }
  fmt::print("{}\t{}\t{}\n", name, seconds / calls, std::reduce(values.begin(), values.end()));
}

/// Plans that write to the same results each time: the least that a call can cost in C++.
template <class Reals, class Points>
void time_calls(const inlace::Device& device, const Reals& x, const Points& p, const Reals& q) {
  const auto growth = [](auto v, auto a) { return a * math::exp(v); };
  const auto gaussian = [](auto xi, auto xj, auto qj, auto width) {
    return qj * math::exp(-math::norm2(xi - xj) / (2 * width * width));
  };
  const inlace::Options options{.device = device};
  const auto map = inlace::map_plan(options, growth, x, 2.0);
  const auto sum = inlace::pairs(options, gaussian, rows(p), cols(p, q), 0.5).plan(inlace::Sum());
  auto y = map(x, 2.0);
  auto sums = sum(rows(p), cols(p, q), 0.5);
  report(
      "map", device, [&]() -> const auto& { return map.into(y, x, 2.0), y; });
  report(
      "pairs",
      device, [&]() -> const auto& { return sum.into(sums, rows(p), cols(p, q), 0.5), sums; });
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 3) throw inlace::InputError("run this through bench/run.py");
  const inlace::Device device(arguments[1]);
  std::vector<double> x(64);
  for (std::size_t k = 0; k < x.size(); ++k) x[k] = k / 64.0;
  std::vector<Point> p;
  p.reserve(16);
  for (std::size_t k = 0; k < 16; ++k) p.push_back({x[3 * k], x[3 * k + 1], x[3 * k + 2]});
  const std::vector<double> q(x.begin(), x.begin() + 16);
  if (std::string_view(arguments[2]) == "host") {
    time_calls(device, x, p, q);
  } else {
    time_calls(device, inlace::Array(device, x), inlace::Array(device, p),
               inlace::Array(device, q));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
