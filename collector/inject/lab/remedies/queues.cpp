#include "collector/inject/lab/remedies/queues.h"

#include "collector/inject/lab/remedies/hooks.h"
#include "collector/inject/lab/remedies/loops.h"
#include "collector/inject/lab/remedies/results.h"
#include "collector/inject/lab/remedies/shelf.h"
#include "collector/inject/tracer/unrecorded_api.h"

#include <sched.h>
#include <utility>

namespace gapline::remedies {
namespace {

/// Keeps another thread from releasing a queue.
class Borrowed {
public:
    explicit Borrowed(Queue& queue) : m_queue(queue)
    {
        const Locked state;
        isValid = queue.references > 0;
        ++queue.borrowers;
    }
    ~Borrowed()
    {
        const Locked state;
        --m_queue.borrowers;
    }

    bool isValid = false;

private:
    Queue& m_queue;
};

void noteOver(State& state, Queue& queue, uint64_t number)
{
    queue.over = std::max(queue.over, number);
    for (; !queue.staged.empty() && queue.staged.front().first <= queue.over; queue.staged.pop_front())
        state.stagedBytes -= queue.staged.front().second->size();
}

const Driver& driverOfQueue(const Loader& loader, cl_command_queue queue)
{
    auto* device = tracer::query<Function::clGetCommandQueueInfo, cl_device_id>(loader, queue, CL_QUEUE_DEVICE);
    return driverOf(tracer::UnrecordedApi{loader}, device);
}

} // namespace

cl_int finishQueue(const Call& call, Queue& queue)
{
    const uint64_t accepted = (Locked(), queue.accepted);
    if (queue.finishNeedsMarker)
        REAL(clEnqueueMarkerWithWaitList)(queue.handle, 0U, nullptr, nullptr);
    const cl_int result = REAL(clFinish)(queue.handle);
    if (result == CL_SUCCESS)
        noteWait(call, queue, accepted, accepted);
    return result;
}

GuardReason doubtAboutWait(const State& state, const Queue& queue)
{
    return state.isBlind                ? GuardReason::UnknownFunction
           : !queue.isInOrder           ? GuardReason::OutOfOrder
           : state.openUserEvents > 0   ? GuardReason::UserEvent
           : queue.visible > queue.over ? GuardReason::InFlight
           : endsLoop(queue)            ? GuardReason::LastWait
                                        : GuardReason::None;
}

void noteWait(const Call& call, Queue& queue, uint64_t covers, uint64_t number)
{
    {
        const Locked state;
        extendLoops(queue, number);
        noteOver(*state, queue, covers);
    }
    collectResults(call);
}

void payDebt(const std::shared_ptr<Queue>& queue, GuardReason cause)
{
    const Borrowed borrowed(*queue);
    if (!borrowed.isValid || !(Locked(), queue->isInDebt()))
        return;
    if (cause != GuardReason::None) {
        --board()->appliedCount;
        tally(cause);
    }
    finishQueue({*queue->loader}, *queue);
}

void payDebts()
{
    std::vector<std::shared_ptr<Queue>> debtors;
    for (const Locked state; const auto& [handle, queue] : state->queues) {
        if (queue->isInDebt())
            debtors.push_back(queue);
    }
    for (const std::shared_ptr<Queue>& debtor : debtors)
        payDebt(debtor);
}

void goBlind()
{
    Locked()->isBlind = true;
    hideResults(GuardReason::UnknownFunction);
    payDebts();
}

void probe(const std::shared_ptr<Queue>& queue)
{
    const Borrowed borrowed(*queue);
    if (!borrowed.isValid)
        return;
    const Call call{*queue->loader};
    auto [marker, number] = (Locked(), std::pair(std::exchange(queue->probe, nullptr), queue->probed));
    if (!marker) {
        number = (Locked(), queue->accepted);
        REAL(clEnqueueMarker)(queue->handle, &marker);
    } else if (cl_int status = CL_QUEUED; REAL(clGetEventInfo)(marker, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                                                               &status, nullptr) == CL_SUCCESS &&
                                          status == CL_COMPLETE) {
        REAL(clReleaseEvent)(marker);
        return noteOver(*Locked(), *queue, number);
    }
    if (const Locked state; !queue->probe) {
        queue->probe = std::exchange(marker, nullptr);
        queue->probed = number;
    }
    if (marker)
        REAL(clReleaseEvent)(marker);
}

void noteMade(const Call& call, cl_command_queue handle)
{
    using tracer::query;
    auto queue = std::make_shared<Queue>(Queue{handle, &call.loader});
    queue->context = query<Function::clGetCommandQueueInfo, cl_context>(call.loader, handle, CL_QUEUE_CONTEXT);
    queue->isInOrder = !(query<Function::clGetCommandQueueInfo, cl_bitfield>(call.loader, handle, CL_QUEUE_PROPERTIES) &
                         CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    queue->finishNeedsMarker = driverOfQueue(call.loader, handle).finishNeedsMarker;
    const Locked state;
    ++state->contexts[queue->context];
    state->queues[handle] = std::move(queue);
}

cl_int retainQueue(const Call& call, cl_command_queue handle)
{
    const cl_int result = REAL(clRetainCommandQueue)(handle);
    if (const Locked state; const auto queue = share(state->queues, handle))
        ++queue->references;
    return result;
}

cl_int releaseQueue(const Call& call, cl_command_queue handle)
{
    const auto queue = share(Locked()->queues, handle);
    if (queue && (Locked(), queue->references == 1))
        payDebt(queue);
    if (!queue || (Locked(), --queue->references > 0))
        return REAL(clReleaseCommandQueue)(handle);
    while ((Locked(), queue->borrowers > 0))
        sched_yield();
    {
        const Locked state;
        state->queues.erase(handle);
        // Its commands run on, and may read what was staged for them.
        if (queue->over < queue->issued)
            state->orphans.push_back({queue, queue->issued});
    }
    if (queue->probe)
        REAL(clReleaseEvent)(queue->probe);
    dropContextReference(call, queue->context);
    return REAL(clReleaseCommandQueue)(handle);
}

cl_int finish(const Call& call, cl_command_queue handle)
{
    const auto queue = share(Locked()->queues, handle);
    if (!queue)
        return REAL(clFinish)(handle);
    const bool isDropped = call.wants(LiveRemedy::DropWait) && owe(*queue, UINT64_MAX);
    return isDropped ? REAL(clFlush)(handle) : finishQueue(call, *queue);
}

bool owe(Queue& queue, uint64_t number)
{
    // Registered this late, it runs before the driver's own handlers.
    [[maybe_unused]] static const int atExit = atexit(payDebts);
    const Locked state;
    if (!tally(doubtAboutWait(*state, queue)))
        return false;
    queue.owed = std::max(queue.owed, std::min(number, queue.issued));
    return true;
}

} // namespace gapline::remedies
