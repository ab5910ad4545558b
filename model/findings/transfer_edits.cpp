#include "model/findings/transfer_edits.h"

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

Index promptWaitFor(const Inquiry& inquiry, Index command)
{
    constexpr size_t kReach = 8;
    const Trace& trace = inquiry.trace;
    const Index own = trace.commands[command].call;
    if (own == kNoIndex || trace.calls[own].blocks)
        return own;
    const std::span<const Index> later =
        inquiry.evidence.threads.callsFrom(trace.calls[own].thread, trace.calls[own].endNs);
    for (const Index i : later.first(std::min(later.size(), kReach))) {
        if (trace.calls[i].hasCommand)
            break;
        if (trace.calls[i].blocks)
            return inquiry.evidence.dependencies.workOf(i).command == command ? i : kNoIndex;
    }
    return kNoIndex;
}

void addNeedlessTransfer(const Inquiry& inquiry, Index index, Candidate& candidate)
{
    const Trace& trace = inquiry.trace;
    const Command& command = trace.commands[index];
    const Call& call = trace.calls[command.call];
    const Gap* gap = inquiry.evidence.activityOf(command).gapBefore(trace, index);
    int64_t costNs =
        command.hasRun() ? command.runNs() + std::min(inquiry.delayOf(index), gap ? gap->lengthNs() : 0) : 0;
    const Index wait = promptWaitFor(inquiry, index);
    if (wait != kNoIndex && command.hasRun())
        costNs += std::max<int64_t>(0, trace.calls[wait].endNs - command.overNs());
    if (wait != kNoIndex && wait != command.call)
        candidate.change.remove(wait);
    candidate.change.remove(command.call);
    candidate.add({Item::Command, index},
                  call.blocks && command.hasRun() ? costNs : std::max(costNs, call.durationNs()));
}

bool couldHaveRewritten(const Inquiry& inquiry, Index fromCall, Index toCall, int64_t bytes)
{
    constexpr int64_t kFastestBytesPerNs = 50;
    constexpr size_t kMostCalls = 1000;
    const Call& from = inquiry.trace.calls[fromCall];
    const Call& to = inquiry.trace.calls[toCall];
    return from.thread != to.thread || toCall - fromCall > kMostCalls ||
           inquiry.ownCodeNs(to.thread, {from.endNs, to.startNs}) >= bytes / kFastestBytesPerNs;
}

} // namespace gapline
