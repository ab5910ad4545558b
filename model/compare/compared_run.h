#pragma once

#include "model/compare/compiles.h"
#include "model/compare/counted_loops.h"
#include "model/profile/profile.h"

namespace gapline {

/// One of two runs, with what several steps of their comparison need of it.
struct ComparedRun {
    ComparedRun(const Profile& own, const Profile& other)
        : profile(own), trace(own.trace), compiles(own, other.trace), loops(own.trace)
    {
    }

    const Profile& profile;
    const Trace& trace;
    OneTimeCompiles compiles;
    CountedLoops loops;
};

} // namespace gapline
