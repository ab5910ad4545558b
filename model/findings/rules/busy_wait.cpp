// A thread keeps a core busy while it waits for a device: in its own code until a callback, or inside the driver.

#include "model/analysis/hidden_waits.h"
#include "model/findings/blame.h"
#include "model/findings/inquiry.h"

namespace gapline {
namespace {

constexpr int64_t kLeastSpins = 5;
/// A shorter spin costs less than a sleep would.
constexpr int64_t kLeastSpinNs = 500'000;
constexpr int64_t kLeastSpinSamples = 10;
constexpr double kSpinningShare = 0.8;
constexpr int64_t kLeastInDriverNs = 200'000'000;

struct BusyWaits : Candidate {
    std::vector<std::pair<Index, TimeRange>> ranges; ///< With their threads.
    HostTimes times;
    int64_t promptCount = 0; ///< Those that end as soon as their command does.
    int64_t laterNs = 0;     ///< How long the thread runs on after the commands have ended.
    bool sharesCores = false;

    void add(const Trace& trace, Index call, const TimeRange& range, const Command& awaited)
    {
        Candidate::add({Item::Call, call}, range.lengthNs());
        ranges.emplace_back(Index{trace.calls[call].thread}, range);
        for (const Sample& sample : samplesIn(trace, trace.calls[call].thread, range))
            times.add(sample);
        sharesCores |= trace.devices[trace.deviceOf(awaited)].isCpu;
    }
    bool areSpins() const
    {
        return count >= kLeastSpins && times.sampleCount >= kLeastSpinSamples &&
               ratio(times.awakeNs(), times.totalNs()) >= kSpinningShare;
    }
    int64_t cpuNs() const { return scaled(costNs, ratio(times.runningNs, times.totalNs())); }
};

void proposeInProgram(Inquiry& inquiry, BusyWaits waits)
{
    // Work that overlaps a command seldom ends with it. A thread that is short of a core sees the end late.
    const HostTimes& times = waits.times;
    const bool isHeldUp = 10 * times.runnableNs > times.totalNs() && 4 * waits.laterNs < times.runningNs;
    if (!waits.areSpins() || (4 * waits.promptCount < waits.count && !isHeldUp))
        return;
    const Index first = waits.occurrences[0].item.index;
    waits.site = inquiry.trace.calls[first].site;
    waits.title = "A thread keeps a core busy while it waits";
    waits.explanation = fmt::format(
        "After {}, the thread spun until a callback had run, {}. That used {} of CPU time{}.",
        inquiry.describeCall(first), formatTimes(waits.count), formatDuration(waits.cpuNs()),
        waits.sharesCores ? ", on cores that the device needs too" : ", which matters where cores are scarce");
    Blame blame(inquiry.evidence, Blame::Awake);
    for (const auto& [thread, range] : waits.ranges)
        blame.add(thread, range);
    waits.costNs = waits.cpuNs();
    blame.explain(waits, "It spends", waits.costNs);
    waits.isProblem = waits.sharesCores;
    inquiry.propose(std::move(waits),
                    {Action::BlockOnCallback, Safety::safeIf("the loop does nothing else that the command depends on")},
                    Inquiry::kLargeShare);
}

void proposeInDriver(Inquiry& inquiry, BusyWaits waits)
{
    if (!waits.areSpins() || waits.cpuNs() < kLeastInDriverNs || 2 * waits.cpuNs() < inquiry.workNs)
        return;
    const Index longest = waits.worst().item.index;
    waits.site = inquiry.trace.calls[longest].site;
    waits.isProblem = false;
    waits.title = "The driver keeps a core busy while it waits";
    waits.explanation =
        fmt::format("It spins in {} and other waits, {}. That uses {} of CPU time. It does not slow this "
                    "program, but matters where other work needs the core.",
                    inquiry.describeCall(longest), formatTimes(waits.count), formatDuration(waits.cpuNs()));
    // The run would be no shorter without it.
    waits.costNs = 0;
    inquiry.report(std::move(waits),
                   {Action::SleepUntilCallback, Safety::safeIf("the queue is flushed before the thread sleeps")});
}

} // namespace

void findBusyWaits(Inquiry& inquiry)
{
    const Trace& trace = inquiry.trace;
    const Evidence& evidence = inquiry.evidence;
    if (trace.samples.isEmpty())
        return;
    const HiddenWaits hiddenWaits(evidence);
    std::map<Index, BusyWaits> inProgram;
    BusyWaits inDriver;
    for (Index thread = 0; thread < trace.threads.size(); ++thread) {
        // A CPU driver's worker runs kernels and then their callbacks, which looks the same.
        if (!drivesDevice(evidence, thread))
            continue;
        const std::span<const Index> calls = evidence.threads.callsOf(thread);
        for (size_t i = 0; i < calls.size(); ++i) {
            const Call& call = trace.calls[calls[i]];
            if (!inquiry.coversCall(calls[i]))
                continue;
            // A CPU driver may run the kernel on the waiting thread, and any driver may copy on it.
            const Readiness work = !call.blocks      ? Readiness()
                                   : call.hasCommand ? evidence.dependencies.readinessOf(call.command())
                                                     : evidence.dependencies.workOf(calls[i]);
            if (const TimeRange wait{call.startNs, std::min(call.endNs, work.ns)};
                work.command != kNoIndex && wait.lengthNs() >= kLeastSpinNs &&
                !trace.devices[trace.deviceOf(trace.commands[work.command])].isCpu)
                inDriver.add(trace, calls[i], wait, trace.commands[work.command]);

            const TimeRange own{call.endNs, i + 1 < calls.size() ? trace.calls[calls[i + 1]].startNs : call.endNs};
            if (const Index command =
                    own.lengthNs() >= kLeastSpinNs ? hiddenWaits.soleCallbackIn(thread, own) : kNoIndex;
                command != kNoIndex) {
                BusyWaits& waits = inProgram[call.site];
                const int64_t endNs = trace.commands[command].overNs();
                waits.add(trace, calls[i], {own.startNs, endNs}, trace.commands[command]);
                waits.promptCount += endsPromptlyAfter(own, endNs);
                addTo(waits.laterNs, timesIn(trace, thread, {endNs, own.endNs}).runningNs);
            }
        }
    }
    for (auto& [site, waits] : costliestFirst(std::move(inProgram)))
        proposeInProgram(inquiry, std::move(waits));
    proposeInDriver(inquiry, std::move(inDriver));
}

} // namespace gapline
