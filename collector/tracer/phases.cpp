// What <gapline/phases.h> finds when the program is traced.

#include "collector/tracer/stream.h"

using namespace gapline;

/// Begins a phase, or with a null name ends the innermost one.
GAPLINE_EXPORT void gapline_phase_v1(const char* name)
{
    tracer::emit(wire::PhaseRecord{wire::nowNs()}, name != nullptr, name ? name : "");
}
