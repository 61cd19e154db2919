// As helpers.cuh, for what only C++ has.
#pragma once

namespace geometry {

template <class T, int N = 2>
class Point {
 public:
  using Scalar = T;
  static constexpr int size = N;

  Point() = default;
  Point(T x, T y) : parts_{x, y} {}
  explicit Point(T both) : Point(both, both) {}

  T& operator[](int k) { return parts_[k]; }
  const T& operator[](int k) const { return parts_[k]; }
  Point& operator+=(const Point& other) {
    for (int k = 0; k < size; ++k) (*this)[k] += other[k];
    return *this;
  }
  Point operator-() const { return {-parts_[0], -parts_[1]}; }
  friend Point operator*(Scalar factor, Point p) {
    for (T& part : p.parts_) part *= factor;
    return p;
  }
  T squared(T extra = 1) const;

 private:
  T parts_[N] = {};
};

template <class T, int N>
T Point<T, N>::squared(T extra) const {
  return parts_[0] * parts_[0] + this->parts_[1] * parts_[1] + extra;
}

template <class T, int N>
typename Point<T, N>::Scalar first(const Point<T, N>& p) {
  return p[0] * N;
}

}  // namespace geometry

__device__ double classes(double x, double y) {
  using Plane = geometry::Point<double>;
  Plane a(x, y), b, c{y};
  (b += a) += 2 * -c;
  b[x > 0] = 5;
  (y > 0 ? a : b)[1] += 3;
  const geometry::Point<int, 3> whole(7, 2);
  return b.squared() + a.squared(0) + first(whole) / 4 + Plane::size + Plane(3)[1];
}

struct Spring {
  enum class Law { linear, cubic = linear + 2 };
  struct Limits {
    double low = -1, high = low + 3;
  };

  Spring(double k, Law how);
  static double unit();
  double force(double x) const { return stiffness * shape(x) / unit(); }
  double seen() { return 1; }
  double seen() const { return 2; }

  double stiffness;
  Law law;
  Limits limits;
  static const double gravity;

 private:
  double shape(double x) const {
    if (x < limits.low) return 0;
    const double cubic = x * x * x;
    return law == Law::cubic ? cubic : x;
  }
};
const double Spring::gravity = 9.75;
Spring::Spring(double k, Law how) : stiffness{k}, law(how) { limits.high += k; }
double Spring::unit() { return 2 * gravity; }

struct Damped : Spring {
  Damped(double k, double rate) : Spring(k, Law::cubic), damping(rate) {}
  double force(double x) const { return Spring::force(x) - damping * limits.high; }
  double damping;
};

template <class Derived>
struct Doubling {
  double twice() const { return 2 * static_cast<const Derived&>(*this).value; }
};
struct Doubled : Doubling<Doubled> {
  double value = 4;
};

__device__ double pull(const Spring& spring, double x) { return spring.force(x) + spring.seen(); }

__device__ double inheritance(double x, double y) {
  Damped damped(y, 0.5);
  const Spring* base = &damped;
  Spring::Limits limits{x}, upper{.high = std::numbers::pi};
  return damped.force(x) + pull(damped, y) + 10 * base->seen() + 100 * damped.seen() + limits.high +
         Doubled().twice() + upper.low * upper.high;
}

struct Dual {
  double value, slope;
  Dual(double v, double s = 0) : value(v), slope(s) {}
  Dual(const Dual& other) : value(other.value), slope(other.slope) {}
  explicit operator bool() const { return value > 1; }
};
__device__ Dual operator*(Dual a, Dual b) {
  return {a.value * b.value, a.value * b.slope + a.slope * b.value};
}
__device__ Dual exp(Dual a) { return {std::exp(a.value), std::exp(a.value) * a.slope}; }

struct Metres {
  double count;
  operator double() const { return count; }
};

__device__ double conversions(double x, double y) {
  const Dual d = exp(y * Dual(x, 1) * 0.25);
  const Metres length{y};
  return d.slope + (d ? 1 : 2) + length * 3 + std::sin(length);
}

template <int N>
struct Factorial {
  static constexpr long value = N * Factorial<N - 1>::value;
};
template <>
struct Factorial<0> {
  static constexpr long value = 1;
};
template <class T>
struct Rank {
  enum { value = 0 };
};
template <class T, int N>
struct Rank<geometry::Point<T, N>> {
  enum { value = N + Rank<T>::value };
};
template <>
struct Rank<bool> {
  static int of(char letter);
};
int Rank<bool>::of(char letter) {
  enum { offset = 'a' };
  if (const int k = letter - offset; k > 0) return k;
  return std::max({1, 7, 3});
}
template <class T>
constexpr T third = T(1) / 3;
template <class T>
using Pairs = std::array<std::array<T, 2>, 2>;

template <int N>
__device__ double raised(double x) {
  return x * raised<N - 1>(x);
}
template <>
__device__ double raised<0>(double) {
  return 1;
}
template <class T, int N>
__device__ auto total_of(const T (&values)[N]) {
  decltype(values[0] + 0) sum = 0;
  for (const T& value : values) sum += value;
  if constexpr (std::is_same_v<T, int>) {
    return sum / 2;
  } else {
    return sum * N;
  }
}
constexpr int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__device__ double templates(double x, double y) {
  const int counts[fibonacci(4)] = {1, 2, 4};
  const double both[] = {x, y};
  return Factorial<5>::value + Rank<geometry::Point<geometry::Point<int, 3>>>::value +
         third<double> + third<int> + raised<3>(x) + total_of(counts) + total_of(both) + (64 >> 2) +
         sizeof(char[fibonacci(5)]) + Rank<bool>::of(x > 0 ? 'c' : 'a');
}

template <class F>
__device__ double midpoint(F f, double low, double high) {
  return (high - low) * f((low + high) / 2);
}
__device__ auto scaling(double factor) {
  return [factor](auto x) { return factor * x; };
}
__device__ double cubed(double x) { return x * x * x; }
struct Shifted {
  const double& shift;
  double operator()(double x) const {
    return [this](double t) { return t + shift; }(x);
  }
};

__device__ double lambdas(double x, double y) {
  int calls = 0;
  const auto copied = [=](double t) { return t * y; };
  const auto counted = [&calls, offset = x + 1](double t) {
    ++calls;
    if (t > 0) return t * offset;
    return -t;
  };
  auto next = [calls]() mutable { return ++calls; };
  const Shifted shifted{y};
  y += 1;
  next();
  double (*pointer)(double) = &cubed;
  const double sum = midpoint(copied, 0, x) + midpoint(counted, x, y) + scaling(x)(y) + pointer(x) +
                     midpoint(cubed, 1, y) + shifted(x);
  return sum + 10 * calls + 100 * next();
}

__device__ const double& larger(const double& a, const double& b) { return a > b ? a : b; }
__device__ double second_of(void* raw) { return *(double*)((char*)raw + sizeof(double)); }

__device__ double standard_library(double x, double y) {
  Pairs<double> m = {{{x, 2}, {3, y}}};
  std::array<double, 3> v{};
  v.fill(y);
  v[x > 1] = m[1][y > 0];
  const double& top = larger(v[2], m[0][0]);
  v.back() += 1;
  const auto [low, high] = std::make_pair(x, 2);
  double sum = top + larger(x, 1) + second_of(v.data()) + low / high;
  for (const auto& row : m) sum += row.front() * v.size();
  return sum + std::numeric_limits<short>::min() + 1e7 * std::numeric_limits<float>::epsilon();
}

__device__ double complex_numbers(double x, double y) {
  const std::complex<double> z(x, y), i{0, 1};
  std::complex<double> w = 2.0 * z - i / z;
  w *= std::conj(z) + 1.0;
  w = std::sqrt(w) + std::exp(i * x) + std::log(z) + std::tanh(z) + std::pow(z, 1.5) + std::tan(z) +
      std::sin(z) * std::cosh(z) + std::polar(2.0, y);
  return w.real() + 3 * std::imag(w) + std::abs(w) + std::norm(z) + (z == z);
}

__constant__ double nodes[] = {0.02, 0.09, 0.15, 0.24, 0.31, 0.43,
                               0.5,  0.58, 0.66, 0.79, 0.87, 0.95};
__constant__ double few_nodes[] = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9};

__device__ double table_sums(double x, double y) {
  const int order[] = {3, 1, 4, 11, 5, 9, 2, 6, 0, 8, 7, 10};
  const double* inner = x > 0 ? nodes : few_nodes;
  double sum = 0;
  for (int i = 0; i < 12; ++i) {
    for (int j = 0; j < 12; ++j) {
      for (int k = 0; k < (x > 0 ? 12 : 9); ++k)
        sum += sin(x * nodes[order[i]] + inner[k]) * nodes[j];
      for (const double node : nodes) sum += node * y * y * nodes[i];
    }
  }
  return sum;
}

struct Row {
  double cells[3];
  __device__ double& operator[](int k) { return cells[k]; }
  __device__ Row& operator/=(const double& divisor) {
    for (double& cell : cells) cell /= divisor;
    return *this;
  }
};
__device__ const double& operator|(const Row&, const double& right) { return right; }
__device__ void operator>>(const Row& row, double& out) { out = row.cells[2]; }
__device__ void operator<<(double& out, const Row& row) { out += row.cells[1]; }

__device__ double aliases(double x, double y) {
  Row row{{x, y, 6}};
  row /= row[0];
  const double& same = row | x;
  double last;
  row >> last;
  x << row;
  Row other{{x, y, 5}};
  const auto& top = std::max(other[0], other[1]);
  for (double& cell : other.cells) cell /= top;
  other /= std::min(other[0], other[1]);
  const double low = -1, high = 2;
  const double& held = std::clamp(y, low, high);
  const double copy = std::max({x, y});
  y += 0.25;
  return last + 3 * same + other[2] + 7 * held + copy;
}

struct Length {
  double value;
  __device__ explicit Length(int) : value(-1) {}
  __device__ Length(double given) : value(given) {}
  __device__ explicit operator int() const { return 7; }
  __device__ operator double() const { return value; }
};
__device__ Length two() { return 2; }
__device__ double value_of(Length length) { return length.value; }

__device__ double explicit_members(double x, double y) {
  Length copied = 2, direct(2), assigned(x);
  assigned = 3;
  const int implied = Length(3.5), braced{Length(3.5)};
  return copied.value * x + direct.value * y + assigned.value * two().value + value_of(5) +
         10 * implied + 100 * braced + 1000 * static_cast<int>(copied);
}

template <class T>
struct Code {
  static constexpr int value = 0;
};
template <>
struct Code<double> {
  static constexpr int value = 1;
};
template <>
struct Code<long double> {
  static constexpr int value = 2;
};
template <>
struct Code<long long> {
  static constexpr int value = 3;
};
template <>
struct Code<signed char> {
  static constexpr int value = 4;
};
template <class T>
__device__ int code_of(T) {
  return Code<T>::value;
}

__device__ double distinct_types(double x, double y) {
  const int codes[] = {code_of(x),
                       code_of(x * 1.0L),
                       code_of(1L),
                       code_of(1LL + 1L),
                       code_of('a'),
                       code_of(int8_t(1)),
                       code_of(std::pow(2.f, 2)),
                       code_of(std::atan2(1, 2.f)),
                       code_of(std::fmax(1.f, 2)),
                       code_of(std::fmod(1.f, 2.f)),
                       code_of(std::ldexp(1.f, 2)),
                       std::is_floating_point_v<const long double>,
                       std::is_floating_point_v<Row>};
  double sum = 0;
  for (const int code : codes) sum = 1.25 * sum + code;
  return sum + y;
}

struct Stiffness {
  double k = 5;
};
constexpr Stiffness stiffness;

__device__ double bindings(double x, double y) {
  std::pair<double, int> terms[] = {{x, 2}, {y, 3}};
  for (auto& [value, count] : terms) value += count;
  double sum = stiffness.k + '\n' + '\\' + '\'' + '\0';
  for (const auto& [value, count] : terms) sum += value * count;
  double both[] = {x, y};
  auto [first, second] = both;
  both[0] = 0;
  for (const double t : {first, second, both[0], 2.}) sum = sum / 2 + t;
  return sum;
}

template <>
struct Code<const double> {
  static constexpr int value = 5;
};
template <class T>
struct Code<T&> {
  static constexpr int value = 10 + Code<T>::value;
};
template <class T>
struct Holder {
  using Held = T;
  T held;
  __device__ int code() const { return Code<decltype(held)>::value; }
};
template <class T>
__device__ int code_behind(T*) {
  return Code<T>::value;
}
template <class T>
__device__ int code_of_place(T&) {
  return Code<T>::value;
}
template <class T>
__device__ int code_of_forwarded(T&&) {
  return Code<T>::value + 20 * Code<std::decay_t<T>>::value;
}
template <class T>
__device__ int code_of_passed_on(T&& x) {
  return code_of_forwarded(std::forward<T>(x));
}
__device__ int constness(double&) { return 1; }
__device__ int constness(const double&) { return 2; }
template <class T>
__device__ int constness_inside(T& x) {
  return constness(x) + 3 * [](auto& y) { return constness(y); }(x);
}

__device__ double qualifiers(double x, const double y) {
  double both[] = {x, y};
  decltype(both[0]) first = both[0];
  first += 2;
  const Holder<double> plain{x};
  const Holder<const double> fixed{x};
  const auto [held] = Holder<double>{x};
  const int codes[] = {code_of(y),
                       code_behind(&x),
                       code_behind(&y),
                       code_of_place(x),
                       code_of_place(y),
                       code_of_forwarded(x),
                       code_of_forwarded(y),
                       code_of_forwarded(x + y),
                       code_of_forwarded(std::move(x)),
                       code_of_passed_on(y),
                       code_of_passed_on(1.0),
                       constness_inside(x),
                       constness_inside(y),
                       plain.code(),
                       fixed.code(),
                       Code<decltype(y)>::value,
                       Code<decltype(-y)>::value,
                       Code<decltype(first)>::value,
                       Code<decltype(held)>::value,
                       Code<decltype(plain.held)>::value,
                       Code<decltype(std::max(x, y))>::value,
                       Code<Holder<const double>::Held>::value,
                       Code<std::remove_reference_t<const double&>>::value,
                       Code<std::remove_cv_t<decltype(y)>>::value,
                       std::is_same_v<decltype(y), double>,
                       std::is_same_v<decltype(both[1]), double&>,
                       std::is_floating_point_v<decltype(first)>,
                       std::numeric_limits<decltype(y)>::epsilon() > 0};
  double sum = both[0] + held;
  for (const int code : codes) sum = 1.125 * sum + code;
  return sum;
}

enum Turn { left, ahead, right };
enum class Side : char { low = 1, high = 2 };
enum Byte : unsigned char { full = 255 };
enum Mask { none, all_bits = 0xffffffff };
__device__ Turn operator+(Turn turn, int by) { return Turn((int(turn) + by) % 3); }
__device__ Turn& operator++(Turn& turn) { return turn = turn + 2; }
__device__ Side operator!(Side side) { return side == Side::low ? Side::high : Side::low; }
__device__ double operator*(double x, Side side) { return side == Side::low ? -x : x; }
__device__ int taken_as(int) { return 1; }
__device__ int taken_as(unsigned char) { return 2; }
__device__ int taken_as(Turn) { return 3; }
__device__ int taken_as(Side) { return 4; }
__device__ int taken_as(unsigned) { return 5; }

__device__ double enums(double x, double y) {
  Turn turn = x > 0 ? right : ahead;
  ++turn;
  const Side side = y > 0 ? Side::high : Side::low;
  const int codes[] = {right + 2,        turn,           right - 1,      taken_as(turn),
                       taken_as(side),   taken_as(full), taken_as(bowl), taken_as(none),
                       taken_as(+right), none - 1 > 0,   sizeof(Side),   std::is_same_v<Turn, int>};
  double sum = x * !side + (all_bits >> 30);
  for (const int code : codes) sum = 1.125 * sum + code;
  return sum;
}

struct Near : Stiffness {};
struct Nearest : Near {};
__device__ int ranked(Stiffness&) { return 1; }
__device__ int ranked(const Near&) { return 2; }
__device__ int ranked(const void*) { return 3; }
__device__ int ranked(bool) { return 4; }
__device__ int ranked(const Stiffness*) { return 5; }
__device__ int ranked(double) { return 6; }
__device__ int ordered(double) { return 1; }
__device__ int ordered(long);
__device__ int call_between() { return ordered(1.0F) + 3 * ordered(1L); }
__device__ int ordered(float) { return 2; }
__device__ int ordered(long) { return 3; }
template <class T>
__device__ int ordered(T) {
  return 4;
}
template <class T>
__device__ T fmax(T a, T) {
  return a;
}
__device__ float cbrt(float) { return 7; }
__device__ void raise(double& x) { x += 1; }

__device__ double chosen_overloads(double x, double y) {
  Nearest object;
  float single = 1;
  const double& copy = single;
  single = 2;
  raise(x > y ? x : y);
  const int codes[] = {ranked(object),
                       ranked(&object),
                       ranked(&x),
                       call_between(),
                       ordered<>(1.0),
                       constness(x > 0 ? x : y),
                       [=] { return constness(x); }(),
                       [=]() mutable { return constness(x); }()};
  double sum = copy + fmax(x, y) + 2 * fmax<double>(x, y) + cbrt(8.0) + cbrt(8.0F);
  for (const int code : codes) sum = 1.125 * sum + code;
  return sum;
}
