# Sets `result` to what must be compiled for the .cpp files in `folder` and below it.
#
# Most of a small file's time goes to the standard headers, so a folder's files are joined into one
# that includes them all. Two of them therefore cannot give one name to different private things.
function(ndloom_sources_in folder result)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" EXCEPT)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.cpp")
  list(REMOVE_ITEM files ${given_EXCEPT} "")
  if(NDLOOM_JOIN_SOURCES)
    # Relative paths let copies of the tree share ccache's objects.
    set(includes "")
    foreach(file IN LISTS files)
      file(RELATIVE_PATH file "${PROJECT_SOURCE_DIR}" "${file}")
      string(APPEND includes "#include \"${file}\"\n")
    endforeach()
    set(files "${PROJECT_BINARY_DIR}/joined/${folder}.cpp")
    file(CONFIGURE OUTPUT "${files}" CONTENT "${includes}")
    set_source_files_properties("${files}" PROPERTIES INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}")
  endif()
  set(${result} ${files} PARENT_SCOPE)
endfunction()
