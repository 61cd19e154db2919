#include "frontend/c/compiler.hpp"

#include <algorithm>
#include <set>

#include "frontend/c/scanner.hpp"
#include "io/text.hpp"

namespace inlace::frontend::c {
namespace {

// Nothing is printed, but the arguments may have effects.
constexpr std::string_view macros_of_all = R"(
#define printf(format, ...) __VA_ARGS__
#define cl_khr_fp64 1
)";

// The versions are fixed, so that a function is the same on every device.
constexpr std::string_view macros_of_nvcc = R"(
#define __CUDACC__ 1
#define __NVCC__ 1
#define __CUDA_ARCH__ 900
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 0
#define CUDA_VERSION 12000
#define CUDART_VERSION 12000
#define __cplusplus 201703L
#define __cpp_constexpr 201603L
#define __cpp_if_constexpr 201606L
#define __cpp_inline_variables 201606L
#define __cpp_lambdas 200907L
#define __cpp_rvalue_references 200610L
#define __cpp_static_assert 201411L
#define __GNUC__ 12
#define __linux__ 1
#define __unix__ 1
#undef __CUDACC_RTC__
)";

constexpr std::string_view macros_of_opencl = R"(
#define __OPENCL_VERSION__ 120
#define __OPENCL_C_VERSION__ 120
#define CL_VERSION_1_0 100
#define CL_VERSION_1_1 110
#define CL_VERSION_1_2 120
#undef __CUDACC__
#undef __CUDACC_RTC__
#undef __CUDA_ARCH__
)";

constexpr std::string_view macros_of_hip = R"(
#define __HIPCC__ 1
#define __HIP_DEVICE_COMPILE__ 1
)";

constexpr std::string_view without_hip = "#undef __HIPCC__\n#undef __HIP_DEVICE_COMPILE__\n";
constexpr std::string_view without_opencl =
    "#undef __OPENCL_VERSION__\n#undef __OPENCL_C_VERSION__\n";

bool starts_with_one_of(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view x) { return text.starts_with(x); });
}

}  // namespace

Compiler compiler_of(std::span<const std::string_view> texts, const Files& files) {
  // Extensions and words together, as only an extension starts with a point.
  std::set<std::string, std::less<>> signs;
  for (const std::string_view text : texts) {
    signs.insert(io::extension_of(files.path_of(text)));
    for (const Token& token : scan(text)) {
      if (starts_with_one_of(token.text,
                             {"__", "hip_", "OPENCL", "get_global_id", "cmath", "math"})) {
        signs.emplace(token.text);
      }
    }
  }
  const auto has = [&](std::initializer_list<std::string_view> some) {
    return std::ranges::any_of(some, [&](std::string_view sign) { return signs.contains(sign); });
  };
  const bool is_named_cuda = has({".cu", ".cuh", ".hip"});
  const bool is_cuda =
      is_named_cuda || has({"__device__", "__global__", "__CUDACC__", "__CUDA_ARCH__"});
  const bool is_opencl = (has({".cl"}) && !is_named_cuda) ||
                         (!is_cuda && has({"__kernel", "__global", "OPENCL", "get_global_id"}));
  const bool is_hip = has({".hip"}) || (has({"hip_runtime"}) && !has({"__CUDACC__"}));

  std::string lines(macros_of_all);
  lines += is_opencl ? macros_of_opencl : macros_of_nvcc;
  if (is_cuda && !is_opencl) lines += without_opencl;
  if (is_hip) {
    lines += macros_of_hip;
  } else if (is_named_cuda || is_opencl || has({"__CUDACC__", "__CUDA_ARCH__"})) {
    lines += without_hip;
  }
  const bool is_c = has({".c"}) && !is_cuda;
  if (is_c) lines += "#undef __cplusplus\n";
  if (is_opencl) return {lines, Dialect::opencl};
  if (is_cuda) return {lines, Dialect::cuda};
  if (is_c) return {lines, Dialect::c};
  return {lines, has({"cmath", "math"}) ? Dialect::cpp_with_cmath : Dialect::cpp};
}

bool is_up_to_compiler(std::string_view macro) {
  return starts_with_one_of(macro, {"__CUDA_ARCH", "__CUDACC_", "__OPENCL_", "__HIPCC",
                                    "__HIP_DEVICE", "__HIP_PLATFORM", "__SYCL_DEVICE", "__GNUC_",
                                    "__STDC_VERSION", "__SIZEOF_", "__BYTE_ORDER", "__cpp_",
                                    "__ENDIAN_", "__LP64", "FLT_", "DBL_", "LLONG_", "SHRT_"}) ||
         is_one_of(macro, {"CHAR_BIT", "SIZE_MAX", "RAND_MAX", "INT32_MAX", "INT64_MAX"});
}

bool is_system_header(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find('.'));
  return stem == name ||
         starts_with_one_of(name, {"sys/", "boost/", "CL/", "OpenCL/", "hip/", "thrust/", "cub/",
                                   "cuda_fp", "cuda_runtime", "cuda_bf", "cuda_occupancy",
                                   "cuda_profiler", "cublas", "curand", "cufft", "Kokkos_"}) ||
         is_one_of(stem, {"assert",
                          "complex",
                          "ctype",
                          "errno",
                          "float",
                          "inttypes",
                          "limits",
                          "math",
                          "stdbool",
                          "stddef",
                          "stdint",
                          "stdio",
                          "stdlib",
                          "string",
                          "tgmath",
                          "time",
                          "unistd",
                          "omp",
                          "mpi",
                          "cuda",
                          "cuComplex",
                          "cooperative_groups",
                          "device_functions",
                          "device_launch_parameters",
                          "helper_cuda",
                          "helper_math",
                          "math_constants",
                          "vector_functions",
                          "vector_types"});
}

}  // namespace inlace::frontend::c
