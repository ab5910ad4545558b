// A wait after each command, where the queue would keep the order anyway.

#include "model/findings/rule.h"

namespace gapline::rules::sync_after_each {
namespace {

// Each claim has the safety of its own waits in place of this.
const Safety kByWaits = Safety::required("");
const Remedy kDropWait{ChangeKind::LocalEdit,
                       "Replace the wait with clFlush, and wait only where the host needs results.",
                       kByWaits,
                       LiveRemedy::DropWait,
                       R"(
  for (...) {
    clEnqueueNDRangeKernel(q, ...);
-   clFinish(q);
+   clFlush(q);
  }
+ clFinish(q);)",
                       R"(
  for step in range(n):
      kernel(queue, ...)
-     queue.finish()
+     queue.flush()
+ queue.finish())"};
const Remedy kDropWriteWait{
    ChangeKind::LocalEdit,
    "Replace the wait after the write with clFlush. The queue runs the write before the commands that follow it.",
    kByWaits, LiveRemedy::StageWrite, R"(
  clEnqueueWriteBuffer(q, ...);
- clFinish(q);
+ clFlush(q);
  clEnqueueNDRangeKernel(q, ...);)"};
const Remedy kUnblockWrite{ChangeKind::LocalEdit,
                           "Pass CL_FALSE for blocking_write, and wait once before the host reuses the memory.",
                           kByWaits, LiveRemedy::StageWrite, R"(
- clEnqueueWriteBuffer(q, b, CL_TRUE, ...);
+ clEnqueueWriteBuffer(q, b, CL_FALSE, ...);
  ...
+ clFinish(q); // before data changes)"};

/// Of the waits at one line.
struct Facts {
    WaitVerdict leastSafe; ///< Of those that can go.
    Index lastRequired = kNoIndex;
    WaitReasons requiredFor;
    int64_t requiredCount = 0;
    int64_t awaitedCount = 0; ///< Commands that they cover.
    bool followKernels = true;
    bool comeAfterEach = true;
    bool someMustStay = false; ///< Other than the last of the loop.
};

struct Waits : Pattern {
    Facts facts;
};

/// The gap before the next command, without what the tracer and the driver's profiling add to it.
int64_t bubbleBefore(const RuleContext& context, Index next)
{
    const Evidence& evidence = context.evidence;
    const Trace& trace = context.trace;
    const Command& command = trace.commands[next];
    const Gap* gap = evidence.activityOf(command).gapBefore(trace, next);
    if (!gap || !gap->isIdle)
        return 0;
    // A build, or a compile at the first launch, would not go away with the wait.
    const int64_t untilNs = context.isFirstLaunch(next) ? trace.calls[command.call].startNs : gap->endNs;
    const TimeRange idle = TimeRange{gap->startNs, gap->endNs}.within({.endNs = untilNs});
    int64_t ns = 0;
    evidence.threads.walk(trace.calls[command.call].thread, idle, [&](const ThreadState& state) {
        const FixedCost fixed =
            state.kind == ThreadState::InCall ? fixedCostOf(trace, trace.calls[state.call]) : FixedCost();
        const bool isBuilding =
            state.kind == ThreadState::InCall && trace.roleOf(trace.calls[state.call]) == CallRole::Build;
        if (state.kind != ThreadState::InTracer && !isBuilding)
            ns += std::max<int64_t>(0, state.range.lengthNs() - fixed.insideNs - fixed.aroundNs);
    });
    if (const ProfilingCost* cost = profilingCostOf(trace, command))
        ns -= std::clamp<int64_t>(cost->roundTripNs, 0, scaled(ns, policy::kSaturatedShare));
    return ns + stretchOf(trace, command);
}

void addWait(const RuleContext& context, const WaitVerdict& verdict, const Command& awaited, Waits& waits)
{
    Facts& facts = waits.facts;
    waits.add({Item::Call, verdict.call}, bubbleBefore(context, verdict.next));
    if (context.trace.calls[verdict.call].hasCommand)
        waits.edits.unblock(verdict.call);
    else
        waits.edits.remove(verdict.call);
    // A write's source is safe for as long as either the write or the next wait blocks.
    if (verdict.isForWrite)
        waits.neededWaits.push_back(verdict.nextWait);
    facts.followKernels &= awaited.kind() == CommandKind::Kernel;
    if (waits.count == 1 || verdict.level() > facts.leastSafe.level())
        facts.leastSafe = verdict;
}

/// By site, function and whether they are for writes.
std::map<std::tuple<Index, Index, bool>, Waits> collectWaits(const RuleContext& context)
{
    const Trace& trace = context.trace;
    std::map<std::tuple<Index, Index, bool>, Waits> groups;
    std::vector<int64_t> enqueuedCounts(trace.threads.size()); // Since each thread's last wait.
    Index counted = 0;
    for (const WaitVerdict& verdict : context.waits) {
        for (; counted <= verdict.call; ++counted)
            enqueuedCounts[trace.calls[counted].thread] += trace.calls[counted].hasCommand;
        const Call& call = trace.calls[verdict.call];
        const int64_t awaitedCount = std::exchange(enqueuedCounts[call.thread], 0);
        const Index awaited = context.evidence.dependencies.workOf(verdict.call).command;
        if (awaitedCount == 0 || awaited == kNoIndex || !context.coversCall(verdict.call))
            continue;
        // On NVIDIA such a write is slower if it does not block.
        if (call.hasCommand && context.evidence.isStaged(call.command()))
            continue;
        Waits& waits = groups[{call.site, call.function, verdict.isForWrite}];
        if (verdict.next == kNoIndex) {
            ++waits.facts.requiredCount;
            waits.facts.lastRequired = verdict.call;
            waits.facts.requiredFor.add(verdict.reason);
        } else {
            waits.facts.awaitedCount += awaitedCount;
            addWait(context, verdict, trace.commands[awaited], waits);
        }
    }
    return groups;
}

/// A loop of one kernel that does next to nothing, whose times are read after each wait.
bool measuresLatency(const RuleContext& context, const Waits& waits)
{
    const Trace& trace = context.trace;
    const Index wait = waits.middle().item.index;
    const Part* loop = loopAt(context.evidence.parts, trace.calls[wait].startNs);
    const Command& kernel = trace.commands[context.evidence.dependencies.workOf(wait).command];
    const std::span<const Index> later =
        context.evidence.threads.callsFrom(trace.calls[wait].thread, trace.calls[wait].endNs);
    const auto total = std::ranges::find(context.totals.kernels, kernel.name, &Total::key);
    const bool followsEach = total != context.totals.kernels.end() && policy::isNearlyAll(waits.count, total->count);
    const bool isOnlyCommand = followsEach && loop && loop->key == trace.names[kernel.name];
    const bool isNearlyEmpty = kernel.runNs() < policy::kClearFactor * (waits.costNs / waits.count);
    return isOnlyCommand && isNearlyEmpty && !later.empty() &&
           trace.nameOf(trace.calls[later[0]]) == "clGetEventProfilingInfo";
}

/// Whether a wait at one of the claim's lines comes after all of its own, and has to stay.
bool endsWithRequiredWait(const FindingWriter& out)
{
    const auto indexOf = [](const Occurrence& occurrence) { return occurrence.item.index; };
    const Index last = indexOf(std::ranges::max(out.claim.occurrences, {}, indexOf));
    const auto next = std::ranges::upper_bound(out.context.waits, last, {}, &WaitVerdict::call);
    return std::any_of(next, out.context.waits.end(), [&](const WaitVerdict& verdict) {
        const Call& call = out.trace.calls[verdict.call];
        return call.function == out.trace.calls[last].function && std::ranges::count(out.claim.sites, call.site) > 0 &&
               verdict.next == kNoIndex;
    });
}

/// Of each wait that goes, at all the lines that were joined.
WaitConditions conditionsOfAll(const FindingWriter& out)
{
    WaitConditions conditions;
    for (const Edit& edit : out.claim.edits.all())
        conditions.add(std::ranges::lower_bound(out.context.waits, edit.item, {}, &WaitVerdict::call)->conditions);
    return conditions;
}

void describe(const Facts& facts, FindingWriter& out)
{
    const Call& call = out.trace.calls[out.worst()];
    const std::string& function = out.trace.nameOf(call);
    const char* noun = facts.followKernels ? "kernel" : "command";
    if (call.hasCommand)
        out.setTitle("Blocking writes stall the queue");
    else if (facts.leastSafe.isForWrite)
        out.setTitle("{} after each write", function);
    else if (facts.comeAfterEach)
        out.setTitle("{} after each {}", function, noun);
    else
        out.setTitle("{} after every few {}s", function, noun);
    out.explain("{} drains the queue {}.", function, out.times());
    out.explain("After each wait the device is idle for {}, until the next command starts.", out.each());
    out.explain("That is {} in all, without what tracing adds.", out.total());
    if (!facts.leastSafe.isForWrite)
        out.explain("The waits also keep the host from preparing the next command while the device works.");
    if (!out.claim.isConclusive)
        out.explain("The loop times one nearly empty kernel, so it may be there to measure just this.");

    const WaitConditions conditions = conditionsOfAll(out);
    out.finding.remedy.safety = conditions.safety();
    if (conditions.reasons.has(WaitReason::HoldsMemory))
        out.addToRemedy(kLimitQueuedMemory);
    if (facts.someMustStay)
        out.addCondition(fmt::format("you keep the {} here that {} required ({})",
                                     formatCount(facts.requiredCount, "wait"), facts.requiredCount == 1 ? "is" : "are",
                                     describeAlternatives(facts.requiredFor)));
    else if (endsWithRequiredWait(out))
        out.addToRemedy("Keep one wait after the loop.");
}

const Remedy& remedyFor(const Call& call, bool isForWrite)
{
    if (call.hasCommand)
        return kUnblockWrite;
    return isForWrite ? kDropWriteWait : kDropWait;
}

} // namespace

Claims find(const RuleContext& context)
{
    Claims claims;
    for (auto& [key, waits] : collectWaits(context)) {
        if (waits.count < policy::kLeastRepeats)
            continue;
        Facts facts = waits.facts;
        const Index last = waits.occurrences.back().item.index;
        const Call& call = context.trace.calls[last];
        const bool isOnlyLastRequired = facts.requiredCount == 1 && facts.lastRequired > last;
        facts.someMustStay = facts.requiredCount > 0 && !isOnlyLastRequired;
        facts.comeAfterEach = policy::isMost(waits.count, facts.awaitedCount);
        const bool isBenchmark = measuresLatency(context, waits);
        Claim& claim = claims.add(std::move(waits), call.site, remedyFor(call, facts.leastSafe.isForWrite),
                                  std::bind_front(describe, facts));
        claim.isConclusive = !isBenchmark;
        // The waits of one loop only pay when they all go. A line with waits that must stay has a condition of its own.
        claim.subject = {call.function, static_cast<Index>(facts.leastSafe.reason), 0};
        if (facts.someMustStay)
            claim.subject.reset();
    }
    return claims;
}

} // namespace gapline::rules::sync_after_each
