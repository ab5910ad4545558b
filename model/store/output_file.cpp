#include "model/store/output_file.h"

#include "model/format/schema.h"
#include "model/format/sqlite.h"

#include <array>
#include <charconv>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace fs = std::filesystem;

namespace gapline {
namespace {

constexpr mode_t kOwnerMode = 0600;
constexpr mode_t kUsualMode = 0666;

using OwnedStream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

[[noreturn]] void failWriting(const fs::path& path)
{
    throw Error("cannot write {}: {}", path.string(), std::generic_category().message(errno));
}

/// For a new file at this path, before the umask applies.
mode_t modeFor(const fs::path& path, OutputFile::Readers readers)
{
    if (readers == OutputFile::Readers::Owner)
        return kOwnerMode;
    struct stat older {};
    if (stat(path.c_str(), &older) != 0)
        return kUsualMode;
    return kOwnerMode | (older.st_mode & kUsualMode);
}

/// A network file system may tell of a failed write only now. One that cannot synchronise is let pass.
bool reachesDisk(const fs::path& path)
{
    const OwnedStream file(fopen(path.c_str(), "re"), fclose);
    if (!file)
        return false;
    return fsync(fileno(file.get())) == 0 || errno == EINVAL;
}

std::pair<uint64_t, uint64_t> identityOf(const fs::path& path)
{
    struct stat status {};
    stat(path.c_str(), &status);
    return {status.st_dev, status.st_ino};
}

/// Returns false if the name is taken.
bool claim(const fs::path& path, const fs::path& shownPath, mode_t mode)
{
    const int fd = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0 && errno == EEXIST)
        return false;
    if (fd < 0 && errno == ENOENT)
        throw Error("cannot write {}: its folder does not exist", shownPath.string());
    if (fd < 0)
        failWriting(shownPath);
    close(fd);
    removeJournals(path);
    return true;
}

/// Locks a byte far past any data, so as not to meet SQLite's own locks. A file system without locks is let pass.
std::shared_ptr<std::FILE> lock(const fs::path& path)
{
    std::FILE* opened = fopen(path.c_str(), "r+e");
    std::shared_ptr<std::FILE> file = opened ? std::shared_ptr<std::FILE>(opened, fclose) : nullptr;
    struct flock byte {};
    byte.l_type = F_WRLCK;
    byte.l_start = off_t{1} << 50;
    byte.l_len = 1;
    if (file && fcntl(fileno(opened), F_OFD_SETLK, &byte) != 0 && (errno == EAGAIN || errno == EACCES))
        throw Error("{} is being written by another Gapline. Give each its own name: in gapline record, %r is the rank "
                    "and %p the pid",
                    path.string());
    return file;
}

} // namespace

fs::path nextTracePath(const fs::path& folder, const std::string& stem)
{
    uint64_t highest = 0;
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder.empty() ? "." : folder, unreadable)) {
        const std::string name = entry.path().filename();
        if (!name.starts_with(stem + '.'))
            continue;
        uint64_t number = 0;
        const char* rest = std::from_chars(name.data() + stem.size() + 1, name.data() + name.size(), number).ptr;
        if (std::string_view(rest) == kTraceExtension && number < UINT32_MAX)
            highest = std::max(highest, number);
    }
    fs::path path;
    do
        path = folder / fmt::format("{}.{}{}", stem, ++highest, kTraceExtension);
    while (fs::exists(fs::symlink_status(path, unreadable)));
    return path;
}

OutputFile::OutputFile(fs::path path, bool replace, Readers readers) : m_path(std::move(path)), m_workingPath(m_path)
{
    const mode_t mode = modeFor(m_path, readers);
    const bool isNew = claim(m_path, m_path, mode);
    std::error_code ignored;
    if (!fs::is_regular_file(m_path, ignored))
        throw Error("cannot write {}: it exists and is not a regular file", m_path.string());
    // One that only looks must not take the lock from the one that has just made the file.
    if (isNew || replace)
        m_lock = lock(m_path);
    m_identity = identityOf(m_path);
    if (isNew)
        return;
    if (!replace)
        throw Error("{} already exists; choose another name, or pass --force to replace it", m_path.string());
    int attempt = 0;
    do
        m_workingPath = m_path.parent_path() /
                        fmt::format("{}.new{}{}", m_path.stem().string(), ++attempt, m_path.extension().string());
    while (!claim(m_workingPath, m_path, mode));
    m_identity = identityOf(m_workingPath);
}

OutputFile OutputFile::numbered(const fs::path& folder, const std::string& stem)
{
    fs::path path;
    do
        path = nextTracePath(folder, stem);
    while (!claim(path, path, kOwnerMode));
    OutputFile file;
    file.m_path = file.m_workingPath = path;
    file.m_identity = identityOf(path);
    file.m_lock = lock(path);
    return file;
}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : m_path(std::move(other.m_path)), m_workingPath(std::move(other.m_workingPath)),
      m_identity(std::move(other.m_identity)), m_kept(std::exchange(other.m_kept, true)),
      m_lock(std::move(other.m_lock))
{
}

OutputFile::~OutputFile()
{
    if (!m_kept)
        removeDatabase(m_workingPath);
}

std::string OutputFile::explainLoss() const
{
    if (identityOf(m_workingPath) == m_identity)
        return {};
    return fmt::format("{} was lost: it was deleted, moved or replaced while it was being written. Write it to a place "
                       "that stays",
                       m_workingPath.string());
}

void OutputFile::write(const std::function<void(std::FILE*)>& fill) const
{
    OwnedStream file(fopen(m_workingPath.c_str(), "we"), fclose);
    if (!file)
        failWriting(m_path);
    fill(file.get());
    if (fflush(file.get()) != 0 || ferror(file.get()))
        failWriting(m_path);
    if (fclose(file.release()) != 0)
        failWriting(m_path);
}

// Not std::filesystem::copy_file, which would copy the mode too.
void OutputFile::copyFrom(const fs::path& original) const
{
    constexpr size_t kBlockBytes = 65536;
    const OwnedStream in(fopen(original.c_str(), "re"), fclose);
    if (in) {
        write([&](std::FILE* out) {
            std::array<char, kBlockBytes> block{};
            while (const size_t size = fread(block.data(), 1, block.size(), in.get())) {
                if (fwrite(block.data(), 1, size, out) != size)
                    failWriting(m_path);
            }
        });
    }
    if (!in || ferror(in.get()))
        throw Error("cannot read {}: {}", original.string(), std::generic_category().message(errno));
}

void OutputFile::keep()
{
    if (const std::string loss = explainLoss(); !loss.empty()) {
        m_kept = true; // Whatever has that name now is someone else's.
        throw Error("{}", loss);
    }
    if (replacesAnother() && !reachesDisk(m_workingPath))
        failWriting(m_path);
    m_kept = true;
    const std::shared_ptr<std::FILE> lockUntilDone = std::move(m_lock);
    if (!replacesAnother())
        return;
    if (rename(m_workingPath.c_str(), m_path.c_str()) != 0)
        throw Error("cannot replace {}: {}; the new trace is {}", m_path.string(),
                    std::generic_category().message(errno), m_workingPath.string());
    removeJournals(m_path);
    m_workingPath = m_path;
}

} // namespace gapline
