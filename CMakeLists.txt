cmake_minimum_required(VERSION 3.22)
project(Gapline VERSION 0.1.0 LANGUAGES C CXX)

option(GAPLINE_GUI "Build the window, which needs Qt" ON)
option(GAPLINE_TESTS "Build the tests and benchmarks" OFF)
option(GAPLINE_WERROR "Treat compiler warnings as errors" OFF)
set(GAPLINE_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Most of a file's compile time goes to headers, so files are compiled, and linted, a dozen at a time. Names that are
# local to a file must therefore differ within a library.
option(CMAKE_UNITY_BUILD "Compile several files at a time" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)

# The build tree has the layout of an installed one, so the programs find their parts in the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(GAPLINE_TRACER_NAME libgapline-tracer.so)

find_program(CCACHE ccache)
if(CCACHE)
    set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${GAPLINE_WERROR}>:-Werror>)
# In a unity build GCC takes each source file for a header, and warns of its local types.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # When fully optimised, it sees faults in its own std::string and std::variant.
    add_compile_options("$<$<CONFIG:Release>:-Wno-restrict;-Wno-maybe-uninitialized>")
endif()
if(GAPLINE_SANITIZE)
    add_compile_options(-fsanitize=${GAPLINE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    # RapidJSON tests for room by adding to a null pointer.
    add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=pointer-overflow>)
    add_link_options(-fsanitize=${GAPLINE_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(DW REQUIRED IMPORTED_TARGET libdw libelf)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/writer.h REQUIRED)
# Not FindOpenCL: it prefers a CUDA toolkit's headers, which lack the layer and extension declarations.
find_path(OPENCL_INCLUDE_DIR CL/cl_layer.h REQUIRED)
find_library(OPENCL_LIBRARY OpenCL REQUIRED)
if(GAPLINE_GUI)
    find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets Charts)
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME cli)
add_subdirectory(model)
add_subdirectory(collector)
if(GAPLINE_GUI)
    add_subdirectory(views)
endif()
add_subdirectory(app)
add_subdirectory(resources)
if(GAPLINE_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
include(resources/packaging.cmake)
