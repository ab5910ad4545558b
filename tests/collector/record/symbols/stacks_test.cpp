// Call stacks, call sites and phases.

#include "tests/collector/recording_test.h"

#include "collector/record/symbols/user_code.h"

namespace gapline::test {
namespace {

class Stacks : public RecordingTest {
protected:
    std::string sites() const
    {
        return query("SELECT name, site FROM api_calls WHERE name IN ('clFinish', 'clFlush') ORDER BY id") + '\n';
    }

    int64_t callsThrough(const std::string& function) const
    {
        return number("SELECT count(*) FROM calls c JOIN stack_frames s USING (stack_id) JOIN source_frames f ON f.id "
                      "= s.frame_id WHERE f.function LIKE '" +
                      function + "'");
    }
};

TEST_F(Stacks, SiteIsTheUsersLinePastOpenclHpp)
{
    for (const char* build : {"sites-optimised", "sites-plain"}) {
        recordSameAsBare({built(build)});
        EXPECT_EQ(sites(), m_traced.out) << build;
        EXPECT_EQ(callsThrough("solver::firstCaller(cl::CommandQueue const&)"), 100) << build;
        EXPECT_EQ(callsThrough("solver::secondCaller(cl::CommandQueue const&)"), 25) << build;
        EXPECT_EQ(callsThrough("%inlinedStep%"), 100) << build;
        EXPECT_EQ(callsThrough("cl::CommandQueue::finish() const"), 300) << build;
    }
}

TEST_F(Stacks, AProcessThatStartsFromANewerBinaryGetsThatOnesLines)
{
    const std::string script = R"(cp "$0" app && ./app && read -r _; rm app && cp "$1" app && ./app)";
    Child recorder(recording({"sh", "-c", script, built("sites-optimised"), built("sites-plain")}), m_folder.path(),
                   m_variables);
    // The recorder has read the first binary once it has written a site.
    ASSERT_TRUE(
        eventually([&] { return !recorder.out().empty() && query("SELECT count(site) > 0 FROM api_calls") == "1"; }));
    const Outcome traced = recorder.finish();
    EXPECT_EQ(sites(), traced.out);
}

TEST_F(Stacks, AKnownStackIsNotUnwoundAgain)
{
    record(scenario({"kernels", "1000"}));
    EXPECT_EQ(number("SELECT count(site) FROM api_calls WHERE name = 'clEnqueueNDRangeKernel'"), 1000);
    EXPECT_LT(
        number("SELECT count(*) FROM tracer_spans s JOIN names n ON n.id = s.name_id WHERE n.text LIKE 'unwinding%'"),
        30);
}

TEST_F(Stacks, ThousandsOfDeepStacksAreEachUnwoundOnce)
{
    record({built("many-stacks")});
    EXPECT_EQ(
        query("SELECT count(*), min(calls), max(calls) FROM (SELECT count(*) AS calls FROM calls GROUP BY stack_id)"),
        "2048|3|3");
    EXPECT_EQ(
        number("SELECT count(*) FROM tracer_spans s JOIN names n ON n.id = s.name_id WHERE n.text LIKE 'unwinding%'"),
        2048);
}

TEST_F(Stacks, StrippedCodeGivesModuleAndOffsetAndADebugFileGivesLinesBack)
{
    ASSERT_EQ(run({"sh", "-c", R"(objcopy --only-keep-debug "$0" s.debug && objcopy --strip-all "$0" s)",
                   built("sites-optimised")})
                  .status,
              0);
    record({"./s"});
    EXPECT_EQ(number("SELECT count(*) FROM api_calls WHERE name = 'clFinish' AND site LIKE '" + m_folder / "s+0x%'"),
              300);
    EXPECT_EQ(query("SELECT DISTINCT function FROM source_frames WHERE module LIKE '%/s'"), "");

    ASSERT_EQ(run({"objcopy", "--add-gnu-debuglink=s.debug", "s"}).status, 0);
    const Outcome traced = record({"./s"}, {"--force"});
    std::filesystem::remove(m_folder / "s");
    std::filesystem::remove(m_folder / "s.debug");
    EXPECT_EQ(sites(), traced.out);
}

TEST_F(Stacks, OnlyArgumentsAndQueriesGoWithoutStacks)
{
    record(scenario({"own_stamps"}));
    EXPECT_EQ(query("SELECT name, count(stack_id) FROM api_calls GROUP BY 1 HAVING count(stack_id) < count(*)"),
              "clGetEventProfilingInfo|4\nclSetKernelArg|0");
}

TEST_F(Stacks, PhasesNestAndEncloseTheirCalls)
{
    recordSameAsBare({built("sites-optimised")});
    EXPECT_EQ(
        query("SELECT n.text, count(*), count(duration_ns) FROM phases p JOIN names n ON n.id = p.name_id GROUP BY 1"),
        "all rounds|1|1\nnever ended|1|0\nround|100|100");
    EXPECT_EQ(number("SELECT count(*) FROM phases p JOIN api_calls a ON a.name = 'clFinish' AND a.start_ns >= "
                     "p.start_ns AND a.end_ns <= p.start_ns + p.duration_ns"),
              600);
}

TEST_F(Stacks, PhaseHeaderSuitsC)
{
    recordSameAsBare({built("standalone")});
    EXPECT_EQ(query("SELECT n.text FROM phases p JOIN names n ON n.id = p.name_id"), "in C");
}

TEST(UserCode, IsToldFromLibraries)
{
    EXPECT_TRUE(isUserBinary("/usr/bin/clpeak", true));
    EXPECT_TRUE(isUserBinary("/home/a/build/libsolver.so", false));
    EXPECT_FALSE(isUserBinary("/usr/bin/python3.11", true));
    EXPECT_FALSE(isUserBinary("/home/a/clblast/libclblast.so.1", false));
    EXPECT_FALSE(isUserBinary("/usr/lib/x86_64-linux-gnu/libfoo.so", false));
    EXPECT_FALSE(isUserBinary("/home/a/venv/lib/python3.11/site-packages/pyopencl/_cl.so", false));
    EXPECT_TRUE(isUserSource({"std::vector<int> solve<cl::Buffer>(cl::Buffer)", "/home/a/solver.cpp", 3}));
    EXPECT_FALSE(isUserSource({"int cl::Kernel::setArg<int>(unsigned int, int const&)"}));
    EXPECT_FALSE(isUserSource({"finish", "/home/a/third_party/CL/opencl.hpp", 3}));
}

} // namespace
} // namespace gapline::test
