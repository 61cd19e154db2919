target_sources(inlace PRIVATE communicator.cpp facts.cpp group.cpp share.cpp)
