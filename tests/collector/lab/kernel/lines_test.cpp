// The counts and experiments of gapline tune, on a real driver with scripted times.

#include "collector/lab/kernel/lines/pricing.h"
#include "collector/lab/kernel/tune.h"
#include "model/base/strings.h"
#include "model/report/lines_text.h"
#include "model/report/tuning_report.h"
#include "tests/collector/recording_test.h"

namespace gapline::test {
namespace {

/// The kernels are those of the scenario "own_kernel": 1,024 work-items in groups of 16, and arrays of 1,000.
class Lines : public RecordingTest {
protected:
    Lines() { useGroupClock(); }

    /// The body starts in line 1, after the functions.
    void measure(const std::string& body, const std::string& functions = "", int64_t limitNs = 1000'000'000'000)
    {
        const std::string source = functions +
                                   "kernel void k(global float* out, global float* in, "
                                   "global int* index, float scale, int n)\n{ const int i = get_global_id(0);\n" +
                                   body + "\n}";
        const Outcome captured = run(Words{gapline(), "capture", "--force", "--kernel", "k", "-o", "k.capture"} +
                                     scenario({"own_kernel", source}));
        ASSERT_EQ(captured.status, 0) << captured.err;
        TuneOptions options{.limitNs = limitNs, .withCounters = false, .withSizes = false, .withRewrites = false};
        for (const auto& [name, value] : m_variables)
            options.environment.set(name, value);
        m_tuning = tune(m_folder / "k.capture", options);
        ASSERT_EQ(m_tuning.lines.gap, "");
        EXPECT_TRUE(m_tuning.lines.isOutputChecked);
    }

    const KernelLine& line(const std::string& part) const
    {
        const std::vector<KernelLine>& lines = m_tuning.lines.lines;
        const auto found = std::ranges::find_if(
            lines, [&](const KernelLine& each) { return each.text.find(part) != std::string::npos; });
        return lines.at(found - lines.begin());
    }

    /// Nothing if there is no such experiment, or if it is faster.
    std::optional<ClearedSuspect> cleared(Removal removal) const
    {
        for (const ClearedSuspect& suspect : m_tuning.lines.cleared) {
            if (suspect.symptom.removal == removal)
                return suspect;
        }
        return std::nullopt;
    }

    Tuning m_tuning;
};

TEST_F(Lines, CountsAreThoseWorkedOutByHand)
{
    measure(R"(
        local float tile[16];
        tile[get_local_id(0)] = i;
        event_t copied = async_work_group_copy(tile, in, 16, 0);
        wait_group_events(1, &copied);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i >= 512)
            return;
        float sum = in[i] * scale + tile[3];
        #pragma unroll
        for (int j = 0; j < 5; ++j) {
            if (j == 3)
                continue;
            sum += twice(in, j);
        }
        if (i < 256) sum += in[2 * i];
        const float4 four = vload4(i / 4, in) * 2.0f;
        sum += i % 4 == 0 ? (float)(four.x * 0.1) : exp(four.y);
        switch (i % 8) {
        case 0: sum += 1;
        case 1: sum += 2; break;
        default: atomic_inc(index);
        }
        out[i] += sum;)",
            "float twice(global float* from, int j)\n{\n return fma(from[j], 2.0f, 1.0f);\n}\n", 1);
    const auto countsOf = [&](const char* part) {
        const KernelLine& found = line(part);
        return fmt::format("{} runs, {} bytes, {} flops", found.executions, found.work.globalBytes, found.work.flops());
    };
    EXPECT_EQ(countsOf("async_work"), "1024 runs, 4096 bytes, 0 flops");
    EXPECT_EQ(countsOf("return;"), "512 runs, 0 bytes, 0 flops");
    EXPECT_EQ(countsOf("* scale"), "512 runs, 2048 bytes, 1024 flops");
    EXPECT_EQ(countsOf("j == 3"), "2560 runs, 0 bytes, 0 flops");
    EXPECT_EQ(countsOf("sum += twice"), "2048 runs, 0 bytes, 2048 flops");
    EXPECT_EQ(countsOf("fma"), "2048 runs, 8192 bytes, 4096 flops");
    EXPECT_EQ(countsOf("in[2 * i]"), "512 runs, 1024 bytes, 256 flops");
    EXPECT_EQ(countsOf("vload4"), "512 runs, 8192 bytes, 2048 flops");
    EXPECT_EQ(countsOf("case 1"), "128 runs, 0 bytes, 128 flops");
    EXPECT_EQ(countsOf("atomic_inc"), "384 runs, 3072 bytes, 0 flops");
    EXPECT_EQ(countsOf("out[i]"), "512 runs, 4096 bytes, 512 flops");
    EXPECT_EQ(line("exp").work.doubleOperations, 128);
    EXPECT_EQ(line("exp").work.mathCalls, 384);
    EXPECT_EQ(line("for (").work.integerOperations, 2560);
    EXPECT_EQ(line("* scale").work.localBytes, 2048);
    EXPECT_EQ(line("* scale").efficiency, 1);
    EXPECT_EQ(line("in[2 * i]").efficiency, 0.5);
    EXPECT_EQ(line("fma").number, 3);
    EXPECT_EQ(m_tuning.lines.roofline->work.globalBytes, 30720);
}

TEST_F(Lines, EachUseOfAMacroCountsAndACpuWastesNothingOfAShiftedRun)
{
    measure("float sum = 0;\nif (i < 512) { TAP(1); TAP(2);\nTAP(3); }\nTWICE(sum);\nif (i < n) out[i] = sum;",
            "#define TAP(k) do { \\\n float v = in[i + k]; \\\n sum += v * v; \\\n} while (0)\n"
            "#define TWICE(x) x += 1; x += 1\n",
            1);
    EXPECT_EQ(line("v * v").executions, 3 * 512);
    EXPECT_EQ(line("TWICE(sum)").executions, 1024);
    EXPECT_EQ(line("in[i + k]").efficiency, 1);
}

TEST_F(Lines, OnACpuAShortLoopThatStepsByTheLaunchWastesItsCacheLines)
{
    // The division keeps its 16 iterations within the array, two cache lines apart.
    measure("for (int j = i; j < 16 * 1024; j += get_global_size(0))\n if (i < 16) out[i] += in[j / 32];");
    EXPECT_LT(line("in[j / 32]").efficiency.value(), 0.5);
}

TEST_F(Lines, TheFloorCountsEachCacheLineOnce)
{
    measure("if (i < 512) modf(in[i % 16] + in[256 + i % 2 * 32], out + i);", "", 1);
    EXPECT_EQ(line("modf").work.globalBytes, 3 * 2048);
    EXPECT_EQ(m_tuning.lines.roofline->memoryBytes, 2048 + 3 * 64);
}

TEST_F(Lines, AVariantMayRoundAsMuchAsAnEdit)
{
    m_variables["GAPLINE_COSTLY"] = "70.3 +";
    measure("if (i < n) out[i] = exp(70.3 + i * 0.0071);");
    EXPECT_TRUE(m_tuning.lines.problems.at(0).isRounded) << "the last six bits differ";
}

TEST(Pricing, CopiesOfALaunchSaveNoMoreThanItsFloorLeaves)
{
    const Suspect fewItems{.symptom = {.removal = Removal::LaunchCopies}};
    LineExperiment copies{.suspects = {&fewItems}, .outcome = std::nullopt, .savedShare = 0.71};
    holdToFloor(copies, {.memoryShare = 0.5});
    EXPECT_EQ(copies.savedShare, 0.5);
    holdToFloor(copies, {.memoryShare = 0.95});
    EXPECT_FALSE(copies.isFaster());
}

TEST_F(Lines, TheCostlyLineLeadsWithItsFixAndTheOtherIsCleared)
{
    m_variables["GAPLINE_COSTLY"] = "0.3 +";
    measure("float x = in[i % 512] * 0.7;\nif (i < n) out[i] = 0.3 + x / (1.7 + x);");
    const std::string report = textReport(m_tuning);
    EXPECT_TRUE(has(report, "double-precision at line 4"));
    EXPECT_TRUE(has(report, "\n    if (i < n) out[i] = 0.3f + x / (1.7f + x);\n"));
    EXPECT_LT(report.find("Fix:"), report.find("Runs Flops"));
    EXPECT_EQ(m_tuning.lines.ranked()[0], &line("0.3"));
    EXPECT_EQ(line("0.3").savedShare, 0.75);
    EXPECT_EQ(line("0.7").savedShare, 0);
    EXPECT_TRUE(line("0.7").problems.empty());
}

TEST_F(Lines, TheVariableForAnElementGetsANewNameAndItsOwnBlock)
{
    m_variables["GAPLINE_COSTLY"] = "out[i] +=";
    measure("const float out_kept = scale;\nif (i < n)\nfor (int j = 0; j < 8; ++j)\nout[i] += in[j] * out_kept;");
    EXPECT_EQ(m_tuning.lines.problems.at(0).symptom.fix,
              (Words{"{", "float out_kept2 = out[i]; /* before the loop of line 5 */", "out_kept2 += in[j] * out_kept;",
                     "out[i] = out_kept2; /* after the loop of line 5 */", "}"}));
}

TEST_F(Lines, AnElementIsKeptInAVariableOnlyByItsOwnWorkItem)
{
    m_variables["GAPLINE_COSTLY"] = "out[i] +=";
    measure("for (int j = 0; j < 8; ++j)\nif (j != 3 && i < n) out[i] += in[j];");
    EXPECT_EQ(m_tuning.lines.problems.at(0).symptom.fix,
              (Words{"float out_kept; if (i < n) out_kept = out[i]; /* before the loop of line 3 */",
                     "if (j != 3 && i < n) out_kept += in[j];",
                     "if (i < n) out[i] = out_kept; /* after the loop of line 3 */"}));

    m_variables["GAPLINE_COSTLY"] = "*out = 1";
    measure("for (int j = 0; j < 8; ++j)\nif (in[j] + i > 0) *out = 1;");
    EXPECT_TRUE(m_tuning.lines.problems.empty());
}

TEST_F(Lines, EachLoopOfAFixStoresItsElementBeforeTheNextLoadsIt)
{
    m_variables["GAPLINE_COSTLY"] = "out[i] +=";
    measure("if (i >= n) return;\nfor (int j = 0; j < 8; ++j)\nout[i] += in[j];\n"
            "for (int j = 0; j < 8; ++j)\nout[i] += in[j + 1];");
    std::string steps;
    for (const std::string& code : m_tuning.lines.problems.at(0).symptom.fix)
        steps += std::string(before(after(code, "/* "), " */")) + ';';
    EXPECT_EQ(steps, "before the loop of line 4;;after the loop of line 4;"
                     "before the loop of line 6;;after the loop of line 6;");
}

TEST_F(Lines, ACostOfSeveralLinesHasTheFixOfEach)
{
    m_variables["GAPLINE_COSTLY"] = "cbrt(";
    measure("float x = cbrt(in[i % 512]) + erf(scale + i);\nif (i < n) out[i] = cbrt(x);");
    const Symptom& calls = m_tuning.lines.problems.at(0).symptom;
    EXPECT_EQ(calls.subject, "cbrt and erf");
    EXPECT_EQ(calls.figure, 2048);

    m_variables["GAPLINE_COSTLY"] = "0.3 +";
    measure("float x = 0.3 + in[i % 512];\nif (i < n) out[i] = 0.3 + x;");
    EXPECT_TRUE(has(textReport(m_tuning), "at line 3 of the program's source and 1 more line"));
    EXPECT_EQ(m_tuning.lines.problems.at(0).symptom.fix,
              (Words{"float x = 0.3f + in[i % 512];", "if (i < n) out[i] = 0.3f + x;"}));
    EXPECT_EQ(line("out[i]").problems, std::vector{ProblemKind::DoublePrecision});
}

TEST_F(Lines, WhatOnlyLooksConstantInTheSamplesIsNotMadeConstant)
{
    m_variables["GAPLINE_COSTLY"] = "/ (j";
    measure(R"(int sum = 0;
               for (int j = 0; j < 40; ++j)
                   sum += i / (j < 36 ? n : 3);
               if (i < n) out[i] = sum;)");
    EXPECT_EQ(m_tuning.lines.problems.at(0).symptom.removal, Removal::OneDivisor);
    EXPECT_TRUE(m_tuning.lines.problems[0].symptom.fix.empty());

    measure("const int step = index[0] + 3;\nif (i < n) out[i] = i / step;");
    EXPECT_EQ(cleared(Removal::ConstantDivisor).value().symptom.fix.back(), "if (i < n) out[i] = i / FIXED_step;");

    measure(R"(float v[40] = {i};
               for (int pass = 0; pass < 2; ++pass)
                   for (int j = 1; j < 40 - pass; ++j) v[j] += v[j - 1];
               if (i < n) out[i] = v[39];)");
    EXPECT_EQ(cleared(Removal::Unroll).value().symptom.fix,
              (Words{"#pragma unroll", "for (int pass = 0; pass < 2; ++pass)", "#pragma unroll",
                     "for (int j = 1; j < 40 - pass; ++j) v[j] += v[j - 1];"}));
}

TEST_F(Lines, AVariantThatSkipsWorkGivesNoPriceAndOneThatCrashesFailsAlone)
{
    m_variables["GAPLINE_COSTLY"] = "cbrt(";
    measure(R"(float x = 0;
               const int turns = cbrt(in[i % 512] + 8000);
               for (int j = 0; j < turns; ++j) x = x * 0.5f + j;
               if (i < n) out[i] = x + in[(index[i] / (i + 1)) * (1L << 40)];)");
    EXPECT_TRUE(m_tuning.lines.problems.empty());
    EXPECT_EQ(cleared(Removal::CheapCall).value().outcome, ClearedSuspect::Outcome::ChangedPath);
    EXPECT_EQ(cleared(Removal::OneDivisor).value().outcome, ClearedSuspect::Outcome::Failed);
}

TEST_F(Lines, AVectorOfOneValueKeepsItsParentheses)
{
    measure(R"(float4 v = pown((float4)(in[i % 512]), 2) + pow(scale * (float4)((float4)(scale + 1)), (float4)(3.0f));
               v = i > 9 ? pow(v, (float4)(scale)) : (float4)(1.0f);
               if (i < n) out[i] = v.x;)");
    EXPECT_EQ(cleared(Removal::CheapCall).value().outcome, ClearedSuspect::Outcome::NoGain);
}

TEST_F(Lines, WithinALineOnlyWhatCostsIsBlamed)
{
    m_variables["GAPLINE_COSTLY"] = "cbrt(";
    measure("if (i < n) out[i] = erf(in[i]) + cbrt(in[i]);");
    EXPECT_EQ(m_tuning.lines.problems.at(0).symptom.subject, "cbrt");
    EXPECT_EQ(line("erf").savedShare, 0.75);

    m_variables["GAPLINE_COSTLY"] = "pown(";
    measure("if (i < n) out[i] = pown(scale + i, -12) - pown(scale + i, -6);");
    EXPECT_EQ(m_tuning.lines.problems.at(0).symptom.removal, Removal::MultiplyOut);

    m_variables["GAPLINE_COSTLY"] = ", 3.0f)";
    measure("if (i < n) out[i] = pow(in[i], 3.0f) + cbrt(in[i]);");
    EXPECT_EQ(m_tuning.lines.problems.at(0).symptom.removal, Removal::MultiplyOut);
    EXPECT_TRUE(cleared(Removal::CheapCall)) << "the other call of the line is still listed";
}

TEST_F(Lines, AVariantThatDoesMoreWorkClearsNothing)
{
    measure(R"(int j = 2;
               while (j < 90 && (i + 500) % j != 0)
                   ++j;
               if (i < n) out[i] = j;)");
    EXPECT_EQ(cleared(Removal::OneDivisor).value().outcome, ClearedSuspect::Outcome::ChangedPath);
}

TEST_F(Lines, AFixThatChangesTheOutputSaysByHowMuch)
{
    m_variables["GAPLINE_COSTLY"] = "1e9 +";
    measure("if (i < n) out[i] = (1e9 + i) - 1e9;");
    EXPECT_TRUE(has(describeLines(m_tuning).at(2).text, "That changes the output: argument out differs"));
}

TEST_F(Lines, ALoopThatOneWorkItemRunsIsASuspect)
{
    m_variables["POCL_MAX_PTHREAD_COUNT"] = "2";
    measure(R"(if (i == 0) {
                   float most = 0;
                   for (int j = 0; j < n; ++j) most = fmax(most, in[j]);
                   out[0] = most + 7;
               })");
    const KernelProblem& problem = m_tuning.lines.problems.at(0);
    EXPECT_EQ(problem.symptom.removal, Removal::LaunchCopies);
    EXPECT_EQ(problem.symptom.subject, "1 work-item");
}

TEST_F(Lines, WorkItemsWithoutWorkAreASuspect)
{
    measure("if (i < 40) out[i] = in[i] + 7;");
    const std::optional<ClearedSuspect> suspect = cleared(Removal::FewerItems);
    ASSERT_TRUE(suspect) << "the scripted clock gives a smaller launch no gain of a tenth";
    EXPECT_EQ(suspect->symptom.figure, 80);
    EXPECT_NE(suspect->outcome, ClearedSuspect::Outcome::ChangedOutput);

    measure("if (i >= 900 && i < 940) out[i] = in[i] + 7;");
    EXPECT_EQ(cleared(Removal::FewerItems).value().outcome, ClearedSuspect::Outcome::ChangedOutput);

    measure("if (i < 40 + (index[0] & 1)) out[i] = in[i] + 7;");
    EXPECT_TRUE(cleared(Removal::FewerItems)) << "the bound may come from memory";

    measure("if (i < n && 35 % (i + 1) == 0) out[i] = 7;");
    EXPECT_FALSE(cleared(Removal::FewerItems)) << "each work-item of a search tests a candidate";

    measure("if (in[i / 2] > -1e9f && i < 40) out[i] = 7;");
    EXPECT_FALSE(cleared(Removal::FewerItems)) << "every work-item reads, so the data decides";
}

TEST_F(Lines, SincosHasANativeForm)
{
    m_variables["GAPLINE_COSTLY"] = "sincos";
    measure("float cosine; if (i < n) out[i] = sincos(in[i], &cosine) + 1;");
    const Symptom& symptom = m_tuning.lines.problems.at(0).symptom;
    EXPECT_EQ(symptom.removal, Removal::NativeCall);
    EXPECT_TRUE(has(symptom.fix.at(0), "(*(&cosine) = native_cos(in[i]), native_sin(in[i]))"));
}

TEST_F(Lines, TheReadsOfAnImageHaveACost)
{
    const Outcome captured =
        run(Words{gapline(), "capture", "--kernel", "blend", "-o", "k.capture"} + scenario({"every_argument"}));
    if (captured.status == kUnsupported)
        GTEST_SKIP() << "the device has no images";
    m_variables["GAPLINE_COSTLY"] = "read_imageui";
    const Outcome tuned = run({gapline(), "tune", "--no-sizes", "--no-rewrites", "--time-limit", "1000", "k.capture"});
    EXPECT_TRUE(has(tuned.out, "Memory traffic at line 7"));
    EXPECT_TRUE(has(tuned.out, "It reads the image picture 16 times."));
}

TEST_F(Lines, OnAGpuLanesAndBanksCount)
{
    const char* body = R"(local float tile[16][32];
                          local float flat[512];
                          const int l = get_local_id(0);
                          tile[l][0] = i;
                          flat[l * 4] = i;
                          if (i < 512) out[i] = tile[l][0] + flat[l * 4] + in[i / 2 * 2];)";
    measure(body, "", 1);
    EXPECT_FALSE(line("tile[l][0] = i").bankWays || cleared(Removal::PadRows)) << "a CPU has no banks";

    m_variables["GAPLINE_AS_GPU"] = "1";
    m_variables["GAPLINE_COSTLY"] = "[16][32]";
    measure(body);
    EXPECT_EQ(line("tile[l][0] = i").bankWays, 16);
    EXPECT_EQ(line("flat[l * 4] = i").bankWays, 2);
    ASSERT_EQ(m_tuning.lines.kinds(), std::vector{ProblemKind::BankConflict});
    EXPECT_EQ(m_tuning.lines.problems[0].symptom.fix, Words{"local float tile[16][32 + 1];"});
    EXPECT_TRUE(m_tuning.lines.problems[0].hasSameOutput);

    measure(R"(float x = 1;
               if (i % 4 == 0) {
                   for (int j = 0; j < 100; ++j)
                       x = x * 0.5f + j;
               }
               if (i < 512) out[i] = x;)");
    EXPECT_EQ(line("x * 0.5f").activeShare, 0.25);
    const ClearedSuspect divergence = cleared(Removal::SamePath).value();
    EXPECT_EQ(&m_tuning.lines.lines[divergence.lines[0]], &line("i % 4"));
    EXPECT_EQ(divergence.outcome, ClearedSuspect::Outcome::NoGain);
}

TEST_F(Lines, EachKindOfSuspectGetsAVariantThatRunsAndNoneIsBlamedWithoutAGain)
{
    measure(R"(if (i >= n) return;
               float v[4];
               for (int j = 0; j < 4; ++j) v[j] = pow(in[i], 2.5f) + exp((float)j);
               for (int j = 0; j < 4; ++j)
                   out[i] += v[j] + in[i % 31 * 32];
               atomic_add(index, i / n);
               if (scale < 0) printf("negative %d",
   i);)");
    EXPECT_TRUE(m_tuning.lines.problems.empty());
    for (const Removal removal :
         {Removal::DropPrintf, Removal::Transpose, Removal::PrivateAtomics, Removal::KeepInVariable,
          Removal::MultiplyOut, Removal::LookUpCall, Removal::NativeCall, Removal::ConstantDivisor, Removal::Unroll}) {
        ASSERT_TRUE(cleared(removal)) << static_cast<int>(removal) << textReport(m_tuning);
        EXPECT_EQ(cleared(removal)->outcome, ClearedSuspect::Outcome::NoGain) << cleared(removal)->failure;
    }
    EXPECT_EQ(cleared(Removal::KeepInVariable)->symptom.fix,
              (Words{"float out_kept = out[i]; /* before the loop of line 6 */",
                     "float in_kept = in[i % 31 * 32]; /* before the loop of line 6 */", "out_kept += v[j] + in_kept;",
                     "out[i] = out_kept; /* after the loop of line 6 */"}));
    EXPECT_EQ(
        cleared(Removal::DropPrintf)->symptom.fix,
        (Words{"#define WITH_PRINTF 0", R"(if (scale < 0) (WITH_PRINTF ? printf("negative %d",)", "   i) : 0);"}));
    EXPECT_EQ(cleared(Removal::MultiplyOut)->symptom.fix,
              Words{"for (int j = 0; j < 4; ++j) v[j] = (in[i] * in[i] * sqrt(in[i])) + exp((float)j);"});
    EXPECT_EQ(cleared(Removal::PrivateAtomics)->symptom.idiom, Idiom::OneTotal);
    EXPECT_EQ(cleared(Removal::ConstantDivisor)->symptom.fix, Words{"atomic_add(index, i / 1000);"});
    EXPECT_TRUE(cleared(Removal::ConstantDivisor)->symptom.holdsInRun);
}

} // namespace
} // namespace gapline::test
