# A project outside inlace's tree. It fetches inlace if INLACE_URL is set, and else finds it.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(INLACE_URL)
  include(FetchContent)
  FetchContent_Declare(inlace GIT_REPOSITORY ${INLACE_URL} GIT_TAG main)
  FetchContent_MakeAvailable(inlace)
else()
  find_package(inlace 0.1 REQUIRED)
endif()

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE inlace::inlace)
