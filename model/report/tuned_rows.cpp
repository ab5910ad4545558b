#include "model/report/tuned_rows.h"

#include "model/base/text.h"
#include "model/report/answer_order.h"
#include "model/store/trace_file.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

/// A trace does not say how it was recorded, so one without any code counts as private.
bool holdsCode(const TraceSource& trace)
{
    const Database database = openTrace(trace.databasePath());
    return readingTrace(trace.name(), [&] {
        return database.firstValue("SELECT EXISTS (SELECT 1 FROM sources JOIN texts ON id = text_id WHERE text != '') "
                                   "OR EXISTS (SELECT 1 FROM host_lines)") == "1";
    });
}

/// Only a lead is sure to have no name from the code in it.
std::vector<std::string> paragraphsOfPassages(const std::vector<Passage>& passages, bool withSource)
{
    std::vector<std::string> paragraphs;
    for (const Passage& passage : passages) {
        if (passage.style == Passage::Lead || (passage.style == Passage::Text && withSource))
            paragraphs.push_back(passage.text);
    }
    return paragraphs;
}

TuningAnswer answerOfVersion(const Tuning& tuning, const KernelVersion& best, bool withSource)
{
    std::vector<std::string> paragraphs{fmt::format("{}: {}", best.title(), best.verdict)};
    if (withSource)
        std::ranges::copy(best.paragraphs, std::back_inserter(paragraphs));
    else if (!best.condition.empty())
        paragraphs.emplace_back("It is safe only under a condition, which names parts of the source.");
    if (!best.hostCode.empty())
        paragraphs.emplace_back("It needs a change on the host.");
    if (withSource)
        std::ranges::move(describePatch(tuning, best.kernel.patch), std::back_inserter(paragraphs));
    return {1 / best.factor, {{fmt::format("{}", fmt::join(paragraphs, "\n")), Passage::Lead}}};
}

std::string summariseTuning(const Tuning& tuning, const KernelVersion* best, bool withSource)
{
    std::vector<TuningAnswer> answers;
    if (best)
        answers.push_back(answerOfVersion(tuning, *best, withSource));
    // A compiler's reason can quote the source.
    if (!withSource && !tuning.lines.gap.empty())
        answers.push_back({.passages = {{"Its lines were not measured.", Passage::Lead}}});
    else
        answers.push_back(answerOfLines(tuning, false));
    return fmt::format("{}", fmt::join(paragraphsOfPassages(largestFirst(answers), withSource), "\n"));
}

} // namespace

TunedKernel rowsOfTuning(const Tuning& tuning, const KernelVersion* best, const SecretMask& secrets, bool withSource)
{
    const auto masked = [&](const std::string& text) { return validUtf8(secrets.source(text)); };
    TunedKernel tuned;
    TunedKernelRow& row = tuned.kernel;
    row.kernel = validUtf8(tuning.launch.kernel);
    row.launch = static_cast<int64_t>(tuning.launch.number);
    row.device = validUtf8(tuning.device);
    row.ns = tuning.baseline.ns;
    if (const std::optional<double> floor = tuning.lines.roofline.value_or(Roofline()).floorShare())
        row.floorNs = nsOfShare(tuning, *floor);
    // An edit was timed later than the original, and only their ratio holds.
    if (best)
        row.bestNs = nsOfShare(tuning, 1 / best->factor);
    row.summary = masked(summariseTuning(tuning, best, withSource));
    if (best && withSource)
        row.patch = masked(best->kernel.patch.diff);

    for (size_t i = 0; i < tuning.lines.lines.size(); ++i) {
        const KernelLine& line = tuning.lines.lines[i];
        const bool hasCost = !line.problems.empty() || line.savedShare.value_or(0) > 0;
        if (!line.isInKernel && !hasCost)
            continue;
        TunedLineRow& lineRow = tuned.lines.emplace_back();
        lineRow.kernel = row.kernel;
        lineRow.file = validUtf8(line.file);
        lineRow.line = line.number;
        if (withSource)
            lineRow.text = masked(line.text);
        if (line.hasCode)
            lineRow.executions = line.executions;
        if (line.savedShare)
            lineRow.savingNs = nsOfShare(tuning, *line.savedShare);
        std::vector<const char*> kinds;
        std::ranges::transform(line.problems, std::back_inserter(kinds), [](ProblemKind kind) { return keyOf(kind); });
        lineRow.problems = fmt::format("{}", fmt::join(kinds, "\n"));
        const std::vector<Passage> passages = describeProblemsAt(tuning, i, false);
        lineRow.explanation = masked(fmt::format("{}", fmt::join(paragraphsOfPassages(passages, withSource), " ")));
    }
    return tuned;
}

void keepTuning(const TraceSource& trace, const Tuning& tuning, const KernelVersion* best, const SecretMask& secrets)
{
    saveTunedKernel(trace, rowsOfTuning(tuning, best, secrets, holdsCode(trace)));
}

} // namespace gapline
