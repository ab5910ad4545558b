#include "model/analysis/object_sites.h"

#include "model/base/statistics.h"

#include <map>

namespace gapline {

const ObjectSite::Use* ObjectSite::mostRetaining() const
{
    const Use* most = nullptr;
    for (const Use& use : uses)
        most = use.retains && (!most || use.count > most->count) ? &use : most;
    return most;
}

int64_t ownBytesOf(const Trace& trace, const Object& object)
{
    return object.isMemory() && (object.parent == kNoIndex || !trace.objects[object.parent].isMemory()) ? object.bytes
                                                                                                        : 0;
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

    std::map<std::array<Index, 3>, size_t> uses;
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
