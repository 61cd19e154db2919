target_sources(inlace PRIVATE 
  dispatcher.cpp geometry.cpp literal_watch.cpp plan.cpp reduction_engine.cpp
  reducers.cpp signature.cpp trace.cpp)
