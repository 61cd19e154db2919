#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "inlace/inlace.hpp"
#include "support/every_device.hpp"
#include "support/refusal.hpp"

namespace inlace::fit_tests {

using Numbers = std::vector<double>;

inline Numbers uniform(std::size_t size, double low, double high, unsigned seed = 1) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> draw(low, high);
  Numbers values(size);
  for (double& value : values) value = draw(random);
  return values;
}

/// With noise of up to `noise` either way.
inline Numbers sample(const Numbers& x, const std::function<double(double)>& truth, double noise) {
  Numbers y = uniform(x.size(), -noise, noise, 2);
  for (std::size_t k = 0; k < x.size(); ++k) y[k] += truth(x[k]);
  return y;
}

inline Numbers times(Numbers values, double factor) {
  for (double& value : values) value *= factor;
  return values;
}

/// The solver runs on the host, so most of its tests need only one device.
inline FitOptions on_cpu(FitOptions options = {}) {
  options.compute.device = "cpu";
  return options;
}

inline void expect_close(const Numbers& actual, const Numbers& expected, double relative) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t k = 0; k < actual.size(); ++k) {
    EXPECT_NEAR(actual[k], expected[k], relative * std::abs(expected[k])) << "element " << k;
  }
}

inline const auto line = [](auto x, auto a, auto b) { return a + b * x; };
inline const auto decay = [](auto t, auto a, auto tau) { return a * math::exp(-t / tau); };

}  // namespace inlace::fit_tests
