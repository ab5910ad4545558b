#pragma once

#include "model/analysis/wait_reason.h"

namespace gapline {

/// For a fix whose waits hold memory back.
inline constexpr const char* kLimitQueuedMemory = "Keep a wait every few rounds, to limit the memory in use.";

/// All that has to be true for one or more waits to go.
struct WaitConditions {
    WaitReasons reasons;
    int64_t heldBytes = 0; ///< With HoldsMemory: how far the memory in use could have grown.

    void add(const WaitConditions& other);
    /// Adds each condition to a fix's safety, and what the user has to check for any wait.
    void addTo(Safety& safety) const;
    /// Of a fix that does nothing but remove the waits.
    Safety safety() const;
};

/// "it guards a read...; or it guards a map...".
std::string describeAlternatives(const WaitReasons& reasons);

} // namespace gapline
