// Calls are lost only where nothing else can give way, and then the trace says so and why.

#include "tests/collector/recording_test.h"

#include "collector/record/run/run.h"

#include <sys/resource.h>

namespace gapline::test {
namespace {

class LostCalls : public RecordingTest {
protected:
    static Words children(int count) { return {built("host-scenarios"), "live_children", std::to_string(count)}; }

    Outcome recordUnder(const std::string& limits, const Words& command) const
    {
        return run(Words{"prlimit", "--nofile=" + limits} + recording(command, {"--cpu-sampling", "auto"}));
    }

    /// Runs a process that is traced, and then the script, in which $0 is the program with the scenarios.
    Outcome recordScript(const std::string& script) const
    {
        return record({"sh", "-c", R"("$0" live_children 1; )" + script, built("host-scenarios")});
    }

    std::string state() const { return query("SELECT value FROM meta WHERE key = 'state'"); }
};

TEST_F(LostCalls, SamplesLeaveTheirDescriptorsToProcesses)
{
    recordUnder("128", children(80));
    EXPECT_EQ(callsOf("clReleaseSampler"), 80);
    EXPECT_EQ(state(), "complete");
}

TEST_F(LostCalls, TooManyProcessesForTheHardLimitAreNamed)
{
    const Outcome traced = recordUnder("64", children(80));
    EXPECT_EQ(traced.status, 0);
    EXPECT_GT(callsOf("clReleaseSampler"), 20);
    EXPECT_EQ(state(), "incomplete");
    EXPECT_TRUE(has(traced.err, "may have only 64. Raise `ulimit -Hn`"));
}

TEST_F(LostCalls, AProcessWithoutAFreeDescriptorIsNamed)
{
    const Outcome traced = recordScript(R"("$0" no_descriptors)");
    EXPECT_EQ(state(), "incomplete");
    EXPECT_TRUE(
        has(traced.err, "(host-scenarios) was not traced: it could not connect to Gapline (Too many open files)"));
    EXPECT_EQ(m_temporary.listing(), "");
}

TEST_F(LostCalls, AProgramThatDeletesTheSessionsFolderIsNotComplete)
{
    const Outcome traced = recordScript(R"(rm -r "$GAPLINE_SESSION"; "$0" live_children 1)");
    EXPECT_EQ(state(), "incomplete");
    EXPECT_TRUE(has(traced.err, "was deleted during the run"));
}

TEST_F(LostCalls, AnOpenClProgramThatLostTheTracerIsNotComplete)
{
    const Outcome traced = recordScript(R"(env -i "$0" live_children 1)");
    EXPECT_EQ(state(), "incomplete");
    EXPECT_TRUE(has(traced.err, "cleared environment"));
}

TEST_F(LostCalls, AScriptThatLostTheTracerIsNamedOnlyIfItUsesOpenCl)
{
    // The recorder looks many times a second, so the child stays for far longer than that needs.
    const std::string start = "import ctypes, time\ncl = ctypes.CDLL('libOpenCL.so.1')\n";
    const std::string call = "cl.clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))\n";
    m_folder.write("idle.py", start + "time.sleep(0.3)\n");
    m_folder.write("busy.py", start + call + "time.sleep(2)\n");
    const auto recordParent = [&](const std::string& line) {
        const std::string script = start + call + "import os, subprocess, sys\n" + line;
        return record({"/usr/bin/python3", "-c", script}, {"--force", "--no-calibration"});
    };
    for (const char* line : {"subprocess.run([sys.executable, 'busy.py'], env={})",
                             "subprocess.run('/usr/bin/python3 busy.py; true', shell=True, env={})",
                             "del os.environ['GAPLINE_SESSION']; os.system('/usr/bin/python3 busy.py')"}) {
        EXPECT_TRUE(has(recordParent(line).err, "could not get into /usr/bin/python3")) << line;
        EXPECT_EQ(state(), "incomplete") << line;
    }
    recordParent("subprocess.run([sys.executable, 'idle.py'], env={}); os.system('env -i ls')");
    EXPECT_EQ(state(), "complete");
    EXPECT_EQ(record({"env", "-i", "ls"}, {"--force"}).err.find("could not get into"), std::string::npos);
}

TEST_F(LostCalls, ProgramsThatAreStartedWithAListOfArgumentsAreTracedOrNamed)
{
    const Outcome traced = recordScript(R"(for f in execl execlp execle; do "$0" exec_list $f || exit; done)");
    EXPECT_EQ(traced.status, 0);
    EXPECT_EQ(callsOf("clReleaseSampler"), 3);
    EXPECT_EQ(state(), "incomplete");
    EXPECT_TRUE(has(traced.err, "cleared environment"));
}

TEST_F(LostCalls, AProcessThatHasBecomeAnotherUserIsNamed)
{
    const Outcome traced = recordScript(R"("$0" as_nobody)");
    if (traced.status == kUnsupported)
        GTEST_SKIP() << "this needs root";
    EXPECT_EQ(state(), "incomplete");
    EXPECT_TRUE(has(traced.err, "(host-scenarios) was not traced: it belongs to another user"));
}

TEST_F(LostCalls, ARecorderThatCannotSeeItsTargetInProcLosesNone)
{
    const Words unshare{"unshare", "--map-current-user", "--pid", "--fork"};
    if (run(unshare + Words{"true"}).status != 0)
        GTEST_SKIP() << "this system allows no namespaces";
    run(unshare + recording({built("host-scenarios"), "idle_pool", "1"}, {"--cpu-sampling", "auto"}));
    EXPECT_EQ(callsOf("clEnqueueNDRangeKernel"), 200);
    EXPECT_EQ(state(), "complete");
    EXPECT_EQ(warningCodes(), "no-proc");
}

/// The window and the SSH server record in this way, and the window does so more than once.
TEST_F(LostCalls, EachRecorderRaisesItsLimitAndEachTargetKeepsItsOwn)
{
    const auto recordTwice = [&] {
        rlimit limit{};
        getrlimit(RLIMIT_NOFILE, &limit);
        limit.rlim_cur = 40;
        setrlimit(RLIMIT_NOFILE, &limit);
        for (int round = 0; round < 2; ++round) {
            RecordOptions options;
            options.command = Words{"sh", "-c", R"(ulimit -Sn >&2; exec "$@")", "sh"} + children(80);
            options.output = trace();
            options.replaceOutput = true;
            options.calibrates = false;
            fmt::print(stderr, "{} calls\n", runLocally(std::move(options))->wait().callCount);
        }
        _exit(0);
    };
    EXPECT_EXIT(recordTwice(), testing::ExitedWithCode(0), "^40\n80 calls\n40\n80 calls\n$");
}

} // namespace
} // namespace gapline::test
