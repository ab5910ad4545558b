add_folder(cli USES collector model LINKS CLI11::CLI11)
add_executable(gapline cli/main.cpp)
target_link_libraries(gapline PRIVATE gapline-app-cli)
install(TARGETS gapline)

if(GAPLINE_GUI)
    # A library, so that the tests drive the very window that users get.
    add_folder(gui USES collector views/compare views/charts views/kernel)
    set_target_properties(gapline-app-gui PROPERTIES AUTOMOC ON)

    add_executable(gapline-gui gui/main.cpp)
    target_link_libraries(gapline-gui PRIVATE gapline-app-gui)
    install(TARGETS gapline-gui COMPONENT gui)
endif()
