#include "collector/lab/kernel/search/unified_diff.h"

#include <dtl/dtl.hpp>
#include <fmt/format.h>

namespace gapline {
namespace {

/// Each with its line break.
std::vector<std::string_view> linesWithBreaks(std::string_view text)
{
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
        text.remove_prefix(lines.back().size());
    }
    return lines;
}

struct DiffLine {
    char mark = ' ';
    std::string_view text;
};

std::vector<DiffLine> compareLines(std::string_view oldText, std::string_view newText)
{
    dtl::Diff<std::string_view> diff(linesWithBreaks(oldText), linesWithBreaks(newText));
    diff.compose();
    std::vector<DiffLine> lines;
    for (const auto& [text, place] : diff.getSes().getSequence())
        lines.push_back({"- +"[place.type - dtl::SES_DELETE], text});
    for (auto run = lines.begin(); run != lines.end();) {
        const auto end = std::ranges::find(run, lines.end(), ' ', &DiffLine::mark);
        std::stable_partition(run, end, [](const DiffLine& line) { return line.mark == '-'; });
        run = end == lines.end() ? end : end + 1;
    }
    return lines;
}

} // namespace

/// The library's own printer knows nothing of a last line without a line break.
std::string unifiedDiff(const std::string& path, std::string_view oldText, std::string_view newText)
{
    constexpr size_t kAround = 3;
    const std::vector<DiffLine> lines = compareLines(oldText, newText);
    std::vector<bool> isShown(lines.size() + 1);
    for (size_t at = 0; at < lines.size(); ++at) {
        for (size_t near = at - std::min(at, kAround);
             lines[at].mark != ' ' && near <= at + kAround && near < lines.size(); ++near)
            isShown[near] = true;
    }
    std::string diff;
    std::string hunk;
    int64_t oldLine = 1;
    int64_t newLine = 1;
    int64_t oldCount = 0;
    int64_t newCount = 0;
    for (size_t at = 0; at < lines.size(); ++at) {
        const auto& [mark, text] = lines[at];
        oldLine += mark != '+' ? 1 : 0;
        newLine += mark != '-' ? 1 : 0;
        if (!isShown[at])
            continue;
        oldCount += mark != '+' ? 1 : 0;
        newCount += mark != '-' ? 1 : 0;
        hunk += fmt::format("{}{}{}", mark, text, text.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
        if (isShown[at + 1])
            continue;
        diff +=
            fmt::format("@@ -{},{} +{},{} @@\n{}", oldLine - oldCount, oldCount, newLine - newCount, newCount, hunk);
        hunk.clear();
        oldCount = newCount = 0;
    }
    // A tab tells patch where a name with spaces ends.
    const char* end = path.find(' ') != std::string::npos ? "\t" : "";
    return diff.empty() ? "" : fmt::format("--- a/{0}{1}\n+++ b/{0}{1}\n{2}", path, end, diff);
}

} // namespace gapline
