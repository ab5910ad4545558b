// What counts as the same results.

#include "collector/lab/engine/expected_results.h"
#include "collector/lab/engine/result_reader.h"
#include "tests/support/expectations.h"

#include <random>

namespace gapline::test {
namespace {

using Texts = std::vector<std::string>;

RunResults reading(const std::vector<TrialBoard::Read>& reads, uint64_t launchCount = 1)
{
    RunResults run;
    run.commandCount = run.launchCount = launchCount;
    run.files.emplace();
    run.reads = DeviceReads{.count = reads.size(), .last = reads};
    for (const TrialBoard::Read& read : reads) {
        run.reads->bytes += read.bytes;
        run.reads->hash += read.hash;
    }
    return run;
}

RunResults writing(const std::string& text, const char* file = nullptr)
{
    RunResults run = reading({{4, 1}});
    Content content = Content::of(text);
    content.name = file ? file : "";
    (file ? (*run.files)[file] : run.output) = content;
    return run;
}

Agreement::Level levelOfRun(const std::vector<RunResults>& baseline, const RunResults& run)
{
    ExpectedResults expected;
    for (const RunResults& each : baseline)
        expected.add(each);
    return expected.compare(run).level;
}

Agreement::Level levelOfText(const Texts& baseline, const std::string& text, const char* file = nullptr)
{
    std::vector<RunResults> runs;
    for (const std::string& each : baseline)
        runs.push_back(writing(each, file));
    return levelOfRun(runs, writing(text, file));
}

TEST(Results, ATimeIsLeftOutAndTheRestOfItsLineIsNot)
{
    const Texts baseline{"sum 7 in  12.5 ms\n", "sum 7 in 113.0 ms\n"};
    EXPECT_EQ(levelOfText(baseline, "sum 7 in 800 us\n"), Agreement::Same);
    EXPECT_EQ(levelOfText(baseline, "sum 8 in 12.5 ms\n"), Agreement::Differs);
    EXPECT_EQ(levelOfText(baseline, "sum -7 in 12.5 ms\n"), Agreement::Differs);
    EXPECT_EQ(levelOfText(baseline, "sum nan in 12.5 ms\n"), Agreement::Differs);
    EXPECT_EQ(levelOfText(baseline, ""), Agreement::Differs);
    EXPECT_EQ(levelOfText({"41\n0.25\n", "41\n0.27\n"}, "42\n0.1\n"), Agreement::Differs) << "both are bare numbers";
}

TEST(Results, ATimeThatNeverVariedIsOnlyADoubt)
{
    EXPECT_EQ(levelOfText({"loop_ms 400\n", "loop_ms 400\n"}, "loop_ms 200\n"), Agreement::Doubtful);
    EXPECT_EQ(levelOfText({"9.5 GB/s\n", "9.5 GB/s\n"}, "19 GB/s\n"), Agreement::Doubtful);
    EXPECT_EQ(levelOfText({"count 400\n", "count 400\n"}, "count 200\n"), Agreement::Differs);
    EXPECT_EQ(levelOfText({"took 1.1 s, 6 fps\n", "took 1.1 s, 6 fps\n"}, "took 5 ms, 90 fps\n"), Agreement::Same);
    EXPECT_EQ(levelOfText({"t 2 s, took 1 s\n", "t 2 s, took 1 s\n"}, "t 3 s, took 2 s\n"), Agreement::Doubtful);
}

TEST(Results, RoundingNoiseDoesNotExcuseAnotherValue)
{
    const Texts baseline{"energy 1.0000012\n", "energy 1.0000015\n"};
    EXPECT_EQ(levelOfText(baseline, "energy 1.0000009\n"), Agreement::Same);
    EXPECT_EQ(levelOfText(baseline, "energy 1.7\n"), Agreement::Doubtful);
}

TEST(Results, AValueThatVariesMayNotMoveFarFromItsRange)
{
    const Texts baseline{"accuracy 0.91\n", "accuracy 0.93\n", "accuracy 0.92\n"};
    EXPECT_EQ(levelOfText(baseline, "accuracy 0.88\n"), Agreement::Same);
    EXPECT_EQ(levelOfText(baseline, "accuracy 0.10\n"), Agreement::Doubtful);
    EXPECT_EQ(levelOfText({"r 9.5\nr 1.0e-6\n", "r 9.9\nr 1.1e-6\n"}, "r 9.7\nr 0.01\n"), Agreement::Doubtful);
    EXPECT_EQ(levelOfText({"r 9.5\nr 5.001\n", "r 9.9\nr 5.002\n"}, "r 9.7\nr 5.2\n"), Agreement::Same)
        << "the other line shows how far this column varies";
}

TEST(Results, ARateOrASpeedMayBeAResult)
{
    const auto levelOf = [](const std::string& label, const std::string& unit) {
        const auto line = [&](const char* number) { return label + number + unit + "\n"; };
        return levelOfText({line("0.020"), line("0.021")}, line("0.45"));
    };
    EXPECT_EQ(levelOf("error rate: ", ""), Agreement::Doubtful);
    EXPECT_EQ(levelOf("max speed ", " m/s"), Agreement::Doubtful);
    EXPECT_EQ(levelOf("rate: ", " GB/s"), Agreement::Same);
}

TEST(Results, ATimeMayHaveItsLabelOnTheLineBefore)
{
    const Texts baseline{"GPU Time in seconds:\n1.470\nSum:\n7.01\n", "GPU Time in seconds:\n1.471\nSum:\n7.02\n"};
    EXPECT_EQ(levelOfText(baseline, "GPU Time in seconds:\n0.348\nSum:\n7.01\n"), Agreement::Same);
    EXPECT_EQ(levelOfText(baseline, "GPU Time in seconds:\n0.348\nSum:\n1.50\n"), Agreement::Doubtful);
}

TEST(Results, TheSlowedRunShowsABareNumberToBeATime)
{
    std::vector baseline{writing("0.51\n"), writing("0.52\n")};
    EXPECT_EQ(levelOfRun(baseline, writing("0.05\n")), Agreement::Doubtful);
    baseline.emplace_back(writing("1.4\n")).isSlowed = true;
    EXPECT_EQ(levelOfRun(baseline, writing("0.05\n")), Agreement::Same);
}

TEST(Results, TheOrderOfLinesCountsUnlessItVaries)
{
    EXPECT_EQ(levelOfText({"device 1\nhost 1\n", "device 1\nhost 1\n"}, "host 1\ndevice 1\n"), Agreement::Differs);
    const Texts ranks{"rank 0 sum 5\nrank 1 sum 7\nrank 2 sum 9\n", "rank 1 sum 7\nrank 2 sum 9\nrank 0 sum 5\n"};
    EXPECT_EQ(levelOfText(ranks, "rank 2 sum 9\nrank 1 sum 7\nrank 0 sum 5\n"), Agreement::Same);
    EXPECT_EQ(levelOfText(ranks, "rank 2 sum 9\nrank 1 sum 8\nrank 0 sum 5\n"), Agreement::Differs);
}

TEST(Results, LinesOfProgressAndRandomNamesAreLeftOutOfTheOutputAlone)
{
    const Texts baseline{"at 10%\rat 60%\rin /tmp/abc\nsum 3\n", "at 40%\rin /tmp/xyz\nsum 3\n"};
    EXPECT_EQ(levelOfText(baseline, "in /tmp/qrs\nsum 3\n"), Agreement::Same);
    EXPECT_EQ(levelOfText(baseline, "in /tmp/qrs\nsum 3\nFAILED\n"), Agreement::Differs);
    EXPECT_EQ(levelOfText({"plain\n", "closed\n"}, "plain\n", "best.cfg"), Agreement::Unseen);
}

TEST(Results, ARandomNameHidesNothingElseOnItsLine)
{
    const Texts hosts{"alpha: status=ok, mean 4.5\n", "b2: status=ok, mean 4.5\n"};
    EXPECT_EQ(levelOfText(hosts, "gamma: status=ok, mean 4.5\n"), Agreement::Same);
    EXPECT_EQ(levelOfText(hosts, "gamma: status=ok, mean 4.6\n"), Agreement::Differs);
    EXPECT_EQ(levelOfText(hosts, "alpha: status=DIVERGED, mean 4.5\n"), Agreement::Differs);
    EXPECT_EQ(levelOfText({"time ####\n", "time #####\n"}, "time ##\n"), Agreement::Same);
    EXPECT_EQ(levelOfText({"... done\n", ".. done\n"}, " done\n"), Agreement::Same);
    EXPECT_EQ(levelOfText({"... done\n", ".. done\n"}, " failed\n"), Agreement::Differs);

    const Texts sessions{"run 0a1b2c3d-1234-abcd-5678-0123456789ab: 7\n",
                         "run 9e8d7c6b-fade-4e21-a1b2-ba9876543210: 7\n"};
    EXPECT_EQ(levelOfText(sessions, "run 12345678-0e12-4444-beef-00aa11bb22cc: 7\n", "log"), Agreement::Same);
    EXPECT_EQ(levelOfText(sessions, "run 12345678-0e12-4444-beef-00aa11bb22cc: 8\n", "log"), Agreement::Differs);
}

TEST(Results, AnotherValueOnStandardErrorIsADoubtAndAWarningIsNone)
{
    const auto logging = [](const char* text) {
        RunResults run = writing("done\n");
        run.errorOutput = ResultReader().readLog(text);
        return run;
    };
    const std::vector baseline{logging("a.py:7: slow\n[a.py:9] 12:00:01 mean 4.5\n"),
                               logging("a.py:7: slow\n[a.py:9] 12:00:02 mean 4.5\n")};
    EXPECT_EQ(levelOfRun(baseline, logging("[a.py:11] 12:00:03 mean 4.5\n")), Agreement::Same);
    EXPECT_EQ(levelOfRun({logging("passed\n")}, logging("passed\nnew warning\n")), Agreement::Same);
    EXPECT_EQ(levelOfRun({logging("passed\n")}, logging("FAILED\n")), Agreement::Doubtful);
    EXPECT_EQ(levelOfRun(baseline, logging("[a.py:9] 12:00:03 mean 4.6\n")), Agreement::Doubtful);
}

TEST(Results, AChoiceThatFollowsTheProgramsSpeedIsAResult)
{
    RunResults slowed = writing("plain\n", "best.cfg");
    slowed.isSlowed = true;
    EXPECT_EQ(levelOfRun({writing("closed\n", "best.cfg"), slowed}, writing("plain\n", "best.cfg")),
              Agreement::Differs);
}

TEST(Results, ADateInABinaryFileIsLeftOut)
{
    const auto image = [](char date, char pixel) { return date + std::string(200, '\0') + pixel; };
    EXPECT_EQ(levelOfText({image(1, 9), image(2, 9)}, image(3, 9), "a.png"), Agreement::Same);
    EXPECT_EQ(levelOfText({image(1, 9), image(2, 9)}, image(3, 8), "a.png"), Agreement::Differs);
}

TEST(Results, FilesWhoseNamesVaryArePaired)
{
    const std::vector baseline{writing("7\n", "out.101"), writing("7\n", "out.102")};
    EXPECT_EQ(levelOfRun(baseline, writing("7\n", "out.103")), Agreement::Same);
    EXPECT_EQ(levelOfRun(baseline, writing("8\n", "out.103")), Agreement::Differs);
}

TEST(Results, AnyChangedValueInALongOutputWithTimesShows)
{
    std::mt19937 random(24);
    for (const size_t lineCount : {size_t{1}, size_t{50}, 2 * Content::kEndLines + 500}) {
        const auto output = [&](size_t wrongLine) {
            std::string text = fmt::format("started after {} us\n", random());
            for (size_t line = 0; line < lineCount; ++line)
                text += fmt::format("{},{}\n", line, line * line + (line == wrongLine));
            return text + fmt::format("{}\n", random());
        };
        const Texts baseline{output(SIZE_MAX), output(SIZE_MAX)};
        EXPECT_EQ(levelOfText(baseline, output(SIZE_MAX)), Agreement::Same);
        for (const size_t wrongLine : {lineCount / 2, random() % lineCount})
            EXPECT_EQ(levelOfText(baseline, output(wrongLine)), Agreement::Differs) << wrongLine;
    }
}

TEST(Results, FewerReadsAreTheSameOnlyIfTheyLeaveOutEarlierStates)
{
    const std::vector baseline{reading({{64, 1}, {64, 2}, {64, 3}, {4, 9}}, 3)};
    EXPECT_EQ(levelOfRun(baseline, reading({{64, 3}, {4, 9}}, 3)), Agreement::Same);
    EXPECT_EQ(levelOfRun(baseline, reading({{64, 2}, {4, 9}}, 3)), Agreement::Doubtful) << "it stops early";
    EXPECT_EQ(levelOfRun(baseline, reading({{64, 3}, {4, 9}}, 1)), Agreement::Doubtful) << "it skips work";
    EXPECT_EQ(levelOfRun(baseline, reading({{4, 9}}, 3)), Agreement::Doubtful) << "it never reads the array";
    EXPECT_EQ(levelOfRun(baseline, reading({{64, 1}, {64, 5}, {64, 3}, {4, 9}}, 3)), Agreement::Differs);
}

TEST(Results, TheCommandsOwnNamesAndIgnoredLinesDoNotCount)
{
    const ResultReader reader("^version", {"./old -s 0.5 -o a.out", "./new -s 0.7 -o b.out"});
    EXPECT_EQ(reader.readText("version 1\n./old wrote a.out\n").hash,
              reader.readText("version 2\n./new wrote b.out\n").hash);
    EXPECT_NE(reader.readText("scale 0.5\n").hash, reader.readText("scale 0.7\n").hash);
}

} // namespace
} // namespace gapline::test
