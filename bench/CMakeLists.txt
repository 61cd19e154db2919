foreach(name batch_fits costs elementwise gbis genz growth linear_fit memory pair_sums quadrature
    small_calls)
  add_executable(bench_${name} ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE inlace_internals)
endforeach()

# The benchmark compiles these itself, for the machine it runs on. The target is for the linter.
add_library(bench_peers OBJECT EXCLUDE_FROM_ALL
  ceilings/cpu.cpp peers/elementwise_loops.cpp peers/flow_loop.cpp peers/pair_loops.cpp)
target_include_directories(bench_peers PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(bench_peers PRIVATE -Wno-unknown-pragmas)

# Machine code for the A100 and the H100, and PTX for what came later.
include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
  enable_language(CUDA)
  # CMake 3.25.1 does not know that nvcc has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  function(add_cuda_benchmark name source)
    add_executable(bench_${name} ${source})
    target_include_directories(bench_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
    set_target_properties(bench_${name} PROPERTIES
      CUDA_STANDARD 20 CUDA_EXTENSIONS OFF CUDA_RUNTIME_LIBRARY Static)
  endfunction()
  add_cuda_benchmark(ceilings ceilings/gpu.cu)
  add_cuda_benchmark(elementwise_kernels peers/elementwise_kernels.cu)
  add_cuda_benchmark(flow_kernels_precise peers/flow_kernels.cu)
  add_cuda_benchmark(flow_kernels_fast peers/flow_kernels.cu)
  target_compile_options(bench_elementwise_kernels PRIVATE --use_fast_math)
  target_compile_options(bench_flow_kernels_fast PRIVATE --use_fast_math)
endif()
