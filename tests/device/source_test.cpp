// Generated source, which is checked without the device that it is meant for.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <numeric>
#include <optional>
#include <regex>

#include "codegen/choice.hpp"
#include "codegen/source.hpp"
#include "codegen/variants.hpp"
#include "codegen/wide/rolled.hpp"
#include "codegen/wide/tiling.hpp"
#include "device/cuda/nvrtc.hpp"
#include "device/digest.hpp"
#include "device/shared_library.hpp"
#include "inlace/emit.hpp"
#include "inlace/math.hpp"
#include "runtime/trace.hpp"
#include "support/every_device.hpp"

namespace inlace {
namespace {

using codegen::Skeleton;
using dynamic::Reducer;
using dynamic::Role;
using math::Real;

constexpr int h100 = 90;

/// It has literals of every kind, a branch, and calls of the library.
Real sample(Real x, Real y) {
  const Real far = math::pow(math::abs(y), 0.3) * math::sin(x) + math::log(1.5 + y * y);
  const Real value = math::select(x < y, math::exp(-x / 3) * math::rsqrt(y) + 1e-20, far);
  return math::select(math::isnan(value), HUGE_VAL, value / (2 + x));
}

struct Kernel {
  Skeleton skeleton;
  Reducer reducer;
  ir::Arithmetic arithmetic;
  /// Of the arguments, if it is not that of the arithmetic.
  std::optional<dynamic::Element> element;
  std::size_t k = 3;
};

/// Every skeleton in f32 with and without `fast` and in f64, and every reducer.
std::vector<Kernel> every_kernel() {
  constexpr ir::Arithmetic f32{Precision::f32, false};
  constexpr ir::Arithmetic fast{Precision::f32, true};
  constexpr ir::Arithmetic f64{Precision::f64, false};
  std::vector<Kernel> all{{Skeleton::by_rows, Reducer::logsumexp, f32},
                          {Skeleton::by_rows, Reducer::argmax, fast, dynamic::Element::f16},
                          {Skeleton::by_rows, Reducer::k_smallest, f64},
                          {Skeleton::by_columns, Reducer::k_smallest, f32},
                          {Skeleton::by_rows, Reducer::k_smallest, f32, {}, 1024},
                          {Skeleton::by_neighbors, Reducer::k_smallest, f64, {}, 100},
                          {Skeleton::by_columns, Reducer::max, fast, dynamic::Element::bf16},
                          {Skeleton::by_columns, Reducer::sum, f64},
                          {Skeleton::by_neighbors, Reducer::argmin, f32},
                          {Skeleton::by_neighbors, Reducer::sum, fast},
                          {Skeleton::by_neighbors, Reducer::min, f64}};
  for (const ir::Arithmetic arithmetic : {f32, fast, f64}) {
    all.push_back({Skeleton::map, Reducer::none, arithmetic});
    all.push_back({Skeleton::symmetric, Reducer::sum, arithmetic});
  }
  all.push_back({Skeleton::by_tiles, Reducer::sum, f32});
  all.push_back({Skeleton::by_tiles, Reducer::sum, f64});
  return all;
}

std::string describe(const Kernel& kernel) {
  return fmt::format("{}, reducer {}, {}{}", kernel_name(kernel.skeleton),
                     static_cast<int>(kernel.reducer),
                     kernel.arithmetic.precision == Precision::f32 ? "f32" : "f64",
                     kernel.arithmetic.fast ? ", fast" : "");
}

/// It has an inner product and an outer one.
codegen::Job tiled_job(const Kernel& kernel, const backend::Target& target) {
  const dynamic::Definition definition{.function =
                                           [](std::span<const dynamic::Values> values) {
                                             Real squares = 0;
                                             for (std::size_t k = 0; k < values[0].size(); ++k) {
                                               const Real difference =
                                                   Real(values[0][k]) - Real(values[1][k]);
                                               squares = squares + difference * difference;
                                             }
                                             dynamic::Values terms;
                                             for (const auto& weight : values[1])
                                               terms.push_back(math::exp(-squares) * Real(weight));
                                             return std::vector<dynamic::Values>{terms};
                                           },
                                       .reducer = kernel.reducer};
  const dynamic::ArrayRef array{
      .element = codegen::element_of(ir::Type::real, kernel.arithmetic.precision), .width = 100};
  const std::vector<dynamic::Argument> arguments{{Role::row, array}, {Role::column, array}};
  const codegen::Job job = runtime::trace(definition, arguments, kernel.arithmetic).job;
  return codegen::tiled(codegen::rolled(job, true, target), target);
}

codegen::Job job_of(const Kernel& kernel, const backend::Target& target) {
  if (kernel.skeleton == Skeleton::by_tiles) return tiled_job(kernel, target);
  const dynamic::Definition definition{
      .function =
          [](std::span<const dynamic::Values> values) {
            return std::vector<dynamic::Values>{
                {sample(Real(values[0][0]), Real(values[1][0])) * Real(values[2][0])}};
          },
      .reducer = kernel.reducer,
      .k = kernel.k,
      .skip_self = kernel.reducer != Reducer::none};
  const dynamic::ArrayRef array{.element = kernel.element.value_or(codegen::element_of(
                                    ir::Type::real, kernel.arithmetic.precision))};
  const std::vector<dynamic::Argument> arguments{
      {Role::row, array}, {kernel.reducer == Reducer::none ? Role::row : Role::column, array}, {}};
  codegen::Job job = runtime::trace(definition, arguments, kernel.arithmetic).job;
  if (kernel.skeleton == Skeleton::by_neighbors) {
    const std::size_t row_order = job.arrays.size();
    job.arrays.resize(row_order + 2, {dynamic::Element::i32});
    return codegen::listed(job, row_order);
  }
  if (kernel.skeleton != Skeleton::symmetric) return job;
  std::vector<std::uint32_t> no_twins(job.arrays.size());
  std::iota(no_twins.begin(), no_twins.end(), 0);
  return codegen::mirrored(job, no_twins);
}

backend::Target target_of(Language language) {
  if (language == Language::llvm) return {.vector_bits = 256, .is_x86 = true};
  return {.language = language,
          .is_gpu = true,
          .has_work_groups = true,
          .uses_host_memory = false,
          .compute_units = 132,
          .largest_group = 1024,
          .local_bytes = 48 << 10,
          .most_local_bytes = 227 << 10,
          .most_arguments = 512,
          .has_shuffle = language == Language::cuda,
          .has_approximations = language == Language::cuda,
          .has_matrix_units = language == Language::cuda};
}

Skeleton skeleton_of(const Kernel& kernel, Language language) {
  const bool has_matrix_units = target_of(language).has_matrix_units;
  return kernel.skeleton == Skeleton::by_tiles && has_matrix_units ? Skeleton::by_matrices
                                                                   : kernel.skeleton;
}

std::string source_of(const Kernel& kernel, Language language) {
  const backend::Target target = target_of(language);
  Tuning tuning;
  if (kernel.skeleton == Skeleton::by_rows) tuning.skeleton = Tuning::Skeleton::by_rows;
  if (kernel.skeleton == Skeleton::by_columns) tuning.skeleton = Tuning::Skeleton::by_columns;
  const codegen::Stages stages = codegen::stage(job_of(kernel, target), target);
  const codegen::Shape shape = codegen::choose_launch(stages, target, tuning, {10000, 10000}).shape;
  EXPECT_EQ(shape.skeleton, skeleton_of(kernel, language));
  return (language == Language::llvm ? codegen::cpu_source : codegen::gpu_source)(stages, shape,
                                                                                  target);
}

std::string emitted(Language language, Precision precision) {
  return emit(
      [](std::span<const Real> values) { return sample(values[0], values[1]); },
      {.language = language, .name = "sample", .parameters = {"x", "t0"}, .precision = precision});
}

/// The first use of double in C source, or nothing.
std::string first_double(const std::string& source) {
  static const std::regex comment("//.*");
  static const std::regex number_or_word(
      R"(0x[\da-f.]+p[-+]?\d+f?|\d*\.?\d+\.?(e[-+]?\d+)?f?|\w+)");
  static const std::regex is_double(R"(double|0x.*p[-+]?\d+|\d*\.\d*(e[-+]?\d+)?|\d+e[-+]?\d+)");
  const std::string code = std::regex_replace(source, comment, "");
  for (std::sregex_iterator token(code.begin(), code.end(), number_or_word), end; token != end;
       ++token) {
    if (std::regex_match(token->str(), is_double)) return token->str();
  }
  return "";
}

TEST(Source, TheSearchForDoublesFindsThem) {
  for (const std::string word : {"double", "0.5", "1.", ".5", "1e-3", "2.5e+7", "0x1.8p-3"}) {
    EXPECT_EQ(first_double("x = t1.field0 * 2.5f + 1e9f + 0x1p3f + 7; // 1.5\n(" + word + ")"),
              word);
  }
}

TEST(Source, AFloatKernelHoldsNoDouble) {
  for (const Language language : {Language::cuda, Language::opencl}) {
    EXPECT_EQ(first_double(emitted(language, Precision::f32)), "");
    for (const Kernel& kernel : every_kernel()) {
      if (kernel.arithmetic.precision != Precision::f32) continue;
      EXPECT_EQ(first_double(source_of(kernel, language)), "") << describe(kernel);
    }
  }
}

std::string every_source() {
  std::string all;
  for (const Language language : {Language::cuda, Language::opencl, Language::llvm}) {
    for (const Kernel& kernel : every_kernel()) all += source_of(kernel, language);
  }
  return all;
}

// A second process has other addresses, and so another order in any table that is keyed by them.
TEST(Source, IsTheSameTextInAnotherProcess) {
  const std::string own = backend::digest(every_source());
  EXPECT_EQ(backend::digest(every_source()), own);
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT((fmt::print(stderr, "{}", own), std::_Exit(0)), testing::ExitedWithCode(0), own);
}

class UnderNvrtc : public testing::Test {
 protected:
  void SetUp() override {
    try {
      nvrtc_.emplace(h100);
    } catch (const backend::Unavailable& missing) {
      GTEST_SKIP() << missing.what();
    }
  }

  /// A failure throws, with the compiler's log.
  bool gives_kernel(const std::string& source, std::string_view name) const {
    return nvrtc_->compile(source).find(fmt::format(".text.{}", name)) != std::string::npos;
  }

 private:
  std::optional<backend::cuda::Nvrtc> nvrtc_;
};

TEST_F(UnderNvrtc, EverySkeletonCompiles) {
  for (const Kernel& kernel : every_kernel()) {
    EXPECT_TRUE(gives_kernel(source_of(kernel, Language::cuda),
                             kernel_name(skeleton_of(kernel, Language::cuda))))
        << describe(kernel);
  }
}

TEST_F(UnderNvrtc, AnEmittedFunctionCompiles) {
  const std::string caller =
      R"(extern "C" __global__ void call(float* x) { *x = sample(x[0], x[1]); })";
  for (const Precision precision : {Precision::f32, Precision::f64}) {
    EXPECT_TRUE(gives_kernel(emitted(Language::cuda, precision) + caller, "call"));
  }
}

class Emitted : public EveryDevice {};
INLACE_ON_DEVICES(Emitted, "cpu", "opencl");

TEST_P(Emitted, FunctionCompiles) {
  backend::Backend& backend = device().backend();
  const Language language = backend.target().language;
  const bool is_opencl = language == Language::opencl;
  const std::string caller = "__kernel void call(__global float* x) { *x = sample(x[0], x[1]); }";
  for (const Precision precision : {Precision::f32, Precision::f64}) {
    const auto program =
        backend.load(backend.compile(emitted(language, precision) + (is_opencl ? caller : "")));
    EXPECT_NE(program->kernel(is_opencl ? "call" : "sample"), nullptr);
  }
}

}  // namespace
}  // namespace inlace
