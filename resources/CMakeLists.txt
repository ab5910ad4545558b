# Always with line numbers, since showing them is part of the example.
add_executable(gapline-example-diffusion examples/diffusion.cpp)
target_compile_options(gapline-example-diffusion PRIVATE -g)
target_include_directories(gapline-example-diffusion PRIVATE ${PROJECT_SOURCE_DIR}/collector/include ${OPENCL_INCLUDE_DIR})
target_link_libraries(gapline-example-diffusion PRIVATE ${OPENCL_LIBRARY} ${CMAKE_DL_LIBS})
set_target_properties(gapline-example-diffusion PROPERTIES
    OUTPUT_NAME diffusion
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gapline/examples)
install(TARGETS gapline-example-diffusion RUNTIME DESTINATION lib/gapline/examples)
