find_package(nlohmann_json REQUIRED)

add_library(modest_gpu MODULE modest_gpu.cpp)
set_target_properties(modest_gpu PROPERTIES OUTPUT_NAME OpenCL SUFFIX .so.1
  CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/modest-gpu)

inlace_add_test(cli_test binding_test.cpp columns_test.cpp command_test.cpp faults_test.cpp
  fit_test.cpp gbis_test.cpp integrate_test.cpp pairs_test.cpp source_test.cpp table_test.cpp)
target_link_libraries(cli_test PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(cli_test PRIVATE INLACE_EXAMPLE_DATA="${PROJECT_SOURCE_DIR}/examples/data")
add_dependencies(cli_test inlace_cli modest_gpu)
