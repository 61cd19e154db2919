// What the processor can do at best on the cores that it is given, from loops that owe nothing to
// inlace. The benchmark compiles this for the machine at hand. Prints a name and a number on each
// line, for limits.py.

#include <atomic>
#include <cstdio>
#include <memory>

#include "../timing.hpp"

namespace {

using inlace::bench::least_seconds;

#if defined(__AVX512F__)
constexpr int vector_bytes = 64;
#elif defined(__AVX__)
constexpr int vector_bytes = 32;
#else
constexpr int vector_bytes = 16;
#endif

template <class T>
using Lanes [[gnu::vector_size(vector_bytes)]] = T;

/// As many independent chains as 16 registers hold.
constexpr int chains = 14;
constexpr int chain_length = 1'000'000;

/// Results go here and operands come from here, so that the compiler must do the work.
std::atomic<double> unknown = 0.5;

/// The first `Additions` chains only add, since some processors have separate units for that.
template <class T, int Additions>
void run_chains() {
  const Lanes<T> a = Lanes<T>{} + static_cast<T>(unknown);
  Lanes<T> x[chains];
#pragma GCC unroll 16
  for (int k = 0; k < chains; ++k) x[k] = a * static_cast<T>(k);
  for (int round = 0; round < chain_length; ++round) {
#pragma GCC unroll 16
    for (int k = 0; k < chains; ++k) x[k] = k < Additions ? x[k] + a : x[k] * a + a;
  }
  Lanes<T> sum{};
#pragma GCC unroll 16
  for (const Lanes<T>& value : x) sum += value;
  for (std::size_t lane = 0; lane < vector_bytes / sizeof(T); ++lane) {
    if (sum[lane] < 0) unknown = sum[lane];
  }
}

template <class T>
double operations_per_second() {
  const auto rate = [](void (*run)()) {
    int threads = 0;
    const double seconds = least_seconds([&] {
      threads = 0;
#pragma omp parallel reduction(+ : threads)
      {
        run();
        ++threads;
      }
    });
    return 1.0 * threads * chains * chain_length * vector_bytes / sizeof(T) / seconds;
  };
  return std::max(rate(run_chains<T, 0>), rate(run_chains<T, 6>));
}

/// Of reading, or of reading and writing in place, whichever moves more.
double bytes_per_second() {
  constexpr std::size_t count = std::size_t{1} << 27;
  const auto words = std::make_unique_for_overwrite<unsigned long[]>(count);
#pragma omp parallel for
  for (std::size_t k = 0; k < count; ++k) words[k] = k;
  const double updating = least_seconds([&] {
#pragma omp parallel for
    for (std::size_t k = 0; k < count; ++k) ++words[k];
  });
  const double reading = least_seconds([&] {
    unsigned long bits = 0;
#pragma omp parallel for reduction(| : bits)
    for (std::size_t k = 0; k < count; ++k) bits |= words[k];
    if (bits == 0) unknown = 0;
  });
  return count * sizeof(words[0]) * std::max(2 / updating, 1 / reading);
}

}  // namespace

int main() {
  std::printf("f32 %g\n", operations_per_second<float>());
  std::printf("f64 %g\n", operations_per_second<double>());
  std::printf("memory %g\n", bytes_per_second());
}
