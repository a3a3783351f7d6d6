file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(ndloom_tests ${sources} io/samples.cpp)
target_link_libraries(ndloom_tests PRIVATE ndloom_internal GTest::gtest_main)
add_test(NAME ndloom_tests COMMAND ndloom_tests)
if(TARGET spirals)
  add_test(NAME spirals COMMAND spirals)
endif()
set_source_files_properties(nn/layers_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            "NDLOOM_RECORDED=\"${CMAKE_CURRENT_SOURCE_DIR}/nn/recorded.safetensors\"")
