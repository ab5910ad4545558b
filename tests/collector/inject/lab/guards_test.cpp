#include "tests/collector/recording_test.h"

#include "model/base/strings.h"

namespace gapline::test {
namespace {

class Guards : public RecordingTest {
protected:
    /// Expects the scenario to print the same with these remedies at every site, and returns how often they acted.
    int64_t appliedIn(const std::string& name, const std::string& remedies)
    {
        if (m_bare.status < 0)
            m_bare = run(scenario({name}));
        EXPECT_EQ(m_bare.status, 0) << m_bare.err;
        const Outcome changed = run(Words{gapline(), "try", "--everywhere", remedies} + scenario({name}));
        EXPECT_EQ(changed.status, 0) << changed.err;
        EXPECT_EQ(changed.out, m_bare.out) << remedies;
        return parseInteger(before(after(changed.err, "applied to "), " ")).value_or(-1);
    }

    /// Without add-flush, which acts on every command, and so would meet any bound on the count by itself.
    static constexpr const char* kAll =
        "drop-wait,keep-program,keep-kernel,cache-builds,pool-buffers,skip-upload,stage-write,optimise-builds,"
        "fill-upload,borrow-queue";
    Outcome m_bare;
};

TEST_F(Guards, AWaitStaysWhereTheHostOrAnotherQueueReliesOnIt)
{
    EXPECT_GE(appliedIn("guard_waits", "drop-wait"), 20);
    EXPECT_GE(appliedIn("guard_waits", kAll), 20);
}

TEST_F(Guards, AFlushFollowsEachCommandThatDoesNotBlock)
{
    EXPECT_EQ(appliedIn("guard_waits", "add-flush"), 30);

    useFakeDriver("lazy instant");
    const Words program = scenario({"never_flushes"});
    EXPECT_EQ(run(Words{gapline(), "try", "--everywhere", "drop-wait"} + program).out, "complete 0\n");
    EXPECT_EQ(run(Words{gapline(), "try", "--everywhere", "add-flush"} + program).out, "complete 1\n");
}

TEST_F(Guards, ABufferIsReusedOnlyWhenNothingCanTell)
{
    EXPECT_GE(appliedIn("guard_buffers", "pool-buffers"), 9);
    EXPECT_GE(appliedIn("guard_buffers", kAll), 9);
}

TEST_F(Guards, KeptProgramsAndKernelsLookNew)
{
    EXPECT_EQ(appliedIn("guard_programs", "keep-program"), 5);
    EXPECT_EQ(appliedIn("guard_programs", "keep-kernel"), 6);
    EXPECT_EQ(appliedIn("guard_programs", "cache-builds"), 3);
}

TEST_F(Guards, AProgramThatIsOptimisedStillHasItsOwnOptions)
{
    EXPECT_EQ(appliedIn("guard_options", "optimise-builds"), 3);
    EXPECT_GE(appliedIn("guard_options", kAll), 3);
}

TEST_F(Guards, AWriteDeliversTheBytesThatItWouldHave)
{
    EXPECT_EQ(appliedIn("guard_uploads", "skip-upload"), 4);
    EXPECT_GE(appliedIn("guard_uploads", "stage-write"), 11);
    EXPECT_GE(appliedIn("guard_uploads", kAll), 11);
}

TEST_F(Guards, OnlyDataThatIsOneValueThroughoutBecomesAFill)
{
    EXPECT_EQ(appliedIn("plain_uploads", "fill-upload"), 5);
    EXPECT_GE(appliedIn("plain_uploads", kAll), 5);
}

TEST_F(Guards, AQueueWhoseReleasesAreLeftOutIsStillFlushedForAPoll)
{
    EXPECT_GE(appliedIn("queue_by_value", "borrow-queue"), 9);

    useFakeDriver("lazy instant");
    const Words changed{"timeout", "60", gapline(), "try", "--everywhere", "borrow-queue"};
    EXPECT_EQ(run(changed + scenario({"queue_by_value"})).status, 0);
}

} // namespace
} // namespace gapline::test
