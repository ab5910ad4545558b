// Samples of real programs: their functions, lines, threads and states. How well their times agree with the program's
// own is for `./dev bench samples`, and the rules that judge by them are tested on simulated runs.

#include "tests/collector/recording_test.h"

#include "collector/record/sampling/perf_ring.h"
#include "model/analysis/host_functions.h"
#include "model/base/strings.h"
#include "model/profile/profile.h"
#include "model/store/trace_loader.h"

namespace gapline::test {
namespace {

class Sampling : public RecordingTest {
protected:
    void SetUp() override
    {
        if (isEmulated())
            GTEST_SKIP() << "samples would be of the emulator";
        m_variables["PYOPENCL_NO_CACHE"] = "1";
    }

    static Words native(const Words& arguments) { return Words{built("host-scenarios")} + arguments; }
    static Words python(const Words& arguments)
    {
        return Words{"/usr/bin/python3", source("targets/python_host.py")} + arguments;
    }

    /// `refused` is for tests/fakes/refuse.c. Returns false if this system cannot play that.
    bool sample(const Words& command, const std::string& refused = "")
    {
        const Words recorder = recording(command, {"--force", "--cpu-sampling", "auto"});
        m_traced = run(refused.empty() ? recorder : Words{built("refuse"), refused} + recorder);
        if (m_traced.status == kUnsupported)
            return false;
        EXPECT_EQ(m_traced.status, 0) << m_traced.err;
        m_profile = std::make_unique<Profile>(loadTrace(trace()));
        return true;
    }

    HostFunction function(const std::string& name) const
    {
        for (const HostSummary summary = summariseHost(*m_profile).value();
             const HostFunction& found : summary.functions) {
            if (found.name == name)
                return found;
        }
        return {};
    }

    /// These functions work while the device is idle, and `nap` sleeps. The caller calls them all.
    void expectKnownFunctions(const std::string& caller, const Words& working) const
    {
        for (const std::string& name : working) {
            const HostFunction found = function(name);
            EXPECT_GT(found.self.awakeNs(), 0) << name;
            EXPECT_EQ(found.deviceIdleNs > 0, givesTimes()) << name;
        }
        EXPECT_GT(function(caller).totalNs, function(caller).self.totalNs());
        EXPECT_TRUE(has(lineOfSleepIn("nap"), "sleep("));
    }

    /// The text of the line at "file:number".
    std::string lineAt(const std::string& place) const
    {
        return run({"sed", "-n", std::string(after(place, ":")) + 'p', std::string(before(place, ":"))}).out;
    }

    std::string lineOfSleepIn(const std::string& name) const
    {
        return lineAt(query(fmt::format("SELECT site FROM host_samples WHERE function LIKE '%{}%' GROUP BY site "
                                        "HAVING sum(sleeping_ns) > 0 ORDER BY sum(sleeping_ns) DESC LIMIT 1",
                                        name)));
    }

    /// How many threads that make no OpenCL call have samples in the function.
    int64_t workersIn(const std::string& name) const
    {
        return number(fmt::format("SELECT count(DISTINCT tid) FROM host_samples WHERE function LIKE '%{}%' "
                                  "AND tid NOT IN (SELECT tid FROM api_calls)",
                                  name));
    }

    std::unique_ptr<Profile> m_profile;
};

#define SKIP_WITHOUT_PERF()                                                                                            \
    if (const PerfRing ring(0, 1'000'000'000); !ring.isOpen())                                                         \
    GTEST_SKIP() << PerfRing::explain(ring.error())

TEST_F(Sampling, NativeFunctionsAndASleepHaveTheirSamples)
{
    SKIP_WITHOUT_PERF();
    for (const auto& [build, refused] : {std::pair("host-scenarios", "kernel"), {"host-scenarios-plain", ""}}) {
        SCOPED_TRACE(build);
        if (sample({built(build), "known_times"}, refused))
            expectKnownFunctions("main", {"assemble", "factorise", "touchPages"});
    }
}

TEST_F(Sampling, PythonFunctionsAndASleepHaveTheirSamplesWithOrWithoutPerf)
{
    for (const char* refused : {"", "perf"}) {
        SCOPED_TRACE(refused);
        if (sample(python({"known_times"}), refused))
            expectKnownFunctions("known_times", {"assemble", "factorise", "order"});
    }
}

TEST_F(Sampling, WherePerfIsRefusedStatesStillWorkAndOneLineSaysWhatToDo)
{
    if (!sample(native({"known_times"}), "perf"))
        GTEST_SKIP() << "this system has no seccomp";
    EXPECT_EQ(warningCodes(), "no-perf");
    EXPECT_TRUE(has(m_traced.err, "sudo sysctl kernel.perf_event_paranoid=2"));
    EXPECT_GT(function("[not sampled]").self.awakeNs(), 0);
    EXPECT_EQ(function("factorise").self.awakeNs(), 0);
    EXPECT_TRUE(has(lineOfSleepIn("nap"), "usleep"));

    sample(python({"look_up", "fixed"}), "all");
    EXPECT_EQ(warningCodes(), "no-perf no-ptrace");
    EXPECT_EQ(number("SELECT count(site) FROM api_calls WHERE name = 'clEnqueueNDRangeKernel'"), 501);
}

/// Both times are scripted: the kernel takes 1 ms, and the sleep at least 80.
TEST_F(Sampling, ASleepPastTheKernelIsFoundAtItsLine)
{
    useFakeDriver("millisecond");
    sample(native({"oversleep"}));
    const auto finding = std::ranges::find(m_profile->findings, "host-sleeps", &Finding::rule);
    ASSERT_NE(finding, m_profile->findings.end());
    EXPECT_TRUE(has(lineAt(m_profile->trace.sites[finding->site].place), "usleep"));
}

TEST_F(Sampling, ASpinIsAwakeAndItsFixIsAsleep)
{
    SKIP_WITHOUT_PERF();
    sample(native({"spin"}));
    EXPECT_GT(function("awaitCallback").self.awakeNs(), 0);
    sample(native({"spin", "fixed"}));
    EXPECT_TRUE(has(lineOfSleepIn("awaitCallback"), "sem_wait"));
}

TEST_F(Sampling, ADriversThreadThatRunsKernelsAndCallbacksDoesNotSpin)
{
    SKIP_WITHOUT_TIMES();
    sample(native({"releasing_callbacks"}));
    EXPECT_EQ(std::ranges::count(m_profile->findings, "busy-wait", &Finding::rule), 0);

    // In a call tree, the driver's functions lie inside the OpenCL call.
    const std::string folded = run({gapline(), "export", "--format", "folded", "-o", "-", "t.gapline"}).out;
    EXPECT_TRUE(has(folded, "clEnqueueReadBuffer"));
    EXPECT_FALSE(has(folded, "(libc.so.6);clEnqueueReadBuffer"));
}

TEST_F(Sampling, AKernelThatPythonLooksUpEachTimeIsMadeAtThatLine)
{
    const std::string busiest =
        "SELECT site FROM api_calls WHERE name = 'clCreateKernel' GROUP BY site HAVING count(*) >= 500";
    sample(python({"look_up"}));
    EXPECT_TRUE(has(lineAt(query(busiest)), "else program.add"));
    sample(python({"look_up", "fixed"}));
    EXPECT_EQ(query(busiest), "");
}

TEST_F(Sampling, TheProgramsWorkersAreSampledAndTheDriversAreNot)
{
    sample(python({"worker"}));
    EXPECT_GT(workersIn("assemble"), 0);

    SKIP_WITHOUT_PERF();
    sample(native({"worker"}));
    EXPECT_GT(workersIn("factorise"), 0);
    sample(native({"oversleep"}));
    EXPECT_EQ(number("SELECT count(DISTINCT tid) FROM host_samples"), 1);
}

TEST_F(Sampling, TheProgramSeesNoSignalAndNoInterruptedCall)
{
    EXPECT_EQ(record(native({"interruptible"}), {"--cpu-sampling", "5000"}).out, "0 interrupted, none pending\n");
    EXPECT_GT(number("SELECT count(*) FROM host_samples"), 0);
    record(native({"interruptible"}), {"--force"});
    EXPECT_EQ(number("SELECT count(*) FROM host_samples"), 0);
}

TEST_F(Sampling, SamplesStaySmallEvenIfEachHasANewStack)
{
    SKIP_WITHOUT_PERF();
    record(native({"varied_stacks"}));
    const auto bareBytes = static_cast<double>(std::filesystem::file_size(trace()));
    sample(native({"varied_stacks"}));
    const double seconds = static_cast<double>(m_profile->runNs()) / 1e9;
    EXPECT_LT(static_cast<double>(std::filesystem::file_size(trace())) - bareBytes, 100e3 * seconds);
    EXPECT_GT(number("SELECT count(DISTINCT stack_id) FROM samples"), 50);
}

TEST_F(Sampling, ADamagedInterpreterHarmsNeitherSide)
{
    sample({built("fake-python"), "3.12.0", "random"});
    EXPECT_EQ(m_traced.out, "done\n");
    EXPECT_GT(number("SELECT count(*) FROM samples"), 0);
}

TEST_F(Sampling, SamplesAreInTheReportAndTheExports)
{
    sample(python({"known_times"}));
    const std::string json = run({gapline(), "report", "--json", trace()}).out;
    for (const char* part : {"\"runnable_ns\"", "\"function\": \"nap\"", "python_host.py:41\"", "\"device_idle_ns\""})
        EXPECT_TRUE(has(json, part));
    EXPECT_TRUE(has(run({gapline(), "report", "--all", trace()}).out, "nap, python_host.py:41"));
    EXPECT_TRUE(has(run({gapline(), "export", "--format", "folded", "-o", "-", trace()}).out,
                    ";<module> (python_host.py);known_times (python_host.py);assemble (python_host.py) "));
    EXPECT_TRUE(
        has(run({gapline(), "export", "--format", "perfetto", "-o", "-", trace()}).out, "\"name\":\"factorise\""));

    std::filesystem::copy_file(trace(), m_folder / "copy.gapline");
    ASSERT_EQ(run({gapline(), "merge", "-o", "m.gapline", trace(), "copy.gapline"}).status, 0);
    EXPECT_EQ(queryFile(m_folder / "m.gapline", "SELECT count(*) / 2 FROM host_samples WHERE function = 'nap'"),
              query("SELECT count(*) FROM host_samples WHERE function = 'nap'"));
}

TEST_F(Sampling, ACallInAThinWrapperHasTheSiteOfItsCaller)
{
    const Outcome traced = record(native({"wrapper"}));
    EXPECT_EQ(
        query("SELECT substr(site, instr(site, '.cpp:') + 5) FROM api_calls WHERE name = 'clFinish' ORDER BY id") +
            '\n',
        traced.out);
}

} // namespace
} // namespace gapline::test
