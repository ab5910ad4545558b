#include "model/compare/explanations.h"

#include "model/findings/findings.h"
#include "model/findings/predecessors.h"

#include <set>

namespace gapline {
namespace {

constexpr size_t kKernelsToExplain = 5;

/// A kernel's timed launches, by the name of what ran before each.
std::map<std::string, std::vector<Index>> launchesOf(const Profile& profile, const std::string& kernel,
                                                     std::set<Geometry>& sizes)
{
    const Trace& trace = profile.trace;
    std::map<std::string, std::vector<Index>> launches;
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        if (command.kind() != CommandKind::Kernel || !command.isMeasuredWork() || trace.names[command.name] != kernel)
            continue;
        const Index before = predecessorOf(profile, i);
        launches[before != kNoIndex ? trace.names[trace.commands[before].name] : ""].push_back(i);
        if (command.geometry != kNoIndex)
            sizes.insert(trace.geometries[command.geometry]);
    }
    return launches;
}

Claims claimNewPredecessors(const Profile& slow, const Profile& fast, const std::string& kernel)
{
    std::set<Geometry> slowSizes;
    std::set<Geometry> fastSizes;
    const auto slowLaunches = launchesOf(slow, kernel, slowSizes);
    const auto fastLaunches = launchesOf(fast, kernel, fastSizes);
    // Another size or another device is the simpler explanation.
    if (slowSizes != fastSizes || slow.trace.devices.empty() || fast.trace.devices.empty() ||
        slow.trace.devices[0].name != fast.trace.devices[0].name)
        return {};
    Claims claims;
    std::vector<int64_t> fastNs;
    for (const auto& [name, launches] : fastLaunches) {
        for (const Index i : launches)
            fastNs.push_back(fast.trace.commands[i].runNs());
    }
    for (const auto& [name, launches] : slowLaunches) {
        const auto known = fastLaunches.find(name);
        const bool isNew = known == fastLaunches.end() || 10 * known->second.size() <= fastNs.size();
        if (!name.empty() && name != kernel && isNew)
            claimSlowerAfter(slow, launches, fastNs, Contrast::OtherRun, claims);
    }
    return claims;
}

} // namespace

std::vector<Finding> explainKernelChanges(const Profile& before, const Profile& after, std::span<const Change> kernels)
{
    std::vector<Finding> findings;
    for (const Change& change : kernels.first(std::min(kernels.size(), kKernelsToExplain))) {
        if (change.isNoise)
            continue;
        const bool wasSlow = change.deltaNs() < 0;
        const Profile& slow = wasSlow ? before : after;
        const Profile& fast = wasSlow ? after : before;
        for (Finding& finding : judgeClaims(slow, slow.totals, claimNewPredecessors(slow, fast, change.name))) {
            finding.isInEarlierRun = wasSlow;
            if (wasSlow)
                finding.occurrences.clear();
            findings.push_back(std::move(finding));
        }
    }
    return findings;
}

} // namespace gapline
