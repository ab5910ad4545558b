#include "collector/record/symbols/source_keeper.h"

#include "model/base/text.h"
#include "model/format/rows.h"
#include "model/store/host_lines.h"

#include <sys/stat.h>

namespace gapline {
namespace {

// The limits keep a trace small, whatever files a stack names.
constexpr size_t kMostSourceBytes = 4 << 20;
constexpr size_t kMostHeldSourceBytes = 32 << 20;
constexpr int64_t kKeptLinesAround = 8;
constexpr size_t kMostKeptLines = 5000;
constexpr size_t kMostKeptLineBytes = 240;

/// The sites of calls, then the user's lines with at least a thousandth of the sampled time, then the callers of sites.
constexpr const char* kWantedLinesSql = R"(
    WITH sampled(stack_id, ns) AS (
        SELECT stack_id, sum(running_ns + runnable_ns + sleeping_ns) FROM samples WHERE stack_id IS NOT NULL GROUP BY 1),
    called AS (SELECT id, site_id FROM stacks WHERE id NOT IN (SELECT stack_id FROM sampled)),
    wanted(file_id, line, rank, weight) AS (
        SELECT file_id, line, 0, count(*) FROM called JOIN frames f ON f.id = site_id GROUP BY 1, 2
        UNION ALL
        SELECT file_id, line, 1, sum(ns) FROM sampled JOIN stacks s ON s.id = stack_id JOIN stack_frames USING (stack_id)
            JOIN frames f ON f.id = frame_id WHERE users OR f.id = site_id
            GROUP BY 1, 2 HAVING sum(ns) >= (SELECT sum(ns) / 1000 FROM sampled)
        UNION ALL
        SELECT file_id, line, 2, count(*) FROM called c JOIN stack_frames ON stack_id = c.id
            JOIN frames f ON f.id = frame_id WHERE users GROUP BY 1, 2)
    SELECT text, line FROM wanted JOIN names ON id = file_id ORDER BY rank, weight DESC, text, line)";

SourceKeeper::Time fileTimeOf(const timespec& time)
{
    const auto sinceEpoch = std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
    return std::chrono::file_clock::from_sys(std::chrono::sys_time<std::chrono::nanoseconds>(sinceEpoch));
}

/// Those that are kept for a site on this line.
std::vector<std::string_view> linesNear(std::string_view text, int64_t line)
{
    const std::vector<std::string_view> lines = splitSourceLines(text);
    const auto at = [&](int64_t index) { return lines.begin() + std::clamp<int64_t>(index, 0, std::ssize(lines)); };
    return {at(line - 1 - kKeptLinesAround), at(line + kKeptLinesAround)};
}

using LinesByFile = std::map<std::string, std::set<int64_t>>;

/// The lines around each place grow together, so that where there are too many, each place has at least its own.
LinesByFile linesAround(const std::vector<std::pair<std::string, int64_t>>& places)
{
    LinesByFile chosen;
    size_t count = 0;
    for (int64_t distance = 0; distance <= kKeptLinesAround; ++distance) {
        for (const auto& [file, line] : places) {
            for (const int64_t near : {line - distance, line + distance}) {
                if (near > 0 && count < kMostKeptLines && chosen[file].insert(near).second)
                    ++count;
            }
        }
    }
    return chosen;
}

void writeKeptLines(TraceWriter& writer, const std::string& name, std::string_view text,
                    const std::set<int64_t>& numbers)
{
    const std::vector<std::string_view> lines = splitSourceLines(text);
    const std::vector<std::string_view> keyless = withoutKeyBlocks(lines);
    std::vector<HostLineRow> rows;
    std::set<int64_t> masked;
    for (const int64_t number : numbers) {
        if (number > std::ssize(lines))
            break;
        std::string kept = writer.secrets().hostLine(keyless[static_cast<size_t>(number - 1)]);
        if (kept.size() > kMostKeptLineBytes)
            kept = kept.substr(0, kMostKeptLineBytes) + " …";
        if (isMasked(kept))
            masked.insert(number);
        rows.push_back({name, number, validUtf8(kept)});
    }
    writer.add(HostLineRow{name, 0, fingerprintOf(lines, masked)});
    for (const HostLineRow& row : rows)
        writer.add(row);
}

} // namespace

SourceKeeper::File& SourceKeeper::fileNamed(const std::string& name, const std::filesystem::path& path)
{
    const auto [entry, isNew] = m_files.try_emplace(validUtf8(name));
    File& file = entry->second;
    // A relative name starts at a folder that is not known.
    if (!isNew || !name.starts_with('/'))
        return file;
    file.path = path;
    file.text = readSourceFile(path, std::min(kMostSourceBytes, kMostHeldSourceBytes - m_heldBytes));
    // The times are taken after the text, so that they also show an edit during the reading.
    struct stat info {};
    if (!file.text || stat(path.c_str(), &info) != 0) {
        file.text.reset();
        return file;
    }
    file.writtenAt = fileTimeOf(info.st_mtim);
    file.changedAt = fileTimeOf(info.st_ctim);
    file.inode = info.st_ino;
    m_heldBytes += file.text->size();
    return file;
}

void SourceKeeper::noteCompiled(const std::string& name, const std::filesystem::path& path, Time builtAt)
{
    File& file = fileNamed(name, path);
    file.isEdited |= file.writtenAt > builtAt;
}

void SourceKeeper::noteInterpreted(const std::string& name, const std::filesystem::path& path)
{
    File& file = fileNamed(name, path);
    file.isEdited |= file.changedAt > m_launchedAt;
}

void SourceKeeper::noteLineOfCode(const std::string& name, const std::filesystem::path& path, uint64_t codeKey,
                                  int line)
{
    struct stat info {};
    if (m_earlyCodes.contains(codeKey) || stat(path.c_str(), &info) != 0)
        return;
    const auto known = m_files.find(validUtf8(name));
    const bool hasText = known != m_files.end() && known->second.text;
    const bool isSwitched = hasText && known->second.inode != info.st_ino;
    if (fileTimeOf(info.st_ctim) <= m_launchedAt && !isSwitched) {
        m_earlyCodes.insert(codeKey);
        return;
    }
    if (!hasText || known->second.isEdited)
        return;
    const std::string now = readSourceFile(path, kMostSourceBytes).value_or("");
    known->second.isEdited = linesNear(now, line) != linesNear(*known->second.text, line);
}

void SourceKeeper::noteNewProcess()
{
    for (auto& [name, file] : m_files) {
        std::error_code missing;
        if (file.text && !file.isEdited && last_write_time(file.path, missing) != file.writtenAt && !missing)
            file.isEdited = readSourceFile(file.path, kMostSourceBytes) != file.text;
    }
}

void SourceKeeper::write(TraceWriter& writer) const
{
    std::vector<std::pair<std::string, int64_t>> places;
    std::set<std::string> edited;
    for (Statement row = writer.database().prepare(kWantedLinesSql); row.step();) {
        const auto file = m_files.find(row.text(0));
        if (file == m_files.end() || !file->second.text)
            continue;
        if (file->second.isEdited)
            edited.insert(file->first);
        else
            places.emplace_back(file->first, row.integer(1));
    }
    for (const std::string& name : edited)
        writer.add(HostLineRow{name, 0, std::string(kEditedMark)});
    for (const auto& [name, numbers] : linesAround(places))
        writeKeptLines(writer, name, *m_files.at(name).text, numbers);
}

} // namespace gapline
