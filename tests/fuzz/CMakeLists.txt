add_custom_target(fuzzers)

# Without libFuzzer a fuzzer is only compiled, so that it keeps up with the code. With it, the fuzzer takes the few files
# of the collector that it needs, since all of the collector takes long to build with sanitizers.
function(add_fuzzer name source)
    cmake_parse_arguments(PARSE_ARGV 2 ARG "" "" "COLLECTOR;LINKS")
    if(GAPLINE_SANITIZE MATCHES fuzzer)
        list(TRANSFORM ARG_COLLECTOR PREPEND ${PROJECT_SOURCE_DIR}/collector/)
        add_executable(${name}-fuzzer ${source} ${ARG_COLLECTOR})
        target_link_options(${name}-fuzzer PRIVATE -fsanitize=fuzzer)
    else()
        add_library(${name}-fuzzer OBJECT ${source})
        target_compile_options(${name}-fuzzer PRIVATE -O0)
    endif()
    target_link_libraries(${name}-fuzzer PRIVATE gapline-collector-wire ${ARG_LINKS})
    add_dependencies(fuzzers ${name}-fuzzer)
endfunction()

foreach(name atp json)
    add_fuzzer(${name} import_fuzzer.cpp LINKS gapline-model-import gapline-model-report gapline-model-timeline)
    target_compile_definitions(${name}-fuzzer PRIVATE FUZZ_ATP=$<STREQUAL:${name},atp>)
endforeach()
add_fuzzer(records records_fuzzer.cpp LINKS gapline-model-import)
add_fuzzer(clock clock_fuzzer.cpp LINKS gapline-model-import)
add_fuzzer(trace trace_fuzzer.cpp LINKS gapline-model-html)
add_fuzzer(capture capture_fuzzer.cpp
    COLLECTOR lab/kernel/capture_file.cpp lab/kernel/source_parts.cpp lab/kernel/tuning_secrets.cpp
    LINKS gapline-model-store ZLIB::ZLIB)
add_fuzzer(code code_fuzzer.cpp
    COLLECTOR driver/elf_sections.cpp record/resources/amd_metadata.cpp record/resources/intel_metadata.cpp
    LINKS gapline-model-store ${MSGPACK_LIBRARY} PkgConfig::YAML)
