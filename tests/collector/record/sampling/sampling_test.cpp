// Samples of real programs, and what the analysis makes of them.

#include "tests/collector/recording_test.h"

#include "collector/record/sampling/perf_ring.h"
#include "model/analysis/host_functions.h"
#include "model/base/strings.h"
#include "model/profile/profile.h"
#include "model/store/trace_loader.h"

#include <sstream>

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

    /// What the program has printed: names, each with its nanoseconds.
    std::map<std::string, double> printedTimes() const
    {
        std::map<std::string, double> times;
        std::istringstream words(m_traced.out);
        for (std::string name; words >> name;)
            words >> times[name];
        return times;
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

    /// On a busy machine, a wait for a core can go to the function before or after.
    double slackForLoadNs() const
    {
        return static_cast<double>(summariseHost(*m_profile).value().times.runnableNs) / 5;
    }

    void expectPrintedTimes() const
    {
        ASSERT_EQ(printedTimes().size(), 4U);
        const double slackNs = slackForLoadNs();
        for (const auto& [name, ns] : printedTimes()) {
            EXPECT_NEAR(function(name).totalNs, ns, ns / 10 + slackNs) << name;
            EXPECT_GT(function(name).self.totalNs() + function(name).deviceIdleNs, 0) << name;
        }
        EXPECT_NEAR(function("assemble").deviceIdleNs, givesTimes() ? printedTimes()["assemble"] : 0,
                    printedTimes()["assemble"] / 5 + slackNs);
        EXPECT_NEAR(function("nap").self.sleepingNs, 320e6, 32e6 + slackNs);
        EXPECT_LT(function("assemble").self.sleepingNs, 24e6 + slackNs);
    }

    /// An empty one if there is none.
    Observation finding(const std::string& rule) const
    {
        const std::vector<Finding>& all = m_profile->findings;
        const auto found = std::find_if(all.begin(), all.end(), [&](const Finding& f) { return f.rule == rule; });
        return found != all.end() ? Observation(*found) : Observation();
    }

    /// The text of a finding's line.
    std::string lineOf(const Observation& observation) const
    {
        const std::string& place = m_profile->trace.sites[observation.site].place;
        return place.empty()
                   ? ""
                   : run({"sed", "-n", std::string(after(place, ":")) + 'p', std::string(before(place, ":"))}).out;
    }

    std::unique_ptr<Profile> m_profile;
};

#define SKIP_WITHOUT_PERF()                                                                                            \
    if (const PerfRing ring(0, 1'000'000'000); !ring.isOpen())                                                         \
    GTEST_SKIP() << PerfRing::explain(ring.error())

TEST_F(Sampling, NativeFunctionsAndASleepHaveTheirTimes)
{
    SKIP_WITHOUT_PERF();
    for (const auto& [build, refused] : {std::pair("host-scenarios", "kernel"), {"host-scenarios-plain", ""}}) {
        SCOPED_TRACE(build);
        sample({built(build), "known_times"}, refused);
        expectPrintedTimes();
        EXPECT_GT(function("main").totalNs, function("factorise").totalNs + function("nap").totalNs);
        const std::string blame = finding("host-starves-device").explanation;
        EXPECT_TRUE(!givesTimes() || contains(blame, " in factorise at host_scenarios.cpp:")) << blame;
    }
}

TEST_F(Sampling, PythonFunctionsAndASleepHaveTheirTimesWithOrWithoutPerf)
{
    SKIP_WITHOUT_TIMES();
    for (const char* refused : {"", "perf"}) {
        SCOPED_TRACE(refused);
        if (!sample(python({"known_times"}), refused))
            continue;
        expectPrintedTimes();
        EXPECT_TRUE(has(finding("host-starves-device").explanation, "order at python_host.py:"));
        EXPECT_TRUE(has(lineOf(finding("host-sleeps")), "time.sleep"));
    }
}

TEST_F(Sampling, WherePerfIsRefusedStatesStillWorkAndOneLineSaysWhatToDo)
{
    if (!sample(native({"known_times"}), "perf"))
        GTEST_SKIP() << "this system has no seccomp";
    EXPECT_EQ(warningCodes(), "no-perf");
    EXPECT_TRUE(has(m_traced.err, "sudo sysctl kernel.perf_event_paranoid=2"));
    std::map<std::string, double> times = printedTimes();
    const double awakeNs = times["assemble"] + times["factorise"] + times["touchPages"];
    EXPECT_NEAR(function("[not sampled]").self.awakeNs(), awakeNs, awakeNs / 10 + slackForLoadNs());
    EXPECT_NEAR(function("nap").self.sleepingNs, 320e6, 32e6 + slackForLoadNs());

    sample(python({"look_up", "fixed"}), "all");
    EXPECT_EQ(warningCodes(), "no-perf no-ptrace");
    EXPECT_EQ(number("SELECT count(site) FROM api_calls WHERE name = 'clEnqueueNDRangeKernel'"), 501);
}

TEST_F(Sampling, ASleepPastTheKernelIsFoundAndItsFixIsNotAccused)
{
    SKIP_WITHOUT_TIMES();
    sample(native({"oversleep"}));
    const Observation sleeps = finding("host-sleeps");
    EXPECT_EQ(sleeps.title, "The thread sleeps past the end of the device's work");
    EXPECT_TRUE(has(lineOf(sleeps), "usleep"));
    const auto idleNs = static_cast<double>(m_profile->devices[0].idleByCause[Cause::HostCode]);
    EXPECT_NEAR(sleeps.savingNs.value_or(0), idleNs, idleNs / 5);
    EXPECT_EQ(finding("host-starves-device").title, "");

    sample(native({"oversleep", "fixed"}));
    EXPECT_EQ(finding("host-sleeps").title + finding("busy-wait").title, "");
}

TEST_F(Sampling, ASpinIsFoundAndItsFixIsNotAccused)
{
    SKIP_WITHOUT_TIMES();
    sample(native({"spin"}));
    EXPECT_EQ(finding("busy-wait").title, "A thread keeps a core busy while it waits");
    EXPECT_EQ(m_profile->verdict.bound, Verdict::Kernels);

    sample(native({"spin", "fixed"}));
    EXPECT_EQ(finding("host-sleeps").title + finding("busy-wait").title, "");
    EXPECT_EQ(m_profile->verdict.bound, Verdict::Kernels);
}

TEST_F(Sampling, ADriversThreadThatRunsKernelsAndCallbacksDoesNotSpin)
{
    SKIP_WITHOUT_TIMES();
    sample(native({"releasing_callbacks"}));
    EXPECT_EQ(finding("busy-wait").title, "");

    // In a call tree, the driver's functions lie inside the OpenCL call.
    const std::string folded = run({gapline(), "export", "--format", "folded", "-o", "-", "t.gapline"}).out;
    EXPECT_TRUE(has(folded, "clEnqueueReadBuffer"));
    EXPECT_FALSE(has(folded, "(libc.so.6);clEnqueueReadBuffer"));
}

TEST_F(Sampling, AKernelThatPythonLooksUpEachTimeIsFoundAtItsLine)
{
    sample(python({"look_up"}));
    EXPECT_TRUE(has(lineOf(finding("create-kernel-in-loop")), "else program.add"));
    sample(python({"look_up", "fixed"}));
    EXPECT_EQ(finding("create-kernel-in-loop").title, "");
}

TEST_F(Sampling, TheProgramsWorkersAreSampledAndTheDriversAreNot)
{
    SKIP_WITHOUT_TIMES();
    sample(python({"worker"}));
    EXPECT_TRUE(has(finding("host-sleeps").explanation, "another thread runs assemble at python_host.py:"));

    SKIP_WITHOUT_PERF();
    sample(native({"worker"}));
    EXPECT_GT(function("factorise").totalNs, 400'000'000);
    EXPECT_TRUE(has(finding("host-sleeps").explanation, "another thread runs"));
    sample(native({"oversleep", "fixed"}));
    EXPECT_EQ(number("SELECT count(DISTINCT tid) FROM host_samples"), 1);
}

TEST_F(Sampling, TheProgramSeesNoSignalAndNoInterruptedCall)
{
    EXPECT_EQ(record(native({"interruptible"}), {"--cpu-sampling", "5000"}).out, "0 interrupted, none pending\n");
    EXPECT_GT(number("SELECT count(*) FROM host_samples"), 20);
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
    EXPECT_NEAR(number("SELECT sum(sleeping_ns) FROM host_samples WHERE function = 'nap' AND site LIKE '%.py:41'"),
                320e6, 32e6 + slackForLoadNs());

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
