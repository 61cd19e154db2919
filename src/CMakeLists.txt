include(${PROJECT_SOURCE_DIR}/cmake/Skeletons.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/StaticLLVM.cmake)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(TBB REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(SLEEF_LIBRARY sleef REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
find_path(OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /io/decoder/main.cpp$)
add_library(inlace SHARED ${sources})
add_library(inlace::inlace ALIAS inlace)
inlace_join_sources(inlace)
target_compile_features(inlace PUBLIC cxx_std_20)
target_include_directories(inlace PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  PRIVATE . ${PROJECT_BINARY_DIR}/generated)
target_include_directories(inlace SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
target_link_libraries(inlace PRIVATE
  fmt::fmt Eigen3::Eigen inlace_llvm TBB::tbb ${CSV_LIBRARY} ${XXHASH_LIBRARY} ${CMAKE_DL_LIBS})
# Only generated kernels call SLEEF. Linking it all the same lets packaging tools find and bundle it.
target_link_libraries(inlace PRIVATE
  "-Wl,--push-state,--no-as-needed,${SLEEF_LIBRARY},--pop-state")
target_link_options(inlace PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map LINKER:--gc-sections
  LINKER:--no-undefined)

# The library starts it, and looks for it beside itself. A sanitizer needs more memory than it allows.
add_executable(inlace-decoder io/decoder/main.cpp device/shared_library.cpp)
target_include_directories(inlace-decoder PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_compile_options(inlace-decoder PRIVATE -fno-sanitize=all)
target_link_options(inlace-decoder PRIVATE -fno-sanitize=all)
target_link_libraries(inlace-decoder PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(inlace-decoder PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_dependencies(inlace inlace-decoder)

# For the tests and benchmarks, which also include the headers in this folder.
add_library(inlace_internals INTERFACE)
target_include_directories(inlace_internals INTERFACE .)
target_link_libraries(inlace_internals INTERFACE inlace fmt::fmt)
