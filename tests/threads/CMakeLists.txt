inlace_add_test(threads_test threads_test.cpp)
