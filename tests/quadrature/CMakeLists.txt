inlace_add_test(quadrature_test
  complex_test.cpp momentum_test.cpp product_test.cpp rule_test.cpp table_test.cpp)
target_include_directories(quadrature_test PRIVATE ${PROJECT_SOURCE_DIR}/bench)
