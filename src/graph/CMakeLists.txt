target_sources(inlace PRIVATE
  approximate.cpp contract.cpp differentiate.cpp expansions.cpp graph.cpp hoist.cpp interpreter.cpp
  loop.cpp lower.cpp mirror.cpp operations.cpp pieces.cpp recording.cpp schedule.cpp simplify.cpp)
