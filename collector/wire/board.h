#pragma once

// What a process tells the recorder's sampler, which cannot wait for records to be read.

#include "collector/wire/python.h"

#include <array>
#include <atomic>

namespace gapline::wire {

/// A thread that calls OpenCL. The thread takes a free slot, and the recorder frees it once the thread has ended.
struct ThreadSlot {
    std::atomic<int32_t> tid;          ///< Zero if the slot is free.
    std::atomic<uint64_t> handle;      ///< Its pthread_t.
    std::atomic<uint64_t> pythonState; ///< Its PyThreadState as last seen, or zero.
};

struct Board {
    PythonLayout python;
    std::atomic<uint64_t> interpreter;   ///< An address in its binary. Once that is set, `python` is valid.
    std::atomic<uint32_t> hasOverflowed; ///< A thread found no free slot.
    std::array<ThreadSlot, 256> threads;
};

} // namespace gapline::wire
