#include "model/import/clock_bounds.h"

#include "model/base/strings.h"
#include "model/import/event_names.h"

namespace gapline {
namespace {

int64_t firstStampOf(const Command& command)
{
    return *std::ranges::find_if(command.ns, [](int64_t ns) { return ns != kNoTime; });
}

bool hasBlocked(const Call& call)
{
    return call.durationNs() > kLeastBlockingNs;
}

/// Goes through the calls in the order of their starts.
class BoundFinder {
public:
    BoundFinder(const Trace& trace, std::vector<QueueBounds>& bounds)
        : m_trace(trace), m_bounds(bounds), m_queues(trace.queues.size()), m_processes(trace.processes.size()),
          m_threads(trace.threads.size())
    {
    }

    void run()
    {
        survey();
        for (Index i = 0; i < m_trace.calls.size(); ++i) {
            const Call& call = m_trace.calls[i];
            if (call.error != 0)
                continue;
            const CallRole role = m_trace.roleOf(call);
            if (role == CallRole::Enqueue)
                takeEnqueue(call);
            else if (role == CallRole::Finish || role == CallRole::WaitForEvents)
                takeWait(i);
        }
        for (ThreadState& thread : m_threads)
            keepLikelyWait(thread);
        for (Index queue = 0; queue < m_queues.size(); ++queue)
            dropDoubtfulReads(queue);
    }

private:
    struct QueueState {
        std::vector<Index> enqueued;
        size_t returnedCount = 0; ///< Of those, the first whose enqueues had returned when a clFinish began.
        int64_t returnedEndNs = kNoTime;
        int64_t readCount = 0; ///< Reads and maps that may or may not have been blocking.
        int64_t longReadCount = 0;
        bool hasKernel = false;
    };
    struct ProcessState {
        std::vector<Index> queues;
        int64_t createdCount = 0; ///< Of queues.
        bool hasOtherEvents = false;
        bool hasUnlinked = false;
        bool hasUnseenWork = false; ///< Since the last wait, there was an enqueue without a timed command.
        Index busiest = kNoIndex;   ///< The queue whose enqueued commands end last.
        int64_t busiestEndNs = kNoTime;
        int64_t othersEndNs = kNoTime;
    };
    struct ThreadState {
        Index lastCommand = kNoIndex;
        std::optional<LikelyWait> likelyWait; ///< For that command. A later wait may still prove to be the one.
    };

    ProcessState& processOf(const Call& call) { return m_processes[m_trace.threads[call.thread].process]; }

    void survey()
    {
        for (Index i = 0; i < m_trace.queues.size(); ++i) {
            m_processes[m_trace.queues[i].process].queues.push_back(i);
            if (m_trace.queues[i].object != kNoIndex)
                m_queueOfObject[m_trace.queues[i].object] = i;
        }
        for (const Command& command : m_trace.commands)
            m_processes[m_trace.queues[command.queue].process].hasUnlinked |= command.call == kNoIndex;
        for (const Call& call : m_trace.calls) {
            const std::string& name = m_trace.nameOf(call);
            processOf(call).createdCount += name.starts_with("clCreateCommandQueue");
            processOf(call).hasOtherEvents |= name == "clCreateUserEvent" || name.starts_with("clCreateEventFrom");
        }
    }

    void takeEnqueue(const Call& call)
    {
        if (contains(m_trace.nameOf(call), "Marker") || contains(m_trace.nameOf(call), "Barrier"))
            return;
        ThreadState& thread = m_threads[call.thread];
        keepLikelyWait(thread);
        thread.lastCommand = kNoIndex;
        if (!call.hasCommand || !m_trace.commands[call.command()].isTimedWork()) {
            processOf(call).hasUnseenWork = true;
            return;
        }
        thread.lastCommand = call.command();
        const Command& command = m_trace.commands[call.command()];
        m_queues[command.queue].enqueued.push_back(call.command());
        m_queues[command.queue].hasKernel |= command.kind() == CommandKind::Kernel;
        noteEnd(processOf(call), command);

        QueueBounds& bounds = m_bounds[command.queue];
        bounds.floors.push_back({firstStampOf(command), call.startNs});
        if (command.has(Queued))
            bounds.queued.push_back({command.ns[Queued], call.endNs});
        if (command.does(effect::WritesHost | effect::Maps))
            takeRead(call, command);
    }

    static void noteEnd(ProcessState& process, const Command& command)
    {
        if (command.queue != process.busiest)
            process.othersEndNs = std::max(process.othersEndNs, std::min(process.busiestEndNs, command.ns[End]));
        if (command.ns[End] > process.busiestEndNs) {
            process.busiest = command.queue;
            process.busiestEndNs = command.ns[End];
        }
    }

    void takeRead(const Call& call, const Command& command)
    {
        if (command.blocking.value_or(false))
            addCeiling(command, call);
        if (command.blocking.has_value())
            return;
        ++m_queues[command.queue].readCount;
        if (hasBlocked(call)) {
            ++m_queues[command.queue].longReadCount;
            m_threads[call.thread].likelyWait = LikelyWait{command.ns[End], {call.startNs, call.endNs}, true};
        }
    }

    void takeWait(Index index)
    {
        const Call& call = m_trace.calls[index];
        const Index finished = m_trace.roleOf(call) == CallRole::Finish ? queueFinishedBy(call) : kNoIndex;
        dropIfWaitedForHere(call);
        if (finished != kNoIndex) {
            takeFinish(call, finished);
        } else if (call.hasWaitList) {
            for (const Wait& wait : m_trace.waitsOf(index)) {
                if (const Index command = m_trace.commandOfEvent(wait.event); command != kNoIndex)
                    addCeiling(m_trace.commands[command], call);
            }
        } else if (call.object() == kNoIndex) {
            takeUnnamedWait(call);
        }
        processOf(call).hasUnseenWork = false;
    }

    /// kNoIndex unless that is certain.
    Index queueFinishedBy(const Call& call)
    {
        if (call.object() != kNoIndex) {
            const auto found = m_queueOfObject.find(call.object());
            return found != m_queueOfObject.end() ? found->second : kNoIndex;
        }
        const ProcessState& process = processOf(call);
        if (process.queues.size() != 1 || process.createdCount > 1 || !m_trace.hasAllCalls)
            return kNoIndex;
        // Where the creations were not recorded there may be more queues, but an idle one does not block.
        const bool hasWaitedForIt = hasBlocked(call) && !process.hasUnseenWork;
        return process.createdCount == 1 || hasWaitedForIt ? process.queues[0] : kNoIndex;
    }

    void takeFinish(const Call& call, Index index)
    {
        QueueState& queue = m_queues[index];
        for (; queue.returnedCount < queue.enqueued.size(); ++queue.returnedCount) {
            const Command& command = m_trace.commands[queue.enqueued[queue.returnedCount]];
            if (m_trace.calls[command.call].endNs > call.startNs)
                break;
            queue.returnedEndNs = std::max(queue.returnedEndNs, command.ns[End]);
        }
        if (queue.returnedEndNs != kNoTime)
            m_bounds[index].ceilings.push_back({queue.returnedEndNs, call.endNs});
    }

    /// Most waits are for the thread's last command. That is assumed only where no other queue can have held it up.
    void takeUnnamedWait(const Call& call)
    {
        ThreadState& thread = m_threads[call.thread];
        const ProcessState& process = processOf(call);
        if (thread.lastCommand == kNoIndex || thread.likelyWait || !hasBlocked(call))
            return;
        if (process.hasOtherEvents || process.hasUnlinked || process.hasUnseenWork)
            return;
        const Command& command = m_trace.commands[thread.lastCommand];
        const int64_t othersEndNs = command.queue == process.busiest ? process.othersEndNs : process.busiestEndNs;
        const bool areOthersOver = othersEndNs <= call.startNs + call.durationNs() / 2;
        if (areOthersOver && !m_trace.queues[command.queue].outOfOrder)
            thread.likelyWait = LikelyWait{command.ns[End], {call.startNs, call.endNs}};
    }

    /// A command that ends inside this wait was not over at the one before.
    void dropIfWaitedForHere(const Call& call)
    {
        std::optional<LikelyWait>& earlier = m_threads[call.thread].likelyWait;
        if (earlier && TimeRange{call.startNs, call.endNs + 1}.holds(earlier->commandEndNs))
            earlier.reset();
    }

    void keepLikelyWait(ThreadState& thread)
    {
        if (thread.likelyWait)
            m_bounds[m_trace.commands[thread.lastCommand].queue].likelyWaits.push_back(*thread.likelyWait);
        thread.likelyWait.reset();
    }

    /// A read that does not block can be slow too, as when the driver pins its memory. So long reads count only where
    /// they are the rule, and where a kernel's launch limits how far they can move the queue.
    void dropDoubtfulReads(Index index)
    {
        const QueueState& queue = m_queues[index];
        const bool areMostLong = 2 * queue.longReadCount > queue.readCount;
        if (!areMostLong || !queue.hasKernel)
            std::erase_if(m_bounds[index].likelyWaits, [](const LikelyWait& wait) { return wait.isOwnCommand; });
    }

    void addCeiling(const Command& command, const Call& wait)
    {
        if (command.isTimedWork())
            m_bounds[command.queue].ceilings.push_back({command.ns[End], wait.endNs});
    }

    const Trace& m_trace;
    std::vector<QueueBounds>& m_bounds;
    std::vector<QueueState> m_queues;
    std::vector<ProcessState> m_processes;
    std::vector<ThreadState> m_threads;
    std::map<Index, Index> m_queueOfObject;
};

/// The commands of one process and type that have no call, and the starts of the calls that have no command.
struct Unlinked {
    std::vector<std::pair<int64_t, Index>> commands; ///< The first timestamp, and the queue.
    std::vector<int64_t> callsNs;
};

std::map<std::pair<Index, CommandType>, Unlinked> groupUnlinked(const Trace& trace)
{
    std::map<std::pair<Index, CommandType>, Unlinked> groups;
    for (const Command& command : trace.commands) {
        if (command.call == kNoIndex && command.isTimedWork())
            groups[{trace.queues[command.queue].process, command.type}].commands.emplace_back(firstStampOf(command),
                                                                                              command.queue);
    }
    std::vector<CommandType> types;
    types.reserve(trace.functions.size());
    for (const Function& function : trace.functions)
        types.push_back(commandTypeOfName(commandTypeOf(function.name)));
    for (const Call& call : trace.calls) {
        if (call.hasCommand || trace.roleOf(call) != CallRole::Enqueue)
            continue;
        const auto group = groups.find({trace.threads[call.thread].process, types[call.function]});
        if (group != groups.end())
            group->second.callsNs.push_back(call.startNs);
    }
    return groups;
}

/// Whichever call made it, the nth command to start did not start before the nth call.
void addCountedFloors(const Trace& trace, ClockBounds& bounds)
{
    for (auto& [key, group] : groupUnlinked(trace)) {
        if (group.commands.size() != group.callsNs.size())
            continue;
        std::ranges::sort(group.commands);
        std::map<Index, size_t> countOfQueue;
        for (size_t i = 0; i < group.commands.size(); ++i) {
            const auto [firstNs, queue] = group.commands[i];
            bounds.queues[queue].floors.push_back({firstNs, group.callsNs[countOfQueue[queue]++]});
            bounds.unlinkedLeadNs = std::max(bounds.unlinkedLeadNs, group.callsNs[i] - firstNs);
        }
    }
}

} // namespace

ClockBounds findClockBounds(const Trace& trace, bool isWhole)
{
    ClockBounds bounds{std::vector<QueueBounds>(trace.queues.size())};
    BoundFinder(trace, bounds.queues).run();
    if (isWhole && trace.hasAllCalls)
        addCountedFloors(trace, bounds);
    return bounds;
}

} // namespace gapline
