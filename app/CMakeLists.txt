add_executable(gapline cli/commands.cpp cli/main.cpp cli/record_command.cpp cli/terminal_job.cpp)
target_link_libraries(gapline PRIVATE gapline-collector CLI11::CLI11)
install(TARGETS gapline)

if(GAPLINE_GUI)
    # A library, so that the tests drive the very window that users get.
    add_library(gapline-window STATIC gui/launch_dialog.cpp gui/main_window.cpp gui/main_window_files.cpp
        gui/main_window_menus.cpp gui/main_window_runs.cpp gui/recording.cpp)
    set_target_properties(gapline-window PROPERTIES AUTOMOC ON)
    target_link_libraries(gapline-window PUBLIC gapline-views gapline-collector)

    add_executable(gapline-gui gui/main.cpp)
    target_link_libraries(gapline-gui PRIVATE gapline-window)
    install(TARGETS gapline-gui COMPONENT gui)
endif()
