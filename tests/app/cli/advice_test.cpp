// What real recordings give the analysis to judge by, and the options that limit it.

#include "model/analysis/wait_verdict.h"
#include "model/profile/profile.h"
#include "model/store/trace_loader.h"
#include "tests/collector/recording_test.h"

#include <set>

namespace gapline::test {
namespace {

class Advice : public RecordingTest {
protected:
    /// Of the first wait. Nothing if the driver lacks what the program needs.
    std::optional<Safety::Level> safetyWith(const std::string& memory)
    {
        if (record(scenario({"reach", memory}), {"--force"}).status == kUnsupported)
            return std::nullopt;
        return judgeWaits(Evidence(loadTrace(trace()))).at(0).level();
    }
};

class ReachOfKernel : public Advice, public testing::WithParamInterface<std::pair<std::string, Safety::Level>> {};

TEST_P(ReachOfKernel, DecidesWhetherAWaitIsSafe)
{
    const std::optional<Safety::Level> level = safetyWith(GetParam().first);
    if (!level)
        GTEST_SKIP() << "this driver lacks that kind of SVM";
    EXPECT_EQ(level, GetParam().second);
}

INSTANTIATE_TEST_SUITE_P(Memory, ReachOfKernel,
                         testing::Values(std::pair("buffer", Safety::Safe), std::pair("coarse", Safety::Safe),
                                         std::pair("named", Safety::Required), std::pair("system", Safety::SafeIf)),
                         [](const auto& test) { return test.param.first; });

TEST_F(Advice, AWaitForAnExtensionsReadIsRequired)
{
    useFakeDriver();
    EXPECT_EQ(safetyWith("buffer"), Safety::Safe);
    EXPECT_EQ(safetyWith("pipe"), Safety::Required);
    EXPECT_EQ(callsOf("clEnqueueReadHostPipeINTEL"), 3);
}

TEST_F(Advice, ChildKernelsAreNoIdleTime)
{
    useFakeDriver("children");
    ASSERT_EQ(record(scenario({"device_queue"})).status, 0);
    const Trace loaded = loadTrace(trace());
    ASSERT_EQ(loaded.commands.size(), 3U);
    for (const Command& command : loaded.commands)
        EXPECT_NEAR(command.runNs(), 20'000, 100);
}

TEST_F(Advice, ACommandBufferLastsAsLongAsItsWork)
{
    SKIP_WITHOUT_TIMES();
    if (record(scenario({"heavy_replays"})).status == kUnsupported)
        GTEST_SKIP() << "this driver has no command buffers";
    const Trace loaded = loadTrace(trace());
    ASSERT_EQ(loaded.commands.size(), 5U);
    const auto isBoundWarning = [](const std::string& warning) { return bool(has(warning, "upper bound")); };
    for (const Command& command : loaded.commands) {
        // Four million steps that each need the one before: no processor takes less than a cycle for each.
        EXPECT_GT(command.runNs(), 400'000);
        EXPECT_EQ(command.isBound, std::ranges::any_of(loaded.warnings, isBoundWarning));
    }
}

TEST_F(Advice, AFunctionThatIsNotTracedIsNamed)
{
    useFakeDriver();
    ASSERT_EQ(record(scenario({"other_extensions"})).status, 0);
    EXPECT_EQ(loadTrace(trace()).untracedFunctions, std::vector<std::string>{"clPeakEventCountFake"});
    EXPECT_TRUE(has(run({gapline(), "report", trace()}).out, "looked up clPeakEventCountFake"));
}

TEST_F(Advice, ACommandBufferHasItsKernels)
{
    if (record(scenario({"command_buffer"})).status == kUnsupported)
        GTEST_SKIP() << "this driver has no command buffers";
    EXPECT_EQ(query("SELECT text FROM recorded_launches r JOIN commands c ON c.source_id = r.buffer_id JOIN objects o "
                    "ON o.id = "
                    "r.kernel_id JOIN names n ON n.id = o.name_id"),
              "increment");
}

TEST_F(Advice, ABinaryIsKnownAgain)
{
    ASSERT_EQ(record(scenario({"binary_twice"})).status, 0);
    EXPECT_EQ(query("SELECT count(*) FROM sources GROUP BY hash ORDER BY 1"), "1\n2");
}

TEST_F(Advice, ABlockingFreeIsAWait)
{
    if (record(scenario({"blocking_free"})).status == kUnsupported)
        GTEST_SKIP() << "this driver has no USM";
    const std::vector<WaitVerdict> verdicts = judgeWaits(Evidence(loadTrace(trace())));
    ASSERT_EQ(verdicts.size(), 3U);
    EXPECT_EQ(verdicts[0].level(), Safety::Required);
}

TEST_F(Advice, ASiteHasTheSameKeyWhereverItsBinaryLies)
{
    std::vector<std::set<std::string>> keys;
    for (const char* name : {"one", "two"}) {
        ASSERT_EQ(run({"strip", "-o", name, built("scenarios")}).status, 0);
        ASSERT_EQ(record({std::string("./") + name, "kernels", "3"}, {"--force"}).status, 0);
        keys.emplace_back();
        for (const Site& site : loadTrace(trace()).sites)
            keys.back().insert(site.key);
    }
    EXPECT_GT(keys[0].size(), 5U);
    EXPECT_EQ(keys[0], keys[1]);
}

TEST_F(Advice, AReportTakesAPartOrARangeAndSaysWhatIsWrongWithOne)
{
    const auto report = [&](const Words& options) {
        return run(Words{gapline(), "report", built("../share/gapline/examples/sync_after_each.gapline")} + options);
    };
    EXPECT_TRUE(has(report({"--part", "steady"}).out, "[sync-after-each]"));
    EXPECT_FALSE(has(report({"--part", "start-up"}).out, "[sync-after-each]"));
    EXPECT_TRUE(has(report({"--to", "0.001"}).out, "no command runs"));
    EXPECT_TRUE(has(report({"--phase", "solve"}).err, "no phase named solve"));
    EXPECT_EQ(report({"--from", "2", "--to", "1"}).status, 1);
    EXPECT_EQ(report({"--part", "middle"}).status, 2);
    EXPECT_EQ(report({"--part", "tail", "--from", "0"}).status, 2);
}

TEST_F(Advice, AReportTakesAPhase)
{
    for (const char* name : {"go1", "go2", "go3"})
        m_folder.write(name, "");
    ASSERT_EQ(record(scenario({"stepped"})).status, 0);
    const Profile profile(loadTrace(trace()));
    const TimeRange phase = rangeOfPhase(profile.trace, "step 2");
    EXPECT_EQ(std::ranges::count_if(profile.trace.commands,
                                    [&](const Command& command) {
                                        const int64_t ns = profile.trace.calls[command.call].startNs;
                                        return ns >= phase.startNs && ns < phase.endNs;
                                    }),
              21);
    const std::string json = run({gapline(), "report", "--json", "--phase", "step 2", trace()}).out;
    EXPECT_TRUE(has(json, std::to_string(phase.endNs)));
}

TEST_F(Advice, ARunThatCrashedIsNeverFasterAndFailsTheGate)
{
    const auto recordTo = [&](const char* path, const char* script) {
        run({gapline(), "record", "-o", path, "sh", "-c", script, built("scenarios")});
    };
    recordTo("whole", R"("$0" kernels 2000)");
    recordTo("crashed", R"("$0" kernels 10; kill -ABRT $$)");
    const Outcome gate = run({gapline(), "compare", "--fail-over", "1000", "whole", "crashed"});
    EXPECT_EQ(gate.status, 3);
    EXPECT_TRUE(has(gate.out, "crashed"));
    EXPECT_FALSE(has(gate.out, "Faster"));
    EXPECT_EQ(run({gapline(), "compare", "whole", "crashed"}).status, 0);
}

} // namespace
} // namespace gapline::test
