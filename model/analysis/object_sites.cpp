#include "model/analysis/object_sites.h"

#include "model/analysis/policy.h"

#include <map>

namespace gapline {
namespace {

/// Whether these calls of one process are spread over its work.
bool spanWork(const Trace& trace, const Dependencies& dependencies, Index process, const std::vector<Index>& calls)
{
    if (std::ssize(calls) < policy::kManyRepeats)
        return false;
    const auto enqueuedBefore = [&](int64_t ns) {
        int64_t count = 0;
        for (const Index queue : dependencies.queuesOf(process))
            count += std::ssize(dependencies.commandsBefore(queue, ns));
        return count;
    };
    const int64_t allCount = enqueuedBefore(INT64_MAX);
    // With no commands at all, many objects are all that there is to go by.
    if (allCount == 0)
        return std::ssize(calls) >= policy::kFarFactor * policy::kManyRepeats;
    const auto margin = static_cast<size_t>(scaled(std::ssize(calls), policy::kLittleShare));
    const int64_t early = enqueuedBefore(trace.calls[calls[margin]].startNs);
    const int64_t middle = enqueuedBefore(trace.calls[calls[calls.size() / 2]].startNs);
    const int64_t late = enqueuedBefore(trace.calls[calls[calls.size() - margin]].startNs);
    return early < middle && middle < late && policy::isSome(late - early, allCount);
}

/// Each process is judged by its own work, since ranks and children run at their own times.
bool growWithWork(const Trace& trace, const Dependencies& dependencies, const std::vector<Index>& calls)
{
    std::map<Index, std::vector<Index>> byProcess;
    for (const Index call : calls)
        byProcess[trace.threads[trace.calls[call].thread].process].push_back(call);
    return std::ranges::any_of(
        byProcess, [&](const auto& entry) { return spanWork(trace, dependencies, entry.first, entry.second); });
}

} // namespace

Growth growthOf(const Trace& trace, const Dependencies& dependencies, const ObjectSite& site)
{
    std::vector<Index> creations;
    creations.reserve(site.live.size());
    for (const Index object : site.live)
        creations.push_back(trace.objects[object].createdBy);
    if (growWithWork(trace, dependencies, creations))
        return Growth::Objects;
    if (site.extraReferenceCount() >= policy::kManyRepeats && growWithWork(trace, dependencies, site.liveRetains))
        return Growth::References;
    return Growth::None;
}

const ObjectSite::Use* ObjectSite::mostRetaining() const
{
    const Use* most = nullptr;
    for (const Use& use : uses)
        most = use.retains && (!most || use.count > most->count) ? &use : most;
    return most;
}

std::map<Index, Index> firstKernelsOf(const Trace& trace)
{
    std::map<Index, Index> names;
    for (const Object& object : trace.objects) {
        if (object.kind == ObjectKind::Kernel)
            names.try_emplace(object.parent, object.name);
    }
    return names;
}

int64_t ownBytesOf(const Trace& trace, const Object& object)
{
    return object.isMemory() && !trace.isView(object) ? object.bytes : 0;
}

std::vector<ObjectSite> sumObjectSites(const Trace& trace, const TimeRange& range)
{
    std::vector<ObjectSite> sites;
    std::map<std::tuple<ObjectKind, Index, Index>, Index> known;
    std::vector<Index> siteOfObject(trace.objects.size(), kNoIndex);
    for (Index i = 0; i < trace.objects.size(); ++i) {
        const Object& object = trace.objects[i];
        if (object.createdBy == kNoIndex || !range.holds(trace.calls[object.createdBy].startNs))
            continue;
        const Call& call = trace.calls[object.createdBy];
        const auto [entry, isNew] =
            known.try_emplace({object.kind, call.site, call.function}, static_cast<Index>(sites.size()));
        if (isNew)
            sites.push_back({object.kind, call.site, object.createdBy});
        ObjectSite& site = sites[siteOfObject[i] = entry->second];
        ++site.createdCount;
        addTo(site.bytes, ownBytesOf(trace, object));
        if (!object.isFreed) {
            site.live.push_back(i);
            addTo(site.liveBytes, ownBytesOf(trace, object));
        }
    }

    std::map<std::tuple<Index, Index, Index>, size_t> uses;
    for (Index i = 0; i < trace.calls.size(); ++i) {
        const Call& call = trace.calls[i];
        const bool retains = trace.roleOf(call) == CallRole::Retain;
        if ((!retains && trace.roleOf(call) != CallRole::Release) || call.error != 0 || call.object() == kNoIndex ||
            siteOfObject[call.object()] == kNoIndex)
            continue;
        ObjectSite& site = sites[siteOfObject[call.object()]];
        const auto [entry, isNew] =
            uses.try_emplace({siteOfObject[call.object()], call.site, call.function}, site.uses.size());
        if (isNew)
            site.uses.push_back({i, retains});
        ++site.uses[entry->second].count;
        ++(retains ? site.retainCount : site.releaseCount);
        if (retains && !trace.objects[call.object()].isFreed)
            site.liveRetains.push_back(i);
    }
    std::stable_sort(sites.begin(), sites.end(), [](const ObjectSite& a, const ObjectSite& b) {
        return std::pair(a.live.size(), a.createdCount) > std::pair(b.live.size(), b.createdCount);
    });
    return sites;
}

} // namespace gapline
