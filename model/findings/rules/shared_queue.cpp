// Threads with unrelated work that wait behind each other in one in-order queue, on a device that has room for both.

#include "model/findings/device_share.h"
#include "model/findings/rule.h"

#include <deque>

namespace gapline::rules::shared_queue {
namespace {

const Remedy kQueueEach{
    ChangeKind::LocalEdit,
    "Give each thread a queue of its own.",
    Safety::safeIf("each thread has its own kernel objects, its queue starts after the set-up that it "
                   "needs, and no wait of one thread stands for another's commands"),
    {},
    R"(
  void *worker(void *job) {
-   q = shared_queue;
+   q = clCreateCommandQueue(ctx, ...);)",
    R"(
  def worker(job):
-     queue = shared_queue
+     queue = cl.CommandQueue(ctx))"};

/// How the threads of one queue got in each other's way.
struct Contention {
    std::vector<Index> holders; ///< The commands that were still ahead when another thread enqueued one, in order.
    int64_t holdersNs = 0;
    int64_t behindNs = 0; ///< The part of that for which the other thread's command was waiting.
    bool isRelated = false;
};

/// Follows which thread last used each buffer of one queue.
class QueueWalk {
public:
    QueueWalk(const RuleContext& context, Index queue) : m_context(context), m_trace(context.trace)
    {
        for (const Index command : context.evidence.dependencies.commandsOf(queue)) {
            if (m_trace.commands[command].call != kNoIndex)
                take(command);
        }
    }

    Contention found;

private:
    Index threadOf(Index command) const { return m_trace.calls[m_trace.commands[command].call].thread; }

    void take(Index index)
    {
        const Command& command = m_trace.commands[index];
        found.isRelated |= followsOtherThread(index);
        // The commands that are still queued or running when this one is enqueued.
        const int64_t enqueuedNs = m_trace.enqueuedNs(command);
        while (!m_ahead.empty() && m_trace.commands[m_ahead.front()].ns[End] <= enqueuedNs)
            m_ahead.pop_front();
        const bool isBehindOther = m_previous != kNoIndex && threadOf(m_previous) != threadOf(index);
        if (isBehindOther && m_context.coversCommand(index)) {
            // Each is counted once, for the first command of another thread that it holds up.
            for (const Index ahead : std::exchange(m_ahead, {}))
                addHolder(ahead, enqueuedNs);
        }
        m_previous = index;
        if (command.isTimedWork())
            m_ahead.push_back(index);
    }

    void addHolder(Index index, int64_t sinceNs)
    {
        const Command& command = m_trace.commands[index];
        found.holders.push_back(index);
        addTo(found.holdersNs, command.runNs());
        addTo(found.behindNs, command.ns[End] - std::max(command.ns[Start], sinceNs));
    }

    /// Whether it uses what another thread's command, which was not yet over, may write.
    bool followsOtherThread(Index index)
    {
        const Command& command = m_trace.commands[index];
        const std::vector<Index> memory = m_trace.memoryOf(command);
        bool follows = command.isWork() && (memory.empty() || command.reachesUnnamed == true);
        for (const Index buffer : memory) {
            // No kernel writes a read-only buffer, such as a table that all threads use.
            if (command.kind() == CommandKind::Kernel && m_trace.objects[buffer].isReadOnly() &&
                isSettled(buffer, command))
                continue;
            const Index last = std::exchange(m_lastUses.try_emplace(buffer, index).first->second, index);
            follows |= threadOf(last) != threadOf(index) && !isOver(last, command);
        }
        return follows;
    }

    bool isSettled(Index buffer, const Command& command) const
    {
        const auto last = m_lastUses.find(buffer);
        return last == m_lastUses.end() || isOver(last->second, command);
    }

    bool isOver(Index earlier, const Command& later) const
    {
        const Command& command = m_trace.commands[earlier];
        return command.has(End) && command.ns[End] <= m_trace.enqueuedNs(later);
    }

    const RuleContext& m_context;
    const Trace& m_trace;
    std::deque<Index> m_ahead;
    std::map<Index, Index> m_lastUses; ///< By buffer.
    Index m_previous = kNoIndex;
};

std::string nameOfThread(const Thread& thread)
{
    const std::string id = thread.tid ? std::to_string(*thread.tid) : "?";
    return thread.name.empty() ? id : fmt::format("{} ({})", id, thread.name);
}

void describe(const std::vector<Index>& threads, int64_t behindNs, FindingWriter& out)
{
    std::vector<std::string> names;
    names.reserve(threads.size());
    for (const Index thread : threads)
        names.push_back(nameOfThread(out.trace.threads[thread]));
    out.setTitle("{} threads wait behind each other in one queue", threads.size());
    if (std::ssize(names) < policy::kLeastRepeats)
        out.explain("The threads are {}.", fmt::join(names, ", "));
    out.explain("They work on different buffers, but the queue runs its commands one at a time. A thread's command "
                "waited behind another's for {} in all.",
                formatDuration(behindNs));
    out.explain("{} has too few work-groups to fill the device, so there is room for more.",
                out.describeCommand(out.worst()));
    if (!out.claim.isConclusive)
        out.explain("Whether this device runs kernels of different queues side by side is not known.");
}

/// The work of one queue from its first holder to its last. A thread that is late to wake enqueues behind nothing, but
/// it has taken its turn all the same.
struct SharedWork {
    SharedWork(const RuleContext& context, Index queue, const Contention& contention)
    {
        const Trace& trace = context.trace;
        for (const Index i : context.evidence.dependencies.commandsOf(queue)) {
            const Command& command = trace.commands[i];
            if (i < contention.holders.front() || i > contention.holders.back() || !command.isTimedWork() ||
                command.call == kNoIndex)
                continue;
            commands.push_back(i);
            addTo(allNs, command.runNs());
            addTo(nsByThread[trace.calls[command.call].thread], command.runNs());
            addTo(sideBySideNs, scaled(command.runNs(), deviceShareOf(trace, command)));
        }
        for (const auto& [thread, ns] : nsByThread)
            sideBySideNs = std::max(sideBySideNs, ns);
    }

    std::vector<Index> commands;
    std::map<Index, int64_t> nsByThread;
    int64_t allNs = 0;
    int64_t sideBySideNs = 0; ///< The least that the busiest thread and the device's size allow.
};

/// On a CPU, a thread that a command wakes often gets its core only when the next command is over.
void shortenLateReturns(const RuleContext& context, const SharedWork& work, Edits& edits)
{
    const Trace& trace = context.trace;
    const Command& first = trace.commands[work.commands.front()];
    const int64_t endNs = trace.commands[work.commands.back()].ns[End];
    for (const auto& [thread, ns] : work.nsByThread) {
        for (const Index i : context.evidence.threads.callsFrom(thread, first.ns[Start])) {
            const Call& call = trace.calls[i];
            if (call.startNs > endNs)
                break;
            const Readiness over = call.blocks ? context.evidence.dependencies.workOf(i) : Readiness();
            if (over.command != kNoIndex && over.ns < call.endNs)
                edits.shorten(i,
                              context.evidence.activityOf(first).busyIn({std::max(over.ns, call.startNs), call.endNs}));
        }
    }
}

void claimQueue(const RuleContext& context, Index queue, Claims& claims)
{
    const Trace& trace = context.trace;
    const Contention contention = QueueWalk(context, queue).found;
    if (contention.isRelated || std::ssize(contention.holders) < policy::kLeastRepeats)
        return;
    const SharedWork work(context, queue, contention);
    // Threads that seldom meet are not held back by each other.
    if (work.nsByThread.size() <= 1 || !policy::isSome(contention.holdersNs, work.allNs))
        return;
    const double gainedShare = ratio(work.allNs - work.sideBySideNs, work.allNs);
    Pattern pattern;
    for (const Index command : work.commands) {
        const int64_t ns = scaled(trace.commands[command].runNs(), gainedShare);
        pattern.add({Item::Command, command}, ns);
        pattern.edits.speedUp(command, ns);
    }
    const bool isCpu = trace.devices[trace.queues[queue].device].isCpu;
    if (isCpu)
        shortenLateReturns(context, work, pattern.edits);
    std::vector<Index> threads;
    threads.reserve(work.nsByThread.size());
    for (const auto& [thread, ns] : work.nsByThread)
        threads.push_back(thread);
    const Index site = trace.siteOf(trace.commands[pattern.worst().item.index]);
    Claim& claim =
        claims.add(std::move(pattern), site, kQueueEach, std::bind_front(describe, threads, contention.behindNs));
    // A GPU may run them in turn all the same. On an H100, one program gained twofold and another nothing.
    claim.isConclusive = isCpu;
    claim.predictsSaving = isCpu;
    claim.subject.reset();
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    Claims claims;
    for (Index queue = 0; queue < trace.queues.size() && trace.threads.size() > 1; ++queue) {
        if (!trace.queues[queue].outOfOrder)
            claimQueue(context, queue, claims);
    }
    return claims;
}

} // namespace gapline::rules::shared_queue
