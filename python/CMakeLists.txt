# The package is assembled in the build folder, so that PYTHONPATH=build/python finds it there.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/inlace)
nanobind_add_module(_native NB_SUPPRESS_WARNINGS
  native/callables.cpp native/check.cpp native/entries.cpp native/fit.cpp native/gbis.cpp
  native/integrate.cpp native/jobs.cpp native/memory.cpp native/module.cpp native/ranks.cpp
  native/tracing.cpp native/xla.cpp)
target_link_libraries(_native PRIVATE inlace)
target_compile_definitions(_native PRIVATE INLACE_VERSION="${PROJECT_VERSION}")
set_target_properties(_native nanobind-static PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # Not ours to lint.
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/inlace inlace/*.py)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/inlace/${module} ${package}/${module} SYMBOLIC)
endforeach()

if(INLACE_BUILD_TESTS)
  function(inlace_add_pytest name)
    add_test(NAME ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND ${launcher}
      ${Python_EXECUTABLE} -m pytest ${ARGN} --junit-xml=${PROJECT_BINARY_DIR}/test-reports/${name}.xml)
    get_directory_property(caches DIRECTORY ../tests DEFINITION inlace_test_environment)
    set_property(TEST ${name} PROPERTY ENVIRONMENT ${caches} PYTHONPATH=${PROJECT_BINARY_DIR}/python
      INLACE_MPIRUN_OPTIONS=${inlace_mpirun_options})
  endfunction()

  inlace_add_pytest(python python/tests)
  set_property(TEST python PROPERTY COST 100)
  inlace_add_pytest(docs tests/docs)
  set_property(TEST docs PROPERTY ENVIRONMENT_MODIFICATION
    PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  inlace_add_pytest(layout tests/layout)
  inlace_add_pytest(bench_report bench/tests)
  set_property(TEST bench_report PROPERTY ENVIRONMENT_MODIFICATION
    PYTHONPATH=path_list_prepend:${PROJECT_SOURCE_DIR}/bench)

  set(launcher ${PROJECT_BINARY_DIR}/bin/emulated-cuda)
  inlace_add_pytest(emulated_wide_records python/tests/test_wide_records.py
    python/tests/test_large_k.py
    -k "cuda and (over_distances or neighbours_are or ragged or pile_up or fit_together or a_square or 3e+38-16 or product-20)")
endif()

if(SKBUILD)
  set_target_properties(_native inlace_cli PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS _native inlace inlace_cli inlace-decoder DESTINATION inlace)
endif()
