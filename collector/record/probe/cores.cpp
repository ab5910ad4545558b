#include "collector/record/probe/cores.h"

#include "model/base/statistics.h"
#include "model/base/strings.h"

#include <bit>
#include <fstream>
#include <sched.h>

namespace fs = std::filesystem;

namespace gapline {
namespace {

void moveTo(const wire::CoreMask& cores)
{
    const auto set = std::bit_cast<cpu_set_t>(cores);
    sched_setaffinity(0, sizeof set, &set);
}

/// Version 2 of control groups has both numbers in one file, and "max" for no quota. Version 1 has -1.
std::optional<double> quotaOfGroup(const fs::path& group)
{
    int64_t quotaUs = 0;
    int64_t periodUs = 0;
    std::ifstream(group / "cpu.max") >> quotaUs >> periodUs;
    std::ifstream(group / "cpu.cfs_quota_us") >> quotaUs;
    std::ifstream(group / "cpu.cfs_period_us") >> periodUs;
    if (quotaUs <= 0 || periodUs <= 0)
        return std::nullopt;
    return ratio(quotaUs, periodUs);
}

/// The folders of this process's groups that can have a quota, and of those above them.
std::vector<fs::path> groupFolders(const fs::path& root)
{
    std::vector<fs::path> folders;
    std::ifstream memberships(root / "proc/self/cgroup");
    for (std::string line; std::getline(memberships, line);) {
        const std::string controllers(between(line, ":", ":"));
        const bool isVersion2 = controllers.empty();
        if (!isVersion2 && !contains(',' + controllers + ',', ",cpu,"))
            continue;
        folders.push_back(root / "sys/fs/cgroup" / controllers);
        for (const fs::path& name : fs::path(after(after(line, ":"), ":")).relative_path())
            folders.push_back(folders.back() / name);
    }
    return folders;
}

} // namespace

wire::CoreMask ownCores()
{
    cpu_set_t set{};
    sched_getaffinity(0, sizeof set, &set);
    return std::bit_cast<wire::CoreMask>(set);
}

int countOf(const wire::CoreMask& cores)
{
    const auto set = std::bit_cast<cpu_set_t>(cores);
    return CPU_COUNT(&set);
}

std::optional<double> coreQuota(const fs::path& root)
{
    std::optional<double> tightest;
    for (const fs::path& folder : groupFolders(root)) {
        if (const std::optional<double> quota = quotaOfGroup(folder))
            tightest = std::min(*quota, tightest.value_or(*quota));
    }
    return tightest;
}

OnCores::OnCores(const wire::CoreMask& cores) : m_before(ownCores())
{
    moveTo(cores);
}

OnCores::~OnCores()
{
    moveTo(m_before);
}

} // namespace gapline
