#pragma once

// Tells the recorder's sampler which threads call OpenCL, and where their Python frames are.

#include "collector/wire/board.h"

namespace gapline::inject::tracer {

/// Null unless the process has joined a recorder.
inline constinit wire::Board* g_board = nullptr;

struct PostedThread {
    bool hasPosted = false;
    wire::ThreadSlot* slot = nullptr; ///< Null if none was free.
    uint64_t pythonState = 0;
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local PostedThread t_posted;

void postThisThread();
void postInterpreter(const wire::PythonLayout& layout, uint64_t address);

inline void postPythonState(uint64_t state)
{
    PostedThread& posted = t_posted;
    if (posted.pythonState != state && posted.slot) {
        posted.pythonState = state;
        posted.slot->pythonState.store(state, std::memory_order_release);
    }
}

} // namespace gapline::inject::tracer
