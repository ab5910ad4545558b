#include "model/timeline/focus.h"

#include "model/base/statistics.h"

namespace gapline {
namespace {

/// A leak ranks among the problems, but says nothing of where the time goes.
const Finding* firstCostlyFinding(const Profile& profile)
{
    const auto found = std::find_if(profile.findings.begin(), profile.findings.end(), [](const Finding& finding) {
        return finding.isProminent() && finding.costNs > 0 && !finding.occurrences.empty();
    });
    return found != profile.findings.end() ? &*found : nullptr;
}

/// Of its median occurrence, since the worst is often a cold first one.
const Part* partOfFinding(const Profile& profile, const Finding& finding)
{
    const TimeRange extent = profile.extentOf(finding.occurrences[(finding.occurrences.size() - 1) / 2].item);
    return partAt(profile.parts, extent.startNs + extent.lengthNs() / 2);
}

constexpr int64_t kMostOpeningCommands = 24;
constexpr size_t kMostTriedRounds = 20'000;

/// Of a few rounds in a row. Less is better.
struct RoundQuality {
    bool isUntimed = false;
    bool isEstimated = false;
    int64_t distanceNs = 0; ///< Of its rounds' lengths from the usual one.

    auto operator<=>(const RoundQuality&) const = default; // NOLINT(modernize-use-nullptr): the compiler's own 0.
};

/// The starts of the timed commands in a range, in order, and whether each is an estimate.
std::vector<std::pair<int64_t, bool>> startsIn(const Trace& trace, const TimeRange& range)
{
    std::vector<std::pair<int64_t, bool>> starts;
    for (const Command& command : trace.commands) {
        if (command.isTimedWork() && range.holds(command.ns[Start]))
            starts.emplace_back(command.ns[Start], command.isEstimated);
    }
    std::ranges::sort(starts);
    return starts;
}

size_t roundsToReadOf(int64_t commandsPerRound)
{
    if (commandsPerRound == 1)
        return 3;
    return 2 * commandsPerRound <= kMostOpeningCommands ? 2 : 1;
}

TimeRange readableRoundsOf(const Profile& profile, const Part& loop)
{
    const Trace& trace = profile.trace;
    std::span<const Round> rounds = loop.spread.all;
    const size_t triedCount = std::min(rounds.size(), kMostTriedRounds);
    rounds = rounds.subspan((rounds.size() - triedCount) / 2, triedCount);
    const auto starts = startsIn(trace, {rounds.front().range.startNs, rounds.back().range.endNs});
    const auto startsOf = [&](const TimeRange& range) {
        return std::span(std::ranges::lower_bound(starts, std::pair(range.startNs, false)),
                         std::ranges::lower_bound(starts, std::pair(range.endNs, false)));
    };
    const int64_t perRound = std::max<int64_t>(1, std::ssize(starts) / std::ssize(rounds));
    // Requests can lie far apart, and the waits between them would take the room.
    const size_t mostRounds = loop.hasRequests ? 1 : rounds.size();
    const size_t count = std::min(roundsToReadOf(perRound), mostRounds);

    TimeRange best = loop.typicalRound;
    std::optional<RoundQuality> bestQuality;
    for (size_t i = 0; i + count <= rounds.size(); ++i) {
        const TimeRange range{rounds[i].range.startNs, rounds[i + count - 1].range.endNs};
        RoundQuality quality{2 * profile.mostUntimedIn(range) > range.lengthNs(),
                             std::ranges::any_of(startsOf(range), [](const auto& start) { return start.second; })};
        for (const Round& round : rounds.subspan(i, count))
            addTo(quality.distanceNs, std::abs(round.range.lengthNs() - loop.spread.medianNs));
        if (!range.isEmpty() && !trace.overlapsPause(range) && (!bestQuality || quality < *bestQuality)) {
            best = range;
            bestQuality = quality;
        }
    }
    // Of a round too full to read, the beginning.
    if (const auto shown = startsOf(best); std::ssize(shown) > 2 * kMostOpeningCommands)
        best.endNs = shown[kMostOpeningCommands].first;
    return best;
}

} // namespace

const Part* mainLoopOf(const Profile& profile)
{
    const Finding* finding = firstCostlyFinding(profile);
    if (const Part* part = finding ? partOfFinding(profile, *finding) : nullptr; part && part->kind == Part::Steady)
        return part;
    return profile.longestLoop();
}

TimeRange focusOf(const Profile& profile)
{
    const TimeRange run{profile.trace.startNs, profile.trace.endNs};
    const Finding* finding = firstCostlyFinding(profile);
    const Part* part = finding ? partOfFinding(profile, *finding) : nullptr;
    if (part && part->kind == Part::Steady)
        return part->range;
    if (part && profile.extentOf(finding->occurrences[0].item).within(profile.work).isEmpty())
        return run;
    const Part* loop = mainLoopOf(profile);
    if (!part && loop && 4 * loop->range.lengthNs() >= profile.work.lengthNs())
        return loop->range;
    return profile.work.isEmpty() ? run : profile.work;
}

TimeRange firstViewOf(const Profile& profile)
{
    const Part* loop = mainLoopOf(profile);
    if (!loop || loop->spread.all.empty())
        return focusOf(profile);
    // A short loop says nothing of a run whose devices work mostly outside it.
    const bool matters = focusOf(profile) == loop->range || 10 * loop->range.lengthNs() >= profile.work.lengthNs();
    return matters ? readableRoundsOf(profile, *loop) : focusOf(profile);
}

} // namespace gapline
