// What <gapline/phases.h> finds when the program is traced.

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
        tracer::emit(wire::PhaseRecord{thread.quickClock.pass(wire::nowNs())}, name != nullptr, name ? name : "");
}
