#include "model/store/host_lines.h"

#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/secrets/secret_mask.h"
#include "model/store/trace_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace gapline {
namespace {

using LinesByFingerprint = std::map<std::string, NumberedLines>;

KeptFile joinVersions(LinesByFingerprint versions)
{
    if (versions.contains(std::string(kEditedMark)))
        return {KeptFile::Edited};
    KeptFile kept{KeptFile::AsItRan, versions.begin()->first, versions.begin()->second};
    if (versions.size() == 1)
        return kept;
    kept.state = KeptFile::SeveralVersions;
    for (const auto& version : versions) {
        std::erase_if(kept.lines, [&](const auto& line) {
            const auto other = version.second.find(line.first);
            return other == version.second.end() || other->second != line.second;
        });
    }
    return kept;
}

} // namespace

bool KeptFile::isSameAs(std::span<const std::string_view> fileLines) const
{
    std::set<int64_t> masked;
    for (const auto& [number, text] : lines) {
        if (isMasked(text))
            masked.insert(number);
    }
    return state == AsItRan && fingerprintOf(fileLines, masked) == fingerprint;
}

std::string_view describeDoubt(const KeptFile& kept)
{
    if (kept.state == KeptFile::Edited)
        return "was edited after the build, or during the run";
    if (kept.state == KeptFile::SeveralVersions)
        return "differs between the merged traces";
    return "has changed since the run";
}

KeptFiles readHostLines(const TraceSource& source)
{
    // The recorder keeps far less, but a trace is untrusted.
    constexpr size_t kMostLineBytes = 1000;
    std::map<std::string, LinesByFingerprint> files;
    std::map<std::string, std::string> latestFingerprints;
    const Database database = openTrace(source.databasePath());
    readingTrace(source.name(), [&] {
        forEachRow<HostLineRow>(database, "", [&](const HostLineRow& row) {
            const std::string file = printable(row.file);
            std::string& fingerprint = latestFingerprints[file];
            if (row.line == 0)
                fingerprint = row.text;
            NumberedLines& lines = files[file][fingerprint];
            if (row.line > 0 && row.line < INT32_MAX)
                lines[row.line] = printableLines(before(row.text, "\n").substr(0, kMostLineBytes));
        });
    });
    KeptFiles kept;
    for (auto& [file, versions] : files)
        kept[file] = joinVersions(std::move(versions));
    return kept;
}

std::optional<std::filesystem::file_time_type> fileTimeAt(const TraceSource& source, int64_t ns)
{
    constexpr int64_t kMostOffsetNs = int64_t{1} << 62;
    const Database database = openTrace(source.databasePath());
    const std::optional<int64_t> offsetNs = readingTrace(
        source.name(), [&] { return parseInteger(database.firstValue("SELECT unix_offset_ns FROM hosts")); });
    if (!offsetNs || *offsetNs < 0 || *offsetNs >= kMostOffsetNs)
        return std::nullopt;
    const std::chrono::nanoseconds sinceEpoch(std::max<int64_t>(*offsetNs + ns, 0));
    return std::chrono::file_clock::from_sys(std::chrono::sys_time<std::chrono::nanoseconds>(sinceEpoch));
}

std::optional<std::string> readSourceFile(const std::filesystem::path& path, size_t mostBytes)
{
    // Opening a pipe or a device can have an effect of its own.
    struct stat info {};
    if (stat(path.c_str(), &info) != 0 || !S_ISREG(info.st_mode) || std::cmp_greater(info.st_size, mostBytes))
        return std::nullopt;
    const int file = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    if (file < 0)
        return std::nullopt;
    std::string text(static_cast<size_t>(info.st_size), '\0');
    const bool isWhole = read(file, text.data(), text.size()) == info.st_size;
    close(file);
    if (!isWhole || text.empty() || text.find('\0') != std::string::npos)
        return std::nullopt;
    return text;
}

std::vector<std::string_view> splitSourceLines(std::string_view text)
{
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    if (text.starts_with(kByteOrderMark))
        text.remove_prefix(kByteOrderMark.size());
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        lines.push_back(text.substr(0, text.find_first_of("\r\n")));
        text.remove_prefix(lines.back().size());
        text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
    }
    return lines;
}

std::string fingerprintOf(std::span<const std::string_view> lines, const std::set<int64_t>& maskedLines)
{
    // This is FNV-1a, which unlike std::hash is the same on every machine.
    uint64_t hash = 0xCBF29CE484222325;
    const auto add = [&](char byte) { hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3; };
    int64_t number = 0;
    for (const std::string_view line : lines) {
        if (!maskedLines.contains(++number))
            std::ranges::for_each(line, add);
        add('\n');
    }
    return fmt::format("{:016x}", hash);
}

} // namespace gapline
