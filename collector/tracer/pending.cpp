#include "collector/tracer/pending.h"

#include "collector/tracer/lifecycle.h"

#include <algorithm>
#include <mutex>
#include <utility>

namespace gapline::tracer {
namespace {

constexpr size_t kBatchSize = 32;
constexpr uint32_t kEnqueuesBetweenSweeps = 2048;
constexpr int64_t kNsBetweenSweeps = 100'000'000;
constexpr int64_t kNsPerListedCommand = 20'000; // Keeps sweeps of a long out-of-order list a small share of the run.
constexpr int kReorderingTolerance = 64;
constexpr uint32_t kEveryStamp = 0b1111;

constinit std::atomic<Pending*> g_freeNodes{nullptr};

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

/// One pass over a queue's list. Nodes stay listed while they are read, so that a second thread whose wait covers
/// them reads them too, and does not return to the program before their stamps are safe.
class Sweep {
public:
    Sweep(Queue& queue, ObjectId upTo, const Proof& proof)
        : m_list(queue.pending), m_upTo(queue.shared.get() ? kEveryCommand : upTo), m_proof(proof)
    {
        if (!queue.outOfOrder.get())
            m_patience = queue.shared.get() ? kReorderingTolerance : 1;
    }

    bool run()
    {
        bool any = false;
        do {
            exchangeBatch();
            for (size_t i = 0; i < m_count && m_patience > 0; ++i) {
                m_read[i] = read(*m_batch[i]);
                m_patience -= m_read[i] ? 0 : 1;
                any = true;
            }
        } while (m_count > 0);
        return any;
    }

private:
    /// Gives the last batch back and pins the next, under the lock; then releases finished events, outside it.
    void exchangeBatch()
    {
        const std::array<Pending*, kBatchSize> last = m_batch;
        const size_t lastCount = std::exchange(m_count, 0);
        Pending* finished = nullptr;
        {
            const std::lock_guard guard(m_list.lock);
            if (lastCount == 0)
                moveInboxToList(m_list);
            Pending* node = lastCount ? last[lastCount - 1]->next : m_list.oldest;
            for (; m_patience > 0 && node && node->id <= m_upTo && m_count < kBatchSize; node = node->next) {
                if (!node->done) {
                    ++node->readers;
                    m_batch[m_count++] = node;
                }
            }
            for (size_t i = lastCount; i-- > 0;) {
                node = last[i];
                node->done |= std::exchange(m_read[i], false);
                if (--node->readers == 0 && node->done) {
                    (node->previous ? node->previous->next : m_list.oldest) = node->next;
                    (node->next ? node->next->previous : m_list.newest) = node->previous;
                    node->next = std::exchange(finished, node);
                }
            }
        }
        while (finished)
            release(std::exchange(finished, finished->next));
    }

    void release(Pending* node)
    {
        if (node->handle)
            node->handle->heldCommand.set(ObjectId::None);
        callUnrecorded<Function::clReleaseEvent>(*node->loader, node->event);
        m_list.size.fetch_sub(1, std::memory_order_relaxed);
        recyclePending(node);
    }

    /// A host time by which a wait has shown the command to be over, or 0.
    int64_t provenDoneBy(const Pending& node) const
    {
        if (node.id == m_proof.blockedOn ||
            (node.id <= m_proof.doneUpTo && node.enqueuedNs <= m_proof.enqueuedBeforeNs))
            return m_proof.returnedNs;
        return node.handle ? node.handle->waitReturnedNs.get() : 0;
    }

    static void readStamps(const Pending& node, wire::StampsRecord& stamps)
    {
        for (cl_uint i = 0; i < stamps.raw.size(); ++i) {
            if (callUnrecorded<Function::clGetEventProfilingInfo>(*node.loader, node.event,
                                                                  CL_PROFILING_COMMAND_QUEUED + i, sizeof(cl_ulong),
                                                                  &stamps.raw[i], nullptr) == CL_SUCCESS)
                stamps.readMask |= 1U << i;
        }
    }

    /// Publishes the command's stamps if it is over.
    bool read(const Pending& node) const
    {
        if (node.isUnmap)
            emit(wire::UnmapQueryRecord{node.id});
        const int64_t provenNs = provenDoneBy(node);
        wire::StampsRecord stamps{.command = node.id, .doneByNs = provenNs};
        if (provenNs != 0)
            readStamps(node, stamps);
        if (stamps.readMask != kEveryStamp) {
            if (callUnrecorded<Function::clGetEventInfo>(*node.loader, node.event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                         sizeof stamps.status, &stamps.status, nullptr) != CL_SUCCESS)
                stamps.status = CL_INVALID_EVENT;
            if (stamps.status > CL_COMPLETE)
                return false;
            stamps.doneByNs = wire::nowNs();
            if (stamps.status == CL_COMPLETE)
                readStamps(node, stamps);
        } else if (m_proof.isWrite) {
            stamps.doneByNs = wire::nowNs();
        }
        stamps.writeReturnedNs = m_proof.isWrite ? provenNs : 0;
        emit(stamps);
        return true;
    }

    PendingList& m_list;
    ObjectId m_upTo;
    Proof m_proof;
    int m_patience = INT32_MAX; ///< Unfinished commands to look past.
    size_t m_count = 0;
    std::array<Pending*, kBatchSize> m_batch{};
    std::array<bool, kBatchSize> m_read{};
};

} // namespace

Pending* newPending()
{
    Pending*& spare = t_thread.spareNodes;
    if (!spare)
        spare = g_freeNodes.exchange(nullptr, std::memory_order_acquire);
    if (!spare)
        return makeForever<Pending>();
    return new (std::exchange(spare, spare->next)) Pending;
}

void recyclePending(Pending* node)
{
    pushChain(g_freeNodes, node, node);
}

void returnSpareNodes()
{
    Pending* first = std::exchange(t_thread.spareNodes, nullptr);
    Pending* last = first;
    while (last && last->next)
        last = last->next;
    if (first)
        pushChain(g_freeNodes, first, last);
}

void addPending(Queue& queue, Pending* node)
{
    watchExit();
    if (queue.pending.size.fetch_add(1, std::memory_order_relaxed) == 0) {
        queue.pending.sweepAtSize.set(kEnqueuesBetweenSweeps);
        queue.pending.sweepAtNs.set(node->enqueuedNs + kNsBetweenSweeps);
    }
    pushChain(queue.pending.inbox, node, node);
}

bool isSweepDue(const Queue& queue, int64_t nowNs)
{
    const PendingList& list = queue.pending;
    return list.size.load(std::memory_order_relaxed) >= list.sweepAtSize.get() || nowNs >= list.sweepAtNs.get();
}

bool readFinished(Queue& queue, ObjectId upTo, const Proof& proof)
{
    PendingList& list = queue.pending;
    if (list.size.load(std::memory_order_relaxed) == 0)
        return false;
    const KeepErrno keep;
    const bool any = Sweep(queue, upTo, proof).run();
    if (const uint32_t left = list.size.load(std::memory_order_relaxed); left != 0 && upTo == kEveryCommand) {
        // An out-of-order list is read whole, so it is read less often as it grows.
        const uint32_t rereads = queue.outOfOrder.get() ? left : 0;
        list.sweepAtSize.set(left + std::max(kEnqueuesBetweenSweeps, rereads));
        list.sweepAtNs.set(wire::nowNs() + std::max(kNsBetweenSweeps, rereads * kNsPerListedCommand));
    }
    return any;
}

bool readFinishedElsewhere(const Queue* except, ObjectId upTo)
{
    bool any = false;
    for (Queue* queue = firstQueue(); queue; queue = queue->next) {
        if (queue != except)
            any |= readFinished(*queue, upTo);
    }
    return any;
}

void readAllFinished()
{
    const int64_t startNs = wire::nowNs();
    if (readFinishedElsewhere(nullptr, kEveryCommand))
        emitTracerSpan(wire::TracerWork::ReadStamps, startNs);
}

} // namespace gapline::tracer
