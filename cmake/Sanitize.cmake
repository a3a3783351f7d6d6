# Instruments the sources of this project with the sanitizers that NDLOOM_SANITIZE lists.

target_link_options(ndloom PUBLIC -fsanitize=${NDLOOM_SANITIZE})
set(instrumented -fsanitize=${NDLOOM_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer
                 -O1 -g1)

if(NDLOOM_SANITIZE_ONLY)
  # The other objects are those of an ordinary build, which ccache already has.
  set(chosen ${sources})
  list(FILTER chosen INCLUDE REGEX "/src/(${NDLOOM_SANITIZE_ONLY})/")
  set_property(SOURCE ${chosen} APPEND PROPERTY COMPILE_OPTIONS ${instrumented})
else()
  target_compile_options(ndloom PUBLIC ${instrumented})
  # Instrumented kernels compile slowly, so they are built for this machine's best target alone.
  set_property(SOURCE ${simd_sources} src/cpu/targets.cpp APPEND PROPERTY COMPILE_OPTIONS
               -O1 -march=native -DHWY_COMPILE_ONLY_STATIC)
endif()
