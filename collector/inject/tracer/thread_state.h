#pragma once

#include "collector/inject/core/thread_context.h"
#include "collector/wire/quick_clock.h"
#include "collector/wire/segment.h"

namespace gapline::inject::tracer {

/// What a thread needs to record. It is constant-initialised and has no destructor, so it is usable at any time.
struct ThreadState {
    wire::Chunk* chunk = nullptr;
    char* cursor = nullptr;
    size_t room = 0;
    wire::QuickClock quickClock;
    uint32_t stream = 0;
    uint32_t firstStream = 0;
    uint64_t random = 0;
    uint64_t silentPhases = 0; ///< A bit for each depth.
    uint32_t phaseDepth = 0;
    int64_t lastCallNs = 0; ///< How long the driver took.
    bool isTracers = false;
    bool isMeasuringCost = false;  ///< Of the current call. Work that is recorded as a span ends that.
    uint16_t routineCallsLeft = 0; ///< Until the cost of one is measured. Zero while the thread has no stream.
    uint16_t routineStackCount = 0;
    std::array<uint8_t, wire::kFunctionCount> callsUntilStack{};
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThreadState t_thread;

} // namespace gapline::inject::tracer
