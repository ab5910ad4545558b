#include "collector/lab/sandbox/recent_files.h"

namespace fs = std::filesystem;

namespace gapline {
namespace {

constexpr size_t kMostWatchedEntries = 50'000;

} // namespace

RecentFiles::RecentFiles(Places places) : m_places(std::move(places)), m_before(readTimes()) {}

std::optional<RecentFiles::Times> RecentFiles::readTimes() const
{
    Times times;
    std::error_code ignored;
    size_t count = 0;
    for (fs::recursive_directory_iterator entry(m_places.working, fs::directory_options::skip_permission_denied,
                                                ignored);
         entry != fs::end(entry); entry.increment(ignored)) {
        if (++count > kMostWatchedEntries)
            return std::nullopt;
        if (m_places.isCache(entry->path()))
            entry.disable_recursion_pending();
        else if (entry->is_regular_file(ignored))
            times[entry->path()] = entry->last_write_time(ignored);
    }
    return times;
}

std::optional<WrittenFiles> RecentFiles::writtenFiles() const
{
    const std::optional<Times> now = readTimes();
    if (!m_before || !now)
        return std::nullopt;
    WrittenFiles written;
    for (const auto& [path, time] : *now) {
        if (const auto earlier = m_before->find(path); earlier == m_before->end() || earlier->second != time)
            written[path] = path;
    }
    return written;
}

} // namespace gapline
