// bench_memory DEVICE
//
// Prints, as tab-separated lines, how memory grows over many calls and over many distinct
// functions: from the first tenth of them, which fills the caches, to the half and to the end.

#include <fmt/core.h>

#include <array>
#include <atomic>
#include <future>
#include <thread>

#include "resident.hpp"
#include "timing.hpp"
#include "workloads.hpp"

namespace {

using namespace inlace;
using namespace inlace::bench;
using Call = std::function<void(int)>;

void call_on_threads(unsigned threads, int first, int end, const Call& call) {
  std::atomic<int> next = first;
  const auto work = [&] {
    for (int k = next++; k < end; k = next++) call(k);
  };
  std::vector<std::future<void>> others(threads - 1);
  for (auto& other : others) other = std::async(std::launch::async, work);
  work();
  for (auto& other : others) other.get();
}

void print_growth(const Device& device, std::string_view what, int count, unsigned threads,
                  const Call& call) {
  const std::array stops{0, count / 10, count / 2, count};
  std::array<double, stops.size()> host{};
  std::array<double, stops.size()> gpu{};
  const double seconds = seconds_of([&] {
    for (std::size_t k = 1; k < stops.size(); ++k) {
      call_on_threads(threads, stops[k - 1], stops[k], call);
      gpu[k] = gpu_mib(device);
      host[k] = resident_mib();
    }
  });
  fmt::print("{} {}\t{:+.1f}, {:+.1f}\t{:+.0f}, {:+.0f}\t{:.0f}\n", count, what, host[2] - host[1],
             host[3] - host[1], gpu[2] - gpu[1], gpu[3] - gpu[1], seconds);
  std::fflush(stdout);
}

void measure(const Device& device) {
  const Options options{.device = device};
  const std::vector<float> x(64, 0.5F);
  print_growth(device, "plain calls of a map", 100'000, 1, [&](int k) {
    map(
        options, [](auto v, auto a) { return a * v; }, x, 0.01 * k);
  });

  using namespace workloads;
  const std::array runs{map_of(options, 64),       all_pairs(options, 64),
                        near_pairs(options, 64),   born(options, 64),
                        one_fit(options, 64),      many_fits(options, 4),
                        product_rules(options, 4), many_integrals(options, 1)};
  print_growth(device, "runs of a plan of each engine in turn", 100'000, 1,
               [&](int k) { runs[k % runs.size()](); });

  // The binary digits of k choose the operations.
  print_growth(device, "distinct functions", 10'000, std::thread::hardware_concurrency(),
               [&](int k) {
                 const auto spelled = [k](math::Real v) {
                   for (int digits = k; digits != 0; digits /= 2)
                     v = digits % 2 == 0 ? v * v : 1 - v;
                   return v;
                 };
                 map(options, spelled, x);
               });
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) throw InputError("run this through bench/run.py");
  measure(arguments[1]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
