find_package(GTest REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
include_directories(${PROJECT_SOURCE_DIR})
add_subdirectory(targets)
add_subdirectory(bench)
add_subdirectory(fuzz)

# A cross-built suite runs inside its system root.
string(REPLACE "${CMAKE_SYSROOT}/usr/" "/usr/" opencl_library "${OPENCL_LIBRARY}")
add_library(test-support STATIC support/child.cpp support/listener.cpp support/scratch.cpp support/ssh_server.cpp)
target_link_libraries(test-support PUBLIC gapline-collector-launch gapline-model-format)
target_compile_definitions(test-support
    PRIVATE GAPLINE_BUILD_DIR="${PROJECT_BINARY_DIR}" GAPLINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
    PUBLIC GAPLINE_SANITIZE="${GAPLINE_SANITIZE}" GAPLINE_OPENCL_LIBRARY="${opencl_library}")

# For tests that record: the collector, and all the programs that they run.
add_library(recording-support INTERFACE)
target_link_libraries(recording-support INTERFACE test-support gapline-collector)
add_dependencies(recording-support gapline gapline-examples test-targets)

# These use GoogleTest, so that they also build where there is no Qt.
function(add_suite name)
    list(TRANSFORM ARGN APPEND /*.cpp)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
    add_executable(${name}-tests ${sources})
    target_link_libraries(${name}-tests PRIVATE GTest::gtest_main)
    target_compile_options(${name}-tests PRIVATE -O0 -Wno-ignored-attributes)
    gtest_discover_tests(${name}-tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${name})
endfunction()

add_suite(collector collector app/cli)
target_link_libraries(collector-tests PRIVATE recording-support)

# The model's tests record nothing, so the sanitizers' build needs no collector. They see only the headers of tests/
# and of what they link.
add_suite(model model)
target_link_libraries(model-tests PRIVATE test-support gapline-model)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/folders/tests)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/folders/tests/tests SYMBOLIC)
set_target_properties(model-tests PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/folders/tests)
# The one exception: the simulated programs are timed as the tracer would time them.
set(timing_policy ../collector/inject/tracer/timing_policy.cpp)
target_sources(model-tests PRIVATE ${timing_policy})
target_sources(collector-tests PRIVATE ${timing_policy})
set_source_files_properties(model/auto_timing.cpp ${timing_policy} PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR})

add_library(bench-support STATIC bench/bench.cpp)
target_link_libraries(bench-support PUBLIC recording-support)
add_executable(gapline-bench
    bench/calls.cpp bench/files.cpp bench/main.cpp bench/overhead.cpp bench/programs.cpp bench/samples.cpp bench/savings.cpp
    bench/verdicts.cpp)
target_link_libraries(gapline-bench PRIVATE bench-support CLI11::CLI11)
add_dependencies(gapline-bench md-calls)
target_compile_options(gapline-bench PRIVATE -O0)
foreach(name cg edges md md_calls)
    configure_file(bench/programs/${name}.py programs/${name}.py COPYONLY)
endforeach()

if(NOT GAPLINE_SANITIZE)
    add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install-test.sh ${PROJECT_BINARY_DIR})
    set_tests_properties(install PROPERTIES LABELS install)
    # The script that it records needs Debian's PyOpenCL.
    add_test(NAME html COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/app/html/html_test.py $<TARGET_FILE:gapline>)
    set_tests_properties(html PROPERTIES LABELS browser SKIP_RETURN_CODE 77)
endif()

if(GAPLINE_GUI)
    find_package(Qt6 REQUIRED COMPONENTS Test)
    add_library(window-driver STATIC app/gui/window_driver.cpp)
    target_link_libraries(window-driver PUBLIC recording-support gapline-app-gui Qt6::Test)
    add_dependencies(window-driver gapline-gui)

    function(add_window_program name)
        add_executable(${name} ${ARGN})
        set_target_properties(${name} PROPERTIES AUTOMOC ON)
        target_link_libraries(${name} PRIVATE window-driver)
    endfunction()

    file(GLOB window_tests CONFIGURE_DEPENDS app/gui/*_test.cpp views/*/*_test.cpp)
    foreach(path ${window_tests})
        string(REGEX REPLACE "_test[.]cpp$" "" path ${path})
        cmake_path(GET path FILENAME name)
        add_window_program(${name}-tests ${path}_test.cpp)
        target_compile_options(${name}-tests PRIVATE -O0)
        add_test(NAME ${name} COMMAND ${name}-tests)
        set_tests_properties(${name} PROPERTIES LABELS window ENVIRONMENT "QT_QPA_PLATFORM=offscreen;QT_QPA_PLATFORMTHEME=")
    endforeach()
    add_window_program(pictures app/gui/pictures.cpp)
    add_window_program(window-bench bench/window.cpp)
    target_link_libraries(window-bench PRIVATE bench-support)
endif()
