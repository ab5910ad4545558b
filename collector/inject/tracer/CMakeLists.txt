# The injected library. It needs the C library alone, so it cannot clash with a program's own C++ runtime.
add_library(gapline-tracer MODULE
    commands.cpp connection.cpp devices.cpp dlsym.cpp enqueue.cpp exec.cpp handles.cpp layer.cpp lifecycle.cpp
    loader.cpp modules.cpp objects.cpp pending.cpp phases.cpp programs.cpp queues.cpp stream.cpp
    support.cpp sweeper.cpp timing.cpp timing_policy.cpp waits.cpp wrappers.cpp
    interpreter.cpp own_memory.cpp python_stacks.cpp stack_cache.cpp stacks.cpp thread_board.cpp unwound.cpp)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/folders/gapline-tracer/collector/inject)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/folders/gapline-tracer/collector/inject/tracer SYMBOLIC)
# For the table of command types, which is all constants.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/folders/gapline-tracer/model)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/model/base ${PROJECT_BINARY_DIR}/folders/gapline-tracer/model/base SYMBOLIC)
target_include_directories(gapline-tracer PRIVATE ${PROJECT_BINARY_DIR}/folders/gapline-tracer ${OPENCL_INCLUDE_DIR})
# Without exceptions it has no clean-ups, and with unwind tables the program's exceptions pass through it.
target_compile_options(gapline-tracer PRIVATE
    -O2 -fno-exceptions -fno-rtti -fno-threadsafe-statics -fasynchronous-unwind-tables -U_GLIBCXX_ASSERTIONS
    -Wno-ignored-attributes)
set_source_files_properties(dlsym.cpp PROPERTIES COMPILE_OPTIONS
    "-foptimize-sibling-calls;-fno-sanitize=all;-fno-stack-protector")
set_source_files_properties(exec.cpp PROPERTIES COMPILE_OPTIONS "-fno-delete-null-pointer-checks;-fno-sanitize=all")
target_link_libraries(gapline-tracer PRIVATE gapline-collector-python Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(gapline-tracer PRIVATE
    -static-libgcc LINKER:--as-needed LINKER:-z,nodelete LINKER:-z,now
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
if(NOT GAPLINE_SANITIZE)
    target_link_options(gapline-tracer PRIVATE LINKER:--no-undefined)
endif()
# These hold the path of a launch, which the compiler can only inline within one unit.
set_source_files_properties(commands.cpp enqueue.cpp stack_cache.cpp stacks.cpp timing.cpp timing_policy.cpp wrappers.cpp
    PROPERTIES UNITY_GROUP calls)
set_target_properties(gapline-tracer PROPERTIES
    UNITY_BUILD_MODE GROUP
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gapline)
install(TARGETS gapline-tracer LIBRARY DESTINATION lib/gapline)
