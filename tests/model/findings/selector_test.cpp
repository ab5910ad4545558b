// What the selector does with claims on the same time, with claims that are alike, and with trials.

#include "model/findings/findings.h"
#include "model/report/report.h"
#include "tests/model/findings/rules_test.h"

namespace gapline::test {
namespace {

std::string rulesOf(const std::vector<Finding>& findings)
{
    std::string rules;
    for (const Finding& finding : findings) {
        if (finding.rule != "large-share" && finding.rule != "leak")
            rules += finding.rule + (finding.isProblem ? "! " : " ");
    }
    return rules;
}

TEST(Selector, OnePatternAtSevenLinesIsOneFinding)
{
    const Finding finding = expectSaving("host-starves-device", [](Simulation& run, bool isFixed) {
        repeat(40, [&](int) {
            repeat(7, [&](int line) {
                run.at(1 + line).kernel("k", {.runNs = 400 * kUs});
                run.host(isFixed ? 300 * kUs : 0);
                run.transfer("READ_BUFFER", {.bytes = 4096, .blocking = true});
                run.host(isFixed ? 0 : 300 * kUs);
            });
        });
    });
    EXPECT_TRUE(finding.isProblem);
    EXPECT_EQ(finding.sites.size(), 7U);
    EXPECT_TRUE(has(finding.explanation, "and at 6 other places"));
}

TEST(Selector, NoCandidateIsDroppedForBeingTheThirteenth)
{
    const Finding finding = fires("missing-flush", [](Simulation& run) {
        run.isLazy = true;
        repeat(10, [&](int) {
            repeat(20, [&](int line) {
                run.at(1 + line).kernel("k", {.runNs = kMs});
                run.host(kMs);
                run.transfer("READ_BUFFER", {.bytes = 4096, .blocking = true});
            });
        });
    });
    EXPECT_EQ(finding.sites.size(), 20U);
    EXPECT_NEAR(finding.savingNs.value(), 200 * kMs, 5 * kMs);
}

TEST(Selector, OfTwoClaimsOnTheSameCallsOnlyTheBetterStays)
{
    const auto profile = play([](Simulation& run) {
        const Index buffer = run.buffer(1 << 20);
        repeat(500, [&](int i) {
            run.transfer("WRITE_BUFFER",
                         {.runNs = kUs, .memory = {buffer}, .bytes = 16, .offset = 16 * i, .blocking = true});
        });
    });
    EXPECT_EQ(rulesOf(profile->findings), "small-transfers! ");
}

TEST(Selector, DroppingAWaitHidesTheHostsWorkSoThatIsNotBlamedAgain)
{
    const auto profile = play([](Simulation& run) {
        repeat(100, [&](int) { run.at(1).kernel("k", {.runNs = kMs}), run.at(2).finish(), run.host(500 * kUs); });
    });
    EXPECT_EQ(rulesOf(profile->findings), "sync-after-each! ");
}

/// In each round the host makes a kernel and uploads a table, on a device whose time is mostly that upload.
void uploadAndCreate(Simulation& run)
{
    const Index table = run.buffer(64 << 20, 4);
    repeat(100, [&](int) {
        const Index kernel = run.at(1).create("clCreateKernel", {.kind = ObjectKind::Kernel}, 500 * kUs);
        run.at(2).transfer("WRITE_BUFFER", {.runNs = 2 * kMs, .memory = {table}, .bytes = 64 << 20});
        run.at(3).kernel("k", {.memory = {table}});
        run.release(kernel);
    });
}

TEST(Selector, AFixThatOnlyGainsAfterAnotherSaysSo)
{
    const auto profile = play(uploadAndCreate);
    ASSERT_EQ(rulesOf(profile->findings), "repeated-upload! create-kernel-in-loop ");
    const Finding& later = *findingOf(*profile, "create-kernel-in-loop");
    EXPECT_EQ(later.savingNs, std::nullopt);
    EXPECT_TRUE(has(later.explanation, "After the fixes above, it saves about 4")) << later.explanation;
}

TEST(Selector, AMeasuredGainLeadsAndARefutedPredictionIsANote)
{
    const auto profile = play([](Simulation& run) {
        repeat(300, [&](int) {
            const Index kernel = run.at(1).create("clCreateKernel", {.kind = ObjectKind::Kernel}, 300 * kUs);
            run.at(2).kernel("k", {.runNs = 100 * kUs});
            run.at(3).finish();
            run.release(kernel);
        });
    });
    ASSERT_EQ(rulesOf(profile->findings), "create-kernel-in-loop! sync-after-each! ");
    const auto after = [&](const char* rule, FixTrial::Outcome outcome, int64_t highNs) {
        const FixTrial trial{.findings = findingOf(*profile, rule)->tryKeys,
                             .outcome = outcome,
                             .predictedNs = findingOf(*profile, rule)->savingNs,
                             .part = Gain{kMs, highNs / 2, 0, highNs}};
        profile->trials = FixTrials{.trials = {trial}};
        return rulesOf(Analysis(*profile, {}).findings);
    };
    EXPECT_EQ(after("sync-after-each", FixTrial::Faster, kMs), "sync-after-each! create-kernel-in-loop! ");
    EXPECT_EQ(after("create-kernel-in-loop", FixTrial::NoGain, kMs), "sync-after-each! create-kernel-in-loop ");
    EXPECT_EQ(after("create-kernel-in-loop", FixTrial::ChangesResults, kMs), "sync-after-each! create-kernel-in-loop ");
    EXPECT_EQ(after("create-kernel-in-loop", FixTrial::Inconclusive, 200 * kMs),
              "create-kernel-in-loop! sync-after-each! ")
        << "an interval that holds the prediction refutes nothing";
    EXPECT_EQ(after("create-kernel-in-loop", FixTrial::Inconclusive, kMs), "sync-after-each! create-kernel-in-loop ");
    const Analysis refuted(*profile, {});
    EXPECT_FALSE(refuted.findings.at(1).savingNs.has_value());
}

TEST(Entries, SayWhereTheRestOfAKernelsTotalIs)
{
    // The host works on while the first kernel runs, so that one holds nothing up.
    const auto profile = play([](Simulation& run) {
        repeat(100, [&](int) {
            run.at(1).kernel("axpb", {.runNs = kMs});
            run.host(1100 * kUs);
            run.at(2).kernel("axpb", {.runNs = 3 * kMs});
            run.at(3).kernel("dot", {.runNs = 5 * kMs});
            run.at(4).transfer("READ_BUFFER", {.bytes = 4096, .blocking = true});
        });
    });
    const Finding& axpb = profile->findings.at(1);
    EXPECT_EQ(axpb.costNs, 300 * kMs);
    EXPECT_TRUE(has(axpb.explanation, "The total of 400 ms also has 100 ms beside other work."));
    EXPECT_TRUE(has(textReport(*profile, Markup::Markdown), "plus 100 ms beside other work"));
    EXPECT_EQ(profile->findings.at(0).restOfTime, "");
}

TEST(Entries, TheTypicalLaunchIsNeverTheOnlyOneOfItsSize)
{
    for (int odd = 0; odd < 30; ++odd) {
        const auto profile = play([&](Simulation& run) {
            repeat(30, [&](int i) {
                run.at(1).kernel("k", {.runNs = kMs + i * kUs, .geometry = {{i == odd ? 4032 : 4096}, {64}}});
            });
        });
        const Command& typical = profile->trace.commands.at(findingOf(*profile, "large-share")->launch);
        EXPECT_EQ(profile->trace.geometries[typical.geometry].size[0], 4096) << odd;
    }
}

TEST(Selector, ALineWithWaitsThatMustStayNamesEachReason)
{
    Simulation run;
    repeat(200, [&](int round) {
        run.at(1).kernel("k", {});
        if (round % 50 == 0)
            run.at(2).transfer("READ_BUFFER", {});
        run.at(3).finish();
    });
    const std::string condition = findingOf(*run.profile(), "sync-after-each")->remedy.safety.reason;
    EXPECT_TRUE(has(condition, "it guards a read"));
    EXPECT_TRUE(has(condition, "it is the thread's last"));
}

} // namespace
} // namespace gapline::test
