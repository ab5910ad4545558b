add_folder(wire)
target_compile_definitions(gapline-collector-wire INTERFACE
    GAPLINE_TRACER_NAME="${GAPLINE_TRACER_NAME}" GAPLINE_LAB_NAME="libgapline-lab.so")
# Of model/base it uses only tables that are all in headers, so the injected libraries need not link that.
target_include_directories(gapline-collector-wire INTERFACE $<TARGET_PROPERTY:gapline-model-base,INTERFACE_INCLUDE_DIRECTORIES>)
add_folder(python USES collector/wire)
add_folder(driver USES collector/wire)
set_target_properties(gapline-collector-python gapline-collector-driver PROPERTIES POSITION_INDEPENDENT_CODE ON)
add_subdirectory(inject)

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
add_folder(record/resources USES collector/driver model/format model/kernel LINKS PkgConfig::MSGPACK PkgConfig::YAML)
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
add_dependencies(gapline-collector gapline-tracer gapline-lab gapline-helper)
