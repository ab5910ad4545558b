// gapline try, on real programs. One pair of runs proves no gain, so only a scripted clock gives "faster" here.

#include "tests/collector/lab/proof_test.h"

#include "collector/lab/engine/program_runner.h"
#include "collector/lab/trial/trial_run.h"
#include "collector/launch/process_table.h"
#include "tests/support/ssh_server.h"

namespace gapline::test {
namespace {

class Try : public ProofTest {
protected:
    static Words trying(const Words& command, const Words& options)
    {
        return Words{gapline(), "try", "--json", "--allow-side-effects", "-o", "t.gapline", "--force"} + options +
               Words{"--"} + command;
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
};

TEST_F(Try, AppliesAFixChecksItAndKeepsTheResultInTheTrace)
{
    tryRebuilds("plain", {"--runs", "1", "--fixed", "fixed.gapline"});
    EXPECT_TRUE(has(m_traced.err, "up to 6 more runs"));
    EXPECT_EQ(at("/deterministic"), "true");
    EXPECT_EQ(at("/trials/0/outcome"), "\"inconclusive\"");
    EXPECT_TRUE(has(at("/trials/0/reason"), "too few runs"));
    EXPECT_EQ(at("/trials/0/compared"), R"(["status","errors","reads","stdout","files"])");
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
    options.trial = {.rule = "rebuild",
                     .repeat = {.mostPairs = 2, .allowsSideEffects = true},
                     .fixedOutput = m_folder / "fixed.gapline"};
    const auto retime = [](RunOutcome& run) {
        run.wholeNs = run.board->appliedCount > 0 ? 20'000'000 : 80'000'000;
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
    EXPECT_TRUE(has(at("/trials/0/safe_if"), "which 61 does not divide"));
    EXPECT_EQ(at("/trials/0/applied"), "3");
    EXPECT_EQ(at("/trials/0/declined"), "1") << "61 does not divide the last launch";
    expectNothingLeft();
}

TEST_F(Try, LeavesOutTheOptionThatTurnsOptimisationOff)
{
    SKIP_WITHOUT_TIMES();
    tryOn(scenario({"unoptimised"}), {"--rule", "build-option", "--runs", "1"});
    EXPECT_EQ(at("/trials/0/fix"), "\"Turn optimisation on\"") << m_traced.out;
    EXPECT_EQ(at("/trials/0/results"), "\"same\"");
    EXPECT_EQ(at("/trials/0/applied"), "1");
    EXPECT_EQ(at("/trials/0/predicted_ns"), "null");
    EXPECT_TRUE(has(at("/trials/0/safe_if"), "round differently"));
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
    Child child(trying({"sh", "-c", "sleep 300 & wait"}, {}), m_folder.path(), m_variables);
    child.send("");
    ASSERT_TRUE(eventually([&] { return isRunning("sleep"); }));
    kill(child.pid(), SIGINT);
    EXPECT_EQ(child.finish().status, 128 + SIGINT);
    EXPECT_EQ(m_folder.listing(), "");
    expectNothingLeft();
}

TEST_F(Try, NamesAChildThatOutlivesTheProgram)
{
    Child child(trying({"sh", "-c", "sleep 300 & exit"}, {}), m_folder.path(), m_variables);
    child.send("");
    EXPECT_TRUE(eventually([&] { return has(child.err(), "waiting for sleep"); }));
    kill(child.pid(), SIGINT);
    child.finish();
    expectNothingLeft();
}

TEST_F(Try, FindsItsSitesInAFolderWhoseNameIsNotUtf8)
{
    const std::string program = m_folder / "d\xfe/scenarios";
    std::filesystem::create_directory(m_folder / "d\xfe");
    std::filesystem::copy_file(built("scenarios"), program);
    tryOn({program, "rebuilds"}, {"--rule", "rebuild", "--runs", "1"});
    EXPECT_EQ(at("/trials/0/applied"), "6");
}

TEST_F(Try, TriesTheFindingsOfAGivenTraceAndKeepsTheResultsInIt)
{
    ASSERT_EQ(record(scenario({"rebuilds"})).status, 0);
    m_traced = run(Words{gapline(), "try", "--json", "--allow-side-effects", "--runs", "1", "--rule", "rebuild",
                         "--trace", "t.gapline"} +
                   scenario({"rebuilds"}));
    EXPECT_EQ(at("/trials/0/applied"), "6");
    EXPECT_EQ(query("SELECT results FROM trials"), "same");
    EXPECT_EQ(m_folder.listing(), "t.gapline");

    tryOn(scenario({"kernels", "3"}), {"--rule", "rebuild", "--trace", "t.gapline"});
    EXPECT_TRUE(has(at("/trials/0/reason"), "no longer makes the calls"));
}

TEST_F(Try, LeavesTheFilesAloneAndSeesAFixChangeOne)
{
    SKIP_WITHOUT_SANDBOX();
    m_folder.write("photo", "original\n");
    const Words editing = Words{"sh", "-c", R"(echo darker >> photo; "$@" > /dev/null; cat photo)", "sh"};
    tryOn(editing + scenario({"rebuilds"}), {"--rule", "rebuild", "--runs", "1"});
    EXPECT_EQ(at("/trials/0/results"), "\"same\"") << "each run sees the same photo";
    EXPECT_EQ(readFile(m_folder / "photo"), "original\n");

    tryRebuilds("choice");
    EXPECT_EQ(at("/trials/0/outcome"), "\"changes results\"");
    EXPECT_TRUE(has(at("/trials/0/reason"), "choice.cfg"));
    EXPECT_EQ(m_folder.listing(), "photo t.gapline");
}

TEST_F(Try, WithoutASandboxItAsksFirstAndLeavesNoFileOfAFix)
{
    const Words trial =
        Words{built("refuse"), "namespaces", gapline(), "try", "--json", "--rule", "rebuild", "--runs", "1"};
    m_traced = run(trial + scenario({"rebuilds", "choice"}));
    if (m_traced.status == kUnsupported)
        GTEST_SKIP() << "this system has no seccomp";
    EXPECT_EQ(m_traced.status, 125);
    EXPECT_TRUE(has(m_traced.err, "namespace"));
    EXPECT_TRUE(has(m_traced.err, "--allow-side-effects"));
    EXPECT_EQ(m_folder.listing(), "");

    m_traced = run(trial + Words{"--allow-side-effects"} + scenario({"rebuilds", "choice"}));
    EXPECT_EQ(at("/trials/0/outcome"), "\"changes results\"");
    EXPECT_EQ(readFile(m_folder / "choice.cfg"), "built\n");
}

TEST_F(Try, APrintedTimeIsLeftOutAndNotStored)
{
    tryRebuilds("timed");
    EXPECT_EQ(at("/trials/0/results"), "\"same\"");
    EXPECT_EQ(at("/trials/0/left_out"), R"(["what varies in line 2 of the output"])");
    EXPECT_TRUE(has(m_traced.err, "\"secret work took *\""));
    // The trace may have the line of code that prints it.
    const std::string stored = readFile(trace());
    for (size_t place = stored.find("secret work"); place != std::string::npos;
         place = stored.find("secret work", place + 1))
        EXPECT_EQ(stored.substr(place, 18), "secret work took %");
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
    // A long source makes each build cost something, even if the driver has it in its cache.
    const std::string script = m_folder.write("again.py", R"(import pyopencl as cl
context = cl.create_some_context(interactive=False)
def build(): return cl._cl._Program(context, "kernel void k() {}" + " " * 2_000_000)
for _ in range(12):
    build()._build(b"")
cl._cl._Program(context, "kernel void other() {}")._build(b"")
)");
    tryOn({"/usr/bin/python3", script}, {"--rule", "rebuild", "--runs", "1"});
    EXPECT_TRUE(has(at("/trials/0/site"), "again.py:5"));
    EXPECT_EQ(at("/trials/0/applied"), "11");
    EXPECT_EQ(at("/trials/0/declined"), "1");
}

TEST_F(Try, DoesNotTryAFixThatCannotReachABindingsOwnWork)
{
    if (run({"/usr/bin/python3", "-c", "import pyopencl"}).status != 0)
        GTEST_SKIP() << "Debian's python3-pyopencl is not installed";
    const std::string script = m_folder.write("lookup.py", R"(import pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, "kernel void k(global int *unused) {}").build()
for _ in range(2000):
    program.k(queue, (1,), None, None)
queue.finish()
)");
    tryOn({"/usr/bin/python3", script}, {"--rule", "create-kernel-in-loop", "--runs", "1"});
    EXPECT_TRUE(has(at("/trials/0/site"), "lookup.py:6"));
    EXPECT_EQ(at("/trials/0/outcome"), "\"not tried\"");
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
    expectRefusal({"true"}, {"--timeout", "nan"}, 125, "not a number");
    expectRefusal({"true"}, {"--ignore", "("}, 125, "regular expression");
    expectRefusal({"true"}, {"--runs", "0"}, 125, "--runs");
}

} // namespace
} // namespace gapline::test
