// Recording one part of a run.

#include "tests/collector/recording_test.h"

namespace gapline::test {
namespace {

class Capture : public RecordingTest {
protected:
    int64_t pauseCount(const char* condition) const
    {
        try {
            return number(fmt::format("SELECT count(*) FROM pauses WHERE {}", condition));
        } catch (const std::exception&) {
            return 0;
        }
    }

    /// Has the `stepped` scenario do its next step.
    void step(const Child& child, int number) const
    {
        m_folder.write(fmt::format("go{}", number), "");
        ASSERT_TRUE(eventually([&] { return has(child.out(), fmt::format("done {}", number)); }));
    }
};

TEST_F(Capture, PauseAndResumeKeepOnlyWhatLiesBetweenAndEarlierObjectsKeepTheirNames)
{
    if (isEmulated())
        GTEST_SKIP() << "under an emulator, /proc names the emulator";
    SKIP_WITHOUT_TIMES();
    Child child(recording(scenario({"stepped"}), {"--paused"}), m_folder.path(), m_variables);
    const std::string pid = std::to_string(child.pid());
    step(child, 1);
    ASSERT_EQ(run({gapline(), "resume", pid}).status, 0);
    ASSERT_TRUE(eventually([&] { return pauseCount("end_ns IS NOT NULL") == 1; }));
    step(child, 2);
    ASSERT_EQ(run({gapline(), "pause", pid}).status, 0);
    ASSERT_TRUE(eventually([&] { return pauseCount("1") == 2; }));
    step(child, 3);
    const Outcome outcome = child.finish();
    EXPECT_TRUE(has(outcome.out, "sum 60"));
    EXPECT_EQ(query("SELECT name, count(*), count(start_ns) FROM device_commands GROUP BY 1"),
              "READ_BUFFER|1|1\nincrement|20|20");
    EXPECT_EQ(query("SELECT DISTINCT o.bytes FROM commands c JOIN arguments a ON a.id = arguments_id JOIN objects o ON "
                    "o.id = a.object_id"),
              "256");
    EXPECT_EQ(query("SELECT text FROM phases JOIN names n ON n.id = name_id"), "step 2");
    EXPECT_EQ(callsOf("clBuildProgram"), 0);
    expectWhole();
}

TEST_F(Capture, ADelayEndsByItselfAndADurationEndsTheRecordingButNotTheProgram)
{
    Child delayed(recording(scenario({"stepped"}), {"--delay", "0.2", "--duration", "0.1"}), m_folder.path(),
                  m_variables);
    ASSERT_TRUE(eventually([&] { return pauseCount("1") == 2; }));
    for (const int number : {1, 2, 3})
        step(delayed, number);
    EXPECT_TRUE(has(delayed.finish().out, "sum 60"));
    EXPECT_EQ(number("SELECT count(*) FROM device_commands"), 0);
    EXPECT_EQ(query("SELECT min(end_ns) - min(start_ns) >= 2e8, max(start_ns) - min(start_ns) >= 3e8 FROM pauses"),
              "1|1");
}

TEST_F(Capture, PauseLeavesOtherProcessesAlone)
{
    const Outcome outcome = run({gapline(), "pause", std::to_string(getpid())});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_TRUE(has(outcome.err, "is not a running gapline record"));
}

} // namespace
} // namespace gapline::test
