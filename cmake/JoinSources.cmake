# Most of a file's compile time, and of clang-tidy's, goes into headers that its neighbours share. So
# the sources of a folder are one translation unit, and their file-local names must differ.
option(INLACE_JOIN_SOURCES "Compile a folder at a time; OFF rebuilds faster after an edit" ON)

function(inlace_join_sources target)
  get_target_property(sources ${target} SOURCES)
  get_target_property(home ${target} SOURCE_DIR)
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${home})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${INLACE_JOIN_SOURCES} UNITY_BUILD_MODE GROUP)
  # g++ takes a joined source for a header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()
