#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

namespace inlace::bench {

template <class Work>
double seconds_of(Work&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The median wall time after one warm-up run. timing.py times the Python peers by the same rule.
template <class Work>
double median_seconds(Work&& work) {
  constexpr std::size_t fewest_runs = 5;
  constexpr double enough_seconds = 0.3;
  work();
  std::vector<double> runs;
  for (double total = 0; runs.size() < fewest_runs || total < enough_seconds;
       total += runs.back()) {
    runs.push_back(seconds_of(work));
  }
  std::sort(runs.begin(), runs.end());
  return runs[runs.size() / 2];
}

/// One line for product_rules.py.
inline void print_sums(const char* workload, const char* variant, double seconds,
                       const std::vector<double>& sums) {
  std::printf("%s %s %g", workload, variant, seconds);
  for (const double sum : sums) std::printf(" %.17g", sum);
  std::printf("\n");
}

}  // namespace inlace::bench
