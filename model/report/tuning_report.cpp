#include "model/report/tuning_report.h"

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/findings/finding_writer.h"
#include "model/report/kernel_json.h"
#include "model/report/limit_text.h"
#include "model/report/lines_report.h"
#include "model/report/rewrites_report.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

int64_t launchesOf(const std::vector<SizeCount>& sizes)
{
    int64_t count = 0;
    for (const SizeCount& size : sizes)
        addTo(count, static_cast<int64_t>(size.launches));
    return count;
}

std::string listSizes(const std::vector<SizeCount>& sizes)
{
    constexpr size_t kMostListed = 4;
    std::vector<std::string> names;
    for (size_t i = 0; i < std::min(sizes.size(), kMostListed); ++i)
        names.push_back(describeWorkSize(sizes[i].global));
    return fmt::format("{}{}", fmt::join(names, ", "),
                       sizes.size() > kMostListed ? fmt::format(" and {} more", sizes.size() - kMostListed) : "");
}

const char* whySizeStays(const Tuning& tuning)
{
    switch (tuning.obstacle) {
    case Tuning::Obstacle::NotAsked:
        return "with --no-sizes, no other is tried";
    case Tuning::Obstacle::SizeIsRequired:
        return "the kernel requires it, with reqd_work_group_size";
    case Tuning::Obstacle::OutputDiffers:
        return "without a matching output, no other size can be checked";
    case Tuning::Obstacle::OutputVaries:
        return "the result varies from run to run, so no other size can be checked";
    case Tuning::Obstacle::None:
        break;
    }
    const auto otherCount = std::ssize(tuning.candidates) - 1;
    const auto wrongCount = std::ranges::count_if(tuning.candidates, &GroupTrial::isRefuted);
    if (otherCount == 0)
        return tuning.isCutShort ? "the time limit left no time to try another" : "no other divides the global size";
    if (wrongCount == otherCount)
        return "every other size that was tried changes the output or fails";
    if (wrongCount > 0)
        return "no size with the same output is clearly faster";
    return "no other that was tried is clearly faster";
}

std::string describeRounding(const OutputError& error, double tolerance)
{
    std::string text;
    if (error.input != CheckInput::Captured)
        text = fmt::format("{}, ", describeInput(error.input));
    text += error.differingCount == 1 ? "1 value differs" : formatCount(error.differingCount) + " values differ";
    text += fmt::format(", with a relative error of at most {:.2g}.", error.largestShare);
    if (error.largestShare > tolerance)
        text += " Errors that large are only in values that any slight change of the input moves as far.";
    return text;
}

/// What is wrong or unknown comes first, and a wrong edit gets no speed-up.
std::string describeEdit(const Tuning& tuning)
{
    const GroupTrial& edit = tuning.baseline;
    const std::string match = describeMatch(tuning, edit, "The edited kernel");
    if (!tuning.editTiming && edit.hasFailed())
        return fmt::format("The edited kernel does not run every time: it {}.", printable(edit.problem));
    if (!tuning.editTiming)
        return fmt::format("{} So its time, {} in place of {}, does not count.", match, formatDuration(edit.ns),
                           formatDuration(tuning.original->ns));
    const PairedTiming& timing = *tuning.editTiming;
    const int64_t editNs = std::max<int64_t>(timing.gain.beforeNs - timing.gain.savedNs, 1);
    std::string times = fmt::format("The edited kernel takes {}, and the captured one {}", formatDuration(editNs),
                                    formatDuration(timing.gain.beforeNs));
    if (timing.speed == Speed::Faster && edit.hasSameOutput())
        times += fmt::format(": {} times as fast", speedUpOf(timing.gain.beforeNs, editNs));
    times += ". Outcome: " + describeTiming(timing);
    return edit.hasSameOutput() ? times + " " + match : match + " " + times;
}

std::string describeInputs(const Tuning& tuning)
{
    if (tuning.inputs.size() < 2)
        return "Outputs were checked on the captured input alone.";
    std::vector<const char*> inputs;
    std::ranges::transform(tuning.inputs, std::back_inserter(inputs), describeInput);
    return fmt::format("Outputs were checked on {} inputs: {}. All keep the global size, the integer arguments and the "
                       "range of other integers.",
                       inputs.size(), fmt::join(inputs, "; "));
}

/// "Replayed launch 1 of Fan2, ..., on NVIDIA H100."
std::string describeReplay(const Tuning& tuning)
{
    std::string text = fmt::format("Replayed {}, on {}.", describeLaunch(tuning.launch), printable(tuning.device));
    if (const std::optional<KernelInRun>& run = tuning.inRun)
        text += fmt::format(" The kernel ran {} for {} in all: {} of the kernels' time, in a run of {}.",
                            formatTimes(run->launches), formatDuration(run->ns),
                            formatShare(run->ns, run->allKernelsNs), formatDuration(run->runNs));
    if (tuning.inRun && !tuning.inRun->nextKernel.empty())
        text += fmt::format(" {} takes {} of that time; --kernel chooses it.", printable(tuning.inRun->nextKernel),
                            formatShare(tuning.inRun->nextKernelNs, tuning.inRun->allKernelsNs));
    return text;
}

/// Whether the outcome of an edit or of the sizes is an answer, and not only a detail for further down.
bool isOutcomeAnAnswer(const Tuning& tuning)
{
    if (const RewrittenKernel* rewritten = tuning.bestRewritten())
        return tuning.best.ns < rewritten->trial.ns;
    return tuning.original || tuning.isImproved() || tuning.lines.lines.empty();
}

/// Whoever has edited the kernel wants that outcome before all else.
TuningAnswer answerOfOutcome(const Tuning& tuning)
{
    TuningAnswer answer{tuning.original ? 0 : ratio(tuning.best.ns, tuning.baseline.ns)};
    for (const std::string& paragraph : describeOutcome(tuning))
        answer.passages.push_back({paragraph, answer.passages.empty() ? Passage::Lead : Passage::Text});
    return answer;
}

/// For equal savings, a patch comes first, since it is ready. A size can hide a line's fault, but the line is the
/// cause.
std::vector<TuningAnswer> answersOf(const Tuning& tuning, const std::string& patchPath)
{
    std::vector<TuningAnswer> answers = describeRewrites(tuning, patchPath);
    const bool hasFault = !tuning.lines.kinds().empty();
    if (hasFault)
        answers.push_back(answerOfLines(tuning));
    if (isOutcomeAnAnswer(tuning))
        answers.push_back(answerOfOutcome(tuning));
    if (!hasFault)
        answers.push_back(answerOfLines(tuning));
    return answers;
}

/// Paragraphs: the limit with its evidence, and what usually helps.
std::vector<std::string> describeLimit(const Tuning& tuning)
{
    const KernelLimit::Kind kind = tuning.limit.kind();
    const auto [evidence, advice] = explainLimit(tuning.limit, tuning.evidence);
    const char* lead = tuning.isImproved() ? "Limit, at the present size" : "Limit";
    std::vector<std::string> paragraphs{fmt::format("{}: {}. {}", lead, nameOf(kind), evidence)};
    if (kind != KernelLimit::Kind::Unknown && !advice.empty())
        paragraphs.push_back("What usually helps: " + advice);
    else if (!advice.empty())
        paragraphs.push_back(advice);
    if (!tuning.evidence.countersNote.empty())
        paragraphs.push_back("Counters: " + printable(tuning.evidence.countersNote));
    return paragraphs;
}

void addLimit(Page& page, const Tuning& tuning)
{
    page.heading("What limits it");
    for (const std::string& paragraph : describeLimit(tuning))
        page.paragraph(paragraph);
    page.space();
    for (const DeviceUse& use : tuning.limit.uses)
        page.paragraph(describeUse(use), fmt::format("  {:<40}", labelOf(tuning.limit, use)));
    for (const auto& [name, value] : describeFacts(tuning.evidence.resources, tuning.evidence.occupancy))
        page.paragraph(value.value_or("unknown"), fmt::format("  {:<40}", name));
    if (tuning.evidence.limits) {
        page.space();
        page.paragraph(describeLimits(*tuning.evidence.limits));
    }
}

void writeSize(Json& json, const char* key, const WorkSize& size)
{
    if (size.empty())
        json.number(key, std::nullopt);
    else
        json.array(key, size, [&](uint64_t side) { json.number(nullptr, static_cast<int64_t>(side)); });
}

const char* keyOfInput(CheckInput input)
{
    constexpr std::array kKeys{"captured",     "scrambled",    "other floats",
                               "other floats", "wider floats", "other integers"};
    return kKeys.at(static_cast<size_t>(input));
}

const char* keyOfMatch(Match match)
{
    constexpr std::array kKeys{"identical", "close", "reordered", "unchecked", "differs"};
    return kKeys.at(static_cast<size_t>(match));
}

/// Of a trial that may not have been run in turns, or may not be there at all.
void writeVerdict(Json& json, const GroupTrial* trial, const std::optional<PairedTiming>& timing)
{
    std::string outcome = timing ? keyOf(timing->speed) : "";
    std::string results;
    if (trial && trial->hasFailed()) {
        outcome = "failed";
    } else if (trial && trial->isRefuted()) {
        outcome = "changes results";
        results = "differ";
    } else if (trial) {
        results = trial->hasSameOutput() ? "same" : "unknown";
    }
    json.text("outcome", outcome);
    json.text("results", results);
    json.number("runs", timing ? std::optional(timing->pairs) : std::nullopt);
    json.number("saved_ns", timing ? std::optional(timing->gain.savedNs) : std::nullopt);
    json.number("low_ns", timing ? timing->gain.lowNs : std::nullopt);
    json.number("high_ns", timing ? timing->gain.highNs : std::nullopt);
    const bool hasProblem = trial && !trial->hasSameOutput();
    std::string reason = hasProblem ? validUtf8(trial->problem) : "";
    if (timing && !timing->remarks.empty())
        reason += (hasProblem ? ". " : "") + timing->remarks;
    json.text("reason", reason);
}

void writeTrial(Json& json, const GroupTrial& trial)
{
    writeSize(json, "group", trial.group);
    json.number("ns", trial.ns > 0 ? std::optional(trial.ns) : std::nullopt);
    json.flag("same_output", trial.hasSameOutput());
    json.flag("identical", trial.match == Match::Identical);
    json.text("problem", validUtf8(trial.problem));
    json.text("output", trial.hasFailed() ? "" : keyOfMatch(trial.match));
    const bool isCounted = trial.match == Match::Identical || trial.error.differingCount > 0;
    json.number("differing_values", isCounted ? std::optional(trial.error.differingCount) : std::nullopt);
    json.real("max_error", isCounted ? std::optional(trial.error.largestShare) : std::nullopt);
    json.text("input", trial.match == Match::Identical || trial.hasFailed() ? "" : keyOfInput(trial.error.input));
    writeVerdict(json, &trial, trial.timing);
}

} // namespace

std::string describeFit(const Tuning& tuning)
{
    std::vector<SizeCount> fitting;
    std::vector<SizeCount> others;
    std::ranges::partition_copy(tuning.launch.sizes, std::back_inserter(fitting), std::back_inserter(others),
                                [&](const SizeCount& size) { return fits(tuning.best.group, size.global); });
    const int64_t fittingCount = launchesOf(fitting);
    std::string text;
    if (others.empty())
        text = fmt::format("It fits every global size of this kernel in the run: {} ({}).", listSizes(fitting),
                           formatTimes(fittingCount));
    else
        text = fmt::format("It fits {} of the run's {} launches, with global size {}.", formatCount(fittingCount),
                           formatCount(launchesOf(tuning.launch.sizes)), listSizes(fitting));
    if (tuning.launch.otherLaunches > 0)
        text += fmt::format(" Another build of this name was launched {}, and is not covered.",
                            formatTimes(static_cast<int64_t>(tuning.launch.otherLaunches)));
    if (fittingCount > 1)
        text += " Only the captured launch was timed.";
    return text;
}

std::string describeTiming(const PairedTiming& timing)
{
    const auto signedDuration = [](int64_t ns) { return (ns < 0 ? "-" : "") + formatDuration(std::abs(ns)); };
    const Gain& gain = timing.gain;
    std::string text = fmt::format("{}. The saving is {} of {}", keyOf(timing.speed), signedDuration(gain.savedNs),
                                   formatDuration(gain.beforeNs));
    if (gain.lowNs && gain.highNs)
        text += fmt::format(", with a 99% interval from {} to {}", signedDuration(*gain.lowNs),
                            signedDuration(*gain.highNs));
    text += fmt::format(", in {} of runs.", formatCount(timing.pairs, "pair"));
    return timing.remarks.empty() ? text : text + " " + timing.remarks;
}

std::string describeAdvice(const Tuning& tuning)
{
    const std::string present = describeWorkSize(tuning.baseline.group);
    if (tuning.isImproved())
        return fmt::format("Change the work-group size from {} to {}: {} in place of {}, {} times as fast.", present,
                           describeWorkSize(tuning.best.group), formatDuration(tuning.best.ns),
                           formatDuration(tuning.baseline.ns), speedUpOf(tuning.baseline.ns, tuning.best.ns));
    if (tuning.isLeaderClearlyFaster)
        return fmt::format("Unchecked: work-groups of {} take {} in place of {} with {}, but their output cannot be "
                           "checked. Check the program's results yourself if you change the size.",
                           describeWorkSize(tuning.leader->group), formatDuration(tuning.leader->ns),
                           formatDuration(tuning.baseline.ns), present);
    return fmt::format("Keep the work-group size ({}, {}): {}.", present, formatDuration(tuning.baseline.ns),
                       whySizeStays(tuning));
}

std::string describeMatch(const Tuning& tuning, const GroupTrial& trial, const char* subject)
{
    const bool isOnCaptured = trial.error.input == CheckInput::Captured;
    const std::string problem = printable(trial.problem);
    switch (trial.match) {
    case Match::Identical:
        return fmt::format("{} matches the captured output exactly.", subject);
    case Match::WithinTolerance:
        return fmt::format("{} matches the captured output, but for rounding: {}", subject,
                           describeRounding(trial.error, tuning.tolerance));
    case Match::Reordered:
        return fmt::format("{} matches the captured output, but for its order, which the kernel does not fix: {}.",
                           subject, problem);
    case Match::Unchecked:
        return fmt::format("{} is unchecked: {}.", subject, problem);
    case Match::Differs:
        break;
    }
    if (isOnCaptured)
        return fmt::format("{} does not match the captured output: {}.", subject, problem);
    std::string text = fmt::format("{} does not match the captured kernel: {}.", subject, problem);
    if (trial.error.input == CheckInput::Scrambled)
        return text + " On the captured input that is hidden by what the memory already held.";
    return text + " It matches on the captured input, so it is right only if the program never has such data.";
}

std::string describeWorkSize(const WorkSize& size)
{
    return size.empty() ? "the driver's choice" : fmt::format("{}", fmt::join(size, " x "));
}

std::string describeLaunch(const LaunchSummary& launch)
{
    return fmt::format("launch {} of {}, with global size {} and work-groups of {}", launch.number,
                       printable(launch.kernel), describeWorkSize(launch.global), describeWorkSize(launch.group));
}

std::string speedUpOf(int64_t beforeNs, int64_t afterNs)
{
    const double factor = ratio(beforeNs, afterNs);
    return fmt::format("{:.{}f}", factor, factor < 10 ? 2 : 0);
}

std::string labelOf(const Tuning& tuning, const GroupTrial& trial)
{
    std::string label = describeWorkSize(trial.group);
    if (trial.group == tuning.baseline.group)
        label += " (now)";
    else if (trial.group == tuning.best.group)
        label += " (best)";
    return label;
}

std::vector<GroupTrial> rankedTrials(const Tuning& tuning)
{
    std::vector<GroupTrial> trials = tuning.candidates;
    std::ranges::stable_sort(trials, {},
                             [](const GroupTrial& t) { return std::tuple(t.isRefuted(), t.hasFailed(), t.ns); });
    return trials;
}

std::string describeOutput(const GroupTrial& trial)
{
    if (trial.hasFailed())
        return printable(trial.problem);
    return keyOfMatch(trial.match);
}

std::string describeCondition(const Tuning& tuning)
{
    if (!tuning.isImproved())
        return {};
    std::vector<std::string> parts;
    if (tuning.observesGroups())
        parts.push_back(fmt::format("the kernel is right for this size on all of its inputs ({})", tuning.howObserved));
    if (tuning.growsLocalArguments)
        parts.emplace_back("its local arguments grow in step with the work-group, as they did here");
    if (tuning.best.match == Match::WithinTolerance)
        parts.emplace_back("differences in rounding do not matter");
    if (tuning.best.match == Match::Reordered)
        parts.push_back(fmt::format("the order of its output does not matter ({})", printable(tuning.best.problem)));
    std::vector<SizeCount> unfit = tuning.launch.sizes;
    std::erase_if(unfit, [&](const SizeCount& size) { return fits(tuning.best.group, size.global); });
    if (!unfit.empty())
        parts.push_back(fmt::format("you keep the old work-group size for the global size {}, which {} does not divide",
                                    listSizes(unfit), describeWorkSize(tuning.best.group)));
    return fmt::format("{}", fmt::join(parts, ", and "));
}

std::vector<std::string> describeOutcome(const Tuning& tuning)
{
    std::vector<std::string> paragraphs;
    if (tuning.original)
        paragraphs.push_back(describeEdit(tuning));
    paragraphs.push_back(describeAdvice(tuning));
    if (tuning.isImproved()) {
        const std::string condition = describeCondition(tuning);
        paragraphs.push_back(condition.empty() ? "Safe: the kernel cannot observe its work-group size."
                                               : fmt::format("Safe if {}.", condition));
        paragraphs.push_back(describeFit(tuning));
    }
    if (tuning.leader)
        paragraphs.push_back(fmt::format("Outcome for work-groups of {}: {}", describeWorkSize(tuning.leader->group),
                                         describeTiming(*tuning.leader->timing)));
    const GroupTrial& replay = tuning.original.value_or(tuning.baseline);
    constexpr const char* kUsualReasons =
        "The result may depend on the order of work-items, on the device, or on memory that is not an argument.";
    if (!tuning.original)
        paragraphs.push_back(describeMatch(tuning, replay, "The replay"));
    if (!replay.hasSameOutput())
        paragraphs.emplace_back(kUsualReasons);
    else if (!tuning.original && tuning.leader && !tuning.leader->hasSameOutput())
        paragraphs.push_back(describeMatch(tuning, *tuning.leader, "Another size"));
    paragraphs.push_back(describeInputs(tuning));
    if (tuning.original && !tuning.launch.varyingArguments.empty())
        paragraphs.push_back(printable(
            fmt::format("Other launches of the run had other values of {}. The edit was not checked with those.",
                        fmt::join(tuning.launch.varyingArguments, ", "))));
    if (tuning.device != tuning.launch.device)
        paragraphs.push_back(
            fmt::format("The launch was captured on another device: {}.", printable(tuning.launch.device)));
    return paragraphs;
}

std::string textReport(const Tuning& tuning, const std::string& patchPath)
{
    Page page(Markup::Terminal);
    page.paragraph(describeReplay(tuning));
    addPassages(page, largestFirst(answersOf(tuning, patchPath)));
    addAnnotatedSource(page, tuning);
    if (!isOutcomeAnAnswer(tuning)) {
        page.heading(tuning.bestRewritten() ? "The work-group size, without rewrites" : "The work-group size");
        for (const std::string& paragraph : describeOutcome(tuning))
            page.paragraph(paragraph);
    }
    addLimit(page, tuning);
    addRewritesAlone(page, tuning);
    if (tuning.candidates.size() == 1)
        return page.text();

    const std::vector<GroupTrial> trials = rankedTrials(tuning);
    constexpr size_t kMostRows = 16;
    std::vector<Page::Row> rows{{"Work-group", "Time", "Speed-up", "Output"}};
    std::vector<std::string> failures;
    for (const GroupTrial& trial : trials) {
        const bool isNamed = trial.group == tuning.baseline.group || trial.group == tuning.best.group;
        if (trial.hasFailed())
            failures.push_back(fmt::format("{} {}.", describeWorkSize(trial.group), describeOutput(trial)));
        else if (rows.size() <= kMostRows || isNamed)
            rows.push_back({labelOf(tuning, trial), formatDuration(trial.ns), speedUpOf(tuning.baseline.ns, trial.ns),
                            describeOutput(trial)});
    }
    page.heading("Work-group sizes");
    page.table(rows);
    for (const std::string& failure : failures)
        page.paragraph(failure);
    page.space();
    page.paragraph(fmt::format("Tried {} of {} possible sizes{}{}. An output is close if floats differ by at most {:g} "
                               "of their value and doubles by {:g}, or by the rounding of terms that cancel. Whole "
                               "numbers and all else must be identical.",
                               trials.size(), trials.size() + tuning.untriedCount,
                               tuning.isCutShort ? " before the time limit" : "",
                               rows.size() - 1 + failures.size() < trials.size() ? "; --json lists them all" : "",
                               tuning.tolerance, tuning.tolerance * kDoubleToleranceScale));
    return page.text();
}

std::string jsonReport(const Tuning& tuning)
{
    const RewrittenKernel* rewritten = tuning.bestRewritten();
    const GroupTrial& best = rewritten ? rewritten->trial : tuning.best;
    Json json;
    json.object(nullptr, [&] {
        json.text("kernel", validUtf8(tuning.launch.kernel));
        json.text("device", validUtf8(tuning.device));
        json.number("launch", static_cast<int64_t>(tuning.launch.number));
        writeSize(json, "global", tuning.launch.global);
        writeLines(json, tuning);
        writeRewrites(json, tuning);
        json.texts("varying_arguments", tuning.launch.varyingArguments);
        json.flag("replay_matches", tuning.baseline.hasSameOutput());
        json.real("tolerance", tuning.tolerance);
        json.array("inputs", tuning.inputs, [&](CheckInput input) { json.text(nullptr, keyOfInput(input)); });
        if (tuning.original)
            writeVerdict(json, &tuning.baseline, tuning.editTiming);
        else if (rewritten)
            writeVerdict(json, &rewritten->trial, rewritten->trial.timing);
        else if (tuning.leader)
            writeVerdict(json, &*tuning.leader, tuning.leader->timing);
        else
            writeVerdict(json, nullptr, std::nullopt);
        if (tuning.isLeaderClearlyFaster && !tuning.isImproved())
            json.object("unchecked", [&] { writeTrial(json, *tuning.leader); });
        if (tuning.original)
            json.object("original", [&] { writeTrial(json, *tuning.original); });
        json.object("baseline", [&] { writeTrial(json, tuning.baseline); });
        json.object("best", [&] {
            writeTrial(json, best);
            writeRewritesOfBest(json, tuning);
            const std::string condition = rewritten ? conditionOf(*rewritten) : describeCondition(tuning);
            json.text("safety", condition.empty() ? "safe" : "safe if");
            json.text("condition", validUtf8(condition));
        });
        json.objects("global_sizes", tuning.launch.sizes, [&](const SizeCount& size) {
            writeSize(json, "global", size.global);
            json.number("launches", static_cast<int64_t>(size.launches));
            json.flag("fits", fits(best.group, rewritten ? rewritten->host.applyTo(size.global) : size.global));
        });
        json.objects("candidates", tuning.candidates, [&](const GroupTrial& trial) { writeTrial(json, trial); });
        json.number("untried", static_cast<int64_t>(tuning.untriedCount));
        const LimitText limit = explainLimit(tuning.limit, tuning.evidence);
        json.text("limit", nameOf(tuning.limit.kind()));
        json.text("evidence", limit.evidence);
        json.text("advice", limit.advice);
        writeKernelFacts(json, tuning.evidence.resources, tuning.evidence.occupancy);
        writeDeviceLimits(json, tuning.evidence.limits);
        json.text("counters_note", validUtf8(tuning.evidence.countersNote));
        json.object("counters", [&] {
            for (const Counter& counter : tuning.evidence.counters)
                json.real(counter.name.c_str(), counter.value);
        });
    });
    return json.result();
}

} // namespace gapline
