add_library(gapline-model STATIC
    analysis/device_activity.cpp
    analysis/profile.cpp
    analysis/totals.cpp
    base/opencl_names.cpp
    base/text.cpp
    clock/clock_fit.cpp
    clock/stamp_check.cpp
    report/json_report.cpp
    report/text_report.cpp
    store/details.cpp
    store/output_file.cpp
    store/schema.cpp
    store/sqlite.cpp
    store/trace_file.cpp
    store/trace_loader.cpp
    store/trace_writer.cpp
    timeline/depth_series.cpp
    timeline/lane_builder.cpp
    timeline/slice_row.cpp
    timeline/timeline.cpp)
target_include_directories(gapline-model PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(gapline-model SYSTEM PUBLIC ${OPENCL_INCLUDE_DIR} ${RAPIDJSON_INCLUDE_DIR})
target_compile_definitions(gapline-model PUBLIC GAPLINE_VERSION="${PROJECT_VERSION}")
target_link_libraries(gapline-model PUBLIC SQLite::SQLite3 fmt::fmt Threads::Threads)
