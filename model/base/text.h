#pragma once

// Numbers and untrusted strings as people read them, the same in the report and the window.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gapline {

/// Three significant digits: "412 ns", "8.31 ms", "1.20 s".
std::string formatDuration(int64_t ns);
/// "1,234,567".
std::string formatCount(int64_t count);
/// "1 call", "1,200 calls".
std::string formatCount(int64_t count, std::string_view noun);
/// "a", "a and b", "a, b and c".
std::string formatList(const std::vector<std::string>& items, std::string_view conjunction = "and");
/// "512 B", "4.00 MiB".
std::string formatBytes(int64_t bytes);
/// "41%", "0.3%". Never rounds to 0% or 100% what is not.
std::string formatShare(int64_t part, int64_t whole);
/// The same for a share from 0 to 1.
std::string formatPercent(double share);
/// "12.3 GB/s".
std::string formatRate(int64_t bytes, int64_t ns);

/// Valid UTF-8, with U+FFFD for each byte that is not.
std::string validUtf8(std::string_view text);
/// Valid UTF-8 on one line, with no character that a terminal would act on or that reorders the text around it.
std::string printable(std::string_view text);
/// The same, but with its tabs and line breaks.
std::string printableLines(std::string_view text);

/// What follows the last slash or backslash.
std::string baseName(const std::string& path);

/// One line that a POSIX shell splits into these words.
std::string joinShellWords(const std::vector<std::string>& words);
/// Splits as a POSIX shell does, with quotes and backslashes but no expansion. Throws Error on an open quote.
std::vector<std::string> splitShellWords(std::string_view line);

} // namespace gapline
