#pragma once

// What the dispatcher and the stack cache remember for each thread.

#include "collector/inject/core/opencl.h"

namespace gapline::inject {

struct KnownStack;
struct Loader;

/// Where the program has called this library from.
struct Entry {
    uintptr_t frame; ///< The canonical frame address of the function that it called.
    uintptr_t returnAddress;
};

#define GAPLINE_FRAME reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa())
#define GAPLINE_ENTRY (Entry{GAPLINE_FRAME, reinterpret_cast<uintptr_t>(__builtin_return_address(0))})

/// The call that this thread has passed down and that has not yet come back.
struct Forwarding {
    /// The wrapper's frame, or zero if there is no such call. An exception or a longjmp can leave a stale value, which
    /// a later call tells by its own frame.
    uintptr_t frame = 0;
    const void* real = nullptr;
    Function function = Function::Count;

    bool isActive() const { return frame != 0; }
    bool encloses(Entry entry) const { return entry.frame < frame; }
};

/// The binary that last called an exported entry point on this thread, and the loader that it meant.
struct CallerModule {
    uintptr_t begin = 0;
    uintptr_t end = 0;
    const Loader* loader = nullptr;
    bool isLoader = false;

    bool holds(uintptr_t address) const { return address - begin < end - begin; }
};

/// It is constant-initialised and has no destructor, so it is usable at any time.
struct ThreadContext {
    Forwarding forwarding;
    CallerModule caller;
    const KnownStack* lastStack = nullptr;
    uint64_t random = 0;
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThreadContext t_context;

/// Marks a call as passed down for as long as it lives, so that the dispatcher knows it at a second way in.
class ForwardingScope {
public:
    explicit ForwardingScope(const Forwarding& call, const Forwarding& outer = t_context.forwarding) : m_outer(outer)
    {
        t_context.forwarding = call;
    }
    ForwardingScope(const ForwardingScope&) = delete;
    ForwardingScope& operator=(const ForwardingScope&) = delete;

    ~ForwardingScope()
    {
        if (m_outer.isActive())
            t_context.forwarding = m_outer;
        else
            t_context.forwarding.frame = 0;
    }

private:
    Forwarding m_outer;
};

} // namespace gapline::inject
