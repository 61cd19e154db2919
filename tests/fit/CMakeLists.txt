inlace_add_test(fit_test bad_input_test.cpp linear_test.cpp nonlinear_test.cpp)
