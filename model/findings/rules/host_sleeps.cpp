// The device is idle while the thread that feeds it is asleep: past the end of the device's work, or with none queued.

#include "model/analysis/hidden_waits.h"
#include "model/findings/blame.h"
#include "model/findings/host_stretches.h"
#include "model/findings/rule.h"

namespace gapline::rules::host_sleeps {
namespace {

const Remedy kWaitForEvent{
    ChangeKind::Rework,
    "Remove the sleep, and wait with clWaitForEvents or clFinish, which return when the work is done.",
    Safety::safeIf("the thread sleeps only to let the device finish"),
    {},
    R"(
  clEnqueueNDRangeKernel(..., &event);
- usleep(10000);
+ clWaitForEvents(1, &event);)",
    R"(
  event = kernel(queue, ...)
- time.sleep(0.01)
+ event.wait())"};
const Remedy kSleepLess{
    ChangeKind::Rework,
    "Remove or shorten the sleep. If the thread waits for input or a lock, enqueue the next round before it does.",
    Safety::safeIf("the sleep is not there to pace the program")};
const Remedy kSpeedUpOtherThread{
    ChangeKind::Rework, "Make the other thread's code faster, or let it work a round ahead while the device runs.",
    Safety::safeIf("the next round does not need what that thread computes")};

/// A thread that a callback wakes has done what it should.
void dropWokenStretches(const RuleContext& context, const HiddenWaits& hiddenWaits, StretchGroup& group)
{
    std::erase_if(group.stretches, [&](const HostStretch& stretch) {
        const TimeRange own{context.trace.calls[stretch.callBefore].endNs, stretch.range.endNs};
        return hiddenWaits.in(stretch.thread, own).command != kNoIndex;
    });
}

/// Whether the thread was asleep already when the device finished, in the same stretch of its own code.
bool sleepsPastWork(const Evidence& evidence, const StretchGroup& group)
{
    const Trace& trace = evidence.trace;
    HostTimes whileBusy;
    for (const IdleStretch& stretch : group.stretches) {
        const TimeRange before{trace.calls[stretch.callBefore].endNs, evidence.gap(stretch.gap).startNs};
        if (!before.isEmpty())
            whileBusy.add(samplesIn(trace, stretch.thread, before));
    }
    return policy::isMost(whileBusy.inSleepsNs, whileBusy.totalNs());
}

/// What other threads of the process were doing meanwhile, if they ran for most of that time.
std::optional<HostFunction> findAwaitedFunction(const RuleContext& context, const StretchGroup& group)
{
    const Trace& trace = context.trace;
    const Index sleeper = group.stretches[0].thread;
    Blame blame(context.evidence, Blame::Awake);
    for (Index other = 0; other < trace.threads.size(); ++other) {
        const bool isSibling = other != sleeper && trace.threads[other].process == trace.threads[sleeper].process;
        if (!isSibling || samplesIn(trace, other, {}).empty())
            continue;
        for (const HostStretch& stretch : group.stretches)
            blame.add(other, stretch.range);
    }
    return policy::isMost(blame.times().totalNs(), group.times.sleepingNs) ? blame.mainFunction() : std::nullopt;
}

/// The library function, such as usleep or read, in which the thread is asleep most.
Index sleepingFunctionOf(const Trace& trace, const StretchGroup& group)
{
    std::map<Index, int64_t> nsByFunction{{0, 0}};
    for (const HostStretch& stretch : group.stretches) {
        for (const Sample& sample : samplesIn(trace, stretch.thread, stretch.range)) {
            if (sample.path != kNoIndex)
                addTo(nsByFunction[trace.samples.paths[sample.path].entry], sample.sleepingNs);
        }
    }
    return std::ranges::max_element(nsByFunction, {}, [](const auto& sum) { return sum.second; })->first;
}

/// A slice can be too short to show that the sleeps are a service's waits for work.
bool mayBeService(const Evidence& evidence, const Pattern& sleeps)
{
    return !evidence.trace.pauses.empty() && evidence.service.isEmpty() && sleeps.count <= policy::kLeastRepeats;
}

void describe(bool oversleeps, const std::optional<HostFunction>& awaited, FindingWriter& out)
{
    if (oversleeps)
        out.setTitle("The thread sleeps past the end of the device's work");
    else if (mayBeService(out.context.evidence, out.claim))
        out.setTitle("The thread sleeps, and the slice is too short to tell if it waits for work");
    else
        out.setTitle("The device is idle while the thread sleeps or is blocked");
    explainStretches(out, "the thread slept or was blocked");
    Blame(out.context.evidence, Blame::Asleep, out.claim.stretches).explain(out, "It sleeps for", out.claim.costNs);
    if (awaited)
        out.explain("Meanwhile another thread runs {}.", describeFunction(out.trace, *awaited));
    if (!oversleeps && out.claim.predictsSaving)
        out.addToRemedy("The saving is for no sleep at all.");
}

void claimSleeps(const RuleContext& context, const StretchGroup& group, Pattern sleeps, Claims& claims)
{
    for (size_t i = 0; i < group.stretches.size(); ++i)
        sleeps.edits.shortenSleepAfter(group.stretches[i].callBefore, sleeps.occurrences[i].costNs);
    const std::optional<HostFunction> awaited = findAwaitedFunction(context, group);
    const bool oversleeps = !awaited && sleepsPastWork(context.evidence, group);
    const Remedy* remedy = oversleeps ? &kWaitForEvent : &kSleepLess;
    if (awaited)
        remedy = &kSpeedUpOtherThread;
    Claim& claim = claims.add(std::move(sleeps), group.site(context.evidence), *remedy,
                              std::bind_front(describe, oversleeps, awaited));
    claim.isConclusive = !context.isTransferTest(claim) && (oversleeps || !mayBeService(context.evidence, claim));
    claim.mayBeSetUp = group.areFew();
    claim.subject = {sleepingFunctionOf(context.trace, group), 0, 0};
    // Once or twice, the thread is as likely to wait for a file or a child process, which it cannot do without.
    claim.predictsSaving = oversleeps || (!awaited && !group.areFew());
}

} // namespace

Claims find(const RuleContext& context)
{
    Claims claims;
    if (context.trace.samples.isEmpty())
        return claims;
    const HiddenWaits hiddenWaits(context.evidence);
    for (StretchGroup& group : findStretchGroups(context)) {
        if (group.asleepShare() == 0)
            continue;
        dropWokenStretches(context, hiddenWaits, group);
        Pattern sleeps = group.pattern(group.asleepShare());
        // Anything shorter is the time that it takes to wake a thread.
        const int64_t leastNs = group.areFew() ? policy::kLongGapNs : sleeps.count * policy::kWakingNs;
        if (sleeps.costNs >= leastNs)
            claimSleeps(context, group, std::move(sleeps), claims);
    }
    return claims;
}

} // namespace gapline::rules::host_sleeps
