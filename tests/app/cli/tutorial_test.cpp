// The tutorial's two programs get the first answers that it shows, and their fixed forms do not.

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
