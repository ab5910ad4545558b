#include "model/report/tuned_rows.h"
#include "model/report/tuning_report.h"

#include <gtest/gtest.h>
#include <map>

namespace gapline::test {
namespace {

constexpr int64_t kOrderedKernelNs = 1'000'000;

GroupTrial trialSaving(int percent, const WorkSize& group = {8})
{
    return {group, kOrderedKernelNs / 100 * (100 - percent), Match::Identical};
}

RewrittenKernel rewriteSaving(RewriteKind kind, int percent)
{
    return {.notes = {{kind}}, .trial = trialSaving(percent), .isFaster = true};
}

/// Each saving is in percent.
Tuning tuningWithSavings(int ofPatch, int ofLine, int ofSize)
{
    Tuning tuning{.launch = {.kernel = "k", .global = {64}}, .baseline = trialSaving(0)};
    tuning.best = trialSaving(ofSize, {ofSize > 0 ? 16U : 8U});
    tuning.rewrites.kernelOnly = rewriteSaving(RewriteKind::Unroll, ofPatch);
    tuning.lines = {
        .lines = {{.number = 1, .text = "*out = exp(*in);", .hasCode = true}},
        .problems = {{.symptom = {.removal = Removal::CheapCall}, .lines = {0}, .savedShare = ofLine / 100.0}},
        .roofline = Roofline()};
    return tuning;
}

std::string orderOfAnswersIn(const std::string& report)
{
    std::map<size_t, std::string> names;
    for (const auto& [name, text] : {std::pair("patch", "    unroll"),
                                     {"host", "    coarsen"},
                                     {"rounding", "These change the rounding"},
                                     {"line", "slow-math at line 1"},
                                     {"size", "Change the work-group size"},
                                     {"source", "Runs Flops"}})
        names[report.find(text)] = name;
    names.erase(std::string::npos);
    std::string order;
    for (const auto& [at, name] : names)
        order += order.empty() ? name : " " + name;
    return order;
}

TEST(AnswerOrder, TheLargestSavingComesFirst)
{
    EXPECT_EQ(orderOfAnswersIn(textReport(tuningWithSavings(6, 92, 0))), "line patch source");
    EXPECT_EQ(orderOfAnswersIn(textReport(tuningWithSavings(6, 20, 50))), "size line patch source");
    EXPECT_EQ(orderOfAnswersIn(textReport(tuningWithSavings(90, 92, 99))), "size patch line source");

    Tuning tuning = tuningWithSavings(6, 30, 0);
    tuning.rewrites.alone = {rewriteSaving(RewriteKind::FastMath, 60)};
    tuning.rewrites.alone[0].changesRounding = true;
    EXPECT_EQ(orderOfAnswersIn(textReport(tuning)), "rounding line patch source");
    tuning.rewrites.withHost = rewriteSaving(RewriteKind::Coarsen, 80);
    EXPECT_EQ(orderOfAnswersIn(textReport(tuning)), "host patch rounding line source");
}

TEST(AnswerOrder, OfAboutEqualSavingsAPatchComesFirstAndASizeLast)
{
    EXPECT_EQ(orderOfAnswersIn(textReport(tuningWithSavings(50, 53, 56))), "patch line size source");
}

TEST(AnswerOrder, ATraceKeepsTheSameOrder)
{
    const auto startsWithLine = [](double factor) {
        const KernelVersion best{.kind = KernelVersion::Kind::Rewrite, .name = "unroll", .factor = factor};
        return rowsOfTuning(tuningWithSavings(6, 92, 0), &best, {}, false).kernel.summary.starts_with("slow-math");
    };
    EXPECT_TRUE(startsWithLine(1.06));
    EXPECT_FALSE(startsWithLine(12));
}

} // namespace
} // namespace gapline::test
