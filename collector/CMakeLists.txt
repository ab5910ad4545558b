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

add_folder(launch USES collector/wire model/base)
add_folder(record/symbols USES collector/python model/store LINKS PkgConfig::DW)
add_folder(record/sampling USES collector/record/symbols)
add_folder(record/intake USES collector/launch collector/record/sampling)
add_folder(record/resources USES collector/wire model/format model/kernel LINKS PkgConfig::MSGPACK PkgConfig::YAML)
add_folder(record/ingest USES collector/record/intake collector/record/resources model/clock)
add_folder(record/probe USES collector/driver collector/launch model/format model/kernel)
target_include_directories(gapline-collector-record-probe SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
add_folder(record/run USES collector/record/ingest collector/record/probe)
add_folder(record/doctor USES collector/record/run)
add_folder(lab/kernel USES collector/record/probe collector/record/resources model/report LINKS ZLIB::ZLIB)
add_folder(lab/trial USES collector/record/run collector/lab/kernel)
add_folder(remote USES collector/lab/trial)

# The two programs that load a driver. fmt's shared library would bring the system's C++ runtime back in.
file(GLOB sources CONFIGURE_DEPENDS helper/replay/*.cpp)
add_executable(gapline-replay ${sources} lab/kernel/capture_file.cpp lab/kernel/kernel_code.cpp lab/kernel/source_tokens.cpp
    ../model/base/opencl_names.cpp ../model/base/text.cpp)
target_include_directories(gapline-replay PRIVATE ${PROJECT_SOURCE_DIR} ${OPENCL_INCLUDE_DIR})
target_compile_options(gapline-replay PRIVATE -Wno-ignored-attributes)
target_link_libraries(gapline-replay PRIVATE own-runtime fmt::fmt-header-only PkgConfig::UTF8PROC ZLIB::ZLIB ${OPENCL_LIBRARY} ${CMAKE_DL_LIBS})

add_executable(gapline-probe record/probe/main.cpp)
target_include_directories(gapline-probe PRIVATE $<TARGET_PROPERTY:gapline-collector-record-probe,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_options(gapline-probe PRIVATE -Wno-ignored-attributes)
target_link_libraries(gapline-probe PRIVATE own-runtime ${OPENCL_LIBRARY} ${CMAKE_DL_LIBS})
set_target_properties(gapline-probe gapline-replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gapline)
install(TARGETS gapline-probe gapline-replay RUNTIME DESTINATION lib/gapline)
install(DIRECTORY include/ TYPE INCLUDE)

add_library(gapline-collector INTERFACE)
target_link_libraries(gapline-collector INTERFACE gapline-collector-record-doctor gapline-collector-remote gapline-model)
add_dependencies(gapline-collector gapline-tracer gapline-capture gapline-remedies gapline-probe gapline-replay)
