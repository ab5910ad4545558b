#include "model/import/queue_clock.h"

#include "model/base/statistics.h"
#include "model/clock/clock_fit.h"

#include <cmath>

namespace gapline {
namespace {

/// Two times in whole microseconds can be in the wrong order by this much, and that must not call for a slope.
constexpr int64_t kTruncationNs = 2000;
/// About the most that an idle device takes to start a command.
constexpr int64_t kUsualLaunchNs = 50'000;
/// About the most that a driver takes to wake a thread.
constexpr int64_t kSlowWakeNs = 200'000;
/// Crystals and NTP stay below this. A steeper line is more likely to come from a wrong guess.
constexpr double kMostLikelySlope = 1e-3;

/// How many bounds are broken by more than rounding explains, and by how much at the worst.
struct Breaches {
    int64_t count = 0;
    int64_t worstNs = 0;

    void add(int64_t ns)
    {
        if (ns <= kClocksAgreeNs)
            return;
        ++count;
        worstNs = std::max(worstNs, ns);
    }
};

enum class Believed : uint8_t { Certain, WithLikelyWaits };

Breaches breachesOf(const QueueBounds& bounds, const ClockMap& map, Believed believed)
{
    Breaches breaches;
    for (const StampBound& floor : bounds.floors)
        breaches.add(floor.hostNs - map.toHostNs(floor.stampNs));
    for (const StampBound& ceiling : bounds.ceilings)
        breaches.add(map.toHostNs(ceiling.stampNs) - ceiling.hostNs);
    if (believed == Believed::WithLikelyWaits) {
        for (const LikelyWait& wait : bounds.likelyWaits)
            breaches.add(map.toHostNs(wait.commandEndNs) - wait.call.endNs);
    }
    return breaches;
}

int64_t countLateQueued(const QueueBounds& bounds, const ClockMap& map)
{
    return std::ranges::count_if(bounds.queued, [&](const StampBound& queued) {
        return map.toHostNs(queued.stampNs) - queued.hostNs > kClocksAgreeNs;
    });
}

/// The time for which the likely waits went on with no command ending to explain it. Only those count that return
/// before their command ends in the source.
int64_t unexplainedNs(const QueueBounds& bounds, std::span<const int64_t> endsNs, const ClockMap& map)
{
    int64_t totalNs = 0;
    for (const auto& [commandEndNs, call, isOwnCommand] : bounds.likelyWaits) {
        const int64_t returnNs = call.endNs + kClocksAgreeNs;
        if (commandEndNs <= returnNs)
            continue;
        const std::span<const int64_t> candidates = isOwnCommand ? std::span(&commandEndNs, 1) : endsNs;
        const auto next =
            std::ranges::upper_bound(candidates, returnNs, {}, [&](int64_t ns) { return map.toHostNs(ns); });
        int64_t sinceNs = call.startNs;
        if (next != candidates.begin())
            sinceNs = std::max(sinceNs, map.toHostNs(*(next - 1)));
        const int64_t wakeNs = std::clamp(call.lengthNs() / 2, kLeastBlockingNs, kSlowWakeNs);
        addTo(totalNs, std::max<int64_t>(call.endNs - sinceNs - wakeNs, 0));
    }
    return totalNs;
}

/// The source has already aligned its clocks, and the far bound can be a wait that came long after. So a constant goes
/// little further than the broken bound demands, and not to the middle of a wide range.
void keepNearSource(ClockCorrection& correction, int64_t demandedNs)
{
    if (correction.map.segments.size() != 1)
        return;
    int64_t& offsetNs = correction.map.segments[0].offsetNs;
    const int64_t mostNs = demandedNs + std::min(demandedNs, kUsualLaunchNs);
    const int64_t nearNs = std::clamp(offsetNs, -mostNs, mostNs);
    if (correction.errorNs)
        *correction.errorNs += std::abs(offsetNs - nearNs);
    offsetNs = nearNs;
}

ClockCorrection fitBounds(const QueueBounds& bounds, Believed believed, int64_t demandedNs)
{
    ClockFit fit;
    bool isBoundedAbove = !bounds.ceilings.empty() || !bounds.queued.empty();
    for (const StampBound& floor : bounds.floors)
        fit.add(ClockFit::NotBefore, floor.stampNs, floor.hostNs);
    for (const StampBound& ceiling : bounds.ceilings)
        fit.add(ClockFit::NotAfter, ceiling.stampNs, ceiling.hostNs + kTruncationNs);
    for (const StampBound& queued : bounds.queued)
        fit.add(ClockFit::LikelyNotAfter, queued.stampNs, queued.hostNs + kTruncationNs);
    if (believed == Believed::WithLikelyWaits) {
        for (const LikelyWait& wait : bounds.likelyWaits)
            fit.add(ClockFit::NotAfter, wait.commandEndNs, wait.call.endNs + kTruncationNs);
        isBoundedAbove |= !bounds.likelyWaits.empty();
    }
    ClockFit::Result result = fit.solve();
    ClockCorrection correction{std::move(result.map)};
    if (isBoundedAbove)
        correction.errorNs = result.errorNs;
    keepNearSource(correction, demandedNs);
    return correction;
}

/// The likely waits are believed only if one clock satisfies all of them, with no command before its enqueue.
std::optional<ClockCorrection> fitLikelyWaits(const QueueBounds& bounds, const ClockMap& source)
{
    const Breaches before = breachesOf(bounds, source, Believed::WithLikelyWaits);
    if (before.count == 0)
        return std::nullopt;
    ClockCorrection correction = fitBounds(bounds, Believed::WithLikelyWaits, before.worstNs);
    const auto isSteep = [](const ClockSegment& segment) { return std::abs(segment.slope) > kMostLikelySlope; };
    if (std::ranges::any_of(correction.map.segments, isSteep))
        return std::nullopt;
    if (breachesOf(bounds, correction.map, Believed::WithLikelyWaits).count > 0)
        return std::nullopt;
    if (countLateQueued(bounds, correction.map) > countLateQueued(bounds, source))
        return std::nullopt;
    return correction;
}

} // namespace

std::optional<ClockCorrection> correctClock(const QueueBounds& bounds, std::span<const int64_t> endsNs)
{
    const ClockMap source{{{}}};
    const Breaches before = breachesOf(bounds, source, Believed::Certain);
    if (std::optional<ClockCorrection> likely = fitLikelyWaits(bounds, source)) {
        const bool explainsWaits =
            unexplainedNs(bounds, endsNs, likely->map) < unexplainedNs(bounds, endsNs, source) / 2;
        if (before.count > 0 || explainsWaits)
            return likely;
    }
    if (before.count == 0)
        return std::nullopt;

    // One command with a wrong time must not move all the others.
    ClockCorrection correction = fitBounds(bounds, Believed::Certain, before.worstNs);
    const Breaches after = breachesOf(bounds, correction.map, Believed::Certain);
    const bool breaksFewer =
        after.count + countLateQueued(bounds, correction.map) < before.count + countLateQueued(bounds, source);
    if (breaksFewer && after.worstNs < before.worstNs)
        return correction;
    return std::nullopt;
}

int64_t contradictionOf(const QueueBounds& bounds, const ClockMap& map)
{
    return breachesOf(bounds, map, Believed::Certain).worstNs;
}

} // namespace gapline
