inlace_add_test(math_test accuracy_test.cpp parts_test.cpp special_test.cpp)

# On plain numbers the headers suffice, so these programs are not linked with the library.
function(inlace_add_header_only_test name source)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/tests)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

inlace_add_header_only_test(math_plain_test plain_test.cpp)
target_compile_options(math_plain_test PRIVATE -O0)
target_link_libraries(math_plain_test PRIVATE GTest::gmock GTest::gtest_main)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_ARCHITECTURES 80)
  enable_language(CUDA)
  # CMake 3.25.1 does not know that nvcc has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  inlace_add_header_only_test(math_plain_cuda_test plain_cuda_test.cu)
  set_target_properties(math_plain_cuda_test PROPERTIES
    CUDA_STANDARD 20 CUDA_EXTENSIONS OFF CUDA_RUNTIME_LIBRARY Static
    COMPILE_OPTIONS "-Xcompiler=-Wall,-Wextra")
  set_tests_properties(math_plain_cuda_test PROPERTIES SKIP_RETURN_CODE 77)
endif()
