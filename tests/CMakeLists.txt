find_package(GTest REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_subdirectory(targets)

add_library(test-support STATIC support/child.cpp support/scratch.cpp)
target_link_libraries(test-support PUBLIC gapline-collector)
target_compile_definitions(test-support
    PRIVATE GAPLINE_BUILD_DIR="${PROJECT_BINARY_DIR}" GAPLINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
    PUBLIC GAPLINE_SANITIZE="${GAPLINE_SANITIZE}" GAPLINE_OPENCL_LIBRARY="${OPENCL_LIBRARY}")
add_dependencies(test-support gapline test-targets)

# These use GoogleTest, so that they also build where there is no Qt.
function(add_suite name)
    add_executable(${name}-tests ${ARGN})
    target_link_libraries(${name}-tests PRIVATE test-support GTest::gtest_main)
    target_compile_options(${name}-tests PRIVATE -O0 -Wno-ignored-attributes)
    gtest_discover_tests(${name}-tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${name})
endfunction()

add_suite(collector
    collector/api_test.cpp
    collector/command_line_test.cpp
    collector/injection_test.cpp
    collector/real_programs_test.cpp
    collector/recording_test.cpp
    collector/stacks_test.cpp
    collector/stamps_test.cpp
    collector/survival_test.cpp)

add_suite(model
    model/clock_test.cpp
    model/store_test.cpp
    model/text_test.cpp
    model/timeline_test.cpp)

add_executable(overhead-bench bench/overhead.cpp)
target_link_libraries(overhead-bench PRIVATE test-support)

if(GAPLINE_GUI)
    find_package(Qt6 REQUIRED COMPONENTS Test)

    function(add_window_suite name)
        add_executable(${name}-tests ${ARGN})
        set_target_properties(${name}-tests PROPERTIES AUTOMOC ON)
        target_link_libraries(${name}-tests PRIVATE test-support gapline-window Qt6::Test)
        target_compile_options(${name}-tests PRIVATE -O0)
        add_dependencies(${name}-tests gapline-gui)
        add_test(NAME ${name} COMMAND ${name}-tests)
        set_tests_properties(${name} PROPERTIES LABELS window ENVIRONMENT "QT_QPA_PLATFORM=offscreen;QT_QPA_PLATFORMTHEME=")
    endfunction()

    add_window_suite(time-scale window/time_scale_test.cpp)
    add_window_suite(window window/window_driver.cpp window/window_test.cpp)
endif()
