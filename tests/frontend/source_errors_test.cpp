#include <fmt/core.h>
#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "frontend/support.hpp"
#include "inlace/source.hpp"
#include "support/refusal.hpp"

namespace inlace {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

/// The message for calling f(x), or for taking three terms of it as a basis.
std::string refusal_of(const std::string& text, bool as_basis = false) {
  return message_of([&] {
    const Source::Function f = Source(text, "a.cu")["f"];
    OnHost([&](math::Real x, math::Real) { return as_basis ? f.basis(x, 3)[0] : f(x); });
  });
}

/// An @ in the text marks where the caret belongs.
void expect_mistake(std::string text, const std::string& message, bool as_basis = false) {
  const std::size_t column = text.find('@') + 1;
  std::erase(text, '@');
  const std::string refusal = refusal_of("// first line\n" + text, as_basis);
  EXPECT_THAT(refusal, StartsWith(fmt::format("a.cu, line 2, column {}: ", column))) << text;
  EXPECT_THAT(refusal, HasSubstr(message)) << text;
}

TEST(SourceErrors, ShowTheLine) {
  EXPECT_EQ(refusal_of("float f(float x) {\r\n  return x^2;\r\n}"),
            "a.cu, line 2, column 11: in C, ^ is not a power; write pow(a, b) or a*a\n"
            "    return x^2;\n"
            "            ^");
}

TEST(SourceErrors, PointIntoABody) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"return x @% 2;", "fmod"},
      {"return x@**2;", "pow(a, b)"},
      {"return @sqtr(x);", "did you mean 'sqrt'?"},
      {"return @exp(x, x);", "no function 'exp' takes (float, float)"},
      {"return @threadIdx.x;", "not threads"},
      {"@half h = x; return h;", "unknown type 'half'"},
      {"float y = x @return y;", "expected ';'"},
      {"@goto end;", "'goto' is not supported"},
      {"@break;", "in no loop"},
      {"return @1.2.3;", "not a number"},
      {"return x @− 1;", "not ASCII"},
      {"float a[2] = {1, 2}; return a[@2];", "element 2 is outside 'a', which has 2"},
      {"float a[2][2] = {}; return a[0][@3];", "element 3 is outside"},
      {"float a[2] = {}, *p = a + 1; return p@[1];", "element 2 is outside"},
      {"float @a[2] = {1, 2, 3}; return x;", "too many values"},
      {"float2 v = {.y = 1, .@x = 2}; return v.x;", "in their order"},
      {"float a[2] = {}; return a@[x];", "must be an integer"},
      {"float a[@(int)x]; return x;", "known before the run"},
      {"float sum; for (int k = 0; k < 3; ++k) @sum += x; return sum;", "'sum' is read before"},
      {"float y = @y + 1; return y;", "'y' is read before"},
      {"float* p; { float y = x; p = &y; } return @*p;", "is gone"},
      {"x += 1; @", "without returning"},
      {"@assert(sizeof(int) == 2); return x;", "always fails"},
      {"@return;", "must return float"},
      {"return x + 1 @/ 0;", "by zero"},
      {"return 1 @<< 32;", "0 to 31"},
      {"return *@(int*)&x;", "float* cannot become int*"},
      {"static int calls = 0; return @++calls;", "can only be read"},
      {"static float @first = x; return first;", "cannot depend"},
      {"return x < 1 ? 1 : @f(x - 1);", "recursion"},
      {"@for (;;) x += 1; return x;", "never ends"},
      {"int n = 0; @while (x > 0) ++n; return n;", "never ends"},
      {"@for (int k = 0; k < 3;) x *= 2; return x;", "never ends"},
      {"float s; @sincos(x, &s, &s + 1); return s;", "outside 's'"},
      {"float a@[1 << 20]; return x;", "at most 65536"}};
  for (const auto& [body, message] : cases) {
    expect_mistake("float f(float x) { " + body + "}", message);
  }
}

TEST(SourceErrors, PointIntoTheFile) {
  const std::string calls_g = " float f(float x) { return g(x); }";
  expect_mistake("@__global__ void f(float* x) {}", "is a kernel");
  expect_mistake("@DEVICE float f(float x) { return x; }", "unknown word 'DEVICE'");
  expect_mistake("float f(float x) @{ return x;", "never closed");
  expect_mistake("@/* float f(float x);", "never closed");
  expect_mistake("#@if 1", "no #endif");
  expect_mistake("#@error no", "#error");
  expect_mistake("__constant__ float @c[2]; float f(float x) { return c[0]; }", "no initialiser");
  expect_mistake("float @f(float x, float y) { return x; }", "cannot be called with 1 argument");
  expect_mistake("void @f(float x, float* a, float* b) { *a = *b = x; }", "gives 2 numbers");
  expect_mistake("template <class @T = T*> float g(float x) { return x; }" + calls_g,
                 "before it stands for a type");
  expect_mistake(
      "float g(float x) { return 1; } float g(float x) { return 2; } "
      "float f(float x) { return @g(x); }",
      "two definitions");
  EXPECT_EQ(refusal_of("float F(float x) { return x; }"),
            "there is no function 'f' in a.cu; did you mean 'F'?");
}

TEST(SourceErrors, PointIntoAClass) {
  const std::string makes = " float f(float x) { S s; return s.g(); }";
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"struct S { float @g(); };", "no definition"},
           {"struct S { @virtual float g() { return 1; } };", "'virtual' is not supported"},
           {"struct S { float a; ~@S() { a = 1; } };", "must be empty"},
           {"struct S { float a; S() {} @S(const S& s) : a(2 * s.a) {} };", "copy the fields"},
           {"struct S { @text name; float g() { return name; } };", "unknown type 'text'"},
           {"struct S { float a; float g() { return @a; } };", "read before"},
           {"struct S { float& g() { return @1; } };", "temporary"},
           {"template <@class... T> struct S {};", "packs"}}) {
    expect_mistake(text + makes, message);
  }
  expect_mistake("auto f(float x) { if (x > 0) return 1; @return x; }", "name the type");
  expect_mistake("float f(float x) { char* bytes = (char*)&x; return @*bytes; }",
                 "the bytes of 'x'");
  expect_mistake("float f(float x) { void* p = &x; return *@(int*)p; }",
                 "float* cannot become int*");
  expect_mistake("float f(float x) { std::array<float, 2> a{}; return a@[2]; }",
                 "element 2 is outside");
  EXPECT_THAT(refusal_of("template <int N> struct A { static const int n = A<N + 1>::n; };"
                         "float f(float x) { return A<0>::n; }"),
              HasSubstr("levels deep"));
}

TEST(SourceErrors, PointIntoABasis) {
  expect_mistake("void f(real x, real* @out, int n) { for (int k = 1; k < n; ++k) out[k] = x; }",
                 "leaves out[0] unset", true);
  expect_mistake("void f(real x, real* out, int n) { for (int k = 0; k <= n; ++k) out[k] @= x; }",
                 "element 3 is outside 'out'", true);
  expect_mistake("real @f(real x) { return x; }", "a basis must be like", true);
}

TEST(SourceErrors, RefuseDeepNesting) {
  for (const std::string start : {"(", "{", "-", "(int)", "if (x) ", "x ? 1 : ", "x = ", "sin("}) {
    const std::string end = start.ends_with('(') ? ")" : start == "{" ? "}" : "";
    const std::string body = repeated(start + " ", 5000) + "x" + repeated(end, 5000);
    EXPECT_THAT(refusal_of("float f(float x) {" + body + ";}"), HasSubstr("500 levels")) << start;
  }
  std::string calls = "float g0(float x) { return x; }";
  for (int k = 1; k < 1000; ++k) {
    calls += fmt::format("float g{}(float x) {{ while (true) return g{}(x); }}\n", k, k - 1);
  }
  EXPECT_EQ(refusal_of(calls + "float f(float x) { return g100(x); }"), "(accepted)");
  EXPECT_THAT(refusal_of(calls + "float f(float x) { return g999(x); }"), HasSubstr("levels deep"));
  EXPECT_THAT(refusal_of("const float a = b, b = a; float f(float x) { return a; }"),
              HasSubstr("levels deep"));
}

TEST(SourceErrors, RefuseWhatWouldDifferFromTheCompiler) {
  const std::string primary = "template <class T> struct C { static const int v = 0; }; ";
  expect_mistake(
      primary + "template <> struct C<float*> {}; float f(float x) { return @C<float* const>::v; }",
      "for a pointer");
  expect_mistake(
      "template <class @T> float same(T x) { return x; } float f(float x) { return "
      "same<float&>(x); }",
      "is a reference");
  expect_mistake("struct E { explicit E(float) {} }; float f(float x) { E @e = x; return x; }",
                 "no function 'E' takes (float)");
  expect_mistake(
      "struct S { void operator+=(int) {} }; float f(float x) { S s[2]; int k = 0; s[k++] @+= k; "
      "return x; }",
      "two statements");
  expect_mistake("enum { n = 31, @top = 1u << n }; float f(float x) { return top; }", "too large");
  expect_mistake(
      "typedef float V __attribute__((@vector_size(8))); float f(float x) { V v = {x}; return x; }",
      "'vector_size' is not supported");
  for (const std::string type : {"struct alignas(16) S { float a; };",
                                 "typedef struct { char c; int a; } __attribute__((packed)) S;"}) {
    expect_mistake(type + " float f(float x) { S s = {}; return @sizeof(s); }", "is not known");
  }
}

TEST(SourceErrors, RefuseExplosions) {
  std::string macros = "#define M0 x\n";
  std::string calls = "float g0(float x) { return x; }";
  for (int k = 1; k <= 40; ++k) {
    macros += fmt::format("#define M{0} M{1} + M{1}\n", k, k - 1);
    calls += fmt::format("float g{0}(float x) {{ return g{1}(g{1}(x)); }}\n", k, k - 1);
  }
  EXPECT_THAT(refusal_of(macros + "float f(float x) { return M40; }"), HasSubstr("macros expand"));
  EXPECT_THAT(refusal_of(calls + "float f(float x) { return g40(x); }"), HasSubstr("inlining"));
}

/// Each of these would take minutes or all memory if a size did not count towards the limit.
TEST(SourceErrors, CountWorkByItsSize) {
  const auto doubling = [](const std::string& type, int levels, const std::string& value) {
    std::string text = fmt::format("{0} g0({0} x) {{ return {1}; }}\n", type, value);
    for (int k = 1; k <= levels; ++k) {
      text += fmt::format("{0} g{1}({0} x) {{ return g{2}(g{2}(x)); }}\n", type, k, k - 1);
    }
    return text + fmt::format("float f(float x) {{ g{}(x); return x; }}\n", levels);
  };
  const std::string large = "struct S { float a[65536]; }; S h() { return {}; }\n";
  std::string arrays;
  for (int k = 0; k < 100; ++k) arrays += fmt::format("sizeof(char[{}]) + ", 60'000 + k);
  for (const std::string& text :
       {doubling("auto", 13, "&x"), large + doubling("float", 13, "x + sizeof(h())"),
        doubling("float", 0, arrays + "x")}) {
    EXPECT_THAT(refusal_of(text), HasSubstr("inlining")) << text;
  }
  const std::string joins = "#define M " + repeated("## ", 5000) + "\n" + repeated("M ", 5000);
  EXPECT_THAT(refusal_of(joins), HasSubstr("macros expand"));
}

TEST(SourceErrors, SuggestNothingForAHugeName) {
  const std::string name(1'000'000, 'g');
  const std::string text = fmt::format("float {0}a = 1; float f(float x) {{ return {0}b; }}", name);
  EXPECT_TRUE(refusal_of(text).find("must be defined here") != std::string::npos);
}

}  // namespace
}  // namespace inlace
