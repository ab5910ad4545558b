#pragma once

// Simulated runs with samples, for the tests of rounds and of services.

#include "model/profile/rounds_text.h"
#include "tests/model/findings/rules_test.h"

namespace gapline::test {

/// Where a sampled thread is: in a function of the user's, and for a sleep in one of libc's below that.
struct Whereabouts {
    std::string function;
    std::string sleep;
};

/// Gives a thread a sample for each millisecond of a range. Each thread's ranges have to come in order.
inline void sampleRange(Simulation& run, Index thread, const TimeRange& range, const Whereabouts& where)
{
    Trace& trace = run.trace;
    const std::string place = where.function + ".c:1";
    auto site = static_cast<Index>(std::ranges::find(trace.sites, place, &Site::place) - trace.sites.begin());
    if (site == trace.sites.size())
        trace.sites.push_back({place, place});
    SampledPath path{.frames = {static_cast<Index>(trace.samples.frames.size())}, .own = 0};
    trace.samples.frames.push_back({.function = where.function, .site = site, .isUsers = true});
    const bool isAsleep = !where.sleep.empty();
    if (isAsleep) {
        path.frames.push_back(path.frames[0] + 1);
        path.entry = run.nameOf(where.sleep);
        trace.samples.frames.push_back({.function = where.sleep, .module = "libc.so.6"});
    }
    trace.samples.paths.push_back(path);
    trace.samples.byThread.resize(trace.threads.size());
    for (int64_t ns = range.startNs + kMs / 2; ns < range.endNs; ns += kMs)
        trace.samples.byThread[thread].push_back(
            {ns, isAsleep ? 0 : kMs, 0, isAsleep ? kMs : 0, static_cast<Index>(trace.samples.paths.size() - 1)});
}

inline void stayUntil(Simulation& run, int64_t ns, const Whereabouts& where, Index thread = 0)
{
    const TimeRange range{run.nowNs(), std::max(ns, run.nowNs())};
    sampleRange(run, thread, range, where);
    run.host(range.lengthNs());
}

inline void stayFor(Simulation& run, int64_t ns, const Whereabouts& where)
{
    stayUntil(run, run.nowNs() + ns, where);
}

inline void serveOne(Simulation& run, const Simulation::Work& work = {.runNs = 4 * kMs})
{
    run.at(1).transfer("WRITE_BUFFER", {});
    run.at(2).kernel("work", work);
    run.at(3).transfer("READ_BUFFER", {.blocking = true});
}

inline std::unique_ptr<Profile> analyse(const Program& program)
{
    Simulation run;
    program(run);
    if (!run.trace.samples.isEmpty())
        run.trace.samples.byThread.resize(run.trace.threads.size());
    return run.profile();
}

inline const Part& loopOf(const Profile& profile)
{
    if (!profile.longestLoop())
        throw std::runtime_error("the run has no loop");
    return *profile.longestLoop();
}

inline std::string causeOfSlowest(const Profile& profile)
{
    return describeDifferences(profile.trace, loopOf(profile), profile.slowRoundsOf(loopOf(profile)).rounds.at(0));
}

} // namespace gapline::test
