#pragma once

#include <cmath>

#include "spatial/steps.hpp"

namespace inlace::far {

using backend::read;
using codegen::ceil_div, codegen::Span;
using std::fabs, std::hypot, std::isfinite, std::max, std::min, std::rint, std::sqrt;

#define FUNCTION static
#define GLOBAL
#define ALIGNED(bytes) alignas(bytes)
#define PRAGMA(text) _Pragma(#text)
#define UNROLL(count) PRAGMA(GCC unroll count)

template <class Real>
struct FarSteps {
  using real = Real;
  using integer = std::int64_t;
#include "spatial/boxes.h"
// It builds on the above.
#include "runtime/far/far_steps.h"
  static constexpr std::array texts{skeleton_text::far_steps};
#include "spatial/step_table.h"
};

#undef FUNCTION
#undef GLOBAL
#undef ALIGNED
#undef PRAGMA
#undef UNROLL

/// For the constants and the records that are the same in both precisions.
using StepText = FarSteps<float>;

}  // namespace inlace::far
