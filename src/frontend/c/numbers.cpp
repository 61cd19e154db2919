#include "frontend/c/numbers.hpp"

#include <limits>

#include "ir/recording.hpp"

namespace inlace::frontend::c {
namespace {

using math::Bool;
using math::Int;
using math::Real;
using math::Traced;

constexpr std::int64_t sign_bit = std::numeric_limits<std::int64_t>::min();
constexpr double two_to_63 = 0x1p63;

Int on_bits(std::string_view operation, Int a, Int b) {
  return Int(math::detail::apply(operation, {a, b}));
}

bool uses_sign_bit(const Type* type) { return type->is_unsigned && type->bits() == 64; }

Int wrapped(Int x, const Type* type) {
  const int spare = 64 - type->bits();
  if (spare == 0) return x;
  if (type->is_unsigned) return on_bits("bit_and", x, ~std::uint64_t{0} >> spare);
  return on_bits("shift_right_signed", on_bits("shift_left", x, spare), spare);
}

Int shifted_right_without_sign(Int x, Int count) { return on_bits("shift_right", x, count); }

/// A signed number that compares as `x` does without a sign.
Int in_signed_order(Int x) { return on_bits("bit_xor", x, sign_bit); }

/// Halving the dividend makes room for the sign, and leaves the quotient at most 1 short.
Int quotient_without_sign(Int a, Int b) {
  const Int estimate = select(b < 0, 0, shifted_right_without_sign(a, 1) / b * 2);
  return estimate + (in_signed_order(a - estimate * b) >= in_signed_order(b));
}

Real real_of(Number number) {
  if (number.type->is_real()) return Real(number.value);
  if (number.type == types::boolean()) return Bool(number.value);
  const Int x(number.value);
  if (!uses_sign_bit(number.type)) return x;
  // The bit that halving drops still has its say in rounding.
  const Int half = on_bits("bit_or", shifted_right_without_sign(x, 1), on_bits("bit_and", x, 1));
  return select(x < 0, 2 * Real(half), Real(x));
}

Int truncated(Real x, const Type* type) {
  if (uses_sign_bit(type)) {
    return select(x >= two_to_63, Int(x - two_to_63) + sign_bit, math::max(Int(x), 0));
  }
  if (type->bits() == 64) return Int(x);
  const std::int64_t count = std::int64_t{1} << type->bits();
  const std::int64_t lowest = type->is_unsigned ? 0 : -count / 2;
  return math::clamp(Int(x), lowest, lowest + count - 1);
}

Int whole_of(Number number, const Type* type) {
  const Type* from = number.type;
  if (from->is_real()) return truncated(Real(number.value), type);
  if (from == types::boolean()) return Bool(number.value);
  const bool fits = from->bytes < type->bytes && (from->is_unsigned || !type->is_unsigned);
  return fits ? Int(number.value) : wrapped(Int(number.value), type);
}

template <class T>
std::optional<Bool> compared(std::string_view symbol, T a, T b) {
  if (symbol == "<") return a < b;
  if (symbol == ">") return a > b;
  if (symbol == "<=") return a <= b;
  if (symbol == ">=") return a >= b;
  if (symbol == "==") return a == b;
  return symbol == "!=" ? std::optional(a != b) : std::nullopt;
}

template <class T>
T calculated(std::string_view symbol, T a, T b) {
  if (symbol == "+") return a + b;
  if (symbol == "-") return a - b;
  return symbol == "*" ? a * b : a / b;
}

Int shifted(std::string_view symbol, Int x, Int count, const Type* type) {
  count = on_bits("bit_and", count, 63);
  if (symbol == "<<") return wrapped(on_bits("shift_left", x, count), type);
  return uses_sign_bit(type) ? shifted_right_without_sign(x, count)
                             : on_bits("shift_right_signed", x, count);
}

Int calculated_whole(std::string_view symbol, Int a, Int b, const Type* type) {
  if (symbol == "&") return on_bits("bit_and", a, b);
  if (symbol == "|") return on_bits("bit_or", a, b);
  if (symbol == "^") return on_bits("bit_xor", a, b);
  if (symbol != "/" && symbol != "%") return wrapped(calculated(symbol, a, b), type);
  const Int quotient = uses_sign_bit(type) ? quotient_without_sign(a, b) : a / b;
  return symbol == "/" ? wrapped(quotient, type) : a - quotient * b;
}

}  // namespace

std::optional<std::int64_t> known(Traced value) {
  const ir::Node node = ir::Recording::current().graph()[ir::node_of(value)];
  return node.op == ir::Op::literal ? std::optional(node.value().integer()) : std::nullopt;
}

ir::Type kind_of(Traced value) { return ir::Recording::current().graph()[ir::node_of(value)].type; }

Traced zero_of(ir::Type kind) {
  return ir::traced(ir::Recording::current().graph().leaf(ir::Op::literal, kind, 0));
}

Traced choose(Bool condition, Traced a, Traced b) {
  if (a.node == b.node) return a;
  if (kind_of(a) != ir::Type::boolean) return math::detail::apply("select", {condition, a, b});
  const Bool first = condition && Bool(a);
  return first || (!condition && Bool(b));
}

const Type* promoted(const Type* type) {
  if (type->is_enum()) type = type->underlying;
  return type->is_whole() && type->bytes < 4 ? types::integer() : type;
}

const Type* common_type(const Type* a, const Type* b) {
  a = promoted(a);
  b = promoted(b);
  if (a->is_real() != b->is_real()) return a->is_real() ? a : b;
  if (a->bytes != b->bytes) return a->bytes > b->bytes ? a : b;
  const auto is_long_long = [](const Type* type) {
    return type == types::long_long(type->is_unsigned);
  };
  if (is_long_long(a) || is_long_long(b)) return types::long_long(a->is_unsigned || b->is_unsigned);
  return a->is_unsigned ? a : b;
}

Number converted(Number number, const Type* type) {
  if (number.type == type) return number;
  if (type->is_real()) return {type, real_of(number)};
  if (type != types::boolean()) return {type, whole_of(number, type)};
  return {type, number.type->is_real() ? Real(number.value) != 0 : Int(number.value) != 0};
}

Number operate(std::string_view symbol, Number a, Number b) {
  if (symbol == "<<" || symbol == ">>") {
    const Type* type = promoted(a.type);
    const Int count(converted(b, types::integer(8)).value);
    return {type, shifted(symbol, Int(converted(a, type).value), count, type)};
  }
  const Type* type = common_type(a.type, b.type);
  const Traced x = converted(a, type).value;
  const Traced y = converted(b, type).value;
  if (type->is_real()) {
    if (const auto truth = compared(symbol, Real(x), Real(y))) return {types::boolean(), *truth};
    return {type, calculated(symbol, Real(x), Real(y))};
  }
  const auto ordered = [&](Traced v) {
    return uses_sign_bit(type) ? in_signed_order(Int(v)) : Int(v);
  };
  if (const auto truth = compared(symbol, ordered(x), ordered(y)))
    return {types::boolean(), *truth};
  return {type, calculated_whole(symbol, Int(x), Int(y), type)};
}

}  // namespace inlace::frontend::c
