#pragma once

#include "model/analysis/totals.h"
#include "model/analysis/wait_verdict.h"
#include "model/findings/claim.h"

namespace gapline {

/// All that a rule is given: the evidence, the range to look at, and questions that several rules ask.
struct RuleContext {
    /// Whether a call, or a command, starts in the range. A rule leaves the others alone.
    bool coversCall(Index call) const { return scope.holds(trace.calls[call].startNs); }
    bool coversCommand(Index command) const { return scope.holds(momentOf(trace, trace.commands[command])); }

    /// Visits the idle gaps that end in the range, each with its item.
    template <class Visit>
    void forEachGap(Visit visit) const
    {
        for (Index device = 0; device < evidence.devices.size(); ++device) {
            const DeviceActivity& activity = evidence.devices[device];
            for (const Gap& gap : activity.gapsIn(scope)) {
                if (gap.isIdle && gap.endNs <= scope.endNs)
                    visit(gap, Item{Item::Gap, static_cast<Index>(&gap - activity.gaps.data()), device});
            }
        }
    }

    int64_t ownNs(Index call) const { return untracedNsOf(trace, trace.calls[call]); }
    /// What a thread spent in its own code in a range.
    int64_t ownCodeNs(Index thread, const TimeRange& range) const;
    /// How long the device idled between the moment that a command could have run and its start.
    int64_t delayOf(Index command) const;
    /// The part of that which is the command's own, and not that of one before it in the queue.
    int64_t ownDelayOf(Index command) const;
    bool isFirstLaunch(Index command) const { return evidence.lags.isFirstLaunch(command); }
    bool isOnCpu(const Command& command) const { return trace.devices[trace.deviceOf(command)].isCpu; }

    /// Whether these commands, or those that end these gaps, move one range again and again with no kernel to use it.
    /// Such a loop measures the transfer, which is then no fault.
    bool isTransferTest(const Pattern& pattern) const;

    const Evidence& evidence;
    const TimeRange scope;
    const Totals& totals;                     ///< Of the scope.
    const std::span<const WaitVerdict> waits; ///< Of the whole run.
    const Trace& trace = evidence.trace;
};

bool isFromSource(const Trace& trace, Index program);

/// When an item happened, for telling its part.
int64_t momentOf(const Evidence& evidence, const Item& item);

/// The command that an item is, or that ends its gap.
const Command& commandOf(const Evidence& evidence, const Item& item);

} // namespace gapline
