// Tracing never holds up a call that would not have blocked, and never keeps an object that the program waits to lose.

#include "tests/collector/recording_test.h"

namespace gapline::test {
namespace {

using Harm = RecordingTest;

TEST_F(Harm, NoThreadOfTheProgramAsksAboutACommandThatIsNotOver)
{
    useFakeDriver("rusticl slow");
    recordSameAsBare(scenario({"beside_a_kernel"}));
    EXPECT_EQ(m_traced.out, "0\n");
    EXPECT_EQ(number("SELECT count(*) FROM threads"), 1);
    expectWhole();
}

TEST_F(Harm, ACallbackMayAwaitAnEnqueue)
{
    recordSameAsBare(scenario({"callback_awaits_enqueue"}));
    EXPECT_EQ(m_traced.out, "in time 1\n");
}

TEST_F(Harm, ADestructorComesWithoutAWait)
{
    recordSameAsBare(scenario({"destructor_wait"}));
    EXPECT_EQ(m_traced.out, "in time 1\n");

    useFakeDriver("rusticl");
    recordSameAsBare(scenario({"destructor_wait"}));
    EXPECT_EQ(m_traced.out, "in time 1\n");
    EXPECT_EQ(callsOf("clRetainKernel"), 1);
    expectWhole();
}

TEST_F(Harm, NoGuardPageAwaitsAKernelThatReadsPastItsBuffer)
{
    useFakeDriver();
    recordSameAsBare(scenario({"new_guard_pages"}));
    EXPECT_EQ(m_traced.out, "0\n");
}

TEST_F(Harm, ABuildThatGoesOnIsNotAskedForItsLog)
{
    useFakeDriver("slow-build");
    recordSameAsBare(scenario({"build_with_callback"}));
    EXPECT_EQ(number("SELECT count(*) FROM builds"), 2);
}

TEST_F(Harm, AWaitReadsAllThatItCoversThroughMarkersAndBarriers)
{
    SKIP_WITHOUT_OUT_OF_ORDER();
    EXPECT_EQ(record(scenario({"chain_and_die"})).status, 137);
    EXPECT_EQ(query("SELECT state, count(*) FROM device_commands GROUP BY 1"), "finished|6");
}

TEST_F(Harm, ALimitOnAddressSpaceIsRespectedAndNamed)
{
    if (sizeof(GAPLINE_SANITIZE) > 1 || isEmulated())
        GTEST_SKIP() << "sanitizers and emulators cannot live with such a limit";
    useFakeDriver();
    const auto limited = [&](const char* script) {
        return record({"sh", "-c", std::string("ulimit -v 100000; ") + script, built("linked")}, {"--force"});
    };
    EXPECT_EQ(limited("exec \"$0\"").status, 0);
    expectWhole();
    EXPECT_TRUE(has(limited("\"$0\"; exit 1").err, "limited to 97.7 MiB (ulimit -v)"));
}

} // namespace
} // namespace gapline::test
