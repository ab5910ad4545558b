#pragma once

#include <string>

namespace gapline {

/// For `patch -p1`, with three lines around each change. Empty if the texts are equal. Throws Error.
std::string unifiedDiff(const std::string& path, std::string_view oldText, std::string_view newText);

} // namespace gapline
