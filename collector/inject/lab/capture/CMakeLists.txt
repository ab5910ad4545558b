# What `gapline capture` injects in place of the tracer, whose ways into a program it shares.
add_library(gapline-capture MODULE block_writer.cpp hooks.cpp launches.cpp snapshot.cpp
    ../../tracer/dlsym.cpp ../../tracer/layer.cpp ../../tracer/loader.cpp ../../tracer/modules.cpp ../../tracer/support.cpp)
target_include_directories(gapline-capture PRIVATE ${PROJECT_SOURCE_DIR} ${OPENCL_INCLUDE_DIR})
target_compile_options(gapline-capture PRIVATE -ffunction-sections -Wno-ignored-attributes)
set_source_files_properties(hooks.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(../../tracer/dlsym.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS
    "-O2;-foptimize-sibling-calls;-fno-exceptions;-fno-sanitize=all;-fno-stack-protector")
link_for_injection(gapline-capture)
