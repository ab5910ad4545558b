#include "model/analysis/requests.h"

#include "model/analysis/host_moments.h"
#include "model/analysis/policy.h"

#include <functional>
#include <map>
#include <ranges>

namespace gapline {
namespace {

/// A command's place in the program: its site and its name.
using Step = std::pair<Index, Index>;

/// A thread's calls between two of its waits, if they enqueue something.
struct Burst {
    Index thread = kNoIndex;
    std::span<const Index> calls;
    std::optional<TimeRange> waitBefore; ///< Nothing at the thread's start, or for the next at its end.
    std::optional<TimeRange> waitAfter;
};

class RequestCutter {
public:
    RequestCutter(const Trace& trace, const Threads& threads)
        : m_trace(trace), m_threads(threads), m_firstThreads(trace.processes.size(), kNoIndex)
    {
        for (Index thread = 0; thread < trace.threads.size(); ++thread) {
            Index& first = m_firstThreads[trace.threads[thread].process];
            const std::span<const Index> calls = threads.callsOf(thread);
            if (!calls.empty() && (first == kNoIndex || calls[0] < threads.callsOf(first)[0]))
                first = thread;
        }
    }

    void addThread(Index thread, std::vector<WorkWait> waits)
    {
        const std::span<const Index> calls = m_threads.callsOf(thread);
        if (!waits.empty())
            addSkippedWaits(calls, waits);
        size_t first = 0;
        std::optional<TimeRange> before;
        for (const WorkWait& wait : waits) {
            addBurst({thread, calls.subspan(first, wait.position - first), before, wait.range});
            first = wait.position;
            before = wait.range;
        }
        addBurst({thread, calls.subspan(first), before, std::nullopt});
    }

    std::vector<ServiceRequest> requests()
    {
        countEnds();
        std::vector<ServiceRequest> found;
        for (const Burst& burst : m_bursts) {
            const std::optional<ServiceRequest> request = requestOf(burst);
            if (request && !request->range.isEmpty() && !m_trace.overlapsPause(request->range))
                found.push_back(*request);
        }
        std::ranges::stable_sort(found, {}, [](const ServiceRequest& request) { return request.range.startNs; });
        return found;
    }

private:
    bool enqueues(Index call) const { return enqueuesWork(m_trace, m_trace.calls[call]); }
    Step stepOf(Index call) const
    {
        return {m_trace.calls[call].site, m_trace.commands[m_trace.calls[call].command()].name};
    }
    auto enqueuesOf(const Burst& burst) const
    {
        return burst.calls | std::views::filter([this](Index call) { return enqueues(call); });
    }
    Step firstStepOf(const Burst& burst) const { return stepOf(enqueuesOf(burst).front()); }
    Step lastStepOf(const Burst& burst) const { return stepOf(enqueuesOf(burst).back()); }

    /// The way from one of a thread's commands to its next.
    struct Link {
        std::pair<Step, Step> steps;
        bool hasWait = false;
        size_t longestBreak = 0; ///< The position of the call after it.
    };

    void forEachLink(std::span<const Index> calls, std::span<const WorkWait> waits, auto visit) const
    {
        const auto breakNsAt = [&](size_t i) {
            return m_trace.calls[calls[i]].startNs - m_trace.calls[calls[i - 1]].endNs;
        };
        std::optional<Link> link;
        for (size_t i = 0; i < calls.size(); ++i) {
            const bool isAfterWait = !waits.empty() && waits.front().position == i;
            if (isAfterWait)
                waits = waits.subspan(1);
            if (link) {
                link->hasWait |= isAfterWait;
                // The wait for a request's results belongs to that request.
                const bool followsBlock = i > 0 && m_trace.calls[calls[i - 1]].blocks;
                if (followsBlock || breakNsAt(i) > breakNsAt(link->longestBreak))
                    link->longestBreak = i;
            }
            if (!enqueues(calls[i]))
                continue;
            if (link) {
                link->steps.second = stepOf(calls[i]);
                visit(*link);
            }
            link = Link{{stepOf(calls[i]), {}}, false, i + 1};
        }
    }

    /// A request that is there already needs no wait. It starts where the others do, unless an inner loop passes there.
    void addSkippedWaits(std::span<const Index> calls, std::vector<WorkWait>& waits) const
    {
        struct Passes {
            int64_t waitCount = 0;
            int64_t inRowCount = 0; ///< Waits at two passes in a row, which an inner loop does not have.
            bool hasJustWaited = false;
        };
        std::map<std::pair<Step, Step>, Passes> passesByLink;
        forEachLink(calls, waits, [&](const Link& link) {
            Passes& passes = passesByLink[link.steps];
            passes.waitCount += link.hasWait;
            passes.inRowCount += link.hasWait && passes.hasJustWaited;
            passes.hasJustWaited = link.hasWait;
        });
        std::vector<WorkWait> skipped;
        forEachLink(calls, waits, [&](const Link& link) {
            const Passes& passes = passesByLink[link.steps];
            const int64_t ns = m_trace.calls[calls[link.longestBreak - 1]].endNs;
            if (!link.hasWait && policy::isSome(passes.inRowCount, passes.waitCount))
                skipped.push_back({link.longestBreak, {ns, ns}});
        });
        waits.insert(waits.end(), skipped.begin(), skipped.end());
        std::ranges::sort(waits, {}, &WorkWait::position);
    }

    void addBurst(const Burst& burst)
    {
        if (!enqueuesOf(burst).empty())
            m_bursts.push_back(burst);
    }

    /// Learns with which commands requests begin and end.
    void countEnds()
    {
        const auto isWholeThread = [](const Burst& burst) { return !burst.waitBefore && !burst.waitAfter; };
        std::map<Step, int64_t> threadCounts;
        for (const Burst& burst : m_bursts)
            threadCounts[firstStepOf(burst)] += !burst.waitBefore;
        for (const Burst& burst : m_bursts) {
            const bool isOneOfMany = isWholeThread(burst) && threadCounts[firstStepOf(burst)] >= policy::kLeastRepeats;
            m_openers[firstStepOf(burst)] += burst.waitBefore || isOneOfMany;
            m_closers[lastStepOf(burst)] += burst.waitAfter || isOneOfMany;
        }
    }

    /// As opposed to the thread that has set OpenCL up, and has more to do than serve.
    bool isWorker(Index thread) const { return thread != m_firstThreads[m_trace.threads[thread].process]; }

    std::optional<ServiceRequest> requestOf(const Burst& burst)
    {
        const auto opens = [&](Index call) { return enqueues(call) && m_openers[stepOf(call)] > 1; };
        const auto closes = [&](Index call) { return enqueues(call) && m_closers[stepOf(call)] > 1; };
        std::span<const Index> calls = burst.calls;
        const bool startsThread = !burst.waitBefore && isWorker(burst.thread) && opens(enqueuesOf(burst).front());
        const bool endsThread = !burst.waitAfter && isWorker(burst.thread) && closes(enqueuesOf(burst).back());
        const bool isBetweenWaits = burst.waitBefore && burst.waitAfter;
        if (!isBetweenWaits && (std::ranges::none_of(calls, opens) || std::ranges::none_of(calls, closes)))
            return std::nullopt;
        if (!burst.waitBefore && !startsThread)
            calls = {std::ranges::find_if(calls, opens), calls.end()};
        if (!burst.waitAfter && !endsThread)
            calls = untilResults(calls, std::find_if(calls.rbegin(), calls.rend(), closes).base());
        const auto firstEnqueue = std::ranges::find_if(calls, [this](Index call) { return enqueues(call); });
        if (firstEnqueue == calls.end())
            return std::nullopt;

        ServiceRequest request{{m_trace.calls[calls.front()].startNs, m_trace.calls[calls.back()].endNs},
                               burst.thread,
                               *firstEnqueue,
                               calls.back(),
                               burst.waitBefore.value_or(TimeRange{0, 0})};
        if (burst.waitBefore)
            request.range.startNs = burst.waitBefore->endNs;
        if (burst.waitAfter)
            request.range.endNs = burst.waitAfter->startNs;
        widenBySamples(request, startsThread, endsThread);
        for (const Index call : calls) {
            if (enqueues(call))
                request.range.endNs =
                    std::max(request.range.endNs, m_trace.commands[m_trace.calls[call].command()].overNs());
        }
        request.range = request.range.within({m_trace.startNs, m_trace.endNs});
        return request;
    }

    /// The calls before `end`, and on to the wait for their commands if one comes before any other command.
    std::span<const Index> untilResults(std::span<const Index> calls, std::span<const Index>::iterator end) const
    {
        if (end == calls.begin() || m_trace.calls[*std::prev(end)].blocks)
            return {calls.begin(), end};
        const auto next =
            std::find_if(end, calls.end(), [&](Index i) { return m_trace.calls[i].blocks || enqueues(i); });
        const bool isWait = next != calls.end() && !enqueues(*next);
        return {calls.begin(), isWait ? std::next(next) : end};
    }

    /// Over what a worker thread is seen to do before its first call, or after its last.
    void widenBySamples(ServiceRequest& request, bool startsThread, bool endsThread) const
    {
        const TimeRange calls = request.range;
        if (startsThread) {
            const auto before = samplesIn(m_trace, request.thread, {.endNs = calls.startNs}) | std::views::reverse;
            for (const Sample& sample : before | std::views::take_while(std::not_fn(&Sample::isAsleep)))
                request.range.startNs = sample.timeNs;
        }
        if (endsThread) {
            const auto after = samplesIn(m_trace, request.thread, {.startNs = calls.endNs});
            for (const Sample& sample : after | std::views::take_while(std::not_fn(&Sample::isAsleep)))
                request.range.endNs = sample.timeNs + 1;
        }
    }

    const Trace& m_trace;
    const Threads& m_threads;
    std::vector<Index> m_firstThreads; ///< By process.
    std::vector<Burst> m_bursts;
    std::map<Step, int64_t> m_openers;
    std::map<Step, int64_t> m_closers;
};

} // namespace

std::vector<ServiceRequest> cutIntoRequests(const Trace& trace, const Threads& threads, const Bystanders& bystanders,
                                            const WorkWaits& waits)
{
    RequestCutter cutter(trace, threads);
    for (Index thread = 0; thread < trace.threads.size(); ++thread) {
        if (!bystanders.hasThread(thread))
            cutter.addThread(thread, waits.byThread[thread]);
    }
    return cutter.requests();
}

} // namespace gapline
