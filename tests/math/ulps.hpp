#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "inlace/device.hpp"

namespace inlace {

struct Format {
  int digits;
  /// The normal numbers reach from 2^lowest to just below 2^highest.
  int lowest;
  int highest;
  /// Whether `fast` may flush subnormal numbers in f64 too.
  bool may_flush = false;

  static Format of(Precision precision) {
    return precision == Precision::f32 ? Format{24, -126, 128} : Format{53, -1022, 1024};
  }
};

/// The error of `found` in units in the last place of `exact`, or of `scale` if that is larger.
/// NaN, an exact infinity and an exact zero with its sign must be matched.
inline double ulps_off(double found, long double exact, Format format, long double scale = 0) {
  if (std::isnan(found) || std::isnan(exact)) {
    return std::isnan(found) == std::isnan(exact) ? 0 : HUGE_VAL;
  }
  if (found == exact) return scale > 0 || std::signbit(found) == std::signbit(exact) ? 0 : HUGE_VAL;
  if (std::isinf(exact) || (exact == 0 && scale == 0)) return HUGE_VAL;

  // Overflow counts as rounding to the first number beyond the range.
  const long double beyond = std::ldexp(1.0L, format.highest);
  const long double error = std::abs(std::clamp<long double>(found, -beyond, beyond) -
                                     std::clamp(exact, -beyond, beyond));
  const int exponent =
      std::clamp(std::ilogb(std::max(std::abs(exact), scale)), format.lowest, format.highest - 1);
  return static_cast<double>(std::ldexp(error, format.digits - 1 - exponent));
}

}  // namespace inlace
