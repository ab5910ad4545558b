#pragma once

#include "collector/inject/tracer/opencl.h"
#include "collector/wire/quick_clock.h"
#include "collector/wire/segment.h"

namespace gapline::tracer {

struct KnownStack;
struct Loader;

/// The call that this thread has passed down and that has not yet come back.
struct Forwarding {
    /// The wrapper's frame. An exception or a longjmp leaves a stale value, which a later call tells by its own frame.
    uintptr_t frame = 0;
    const void* real = nullptr;
    Function function = Function::Count;

    bool encloses(uintptr_t innerFrame) const { return innerFrame < frame; }
};

/// The binary that last called an exported entry point on this thread, and the loader that it meant.
struct CallerModule {
    uintptr_t begin = 0;
    uintptr_t end = 0;
    const Loader* loader = nullptr;
    bool isLoader = false;

    bool holds(uintptr_t address) const { return address - begin < end - begin; }
};

/// All that a thread owns. It is constant-initialised and has no destructor, so it is usable at any time.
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
    Forwarding forwarding;
    CallerModule caller;
    int64_t lastCallNs = 0; ///< How long the driver took.
    const KnownStack* lastStack = nullptr;
    bool isTracers = false;
    bool isMeasuringCost = false;  ///< Of the current call. Work that is recorded as a span ends that.
    uint16_t routineCallsLeft = 0; ///< Until the cost of one is measured. Zero while the thread has no stream.
    uint16_t routineStackCount = 0;
    std::array<uint8_t, wire::kFunctionCount> callsUntilStack{};
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThreadState t_thread;

} // namespace gapline::tracer
