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

file(GLOB_RECURSE parsers CONFIGURE_DEPENDS ${root}/src/frontend/*.cpp ${root}/src/io/*.cpp
  ${root}/src/ir/bounds/*.cpp ${root}/src/ir/special/*.cpp)
list(FILTER parsers EXCLUDE REGEX /io/decoder/main.cpp$)
add_executable(fuzz_parsers parsers.cpp splice.cpp ${parsers}
  ${root}/src/device/shared_library.cpp)
foreach(name differentiate edges expansions graph growth interpreted interpreter loop missing
    operations recording simplify)
  target_sources(fuzz_parsers PRIVATE ${root}/src/ir/${name}.cpp)
endforeach()
find_library(CSV_LIBRARY csv REQUIRED)
target_include_directories(fuzz_parsers PRIVATE ${root}/include ${root}/src)
target_link_libraries(fuzz_parsers PRIVATE fmt::fmt ${CSV_LIBRARY} ${CMAKE_DL_LIBS})
inlace_join_sources(fuzz_parsers)
