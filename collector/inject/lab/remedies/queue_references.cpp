#include "collector/inject/lab/remedies/queue_references.h"

#include <utility>

namespace gapline::inject::lab {

bool dropUnsentReference(Queue& queue, bool mayLeaveOutFlush)
{
    {
        const Locked objects;
        if (queue.unsentReferences == 0)
            return false;
        --queue.unsentReferences;
        --queue.references;
        const bool isWaitedOn = std::exchange(queue.isWaitedOn, false);
        queue.owesFlush = mayLeaveOutFlush && guardAllows(isWaitedOn ? GuardReason::NeedsFlush : GuardReason::None);
        if (queue.owesFlush)
            return true;
    }
    callBelow<Function::clFlush>(*queue.loader, queue.handle);
    return true;
}

void flushForEvent(cl_event handle, const Queue* waiter)
{
    if (!((trialBoard().watched | trialBoard().everywhere) & bitOf(LiveRemedy::BorrowQueue)))
        return;
    std::shared_ptr<Queue> queue;
    {
        const Locked objects;
        const Event* event = objects->find(handle);
        if (!event || event->command.isComplete() || event->command.queue.get() == waiter)
            return;
        queue = event->command.queue;
        // With no flush owed, the program may be relying on the next release.
        queue->isWaitedOn = !std::exchange(queue->owesFlush, false);
        if (queue->isWaitedOn || queue->references == 0)
            return;
    }
    --trialBoard().appliedCount;
    decline(GuardReason::NeedsFlush);
    callBelow<Function::clFlush>(*queue->loader, queue->handle);
}

} // namespace gapline::inject::lab
