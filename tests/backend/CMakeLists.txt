inlace_add_test(backend_test disk_cache_test.cpp parallel_test.cpp source_test.cpp)
find_package(TBB REQUIRED)
target_link_libraries(backend_test PRIVATE TBB::tbb)

add_test(NAME opencl_races
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/race_check.sh $<TARGET_FILE:jobs_test>)
set_tests_properties(opencl_races PROPERTIES SKIP_RETURN_CODE 77)
