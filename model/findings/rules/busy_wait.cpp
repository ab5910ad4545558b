// A thread keeps a core busy while it waits for a device: in its own code until a callback, or inside the driver.

#include "model/analysis/hidden_waits.h"
#include "model/findings/blame.h"
#include "model/findings/rule.h"

namespace gapline::rules::busy_wait {
namespace {

const Remedy kBlock{
    ChangeKind::Rework,
    "Block until the callback has run, on a semaphore or a condition variable, or wait with clWaitForEvents.",
    Safety::safeIf("the loop does nothing else that the command depends on"),
    {},
    R"(
  clSetEventCallback(..., post, &done);
- while (sem_trywait(&done) != 0) {}
+ sem_wait(&done);)"};
const Remedy kSleep{
    ChangeKind::SparesCore,
    "If cores are scarce, set a callback with clSetEventCallback, and sleep on a semaphore until it has run.",
    Safety::safeIf("the queue is flushed before the thread sleeps")};

struct Waits : Pattern {
    HostTimes times;
    int64_t promptCount = 0; ///< Those that end as soon as their command does.
    int64_t laterNs = 0;     ///< How long the thread runs on after the commands have ended.
    bool sharesCores = false;

    void addWait(const Trace& trace, Index call, const TimeRange& range)
    {
        const Index thread = trace.calls[call].thread;
        add({Item::Call, call}, range.lengthNs());
        stretches.push_back({range, thread});
        times.add(samplesIn(trace, thread, range));
    }

    bool areSpins() const
    {
        const bool areEnough = count >= policy::kLeastRepeats && times.sampleCount >= policy::kManyRepeats;
        return areEnough && policy::isNearlyAll(times.awakeNs(), times.totalNs());
    }

    /// Work that overlaps a command seldom ends with it. A thread that is short of a core sees the end late.
    bool endWithCommands() const
    {
        const bool isHeldUp =
            !policy::isLittle(times.runnableNs, times.totalNs()) && !policy::isSome(laterNs, times.runningNs);
        return isHeldUp || policy::isSome(promptCount, count);
    }

    Claim& claim(const Trace& trace, const Remedy& remedy, Wording wording, Claims& claims)
    {
        costNs = scaled(costNs, ratio(times.runningNs, times.totalNs()));
        return claims.add(*this, trace.calls[worst().item.index].site, remedy, std::move(wording));
    }
};

void addWaitInDriver(const RuleContext& context, Index index, Waits& waits)
{
    const Call& call = context.trace.calls[index];
    const Dependencies& dependencies = context.evidence.dependencies;
    // A CPU driver may run the kernel on the waiting thread, and any driver may copy on it.
    const Readiness work = call.hasCommand ? dependencies.readinessOf(call.command()) : dependencies.workOf(index);
    if (work.command == kNoIndex || context.isOnCpu(context.trace.commands[work.command]))
        return;
    if (const TimeRange wait{call.startNs, std::min(call.endNs, work.ns)}; wait.lengthNs() >= policy::kLateNs)
        waits.addWait(context.trace, index, wait);
}

void addWaitInProgram(const RuleContext& context, Index call, const TimeRange& own, const Command& awaited,
                      Waits& waits)
{
    waits.addWait(context.trace, call, {own.startNs, awaited.overNs()});
    waits.promptCount += endsPromptlyAfter(own, awaited.overNs());
    waits.sharesCores |= context.isOnCpu(awaited);
    addTo(waits.laterNs,
          timesIn(context.trace, context.trace.calls[call].thread, {awaited.overNs(), own.endNs}).runningNs);
}

void describeInProgram(FindingWriter& out)
{
    out.setTitle("A thread keeps a core busy while it waits");
    out.explain("After {}, the thread spun until a callback had run, {}.", out.describeCall(out.worst()), out.times());
    out.explain("That used {} of CPU time, {}.", out.total(),
                out.claim.isConclusive ? "on cores that the device needs too" : "which matters where cores are scarce");
    Blame(out.context.evidence, Blame::Awake, out.claim.stretches).explain(out, "It spends", out.claim.costNs);
}

void describeInDriver(FindingWriter& out)
{
    out.setTitle("The driver keeps a core busy while it waits");
    out.explain("It spins in {} and other waits, {}. That uses {} of CPU time.", out.describeCall(out.worst()),
                out.times(), out.total());
    out.explain("It does not slow this program, but matters where other work needs the core.");
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    Claims claims;
    if (trace.samples.isEmpty())
        return claims;
    const HiddenWaits hiddenWaits(context.evidence);
    std::map<Index, Waits> inProgram; // By site.
    Waits inDriver;
    for (Index thread = 0; thread < trace.threads.size(); ++thread) {
        // A CPU driver's worker runs kernels and then their callbacks, which looks the same.
        if (!drivesDevice(context.evidence, thread))
            continue;
        const std::span<const Index> calls = context.evidence.threads.callsOf(thread);
        for (size_t i = 0; i < calls.size(); ++i) {
            const Call& call = trace.calls[calls[i]];
            if (!context.coversCall(calls[i]))
                continue;
            if (call.blocks)
                addWaitInDriver(context, calls[i], inDriver);
            const TimeRange own{call.endNs, i + 1 < calls.size() ? trace.calls[calls[i + 1]].startNs : call.endNs};
            const Index awaited =
                own.lengthNs() >= policy::kLateNs ? hiddenWaits.soleCallbackIn(thread, own) : kNoIndex;
            if (awaited != kNoIndex)
                addWaitInProgram(context, calls[i], own, trace.commands[awaited], inProgram[call.site]);
        }
    }
    for (auto& [site, waits] : inProgram) {
        if (waits.areSpins() && waits.endWithCommands())
            waits.claim(trace, kBlock, describeInProgram, claims).isConclusive = waits.sharesCores;
    }
    if (inDriver.areSpins())
        inDriver.claim(trace, kSleep, describeInDriver, claims).kind = Claim::Remark;
    return claims;
}

} // namespace gapline::rules::busy_wait
