add_folder(wire)
target_compile_definitions(gapline-collector-wire INTERFACE
    GAPLINE_TRACER_NAME="${GAPLINE_TRACER_NAME}" GAPLINE_REMEDIES_NAME="libgapline-remedies.so")
add_folder(python USES collector/wire)
add_folder(driver USES collector/wire)
add_subdirectory(inject/tracer)
target_link_libraries(gapline-tracer PRIVATE gapline-collector-driver)

# For a library that is injected as the tracer is, with an exports.map beside it. Its C++ runtime is a private copy,
# which cannot displace the program's. The linker drops those functions of the tracer's files that record.
function(link_for_injection target)
    target_link_libraries(${target} PRIVATE gapline-collector-wire Threads::Threads ${CMAKE_DL_LIBS})
    target_link_options(${target} PRIVATE
        -static-libgcc -static-libstdc++ LINKER:--gc-sections LINKER:--as-needed LINKER:-z,nodelete LINKER:-z,now
        LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
    set_target_properties(${target} PROPERTIES
        CXX_VISIBILITY_PRESET hidden
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gapline)
    install(TARGETS ${target} LIBRARY DESTINATION lib/gapline)
endfunction()
add_subdirectory(inject/lab/capture)
add_subdirectory(inject/lab/remedies)

# fmt's shared library would bring the system's C++ runtime back into the helper.
add_folder(helper USES collector/driver model/kernel LINKS ${OPENCL_LIBRARY} ${CMAKE_DL_LIBS})
target_compile_definitions(gapline-collector-helper PUBLIC FMT_HEADER_ONLY)
target_compile_options(gapline-collector-helper PUBLIC -Wno-ignored-attributes)
add_executable(gapline-helper helper/main.cpp)
target_link_libraries(gapline-helper PRIVATE gapline-collector-helper own-runtime)
target_link_options(gapline-helper PRIVATE LINKER:--as-needed)
set_target_properties(gapline-helper PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gapline)
install(TARGETS gapline-helper RUNTIME DESTINATION lib/gapline)

add_folder(launch USES collector/wire model/kernel)
add_folder(record/symbols USES collector/python model/store LINKS PkgConfig::DW)
add_folder(record/sampling USES collector/record/symbols)
add_folder(record/intake USES collector/launch collector/record/sampling)
add_folder(record/resources USES collector/wire model/format model/kernel LINKS PkgConfig::MSGPACK PkgConfig::YAML)
add_folder(record/ingest USES collector/record/intake collector/record/resources model/clock)
add_folder(record/probe USES collector/launch model/format)
target_include_directories(gapline-collector-record-probe SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
add_folder(record/run USES collector/record/ingest collector/record/probe)
add_folder(record/doctor USES collector/record/run)
add_folder(lab/kernel USES collector/record/probe collector/record/resources model/store LINKS ZLIB::ZLIB)
add_folder(lab/trial USES collector/record/run collector/lab/kernel model/report)
add_folder(remote USES collector/lab/trial)

install(DIRECTORY include/ TYPE INCLUDE)

add_library(gapline-collector INTERFACE)
target_link_libraries(gapline-collector INTERFACE gapline-collector-record-doctor gapline-collector-remote gapline-model)
add_dependencies(gapline-collector gapline-tracer gapline-capture gapline-remedies gapline-helper)
