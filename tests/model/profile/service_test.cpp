// The requests of a service, on runs whose every time is known.

#include "model/compare/comparison.h"
#include "model/query/tables.h"
#include "model/report/comparison_report.h"
#include "model/report/report.h"
#include "tests/model/profile/sampled_runs.h"

namespace gapline::test {
namespace {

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
