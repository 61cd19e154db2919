#pragma once

// Rules for functions of one operand, whose others are parameters. A row describes its function's
// shape. Where a parameter varies too, only samples can tell that.

#include <array>
#include <cmath>

#include "ir/bounds/functions.hpp"

namespace inlace::ir::bounds {

/// Up to two points. NaN stands for none.
struct Points {
  double first = NAN;
  double second = NAN;
};

struct Shape {
  /// Beyond these it is NaN.
  double low = -infinity;
  double high = infinity;
  /// It is monotonic between these.
  Points turns;
  /// Poles, branch points and kinks.
  Points singular;
  /// It changes by its own size whenever the operand changes by this.
  double unit = infinity;
  /// It turns within this distance of 0, and is gentle further out.
  double core = infinity;
  /// Which operand it is a function of, unless the last.
  int along = -1;
};
Bound shaped(const Operands& x, const Shape& shape);

/// Of a function of the last operand, over that operand's present range.
struct Wave {
  /// Whether it has a pole or a branch point at 0. Then nothing is known of it below.
  bool is_singular = false;
  /// It is monotonic from 0 up to here.
  double calm_until = 0;
  /// Bounds of its size and of its slope's.
  double height = infinity;
  double slope = infinity;
  /// Its phase advances by at most 1 over this distance.
  double unit = 1;
};
Bound oscillating(const Operands& x, const Wave& wave);

}  // namespace inlace::ir::bounds
