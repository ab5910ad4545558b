// A read or write that was asked not to block, and lasts as long as its transfer anyway.

#include "model/findings/rule.h"

namespace gapline::rules::async_call_blocks {
namespace {

const Remedy kPinMemory{
    ChangeKind::LocalEdit,
    "Transfer from pinned memory: create a buffer with CL_MEM_ALLOC_HOST_PTR, map it once, and use that pointer.",
    Safety::safeIf("the host waits for the transfer before it touches that memory"),
    {},
    R"(
- data = malloc(size);
+ pinned = clCreateBuffer(ctx,
+     CL_MEM_ALLOC_HOST_PTR, size, ...);
+ data = clEnqueueMapBuffer(q, pinned, ...);)"};

struct Calls : Pattern {
    int64_t allCount = 0;
};

bool isAsyncTransfer(const RuleContext& context, const Command& command)
{
    const bool isLong = command.isMeasuredWork() && command.runNs() >= policy::kWakingNs;
    const bool isAsked = command.call != kNoIndex && command.blocking == false;
    // On a CPU the thread that copies can simply take the caller's core.
    return isLong && isAsked && command.does(effect::ReadsHost | effect::WritesHost) && !context.isOnCpu(command);
}

void describe(FindingWriter& out)
{
    out.setTitle("A non-blocking {} blocks anyway", out.trace.nameOf(out.trace.calls[out.worst()]));
    out.explain("It was asked not to block, yet {} it returned only when its transfer was nearly over, which held the "
                "thread for {} in all.",
                out.times(), out.total());
    out.explain("Drivers do that when they have to copy from or to pageable memory.");
    if (!out.claim.isConclusive)
        out.explain("The thread has little else to do meanwhile, so that alone costs the run little.");
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    std::map<std::pair<Index, Index>, Calls> groups; // By site and function.
    for (const Command& command : trace.commands) {
        if (!isAsyncTransfer(context, command) || !context.coversCall(command.call))
            continue;
        const Call& call = trace.calls[command.call];
        Calls& calls = groups[{call.site, call.function}];
        ++calls.allCount;
        const TimeRange inside = TimeRange{command.ns[Start], command.ns[End]}.within({call.startNs, call.endNs});
        if (!policy::isNearlyAll(inside.lengthNs(), command.runNs()))
            continue;
        calls.add({Item::Call, command.call}, call.durationNs());
        calls.edits.shorten(command.call, call.durationNs() - context.evidence.lags.of(command).warmEnqueueNs);
    }
    Claims claims;
    for (const auto& [key, calls] : groups) {
        if (calls.count < policy::kFewestSamples || !policy::isMost(calls.count, calls.allCount))
            continue;
        claims.add(calls, key.first, kPinMemory, describe).subject = {key.second, 0, 0};
        // Where the thread has nothing else to do meanwhile, it is still worth knowing.
        Claim& note = claims.add(calls, key.first, kPinMemory, describe);
        note.subject = {key.second, 0, 0};
        note.isConclusive = false;
        note.predictsSaving = false;
        for (const Occurrence& occurrence : calls.occurrences)
            note.edits.speedUp(trace.calls[occurrence.item.index].command(), occurrence.costNs);
    }
    return claims;
}

} // namespace gapline::rules::async_call_blocks
