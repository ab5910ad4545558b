// In a user namespace the kernel puts two limits on an overlay. It cannot lie over a folder that has a mount in it, so
// such a folder is rebuilt entry by entry. And it cannot change what belongs to another user or group, so the layer
// gets a copy of that beforehand.

#include "collector/lab/sandbox/view_plan.h"

#include "collector/lab/sandbox/local_services.h"

#include <algorithm>
#include <deque>
#include <mntent.h>
#include <set>
#include <sys/stat.h>

namespace fs = std::filesystem;

namespace gapline {
namespace {

/// Beyond this, a file that would need a copy cannot be written.
constexpr int64_t kMostCopiedBytes = int64_t{256} << 20;
/// Of the working folder and those that the command names.
constexpr size_t kMostSearchedEntries = 5000;

struct RealMount {
    bool isReadOnly = false;
    bool mountsOnDemand = false;
};

std::map<fs::path, RealMount> readMountTable()
{
    std::map<fs::path, RealMount> mounts{{"/", {}}};
    const std::unique_ptr<FILE, int (*)(FILE*)> table(setmntent("/proc/self/mounts", "re"), endmntent);
    if (!table)
        throw Error("cannot read the table of mounts: {}", systemMessage());
    // A container's root has a line with all its layers.
    std::vector<char> texts(size_t{1} << 16);
    for (mntent entry{}; getmntent_r(table.get(), &entry, texts.data(), static_cast<int>(texts.size()));)
        mounts[entry.mnt_dir] = {hasmntopt(&entry, MNTOPT_RO) != nullptr, entry.mnt_type == std::string("autofs")};
    return mounts;
}

bool belongsToOthers(const fs::path& path)
{
    struct stat status {};
    return lstat(path.c_str(), &status) == 0 && (status.st_uid != geteuid() || status.st_gid != getegid());
}

class ViewPlanner {
public:
    ViewPlanner(const Places& places, bool isInUserNamespace) : m_places(places), m_isInUserNamespace(isInUserNamespace)
    {
    }

    ViewPlan plan(const fs::path& shared)
    {
        addFolder("/");
        if (m_real.contains("/dev/shm"))
            addFolder("/dev/shm");
        if (m_isInUserNamespace)
            addOthersFiles();
        // A socket cannot be reached through an overlay.
        for (const fs::path& socket : boundSocketFiles()) {
            if (!isWithin(socket, shared))
                addMount(SandboxMount::Kind::Shared, socket);
        }
        addMount(SandboxMount::Kind::Shared, shared).isRequired = true;
        return std::move(m_plan);
    }

private:
    /// The innermost one so far.
    const SandboxMount* mountAround(const fs::path& path) const
    {
        const auto found = std::find_if(m_plan.mounts.rbegin(), m_plan.mounts.rend(),
                                        [&](const SandboxMount& mount) { return isWithin(path, mount.path); });
        return found != m_plan.mounts.rend() ? &*found : nullptr;
    }

    const RealMount& realMountOf(fs::path path) const
    {
        while (!m_real.contains(path))
            path = path.parent_path();
        return m_real.at(path);
    }

    /// Only the outermost.
    std::vector<fs::path> mountsIn(const fs::path& folder) const
    {
        std::vector<fs::path> inner;
        for (auto at = m_real.upper_bound(folder); at != m_real.end() && isWithin(at->first, folder); ++at) {
            if (inner.empty() || !isWithin(at->first, inner.back()))
                inner.push_back(at->first);
        }
        return inner;
    }

    void addStandIn(const fs::path& path)
    {
        if (const SandboxMount* around = mountAround(path); around && !around->layer.empty())
            m_plan.standIns[around->layer].push_back(path);
    }

    SandboxMount& addMount(SandboxMount::Kind kind, const fs::path& path)
    {
        if (const SandboxMount* around = mountAround(path); around && around->kind == SandboxMount::Kind::Layer)
            addStandIn(path);
        SandboxMount& mount = m_plan.mounts.emplace_back(SandboxMount{kind, path});
        if (kind == SandboxMount::Kind::Overlay || kind == SandboxMount::Kind::Layer) {
            mount.layer = std::to_string(m_plan.mounts.size());
            mount.isRequired = isWithin(m_places.working, path);
        }
        return mount;
    }

    /// False if it is too large.
    bool addCopy(const fs::path& file)
    {
        std::error_code problem;
        const auto bytes = static_cast<int64_t>(fs::file_size(file, problem));
        if (problem || m_copiedBytes + bytes > kMostCopiedBytes || access(file.c_str(), R_OK) != 0)
            return false;
        m_copiedBytes += bytes;
        addStandIn(file);
        return true;
    }

    void addEntry(const fs::path& path)
    {
        std::error_code ignored;
        const fs::file_status status = fs::symlink_status(path, ignored);
        if (path == "/proc" || path == "/sys" || path == "/dev")
            addMount(SandboxMount::Kind::Shared, path).isRequired = true;
        else if (fs::is_directory(status))
            addFolder(path);
        else if (fs::is_symlink(status))
            addStandIn(path);
        else if (fs::exists(status) && !(canCopyToWrite(path) && addCopy(path)))
            addMount(SandboxMount::Kind::ReadOnly, path);
    }

    bool canCopyToWrite(const fs::path& path) const
    {
        const SandboxMount* around = mountAround(path);
        const bool mayChange = access(path.c_str(), W_OK) == 0 || access(path.parent_path().c_str(), W_OK) == 0;
        return mayChange && around && !around->layer.empty() && !realMountOf(path).isReadOnly;
    }

    /// With those that are known to be there, since a folder may not be readable.
    std::set<fs::path> entriesOf(const fs::path& folder) const
    {
        std::set<fs::path> entries;
        std::error_code ignored;
        if (!realMountOf(folder).mountsOnDemand) {
            for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored))
                entries.insert(entry.path());
        }
        for (const std::vector<fs::path>& known :
             {mountsIn(folder), m_places.named, m_places.usual, {m_places.working}}) {
            for (const fs::path& path : known) {
                if (path != folder && isWithin(path, folder))
                    entries.insert(folder / *path.lexically_relative(folder).begin());
            }
        }
        return entries;
    }

    void addFolder(const fs::path& folder)
    {
        const RealMount& real = realMountOf(folder);
        const std::vector<fs::path> inner = mountsIn(folder);
        if (real.mountsOnDemand || (m_isInUserNamespace && !inner.empty())) {
            addMount(SandboxMount::Kind::Layer, folder);
            for (const fs::path& entry : entriesOf(folder))
                addEntry(entry);
            return;
        }
        addMount(real.isReadOnly ? SandboxMount::Kind::ReadOnly : SandboxMount::Kind::Overlay, folder);
        for (const fs::path& mount : inner)
            addEntry(mount);
    }

    /// A stand-in brings those of the folders above it.
    void addOthersFiles()
    {
        std::deque<fs::path> left(m_places.named.begin(), m_places.named.end());
        left.push_back(m_places.working);
        std::set<fs::path> seen;
        std::error_code ignored;
        const auto isOverlaid = [&](const fs::path& path) {
            return mountAround(path)->kind == SandboxMount::Kind::Overlay;
        };
        for (const std::vector<fs::path>& known :
             {m_places.named, m_places.usual, m_places.caches, {m_places.working}}) {
            for (const fs::path& path : known) {
                const fs::path folder = fs::is_directory(path, ignored) ? path : path.parent_path();
                if (fs::exists(folder, ignored) && isOverlaid(folder))
                    addStandIn(folder);
            }
        }
        for (; !left.empty(); left.pop_front()) {
            const fs::path path = left.front();
            if (!seen.insert(path).second)
                continue;
            const fs::file_status status = fs::symlink_status(path, ignored);
            const bool needsStandIn = belongsToOthers(path) && access(path.c_str(), W_OK) == 0 && isOverlaid(path);
            if (needsStandIn && fs::is_regular_file(status))
                addCopy(path);
            if (!fs::is_directory(status))
                continue;
            if (needsStandIn)
                addStandIn(path);
            for (fs::directory_iterator entry(path, ignored);
                 entry != fs::end(entry) && seen.size() + left.size() < kMostSearchedEntries; entry.increment(ignored))
                left.push_back(entry->path());
        }
    }

    const Places& m_places;
    bool m_isInUserNamespace;
    std::map<fs::path, RealMount> m_real = readMountTable();
    ViewPlan m_plan;
    int64_t m_copiedBytes = 0;
};

} // namespace

ViewPlan planView(const Places& places, const fs::path& shared, bool isInUserNamespace)
{
    return ViewPlanner(places, isInUserNamespace).plan(fs::canonical(shared));
}

} // namespace gapline
