target_sources(inlace PRIVATE grid.cpp interpolator.cpp spline.cpp)
