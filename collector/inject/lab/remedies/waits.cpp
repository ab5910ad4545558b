#include "collector/inject/lab/remedies/waits.h"

#include "collector/inject/lab/remedies/loops.h"
#include "collector/inject/lab/remedies/results.h"
#include "collector/inject/lab/remedies/staged_sources.h"

#include <utility>

namespace gapline::inject::lab {
namespace {

/// Keeps another thread from releasing a queue.
class BorrowedQueue {
public:
    explicit BorrowedQueue(Queue& queue) : m_queue(queue)
    {
        const Locked objects;
        m_isValid = queue.references > 0;
        ++queue.borrowers;
    }
    ~BorrowedQueue()
    {
        const Locked objects;
        --m_queue.borrowers;
    }

    bool isValid() const { return m_isValid; }

private:
    Queue& m_queue;
    bool m_isValid = false;
};

void noteComplete(Objects& objects, Queue& queue, uint64_t number)
{
    queue.completed = std::max(queue.completed, number);
    while (!queue.staged.empty() && queue.staged.front().number <= queue.completed) {
        objects.stagedBytes -= queue.staged.front().data->size();
        queue.staged.pop_front();
    }
}

} // namespace

GuardReason whyWaitIsNeeded(const Objects& objects, const Queue& queue)
{
    if (objects.isIncomplete)
        return GuardReason::UnknownFunction;
    if (!queue.isInOrder)
        return GuardReason::OutOfOrder;
    if (objects.openUserEvents > 0)
        return GuardReason::UserEvent;
    if (queue.visible > queue.completed)
        return GuardReason::InFlight;
    return endsLoop(queue) ? GuardReason::LastWait : GuardReason::None;
}

bool deferWait(Queue& queue, uint64_t number)
{
    // Registered this late, it runs before the driver's own handlers.
    [[maybe_unused]] static const int atExit = atexit(makeDeferredWaits);
    const Locked objects;
    if (!guardAllows(whyWaitIsNeeded(*objects, queue)))
        return false;
    queue.deferred = std::max(queue.deferred, std::min(number, queue.issued));
    return true;
}

void makeDeferredWait(Queue& queue, GuardReason reason)
{
    const BorrowedQueue borrowed(queue);
    if (const Locked objects; !borrowed.isValid() || !queue.hasDeferredWait())
        return;
    if (reason != GuardReason::None) {
        --trialBoard().appliedCount;
        decline(reason);
    }
    finishQueue(queue);
}

void makeDeferredWaits()
{
    std::vector<std::shared_ptr<Queue>> queues;
    for (const Locked objects; const auto& [handle, queue] : objects->queues) {
        if (queue->hasDeferredWait())
            queues.push_back(queue);
    }
    for (const std::shared_ptr<Queue>& queue : queues)
        makeDeferredWait(*queue);
}

void stopRemedies()
{
    Locked()->isIncomplete = true;
    hideResults(GuardReason::UnknownFunction);
    makeDeferredWaits();
}

cl_int finishQueue(Queue& queue)
{
    checkStagedSources(queue);
    const uint64_t accepted = readLocked(queue.accepted);
    if (queue.finishNeedsMarker)
        callBelow<Function::clEnqueueMarkerWithWaitList>(*queue.loader, queue.handle, 0U, nullptr, nullptr);
    const cl_int result = callBelow<Function::clFinish>(*queue.loader, queue.handle);
    if (result == CL_SUCCESS)
        noteWait(queue, accepted, accepted);
    return result;
}

void noteWait(Queue& queue, uint64_t covers, uint64_t number)
{
    {
        const Locked objects;
        extendLoops(queue, number);
        noteComplete(*objects, queue, covers);
    }
    collectResults();
}

void pollQueue(Queue& queue)
{
    const BorrowedQueue borrowed(queue);
    if (!borrowed.isValid())
        return;
    const Loader& loader = *queue.loader;
    cl_event marker = nullptr;
    uint64_t number = 0;
    {
        const Locked objects;
        marker = std::exchange(queue.marker, nullptr);
        number = marker ? queue.marked : queue.accepted;
    }
    const bool isComplete = marker && statusOf(loader, marker) == CL_COMPLETE;
    if (!marker)
        callBelow<Function::clEnqueueMarker>(loader, queue.handle, &marker);
    // Another thread may have left a marker of its own in the meantime.
    if (const Locked objects; isComplete) {
        noteComplete(*objects, queue, number);
    } else if (!queue.marker) {
        queue.marker = std::exchange(marker, nullptr);
        queue.marked = number;
    }
    if (marker)
        callBelow<Function::clReleaseEvent>(loader, marker);
}

void forgetDeferredWaits()
{
    for (const Locked objects; const auto& [handle, queue] : objects->queues) {
        queue->deferred = 0;
        queue->marker = nullptr;
        queue->borrowers = 0;
    }
}

} // namespace gapline::inject::lab
