// Whether a source file means what it does to its compiler: headers, macros and namespaces.

#include <gmock/gmock.h>

#include <cmath>
#include <string>
#include <vector>

#include "inlace/source.hpp"
#include "support/refusal.hpp"
#include "support/scratch_folder.hpp"

namespace inlace {
namespace {

using testing::HasSubstr;

class SourceNames : public testing::Test {
 protected:
  double value(const std::string& text, const std::string& formula = "f(0)",
               const std::string& file = "main.cu") const {
    return Formula(Source::read(folder_.write(file, text)).functions(), formula).evaluate({});
  }

  std::string refusal(const std::string& text, const std::string& file = "main.cu") const {
    return message_of([&] { value(text, "f(0)", file); });
  }

  /// An f that gives 1 if the condition holds, and else 2.
  static std::string asking(const std::string& condition) {
    return "float f(float x) {\n#if " + condition + "\nreturn 1;\n#else\nreturn 2;\n#endif\n}\n";
  }

  static std::string returning(const std::string& expression) {
    return "double f(double x) { return " + expression + "; }\n";
  }

  const std::string missing = "#include \"absent.h\"\n";
  const std::string fast = "namespace fast { double exp(double x) { return 7; } }\n";
  ScratchFolder folder_;
};

TEST_F(SourceNames, ReadsTheHeadersBesideAFile) {
  const auto header = folder_.write("dim.h", "#define DIM 3\nfloat g(float x) { return 5; }\n");
  folder_.write("once.h", "#pragma once\n#include \"once.h\"\n#include \"dim.h\"\n");
  EXPECT_EQ(value("#include \"dim.h\"\n" + asking("DIM > 2")), 1);
  EXPECT_EQ(value("#include \"once.h\"\n#include \"once.h\"\n" + returning("g(x)")), 5);
  EXPECT_EQ(value(asking("__has_include(\"dim.h\") && !__has_include(\"absent.h\")")), 1);

  const auto main = folder_.write("both.cu", "#include \"dim.h\"\n" + returning("g(x)"));
  for (const auto& files : {std::vector{header, main}, std::vector{main, header}}) {
    EXPECT_EQ(Formula(Source::read(files).functions(), "f(0)").evaluate({}), 5);
  }
}

TEST_F(SourceNames, TakesFoldersAndMacros) {
  const auto header = folder_.write("dim.h", "#define DIM (BASE + WIDE)\n");
  const std::string text = "#include <dim.h>\n" + returning("DIM");
  const Source source(text, "a.cu", {{header.parent_path()}, {"BASE=2", "WIDE"}});
  EXPECT_EQ(Formula(source.functions(), "f(0)").evaluate({}), 3);
  EXPECT_THAT(message_of([&] { Source(text, "a.cu", {.include = {header}}); }),
              HasSubstr("no folder"));
  EXPECT_THAT(message_of([&] { Source(text, "a.cu", {.define = {"=2"}}); }),
              HasSubstr("NAME=VALUE"));
}

TEST_F(SourceNames, UsesAClassThatTheHostUsesToo) {
  EXPECT_EQ(value(R"(
    class Gas {
      friend class archive::access;
      std::string name;
      std::vector<std::pair<int, float>> log;
     public:
      template <class... Ts> void print(Ts... all) const { (std::cout << ... << all); }
      Gas* next;
      float gamma = 1.5f;
    };
    float f(float x) { Gas gas; return gas.gamma; })"),
            1.5);
}

TEST_F(SourceNames, NeedsNoHeaderForWhatDoesNotDependOnIt) {
  folder_.write("broken.h", "#error\n");
  folder_.write("loop.h", "#include \"loop.h\"\n#include \"loop.h\"\n");
  EXPECT_EQ(value("#include \"broken.h\"\n#include \"loop.h\"\n" + returning("3")), 3);
  EXPECT_EQ(value("#include <math.h>\n#include <vector>\n" + asking("DIM > 2")), 2);
  EXPECT_EQ(value(missing + "#undef DIM\n" + asking("DIM > 2")), 2);
  EXPECT_EQ(value(missing + asking("defined(_WIN32) || (DIM && 0)")), 2);
  EXPECT_EQ(value(missing + R"(
    #ifndef MAIN_H
    #define MAIN_H
    #ifndef DIM
    #error
    #endif
    #if AT_LEAST(1, 2)
    void dump() {}
    #endif
    #ifdef SINGLE
    typedef float number;
    #define HD __device__
    #else
    typedef double number;
    #define HD
    #endif
    HD number f(number x) {
    #ifdef DEBUG
      printf("%f", x);
    #endif
      return 3;
    }
    #endif)"),
            3);
}

TEST_F(SourceNames, RefusesWhatAMissingHeaderMayChange) {
  for (const std::string& text :
       {asking("DIM > 2"), asking("defined DIM"),
        "#ifndef DIM\n#define DIM 2\n#endif\n" + returning("DIM"),
        "#ifdef DIM\n#define WIDE\n#endif\n" + asking("defined WIDE"),
        "#if DIM\n#define exp(x) 7\n#endif\n" + returning("exp(x)"),
        "#if DIM\ndouble exp(double x) { return 7; }\n#endif\n" + returning("exp(x)"),
        "#if DIM\nconst int n = 1;\n#else\nconst int n = 2;\n#endif\n" + returning("n"),
        "#if DIM\ntypedef int T;\n#else\ntypedef float T;\n#endif\n" + returning("T(0.5)"),
        std::string("float f(float x) {\n#ifdef DIM\nx += 1;\n#endif\nreturn x; }")}) {
    EXPECT_THAT(refusal(missing + text), HasSubstr("the macro DIM, and 'absent.h' may define it"))
        << text;
  }
  EXPECT_THAT(refusal("#include <config.h>\n" + asking("DIM")), HasSubstr("main.cu, line 3"));
  EXPECT_THAT(refusal("float f(float x) {\n" + missing + "return x; }"), HasSubstr("was not read"));
}

TEST_F(SourceNames, HasTheMacrosOfTheDeviceCompiler) {
  for (const char* condition :
       {"defined __CUDA_ARCH__", "__CUDA_ARCH__ >= 600", "__cplusplus >= 201103L",
        "defined(__CUDA_ARCH__) || defined(__SYCL_DEVICE_ONLY__)", "!defined __OPENCL_VERSION__",
        "defined M_PI && INT_MAX > 32767", "65536 * 65536 > 0", "__cpp_if_constexpr"}) {
    EXPECT_EQ(value(asking(condition)), 1) << condition;
  }
  EXPECT_EQ(value(asking("__OPENCL_VERSION__ >= CL_VERSION_1_1 && !__CUDACC__"), "f(0)", "a.cl"),
            1);
  EXPECT_EQ(value(asking("__HIP_DEVICE_COMPILE__"), "f(0)", "a.hip"), 1);
  for (const char* macro :
       {"__OPENCL_VERSION__", "__HIP_DEVICE_COMPILE__", "DBL_DIG", "__cpp_concepts"}) {
    EXPECT_THAT(refusal(asking(macro), "a.h"), HasSubstr("the compiler may define it")) << macro;
  }
  EXPECT_THAT(refusal("#define N 1\n#pragma push_macro(\"N\")\n#undef N\n#define N 2\n"
                      "#pragma pop_macro(\"N\")\n" +
                      returning("N")),
              HasSubstr("pop_macro is not supported"));
}

TEST_F(SourceNames, LooksFunctionsUpByNamespace) {
  EXPECT_EQ(value(fast + returning("exp(x) + 10 * fast::exp(x)")), 71);
  EXPECT_EQ(value(fast, "exp(0)"), 1);
  EXPECT_EQ(value(fast + "namespace fast {" +
                  returning("exp(x) + 10 * ::exp(x) + 100 * std::exp(x)") + "}"),
            117);
  EXPECT_EQ(
      value(fast + "double f(double x) { { using fast::exp; x = exp(x); } return x + exp(0); }"),
      8);
  EXPECT_EQ(
      value(fast + "namespace fast { double f(double x) { using std::exp; return exp(x); } }"), 1);
  EXPECT_EQ(value("namespace a { double exp(double); } double a::exp(double x) { return 7; }" +
                  returning("exp(x) + a::exp(x)")),
            8);
  EXPECT_EQ(value("namespace a {" + returning("exp(x)") + "double exp(double x) { return 7; } }"),
            1);
  EXPECT_EQ(value("struct S { float exp(float); }; float S::exp(float x) { return 7; }" +
                  returning("exp(x)")),
            1);
  EXPECT_EQ(value("namespace v { struct P { float a; }; float length(P p) { return 7; } }"
                  "double f(double x) { v::P p = {1}; return length(p); }"),
            7);
  EXPECT_THAT(refusal(fast + "using namespace fast;" + returning("exp(x)")),
              HasSubstr("more than one namespace"));
  EXPECT_THAT(refusal("using other::exp;" + returning("exp(x)")), HasSubstr("other libraries"));
}

TEST_F(SourceNames, TakesOnlyTheOperatorsThatAnEnumCanReach) {
  const std::string flags = R"(
    enum Flag { none = -1, a = 1, b = 4, top = 1u << 31 };
    namespace other { template <class A, class B> double operator/(A, B) { return 7; } }
    template <class T> std::enable_if_t<is_vector<T>, T> operator*(T v, double x) { return v; }
    std::ostream& operator<<(std::ostream& out, Flag) { return out; }
    int both(Flag x, Flag y) { return x | y; }
    Flag operator|(Flag x, Flag y) { return Flag(2 * both(x, y)); }
    enum class Bit { low = 1, high = 2 };
    Bit& operator|=(Bit& x, Bit y) { return (Bit&)((int&)x |= std::underlying_type_t<Bit>(y)); }
  )";
  EXPECT_EQ(value(flags + returning("b / 3 + a * 0.5 + (1 << b) + (a | b)")), 27.5);
  EXPECT_EQ(value(flags + returning("top + none")), 0x7fffffff);
  EXPECT_EQ(value(flags + "double f(double) { Bit x = Bit::low; return int(x |= Bit::high); }"), 3);
}

TEST_F(SourceNames, LetsABuiltInFunctionWinOnlyWhereTheCompilerHasIt) {
  const std::string narrow = "float rsqrt(float x) { return 7; }" + returning("rsqrt(x + 4)");
  EXPECT_EQ(value(narrow, "f(0)", "a.c"), 7);
  const std::string general =
      "template <class T> T rsqrt(T x) { return 7; }" + returning("rsqrt(x + 4)");
  EXPECT_EQ(value(general, "f(0)", "a.cpp"), 7);
  EXPECT_EQ(value(general, "f(0)", "a.cu"), 0.5);
  const std::string rounding =
      "template <class T> T round(T x) { return 7; }" + returning("round(x)");
  EXPECT_EQ(value(rounding, "f(0)", "a.cpp"), 7);
  EXPECT_EQ(value("#include <cmath>\n" + rounding, "f(0)", "a.cpp"), 0);
}

TEST_F(SourceNames, SeesTheEnumeratorsInAStructOfC) {
  EXPECT_EQ(value("struct S { enum { flat, ramp } shape; };" + returning("ramp"), "f(0)", "a.c"),
            1);
}

TEST_F(SourceNames, CountsElementsOfAnUnknownSize) {
  EXPECT_EQ(value("struct alignas(16) S { float a; }; const S all[3] = {};" +
                  returning("sizeof(all) / sizeof(all[0]) * 2")),
            6);
}

TEST_F(SourceNames, KeepsNamesakesApart) {
  const std::string two = R"(
    namespace a { typedef int T; const float M_PI = 3, k = 1; float g(float x) { return k; } }
    namespace b::c { typedef float T; const float k = 2; float g(float x) { return k; } }
    namespace d = b::c;
    inline namespace v1 { float h(float x) { return 4; } }
  )";
  EXPECT_EQ(value(two + returning("a::g(x) + 10 * b::c::g(x) + 100 * d::k + 1000 * h(x)")), 4221);
  EXPECT_EQ(value(two + returning("a::T(1.5) + d::T(1.5)")), 2.5);
  EXPECT_EQ(value(two + returning("M_PI")), M_PI);
  EXPECT_EQ(value(two + "using namespace a;" + returning("g(x) + T(1.5)")), 2);
  EXPECT_EQ(value(two + "double f(double x) { using namespace b::c; return g(x); }"), 2);
  EXPECT_THAT(refusal(two + "using namespace a; using namespace d;" + returning("k")),
              HasSubstr("more than one namespace"));
}

}  // namespace
}  // namespace inlace
