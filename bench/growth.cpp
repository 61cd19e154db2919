// bench_growth DEVICE INLACE FOLDER
//
// Prints, as tab-separated lines, the work, the time and the peak memory of each engine at size n
// and at 10 n. The same goes for reading tables, which it writes to FOLDER, with the command
// INLACE.

#include <fmt/core.h>
#include <fmt/os.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "resident.hpp"
#include "timing.hpp"
#include "workloads.hpp"

namespace {

using namespace inlace;
using namespace inlace::bench;

struct Cost {
  double work = 0;
  double seconds = 0;
  double mib = 0;
};

void print_costs(std::string_view what, std::size_t n, const std::function<Cost(std::size_t)>& of) {
  const Cost small = of(n);
  const Cost large = of(10 * n);
  fmt::print("{}\t{:.0e}\t{:.1f}\t{:.1f}\t{:.1f}\t{:.3g}\t{:.0f}\n", what, 1.0 * n,
             large.work / small.work, large.seconds / small.seconds, large.mib / small.mib,
             large.seconds, large.mib);
  std::fflush(stdout);
}

using Prepare = workloads::Run (*)(const Options&, std::size_t);

/// The memory is that of the data and the plan: the host's peak, and what a GPU holds after a run.
Cost cost_of_engine(const Device& device, Prepare prepare, std::size_t n) {
  // The compiler's memory does not count.
  prepare({.device = device}, n)();
  const double before = gpu_mib(device) + resident_mib();
  const workloads::Run run = prepare({.device = device}, n);
  const double work = run();
  const double mib = peak_resident_mib() + gpu_mib(device) - before;
  return {work, std::min(seconds_of(run), seconds_of(run)), mib};
}

Cost cost_of_command(std::vector<std::string> words) {
  std::vector<char*> command(words.size() + 1);
  std::ranges::transform(words, command.begin(), [](std::string& word) { return word.data(); });
  rusage usage{};
  const double seconds = seconds_of([&] {
    pid_t child = 0;
    int status = posix_spawn(&child, command[0], nullptr, nullptr, command.data(), environ);
    if (status == 0) wait4(child, &status, 0, &usage);
    if (status != 0) throw Error("the command failed");
  });
  return {0, seconds, usage.ru_maxrss / 1024.0};
}

Cost cost_of_table(const std::string& inlace, const std::string& folder, std::size_t rows,
                   std::size_t columns) {
  const std::string path = folder + "/table.csv";
  auto file = fmt::output_file(path);
  for (std::size_t j = 0; j < columns; ++j) file.print("x{}{}", j, j + 1 < columns ? ',' : '\n');
  for (std::size_t k = 1; k <= rows * columns; ++k) {
    file.print("{}.0625{}", k % 9973, k % columns != 0 ? ',' : '\n');
  }
  file.close();
  Cost cost = cost_of_command(
      {inlace, "map", path, "x0*x1", "--device", "cpu", "--quiet", "-o", folder + "/products.csv"});
  cost.work = 1.0 * rows * columns;
  return cost;
}

/// These come first: a child's peak memory starts from that of its parent.
void print_tables(const std::string& inlace, const std::string& folder) {
  cost_of_table(inlace, folder, 1, 2);
  const Cost start = cost_of_table(inlace, folder, 1, 2);
  const auto beyond_start = [&](std::size_t rows, std::size_t columns) {
    const Cost cost = cost_of_table(inlace, folder, rows, columns);
    return Cost{cost.work, cost.seconds - start.seconds, cost.mib - start.mib};
  };
  print_costs("command: rows of a table", 500'000, [&](auto n) { return beyond_start(n, 4); });
  print_costs("command: columns of a table", 20'000, [&](auto n) { return beyond_start(16, n); });
}

void print_engines(const Device& device) {
  using namespace workloads;
  const auto print = [&](std::string_view what, Prepare prepare, double on_cpu, double on_gpu) {
    print_costs(what, static_cast<std::size_t>(device.info().is_gpu ? on_gpu : on_cpu),
                [&](std::size_t n) { return cost_of_engine(device, prepare, n); });
  };
  print("map: elements", map_of, 4e6, 4e6);
  print("pair sum: points", all_pairs, 5e3, 5e4);
  print("pair sum under a cutoff: points", near_pairs, 5e4, 2e5);
  print("Generalized Born: atoms", born, 1e4, 1e5);
  print("fit: points", one_fit, 1e6, 2e6);
  print("batch: fits", many_fits, 5e4, 2e5);
  print("product rule: rows", product_rules, 2e4, 2e5);
  print("batch: integrals", many_integrals, 1e3, 1e3);
  print("adaptive: evaluations", hard_integral<IntegrationMethod::adaptive>, 1e6, 1e6);
  print("vegas: evaluations", hard_integral<IntegrationMethod::vegas>, 2e7, 2e9);
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 4) throw InputError("run this through bench/run.py");
  print_tables(arguments[2], arguments[3]);
  print_engines(arguments[1]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
