// A driver that holds a ready command back until a flush that is long in coming.

#include "model/findings/rule.h"

namespace gapline::rules::missing_flush {
namespace {

const Remedy kAddFlush{ChangeKind::LocalEdit,
                       "Call clFlush after the enqueue, before the host goes on with its own work.",
                       Safety::safe("a flush does not wait, and changes no order"),
                       LiveRemedy::AddFlush,
                       R"(
  clEnqueueWriteBuffer(q, ...);
+ clFlush(q);
  work_on_the_host();)",
                       R"(
  kernel(queue, ...)
+ queue.flush()
  work_on_the_host())"};

/// A driver's own thread can be as late as any that is woken.
constexpr int64_t kLeastHeldNs = policy::kClearFactor * policy::kWakingNs;

/// How long the command that ends a gap was held back for want of a flush. Zero if it was not.
int64_t heldTimeOf(const RuleContext& context, const Gap& gap)
{
    const Trace& trace = context.trace;
    const Dependencies& dependencies = context.evidence.dependencies;
    const Command& command = trace.commands[gap.after];
    if (gap.lengthNs() < kLeastHeldNs || command.call == kNoIndex || !command.has(Queued))
        return 0;
    const Call& call = trace.calls[command.call];
    const IdlePiece held = context.evidence.causes.stagesOf(gap).ready;
    if (held.cause != Cause::NotSubmitted || call.blocks)
        return 0;
    const Index flush = dependencies.flushOf(gap.after, held.range.endNs);
    const int64_t flushNs = flush != kNoIndex ? trace.calls[flush].startNs : held.range.endNs;
    const int64_t unflushedNs = held.range.within({call.endNs, flushNs}).lengthNs();
    if (unflushedNs < std::max(kLeastHeldNs, command.ns[Start] - command.ns[Submit]))
        return 0;
    // Some drivers set SUBMIT on a thread of their own when the work before is over, and that thread can be late. Only
    // a flush that is answered at once shows that the driver was waiting for it.
    const bool wasReady = dependencies.readinessOf(gap.after).ns <= call.startNs;
    const bool isAnswered = flush != kNoIndex && policy::isLittle(held.range.endNs - flushNs, unflushedNs);
    return wasReady || isAnswered ? held.range.lengthNs() : 0;
}

void explainFlush(FindingWriter& out, const Command& command, Index index)
{
    const Call& call = out.trace.calls[command.call];
    const Call& flush = out.trace.calls[index];
    int64_t longestNs = 0;
    out.context.evidence.threads.walk(call.thread, {call.endNs, flush.startNs}, [&](const ThreadState& state) {
        if (state.kind == ThreadState::OwnCode)
            longestNs = std::max(longestNs, state.range.lengthNs());
    });
    out.explain("The host spent {} in its own code and never flushed.", formatDuration(longestNs));
    out.explain("The command was submitted only {} after {}{} began.",
                formatDuration(command.ns[Submit] - flush.startNs), flush.hasCommand ? "the blocking " : "",
                out.describeCall(index));
}

void describe(FindingWriter& out)
{
    const Index worst = out.worst();
    const Command& command = out.trace.commands[worst];
    out.setTitle("No flush after {}", out.describeCommand(worst));
    out.explain("The driver held {} back for {} while the device was idle; it then ran for {}.",
                out.describeCommand(worst), formatDuration(command.ns[Submit] - command.ns[Queued]),
                formatDuration(command.runNs()));
    if (const Index flush = out.context.evidence.dependencies.flushOf(worst, command.ns[Submit]); flush != kNoIndex)
        explainFlush(out, command, flush);
    else
        out.explain("No flush was seen in that time.");
    if (out.claim.count > 1)
        out.explain("That is the worst of {}, which left the device idle for {}.", formatCount(out.claim.count),
                    out.total());
}

} // namespace

Claims find(const RuleContext& context)
{
    std::map<Index, Pattern> held; // By site.
    context.forEachGap([&](const Gap& gap, const Item&) {
        const int64_t ns = heldTimeOf(context, gap);
        if (ns == 0)
            return;
        Pattern& pattern = held[context.trace.siteOf(context.trace.commands[gap.after])];
        pattern.add({Item::Command, gap.after}, ns);
        pattern.edits.flush(gap.after);
    });
    Claims claims;
    for (auto& [site, pattern] : held) {
        // Where the trace ends before anything waits for the command, it cannot tell what a flush would gain.
        const bool isAwaited = context.evidence.dependencies.flushOf(pattern.occurrences[0].item.index) != kNoIndex;
        claims.add(std::move(pattern), site, kAddFlush, describe).predictsSaving = isAwaited;
    }
    return claims;
}

} // namespace gapline::rules::missing_flush
