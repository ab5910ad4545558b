add_library(gapline-views STATIC
    chart_view.cpp
    charts_panel.cpp
    details_panel.cpp
    findings_panel.cpp
    highlighter.cpp
    item_text.cpp
    lane_layout.cpp
    latest_job.cpp
    legend.cpp
    look.cpp
    notes_panel.cpp
    notice_bar.cpp
    overlay_painter.cpp
    overview_strip.cpp
    progress_strip.cpp
    scene.cpp
    session.cpp
    source_panel.cpp
    sql_panel.cpp
    stage_bar.cpp
    start_page.cpp
    stepper.cpp
    table_panels.cpp
    table_view.cpp
    text_pane.cpp
    theme.cpp
    time_scale.cpp
    timeline_input.cpp
    timeline_painter.cpp
    timeline_view.cpp)
set_target_properties(gapline-views PROPERTIES AUTOMOC ON)
target_link_libraries(gapline-views PUBLIC gapline-model Qt6::Widgets Qt6::Charts)
