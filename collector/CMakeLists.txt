add_subdirectory(tracer)

add_library(gapline-collector STATIC
    diagnosis.cpp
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
    launch/session_folder.cpp
    launch/signal_relay.cpp
    launch/target.cpp
    recorder.cpp
    symbols/binary_symbols.cpp
    symbols/stack_table.cpp
    symbols/user_code.cpp)
target_compile_definitions(gapline-collector PUBLIC GAPLINE_TRACER_NAME="${GAPLINE_TRACER_NAME}")
target_link_libraries(gapline-collector PUBLIC gapline-model PRIVATE PkgConfig::DW)
add_dependencies(gapline-collector gapline-tracer)

install(DIRECTORY include/ TYPE INCLUDE)
