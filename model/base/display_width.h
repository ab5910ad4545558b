#pragma once

#include <string_view>

namespace gapline {

/// The columns that UTF-8 text takes in a terminal: two for a Chinese character, and none for a combining accent.
size_t displayWidth(std::string_view text);

} // namespace gapline
