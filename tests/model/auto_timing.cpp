#include "tests/model/auto_timing.h"

#include "collector/inject/core/support.h"
#include "collector/inject/tracer/timing_policy.h"
#include "model/analysis/dependencies.h"

#include <deque>

namespace gapline::test {
namespace {

/// The sweeper's intervals.
constexpr int64_t kSweepIntervalNs = 100'000'000;
constexpr size_t kCommandsBetweenSweeps = 1024;
/// No real clock is near its origin.
constexpr int64_t kClockOriginNs = 1'000'000'000;

struct TracedQueue {
    inject::tracer::QueueForecast forecast;
    std::deque<std::pair<Index, inject::tracer::TimingChoice>> pending;
    int64_t sweptNs = 0;
    size_t sinceSweep = 0;
};

} // namespace

Trace timedAutomatically(Trace trace, int64_t costNs)
{
    const auto policy = std::make_unique<inject::tracer::TimingPolicy>();
    const Dependencies dependencies(trace);
    std::vector<TracedQueue> queues(trace.queues.size());
    const auto readUntil = [&](TracedQueue& queue, int64_t ns) {
        for (; !queue.pending.empty(); queue.pending.pop_front()) {
            const auto& [index, choice] = queue.pending.front();
            const Stamps& stamps = trace.commands[index].ns;
            if (stamps[End] > ns)
                break;
            policy->noteRun(
                queue.forecast, choice,
                {kClockOriginNs + stamps[Queued], kClockOriginNs + stamps[Start], kClockOriginNs + stamps[End]});
        }
        queue.sweptNs = ns;
        queue.sinceSweep = 0;
    };

    std::vector<Index> untimed;
    for (const Call& call : trace.calls) {
        if (!call.hasCommand && !call.blocks)
            continue;
        TracedQueue& queue = queues.at(dependencies.queueOf(call));
        queue.forecast.timingCostNs.set(costNs);
        if (call.hasCommand) {
            if (call.startNs - queue.sweptNs >= kSweepIntervalNs || queue.sinceSweep >= kCommandsBetweenSweeps)
                readUntil(queue, call.startNs);
            const Command& command = trace.commands[call.command()];
            const uint64_t code = inject::mix(1, command.name);
            const inject::tracer::TimingChoice choice =
                policy->choose(queue.forecast, {code, inject::mix(code, command.scalarsHash), costNs}, call.startNs);
            if (choice.isReadingDue)
                readUntil(queue, call.startNs);
            queue.sinceSweep += choice.isTimed ? 1 : 0;
            if (choice.isTimed)
                queue.pending.emplace_back(call.command(), choice);
            else
                untimed.push_back(call.command());
        }
        if (call.blocks) {
            readUntil(queue, call.endNs);
            policy->noteWait(queue.forecast, call.startNs, call.endNs, true);
        }
    }
    for (const Index index : untimed) {
        trace.commands[index].ns.fill(kNoTime);
        trace.commands[index].state = CommandState::Untimed;
    }
    return trace;
}

} // namespace gapline::test
