// gapline try, on real programs. One pair of runs proves no gain, so only a scripted clock gives "faster" here.

#include "tests/collector/recording_test.h"

#include "collector/lab/trial/program_runner.h"
#include "collector/lab/trial/trial_run.h"
#include "collector/launch/process_table.h"
#include "tests/support/ssh_server.h"

#include <rapidjson/document.h>
#include <rapidjson/pointer.h>
#include <rapidjson/writer.h>

namespace gapline::test {
namespace {

class Try : public RecordingTest {
protected:
    static Words trying(const Words& command, const Words& options)
    {
        return Words{gapline(), "try", "--json", "-o", "t.gapline", "--force"} + options + Words{"--"} + command;
    }

    void tryOn(const Words& command, const Words& options)
    {
        m_traced = run(trying(command, options));
        ASSERT_EQ(m_traced.status, 0) << m_traced.err;
    }

    void tryRebuilds(const std::string& habit, const Words& options = {"--runs", "1"})
    {
        tryOn(scenario({"rebuilds", habit}), Words{"--rule", "rebuild"} + options);
    }

    /// A value of the last JSON output, as JSON.
    std::string at(const char* pointer) const
    {
        rapidjson::Document document;
        const rapidjson::Value* value = rapidjson::Pointer(pointer).Get(document.Parse(m_traced.out.c_str()));
        rapidjson::StringBuffer text;
        rapidjson::Writer writer(text);
        return value && value->Accept(writer) ? text.GetString() : "missing in " + m_traced.out;
    }

    void expectNothingLeft() const
    {
        EXPECT_EQ(m_temporary.listing(), "");
        EXPECT_TRUE(processesWithVariable("TMPDIR=" + m_temporary.path().string(), 0).empty());
    }
};

TEST_F(Try, AppliesAFixChecksItAndKeepsTheResultInTheTrace)
{
    tryRebuilds("plain", {"--runs", "1", "--fixed", "fixed.gapline"});
    EXPECT_TRUE(has(m_traced.err, "side effects"));
    EXPECT_TRUE(has(m_traced.err, "at most 4 more runs"));
    EXPECT_EQ(at("/deterministic"), "true");
    EXPECT_EQ(at("/trials/0/outcome"), "\"no gain\"");
    EXPECT_EQ(at("/trials/0/results"), "\"same\"");
    EXPECT_EQ(at("/trials/0/applied"), "6");
    EXPECT_TRUE(has(at("/trials/0/site"), "remedy_scenarios.cpp:"));
    EXPECT_EQ(m_folder.listing(), "t.gapline") << "only a faster fix is recorded";
    expectNothingLeft();

    const std::string saved = at("/trials");
    m_traced = run({gapline(), "report", "--json", "t.gapline"});
    EXPECT_EQ(at("/try/trials"), saved);
    EXPECT_TRUE(has(m_traced.out, "\"can_try\": true"));
}

TEST_F(Try, AFasterFixIsRecordedToo)
{
    RecordOptions options;
    useProfileSettings(options);
    options.command = scenario({"rebuilds"});
    options.output = trace();
    options.calibrates = false;
    options.trial = {.rule = "rebuild", .mostPairs = 2, .fixedOutput = m_folder / "fixed.gapline"};
    const auto retime = [](RunOutcome& run) {
        run.wholeNs = run.board->appliedCount > 0 ? 20'000'000 : 80'000'000;
        run.board->guardNs = 0;
        run.board->loops[0].startNs = 0;
    };
    const FixTrials trials = tryLocally(options, retime)->wait().trials.value();
    EXPECT_EQ(trials.trials.at(0).outcome, FixTrial::Faster);
    EXPECT_EQ(trials.combined.value().part->savedNs, 60'000'000);

    const std::string builds = "SELECT count(*) FROM api_calls WHERE name = 'clBuildProgram'";
    EXPECT_EQ(query(builds), "8");
    EXPECT_EQ(queryFile(m_folder / "fixed.gapline", builds), "2");
    EXPECT_EQ(queryFile(m_folder / "fixed.gapline", "SELECT count(end_ns) FROM device_commands"),
              givesTimes() ? query("SELECT count(*) FROM device_commands") : "0");
    EXPECT_TRUE(has(run({gapline(), "report", "t.gapline"}).out, "4.0 times as fast"));
}

TEST_F(Try, FindsAWorkGroupSizeAndAppliesItWhereItFits)
{
    if (run(scenario({"groups_of_61"})).status == kUnsupported)
        GTEST_SKIP() << "this driver states a smaller limit for work-groups";
    SKIP_WITHOUT_TIMES();
    useGroupClock();
    tryOn(scenario({"words", "chain 1"}), {"--rule", "work-size", "--runs", "1"});
    EXPECT_EQ(at("/trials/0/fix"), "\"Groups of 61\"") << m_traced.out;
    EXPECT_EQ(at("/trials/0/results"), "\"same\"");
    EXPECT_EQ(at("/trials/0/safe_if"), "null");
    EXPECT_EQ(at("/trials/0/applied"), "3");
    EXPECT_EQ(at("/trials/0/declined"), "1") << "61 does not divide the last launch";
    expectNothingLeft();
}

TEST_F(Try, AFixThatChangesTheDataOrTheStatusIsNotRecommended)
{
    for (const char* habit : {"differ", "status"}) {
        tryRebuilds(habit);
        EXPECT_EQ(at("/trials/0/outcome"), "\"changes results\"") << habit;
        EXPECT_EQ(at("/trials/0/results"), "\"differ\"");
        EXPECT_EQ(at("/combined"), "null");
    }
}

TEST_F(Try, ResultsThatVaryOrAreNeverReadAreUnknown)
{
    for (const auto& [habit, deterministic] : {std::pair("random", "false"), {"silent", "null"}}) {
        tryRebuilds(habit);
        EXPECT_EQ(at("/deterministic"), deterministic);
        EXPECT_EQ(at("/trials/0/results"), "\"unknown\"") << habit;
        EXPECT_EQ(at("/trials/0/runs"), "1");
    }
}

TEST_F(Try, ACrashIsOneFailedTrial)
{
    tryRebuilds("crash");
    EXPECT_EQ(at("/trials/0/outcome"), "\"failed\"");
    EXPECT_TRUE(has(at("/trials/0/reason"), "SIGABRT"));
}

TEST_F(Try, AHangIsEndedWithItsChildren)
{
    const Words stubborn{"sh", "-c", "(trap '' TERM; sleep 300) & wait"};
    const Outcome outcome = run(trying(stubborn, {"--timeout", "0.2"}));
    EXPECT_EQ(outcome.status, 125);
    EXPECT_TRUE(has(outcome.err, "still running after 200 ms"));
    expectNothingLeft();
}

TEST_F(Try, CtrlCLeavesNothingBehind)
{
    Child child(trying({"sh", "-c", "sleep 300 & touch \"$0\"; wait", m_folder / "started"}, {}), m_folder.path(),
                m_variables);
    child.send("");
    ASSERT_TRUE(eventually([&] { return has(m_folder.listing(), "started"); }));
    kill(child.pid(), SIGINT);
    EXPECT_EQ(child.finish().status, 128 + SIGINT);
    EXPECT_EQ(m_folder.listing(), "started");
    expectNothingLeft();
}

TEST_F(Try, EachRunOfAChildProcessGetsWhatWasPipedIn)
{
    const Words child = Words{"sh", "-c", "\"$@\" || exit 9", "sh"} + scenario({"rebuilds", "input"});
    m_traced =
        run(Words{"sh", "-c", "echo expected | \"$@\"", "sh"} + trying(child, {"--rule", "rebuild", "--runs", "1"}));
    EXPECT_EQ(at("/trials/0/results"), "\"same\"") << m_traced.err;
    EXPECT_FALSE(has(m_traced.err, "status 9"));
}

TEST_F(Try, AppliesAFixAtItsPythonLineAlone)
{
    if (run({"/usr/bin/python3", "-c", "import pyopencl"}).status != 0)
        GTEST_SKIP() << "Debian's python3-pyopencl is not installed";
    m_variables["PYOPENCL_NO_CACHE"] = "1";
    const std::string script = m_folder.write("again.py", R"(import pyopencl as cl
context = cl.create_some_context(interactive=False)
def build(): return cl._cl._Program(context, "kernel void k() {}")
for _ in range(12):
    build()._build(b"")
cl._cl._Program(context, "kernel void other() {}")._build(b"")
)");
    tryOn({"/usr/bin/python3", script}, {"--rule", "rebuild", "--runs", "1"});
    EXPECT_TRUE(has(at("/trials/0/site"), "again.py:5"));
    EXPECT_EQ(at("/trials/0/applied"), "11");
    EXPECT_EQ(at("/trials/0/declined"), "1");
}

TEST_F(Try, WorksOnAnotherHost)
{
    const SshServer server;
    m_variables["PATH"] = server.searchPath();
    tryRebuilds("plain", {"--runs", "1", "--ssh", SshServer::kHost});
    EXPECT_EQ(at("/trials/0/applied"), "6");
    EXPECT_EQ(query("SELECT results FROM trials"), "same");
    EXPECT_TRUE(eventually([&] { return std::filesystem::is_empty(server.traceFolder()); }));
}

TEST_F(Try, SaysWhyItCannotStart)
{
    const auto expectRefusal = [&](const Words& command, const Words& options, int status, const char* cause) {
        const Outcome outcome = run(trying(command, options));
        EXPECT_EQ(outcome.status, status) << cause;
        EXPECT_TRUE(has(outcome.err, cause));
        EXPECT_EQ(outcome.out + m_folder.listing(), "");
    };
    expectRefusal({"./absent"}, {}, 127, "no such file");
    expectRefusal({"true"}, {}, 125, "nothing to try");
    expectRefusal({"sh", "-c", "echo last words; kill -SEGV $$"}, {}, 125, "last words");
    expectRefusal({"true"}, {"--rule", "absent"}, 125, "sync-after-each");
    expectRefusal({"true"}, {"--runs", "0"}, 125, "--runs");
}

} // namespace
} // namespace gapline::test
