#include "collector/lab/sandbox/layer.h"

#include "collector/launch/temporary_folder.h"

#include <algorithm>
#include <sys/stat.h>

namespace fs = std::filesystem;

namespace gapline {
namespace {

/// An overlay copies a file as soon as it is opened for writing, with its time.
bool isUntouchedCopy(const fs::path& copy, const fs::path& real)
{
    std::error_code problem;
    if (fs::is_symlink(copy, problem))
        return fs::read_symlink(copy, problem) == fs::read_symlink(real, problem);
    const bool hasSameTime = fs::last_write_time(copy, problem) == fs::last_write_time(real, problem);
    return hasSameTime && fs::file_size(copy, problem) == fs::file_size(real, problem) && !problem;
}

/// Not if a link leads to it, since the copy's folder would hide that link.
bool canBeCopied(const fs::path& real)
{
    std::error_code ignored;
    return fs::is_regular_file(real, ignored) && fs::canonical(real, ignored) == real &&
           access(real.c_str(), R_OK) == 0;
}

/// Where the copy cannot have the real owner, its own owner gets the rights that this user really has.
void copyRights(const fs::path& real, const fs::path& copy)
{
    struct stat status {};
    if (stat(real.c_str(), &status) != 0)
        return;
    mode_t mode = status.st_mode & ALLPERMS;
    if (chown(copy.c_str(), status.st_uid, status.st_gid) != 0) {
        mode &= ~static_cast<mode_t>(S_IRWXU | S_ISUID);
        for (const auto& [right, bit] : {std::pair<int, mode_t>(R_OK, S_IRUSR), {W_OK, S_IWUSR}, {X_OK, S_IXUSR}})
            mode |= access(real.c_str(), right) == 0 ? bit : 0;
    }
    // More stand-ins have to go into a folder.
    chmod(copy.c_str(), S_ISDIR(status.st_mode) ? mode | S_IRWXU : mode);
}

std::vector<fs::path> namesIn(const fs::path& folder)
{
    std::error_code ignored;
    fs::permissions(folder, fs::perms::owner_all, fs::perm_options::add, ignored);
    std::vector<fs::path> names;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored))
        names.push_back(entry.path().filename());
    return names;
}

bool isFolderItself(const fs::path& path)
{
    std::error_code ignored;
    return fs::is_directory(fs::symlink_status(path, ignored));
}

} // namespace

Layer::Layer(fs::path folder, fs::path real, std::vector<fs::path> standIns, const std::set<fs::path>& mountPoints)
    : m_folder(std::move(folder)), m_real(std::move(real)), m_standIns(std::move(standIns))
{
    for (const fs::path& path : m_standIns) {
        if (mountPoints.contains(path))
            m_mountPoints.insert(path);
    }
}

fs::path Layer::inUpper(const fs::path& path, const char* upper) const
{
    return path == m_real ? m_folder / upper : m_folder / upper / path.lexically_relative(m_real);
}

std::optional<fs::path> Layer::copyOf(const fs::path& path) const
{
    std::error_code ignored;
    if (!isWithin(path, m_real) || m_mountPoints.contains(path) || !fs::is_regular_file(inUpper(path), ignored))
        return std::nullopt;
    return inUpper(path);
}

void Layer::makeFolders(const fs::path& path) const
{
    if (isFolderItself(inUpper(path)))
        return;
    if (path != m_real)
        makeFolders(path.parent_path());
    fs::create_directory(inUpper(path));
    copyRights(path, inUpper(path));
}

void Layer::makeStandIn(const fs::path& path) const
{
    std::error_code ignored;
    const fs::path standIn = inUpper(path);
    const fs::file_status real = fs::symlink_status(path, ignored);
    if (!fs::exists(real) || fs::exists(fs::symlink_status(standIn, ignored)))
        return;
    if (fs::is_directory(real))
        return makeFolders(path);
    makeFolders(path.parent_path());
    if (m_mountPoints.contains(path)) {
        const FileDescriptor empty(standIn, O_WRONLY | O_CREAT);
    } else if (fs::is_symlink(real)) {
        fs::copy_symlink(path, standIn);
    } else if (const fs::path earlier = inUpper(path, "earlier"); isUntouchedCopy(earlier, path)) {
        fs::rename(earlier, standIn);
        copyRights(path, standIn);
    } else {
        fs::copy_file(path, standIn);
        fs::last_write_time(standIn, fs::last_write_time(path));
        copyRights(path, standIn);
    }
}

void Layer::placeEarlier(const fs::path& path, const fs::path& version) const
{
    makeFolders(path.parent_path());
    fs::copy_file(version, inUpper(path), fs::copy_options::overwrite_existing);
    // Python and make judge their caches by it.
    fs::last_write_time(inUpper(path), fs::last_write_time(version));
}

void Layer::keepCaches(const Places& places, const fs::path& folder) const
{
    for (const fs::path& name : namesIn(inUpper(folder, "earlier"))) {
        const fs::path path = folder / name;
        const auto liesInIt = [&](const fs::path& cache) { return isWithin(cache, path); };
        if (!isFolderItself(inUpper(path, "earlier")))
            continue;
        if (places.isCache(path)) {
            makeFolders(folder);
            fs::rename(inUpper(path, "earlier"), inUpper(path));
        } else if (isFolderItself(path) || std::ranges::any_of(places.caches, liesInIt)) {
            keepCaches(places, path);
        }
    }
}

void Layer::reset(const Places& places)
try {
    m_resetTime = fs::file_time_type::clock::now();
    removeTree(m_folder / "work");
    fs::create_directories(m_folder / "work");
    // A new folder has none of the marks that an overlay leaves on those that the program replaced.
    if (fs::exists(inUpper(m_real)) && !places.isCache(m_real)) {
        fs::rename(inUpper(m_real), inUpper(m_real, "earlier"));
        keepCaches(places, m_real);
    }
    makeFolders(m_real);
    for (const auto& [path, version] : m_earlier)
        placeEarlier(path, version);
    for (const fs::path& path : m_standIns)
        makeStandIn(path);
    for (const fs::path& path : m_openedFiles)
        makeStandIn(path);
    removeTree(m_folder / "earlier");
    // Else the program's first fsync would have to write the copies out.
    if (!m_openedFiles.empty())
        syncfs(FileDescriptor(m_folder, O_RDONLY).get());
} catch (const fs::filesystem_error& error) {
    throw Error("cannot prepare a layer for {} in {}: {}", m_real.string(), m_folder.string(), error.code().message());
}

/// As a log does that another program writes. Its copy then differs from it, whatever this run has done.
bool Layer::hasChangedOutside(const fs::path& path) const
{
    std::error_code ignored;
    const fs::file_time_type changed = fs::last_write_time(path, ignored);
    return changed >= m_resetTime && changed <= fs::file_time_type::clock::now();
}

void Layer::listWritesIn(const Places& places, const fs::path& folder, WrittenFiles& written)
{
    for (const fs::path& name : namesIn(inUpper(folder))) {
        const fs::path path = folder / name;
        if (places.isCache(path) || m_mountPoints.contains(path))
            continue;
        std::error_code ignored;
        const fs::file_status status = fs::symlink_status(inUpper(path), ignored);
        if (fs::is_regular_file(status) && canBeCopied(path))
            m_openedFiles.insert(path);
        const bool hasContent = fs::is_regular_file(status) || fs::is_symlink(status);
        const fs::path& seen = m_earlier.contains(path) ? m_earlier.at(path) : path;
        const bool isChanged = hasContent && !isUntouchedCopy(inUpper(path), seen) && !hasChangedOutside(path);
        const bool isNewFolder =
            fs::is_directory(status) && isWithin(path, places.working) && !fs::exists(path, ignored);
        // An overlay marks a removal with a device file.
        if (fs::is_character_file(status))
            written[path] = fs::path();
        else if (isChanged || (isNewFolder && namesIn(inUpper(path)).empty()))
            written[path] = inUpper(path);
        else if (fs::is_directory(status))
            listWritesIn(places, path, written);
    }
}

void Layer::listWrites(const Places& places, WrittenFiles& written)
{
    listWritesIn(places, m_real, written);
    for (const fs::path& path : m_standIns) {
        std::error_code ignored;
        const bool isGone = !fs::exists(fs::symlink_status(inUpper(path), ignored));
        if (isGone && fs::exists(fs::symlink_status(path, ignored)))
            written[path] = fs::path();
    }
}

} // namespace gapline
