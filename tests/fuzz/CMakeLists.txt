# A project of its own, for Clang. The parsers and the core are instrumented; the rest comes from an
# ordinary build of the library, given as NDLOOM_LIBRARY.
cmake_minimum_required(VERSION 3.24)
project(ndloom_fuzzers LANGUAGES C CXX)

set(root "${PROJECT_SOURCE_DIR}/../..")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
include(${root}/cmake/Dependencies.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/src/core/*.cpp ${root}/src/io/*.cpp)
# GCC's name for the sanitizer turns off the cache of blocks, which would hide a use after free.
set_source_files_properties(${root}/src/core/small_blocks.cpp
                            PROPERTIES COMPILE_DEFINITIONS __SANITIZE_ADDRESS__)
add_library(parsers OBJECT ${sources})
target_include_directories(parsers PUBLIC ${root}/include ${root}/src)
set(sanitizers -fsanitize=address,signed-integer-overflow,shift,integer-divide-by-zero,bounds)
target_compile_options(parsers PUBLIC -O1 -gline-tables-only -fno-strict-aliasing ${sanitizers}
                                      -fno-sanitize-recover=all -fsanitize=fuzzer-no-link)
target_link_options(parsers PUBLIC ${sanitizers})
target_link_libraries(parsers PUBLIC ${NDLOOM_LIBRARY} ${NDLOOM_HIGHWAY} ${NDLOOM_SLEEF} fmt::fmt
                                     ${NDLOOM_ZLIB} nlohmann_json::nlohmann_json Threads::Threads)

add_executable(write_seeds write_seeds.cpp ${root}/tests/cpp/io/samples.cpp)
target_link_libraries(write_seeds PRIVATE parsers)

# Each target is a link to one program, which tells its parser by the name that it is run under.
add_executable(fuzzer fuzzer.cpp)
target_link_libraries(fuzzer PRIVATE parsers)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
foreach(parser IN LISTS NDLOOM_PARSERS)
  file(CREATE_LINK fuzzer "${PROJECT_BINARY_DIR}/${parser}_fuzzer" SYMBOLIC)
endforeach()
