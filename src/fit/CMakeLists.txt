target_sources(inlace PRIVATE status.cpp)
target_sources(inlace PRIVATE
  batch_iteration.cpp batch_layout.cpp batch_plan.cpp batch_triangle.cpp)
