#include "collector/lab/kernel/source_origins.h"

#include "collector/wire/file_descriptor.h"
#include "model/base/strings.h"

#include <deque>
#include <set>

namespace fs = std::filesystem;

namespace gapline {
namespace {

/// A working folder may be a whole home folder, so the search is bounded.
constexpr int kMostFolderDepth = 3;
constexpr size_t kMostEntriesOfPlace = 5000;
constexpr uintmax_t kMostOriginBytes = uintmax_t{4} << 20;
/// A shorter file could be in the source by chance.
constexpr size_t kLeastOriginBytes = 40;

bool hasKernelSuffix(const fs::path& path)
{
    static const std::set<fs::path> kSuffixes{".cl", ".ocl", ".opencl", ".clh", ".h", ".inc", ".cu", ".kernel", ".ker"};
    return kSuffixes.contains(path.extension()) && !path.native().ends_with(kCapturedTextSuffix);
}

/// The nearest first.
std::vector<fs::path> candidatesAt(const fs::path& place)
{
    std::error_code ignored;
    if (!fs::is_directory(place, ignored))
        return {place};
    std::vector<fs::path> files;
    std::deque<std::pair<fs::path, int>> folders{{place, 1}};
    for (size_t seen = 0; !folders.empty() && seen < kMostEntriesOfPlace; folders.pop_front()) {
        const auto [folder, depth] = folders.front();
        std::set<fs::directory_entry> entries;
        for (fs::directory_iterator entry(folder, ignored); entry != fs::directory_iterator();
             entry.increment(ignored)) {
            if (++seen > kMostEntriesOfPlace)
                break;
            entries.insert(*entry);
        }
        for (const fs::directory_entry& entry : entries) {
            const bool isHidden = entry.path().filename().native().starts_with('.');
            if (hasKernelSuffix(entry))
                files.push_back(entry);
            else if (depth < kMostFolderDepth && !isHidden && entry.is_directory(ignored))
                folders.emplace_back(entry, depth + 1);
        }
    }
    return files;
}

/// Python drops carriage returns as it reads, and a byte order mark on request.
std::string comparableText(std::string text)
{
    std::erase(text, '\r');
    constexpr std::string_view kMark = "\xEF\xBB\xBF";
    return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

uint32_t lineAt(std::string_view text, size_t offset)
{
    return 1 + static_cast<uint32_t>(std::ranges::count(text.substr(0, offset), '\n'));
}

size_t offsetOfLine(std::string_view text, uint64_t line)
{
    size_t offset = 0;
    for (; line > 1 && offset < text.size(); --line)
        offset = std::min(text.find('\n', offset), text.size() - 1) + 1;
    return offset;
}

/// The origin, if all of the shorter text stands in the longer.
std::optional<SourceOrigin> originIn(std::string_view source, std::string_view file)
{
    const std::string_view shared = std::ranges::min({trimmed(source), trimmed(file)}, {}, &std::string_view::size);
    const size_t inSource = source.find(shared);
    const size_t inFile = file.find(shared);
    if (shared.size() < kLeastOriginBytes || inSource == std::string_view::npos || inFile == std::string_view::npos)
        return std::nullopt;
    return SourceOrigin{lineAt(source, inSource), lineAt(shared, shared.size()), {}, lineAt(file, inFile)};
}

} // namespace

std::string_view textOfOrigin(std::string_view source, const SourceOrigin& origin)
{
    const size_t begin = offsetOfLine(source, origin.firstLine);
    const size_t end = offsetOfLine(source, uint64_t{origin.firstLine} + origin.lineCount);
    return trimmed(source.substr(begin, end - begin));
}

std::vector<SourceOrigin> findOrigins(std::string_view source, const std::vector<fs::path>& places)
{
    const std::string wanted = comparableText(std::string(before(source, {"\0", 1})));
    std::vector<SourceOrigin> origins;
    std::set<fs::path> seen;
    for (const fs::path& place : places) {
        if (wanted.empty() || !seen.insert(place.lexically_normal() / "").second)
            continue;
        for (const fs::path& path : candidatesAt(place)) {
            std::error_code error;
            if (!seen.insert(path.lexically_normal()).second || fs::file_size(path, error) > kMostOriginBytes || error)
                continue;
            const std::string text = comparableText(contentOf(path));
            std::optional<SourceOrigin> origin = originIn(wanted, text);
            // A program or a library has the source as a string too.
            if (!origin || contains(text, {"\0", 1}))
                continue;
            origin->path = fs::absolute(path).lexically_normal();
            origins.push_back(std::move(*origin));
        }
    }
    // A file that holds more of the source is the better guess, and among equal ones the likelier place.
    std::ranges::stable_sort(origins, std::greater(), &SourceOrigin::lineCount);
    std::vector<SourceOrigin> kept;
    std::error_code ignored;
    for (const SourceOrigin& origin : origins) {
        const auto covers = [&](const SourceOrigin& other) {
            return other.firstLine <= origin.firstLine &&
                   origin.firstLine + origin.lineCount <= other.firstLine + other.lineCount;
        };
        const auto better = std::ranges::find_if(kept, covers);
        if (better == kept.end())
            kept.push_back(origin);
        else if (better->lineCount == origin.lineCount && better->copyPath.empty() &&
                 !fs::equivalent(better->path, origin.path, ignored))
            better->copyPath = origin.path;
    }
    return kept;
}

} // namespace gapline
