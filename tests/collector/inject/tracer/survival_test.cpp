// Nothing is lost when the target ends badly, and nothing is harmed when the recorder does.

#include "tests/collector/recording_test.h"

#include "collector/launch/process_table.h"

#include <csignal>

namespace gapline::test {
namespace {

class Survival : public RecordingTest {
protected:
    std::string states() const
    {
        return query("SELECT state, count(*), count(" + std::string(givesTimes() ? "end_ns" : "raw_end") +
                     ") FROM device_commands GROUP BY 1");
    }

    /// For a trace that is still being made.
    bool eventuallyGives(const std::string& sql, const std::string& expected) const
    {
        return eventually([&] { return query(sql) == expected; });
    }

    static void awaitReady(const Child& child)
    {
        ASSERT_TRUE(eventually([&] { return has(child.out(), "ready"); }));
    }

    void expectOpensAsIncomplete() const
    {
        const Outcome report = run({gapline(), "report", "t.gapline"});
        EXPECT_EQ(report.status, 0) << report.err;
        EXPECT_TRUE(has(report.out, "This trace is incomplete"));
    }
};

TEST_F(Survival, EveryReturnedCallOutlivesASuddenEnd)
{
    for (const auto& [how, status] :
         std::map<std::string, int>{{"kill", 137}, {"segv", 139}, {"_exit", 3}, {"exec", 0}}) {
        EXPECT_EQ(record(scenario({"die", how}), {"--force"}).status, status) << how;
        EXPECT_EQ(number("SELECT count(end_ns) FROM api_calls"), 22) << how;
        EXPECT_EQ(states(), "finished|10|10\nunfinished|1|0") << how;
        EXPECT_EQ(warningCodes(), "unfinished") << how;
        EXPECT_EQ(m_folder.listing(), "t.gapline") << how;
        expectCausal();
    }
}

TEST_F(Survival, EveryKindOfWaitCoversWhatItsCommandsDependedOn)
{
    SKIP_WITHOUT_OUT_OF_ORDER();
    for (const char* wait : {"finish", "events", "read", "poll"}) {
        EXPECT_EQ(record(scenario({"wait_and_die", wait}), {"--force"}).status, 137) << wait;
        EXPECT_EQ(number("SELECT count(raw_end) FROM device_commands WHERE type = 'NDRANGE_KERNEL'"), 3) << wait;
        expectWhole();
    }
}

TEST_F(Survival, AHangShowsWhileItLastsAndStaysOpen)
{
    Child recorder(recording(scenario({"die", "hang"})), m_folder.path(), m_variables);
    awaitReady(recorder);
    const std::string open =
        "SELECT name, error, site LIKE '%life_scenarios.cpp:%' FROM api_calls WHERE end_ns IS NULL";
    EXPECT_TRUE(eventuallyGives(open, "clFinish||1"));
    EXPECT_TRUE(eventuallyGives("SELECT count(*) FROM device_commands WHERE state = 'unfinished'", "1"));
    kill(recorder.pid(), SIGTERM);
    EXPECT_EQ(recorder.finish().status, 128 + SIGTERM);
    EXPECT_EQ(query(open), "clFinish||1");
    EXPECT_EQ(states(), "finished|10|10\nunfinished|1|0");
    EXPECT_EQ(warningCodes(), "open-call unfinished");
}

TEST_F(Survival, CallsFromAtexitAndStaticDestructors)
{
    recordSameAsBare(scenario({"late_calls"}));
    EXPECT_EQ(query("SELECT name FROM api_calls ORDER BY id DESC LIMIT 3"),
              "clRetainKernel\nclRetainMemObject\nclEnqueueReadBuffer");
    expectWhole();
}

TEST_F(Survival, ExitReadsWhatNoWaitCovered)
{
    recordSameAsBare(scenario({"never_waits"}));
    EXPECT_EQ(states(), "finished|1|1");
}

TEST_F(Survival, ClosingEveryDescriptorAndChangingFolder)
{
    recordSameAsBare(scenario({"close_everything"}));
    EXPECT_EQ(m_traced.out, "2, file 3 has 0 bytes\n");
    EXPECT_EQ(callsOf("clSetKernelArg"), 100'001);
    expectWhole();
}

TEST_F(Survival, ThousandsOfShortThreadsLeakNothing)
{
    useFakeDriver("instant");
    // With 32 chunks in all, the run only stays whole if each thread gives its own back.
    const Outcome traced = record(scenario({"short_threads"}), {"--shared-memory", "1"});
    EXPECT_EQ(query("SELECT count(DISTINCT thread_id) FROM calls"), "3501");
    EXPECT_EQ(states(), "finished|3500|3500");
    expectWhole();
    if (sizeof(GAPLINE_SANITIZE) == 1 && !isEmulated()) {
        EXPECT_LT(std::stol(traced.out), 256) << "KiB of growth";
    }
}

TEST_F(Survival, AThousandThreadsAtOnce)
{
    useFakeDriver();
    EXPECT_EQ(record(scenario({"many_threads", "1000"})).out, "done\n");
    EXPECT_EQ(number("SELECT count(DISTINCT tid) FROM api_calls WHERE name = 'clFlush'"), 1000);
    expectWhole();
}

TEST_F(Survival, ThreadsThatShareAQueue)
{
    recordSameAsBare(scenario({"shared_queue"}));
    EXPECT_EQ(states(), "finished|2000|2000");
    EXPECT_EQ(number("SELECT count(*) FROM frees f JOIN commands c ON c.event_id = f.object_id"), 2000);
    expectWhole();
}

TEST_F(Survival, AUserEventThatNeverFiresHoldsNothingUp)
{
    SKIP_WITHOUT_OUT_OF_ORDER();
    // Some drivers abort at such an exit by themselves.
    EXPECT_EQ(record(scenario({"stuck_event"})).status, run(scenario({"stuck_event"})).status);
    EXPECT_EQ(states(), "finished|100|100\nunfinished|1|0");
}

TEST_F(Survival, AMillionEnqueuesWithNoWaitPileUpNoEvents)
{
    useFakeDriver("instant");
    const Outcome traced = record(scenario({"unwaited", "1000000"}));
    EXPECT_LT(std::stoi(traced.out), 290'000);
    EXPECT_EQ(query("SELECT count(*), min(valid) FROM commands"), "1000000|15");
}

TEST_F(Survival, WhereEarlyReadingIsCostlyEventsWaitLongerButNotForEver)
{
    useFakeDriver("costly instant");
    const int peak = std::stoi(record(scenario({"unwaited", "300000"})).out);
    EXPECT_GT(peak, 10'000);
    EXPECT_LT(peak, 290'000);
    EXPECT_EQ(query("SELECT count(*), min(valid) FROM commands"), "300000|15");
}

TEST_F(Survival, PastTheBacklogTheTargetWaitsAndLosesNothing)
{
    useFakeDriver();
    Child recorder(recording(scenario({"flood", "300000"}), {"--backlog", "1", "--shared-memory", "1"}),
                   m_folder.path(), m_variables);
    awaitReady(recorder);
    ASSERT_TRUE(eventuallyGives("SELECT count(*) FROM processes", "1"));
    const std::string statusFile = "/proc/" + query("SELECT pid FROM processes") + "/status";
    // The recorder stays stopped until the target sleeps, so it falls behind however fast it is.
    kill(recorder.pid(), SIGSTOP);
    recorder.send("\n");
    EXPECT_TRUE(eventually([&] { return has(readFile(statusFile), "(sleeping)"); }));
    kill(recorder.pid(), SIGCONT);
    EXPECT_EQ(recorder.finish().status, 0);
    EXPECT_EQ(callsOf("clSetKernelArg"), 300'001);
    EXPECT_GT(number("SELECT count(*) FROM tracer_spans s JOIN names n ON n.id = s.name_id WHERE n.text = 'waiting for "
                     "the recorder'"),
              0);
    expectWhole();
}

TEST_F(Survival, IfTheRecorderIsKilledTheTargetRunsOn)
{
    Child recorder(recording(scenario({"flood", "1000000"})), m_folder.path(), m_variables);
    awaitReady(recorder);
    ASSERT_TRUE(eventuallyGives("SELECT count(raw_end) FROM device_commands", "1"));
    kill(recorder.pid(), SIGKILL);
    recorder.finish();
    EXPECT_TRUE(eventually([&] { return has(recorder.out(), "done, properties 0"); }));
    EXPECT_TRUE(eventually([&] { return m_temporary.listing().empty(); }));
    expectOpensAsIncomplete();
    EXPECT_EQ(states(), "finished|1|1");
}

TEST_F(Survival, IfTheDiskFillsTheTargetRunsOn)
{
    useFakeDriver();
    // The limit is 3 MiB, in the shell's blocks of 512 bytes.
    Child recorder(Words{"sh", "-c", R"(ulimit -f 6144 && exec "$@")", "sh"} +
                       recording(scenario({"flood", "1000000"})),
                   m_folder.path(), m_variables);
    awaitReady(recorder);
    ASSERT_TRUE(eventuallyGives("SELECT count(raw_end) FROM device_commands", "1"));
    const Outcome traced = recorder.finish();
    EXPECT_EQ(traced.status, 125);
    EXPECT_TRUE(has(traced.out, "done, properties 0"));
    EXPECT_TRUE(has(traced.err, "cannot write t.gapline"));
    expectOpensAsIncomplete();
    EXPECT_EQ(states(), "finished|1|1");
}

TEST_F(Survival, IfSharedMemoryFillsTheTargetRunsOn)
{
    useFakeDriver();
    const Outcome traced = record(scenario({"many_threads", "100"}), {"--shared-memory", "1"});
    EXPECT_EQ(traced.status, 0);
    EXPECT_EQ(traced.out, "done\n");
    EXPECT_TRUE(has(traced.err, "filled the shared memory"));
    EXPECT_EQ(callsOf("clFlush"), 31);
    expectOpensAsIncomplete();
}

TEST_F(Survival, ATargetThatWritesOverSharedMemoryCannotHarmTheRecorder)
{
    useFakeDriver("instant");
    int incomplete = 0;
    for (int seed = 1; seed <= 20; ++seed) {
        const Outcome traced = record(scenario({"scribble", std::to_string(seed)}), {"--force"});
        ASSERT_EQ(traced.status, 0) << seed << traced.err;
        const Outcome report = run({gapline(), "report", "t.gapline"});
        ASSERT_EQ(report.status, 0) << seed << report.err;
        incomplete += has(traced.err, "wrote over Gapline's shared memory") ? 1 : 0;
    }
    EXPECT_GT(incomplete, 10);
}

TEST_F(Survival, ASignalReachesTheTargetExactlyOnce)
{
    useFakeDriver();
    for (const int signal : {SIGINT, SIGTERM}) {
        for (const int scope : {1, -1}) {
            Child recorder(Words{"env", "--default-signal"} + recording(scenario({"count_signals"}), {"--force"}),
                           m_folder.path(), m_variables);
            awaitReady(recorder);
            kill(scope * recorder.pid(), signal);
            EXPECT_EQ(recorder.finish().status, 1) << signal << (scope < 0 ? " to the group" : " to the recorder");
            expectWhole();
        }
    }
}

TEST_F(Survival, WaitsForChildrenSaysSoAndStopsWaitingOnCtrlC)
{
    if (isEmulated())
        GTEST_SKIP() << "under an emulator, /proc names the emulator";
    EXPECT_EQ(record({"sh", "-c", R"((sleep 0.2; exec "$0" kernels 10) & exit 4)", built("scenarios")}).status, 4);
    EXPECT_EQ(states(), "finished|10|10");

    Child recorder(Words{"env", "--default-signal"} +
                       recording({"sh", "-c", R"("$0" forever & exit 5)", built("scenarios")}, {"--force"}),
                   m_folder.path(), m_variables);
    awaitReady(recorder);
    ASSERT_TRUE(eventually([&] { return has(recorder.err(), "waiting for scenarios ("); }));
    kill(recorder.pid(), SIGINT);
    const Outcome traced = recorder.finish();
    EXPECT_EQ(traced.status, 5);
    EXPECT_TRUE(has(traced.err, "was still running when the recording ended"));
    EXPECT_TRUE(readProcess(static_cast<pid_t>(number("SELECT pid FROM processes"))).isRunning);
}

TEST_F(Survival, TheRecordingIsPrivateAndLeavesNothingBehind)
{
    namespace fs = std::filesystem;
    Child recorder(recording(scenario({"flood", "10"})), m_folder.path(), m_variables);
    awaitReady(recorder);
    const fs::path session = m_temporary / m_temporary.listing();
    EXPECT_EQ(fs::status(session).permissions(), fs::perms::owner_all);
    EXPECT_TRUE(fs::is_socket(session / "socket"));
    EXPECT_EQ(recorder.finish().status, 0);
    EXPECT_EQ(m_temporary.listing(), "");
    EXPECT_EQ(m_folder.listing(), "t.gapline");
    EXPECT_NE(kill(-recorder.pid(), 0), 0) << "a process of the recorder's group is left";
}

TEST_F(Survival, AnotherUserCannotFeedTheRecording)
{
    namespace fs = std::filesystem;
    if (getuid() != 0)
        GTEST_SKIP() << "only root can act as another user";
    Child recorder(recording(scenario({"flood", "10"})), m_folder.path(), m_variables);
    awaitReady(recorder);
    // Even with the folder's own guard taken away.
    const fs::path session = m_temporary / m_temporary.listing();
    fs::copy_file(built("standalone"), m_folder / "stranger");
    fs::copy_file(built("../lib/gapline/" GAPLINE_TRACER_NAME), m_folder / "tracer.so");
    for (const fs::path& path : {m_folder.path(), m_temporary.path(), session, session / "socket"})
        fs::permissions(path, fs::perms::all);
    const Outcome stranger =
        run({"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "env",
             "LD_PRELOAD=" + m_folder / "tracer.so", "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0",
             "TSAN_OPTIONS=", "GAPLINE_SESSION=" + session.string(), "./stranger"});
    EXPECT_EQ(stranger.out + stranger.err, "ran\n");
    recorder.finish();
    EXPECT_EQ(query("SELECT name FROM processes"), "scenarios");
}

} // namespace
} // namespace gapline::test
