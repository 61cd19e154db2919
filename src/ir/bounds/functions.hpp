#pragma once

// The rules that the table of operations names.

#include "ir/bounds/arithmetic.hpp"

namespace inlace::ir::bounds {

/// For a function of `a` of which nothing is known there.
Bound opaque_like(const Bound& a);
/// The part of the value at which a function is defined.
Bound within(Bound a, Interval domain);
/// For a result that changes by its own size whenever `argument` changes by `unit`.
Bound with_scale(const Bound& result, const Bound& argument, double unit, NodeCounts orders);
/// As an order: it resolves every wave, and otherwise what any high order does.
inline constexpr int any_phase = 1000;
/// The range of a wave's phase that a rule's nodes resolve.
inline double longest_phase(int order) {
  return order == any_phase ? infinity : std::min(3 * order, 40);
}

// Each of these serves any function of one real that has its shape.

/// It is monotonic, and changes by its own size whenever the operand changes by about 1.
Bound exponential(const Operands& x);
/// The same on either side of 0, about which it is even.
Bound even_exponential(const Operands& x);
/// It is monotonic, and falls to -inf at 0.
Bound logarithmic(const Operands& x);
/// It steps from one level to another within a unit of 0, with a slope of at most about 1.
Bound sigmoid(const Operands& x);
/// Like atan, which turns within a unit of 0 and is gentle further out.
Bound slow_sigmoid(const Operands& x);
/// It is monotonic between branch points at -1 and 1.
Bound inverse_wave(const Operands& x);
/// It rounds to a whole number.
Bound staircase(const Operands& x);

// Each of these is for one function.

Bound unchanged(const Operands& x);
Bound product(const Operands& x);
Bound quotient(const Operands& x);
Bound inequality(const Operands& x);
Bound square_root(const Operands& x);
Bound inverse_square_root(const Operands& x);
Bound cube_root(const Operands& x);
Bound hypotenuse(const Operands& x);
Bound power(const Operands& x);
Bound log_one_plus(const Operands& x);
Bound sine(const Operands& x);
Bound cosine(const Operands& x);
Bound tangent(const Operands& x);
Bound angle(const Operands& x);
Bound area_cosine(const Operands& x);
Bound area_tangent(const Operands& x);
Bound log_gamma(const Operands& x);
Bound gamma_function(const Operands& x);
Bound absolute(const Operands& x);
Bound with_sign(const Operands& x);
Bound whole_part(const Operands& x);
Bound whole_quotient(const Operands& x);
Bound truncated_remainder(const Operands& x);
Bound rounded_remainder(const Operands& x);

}  // namespace inlace::ir::bounds
