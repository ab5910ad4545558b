#include "model/compare/compiles.h"

#include "model/analysis/object_sites.h"
#include "model/analysis/policy.h"
#include "model/base/strings.h"

#include <set>

namespace gapline {
namespace {

struct Compile {
    TimeRange range;
    Index process = kNoIndex;
};

Index processOf(const Trace& trace, const Call& call)
{
    return trace.threads[call.thread].process;
}

/// The programs that every run would compile, whatever the caches hold.
std::set<Index> findRepeatedPrograms(const Trace& trace, const Trace& other)
{
    std::set<Index> programs;
    std::set<std::tuple<Index, int64_t, TextId>> built;
    for (const Build& build : trace.builds) {
        const Index process = processOf(trace, trace.calls[build.call]);
        if (build.sourceHash && !built.insert({process, *build.sourceHash, build.options}).second)
            programs.insert(build.program);
    }
    // Many variants of a kernel are a habit of the program. They only cancel out if the other run has as many.
    const std::vector<const Build*> later = findLaterBuilds(trace);
    if (std::ssize(later) >= policy::kManyRepeats && later.size() != findLaterBuilds(other).size()) {
        for (const Build* build : later)
            programs.insert(build->program);
    }
    programs.erase(kNoIndex);
    return programs;
}

/// Drivers also compile when they load a program, when they are asked for its binary and when they make a kernel.
bool mayCompile(const Function& function)
{
    return contains(function.name, "Program") || function.name == "clCreateKernel";
}

void addCompilingCalls(const Evidence& evidence, const std::set<Index>& repeated, std::vector<Compile>& compiles)
{
    const Trace& trace = evidence.trace;
    std::set<Index> repeatedCreations;
    for (const Index program : repeated)
        repeatedCreations.insert(trace.objects[program].createdBy);
    for (Index i = 0; i < trace.calls.size(); ++i) {
        const Call& call = trace.calls[i];
        if (call.durationNs() < policy::kCompileNs || !mayCompile(trace.functions[call.function]))
            continue;
        // Another tool's trace may not say what was built. There, what is built in a loop is taken to be built again.
        const bool isRepeat = trace.builds.empty() ? loopAt(evidence.parts, call.startNs) != nullptr
                                                   : repeated.contains(call.object()) || repeatedCreations.contains(i);
        if (!isRepeat)
            compiles.push_back({{call.startNs, call.endNs}, processOf(trace, call)});
    }
}

void addFirstLaunches(const Evidence& evidence, const std::set<Index>& repeated, std::vector<Compile>& compiles)
{
    const Trace& trace = evidence.trace;
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        const bool isRepeat = command.kernel != kNoIndex && repeated.contains(trace.kernels[command.kernel].program);
        if (!evidence.lags.isFirstLaunch(i) || isRepeat)
            continue;
        const auto add = [&](const TimeRange& range) {
            if (range.lengthNs() >= policy::kCompileNs)
                compiles.push_back({range, trace.queues[command.queue].process});
        };
        // Some drivers compile inside the enqueue, and others when the launch is about to start.
        if (command.call != kNoIndex)
            add({trace.calls[command.call].startNs, trace.calls[command.call].endNs});
        if (command.hasRun() && trace.enqueuedNs(command) != kNoTime)
            add({std::max(trace.enqueuedNs(command), evidence.dependencies.readinessOf(i).ns), command.ns[Start]});
    }
}

/// For each process, the thread that enqueues most, or else calls most.
std::map<Index, Index> findMainThreads(const Evidence& evidence)
{
    const Trace& trace = evidence.trace;
    std::vector<int64_t> enqueueCounts(trace.threads.size());
    for (const Call& call : trace.calls)
        enqueueCounts[call.thread] += call.hasCommand;
    const auto weightOf = [&](Index thread) {
        return std::pair(enqueueCounts[thread], evidence.threads.callsOf(thread).size());
    };
    std::map<Index, Index> mainThreads;
    for (Index thread = 0; thread < trace.threads.size(); ++thread) {
        Index& main = mainThreads.try_emplace(trace.threads[thread].process, thread).first->second;
        if (weightOf(thread) > weightOf(main))
            main = thread;
    }
    return mainThreads;
}

/// The pieces of the ranges in which no device ran a timed command.
std::vector<TimeRange> whileDevicesRest(const Evidence& evidence, std::vector<TimeRange> ranges)
{
    ranges = unite(std::move(ranges));
    for (const DeviceActivity& device : evidence.devices) {
        std::vector<TimeRange> pieces;
        for (const TimeRange& range : ranges) {
            pieces.push_back(range.within({.endNs = device.startNs}));
            pieces.push_back(range.within({.startNs = device.endNs}));
            for (const Gap& gap : device.gapsIn(range))
                pieces.push_back(range.within({gap.startNs, gap.endNs}));
        }
        ranges = unite(std::move(pieces));
    }
    return ranges;
}

} // namespace

OneTimeCompiles::OneTimeCompiles(const Evidence& evidence, const Trace& other)
{
    const std::set<Index> repeated = findRepeatedPrograms(evidence.trace, other);
    std::vector<Compile> compiles;
    addCompilingCalls(evidence, repeated, compiles);
    addFirstLaunches(evidence, repeated, compiles);

    const std::map<Index, Index> mainThreads = findMainThreads(evidence);
    for (const Compile& compile : compiles) {
        m_all.push_back(compile.range);
        const auto main = mainThreads.find(compile.process);
        if (main == mainThreads.end())
            continue;
        evidence.threads.walk(main->second, compile.range, [&](const ThreadState& state) {
            if (state.kind != ThreadState::OwnCode)
                m_delays.push_back(state.range);
        });
    }
    m_all = whileDevicesRest(evidence, std::move(m_all));
    m_delays = whileDevicesRest(evidence, std::move(m_delays));
}

int64_t OneTimeCompiles::delayIn(const TimeRange& range) const
{
    int64_t ns = 0;
    for (const TimeRange& delay : m_delays)
        addTo(ns, delay.within(range).lengthNs());
    return ns;
}

int64_t OneTimeCompiles::overlapIn(const TimeRange& range) const
{
    return range.lengthNs() - lengthOutside(range, m_all) - delayIn(range);
}

std::vector<const Build*> findLaterBuilds(const Trace& trace)
{
    const std::map<Index, Index> firstKernels = firstKernelsOf(trace);
    std::set<std::pair<Index, Index>> built; // By process and name.
    std::vector<const Build*> later;
    for (const Build& build : trace.builds) {
        const auto kernel = firstKernels.find(build.program);
        if (kernel == firstKernels.end())
            continue;
        if (!built.insert({processOf(trace, trace.calls[build.call]), kernel->second}).second)
            later.push_back(&build);
    }
    return later;
}

} // namespace gapline
