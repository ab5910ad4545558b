#pragma once

#include "model/compare/counted_loops.h"

namespace gapline {

/// What is counted in a round. Calls that stand in for each other, such as clFinish and clWaitForEvents, count as one
/// thing, so that swapping them changes nothing.
struct Counted {
    enum Kind : uint8_t {
        Waits,
        Launches,
        Uploads,
        Downloads,
        OtherCommands,
        Creations,
        Builds,
        UploadedBytes,
        DownloadedBytes,
        OtherBytes,
        AllocatedBytes,
        Leaks,
        GroupsOfOne,
        Errors,
        Calls,
        KindCount,
    };

    const char* key;
    const char* label;
    bool isBytes = false;
};

inline constexpr std::array<Counted, Counted::KindCount> kCounted{{
    {"waits", "waits"},
    {"launches", "launches"},
    {"uploads", "uploads"},
    {"downloads", "downloads"},
    {"other-commands", "other commands"},
    {"creations", "objects created"},
    {"builds", "repeated builds"},
    {"uploaded-bytes", "bytes uploaded", true},
    {"downloaded-bytes", "bytes downloaded", true},
    {"other-bytes", "bytes copied, filled or mapped", true},
    {"allocated-bytes", "bytes allocated", true},
    {"leaks", "objects never released"},
    {"groups-of-one", "launches in work-groups of 1"},
    {"errors", "failed calls"},
    {"calls", "calls"},
}};

/// One such thing in one run.
struct Tally {
    int64_t inRun = 0;
    int64_t inLoops = 0;
    /// The same as `inLoops`, by the function and the site of the calls.
    std::map<std::pair<Index, Index>, int64_t> sources;
};
using Tallies = std::array<Tally, Counted::KindCount>;

/// They are equal for all recordings of a program that makes the same decisions. So they leave out calls whose number
/// depends on time or on a cache: repeated polls, and those that make a program. They also leave out flushes, retains
/// and releases, which fixes add. Without `loops`, all of the run counts as in a loop.
Tallies tallyRun(const Trace& trace, const CountedLoops* loops);

} // namespace gapline
