#include "model/compare/comparison.h"

#include "model/base/gain.h"
#include "model/base/text.h"
#include "model/findings/findings.h"
#include "model/findings/predecessors.h"

#include <cmath>
#include <set>

namespace gapline {
namespace {

/// Two runs of one program differ by this much, through clocks, caches and other load, however steady each is.
constexpr double kRunToRunShare = 0.1;
/// With too few samples to tell their spread, as for start-up.
constexpr double kUnsteadyShare = 0.3;
constexpr double kDeviations = 3;
/// However wide their spread, which one outlier can make as large as itself.
constexpr double kMostNoiseShare = 0.4;
constexpr double kNegligibleShare = 0.005;

bool isWithin(const Change& change, double share, double floorNs)
{
    const int64_t noiseNs = std::max(scaled(1, floorNs), scaled(std::max(change.beforeNs, change.afterNs), share));
    const Gain gain = gainWithNoise(change.beforeNs, change.afterNs, noiseNs);
    return !gain.isFaster() && !gain.isSlower();
}

void rank(std::vector<Change>& changes)
{
    std::stable_sort(changes.begin(), changes.end(),
                     [](const Change& a, const Change& b) { return std::abs(a.deltaNs()) > std::abs(b.deltaNs()); });
}

/// By how much a figure of the earlier run, and of the later, may be too low.
using Shortfalls = std::array<int64_t, 2>;

void allowFor(Change& change, const Shortfalls& shortfallsNs)
{
    const int64_t shortfallNs = shortfallsNs[change.deltaNs() < 0 ? 1 : 0];
    // What is left of the change must still be larger than the doubt.
    change.isUnknown = !change.isNoise && shortfallNs > 0 && std::abs(change.deltaNs()) <= 2 * shortfallNs;
    change.isNoise |= change.isUnknown;
}

/// By how much the last command may have ended earlier than it is shown to: untimed time in which nothing waited for
/// it.
int64_t doubtOfLastEnd(const Profile& profile)
{
    const Trace& trace = profile.trace;
    const auto endsLast = [&](const Command& command) {
        return command.untimedNs > 0 && command.overNs() >= profile.work.endNs;
    };
    const auto last = std::ranges::find_if(trace.commands, endsLast);
    if (last == trace.commands.end())
        return 0;
    const TimeRange untimed{last->ns[End], last->overNs()};
    int64_t waitedNs = 0;
    for (const Call& call : trace.calls) {
        if (call.blocks)
            waitedNs = std::max(waitedNs, untimed.within({call.startNs, call.endNs}).lengthNs());
    }
    return untimed.lengthNs() - waitedNs;
}

std::vector<Change> compareTotals(const std::vector<Total>& before, const std::vector<Total>& after,
                                  double negligibleNs, const Shortfalls& untimedNs = {})
{
    std::map<std::string, std::array<Total, 2>> pairs;
    for (const Total& total : before)
        pairs[total.name][0] = total;
    for (const Total& total : after)
        pairs[total.name][1] = total;
    std::vector<Change> changes;
    for (const auto& [name, pair] : pairs) {
        Change& change = changes.emplace_back(
            Change{name, pair[0].count, pair[1].count, pair[0].estimatedNs(), pair[1].estimatedNs()});
        double variance = 0;
        for (const Total& total : pair)
            variance += std::pow(total.deviationNs * static_cast<double>(total.count), 2) /
                        static_cast<double>(std::max<int64_t>(total.timedCount, 1));
        const bool isSteady = std::min(pair[0].timedCount, pair[1].timedCount) >= 5;
        // A count is exact, so one that changed is never noise.
        change.isNoise =
            change.beforeCount == change.afterCount &&
            isWithin(change, isSteady ? kRunToRunShare : kUnsteadyShare,
                     std::max(negligibleNs, std::min(kDeviations * std::sqrt(variance),
                                                     kMostNoiseShare * static_cast<double>(std::max(change.beforeNs,
                                                                                                    change.afterNs)))));
        const auto shortfallOf = [](const Total& total, int64_t ns) { return total.timedCount < total.count ? ns : 0; };
        allowFor(change, {shortfallOf(pair[0], untimedNs[0]), shortfallOf(pair[1], untimedNs[1])});
    }
    rank(changes);
    return changes;
}

std::vector<Change> compareCauses(const Profile& before, const Profile& after, double negligibleNs,
                                  const Shortfalls& untimedNs)
{
    std::vector<Change> changes;
    for (const Cause cause : kCauses) {
        Change change{.name = keyOf(cause), .label = labelOf(cause)};
        for (const DeviceActivity& activity : before.devices)
            addTo(change.beforeNs, activity.idleByCause[cause]);
        for (const DeviceActivity& activity : after.devices)
            addTo(change.afterNs, activity.idleByCause[cause]);
        change.isNoise = isWithin(change, kUnsteadyShare, 4 * negligibleNs);
        allowFor(change, untimedNs);
        if (change.beforeNs > 0 || change.afterNs > 0)
            changes.push_back(change);
    }
    rank(changes);
    return changes;
}

/// Loops are paired by their commands, and the longest of each run with each other if that leaves none.
std::vector<Change> compareRounds(const Profile& before, const Profile& after)
{
    std::array<std::vector<const Part*>, 2> loops;
    for (size_t i = 0; i < loops.size(); ++i) {
        for (const Part& part : (i == 0 ? before : after).parts) {
            if (part.kind == Part::Steady)
                loops[i].push_back(&part);
        }
        std::stable_sort(loops[i].begin(), loops[i].end(),
                         [](const Part* a, const Part* b) { return a->range.lengthNs() > b->range.lengthNs(); });
    }
    std::vector<Change> changes;
    const auto add = [&](const Part& earlier, const Part& later) {
        constexpr size_t kLongestName = 40;
        Change& change = changes.emplace_back(Change{
            later.key.size() <= kLongestName ? later.key : later.key.substr(0, later.key.find(' ')) + " and others",
            earlier.rounds, later.rounds, earlier.roundNs, later.roundNs});
        change.isNoise = isWithin(change, kRunToRunShare, 0);
        // Untimed time lies in whichever round ends at a wait or a timed command, so it can move the median either way.
        const int64_t doubtNs = std::max(before.mostUntimedIn(earlier.range) / std::max<int64_t>(earlier.rounds, 1),
                                         after.mostUntimedIn(later.range) / std::max<int64_t>(later.rounds, 1));
        allowFor(change, {doubtNs, doubtNs});
    };
    for (const Part* later : loops[1]) {
        const auto earlier =
            std::find_if(loops[0].begin(), loops[0].end(), [&](const Part* part) { return part->key == later->key; });
        if (earlier != loops[0].end()) {
            add(**earlier, *later);
            loops[0].erase(earlier);
        }
    }
    if (changes.empty() && !loops[0].empty() && !loops[1].empty())
        add(*loops[0][0], *loops[1][0]);
    return changes;
}

/// A kernel's timed launches, by the name of what ran before each.
std::map<std::string, std::vector<Index>> launchesOf(const Profile& profile, const std::string& kernel,
                                                     std::set<Geometry>& sizes)
{
    const Trace& trace = profile.trace;
    std::map<std::string, std::vector<Index>> launches;
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        if (command.kind() != CommandKind::Kernel || !command.isMeasuredWork() || trace.names[command.name] != kernel)
            continue;
        const Index before = predecessorOf(profile, i);
        launches[before != kNoIndex ? trace.names[trace.commands[before].name] : ""].push_back(i);
        if (command.geometry != kNoIndex)
            sizes.insert(trace.geometries[command.geometry]);
    }
    return launches;
}

Claims claimNewPredecessors(const Profile& slow, const Profile& fast, const std::string& kernel)
{
    std::set<Geometry> slowSizes;
    std::set<Geometry> fastSizes;
    const auto slowLaunches = launchesOf(slow, kernel, slowSizes);
    const auto fastLaunches = launchesOf(fast, kernel, fastSizes);
    // Another size or another device is the simpler explanation.
    if (slowSizes != fastSizes || slow.trace.devices.empty() || fast.trace.devices.empty() ||
        slow.trace.devices[0].name != fast.trace.devices[0].name)
        return {};
    Claims claims;
    std::vector<int64_t> fastNs;
    for (const auto& [name, launches] : fastLaunches) {
        for (const Index i : launches)
            fastNs.push_back(fast.trace.commands[i].runNs());
    }
    for (const auto& [name, launches] : slowLaunches) {
        const auto known = fastLaunches.find(name);
        const bool isNew = known == fastLaunches.end() || 10 * known->second.size() <= fastNs.size();
        if (!name.empty() && name != kernel && isNew)
            claimSlowerAfter(slow, launches, fastNs, Contrast::OtherRun, claims);
    }
    return claims;
}

void summarise(Comparison& comparison)
{
    const Change& whole = comparison.work.beforeNs > 0 && comparison.work.afterNs > 0 && !comparison.work.isNoise
                              ? comparison.work
                              : comparison.run;
    const std::string times =
        fmt::format("from {} to {}", formatDuration(whole.beforeNs), formatDuration(whole.afterNs));
    if (whole.isNoise) {
        comparison.headline = fmt::format("No change beyond noise: the run went {}.", times);
        return;
    }
    comparison.headline = fmt::format("{}: {} went {} ({}).", whole.deltaNs() > 0 ? "Slower" : "Faster",
                                      &whole == &comparison.work ? "the time from first command to last" : "the run",
                                      times, whole.describe());
    const Change* main = nullptr;
    std::string subject;
    const auto consider = [&](const std::vector<Change>& changes, const char* format) {
        for (const Change& change : changes) {
            if (!change.isNoise && (change.deltaNs() > 0) == (whole.deltaNs() > 0) &&
                (!main || std::abs(change.deltaNs()) > std::abs(main->deltaNs()))) {
                main = &change;
                subject = fmt::format(fmt::runtime(format), change.title());
            }
        }
    };
    consider(comparison.kernels, "the kernel {}");
    consider(comparison.transfers, "{} transfers");
    consider(comparison.causes, "idle time ({})");
    if (&whole == &comparison.run)
        consider(comparison.functions, "{}");
    if (main)
        comparison.details = fmt::format(" The largest part is {}, from {} to {}.", subject,
                                         formatDuration(main->beforeNs), formatDuration(main->afterNs));
}

/// Whether another run has this problem too, or so much untimed time that it could hide there. Lines move when a
/// program is edited, so a problem is the same if its rule is.
bool mayHaveProblem(const Profile& profile, const Finding& problem)
{
    if (problem.savingNs && 2 * profile.mostUntimedIn({}) > *problem.savingNs)
        return true;
    return std::any_of(profile.findings.begin(), profile.findings.end(),
                       [&](const Finding& finding) { return finding.isProblem && finding.rule == problem.rule; });
}

} // namespace

std::string Change::describe() const
{
    if (isNoise)
        return isUnknown ? "unknown" : "noise";
    if (beforeNs == 0 || afterNs == 0)
        return beforeNs == afterNs ? "" : beforeNs == 0 ? "new" : "gone";
    const double factor = ratio(afterNs, beforeNs);
    if (factor >= 3 || factor <= 1.0 / 3)
        return fmt::format("{}{:.{}f}", factor > 1 ? "×" : "÷", std::max(factor, 1 / factor),
                           std::max(factor, 1 / factor) < 10 ? 1 : 0);
    return fmt::format("{:+.0f}%", 100 * (factor - 1));
}

Comparison::Comparison(const Profile& before, const Profile& after)
    : run{"run", std::ssize(before.trace.calls), std::ssize(after.trace.calls), before.runNs(), after.runNs()},
      work{"work", std::ssize(before.trace.commands), std::ssize(after.trace.commands), before.unpausedNs(before.work),
           after.unpausedNs(after.work)}
{
    const int64_t scaleNs = std::min(work.beforeNs, work.afterNs) > 0 ? std::min(work.beforeNs, work.afterNs)
                                                                      : std::min(run.beforeNs, run.afterNs);
    const double negligibleNs = kNegligibleShare * static_cast<double>(scaleNs);
    work.isNoise = isWithin(work, kRunToRunShare, 0);
    // One run being too long is the same as the other being too short.
    allowFor(work, {doubtOfLastEnd(after), doubtOfLastEnd(before)});
    const int64_t restNs = std::max(run.beforeNs - work.beforeNs, run.afterNs - work.afterNs);
    run.isNoise = isWithin(run, kRunToRunShare, kUnsteadyShare * static_cast<double>(restNs));
    const Shortfalls untimedNs{before.allUntimedIn({}), after.allUntimedIn({})};
    kernels = compareTotals(before.totals.kernels, after.totals.kernels, negligibleNs, untimedNs);
    transfers = compareTotals(before.totals.transfers, after.totals.transfers, negligibleNs, untimedNs);
    functions = compareTotals(before.totals.functions, after.totals.functions, negligibleNs);
    causes = compareCauses(before, after, negligibleNs, untimedNs);
    for (const auto& [which, trace] : {std::pair("earlier", &before.trace), {"later", &after.trace}}) {
        if (const std::string failure = describeFailure(*trace); !failure.empty())
            warnings.push_back(fmt::format("In the {} run the program {}.", which, failure));
        if (!trace->isComplete)
            warnings.push_back(fmt::format("The {} trace is incomplete, so its totals may be too low.", which));
    }
    // Automatic timing also times every command, where that costs next to nothing.
    if (const Profile& timed = before.isEstimated() ? after : before;
        before.isEstimated() != after.isEstimated() && 50 * timed.overhead.delayNs.value_or(0) > timed.runNs())
        warnings.push_back(fmt::format("Only the {} run timed every command, which can slow a program down. Record "
                                       "both with the same --device-timing.",
                                       before.isEstimated() ? "later" : "earlier"));
    rounds = compareRounds(before, after);
    const int beforeStatus = before.trace.exitStatus.value_or(0);
    const int afterStatus = after.trace.exitStatus.value_or(0);
    constexpr int kFirstSignalStatus = 129;
    hasFailed = afterStatus >= kFirstSignalStatus || (afterStatus != 0 && afterStatus != beforeStatus);
    if (hasFailed || beforeStatus != afterStatus) {
        const Trace& failed = hasFailed ? after.trace : before.trace;
        headline = fmt::format(
            "The runs cannot be compared, because the {} one {}: the program {}.", hasFailed ? "later" : "earlier",
            failed.exitStatus >= kFirstSignalStatus ? "crashed or was stopped" : "failed", describeFailure(failed));
    } else {
        summarise(*this);
        if (!rounds.empty() && (!rounds[0].isNoise || !work.isNoise))
            details +=
                fmt::format(" One round of the loop went from {} to {} ({}).", formatDuration(rounds[0].beforeNs),
                            formatDuration(rounds[0].afterNs), rounds[0].describe());
    }

    constexpr size_t kKernelsToExplain = 5;
    for (const Change& change : std::span(kernels).first(std::min(kernels.size(), kKernelsToExplain))) {
        const bool wasSlow = change.deltaNs() < 0;
        const Profile& slow = wasSlow ? before : after;
        if (change.isNoise)
            continue;
        for (Finding& finding :
             judgeClaims(slow, slow.totals, claimNewPredecessors(slow, wasSlow ? after : before, change.name))) {
            finding.isInEarlierRun = wasSlow;
            if (wasSlow)
                finding.occurrences.clear();
            findings.push_back(std::move(finding));
        }
    }
    const bool hasPredecessor = !findings.empty();
    for (const Finding& finding : after.findings) {
        if (finding.isProblem && !mayHaveProblem(before, finding) &&
            !(hasPredecessor && finding.rule == findings[0].rule))
            findings.push_back(finding);
    }
    for (const Finding& finding : before.findings) {
        if (finding.isProblem && !hasFailed && !mayHaveProblem(after, finding))
            mended.push_back(finding.title);
    }
}

bool Comparison::isSlowerBy(double percent) const
{
    const auto exceeds = [&](const Change& change) {
        return change.beforeNs > 0 && 100 * ratio(change.deltaNs(), change.beforeNs) > percent;
    };
    if (exceeds(work) && !work.isUnknown)
        return true;
    return exceeds(run) && (!run.isNoise || work.beforeNs == 0);
}

} // namespace gapline
