// What a file may use without defining it: the graph's own functions under all their C spellings,
// and the rest of CUDA's and OpenCL's, which are written in the language itself.

#include <algorithm>
#include <memory>

#include "frontend/builtins.hpp"
#include "frontend/c/evaluator.hpp"
#include "frontend/c/headers.hpp"
#include "frontend/c/parser.hpp"

namespace inlace::frontend::c {
namespace {

constexpr std::string_view library_text = R"(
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
auto lerp(auto a, auto b, auto t) { return mix(a, b, t); }
auto select(auto if_false, auto if_true, bool condition) { return condition ? if_true : if_false; }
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
double fract(double x, double* whole) { *whole = floor(x); return isinf(x) ? 0 : x - *whole; }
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

bool is_plain_builtin(std::string_view name) {
  return library().functions.contains(name) || builtin_functions().contains(name);
}

/// `exp` for expf, __expf, native_exp and so on. Approximations are left to `fast`.
std::string_view plain_name(std::string_view name) {
  static const std::map<std::string_view, std::string_view> intrinsics{
      {"fdivide", "divide"}, {"fdiv", "divide"}, {"ddiv", "divide"}, {"frcp", "recip"},
      {"drcp", "recip"},     {"fsqrt", "sqrt"},  {"dsqrt", "sqrt"},  {"frsqrt", "rsqrt"},
      {"dadd", "fadd"},      {"dsub", "fsub"},   {"dmul", "fmul"}};
  for (const std::string_view prefix : {"__", "native_", "half_", "fast_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  for (const std::string_view suffix : {"", "_rn", "f", "l"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
    if (intrinsics.contains(name)) return intrinsics.at(name);
    if (is_plain_builtin(name)) return name;
  }
  return {};
}

/// The type that make_float3 or convert_int builds, or null.
const Type* type_built_by(std::string_view name) {
  if (!name.starts_with("make_") && !name.starts_with("convert_")) return nullptr;
  const auto found = builtin_types().find(name.substr(name.find('_') + 1));
  return found == builtin_types().end() ? nullptr : found->second;
}

std::unique_ptr<Program> built_in(std::string name, std::string_view text) {
  auto program = std::make_unique<Program>();
  program->is_built_in = true;
  const std::string_view kept = program->files.add(std::move(name), text);
  parse({&kept, 1}, *program);
  return program;
}

}  // namespace

const Program& library() {
  static const auto program = built_in("built-in functions", library_text);
  return *program;
}

const Program& standard_classes() {
  static const auto program = built_in("standard classes", standard_classes_text);
  return *program;
}

bool is_builtin(std::string_view name) { return !plain_name(name).empty(); }

std::optional<Value> Evaluator::call_builtin(const Expression& call, Values arguments,
                                             const Values& template_arguments) {
  const std::string_view where = call.text;
  if (const Type* type = type_built_by(where)) return construct(type, arguments, where);
  if (where == "swap" && arguments.size() == 2) {
    const Value first = read(arguments[0], where);
    assign(arguments[0], arguments[1], where);
    assign(arguments[1], first, where);
    return Value{types::nothing()};
  }
  const bool has_list =
      arguments.size() == 1 && arguments[0].items.size() > 1 && arguments[0].type == types::list();
  if (has_list && is_one_of(where, {"min", "max"})) {
    std::optional<Value> extreme = arguments[0].items.front();
    for (const Value& item : std::span(arguments[0].items).subspan(1)) {
      if (extreme) extreme = call_builtin(call, {*extreme, item}, template_arguments);
    }
    return extreme ? std::optional(read(*extreme, where)) : std::nullopt;
  }
  const auto is_number = [](const Value& x) { return x.type->is_number(); };
  if (is_one_of(where, {"min", "max", "clamp"}) && call.lookup->is_standard() &&
      arguments.size() == (where == "clamp" ? 3 : 2) && std::ranges::all_of(arguments, is_number)) {
    for (Value& argument : arguments) {
      if (!template_arguments.empty() && argument.type != template_arguments[0].type)
        argument = convert(argument, template_arguments[0].type, where);
    }
    if (where != "clamp") return standard_extreme(where, arguments[0], arguments[1], where);
    return standard_extreme("min", standard_extreme("max", arguments[0], arguments[1], where),
                            arguments[2], where);
  }
  if (is_one_of(where, {"move", "forward"}) && arguments.size() == 1) {
    const Value& x = arguments[0];
    const bool is_kept = !template_arguments.empty() && template_arguments[0].is_reference;
    if (is_kept || !x.place || x.type->is_array()) return x;
    return Value{.type = x.type,
                 .cells = machine_.load(*x.place, *x.type, where),
                 .is_const = x.is_const,
                 .origin = x.place};
  }
  if (where == "assert" && arguments.size() == 1) {
    const math::Bool holds(convert(arguments[0], types::boolean(), where, true).number().value);
    // An assert(false) usually stands where the arguments should never lead.
    if (surely(machine_.is_taken(machine_.flow))) {
      machine_.require(holds, where, [] { return "this assertion always fails"; });
    } else {
      machine_.fault_if(!holds);
    }
    return Value{types::nothing()};
  }
  const std::string_view name = plain_name(where);
  if (name.empty()) return {};
  for (Value& argument : arguments) {
    if (conversion_of(argument, nullptr, false, where))
      argument = Value::of(number(argument, where));
    argument = template_arguments.empty() ? read(argument, where)
                                          : convert(argument, template_arguments[0].type, where);
  }
  std::optional<Value> result = call_library(name, arguments, call);
  const bool is_for_floats = where != name && where.ends_with('f') && !name.ends_with('f');
  if (result && result->type->is_real() && is_for_floats) {
    return convert(*result, types::real(4), where);
  }
  return result;
}

/// std::min keeps its first argument unless the second beats it. That of a GPU is fmin.
Value Evaluator::standard_extreme(std::string_view name, const Value& a, const Value& b,
                                  std::string_view where) {
  const Value first = read(a, where);
  const Value second = read(b, where);
  const math::Bool beats(binary(name == "min" ? "<" : ">", second, first, where).number().value);
  Value result = chosen(beats, second, first, where);
  if (a.type == b.type && (a.at_origin().place || b.at_origin().place)) {
    const auto pointer = [&](const Value& x) {
      return in_memory(x.at_origin(), where).place->as_pointer();
    };
    const Cell to_first = pointer(a);
    result.origin = Address::in(machine_.choose(beats, pointer(b), to_first));
    result.is_const = true;
  }
  return result;
}

std::optional<Value> Evaluator::call_library(std::string_view name, const Values& arguments,
                                             const Expression& call) {
  const std::string_view where = call.text;
  if (library().functions.contains(name)) {
    auto best = best_for(overloads_in(library(), name, {}), arguments, {}, where);
    if (best) return run(best->frame, arguments, where);
  } else if (std::ranges::all_of(arguments, [](const Value& x) { return x.type->is_number(); })) {
    return call_operation(name, arguments, call);
  }
  if (std::ranges::none_of(arguments, [](const Value& x) { return x.type->is_vector(); }))
    return {};
  return elementwise(arguments, where, [&](const Values& parts) {
    const std::optional<Value> part = call_library(name, parts, call);
    if (!part) fail_call(where, where, arguments);
    return *part;
  });
}

std::optional<Value> Evaluator::call_operation(std::string_view name, const Values& arguments,
                                               const Expression& call) {
  const bool is_extreme = name == "min" || name == "max";
  const Arity arity = builtin_functions().at(name);
  if (arguments.size() < arity.least || arguments.size() > (is_extreme ? 2 : arity.most)) return {};
  const Type* type = types::integer();
  for (const Value& argument : arguments) type = common_type(type, argument.type);

  if (name == "abs" && type->is_whole()) {
    const Value& x = arguments[0];
    const Number is_negative = operate("<", x.number(), {types::integer(), math::Int(0)});
    return chosen(math::Bool(is_negative.value), unary("-", x), x, call.text);
  }
  if (is_extreme && (type->is_whole() || call.lookup->is_standard())) {
    return standard_extreme(name, arguments[0], arguments[1], call.text);
  }
  if (is_extreme) name = name == "min" ? "fmin" : "fmax";

  // <cmath> takes an integer for a double, unless the parameter is one.
  const bool widens =
      !is_extreme &&
      is_one_of(name, {"pow", "atan2", "fmin", "fmax", "fmod", "fdim", "fma", "hypot", "remainder",
                       "copysign", "nextafter"}) &&
      std::ranges::any_of(arguments, [](const Value& x) { return x.type->is_whole(); });
  if (type->is_whole() || widens) type = common_type(type, types::real());
  std::vector<math::Traced> reals;
  for (const Value& argument : arguments) reals.push_back(converted(argument.number(), type).value);
  const math::Traced result = apply_builtin({Step::Kind::call, {.text = name}}, reals);
  if (!known(result)) ++operations_;
  return Value::of({kind_of(result) == ir::Type::boolean ? types::boolean() : type, result});
}

}  // namespace inlace::frontend::c
