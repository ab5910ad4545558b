// The tutorial's programs get the answers that it shows, and their fixes work.

#include "model/profile/profile.h"
#include "model/store/trace_loader.h"
#include "tests/collector/recording_test.h"

namespace gapline::test {
namespace {

class Tutorial : public RecordingTest {
protected:
    void profile(const Words& command) const
    {
        ASSERT_EQ(run(Words{gapline(), "profile", "--force", "-o", trace(), "--"} + command).status, 0);
    }

    /// The place of the rule's finding, or an empty string if there is none.
    static std::string placeOf(const std::string& rule, const std::string& path)
    {
        const Profile found(loadTrace(path));
        const auto finding = std::ranges::find(found.findings, rule, &Finding::rule);
        return finding != found.findings.end() ? found.trace.sites[finding->site].shortPlace : "";
    }
};

TEST_F(Tutorial, HeatUploadsTheSameDataInEachStep)
{
    // Whether the uploads are worth a finding depends on their times, so that is asked of a saved run.
    EXPECT_EQ(placeOf("repeated-upload", source("fixtures/format-2-python.gapline")), "heat.py:37");

    if (run({"/usr/bin/python3", "-c", "import pyopencl"}).status != 0)
        GTEST_SKIP() << "Debian's python3-pyopencl is not installed";
    const Words heat{"/usr/bin/python3", source("../docs/tutorial/heat.py")};
    const std::string uploads =
        "SELECT count(*) FROM api_calls WHERE name = 'clEnqueueWriteBuffer' AND site LIKE '%/heat.py:37'";
    profile(heat);
    EXPECT_EQ(number(uploads), 200);
    profile(heat + Words{"fixed"});
    EXPECT_EQ(number(uploads), 1);
    EXPECT_EQ(placeOf("repeated-upload", trace()), "");

    // By now PyOpenCL loads the program from its cache of binaries.
    EXPECT_TRUE(has(run(Words{gapline(), "try", "--everywhere", "skip-upload", "--"} + heat).err, "applied to 199 "));
}

TEST_F(Tutorial, BlurGetsItsSlowLineAndAPatchThatKeepsItsResult)
{
    if (run({"/usr/bin/python3", "-c", "import pyopencl"}).status != 0)
        GTEST_SKIP() << "Debian's python3-pyopencl is not installed";

    // A small image has the same pattern of accesses.
    std::string script = readFile(source("../docs/tutorial/blur.py"));
    const std::string side = "SIDE = 2048";
    script.replace(script.find(side), side.size(), "SIDE = 256");
    const Words blur{"/usr/bin/python3", m_folder.write("blur.py", script)};
    const Outcome before = run(blur);
    ASSERT_EQ(before.status, 0) << before.err;
    ASSERT_EQ(run(Words{gapline(), "capture", "--kernel", "blur", "-o", "blur.capture", "--"} + blur).status, 0);

    // The scripted clock is only for the tuner: it cannot find a loader that Python has opened privately.
    useGroupClock();
    m_variables["GAPLINE_COSTLY"] = "row = get_global_id(0)";
    const Outcome tuned =
        run({gapline(), "tune", "--no-sizes", "--time-limit", "1000", "--patch", "fast.diff", "blur.capture"});
    m_variables.erase("LD_PRELOAD");
    EXPECT_TRUE(has(tuned.out, "uncoalesced at blur.py:14")) << tuned.out << tuned.err;
    EXPECT_TRUE(has(tuned.out, "swap-dimensions   neighbouring work-items"));

    ASSERT_EQ(run({"patch", "-p1", "-i", "fast.diff"}).status, 0);
    EXPECT_NE(readFile(m_folder / "blur.py"), script);
    EXPECT_EQ(run(blur).out, before.out);
}

TEST_F(Tutorial, BrightenRunsInGroupsOfOne)
{
    EXPECT_EQ(run({built("brighten")}).out, "brightness 50\n");

    useFakeDriver("millisecond");
    profile({built("brighten")});
    EXPECT_TRUE(has(placeOf("work-size", trace()), "brighten.c:"));
    profile({built("brighten"), "fixed"});
    EXPECT_EQ(placeOf("work-size", trace()), "");
}

} // namespace
} // namespace gapline::test
