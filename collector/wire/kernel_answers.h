#pragma once

#include <cstdint>

namespace gapline::wire {

/// A driver's answers about a kernel, in the driver's own units. Zero where it does not know, or was not asked.
struct KernelAnswers {
    uint64_t localBytes = 0;
    uint64_t privateBytes = 0;
    uint64_t spillBytes = 0;
    uint64_t registers = 0;
    uint64_t threadItems = 0; ///< The work-items that one hardware thread runs.
};

} // namespace gapline::wire
