#pragma once

// Interval arithmetic that also asks what a rule's nodes could miss. Each operation knows when it
// has a feature finer than the nodes: a switch, a pole, an exponent that runs over a wide range. It
// then calls that much of its value rough, and later operations carry the amount along as they
// would an error. Nothing is rounded outward: these bounds guard an estimate, and prove nothing.

#include <span>

#include "ir/bounds/interval.hpp"
#include "ir/operations.hpp"

namespace inlace::ir::bounds {

/// An amount, and the axis that is most to blame for it.
struct Share {
  double size = 0;
  int axis = 0;
};

/// What is known of a value over a box. Booleans range within [0, 1].
struct Bound {
  Interval range;
  /// The most that the value changes along one axis.
  Share spread;
  /// The same as a fraction of the value's size, taken factor by factor, so that a power of x is
  /// no steeper than x. It tells how near a zero is.
  Share steepness;
  /// How far the value may stray from a function that the nodes resolve.
  Share roughness;
  /// It is unbounded because a divisor, or the like, may vanish.
  bool is_singular = false;
  /// An operand may be outside its function's domain, and the axis along which it spreads most.
  bool may_be_nan = false;
  short nan_axis = 0;
  /// It comes from a lookup, an unknown operation or a loop that bounds cannot follow, so only
  /// samples can tell its shape.
  bool is_opaque = false;
  /// This very operation changes its branch or meets its singular point.
  bool switches = false;
  /// It is a number that no variable enters, so even a zero has the sign that its range shows.
  bool is_fixed = false;

  bool is_zero() const { return range.low == 0 && range.high == 0 && !may_be_nan; }
};

Bound constant_bound(double value);
Bound constant_bound(Type type, Value value);
/// For a value of which nothing is known.
Bound opaque_bound(Type type);
Bound variable_bound(Interval range, int axis);

/// What an operation's rule is given.
struct Operands {
  /// The operation's value, if it is a function of one real.
  double operator()(double y) const {
    return operation.evaluate({Value::of(y)}, Precision::f64).real();
  }

  const Operation& operation;
  const Bound& a;
  const Bound& b;
  const Bound& c;
  /// Whether a and b are one node.
  bool are_same;
  /// The nodes along each axis.
  std::span<const int> orders;
  /// Whether a vanishes along a limit that depends on other variables.
  bool is_zero_on_edge = false;
};

/// By the operation's rule. A rule rounds otherwise than its operation, and a jump further on makes
/// a whole step of that, so where the operands are constant the range is the value itself.
Bound bound_of(const Operands& x);

}  // namespace inlace::ir::bounds
