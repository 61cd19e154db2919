#pragma once

// Four functions for maps and reductions that are kept out of all tuning. inlace traces them, and
// nvcc and g++ compile them as its peers.

#include <vector>

#include "inlace/math.hpp"

namespace inlace::elementwise {

/// Far more than any cache holds.
inline constexpr std::size_t size = std::size_t{1} << 26;
/// The operands repeat, which keeps a reference sum short.
inline constexpr std::size_t period = 1 << 20;
inline constexpr std::size_t sample_stride = 100'003;

/// Numbers from 0.1 to 0.9, in an order that depends on the odd number `stride`.
inline std::vector<float> operand(std::size_t stride) {
  std::vector<float> values(size);
  for (std::size_t k = 0; k < size; ++k) values[k] = 0.1F + 0.8F / period * (k * stride % period);
  return values;
}

struct Operands {
  std::vector<float> x = operand(40'503);
  std::vector<float> y = operand(648'055);
};

struct Swish {
  template <class T>
  INLACE_HOST_DEVICE T operator()(T x, T gate) const {
    return x * gate / (1 + math::exp(-gate));
  }
};

struct BoxMuller {
  template <class T>
  INLACE_HOST_DEVICE T operator()(T u, T angle) const {
    return math::sqrt(-2 * math::log(u)) * math::cos(angle);
  }
};

struct CrossEntropy {
  template <class T>
  INLACE_HOST_DEVICE T operator()(T p, T q) const {
    return -p * math::log(q);
  }
};

struct ChiSquare {
  template <class T>
  INLACE_HOST_DEVICE T operator()(T seen, T expected) const {
    return math::square(seen - expected) / (seen + expected);
  }
};

/// Calls `map(name, function)` or `sum(name, function)` for each.
template <class Map, class Sum>
void for_each_workload(Map map, Sum sum) {
  map("swish", Swish());
  map("box-muller", BoxMuller());
  sum("cross-entropy", CrossEntropy());
  sum("chi-square", ChiSquare());
}

/// Those that elementwise.py checks.
inline std::vector<double> sample_of(const std::vector<float>& results) {
  std::vector<double> sample;
  for (std::size_t k = 0; k < size; k += sample_stride) sample.push_back(results[k]);
  return sample;
}

}  // namespace inlace::elementwise
