#include "model/findings/transfer_edits.h"

#include "model/analysis/policy.h"

namespace gapline {

std::vector<std::vector<Index>> commandsByThread(const Trace& trace)
{
    std::vector<std::vector<Index>> commands(trace.threads.size());
    for (Index i = 0; i < trace.commands.size(); ++i) {
        if (const Index call = trace.commands[i].call; call != kNoIndex)
            commands[trace.calls[call].thread].push_back(i);
    }
    return commands;
}

Index promptWaitFor(const RuleContext& context, Index command)
{
    const Trace& trace = context.trace;
    const Index own = trace.commands[command].call;
    if (own == kNoIndex || trace.calls[own].blocks)
        return own;
    const std::span<const Index> later =
        context.evidence.threads.callsFrom(trace.calls[own].thread, trace.calls[own].endNs);
    for (const Index i : later.first(std::min<size_t>(later.size(), policy::kManyRepeats))) {
        if (trace.calls[i].hasCommand)
            break;
        if (trace.calls[i].blocks)
            return context.evidence.dependencies.workOf(i).command == command ? i : kNoIndex;
    }
    return kNoIndex;
}

void addNeedlessTransfer(const RuleContext& context, Index index, Pattern& pattern)
{
    const Trace& trace = context.trace;
    const Command& command = trace.commands[index];
    const Call& call = trace.calls[command.call];
    int64_t costNs = command.hasRun() ? command.runNs() + context.ownDelayOf(index) : 0;
    const Index wait = promptWaitFor(context, index);
    if (wait != kNoIndex && command.hasRun())
        costNs += std::max<int64_t>(0, trace.calls[wait].endNs - command.overNs());
    if (wait != kNoIndex && wait != command.call)
        pattern.edits.remove(wait);
    pattern.edits.remove(command.call);
    pattern.removesTransfers = true;
    pattern.add({Item::Command, index}, call.blocks && command.hasRun() ? costNs : std::max(costNs, call.durationNs()));
}

bool couldHaveRewritten(const RuleContext& context, Index fromCall, Index toCall, int64_t bytes)
{
    const Call& from = context.trace.calls[fromCall];
    const Call& to = context.trace.calls[toCall];
    return from.thread != to.thread || toCall - fromCall > policy::kLongestSearch ||
           context.ownCodeNs(to.thread, {from.endNs, to.startNs}) >= bytes / policy::kFastestBytesPerNs;
}

} // namespace gapline
