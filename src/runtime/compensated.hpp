#pragma once

#include "inlace/math/functions.hpp"

namespace inlace::runtime {

/// A sum and its rounding error, of plain numbers or traced ones.
template <class T>
struct Compensated {
  T high = 0;
  T low = 0;
};

/// Knuth's two-sum, and then Dekker's to keep the low part small.
template <class T>
inline Compensated<T> operator+(const Compensated<T>& a, const Compensated<T>& b) {
  const T sum = a.high + b.high;
  const T from_b = sum - a.high;
  const T lost_of_a = a.high - (sum - from_b);
  const T lost = lost_of_a + (b.high - from_b);
  const T lows = a.low + b.low;
  const T error = math::select(math::isfinite(lost + lows), lost + lows, 0.0);
  const T high = sum + error;
  return {high, error - (high - sum)};
}

/// Each part is rounded on its own.
template <class T>
Compensated<T> scaled(const Compensated<T>& a, T factor) {
  return {a.high * factor, a.low * factor};
}

}  // namespace inlace::runtime
