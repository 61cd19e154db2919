find_package(nlohmann_json REQUIRED)

inlace_add_test(ranks_test domain_test.cpp errors_test.cpp molecules_test.cpp mpirun_test.cpp
  sharing_test.cpp tables_test.cpp tolerance_test.cpp)
target_link_libraries(ranks_test PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(ranks_test PRIVATE ${PROJECT_SOURCE_DIR}/cli)
target_compile_definitions(ranks_test PRIVATE INLACE_MPIRUN_OPTIONS="${inlace_mpirun_options}")
add_dependencies(ranks_test inlace_cli)
# The fault that these tests look for is a hang.
set_tests_properties(ranks_test PROPERTIES TIMEOUT 300)

if(TARGET inlace_mpi_headers)
  add_executable(communicators communicators.cpp)
  target_compile_options(communicators PRIVATE -O0)
  target_link_libraries(communicators PRIVATE inlace_mpi_headers GTest::gmock)
  add_dependencies(ranks_test communicators mock_cuda)
endif()
