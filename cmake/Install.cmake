# `cmake --install` gives find_package(ndloom) and the target ndloom::ndloom.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/ndloom")
set(archive_folder "${CMAKE_INSTALL_LIBDIR}/ndloom")

# The library is static, so a program links its dependencies too. Those that were installed are
# found again, and those that were fetched travel with it.
set(packages "")
set(libraries "")
foreach(library IN LISTS NDLOOM_LINKED)
  if(NOT TARGET ${library})
    list(APPEND libraries "${library}")
    continue()
  endif()
  get_target_property(imported ${library} IMPORTED)
  if(imported)
    string(REGEX REPLACE "::.*" "" package ${library})
    list(APPEND packages ${package})
    list(APPEND libraries ${library})
  else()
    string(MAKE_C_IDENTIFIER ${library} name)
    install(FILES $<TARGET_FILE:${library}> DESTINATION "${archive_folder}" RENAME lib${name}.a
            COMPONENT library)
    list(APPEND libraries "\${ndloom_archives}/lib${name}.a")
  endif()
endforeach()
list(REMOVE_DUPLICATES packages)

configure_package_config_file(cmake/ndloomConfig.cmake.in ndloomConfig.cmake
                              INSTALL_DESTINATION "${package_folder}" PATH_VARS archive_folder)
write_basic_package_version_file(ndloomConfigVersion.cmake COMPATIBILITY SameMajorVersion)

install(TARGETS ndloom EXPORT ndloomTargets ARCHIVE COMPONENT library
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/ndloom TYPE INCLUDE COMPONENT library)
install(EXPORT ndloomTargets NAMESPACE ndloom:: DESTINATION "${package_folder}" COMPONENT library)
install(FILES "${PROJECT_BINARY_DIR}/ndloomConfig.cmake"
              "${PROJECT_BINARY_DIR}/ndloomConfigVersion.cmake"
        DESTINATION "${package_folder}" COMPONENT library)
