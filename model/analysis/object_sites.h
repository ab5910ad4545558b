#pragma once

#include "model/analysis/dependencies.h"

namespace gapline {

/// The objects of one kind that one line of code creates, and what became of them.
struct ObjectSite {
    /// The retains or the releases of them by one line of code.
    struct Use {
        Index call = kNoIndex; ///< The first.
        bool retains = false;
        int64_t count = 0;
    };

    ObjectKind kind = ObjectKind::Other;
    Index site = 0;
    Index firstCall = kNoIndex;
    int64_t createdCount = 0;
    int64_t retainCount = 0;
    int64_t releaseCount = 0;
    int64_t bytes = 0;
    int64_t liveBytes = 0;
    std::vector<Index> live;        ///< Objects that were never freed.
    std::vector<Index> liveRetains; ///< The calls that retained those.
    std::vector<Use> uses;

    /// References beyond the one that each live object has.
    int64_t extraReferenceCount() const { return createdCount + retainCount - releaseCount - std::ssize(live); }
    const Use* mostRetaining() const;
};

/// Of the objects that are created in the range. Those with the most left alive come first.
std::vector<ObjectSite> sumObjectSites(const Trace& trace, const TimeRange& range = {});

/// What piles up at a site as the work goes on. A pool that is filled before the work, or after it, does not.
enum class Growth : uint8_t { None, Objects, References };
Growth growthOf(const Trace& trace, const Dependencies& dependencies, const ObjectSite& site);

/// By program, the name of the first kernel that was made from it. The variants of one source share that name.
std::map<Index, Index> firstKernelsOf(const Trace& trace);

/// The memory that an object holds by itself, which for a sub-buffer is none.
int64_t ownBytesOf(const Trace& trace, const Object& object);

} // namespace gapline
