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

/// The wall times of runs after one to warm up, in rising order: at least five, or three if they
/// are long. timing.py times the Python peers by the same rule.
template <class Work>
std::vector<double> sorted_seconds(Work&& work) {
  constexpr double enough_seconds = 0.3;
  constexpr double long_seconds = 1.5;
  work();
  std::vector<double> runs;
  for (double total = 0; runs.size() < (total < long_seconds ? 5 : 3) || total < enough_seconds;
       total += runs.back()) {
    runs.push_back(seconds_of(work));
  }
  std::sort(runs.begin(), runs.end());
  return runs;
}

template <class Work>
double median_seconds(Work&& work) {
  const std::vector<double> runs = sorted_seconds(work);
  return runs[runs.size() / 2];
}

/// For ceilings, which no run should pass.
template <class Work>
double least_seconds(Work&& work) {
  return sorted_seconds(work).front();
}

/// One line for timing.py to parse.
inline void print_sums(const char* workload, const char* variant, double seconds,
                       const std::vector<double>& sums) {
  std::printf("%s %s %g", workload, variant, seconds);
  for (const double sum : sums) std::printf(" %.17g", sum);
  std::printf("\n");
}

}  // namespace inlace::bench
