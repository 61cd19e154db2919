add_library(inlace SHARED)
add_library(inlace::inlace ALIAS inlace)
target_compile_features(inlace PUBLIC cxx_std_20)
target_include_directories(inlace PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE .)
target_link_libraries(inlace PRIVATE fmt::fmt)
target_link_options(inlace PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map LINKER:--gc-sections
  LINKER:--no-undefined)

# For the command and the tests, which also include the headers in this folder.
add_library(inlace_internals INTERFACE)
target_include_directories(inlace_internals INTERFACE .)
target_link_libraries(inlace_internals INTERFACE inlace fmt::fmt)

add_subdirectory(backend)
add_subdirectory(fit)
add_subdirectory(gbis)
add_subdirectory(graph)
add_subdirectory(integrate)
add_subdirectory(interpolation)
add_subdirectory(io)
add_subdirectory(jobs)
add_subdirectory(kernels)
add_subdirectory(molecule)
add_subdirectory(quadrature)
add_subdirectory(ranks)
add_subdirectory(text)

inlace_join_sources(inlace)
