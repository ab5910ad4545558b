#include "model/findings/shown_items.h"

#include "model/analysis/host_moments.h"
#include "model/analysis/policy.h"

#include <map>

namespace gapline {
namespace {

/// The thread's own code just before a call if that can hold the cost, or else that just after it.
TimeRange codeBeside(const Evidence& evidence, const Call& call, int64_t costNs)
{
    const Trace& trace = evidence.trace;
    const std::span<const Index> earlier = evidence.threads.callsUntil(call.thread, call.startNs);
    const TimeRange before{earlier.empty() ? trace.startNs : trace.calls[earlier.back()].endNs, call.startNs};
    if (policy::isMost(before.lengthNs(), costNs))
        return before;
    const std::span<const Index> later = evidence.threads.callsFrom(call.thread, call.endNs);
    return {call.endNs, later.empty() ? call.endNs : trace.calls[later[0]].startNs};
}

/// Host code is no item, but the gap that it leaves is, and so are its samples.
std::optional<Item> itemForCode(const Evidence& evidence, Index thread, const TimeRange& code)
{
    const int64_t middleNs = code.startNs + code.lengthNs() / 2;
    for (Index device = 0; device < evidence.devices.size(); ++device) {
        const DeviceActivity& activity = evidence.devices[device];
        for (const Gap& gap : activity.gapsIn({middleNs, middleNs + 1})) {
            if (gap.isIdle)
                return Item{Item::Gap, static_cast<Index>(&gap - activity.gaps.data()), device};
        }
    }
    const std::span<const Sample> samples = samplesIn(evidence.trace, thread, code);
    if (samples.empty())
        return std::nullopt;
    const Sample* middle = &samples[samples.size() / 2];
    return Item{Item::Samples, static_cast<Index>(middle - evidence.trace.samples.byThread[thread].data()), thread};
}

/// None unless the cost is usually elsewhere. One release that loses its core says nothing of the pattern.
std::map<Index, Item> usualMainItemsOf(const Trace& trace, const Claim& claim)
{
    std::map<Index, Item> mainItems;
    for (const auto& [call, item] : claim.mainItems)
        mainItems[call] = item;
    const auto isElsewhere = [&](const Occurrence& occurrence) {
        const Index call = occurrence.item.index;
        return mainItems.contains(call) && policy::isLittle(trace.calls[call].durationNs(), occurrence.costNs);
    };
    if (!policy::isSome(std::ranges::count_if(claim.occurrences, isElsewhere), std::ssize(claim.occurrences)))
        mainItems.clear();
    return mainItems;
}

} // namespace

std::vector<Occurrence> shownOccurrencesOf(const Evidence& evidence, Claim& claim)
{
    claim.keepCostliest();
    const std::map<Index, Item> mainItems = usualMainItemsOf(evidence.trace, claim);
    std::vector<Occurrence> shown = claim.occurrences;
    for (auto& [item, costNs] : shown) {
        if (item.kind != Item::Call)
            continue;
        const Call& call = evidence.trace.calls[item.index];
        // The gap that a wait leaves begins inside it.
        if (call.blocks || !policy::isLittle(call.durationNs(), costNs))
            continue;
        if (const auto main = mainItems.find(item.index); main != mainItems.end())
            item = main->second;
        else if (const TimeRange code = codeBeside(evidence, call, costNs); policy::isMost(code.lengthNs(), costNs))
            item = itemForCode(evidence, call.thread, code).value_or(item);
    }
    return shown;
}

} // namespace gapline
