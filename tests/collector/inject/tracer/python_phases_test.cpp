// The module gapline.py, in a PyOpenCL program.

#include "tests/collector/recording_test.h"

namespace gapline::test {
namespace {

class PythonPhases : public RecordingTest {
protected:
    static Words script()
    {
        const char* chosen = getenv("GAPLINE_TEST_PYTHON");
        return {chosen ? chosen : "/usr/bin/python3", source("targets/python_phases.py"),
                source("../resources/python")};
    }
};

TEST_F(PythonPhases, EachHoldsItsOwnCallsAndTheProgramRunsTheSameUntraced)
{
    recordSameAsBare(script());
    EXPECT_EQ(m_traced.out, "42 twice True [1, 2]\nresult\na phase needs a name\n");
    // For each phase, the calls of clFlush before its start and before its end.
    EXPECT_EQ(query("WITH marks AS (SELECT start_ns FROM api_calls WHERE name = 'clFlush') "
                    "SELECT text, (SELECT count(*) FROM marks WHERE marks.start_ns < p.start_ns), "
                    "(SELECT count(*) FROM marks WHERE marks.start_ns < p.start_ns + p.duration_ns) "
                    "FROM phases p LEFT JOIN names ON names.id = name_id ORDER BY p.id"),
              "outer|0|2\nfunction|0|1\ngenerator|1|2\nraises|2|3\nfirst task|3|5\nsecond task|4|6\n"
              "shared|6|8\nshared|7|9\ngröße\\x00\\udc80 步|9|10\n|10|11\nforks|10|11\nnever ends|11|0");

    const Outcome report = run({gapline(), "report", "--phase", "never ends", trace()});
    EXPECT_EQ(report.status, 0) << report.err;
}

TEST_F(PythonPhases, NoneIsRecordedInAPause)
{
    const Outcome traced = record(script(), {"--paused"});
    EXPECT_EQ(traced.out, run(script()).out) << traced.err;
    EXPECT_EQ(query("SELECT count(*) FROM phases"), "0");
}

} // namespace
} // namespace gapline::test
