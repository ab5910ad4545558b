// Commands that were submitted to an idle device, and still took long to start.

#include "model/findings/rule.h"

namespace gapline::rules::launch_latency {
namespace {

const Remedy kFreeCores{ChangeKind::Rework,
                        "The device shares the host's cores: leave it some, and look for other load on the machine.",
                        Safety::safe("")};
const Remedy kFindOtherUsers{
    ChangeKind::Rework,
    "Look for other users of the device, such as a display, for power saving, and for memory that the driver has to "
    "allocate or move first. Enqueue more at a time, to pay it less often.",
    Safety::safe("")};

struct Launches : Pattern {
    int64_t allCount = 0;
};

/// A first launch that is late enough to have been compiled shows nothing about the device.
int64_t latencyOf(const RuleContext& context, const Gap& gap)
{
    if (gap.lengthNs() < policy::kLateNs)
        return 0;
    const IdlePiece submitted = context.evidence.causes.stagesOf(gap).submitted;
    const int64_t ns = submitted.cause == Cause::LaunchLatency ? submitted.range.lengthNs() : 0;
    return context.isFirstLaunch(gap.after) && ns >= policy::kCompileNs ? 0 : ns;
}

void describe(FindingWriter& out)
{
    out.setTitle("The idle device is late to start {}", out.describeCommand(out.worst()));
    out.explain("The command was submitted to an idle device, and then waited {} to start; it ran for {}.",
                formatDuration(out.claim.worst().costNs), formatDuration(out.trace.commands[out.worst()].runNs()));
    if (out.claim.count > 1)
        out.explain("That is the worst of {}, which cost {} in all.", formatCount(out.claim.count), out.total());
    out.explain("The time passed in the driver or the device, so a flush would not fix it.");
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    std::map<std::pair<Index, Index>, Launches> groups; // By site and name.
    context.forEachGap([&](const Gap& gap, const Item&) {
        const Command& command = trace.commands[gap.after];
        Launches& launches = groups[{trace.siteOf(command), command.name}];
        ++launches.allCount;
        if (const int64_t ns = latencyOf(context, gap); ns >= policy::kLateNs) {
            launches.add({Item::Command, gap.after}, ns);
            launches.edits.hasten(gap.after, ns);
        }
    });
    Claims claims;
    for (auto& [key, launches] : groups) {
        if (launches.count == 0)
            continue;
        // On a CPU, the odd late start only shows that the system ran something else.
        const bool isCpu = context.isOnCpu(trace.commands[launches.worst().item.index]);
        const bool isHabit =
            launches.count >= policy::kLeastRepeats && policy::isMost(launches.count, launches.allCount);
        if (!isCpu || isHabit)
            claims.add(std::move(launches), key.first, isCpu ? kFreeCores : kFindOtherUsers, describe).predictsSaving =
                false;
    }
    return claims;
}

} // namespace gapline::rules::launch_latency
