// Holds the waits that are called safe against a happens-before model that shares no code with the analysis.

#include "model/analysis/wait_verdict.h"
#include "model/base/text.h"
#include "tests/model/findings/rules_test.h"
#include "tests/model/random.h"

#include <bitset>
#include <set>

namespace gapline::test {
namespace {

constexpr int kSteps = 50;
constexpr Index kQueues = 4; // The third is out of order, and the last is for commands behind a user event.
constexpr Index kGated = 3;
constexpr int kSvm = 3; // Locations 0 to 2 are buffers.

struct Step {
    enum Kind : uint8_t { Kernel, Read, Write, Map, Finish, WaitFor, OpenGate };
    Kind kind = Kernel;
    Index thread = 0;
    Index queue = 0;
    int location = 0;
    bool bySubBuffer = false;
    bool blocks = false;
    int event = -1; ///< The step whose command it waits for.

    bool isCommand() const { return kind <= Map; }
    bool isSeenByHost() const { return location == kSvm || (kind != Kernel && isCommand()); }
};

std::vector<Step> randomSteps(uint64_t seed)
{
    Random random(seed);
    const int64_t variety = random.between(3, 40);
    std::vector<Step> steps;
    std::vector<int> commands;
    bool isGateShut = false;
    Step step;
    while (steps.size() < kSteps) {
        step = {.thread = random.oneIn(variety) ? 1 - step.thread : step.thread,
                .queue = random.oneIn(variety / 2) ? static_cast<Index>(random.between(0, 2)) : step.queue % kGated,
                .location = random.oneIn(variety) ? kSvm : static_cast<int>(random.between(0, 2)),
                .bySubBuffer = random.oneIn(3)};
        const int recent =
            commands.empty()
                ? -1
                : commands[commands.size() - 1 -
                           static_cast<size_t>(random.between(0, std::min<int64_t>(2, std::ssize(commands) - 1)))];
        if (random.oneIn(variety)) {
            step.kind = std::exchange(isGateShut, !isGateShut) ? Step::OpenGate : Step::Kernel;
            step.queue = kGated;
        } else if (random.oneIn(2)) {
            step.kind = recent >= 0 && random.oneIn(3) ? Step::WaitFor : Step::Finish;
            step.event = step.kind == Step::WaitFor ? recent : -1;
        } else {
            step.kind = random.oneIn(variety / 2) ? static_cast<Step::Kind>(random.between(Step::Read, Step::Map))
                                                  : Step::Kernel;
            step.blocks = step.kind != Step::Kernel && random.oneIn(2);
            step.event = random.oneIn(variety) ? recent : -1;
            commands.push_back(static_cast<int>(steps.size()));
        }
        steps.push_back(step);
    }
    return steps;
}

/// Also gives each step's call.
std::unique_ptr<Profile> simulate(const std::vector<Step>& steps, std::vector<Index>& calls)
{
    Simulation run;
    for (Index queue = 1; queue < kQueues; ++queue)
        run.addQueue(0, queue == 2);
    run.onThread(1);
    std::vector<std::array<Index, 2>> memory;
    for (int i = 0; i < kSvm; ++i) {
        const Index buffer = run.buffer();
        memory.push_back({buffer, run.create("clCreateSubBuffer", {.kind = ObjectKind::Buffer, .parent = buffer})});
    }
    const Index svm = run.create("clSVMAlloc", {.kind = ObjectKind::Pointer});
    memory.push_back({svm, svm});
    std::vector<Index> commands;
    Index gate = kNoIndex;
    for (const Step& step : steps) {
        const int64_t ns = run.nowNs();
        run.onThread(step.thread);
        run.host(ns - run.nowNs() + kUs);
        Simulation::Work work{.memory = {memory[static_cast<size_t>(step.location)][step.bySubBuffer]},
                              .queue = step.queue,
                              .blocking = step.blocks};
        if (step.isCommand() && step.event >= 0)
            work.events = {run.eventOf(commands[static_cast<size_t>(step.event)])};
        if (step.isCommand() && step.queue == kGated)
            work.events = {gate = run.userEvent(100 * kMs)};
        commands.push_back(static_cast<Index>(run.trace.commands.size()));
        if (step.kind == Step::Kernel)
            run.kernel("k", work);
        else if (step.isCommand())
            run.transfer(step.kind == Step::Read    ? "READ_BUFFER"
                         : step.kind == Step::Write ? "WRITE_BUFFER"
                                                    : "MAP_BUFFER",
                         work);
        else if (step.kind == Step::Finish)
            run.finish(step.queue);
        else if (step.kind == Step::WaitFor)
            run.waitFor(commands[static_cast<size_t>(step.event)]);
        else
            run.complete(gate);
        calls.push_back(static_cast<Index>(run.trace.calls.size() - 1));
    }
    return run.profile();
}

using Steps = std::bitset<kSteps>;

/// For each step, the commands that are certainly over when its command starts, and when its call returns. The threads
/// take turns under a lock, so each knows all that the other does.
std::vector<std::pair<Steps, Steps>> orderOf(const std::vector<Step>& steps, const Steps& dropped)
{
    std::vector<std::pair<Steps, Steps>> order(steps.size());
    std::array<Steps, kQueues> queued;
    Steps host;
    size_t gated = 0;
    const auto endOf = [&](size_t i) { return Steps(order[i].first).set(i); };
    for (size_t i = 0; i < steps.size(); ++i) {
        const Step& step = steps[i];
        const Steps event = step.event >= 0 ? endOf(static_cast<size_t>(step.event)) : Steps();
        if (step.isCommand()) {
            order[i].first = host | event | (step.queue == 2 ? Steps() : queued[step.queue]);
            queued[step.queue] |= endOf(i);
            gated = step.queue == kGated ? i : gated;
            // A blocking write promises only that its source is free.
            if (step.blocks && step.kind != Step::Write)
                host |= endOf(i);
        } else if (step.kind == Step::OpenGate) {
            order[gated].first |= host;
            queued[kGated] |= host;
        } else if (!dropped[i]) {
            host |= step.kind == Step::Finish ? queued[step.queue] : event;
        }
        order[i].second = host;
    }
    return order;
}

testing::AssertionResult keepsOrder(const std::vector<Step>& steps, const Steps& dropped)
{
    const auto before = orderOf(steps, {});
    const auto after = orderOf(steps, dropped);
    for (size_t later = 0; later < steps.size(); ++later) {
        for (size_t i = 0; i < steps.size(); ++i) {
            if (steps[later].isCommand() && steps[later].location == steps[i].location && before[later].first[i] &&
                !after[later].first[i])
                return testing::AssertionFailure() << "command " << later << " no longer follows " << i;
            const bool isHeld = steps[i].isSeenByHost() &&
                                !(steps[i].kind == Step::Write && steps[i].blocks && steps[i].location != kSvm);
            if (isHeld && before[later].second[i] && !after[later].second[i])
                return testing::AssertionFailure() << "after step " << later << " the host can race with " << i;
        }
    }
    return testing::AssertionSuccess();
}

TEST(Safety, WhatIsCalledSafeUnordersNoConflictingAccessesAloneOrTogether)
{
    size_t safeCount = 0;
    size_t neededCount = 0;
    for (uint64_t seed = 0; seed < 1000; ++seed) {
        const std::vector<Step> steps = randomSteps(seed);
        std::vector<Index> calls;
        const auto profile = simulate(steps, calls);
        Steps all;
        for (const WaitVerdict& verdict : judgeWaits(*profile)) {
            const auto step = static_cast<size_t>(std::find(calls.begin(), calls.end(), verdict.call) - calls.begin());
            const testing::AssertionResult isHarmless = keepsOrder(steps, Steps().set(step));
            neededCount += !isHarmless;
            if (verdict.level() != Safety::Safe)
                continue;
            ASSERT_FALSE(steps[step].isCommand()) << seed;
            ASSERT_TRUE(isHarmless) << "seed " << seed << ", without step " << step;
            all.set(step);
        }
        ASSERT_TRUE(keepsOrder(steps, all)) << "seed " << seed << ", without all";
        safeCount += all.count();
    }
    EXPECT_GT(safeCount, 2000U) << "the test is only worth something if many are called safe";
    EXPECT_GT(neededCount, 2000U) << "and if the model sees that many others are not";
}

TEST(Safety, WhatTheTraceCannotShowIsACondition)
{
    const std::map<std::string, std::function<void(Simulation&)>> unknowns{
        {"system SVM", [](Simulation& run) { run.trace.commands[50].reachesUnnamed = true; }},
        {"reach through", [](Simulation& run) { run.call("clSetKernelExecInfo"); }},
        {"an extension", [](Simulation& run) { run.trace.untracedFunctions = {"clEnqueueSomething"}; }},
        {"extension that", [](Simulation& run) { run.trace.hasLookUps = false; }},
        {"does not show", [](Simulation& run) { run.trace.importedFrom = "another tool"; }},
        {"output of the kernels", [](Simulation& run) { run.trace.commands[50].mayPrint = true; }},
        {"paused",
         [](Simulation& run) {
             run.trace.pauses = {{-2, -1}};
         }},
    };
    for (const auto& [condition, spoil] : unknowns) {
        const Safety safety = fires("sync-after-each", [&spoil = spoil](Simulation& run) {
                                  repeat(200, [&](int) { run.kernel("k", {}), run.finish(); });
                                  spoil(run);
                              }).remedy.safety;
        EXPECT_EQ(safety.level, Safety::SafeIf) << condition;
        EXPECT_TRUE(has(safety.reason, condition));
    }
}

TEST(Safety, EveryConditionOfEveryWaitIsNamed)
{
    const Safety safety =
        fires("sync-after-each", [](Simulation& run) {
            repeat(200, [&](int) { run.kernel("k", {}), run.finish(), run.call("clGetEventProfilingInfo"); });
            run.trace.commands[20].reachesUnnamed = true;
            run.trace.commands[90].mayPrint = true;
        }).remedy.safety;
    for (const char* condition : {"event's times", "system SVM", "output of the kernels"})
        EXPECT_TRUE(has(safety.reason, condition));
}

TEST(Safety, AtEachLevelTheUserIsToldToCheckTimers)
{
    for (const bool mayPrint : {false, true}) {
        const Safety safety = fires("sync-after-each", [&](Simulation& run) {
                                  repeat(200, [&](int) { run.kernel("k", {}), run.finish(); });
                                  run.trace.commands[0].mayPrint = mayPrint;
                              }).remedy.safety;
        EXPECT_EQ(safety.level, mayPrint ? Safety::SafeIf : Safety::Safe);
        EXPECT_TRUE(has(safety.text(), "a timer whose value it prints or acts on"));
    }
}

TEST(Safety, MemoryGrowsUntilTheNextWaitThatStays)
{
    const auto remedyWith = [](int64_t bytes, int roundsPerRead) {
        return fires("sync-after-each",
                     [&](Simulation& run) {
                         repeat(200, [&](int round) {
                             const Index own = run.at(1).buffer(bytes);
                             run.kernel("k", {.memory = {own}});
                             run.finish();
                             run.release(own);
                             if (round % roundsPerRead == roundsPerRead - 1)
                                 run.at(2).transfer("READ_BUFFER", {.blocking = true});
                         });
                     })
            .remedy;
    };
    const Remedy unbraked = remedyWith(1 << 20, 200);
    EXPECT_TRUE(has(unbraked.safetyText(), "Safe if there is room"));
    EXPECT_TRUE(has(unbraked.safetyText(), formatBytes(199 << 20)));
    EXPECT_TRUE(has(unbraked.sentence, "Keep a wait every few rounds"));
    EXPECT_TRUE(has(remedyWith(1 << 20, 10).safetyText(), formatBytes(9 << 20)));
    EXPECT_EQ(remedyWith(1 << 20, 1).safety.level, Safety::Safe);
    EXPECT_EQ(remedyWith(4096, 10).safety.level, Safety::Safe);
    EXPECT_EQ(remedyWith(4096, 200).safety.level, Safety::SafeIf);
}

TEST(Safety, WritesThatNoLongerBlockKeepTheirData)
{
    const Finding finding = fires("sync-after-each", [](Simulation& run) {
        repeat(257,
               [&](int) { run.transfer("WRITE_BUFFER", {.bytes = 32 << 10, .blocking = true}), run.kernel("k", {}); });
    });
    EXPECT_TRUE(has(finding.remedy.safetyText(), "leaves the source memory unchanged"));
    EXPECT_TRUE(has(finding.remedy.safetyText(), formatBytes(8 << 20)));
}

TEST(Safety, TheLastWaitBeforeAProgramIsBuiltAgainIsRequired)
{
    const Finding finding = fires("sync-after-each", [](Simulation& run) {
        const Index program = run.create("clCreateProgramWithSource", {.kind = ObjectKind::Program});
        repeat(3, [&](int variant) {
            run.trace.builds.push_back({run.call("clBuildProgram", kUs, program), program, 1, TextId{variant}});
            repeat(100, [&](int) { run.kernel("k", {}), run.finish(); });
        });
    });
    EXPECT_EQ(finding.remedy.safety.level, Safety::SafeIf);
    EXPECT_TRUE(has(finding.remedy.safetyText(), "built again"));
}

TEST(Safety, ARemovedReadWasAlsoAWaitForTheCommandsBeforeIt)
{
    const auto safetyWith = [](const Program& beforeRead) {
        return fires("read-back-each-step",
                     [&](Simulation& run) {
                         repeat(400, [&](int) {
                             beforeRead(run.at(1));
                             run.at(2).transfer("READ_BUFFER", {.bytes = 4, .blocking = true});
                         });
                     })
            .remedy.safetyText();
    };
    const Program plain = [](Simulation& run) { run.kernel("k", {}); };
    const Program prints = [](Simulation& run) {
        const Index launch = run.kernel("k", {});
        run.trace.commands[launch].mayPrint = true;
    };
    const Program writes = [](Simulation& run) { run.transfer("WRITE_BUFFER", {}), run.kernel("k", {}); };
    const Program allocates = [](Simulation& run) {
        const Index own = run.buffer(1 << 20);
        run.kernel("k", {.memory = {own}});
        run.release(own);
    };
    EXPECT_TRUE(has(safetyWith(plain), "without that value. Gapline sees only"));
    EXPECT_TRUE(has(safetyWith(prints), "output of the kernels"));
    EXPECT_TRUE(has(safetyWith(writes), "guards a non-blocking write"));
    EXPECT_TRUE(has(safetyWith(allocates), "there is room"));
}

TEST(Safety, OfABlockingWriteAndTheWaitAfterItOnlyOneMayGo)
{
    const auto profile = play([](Simulation& run) {
        repeat(500, [&](int) {
            run.at(1).transfer("WRITE_BUFFER", {.blocking = true});
            run.at(2).kernel("k", {});
            run.finish();
        });
    });
    int count = 0;
    for (const Finding& finding : profile->findings) {
        if (finding.rule == "sync-after-each")
            count += finding.remedy.safety.level == Safety::SafeIf && has(finding.remedy.safety.reason, "only one");
    }
    EXPECT_EQ(count, 2);
}

TEST(Safety, DeviceMemoryByPointerNeedsNoWaitUnlessItIsFreed)
{
    const auto program = [](Simulation& run, bool frees) {
        repeat(200, [&](int) {
            const Index memory =
                run.create("clDeviceMemAllocINTEL", {.kind = ObjectKind::Pointer, .isDeviceOnly = true});
            run.kernel("k", {.memory = {memory}});
            run.finish();
            if (frees)
                run.release(memory);
        });
        run.kernel("k", {});
    };
    const Finding kept = fires("sync-after-each", [&](Simulation& run) { program(run, false); });
    EXPECT_EQ(kept.remedy.safety.level, Safety::Safe);
    EXPECT_TRUE(has(kept.remedy.sentence, "clFlush"));
    EXPECT_TRUE(isQuiet("sync-after-each", [&](Simulation& run) { program(run, true); }));
    const Finding leak = fires("leak", [&](Simulation& run) { program(run, false); });
    EXPECT_EQ(leak.remedy.safety.level, Safety::SafeIf);
    EXPECT_TRUE(has(leak.remedy.sentence, "after a wait"));
}

} // namespace
} // namespace gapline::test
