foreach(name batch_fits costs gbis pair_sums)
  add_executable(bench_${name} ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE inlace_internals)
endforeach()

# The benchmark compiles this peer itself, for the machine it runs on. The target is for the linter.
add_library(bench_peers OBJECT EXCLUDE_FROM_ALL peers/gaussian_loop.cpp)
target_compile_options(bench_peers PRIVATE -Wno-unknown-pragmas)
