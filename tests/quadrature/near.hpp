#pragma once

#include <gmock/gmock.h>

#include <cmath>

namespace inlace {

inline auto relatively_near(double expected, double tolerance) {
  return testing::DoubleNear(expected, tolerance * std::abs(expected));
}

}  // namespace inlace
