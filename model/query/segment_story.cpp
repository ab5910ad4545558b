#include "model/query/segment_story.h"

#include "model/analysis/host_runs.h"
#include "model/analysis/policy.h"
#include "model/base/text.h"
#include "model/timeline/item_text.h"

namespace gapline {
namespace {

/// Counts samples by the line of the user's that they are in.
class SampledPlaces {
public:
    explicit SampledPlaces(const Trace& trace) : m_trace(trace) {}

    void add(const Segment& segment)
    {
        if (segment.look != Look::HostCode || segment.next == kNoIndex)
            return;
        for (const Sample& sample : samplesIn(m_trace, m_trace.calls[segment.next].thread, segment.range)) {
            ++m_count;
            if (sample.path != kNoIndex)
                ++m_byPath.try_emplace({sample.path, sample.isAsleep()}, &sample, 0).first->second.second;
        }
    }

    std::string describeMost() const
    {
        std::map<std::string, int64_t> byPlace;
        for (const auto& [path, entry] : m_byPath)
            byPlace[(entry.first->isAsleep() ? "asleep in " : "") + describePlace(m_trace, *entry.first)] +=
                entry.second;
        if (byPlace.empty())
            return {};
        const auto& [place, count] = *std::ranges::max_element(byPlace, {}, [](const auto& e) { return e.second; });
        return fmt::format("{} ({} of {})", place, formatCount(count), formatCount(m_count, "sample"));
    }

private:
    const Trace& m_trace;
    int64_t m_count = 0;
    std::map<std::pair<Index, bool>, std::pair<const Sample*, int64_t>> m_byPath;
};

Explanation explainInGap(const Profile& profile, const Segment& segment)
{
    if (segment.look == Look::WorkWait || !profile.gap(segment.item).isIdle)
        return {meaningOf(segment.look)};
    const Gap& gap = profile.gap(segment.item);
    const std::vector<TimeRange> working = profile.service.workingPartsOf(segment.range);
    const int64_t forWorkNs = profile.idleForWork(profile.devices[segment.item.device], segment.range).totalNs();
    if (forWorkNs == 0 || working.empty())
        return explainPartOfGap(profile, gap, segment.range);
    Explanation explanation = explainPartOfGap(profile, gap, std::ranges::max(working, {}, &TimeRange::lengthNs));
    explanation.causes = {};
    for (const TimeRange& part : working) {
        const CauseTimes times = profile.causes.sum(profile.devices[segment.item.device], part);
        for (const Cause cause : kCauses)
            explanation.causes[cause] += times[cause];
    }
    explanation.text =
        fmt::format("For {} the program was waiting for work, which is no fault. The longest other stretch: {}",
                    formatDuration(forWorkNs), explanation.text);
    return explanation;
}

Explanation explainRun(const Profile& profile, const Segment& segment)
{
    const Trace& trace = profile.trace;
    const Command& command = trace.commands[segment.item.index];
    Explanation explanation = explain(profile, segment.item);
    if (command.isTimedWork())
        explanation.text = fmt::format("It ran for {}{}. {}", command.isEstimated ? "an estimated " : "",
                                       formatDuration(command.runNs()), explanation.text);
    return explanation;
}

const char* generalStepFor(Look look)
{
    switch (look) {
    case Look::SyncReturn:
        return "Each wait costs this once. Enqueue more work before it, or wait less often.";
    case Look::QueuedToSubmit:
    case Look::SubmitToStart:
        return "A command pays this when it finds the device idle. Enqueue it while earlier work still runs.";
    case Look::Dependency:
        return "Complete what it waits for sooner, or give the device other work meanwhile.";
    case Look::HostApi:
        return "Make this call less often, or enqueue the device's next work before it.";
    case Look::HostCode:
        return "Make this code shorter, or enqueue the device's next work before it.";
    default:
        return "";
    }
}

} // namespace

Explanation explain(const Profile& profile, const Segment& segment)
{
    if (segment.lane == LaneKind::Gaps)
        return explainInGap(profile, segment);
    if (segment.lane == LaneKind::Running)
        return explainRun(profile, segment);
    if (segment.lane == LaneKind::Waiting && segment.look != Look::Unknown)
        return explainStage(profile, segment.item.index, labelOf(segment.look), segment.range);
    if (segment.lane == LaneKind::Tracer)
        return {"Gapline did its own work on this thread: " + subjectOf(profile, segment) + '.'};
    return explain(profile, segment.item);
}

std::optional<Likeness> likenessOf(const Profile& profile, const Segment& segment, const Job& job)
{
    const std::optional<SegmentKind> kind = kindOf(profile, segment);
    if (!kind)
        return std::nullopt;
    const Trace& trace = profile.trace;
    SegmentLengths lengths;
    SampledPlaces allPlaces(trace);
    forEachOfKind(profile, *kind, {}, job, [&](const Segment& like) {
        lengths.add(profile, like);
        allPlaces.add(like);
    });
    SampledPlaces ownPlaces(trace);
    ownPlaces.add(segment);
    return Likeness{lengths.count(),    lengths.estimatedCount(), lengths.totalNs(),
                    lengths.medianNs(), ownPlaces.describeMost(), allPlaces.describeMost()};
}

std::string nextStepFor(const Profile& profile, const Segment& segment, const std::optional<Likeness>& likeness)
{
    switch (segment.look) {
    case Look::Tracer:
        return "Nothing. This time is not there when the program runs by itself.";
    case Look::WorkWait:
    case Look::Paused:
        return "Nothing.";
    case Look::Untimed:
        if (profile.trace.overlapsPause(profile.extentOf(segment.item)))
            return "Nothing. Commands from the pause beside it may have run here.";
        return "To see what ran here, launch the program again and time every command.";
    case Look::ShortSteps:
    case Look::Gap:
        return "Zoom in, and click one of its segments.";
    default:
        break;
    }
    if (segment.lane != LaneKind::Gaps || !likeness)
        return {};
    const int64_t workNs = profile.unpausedNs(profile.work);
    if (ratio(likeness->totalNs, workNs) < policy::kNegligibleShare)
        return fmt::format("Nothing. All like it take {} of the time from the first command to the last.",
                           formatShare(likeness->totalNs, workNs));
    const std::string step = generalStepFor(segment.look);
    return step.empty() ? step : "No finding predicts a gain here. " + step;
}

} // namespace gapline
