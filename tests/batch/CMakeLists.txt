inlace_add_test(batch_test batch_test.cpp)
