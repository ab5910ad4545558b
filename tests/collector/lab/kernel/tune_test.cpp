// gapline capture and tune on a real driver. Its times are scripted, so work-groups of 61 are always the fastest.

#include "collector/lab/kernel/capture_file.h"
#include "collector/lab/kernel/check/output_check.h"
#include "tests/collector/recording_test.h"

#include <filesystem>

namespace gapline::test {
namespace {

class Tune : public RecordingTest {
protected:
    Tune() { useGroupClock(); }

    Outcome capture(const std::string& kernel, const Words& command, const Words& options = {})
    {
        return run(Words{gapline(), "capture", "--kernel", kernel, "-o", "k.capture", "--force"} + options + command);
    }

    /// Expects the program to print what it prints alone. False if the driver lacks what it needs.
    bool captureSameAsBare(const std::string& kernel, const Words& command, const Words& options = {})
    {
        const Outcome bare = run(command);
        if (bare.status == kUnsupported)
            return false;
        const Outcome captured = capture(kernel, command, options);
        EXPECT_EQ(captured.status, 0) << captured.err;
        EXPECT_EQ(captured.out, bare.out);
        return true;
    }

    Outcome tune(const Words& options = {})
    {
        return run(Words{gapline(), "tune", "--no-lines", "--no-rewrites", "k.capture"} + options);
    }

    void tuneToJson(const Words& options = {})
    {
        const Outcome tuned = tune(Words{"--json"} + options);
        ASSERT_EQ(tuned.status, 0) << tuned.err;
        m_json = tuned.out;
    }

    void captureAndTune(const std::string& kernel, const std::string& group)
    {
        ASSERT_EQ(capture(kernel, scenario({"words", kernel + " " + group})).status, 0);
        tuneToJson();
    }

    std::string select(const std::string& what, const std::string& rest = "") const
    {
        std::string quoted;
        for (const char c : m_json)
            quoted.append(c == '\'' ? 2 : 1, c);
        return queryFile(m_folder.write("empty.db", ""),
                         "WITH t(j) AS (SELECT '" + quoted + "') SELECT " + what + " FROM t" + rest);
    }
    std::string field(const std::string& path) const { return select("json_extract(j, '$." + path + "')"); }
    std::string ofCandidate(const std::string& group, const std::string& name) const
    {
        return select("json_extract(value, '$." + name + "')",
                      ", json_each(j, '$.candidates') WHERE json_extract(value, '$.group') = '" + group + "'");
    }

    std::string m_json;
};

#define SKIP_WITHOUT_GROUPS_OF_61()                                                                                    \
    if (run(scenario({"groups_of_61"})).status == kUnsupported)                                                        \
    GTEST_SKIP() << "this driver states a smaller limit for work-groups"

TEST_F(Tune, GroupsOfOneGetASizeThatIsSafeForTheGlobalSizesThatItFits)
{
    SKIP_WITHOUT_GROUPS_OF_61();
    captureSameAsBare("advance", scenario({"words", "advance 1"}), {"--launch", "2"});
    EXPECT_EQ(std::filesystem::status(m_folder / "k.capture").permissions() & std::filesystem::perms::others_all,
              std::filesystem::perms::none);
    tuneToJson();
    EXPECT_EQ(field("kernel") + field("launch") + field("replay_matches") + field("baseline.group"), "advance21[1]");
    EXPECT_EQ(ofCandidate("[61]", "same_output"), "1");
    EXPECT_EQ(field("global_sizes[0].launches") + field("global_sizes[0].fits") + field("global_sizes[1].global"),
              "31[62]");
    EXPECT_EQ(field("global_sizes[1].fits"), "0");
    EXPECT_EQ(field("best.group") + field("best.safety") + field("best.same_output"), "[61]safe if1");
    EXPECT_EQ(field("best.condition"),
              "you keep the old work-group size for the global size 62, which 61 does not divide");
    EXPECT_EQ(field("baseline.ns") + " " + field("best.ns"), "2501390 101990");
    EXPECT_EQ(field("outcome") + " " + field("saved_ns") + " " + field("low_ns"), "faster 2399400 2399400");
    EXPECT_EQ(m_temporary.listing(), "");
}

TEST_F(Tune, AKernelThatDependsOnItsGroupKeepsIt)
{
    SKIP_WITHOUT_GROUPS_OF_61();
    captureAndTune("rank", "1");
    EXPECT_EQ(field("replay_matches") + field("best.group") + ofCandidate("[61]", "same_output"), "1[1]0");
    EXPECT_TRUE(has(ofCandidate("[61]", "problem"), "argument words differs at byte 4"));

    // The second launch writes what is there already.
    capture("rank", scenario({"words", "rank 1"}), {"--launch", "2"});
    tuneToJson();
    EXPECT_EQ(field("best.group") + ofCandidate("[61]", "same_output") + ofCandidate("[61]", "input"), "[1]0captured");
}

TEST_F(Tune, ASizeThatRunsPastLocalMemoryIsWrongWhateverItsOutput)
{
    SKIP_WITHOUT_GROUPS_OF_61();
    const char* source = R"(
        void put(local float* row, float value) { row[get_local_id(0)] = value; }
        kernel void k(global float* out, global float* in, global int* index, float scale, int n)
        {
            local float tile[32];
            const int i = get_global_id(0);
            put(tile, in[i % n]);
            barrier(CLK_LOCAL_MEM_FENCE);
            if (i < n)
                out[i] = tile[get_local_id(0)];
        })";
    ASSERT_EQ(capture("k", scenario({"own_kernel", source})).status, 0);
    tuneToJson({"--time-limit", "1000"});
    EXPECT_EQ(ofCandidate("[8]", "same_output") + ofCandidate("[32]", "same_output"), "11");
    EXPECT_EQ(ofCandidate("[64]", "same_output"), "0");
}

TEST_F(Tune, AnUnusedLanePastLocalMemoryHidesNoOtherOverrun)
{
    const char* source = R"(
        kernel void k(global float* out, global float* in, global int* index, float scale, int n)
        {
            local float tile[16];
            const int i = get_global_id(0);
            tile[get_local_id(0)] = in[i % n];
            barrier(CLK_LOCAL_MEM_FENCE);
            if (i < n)
                out[i] = vload2(0, tile + get_local_id(0)).x;
        })";
    ASSERT_EQ(capture("k", scenario({"own_kernel", source})).status, 0);
    tuneToJson({"--time-limit", "1000"});
    EXPECT_EQ(ofCandidate("[8]", "same_output") + ofCandidate("[32]", "same_output"), "10");
}

TEST_F(Tune, ALargerSizeIsNotRecommendedForLocalArraysWithoutSource)
{
    const char* source = R"(
        kernel void bump(global uint* words)
        {
            local uint tile[2];
            tile[get_local_id(0)] = words[get_global_id(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
            words[get_global_id(0)] = tile[get_local_id(0)] + 7;
        })";
    ASSERT_EQ(capture("bump", scenario({"words_from_binary", source})).status, 0);
    tuneToJson();
    EXPECT_EQ(field("best.group"), "[1]");
}

TEST_F(Tune, LocalMemoryIsAlsoCheckedInAStructAndInACopyByTheGroup)
{
    SKIP_WITHOUT_GROUPS_OF_61();
    for (const char* body :
         {"local struct { float v[32]; } s; s.v[l] = in[l]; barrier(CLK_LOCAL_MEM_FENCE); x = s.v[0];",
          "local float t[32]; event_t e = async_work_group_copy(t, in, get_local_size(0), 0);"
          "wait_group_events(1, &e); x = t[0];"}) {
        const std::string source =
            fmt::format("kernel void k(global float* out, global float* in, global int* index, float scale, int n)"
                        "{{ int i = get_global_id(0), l = get_local_id(0); float x; {} if (i < n) out[i] = x; }}",
                        body);
        ASSERT_EQ(capture("k", scenario({"own_kernel", source})).status, 0);
        tuneToJson({"--time-limit", "1000"});
        EXPECT_EQ(ofCandidate("[32]", "same_output") + ofCandidate("[64]", "same_output"), "10") << body;
    }
}

TEST_F(Tune, ALaunchThatRepeatsItsOutputIsStillTuned)
{
    SKIP_WITHOUT_GROUPS_OF_61();
    capture("number", scenario({"words", "number 1"}), {"--launch", "2"});
    tuneToJson();
    EXPECT_EQ(field("best.group") + field("best.safety") + field("inputs"), R"([61]safe if["captured","scrambled"])");
}

TEST_F(Tune, NoInputsAreMadeOnceTheTimeLimitLeavesNothingToCheck)
{
    ASSERT_EQ(capture("number", scenario({"words", "number 1"})).status, 0);
    tuneToJson({"--time-limit", "0.001"});
    EXPECT_EQ(field("inputs") + select("json_array_length(j, '$.candidates')"), R"(["captured"]1)");
}

TEST_F(Tune, TheRunsThatExplainRoundingEndWithTheTimeLimit)
{
    constexpr int64_t kLongNs = 120'000'000'000;
    const char* source = "kernel void k(global float* out, global float* in, global int* index, float scale, int n)"
                         "{ const int i = get_global_id(0); if (i < n) out[i] = scale * in[i]; }";
    ASSERT_EQ(capture("k", scenario({"own_kernel", source})).status, 0);
    const std::string path = m_folder / "k.capture";
    const CapturedLaunch launch = CaptureFile(path).launch();
    Replayer replayer({path, launch}, Environment::inherited(), kLongNs, {});
    const std::vector<DeclaredArgument> declared{{.type = "float*"}, {.type = "float*"}, {}, {}, {}};
    bool hasTime = false;
    OutputCheck check(replayer, regionsOf(launch, declared, elementTypesNamedIn(declared)),
                      {.before = LaunchMemory::before(path, launch), .after = LaunchMemory::after(path, launch)},
                      {.group = launch.group, .hasTimeLeft = [&] { return hasTime; }});
    check.replayCaptured(kLongNs);
    const LaunchOutput untouched{check.captured().before};
    EXPECT_THROW(check.judgeInTime(check.captured(), untouched, 0), HelperError);
    EXPECT_FALSE(check.captured().spread);
    hasTime = true;
    EXPECT_EQ(check.judgeInTime(check.captured(), untouched, 0).match, Match::Differs);
}

TEST_F(Tune, AnOutputInAnotherOrderIsACondition)
{
    SKIP_WITHOUT_GROUPS_OF_61();
    captureAndTune("compact", "1");
    EXPECT_EQ(field("best.group") + field("best.output") + field("best.safety"), "[61]reorderedsafe if");
    EXPECT_TRUE(has(field("best.condition"), "the order of its output"));
}

TEST_F(Tune, SizesAreTimedButUncheckedIfTheReplayHasAnotherOutput)
{
    SKIP_WITHOUT_GROUPS_OF_61();
    captureAndTune("locate", "1");
    EXPECT_EQ(field("replay_matches") + field("best.group") + field("unchecked.group"), "0[1][61]");
    EXPECT_EQ(field("outcome") + " " + field("results") + " " + field("unchecked.same_output"), "faster unknown 0");
}

TEST_F(Tune, ACallbackThatNeedsALockOfTheProgramsDoesNotHangTheCapture)
{
    // With one thread, PoCL can run nothing while a callback blocks.
    m_variables["POCL_MAX_PTHREAD_COUNT"] = "1";
    // The callback starts during the capture, or has started before it.
    for (const char* when : {"later", "earlier"}) {
        const Outcome outcome = capture("increment", scenario({"callback_needs_lock", when}), {"--launch", "2"});
        EXPECT_EQ(outcome.out, "2\n") << when;
        EXPECT_TRUE(outcome.status == 0 || has(outcome.err, "seems to wait for")) << outcome.err;
    }
}

TEST_F(Tune, AKernelThatObservesItsGroupOrHasNoSourceIsNeverPlainlySafe)
{
    SKIP_WITHOUT_GROUPS_OF_61();
    captureAndTune("strided", "1");
    EXPECT_EQ(field("best.group") + field("best.safety"), "[61]safe if");

    ASSERT_EQ(capture("bump", scenario({"words_from_binary"})).status, 0);
    tuneToJson();
    EXPECT_EQ(field("replay_matches"), "1");
    EXPECT_TRUE(has(field("best.condition"), "it has no source"));
}

TEST_F(Tune, RoundingInFloatsIsWithinTheStatedTolerance)
{
    captureAndTune("rounding", "61");
    EXPECT_EQ(ofCandidate("[1]", "same_output") + ofCandidate("[1]", "identical"), "10");
    EXPECT_DOUBLE_EQ(std::stod(field("tolerance")), 1e-6);
}

TEST_F(Tune, ACrashIsOneFailedCandidate)
{
    captureAndTune("crash", "61");
    EXPECT_EQ(ofCandidate("[1]", "same_output") + ofCandidate("[1]", "ns") + field("best.same_output"), "01");
    EXPECT_NE(ofCandidate("[1]", "problem"), "");
}

TEST_F(Tune, AHangIsEndedAndTheNextLaunchRuns)
{
    constexpr int64_t kLongNs = 120'000'000'000;
    ASSERT_EQ(capture("hang", scenario({"words", "hang 61"})).status, 0);
    const std::string path = m_folder / "k.capture";
    const CapturedLaunch launch = CaptureFile(path).launch();
    const LaunchMemory input = LaunchMemory::before(path, launch);
    const LaunchMemory output = input.blank();
    Replayer replayer({path, launch}, Environment::inherited(), kLongNs, {});
    try {
        replayer.run({.group = {1}, .input = {input.places()}}, 300'000'000);
        FAIL() << "there was no error";
    } catch (const HelperError& error) {
        EXPECT_EQ(error.cause(), HelperError::Cause::TimedOut);
    }
    replayer.run({.group = {61}, .input = {input.places()}, .output = output.places()}, kLongNs);
    EXPECT_TRUE(output[0] == LaunchMemory::after(path, launch)[0]);
}

TEST_F(Tune, AnEditedSourceIsTimedAndChecked)
{
    capture("advance", scenario({"words", "advance 61"}));
    const auto edited = [&](const std::string& parameters, const std::string& body) {
        return Words{"--time-limit", "0.01", "--source",
                     m_folder.write("e.cl", "kernel void advance(" + parameters + ") { " + body + "; }")};
    };
    tuneToJson(edited("global uint* w", "w += get_global_id(0); *w += 2 * *w + 1"));
    EXPECT_EQ(field("replay_matches") + field("original.same_output"), "11");
    EXPECT_TRUE(has(tune(edited("global uint* w", "w[get_global_id(0)] *= 3")).out, "does not match"));

    const Outcome broken = tune(edited("global uint* w", "w[0] = misspelt"));
    EXPECT_EQ(broken.status, 1);
    EXPECT_TRUE(has(broken.err, "misspelt"));
    EXPECT_TRUE(has(tune(edited("global uint* w, int n", "")).err, "takes 2 arguments, and the capture has 1"));
}

TEST_F(Tune, EveryKindOfArgumentReplaysToTheCapturedOutput)
{
    if (!captureSameAsBare("blend", scenario({"every_argument"})))
        GTEST_SKIP() << "this device has no images";
    tuneToJson();
    EXPECT_EQ(field("baseline.identical") + field("best.group") + select("json_array_length(j, '$.candidates')"),
              "1[8]1");
}

TEST_F(Tune, AValueIsNotPassedAsABuffer)
{
    if (!captureSameAsBare("blend", scenario({"every_argument"})))
        GTEST_SKIP() << "this device has no images";
    m_folder.write("pointer.cl", R"(
        kernel void blend(global uint* a, global uint* b, constant uint* c, global uint* d, read_only image2d_t e,
                          write_only image2d_t f, sampler_t g, global int* pair, local uint* h) { a[0] = *pair; })");
    EXPECT_TRUE(has(tune({"--source", "pointer.cl"}).err, "argument 7 is a pointer, and the capture has no memory"));
}

TEST_F(Tune, SvmIsCapturedUnlessItHoldsPointers)
{
    if (!captureSameAsBare("increment", scenario({"words_in_svm"})))
        GTEST_SKIP() << "this device has no SVM";
    tuneToJson({"--time-limit", "0.01"});
    EXPECT_EQ(field("baseline.identical"), "1");

    const std::string kept = readFile(m_folder / "k.capture");
    const Outcome refused = capture("increment", scenario({"words_in_svm", "linked"}));
    EXPECT_EQ(refused.status, 125);
    EXPECT_EQ(refused.out, "0x1\n");
    EXPECT_TRUE(has(refused.err, "pointers into shared memory"));
    EXPECT_EQ(readFile(m_folder / "k.capture"), kept);
}

TEST_F(Tune, AMissingLaunchIsExplainedAndLeavesNoFile)
{
    const Words program = scenario({"words", "advance 61"});
    EXPECT_TRUE(has(capture("advanse", program).err, "It launched: advance"));
    EXPECT_TRUE(has(capture("advance", program, {"--launch", "4"}).err, "the program made 3"));
    EXPECT_EQ(capture("advance", {"./nothing"}).status, 127);
    EXPECT_EQ(m_folder.listing(), "");
}

TEST_F(Tune, ADamagedCaptureIsRefused)
{
    capture("advance", scenario({"words", "advance 61"}));
    const std::string whole = readFile(m_folder / "k.capture");
    const auto refusalOf = [&](const std::string& bytes) {
        m_folder.write("k.capture", bytes);
        const Outcome outcome = tune({"--json"});
        EXPECT_EQ(outcome.status, 1);
        EXPECT_EQ(outcome.out, "");
        return outcome.err;
    };
    const auto flipped = [&](size_t at) { return std::string(whole).replace(at, 1, 1, static_cast<char>(~whole[at])); };
    EXPECT_TRUE(has(refusalOf(""), "is not a capture"));
    EXPECT_TRUE(has(refusalOf(flipped(16)), "version"));
    EXPECT_TRUE(has(refusalOf(whole.substr(0, whole.size() / 2)), "damaged"));
    EXPECT_TRUE(has(refusalOf(flipped(1000)), "damaged"));
}

} // namespace
} // namespace gapline::test
