#include "ir/expansions.hpp"

#include <array>
#include <cmath>
#include <numbers>
#include <span>

#include "inlace/math.hpp"

namespace inlace::ir::expansions {
namespace {

using std::numbers::ln2;
using std::numbers::log2e;

// The coefficients of the exponentials interpolate at Chebyshev nodes.

// (exp(r) - 1 - r) / r^2 on |r| <= ln(2)/2. Errors in exp: 1.1e-8 and 1.8e-17.
constexpr std::array exp_f32{0.5, 0.16666576666119928, 0.04166655421298415, 0.008363232883682618,
                             0.0013926250831497611};
constexpr std::array exp_f64{0.5000000000000001,     0.16666666666666669,    0.041666666666623824,
                             0.008333333333330039,   0.0013888888917367081,  0.00019841269863171557,
                             2.4801521057868204e-05, 2.7557268276905696e-06, 2.7620201591031547e-07,
                             2.5100472505694996e-08};
// (2^r - 1) / r on |r| <= 1/2. Errors in 2^r: 2.1e-7 and 8.5e-18.
constexpr std::array exp2_f32{0.6931471805599453, 0.2402234903802036, 0.05550381013796457,
                              0.009666368515385448, 0.0013381302537320797};
constexpr std::array exp2_f64{0.6931471805599453,    0.24022650695910097,   0.0555041086648216,
                              0.009618129107606888,  0.0013333558146416936, 0.0001540353044173605,
                              1.525273382983612e-05, 1.321544258792169e-06, 1.0178062445845774e-07,
                              7.072585949269223e-09, 4.4549605981865186e-10};
// (2 atanh(s) - 2s) / s^3 as a series in s^2, which is at most 0.0295.
constexpr std::array atanh_series{2. / 3,  2. / 5,  2. / 7,  2. / 9,  2. / 11,
                                  2. / 13, 2. / 15, 2. / 17, 2. / 19, 2. / 21};
// The same interpolated, for an absolute error of 2.4e-16 in the logarithm.
constexpr std::array atanh_short{0.6666666666666208,  0.40000000011206505, 0.2857142413832416,
                                 0.22222862280108716, 0.18140193802865992, 0.16621817152858928};
// (1 / sqrt(1 + r) - 1) / r. Its first term alone is a Newton step.
constexpr std::array rsqrt_series{-1. / 2, 3. / 8, -5. / 16, 35. / 128};

struct Format {
  int mantissa_bits;
  double bias;
  /// ln(2) in two parts. The first has few enough bits that its product with an exponent is exact.
  double ln2_high;
  double ln2_low;
  std::span<const double> exp;
  std::span<const double> exp2;
  std::span<const double> atanh;
  bool has_avx512;

  /// From here to twice as much, neighbouring numbers are 1 apart.
  double whole() const { return std::ldexp(1, mantissa_bits); }
  /// Adding this rounds to a whole number n and leaves n's biased exponent in the lowest bits.
  double shifter() const { return 1.5 * whole() + bias; }
  /// Powers of two beyond this, in either direction, are 0 or inf.
  double reach() const { return bias + mantissa_bits + 3; }
};

Format format_of(const Setting& setting) {
  if (setting.precision == Precision::f32) {
    return {23,
            127,
            0x1.62ep-1,
            3.1946184945309415e-05,
            exp_f32,
            exp2_f32,
            std::span(atanh_series).first(4),
            setting.has_avx512};
  }
  return {52,      1023,     0x1.62e42feep-1, 1.9082149292705877e-10,
          exp_f64, exp2_f64, atanh_series,    setting.has_avx512};
}

template <class... Operands>
Real primitive(std::string_view name, Operands... operands) {
  return Real(math::detail::apply(name, {Real(operands)...}));
}
Real mul_add(Real a, Real b, Real c) { return primitive("mul_add", a, b, c); }

Real polynomial(Real x, std::span<const double> coefficients) {
  Real sum = coefficients.back();
  for (std::size_t k = coefficients.size() - 1; k-- > 0;) sum = mul_add(sum, x, coefficients[k]);
  return sum;
}

/// Keeps a NaN, and is one instruction per bound.
Real bounded(Real x, double low, double high) {
  const Real raised = select(x < low, low, x);
  return select(raised > high, high, raised);
}

/// 2^n, given n + shifter() for n in the normal range.
Real power_of_two(Real shifted) { return primitive("bits_up", shifted); }

/// x * 2^n for whole n from -2 bias to reach(). Two steps, because 2^n itself may be out of range.
Real scale(Real x, Real n, const Format& format) {
  if (format.has_avx512) return primitive("times_power_of_two", x, n);
  const Real half_shifted = mul_add(n, 0.5, format.shifter());
  const Real rest_shifted = (n + format.shifter()) - (half_shifted - format.shifter());
  const Real halfway = x * power_of_two(half_shifted);
  return halfway * power_of_two(rest_shifted);
}

/// exp(r) for |r| <= ln(2)/2.
Real exp_near_zero(Real r, const Format& format) {
  return mul_add(mul_add(polynomial(r, format.exp), r, 1), r, 1);
}

/// exp(x) * 2^shift, with no overflow on the way.
Real scaled_exp(Real x, double shift, const Format& format) {
  // Intel's processors take over a hundred cycles for a product that underflows, so the far tail
  // gets a factor of exactly zero: from the select, or from the exponent's bits at the lower bound.
  const double highest = format.reach() * ln2;
  const Real safe = format.has_avx512 ? select(x > highest, highest, x)
                                      : bounded(x, -2 * format.bias * ln2, highest);
  const Real n = mul_add(safe, log2e, format.shifter()) - format.shifter();
  const Real r = mul_add(n, -format.ln2_low, mul_add(n, -format.ln2_high, safe));
  const Real fraction = exp_near_zero(r, format);
  return scale(format.has_avx512 ? select(x < -highest, 0.0, fraction) : fraction, n - (0 - shift),
               format);
}

Real fast_exp2(Real x, const Format& format) {
  const auto near_zero = [&](Real r) { return mul_add(polynomial(r, format.exp2), r, 1); };
  if (format.has_avx512) {
    const Real r = primitive("beyond_whole", x);
    return scale(near_zero(r), x - r, format);
  }
  // At these two bounds the exponent's bits spell 0 and inf.
  const Real safe = bounded(x, -format.bias, format.bias + 1);
  const Real shifted = safe + format.shifter();
  const Real fraction = near_zero(safe - (shifted - format.shifter()));
  return fraction * power_of_two(shifted);
}

Real refined_rsqrt(Real x, Real estimate, std::size_t terms) {
  const Real residual = mul_add(x * estimate, estimate, -1);
  const Real slope = polynomial(residual, std::span(rsqrt_series).first(terms));
  // At 0 and inf the estimate is right, and the step would make it NaN.
  return select(residual < 1, mul_add(residual, estimate * slope, estimate), estimate);
}

/// x = 2^n mantissa, with the mantissa between sqrt(1/2) and sqrt(2).
struct LogParts {
  Real n;
  Real mantissa;
};

/// `offset` is whole() plus the bias of the exponent.
LogParts reduced(Real normal, Real offset, const Format& format) {
  const Real exponent_bits = primitive("bits_down", normal * std::numbers::sqrt2);
  const Real n = primitive("bits_add", exponent_bits, format.whole()) - offset;
  // In this order no step spells a NaN, whose bits the interpreter would not keep.
  const Real rebias = primitive("bits_sub", 1, primitive("bits_up", exponent_bits));
  return {n, primitive("bits_add", normal, rebias)};
}

/// For any x. Where the logarithm is not finite, n is the logarithm: a select around the whole
/// function would become a branch.
LogParts reduced_with_care(Real x, const Format& format) {
  const math::Bool is_subnormal = x < std::exp2(1 - format.bias);
  const Real normal = x * select(is_subnormal, format.whole(), 1.0);
  const Real offset = format.whole() + format.bias;
  const Real not_positive = select(x == 0, HUGE_VAL, NAN);
  const Real small = select(x > 0, offset + format.mantissa_bits, not_positive);
  const Real large = select(x < HUGE_VAL, offset, -x);
  return reduced(normal, select(is_subnormal, small, large), format);
}

/// The same with AVX-512.
LogParts taken_apart(Real x) {
  const Real n = primitive("exponent", x);
  const Real significand = primitive("significand", x);
  const math::Bool is_high = significand > std::numbers::sqrt2;
  return {select(is_high, n + 1, n), select(is_high, 0.5 * significand, significand)};
}

/// sin(x + quarters * pi/2) in f32, for |x| up to `longest_turn`.
Real turned_sine(Real x, double quarters) {
  // pi/2 in three parts. The second has 16 bits, so its product with n is exact.
  constexpr std::array half_pi{1.5707963705062866, -4.3711224861908704e-08,
                               -1.6513995372426591e-13};
  constexpr std::array sine_series{-1. / 6, 1. / 120, -1. / 5040, 1. / 362880};
  constexpr std::array cosine_series{1. / 24, -1. / 720, 1. / 40320, -1. / 3628800};
  constexpr double shifter = 0x1.8p23;
  const Real n = mul_add(x, 2 * std::numbers::inv_pi, shifter) - shifter;
  const Real rough = fma(n, -half_pi[0], x);
  const Real correction = n * half_pi[1];
  const Real r = rough - correction;
  const Real r_low = mul_add(n, -half_pi[2], (rough - r) - correction);

  const Real r2 = r * r;
  const Real minus_half_r = -0.5 * r;
  const Real leading = fma(minus_half_r, r, 1);
  const Real leading_low = mul_add(-r, r_low, fma(minus_half_r, r, 1 - leading));
  const Real cosine = leading + mul_add(r2 * r2, polynomial(r2, cosine_series), leading_low);
  const Real sine = r + mul_add(r * r2, polynomial(r2, sine_series), r_low * leading);

  const Real turns = mul_add(n, 0.25, quarters / 4);
  const Real part = turns - floor(turns);
  const Real size = select(fabs(part - 0.5) == 0.25, cosine, sine);
  return select(part >= 0.5, -size, size);
}

/// Further out, three parts of pi/2 are too few.
constexpr double longest_turn = 400;

/// Beyond this, x^2 + 1 rounds to x^2 in either precision.
constexpr double huge_argument = 1e9;

}  // namespace

Real exp(Real x, const Setting& setting) { return scaled_exp(x, 0, format_of(setting)); }

Real exp2(Real x, const Setting& setting) {
  const Format format = format_of(setting);
  if (setting.fast) return fast_exp2(x, format);
  const Real safe = bounded(x, -format.reach(), format.reach());
  const Real n = (safe + format.shifter()) - format.shifter();
  return scale(exp_near_zero((safe - n) * ln2, format), n, format);
}

Real normal_exp2(Real x, const Setting& setting) {
  // In f64 the quick polynomial is good to a tenth of an ulp.
  if (setting.precision == Precision::f64) return fast_exp2(x, format_of(setting));
  return exp2(x, setting);
}

Real log(Real x, const Setting& setting) {
  const Format format = format_of(setting);
  const auto [n, mantissa] = format.has_avx512 ? taken_apart(x) : reduced_with_care(x, format);
  const Real f = mantissa - 1;

  // log(1 + f) = 2 atanh(s), and 2s = f - s f keeps the leading term exact.
  const Real s = f / (f + 2);
  const Real s2 = s * s;
  const Real tail = mul_add(s2, polynomial(s2, format.atanh), -f);
  return mul_add(n, format.ln2_high, f + mul_add(s, tail, n * format.ln2_low));
}

Real sin(Real x, const Setting& setting) {
  if (setting.precision == Precision::f64) return math::sin(x);
  // The reduction would lose the sign of a zero.
  const Real near = turned_sine(fabs(x), 0) * copysign(1, x);
  return select(fabs(x) > longest_turn, math::sin(x), near);
}

Real cos(Real x, const Setting& setting) {
  if (setting.precision == Precision::f64) return math::cos(x);
  const Real near = turned_sine(fabs(x), 1);
  return select(fabs(x) > longest_turn, math::cos(x), near);
}

Real normal_log(Real x, const Setting& setting) {
  const Format format = format_of(setting);
  const Real nan_if_x_is = x - x;  // NOLINT(misc-redundant-expression)
  const auto [n, mantissa] = format.has_avx512
                                 ? taken_apart(x)
                                 : reduced(x, nan_if_x_is + (format.whole() + format.bias), format);
  const Real s = (mantissa - 1) / (mantissa + 1);
  const Real s2 = s * s;
  // A look-up waits for this, so the two halves of the series run side by side.
  const std::span series(atanh_short);
  const Real tail =
      mul_add(s2 * s2 * s2, polynomial(s2, series.last(3)), polynomial(s2, series.first(3)));
  return mul_add(s * s2, tail, mul_add(n, ln2, s + s));
}

Real log1p(Real x, const Setting& setting) {
  const Real sum = 1 + x;
  const Real lost = x - (sum - 1);
  const Real correction = select(lost == 0 || x == HUGE_VAL, 0.0, lost / sum);
  return select(sum == 1, x, log(sum, setting) + correction);
}

Real rsqrt(Real x, const Setting& setting) {
  const bool is_float = setting.precision == Precision::f32;
  if (!setting.fast || !(is_float || setting.has_avx512)) return 1 / sqrt(x);
  const Real estimate = primitive(setting.has_avx512 ? "rsqrt_14_bits" : "rsqrt_estimate", x);
  return refined_rsqrt(x, estimate, is_float ? 1 : 4);
}

Real normal_rsqrt(Real x, const Setting& setting) {
  if (setting.precision == Precision::f32) return rsqrt(x, setting);
  // A root and a division of doubles take three times as long as those of floats.
  if (setting.has_avx512) return refined_rsqrt(x, primitive("rsqrt_14_bits", x), 4);
  return refined_rsqrt(x, primitive("rsqrt_estimate", x), 2);
}

Real sinh(Real x, const Setting& setting) {
  const Real size = fabs(x);
  const Real grown = expm1(size);
  const Real moderate = 0.5 * (grown + grown / (grown + 1));
  return copysign(select(size < 20, moderate, scaled_exp(size, -1, format_of(setting))), x);
}

Real cosh(Real x, const Setting& setting) {
  const Real half = scaled_exp(fabs(x), -1, format_of(setting));
  return half + 0.25 / half;
}

// t / (t + 2) with t = expm1(2 |x|). Both carry their rounding errors into a corrected quotient.
Real tanh(Real x, const Setting& setting) {
  if (setting.precision == Precision::f32) return math::tanh(x);
  constexpr double saturation = 20;
  const Format format = format_of(setting);
  const Real size = fabs(x);
  const Real twice = 2 * select(size > saturation, saturation, size);
  const Real shifted = mul_add(twice, log2e, format.shifter());
  const Real n = shifted - format.shifter();
  const Real power = power_of_two(shifted);
  const Real r_high = mul_add(n, -format.ln2_high, twice);
  const Real r_low = n * -format.ln2_low;
  const Real r = r_high + r_low;

  const Real head = mul_add(power, r_high, power - 1);
  const Real tail = power * mul_add(r * r, polynomial(r, format.exp), r_low);
  const Real t = head + tail;
  const Real t_error = (tail - (t - head)) + mul_add(power, r_high, (power - 1) - head);
  const Real divisor = t + 2;
  const Real divisor_error = select(t > 2, 2 - (divisor - t), t - (divisor - 2)) + t_error;

  const Real reciprocal = 1 / divisor;
  const Real quotient = t * reciprocal;
  const Real rest = mul_add(-quotient, divisor, t) + mul_add(-quotient, divisor_error, t_error);
  return copysign(mul_add(rest, reciprocal, quotient), x);
}

Real asinh(Real x, const Setting& setting) {
  const Real size = fabs(x);
  const math::Bool is_huge = size > huge_argument;
  const Real moderate = size + size * size / (1 + sqrt(1 + size * size));
  const Real logarithm = log1p(select(is_huge, size, moderate), setting);
  return copysign(select(is_huge, logarithm + (ln2 - 1 / size), logarithm), x);
}

Real acosh(Real x, const Setting& setting) {
  const Real excess = x - 1;
  const math::Bool is_huge = x > huge_argument;
  const Real moderate = excess + sqrt(excess * (x + 1));
  const Real logarithm = log1p(select(is_huge, excess, moderate), setting);
  return select(x < 1, NAN, logarithm + select(is_huge, ln2, 0.0));
}

Real min(Real a, Real b) { return select(isnan(a), a, select(a < b, a, b)); }
Real max(Real a, Real b) { return select(isnan(a), a, select(a > b, a, b)); }

Real ldexp(Real x, Real exponent, const Setting& setting) {
  // Three normal powers of two span the whole range. The small remainder goes first, so that only
  // the last step can round into the subnormals.
  const Format format = format_of(setting);
  const double step = format.bias - 1;
  const Real n = select(isnan(exponent), 0.0, trunc(bounded(exponent, -3 * step, 3 * step)));
  const Real last = bounded(n, -step, step);
  const Real middle = bounded(n - last, -step, step);
  for (const Real part : {n - last - middle, middle, last}) {
    x *= power_of_two(part + format.shifter());
  }
  return x;
}

Real pow(Real x, Real exponent, const Setting& setting) {
  const Real power = math::pow(x, exponent);
  if (setting.precision == Precision::f32) return power;
  return select(isinf(power), primitive("libm_pow", x, exponent), power);
}

Real remainder(Real x, Real divisor) {
  const Real rest = math::remainder(x, divisor);
  return select(rest == 0, copysign(rest, x), rest);
}

}  // namespace inlace::ir::expansions
