#include "model/profile/verdict_text.h"

#include "model/analysis/policy.h"
#include "model/base/text.h"
#include "model/profile/rounds_text.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

std::string shareOf(const Verdict& verdict, int64_t ns)
{
    return formatShare(ns, verdict.ledger.untracedNs());
}

bool isLowerBound(const Profile& profile, const Verdict& verdict, Index device)
{
    const bool hasUntimed =
        ratio(verdict.loads[device].untimedNs, verdict.ledger.untracedNs()) >= policy::kNegligibleShare;
    return hasUntimed || profile.devices[device].abandonedCount > 0;
}

std::string describeLoad(const Profile& profile, const Verdict& verdict)
{
    std::string text =
        fmt::format("The device is {}{} busy", isLowerBound(profile, verdict, verdict.busiest) ? "at least " : "",
                    shareOf(verdict, verdict.loads[verdict.busiest].busyNs));
    if (verdict.ledger.waitingNs > 0)
        text += " in that time";
    if (ratio(verdict.untimedNs(), verdict.ledger.untracedNs()) >= policy::kNegligibleShare)
        text += fmt::format(", and {} of the time is untimed", shareOf(verdict, verdict.untimedNs()));
    return text + '.';
}

std::string describeGains(const Trace& trace, const Verdict& verdict, const ResourceTimes& gainsNs)
{
    std::array order = kResources;
    std::ranges::stable_sort(order, std::greater(), [&](Resource resource) { return gainsNs[resource]; });
    const int64_t wholeNs = verdict.ledger.untracedNs();
    std::vector<std::string> others;
    for (const Resource other : order) {
        // Without the host's calls, idle time cannot be divided between the host and the waits.
        if (trace.calls.empty() && (other == Resource::Host || other == Resource::Waits))
            continue;
        if (other != verdict.resource() && ratio(gainsNs[other], wholeNs) >= policy::kMinorShare)
            others.push_back(fmt::format("the {} {}", keyOf(other), shareOf(verdict, gainsNs[other])));
    }
    std::string whole = formatDuration(wholeNs);
    if (verdict.ledger.waitingNs > 0)
        whole = fmt::format("the {} of work", whole);
    return fmt::format("If the {} took no time, that would save {} of {}{}{}.", keyOf(verdict.resource()),
                       shareOf(verdict, gainsNs[verdict.resource()]), whole,
                       isStretchedByTracing(verdict.ledger) ? " untraced" : "",
                       others.empty() ? "" : fmt::format(" ({})", fmt::join(others, ", ")));
}

int64_t firstLaunchesIn(const Trace& trace, const TimeRange& range, std::span<const Finding> findings)
{
    int64_t ns = 0;
    for (const Finding& finding : findings) {
        if (finding.remedy.kind != ChangeKind::WarmUp)
            continue;
        for (const auto& [item, costNs] : finding.occurrences) {
            if (range.holds(trace.commands[item.index].ns[Start] - 1))
                ns += costNs;
        }
    }
    return ns;
}

bool haveKnownShapes(const Trace& trace)
{
    const auto lacksShape = [](const Command& c) { return c.kind() == CommandKind::Kernel && c.geometry == kNoIndex; };
    return std::ranges::none_of(trace.commands, lacksShape);
}

/// What a reader should know before acting on the verdict, after a space.
std::string remarkOn(const Profile& profile, const Verdict& verdict, int64_t gainNs, std::span<const Finding> findings)
{
    const bool isDevice = verdict.bound == Verdict::Kernels || verdict.bound == Verdict::Transfers;
    if (isDevice && !policy::isSome(gainNs, verdict.loads[verdict.busiest].busyNs)) {
        const bool sharesCores = profile.trace.devices[verdict.busiest].isCpu;
        return std::string(" The host is close behind, so a faster device alone gains little.") +
               (sharesCores ? " This device shares the host's cores, so less host work also speeds up the kernels."
                            : "");
    }
    if (verdict.bound == Verdict::Waits &&
        policy::isMost(firstLaunchesIn(profile.trace, verdict.range, findings), gainNs))
        return " Most of that overhead is in kernels' first launches, and is paid once.";
    const bool isAllKernels = policy::isNearlyAll(verdict.ledger.nsOf(Resource::Kernels), verdict.ledger.untracedNs());
    if (verdict.bound != Verdict::Kernels || !isAllKernels || std::ranges::any_of(findings, &Finding::isProblem))
        return {};
    const auto namesFixForMuch = [&](const Finding& finding) {
        return finding.remedy.kind != ChangeKind::None && policy::isSome(finding.costNs, verdict.ledger.untracedNs());
    };
    // What is taken for a wait for work can be a needless one.
    if (std::ranges::any_of(findings, namesFixForMuch) || verdict.ledger.waitingNs > 0)
        return {};
    if (!haveKnownShapes(profile.trace))
        return " Neither their work sizes nor their code could be examined.";
    return " Nothing worth fixing was found around the kernels. Their own code was not examined.";
}

VerdictText describeWithoutTimes(const Trace& trace)
{
    if (!trace.commands.empty())
        return {"No command has times, so only the host's side is known"};
    const int64_t count = countEnqueues(trace);
    if (count == 0)
        return {"No command reached a device"};
    return {fmt::format("Device time is unknown: the program enqueued {}, but the file has no device records",
                        formatCount(count, "command")),
            "Record it again with the device timeline on."};
}

std::string describeSlowestRank(const Trace& trace)
{
    const std::vector<RankTime> ranks = timeRanks(trace);
    if (ranks.size() <= 1 || ranks[0].deviceNs == 0)
        return {};
    const std::string& host = trace.hosts[ranks[0].host].name;
    return fmt::format(" The slowest of {} ranks is rank {}{}: its commands take {}, against {} for the median rank.",
                       ranks.size(), ranks[0].rank, host.empty() ? "" : " on " + host,
                       formatDuration(ranks[0].deviceNs), formatDuration(ranks[ranks.size() / 2].deviceNs));
}

VerdictText describeBasis(const Profile& profile, const Analysis& analysis, const Verdict& verdict)
{
    const bool hasRequests = verdict.ledger.waitingNs > 0 && verdict.basis != Verdict::NoCommandInRange;
    const std::string bound =
        fmt::format("{} by the {}", hasRequests ? "Requests are bound" : "Bound", keyOf(verdict.bound));
    const bool isKnown = verdict.bound != Verdict::Unknown;
    const std::string untimed = shareOf(verdict, verdict.untimedNs());
    switch (verdict.basis) {
    case Verdict::NoTimes:
        return describeWithoutTimes(profile.trace);
    case Verdict::NoCommandInRange:
        return {isKnown ? bound + ": no command runs in this range" : "No command runs in this range"};
    case Verdict::NoTimedCommandInRange:
        return {fmt::format("No timed command runs in this range, and {} of it is untimed", untimed)};
    case Verdict::TooFewTimed:
        return {isKnown ? bound : "Too few commands were timed to tell what limits this run",
                describeLoad(profile, verdict)};
    case Verdict::NoHostCalls:
        return {"The device is mostly idle, and without the host's calls the trace cannot tell why"};
    case Verdict::UntimedCouldDecide:
        return {"What limits this run is not known",
                fmt::format("The timed commands do not explain {} of it, and that time could decide.", untimed),
                {profile.trace.importedFrom.empty() ? NextStep::TimeAllCommands : NextStep::None}};
    case Verdict::TracingCouldDecide:
        return {"Tracing hides what limits this run",
                fmt::format("The host is the limit while it is traced, but tracing takes at least {} of {}. Untraced, "
                            "the device is at least {} busy, and may be the limit.",
                            formatDuration(verdict.ledger.tracingNs), formatDuration(verdict.ledger.tracedNs()),
                            shareOf(verdict, verdict.loads[verdict.busiest].busyNs))};
    case Verdict::Replayed:
        break;
    }
    const ResourceTimes gainsNs = verdict.gainsNs.value_or(ResourceTimes());
    return {verdict.bound == Verdict::Waits ? bound + " (launch and synchronisation overhead)" : bound,
            describeGains(profile.trace, verdict, gainsNs) + ' ' + describeLoad(profile, verdict) +
                remarkOn(profile, verdict, gainsNs[verdict.resource()], analysis.findings)};
}

} // namespace

VerdictText describeVerdict(const Profile& profile, const Analysis& analysis, const Verdict& verdict)
{
    VerdictText text = describeBasis(profile, analysis, verdict);
    if (&verdict != &profile.verdict)
        return text;
    text.detail += describeSlowestRank(profile.trace);
    if (profile.service.unexplainedBreaks && verdict.bound == Verdict::Host)
        text.title += ", unless it waits for work";
    if (const std::string service = describeService(profile); !service.empty())
        text.detail += (text.detail.empty() ? "" : " ") + service;
    return text;
}

std::string summariseVerdict(const Profile& profile, const Analysis& analysis)
{
    std::string text = describeVerdict(profile, analysis, analysis.verdict).joined();
    const int64_t workNs = analysis.verdict.ledger.untracedNs();
    const int64_t runNs = analysis.ledger.within().untracedNs();
    if (analysis.verdict.gainsNs && profile.service.isEmpty() && !policy::isMost(workNs, runNs))
        text += fmt::format(" That is from the first command to the last, which is only {} of the run.",
                            formatShare(workNs, runNs));
    return text;
}

std::string describeBusyShare(const Profile& profile, Index device)
{
    const DeviceActivity& activity = profile.devices[device];
    if (activity.timedCount == 0)
        return "no timed commands";
    std::string text = shareOf(profile.verdict, profile.verdict.loads[device].busyNs) + " busy";
    if (!profile.service.isEmpty())
        text += " while there is work";
    if (isStretchedByTracing(profile.verdict.ledger))
        text += " untraced";
    const bool isEstimated = activity.estimatedCount > 0;
    if (isEstimated)
        text += " (estimated)";
    if (isLowerBound(profile, profile.verdict, device))
        return "at least " + text;
    return isEstimated ? "about " + text : text;
}

bool isStretchedByTracing(const Ledger& ledger)
{
    return ratio(ledger.tracingNs, ledger.untracedNs()) >= policy::kNegligibleShare;
}

} // namespace gapline
