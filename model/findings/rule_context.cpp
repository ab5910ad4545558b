#include "model/findings/rule_context.h"

namespace gapline {

int64_t RuleContext::ownCodeNs(Index thread, const TimeRange& range) const
{
    int64_t ns = 0;
    evidence.threads.walk(thread, range, [&](const ThreadState& state) {
        if (state.kind == ThreadState::OwnCode)
            ns += state.range.lengthNs();
    });
    return ns;
}

int64_t RuleContext::delayOf(Index index) const
{
    const Command& command = trace.commands[index];
    const Readiness& ready = evidence.dependencies.readinessOf(index);
    if (!command.isTimedWork() || !ready.isKnown)
        return 0;
    const int64_t fromNs = trace.askedNs(command);
    const DeviceActivity& activity = evidence.activityOf(command);
    // The active period only begins when the first command is queued.
    const int64_t beforeActiveNs = std::max<int64_t>(0, activity.startNs - fromNs);
    return beforeActiveNs + activity.idleIn({std::max(fromNs, ready.ns), command.ns[Start]});
}

int64_t RuleContext::ownDelayOf(Index command) const
{
    const Gap* gap = evidence.activityOf(trace.commands[command]).gapBefore(trace, command);
    return gap ? std::min(delayOf(command), gap->lengthNs()) : 0;
}

bool isFromSource(const Trace& trace, Index program)
{
    const Index creation = program != kNoIndex ? trace.objects[program].createdBy : kNoIndex;
    return creation != kNoIndex && trace.nameOf(trace.calls[creation]) == "clCreateProgramWithSource";
}

bool RuleContext::isTransferTest(const Pattern& pattern) const
{
    const Part* loop = loopAt(evidence.parts, momentOf(evidence, pattern.middle().item));
    if (!loop || loop->hasKernels)
        return false;
    const auto rangeOf = [&](const Occurrence& occurrence) {
        const Command& command = commandOf(evidence, occurrence.item);
        return std::tuple(command.source, command.target, command.offset);
    };
    return std::ranges::adjacent_find(pattern.occurrences, std::not_equal_to(), rangeOf) == pattern.occurrences.end();
}

int64_t momentOf(const Evidence& evidence, const Item& item)
{
    if (item.kind == Item::Command && evidence.trace.commands[item.index].has(Start))
        return evidence.trace.commands[item.index].ns[Start];
    const TimeRange extent = evidence.extentOf(item);
    return extent.startNs + extent.lengthNs() / 2;
}

const Command& commandOf(const Evidence& evidence, const Item& item)
{
    return evidence.trace.commands[item.kind == Item::Gap ? evidence.gap(item).after : item.index];
}

} // namespace gapline
