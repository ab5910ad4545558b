#pragma once

#include <string>
#include <vector>

namespace gapline {

/// Build options as a compiler gets them: without their quotes, and each with its value. "-D N=3" becomes "-DN=3".
std::vector<std::string> parseBuildOptions(std::string_view options);

} // namespace gapline
