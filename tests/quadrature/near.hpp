#pragma once

#include <gmock/gmock.h>

#include <cmath>
#include <string>

#include "inlace/error.hpp"

namespace inlace {

inline auto relatively_near(double expected, double tolerance) {
  return testing::DoubleNear(expected, tolerance * std::abs(expected));
}

inline auto refuses(const std::string& message) {
  return testing::ThrowsMessage<InputError>(testing::HasSubstr(message));
}

}  // namespace inlace
