#include "ir/operations.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>

#include "inlace/math.hpp"
#include "ir/bounds/functions.hpp"
#include "ir/expansions.hpp"
#include "ir/operation_row.hpp"
#include "ir/special/rows.hpp"

namespace inlace::ir {
namespace {

using math::Int;
using math::Real;
using Ranges = const bounds::Operands&;
using Slopes = std::vector<Real>;
using Whole = std::int64_t;
using std::numbers::ln10;
using std::numbers::ln2;

constexpr double erf_slope = 2 * std::numbers::inv_sqrtpi;

template <class Evaluate>
Row on_reals(std::string_view name, Evaluate evaluate) {
  return Row::on<double>(name, evaluate);
}
template <class Evaluate>
Row on_integers(std::string_view name, Evaluate evaluate) {
  return Row::on<Whole>(name, evaluate);
}
template <class Define>
Row shorthand(std::string_view name, Define define) {
  return Row::shorthand<Real>(name, define).function();
}

// A function that <cmath> has under the same name.
#define CMATH(name) \
  on_reals(#name, [](auto... x) -> decltype(std::name(x...)) { return std::name(x...); }).function()

/// Arithmetic on unsigned numbers wraps, where signed overflow would be undefined.
std::uint64_t wrapping(Whole x) { return static_cast<std::uint64_t>(x); }

Whole saturated(double x) {
  constexpr double limit = 0x1p63;
  if (std::isnan(x)) return 0;
  if (x >= limit) return std::numeric_limits<Whole>::max();
  return static_cast<Whole>(std::max(x, -limit));
}

template <class T>
auto bits(T x) {
  return std::bit_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>(x);
}
template <class Bits>
auto from_bits(Bits x) {
  return std::bit_cast<std::conditional_t<sizeof(Bits) == 4, float, double>>(x);
}
template <class T>
constexpr int mantissa_bits = std::numeric_limits<T>::digits - 1;

template <class T>
T times_power_of_two(T x, T n) {
  return std::scalbln(x, std::clamp<Whole>(saturated(n), -4096, 4096));
}

Real sign(Real x) { return select(x == 0, 0.0, copysign(Real(1), x)); }

// clang-format off
std::vector<Operation> structure_and_arithmetic() {
  return {
    Row::structural(Op::literal, "literal", 0).cost(0),
    Row::structural(Op::scalar, "scalar", 0).cost(0),
    Row::structural(Op::axis, "axis", 0).cost(0),
    Row::structural(Op::state, "state", 0).cost(0),
    Row::structural(Op::load, "load", 1),
    Row::structural(Op::load_at, "load_at", 2),
    Row::structural(Op::load_feature, "load_feature", 3),
    Row::structural(Op::table, "table", 1),
    Row::structural(Op::turn, "turn", 0).cost(0),
    Row::structural(Op::carried, "carried", 0).cost(0),
    Row::structural(Op::list, "list", 2).cost(0),
    Row::structural(Op::loop, "loop", 2),
    Row::structural(Op::field, "field", 1).cost(0),
    Row::structural(Op::variable, "variable", 1).slopes([](Real, Real) { return Real(1); })
        .bound(bounds::unchanged),
    on_reals("singular_zero", [](auto) { return 0.0; }).is(Op::singular_zero)
        .slopes([](Real, Real) { return Real(NAN); })
        .bound([](Ranges x) { return x.a * bounds::constant_bound(0); }),
    Row::structural(Op::select, "select", 3).gpu("{0} ? {1} : {2}")
        .bound([](Ranges x) { return selected(x.a, x.b, x.c); }),

    on_reals("add", [](auto a, auto b) { return a + b; }).is(Op::add)
        .slopes([](Real, Real, Real) { return Slopes{1, 1}; })
        .gpu("{0} + {1}").instruction("fadd {t} {0}, {1}")
        .bound([](Ranges x) { return x.a + x.b; }),
    on_reals("sub", [](auto a, auto b) { return a - b; }).is(Op::sub)
        .slopes([](Real, Real, Real) { return Slopes{1, -1}; })
        .gpu("{0} - {1}").instruction("fsub {t} {0}, {1}")
        .bound([](Ranges x) { return x.a - x.b; }),
    on_reals("mul", [](auto a, auto b) { return a * b; }).is(Op::mul)
        .slopes([](Real a, Real b, Real) { return Slopes{b, a}; })
        .gpu("{0} * {1}").instruction("fmul {t} {0}, {1}").bound(bounds::product),
    // Derivatives treat it on their own.
    on_reals("div", [](auto a, auto b) { return a / b; }).is(Op::div).cost(8)
        .gpu("{0} / {1}").gpu_fast("fast_divide").instruction("fdiv {t} {0}, {1}")
        .bound(bounds::quotient),
    on_reals("neg", [](auto x) { return -x; }).is(Op::neg)
        .slopes([](Real, Real) { return Real(-1); })
        .gpu("-{0}").instruction("fneg {t} {0}").bound([](Ranges x) { return -x.a; }),
    // Fused where the hardware can; fma is fused everywhere.
    on_reals("mul_add", [](auto a, auto b, auto c) { return std::fma(a, b, c); }).is(Op::mul_add)
        .slopes([](Real a, Real b, Real, Real) { return Slopes{b, a, 1}; })
        .gpu("fma({0}, {1}, {2})").intrinsic("fmuladd")
        .bound([](Ranges x) { return product(x) + x.c; }),
    CMATH(fma).slopes([](Real a, Real b, Real, Real) { return Slopes{b, a, 1}; }).intrinsic("fma")
        .bound([](Ranges x) { return product(x) + x.c; }),
    // Derivatives treat these two on their own as well.
    on_reals("min", [](auto a, auto b) { return math::min(a, b); }).is(Op::min).function()
        .gpu("({0} < {1} || {0} != {0}) ? {0} : {1}").expansion<expansions::min>()
        .bound([](Ranges x) { return smaller(x.a, x.b); }),
    on_reals("max", [](auto a, auto b) { return math::max(a, b); }).is(Op::max).function()
        .gpu("({0} > {1} || {0} != {0}) ? {0} : {1}").expansion<expansions::max>()
        .bound([](Ranges x) { return larger(x.a, x.b); }),

    on_reals("less", [](auto a, auto b) { return a < b; })
        .gpu("{0} < {1}").instruction("fcmp olt {t} {0}, {1}")
        .bound([](Ranges x) { return compared(x.a, x.b, false); }),
    on_reals("less_equal", [](auto a, auto b) { return a <= b; })
        .gpu("{0} <= {1}").instruction("fcmp ole {t} {0}, {1}")
        .bound([](Ranges x) { return compared(x.a, x.b, true); }),
    on_reals("equal", [](auto a, auto b) { return a == b; })
        .gpu("{0} == {1}").instruction("fcmp oeq {t} {0}, {1}")
        .bound([](Ranges x) { return equated(x.a, x.b, false); }),
    on_reals("not_equal", [](auto a, auto b) { return a != b; })
        .gpu("{0} != {1}").instruction("fcmp une {t} {0}, {1}").bound(bounds::inequality),
    Row::on<bool>("not", [](bool a) { return !a; }).is(Op::logical_not)
        .gpu("!{0}").instruction("xor {t} {0}, {true}")
        .bound([](Ranges x) { return negated(x.a); }),
    Row::on<bool>("and", [](bool a, bool b) { return a && b; }).is(Op::logical_and)
        .gpu("{0} && {1}").instruction("and {t} {0}, {1}")
        .bound([](Ranges x) { return x.a * x.b; }),
    Row::on<bool>("or", [](bool a, bool b) { return a || b; }).is(Op::logical_or)
        .gpu("{0} || {1}").instruction("or {t} {0}, {1}")
        .bound([](Ranges x) { return negated(negated(x.a) * negated(x.b)); }),
  };
}

std::vector<Operation> integer_arithmetic() {
  return {
    on_integers("add", [](Whole a, Whole b) { return Whole(wrapping(a) + wrapping(b)); })
        .gpu("({integer})((unsigned {integer}){0} + {1})").instruction("add {t} {0}, {1}")
        .bound([](Ranges x) { return x.a + x.b; }),
    on_integers("sub", [](Whole a, Whole b) { return Whole(wrapping(a) - wrapping(b)); })
        .gpu("({integer})((unsigned {integer}){0} - {1})").instruction("sub {t} {0}, {1}")
        .bound([](Ranges x) { return x.a - x.b; }),
    on_integers("mul", [](Whole a, Whole b) { return Whole(wrapping(a) * wrapping(b)); })
        .gpu("({integer})((unsigned {integer}){0} * {1})").instruction("mul {t} {0}, {1}")
        .bound(bounds::product),
    Row::shorthand<Int>("neg", [](Int x) { return 0 - x; }),
    // The machine's division traps on a divisor of 0 and can on -1, so it never sees either.
    Row::shorthand<Int>("div", [](Int a, Int b) {
      const math::Bool traps = b == 0 || b == -1;
      return select(traps, a * b, Int(math::detail::apply("quotient", {a, select(traps, 1, b)})));
    }),
    on_integers("quotient", [](Whole a, Whole b) { return a / b; }).cost(30)
        .gpu("{0} / {1}").instruction("sdiv {t} {0}, {1}").bound(bounds::whole_quotient),
    Row::shorthand<Int>("min", [](Int a, Int b) { return select(a < b, a, b); }),
    Row::shorthand<Int>("max", [](Int a, Int b) { return select(a > b, a, b); }),
    on_integers("less", [](Whole a, Whole b) { return a < b; })
        .gpu("{0} < {1}").instruction("icmp slt {t} {0}, {1}")
        .bound([](Ranges x) { return compared(x.a, x.b, false); }),
    Row::shorthand<Int>("less_equal", [](Int a, Int b) { return !(b < a); }),
    on_integers("equal", [](Whole a, Whole b) { return a == b; })
        .gpu("{0} == {1}").instruction("icmp eq {t} {0}, {1}")
        .bound([](Ranges x) { return equated(x.a, x.b, true); }),
    Row::shorthand<Int>("not_equal", [](Int a, Int b) { return !(a == b); }),
    on_integers("bit_and", [](Whole a, Whole b) { return a & b; })
        .gpu("{0} & {1}").instruction("and {t} {0}, {1}"),
    on_integers("bit_or", [](Whole a, Whole b) { return a | b; })
        .gpu("{0} | {1}").instruction("or {t} {0}, {1}"),
    on_integers("bit_xor", [](Whole a, Whole b) { return a ^ b; })
        .gpu("{0} ^ {1}").instruction("xor {t} {0}, {1}"),
    // The count must be from 0 to 63.
    on_integers("shift_left", [](Whole a, Whole n) { return Whole(wrapping(a) << n); })
        .gpu("({integer})((unsigned {integer}){0} << {1})").instruction("shl {t} {0}, {1}"),
    on_integers("shift_right_signed", [](Whole a, Whole n) { return a >> n; })
        .gpu("{0} >> {1}").instruction("ashr {t} {0}, {1}"),
    on_integers("to_real", [](Whole x) { return static_cast<double>(x); }).is(Op::to_real)
        .gpu("({real}){0}").instruction("sitofp {t} {0} to {result}").bound(bounds::unchanged),
    // These two serve inlace's own indices, and are cheap because they check nothing: the shift is
    // below 64, and the real is a whole number that 32 bits hold.
    on_integers("shift_right", [](Whole a, Whole b) { return Whole(wrapping(a) >> b); })
        .gpu("({integer})((unsigned {integer}){0} >> {1})").instruction("lshr {t} {0}, {1}"),
    on_reals("to_index", [](auto x) { return saturated(x); }).is(Op::to_index)
        .gpu("({integer})(int){0}"),
    on_reals("to_integer", [](auto x) { return saturated(x); }).intrinsic("fptosi.sat")
        .gpu("fabs({0}) < 0x1p63f ? ({integer}){0} "
             ": {0} > 0 ? 0x7fffffffffffffffL : {0} < 0 ? -0x7fffffffffffffffL - 1 : 0L")
        .bound(bounds::whole_part),
  };
}

std::vector<Operation> powers_and_logarithms() {
  return {
    CMATH(sqrt).is(Op::sqrt).cost(8).slopes([](Real, Real y) { return 0.5 / y; })
        .gpu_fast("fast_sqrt").intrinsic("sqrt").bound(bounds::square_root),
    on_reals("rsqrt", [](auto x) { return math::rsqrt(x); }).is(Op::rsqrt).function().cost(8)
        .slopes([](Real, Real y) { return -0.5 * y * (y * y); })
        .gpu_fast("fast_rsqrt").expansion<expansions::rsqrt>().bound(bounds::inverse_square_root),
    // An operand beyond a float's normal range may count as 0 or inf.
    on_reals("normal_rsqrt", [](auto x) { return math::rsqrt(x); }).cost(8)
        .slopes([](Real, Real y) { return -0.5 * y * (y * y); })
        .expansion<expansions::normal_rsqrt>().bound(bounds::inverse_square_root),
    CMATH(cbrt).cost(30).slopes([](Real, Real y) { return 1 / (3 * (y * y)); }).sleef("_u10")
        .bound(bounds::cube_root),
    CMATH(hypot).cost(30).libm().slopes([](Real a, Real b, Real y) {
      const Real zero(math::detail::apply("singular_zero", {y}));
      return Slopes{select(y == 0, zero, a / y), select(y == 0, zero, b / y)};
    }).bound(bounds::hypotenuse),
    // The selects keep the slopes of x^b finite at x = 0 wherever the true ones are.
    CMATH(pow).is(Op::pow).cost(80).sleef("_u10").mended<expansions::pow>()
        .slopes([](Real x, Real b, Real y) {
      const math::Bool is_constant = b == 0 && !(fabs(x) >= FLT_MIN);
      return Slopes{select(is_constant, 0.0, b * pow(x, b - 1)), select(y == 0, 0.0, y * log(x))};
    }).bound(bounds::power),
    CMATH(exp).is(Op::exp).cost(16).slopes([](Real, Real y) { return y; })
        .expansion<expansions::exp>().bound(bounds::exponential),
    CMATH(exp2).is(Op::exp2).cost(16).slopes([](Real, Real y) { return ln2 * y; })
        .gpu_fast("fast_exp2").expansion<expansions::exp2>().bound(bounds::exponential),
    // For weights relative to the largest: a subnormal result may be 0.
    on_reals("normal_exp2", [](auto x) { return std::exp2(x); }).cost(4)
        .slopes([](Real, Real y) { return ln2 * y; }).expansion<expansions::normal_exp2>()
        .bound(bounds::exponential),
    CMATH(expm1).cost(30).slopes([](Real x, Real) { return exp(x); }).sleef("_u10")
        .bound(bounds::exponential),
    CMATH(log).is(Op::log).cost(25).slopes([](Real x, Real) { return 1 / x; })
        .expansion<expansions::log>().bound(bounds::logarithmic),
    // For tables' axes: the operand is NaN, or finite and at least 1, and the error is absolute.
    on_reals("normal_log", [](auto x) { return std::log(x); }).cost(20)
        .slopes([](Real x, Real) { return 1 / x; }).expansion<expansions::normal_log>(),
    CMATH(log2).is(Op::log2).cost(25).slopes([](Real x, Real) { return (1 / ln2) / x; })
        .gpu_fast("fast_log2").sleef("_u10").bound(bounds::logarithmic),
    CMATH(log10).cost(25).slopes([](Real x, Real) { return (1 / ln10) / x; }).sleef("_u10")
        .bound(bounds::logarithmic),
    CMATH(log1p).cost(30).slopes([](Real x, Real) { return 1 / (1 + x); })
        .expansion<expansions::log1p>().bound(bounds::log_one_plus),
  };
}

std::vector<Operation> trigonometric_and_special() {
  return {
    CMATH(sin).cost(30).slopes([](Real x, Real) { return cos(x); }).sleef("_u10")
        .mended<expansions::sin>().bound(bounds::sine),
    CMATH(cos).cost(30).slopes([](Real x, Real) { return -sin(x); }).sleef("_u10")
        .mended<expansions::cos>().bound(bounds::cosine),
    CMATH(tan).cost(40).slopes([](Real, Real y) { return 1 + y * y; }).sleef("_u10")
        .bound(bounds::tangent),
    CMATH(asin).cost(30).slopes([](Real x, Real) { return rsqrt((1 - x) * (1 + x)); }).sleef("_u10")
        .bound(bounds::inverse_wave),
    CMATH(acos).cost(30).slopes([](Real x, Real) { return -rsqrt((1 - x) * (1 + x)); })
        .sleef("_u10").bound(bounds::inverse_wave),
    CMATH(atan).cost(30).slopes([](Real x, Real) { return 1 / (1 + x * x); }).sleef("_u10")
        .bound(bounds::slow_sigmoid),
    CMATH(atan2).cost(40).sleef("_u10").slopes([](Real a, Real b, Real) {
      const Real length2 = a * a + b * b;
      return Slopes{b / length2, -a / length2};
    }).bound(bounds::angle),
    CMATH(sinh).cost(40).slopes([](Real x, Real) { return cosh(x); }).expansion<expansions::sinh>()
        .bound(bounds::exponential),
    CMATH(cosh).cost(30).slopes([](Real x, Real) { return sinh(x); }).expansion<expansions::cosh>()
        .bound(bounds::even_exponential),
    // 1 - y*y would cancel to nothing in the tails.
    CMATH(tanh).cost(30).slopes([](Real x, Real) { return square(1 / cosh(x)); }).sleef("_u10")
        .mended<expansions::tanh>().bound(bounds::sigmoid),
    CMATH(asinh).cost(50).slopes([](Real, Real y) { return 1 / cosh(y); })
        .expansion<expansions::asinh>().bound(bounds::slow_sigmoid),
    CMATH(acosh).cost(50).slopes([](Real, Real y) { return 1 / sinh(y); })
        .expansion<expansions::acosh>().bound(bounds::area_cosine),
    CMATH(atanh).cost(40).slopes([](Real x, Real) { return 1 / ((1 - x) * (1 + x)); })
        .sleef("_u10").bound(bounds::area_tangent),
    CMATH(erf).cost(40).slopes([](Real x, Real) { return erf_slope * exp(-(x * x)); })
        .sleef("_u10").bound(bounds::sigmoid),
    CMATH(erfc).cost(60).slopes([](Real x, Real) { return -erf_slope * exp(-(x * x)); })
        .sleef("_u15").bound(bounds::sigmoid),
    CMATH(tgamma).cost(100).slopes([](Real x, Real y) { return y * digamma(x); }).libm()
        .bound(bounds::gamma_function),
    CMATH(lgamma).cost(100).slopes([](Real x, Real) { return digamma(x); }).libm()
        .bound(bounds::log_gamma),
  };
}

std::vector<Operation> rounding_and_classification() {
  return {
    CMATH(fabs).slopes([](Real x, Real) { return sign(x); }).intrinsic("fabs")
        .bound(bounds::absolute),
    CMATH(copysign).intrinsic("copysign")
        .slopes([](Real a, Real b, Real) { return Slopes{sign(a) * copysign(Real(1), b), 0}; })
        .bound(bounds::with_sign),
    CMATH(floor).intrinsic("floor").bound(bounds::staircase),
    CMATH(ceil).intrinsic("ceil").bound(bounds::staircase),
    CMATH(trunc).intrinsic("trunc").bound(bounds::staircase),
    CMATH(round).intrinsic("round").bound(bounds::staircase),
    CMATH(rint).intrinsic("rint").bound(bounds::staircase),
    CMATH(logb).cost(10).libm(),
    CMATH(fmod).cost(60).libm()
        .slopes([](Real a, Real b, Real y) { return Slopes{1, rint((y - a) / b)}; })
        .bound(bounds::truncated_remainder),
    CMATH(remainder).cost(60).libm().mended<expansions::remainder>()
        .slopes([](Real a, Real b, Real y) { return Slopes{1, rint((y - a) / b)}; })
        .bound(bounds::rounded_remainder),
    CMATH(nextafter).cost(10).never_folded().libm()
        .slopes([](Real, Real, Real) { return Slopes{1, 0}; }),
    on_reals("ldexp", [](auto x, auto n) { return times_power_of_two(x, n); }).function().cost(20)
        .slopes([](Real, Real n, Real) { return Slopes{ldexp(1, Int(n)), 0}; })
        .gpu("ldexp({0}, {1} != {1} ? 0 : (int)fmin(fmax({1}, ({real})-4096), ({real})4096))")
        .expansion<expansions::ldexp>(),
    shorthand("abs", [](Real x) { return fabs(x); }),
    shorthand("nearbyint", [](Real x) { return rint(x); }),
    shorthand("fmin", [](Real a, Real b) { return select(a < b || isnan(b), a, b); }),
    shorthand("fmax", [](Real a, Real b) { return select(a > b || isnan(b), a, b); }),
    shorthand("fdim", [](Real a, Real b) { return select(a <= b, 0.0, a - b); }),
    shorthand("isnan", [](Real x) { return x != x; }),  // NOLINT(misc-redundant-expression)
    shorthand("isinf", [](Real x) { return fabs(x) == HUGE_VAL; }),
    shorthand("isfinite", [](Real x) { return fabs(x) < HUGE_VAL; }),
    shorthand("signbit", [](Real x) { return copysign(Real(1), x) < 0; }),
  };
}

/// What expansions.cpp builds on. Only the CPU meets these, and the last five need AVX-512.
std::vector<Operation> bit_level() {
  return {
    on_reals("bits_up", [](auto x) { return from_bits(bits(x) << mantissa_bits<decltype(x)>); })
        .never_folded().on_bits("shl {t} {0}, {mantissa}"),
    on_reals("bits_down", [](auto x) { return from_bits(bits(x) >> mantissa_bits<decltype(x)>); })
        .never_folded().on_bits("lshr {t} {0}, {mantissa}"),
    on_reals("bits_add", [](auto a, auto b) { return from_bits(bits(a) + bits(b)); })
        .never_folded().on_bits("add {t} {0}, {1}"),
    on_reals("bits_sub", [](auto a, auto b) { return from_bits(bits(a) - bits(b)); })
        .never_folded().on_bits("sub {t} {0}, {1}"),
    on_reals("libm_pow", [](auto x, auto b) { return std::pow(x, b); }).cost(80).libm("pow"),
    // Of a double, it is the exact one of a float.
    on_reals("rsqrt_estimate", [](auto x) { return math::rsqrt(x); }).estimate(),

    on_reals("rsqrt_14_bits", [](auto x) { return math::rsqrt(x); }).avx512("rsqrt14"),
    on_reals("beyond_whole", [](auto x) { return std::isinf(x) ? 0 : x - std::rint(x); })
        .never_folded().avx512("mask.reduce", 0b1000),
    on_reals("times_power_of_two", [](auto x, auto n) {
      return std::isnan(n) ? n : times_power_of_two(x, n);
    }).never_folded().avx512("mask.scalef"),
    on_reals("exponent", [](auto x) { return std::logb(x); }).never_folded().avx512("mask.getexp"),
    // From 1 to 2, with 1 for a zero and for inf, and NaN below zero.
    on_reals("significand", [](auto x) -> decltype(x) {
      if (x == 0 || x == HUGE_VAL) return 1;
      return x > 0 ? std::scalbn(x, -std::ilogb(x)) : NAN;
    }).never_folded().avx512("mask.getmant", 0b1100),
  };
}
// clang-format on

#undef CMATH

std::vector<Operation> build_table() {
  std::vector<Operation> table;
  for (const auto& part :
       {structure_and_arithmetic(), integer_arithmetic(), powers_and_logarithms(),
        trigonometric_and_special(), rounding_and_classification(), bit_level(),
        special::bessel_functions_of_orders_0_and_1(), special::bessel_functions(),
        special::airy_functions(), special::error_functions(), special::gamma_functions(),
        special::exponential_integrals(), special::elliptic_lambert_and_zeta(),
        special::orthogonal_polynomials()}) {
    table.insert(table.end(), part.begin(), part.end());
  }
  std::stable_sort(table.begin(), table.end(),
                   [](const Operation& a, const Operation& b) { return a.op < b.op; });
  for (std::size_t k = 0; k < table.size(); ++k) table[k].op = static_cast<Op>(k);
  return table;
}

}  // namespace

std::span<const Operation> operations() {
  static const std::vector<Operation> table = build_table();
  return table;
}

const Operation* find_operation(std::string_view name, Type operand) {
  static const auto by_name = [] {
    std::map<std::pair<std::string_view, Type>, const Operation*> index;
    for (const Operation& row : operations()) index[{row.name, row.operand}] = &row;
    index[{"select", Type::integer}] = &operation(Op::select);
    return index;
  }();
  const auto found = by_name.find({name, operand});
  return found == by_name.end() ? nullptr : found->second;
}

}  // namespace inlace::ir
