# Stand-ins for NVIDIA's libraries, which check their arguments and compute on the host.

add_library(stand_in_driver SHARED driver.cpp)
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_link_libraries(stand_in_driver PRIVATE ${CMAKE_DL_LIBS})
target_compile_features(stand_in_driver PUBLIC cxx_std_20)
target_compile_options(stand_in_driver PUBLIC ${NDLOOM_WARNINGS} -O1)

foreach(library nvrtc cublas)
  foreach(release 12 13)
    set(target stand_in_${library}${release})
    add_library(${target} SHARED ${library}.cpp)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${library} SOVERSION ${release}
                                               LIBRARY_OUTPUT_DIRECTORY ${release})
    target_compile_definitions(${target} PRIVATE RELEASE=${release})
    target_link_libraries(${target} PRIVATE stand_in_driver)
  endforeach()
endforeach()
