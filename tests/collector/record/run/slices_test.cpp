// Slices of a program that never ends.

#include "tests/collector/recording_test.h"
#include "tests/support/ssh_server.h"

namespace gapline::test {
namespace {

class Slices : public RecordingTest {
protected:
    void SetUp() override
    {
        if (isEmulated())
            GTEST_SKIP() << "under an emulator, /proc names the emulator";
        SKIP_WITHOUT_TIMES();
    }

    void start(const Words& options)
    {
        const Words service = Words{"sh", "-c", R"(cd "$0" && exec "$@")", m_orders.path()} + scenario({"service"});
        m_recorder = std::make_unique<Child>(Words{gapline()} + options + Words{"-o", "t.gapline", "--"} + service,
                                             m_folder.path(), m_variables);
        order("keep");
    }

    void order(const std::string& what)
    {
        m_orders.write(fmt::format("order{}", ++m_orderCount), what);
        ASSERT_TRUE(eventually([&] { return has(m_recorder->out(), fmt::format("done {}", m_orderCount)); }))
            << m_recorder->err();
    }

    Outcome endWith(int status)
    {
        m_orders.write(fmt::format("order{}", ++m_orderCount), std::to_string(status));
        return m_recorder->finish();
    }

    Outcome tell(const Words& words) const
    {
        return run(Words{gapline()} + words + Words{std::to_string(m_recorder->pid())});
    }

    /// Returns what `resume` says.
    std::string takeSlice(const std::string& what)
    {
        const Outcome resumed = tell({"resume"});
        EXPECT_EQ(resumed.status, 0) << resumed.err;
        order(what);
        EXPECT_TRUE(has(tell({"pause"}).err, "recorded "));
        return resumed.err;
    }

    void awaitReports(int count) const
    {
        const auto isPrinted = [&] {
            const std::string said = m_recorder->err();
            int found = 0;
            for (size_t at = 0; (at = said.find("take another slice", at + 1)) != std::string::npos;)
                ++found;
            return found >= count;
        };
        ASSERT_TRUE(eventually(isPrinted)) << m_recorder->err();
    }

    /// It is whole, and knows all that was made before it.
    void expectRequestsIn(const std::string& name) const
    {
        const auto ask = [&](const std::string& sql) { return queryFile(m_folder / name, sql); };
        EXPECT_EQ(ask("SELECT value FROM meta WHERE key IN ('state', 'exit_status')"), "complete");
        EXPECT_EQ(ask("SELECT code FROM warnings WHERE code NOT IN ('no-perf', 'no-ptrace')"), "");
        EXPECT_EQ(ask("SELECT name, count(start_ns), device NOT LIKE 'unknown%' FROM device_commands GROUP BY 1"),
                  "increment|10|1");
        EXPECT_EQ(ask("SELECT DISTINCT bytes FROM arguments JOIN objects o ON o.id = object_id"), "256");
        EXPECT_TRUE(has(ask("SELECT DISTINCT site FROM api_calls WHERE name = 'clFinish'"), "service_scenarios.cpp:"));
        EXPECT_EQ(ask("SELECT count(*) FROM kernel_limits"), "1");
        EXPECT_EQ(ask("SELECT o.text, s.text LIKE 'kernel void increment%' FROM builds JOIN sources USING (program_id) "
                      "JOIN texts o ON o.id = options_id JOIN texts s ON s.id = text_id"),
                  "-DRIG|1");
    }

    Scratch m_orders;
    std::unique_ptr<Child> m_recorder;
    int m_orderCount = 0;
};

TEST_F(Slices, EachIsAClosedFileWithAReportAndTheProgramRunsOn)
{
    start({"profile", "--paused", "--device-timing", "all"});
    EXPECT_TRUE(has(takeSlice("serve"), m_folder / "t.gapline"));
    awaitReports(1);
    EXPECT_TRUE(has(m_recorder->out(), "increment"));
    EXPECT_TRUE(has(takeSlice("serve"), m_folder / "t.1.gapline"));
    awaitReports(2);
    EXPECT_EQ(m_folder.listing(), "t.1.gapline t.gapline");
    expectRequestsIn("t.gapline");
    expectRequestsIn("t.1.gapline");

    const std::string reports = m_recorder->out();
    const Outcome outcome = endWith(7);
    EXPECT_EQ(outcome.status, 7);
    EXPECT_EQ(outcome.out, reports);
    EXPECT_EQ(m_folder.listing(), "t.1.gapline t.gapline");
}

TEST_F(Slices, WhatComesAndGoesInAPauseLeavesNoRow)
{
    start({"profile", "--paused", "--device-timing", "all"});
    for (const char* name : {"t.gapline", "t.1.gapline"}) {
        order("churn");
        takeSlice("serve");
        // The context, queue, program, kernel and two buffers are older. Ten requests each free a buffer and an event.
        EXPECT_EQ(queryFile(m_folder / name, "SELECT (SELECT count(*) FROM objects), (SELECT count(*) FROM frees), "
                                             "(SELECT count(*) FROM threads), (SELECT count(*) FROM queues)"),
                  "16|21|1|1");
    }
}

TEST_F(Slices, WhatIsUnderWayAtTheCutIsNoFaultAndStaysOutOfTheNext)
{
    start({"profile", "--paused", "--device-timing", "all", "--cpu-sampling", "off"});
    tell({"resume"});
    order("keep");
    order("block");
    ASSERT_TRUE(eventually([&] { return callsOf("clFinish") == 1; }));
    tell({"pause"});
    EXPECT_EQ(query("SELECT value FROM meta WHERE key = 'state'"), "complete");
    EXPECT_EQ(warningCodes(), "");
    EXPECT_EQ(query("SELECT name FROM api_calls WHERE end_ns IS NULL"), "clFinish");
    const std::string report = run({gapline(), "report", "--json", "t.gapline"}).out;
    for (const char* word : {"\"leak\"", "incomplete", "never returned"})
        EXPECT_FALSE(has(report, word)) << word;

    takeSlice("unblock");
    EXPECT_EQ(queryFile(m_folder / "t.1.gapline", "SELECT name FROM api_calls"), "clSetUserEventStatus");
}

TEST_F(Slices, ADurationEndsOneByItselfAndResumeCanWaitForItsReport)
{
    start({"record", "--paused", "--duration", "1000"});
    EXPECT_TRUE(has(tell({"resume"}).err, " for "));
    order("serve");
    const Outcome waited = tell({"resume", "--duration", "0.01", "--wait", "--json"});
    EXPECT_EQ(waited.status, 0) << waited.err;
    EXPECT_TRUE(waited.out.starts_with('{'));
    EXPECT_TRUE(has(waited.out, "\"command_count\": 10"));
    expectRequestsIn("t.gapline");

    const Outcome idle = tell({"resume", "--duration", "0.01", "--wait"});
    EXPECT_EQ(idle.status, 1);
    EXPECT_TRUE(has(idle.err, "made no OpenCL call in this slice"));

    kill(-m_recorder->pid(), SIGINT);
    const Outcome outcome = m_recorder->finish();
    EXPECT_EQ(outcome.status, 128 + SIGINT);
    EXPECT_EQ(outcome.out, "done 1\ndone 2\n");
}

TEST_F(Slices, AProgramThatEndsInALaterOneGetsItsExitAndItsReport)
{
    start({"profile", "--paused", "--no-calibration"});
    takeSlice("keep");
    tell({"resume"});
    order("serve");
    const Outcome outcome = endWith(3);
    EXPECT_EQ(outcome.status, 3);
    EXPECT_TRUE(has(outcome.out, "increment"));
    EXPECT_EQ(queryFile(m_folder / "t.1.gapline", "SELECT value FROM meta WHERE key = 'exit_status'"), "3");
}

TEST_F(Slices, AQueueThatIsMadeInOneHasNoWorkFromBeforeIt)
{
    start({"profile", "--paused", "--device-timing", "all"});
    takeSlice("queues");
    const std::string report = run({gapline(), "report", "t.gapline"}).out;
    EXPECT_TRUE(has(report, "increment"));
    EXPECT_FALSE(has(report, "untimed"));
}

TEST_F(Slices, NoProbeRunsBesideTheProgram)
{
    const Scratch cache;
    m_variables["XDG_CACHE_HOME"] = cache.path();
    start({"profile", "--paused", "--device-timing", "all"});
    takeSlice("churn");
    EXPECT_EQ(number("SELECT count(*) FROM profiling_costs"), 0);
    EXPECT_FALSE(std::filesystem::exists(cache / "gapline"));
}

TEST_F(Slices, AFileThatCannotBeMadeFailsOnlyThatResume)
{
    start({"profile", "--paused", "--device-timing", "all"});
    takeSlice("serve");
    awaitReports(1);
    const Words resume{gapline(), "resume", std::to_string(m_recorder->pid())};
    std::filesystem::remove_all(m_folder.path());
    const Outcome refused = Child(resume, m_orders.path()).finish();
    EXPECT_EQ(refused.status, 1);
    EXPECT_TRUE(has(refused.err, "cannot write t.1.gapline"));
    order("serve");
    EXPECT_EQ(endWith(0).status, 0);
}

TEST_F(Slices, EachIsFetchedThroughSsh)
{
    const SshServer server;
    m_variables["PATH"] = server.searchPath();
    start({"profile", "--paused", "--device-timing", "all", "--ssh", SshServer::kHost});
    int count = 0;
    for (const char* name : {"t.gapline", "t.1.gapline"}) {
        EXPECT_TRUE(has(tell({"resume"}).err, m_folder / name));
        ASSERT_TRUE(eventually([&] {
            const std::string there = server.traceFolder() + "/sh.1.gapline";
            try {
                return queryFile(there, "SELECT count(end_ns) FROM pauses") == "1";
            } catch (const std::exception&) {
                return false;
            }
        }));
        order("serve");
        tell({"pause"});
        awaitReports(++count);
        expectRequestsIn(name);
        EXPECT_TRUE(eventually([&] { return std::filesystem::is_empty(server.traceFolder()); }));
    }
    EXPECT_EQ(endWith(5).status, 5);
    EXPECT_EQ(m_folder.listing(), "t.1.gapline t.gapline");
}

} // namespace
} // namespace gapline::test
