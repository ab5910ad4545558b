// What <gapline/phases.h> and gapline.py find when the program is traced.

#include "collector/inject/tracer/stream.h"

using namespace gapline;
using namespace gapline::inject;

/// Begins a phase, or with a null name ends the innermost one.
GAPLINE_EXPORT void gapline_phase_v1(const char* name)
{
    // A phase that begins in a pause is left out whole. Past this depth all are kept.
    constexpr uint32_t kMaxDepth = 64;
    tracer::ThreadState& thread = tracer::t_thread;
    if (thread.stream == 0)
        tracer::openStream();
    if (!name && thread.phaseDepth == 0)
        return;
    const uint32_t depth = name ? thread.phaseDepth++ : --thread.phaseDepth;
    const uint64_t bit = depth < kMaxDepth ? uint64_t{1} << depth : 0;
    if (name)
        thread.silentPhases = tracer::isPaused() ? thread.silentPhases | bit : thread.silentPhases & ~bit;
    if (!(thread.silentPhases & bit))
        tracer::emit(wire::PhaseRecord{thread.quickClock.pass(wire::nowNs()), 0}, name != nullptr, name ? name : "");
}

/// Begins a phase that need not nest. Returns its handle, which is zero in a pause.
GAPLINE_EXPORT uint64_t gapline_phase_open_v1(const char* name)
{
    static constinit std::atomic<uint64_t> s_lastHandle = 0;
    if (tracer::t_thread.stream == 0)
        tracer::openStream();
    if (tracer::isPaused())
        return 0;
    const uint64_t handle = s_lastHandle.fetch_add(1, std::memory_order_relaxed) + 1;
    tracer::emit(wire::PhaseRecord{tracer::t_thread.quickClock.pass(wire::nowNs()), handle}, 1, name);
    return handle;
}

/// Ends such a phase, from any thread.
GAPLINE_EXPORT void gapline_phase_close_v1(uint64_t handle)
{
    if (handle == 0)
        return;
    if (tracer::t_thread.stream == 0)
        tracer::openStream();
    tracer::emit(wire::PhaseRecord{tracer::t_thread.quickClock.pass(wire::nowNs()), handle});
}
