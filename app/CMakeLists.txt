add_executable(gapline cli/commands.cpp cli/main.cpp)
target_link_libraries(gapline PRIVATE gapline-collector CLI11::CLI11)
install(TARGETS gapline)
