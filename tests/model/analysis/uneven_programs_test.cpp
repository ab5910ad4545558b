// Programs whose kernels vary in length, timed by the tracer's own policy, against the same runs timed in full.

#include "model/base/statistics.h"
#include "model/compare/comparison.h"
#include "tests/model/auto_timing.h"
#include "tests/model/random.h"
#include "tests/model/simulation.h"

#include <bit>
#include <gtest/gtest.h>

namespace gapline::test {
namespace {

struct BothTimings {
    explicit BothTimings(const std::function<void(Simulation&)>& script)
    {
        Simulation run;
        script(run);
        for (Index queue = 0; queue < run.trace.queues.size(); ++queue)
            run.finish(queue);
        all = run.profile();
        automatic = std::make_unique<Profile>(timedAutomatically(run.trace));
    }

    int64_t timedCount() const
    {
        return std::ranges::count_if(automatic->trace.commands, std::mem_fn(&Command::isMeasuredWork));
    }

    double shareOf(const std::string& kernel) const
    {
        return ratio(std::ranges::find(automatic->totals.kernels, kernel, &Total::name)->estimatedNs(),
                     std::ranges::find(all->totals.kernels, kernel, &Total::name)->totalNs);
    }

    void expectNothingWrong() const
    {
        if (automatic->verdict.bound != Verdict::Unknown) {
            // Of two that are nearly tied, either is right.
            const auto& gainsNs = *all->verdict.gainsNs;
            EXPECT_GE(gainsNs[automatic->verdict.resource()], scaled(gainsNs[all->verdict.resource()], 0.85))
                << verdictTextOf(*automatic) << '\n'
                << verdictTextOf(*all);
        }
        const int64_t untimedNs = automatic->allUntimedIn({});
        for (const Total& kernel : all->totals.kernels) {
            const double share = shareOf(kernel.name);
            EXPECT_LE(share, 1.2) << kernel.name;
            EXPECT_GE(share + ratio(untimedNs, kernel.totalNs), 0.8) << kernel.name;
        }
        const int64_t slackNs = all->runNs() / 20;
        for (const Cause cause : kCauses) {
            const int64_t trueNs = all->devices[0].idleByCause[cause];
            EXPECT_LE(automatic->devices[0].idleByCause[cause], scaled(trueNs, 1.2) + slackNs) << keyOf(cause);
        }
        for (const Finding& finding : automatic->findings) {
            const Finding* same = findingOf(*all, finding.rule);
            const int64_t trueNs = same ? same->savingNs.value_or(same->costNs) : 0;
            EXPECT_LE(finding.savingNs.value_or(0), scaled(trueNs, 1.2) + slackNs) << finding.rule;
        }
        for (const Change& change : Comparison(*all, *automatic).kernels)
            EXPECT_TRUE(change.isNoise || std::abs(change.deltaNs()) <= change.beforeNs / 5) << change.name;
    }

    std::unique_ptr<Profile> all;
    std::unique_ptr<Profile> automatic;
};

/// A kernel of a random program, and how its length goes from round to round.
struct UnevenKernel {
    enum Pattern : uint8_t { Steady, Uniform, RareLong, Growing, Shrinking, Phases, FirstLong, PatternCount };

    UnevenKernel(Random& random, int64_t queueCount)
        : pattern(static_cast<Pattern>(random.between(0, PatternCount - 1))), baseNs(random.between(2, 40) * kUs),
          period(random.between(50, 500)), longNs(random.between(5, 60) * kMs),
          queue(static_cast<Index>(random.between(0, queueCount - 1))), showsInArguments(random.oneIn(3))
    {
    }

    int64_t runNs(Random& random, int64_t round, int64_t roundCount) const
    {
        switch (pattern) {
        case Uniform:
            return random.between(baseNs / 10, 2 * baseNs);
        case RareLong:
            return random.oneIn(period) ? longNs : baseNs;
        case Growing:
            return baseNs + 10 * baseNs * round / roundCount;
        case Shrinking:
            return baseNs + 10 * baseNs * (roundCount - round) / roundCount;
        case Phases:
            return round / period % 2 == 0 ? baseNs : 8 * baseNs;
        case FirstLong:
            return round == 0 ? longNs : baseNs;
        default:
            return baseNs;
        }
    }

    Pattern pattern;
    int64_t baseNs;
    int64_t period;
    int64_t longNs;
    Index queue;
    bool showsInArguments; ///< Or else its length depends on data that the host never sees.
};

void playRandomProgram(Simulation& run, uint64_t seed)
{
    constexpr int64_t kRounds = 2000;
    constexpr std::array<int64_t, 4> kRoundsPerWait{1, 10, 100, kRounds};
    Random random(seed);
    const int64_t queueCount = random.between(1, 3);
    for (int64_t i = 1; i < queueCount; ++i)
        run.addQueue();
    std::vector<UnevenKernel> kernels;
    for (int64_t i = random.between(2, 4); i > 0; --i)
        kernels.emplace_back(random, queueCount);
    const int64_t roundsPerWait = kRoundsPerWait[random.between(0, 3)];
    const int64_t hostNs = random.oneIn(3) ? random.between(5, 100) * kUs : 0;
    for (int64_t round = 0; round < kRounds; ++round) {
        for (size_t i = 0; i < kernels.size(); ++i) {
            Simulation::Work work{.runNs = kernels[i].runNs(random, round, kRounds), .queue = kernels[i].queue};
            if (kernels[i].showsInArguments)
                work.scalarsHash = static_cast<uint16_t>(std::bit_width(static_cast<uint64_t>(work.runNs)));
            run.at(static_cast<int>(i) + 1).kernel("k" + std::to_string(i), work);
        }
        run.host(hostNs);
        for (Index queue = 0; (round + 1) % roundsPerWait == 0 && queue < queueCount; ++queue)
            run.at(9).finish(queue);
    }
}

TEST(UnevenPrograms, NoAnswerRestsOnTimeThatWasNotMeasured)
{
    constexpr uint64_t kSeeds = 60;
    uint64_t verdictCount = 0;
    for (uint64_t seed = 1; seed <= kSeeds; ++seed) {
        SCOPED_TRACE(seed);
        const BothTimings runs([seed](Simulation& run) { playRandomProgram(run, seed); });
        runs.expectNothingWrong();
        verdictCount += runs.automatic->verdict.bound != Verdict::Unknown ? 1 : 0;
    }
    EXPECT_GE(verdictCount, kSeeds * 3 / 4);
}

TEST(UnevenPrograms, EverythingIsTimedWhereThatCostsUnderTwoPercent)
{
    const BothTimings runs([](Simulation& run) {
        for (int i = 0; i < 800; ++i) {
            run.kernel("frontier", {.runNs = i % 40 / 3 == 6 ? 15 * kMs : 4 * kUs});
            run.kernel("steady", {.runNs = 20 * kUs});
            if (i % 40 == 39)
                run.finish();
        }
    });
    EXPECT_EQ(runs.timedCount(), 1600);
}

TEST(UnevenPrograms, AnEvenProgramIsTimedWithinTheBudget)
{
    for (const int roundsPerWait : {1, 100, 20'000}) {
        const BothTimings runs([roundsPerWait](Simulation& run) {
            for (int i = 1; i <= 20'000; ++i) {
                run.kernel("k", {.runNs = 50 * kUs});
                if (i % roundsPerWait == 0)
                    run.finish();
            }
        });
        EXPECT_LT(ratio(runs.timedCount() * kGpuTimingCostNs, runs.all->runNs()), 0.03) << roundsPerWait;
        EXPECT_NEAR(runs.shareOf("k"), 1, 0.01);
        EXPECT_LT(runs.automatic->allUntimedIn({}), runs.all->runNs() / 100);
    }
}

TEST(UnevenPrograms, UnexplainedTimeBuysTheTimingOfTheNextLongLaunches)
{
    const BothTimings runs([](Simulation& run) {
        for (int i = 0; i < 5000; ++i) {
            run.kernel("varying", {.runNs = i % 500 == 450 ? 80 * kMs : 4 * kUs});
            run.kernel("steady", {.runNs = 30 * kUs});
            run.finish();
        }
    });
    // The first of ten is missed, and is nobody's.
    EXPECT_NEAR(runs.shareOf("varying"), 0.9, 0.01);
    EXPECT_NEAR(runs.shareOf("steady"), 1, 0.01);
    EXPECT_NEAR(ratio(runs.automatic->devices[0].untimedNs, 80 * kMs), 1, 0.01);
    EXPECT_EQ(runs.automatic->verdict.bound, Verdict::Kernels);
}

TEST(UnevenPrograms, HostWorkThatOverlapsEachBatchIsMeasuredAfterTheFirst)
{
    for (const bool waits : {true, false}) {
        const BothTimings runs([waits](Simulation& run) {
            for (int frame = 0; frame < 30; ++frame) {
                for (int i = 0; i < 1000; ++i)
                    run.kernel("k", {.runNs = 3 * kUs});
                run.flush();
                run.host(20 * kMs);
                if (waits)
                    run.finish();
            }
        });
        runs.expectNothingWrong();
        EXPECT_EQ(runs.automatic->verdict.bound, Verdict::Host);
        EXPECT_LT(runs.automatic->devices[0].untimedNs, 45 * kMs);
    }
}

TEST(UnevenPrograms, ALaunchWithUnusualArgumentsIsTimedThoughTheHostRunsAhead)
{
    const BothTimings runs([](Simulation& run) {
        for (int i = 0; i < 5000; ++i) {
            const bool isLong = i % 500 == 250;
            run.kernel("varying", {.runNs = isLong ? 80 * kMs : 4 * kUs, .scalarsHash = isLong});
            run.kernel("steady", {.runNs = 30 * kUs});
        }
    });
    EXPECT_NEAR(runs.shareOf("varying"), 1, 0.01);
    EXPECT_NEAR(runs.shareOf("steady"), 1, 0.01);
}

} // namespace
} // namespace gapline::test
