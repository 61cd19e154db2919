cmake_minimum_required(VERSION 3.25)
project(inlace VERSION 0.1.0 LANGUAGES C CXX)

option(INLACE_BUILD_TESTS "Build the tests" OFF)
option(INLACE_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(INLACE_BUILD_PYTHON "Build the Python package, which needs nanobind" OFF)
option(INLACE_WARNINGS_AS_ERRORS "Fail on a compiler warning" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${INLACE_WARNINGS_AS_ERRORS})
# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

include(cmake/JoinSources.cmake)
find_package(fmt REQUIRED)

add_subdirectory(src)
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(cli)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  include(cmake/Install.cmake)
endif()

if(INLACE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()

if(INLACE_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()

if(INLACE_BUILD_PYTHON)
  add_subdirectory(python)
endif()
