// bench_linear_fit DEVICE TERMS POINTS.npy
//
// POINTS holds x and y on each line. Prints the seconds that one fit of a Chebyshev series takes
// with the data on the device, and then its coefficients.

#include <fmt/format.h>

#include <inlace/inlace.hpp>
#include <string>
#include <vector>

#include "io/table.hpp"
#include "timing.hpp"

int main(int count, char** arguments) try {
  using namespace inlace;
  const std::vector<std::string> words(arguments + 1, arguments + count);
  if (words.size() != 3) throw InputError("run this through bench/run.py");
  const Device device(words[0]);
  const io::Table table = io::read_table(words[2]);
  const Array x(device, table.column("c0"));
  const Array y(device, table.column("c1"));

  const FitData data = fit_data(x, y);
  const FitPlan plan(chebyshev_model(std::stoul(words[1])), data);
  Fit best;
  const double seconds = bench::median_seconds([&] { best = plan(data); });
  fmt::print("{} {}\n", seconds, fmt::join(best.params, " "));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
