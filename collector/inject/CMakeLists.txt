# The libraries that run inside the target. Each is its own folder, with core linked in.

# Without exceptions there are no clean-ups, and with unwind tables the program's exceptions pass through.
set(libc_only -fno-exceptions -fno-rtti -fno-threadsafe-statics -fasynchronous-unwind-tables)

# A sanitizer's runtime calls dlsym before it can run instrumented code. dlsym.cpp also needs a true tail call.
set_source_files_properties(core/dlsym.cpp PROPERTIES COMPILE_OPTIONS
    "-O2;-foptimize-sibling-calls;-fno-sanitize=all;-fno-stack-protector")
set_source_files_properties(tracer/exec.cpp PROPERTIES COMPILE_OPTIONS "-fno-delete-null-pointer-checks;-fno-sanitize=all")
# These hold the path of a launch, which the compiler can only inline within one unit.
set(launch_path enqueue stacks timing timing_policy wrappers)
list(TRANSFORM launch_path REPLACE ".+" tracer/\\0.cpp)
set_source_files_properties(${launch_path} PROPERTIES UNITY_GROUP calls)
file(GLOB others CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tracer/*.cpp)
list(REMOVE_ITEM others ${launch_path})
set_source_files_properties(${others} PROPERTIES UNITY_GROUP others)

# As with add_folder, the target sees only its own folder and those of the libraries that it links.
function(add_injected_folder target type folder)
    set(view ${PROJECT_BINARY_DIR}/folders/gapline-collector-inject-${folder})
    file(MAKE_DIRECTORY ${view}/collector/inject)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${view}/collector/inject/${folder} SYMBOLIC)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    add_library(${target} ${type} ${sources})
    target_include_directories(${target} PUBLIC ${view})
    target_compile_options(${target} PRIVATE -U_GLIBCXX_ASSERTIONS -Wno-ignored-attributes ${ARGN})
    set_target_properties(${target} PROPERTIES
        POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
    if(type STREQUAL MODULE)
        set(exports ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/exports.map)
        target_link_options(${target} PRIVATE
            -static-libgcc LINKER:--as-needed LINKER:-z,nodelete LINKER:-z,now LINKER:--version-script=${exports})
        set_target_properties(${target} PROPERTIES OUTPUT_NAME gapline-${folder} LINK_DEPENDS ${exports})
    endif()
endfunction()

# Builds both libraries into a folder, with the compiler options that follow.
function(add_injected_libraries suffix output)
    add_injected_folder(gapline-core${suffix} OBJECT core ${libc_only} ${ARGN})
    target_link_libraries(gapline-core${suffix} PUBLIC
        gapline-collector-python gapline-collector-driver Threads::Threads ${CMAKE_DL_LIBS})

    # The tracer needs the C library alone, and the lab has a private C++ runtime. So neither can displace the program's.
    add_injected_folder(gapline-tracer${suffix} MODULE tracer ${libc_only} ${ARGN})
    set_target_properties(gapline-tracer${suffix} PROPERTIES UNITY_BUILD_MODE GROUP)
    add_injected_folder(gapline-lab${suffix} MODULE lab ${ARGN})
    target_link_options(gapline-lab${suffix} PRIVATE -static-libstdc++ LINKER:--gc-sections)
    foreach(target gapline-tracer${suffix} gapline-lab${suffix})
        target_link_libraries(${target} PRIVATE gapline-core${suffix})
        set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${output})
    endforeach()
endfunction()

add_injected_libraries("" ${PROJECT_BINARY_DIR}/lib/gapline -O2)
# GCC 12 would pack each call's Entry into a vector register, only to unpack it again.
target_compile_options(gapline-tracer PRIVATE -fno-tree-slp-vectorize)
# The lab's calls cost the same on both sides of a trial, so it is built for a short compilation.
target_compile_options(gapline-lab PRIVATE -O1 -foptimize-sibling-calls)
if(NOT GAPLINE_SANITIZE)
    target_link_options(gapline-tracer PRIVATE LINKER:--no-undefined)
    target_link_options(gapline-lab PRIVATE LINKER:--no-undefined)
endif()
install(TARGETS gapline-tracer gapline-lab LIBRARY DESTINATION lib/gapline)

# Copies under sanitizers, for tests/collector/inject/sanitizer_test.cpp. They repeat the same files, so neither the
# linter nor the build of each file by itself needs them. Nor do sanitizers run under qemu-user.
if(GAPLINE_TESTS AND CMAKE_UNITY_BUILD AND NOT GAPLINE_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
    add_injected_libraries(-asan ${PROJECT_BINARY_DIR}/tests/asan -O0 -fsanitize=address,undefined -fno-sanitize-recover=all)
    add_injected_libraries(-tsan ${PROJECT_BINARY_DIR}/tests/tsan -O0 -fsanitize=thread)
    target_link_options(gapline-tracer-asan PRIVATE -fsanitize=address,undefined)
    target_link_options(gapline-lab-asan PRIVATE -fsanitize=address,undefined)
    target_link_options(gapline-tracer-tsan PRIVATE -fsanitize=thread)
    # The lab's one lock orders nearly all that its threads do, and so hides even a planted race from TSan.
    set_target_properties(gapline-lab-tsan PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
