#include "collector/inject/tracer/pending.h"

#include "collector/inject/tracer/node_pool.h"

#include <mutex>

namespace gapline::inject::tracer {
namespace {

/// How far out of the driver's order a queue's list can be when several threads enqueue.
constexpr int kReorderingTolerance = 64;
constexpr uint32_t kEveryStamp = 0b1111;

constinit std::atomic<uint32_t> g_busyQueueCount{0};

void moveInboxToList(PendingList& list)
{
    Pending* newest = list.inbox.exchange(nullptr, std::memory_order_acquire);
    if (!newest)
        return;
    Pending* newer = nullptr;
    for (Pending* node = newest; node; node = node->previous) {
        node->previous = node->next;
        node->next = newer;
        newer = node;
    }
    newer->previous = list.newest;
    (list.newest ? list.newest->next : list.oldest) = newer;
    list.newest = newest;
}

/// The first node from this one on that is still to be read, pinned. The list must be locked.
Pending* pinFrom(Pending* node)
{
    while (node && node->done)
        node = node->next;
    if (node)
        ++node->readers;
    return node;
}

Pending* pinOldest(PendingList& list)
{
    const std::lock_guard guard(list.lock);
    moveInboxToList(list);
    return pinFrom(list.oldest);
}

/// A timed command that is at least this far from the newest.
Pending* pinBack(PendingList& list, uint32_t count)
{
    const std::lock_guard guard(list.lock);
    moveInboxToList(list);
    Pending* node = list.newest;
    for (; node && (count > 0 || node->done || !node->event || node->isUnmap); count -= count > 0 ? 1 : 0)
        node = node->previous;
    return pinFrom(node);
}

/// The cover's own command, if it is still to be read. One without an event of the program's has only just been added.
Pending* pinOwn(const Cover& cover)
{
    PendingList& list = cover.queue->pending;
    const std::lock_guard guard(list.lock);
    moveInboxToList(list);
    Pending* node = list.newest;
    if (cover.event) {
        // The handle may have gone to another event since, whose node is not this lock's to look at.
        node = cover.event->pending.load(std::memory_order_acquire);
        node = cover.event->id.get() == cover.id ? node : nullptr;
    }
    for (int tries = 0; node && node->id != cover.id; ++tries)
        node = tries < kReorderingTolerance ? node->previous : nullptr;
    return node && !node->done ? pinFrom(node) : nullptr;
}

void readStamps(const Pending& node, wire::StampsRecord& stamps)
{
    for (cl_uint i = 0; i < stamps.raw.size(); ++i) {
        if (callBelow<Function::clGetEventProfilingInfo>(*node.loader, node.event, CL_PROFILING_COMMAND_QUEUED + i,
                                                         sizeof(cl_ulong), &stamps.raw[i], nullptr) == CL_SUCCESS)
            stamps.readMask |= 1U << i;
    }
    if (g_hasDeviceQueue.load(std::memory_order_relaxed) && !node.isUnmap)
        callBelow<Function::clGetEventProfilingInfo>(*node.loader, node.event, CL_PROFILING_COMMAND_COMPLETE,
                                                     sizeof(cl_ulong), &stamps.complete, nullptr);
}

/// Reads commands, and then those that they cover. Nodes stay listed while they are read, so that a second thread whose
/// wait covers them reads them too, and does not return to the program before their stamps are safe.
class Reader {
public:
    Reader(int64_t returnedNs, bool isWrite) : m_returnedNs(returnedNs), m_isWrite(isWrite) {}

    uint32_t readCount() const { return m_readCount; }

    void readCovered(const Cover& cover)
    {
        readOneCover(cover);
        followCovers();
    }

    void readFinished(Queue& queue, bool (*mayAsk)())
    {
        int patience = queue.outOfOrder.get() ? INT32_MAX : queue.shared.get() ? kReorderingTolerance : 1;
        for (Pending* node = pinOldest(queue.pending); node && mayAsk();) {
            const bool isRead = read(*node, false);
            patience -= isRead ? 0 : 1;
            node = leave(queue.pending, node, isRead, patience > 0);
        }
        followCovers();
    }

    /// The id of a late command that is over, or None.
    ObjectId probe(PendingList& list, bool (*mayAsk)())
    {
        for (uint32_t back = 0; mayAsk(); back = 8 + 2 * back) {
            Pending* node = pinBack(list, back);
            if (!node)
                break;
            const cl_int status = statusOf(*node->loader, node->event);
            const ObjectId id = node->id;
            leave(list, node, false, false);
            if (status == CL_COMPLETE)
                return id;
        }
        return ObjectId::None;
    }

private:
    void followCovers()
    {
        while (Cover* cover = m_covers) {
            m_covers = cover->next;
            // Without a wait, an untimed command is passed over and has not been seen to end.
            if (m_returnedNs != 0)
                readOneCover(*cover);
            NodePool<Cover>::give(cover);
        }
    }

    void readOneCover(const Cover& cover)
    {
        PendingList& list = cover.queue->pending;
        if (list.size.load(std::memory_order_relaxed) == 0)
            return;
        int patience = cover.queue->shared.get() ? kReorderingTolerance : 1;
        bool hasOwn = cover.id == kEveryCommand;
        for (Pending* node = cover.enqueuedByNs != 0 ? pinOldest(list) : nullptr; node;) {
            const bool isOwn = node->id == cover.id;
            const bool isCovered = isOwn || (node->id < cover.id && node->enqueuedNs <= cover.enqueuedByNs);
            hasOwn |= isOwn;
            const bool isRead = isCovered && read(*node, true);
            patience -= isRead ? 0 : 1;
            node = leave(list, node, isRead, patience > 0);
        }
        if (Pending* own = hasOwn ? nullptr : pinOwn(cover))
            leave(list, own, read(*own, true), false);
    }

    /// Unpins a node, and pins the next if asked to. The last to leave one that is read releases its event.
    Pending* leave(PendingList& list, Pending* node, bool isRead, bool goesOn)
    {
        std::unique_lock guard(list.lock);
        Pending* next = goesOn ? pinFrom(node->next) : nullptr;
        node->done |= isRead;
        m_readCount += isRead ? 1 : 0;
        while (isRead && node->covers) {
            Cover* cover = std::exchange(node->covers, node->covers->next);
            cover->next = std::exchange(m_covers, cover);
        }
        if (--node->readers != 0 || !node->done)
            return next;

        (node->previous ? node->previous->next : list.oldest) = node->next;
        (node->next ? node->next->previous : list.newest) = node->previous;
        if (Pending* expected = node; node->handle)
            node->handle->pending.compare_exchange_strong(expected, nullptr, std::memory_order_relaxed);
        guard.unlock();
        if (node->event && node->handle)
            node->handle->heldCommand.set(ObjectId::None);
        if (node->event)
            callBelow<Function::clReleaseEvent>(*node->loader, node->event);
        if (list.size.fetch_sub(1, std::memory_order_relaxed) == 1)
            --g_busyQueueCount;
        NodePool<Pending>::give(node);
        return next;
    }

    /// Publishes the command's stamps if it is over.
    bool read(const Pending& node, bool isCovered) const
    {
        if (!node.event)
            return true;
        if (node.isUnmap)
            emit(wire::UnmapQueryRecord{node.id});
        wire::StampsRecord stamps{.command = node.id, .doneByNs = m_returnedNs};
        if (isCovered)
            readStamps(node, stamps);
        if (stamps.readMask != kEveryStamp) {
            if (callBelow<Function::clGetEventInfo>(*node.loader, node.event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                    sizeof stamps.status, &stamps.status, nullptr) != CL_SUCCESS)
                stamps.status = CL_INVALID_EVENT;
            if (stamps.status > CL_COMPLETE) {
                if (node.isUnmap)
                    emit(wire::UnmapQueryRecord{});
                return false;
            }
            stamps.doneByNs = wire::nowNs();
            if (stamps.status == CL_COMPLETE)
                readStamps(node, stamps);
        } else if (m_isWrite) {
            stamps.doneByNs = wire::nowNs();
        }
        if (node.choice.workload && stamps.readMask == kEveryStamp) {
            const auto raw = std::bit_cast<std::array<int64_t, 4>>(stamps.raw);
            g_timingPolicy.noteRun(node.queue->forecast, node.choice, {raw[0], raw[2], raw[3]});
        }
        stamps.writeReturnedNs = m_isWrite ? m_returnedNs : 0;
        emit(stamps);
        return true;
    }

    int64_t m_returnedNs; ///< Zero where no wait has shown anything.
    bool m_isWrite;
    Cover* m_covers = nullptr; ///< Of the commands that were read.
    uint32_t m_readCount = 0;
};

} // namespace

Cover coverOf(Handle* event)
{
    Queue* queue = event ? event->queue.load(std::memory_order_acquire) : nullptr;
    if (!queue || event->kind.get() != ObjectKind::Event)
        return {};
    return {queue, event->id.get(), queue->outOfOrder.get() ? 0 : event->enqueuedNs.get(), event};
}

void addPending(Queue& queue, Pending* node)
{
    if (node->handle)
        node->handle->pending.store(node, std::memory_order_release);
    if (queue.pending.size.fetch_add(1, std::memory_order_relaxed) == 0) {
        queue.pending.busySinceNs.set(node->enqueuedNs);
        queue.pending.unfinishedCount.set(0);
        ++g_busyQueueCount;
    }
    pushChain(queue.pending.inbox, node, node);
}

bool readCovered(const Cover& cover, int64_t returnedNs, bool isWrite)
{
    const KeepErrno keep;
    Reader reader(returnedNs, isWrite);
    if (cover.queue)
        reader.readCovered(cover);
    return reader.readCount() > 0;
}

uint32_t readFinished(Queue& queue, bool (*mayAsk)())
{
    Reader reader(0, false);
    reader.readFinished(queue, mayAsk);
    return reader.readCount();
}

void probeProgress(Queue& queue, bool (*mayAsk)())
{
    const ObjectId id = Reader(0, false).probe(queue.pending, mayAsk);
    queue.pending.overByNs.set(wire::nowNs());
    queue.pending.overThrough.store(id, std::memory_order_release);
}

bool readProbed(Queue& queue)
{
    PendingList& list = queue.pending;
    if (list.overThrough.load(std::memory_order_relaxed) == ObjectId::None || queue.shared.get())
        return false;
    const ObjectId id = list.overThrough.exchange(ObjectId::None, std::memory_order_acquire);
    readCovered({&queue, id, INT64_MAX}, list.overByNs.get());
    list.unfinishedCount.set(list.size.load(std::memory_order_relaxed));
    return true;
}

uint32_t busyQueueCount()
{
    return g_busyQueueCount.load();
}

void forgetPending()
{
    g_busyQueueCount.store(0);
}

} // namespace gapline::inject::tracer
