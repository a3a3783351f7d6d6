cmake_minimum_required(VERSION 3.24)
file(STRINGS include/ndloom/version.h version_line REGEX "NDLOOM_VERSION_STRING")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(ndloom VERSION ${version} LANGUAGES C CXX)

option(NDLOOM_BUILD_PYTHON "Build the Python extension module" OFF)
option(NDLOOM_BUILD_TESTS "Build the C++ tests" OFF)
option(NDLOOM_BUILD_EXAMPLES "Build the C++ examples" ${PROJECT_IS_TOP_LEVEL})
option(NDLOOM_INSTALL "Install the library and its CMake package" ${PROJECT_IS_TOP_LEVEL})
option(NDLOOM_NATIVE "Build sooner, for this machine's instruction set alone" OFF)
option(NDLOOM_JOIN_SOURCES "Compile the files of each folder together" ON)
set(NDLOOM_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize= takes them")
set(NDLOOM_SANITIZE_ONLY "" CACHE STRING "The folders of src to instrument, such as core|engine")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  find_program(NDLOOM_CCACHE ccache)
  if(NDLOOM_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER "${NDLOOM_CCACHE}")
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# GCC cannot see that a SmallVector leaves its inline bytes when it grows, and warns of overruns.
# Clang warns of each loop that it does not vectorise, and of conditions joined without branches.
set(NDLOOM_WARNINGS -Wall -Wextra -Wno-missing-field-initializers
                    "$<$<CXX_COMPILER_ID:GNU>:-Wno-array-bounds;-Wno-stringop-overflow;-Wno-maybe-uninitialized>"
                    "$<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed;-Wno-bitwise-conditional-parentheses>")

include(cmake/Dependencies.cmake)
include(cmake/Sources.cmake)

# Highway includes each of these once for each instruction set.
file(GLOB simd_sources CONFIGURE_DEPENDS src/cpu/simd/*.cpp src/cpu/targets.cpp)
# Kernels are compiled alone, since how much a compiler inlines depends on the size of the whole.
file(GLOB kernels CONFIGURE_DEPENDS src/cpu/primitives/*.cpp src/cpu/wide_call_*.cpp)
list(APPEND kernels ${simd_sources})
set(sources ${kernels})
foreach(folder core kernel cpu gpu engine tensor ops autograd runtime io nn)
  ndloom_sources_in(src/${folder} sources_of_${folder} EXCEPT ${kernels})
  list(APPEND sources ${sources_of_${folder}})
endforeach()
add_library(ndloom STATIC ${sources})
add_library(ndloom::ndloom ALIAS ndloom)
target_include_directories(ndloom PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE src)
target_compile_features(ndloom PUBLIC cxx_std_20)
set(NDLOOM_LINKED ${NDLOOM_HIGHWAY} ${NDLOOM_SLEEF} fmt::fmt ${NDLOOM_ZLIB} Threads::Threads
                  ${CMAKE_DL_LIBS})
foreach(library IN LISTS NDLOOM_LINKED ITEMS nlohmann_json::nlohmann_json)
  target_link_libraries(ndloom PRIVATE $<BUILD_INTERFACE:${library}>)
endforeach()
set_target_properties(ndloom PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# Contraction would let fusion change results. The other two change no value, and let loops with
# square roots and comparisons vectorise. Buffers are read as whatever type a loop needs.
target_compile_options(ndloom PRIVATE ${NDLOOM_WARNINGS} -ffp-contract=off -fno-math-errno
                                      -fno-trapping-math -fno-strict-aliasing)
# Kernels are built for the baseline, SSE4, AVX2 and AVX-512 or NEON; each further target would add
# as much build time again.
set_source_files_properties(${simd_sources} PROPERTIES COMPILE_OPTIONS
                            "-O3;-include;${PROJECT_SOURCE_DIR}/src/cpu/simd/enabled_targets.h")
if(NDLOOM_NATIVE)
  # No program spends its time in these.
  set_property(SOURCE ${sources_of_gpu} ${sources_of_io} ${sources_of_nn} APPEND PROPERTY
               COMPILE_OPTIONS -O1)
endif()
# Instrumented kernels compile slowly too.
if(NDLOOM_NATIVE OR (NDLOOM_SANITIZE AND NOT NDLOOM_SANITIZE_ONLY))
  set_property(SOURCE ${simd_sources} APPEND PROPERTY COMPILE_OPTIONS -march=native
               -DHWY_COMPILE_ONLY_STATIC)
endif()
if(CMAKE_CXX_COMPILER_ID MATCHES Clang AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(src/cpu/wide_call_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
  set_source_files_properties(src/cpu/wide_call_avx512.cpp PROPERTIES COMPILE_OPTIONS -mavx512f)
endif()

if(NDLOOM_SANITIZE)
  include(cmake/Sanitize.cmake)
endif()
if(NDLOOM_INSTALL)
  include(cmake/Install.cmake)
endif()

# The library with its private headers, for the bindings and the tests.
add_library(ndloom_internal INTERFACE)
target_include_directories(ndloom_internal INTERFACE src)
target_link_libraries(ndloom_internal INTERFACE ndloom fmt::fmt)
target_compile_options(ndloom_internal INTERFACE ${NDLOOM_WARNINGS})

if(NDLOOM_BUILD_PYTHON)
  add_subdirectory(python/bindings)
endif()
if(NDLOOM_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(NDLOOM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
  if(NOT NDLOOM_SANITIZE)
    add_subdirectory(tests/cuda)
  endif()
endif()
