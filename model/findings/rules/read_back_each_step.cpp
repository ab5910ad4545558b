// A small read or map that drains the queue in every round.

#include "model/findings/rule.h"
#include "model/findings/transfer_edits.h"

namespace gapline::rules::read_back_each_step {
namespace {

const Remedy kReadLessOften{ChangeKind::MayNotFit,
                            "Read the value less often or one round late, or make the decision on the device. The "
                            "saving is for a read that is rare.",
                            Safety::safeIf("the next round can start without that value"),
                            {},
                            R"(
  clEnqueueNDRangeKernel(q, ...);
- clEnqueueReadBuffer(q, result, ...);
+ if (step % 16 == 0)
+   clEnqueueReadBuffer(q, result, ...);)",
                            R"(
- if error.get() < limit:
+ if step % 16 == 0 and error.get() < limit:
      break)"};

bool readsScalars(const Command& command)
{
    const bool copiesToHost = command.does(effect::Copies) && command.target == kNoIndex;
    const bool reads = command.does(effect::WritesHost | effect::Maps) || copiesToHost;
    return reads && command.bytes > 0 && command.bytes <= policy::kScalarBytes;
}

void addRead(const RuleContext& context, Index read, Index next, Pattern& pattern)
{
    addNeedlessTransfer(context, read, pattern);
    if (const Command& following = context.trace.commands[next]; following.does(effect::Unmaps))
        pattern.edits.remove(following.call);
    // The next launch finds the device idle.
    if (!context.isFirstLaunch(next))
        pattern.addToLast(context.delayOf(next));
}

void describe(FindingWriter& out)
{
    const Command& command = out.trace.commands[out.worst()];
    const bool isOne = out.claim.joinedCount == 1;
    if (isOne)
        out.setTitle("A {} of {} drains the queue in every round", traitsOf(command.type).noun,
                     formatBytes(command.bytes));
    else
        out.setTitle("Small reads at {} places drain the queue in every round", out.claim.joinedCount);
    out.explain("The host waits for {} {}, and enqueues nothing until it has the value.", isOne ? "it" : "one",
                out.times());
    out.explain("Each time, the transfer and the gaps around it take {}.", out.each());
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    std::map<Index, Pattern> reads; // By site.
    for (const std::vector<Index>& commands : commandsByThread(trace)) {
        Index lastKernel = kNoIndex;
        std::map<Index, Index> countedAfter; // By site: each line that reads counts once after a kernel.
        for (size_t at = 0; at + 1 < commands.size(); ++at) {
            const Index i = commands[at];
            const Command& command = trace.commands[i];
            if (command.kind() == CommandKind::Kernel)
                lastKernel = i;
            if (lastKernel == kNoIndex || !readsScalars(command) || promptWaitFor(context, i) == kNoIndex)
                continue;
            // What the other device loses by this wait is not the read's cost.
            if (trace.deviceOf(trace.commands[commands[at + 1]]) != trace.deviceOf(command))
                continue;
            Index& counted = countedAfter.try_emplace(trace.siteOf(command), kNoIndex).first->second;
            if (std::exchange(counted, lastKernel) != lastKernel && context.coversCommand(i))
                addRead(context, i, commands[at + 1], reads[trace.siteOf(command)]);
        }
    }
    Claims claims;
    for (auto& [site, pattern] : reads) {
        if (pattern.count >= policy::kManyRepeats)
            claims.add(std::move(pattern), site, kReadLessOften, describe);
    }
    return claims;
}

} // namespace gapline::rules::read_back_each_step
