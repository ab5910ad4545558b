// Imports whose device clock is off are fitted to their own calls, and all others are left as they are.

#include "model/profile/profile.h"
#include "model/store/trace_loader.h"
#include "tests/model/import/import_test.h"

namespace gapline::test {
namespace {

/// Writes a run in TAU's format, in true microseconds. The file has each track on a clock of its own.
class ImportedClock : public Import {
protected:
    static constexpr int64_t kOriginUs = 100'000'000;

    void call(const std::string& function, int64_t startUs, int64_t endUs)
    {
        m_slices.push_back({"cl_int " + function + "(cl_command_queue) C", 0, startUs, endUs});
    }

    void command(const std::string& name, int track, int64_t startUs, int64_t endUs)
    {
        m_slices.push_back({name, track, startUs, endUs});
    }

    void launch(int64_t atUs, int64_t startUs, int64_t endUs, int track = 1)
    {
        call("clEnqueueNDRangeKernel", atUs, atUs + 5);
        command("step", track, startUs, endUs);
    }

    /// Rounds of a launch and a wait for it.
    void loop(const char* wait, int64_t count, int64_t kernelUs)
    {
        for (int64_t us = 0; count-- > 0; us += kernelUs + 100) {
            launch(us, us + 30, us + 30 + kernelUs);
            call(wait, us + 10, us + 50 + kernelUs);
        }
    }

    /// Track 1 is this late, and gains this many microseconds in a second.
    void importLate(int64_t lateUs, int64_t driftPpm = 0, int64_t othersLateUs = 0) const
    {
        std::string json = "[\n";
        for (const auto& [name, track, startUs, endUs] : m_slices) {
            for (const auto& [phase, us] : {std::pair('B', startUs), {'E', endUs}}) {
                const std::array offsUs{int64_t{0}, lateUs + us * driftPpm / 1'000'000, othersLateUs};
                json +=
                    fmt::format(R"({{"name": "{} ", "cat": "TAU", "ph": "{}", "ts": "{}", "pid": "0", "tid": "{}"}},)",
                                name, phase, kOriginUs + us + offsUs.at(static_cast<size_t>(track)), track);
            }
        }
        import(json);
    }

    /// How far the commands are from their true starts, at the worst.
    int64_t worstErrorUs() const
    {
        std::vector<int64_t> trueUs;
        for (const Slice& slice : m_slices) {
            if (slice.track != 0)
                trueUs.push_back(kOriginUs + slice.startUs);
        }
        std::ranges::sort(trueUs);
        std::istringstream starts(query("SELECT start_ns / 1000 FROM device_commands ORDER BY 1"));
        int64_t worstUs = 0;
        for (const int64_t us : trueUs) {
            int64_t startUs = 0;
            starts >> startUs;
            worstUs = std::max(worstUs, std::abs(startUs - us));
        }
        return worstUs;
    }

    std::string clockWarnings() const { return query("SELECT text FROM warnings WHERE code LIKE 'clock%'"); }

    void expectUntouched() const
    {
        importLate(0);
        EXPECT_EQ(query("SELECT count(*) FROM clocks"), "0");
        EXPECT_EQ(clockWarnings(), "");
    }

private:
    struct Slice {
        std::string name;
        int track = 0;
        int64_t startUs = 0;
        int64_t endUs = 0;
    };
    std::vector<Slice> m_slices;
};

TEST_F(ImportedClock, ALateTrackIsMovedBackAndTheReportSaysHowFar)
{
    call("clEnqueueWriteBuffer", 0, 300);
    command("WriteBuffer", 1, 30, 280);
    launch(340, 400, 20'400);
    call("clWaitForEvents", 385, 20'430);
    expectUntouched();
    const int64_t trueGainNs = Profile(loadTrace(trace())).verdict.gainsNs.value_or(ResourceTimes())[Resource::Kernels];

    importLate(2000);
    EXPECT_LE(worstErrorUs(), 5);
    EXPECT_TRUE(has(clockWarnings(), "queue 1 was moved 2.00 ms earlier"));
    const Profile profile(loadTrace(trace()));
    EXPECT_EQ(profile.verdict.bound, Verdict::Kernels);
    EXPECT_EQ(profile.verdict.gainsNs.value_or(ResourceTimes())[Resource::Kernels], trueGainNs);
    EXPECT_EQ(query("SELECT raw_end - raw_start, end_ns - start_ns FROM device_commands WHERE name = 'step'"),
              "20000000|20000000");
}

TEST_F(ImportedClock, LoopsAreFittedWhetherLateOrEarlyByAnyAmount)
{
    loop("clFinish", 50, 1000);
    expectUntouched();
    for (const int64_t lateUs : {-50'000'000, -2200, -100, 100, 1100, 2000, 50'000'000}) {
        importLate(lateUs);
        EXPECT_LE(worstErrorUs(), 30) << lateUs;
        EXPECT_EQ(query("SELECT count(call_id) FROM commands"), "50") << lateUs;
    }
}

TEST_F(ImportedClock, WaitsThatNameNoEventAreEnough)
{
    loop("clWaitForEvents", 50, 1000);
    expectUntouched();
    for (const int64_t lateUs : {-2000, 100, 1100, 2000, 50'000'000}) {
        importLate(lateUs);
        EXPECT_LE(worstErrorUs(), 30) << lateUs;
    }
}

TEST_F(ImportedClock, ReadsThatBlockAreEnough)
{
    for (int64_t us = 0; us < 10'000; us += 500) {
        launch(us, us + 30, us + 400);
        call("clEnqueueReadBuffer", us + 10, us + 460);
        command("ReadBuffer", 1, us + 405, us + 440);
    }
    expectUntouched();
    importLate(70);
    EXPECT_LE(worstErrorUs(), 30);
}

TEST_F(ImportedClock, AClockThatDriftsGetsALine)
{
    loop("clFinish", 300, 10'000);
    importLate(500, 200);
    EXPECT_LE(worstErrorUs(), 30);
    EXPECT_TRUE(has(clockWarnings(), "earlier at its start and 1.1"));
}

TEST_F(ImportedClock, AWaitThatCameLongAfterDoesNotPullAnEarlyTrackTowardsItself)
{
    call("clCreateCommandQueue", -100, -50);
    launch(0, 30, 1000);
    call("clFinish", 80'000, 80'005);
    importLate(-2000);
    EXPECT_LE(worstErrorUs(), 30);
}

TEST_F(ImportedClock, OnlyTheTrackThatIsOffIsMoved)
{
    launch(0, 30, 5000);
    call("clFinish", 10, 5020);
    call("clEnqueueWriteBuffer", 9000, 9010);
    command("WriteBuffer", 2, 9030, 9500);
    importLate(2000);
    EXPECT_LE(worstErrorUs(), 30);
    EXPECT_EQ(query("SELECT name FROM device_commands WHERE start_ns != raw_start"), "step");
}

TEST_F(ImportedClock, TwoLateTracksAreEachFitted)
{
    for (int64_t us = 0; us < 20'000; us += 2000) {
        call("clEnqueueWriteBuffer", us, us + 5);
        command("WriteBuffer", 2, us + 30, us + 500);
        call("clFinish", us + 10, us + 520);
        launch(us + 600, us + 630, us + 1800);
        call("clFinish", us + 610, us + 1820);
    }
    expectUntouched();
    importLate(2000, 0, 3000);
    EXPECT_LE(worstErrorUs(), 30);
}

// In the runs below, commands start long after their enqueues. So there is room to move them, and no reason to.

TEST_F(ImportedClock, AWaitForAnotherQueueMovesNothing)
{
    call("clEnqueueWriteBuffer", 0, 10);
    command("WriteBuffer", 2, 30, 2500);
    launch(20, 3000, 4000);
    call("clFinish", 30, 3200);
    expectUntouched();
}

TEST_F(ImportedClock, AWaitForAnIdleQueueMovesNothing)
{
    call("clCreateCommandQueue", -100, -90);
    call("clCreateCommandQueue", -80, -70);
    launch(0, 3000, 3100);
    call("clFinish", 3010, 3020);
    expectUntouched();
}

TEST_F(ImportedClock, AWaitForAnEarlierCommandMovesNothing)
{
    launch(0, 3000, 9000);
    launch(10, 9005, 9500);
    call("clWaitForEvents", 20, 9060);
    expectUntouched();
}

TEST_F(ImportedClock, AWaitForAUserEventMovesNothing)
{
    call("clCreateUserEvent", -10, -5);
    launch(0, 3000, 4000);
    call("clWaitForEvents", 10, 2900);
    expectUntouched();
}

TEST_F(ImportedClock, AWaitForACommandThatTheSourceLacksMovesNothing)
{
    call("clEnqueueMapBuffer", -10, -5);
    launch(0, 3000, 4000);
    call("clWaitForEvents", 10, 2900);
    expectUntouched();
}

TEST_F(ImportedClock, AWaitOnAnOutOfOrderQueueMovesNothing)
{
    launch(0, 3000, 9000);
    launch(10, 3100, 3500);
    launch(20, 3200, 9900);
    call("clWaitForEvents", 30, 9800);
    expectUntouched();
}

TEST_F(ImportedClock, AWriteThatReturnsEarlyMovesNothing)
{
    call("clEnqueueWriteBuffer", 0, 2900);
    command("WriteBuffer", 1, 3000, 3500);
    launch(2910, 5000, 6000);
    expectUntouched();
}

TEST_F(ImportedClock, ASlowReadThatDoesNotBlockMovesNothing)
{
    launch(0, 900, 1000);
    call("clEnqueueReadBuffer", 10, 2000);
    command("ReadBuffer", 1, 2010, 2300);
    call("clWaitForEvents", 2005, 2310);
    expectUntouched();
}

TEST_F(ImportedClock, TimesThatNoClockExplainsAreKeptWithAWarning)
{
    call("clCreateCommandQueue", -100, -50);
    loop("clFinish", 20, 1000);
    launch(30'000, 30'030, 31'500);
    call("clFinish", 30'010, 31'000);
    importLate(0);
    EXPECT_EQ(worstErrorUs(), 0);
    EXPECT_TRUE(has(clockWarnings(), "contradict the order of the program's calls by 500 µs"));
}

TEST_F(ImportedClock, AnAtpFileIsFittedToTheQueueThatAFinishNames)
{
    const auto clocksWith = [&](const char* finishedQueue) {
        import(fmt::format("TraceFileVersion=3.2\n=====ocl API Trace Output=====\n1\n2\n"
                           "CL_SUCCESS = clEnqueueNDRangeKernel ( 0xa00;0xf00;1;NULL;[64];[8];0;NULL;NULL )\n"
                           "CL_SUCCESS = clFinish ( {} )\n=====ocl Timestamp Output=====\n1\n2\n"
                           "66 clEnqueueNDRangeKernel 1000000 1010000 4592 CL_COMMAND_NDRANGE_KERNEL 4005000 4010000 "
                           "4020000 4900000 0 0xa00 0 0xc00 GPU 0xf00 blur {{64}} {{8}}\n51 clFinish 1020000 1920000\n",
                           finishedQueue));
        return query("SELECT offset_ns / 10000 FROM clock_segments");
    };
    EXPECT_EQ(clocksWith("0xa00"), "-299");
    EXPECT_EQ(clocksWith("0xb00"), "");
}

TEST_F(ImportedClock, TheQueuesOfOneDeviceMoveTogetherOnABlockingReadAndNotOnABlockingWrite)
{
    const auto movedWith = [&](const char* function) {
        const std::string queue = "IOQ 0x1.0.0 Arc (CL_DEVICE_TYPE_GPU)";
        import(fmt::format(
            R"json([{{"ph":"M","name":"thread_name","pid":1,"tid":1.1,"args":{{"name":"{1}"}}}},
            {{"ph":"M","name":"thread_name","pid":1,"tid":2.1,"args":{{"name":"{1}"}}}},
            {{"ph":"X","pid":1,"tid":9,"name":"clEnqueueNDRangeKernel( blur )","ts":100,"dur":5,"args":{{"id":0}}}},
            {{"ph":"X","pid":1,"tid":9,"name":"{0}( blocking )","ts":200,"dur":500,"args":{{"id":1}}}},
            {{"ph":"X","pid":1,"tid":1.1,"name":"blur","ts":3130,"dur":50,"args":{{"id":0}}}},
            {{"ph":"X","pid":1,"tid":2.1,"name":"{0}","ts":3230,"dur":440,"args":{{"id":1}}}}])json",
            function, queue));
        return query("SELECT start_ns / 10000 FROM device_commands");
    };
    EXPECT_EQ(movedWith("clEnqueueReadBuffer"), "13\n23");
    EXPECT_EQ(movedWith("clEnqueueWriteBuffer"), "313\n323");
}

TEST_F(ImportedClock, CommandsOfSeveralTracksGetTheirCallsIfEachStartsBeforeTheNextCall)
{
    launch(0, 30, 500, 1);
    launch(100, 130, 600, 2);
    importLate(0);
    EXPECT_EQ(query("SELECT call_id FROM commands"), "1\n2");
    importLate(150);
    EXPECT_EQ(query("SELECT count(call_id) FROM commands"), "0");
}

} // namespace
} // namespace gapline::test
