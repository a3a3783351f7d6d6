find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

ndloom_sources_in(python/bindings sources)
nanobind_add_module(_core NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_core PRIVATE ndloom_internal)
install(TARGETS _core LIBRARY DESTINATION ndloom COMPONENT python)

# LAPACK travels under a private name, so that SciPy's copy of the same library stays its own.
execute_process(COMMAND "${Python_EXECUTABLE}" -c
                        "import scipy_openblas32 as s; print(s.get_lib_dir())"
                OUTPUT_VARIABLE openblas OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_program(NDLOOM_PATCHELF patchelf REQUIRED NO_CACHE)
set(bundled libndloom_openblas.so)
add_custom_command(OUTPUT ${bundled} VERBATIM
                   COMMAND "${NDLOOM_PATCHELF}" --set-soname ${bundled} --output ${bundled}
                           "${openblas}/libscipy_openblas.so")
add_custom_target(bundled_lapack ALL DEPENDS ${bundled})
file(GLOB licence "${openblas}/../../scipy_openblas32-*.dist-info/licenses/LICENSE*")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${bundled}" DESTINATION ndloom COMPONENT python)
install(FILES ${licence} DESTINATION ndloom/openblas-licence COMPONENT python)
