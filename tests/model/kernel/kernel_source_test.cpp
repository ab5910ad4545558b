#include "model/kernel/kernel_source.h"
#include "model/report/roofline_text.h"
#include "model/report/tuned_rows.h"

#include <gtest/gtest.h>

namespace gapline::test {
namespace {

/// Two generated lines, a file of three that starts at line 10 of a script, and a header.
KernelSource threeParts()
{
    return {{{"", 1, false, "#define A 1\n#define B 2\n"},
             {"/src/run.py", 10, false, "kernel void\nk(global int* p)\n{ *p = A; }\n"},
             {"/src/util.h", 1, true, "int f();\nint g();\n"}}};
}

Tuning tuningWithSlowLine()
{
    Tuning tuning{.launch = {.kernel = "k", .number = 2}, .baseline = {.ns = 1000}};
    tuning.lines.lines = {{.file = "k.cl", .number = 1, .text = "int helper();", .hasCode = true},
                          {.file = "k.cl", .number = 5, .text = "{", .isInKernel = true},
                          {.file = "k.cl",
                           .number = 6,
                           .text = "mine[i] = 0x5EC2E7AB;",
                           .hasCode = true,
                           .executions = 8,
                           .savedShare = 0.5,
                           .problems = {ProblemKind::Uncoalesced},
                           .isInKernel = true}};
    tuning.lines.problems = {{{.removal = Removal::Transpose, .subject = "mine"}, {2}, 0.5}};
    tuning.lines.roofline = Roofline{.work = {.floatOperations = 4000}, .memoryBytes = 500};
    return tuning;
}

TEST(KernelSource, AnEditKeepsTheBytesOfTheLinesThatItLeavesAlone)
{
    const SourcePart original{.text = "// Gr\xFC\xDF\r\nint key = 123456;\r\nint a;\r\n",
                              .shown = "// Gr??\nint key = [masked];\nint a;\n"};
    KernelSource source{{original}};
    source.edit(0, original, "int b;\n// Gr??\nint key = [masked];\n");
    EXPECT_EQ(source.driversText(), "int b;\r\n// Gr\xFC\xDF\r\nint key = 123456;\r\n");
    source.edit(0, original, original.shown);
    EXPECT_EQ(source.driversText(), original.text);
}

TEST(KernelSource, AnEditNeverJoinsTwoParts)
{
    KernelSource source = threeParts();
    source.edit(0, threeParts().parts[0], "// only a comment");
    EXPECT_TRUE(source.driversText().starts_with("// only a comment\nkernel void"));
}

TEST(KernelSource, LinesAreFoundByFileAndByTheKernelsName)
{
    const KernelSource source = threeParts();
    EXPECT_EQ(source.find("/src/run.py", 12).value().line, 2);
    EXPECT_EQ(source.find("", 2).value().part, 0U);
    EXPECT_FALSE(source.find("/src/run.py", 13));
    EXPECT_EQ(source.findKernel("k").value().line, 1);
    EXPECT_FALSE(source.findKernel("ke"));
}

TEST(KernelSource, EachDriversErrorsAreAtTheirLines)
{
    for (const char* log :
         {"error: /cache/tempfile_x.cl:5:8: no A here\n",
          "error: /cache/tempfile_x.cl:5:8 <Spelling=/cache/tempfile_x.cl:1:11>: no A here",
          "<kernel>:1:1: warning: unused\n<kernel>:5:8: error: no A here\n{ *p = A; }\n", "1:5:8: error: no A here",
          "/tmp/comgr-1/input/CompileSource:5:8: fatal error: no A here"}) {
        const std::vector<BuildError> errors = errorsInLog(log, threeParts());
        ASSERT_EQ(errors.size(), 1U) << log;
        EXPECT_EQ(errors[0].message, "no A here");
        EXPECT_EQ(errors[0].place.value().part, 1U);
        EXPECT_EQ(errors[0].place->line, 2);
    }
    EXPECT_EQ(errorsInLog("error: ./util.h:2:1: bad", threeParts()).at(0).place.value().part, 2U);
    EXPECT_FALSE(errorsInLog("error: /usr/include/opencl-c.h:2:1: bad", threeParts()).at(0).place);
}

TEST(TunedRows, TheyHaveTheKernelsOwnLinesWithoutSecrets)
{
    SecretMask secrets;
    secrets.commandLine("./solver --api-key 0x5EC2E7AB");
    const TunedKernel rows = rowsOfTuning(tuningWithSlowLine(), nullptr, secrets, true);
    ASSERT_EQ(rows.lines.size(), 2U);
    EXPECT_FALSE(rows.lines[0].executions);
    EXPECT_EQ(rows.lines[1].text, "mine[i] = [masked];");
    EXPECT_EQ(rows.lines[1].savingNs, 500);
    EXPECT_EQ(rows.lines[1].problems, "uncoalesced");
    EXPECT_NE(rows.lines[1].explanation.find("accesses to mine"), std::string::npos);
    EXPECT_FALSE(rows.kernel.bestNs);
}

TEST(TunedRows, WithoutSourceTheyQuoteNothing)
{
    KernelVersion best{.name = "Edit 1", .factor = 4, .condition = "mine is apart", .paragraphs = {"mine is apart"}};
    best.kernel.patch.diff = "+mine";
    const TunedKernel rows = rowsOfTuning(tuningWithSlowLine(), &best, {}, false);
    const TunedLineRow& line = rows.lines.at(1);
    EXPECT_EQ((rows.kernel.summary + rows.kernel.patch + line.text + line.explanation).find("mine"), std::string::npos);
    EXPECT_EQ(line.savingNs, 500);
    EXPECT_EQ(rows.kernel.bestNs, 250);
}

TEST(RooflinePoint, ItIsMeasuredOrItsLackIsExplained)
{
    Tuning tuning = tuningWithSlowLine();
    EXPECT_EQ(pointOnRoofline(tuning).value().flopsPerByte, 8);
    EXPECT_EQ(pointOnRoofline(tuning)->flopsPerSecond, 4e9);
    EXPECT_NE(describeRoofline(tuning, std::nullopt).find("roofs are not known"), std::string::npos);
    tuning.lines.roofline->work = {.integerOperations = 4000};
    EXPECT_FALSE(pointOnRoofline(tuning));
    EXPECT_NE(describeRoofline(tuning, DeviceLimits()).find("no floating-point operations"), std::string::npos);
}

} // namespace
} // namespace gapline::test
