#include "views/session/source_file.h"

#include "model/base/strings.h"
#include "model/base/text.h"

namespace gapline {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t kMostFileBytes = 16 << 20;
/// Highlighting a long file would hold up the window.
constexpr int64_t kShownLinesAround = 400;
constexpr size_t kMostShownLineBytes = 400;

std::array<fs::path, 2> placesOfFile(const std::string& name, const std::string& tracePath)
{
    return {name, fs::path(tracePath).parent_path() / baseName(name)};
}

NumberedLines linesOfText(std::string_view text, int64_t around)
{
    const std::vector<std::string_view> all = splitSourceLines(text);
    const int64_t middle = std::clamp<int64_t>(around, 0, std::ssize(all));
    const int64_t last = std::min(middle + kShownLinesAround, std::ssize(all));
    NumberedLines lines;
    for (int64_t number = std::max<int64_t>(1, middle - kShownLinesAround); number <= last; ++number)
        lines[number] = printableLines(all[static_cast<size_t>(number - 1)].substr(0, kMostShownLineBytes));
    return lines;
}

/// For a file of which the trace has no fingerprint, only the times can tell. Empty if they show no edit.
std::string_view editShownByTimes(const Trace& trace, const Frame& frame, const fs::path& path)
{
    std::error_code unknown;
    const fs::file_time_type writtenAt = last_write_time(path, unknown);
    if (const auto ranAt = fileTimeAt(*trace.source, trace.startNs); !ranAt || writtenAt > *ranAt)
        return "is newer than the run";
    const fs::file_time_type builtAt = fs::last_write_time(frame.module, unknown);
    if (frame.kind == FrameKind::Native && !unknown && writtenAt > builtAt)
        return "is newer than the program's binary";
    return {};
}

} // namespace

std::optional<SourceLine> sourceLineOf(const std::string& place)
{
    const size_t colon = place.rfind(':');
    const std::optional<int64_t> line =
        colon != std::string::npos ? parseInteger(std::string_view(place).substr(colon + 1)) : std::nullopt;
    return line && *line > 0 ? std::optional(SourceLine{place.substr(0, colon), *line}) : std::nullopt;
}

std::optional<std::filesystem::path> findSourceFile(const std::string& name, const std::string& tracePath)
{
    for (const fs::path& candidate : placesOfFile(name, tracePath)) {
        std::error_code ignored;
        const uintmax_t size = is_regular_file(candidate, ignored) ? file_size(candidate, ignored) : 0;
        if (size > 0 && size <= kMostFileBytes)
            return absolute(candidate, ignored);
    }
    return std::nullopt;
}

HostSource findHostSource(const Trace& trace, const Frame& frame)
{
    const KeptFiles files = readHostLines(*trace.source);
    const auto found = files.find(frame.file);
    const KeptFile* kept = found != files.end() ? &found->second : nullptr;
    for (const fs::path& candidate : placesOfFile(frame.file, trace.source->name())) {
        const std::optional<std::string> text = kept ? readSourceFile(candidate, kMostFileBytes) : std::nullopt;
        if (text && kept->isSameAs(splitSourceLines(*text)))
            return {linesOfText(*text, frame.line), absolute(candidate), true};
    }
    const std::string name = baseName(frame.file);
    const std::optional<fs::path> path = findSourceFile(frame.file, trace.source->name());
    if (kept && kept->lines.contains(frame.line)) {
        const bool isOnlyMissing = !path && kept->state == KeptFile::AsItRan;
        return {kept->lines, path, true,
                fmt::format("{} {}. These are the lines that the trace kept.", name,
                            isOnlyMissing ? "is not on this machine" : describeDoubt(*kept))};
    }
    const std::optional<std::string> text = path ? readSourceFile(*path, kMostFileBytes) : std::nullopt;
    if (!text)
        return {.notice = fmt::format("{} is not on this machine. Put a copy beside the trace.", frame.file)};
    const std::string_view doubt = kept ? describeDoubt(*kept) : editShownByTimes(trace, frame, *path);
    if (doubt.empty())
        return {linesOfText(*text, frame.line), path, true};
    return {linesOfText(*text, frame.line), path, false,
            fmt::format("{} {}. This is the file as it is now, and its lines may have moved.", name, doubt)};
}

} // namespace gapline
