#pragma once

// No distance and no damping that counts is subnormal, and a GPU's care for those takes a tenth of
// a pair's instructions.

#include "inlace/math.hpp"

namespace inlace::gbis {

inline math::Real normal_rsqrt(math::Real x) {
  return math::Real(math::detail::apply("normal_rsqrt", {x}));
}
inline math::Real normal_exp2(math::Real x) {
  return math::Real(math::detail::apply("normal_exp2", {x}));
}

}  // namespace inlace::gbis
