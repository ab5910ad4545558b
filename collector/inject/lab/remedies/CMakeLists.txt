# What `gapline try` injects. It changes what a program does, so no ordinary recording loads it. It shares the tracer's
# ways into a program, and its stack walkers.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(shared dlsym interpreter layer loader modules own_memory stack_cache support unwound)
list(TRANSFORM shared REPLACE ".+" ../../tracer/\\0.cpp)
add_library(gapline-remedies MODULE ${sources} ${shared} ../../../record/resources/elf_sections.cpp ../../../record/symbols/python_code.cpp)
target_include_directories(gapline-remedies PRIVATE ${PROJECT_SOURCE_DIR} ${OPENCL_INCLUDE_DIR})
target_compile_options(gapline-remedies PRIVATE
    -O1 -foptimize-sibling-calls -ffunction-sections -U_GLIBCXX_ASSERTIONS -Wno-ignored-attributes)
set_source_files_properties(entry.cpp ../../tracer/dlsym.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(../../tracer/dlsym.cpp PROPERTIES COMPILE_OPTIONS
    "-O2;-fno-exceptions;-fno-sanitize=all;-fno-stack-protector")
link_for_injection(gapline-remedies)
