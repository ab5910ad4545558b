// A read or write that was asked not to block, and lasts as long as its transfer anyway.

#include "model/findings/inquiry.h"

namespace gapline {
namespace {

constexpr int64_t kLeastTransferNs = 100'000;
constexpr int64_t kLeastCalls = 3;

struct Calls : Candidate {
    int64_t totalCount = 0;
};

} // namespace

void findAsyncCallsThatBlock(Inquiry& inquiry)
{
    const Trace& trace = inquiry.trace;
    std::map<std::pair<Index, Index>, Calls> groups;
    for (const Command& command : trace.commands) {
        // On a CPU the thread that copies can simply take the caller's core.
        if (command.kind() != CommandKind::Transfer || command.blocking.value_or(true) || command.call == kNoIndex ||
            !command.isMeasuredWork() || command.runNs() < kLeastTransferNs ||
            trace.devices[trace.deviceOf(command)].isCpu)
            continue;
        if (!command.does(effect::ReadsHost | effect::WritesHost) || !inquiry.coversCall(command.call))
            continue;
        const Call& call = trace.calls[command.call];
        Calls& calls = groups[{call.site, call.function}];
        ++calls.totalCount;
        const int64_t insideNs =
            TimeRange{command.ns[Start], command.ns[End]}.within({call.startNs, call.endNs}).lengthNs();
        if (ratio(insideNs, command.runNs()) >= 0.8)
            calls.add({Item::Call, command.call}, call.durationNs());
    }
    for (auto& [key, calls] : costliestFirst(std::move(groups))) {
        if (calls.count < kLeastCalls || 2 * calls.count < calls.totalCount)
            continue;
        for (const Occurrence& occurrence : calls.occurrences) {
            const Command& command = trace.commands[trace.calls[occurrence.item.index].command()];
            calls.change.shorten(occurrence.item.index,
                                 occurrence.costNs -
                                     std::min(inquiry.replay.usualFor(command).enqueueNs, kLeastTransferNs / 10));
        }
        calls.site = key.first;
        calls.title = fmt::format("A non-blocking {} blocks anyway", trace.functions[key.second].name);
        calls.explanation = fmt::format("It was asked not to block, yet {} it returned only when its transfer was "
                                        "nearly over, which held the thread for {} "
                                        "in all. Drivers do that when they have to copy from or to pageable memory.",
                                        formatTimes(calls.count), formatDuration(calls.costNs));
        const Remedy remedy{Action::PinForAsync,
                            Safety::safeIf("the host waits for the transfer before it touches that memory")};
        // Where the thread has nothing else to do meanwhile, it is still worth knowing.
        Candidate note = calls;
        if (!inquiry.propose(std::move(calls), remedy)) {
            note.isProblem = false;
            note.change = {};
            note.explanation += " The thread has little else to do meanwhile, so that alone costs the run little.";
            inquiry.propose(std::move(note), remedy, Inquiry::kLargeShare);
        }
    }
}

} // namespace gapline
