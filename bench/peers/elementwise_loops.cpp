// The maps and sums as plain loops on all threads. The benchmark compiles them with g++ -Ofast,
// under which they are vectorised and call libmvec.

#include "../elementwise.hpp"
#include "../timing.hpp"

int main() {
  using namespace inlace;
  using elementwise::size;
  const elementwise::Operands operands;
  const float* x = operands.x.data();
  const float* y = operands.y.data();
  std::vector<float> results(size);

  const auto time_map = [&](const char* name, auto function) {
    const double seconds = bench::median_seconds([x, y, function, out = results.data()] {
#pragma omp parallel for simd
      for (std::size_t k = 0; k < size; ++k) out[k] = function(x[k], y[k]);
    });
    bench::print_sums(name, "fast", seconds, elementwise::sample_of(results));
  };
  // One float could not hold so long a sum.
  const auto time_sum = [&](const char* name, auto function) {
    constexpr std::size_t block = 4096;
    double sum = 0;
    const double seconds = bench::median_seconds([x, y, function, &sum] {
      double total = 0;
#pragma omp parallel for reduction(+ : total)
      for (std::size_t first = 0; first < size; first += block) {
        float part = 0;
        for (std::size_t k = first; k < first + block; ++k) part += function(x[k], y[k]);
        total += part;
      }
      sum = total;
    });
    bench::print_sums(name, "fast", seconds, {sum});
  };
  elementwise::for_each_workload(time_map, time_sum);
}
