// Each rule where it fires, and a near miss where it stays quiet. Where the simulation can run the fixed program too,
// the predicted saving is held against it.

#include "tests/model/findings/rules_test.h"
#include "model/analysis/wait_verdict.h"
#include "model/compare/comparison.h"

namespace gapline::test {
namespace {

TEST(Rules, AHealthyProgramGetsNoProblem)
{
    const auto profile = play([](Simulation& run) {
        const Index buffer = run.buffer();
        run.build(1, 20 * kMs);
        run.transfer("WRITE_BUFFER", {.memory = {buffer}, .blocking = true});
        repeat(200, [&](int) { run.kernel("k", {.runNs = kMs, .memory = {buffer}}); });
        run.transfer("READ_BUFFER", {.memory = {buffer}, .blocking = true});
        run.release(buffer);
    });
    EXPECT_FALSE(hasProblem(*profile));
    EXPECT_TRUE(has(verdictTextOf(*profile), "Nothing worth fixing"));
}

TEST(Rules, AutoTimingIsNotAdvisedForATraceThatHadIt)
{
    for (const bool isAutoTimed : {false, true}) {
        const auto profile = play([&](Simulation& run) {
            run.trace.isAutoTimed = isAutoTimed;
            run.trace.devices[0].profilingCosts[0] = ProfilingCost{.roundTripNs = 15 * kUs};
            repeat(400, [&](int) { run.kernel("k", {}), run.finish(); });
        });
        const std::string warnings = testing::PrintToString(profile->warnings());
        EXPECT_TRUE(has(warnings, "Tracing added"));
        EXPECT_EQ(bool(has(warnings, "--device-timing auto")), !isAutoTimed);
    }
}

TEST(Rules, SyncAfterEach)
{
    const Finding finding = expectSaving("sync-after-each", [](Simulation& run, bool isFixed) {
        repeat(400, [&](int) {
            run.at(10).kernel("k", {.runNs = 30 * kUs});
            if (!isFixed)
                run.at(11).finish();
        });
        run.at(12);
    });
    EXPECT_EQ(finding.title, "clFinish after each kernel");
    EXPECT_EQ(finding.remedy.safety.level, Safety::Safe);
    EXPECT_EQ(finding.count, 399);
    EXPECT_TRUE(isQuiet("sync-after-each", [](Simulation& run) {
        repeat(400, [&](int) { run.kernel("long", {.runNs = 5 * kMs}), run.finish(); });
    }));
}

TEST(Rules, AWaitThatGuardsSomethingIsNeverCalledRedundant)
{
    constexpr uint32_t kUseHostPointer = 8;
    const std::map<std::string, Program> guards{
        {"a read", [](Simulation& run) { run.transfer("READ_BUFFER", {}), run.kernel("k", {}), run.finish(); }},
        {"a map", [](Simulation& run) { run.transfer("MAP_BUFFER", {}), run.finish(); }},
        {"a non-blocking write",
         [](Simulation& run) { run.transfer("WRITE_BUFFER", {}), run.kernel("k", {}), run.finish(); }},
        {"host's own memory",
         [](Simulation& run) { run.kernel("k", {.memory = {run.buffer(64, kUseHostPointer)}}), run.finish(); }},
        {"another queue",
         [](Simulation& run) { run.kernel("k", {}), run.finish(), run.kernel("k", {.queue = 1}), run.finish(1); }},
        {"out of order", [](Simulation& run) { run.kernel("k", {.queue = 2}), run.finish(2); }},
    };
    for (const auto& [reason, round] : guards) {
        const auto profile = play([&round = round](Simulation& run) {
            run.addQueue();
            run.addQueue(0, true);
            repeat(200, [&](int) { round(run); });
        });
        EXPECT_EQ(findingOf(*profile, "sync-after-each"), nullptr) << reason;
        const auto wait = std::find_if(profile->trace.calls.begin(), profile->trace.calls.end(),
                                       [](const Call& c) { return c.blocks; });
        const WaitVerdict verdict = judgeWait(*profile, static_cast<Index>(wait - profile->trace.calls.begin()));
        EXPECT_EQ(verdict.level(), Safety::Required) << reason;
        EXPECT_TRUE(has(textOf(verdict.reason), reason));
    }
}

TEST(Rules, UnblockingAWriteIsNeverPlainlySafe)
{
    const Finding finding = expectSaving("sync-after-each", [](Simulation& run, bool isFixed) {
        const Index buffer = run.buffer();
        repeat(300, [&](int) {
            run.transfer("WRITE_BUFFER", {.memory = {buffer}, .blocking = !isFixed});
            run.kernel("k", {.memory = {buffer}});
        });
    });
    EXPECT_EQ(finding.remedy.safety.level, Safety::SafeIf);
    EXPECT_TRUE(has(finding.remedy.safetyText(), "Safe if the host leaves the source memory unchanged"));
}

TEST(Rules, APlaceWithBothKindsOfWaitIsOnlySafeIf)
{
    const Finding finding = fires("sync-after-each", [](Simulation& run) {
        repeat(400, [&](int i) { i % 10 == 0 ? run.transfer("READ_BUFFER", {}) : run.kernel("k", {}), run.finish(); });
    });
    EXPECT_TRUE(has(finding.remedy.safetyText(), "Safe if you keep the 41 waits"));
}

TEST(Rules, MissingFlush)
{
    const auto program = [](Simulation& run, bool isFixed) {
        repeat(20, [&](int) {
            run.transfer("WRITE_BUFFER", {.runNs = 2 * kMs});
            if (isFixed)
                run.flush();
            run.host(3 * kMs);
            run.transfer("READ_BUFFER", {.blocking = true});
        });
    };
    expectSaving("missing-flush", [&](Simulation& run, bool isFixed) { run.isLazy = true, program(run, isFixed); });
    EXPECT_TRUE(isQuiet("missing-flush", [&](Simulation& run) { program(run, false); }));
}

TEST(Rules, LaunchLatencyAndFirstLaunch)
{
    const auto lateAt = [](const std::function<bool(int)>& isLate, int64_t groupSize = 64) -> Program {
        return [=](Simulation& run) {
            repeat(20, [&](int i) {
                run.kernel("k", {.runNs = kMs,
                                 .geometry = {{4096}, {i < 10 ? 64 : groupSize}},
                                 .launchNs = isLate(i) ? 20 * kMs : 10 * kUs});
                run.transfer("READ_BUFFER", {.blocking = true});
            });
        };
    };
    const Program first = lateAt([](int i) { return i == 0; });
    const Program tenth = lateAt([](int i) { return i == 10; });
    EXPECT_EQ(fires("first-launch", first).count, 1);
    EXPECT_TRUE(isQuiet("launch-latency", first));
    EXPECT_EQ(fires("launch-latency", tenth).costNs, 20 * kMs);
    EXPECT_TRUE(isQuiet("first-launch", tenth));
    EXPECT_EQ(fires("first-launch", lateAt([](int i) { return i % 10 == 0; }, 128)).count, 2);
    EXPECT_TRUE(isQuiet("first-launch", lateAt([](int) { return true; })));
}

TEST(Rules, HostStarvesDevice)
{
    const auto program = [](bool overlaps) -> Program {
        return [=](Simulation& run) {
            repeat(30, [&](int) {
                run.at(1).kernel("k", {.runNs = 2 * kMs});
                run.host(overlaps ? kMs : 0);
                run.at(2).transfer("READ_BUFFER", {.blocking = true});
                run.host(overlaps ? 0 : kMs);
            });
        };
    };
    const Finding finding = fires("host-starves-device", program(false));
    EXPECT_TRUE(
        has(finding.explanation, "Between clEnqueueReadBuffer at app.c:2 and clEnqueueNDRangeKernel at app.c:1"));
    EXPECT_EQ(finding.savingNs, 29 * kMs);
    EXPECT_TRUE(isQuiet("host-starves-device", program(true)));
}

TEST(Rules, CreateKernelInLoop)
{
    const auto program = [](Simulation& run, bool isFixed, int64_t kernelNs) {
        repeat(300, [&](int i) {
            const Index kernel = i == 0 || !isFixed
                                     ? run.create("clCreateKernel", {.kind = ObjectKind::Kernel, .name = 0}, 50 * kUs)
                                     : kNoIndex;
            run.kernel("k", {.runNs = kernelNs});
            if (kernel != kNoIndex)
                run.release(kernel);
        });
    };
    EXPECT_EQ(
        expectSaving("create-kernel-in-loop", [&](Simulation& run, bool isFixed) { program(run, isFixed, 5 * kUs); })
            .count,
        299);
    // The device is the bottleneck, so the host's waste costs the run nothing.
    EXPECT_TRUE(isQuiet("create-kernel-in-loop", [&](Simulation& run) { program(run, false, 100 * kUs); }));
    fires("create-kernel-in-loop",
          [&](Simulation& run) { run.trace.hasObjects = false, program(run, false, 5 * kUs); });
}

TEST(Rules, RebuildAndSlowBuild)
{
    expectSaving("rebuild",
                 [](Simulation& run, bool isFixed) { repeat(isFixed ? 1 : 10, [&](int) { run.build(7, 20 * kMs); }); });
    EXPECT_TRUE(
        isQuiet("rebuild", [](Simulation& run) { repeat(10, [&](int i) { run.build(7, 20 * kMs, TextId{i}); }); }));
    const auto building = [](int64_t kernelNs) -> Program {
        return [=](Simulation& run) { run.build(1, 2000 * kMs), run.kernel("k", {.runNs = kernelNs}); };
    };
    EXPECT_EQ(fires("slow-build", building(1000 * kMs)).savingNs, 2000 * kMs);
    EXPECT_TRUE(isQuiet("slow-build", building(20'000 * kMs)));
    EXPECT_TRUE(isQuiet("slow-build", [](Simulation& run) {
        const Index program = run.create("clCreateProgramWithBinary", {.kind = ObjectKind::Program});
        run.trace.builds.push_back({run.call("clBuildProgram", kMs, program), program, 1});
        run.create("clCreateKernel", {.kind = ObjectKind::Kernel, .parent = program}, 2000 * kMs);
        run.kernel("k", {});
    }));
}

/// Builds a program at line 7 with each of these options, and launches a kernel of the last, or of their link.
Program builtWith(const std::vector<std::string>& disablingOptions, int64_t kernelNs, bool links = false)
{
    return [=](Simulation& run) {
        Index program = kNoIndex;
        for (const std::string& options : disablingOptions) {
            program = run.at(6).create("clCreateProgramWithSource", {.kind = ObjectKind::Program});
            const Index call = run.at(7).call(links ? "clCompileProgram" : "clBuildProgram", kUs, program);
            run.trace.builds.push_back({.call = call, .program = program, .disablingOptions = options});
        }
        if (links) {
            program = run.at(8).create("clLinkProgram", {.kind = ObjectKind::Program});
            run.trace.builds.push_back({run.trace.objects[program].createdBy, program});
        }
        const Index kernel = run.at(9).create(
            "clCreateKernel", {.kind = ObjectKind::Kernel, .parent = program, .name = run.nameOf("relax")});
        repeat(200, [&](int) { run.at(10).kernel("relax", {.runNs = kernelNs, .kernel = kernel}); });
    };
}

TEST(Rules, BuildOption)
{
    const auto profile = play(builtWith({"-O0"}, kMs));
    const Finding& finding = profile->findings.at(0);
    EXPECT_EQ(finding.title, "relax is built without optimisation");
    EXPECT_TRUE(finding.isProblem);
    EXPECT_EQ(finding.site, profile->trace.calls[profile->trace.builds[0].call].site);
    EXPECT_TRUE(has(finding.remedy.sentence, "Remove -O0"));
    EXPECT_FALSE(finding.savingNs.has_value());

    EXPECT_TRUE(isQuiet("build-option", builtWith({""}, kMs)));
    EXPECT_TRUE(isQuiet("build-option", builtWith({"-O0", ""}, kMs))) << "no kernel of that build runs";
    EXPECT_TRUE(isQuiet("build-option", builtWith({"-O0"}, 10 * kUs)));
    EXPECT_TRUE(isQuiet("build-option", [](Simulation& run) {
        builtWith({"-O0"}, 50 * kUs)(run);
        repeat(200, [&](int) { run.at(11).kernel("other", {.runNs = 10 * kMs}); });
    }));
    EXPECT_TRUE(has(fires("build-option", builtWith({"-O0", "-O0"}, kMs, true)).explanation, "clCompileProgram"));
    EXPECT_TRUE(isQuiet("build-option", builtWith({"-O0", ""}, kMs, true)));
}

TEST(Rules, SmallTransfers)
{
    const auto writing = [](const std::function<int64_t(int)>& offsetOf) -> Program {
        return [=](Simulation& run) {
            const Index buffer = run.buffer(1 << 20);
            repeat(200, [&](int i) {
                run.transfer("WRITE_BUFFER",
                             {.runNs = kUs, .memory = {buffer}, .bytes = 16, .offset = offsetOf(i), .blocking = true});
            });
        };
    };
    expectSaving("small-transfers", [&](Simulation& run, bool isFixed) {
        if (isFixed)
            run.transfer("WRITE_BUFFER",
                         {.runNs = 2 * kUs, .memory = {run.buffer(1 << 20)}, .bytes = 3200, .blocking = true});
        else
            writing([](int i) { return 16 * i; })(run);
    });
    EXPECT_TRUE(has(fires("small-transfers", writing([](int i) { return 256 * i; })).remedy.sentence,
                    "clEnqueueWriteBufferRect"));
    EXPECT_TRUE(isQuiet("small-transfers", writing([](int i) { return 32 * i * i; })));
    EXPECT_TRUE(isQuiet("small-transfers", writing([](int) { return 0; })));
}

TEST(Rules, BufferChurn)
{
    const auto program = [](Simulation& run, bool isFixed, int64_t growth) {
        const Index kept = run.buffer();
        repeat(100, [&](int i) {
            const Index buffer = isFixed ? kept : run.buffer(4096 + growth * i, 0, 40 * kUs);
            run.kernel("k", {.memory = {buffer}, .launchNs = isFixed ? Simulation::kLaunchNs : 300 * kUs});
            run.finish();
            run.transfer("READ_BUFFER", {.memory = {buffer}, .blocking = true});
            if (!isFixed)
                run.release(buffer, 60 * kUs);
        });
    };
    expectSaving("buffer-churn", [&](Simulation& run, bool isFixed) { program(run, isFixed, 0); });
    EXPECT_EQ(fires("buffer-churn", [&](Simulation& run) { program(run, false, 64); }).count, 99)
        << "whatever the sizes";
}

TEST(Rules, AsyncCallBlocks)
{
    const auto program = [](Simulation& run, bool isFixed) {
        repeat(10, [&](int) {
            run.transfer("WRITE_BUFFER", {.runNs = 2 * kMs, .callNs = isFixed ? kUs : 2 * kMs});
            run.host(2 * kMs);
            run.finish();
        });
    };
    EXPECT_TRUE(expectSaving("async-call-blocks", program).isProblem);
}

TEST(Rules, SlowTransfer)
{
    constexpr uint32_t kAllocateHostPointer = 16;
    constexpr int64_t kBytes = 16 << 20;
    const auto program = [](Simulation& run, int64_t pageableNs, bool hasPinned) {
        run.transfer("MAP_BUFFER", {.memory = {run.buffer(kBytes, hasPinned ? kAllocateHostPointer : 0)},
                                    .bytes = kBytes,
                                    .hostPointer = 1U << 30});
        repeat(10, [&](int) {
            run.at(1).transfer("WRITE_BUFFER", {.runNs = kMs, .bytes = kBytes, .hostPointer = 1U << 30});
            run.at(2).transfer("WRITE_BUFFER", {.runNs = pageableNs, .bytes = kBytes});
        });
    };
    expectSaving("slow-transfer", [&](Simulation& run, bool isFixed) {
        run.buffer(kBytes, kAllocateHostPointer, isFixed ? kBytes * 3 / 10 : kUs);
        program(run, isFixed ? kMs : 4 * kMs, true);
    });
    EXPECT_TRUE(
        has(fires("slow-transfer", [&](Simulation& run) { program(run, 4 * kMs, false); }).explanation, "typically"));
    EXPECT_TRUE(isQuiet("slow-transfer", [&](Simulation& run) { program(run, 2 * kMs, false); }));
    EXPECT_TRUE(has(fires("slow-transfer",
                          [](Simulation& run) {
                              repeat(10, [&](int i) {
                                  run.transfer("READ_BUFFER", {.runNs = (1 + i % 2 * 3) * kMs,
                                                               .bytes = kBytes,
                                                               .hostPointer = 4096U + i % 2 * 4U});
                              });
                          })
                        .title,
                    "misaligned"));
}

TEST(Rules, NoOverlap)
{
    const auto program = [](bool shares, bool isCpu) -> Program {
        return [=](Simulation& run) {
            run.trace.devices[0].isCpu = isCpu;
            const Index first = run.buffer();
            const Index second = shares ? first : run.buffer();
            repeat(20, [&](int) {
                run.transfer("WRITE_BUFFER", {.runNs = kMs, .memory = {first}}),
                    run.kernel("k", {.runNs = 2 * kMs, .memory = {second}});
            });
        };
    };
    EXPECT_EQ(fires("no-overlap", program(false, false)).savingNs, 20 * kMs);
    EXPECT_TRUE(isQuiet("no-overlap", program(true, false)));
    EXPECT_TRUE(isQuiet("no-overlap", program(false, true)));
}

TEST(Rules, UserEventStall)
{
    const auto program = [](int64_t otherWorkNs) -> Program {
        return [=](Simulation& run) {
            repeat(5, [&](int) {
                run.kernel("other", {.runNs = otherWorkNs});
                const Index event = run.userEvent(5 * kMs);
                run.kernel("gated", {.events = {event}});
                run.at(9).complete(event);
                run.at(1).finish();
            });
        };
    };
    EXPECT_TRUE(has(fires("user-event-stall", program(kUs)).explanation, "clSetUserEventStatus at app.c:9"));
    EXPECT_TRUE(isQuiet("user-event-stall", program(6 * kMs)));
}

TEST(Rules, WorkSize)
{
    const auto shaped = [](const Geometry& geometry, int64_t runNs = kMs) -> Program {
        return [=](Simulation& run) {
            const Index kernel = run.create("clCreateKernel", {.kind = ObjectKind::Kernel});
            run.trace.preferredMultiples = {{kernel, 32}};
            repeat(10, [&](int) {
                run.kernel("k", {.runNs = runNs, .geometry = geometry, .kernel = kernel}),
                    run.kernel("main", {.runNs = kMs});
            });
        };
    };
    EXPECT_TRUE(has(fires("work-size", shaped({{4096}, {1}})).title, "work-groups of 1"));
    EXPECT_TRUE(has(fires("work-size", shaped({{4000}, {40}})).title, "not a preferred multiple"));
    EXPECT_TRUE(has(fires("work-size", shaped({{256}, {64}})).title, "too few work-groups"));
    EXPECT_TRUE(has(fires("work-size", shaped({{128}, {}})).title, "too few work-items"));
    EXPECT_TRUE(isQuiet("work-size", shaped({{65536}, {}})));
    EXPECT_TRUE(isQuiet("work-size", shaped({{64, 64}, {8, 8}})));
    EXPECT_TRUE(isQuiet("work-size", shaped({{4096}, {1}}, 30 * kUs)));
}

TEST(Rules, AKernelWithTheSameFaultAtManySizesIsOneFinding)
{
    const Finding finding = fires("work-size", [](Simulation& run) {
        repeat(40, [&](int i) { run.kernel("k", {.runNs = kMs, .geometry = Geometry{{64 + i}, {64 + i}}}); });
    });
    EXPECT_EQ(finding.count, 40);
    EXPECT_TRUE(has(finding.explanation, "40 sizes such as"));
}

TEST(Rules, OnACpuAFewItemsInGroupsOfOneAreItsThreads)
{
    EXPECT_TRUE(isQuiet("work-size", [](Simulation& run) {
        run.trace.devices[0].isCpu = true;
        run.trace.devices[0].computeUnits = 4;
        repeat(10, [&](int) { run.kernel("k", {.runNs = kMs, .geometry = Geometry{{128}, {1}}}); });
    }));
}

TEST(Rules, AKernelsEntryDescribesTheLaunchesThatHoldItsTime)
{
    const Finding finding = fires("large-share", [](Simulation& run) {
        repeat(30, [&](int i) { run.kernel("reduce", {.runNs = i % 3 == 1 ? 9 * kMs : 30 * kUs}); });
    });
    EXPECT_TRUE(has(finding.explanation, "launches of about 9.00 ms"));
    EXPECT_TRUE(has(finding.remedy.sentenceAndSafety(), "--kernel reduce --launch 17 "));
}

TEST(Rules, SetUpBetweenCommandsDoesNotHideTheKernelOfAShortRun)
{
    const Finding finding = fires("large-share", [](Simulation& run) {
        run.kernel("first", {.runNs = 10 * kUs});
        run.finish();
        run.host(60 * kMs);
        run.kernel("solve", {.runNs = 40 * kMs});
        run.finish();
    });
    EXPECT_TRUE(finding.isMainCost);
    EXPECT_FALSE(has(finding.remedy.sentence, "gapline"));
    EXPECT_TRUE(has(finding.remedy.sentenceAndSafety(), "gapline tune --kernel solve -- PROGRAM"));
}

TEST(Rules, AWorkGroupFillsSeveralOfIntelsExecutionUnits)
{
    const auto onArc = [](int64_t groupCount) -> Program {
        return [=](Simulation& run) {
            run.trace.devices[0].computeUnits = 512;
            run.trace.devices[0].countsExecutionUnits = true;
            repeat(10, [&](int) { run.kernel("k", {.runNs = kMs, .geometry = {{256 * groupCount}, {256}}}); });
        };
    };
    EXPECT_TRUE(isQuiet("work-size", onArc(128)));
    EXPECT_TRUE(has(fires("work-size", onArc(4)).explanation, "4 work-groups for 512 execution units"));
}

TEST(Rules, EventPolling)
{
    const auto polling = [](int64_t pauseNs) -> Program {
        return [=](Simulation& run) {
            const Index event = run.eventOf(run.kernel("k", {.runNs = 20 * kMs}));
            for (; run.nowNs() < 20 * kMs; run.host(pauseNs))
                run.call("clGetEventInfo", kUs, event);
        };
    };
    EXPECT_GT(fires("event-polling", polling(kUs)).count, 9000);
    EXPECT_TRUE(isQuiet("event-polling", polling(100 * kUs)));
}

TEST(Rules, ApiErrorAndDeprecatedCall)
{
    const auto failing = [](const char* function, int16_t error) -> Program {
        return [=](Simulation& run) {
            const Index call = run.call(function);
            run.trace.calls[call].error = error;
            run.trace.builds.push_back({.call = call, .log = "note: fine\n<source>:3:1: error: expected ';'\n"});
        };
    };
    const Finding build = fires("api-error", failing("clBuildProgram", -11));
    EXPECT_TRUE(build.isProblem);
    EXPECT_TRUE(
        has(build.explanation, "CL_BUILD_PROGRAM_FAILURE once. The build log says: <source>:3:1: error: expected ';'"));
    EXPECT_FALSE(fires("api-error", failing("clGetDeviceIDs", -1)).isProblem);
    EXPECT_TRUE(isQuiet("api-error", failing("clBuildProgram", 0)));

    const auto onVersion = [](int version, const char* function) -> Program {
        return [=](Simulation& run) { run.trace.devices[0].version = version, run.call(function); };
    };
    EXPECT_FALSE(fires("deprecated-call", onVersion(120, "clCreateImage2D")).isProblem);
    EXPECT_TRUE(isQuiet("deprecated-call", onVersion(110, "clCreateImage2D")));
    EXPECT_TRUE(isQuiet("deprecated-call", onVersion(300, "clCreateCommandQueue")));
}

TEST(Rules, ALeakIsGrowth)
{
    const Finding leak = fires("leak", [](Simulation& run) {
        repeat(50, [&](int) { run.kernel("k", {.memory = {run.at(5).buffer(1 << 20)}}); });
    });
    EXPECT_TRUE(leak.isProblem);
    EXPECT_EQ(leak.title, "50 buffers never released, holding 50.0 MiB");

    const Finding references = fires("leak", [](Simulation& run) {
        const Index buffer = run.at(1).buffer();
        repeat(50, [&](int) { run.at(7).call("clRetainMemObject", kUs, buffer), run.at(8).kernel("k", {}); });
    });
    EXPECT_EQ(references.title, "50 references to buffers never released");
    EXPECT_TRUE(has(references.explanation, "clRetainMemObject at app.c:7"));

    EXPECT_FALSE(fires("leak", [](Simulation& run) {
                     repeat(50, [&](int) { run.buffer(); });
                     repeat(50, [&](int) { run.kernel("k", {}); });
                 }).isProblem);
    EXPECT_TRUE(isQuiet(
        "leak", [](Simulation& run) { repeat(50, [&](int) { run.kernel("k", {}), run.release(run.buffer()); }); }));
}

TEST(Rules, SlowingDown)
{
    const auto launching = [](const std::function<int64_t(int)>& callNs) -> Program {
        return
            [=](Simulation& run) { repeat(500, [&](int i) { run.kernel("k", {.runNs = kUs, .callNs = callNs(i)}); }); };
    };
    EXPECT_EQ(fires("slowing-down", launching([](int i) { return (20 + i) * kUs; })).title,
              "Enqueueing k gets slower as the run goes on");
    EXPECT_TRUE(isQuiet("slowing-down", launching([](int i) { return (i < 250 ? 20 : 500) * kUs; })));
    EXPECT_TRUE(isQuiet("slowing-down", [](Simulation& run) {
        repeat(500, [&](int i) { run.kernel("k", {.runNs = (20 + i) * kUs, .geometry = {{4096 + 64 * i}, {64}}}); });
    }));
}

TEST(Rules, SlowedByPredecessorWithinOneTraceAndAcrossTwo)
{
    const auto program = [](int wipesFrom, int64_t slowNs) -> Program {
        return [=](Simulation& run) {
            const Index bins = run.buffer(64);
            repeat(40, [&](int i) {
                if (i >= wipesFrom)
                    run.kernel("wipe", {.memory = {bins}});
                run.kernel("scatter", {.runNs = i >= wipesFrom ? slowNs : 100 * kUs, .memory = {bins}});
            });
        };
    };
    const Finding finding = fires("slowed-by-predecessor", program(20, kMs));
    EXPECT_EQ(finding.title, "scatter is 10 times slower after wipe");
    EXPECT_TRUE(has(finding.explanation, "They share a buffer of 64 B"));
    EXPECT_TRUE(isQuiet("slowed-by-predecessor", program(20, 150 * kUs)));

    const auto fast = play(program(40, 0));
    const auto slow = play(program(0, kMs));
    EXPECT_EQ(Comparison(*fast, *slow).findings.at(0).title, finding.title);
    EXPECT_TRUE(Comparison(*slow, *fast).findings.at(0).isInEarlierRun);
    EXPECT_TRUE(Comparison(*slow, *slow).findings.empty());
}

TEST(Rules, ASampledTraceGetsEstimatesAndNoInventedGap)
{
    Simulation run;
    repeat(320, [&](int) { run.kernel("k", {.runNs = 100 * kUs}); });
    run.finish();
    for (size_t i = 0; i < run.trace.commands.size(); ++i) {
        if (i % 16 == 0 || i == 319)
            continue;
        run.trace.commands[i].ns.fill(kNoTime);
        run.trace.commands[i].state = CommandState::Untimed;
    }
    const auto profile = run.profile();
    EXPECT_EQ(profile->devices[0].idleNs, Simulation::kLaunchNs + 319 * Simulation::kChainNs);
    EXPECT_EQ(describeBusyShare(*profile, 0), "about 98% busy (estimated)");
    EXPECT_EQ(profile->totals.kernels[0].estimatedNs(), 32 * kMs);
    EXPECT_FALSE(hasProblem(*profile));
}

TEST(Comparison, TellsNoiseFromChangeAndFailsOnlyOverTheLimit)
{
    const auto taking = [](int64_t firstNs, int64_t secondNs) {
        return play([=](Simulation& run) {
            repeat(50, [&](int) { run.kernel("a", {.runNs = firstNs}), run.kernel("b", {.runNs = secondNs}); });
        });
    };
    const Comparison comparison(*taking(kMs, kMs), *taking(1030 * kUs, 1500 * kUs));
    EXPECT_EQ(comparison.kernels[0].name, "b");
    EXPECT_EQ(comparison.kernels[0].describe(), "+50%");
    EXPECT_EQ(comparison.kernels[1].describe(), "noise");
    EXPECT_TRUE(has(comparison.summary(), "The largest part is the kernel b"));
    EXPECT_TRUE(comparison.findSlowerBy(25));
    EXPECT_FALSE(comparison.findSlowerBy(30));
    EXPECT_FALSE(Comparison(*taking(kMs, 2 * kMs), *taking(kMs, kMs)).findSlowerBy(0));
}

} // namespace
} // namespace gapline::test
