#include "collector/lab/engine/turns.h"

#include "collector/launch/machine_load.h"
#include "model/base/fastest_runs.h"
#include "model/base/statistics.h"

#include <fmt/ranges.h>
#include <map>
#include <numeric>
#include <random>

namespace gapline {
namespace {

/// With fewer, the interval is wide however steady the runs are.
constexpr int64_t kFewPairs = 4;

/// One side of the pairs.
struct Times {
    std::vector<int64_t> wholeNs;
    std::vector<int64_t> loopNs;

    void add(const RunTime& run, size_t variant)
    {
        wholeNs.push_back(run.wholeNs);
        if (variant < run.loopsNs.size() && run.loopsNs[variant])
            loopNs.push_back(*run.loopsNs[variant]);
    }

    /// A run that takes another path may never get there.
    bool hasLoops() const { return loopNs.size() == wholeNs.size(); }
};

/// Whether the whole run rules out half of what the loop saves at least.
bool hasOnlyMoved(const Gain& loop, const Gain& whole)
{
    return speedOf(loop) == Speed::Faster && 2 * *whole.highNs < *loop.lowNs;
}

/// The loop has less noise than the whole run, so it decides unless the whole run knows better.
bool decidesByLoop(const Gain& loop, const Gain& whole)
{
    const Speed ofLoop = speedOf(loop);
    const Speed ofWhole = speedOf(whole);
    const bool hasWholeChanged = ofWhole == Speed::Faster || ofWhole == Speed::Slower;
    if (hasWholeChanged && ofWhole != ofLoop)
        return false;
    return !hasOnlyMoved(loop, whole);
}

struct Estimate {
    Gain gain;
    bool isOfFastest = false;
};

/// The fastest runs may show a change that all runs together leave open. They cannot rule one out, since a change may
/// help only the slow runs. Asking them after every pair would let noise through more often.
Estimate estimate(const std::vector<int64_t>& beforeNs, const std::vector<int64_t>& afterNs, bool isLastPair)
{
    const Gain ofAll = estimateGain(beforeNs, afterNs);
    if (!isLastPair || speedOf(ofAll) != Speed::Inconclusive)
        return {ofAll};
    const std::optional<Gain> ofFastest = estimateGainOfFastest(beforeNs, afterNs);
    if (!ofFastest || (speedOf(*ofFastest) != Speed::Faster && speedOf(*ofFastest) != Speed::Slower))
        return {ofAll};
    const int64_t savedNs = scaled(ofAll.beforeNs, ratio(ofFastest->savedNs, ofFastest->beforeNs));
    const bool isContradicted = savedNs < *ofAll.lowNs || savedNs > *ofAll.highNs;
    return isContradicted ? Estimate{ofAll} : Estimate{*ofFastest, true};
}

Timing judgeTimes(const Times& before, const Times& after, bool isLastPair)
{
    const Estimate whole = estimate(before.wholeNs, after.wholeNs, isLastPair);
    Timing timing{.pairs = std::ssize(after.wholeNs), .whole = whole.gain, .isWholeOfFastest = whole.isOfFastest};
    if (before.hasLoops() && after.hasLoops()) {
        const Estimate loop = estimate(before.loopNs, after.loopNs, isLastPair);
        timing.loop = loop.gain;
        timing.isLoopOfFastest = loop.isOfFastest;
        timing.isOfLoop = decidesByLoop(*timing.loop, timing.whole);
    }
    timing.speed = speedOf(timing.judged());
    timing.beforeNs = timing.isOfLoop ? before.loopNs : before.wholeNs;
    timing.afterNs = timing.isOfLoop ? after.loopNs : after.wholeNs;
    return timing;
}

const char* nameParts(bool hasLoop, bool hasWhole)
{
    if (!hasWhole)
        return "the loop";
    return hasLoop ? "the loop and the run" : "the run";
}

bool holdsSlowdown(const Gain& gain, double share)
{
    return ratio(-*gain.lowNs, gain.beforeNs) > share && !gain.isSlowerBy(share);
}

bool isDecided(const Timing& timing, std::optional<double> limitShare)
{
    if (!isTight(timing.judged(), static_cast<size_t>(timing.pairs)))
        return false;
    if (!limitShare || timing.judged().isSlowerBy(*limitShare))
        return true;
    return !holdsSlowdown(timing.whole, *limitShare) && !(timing.loop && holdsSlowdown(*timing.loop, *limitShare));
}

} // namespace

std::string Timing::remarks() const
{
    std::vector<std::string> sentences;
    if (loop && speedOf(*loop) == Speed::Faster && speed != Speed::Faster)
        sentences.emplace_back("The time that the loop saves is spent elsewhere in the run.");
    if (speed == Speed::Inconclusive && pairs < kFewPairs)
        sentences.emplace_back("There are too few runs to tell a gain from noise.");
    else if (speed == Speed::Inconclusive)
        sentences.emplace_back("The runs vary too much to show a gain or to rule one out.");
    if (isLoopOfFastest || isWholeOfFastest)
        sentences.push_back(
            fmt::format("Slow runs hide the change in the averages, so the figures for {} are those of the "
                        "fastest fifth of the runs.",
                        nameParts(isLoopOfFastest, isWholeOfFastest)));
    if (isBusy(otherShare))
        sentences.push_back(
            fmt::format("The machine was busy: other programs took {:.0f}% of its cores.", 100 * *otherShare));
    return fmt::format("{}", fmt::join(sentences, " "));
}

std::vector<std::optional<Timing>> timeInTurns(const Turns& turns)
{
    const LoadMeter load(turns.liveChildrenNs);
    std::mt19937 random{std::random_device()()};
    std::vector<std::optional<Timing>> timings(turns.variantCount);
    std::vector<Times> before(turns.variantCount);
    std::vector<Times> after(turns.variantCount);
    std::vector<size_t> undecided(turns.variantCount);
    std::iota(undecided.begin(), undecided.end(), 0);

    for (int pair = 1; pair <= turns.mostPairs && !undecided.empty(); ++pair) {
        std::vector<size_t> order = undecided;
        order.push_back(Turns::kBaseline);
        std::ranges::shuffle(order, random);
        std::map<size_t, std::optional<RunTime>> runs;
        for (const size_t variant : order)
            runs[variant] = turns.run(variant, pair);

        const std::optional<RunTime>& baseline = runs[Turns::kBaseline];
        for (const size_t variant : undecided) {
            timings[variant].reset();
            if (!baseline || !runs[variant])
                continue;
            before[variant].add(*baseline, variant);
            after[variant].add(*runs[variant], variant);
            timings[variant] = judgeTimes(before[variant], after[variant], pair == turns.mostPairs);
            timings[variant]->otherShare = load.otherShare();
            if (turns.onPair)
                turns.onPair(variant, *timings[variant]);
        }
        std::erase_if(undecided, [&](size_t variant) {
            if (!timings[variant])
                return true;
            return pair >= turns.leastPairs && isDecided(*timings[variant], turns.limitShare);
        });
        if (turns.hasTimeLeft && !turns.hasTimeLeft())
            break;
    }
    return timings;
}

} // namespace gapline
