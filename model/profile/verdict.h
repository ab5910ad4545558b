#pragma once

#include "model/analysis/ledger.h"
#include "model/analysis/wait_verdict.h"

namespace gapline {

/// How busy a device is in some stretch, as it would run untraced.
struct DeviceLoad {
    int64_t busyNs = 0;
    int64_t untimedNs = 0;
    ResourceTimes stretchNs; ///< What timing adds to its kernels and transfers. `busyNs` is without it.
};

/// What would shorten a stretch of the run most if it were free. verdict_text.h puts it into words.
struct Verdict {
    enum Bound : uint8_t { Unknown, Host, Kernels, Transfers, Waits };
    /// What the bound rests on, or why it is unknown.
    enum Basis : uint8_t {
        Replayed,
        NoCommandInRange,
        TooFewTimed, ///< Only a device that is seen to be busy for most of the time can be named.
        NoTimes,
        NoTimedCommandInRange,
        NoHostCalls,
        UntimedCouldDecide,
        TracingCouldDecide,
    };

    TimeRange range{0, 0};
    Ledger ledger; ///< Its untraced length is what the gains and the loads are shares of.
    Bound bound = Unknown;
    Basis basis = NoTimes;
    std::optional<ResourceTimes> gainsNs;
    std::vector<DeviceLoad> loads; ///< By device.
    Index busiest = kNoIndex;      ///< Unless no timed command runs in the range.

    /// Unless the bound is unknown.
    Resource resource() const { return kResources[bound - 1U]; }
    /// On the device that has most.
    int64_t untimedNs() const;
};

/// As in the JSON: "host".
const char* keyOf(Verdict::Bound bound);

/// The range starts and ends with sections of the ledger.
Verdict judgeRange(const Replay& replay, const RunLedger& ledger, const TimeRange& range,
                   std::span<const WaitVerdict> waits);

} // namespace gapline
