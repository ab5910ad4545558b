#include "model/compare/time_changes.h"

#include "model/analysis/policy.h"
#include "model/compare/compared_run.h"
#include "model/compare/lengths.h"

#include <cmath>

namespace gapline {
namespace {

/// A total whose count is the same has to move by more than this many standard errors, or its change is noise.
constexpr double kDeviations = 3;
/// However wide their spread, which one outlier can make as large as itself.
constexpr double kMostNoiseShare = 0.4;
/// A change of less than this share of the work is noise, however steady the total is.
constexpr double kNegligibleChangeShare = 0.005;

void rank(std::vector<Change>& changes)
{
    std::ranges::stable_sort(changes, std::greater(), [](const Change& change) { return std::abs(change.deltaNs()); });
}

double varianceOf(const Total& total)
{
    const double deviationNs = total.deviationNs * static_cast<double>(total.count);
    return deviationNs * deviationNs / static_cast<double>(std::max<int64_t>(total.timedCount, 1));
}

Change compareTotal(const std::string& name, const Total& before, const Total& after, int64_t negligibleNs,
                    const Shortfalls& untimed)
{
    Change change{name, before.count, after.count, before.estimatedNs(), after.estimatedNs()};
    const int64_t spreadNs = std::min(scaled(1, kDeviations * std::sqrt(varianceOf(before) + varianceOf(after))),
                                      scaled(change.longerNs(), kMostNoiseShare));
    const bool isSteady = std::min(before.timedCount, after.timedCount) >= policy::kLeastRepeats;
    // A count is exact, so one that changed is never noise.
    change.isNoise = before.count == after.count &&
                     change.isWithin(isSteady ? kRunToRunShare : kUnsteadyShare, std::max(negligibleNs, spreadNs));
    const auto shortfallOf = [](const Total& total, int64_t ns) { return total.timedCount < total.count ? ns : 0; };
    change.allowFor({shortfallOf(before, untimed.beforeNs), shortfallOf(after, untimed.afterNs)});
    return change;
}

std::vector<Change> compareTotals(const std::vector<Total>& before, const std::vector<Total>& after,
                                  int64_t negligibleNs, const Shortfalls& untimed = {})
{
    std::map<std::string, std::pair<Total, Total>> pairs;
    for (const Total& total : before)
        pairs[total.name].first = total;
    for (const Total& total : after)
        pairs[total.name].second = total;
    std::vector<Change> changes;
    changes.reserve(pairs.size());
    for (const auto& [name, pair] : pairs)
        changes.push_back(compareTotal(name, pair.first, pair.second, negligibleNs, untimed));
    rank(changes);
    return changes;
}

CauseTimes sumWarmCauses(const ComparedRun& run)
{
    CauseTimes sum;
    for (const DeviceActivity& device : run.profile.devices) {
        CauseTimes own = run.profile.idleBesideWaiting(device, {});
        for (const TimeRange& delay : run.compiles.delays()) {
            const CauseTimes compiling = run.profile.causes.sum(device, delay);
            for (const Cause cause : kCauses)
                own[cause] -= compiling[cause];
        }
        for (const Cause cause : kCauses)
            addTo(sum[cause], std::max<int64_t>(own[cause], 0));
    }
    return sum;
}

std::vector<Change> compareCauses(const CauseTimes& before, const CauseTimes& after, int64_t negligibleNs,
                                  const Shortfalls& untimed)
{
    std::vector<Change> changes;
    for (const Cause cause : kCauses) {
        Change change{
            .name = keyOf(cause), .beforeNs = before[cause], .afterNs = after[cause], .label = labelOf(cause)};
        // A cause is one sum with no spread to judge it by, so its limits are wider than those of a total.
        change.isNoise = change.isWithin(kUnsteadyShare, 4 * negligibleNs);
        change.allowFor(untimed);
        if (change.longerNs() > 0)
            changes.push_back(change);
    }
    rank(changes);
    return changes;
}

} // namespace

TimeChanges::TimeChanges(const ComparedRun& before, const ComparedRun& after, const Lengths& lengths)
{
    const bool hasWork = lengths.warmWork.beforeNs > 0 && lengths.warmWork.afterNs > 0;
    const Change& scale = hasWork ? lengths.warmWork : lengths.warmRun;
    const int64_t negligibleNs = scaled(std::min(scale.beforeNs, scale.afterNs), kNegligibleChangeShare);
    const Shortfalls untimed{before.profile.allUntimedIn({}), after.profile.allUntimedIn({})};
    const Totals& earlier = before.profile.totals;
    const Totals& later = after.profile.totals;
    kernels = compareTotals(earlier.kernels, later.kernels, negligibleNs, untimed);
    transfers = compareTotals(earlier.transfers, later.transfers, negligibleNs, untimed);
    functions = compareTotals(earlier.functions, later.functions, negligibleNs);
    causes = compareCauses(sumWarmCauses(before), sumWarmCauses(after), negligibleNs, untimed);
}

} // namespace gapline
