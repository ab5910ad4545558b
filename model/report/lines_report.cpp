#include "model/report/lines_report.h"

#include "model/base/statistics.h"
#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/report/lines_text.h"
#include "model/report/removal_text.h"

#include <fmt/ranges.h>
#include <set>

namespace gapline {
namespace {

constexpr size_t kMostLinesShown = 60;
/// Of a longer kernel: the most important lines, with their neighbours.
constexpr size_t kLeadingLines = 10;
constexpr size_t kLinesAround = 2;
constexpr size_t kMostCodeBytes = 160;

std::vector<std::string> keysOfKinds(const std::vector<ProblemKind>& kinds)
{
    std::vector<std::string> keys;
    std::ranges::transform(kinds, std::back_inserter(keys), [](ProblemKind kind) { return keyOf(kind); });
    return keys;
}

std::set<size_t> linesToShow(const LineProfile& profile)
{
    std::set<size_t> shown;
    const size_t around = profile.lines.size() <= kMostLinesShown ? kMostLinesShown : kLinesAround;
    const std::vector<const KernelLine*> ranked = profile.ranked();
    for (size_t rank = 0; rank < std::min(ranked.size(), kLeadingLines); ++rank) {
        const auto at = static_cast<size_t>(ranked[rank] - profile.lines.data());
        for (size_t near = at - std::min(at, around); near <= at + around && near < profile.lines.size(); ++near)
            shown.insert(near);
    }
    return shown;
}

std::string rowOf(const Tuning& tuning, const KernelLine& line)
{
    const auto unlessZero = [](int64_t value, auto format) { return value > 0 ? format(value) : std::string(); };
    const std::string saving = unlessZero(nsOfShare(tuning, line.savedShare.value_or(0)), formatDuration);
    const std::string used = line.efficiency ? fmt::format("{:.0f}%", 100 * *line.efficiency) : "";
    const std::string code =
        shownCode(line.text.substr(0, kMostCodeBytes)) + (line.text.size() > kMostCodeBytes ? "..." : "");
    return fmt::format("{:>8} {:>5} {:>5} {:>8} {:>4} {:>5}  {}", saving,
                       line.hasCode ? shortCount(line.executions) : "", unlessZero(line.work.flops(), shortCount),
                       unlessZero(line.work.globalBytes, formatBytes), used, line.number, code);
}

void writeWork(Json& json, const LineWork& work)
{
    json.number("flops", work.flops());
    json.number("half_operations", work.halfOperations);
    json.number("float_operations", work.floatOperations);
    json.number("double_operations", work.doubleOperations);
    json.number("integer_operations", work.integerOperations);
    json.number("math_calls", work.mathCalls);
    json.number("atomics", work.atomics);
    json.number("constant_bytes", work.constantBytes);
    json.number("local_bytes", work.localBytes);
    json.number("private_bytes", work.privateBytes);
}

std::optional<int64_t> nsIfKnown(const Tuning& tuning, std::optional<double> share)
{
    return share ? std::optional(nsOfShare(tuning, *share)) : std::nullopt;
}

void writeLine(Json& json, const Tuning& tuning, const KernelLine& line)
{
    json.text("file", validUtf8(line.file));
    json.number("line", line.number);
    json.text("text", validUtf8(line.text));
    json.number("executions", line.executions);
    json.number("global_bytes", line.work.globalBytes);
    json.real("efficiency", line.efficiency);
    json.number("saving_ns", nsIfKnown(tuning, line.savedShare));
    json.texts("problems", keysOfKinds(line.problems));
    json.real("active_lanes", line.activeShare);
    json.real("bank_ways", line.bankWays);
    writeWork(json, line.work);
}

void writeProblem(Json& json, const Tuning& tuning, const KernelProblem& problem)
{
    const RemovalText words = describeRemoval(problem.symptom);
    const std::optional<ProblemKind> kind = kindOf(problem.symptom.removal);
    json.text("problem", kind ? keyOf(*kind) : "");
    json.objects("lines", problem.lines, [&](size_t at) {
        json.text("file", validUtf8(tuning.lines.lines[at].file));
        json.number("line", tuning.lines.lines[at].number);
    });
    json.number("saving_ns", scaled(wholeNsOf(tuning, problem), problem.savedShare));
    json.flag("is_bound", givesOnlyBound(problem.symptom.removal));
    json.flag("same_output", problem.hasSameOutput);
    json.text("explanation", words.fault);
    json.text("experiment", words.variant);
    json.text("fix", words.advice);
    json.text("code", validUtf8(fmt::format("{}", fmt::join(problem.symptom.fix, "\n"))));
    json.text("example", problem.symptom.fix.empty() ? words.example : "");
}

} // namespace

void addPassages(Page& page, const std::vector<Passage>& passages)
{
    for (const Passage& passage : passages) {
        if (passage.style == Passage::Lead)
            page.space();
        if (passage.style != Passage::Code) {
            page.paragraph(passage.text);
            continue;
        }
        page.space();
        for (std::string_view rest = passage.text; !rest.empty(); rest = after(rest, "\n"))
            page.verbatim(fmt::format("    {}", before(rest, "\n")));
        page.space();
    }
}

void addAnnotatedSource(Page& page, const Tuning& tuning)
{
    const LineProfile& profile = tuning.lines;
    if (profile.lines.empty())
        return;
    const std::set<size_t> chosen = linesToShow(profile);
    std::vector<size_t> shown(chosen.begin(), chosen.end());
    const auto isInFirstFile = [&](size_t at) { return profile.lines[at].file == profile.ranked()[0]->file; };
    std::ranges::stable_partition(shown, isInFirstFile);
    const KernelLine* previous = nullptr;
    for (const size_t at : shown) {
        const KernelLine& line = profile.lines[at];
        if (!previous || previous->file != line.file) {
            page.heading(line.file.empty() ? "The source that the program gave the driver" : printable(line.file));
            page.verbatim(fmt::format("{:>8} {:>5} {:>5} {:>8} {:>4} {:>5}", "Saving", "Runs", "Flops", "Global",
                                      "Used", "Line"));
        } else if (previous + 1 != &line) {
            page.verbatim(fmt::format("{:>40}", "..."));
        }
        page.verbatim(rowOf(tuning, line));
        if (!line.problems.empty())
            page.verbatim(fmt::format("{:>42}^ {}", "", fmt::join(keysOfKinds(line.problems), ", ")));
        previous = &line;
    }
    page.space();
    if (profile.isEstimated)
        page.paragraph(
            "The counts are scaled up from some of the work-groups, since counting all would take too long.");
    if (shown.size() < profile.lines.size())
        page.paragraph("--json has all lines.");
    for (const std::string& sentence : describeCleared(profile))
        page.paragraph(sentence, "- ");
}

void writeLines(Json& json, const Tuning& tuning)
{
    const LineProfile& profile = tuning.lines;
    json.objects("lines", profile.ranked(), [&](const KernelLine* line) { writeLine(json, tuning, *line); });
    json.texts("problems", keysOfKinds(profile.kinds()));
    json.objects("costs", profile.problems, [&](const KernelProblem& problem) { writeProblem(json, tuning, problem); });
    json.texts("other_suspects", describeCleared(profile));
    json.text("lines_note", validUtf8(profile.gap));
    const char* counts = profile.isOutputChecked ? "checked" : "unchecked";
    if (profile.isEstimated)
        counts = "estimated";
    json.text("counts", profile.roofline ? counts : "");
    json.object("roofline", [&] {
        const std::optional<Roofline>& roofline = profile.roofline;
        json.number("bytes", roofline ? std::optional(roofline->work.globalBytes) : std::nullopt);
        json.number("flops", roofline ? std::optional(roofline->work.flops()) : std::nullopt);
        json.number("floor_ns", nsIfKnown(tuning, roofline ? roofline->floorShare() : std::nullopt));
        json.number("memory_bytes",
                    roofline && !profile.isEstimated ? std::optional(roofline->memoryBytes) : std::nullopt);
    });
}

} // namespace gapline
