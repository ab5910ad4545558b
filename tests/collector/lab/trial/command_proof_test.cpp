// gapline compare --commands, on real programs. One pair of runs proves no gain, so these are about results.

#include "tests/collector/lab/proof_test.h"

#include "collector/lab/engine/program_runner.h"
#include "model/base/text.h"

namespace gapline::test {
namespace {

class Commands : public ProofTest {
protected:
    void SetUp() override { SKIP_WITHOUT_SANDBOX(); }

    static std::string edited(const std::string& how) { return joinShellWords(scenario({"edited", how})); }
};

TEST_F(Commands, AnEditThatReadsLessIsTimedInItsLoopAndShownByKernel)
{
    compare(edited("plain"), edited("fewer-reads"), {"--fail-over", "10", "--fail-on-counts"});
    EXPECT_EQ(m_traced.status, 0) << m_traced.err;
    EXPECT_EQ(at("/outcome"), "\"inconclusive\"");
    EXPECT_EQ(at("/results"), "\"same\"");
    EXPECT_TRUE(has(at("/left_out"), "20 reads"));
    EXPECT_EQ(at("/runs"), "1");
    EXPECT_GT(std::stoll(at("/whole_ns")), std::stoll(at("/loop_ns")));
    EXPECT_EQ(at("/low_ns"), "null");
    EXPECT_EQ(at("/pairs/0/before_ns"), at("/part_ns"));
    EXPECT_EQ(at("/changes/kernels/0/name"), "\"increment\"");
    EXPECT_FALSE(has(at("/changes/warnings"), "commands differ"));
    EXPECT_EQ(m_folder.listing(), "");
    expectNothingLeft();
}

TEST_F(Commands, OtherResultsOfEachKindFailTheGate)
{
    const std::string plain = edited("plain");
    for (const auto& [after, cause] :
         {std::pair(edited("error"), "clEnqueueNDRangeKernel returned CL_INVALID_WORK_DIMENSION in 20"),
          {edited("unchecked"), "clCreateBuffer returned CL_INVALID_BUFFER_SIZE"},
          {plain + "; echo more", "line 1 of the output"},
          {plain + "; touch extra", "extra"},
          {plain + "; exit 2", "exit status is 2"}}) {
        compare(plain, after, {"--fail-over", "1000"});
        EXPECT_EQ(m_traced.status, 3) << after;
        EXPECT_EQ(at("/outcome"), "\"changes results\"");
        EXPECT_TRUE(has(at("/reason"), cause));
    }
    compare(plain, "kill -SEGV $$", {"--fail-over", "1000"});
    EXPECT_EQ(m_traced.status, 3);
    EXPECT_EQ(at("/outcome"), "\"failed\"");
}

TEST_F(Commands, AnEditThatSkipsARoundIsNotTheSame)
{
    compare(edited("plain"), edited("short"));
    EXPECT_EQ(at("/results"), "\"unknown\"");
    EXPECT_TRUE(has(at("/reason"), "cannot be matched"));
}

TEST_F(Commands, TheReadsOfAnUntracedChildAreNotCalledTheSame)
{
    const auto withChild = [](const std::string& how) {
        return fmt::format("{}; env -u LD_PRELOAD -u OPENCL_LAYERS {} > /dev/null", edited("plain"), edited(how));
    };
    compare(withChild("plain"), withChild("short"));
    EXPECT_EQ(at("/results"), "\"unknown\"");
    EXPECT_TRUE(has(at("/reason"), "where Gapline cannot see it"));
}

TEST_F(Commands, ReadsInFlightAreKeptOnlyUpToALimit)
{
    for (const auto& [places, results] : {std::pair("same", "\"unknown\""), {"apart", "\"same\""}}) {
        const std::string command = joinShellWords(scenario({"reads_ahead", places}));
        compare(command, command);
        EXPECT_EQ(at("/results"), results) << at("/reason");
    }
}

TEST_F(Commands, EachSideMayHaveItsOwnOutputFileAndGetsTheSameInput)
{
    m_prefix = {"sh", "-c", "echo input | \"$@\"", "sh"};
    compare("tee old.txt", "echo input | tee new.txt");
    EXPECT_EQ(at("/results"), "\"same\"") << m_traced.err;
    EXPECT_EQ(at("/changes"), "null");
}

TEST_F(Commands, LinesAreThoseOfABinaryThatTheCommandHasJustBuilt)
{
    m_folder.write("program", "stale");
    const std::string build = joinShellWords({"install", built("scenarios"), "program"});
    compare(build + " && ./program rebuilds same", edited("plain"));
    EXPECT_TRUE(has(at("/changes"), "remedy_scenarios.cpp")) << m_traced.out;
}

TEST_F(Commands, TwoCommandsThatFailAlikeProveNothing)
{
    compare("cat absent", "cat absent");
    EXPECT_EQ(at("/results"), "\"unknown\"");
    compare("cat absent", "cat absent", {"--fail-over", "10"});
    EXPECT_EQ(m_traced.status, 1);
    EXPECT_TRUE(has(m_traced.err, "absent"));
    compare("echo 7; exit 9", "echo 7; exit 9");
    EXPECT_EQ(at("/results"), "\"same\"");
}

TEST_F(Commands, ALoopThatRunsForAFixedTimeIsNotTimedByItsCommands)
{
    RunOutcome run{.board = std::make_unique<TrialBoard>()};
    run.results.commandCount = 1010;
    run.board->loops[0].startNs = 5;
    run.keepLoopsIfNear(1000);
    EXPECT_EQ(run.board->loops[0].startNs, 5);
    run.keepLoopsIfNear(400);
    EXPECT_EQ(run.board->loops[0].startNs, 0);
}

TEST_F(Commands, SaysWhyItCannotStart)
{
    for (const auto& [before, after, cause] : {std::tuple("absent", "absent", "OLD exited with status 127"),
                                               {"true", "./absent", "NEW exited with status 127"},
                                               {"/dev/null", "true", "OLD exited with status 126"}}) {
        compare(before, after);
        EXPECT_EQ(m_traced.status, 1);
        EXPECT_TRUE(has(m_traced.err, cause));
        EXPECT_TRUE(has(m_traced.err, "a command was not found, or cannot be executed"));
        EXPECT_FALSE(has(m_traced.err, "sandbox"));
    }
    EXPECT_EQ(run({gapline(), "compare", "--runs", "3", "a", "b"}).status, 2);
}

} // namespace
} // namespace gapline::test
