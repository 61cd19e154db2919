inlace_add_test(integrate_test families_test.cpp plan_test.cpp)
