# A project of its own, for clang: `make fuzz` builds it. It takes from the library only the parsers
# and what they call, so it needs no LLVM and no device.
cmake_minimum_required(VERSION 3.25)
project(inlace_fuzz LANGUAGES CXX)

set(root ${PROJECT_SOURCE_DIR}/../..)
set(CMAKE_CXX_STANDARD 20)
find_package(fmt REQUIRED)
include(${root}/cmake/JoinSources.cmake)

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
# clang 19 warns about what libstdc++ 12 does inside std::stable_sort.
add_compile_options(${sanitizers} -O1 -gline-tables-only -Wno-deprecated-declarations)
add_link_options(${sanitizers})
add_compile_definitions(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION _GLIBCXX_ASSERTIONS)

# The library's folders add their sources to the target of this name.
add_executable(inlace parsers.cpp splice.cpp)
set_target_properties(inlace PROPERTIES OUTPUT_NAME fuzz_parsers)
target_include_directories(inlace PRIVATE ${root}/include ${root}/src)
target_link_libraries(inlace PRIVATE fmt::fmt)
foreach(folder io molecule text)
  add_subdirectory(${root}/src/${folder} ${folder})
endforeach()
foreach(name expansions graph interpreter loop operations recording simplify)
  target_sources(inlace PRIVATE ${root}/src/graph/${name}.cpp)
endforeach()
inlace_join_sources(inlace)
