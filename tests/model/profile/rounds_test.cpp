// Rounds as a distribution, and the requests of a service, on runs whose every time is known.

#include "model/compare/comparison.h"
#include "model/profile/rounds_text.h"
#include "model/query/tables.h"
#include "model/report/comparison_report.h"
#include "model/report/report.h"
#include "tests/model/findings/rules_test.h"

namespace gapline::test {
namespace {

/// Where a sampled thread is: in a function of the user's, and for a sleep in one of libc's below that.
struct Whereabouts {
    std::string function;
    std::string sleep;
};

/// Gives a thread a sample for each millisecond of a range. Each thread's ranges have to come in order.
void sampleRange(Simulation& run, Index thread, const TimeRange& range, const Whereabouts& where)
{
    Trace& trace = run.trace;
    const std::string place = where.function + ".c:1";
    auto site = static_cast<Index>(std::ranges::find(trace.sites, place, &Site::place) - trace.sites.begin());
    if (site == trace.sites.size())
        trace.sites.push_back({place, place});
    SampledPath path{.frames = {static_cast<Index>(trace.samples.frames.size())}, .own = 0};
    trace.samples.frames.push_back({.function = where.function, .site = site, .isUsers = true});
    const bool isAsleep = !where.sleep.empty();
    if (isAsleep) {
        path.frames.push_back(path.frames[0] + 1);
        path.entry = run.nameOf(where.sleep);
        trace.samples.frames.push_back({.function = where.sleep, .module = "libc.so.6"});
    }
    trace.samples.paths.push_back(path);
    trace.samples.byThread.resize(trace.threads.size());
    for (int64_t ns = range.startNs + kMs / 2; ns < range.endNs; ns += kMs)
        trace.samples.byThread[thread].push_back(
            {ns, isAsleep ? 0 : kMs, 0, isAsleep ? kMs : 0, static_cast<Index>(trace.samples.paths.size() - 1)});
}

void stayUntil(Simulation& run, int64_t ns, const Whereabouts& where, Index thread = 0)
{
    const TimeRange range{run.nowNs(), std::max(ns, run.nowNs())};
    sampleRange(run, thread, range, where);
    run.host(range.lengthNs());
}

void stayFor(Simulation& run, int64_t ns, const Whereabouts& where)
{
    stayUntil(run, run.nowNs() + ns, where);
}

void serveOne(Simulation& run, const Simulation::Work& work = {.runNs = 4 * kMs})
{
    run.at(1).transfer("WRITE_BUFFER", {});
    run.at(2).kernel("work", work);
    run.at(3).transfer("READ_BUFFER", {.blocking = true});
}

std::unique_ptr<Profile> analyse(const Program& program)
{
    Simulation run;
    program(run);
    if (!run.trace.samples.isEmpty())
        run.trace.samples.byThread.resize(run.trace.threads.size());
    return run.profile();
}

/// Twenty requests, one every 200 ms.
Program serving(const std::function<void(Simulation&, int)>& request, const std::string& sleep = "recv")
{
    return [=](Simulation& run) {
        repeat(20, [&](int i) {
            stayUntil(run, (i + 1) * 200 * kMs, {"listen", sleep});
            request(run, i);
        });
    };
}

const Part& loopOf(const Profile& profile)
{
    if (!profile.longestLoop())
        throw std::runtime_error("the run has no loop");
    return *profile.longestLoop();
}

std::string causeOfSlowest(const Profile& profile)
{
    return describeDifferences(profile.trace, loopOf(profile), profile.slowRoundsOf(loopOf(profile)).rounds.at(0));
}

/// Of a loop of 200 rounds, in which round 151 does this and not its usual work.
std::string causeOfOddRound(const Program& odd)
{
    const auto profile =
        analyse([&](Simulation& run) { repeat(200, [&](int i) { i == 150 ? odd(run) : serveOne(run); }); });
    EXPECT_EQ(loopOf(*profile).spread.slowest.number, 151);
    EXPECT_EQ(loopOf(*profile).spread.slowCount, 1);
    return causeOfSlowest(*profile);
}

TEST(Rounds, HaveAMedianA99thPercentileAndASlowest)
{
    const auto profile = analyse([](Simulation& run) {
        repeat(1000, [&](int i) { serveOne(run, {.runNs = i == 500 ? 50 * kMs : i % 50 == 20 ? 9 * kMs : kMs}); });
    });
    const RoundSpread& spread = loopOf(*profile).spread;
    EXPECT_NEAR(spread.medianNs, kMs, 100 * kUs);
    EXPECT_NEAR(spread.p99Ns.value_or(0), 9 * kMs, 100 * kUs);
    EXPECT_NEAR(spread.slowest.range.lengthNs(), 50 * kMs, 100 * kUs);
    EXPECT_EQ(spread.slowCount, 21);
    EXPECT_TRUE(has(textReport(*profile, Markup::Markdown, false), "Round 501, at "));
    EXPECT_TRUE(has(jsonReport(*profile), fmt::format("\"p99_ns\": {},", spread.p99Ns.value_or(0))));
}

TEST(Rounds, AnEvenLoopOfFewHasOneLineAndNoPercentile)
{
    const auto profile = analyse([](Simulation& run) { repeat(30, [&](int) { serveOne(run); }); });
    EXPECT_EQ(loopOf(*profile).spread.p99Ns, std::nullopt);
    EXPECT_TRUE(profile->slowRoundsOf(loopOf(*profile)).rounds.empty());
    EXPECT_FALSE(has(describeSpread(*profile, loopOf(*profile)), "percentile"));
}

TEST(Rounds, ASlowKernelIsHeldAgainstItsTypicalLaunch)
{
    const auto causeWith = [](const Simulation::Work& work) {
        return causeOfOddRound([&](Simulation& run) { serveOne(run, work); });
    };
    EXPECT_TRUE(has(causeWith({.runNs = 40 * kMs, .geometry = {{65536}, {64}}}),
                    "took 40.0 ms against 4.00 ms, over 65536 in groups of 64 against 4096 in groups of 64."));
    EXPECT_TRUE(has(causeWith({.runNs = 40 * kMs, .scalarsHash = 7}), "other scalar arguments"));
    EXPECT_TRUE(has(causeWith({.runNs = 40 * kMs}), "why is not known"));
}

TEST(Rounds, MoreCommandsAreCounted)
{
    EXPECT_TRUE(has(causeOfOddRound([](Simulation& run) {
                        run.at(1).transfer("WRITE_BUFFER", {});
                        repeat(3, [&](int) { run.at(2).kernel("work", {.runNs = 4 * kMs}); });
                        run.at(3).transfer("READ_BUFFER", {.blocking = true});
                    }),
                    "came 3 times against once, and took 12.0 ms against 4.00 ms"));
}

TEST(Rounds, ACallThatOnlyTheSlowOneMakesIsNamed)
{
    const std::string cause = causeOfOddRound([](Simulation& run) {
        serveOne(run);
        run.at(9).build(1, 80 * kMs);
    });
    EXPECT_TRUE(cause.starts_with("clBuildProgram at ")) << cause;
    EXPECT_TRUE(has(cause, ":9, which a typical round does not have, took 80.0 ms."));
}

TEST(Rounds, AnEnqueueOfAHostThatRunsAheadIsNotNew)
{
    const auto profile = analyse([](Simulation& run) {
        // The rounds that pass during the stall are shorter, so that none of them is typical.
        repeat(10, [&](int) { run.at(1).kernel("work", {.runNs = 800 * kUs}); });
        run.at(1).kernel("work", {.runNs = kMs, .callNs = 90 * kMs});
        repeat(90, [&](int) { run.at(1).kernel("work", {.runNs = kMs}); });
        run.finish();
    });
    EXPECT_TRUE(has(causeOfSlowest(*profile), "typically holds nothing up")) << causeOfSlowest(*profile);
}

TEST(Rounds, HostCodeGetsItsLineAndItsWaitForACore)
{
    EXPECT_TRUE(has(causeOfOddRound([](Simulation& run) {
                        serveOne(run);
                        stayFor(run, 30 * kMs, {"save"});
                    }),
                    "more in save at save.c:1"));
    const std::string cause = causeOfOddRound([](Simulation& run) {
        serveOne(run);
        stayFor(run, 30 * kMs, {"save"});
        for (Sample& sample : run.trace.samples.byThread[0])
            std::swap(sample.runningNs, sample.runnableNs);
    });
    EXPECT_TRUE(has(cause, "waited for a core for about 30.0 ms"));
    EXPECT_FALSE(has(cause, "save"));
}

TEST(Rounds, TheCauseIsNotKnownWhereTheCommandsWereNotTimed)
{
    const auto profile = analyse([](Simulation& run) {
        repeat(200, [&](int i) {
            serveOne(run, {.runNs = i == 150 ? 40 * kMs : 4 * kMs});
            for (Command& command : std::span(run.trace.commands).last(i == 150 ? 3 : 0)) {
                command.ns.fill(kNoTime);
                command.state = CommandState::Untimed;
            }
        });
        run.trace.isAutoTimed = true;
    });
    EXPECT_TRUE(has(causeOfSlowest(*profile), "is not known, since commands were not timed"));
    EXPECT_FALSE(has(causeOfSlowest(*profile), "kernel"));
}

TEST(Rounds, ThePassesOfATransformAndItsInverseAreOneRound)
{
    const auto profile = analyse([](Simulation& run) {
        repeat(100, [&](int) {
            for (const int line : {1, 2})
                repeat(3, [&](int pass) { run.at(line).kernel("fft", {.runNs = (pass + 1) * kMs}); });
        });
        run.finish();
    });
    EXPECT_EQ(loopOf(*profile).rounds, 100);
    EXPECT_EQ(loopOf(*profile).spread.slowCount, 0);
}

TEST(Rounds, InnerLoopsThatTakeTurnsAreOneRoundWhateverTheirLengths)
{
    for (const auto& [least, isRead] : {std::pair(2, false), {2, true}, {30, false}, {30, true}}) {
        const auto profile = analyse([least = least, isRead = isRead](Simulation& run) {
            repeat(60, [&](int i) {
                repeat(least + i % 7, [&](int) { run.at(1).kernel("smooth", {.runNs = kMs}); });
                repeat(least + i % 11, [&](int) { run.at(2).kernel("correct", {.runNs = kMs}); });
                if (isRead)
                    run.at(3).transfer("READ_BUFFER", {.blocking = true});
            });
            run.finish();
        });
        EXPECT_EQ(loopOf(*profile).rounds, 60) << least << ' ' << isRead;
    }
}

TEST(Rounds, InnerLoopsOfSeveralCommandsAreOneRoundToo)
{
    for (const auto& [trainCount, testCount] : {std::pair(20, 10), {16, 4}, {5, 3}, {10, 10}, {40, 7}, {4, 30}}) {
        const auto profile = analyse([trainCount = trainCount, testCount = testCount](Simulation& run) {
            repeat(12, [&](int) {
                for (const auto& [line, count] : {std::pair(10, trainCount), {20, testCount}}) {
                    repeat(count, [&, line = line](int) {
                        run.at(line).kernel("step", {.runNs = kMs});
                        run.at(line + 1).transfer("READ_BUFFER", {.blocking = true});
                    });
                }
            });
        });
        SCOPED_TRACE(fmt::format("{} and {}", trainCount, testCount));
        EXPECT_EQ(loopOf(*profile).rounds, 12);
        EXPECT_EQ(loopOf(*profile).spread.slowCount, 0);
    }
}

TEST(Rounds, AFewOuterRoundsAreFoundThoughTheirInnerLoopsVary)
{
    const auto profile = analyse([](Simulation& run) {
        repeat(12, [&](int i) {
            for (const auto& [line, count] : {std::pair(10, 10 + i * 7 % 20), {20, 5 + i * 3 % 10}}) {
                repeat(count, [&, line = line](int) {
                    run.at(line).kernel("step", {.runNs = kMs});
                    run.at(line + 1).transfer("READ_BUFFER", {.blocking = true});
                });
            }
        });
    });
    EXPECT_EQ(loopOf(*profile).rounds, 12);
}

TEST(Rounds, ABranchThatIsTakenForAWhileOpensNoRound)
{
    const auto profile = analyse([](Simulation& run) {
        repeat(200, [&](int i) {
            run.at(1).transfer("WRITE_BUFFER", {.blocking = true});
            run.at(i % 20 < 15 ? 2 : 3).kernel("step", {.runNs = kMs});
            run.at(4).transfer("READ_BUFFER", {.blocking = true});
        });
    });
    EXPECT_EQ(loopOf(*profile).rounds, 200);
}

TEST(Rounds, AShortLoopNowAndThenIsAStepOfTheLongOne)
{
    const auto profile = analyse([](Simulation& run) {
        repeat(1000, [&](int i) {
            run.at(1).kernel("step", {.runNs = kMs});
            run.at(2).finish();
            repeat(i % 100 == 50 ? 3 : 0, [&](int) { run.at(3).transfer("READ_BUFFER", {.blocking = true}); });
        });
    });
    EXPECT_EQ(loopOf(*profile).rounds, 1000);
}

TEST(Rounds, OfThreadsSideBySideAreNotExplained)
{
    const auto profile = analyse([](Simulation& run) {
        repeat(60, [&](int i) {
            run.onThread(static_cast<Index>(i % 2));
            serveOne(run, {.runNs = i == 30 ? 40 * kMs : kMs});
        });
    });
    EXPECT_GT(loopOf(*profile).spread.slowest.range.lengthNs(), 39 * kMs);
    EXPECT_TRUE(profile->slowRoundsOf(loopOf(*profile)).rounds.empty());
}

TEST(Service, HasItsLatencyAndIsNotBlamedForWaiting)
{
    for (const char* sleep : {"recv", "clock_nanosleep", "libc.so.6", "read"}) {
        SCOPED_TRACE(sleep);
        const auto profile = analyse(
            serving([](Simulation& run, int i) { serveOne(run, {.runNs = i == 11 ? 30 * kMs : 4 * kMs}); }, sleep));
        const Part& loop = loopOf(*profile);
        EXPECT_EQ(profile->service.requests.size(), 20U);
        EXPECT_NEAR(loop.spread.medianNs, 4 * kMs, 100 * kUs);
        EXPECT_EQ(loop.spread.slowest.number, 12);
        EXPECT_TRUE(has(causeOfSlowest(*profile), "took 30.0 ms against 4.00 ms"));
        EXPECT_EQ(profile->verdict.bound, Verdict::Kernels);
        EXPECT_FALSE(hasProblem(*profile));
        EXPECT_TRUE(has(verdictTextOf(*profile), "listen at listen.c:1"));
        const Ledger& ledger = profile->verdictOf(loop).ledger;
        EXPECT_EQ(ledger.tracedNs() + ledger.waitingNs, loop.range.lengthNs());
    }
}

TEST(Service, ItsRequestsAreNotComparedWithRoundsThatIncludeTheirSleep)
{
    const auto paced = analyse(serving([](Simulation& run, int) { serveOne(run); }));
    const auto sleeping = analyse([](Simulation& run) {
        repeat(20, [&](int) {
            stayFor(run, 5 * kMs, {"main", "clock_nanosleep"});
            serveOne(run);
        });
    });
    ASSERT_TRUE(loopOf(*paced).hasRequests && !loopOf(*sleeping).hasRequests);
    EXPECT_TRUE(Comparison(*paced, *sleeping).headline.starts_with("Faster")) << Comparison(*paced, *sleeping).headline;
}

TEST(Service, AFixThatChangesResultsPromisesItsRequestsNothing)
{
    const auto profile = analyse(serving([](Simulation& run, int) {
        const Index kernel = run.at(9).create("clCreateKernel", {.kind = ObjectKind::Kernel}, 3 * kMs);
        serveOne(run);
        run.release(kernel);
    }));
    const Finding& predicted = profile->findings.at(0);
    ASSERT_TRUE(predicted.requestSavingNs);
    profile->trials = FixTrials{.trials = {{.findings = predicted.tryKeys, .outcome = FixTrial::ChangesResults}}};
    const std::vector<Finding> findings = Analysis(*profile, {}).findings;
    const auto refuted = std::ranges::find(findings, predicted.rule, &Finding::rule);
    ASSERT_NE(refuted, findings.end());
    EXPECT_EQ(refuted->requestSavingNs, std::nullopt);
}

TEST(Service, ItsWaitIsNoHostCodeInAComparison)
{
    const auto profile = analyse(serving([](Simulation& run, int) {
        stayFor(run, 5 * kMs, {"parse"});
        serveOne(run);
    }));
    const Comparison comparison(*profile, *profile);
    const auto hostCode = std::ranges::find(comparison.causes, "host-code", &Change::name);
    ASSERT_NE(hostCode, comparison.causes.end());
    EXPECT_NEAR(hostCode->beforeNs, 19 * 5 * kMs, 20 * kMs);
    EXPECT_TRUE(has(textReport(comparison), "  host code "));
    EXPECT_GT(std::get<double>(causeTable(*profile, {}, {}).cell(0, 2)), 45) << "its percentage of the requests' time";
}

TEST(Service, ItsWaitIsNoHostCodeInTheTablesOfGaps)
{
    const auto profile = analyse(serving([](Simulation& run, int) { serveOne(run); }));
    EXPECT_LT(causesIn(*profile, 0, {}, {})[Cause::HostCode], 20 * kMs);
    const Table gaps = gapTable(*profile, {}, {});
    EXPECT_EQ(gaps.text(gaps.rowCount - 1, 0), "waiting for work");
    EXPECT_EQ(gaps.text(gaps.rowCount - 1, 3), "19");
}

TEST(Service, HostCodeAroundTheCallsBelongsToTheRequest)
{
    const auto profile = analyse(serving([](Simulation& run, int) {
        stayFor(run, 10 * kMs, {"parse"});
        serveOne(run);
        stayFor(run, 5 * kMs, {"reply"});
    }));
    EXPECT_NEAR(loopOf(*profile).spread.medianNs, 19 * kMs, kMs);
    EXPECT_EQ(profile->verdict.bound, Verdict::Host);
    EXPECT_EQ(findingOf(*profile, "host-sleeps"), nullptr);
    const Finding* starves = findingOf(*profile, "host-starves-device");
    ASSERT_TRUE(starves);
    EXPECT_NEAR(starves->gainPerRequestNs(), 15 * kMs, 2 * kMs);
}

TEST(Service, ASleepInsideItsRequestsIsStillFound)
{
    const auto profile = analyse(serving([](Simulation& run, int) {
        run.at(1).kernel("work", {.runNs = kMs});
        run.at(2).flush();
        stayFor(run, 21 * kMs, {"pause", "usleep"});
        run.at(3).transfer("READ_BUFFER", {.blocking = true});
    }));
    const Finding* sleeps = findingOf(*profile, "host-sleeps");
    ASSERT_TRUE(sleeps);
    EXPECT_TRUE(has(sleeps->explanation, "pause.c:1"));
    EXPECT_NEAR(sleeps->gainPerRequestNs(), 20 * kMs, kMs);
}

TEST(Service, AFixShortensEachRequestAndNotTheRun)
{
    const auto frames = [](bool isFixed) {
        return analyse(serving([=](Simulation& run, int) {
            repeat(100, [&](int) {
                run.at(1).kernel("step", {});
                if (!isFixed)
                    run.at(2).finish();
            });
            run.at(3).transfer("READ_BUFFER", {.blocking = true});
        }));
    };
    const auto faulty = frames(false);
    const auto fixed = frames(true);
    const Finding* finding = findingOf(*faulty, "sync-after-each");
    ASSERT_TRUE(finding);
    EXPECT_TRUE(finding->isProblem);
    const int64_t gainNs = loopOf(*faulty).spread.medianNs - loopOf(*fixed).spread.medianNs;
    EXPECT_NEAR(finding->gainPerRequestNs(), gainNs, gainNs / 20.0);
    EXPECT_NEAR(finding->savingNs.value_or(0), faulty->runNs() - fixed->runNs(), gainNs / 20.0);
    EXPECT_TRUE(has(describeGain(*finding), "a request"));
}

TEST(Service, AWaitThatTheSamplerMissedIsLikeTheOthers)
{
    const auto profile = analyse([](Simulation& run) {
        serving([](Simulation& each, int) { serveOne(each); })(run);
        std::erase_if(run.trace.samples.byThread[0],
                      [](const Sample& sample) { return sample.timeNs > 1000 * kMs && sample.timeNs < 1400 * kMs; });
    });
    EXPECT_EQ(profile->service.requests.size(), 20U);
    EXPECT_FALSE(hasProblem(*profile));
}

TEST(Service, TheWaitThatEndsARequestHasToStay)
{
    const auto profile = analyse(serving([](Simulation& run, int) {
        run.at(1).kernel("step", {.runNs = 20 * kUs});
        run.at(2).finish();
    }));
    ASSERT_EQ(profile->service.requests.size(), 20U);
    EXPECT_FALSE(findingOf(*profile, "sync-after-each"));
}

TEST(Service, RequestsThatWereWaitingAlreadyStayApart)
{
    const auto profile =
        analyse(serving([](Simulation& run, int i) { serveOne(run, {.runNs = i == 8 ? 700 * kMs : 4 * kMs}); }));
    EXPECT_EQ(profile->service.requests.size(), 20U);
    EXPECT_NEAR(loopOf(*profile).spread.slowest.range.lengthNs(), 700 * kMs, kMs);
}

TEST(Service, IsPacedEvenIfItBarelyKeepsUp)
{
    const auto profile = analyse(serving([](Simulation& run, int i) {
        constexpr std::array kWorkMs{190, 196, 220, 170, 205, 185};
        serveOne(run, {.runNs = kWorkMs[static_cast<size_t>(i) % kWorkMs.size()] * kMs});
    }));
    EXPECT_EQ(profile->service.requests.size(), 20U);
}

TEST(Service, MayHaveAPoolOrAThreadForEachRequest)
{
    for (const int threadCount : {3, 20}) {
        SCOPED_TRACE(threadCount);
        const auto profile = analyse([&](Simulation& run) {
            run.call("clGetPlatformIDs");
            repeat(20, [&](int i) {
                const auto thread = static_cast<Index>(1 + i % threadCount);
                run.onThread(thread);
                if (i < threadCount)
                    run.host((i + 1) * 200 * kMs - run.nowNs());
                stayUntil(run, (i + 1) * 200 * kMs, {"listen", "recv"}, thread);
                serveOne(run, {.runNs = i == 10 ? 150 * kMs : kMs});
            });
        });
        EXPECT_EQ(profile->service.requests.size(), 20U);
        EXPECT_NEAR(loopOf(*profile).spread.medianNs, kMs, 100 * kUs);
        EXPECT_EQ(loopOf(*profile).spread.slowest.number, 11);
        EXPECT_EQ(profile->verdict.bound, Verdict::Kernels);
    }
}

/// Twenty times, a first step and then, after a wait, a second.
std::string verdictOfSteps(const std::function<bool(int)>& hasFirst, const std::function<bool(int)>& hasSecond,
                           int64_t waitNs = 30 * kMs)
{
    return verdictTextOf(*analyse(serving([&](Simulation& run, int i) {
        if (hasFirst(i))
            serveOne(run);
        else if (i == 0)
            run.trace.firstPauseNs = 0;
        stayFor(run, waitNs, {"listen", "recv"});
        if (!hasSecond(i))
            return;
        run.at(7).kernel("more", {.runNs = 2 * kMs});
        run.at(8).transfer("READ_BUFFER", {.blocking = true});
    })));
}

TEST(Service, StepsThatComeInTurnAlsoGetTheLatencyOfTheWhole)
{
    const auto always = [](int) { return true; };
    const std::string whole = verdictOfSteps(always, always);
    EXPECT_TRUE(has(whole, "Requests of 2 kinds come in turn"));
    EXPECT_TRUE(has(whole, "there are 20, and their median latency is 36."));

    EXPECT_TRUE(has(verdictOfSteps(always, always, 150 * kMs), "there are 20, and their median latency is 156"));

    // As in a slice that begins and ends between the two steps.
    const std::string cut = verdictOfSteps([](int i) { return i > 0; }, [](int i) { return i < 19; });
    EXPECT_TRUE(has(cut, "its latency is not known"));

    EXPECT_TRUE(has(verdictOfSteps(always, [](int i) { return i % 2 == 0; }), "its latency is not known"));
    EXPECT_FALSE(has(verdictOfSteps([](int i) { return i < 10; }, [](int i) { return i >= 10; }), "in turn"));
}

TEST(Service, StepsThatShareAHelperAreToldApartByTheirKernels)
{
    const auto profile = analyse(serving([](Simulation& run, int) {
        for (const std::string kernel : {"encode", "decode"}) {
            run.at(6).transfer("WRITE_BUFFER", {.blocking = true});
            run.at(7).kernel(kernel, {.runNs = 2 * kMs});
            run.at(8).transfer("READ_BUFFER", {.blocking = true});
            if (kernel == "encode")
                stayFor(run, 30 * kMs, {"listen", "recv"});
        }
    }));
    EXPECT_TRUE(has(verdictTextOf(*profile), "there are 20, and their median latency is 34."));
}

TEST(Service, IsNotABatchProgramThatBlocks)
{
    const auto batch = [](int64_t ns, const Whereabouts& where, int every) {
        return analyse([&](Simulation& run) {
            repeat(20, [&](int i) {
                if (i % every == every / 2)
                    stayFor(run, ns, where);
                serveOne(run);
            });
        });
    };
    for (const auto& profile :
         {batch(900 * kMs, {"load", "clock_nanosleep"}, 20), batch(50 * kMs, {"load", "pread64"}, 1),
          batch(50 * kMs, {"load", "wait4"}, 1), batch(5 * kMs, {"load", "read"}, 1)}) {
        EXPECT_TRUE(profile->service.isEmpty());
        EXPECT_TRUE(findingOf(*profile, "host-sleeps"));
    }
    EXPECT_TRUE(analyse([](Simulation& run) {
                    repeat(20, [&](int) {
                        stayFor(run, 20 * kMs, {"nap", "usleep"});
                        serveOne(run, {.runNs = 100 * kMs});
                    });
                })->service.isEmpty());
    EXPECT_TRUE(batch(200 * kMs, {"compute"}, 1)->service.isEmpty());
}

TEST(Service, WithoutSamplesOnlyABeatShowsTheWait)
{
    const auto unsampled = [](bool keepsBeat) {
        return analyse([=](Simulation& run) {
            repeat(20, [&](int i) {
                serveOne(run, {.runNs = (2 + i % 5) * kMs});
                run.host(keepsBeat ? (i + 1) * 200 * kMs - run.nowNs() : 200 * kMs);
            });
        });
    };
    EXPECT_EQ(unsampled(true)->service.requests.size(), 20U);
    EXPECT_TRUE(unsampled(false)->service.isEmpty());
    EXPECT_TRUE(has(verdictTextOf(*unsampled(false)), "not known whether it computes in those breaks or waits"));
}

TEST(Service, AProducerThatComputesIsTheLimitAndLeavesNoOtherSaving)
{
    const auto profile = analyse([](Simulation& run) {
        serving([](Simulation& consumer, int) {
            repeat(1000, [&](int) {
                consumer.at(1).kernel("step", {});
                consumer.at(2).finish();
            });
            consumer.at(3).transfer("READ_BUFFER", {.blocking = true});
        })(run);
        const int64_t endNs = run.nowNs();
        run.onThread(1);
        sampleRange(run, 1, {0, endNs}, {"decode"});
    });
    EXPECT_TRUE(profile->service.isEmpty());
    ASSERT_TRUE(findingOf(*profile, "host-sleeps"));
    EXPECT_TRUE(has(findingOf(*profile, "host-sleeps")->explanation, "decode"));
    const Finding* waits = findingOf(*profile, "sync-after-each");
    EXPECT_LE(waits ? waits->savingNs.value_or(0) : 0, 40 * kMs);
}

TEST(WaitForWork, IsNotALongerSleepInsideTheRequest)
{
    const auto profile = analyse(serving([](Simulation& run, int) {
        serveOne(run);
        stayFor(run, 120 * kMs, {"store", "nanosleep"});
    }));
    ASSERT_FALSE(profile->service.isEmpty());
    EXPECT_NEAR(profile->service.requests.at(5).range.lengthNs(), 124 * kMs, 2 * kMs);
}

TEST(WaitForWork, IsNeverOneForAMutexOrAChild)
{
    for (const char* function : {"pthread_mutex_lock", "flock", "subprocess.run", "std::thread::join()"})
        EXPECT_TRUE(analyse(serving([](Simulation& run, int) { serveOne(run); }, function))->service.isEmpty())
            << function;
}

} // namespace
} // namespace gapline::test
