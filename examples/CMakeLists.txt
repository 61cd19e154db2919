# Each example checks its own result, and says so by its exit status.
foreach(name coulomb_potential curve_fitting flow_equation integrals lennard_jones nbody product_rules spots tour)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE inlace::inlace)
  add_test(NAME example_${name} COMMAND ${name})
  set_tests_properties(example_${name} PROPERTIES
    ENVIRONMENT INLACE_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache)
endforeach()
