// From a program to a patch and a trial, on a real driver with scripted times.

#include "tests/collector/recording_test.h"

#include <rapidjson/document.h>
#include <rapidjson/pointer.h>

namespace gapline::test {
namespace {

constexpr const char* kSumsSource = R"(#define WEIGHT(j) (j + 1)

/* Adds up. */
kernel void sums(global uint* out, global const uint* in, int turns)
{
    const int i = get_global_id(0);
    for (int j = 0; j < turns; ++j)
        out[i] += in[i] * WEIGHT(j); // The slow line.
}
)";

class FasterKernel : public RecordingTest {
protected:
    FasterKernel()
    {
        m_folder.write("sums.cl", kSumsSource);
        useGroupClock();
    }

    /// Whichever rewrite takes this text out of the source makes the kernel four times as fast.
    void makeCostly(const std::string& text) { m_variables["GAPLINE_COSTLY"] = text; }

    Outcome tune(const Words& options, const std::string& mode = "plain")
    {
        return run(
            Words{gapline(), "tune", "--no-lines", "--no-sizes", "--time-limit", "1000", "--allow-side-effects"} +
            options + Words{"--"} + scenario({"sums_from_file", mode}));
    }

    /// Of the scenario "own_kernel".
    void capture(const std::string& body) const
    {
        const std::string source =
            "kernel void k(global float* out, global float* in, global int* index, float scale, int n)\n" + body;
        const Outcome captured =
            run(Words{gapline(), "capture", "--kernel", "k", "-o", "k.capture"} + scenario({"own_kernel", source}));
        ASSERT_EQ(captured.status, 0) << captured.err;
    }

    Outcome tuneCapture(const Words& options) const
    {
        return run(Words{gapline(), "tune", "--json", "--no-lines", "--no-sizes", "--time-limit", "1000", "k.capture"} +
                   options);
    }

    void read(const Outcome& outcome)
    {
        ASSERT_EQ(outcome.status, 0) << outcome.err;
        m_text = outcome.out;
        ASSERT_FALSE(m_json.Parse(m_text.c_str()).HasParseError()) << m_text;
    }

    const rapidjson::Value& valueAt(const char* pointer) const
    {
        const rapidjson::Value* value = rapidjson::Pointer(pointer).Get(m_json);
        if (!value)
            throw std::runtime_error(std::string("there is no ") + pointer + " in " + m_text);
        return *value;
    }
    std::string textAt(const char* pointer) const
    {
        return valueAt(pointer).IsString() ? valueAt(pointer).GetString() : "";
    }

    std::string m_text;
    rapidjson::Document m_json;
};

TEST_F(FasterKernel, ThePatchHasOnlyWhatGainsAndKeepsTheProgramsResult)
{
    const std::string before = run(scenario({"sums_from_file"})).out;
    makeCostly("uint* out");
    read(tune({"--json", "--patch", "fast.diff"}));
    EXPECT_EQ(valueAt("/best/rewrites").Size(), 1U) << m_text;
    EXPECT_EQ(textAt("/best/rewrites/0"), "restrict");
    EXPECT_EQ(4 * valueAt("/best/ns").GetInt64(), valueAt("/baseline/ns").GetInt64());
    EXPECT_EQ(textAt("/best/condition"), "out and in never overlap");
    EXPECT_EQ(textAt("/best/patch"), readFile(m_folder / "fast.diff"));
    EXPECT_EQ(textAt("/rewrites/0/name"), "restrict");
    EXPECT_TRUE(valueAt("/rewrites/0/same_output").GetBool());
    EXPECT_FALSE(valueAt("/rewrites/1/faster").GetBool());

    ASSERT_EQ(run({"patch", "-p1", "-i", "fast.diff"}).status, 0);
    std::string expected = kSumsSource;
    expected.insert(expected.find("in, int"), "restrict ").insert(expected.find("out,"), "restrict ");
    EXPECT_EQ(readFile(m_folder / "sums.cl"), expected);
    EXPECT_EQ(run(scenario({"sums_from_file"})).out, before);
    EXPECT_TRUE(has(tune({"--patch", "fast.diff"}).err, "fast.diff")) << "an existing patch needs --force";
}

TEST_F(FasterKernel, AWarningOfTheCapturedKernelIsNotBlamedOnARewrite)
{
    m_folder.write("sums.cl", std::string("#warning old\n") + kSumsSource);
    makeCostly("uint* out");
    m_variables["GAPLINE_CACHED"] = "1";
    read(tune({"--json"}));
    EXPECT_EQ(textAt("/best/rewrites/0"), "restrict");
}

TEST_F(FasterKernel, AnOverlapInTheLastLaunchAloneRulesRestrictOut)
{
    makeCostly("uint* out");
    const Outcome tuned = tune({"--patch", "fast.diff"}, "overlap");
    EXPECT_TRUE(has(tuned.out, "restrict is not offered: out and in overlapped in a launch")) << tuned.out;
    EXPECT_FALSE(has(tuned.out, "sum-in-register  "));
    EXPECT_TRUE(has(tuned.out, "fast.diff was not written"));
    EXPECT_FALSE(std::filesystem::exists(m_folder / "fast.diff"));
}

TEST_F(FasterKernel, CodeThatAnotherBuildSharesIsLeftAlone)
{
    makeCostly("uint* out");
    read(tune({"--json"}, "twice"));
    EXPECT_TRUE(valueAt("/best/rewrites").Empty()) << m_text;
    EXPECT_EQ(textAt("/refused_rewrites/0/name"), "restrict");
    EXPECT_TRUE(has(textAt("/refused_rewrites/0/reason"), "builds that code again"));
}

TEST_F(FasterKernel, APatchForConstantsIsRightForOtherValues)
{
    const std::string before = run(scenario({"sums_from_file", "change"})).out;
    makeCostly("kernel void sums(global uint* out, global const uint* in, int turns)\n{\n    const");
    // The word restrict would take that text out too.
    const Outcome tuned = tune({"--patch", "fast.diff"}, "overlap");
    EXPECT_TRUE(has(tuned.out, "4.00 times as fast, with the same output")) << tuned.out;
    EXPECT_TRUE(has(tuned.out, "constants   turns was 500 in every launch"));
    EXPECT_TRUE(has(tuned.out, "Apply it with: patch -p1 < fast.diff"));
    ASSERT_EQ(run({"patch", "-p1", "-i", "fast.diff"}).status, 0);
    EXPECT_EQ(run(scenario({"sums_from_file", "change"})).out, before);
}

TEST_F(FasterKernel, AChangeOfRoundingIsListedApartUnlessItIsAllowed)
{
    capture("{ if (get_global_id(0) < 1000) out[get_global_id(0)] = in[get_global_id(0)] / 0.7; }");
    makeCostly("0.7;");
    read(tuneCapture({}));
    EXPECT_TRUE(valueAt("/best/rewrites").Empty()) << m_text;
    EXPECT_EQ(textAt("/rewrites/0/name"), "single-precision");
    EXPECT_TRUE(valueAt("/rewrites/0/changes_rounding").GetBool());
    EXPECT_GT(valueAt("/rewrites/0/max_error").GetDouble(), 0);
    EXPECT_LT(valueAt("/rewrites/0/max_error").GetDouble(), 2e-7);

    read(tuneCapture({"--allow-rounding", "--patch", "fast.diff"}));
    EXPECT_EQ(textAt("/best/rewrites/0"), "single-precision");
    EXPECT_EQ(textAt("/best/captured_file"), "k.captured.cl");
    ASSERT_EQ(run({"patch", "-p1", "-i", "fast.diff"}).status, 0);
    EXPECT_TRUE(has(readFile(m_folder / "k.captured.cl"), "/ 0.7f;"));
}

TEST_F(FasterKernel, NoChangeOfRoundingIsInThePatchIfAFloatArgumentChanges)
{
    capture("{ if (get_global_id(0) == 0) out[0] = 1.0 + scale - 1.0; /* OTHER_SCALE */ }");
    makeCostly("1.0;");
    read(tuneCapture({"--allow-rounding"}));
    EXPECT_EQ(textAt("/rewrites/0/name"), "single-precision") << m_text;
    EXPECT_TRUE(valueAt("/best/rewrites").Empty());
}

TEST_F(FasterKernel, ATrialRunsTheRewrittenKernelInTheProgram)
{
    SKIP_WITHOUT_TIMES();
    makeCostly("uint* out");
    read(run(Words{gapline(), "try", "--json", "--allow-side-effects", "--rule", "work-size", "--runs", "1", "--"} +
             scenario({"sums_from_file", "change"})));
    EXPECT_EQ(textAt("/trials/0/fix"), "Rewrite sums") << m_text;
    EXPECT_EQ(textAt("/trials/0/results"), "same");
    EXPECT_EQ(valueAt("/trials/0/applied").GetInt(), 100);
    EXPECT_EQ(textAt("/trials/0/safe_if"), "out and in never overlap");
    EXPECT_TRUE(has(textAt("/trials/0/reason"), "one more build"));
}

} // namespace
} // namespace gapline::test
