add_library(gapline-views STATIC
    details_panel.cpp
    item_text.cpp
    lane_layout.cpp
    latest_job.cpp
    legend.cpp
    look.cpp
    notice_bar.cpp
    stage_bar.cpp
    start_page.cpp
    text_pane.cpp
    time_scale.cpp
    timeline_painter.cpp
    timeline_view.cpp)
set_target_properties(gapline-views PROPERTIES AUTOMOC ON)
target_link_libraries(gapline-views PUBLIC gapline-model Qt6::Widgets)
