#pragma once

#include "collector/launch/process_table.h"
#include "collector/record/intake/schedule.h"
#include "collector/record/sampling/sample.h"

#include <optional>

namespace gapline {

/// What one pass over shared memory found. A process is one program image: an exec starts a new one.
struct Batch {
    enum class Loss : uint8_t { None, SharedMemoryFull, Corrupt, GaveUp, StillRunning };

    struct Piece {
        uint32_t stream = 0;
        std::string bytes;
    };

    struct Process {
        uint32_t key = 0;
        std::optional<ProcessInfo> joined;
        std::vector<Piece> pieces;
        SampleNews sampled;
        bool hasEnded = false;
        Loss loss = Loss::None;
    };

    /// Every record committed before `beginNs` is in this batch or an earlier one, and none is later than `endNs`.
    int64_t beginNs = 0;
    int64_t endNs = 0;
    size_t byteCount = 0;
    bool endsTurn = false; ///< The writer rests after it.
    std::vector<Process> processes;
    std::optional<Schedule::Change> change; ///< Set in a batch that says only that this happened at `beginNs`.
};

} // namespace gapline
