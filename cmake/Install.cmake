# The library, its headers, the command, and what find_package(inlace) reads. Every dependency is
# private to the shared library, so the package needs no other.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

file(RELATIVE_PATH from_command_to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(inlace_cli PROPERTIES INSTALL_RPATH $ORIGIN/${from_command_to_library})

install(TARGETS inlace EXPORT inlace INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS inlace_cli)
install(TARGETS inlace-decoder DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(DIRECTORY include/inlace TYPE INCLUDE)
# `make chemfiles` fills it.
install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/inlace TYPE LIB OPTIONAL)
install(FILES LICENSE TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/inlace)
install(EXPORT inlace FILE inlace-config.cmake NAMESPACE inlace:: DESTINATION ${package_folder})
write_basic_package_version_file(inlace-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/inlace-config-version.cmake DESTINATION ${package_folder})

# The command looks for it beside the library.
if(TARGET inlace_mpi)
  set_target_properties(inlace_mpi PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS inlace_mpi DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
