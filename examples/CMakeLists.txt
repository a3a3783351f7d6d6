add_executable(spirals spirals.cpp)
target_link_libraries(spirals PRIVATE ndloom::ndloom)
target_compile_options(spirals PRIVATE ${NDLOOM_WARNINGS})
