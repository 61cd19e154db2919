foreach(name batch_fits costs gbis genz linear_fit pair_sums quadrature small_calls)
  add_executable(bench_${name} ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE inlace_internals)
endforeach()

# The benchmark compiles these peers itself, for the machine it runs on. The target is for the linter.
add_library(bench_peers OBJECT EXCLUDE_FROM_ALL peers/flow_loop.cpp peers/gaussian_loop.cpp)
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
  foreach(mode precise fast)
    add_executable(bench_flow_kernels_${mode} peers/flow_kernels.cu)
    target_include_directories(bench_flow_kernels_${mode} PRIVATE ${PROJECT_SOURCE_DIR}/include)
    set_target_properties(bench_flow_kernels_${mode} PROPERTIES
      CUDA_STANDARD 20 CUDA_EXTENSIONS OFF CUDA_RUNTIME_LIBRARY Static)
  endforeach()
  target_compile_options(bench_flow_kernels_fast PRIVATE --use_fast_math)
endif()
