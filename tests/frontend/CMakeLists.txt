inlace_add_test(frontend_test formula_test.cpp source_errors_test.cpp source_names_test.cpp
  source_test.cpp)

# The tests both compile these files and read them as a source.
file(READ helpers.cuh helpers)
file(READ classes.cuh classes)
file(CONFIGURE OUTPUT helpers_text.inc CONTENT "R\"source(@helpers@@classes@)source\"" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS helpers.cuh classes.cuh)
target_include_directories(frontend_test PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
