// `gapline compare` on real recordings. What depends on lengths of time is in tests/model/compare.

#include "tests/collector/recording_test.h"

#include <rapidjson/document.h>

namespace gapline::test {
namespace {

class CompareTraces : public RecordingTest {
protected:
    void recordAs(const std::string& file, const std::string& version, const Words& options = {}) const
    {
        const Words recorder = Words{gapline(), "record", "--no-calibration", "-o", file} + options;
        ASSERT_EQ(run(recorder + scenario({"edited_loop", version})).status, 0);
    }

    Outcome compare(const Words& arguments) const { return run(Words{gapline(), "compare"} + arguments); }

    rapidjson::Document jsonOf(const std::string& before, const std::string& after) const
    {
        rapidjson::Document document;
        EXPECT_FALSE(document.Parse(compare({"--json", before, after}).out.c_str()).HasParseError());
        return document;
    }
};

TEST_F(CompareTraces, ARunWhoseLaunchesFailIsNotFasterAndFailsBothGates)
{
    recordAs("good", "plain");
    recordAs("bad", "bad_group");
    const Outcome outcome = compare({"--fail-over", "1000", "good", "bad"});
    EXPECT_EQ(outcome.status, 3);
    EXPECT_TRUE(outcome.out.starts_with("The runs cannot be compared")) << outcome.out;
    EXPECT_TRUE(has(outcome.out, "CL_INVALID_WORK_GROUP_SIZE"));
    EXPECT_EQ(compare({"--fail-on-counts", "good", "bad"}).status, 3);
    EXPECT_EQ(compare({"--fail-on-counts", "bad", "bad"}).status, 0);
}

TEST_F(CompareTraces, TheRunBeginsAtTheLaunchUnlessATraceLacksThatTime)
{
    recordAs("quick", "plain");
    recordAs("slow", "loads_longer");
    const rapidjson::Document whole = jsonOf("quick", "slow");
    EXPECT_TRUE(whole["launch_to_exit"].GetBool());
    EXPECT_STREQ(whole["margins"][0]["name"].GetString(), "loading");
    const int64_t loadingNs = whole["margins"][0]["after_ns"].GetInt64();
    EXPECT_GE(loadingNs, 2'000'000'000);
    EXPECT_GT(whole["run"]["after_ns"].GetInt64(), loadingNs);

    ASSERT_EQ(run({gapline(), "import", "slow", "-o", "copy"}).status, 0);
    EXPECT_EQ(jsonOf("quick", "copy")["run"]["after_ns"].GetInt64(), whole["run"]["after_ns"].GetInt64());

    ASSERT_EQ(run({gapline(), "merge", "quick", "slow", "-o", "both"}).status, 0);
    const rapidjson::Document calls = jsonOf("both", "slow");
    EXPECT_FALSE(calls["launch_to_exit"].GetBool());
    EXPECT_LE(calls["run"]["after_ns"].GetInt64(), whole["run"]["after_ns"].GetInt64() - loadingNs);
}

TEST_F(CompareTraces, CountsOfOneProgramAgreeWithAnyTimingAndAnyNumberOfPolls)
{
    const Words timings{"all", "auto", "off"};
    for (const std::string& timing : timings)
        recordAs(timing, "polls", {"--device-timing", timing});
    for (const std::string& before : timings) {
        for (const std::string& after : timings) {
            const Outcome outcome = compare({"--fail-on-counts", before, after});
            EXPECT_EQ(outcome.status, 0) << outcome.err;
            EXPECT_TRUE(has(outcome.out, "Counts in a round are the same.")) << outcome.out;
            EXPECT_FALSE(has(outcome.out, "Fixed:") || has(outcome.out, "New:")) << outcome.out;
        }
    }
}

TEST_F(CompareTraces, AnAddedCallInEachRoundFailsTheGateAndIsNamed)
{
    recordAs("plain", "plain");
    for (const auto& [version, sentence] :
         {std::pair("finishes", "The waits in a round went from 0 to 1, through clFinish"),
          {"uploads", "The bytes uploaded in a round went from 0 B to 256 B, through clEnqueueWriteBuffer"},
          {"creates", "The objects created in a round went from 0 to 1, through clCreateBuffer"}}) {
        recordAs(version, version);
        const Outcome outcome = compare({"--fail-on-counts", "plain", version});
        EXPECT_EQ(outcome.status, 3);
        EXPECT_TRUE(has(outcome.err, sentence)) << outcome.err;
        EXPECT_EQ(compare({"--fail-on-counts", version, "plain"}).status, 0);
        EXPECT_EQ(compare({"plain", version}).status, 0);
    }
}

TEST_F(CompareTraces, MarkdownHasTablesAndLeavesTheUsersTextAsText)
{
    recordAs("plain", "plain");
    recordAs("marked", "<b>*x*|$y$");
    const std::string text = compare({"--markdown", "plain", "marked"}).out;
    EXPECT_TRUE(text.starts_with("### "));
    EXPECT_TRUE(has(text, "| Length | Before | After | Change |\n|---|--:|--:|--:|"));
    EXPECT_TRUE(has(text, R"(\<b\>\*x\*\|\$y\$)")) << text;
    EXPECT_EQ(compare({"--markdown", "--json", "plain", "marked"}).status, 2);
}

} // namespace
} // namespace gapline::test
