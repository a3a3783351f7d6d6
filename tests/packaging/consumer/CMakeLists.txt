# A project that uses ndloom as anybody else's would: installed, or from the folder NDLOOM_SOURCE.
cmake_minimum_required(VERSION 3.24)
project(consumer LANGUAGES CXX)

if(NDLOOM_SOURCE)
  add_subdirectory("${NDLOOM_SOURCE}" ndloom)
else()
  find_package(ndloom 0.1 REQUIRED)
endif()

add_executable(fine_tune fine_tune.cpp)
target_link_libraries(fine_tune PRIVATE ndloom::ndloom)

foreach(source IN LISTS MORE_PROGRAMS)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE ndloom::ndloom)
endforeach()
