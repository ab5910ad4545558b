add_subdirectory(tracer)

add_library(gapline-collector STATIC
    diagnosis.cpp
    doctor.cpp
    host_clock.cpp
    ingest/command_log.cpp
    ingest/device_clock.cpp
    ingest/object_table.cpp
    ingest/process_log.cpp
    ingest/record_merger.cpp
    ingest/shared_tables.cpp
    ingest/trace_builder.cpp
    ingest/warnings.cpp
    install_paths.cpp
    intake/intake.cpp
    intake/segment_reader.cpp
    launch/binary_check.cpp
    launch/environment.cpp
    launch/process.cpp
    launch/process_table.cpp
    launch/rank.cpp
    launch/session_folder.cpp
    launch/signal_relay.cpp
    launch/target.cpp
    probe/run_probe.cpp
    recorder.cpp
    remote/client.cpp
    remote/protocol.cpp
    remote/server.cpp
    symbols/binary_symbols.cpp
    symbols/stack_table.cpp
    symbols/user_code.cpp)
target_compile_definitions(gapline-collector PUBLIC GAPLINE_TRACER_NAME="${GAPLINE_TRACER_NAME}")
target_link_libraries(gapline-collector PUBLIC gapline-model PRIVATE PkgConfig::DW)
add_dependencies(gapline-collector gapline-tracer gapline-probe)

add_executable(gapline-probe probe/probe.cpp)
target_include_directories(gapline-probe PRIVATE ${PROJECT_SOURCE_DIR} ${OPENCL_INCLUDE_DIR})
target_link_libraries(gapline-probe PRIVATE ${OPENCL_LIBRARY} ${CMAKE_DL_LIBS})
set_target_properties(gapline-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gapline)
install(TARGETS gapline-probe RUNTIME DESTINATION lib/gapline)

install(DIRECTORY include/ TYPE INCLUDE)
