// From a program to its kernel's lines: the choice of the launch, and what the capture keeps.

#include "collector/lab/kernel/capture_file.h"
#include "tests/collector/recording_test.h"

namespace gapline::test {
namespace {

constexpr const char* kSpinSource = R"(#include "step.h"
kernel void spin(global uint* out, global uint* in, int turns, int first)
{
    uint x = in[get_global_id(0)] + first;
    for (int i = 0; i < turns; ++i)
        x = next(x);
    out[get_global_id(0)] = x;
}
)";

class TuneProgram : public RecordingTest {
protected:
    TuneProgram() { m_folder.write("spin.cl", kSpinSource); }

    Outcome tune(const Words& options, const Words& program) const
    {
        return run(Words{gapline(), "tune", "--time-limit", "0.01", "--allow-side-effects"} + options + Words{"--"} +
                   program);
    }
    CapturedLaunch launch() const { return CaptureFile(m_folder / "k.capture").launch(); }
};

TEST_F(TuneProgram, TheLaunchThatHoldsTheTimeGetsTheLinesOfTheUsersFiles)
{
    SKIP_WITHOUT_TIMES();
    const Outcome tuned = tune({"--capture", "k.capture"}, scenario({"uneven_launches"}));
    ASSERT_EQ(tuned.status, 0) << tuned.err;
    EXPECT_TRUE(tuned.out.starts_with("Replayed launch 3 of spin")) << tuned.out;
    EXPECT_TRUE(has(tuned.out, "/spin.cl\n"));
    EXPECT_TRUE(has(tuned.out, " 6          x = next(x);"));
    // That header was deleted after the build.
    EXPECT_TRUE(has(tuned.out, " 3      return x * x + 7;"));

    const RunFacts facts = launch().facts.value();
    EXPECT_EQ(facts.launches, 4U);
    EXPECT_EQ(facts.varying, std::vector<uint32_t>{2});
    EXPECT_EQ(facts.overlaps, (std::vector<RunFacts::Overlap>{{0, 1}}));
    EXPECT_TRUE(facts.hasOneGroupSize);

    ASSERT_EQ(run({gapline(), "export", "--format", "source", "k.capture", "-o", "back.cl"}).status, 0);
    EXPECT_EQ(readFile(m_folder / "back.cl"), std::string("#define MADE_UP 1\n\n") + kSpinSource);
    EXPECT_TRUE(has(readFile(m_folder / ("back.cl.headers" + launch().headers.at(0).path)), "x * x + 7"));
    const Outcome edited = run(
        {gapline(), "tune", "--no-lines", "--no-rewrites", "--time-limit", "0.01", "--source", "back.cl", "k.capture"});
    EXPECT_TRUE(has(edited.out, "had other values of turns")) << edited.err;
}

TEST_F(TuneProgram, ASourceThatIsHiddenByALibrarysCacheIsRecovered)
{
    const Words program = scenario({"uneven_launches", "cached"});
    ASSERT_EQ(run(program).status, 0);
    ASSERT_EQ(run(Words{gapline(), "capture", "--kernel", "spin", "-o", "k.capture"} + program).status, 0);
    EXPECT_TRUE(has(run({gapline(), "export", "--format", "source", "k.capture", "-o", "-"}).err, "has no source"));
    EXPECT_TRUE(has(run({gapline(), "tune", "--time-limit", "0.01", "k.capture"}).out,
                    "Its lines were not measured: it has no source"));

    if (has(run(Words{gapline(), "tune", "--", "true"}).err, "without a sandbox"))
        GTEST_SKIP() << "this system allows no sandbox";
    ASSERT_EQ(tune({"--no-lines", "--no-rewrites", "--force", "--capture", "k.capture"}, program).status, 0);
    EXPECT_TRUE(has(launch().program.source, "kernel void spin"));
}

TEST_F(TuneProgram, TheTraceIsKeptWithTheKernelsOwnLines)
{
    SKIP_WITHOUT_TIMES();
    const Outcome tuned = tune({"-o", "t.gapline"}, scenario({"uneven_launches"}));
    ASSERT_EQ(tuned.status, 0) << tuned.err;
    const std::string trace = m_folder / "t.gapline";
    EXPECT_EQ(queryFile(trace, "SELECT kernel, launch, duration_ns > 0 FROM tuned_kernels"), "spin|3|1");
    EXPECT_EQ(queryFile(trace, "SELECT trim(text), executions > 0 FROM tuned_lines WHERE line = 6"), "x = next(x);|1");
    EXPECT_EQ(run({gapline(), "report", "t.gapline"}).status, 0);
    EXPECT_TRUE(has(tune({"-o", "t.gapline"}, {"true"}).err, "t.gapline"));
}

TEST_F(TuneProgram, WhatCannotBeTunedIsExplained)
{
    EXPECT_TRUE(has(tune({"--kernel", "spun"}, scenario({"uneven_launches"})).err, "It launched: spin"));
    EXPECT_TRUE(has(tune({}, {"true"}).err, "nothing to tune"));
    EXPECT_EQ(tune({}, {"./nothing"}).status, 127);
    EXPECT_EQ(run({gapline(), "tune"}).status, 2);
    EXPECT_EQ(run({gapline(), "tune", "k.capture", "--", "true"}).status, 2);
}

} // namespace
} // namespace gapline::test
