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

/// The commands of one queue that held up another thread's, and what each thread's took.
struct Contention : Pattern {
    std::map<Index, int64_t> nsByThread;
    int64_t wholeDeviceNs = 0; ///< What they would take if they filled the device together.
    int64_t behindNs = 0;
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
        found.add({Item::Command, index}, command.runNs());
        addTo(found.nsByThread[threadOf(index)], command.runNs());
        addTo(found.wholeDeviceNs, scaled(command.runNs(), deviceShareOf(m_trace, command)));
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

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    Claims claims;
    for (Index queue = 0; queue < trace.queues.size() && trace.threads.size() > 1; ++queue) {
        if (trace.queues[queue].outOfOrder)
            continue;
        Contention found = QueueWalk(context, queue).found;
        if (found.isRelated || found.count < policy::kLeastRepeats || found.nsByThread.size() <= 1)
            continue;
        std::vector<Index> threads;
        int64_t sideBySideNs = found.wholeDeviceNs;
        for (const auto& [thread, ns] : found.nsByThread) {
            threads.push_back(thread);
            sideBySideNs = std::max(sideBySideNs, ns);
        }
        const double gainedShare = ratio(std::min(found.costNs - sideBySideNs, found.behindNs), found.costNs);
        Pattern pattern;
        for (const auto& [item, runNs] : found.occurrences) {
            pattern.add(item, scaled(runNs, gainedShare));
            pattern.edits.speedUp(item.index, scaled(runNs, gainedShare));
        }
        const Index site = trace.siteOf(trace.commands[pattern.worst().item.index]);
        Claim& claim =
            claims.add(std::move(pattern), site, kQueueEach, std::bind_front(describe, threads, found.behindNs));
        // A GPU's driver may run them in turn all the same, as NVIDIA's does around blocking reads.
        claim.isConclusive = claim.predictsSaving = trace.devices[trace.queues[queue].device].isCpu;
        claim.subject.reset();
    }
    return claims;
}

} // namespace gapline::rules::shared_queue
