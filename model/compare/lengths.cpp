#include "model/compare/lengths.h"

#include "model/analysis/policy.h"
#include "model/base/gain.h"
#include "model/compare/compared_run.h"

namespace gapline {
namespace {

/// Loading a program's files and its driver varies by this much, however little else it does.
constexpr int64_t kLeastLaunchNoiseNs = 30'000'000;
/// What lies around the work is one sample. But a long start-up is work too, and does not vary by more than this.
constexpr int64_t kMostMarginNoiseNs = 250'000'000;

bool hasWholeProcess(const Trace& trace)
{
    if (!trace.launchToExit || !trace.pauses.empty())
        return false;
    return trace.calls.empty() || trace.launchToExit->holds(trace.startNs);
}

bool endsInPause(const Trace& trace)
{
    return !trace.pauses.empty() && trace.pauses.back().endNs > trace.endNs;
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

/// A stretch of one run.
struct RunPiece {
    const ComparedRun& run;
    TimeRange range;

    int64_t ns() const { return run.profile.unpausedNs(range); }
    int64_t compileNs() const { return run.compiles.delayIn(range); }
    int64_t warmNs() const { return std::max<int64_t>(0, ns() - compileNs()); }

    /// By how much `warmNs` may be too long because this run compiled more than the other.
    int64_t excessOver(const RunPiece& other) const
    {
        const int64_t overlapNs = run.compiles.overlapIn(range) - other.run.compiles.overlapIn(other.range);
        // Outside the calls that compile, a cache has its files written, and the compiler has to be unloaded.
        const int64_t fillingNs = scaled(compileNs() - other.compileNs(), policy::kLittleShare);
        return std::max<int64_t>(overlapNs, 0) + std::max<int64_t>(fillingNs, 0);
    }
};

/// One run being too long is the same as the other being too short.
Shortfalls shortfallsOf(const RunPiece& before, const RunPiece& after)
{
    return {after.excessOver(before), before.excessOver(after)};
}

Change warmChange(const char* name, const char* label, const RunPiece& before, const RunPiece& after)
{
    return {.name = name, .beforeNs = before.warmNs(), .afterNs = after.warmNs(), .label = label};
}

int64_t marginNoiseOf(int64_t ns)
{
    return std::min(scaled(ns, kUnsteadyShare), kMostMarginNoiseNs);
}

std::vector<Change> compareMargins(const RunPiece& before, const RunPiece& after, bool coversProcess)
{
    std::vector<Change> margins;
    const auto add = [&](const char* name, const char* label, auto rangeOf) {
        const RunPiece earlier{before.run, before.range.within(rangeOf(before.run))};
        const RunPiece later{after.run, after.range.within(rangeOf(after.run))};
        Change& change = margins.emplace_back(warmChange(name, label, earlier, later));
        change.isNoise =
            change.isWithin(kRunToRunShare, std::max(marginNoiseOf(change.longerNs()), policy::kNoticeableNs));
        change.allowFor(shortfallsOf(earlier, later));
    };
    if (coversProcess)
        add("loading", "before the first call",
            [](const ComparedRun& r) { return TimeRange{.endNs = r.trace.startNs}; });
    if (before.run.profile.work.isEmpty() || after.run.profile.work.isEmpty())
        return margins;
    add("start-up", "from first call to first command", [](const ComparedRun& r) {
        return TimeRange{r.trace.startNs, r.profile.work.startNs};
    });
    add("tail", "after the last command",
        [](const ComparedRun& r) { return TimeRange{.startNs = r.profile.work.endNs}; });
    return margins;
}

struct LoopPair {
    const Part* earlier = nullptr;
    const Part* later = nullptr;
};

std::vector<const Part*> loopsByLength(const Profile& profile)
{
    std::vector<const Part*> loops;
    for (const Part& part : profile.parts) {
        if (part.kind == Part::Steady)
            loops.push_back(&part);
    }
    std::ranges::stable_sort(loops, std::greater(), [](const Part* part) { return part->range.lengthNs(); });
    return loops;
}

/// By their commands, and the longest of each run with each other if that leaves none.
std::vector<LoopPair> pairLoops(const Profile& before, const Profile& after)
{
    std::vector<const Part*> earlier = loopsByLength(before);
    const std::vector<const Part*> later = loopsByLength(after);
    std::vector<LoopPair> pairs;
    for (const Part* loop : later) {
        if (const auto same = std::ranges::find(earlier, loop->key, &Part::key); same != earlier.end()) {
            pairs.push_back({*same, loop});
            earlier.erase(same);
        }
    }
    if (pairs.empty() && !earlier.empty() && !later.empty())
        pairs.push_back({earlier.front(), later.front()});
    // A request leaves out the wait before it, and a round does not.
    std::erase_if(pairs, [](const LoopPair& pair) { return pair.earlier->hasRequests != pair.later->hasRequests; });
    return pairs;
}

Change compareRound(const ComparedRun& before, const ComparedRun& after, const LoopPair& pair, double noiseShare)
{
    constexpr size_t kLongestName = 40;
    const Part& earlier = *pair.earlier;
    const Part& later = *pair.later;
    const auto perRound = [](int64_t ns, const Part& loop) { return ns / std::max<int64_t>(loop.rounds, 1); };
    // One run's mean must not be set against the other's median.
    const bool needsMeans = earlier.isUneven || later.isUneven;
    const auto lengthOf = [&](const Part& loop) {
        return needsMeans ? perRound(loop.range.lengthNs(), loop) : loop.roundNs;
    };
    Change change{later.key, earlier.rounds, later.rounds, lengthOf(earlier), lengthOf(later)};
    if (later.key.size() > kLongestName)
        change.name = later.key.substr(0, later.key.find(' ')) + " and others";
    change.isNoise = change.isWithin(noiseShare);

    // Untimed time lies in whichever round ends at a wait or a timed command, so it can move the median either way.
    const int64_t doubtNs = std::max(perRound(before.profile.mostUntimedIn(earlier.range), earlier),
                                     perRound(after.profile.mostUntimedIn(later.range), later));
    change.allowFor({doubtNs, doubtNs});

    // Where rounds are of two lengths, the median can jump from one to the other while the loop takes as long.
    const auto meanOf = [&](const ComparedRun& run, const Part& loop) {
        return perRound(RunPiece{run, loop.range}.warmNs() - run.profile.verdictOf(loop).ledger.waitingNs, loop);
    };
    const Change mean{.beforeNs = meanOf(before, earlier), .afterNs = meanOf(after, later)};
    const bool meanAgrees = !mean.isWithin(noiseShare) && (mean.deltaNs() > 0) == (change.deltaNs() > 0);
    change.isNoise |= !meanAgrees;
    return change;
}

bool speaksForWork(const ComparedRun& before, const ComparedRun& after, const LoopPair& pair)
{
    const auto isMuchOfWork = [](const ComparedRun& run, const Part& loop) {
        return policy::isSome(RunPiece{run, loop.range}.warmNs(), RunPiece{run, run.profile.work}.warmNs());
    };
    // After an edit such as batching, what is taken for a round can be another amount of work.
    const int64_t expectedCount = scaled(pair.earlier->rounds, before.loops.lengthOf(after.loops));
    const auto [fewer, more] = std::minmax(expectedCount, pair.later->rounds);
    const bool isSameStep = more - fewer <= 2 || policy::isNearlyAll(fewer, more);
    // Where threads enqueue side by side, most rounds can lie within others.
    const bool haveLengths = pair.earlier->roundNs > 0 && pair.later->roundNs > 0;
    return isSameStep && haveLengths && isMuchOfWork(before, *pair.earlier) && isMuchOfWork(after, *pair.later);
}

/// By how much the work of two equal runs can differ.
int64_t noiseOfWork(const ComparedRun& before, const ComparedRun& after, const Change& work, double noiseShare,
                    const std::optional<Change>& round)
{
    // A short run ends before the scheduler's counters can show the load.
    const auto mayBeBusy = [](const Trace& trace) {
        return trace.launchToExit && isBusy(trace.otherLoadShare.value_or(1));
    };
    const bool hasSameRounds = round && round->isNoise && before.loops.lengthOf(after.loops) == 1;
    if (!hasSameRounds || !(mayBeBusy(before.trace) || mayBeBusy(after.trace)))
        return scaled(work.longerNs(), noiseShare);
    // Other programs take whole time slices. That leaves the typical round as it is, and makes a few very long.
    return std::max(work.longerNs() / policy::kClearFactor, policy::kLongGapNs);
}

} // namespace

Lengths::Lengths(const ComparedRun& before, const ComparedRun& after)
    : coversProcess(hasWholeProcess(before.trace) && hasWholeProcess(after.trace))
{
    const bool wasBusy = isBusy(before.trace.otherLoadShare) || isBusy(after.trace.otherLoadShare);
    const double noiseShare = wasBusy ? kUnsteadyShare : kRunToRunShare;
    compareLoops(before, after, noiseShare);
    areSlices = round && endsInPause(before.trace) && endsInPause(after.trace);
    compareRuns(before, after, noiseShare, compareWork(before, after, noiseShare));
}

void Lengths::compareLoops(const ComparedRun& before, const ComparedRun& after, double noiseShare)
{
    const std::vector<LoopPair> pairs = pairLoops(before.profile, after.profile);
    for (const LoopPair& pair : pairs)
        rounds.push_back(compareRound(before, after, pair, noiseShare));
    if (!pairs.empty() && speaksForWork(before, after, pairs.front())) {
        round = rounds.front();
        round->label = "one round of the loop";
    }
}

int64_t Lengths::compareWork(const ComparedRun& before, const ComparedRun& after, double noiseShare)
{
    const RunPiece earlier{before, before.profile.work};
    const RunPiece later{after, after.profile.work};
    warmWork = warmChange("work", "the time from first command to last", earlier, later);
    const int64_t noiseNs = noiseOfWork(before, after, warmWork, noiseShare, round);
    const Shortfalls ofEnds{doubtOfLastEnd(after.profile), doubtOfLastEnd(before.profile)};
    const Shortfalls ofCompiles = shortfallsOf(earlier, later);
    warmWork.isNoise = warmWork.isWithin(noiseShare, noiseNs);
    warmWork.allowFor({ofEnds.beforeNs + ofCompiles.beforeNs, ofEnds.afterNs + ofCompiles.afterNs});

    work = {"work", std::ssize(before.trace.commands), std::ssize(after.trace.commands), earlier.ns(), later.ns()};
    work.isNoise = work.isWithin(noiseShare, noiseNs);
    work.allowFor(ofEnds);
    return noiseNs;
}

void Lengths::compareRuns(const ComparedRun& before, const ComparedRun& after, double noiseShare, int64_t workNoiseNs)
{
    const auto wholeOf = [&](const ComparedRun& one) {
        return RunPiece{one, coversProcess ? *one.trace.launchToExit : TimeRange{one.trace.startNs, one.trace.endNs}};
    };
    const RunPiece earlier = wholeOf(before);
    const RunPiece later = wholeOf(after);
    const auto isNoise = [&](const Change& whole, const Change& itsWork) {
        const int64_t restNs = std::max(whole.beforeNs - itsWork.beforeNs, whole.afterNs - itsWork.afterNs);
        const int64_t launchNoiseNs = coversProcess ? kLeastLaunchNoiseNs : 0;
        return whole.isWithin(noiseShare, std::max({workNoiseNs, marginNoiseOf(restNs), launchNoiseNs}));
    };
    run = {"run", std::ssize(before.trace.calls), std::ssize(after.trace.calls), earlier.ns(), later.ns()};
    run.isNoise = isNoise(run, work);
    warmRun = warmChange("run", coversProcess ? "the whole run" : "the run from first call to last", earlier, later);
    warmRun.isNoise = isNoise(warmRun, warmWork);
    warmRun.allowFor(shortfallsOf(earlier, later));
    compiles = {.name = "compiles", .beforeNs = earlier.compileNs(), .afterNs = later.compileNs()};
    compiles.isNoise = compiles.isWithin(kUnsteadyShare, kLeastLaunchNoiseNs);
    margins = compareMargins(earlier, later, coversProcess);
}

} // namespace gapline
