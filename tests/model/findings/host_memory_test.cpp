// The rules on the host's side of a transfer, and on buffers that nothing uses.

#include "tests/model/findings/rules_test.h"

namespace gapline::test {
namespace {

constexpr int64_t kFrameBytes = 10'000'000;
constexpr uint64_t kFrameAddress = uint64_t{1} << 32;

/// A frame takes 1 ms over its link, and 10 µs in its memory.
void measureDevice(Simulation& run)
{
    constexpr int64_t kLinkRate = 10'000'000'000;
    run.trace.devices[0].limits = DeviceLimits{
        .memoryRate = 100 * kLinkRate, .pinnedRates = {kLinkRate, kLinkRate}, .pageableRates = {kLinkRate, kLinkRate}};
}

Command& moveFrame(Simulation& run, const char* type, Index buffer, int64_t runNs, uint64_t address = kFrameAddress)
{
    const Simulation::Work work{
        .runNs = runNs, .memory = {buffer}, .bytes = kFrameBytes, .hostPointer = address, .blocking = true};
    return run.trace.commands[run.at(2).transfer(type, work)];
}

void readFrames(Simulation& run, bool areCold, uint64_t stride)
{
    measureDevice(run);
    const Index buffer = run.buffer(kFrameBytes);
    repeat(50, [&](int round) {
        run.at(1).kernel("k", {.memory = {buffer}});
        Command& read = moveFrame(run, "READ_BUFFER", buffer, areCold ? 5 * kMs : kMs, kFrameAddress + round * stride);
        read.coldPercent = areCold ? 100 : 0;
    });
}

TEST(ColdHostMemory, IsMemoryThatWasGivenBackAndNotResultsThatAreKept)
{
    expectSaving("cold-host-memory", [](Simulation& run, bool isFixed) { readFrames(run, !isFixed, 0); });
    EXPECT_TRUE(isQuiet("cold-host-memory", [](Simulation& run) { readFrames(run, true, kFrameBytes); }));
    EXPECT_FALSE(fires("cold-host-memory", [](Simulation& run) { readFrames(run, true, 2 * kFrameBytes); }).isProblem);
}

TEST(ColdHostMemory, PromisesNothingForADeviceThatWasNotMeasured)
{
    const Finding finding = fires("cold-host-memory", [](Simulation& run) {
        readFrames(run, true, 0);
        run.trace.devices[0].limits.reset();
    });
    EXPECT_FALSE(finding.savingNs);
}

struct Resets {
    bool isFixed = false;
    bool isAnyChecked = true;
    int variedRound = -1;
    bool isCpu = false;
    bool wasReadBack = false;

    void operator()(Simulation& run) const
    {
        measureDevice(run);
        run.trace.devices[0].isCpu = isCpu;
        const Index buffer = run.buffer(kFrameBytes);
        if (wasReadBack)
            moveFrame(run, "READ_BUFFER", buffer, kMs);
        repeat(50, [&](int round) {
            Command& reset = moveFrame(run, isFixed ? "FILL_BUFFER" : "WRITE_BUFFER", buffer, isFixed ? 10 * kUs : kMs);
            reset.patternBytes = isFixed || round == variedRound ? 0 : 4;
            reset.isPatternChecked = isAnyChecked && round == 0;
            run.at(1).kernel("k", {.runNs = 200 * kUs, .memory = {buffer}});
        });
    }
};

TEST(UploadOfConstant, SavesTheTransferAndSaysHowMuchWasRead)
{
    const Finding finding =
        expectSaving("upload-of-constant", [](Simulation& run, bool isFixed) { Resets{isFixed}(run); });
    EXPECT_TRUE(has(finding.explanation, "Of 50 writes, Gapline read all the data of 1,"));
    EXPECT_EQ(finding.remedy.live, LiveRemedy::FillUpload);
}

TEST(UploadOfConstant, NeedsEveryUploadPlainOneReadInFullAndSomethingToGain)
{
    EXPECT_TRUE(isQuiet("upload-of-constant", Resets{.isAnyChecked = false}));
    EXPECT_TRUE(isQuiet("upload-of-constant", Resets{.variedRound = 40}));
    EXPECT_TRUE(isQuiet("upload-of-constant", Resets{.isCpu = true}));
    EXPECT_TRUE(isQuiet("upload-of-constant", Resets{.wasReadBack = true}));
}

struct Maps {
    uint8_t flags = 2; ///< CL_MAP_WRITE
    int64_t mapNs = kMs;
    int64_t writingNs = 500 * kUs;

    void operator()(Simulation& run) const
    {
        const Index buffer = run.buffer(kFrameBytes);
        repeat(50, [&](int) {
            moveFrame(run, "MAP_BUFFER", buffer, mapNs).mapFlags = flags;
            run.host(writingNs);
            Command& unmap =
                run.trace
                    .commands[run.at(3).transfer("UNMAP_MEM_OBJECT", {.runNs = kMs, .hostPointer = kFrameAddress})];
            unmap.target = buffer;
            run.at(4).kernel("k", {.memory = {buffer}});
        });
    }
};

TEST(NeedlessMapCopy, IsACopyOfARangeThatTheHostHasTheTimeToOverwrite)
{
    const Finding finding = expectSaving("needless-map-copy", [](Simulation& run, bool isFixed) {
        (isFixed ? Maps{.flags = 4, .mapNs = kUs} : Maps())(run);
    });
    EXPECT_TRUE(has(finding.remedy.safetyText(), "writes every byte"));
    EXPECT_TRUE(isQuiet("needless-map-copy", Maps{.flags = 3}));
    EXPECT_TRUE(isQuiet("needless-map-copy", Maps{.mapNs = 30 * kUs}));
    EXPECT_TRUE(isQuiet("needless-map-copy", Maps{.writingNs = 5 * kUs}));
}

void probeMemory(Simulation& run, bool isFixed, bool isUsed)
{
    const Index data = run.buffer();
    repeat(50, [&](int) {
        if (isFixed)
            return void(run.at(3).kernel("k", {.runNs = 100 * kUs, .memory = {data}}));
        const Index probe = run.at(1).buffer(kFrameBytes);
        moveFrame(run, "WRITE_BUFFER", probe, 10 * kMs);
        run.at(3).kernel("k", {.runNs = 100 * kUs, .memory = {isUsed ? probe : data}});
        run.release(probe, 100 * kUs);
    });
}

TEST(BufferChurn, ABufferThatNothingReadsGoesWithItsFillAndIsShownThere)
{
    const Finding finding =
        expectSaving("buffer-churn", [](Simulation& run, bool isFixed) { probeMemory(run, isFixed, false); });
    EXPECT_TRUE(has(finding.title, "never used"));
    EXPECT_EQ(finding.occurrences[0].item.kind, Item::Command);

    const auto used = play([](Simulation& run) { probeMemory(run, false, true); });
    for (const Finding& other : used->findings)
        EXPECT_FALSE(has(other.title, "never used"));
}

TEST(BufferChurn, IsNotChargedForAKernelThatIsCompiledAgain)
{
    EXPECT_TRUE(isQuiet("buffer-churn", [](Simulation& run) {
        repeat(50, [&](int round) {
            const Index buffer = run.at(1).buffer();
            const int64_t launchNs = round % 20 == 10 ? 200 * kMs : Simulation::kLaunchNs;
            run.at(2).kernel("k", {.runNs = kMs, .memory = {buffer}, .launchNs = launchNs});
            run.finish();
            run.release(buffer);
        });
    }));
}

} // namespace
} // namespace gapline::test
