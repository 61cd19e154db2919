// The functions of CUDA and OpenCL that are written in the language of sources.

#include "frontend/c/headers.hpp"

namespace inlace::frontend::c {

const std::string_view library_text = R"(
#define CONSTANT(name, value) const double name = value; const float name##_F = value;
CONSTANT(M_E, exp(1))            CONSTANT(M_LOG2E, 1.4426950408889634)
CONSTANT(M_LN2, log(2))          CONSTANT(M_LOG10E, 0.4342944819032518)
CONSTANT(M_LN10, log(10))        CONSTANT(M_PI, 3.141592653589793)
CONSTANT(M_PI_2, M_PI / 2)       CONSTANT(M_PI_4, M_PI / 4)
CONSTANT(M_1_PI, 1 / M_PI)       CONSTANT(M_2_PI, 2 / M_PI)
CONSTANT(M_SQRT2, sqrt(2))       CONSTANT(M_2_SQRTPI, 1.1283791670955126)
CONSTANT(M_SQRT1_2, sqrt(0.5))   CONSTANT(CUDART_PI, M_PI)
CONSTANT(CUDART_INF, 1.0 / 0)    CONSTANT(CUDART_NAN, fabs(0.0 / 0))
const float INFINITY = CUDART_INF, HUGE_VALF = CUDART_INF, NAN = CUDART_NAN;
const float FLT_EPSILON = 0x1p-23, FLT_MIN = 0x1p-126, FLT_MAX = 0x1.fffffep127, MAXFLOAT = FLT_MAX;
const double DBL_EPSILON = 0x1p-52, DBL_MIN = 0x1p-1022, DBL_MAX = 0x1.fffffffffffffp1023;
const double HUGE_VAL = CUDART_INF;
const int INT_MAX = 0x7fffffff, INT_MIN = -INT_MAX - 1, NULL = 0, nullptr = 0;
const long LONG_MAX = 0x7fffffffffffffff, LONG_MIN = -LONG_MAX - 1;
const uint UINT_MAX = -1, UINT32_MAX = -1;
const ulong ULONG_MAX = -1, UINT64_MAX = -1;

auto mad(auto a, auto b, auto c) { return a * b + c; }
// A tie goes to the second operand, so on a limit it has the slope of x.
auto clamp(auto x, auto low, auto high) { return min(high, max(low, x)); }
auto mix(auto a, auto b, auto t) { return a + (b - a) * t; }
// From the nearer end, so that it meets both.
auto lerp(auto a, auto b, double t) { return t < 0.5 ? mix(a, b, t) : mix(b, a, 1 - t); }
auto select(auto if_false, auto if_true, bool condition) { return condition ? if_true : if_false; }
#define PICK(k) if (int(c.k) < 0) a.k = b.k;
#define SELECT(I) auto select(auto a, auto b, I##2 c) { PICK(x) PICK(y) return a; } \
  auto select(auto a, auto b, I##3 c) { PICK(x) PICK(y) PICK(z) return a; } \
  auto select(auto a, auto b, I##4 c) { PICK(x) PICK(y) PICK(z) PICK(w) return a; }
SELECT(int)
SELECT(uint)
auto pown(auto x, int n) { return pow(x, n); }
auto ldg(auto pointer) { return *pointer; }
long labs(long n) { return abs(n); }
long long llabs(long long n) { return abs(n); }
long lround(double x) { return round(x); }
long lrint(double x) { return rint(x); }
int ilogb(double x) { return logb(x); }
int float2int_rn(double x) { return rint(x); }
int float2int_rz(double x) { return x; }
int float2int_rd(double x) { return floor(x); }
int float2int_ru(double x) { return ceil(x); }
double fadd(double a, double b) { return a + b; }
double fsub(double a, double b) { return a - b; }
double fmul(double a, double b) { return a * b; }
double divide(double a, double b) { return a / b; }
double real(double x) { return x; }
double imag(double x) { return 0; }
double recip(double x) { return 1 / x; }
double powr(double x, double y) { return x < 0 ? NAN : pow(x, y); }
double rootn(double x, int n) { return x < 0 && n % 2 ? -pow(-x, 1.0 / n) : pow(x, 1.0 / n); }
double exp10(double x) { return pow(10, x); }
double rcbrt(double x) { return 1 / cbrt(x); }
double rhypot(double a, double b) { return 1 / hypot(a, b); }
double scalbn(double x, int n) { return ldexp(x, n); }
double saturate(double x) { return clamp(x, 0, 1); }
double sign(double x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0; }
double step(double edge, double x) { return x < edge ? 0 : 1; }
double degrees(double x) { return 180 / M_PI * x; }
double radians(double x) { return M_PI / 180 * x; }
double smoothstep(double low, double high, double x) {
  double t = saturate((x - low) / (high - low));
  return t * t * (3 - 2 * t);
}
// The reductions are exact, and so are the zeros.
double sinpi(double x) {
  double n = rint(x), s = sin(M_PI * (x - n));
  return n == 2 * rint(n / 2) ? s : -s;
}
double cospi(double x) {
  double r = x - 2 * rint(x / 2);
  return fabs(r) < 0.25 ? cos(M_PI * r) : sinpi(0.5 - (r < 0 ? -r : r));
}
double tanpi(double x) { return sinpi(x) / cospi(x); }
void sincos(double x, double* s, double* c) { *s = sin(x); *c = cos(x); }
double sincos(double x, double* c) { *c = cos(x); return sin(x); }
void sincospi(double x, double* s, double* c) { *s = sinpi(x); *c = cospi(x); }
double fract(double x, double* whole) {
  *whole = floor(x);
  const double part = isinf(x) ? 0 : x - *whole;
  return part == 1 ? nextafter(part, 0) : part;
}
double modf(double x, double* whole) {
  *whole = trunc(x);
  return isinf(x) ? copysign(0, x) : x < 0 ? -(*whole - x) : x - *whole;
}
double frexp(double x, int* exponent) {
  *exponent = x != 0 && isfinite(x) ? logb(x) + 1 : 0;
  return ldexp(x, -*exponent);
}

double dot(double a, double b) { return a * b; }
double dot(double2 a, double2 b) { return a.x * b.x + a.y * b.y; }
double dot(double3 a, double3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
double dot(double4 a, double4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
double length(auto v) { return sqrt(dot(v, v)); }
double distance(auto a, auto b) { return length(a - b); }
auto normalize(auto v) { return dot(v, v) == 0 ? v : v * rsqrt(dot(v, v)); }
double3 cross(double3 a, double3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
double norm3d(double a, double b, double c) { return hypot(a, b, c); }
double rnorm3d(double a, double b, double c) { return 1 / hypot(a, b, c); }
)";

const std::string_view opencl_library_text = R"(
uint abs(int n) { return n < 0 ? -n : n; }
ulong abs(long n) { return n < 0 ? -n : n; }
uint abs(uint n) { return n; }
#define NARROW(T) int abs(T n) { return n < 0 ? -n : n; }
NARROW(char) NARROW(int8_t) NARROW(uchar) NARROW(short) NARROW(ushort)
ulong abs(ulong n) { return n; }
double abs(double x) { return fabs(x); }
// Unlike those of CUDA's helpers, these neither overflow nor underflow on the way.
double length(double x) { return fabs(x); }
double length(double2 v) { return hypot(v.x, v.y); }
double length(double3 v) { return hypot(v.x, v.y, v.z); }
double length(double4 v) { return hypot(hypot(v.x, v.y, v.z), v.w); }
double distance(auto a, auto b) { return length(a - b); }
auto normalize(auto v) { return length(v) == 0 ? v : v / length(v); }
)";

}  // namespace inlace::frontend::c
