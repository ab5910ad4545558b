// The rules on needless transfers, markers and launches, and what the others find beyond their plainest case.

#include "model/report/report.h"
#include "tests/model/findings/rules_test.h"

namespace gapline::test {
namespace {

constexpr uint32_t kReadOnly = 4;
constexpr int64_t kMiB = 1 << 20;

TEST(Rules, ReadBackEachStep)
{
    for (const bool blocks : {true, false}) {
        const Finding finding = expectSaving("read-back-each-step", [&](Simulation& run, bool isFixed) {
            repeat(20, [&](int) { run.at(1).kernel("k", {}); });
            repeat(1000, [&](int) {
                run.at(1).kernel("k", {});
                if (isFixed)
                    return;
                const Index read = run.at(2).transfer("READ_BUFFER", {.runNs = kUs, .bytes = 4, .blocking = blocks});
                if (!blocks)
                    run.waitFor(read);
            });
        });
        EXPECT_TRUE(finding.isProblem);
    }
    EXPECT_TRUE(isQuiet("read-back-each-step", [](Simulation& run) {
        repeat(100, [&](int) {
            run.kernel("k", {.runNs = kMs}), run.transfer("READ_BUFFER", {.bytes = 4, .blocking = true});
        });
    }));
}

TEST(Rules, TheSmallReadsOfALoopAreOneFindingOnAnyQueue)
{
    // No one of the four takes a quarter of the round.
    const Finding finding = expectSaving("read-back-each-step", [](Simulation& run, bool isFixed) {
        const Index other = run.addQueue();
        repeat(500, [&](int) {
            repeat(4, [&](int line) {
                const Index kernel = run.at(1 + line).kernel("k", {});
                if (!isFixed)
                    run.at(11 + line).transfer(
                        "READ_BUFFER",
                        {.runNs = kUs, .events = {run.eventOf(kernel)}, .queue = other, .bytes = 4, .blocking = true});
            });
        });
    });
    EXPECT_EQ(finding.sites.size(), 4U);
}

TEST(Rules, ElementsThatAreReadOneByOneInAnyOrderCouldBeOneRead)
{
    const auto reading = [](int64_t spacing) {
        return [=](Simulation& run, bool isFixed) {
            const Index buffer = run.buffer(200 * spacing);
            if (isFixed)
                run.transfer("READ_BUFFER",
                             {.runNs = kUs, .memory = {buffer}, .bytes = 200 * spacing, .blocking = true});
            repeat(isFixed ? 0 : 200, [&](int i) {
                run.transfer("READ_BUFFER", {.runNs = kUs,
                                             .memory = {buffer},
                                             .queue = run.addQueue(),
                                             .bytes = 4,
                                             .offset = i * 77 % 200 * spacing,
                                             .blocking = true});
            });
        };
    };
    EXPECT_TRUE(has(expectSaving("small-transfers", reading(16)).remedy.sentence, "one clEnqueueReadBuffer,"));
    EXPECT_TRUE(isQuiet("small-transfers", [&](Simulation& run) { reading(1 << 20)(run, false); }));
}

TEST(Rules, ConstantUpload)
{
    const auto program = [](Simulation& run, bool isFixed, bool readsBack) {
        const Index constant = run.buffer(4);
        repeat(2000, [&](int) {
            if (!isFixed)
                run.transfer("WRITE_BUFFER", {.memory = {constant}, .bytes = 4});
            run.kernel("k", {.memory = {constant}});
        });
        if (readsBack)
            run.transfer("READ_BUFFER", {.memory = {constant}, .bytes = 4});
    };
    expectSaving("constant-upload", [&](Simulation& run, bool isFixed) { program(run, isFixed, false); });
    EXPECT_TRUE(isQuiet("constant-upload", [&](Simulation& run) { program(run, false, true); }));
}

TEST(Rules, RepeatedUploadIsOnlyAProblemIfTheHostHadNoTimeToRefill)
{
    const auto program = [](Simulation& run, bool isFixed, int64_t hostNs) {
        const Index table = run.buffer(16 * kMiB, kReadOnly);
        repeat(50, [&](int i) {
            run.host(hostNs);
            if (!isFixed || i == 0)
                run.transfer("WRITE_BUFFER", {.runNs = 2 * kMs, .memory = {table}, .bytes = 16 * kMiB});
            run.kernel("k", {.runNs = 100 * kUs, .memory = {table}});
            run.finish();
        });
    };
    EXPECT_TRUE(
        expectSaving("repeated-upload", [&](Simulation& run, bool isFixed) { program(run, isFixed, 0); }).isProblem);
    EXPECT_FALSE(fires("repeated-upload", [&](Simulation& run) { program(run, false, 3 * kMs); }).isProblem);
}

TEST(Rules, RoundTrip)
{
    const auto program = [](Simulation& run, bool isFixed, uint64_t from) {
        const Index data = run.buffer(kMiB);
        repeat(50, [&](int) {
            run.kernel("k", {.runNs = 100 * kUs, .memory = {data}});
            if (isFixed)
                return;
            run.transfer("READ_BUFFER",
                         {.runNs = kMs, .memory = {data}, .bytes = kMiB, .hostPointer = 4096, .blocking = true});
            run.transfer("WRITE_BUFFER",
                         {.runNs = kMs, .memory = {data}, .bytes = kMiB, .hostPointer = from, .blocking = true});
        });
    };
    expectSaving("round-trip", [&](Simulation& run, bool isFixed) { program(run, isFixed, 4096); });
    EXPECT_TRUE(isQuiet("round-trip", [&](Simulation& run) { program(run, false, 8192); }));
}

TEST(Rules, IdleMarkers)
{
    const auto program = [](Simulation& run, bool isFixed) {
        const Index idle = run.addQueue();
        repeat(100, [&](int) {
            repeat(isFixed ? 0 : 64,
                   [&](int) { run.transfer("MARKER", {.runNs = 0, .queue = idle, .callNs = 5 * kUs}); });
            run.kernel("k", {.runNs = kUs});
        });
    };
    expectSaving("idle-markers", [&](Simulation& run, bool isFixed) {
        program(run, isFixed);
        for (Command& command : run.trace.commands) {
            if (!command.isWork())
                command.ns = {kNoTime, kNoTime, kNoTime, kNoTime};
        }
    });
    const Finding profiled = fires("idle-markers", [&](Simulation& run) { program(run, false); });
    EXPECT_TRUE(profiled.isProblem);
    EXPECT_EQ(profiled.savingNs, std::nullopt);
    EXPECT_TRUE(has(describeOverhead(*play([&](Simulation& run) { program(run, false); })), "6,400 markers"));
    EXPECT_TRUE(isQuiet("idle-markers", [](Simulation& run) {
        repeat(1000,
               [&](int) { run.kernel("k", {.runNs = kUs}), run.transfer("MARKER", {.runNs = 0, .callNs = 5 * kUs}); });
    }));
}

TEST(Rules, TinyKernels)
{
    const auto program = [](Simulation& run, int64_t runNs) {
        repeat(1000, [&](int) { run.kernel("k", {.runNs = runNs, .callNs = 8 * kUs}); });
    };
    EXPECT_EQ(fires("tiny-kernels", [&](Simulation& run) { program(run, kUs); }).count, 1000);
    EXPECT_TRUE(isQuiet("tiny-kernels", [&](Simulation& run) { program(run, 15 * kUs); }));
}

TEST(Rules, AWriteThatIsWaitedForAtOnce)
{
    const Finding finding = expectSaving("sync-after-each", [](Simulation& run, bool isFixed) {
        repeat(500, [&](int) {
            const Index write = run.at(1).transfer("WRITE_BUFFER", {});
            if (!isFixed)
                run.at(2).waitFor(write);
            run.at(3).kernel("k", {});
            run.at(4).transfer("READ_BUFFER", {.bytes = 4096, .blocking = true});
        });
    });
    EXPECT_TRUE(has(finding.remedy.safetyText(), "Safe if the host leaves the source memory unchanged"));
}

TEST(Rules, TinyGroupsAreAProblemOnACpuToo)
{
    const auto launch = [](const Geometry& geometry) {
        return [geometry](Simulation& run) {
            run.trace.devices[0].isCpu = true;
            repeat(10, [&](int) { run.kernel("k", {.runNs = kMs, .geometry = geometry}); });
        };
    };
    EXPECT_TRUE(fires("work-size", launch({{1 << 20}, {1}})).isProblem);
    EXPECT_TRUE(has(fires("work-size", launch({{1'000'003}, {}})).title, "forces work-groups of 1"));
    EXPECT_TRUE(isQuiet("work-size", launch({{1'000'448}, {}})));
}

TEST(Rules, OnACpuTheFirstKernelPaysForAFreshBuffer)
{
    expectSaving("buffer-churn", [](Simulation& run, bool isFixed) {
        run.trace.devices[0].isCpu = true;
        const Index kept = run.buffer(40 * kMiB);
        repeat(40, [&](int i) {
            const Index buffer = isFixed ? kept : run.buffer(40 * kMiB);
            run.kernel("spread", {.runNs = isFixed && i > 0 ? kMs : 20 * kMs, .memory = {buffer}});
            run.kernel("gather", {.runNs = kMs, .memory = {buffer}});
            run.finish();
            if (!isFixed)
                run.release(buffer);
        });
    });
}

TEST(Rules, OneCallThatMakesManyKernelsCountsOnce)
{
    const Finding finding = fires("create-kernel-in-loop", [](Simulation& run) {
        repeat(50, [&](int) {
            const Index call = run.call("clCreateKernelsInProgram", 100 * kUs);
            for (Index name = 0; name < 40; ++name)
                run.trace.objects.push_back({.kind = ObjectKind::Kernel, .createdBy = call, .name = name});
            run.kernel("k", {});
        });
    });
    EXPECT_LE(finding.costNs, 50 * 100 * kUs);
}

TEST(Rules, AKernelThatIsBuiltInANewVariantInEachRound)
{
    const auto building = [](bool areAllOneKernel) {
        return [=](Simulation& run, bool isFixed) {
            repeat(30, [&](int i) {
                if (i == 0 || !isFixed)
                    run.create("clCreateKernel", {.kind = ObjectKind::Kernel,
                                                  .parent = run.at(1).build(i, 20 * kMs),
                                                  .name = run.nameOf(areAllOneKernel ? "k" : std::to_string(i))});
                run.at(2).kernel("k", {.runNs = kMs});
                run.finish();
            });
        };
    };
    const Finding finding = expectSaving("rebuild", building(true));
    EXPECT_EQ(finding.title, "A new variant of k is built in each round");
    EXPECT_EQ(finding.count, 29);
    EXPECT_TRUE(isQuiet("slow-build", [&](Simulation& run) { building(true)(run, false); }));
    EXPECT_TRUE(isQuiet("rebuild", [&](Simulation& run) { building(false)(run, false); }));
}

TEST(Rules, AContextOrQueueForEachRound)
{
    for (const auto& [function, kind] : {std::pair("clCreateContext", ObjectKind::Context),
                                         {"clCreateCommandQueueWithProperties", ObjectKind::Queue}}) {
        const auto creating = [function = function, kind = kind](Simulation& run, int count, bool releases) {
            repeat(20, [&](int i) {
                const Index object = i < count ? run.at(1).create(function, {.kind = kind}, 2 * kMs) : kNoIndex;
                run.at(2).kernel("k", {.runNs = kMs});
                run.finish();
                if (object != kNoIndex && releases)
                    run.release(object, kMs);
            });
        };
        expectSaving("queue-churn", [&](Simulation& run, bool isFixed) { creating(run, isFixed ? 1 : 20, true); });
        EXPECT_TRUE(isQuiet("queue-churn", [&](Simulation& run) { creating(run, 20, false); }));
    }
}

TEST(Rules, ContextsThatEachBuildTheProgramAreOneFinding)
{
    const auto settingUp = [](Simulation& run, bool isFixed) {
        repeat(20, [&](int i) {
            if (i == 0 || !isFixed) {
                const Index context = run.at(1).create("clCreateContext", {.kind = ObjectKind::Context}, 30 * kMs);
                const Index program = run.at(2).build(7, 10 * kMs);
                run.trace.objects[program].parent = context;
                run.release(context);
            }
            run.at(3).kernel("k", {.runNs = kMs});
            run.finish();
        });
    };
    EXPECT_TRUE(has(expectSaving("rebuild", settingUp).remedy.sentence, "Keep one context"));
    EXPECT_TRUE(isQuiet("queue-churn", [&](Simulation& run) { settingUp(run, false); }));
}

TEST(Rules, ACompileInsideAQueryIsBuilding)
{
    const Finding finding = fires("slow-build", [](Simulation& run) {
        run.build(1, 100 * kMs);
        run.call("clGetProgramInfo", 300 * kMs);
        run.kernel("k", {});
    });
    EXPECT_EQ(finding.costNs, 400 * kMs);
    EXPECT_TRUE(has(finding.explanation, "hidden compile inside clGetProgramInfo"));
}

TEST(Rules, AFewLongGapsAndAnOutlierAreToldApart)
{
    const auto gaps = [](int count, int64_t usualNs, int64_t onceNs) {
        return fires("host-starves-device", [=](Simulation& run) {
            repeat(count, [&](int i) { run.kernel("k", {}), run.finish(), run.host(i == 1 ? onceNs : usualNs); });
            run.kernel("k", {});
        });
    };
    EXPECT_EQ(gaps(3, 100 * kMs, 100 * kMs).costNs, 300 * kMs);
    const Finding outlier = gaps(39, 50 * kUs, 400 * kMs);
    EXPECT_EQ(outlier.count, 1);
    EXPECT_EQ(outlier.costNs, 400 * kMs);
}

TEST(Rules, ALoopThatOnlyMeasuresATransferIsNoProblem)
{
    const auto program = [](Simulation& run, int64_t stride) {
        const Index buffer = run.buffer();
        repeat(20, [&](int i) {
            run.transfer("WRITE_BUFFER",
                         {.runNs = 8 * kMs, .memory = {buffer}, .bytes = 16 * kMiB, .offset = i * stride});
        });
    };
    EXPECT_FALSE(fires("slow-transfer", [&](Simulation& run) { program(run, 0); }).isProblem);
    EXPECT_TRUE(fires("slow-transfer", [&](Simulation& run) { program(run, 16 * kMiB); }).isProblem);
}

TEST(Rules, TheMainCostStandsAboveALeakAndASmallSaving)
{
    const auto profile = play([](Simulation& run) {
        repeat(100, [&](int) {
            run.at(1).create("clCreateUserEvent", {.kind = ObjectKind::Event});
            run.at(2).kernel("heavy", {.runNs = 400 * kUs});
            run.finish();
        });
    });
    ASSERT_EQ(profile->findings.size(), 3U);
    EXPECT_EQ(profile->findings[0].title, "Time goes into heavy");
    EXPECT_EQ(profile->findings[1].rule, "sync-after-each");
    EXPECT_EQ(profile->findings[2].rule, "leak");
}

TEST(Rules, AKernelThatStartsLateStillGetsAnEntryForItsOwnTime)
{
    const Program compiledAtLaunch = [](Simulation& run) {
        run.kernel("k", {.runNs = 100 * kMs, .launchNs = 40 * kMs});
    };
    const Program onFreshBuffers = [](Simulation& run) {
        repeat(20, [&](int) {
            const Index buffer = run.at(1).buffer(1024, 0, kMs);
            run.at(2).kernel("k", {.runNs = 5 * kMs, .memory = {buffer}});
            run.finish();
            run.release(buffer);
        });
    };
    for (const auto& [rule, program] :
         {std::pair("first-launch", compiledAtLaunch), {"buffer-churn", onFreshBuffers}}) {
        const auto profile = play(program);
        EXPECT_TRUE(findingOf(*profile, rule)) << rule;
        EXPECT_EQ(profile->findings.at(0).title, "Time goes into k") << rule;
        EXPECT_EQ(profile->findings.at(0).costNs, 100 * kMs) << rule;
    }
}

TEST(Rules, AnEntryThatNoRuleExplainsStillPointsAtALineAndANextStep)
{
    const Finding gaps = fires("large-share", [](Simulation& run) {
        repeat(1000, [&](int) {
            run.at(1).kernel("k", {.runNs = 2 * kUs});
            run.at(2).transfer("READ_BUFFER", {.runNs = kUs, .bytes = 4096, .blocking = true});
        });
    });
    EXPECT_TRUE(has(gaps.remedy.sentence, "more work before each wait"));
    EXPECT_TRUE(has(gaps.explanation, "Returning from 1,000 waits takes 20.0 ms, above all clEnqueueReadBuffer"));
    const Finding startUp = fires("large-share", [](Simulation& run) {
        run.build(1, 100 * kMs);
        run.kernel("k", {});
    });
    EXPECT_TRUE(has(startUp.remedy.sentence, "save the programs' binaries"));
}

TEST(Rules, TheEntryForIdleTimeDescribesOnlyWhatIsLeft)
{
    const auto profile = play([](Simulation& run) {
        run.at(1).kernel("first", {});
        run.finish();
        run.at(2).build(1, 150 * kMs);
        repeat(20, [&](int) {
            run.at(3).kernel("k", {.runNs = kMs});
            run.at(4).finish();
            run.host(15 * kMs);
        });
    });
    EXPECT_EQ(profile->findings.at(0).rule, "host-starves-device");
    const Finding* left = findingOf(*profile, "large-share");
    ASSERT_TRUE(left);
    EXPECT_TRUE(has(left->remedy.sentence, "save the programs' binaries"));
    EXPECT_TRUE(has(left->explanation, "the host spends 150 ms in clBuildProgram.")) << left->explanation;
}

TEST(Rules, EventsThatLeakAtSeveralLinesAreOneFinding)
{
    const auto profile = play([](Simulation& run) {
        repeat(90, [&](int i) {
            run.trace.objects[run.eventOf(run.at(i % 3 == 0 ? 1 : 2).kernel("k", {}))].isFreed = false;
        });
    });
    EXPECT_EQ(std::ranges::count(profile->findings, "leak", &Finding::rule), 1);
    const Finding& leak = *findingOf(*profile, "leak");
    EXPECT_EQ(leak.title, "90 events never released");
    ASSERT_EQ(leak.sites.size(), 2U);
    EXPECT_EQ(profile->trace.sites[leak.sites[0]].shortPlace, "app.c:2");
}

TEST(Rules, ALibraryThatTestsForAFeatureHasNotFailed)
{
    const auto isProblem = [](const char* library, int exitStatus, int count) {
        return fires("api-error",
                     [&](Simulation& run) {
                         repeat(count, [&](int) { run.trace.calls[run.at(4).call("clCreateImage")].error = -59; });
                         run.trace.sites.back().library = library;
                         run.trace.exitStatus = exitStatus;
                     })
            .isProblem;
    };
    EXPECT_FALSE(isProblem("libfilters.so", 0, 1));
    EXPECT_TRUE(isProblem("libfilters.so", 1, 1));
    EXPECT_TRUE(isProblem("libfilters.so", 0, 20));
    EXPECT_TRUE(isProblem("", 0, 1));
}

TEST(Verdict, SaysWhenItsOverheadIsPaidOnce)
{
    const auto textWith = [](int64_t firstNs) {
        return verdictTextOf(*play([&](Simulation& run) {
            repeat(200, [&](int i) { run.kernel("k", {.launchNs = i == 0 ? firstNs : 10 * kUs}), run.finish(); });
        }));
    };
    EXPECT_TRUE(has(textWith(100 * kMs), "first launches"));
    EXPECT_FALSE(has(textWith(2500 * kUs), "first launches"));
}

TEST(Kernels, AreOneForAllObjectsOfANameAndBuild)
{
    const auto profile = play([](Simulation& run) {
        const Index program = run.create("clCreateProgramWithSource", {.kind = ObjectKind::Program});
        repeat(2, [&](int) {
            run.trace.builds.push_back({run.call("clBuildProgram", kUs, program), program});
            const Index made = run.create("clCreateKernel", {.kind = ObjectKind::Kernel, .parent = program});
            run.kernel("k", {.kernel = made});
            run.kernel("k", {.kernel = run.create("clCloneKernel", {.kind = ObjectKind::Kernel, .parent = made})});
        });
    });
    std::vector<Index> kernels;
    for (const Command& command : profile->trace.commands)
        kernels.push_back(command.kernel);
    EXPECT_EQ(kernels, (std::vector<Index>{0, 0, 1, 1}));
}

} // namespace
} // namespace gapline::test
