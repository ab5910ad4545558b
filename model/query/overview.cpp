#include "model/query/overview.h"

#include "model/base/statistics.h"
#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/query/tables.h"
#include "model/timeline/focus.h"

#include <cstring>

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
    return commandsWhere(labelOf(resource), range,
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

} // namespace

const char* labelOf(Resource resource)
{
    return keyOf(static_cast<Verdict::Bound>(static_cast<size_t>(resource) + 1));
}

const char* meaningOf(Cause cause)
{
    constexpr std::array kMeanings{"The next command waits for an event.",
                                   "The next command is queued, but the driver has not submitted it.",
                                   "The next command is submitted, but has not started.",
                                   "The work is over, but the wait for it has not returned.",
                                   "The thread that enqueues the next command is in an OpenCL call.",
                                   "The thread that enqueues the next command runs its own code, or sleeps.",
                                   "Gapline is at work on the thread that enqueues the next command.",
                                   "The trace does not say why."};
    return kMeanings[static_cast<size_t>(cause)];
}

Headline headlineOf(const Profile& profile, const Excerpt* excerpt)
{
    const Verdict& verdict = excerpt ? excerpt->verdict : profile.verdict;
    Headline headline{verdict.bound, std::string(before(verdict.text, ". ")), std::string(after(verdict.text, ". "))};
    if (headline.title.ends_with('.'))
        headline.title.pop_back();
    if (excerpt)
        return headline;
    // The scope has a place of its own.
    if (const size_t at = headline.text.find(" That is from the first command"); at != std::string::npos)
        headline.text.erase(at, headline.text.find(" of the run.", at) + std::strlen(" of the run.") - at);
    if (const int64_t workNs = profile.unpausedNs(profile.work); workNs > 0)
        headline.scope = fmt::format("first command to last: {} of the run", formatShare(workNs, profile.runNs()));
    if (profile.trace.estimatedCount > 0)
        headline.scope = "estimated; " + headline.scope;
    for (const Part& part : profile.work.isEmpty() ? std::span<const Part>() : profile.parts) {
        const int64_t hostNs = profile.unpausedNs(part.range) - profile.unpausedNs(part.range.within(profile.work));
        if (3 * hostNs > 2 * profile.runNs())
            headline.caveat =
                fmt::format("Most of the run is not covered by this: {} of host time {} command.",
                            formatDuration(hostNs), part.kind == Part::Tail ? "after the last" : "before the first");
    }
    if (verdict.bound == Verdict::Unknown && verdict.gainsNs && !profile.isEstimated())
        headline.caveat = "First record it again with automatic device timing: use Launch, or gapline profile.";
    const Part* loop = mainLoopOf(profile);
    if (loop && ratio(loop->range.lengthNs(), profile.work.lengthNs()) >= 0.1) {
        const Verdict& own = profile.partVerdicts[static_cast<size_t>(loop - profile.parts.data())];
        // A near tie that falls the other way in the loop would only confuse.
        if (own.bound != Verdict::Unknown && verdict.bound != Verdict::Unknown && own.gainsNs &&
            2 * (*own.gainsNs)[own.bound - 1U] > 3 * (*own.gainsNs)[verdict.bound - 1U] && own.bound != verdict.bound)
            headline.text += fmt::format(" The loop by itself is bound by the {}.", keyOf(own.bound));
    }
    return headline;
}

const Part* loopToShow(const Profile& profile, const Excerpt* excerpt)
{
    const TimeRange range = excerpt ? excerpt->range : focusOf(profile);
    const Part* loop = excerpt ? partAt(profile.parts, range.startNs + range.lengthNs() / 2) : mainLoopOf(profile);
    const bool matters =
        loop && loop->kind == Part::Steady && 4 * loop->range.within(range).lengthNs() >= range.lengthNs();
    return matters && !loop->typicalRound.isEmpty() ? loop : nullptr;
}

Overview::Overview(const Profile& profile, const Excerpt* excerpt, const Job& job)
{
    const Verdict& verdict = excerpt ? excerpt->verdict : profile.verdict;
    const TimeRange range = excerpt ? excerpt->range : TimeRange();
    const std::array pathNs{verdict.path.hostNs, verdict.path.kernelNs, verdict.path.transferNs, verdict.path.waitNs};
    constexpr std::array kMeanings{"The program's own code, and its OpenCL calls.", "Kernels running on a device.",
                                   "Data being copied or mapped.", "Launch and synchronisation overhead."};
    for (size_t i = 0; verdict.gainsNs && i < kResources.size(); ++i) {
        Bar bar{labelOf(kResources[i]), (*verdict.gainsNs)[i], i, kMeanings[i], eventsOfResource(kResources[i], range)};
        gains.bars.push_back(bar);
        bar.ns = pathNs[i];
        path.bars.push_back(bar);
    }
    if (verdict.gainsNs && verdict.path.untimedNs > 0)
        path.bars.push_back(untimedBar(verdict.path.untimedNs, range));
    gains.wholeNs = verdict.untracedNs;
    path.wholeNs = verdict.path.totalNs();
    sortBars(gains);

    parts.wholeNs = profile.trace.endNs - profile.trace.startNs;
    for (size_t i = 0; i < profile.parts.size(); ++i) {
        const Part& part = profile.parts[i];
        if (part.kind == Part::Steady || ratio(part.range.lengthNs(), parts.wholeNs) >= 0.005)
            parts.bars.push_back({titleOf(part), part.range.lengthNs(), i, profile.partVerdicts[i].text});
    }

    CauseTimes idle;
    for (Index device = 0; device < profile.devices.size(); ++device) {
        const DeviceActivity& activity = profile.devices[device];
        const CauseTimes times = causesIn(profile, device, range, job);
        for (const Cause cause : kCauses)
            addTo(idle[cause], times[cause]);
        addTo(causes.wholeNs, profile.unpausedNs(range.within({activity.startNs, activity.endNs})));
    }
    for (const Cause cause : kCauses) {
        if (idle[cause] > 0)
            causes.bars.push_back(
                {labelOf(cause), idle[cause], static_cast<size_t>(cause), meaningOf(cause), gapsWith(cause, range)});
    }
    sortBars(causes);

    const Totals& totals = excerpt ? excerpt->totals : profile.totals;
    int64_t workNs = 0;
    for (const bool isKernel : {true, false}) {
        for (const Total& total : isKernel ? totals.kernels : totals.transfers) {
            addTo(workNs, total.estimatedNs());
            if (total.timedCount > 0)
                work.bars.push_back(
                    {total.name, total.estimatedNs(), isKernel,
                     fmt::format("{}, typically of {}.", formatCount(total.count, "command"),
                                 formatDuration(total.medianNs)),
                     commandsWhere(total.name, range, [name = total.key](const Profile&, const Command& command) {
                         return command.name == name;
                     })});
        }
    }
    if (const int64_t untimedNs = profile.allUntimedIn(range); untimedNs > 0) {
        addTo(workNs, untimedNs);
        work.bars.push_back(untimedBar(untimedNs, range));
    }
    // Commands that run side by side can add up to more than the time.
    work.wholeNs = std::max(causes.wholeNs, workNs);
    sortBars(work);
}

} // namespace gapline
