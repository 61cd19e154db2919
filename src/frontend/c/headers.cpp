#include "frontend/c/headers.hpp"

namespace inlace::frontend::c {

// The functions take complex<double>, which complex<float> passes for.
const std::string_view standard_classes_text = R"(
namespace std {

template <class T, size_t N> struct array {
  using value_type = T;
  T elements[N];
  T& operator[](long k) { return elements[k]; }
  T& at(long k) { return elements[k]; }
  T& front() { return elements[0]; }
  T& back() { return elements[N - 1]; }
  T* data() { return elements; }
  T* begin() { return elements; }
  T* end() { return elements + N; }
  static size_t size() { return N; }
  void fill(T value) { for (T& element : elements) element = value; }
};
template <size_t K, class T, size_t N> T& get(const array<T, N>& all) { return all[K]; }

const double pi = M_PI, inv_pi = M_1_PI, inv_sqrtpi = M_2_SQRTPI / 2, e = M_E, sqrt2 = M_SQRT2;
const double ln2 = M_LN2, ln10 = M_LN10, log2e = M_LOG2E, log10e = M_LOG10E;

template <class A, class B> struct pair { A first; B second; };
template <class A, class B> pair<A, B> make_pair(A a, B b) { return {a, b}; }

template <class A, class B> struct is_same { static const bool value = false; };
template <class T> struct is_same<T, T> { static const bool value = true; };
template <class A, class B> const bool is_same_v = is_same<A, B>::value;
template <bool C, class A, class B> struct conditional { using type = A; };
template <class A, class B> struct conditional<false, A, B> { using type = B; };
template <bool C, class A, class B> using conditional_t = typename conditional<C, A, B>::type;

template <class T> struct remove_reference { using type = T; };
template <class T> struct remove_reference<T&> { using type = T; };
template <class T> struct remove_const { using type = T; };
template <class T> struct remove_const<const T> { using type = T; };
template <class T> using remove_reference_t = typename remove_reference<T>::type;
template <class T> using remove_const_t = typename remove_const<T>::type;
template <class T> using remove_cv_t = remove_const_t<T>;
template <class T> using remove_cvref_t = remove_const_t<remove_reference_t<T>>;
template <class T> struct underlying_type { using type = typename T::__underlying; };
template <class T> using underlying_type_t = typename underlying_type<T>::type;
template <class T> struct __decayed { using type = remove_const_t<T>; };
template <class T, size_t N> struct __decayed<T[N]> { using type = T*; };
template <class T> using decay_t = typename __decayed<remove_reference_t<T>>::type;

template <class T> struct numeric_limits {
  static const bool is_signed = T(-1) < 0, is_integer = true;
  static T max() { return is_signed ? ULONG_MAX >> (65 - 8 * sizeof(T)) : ULONG_MAX; }
  static T min() { return is_signed ? -max() - 1 : 0; }
  static T lowest() { return min(); }
};
template <class T> struct numeric_limits<const T> : numeric_limits<T> {};
#define LIMITS(T, P) template <> struct numeric_limits<T> { \
  static const bool is_signed = true, is_integer = false; \
  static T max() { return P##_MAX; }          static T min() { return P##_MIN; } \
  static T lowest() { return -P##_MAX; }      static T epsilon() { return P##_EPSILON; } \
  static T infinity() { return INFINITY; }    static T quiet_NaN() { return NAN; } };
LIMITS(float, FLT)
LIMITS(double, DBL)
LIMITS(long double, DBL)
template <class T> const bool is_floating_point_v = !numeric_limits<T>::is_integer;
template <class T> struct is_floating_point { static const bool value = is_floating_point_v<T>; };

template <class T> struct complex {
  using value_type = T;
  T re, im;
  complex(T x = 0, T y = 0) : re(x), im(y) {}
  T real() const { return re; }
  T imag() const { return im; }
  void real(T x) { re = x; }
  void imag(T y) { im = y; }
};

}

using Z = std::complex<double>;
Z operator+(Z a) { return a; }
Z operator-(Z a) { return {-a.re, -a.im}; }
bool operator==(Z a, Z b) { return a.re == b.re && a.im == b.im; }
bool operator!=(Z a, Z b) { return !(a == b); }
Z operator+(Z a, Z b) { return {a.re + b.re, a.im + b.im}; }
Z operator+(Z a, double b) { return {a.re + b, a.im}; }
Z operator+(double a, Z b) { return {a + b.re, b.im}; }
Z operator-(Z a, Z b) { return {a.re - b.re, a.im - b.im}; }
Z operator-(Z a, double b) { return {a.re - b, a.im}; }
Z operator-(double a, Z b) { return {a - b.re, -b.im}; }
Z operator*(Z a, Z b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
Z operator*(Z a, double b) { return {a.re * b, a.im * b}; }
Z operator*(double a, Z b) { return {a * b.re, a * b.im}; }
Z operator/(Z a, double b) { return {a.re / b, a.im / b}; }
// Scaling keeps the square within range.
Z operator/(double a, Z b) {
  const double scale = 1 / (fabs(b.re) + fabs(b.im)), x = b.re * scale, y = b.im * scale;
  const double factor = a * scale / (x * x + y * y);
  return scale == 0 ? Z(0 * a) : Z(x * factor, -y * factor);
}
Z operator/(Z a, Z b) { return a * (1.0 / b); }

double real(Z z) { return z.re; }
double imag(Z z) { return z.im; }
double abs(Z z) { return hypot(z.re, z.im); }
double arg(Z z) { return atan2(z.im, z.re); }
double norm(Z z) { return z.re * z.re + z.im * z.im; }
Z conj(Z z) { return {z.re, -z.im}; }
Z polar(double r, double angle = 0) { return {r * cos(angle), r * sin(angle)}; }
// On an axis the other part stays 0, also where this one overflows.
double __scaled(double large, double x) { return x == 0 && isinf(large) ? x : large * x; }
Z exp(Z z) { return {exp(z.re) * cos(z.im), __scaled(exp(z.re), sin(z.im))}; }
Z log(Z z) { return {log(abs(z)), arg(z)}; }
Z sqrt(Z z) {
  const double large = sqrt((abs(z) + fabs(z.re)) / 2);
  if (large == 0) return {0, z.im};
  const double small = z.im / (2 * large);
  return z.re >= 0 ? Z(large, small) : Z(small * copysign(1.0, z.im), copysign(large, z.im));
}
Z pow(Z z, Z w) { return z == 0 ? Z(w == 0) : exp(w * log(z)); }
Z sin(Z z) { return {__scaled(cosh(z.im), sin(z.re)), cos(z.re) * sinh(z.im)}; }
Z cos(Z z) { return {cos(z.re) * cosh(z.im), -__scaled(sinh(z.im), sin(z.re))}; }
Z sinh(Z z) { return {sinh(z.re) * cos(z.im), __scaled(cosh(z.re), sin(z.im))}; }
Z cosh(Z z) { return {cosh(z.re) * cos(z.im), __scaled(sinh(z.re), sin(z.im))}; }
// Divided through by cosh^2, which would overflow.
Z tanh(Z z) {
  const double t = tanh(z.re), c = cos(z.im), s = sin(z.im), h = 1 / cosh(z.re);
  return Z(t, s * c * h * h) / (t * t + c * c * h * h);
}
Z tan(Z z) { const Z w = tanh(Z(-z.im, z.re)); return {w.im, -w.re}; }
)";

// A regulator is k^2 r(x) at x = q^2 / k^2. Its shape gives r and r', and the rest follows.
const std::string_view diffrg_text = R"(#pragma once
namespace DiFfRG {

using std::complex;
using SplineInterpolator1D = auto;
using SplineInterpolator1DStack = auto;
using LinearInterpolator1D = auto;
using LinearInterpolator2D = auto;
using LinearInterpolator3D = auto;
using LinearInterpolatorND = auto;
using TexLinearInterpolator1D = auto;
using TexLinearInterpolator1DStack = auto;
using TexLinearInterpolator2D = auto;
using TexLinearInterpolator3D = auto;

namespace compute {
auto fma(auto a, auto b, auto c) { return a * b + c; }
}

template <int n, class T> T powr(T x) {
  if (n == 2) return x * x;
  if (n < 0) return 1.0 / powr<-n>(x);
  if (n < 2) return n == 0 ? T(1) : x;
  return n % 2 ? x * powr<n - 1>(x) : powr<2>(powr<n / 2>(x));
}
double heaviside_theta(double x) { return x >= 0; }
double sign(double x) { return x >= 0 ? 1 : -1; }

auto Cosh(auto x) { return cosh(x); }
auto Sinh(auto x) { return sinh(x); }
auto Tanh(auto x) { return tanh(x); }
auto Coth(auto x) { return 1.0 / tanh(x); }
auto Sech(auto x) { return 1.0 / cosh(x); }
auto Csch(auto x) { return 1.0 / sinh(x); }
template <class X> X TanhFiniteT(X x, double T) {
  return T == 0 ? X(sign(real(x))) : tanh(x / (2 * T));
}
auto CothFiniteT(auto x, double T) { return 1.0 / TanhFiniteT(x, T); }
template <class X> X SechFiniteT(X x, double T) { return T == 0 ? X(0) : Sech(x / (2 * T)); }
template <class X> X CschFiniteT(X x, double T) { return T == 0 ? X(0) : Csch(x / (2 * T)); }
auto nB(auto e, double T) { return 1.0 / expm1(e / T); }
auto nF(auto e, double T) { return 1.0 / (exp(e / T) + 1.0); }

template <class Shape> struct RegulatorOfShape {
  static double RB(double k2, double q2) { return k2 * Shape::r(q2 / k2); }
  static double dq2RB(double k2, double q2) { return Shape::slope(q2 / k2); }
  static double RBdot(double k2, double q2) { return 2 * (RB(k2, q2) - q2 * dq2RB(k2, q2)); }
  static double dressed(double k2, double q2) { return sqrt(q2 + RB(k2, q2)); }
  static double RF(double k2, double q2) { return dressed(k2, q2) - sqrt(q2); }
  static double RFdot(double k2, double q2) { return RBdot(k2, q2) / (2 * dressed(k2, q2)); }
  static double dq2RF(double k2, double q2) {
    return ((1 + dq2RB(k2, q2)) / dressed(k2, q2) - 1 / sqrt(q2)) / 2;
  }
};

namespace shapes {
// The first n terms of -log(1 - x), and their derivative.
double series(double x, int n) {
  double sum = 0;
  for (int j = n; j > 0; --j) sum = x * (sum + 1.0 / j);
  return sum;
}
double series_slope(double x, int n) {
  double sum = 0;
  for (int j = n; j > 0; --j) sum = x * sum + 1;
  return sum;
}
struct Litim {
  static double r(double x) { return x < 1 ? 1 - x : 0; }
  static double slope(double x) { return x < 1 ? -1 : 0; }
};
template <class O> struct SmoothedLitim {
  static double step(double x) { return 1 / (1 + exp((x - 1) / O::alpha)); }
  static double r(double x) { return (1 - x) * step(x); }
  static double slope(double x) { return -step(x) - r(x) * step(2 - x) / O::alpha; }
};
template <class O> struct Bosonic {
  static double r(double x) { return pow(x, O::b) / expm1(pow(x, O::b)); }
  static double slope(double x) { return O::b * r(x) * (1 - pow(x, O::b) - r(x)) / x; }
};
template <class O> struct Exponential {
  static double r(double x) { return exp(-pow(x, O::b)); }
  static double slope(double x) { return -O::b * pow(x, O::b - 1) * r(x); }
};
template <class O> struct PolynomialExp {
  static double r(double x) { return exp(-series(x, O::order)); }
  static double slope(double x) { return -series_slope(x, O::order) * r(x); }
};
// exp(-P / Q), where P / Q starts like the series and grows like c x.
template <class O> struct RationalExp {
  static const int n = O::order, m = n / 2;
  static const double top = (1.0 / n + O::b0 / (n - m)) / (O::c - 1);
  static double P(double x) {
    return series(x, n - 1) + O::b0 * powr<m>(x) * series(x, n - m - 1) + O::c * top * powr<n>(x);
  }
  static double Q(double x) { return 1 + O::b0 * powr<m>(x) + top * powr<n - 1>(x); }
  static double r(double x) { return exp(n == 1 ? -x : -P(x) / Q(x)); }
  static double slope(double x) {
    if (n == 1) return -r(x);
    const double lift = m * series(x, n - m - 1) + x * series_slope(x, n - m - 1);
    const double dP = series_slope(x, n - 1) + O::b0 * powr<m - 1>(x) * lift +
                      O::c * top * n * powr<n - 1>(x);
    const double dQ = O::b0 * m * powr<m - 1>(x) + top * (n - 1) * powr<n - 2>(x);
    return (P(x) * dQ / Q(x) - dP) / Q(x) * r(x);
  }
};
}

#define INLACE_REGULATOR(Name, ...) \
  struct Name##RegulatorOpts { __VA_ARGS__; }; \
  template <class O = Name##RegulatorOpts> \
  using Name##Regulator = RegulatorOfShape<shapes::Name<O>>;
template <class Unused = void> using LitimRegulator = RegulatorOfShape<shapes::Litim>;
INLACE_REGULATOR(SmoothedLitim, static const double alpha = 0.002)
INLACE_REGULATOR(Bosonic, static const double b = 2)
INLACE_REGULATOR(Exponential, static const double b = 2)
INLACE_REGULATOR(PolynomialExp, static const int order = 8)
INLACE_REGULATOR(RationalExp, static const int order = 8; static const double c = 2, b0 = 0)

}
)";

}  // namespace inlace::frontend::c
