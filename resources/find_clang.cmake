# Clang's library, of the distribution's default version or of the one at GAPLINE_LLVM_CONFIG. Its own CMake package is
# not used, since that fails unless every tool of Clang's is installed.
find_program(GAPLINE_LLVM_CONFIG
    NAMES llvm-config llvm-config-19 llvm-config-18 llvm-config-17 llvm-config-16 llvm-config-15 llvm-config-14 REQUIRED)
execute_process(COMMAND ${GAPLINE_LLVM_CONFIG} --prefix OUTPUT_VARIABLE llvm_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
execute_process(COMMAND ${GAPLINE_LLVM_CONFIG} --libdir OUTPUT_VARIABLE llvm_libraries OUTPUT_STRIP_TRAILING_WHITESPACE)
find_path(CLANG_INCLUDE_DIR clang/Tooling/Tooling.h PATHS ${llvm_prefix}/include NO_DEFAULT_PATH NO_CACHE REQUIRED)
find_library(CLANG_LIBRARY clang-cpp PATHS ${llvm_libraries} NO_DEFAULT_PATH NO_CACHE REQUIRED)
find_library(LLVM_LIBRARY LLVM PATHS ${llvm_libraries} NO_DEFAULT_PATH NO_CACHE REQUIRED)
file(GLOB clang_resources ${llvm_libraries}/clang/*/include ${llvm_prefix}/lib/clang/*/include)
find_path(CLANG_OPENCL_HEADERS opencl-c.h PATHS ${clang_resources} NO_DEFAULT_PATH NO_CACHE REQUIRED)

add_library(clang-library INTERFACE)
target_include_directories(clang-library SYSTEM INTERFACE ${CLANG_INCLUDE_DIR})
target_link_libraries(clang-library INTERFACE ${CLANG_LIBRARY} ${LLVM_LIBRARY})
