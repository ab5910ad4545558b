// The rules on work that could run side by side, and on calls that take much of a loop.

#include "tests/model/findings/rules_test.h"

namespace gapline::test {
namespace {

struct TwoThreads {
    bool isFixed = false;
    bool sharesBuffer = false;
    int64_t groupCount = 1;
    bool isCpu = true;

    void operator()(Simulation& run) const
    {
        run.trace.devices[0].isCpu = isCpu;
        const std::array<Index, 2> queues{0, isFixed ? run.addQueue() : 0};
        const Index first = run.buffer();
        const std::array buffers{first, sharesBuffer ? first : run.buffer()};
        run.onThread(1);
        std::array<Index, 2> launches{kNoIndex, kNoIndex};
        repeat(100, [&](int turn) {
            const auto thread = static_cast<Index>(turn % 2);
            run.onThread(thread);
            launches[thread] = run.at(1).kernel("k", {.runNs = 2 * kMs,
                                                      .memory = {buffers[thread]},
                                                      .queue = queues[thread],
                                                      .geometry = {{64 * groupCount}, {64}}});
            run.at(2).waitFor(launches[thread]);
        });
    }
};

TEST(SharedQueue, SavesWhatTheThreadsWaitBehindEachOther)
{
    const Finding finding =
        expectSaving("shared-queue", [](Simulation& run, bool isFixed) { TwoThreads{isFixed}(run); });
    EXPECT_TRUE(finding.isProblem);
    EXPECT_TRUE(has(finding.explanation, "The threads are 100, 101."));
}

TEST(SharedQueue, IsNoFaultWhereTheOrderMattersOrTheDeviceIsFull)
{
    EXPECT_TRUE(isQuiet("shared-queue", TwoThreads{.sharesBuffer = true}));
    EXPECT_TRUE(isQuiet("shared-queue", TwoThreads{.groupCount = 64}));
    const Finding onGpu = fires("shared-queue", TwoThreads{.isCpu = false});
    EXPECT_FALSE(onGpu.isProblem);
    EXPECT_FALSE(onGpu.savingNs);
}

struct TwoDevices {
    enum Link : uint8_t { None, SameBuffer, SameArray, HostWork };

    bool isFixed = false;
    Link link = None;
    bool areWholeCpus = false;
    int roundCount = 50;

    void operator()(Simulation& run) const
    {
        const std::array<Index, 2> queues{0, run.addQueue(run.addDevice())};
        for (Device& device : run.trace.devices)
            device.isCpu = areWholeCpus;
        const Index first = run.buffer();
        const std::array buffers{first, link == SameBuffer ? first : run.buffer()};
        const auto transfer = [&](const char* type, size_t device, uint64_t address, bool blocks) {
            run.transfer(
                type,
                {.memory = {buffers[device]}, .queue = queues[device], .hostPointer = address, .blocking = blocks});
        };
        repeat(roundCount, [&](int) {
            for (size_t device = 0; device < queues.size(); ++device) {
                run.host(link == HostWork ? 100 * kUs : 0);
                run.at(1);
                transfer("WRITE_BUFFER", device, link == SameArray ? 0x10000 : 0x90000, false);
                run.at(2).kernel("k", {.runNs = 5 * kMs, .memory = {buffers[device]}, .queue = queues[device]});
                run.at(3);
                if (!isFixed)
                    transfer("READ_BUFFER", device, 0x10000 << device, true);
            }
            for (size_t device = 0; isFixed && device < queues.size(); ++device)
                transfer("READ_BUFFER", device, 0x10000 << device, true);
        });
    }
};

TEST(DevicesTakeTurns, LeadsWhereTheirWorkIsUnrelated)
{
    expectSaving("devices-take-turns", [](Simulation& run, bool isFixed) { TwoDevices{isFixed}(run); });
    EXPECT_EQ(play(TwoDevices())->findings.at(0).rule, "devices-take-turns");
}

TEST(DevicesTakeTurns, LeavesAPipelineAComparisonAndDevicesOnTheSameCoresAlone)
{
    EXPECT_TRUE(isQuiet("devices-take-turns", TwoDevices{.link = TwoDevices::SameBuffer}));
    EXPECT_TRUE(isQuiet("devices-take-turns", TwoDevices{.link = TwoDevices::SameArray}));
    EXPECT_TRUE(isQuiet("devices-take-turns", TwoDevices{.areWholeCpus = true}));
    EXPECT_TRUE(isQuiet("devices-take-turns", [](Simulation& run) {
        TwoDevices()(run);
        run.trace.devices[1].partition = "of the first";
    }));
    EXPECT_FALSE(fires("devices-take-turns", TwoDevices{.link = TwoDevices::HostWork}).isProblem);
    EXPECT_FALSE(fires("devices-take-turns", TwoDevices{.roundCount = 1}).isProblem);
}

void launchAfterCalls(Simulation& run, const std::vector<std::string>& functions, int64_t callNs)
{
    repeat(1000, [&](int) {
        for (const std::string& function : functions)
            run.at(1).call(function, callNs, run.trace.queues[0].object);
        run.at(2).kernel("k", {.runNs = kUs, .callNs = 10 * kUs});
    });
}

TEST(CostlyCall, AQueuesRetainsAndReleasesAreOneFindingThatCanBeTried)
{
    const std::vector<std::string> pair{"clRetainCommandQueue", "clReleaseCommandQueue"};
    const Finding finding = expectSaving("costly-call", [&](Simulation& run, bool isFixed) {
        launchAfterCalls(run, isFixed ? std::vector<std::string>() : pair, 5 * kUs);
    });
    EXPECT_EQ(finding.remedy.live, LiveRemedy::BorrowQueue);
    EXPECT_TRUE(has(finding.remedy.safetyText(), "relies on a release to flush"));
    EXPECT_TRUE(isQuiet("costly-call", [&](Simulation& run) { launchAfterCalls(run, pair, 50); }));
}

TEST(CostlyCall, TheArgumentsOfALaunchAreKeptAsOneOccurrenceAndAllExplained)
{
    const auto profile =
        play([](Simulation& run) { launchAfterCalls(run, std::vector<std::string>(8, "clSetKernelArg"), 20 * kUs); });
    ASSERT_EQ(profile->findings.size(), 1U);
    const Finding& finding = profile->findings[0];
    EXPECT_EQ(finding.occurrences.size(), 999U);
    EXPECT_EQ(finding.count, 8 * 999);
    EXPECT_EQ(finding.costNs, finding.count * 20 * kUs);
    for (Index call = 9; call < 17; ++call)
        EXPECT_TRUE(finding.covered->isChanged(PathCause::HostCall, call)) << call;
}

TEST(CostlyCall, OnlyACallThatCanGoAltogetherHasASaving)
{
    expectSaving("costly-call", [](Simulation& run, bool isFixed) {
        launchAfterCalls(run, std::vector<std::string>(isFixed ? 0 : 1, "clGetDeviceInfo"), 20 * kUs);
    });
    const Finding arguments =
        fires("costly-call", [](Simulation& run) { launchAfterCalls(run, {"clSetKernelArg"}, 20 * kUs); });
    EXPECT_FALSE(arguments.savingNs);
    EXPECT_FALSE(arguments.isProblem);
}

} // namespace
} // namespace gapline::test
