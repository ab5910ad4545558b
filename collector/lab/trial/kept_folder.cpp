#include "collector/lab/trial/kept_folder.h"

#include "model/base/strings.h"
#include "model/format/schema.h"

#include <sys/stat.h>

namespace fs = std::filesystem;

namespace gapline {
namespace {

/// So much is copied in a fraction of a second, and leaves room in a temporary folder that is in memory.
constexpr uintmax_t kMostKeptFolderBytes = uintmax_t{128} << 20;
constexpr size_t kMostKeptEntries = 5000;

bool isWorthKeeping(const fs::path& path)
{
    const std::string name = path.filename();
    const bool isTrace = contains(name, kTraceExtension);
    return !isTrace && name != ".git" && name != ".hg" && name != ".svn";
}

/// Python's virtual environments are large, and hold nothing that the user edits.
bool isVirtualEnvironment(const fs::directory_entry& entry)
{
    return entry.is_directory() && fs::exists(entry.path() / "pyvenv.cfg");
}

/// Each folder comes before its entries. Nothing if they are too many or too large.
std::optional<std::vector<fs::directory_entry>> entriesToKeep(const fs::path& folder)
{
    std::vector<fs::directory_entry> entries;
    uintmax_t bytes = 0;
    for (fs::recursive_directory_iterator entry(folder); entry != fs::recursive_directory_iterator(); ++entry) {
        if (!isWorthKeeping(entry->path()) || isVirtualEnvironment(*entry)) {
            entry.disable_recursion_pending();
            continue;
        }
        entries.push_back(*entry);
        if (fs::is_regular_file(entry->symlink_status()))
            bytes += entry->file_size();
        if (bytes > kMostKeptFolderBytes || entries.size() > kMostKeptEntries)
            return std::nullopt;
    }
    return entries;
}

} // namespace

std::optional<int64_t> writtenUnixNs(const fs::path& path)
{
    struct stat status {};
    if (stat(path.c_str(), &status) != 0)
        return std::nullopt;
    return int64_t{status.st_mtim.tv_sec} * 1'000'000'000 + status.st_mtim.tv_nsec;
}

std::shared_ptr<const KeptFolder> KeptFolder::keep(const fs::path& folder, const KeptFolder* earlier)
{
    try {
        const fs::path original = fs::canonical("." / folder);
        const std::optional<std::vector<fs::directory_entry>> entries = entriesToKeep(original);
        if (!entries)
            return nullptr;
        auto kept = std::make_shared<KeptFolder>();
        kept->m_original = original;
        kept->m_copy = fs::canonical(kept->m_holder.path()) / original.filename();
        fs::create_directories(kept->m_copy);
        for (const fs::directory_entry& entry : *entries) {
            const fs::path name = entry.path().lexically_relative(original);
            if (entry.is_symlink())
                continue;
            if (entry.is_directory())
                fs::create_directory(kept->m_copy / name);
            else if (entry.is_regular_file())
                kept->copyFile(name, earlier);
        }
        return kept;
    } catch (const fs::filesystem_error&) {
        return nullptr;
    } catch (const Error&) {
        return nullptr;
    }
}

void KeptFolder::copyFile(const fs::path& name, const KeptFolder* earlier)
{
    const fs::path source = m_original / name;
    const Stamp stamp = m_files[name] = {fs::file_size(source), writtenUnixNs(source).value_or(0)};
    const bool isKnown = earlier && earlier->m_original == m_original && earlier->m_files.contains(name);
    if (isKnown && earlier->m_files.at(name) == stamp)
        return fs::create_hard_link(earlier->m_copy / name, m_copy / name);
    fs::copy_file(source, m_copy / name);
    // Python and make judge their caches by it.
    fs::last_write_time(m_copy / name, fs::last_write_time(source));
}

EarlierFiles KeptFolder::earlierFiles(int64_t startUnixNs) const
{
    EarlierFiles files;
    for (const auto& [name, stamp] : m_files) {
        const std::optional<int64_t> writtenNs = writtenUnixNs(m_original / name);
        const bool isOutput = stamp.writtenUnixNs >= startUnixNs || name.parent_path().filename() == "__pycache__";
        if (isOutput || writtenNs == stamp.writtenUnixNs)
            continue;
        std::error_code unknown;
        const bool hasSameSize = writtenNs && fs::file_size(m_original / name, unknown) == stamp.size;
        if (!hasSameSize || contentOf(m_original / name) != contentOf(m_copy / name))
            files[m_original / name] = m_copy / name;
    }
    return files;
}

std::string KeptFolder::scriptEditedMeanwhile(int64_t startUnixNs) const
{
    for (const auto& [name, stamp] : m_files) {
        const bool isScript = name.extension() == ".py" || name.extension() == ".sh";
        if (isScript && stamp.writtenUnixNs >= startUnixNs)
            return name;
    }
    return {};
}

} // namespace gapline
