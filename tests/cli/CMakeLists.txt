find_package(nlohmann_json REQUIRED)

inlace_add_test(cli_test command_test.cpp fit_test.cpp gbis_test.cpp integrate_test.cpp source_test.cpp table_test.cpp)
target_link_libraries(cli_test PRIVATE nlohmann_json::nlohmann_json)
add_dependencies(cli_test inlace_cli)
