#include "model/query/overview.h"

#include "model/analysis/policy.h"
#include "model/base/text.h"
#include "model/profile/rounds_text.h"
#include "model/profile/verdict_text.h"
#include "model/query/tables.h"
#include "model/report/time_tables.h"
#include "model/timeline/focus.h"
#include "model/timeline/item_text.h"

namespace gapline {
namespace {

constexpr size_t kMostOverviewBars = 50;

void sortBars(Overview::List& list)
{
    std::stable_sort(list.bars.begin(), list.bars.end(), [](const auto& a, const auto& b) { return a.ns > b.ns; });
    list.bars.resize(std::min(list.bars.size(), kMostOverviewBars));
}

/// The events that a resource's time lies in.
EventFinder eventsOfResource(Resource resource, const TimeRange& range)
{
    if (resource == Resource::Host)
        return gapsWith({Cause::HostCode, Cause::HostApi}, "idle while the host works", range);
    if (resource == Resource::Waits)
        return gapsWith({Cause::SyncReturn, Cause::NotSubmitted, Cause::LaunchLatency},
                        "idle for launch and synchronisation", range);
    const CommandKind kind = resource == Resource::Kernels ? CommandKind::Kernel : CommandKind::Transfer;
    return commandsWhere(keyOf(resource), range,
                         [kind](const Profile&, const Command& command) { return command.kind() == kind; });
}

Overview::Bar untimedBar(int64_t ns, const TimeRange& range)
{
    return {.name = "untimed",
            .ns = ns,
            .meaning = "Time that the timed commands do not explain. Any command may have run in it, or none.",
            .events = untimedGaps(range),
            .isUntimed = true};
}

/// A near tie that falls the other way in the loop would only confuse.
bool differsClearly(const Verdict& loop, const Verdict& run)
{
    if (loop.bound == Verdict::Unknown || run.bound == Verdict::Unknown || !loop.gainsNs)
        return false;
    return !policy::isNearlyAll((*loop.gainsNs)[run.resource()], (*loop.gainsNs)[loop.resource()]);
}

} // namespace

Headline headlineOf(const Profile& profile, const Analysis* excerpt)
{
    const Verdict& verdict = profile.shown(excerpt).verdict;
    const VerdictText text = describeVerdict(profile, profile.shown(excerpt), verdict);
    Headline headline{verdict.bound, text.title, text.detail};
    headline.step = text.step;
    for (const Advice& advice : profile.advice()) {
        if (headline.step.kind == NextStep::None)
            headline.step = advice.step;
    }
    if (excerpt || profile.work.isEmpty())
        return headline;
    const int64_t runNs = profile.ledger.within().untracedNs();
    headline.scope =
        fmt::format("{}first command to last: {} of the run", profile.trace.estimatedCount > 0 ? "estimated; " : "",
                    formatShare(verdict.ledger.untracedNs(), runNs));
    if (!profile.service.isEmpty()) {
        headline.scope =
            fmt::format("{}without the wait for work", profile.trace.estimatedCount > 0 ? "estimated; " : "");
        return headline;
    }
    const int64_t beforeNs = profile.ledger.within({.endNs = profile.work.startNs}).untracedNs();
    const int64_t afterNs = profile.ledger.within({.startNs = profile.work.endNs}).untracedNs();
    if (const int64_t hostNs = std::max(beforeNs, afterNs); hostNs > policy::kClearFactor * (runNs - hostNs))
        headline.caveat =
            fmt::format("Most of the run is not covered by this: {} of host time {} command.", formatDuration(hostNs),
                        afterNs > beforeNs ? "after the last" : "before the first");
    if (verdict.basis == Verdict::TracingCouldDecide && !profile.isEstimated() && !profile.trace.isAutoTimed) {
        headline.caveat = "Automatic device timing disturbs it less.";
        headline.step = {NextStep::TimeAutomatically};
    }
    const Part* loop = mainLoopOf(profile);
    if (loop && !policy::isLittle(loop->range.lengthNs(), profile.work.lengthNs()) &&
        differsClearly(profile.verdictOf(*loop), verdict))
        headline.text += fmt::format(" The loop by itself is bound by the {}.", keyOf(profile.verdictOf(*loop).bound));
    return headline;
}

Overview::Overview(const Profile& profile, const Analysis* excerpt, const Job& job)
{
    const Analysis& shown = profile.shown(excerpt);
    const Verdict& verdict = shown.verdict;
    const TimeRange range = shown.range;
    constexpr std::array kMeanings{"The program's own code, and its OpenCL calls.", "Kernels running on a device.",
                                   "Data being copied or mapped.", "Launch and synchronisation overhead."};
    for (size_t i = 0; verdict.gainsNs && i < kResources.size(); ++i) {
        Bar bar{keyOf(kResources[i]), (*verdict.gainsNs)[kResources[i]], i, kMeanings[i],
                eventsOfResource(kResources[i], range)};
        gains.bars.push_back(bar);
        bar.ns = verdict.ledger.nsOf(kResources[i]);
        path.bars.push_back(bar);
    }
    if (const int64_t untimedNs = verdict.ledger.nsOf(PathCause::Untimed); verdict.gainsNs && untimedNs > 0)
        path.bars.push_back(untimedBar(untimedNs, range));
    gains.wholeNs = path.wholeNs = verdict.ledger.untracedNs();
    sortBars(gains);

    parts.wholeNs = profile.ledger.within().untracedNs();
    for (size_t i = 0; i < profile.parts.size(); ++i) {
        const Verdict& own = profile.partVerdicts[i];
        // The length of a round is as traced, and would not agree with the bar's.
        const bool hidesRound = profile.parts[i].kind == Part::Steady && isStretchedByTracing(own.ledger);
        const std::string title =
            hidesRound ? "steady: " + formatCount(profile.parts[i].rounds, nounOfRounds(profile.parts[i]))
                       : titleOf(profile.parts[i]);
        if (isWorthListing(profile, profile.parts[i]))
            parts.bars.push_back(
                {title, own.ledger.untracedNs(), i, describeVerdict(profile, profile, own).sentences()});
    }

    CauseTimes idle;
    for (Index device = 0; device < profile.devices.size(); ++device) {
        const DeviceActivity& activity = profile.devices[device];
        const CauseTimes times = causesIn(profile, device, range, job);
        for (const Cause cause : kCauses)
            addTo(idle[cause], times[cause]);
        addTo(causes.wholeNs, profile.activeNsOf(activity, range));
    }
    for (const Cause cause : kCauses) {
        if (idle[cause] > 0)
            causes.bars.push_back({labelOf(cause), idle[cause], static_cast<size_t>(cause), meaningOf(lookOf(cause)),
                                   gapsWith(cause, range)});
    }
    sortBars(causes);

    const Totals& totals = shown.totals;
    std::map<Index, int64_t> nsByName;
    for (const Ledger::Row& row : verdict.ledger.rows) {
        if (row.cause == PathCause::Kernel || row.cause == PathCause::Transfer)
            nsByName[row.subject] += row.ns;
    }
    for (const bool isKernel : {true, false}) {
        for (const Total& total : isKernel ? totals.kernels : totals.transfers) {
            if (total.timedCount == 0)
                continue;
            const auto isOfName = [name = total.key](const Profile&, const Command& command) {
                return command.name == name;
            };
            work.bars.push_back({total.name, total.estimatedNs(), isKernel,
                                 fmt::format("{}, typically of {}. On the critical path it takes {}.",
                                             formatCount(total.count, "command"), formatDuration(total.medianNs),
                                             formatDuration(nsByName[total.key])),
                                 commandsWhere(total.name, range, isOfName)});
        }
    }
    if (const int64_t untimedNs = profile.allUntimedIn(range); untimedNs > 0)
        work.bars.push_back(untimedBar(untimedNs, range));
    // Commands that run side by side can add up to more than the time.
    int64_t workNs = 0;
    for (const Bar& bar : work.bars)
        addTo(workNs, bar.ns);
    work.wholeNs = std::max(causes.wholeNs, workNs);
    work.isUntraced = causes.isUntraced = !isStretchedByTracing(verdict.ledger);
    sortBars(work);
}

} // namespace gapline
