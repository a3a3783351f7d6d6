# Instruments the sources of this project with the sanitizers that NDLOOM_SANITIZE lists.

target_link_options(ndloom PUBLIC -fsanitize=${NDLOOM_SANITIZE})
set(instrumented -fsanitize=${NDLOOM_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer
                 -O1 -g1)

if(NDLOOM_SANITIZE_ONLY)
  # The other objects are those of an ordinary build, which ccache already has.
  string(REPLACE "|" ";" chosen "${NDLOOM_SANITIZE_ONLY}")
  foreach(folder IN LISTS chosen)
    set_property(SOURCE ${sources_of_${folder}} APPEND PROPERTY COMPILE_OPTIONS ${instrumented})
  endforeach()
else()
  target_compile_options(ndloom PUBLIC ${instrumented})
  set_property(SOURCE ${simd_sources} APPEND PROPERTY COMPILE_OPTIONS -O1)
endif()
