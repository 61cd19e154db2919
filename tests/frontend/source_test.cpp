#include "inlace/source.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "frontend/support.hpp"
#include "inlace/inlace.hpp"
#include "ir/recording.hpp"
#include "support/every_device.hpp"
#include "support/refusal.hpp"

namespace compiled {
using ::cbrt;
using ::fmax;
using std::abs;
using std::exp;
#define __device__
#define __constant__ const
#include "frontend/helpers.cuh"
// After it, as in the text.
#include "frontend/classes.cuh"
}  // namespace compiled

namespace inlace {
namespace {

using math::Real;
using testing::ElementsAre;

const Source& helpers() {
  static const Source source(
#include "helpers_text.inc"
      , "helpers.cuh");
  return source;
}

struct Helper {
  const char* name;
  double (*compiled)(double, double);
};

#define HELPER(name) \
  Helper { #name, compiled::name }
const std::vector<Helper> all_helpers{
    HELPER(macros),           HELPER(integers),       HELPER(wrap_around),
    HELPER(sixty_four_bits),  HELPER(early_returns),  HELPER(side_effects),
    HELPER(switches),         HELPER(tables),         HELPER(pointers),
    HELPER(newton),           HELPER(series),         HELPER(nested_loops),
    HELPER(long_loop),        HELPER(searching),      HELPER(overloads),
    HELPER(structs),          HELPER(classes),        HELPER(inheritance),
    HELPER(conversions),      HELPER(templates),      HELPER(lambdas),
    HELPER(standard_library), HELPER(table_sums),     HELPER(aliases),
    HELPER(explicit_members), HELPER(distinct_types), HELPER(bindings),
    HELPER(qualifiers),       HELPER(enums),          HELPER(chosen_overloads)};

/// Exact in float, and away from where a helper jumps.
const std::vector<double> grid{-3.8125, -2.4375, -1.1875, -0.3125, 0.4375, 1.3125, 2.5625, 3.6875};

/// A central difference is good to about 1e-9 of the values here.
double slope_of(const Helper& helper, double x, double y) {
  constexpr double h = 1e-6;
  return (helper.compiled(x + h, y + h / 2) - helper.compiled(x - h, y - h / 2)) / (2 * h);
}

TEST(Source, MeansWhatTheCompilerSays) {
  for (const Helper& helper : all_helpers) {
    OnHost interpreted(helpers()[helper.name]);
    for (const double x : grid) {
      for (const double y : grid) {
        EXPECT_DOUBLE_EQ(interpreted(x, y), helper.compiled(x, y))
            << helper.name << " " << x << " " << y;
      }
    }
  }
}

// Its functions are a few roundings from those of the C++ library, and the terms reach 1000.
TEST(Source, HasComplexNumbers) {
  OnHost interpreted(helpers()["complex_numbers"]);
  for (const double x : grid) {
    for (const double y : grid)
      EXPECT_NEAR(interpreted(x, y), compiled::complex_numbers(x, y), 1e-12);
  }
}

TEST(Source, DividesByAComplexNumberThatOverflows) {
  const Source source(R"(
    double f(double x, double y) {
      const std::complex<double> z(x, y);
      return abs(1.0 / (1.0 + exp(z))) + abs(z / cosh(z));
    })");
  for (const double y : {0.0, 1.0}) EXPECT_EQ(OnHost(source["f"])(800, y), 0);
}

TEST(Source, FindsAFunctionAsCppSpellsIt) {
  const auto value = [](const char* name) {
    return OnHost([&](Real x, Real) { return helpers()[name](x); })(2, 0);
  };
  EXPECT_EQ(value("raised<5>"), 32);
  EXPECT_EQ(value("raised<0>"), 1);
  EXPECT_EQ(value("shapes::power<ramp>"), 8);
  EXPECT_EQ(OnHost([](Real, Real) { return helpers()["Spring::unit"](); })(0, 0), 19.5);
  EXPECT_EQ(value("Damped(39, 0).force"), 16);
  EXPECT_EQ(value("scaling(3)"), 6);
  EXPECT_THAT(helpers()["midpoint"].parameters(), ElementsAre("f", "low", "high"));
}

TEST(Source, CallsWhatItIsGiven) {
  const Interpolator table = Interpolator::linear({Grid::linear(2, 0, 4)}, std::vector{1.0, 9.0});
  EXPECT_EQ(OnHost([&](Real x, Real y) { return helpers()["midpoint"](table, x, y); })(1, 3), 10);
}

TEST(Source, EmitsATableAsLiterals) {
  const auto call = [](std::span<const Real> xy) { return helpers()["table_sums"](xy[0], xy[1]); };
  const std::string text =
      emit(call, {.language = Language::cuda, .name = "f", .parameters = {"x", "y"}});
  EXPECT_NEAR(OnHost(Source("#define __int_as_float(bits) NAN\n" + text)["f"])(0.5, 2),
              compiled::table_sums(0.5, 2), 1e-11);
}

TEST(Source, KeepsASumOverATableALoop) {
  const auto nodes_for = [](int length) {
    const Source source(fmt::format(R"(
      const double z[] = {{{1}}};
      double f(double x) {{
        double sum = 0;
        for (int i = 0; i < {0}; ++i) for (int j = 0; j < {0}; ++j) sum += sin(x * z[i]) * cos(x * z[j]);
        return sum;
      }})",
                                    length, repeated("0.25, 0.5, ", length / 2)));
    ir::Graph graph;
    const ir::Recording recording(graph);
    const Real x = ir::real(graph.leaf(ir::Op::scalar, ir::Type::real, 0));
    const ir::NodeId root = ir::node_of(math::derivative(source["f"], x) + source["f"](x));
    EXPECT_EQ(graph.tables().size(), 1);
    return graph.reachable({&root, 1}).size();
  };
  EXPECT_LT(nodes_for(200), 500);
  EXPECT_EQ(nodes_for(5000), nodes_for(200));
}

TEST(Source, MeansTheSameWithKnownArguments) {
  for (const Helper& helper : all_helpers) {
    const Formula formula(helpers().functions(), std::string(helper.name) + "(x, y)");
    for (std::size_t k = 0; k < grid.size(); ++k) {
      const std::array point{grid[k], grid[(3 * k + 2) % grid.size()]};
      EXPECT_DOUBLE_EQ(formula.evaluate(point), helper.compiled(point[0], point[1])) << helper.name;
    }
  }
}

TEST(Source, ClampsWithTheWholeSlopeOnALimit) {
  const Source::Function f = Source("double f(double x) { return clamp(x, 0.0, 1.0); }")["f"];
  OnHost slopes([&](Real x, Real y) {
    return math::derivative(f, x) +
           math::derivative([](Real t) { return math::clamp(t, 0, 1); }, y);
  });
  for (const double limit : {0.0, 1.0}) {
    EXPECT_EQ(slopes(limit, 2), 1);
    EXPECT_EQ(slopes(2, limit), 1);
  }
}

TEST(Source, HasDerivativesInBothDirections) {
  for (const Helper& helper :
       {HELPER(early_returns), HELPER(switches), HELPER(tables), HELPER(pointers), HELPER(newton),
        HELPER(series), HELPER(nested_loops), HELPER(long_loop), HELPER(structs), HELPER(lambdas),
        HELPER(complex_numbers), HELPER(table_sums)}) {
    const Source::Function f = helpers()[helper.name];
    OnHost forward([&](Real x, Real y) {
      return math::derivative([&](Real t) { return f(t, y + (t - x) / 2); }, x);
    });
    OnHost reverse([&](Real x, Real y) {
      const auto slopes = math::gradient(f, math::Vec{x, y});
      return slopes[0] + slopes[1] / 2;
    });
    for (const double x : grid) {
      for (const double y : {-2.25, 0.75, 1.625}) {
        const double tolerance = 1e-7 * (1 + std::abs(helper.compiled(x, y)));
        EXPECT_NEAR(forward(x, y), slope_of(helper, x, y), tolerance) << helper.name << " " << x;
        EXPECT_NEAR(reverse(x, y), slope_of(helper, x, y), tolerance) << helper.name << " " << x;
      }
    }
  }
}

TEST(Source, KnowsTheFunctionsOfCudaAndOpenCl) {
  using std::numbers::pi;
  const double x = 0.75;
  const double y = -2.5;
  const std::vector<std::pair<std::string, double>> cases{
      {"return expf(x) + __expf(x) + native_exp(x) + half_exp(x) + std::exp(x) + ::exp(x);",
       6 * std::exp(x)},
      {"return erf(x) + erff(x) + __fdividef(x, y) + __frcp_rn(y);", 2 * std::erf(x) + (x + 1) / y},
      {"return mad(x, y, 1) + __fmaf_rn(x, y, 1) + __fmul_rn(x, y);", 3 * x * y + 2},
      {"return pown(y, 3) + powr(x, 2) + exp10f(2) + rootn(-8, 3);", y * y * y + x * x + 98},
      {"return clamp(y, -1, 1) + mix(1, 5, x) + clamp(7, 0, 3) / 2 + step(1, x);", 4},
      {"return select(x, y, 1) + __saturatef(y) + smoothstep(0, 1.5f, x) + sign(y);", y - 0.5},
      {"return sinpi(x) + cospi(x) + sinpi(y) + cospi(y) + sinpi(1e9) + cospi(3);", -2},
      {"float s, c; sincosf(x, &s, &c); return s + 2 * c;", std::sin(x) + 2 * std::cos(x)},
      {"float c, s = sincos(x, &c); return s + 2 * c;", std::sin(x) + 2 * std::cos(x)},
      {"float whole, part = modff(y, &whole); return 10 * whole + part;", -20.5},
      {"int e; float m = frexp(y, &e); return e + m;", 2 - 0.625},
      {"return M_PI + M_PI_F + M_2_PI + FLT_EPSILON + (x < INFINITY);",
       2 * pi + 2 / pi + 0x1p-23 + 1},
      {"return min(NAN, x) + fmaxf(y, NAN) + isnan(std::min(NAN, x)) + min(3, 4) / 2;", x + y + 2},
      {"return (-1 < 1u) + (-1L < 1u) + (int)1e30 / INT_MAX + (int)NAN + (uint)y;", 2},
      {"float3 v = make_float3(x, y, 1); v += 2 * v; v.z = 0; return dot(v, -v);",
       -9 * (x * x + y * y)},
      {"float4 v = (float4)((float2)(x, y), 3, 4); return length(fabs(v) - v) + v.s3;", 9},
      {"float4 v = (float4)(x, y, 3, 4); v.zx = v.lo; v.odd.y += 1; return dot(v.wzyx, v.s0012);",
       5 * y + 2 * x * y + y * y},
      {"int2 v = select((int2)(1), (int2)(2), (int2)(1, -1)); return 10 * v.x + v.y;", 12},
      {"return select((float3)(x), (float3)(y), (uint3)(0, 1, 1u << 31)).z;", y},
      {"int2 v = convert_int2((float2)(x, y)); return convert_float2(v).y / 4;", -0.5},
      {"float whole; return fract(-1e-30 * x, &whole) < 1;", 1},
      {"return std::lerp(1e20, x, 1.0) + lerp((float2)(0), (float2)(y), x).y;", x + x * y},
      {"struct S { char c; float2 a; float3 b; double4 d; }; return sizeof(S);", 64},
      {"const float a[2] = {3, x}; return __ldg(a) + __ldg(&a[1]);", 3 + x},
      {R"(if (y < 0) printf("negative"); printf("%f, %f", x, y++); return y;)", y + 1},
      {"float explicit = 2, friend = 3; return explicit * friend;", 6},
      {"float constant = 2, local = 3, real = 4; return constant * local * real;", 24}};
  for (const auto& [body, expected] : cases) {
    const Source source("float f(float x, float y) {" + body + "}");
    EXPECT_NEAR(OnHost(source["f"])(x, y), expected, 1e-13) << body;
  }
}

TEST(Source, FollowsOpenClWhereItDiffersFromC) {
  const std::vector<std::pair<std::string, double>> cases{
      {"return (abs((int)y) - 5 < 0) + (abs((int2)(y)).x - 5 < 0) + (abs((char)y) - 5) + abs(y);",
       -0.5},
      {"return (1 << (int)(44 * x)) + (16L >> 65);", 10},
      {"struct S { float2 v; float w; } s = {x, y}; return s.v.y + 2 * s.w;", -4.25},
      {"bool b = x > 0; return ((int2)b).y + 2 * ((float2)(x > 0)).y + ((int2)(4) * b).x;", 5},
      {"bool b = x > 0; float2 v = isfinite(y); return ((float2)(b)).x + v.y;", 2},
      {"struct { float3 o, d; } r = {x, y}; return ((float*)&r.d)[2];", -2.5},
      {"enum { two = 2, top = 1u << 31 }; return ((int)x - two) + top / 0x1p31;", -1},
      {"struct S { char c; float3 v; }; return sizeof(S) + sizeof(double3);", 64},
      {"float3 v = (float3)(1, x, y); return ((float*)&v)[2];", -2.5},
      {"return length((double2)(x, 1) * 1e-200) * 1e200 + normalize((double4)(1e200 * y)).w;",
       0.75},
      {"return distance((float3)(x, 1, 0), (float3)(0)) + fast_length((float2)(x, 1));", 2.5}};
  for (const auto& [body, expected] : cases) {
    const Source source("double f(double x, double y) {" + body + "}", "a.cl");
    EXPECT_NEAR(OnHost(source["f"])(0.75, -2.5), expected, 1e-13) << body;
  }
  const Source gaps("float f(float x, float y) { float3 a[2] = {x, y}; return ((float*)a)[4]; }",
                    "a.cl");
  EXPECT_THAT(message_of([&] { OnHost{gaps["f"]}; }), testing::HasSubstr("leaves a gap"));
}

TEST(Source, PassesOverWhatIsNotCalled) {
  const Source source(
      "\xEF\xBB\xBF#include <cuda.h>\r\n"
      "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\r\n"
      "#ifdef __CUDACC__\r\n"
      "#define TWICE(v) \\\r\n  (2 * (v))\r\n"
      "#else\r\nit's left out\r\n#endif\r\n"
      "using namespace std;\r\n"
      "template <class T> class Buffer { public: T& at(int k) { return data[k]; } T* data; };\r\n"
      "__global__ void __launch_bounds__(64) all(float* p) { asm(\"}\"); p[threadIdx.x] = '{'; "
      "}\r\n"
      "__kernel void each(__global float* p) { goto end; end: barrier(0); }\r\n"
      "int main() { std::vector<float> v{1}; all<<<1, 1>>>(v.data()); puts(R\"(\"})\"); }\r\n"
      "half narrow(half x) { return x; }\r\n"
      "int max(int a, int b) { return a > b ? a : b; }\r\n"
      "extern \"C\" {\r\n"
      "inline __attribute__((always_inline)) float f(__private float x) { return TWICE(max(x, "
      ".5f)); }\r\n"
      "}");
  EXPECT_EQ(Formula(source.functions(), "f(1.25) + max(0.25, 0)").evaluate({}), 2.75);
}

TEST(Source, TakesInputsAndGivesOutputs) {
  const Source source(R"(
    float line(float x, float* p) { return p[0] + p[1] * x; }
    float scaled(const float p[], float x, int n = 2) { return n * p[0] * x; }
    void squared(float x, float* out) { *out = x * x; }
    float polar(float2 v, float& angle, float* rest) {
      angle = atan2(v.y, v.x); rest[0] = 1; rest[1] = 2; return length(v);
    }
    void moved(float* out, float v[2], float by) { *out = v[0] + by * v[1]; }
    template <class T> T half(T x) { return x / 2; }
    float pick(float x) { return 1; }
    double pick(double x) { return 2; }
    float pick(int x) { return 3; })");
  const auto value = [&](const char* text) {
    return Formula(source.functions(), text).evaluate({});
  };
  EXPECT_EQ(value("line(2, 3, 4)"), 11);
  EXPECT_EQ(value("moved(2, 3, 4)"), 14);
  EXPECT_EQ(value("scaled(3, 5, 4)"), 60);
  EXPECT_EQ(value("squared(3) + half(3) + pick(1)"), 12.5);
  EXPECT_EQ(OnHost([&](Real x, Real) { return source["pick"](math::Int(x)); })(1, 1), 3);
  OnHost outputs([&](Real x, Real y) {
    const std::vector<Real> all = source["polar"].results(std::vector<math::Traced>{x, y});
    EXPECT_EQ(all.size(), 4);
    return all[0] + all[1] + 10 * all.back();
  });
  EXPECT_DOUBLE_EQ(outputs(3, 4), 25 + std::atan2(4, 3));
}

TEST(Source, GivesABasis) {
  for (const int terms : {1, 4, 200}) {
    OnHost last([&](Real x, Real) {
      const auto basis = helpers()["poly"].basis(x, terms);
      EXPECT_EQ(basis.size(), terms);
      return basis[terms - 1];
    });
    std::vector<float> expected(terms);
    compiled::poly(-1, expected.data(), terms);
    EXPECT_EQ(last(-1, 0), expected.back());
    EXPECT_EQ(last(2, 0), std::ldexp(1, terms - 1));
  }
}

TEST(Source, GivesNanWhereCWouldBeUndefined) {
  for (const std::string body :
       {"float a[2] = {5, 7}; return a[(int)x];", "float v; if (x < 2) v = 7; return v;",
        "return 7 / (2 - (int)x);", "return 7 | 0 << (int)(x * 20);",
        "float v = 7, *p = x < 2 ? &v : NULL; return *p;",
        "if (x < 0) return 5; else if (x < 2) return 7;", "switch ((int)x) { case 1: return 7; }",
        "assert(x < 2); return 7;", "const float a[10] = {0, 0, 0, 0, 0, 7}; return a[(int)x * 5];",
        "if (x > 1) assert(false); return 7;"}) {
    OnHost f(Source("float f(float x, float y) {" + body + "}")["f"]);
    EXPECT_EQ(f(1, 0), 7) << body;
    EXPECT_TRUE(std::isnan(f(2, 0))) << body;
  }
}

TEST(Source, TracesFiftyThousandStatements) {
  std::string text = "double f(double x, double y) {\n double v0 = x;\n";
  std::string sum = "0";
  double value = 0.5;
  for (int k = 1; k <= 50'000; ++k) {
    text += "const double v" + std::to_string(k) + " = y * v" + std::to_string(k - 1) + " + 1;\n";
    sum += "+x";
    value = -0.75 * value + 1;
  }
  const Source source(text + "return v50000 + (" + sum + "); }");
  EXPECT_DOUBLE_EQ(OnHost(source["f"])(0.5, -0.75), value + 25'000);
}

class SourceOnDevice : public EveryDevice {
 protected:
  /// One kernel for all, since PoCL takes a second over each.
  template <class T>
  void expect_agreement(double tolerance) const {
    const std::vector used{HELPER(wrap_around),  HELPER(sixty_four_bits), HELPER(early_returns),
                           HELPER(tables),       HELPER(newton),          HELPER(series),
                           HELPER(nested_loops), HELPER(table_sums)};
    std::vector<T> xs;
    std::vector<T> ys;
    for (std::size_t k = 0; k < 61; ++k) {
      xs.push_back(grid[k % grid.size()]);
      ys.push_back(grid[k / grid.size()]);
    }
    const auto all = [&](Real x, Real y) {
      math::Vec<Real, 9> values;
      for (std::size_t k = 0; k < used.size(); ++k) values[k] = helpers()[used[k].name](x, y);
      values[8] = math::derivative([&](Real t) { return helpers()["series"](t, y); }, x);
      return values;
    };
    const auto results = map(Options{.device = device()}, all, xs, ys);
    for (std::size_t row = 0; row < xs.size(); ++row) {
      for (std::size_t k = 0; k < used.size(); ++k) {
        // Its conversion of 4e18*x depends on the precision.
        if (sizeof(T) == 4 && used[k].compiled == compiled::sixty_four_bits) continue;
        const double expected = used[k].compiled(xs[row], ys[row]);
        EXPECT_NEAR(results[row][k], expected, tolerance * (1 + std::abs(expected)))
            << used[k].name;
      }
      const double slope = std::copysign(1, xs[row]) * compiled::series(xs[row], ys[row]);
      EXPECT_NEAR(results[row][8], slope, tolerance * std::abs(slope));
    }
  }
};

// The tolerances are about 50 roundings.
TEST_P(SourceOnDevice, AgreesInDouble) { expect_agreement<double>(1e-14); }
TEST_P(SourceOnDevice, AgreesInFloat) { expect_agreement<float>(5e-6); }

TEST_P(SourceOnDevice, StopsAnEndlessLoop) {
  const Source source("int f(float x) { int n = 0; while (x < 8) { x *= 2; ++n; } return n; }");
  const std::vector<double> turns = map(options(), source["f"], std::vector{1.0, 0.0, 9.0});
  EXPECT_THAT(turns, ElementsAre(3, testing::IsNan(), 0));
}

INLACE_ON_EVERY_DEVICE(SourceOnDevice);

}  // namespace
}  // namespace inlace
