#pragma once

// Lets every job take arrays of std::complex, which its function receives as math::Complex, and
// give a math::Complex result as std::complex.

#include <complex>

#include "inlace/detail/results.hpp"
#include "inlace/math/complex.hpp"

namespace inlace::detail {

template <class T>
struct Record<std::complex<T>> {
  using Element = T;
  using Traced = math::Complex<math::Real>;
  static constexpr std::size_t width = 2;

  static Traced trace(const dynamic::Values& values) {
    return {math::Real(values[0]), math::Real(values[1])};
  }
};

template <class T, class Real, class Whole, Place Where>
struct Holder<math::Complex<T>, Real, Whole, Where> {
  using Record = std::complex<Real>;
  using Type = std::conditional_t<Where == Place::single, Record, Records<Record, Where>>;
};

}  // namespace inlace::detail
