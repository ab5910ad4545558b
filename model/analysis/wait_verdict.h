#pragma once

#include "model/analysis/evidence.h"
#include "model/analysis/wait_conditions.h"

namespace gapline {

/// Whether a program could do without a wait. The tracer cannot see the host touch its own memory, so what could
/// be guarding that is never called safe.
struct WaitVerdict {
    Index call = kNoIndex;
    Index next = kNoIndex;     ///< The command that its thread enqueues next, unless the wait is required.
    Index nextWait = kNoIndex; ///< The thread's next wait on that queue, required or not.
    bool isForWrite = false;   ///< It is a blocking write, or follows a write at once.
    WaitReason reason = WaitReason::InsideAnotherCall; ///< Of several conditions, the first.
    WaitConditions conditions;                         ///< None unless it is safe if they hold.

    Safety::Level level() const { return levelOf(reason); }
    bool isRequired() const { return level() == Safety::Required; }
};

/// For every call that blocks, in order. The waits that are called safe can all go at once: each is judged against
/// the next one that stays.
std::vector<WaitVerdict> judgeWaits(const Evidence& evidence, const Job& job = {});

/// For a fix that removes transfers, and so the waits that were only meant for those. It judges each such wait by the
/// other commands that it covers, and leaves out one that covers none. `removedCalls` is sorted.
std::vector<WaitVerdict> judgeLostWaits(const Evidence& evidence, std::span<const Index> removedCalls);

/// One of the verdicts of judgeWaits. It takes as long as all.
WaitVerdict judgeWait(const Evidence& evidence, Index call);

} // namespace gapline
