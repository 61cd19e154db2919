target_sources(inlace PRIVATE status.cpp)
