# `cmake --install` gives find_package(ndloom) and the target ndloom::ndloom, and a pkg-config file.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/ndloom")
set(archive_folder "${CMAKE_INSTALL_LIBDIR}/ndloom")

# The library is static, so a program links its dependencies too. Those that were installed are
# found again, and those that were fetched travel with it.
set(packages "")
set(libraries "")
set(pc_requires "")
set(pc_libraries "")
set(pc_name_of_hwy libhwy-contrib libhwy)
set(pc_name_of_fmt fmt)
set(pc_name_of_ZLIB zlib)
set(finds_sleef OFF)
foreach(library IN LISTS NDLOOM_LINKED)
  if(library STREQUAL NDLOOM_SLEEF_LIBRARY)
    set(finds_sleef ON)
    list(APPEND libraries "\${NDLOOM_SLEEF_LIBRARY}")
    list(APPEND pc_requires sleef)
    continue()
  elseif(NOT TARGET ${library})
    list(APPEND libraries "${library}")
    string(APPEND pc_libraries " -l${library}")
    continue()
  endif()
  get_target_property(imported ${library} IMPORTED)
  if(imported)
    string(REGEX REPLACE "::.*" "" package ${library})
    list(APPEND packages ${package})
    list(APPEND libraries ${library})
    list(APPEND pc_requires ${pc_name_of_${package}})
  else()
    string(MAKE_C_IDENTIFIER ${library} name)
    install(FILES $<TARGET_FILE:${library}> DESTINATION "${archive_folder}" RENAME lib${name}.a
            COMPONENT library)
    list(APPEND libraries "\${ndloom_archives}/lib${name}.a")
    string(APPEND pc_libraries " \${libdir}/ndloom/lib${name}.a")
  endif()
endforeach()
list(REMOVE_DUPLICATES packages)
list(REMOVE_DUPLICATES pc_requires)
list(JOIN pc_requires " " pc_requires)

file(RELATIVE_PATH pc_headers "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/ndloom.pc.in ndloom.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/ndloom.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig"
        COMPONENT library)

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
