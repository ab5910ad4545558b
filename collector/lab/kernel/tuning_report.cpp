#include "collector/lab/kernel/tuning_report.h"

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/findings/inquiry.h"
#include "model/report/kernel_json.h"
#include "model/report/page.h"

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

std::string describeFit(const Tuning& tuning)
{
    const int64_t fitting = launchesOf(tuning.fitting);
    const int64_t unfitting = launchesOf(tuning.unfitting);
    std::string text = unfitting == 0
                           ? fmt::format("It fits every global size of this kernel in the run: {} ({}).",
                                         listSizes(tuning.fitting), formatTimes(fitting))
                           : fmt::format("It fits {} of the run's {} launches, with global size {}. It does not "
                                         "divide {}, so keep the present size for those.",
                                         formatCount(fitting), formatCount(fitting + unfitting),
                                         listSizes(tuning.fitting), listSizes(tuning.unfitting));
    if (tuning.launch.otherLaunches > 0)
        text += fmt::format(" Another build of this name was launched {}, and is not covered.",
                            formatTimes(static_cast<int64_t>(tuning.launch.otherLaunches)));
    return text + (fitting > 1 ? " Only the captured launch was timed." : "");
}

std::string describeAdvice(const Tuning& tuning)
{
    const std::string present = describeWorkSize(tuning.baseline.group);
    if (tuning.isImproved())
        return fmt::format("Change the work-group size from {} to {}: {} in place of {}, {} times as fast.", present,
                           describeWorkSize(tuning.best.group), formatDuration(tuning.best.ns),
                           formatDuration(tuning.baseline.ns), speedUpOf(tuning.baseline.ns, tuning.best.ns));
    const auto others = static_cast<int64_t>(tuning.candidates.size()) - 1;
    const auto wrong = std::ranges::count(tuning.candidates, false, &GroupTrial::hasSameOutput);
    const std::string reason = !tuning.whyKept.empty()            ? tuning.whyKept
                               : others == 0 && tuning.isCutShort ? "the time limit left no time to try another"
                               : others == 0                      ? "no other divides the global size"
                               : wrong == others ? "every other size that was tried changes the output or fails"
                               : wrong > 0       ? "no size with the same output is clearly faster"
                                                 : "no other that was tried is clearly faster";
    return fmt::format("Keep the work-group size ({}, {}): {}.", present, formatDuration(tuning.baseline.ns), reason);
}

std::string describeMatch(const Tuning& tuning, const GroupTrial& trial, const char* subject)
{
    if (trial.match == Match::Differs)
        return fmt::format("{} does not match the captured output: {}.", subject, printable(trial.problem));
    return fmt::format("{} matches the captured output{}.", subject,
                       trial.match == Match::Identical
                           ? " exactly"
                           : fmt::format(", within a relative tolerance of {:g} for floats", tuning.tolerance));
}

void addLimit(Page& page, const Tuning& tuning)
{
    page.heading("What limits it");
    for (const std::string& paragraph : describeLimit(tuning))
        page.paragraph(paragraph);
    page.space();
    for (const DeviceUse& use : tuning.limit.uses)
        page.paragraph(describeUse(use), fmt::format("  {:<40}", use.name));
    for (const auto& [name, value] : describeFacts(tuning.resources, tuning.occupancy))
        page.paragraph(value.value_or("unknown"), fmt::format("  {:<40}", name));
    if (tuning.limits) {
        page.space();
        page.paragraph(describeLimits(*tuning.limits));
    }
}

void writeSize(Json& json, const char* key, const WorkSize& size)
{
    if (size.empty())
        json.number(key, std::nullopt);
    else
        json.array(key, size, [&](uint64_t side) { json.number(nullptr, static_cast<int64_t>(side)); });
}

void writeTrial(Json& json, const GroupTrial& trial)
{
    writeSize(json, "group", trial.group);
    json.number("ns", trial.ns > 0 ? std::optional(trial.ns) : std::nullopt);
    json.flag("same_output", trial.hasSameOutput());
    json.flag("identical", trial.match == Match::Identical);
    json.text("problem", validUtf8(trial.problem));
}

} // namespace

std::string describeWorkSize(const WorkSize& size)
{
    return size.empty() ? "the driver's choice" : fmt::format("{}", fmt::join(size, " x "));
}

std::string describeLaunch(const CapturedLaunch& launch)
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
    return describeWorkSize(trial.group) + (trial.group == tuning.baseline.group ? " (now)"
                                            : trial.group == tuning.best.group   ? " (best)"
                                                                                 : "");
}

std::vector<GroupTrial> rankedTrials(const Tuning& tuning)
{
    std::vector<GroupTrial> trials = tuning.candidates;
    std::ranges::stable_sort(trials, {},
                             [](const GroupTrial& t) { return std::tuple(!t.hasSameOutput(), t.ns == 0, t.ns); });
    return trials;
}

std::string describeOutput(const GroupTrial& trial)
{
    if (trial.ns == 0)
        return printable(trial.problem);
    return trial.match == Match::Identical ? "identical" : trial.hasSameOutput() ? "close" : "differs";
}

std::vector<std::string> describeOutcome(const Tuning& tuning)
{
    std::vector<std::string> paragraphs;
    if (tuning.original)
        paragraphs.push_back(fmt::format("The edited kernel takes {}, and the captured one {}: {} times as fast. {}",
                                         formatDuration(tuning.baseline.ns), formatDuration(tuning.original->ns),
                                         speedUpOf(tuning.original->ns, tuning.baseline.ns),
                                         describeMatch(tuning, tuning.baseline, "The edited kernel")));
    paragraphs.push_back(describeAdvice(tuning));
    if (tuning.isImproved()) {
        paragraphs.push_back(tuning.condition.empty() ? "Safe: the kernel cannot observe its work-group size."
                                                      : fmt::format("Safe if {}.", tuning.condition));
        paragraphs.push_back(describeFit(tuning));
    }
    const GroupTrial& replay = tuning.original.value_or(tuning.baseline);
    if (!tuning.original || !replay.hasSameOutput())
        paragraphs.push_back(describeMatch(tuning, replay, "The replay") +
                             (replay.hasSameOutput() ? ""
                                                     : " The result may depend on the order of work-items, on the "
                                                       "device, or on memory that is not an argument."));
    if (tuning.kernel.device != tuning.launch.device)
        paragraphs.push_back(
            fmt::format("The launch was captured on another device: {}.", printable(tuning.launch.device)));
    return paragraphs;
}

std::vector<std::string> describeLimit(const Tuning& tuning)
{
    const KernelLimit& limit = tuning.limit;
    std::vector<std::string> paragraphs{fmt::format(
        "{}{}. {}", tuning.isImproved() ? "Limit, at the present size: " : "Limit: ", limit.name, limit.evidence)};
    if (!limit.advice.empty())
        paragraphs.push_back((limit.name == "unknown" ? "" : "What usually helps: ") + limit.advice);
    if (!tuning.countersNote.empty())
        paragraphs.push_back("Counters: " + printable(tuning.countersNote));
    return paragraphs;
}

std::string describeUse(const DeviceUse& use)
{
    const std::string share = use.share > 1 ? "over 100%" : formatShare(scaled(1'000'000, use.share), 1'000'000);
    return use.caveat.empty() ? share : fmt::format("{} ({})", share, use.caveat);
}

std::string textReport(const Tuning& tuning)
{
    Page page(Markup::Terminal);
    page.paragraph(fmt::format("Replayed {}, on {}.", describeLaunch(tuning.launch), printable(tuning.kernel.device)));
    page.space();
    for (const std::string& paragraph : describeOutcome(tuning))
        page.paragraph(paragraph);
    addLimit(page, tuning);
    if (tuning.candidates.size() == 1)
        return page.text();

    const std::vector<GroupTrial> trials = rankedTrials(tuning);
    constexpr size_t kMostRows = 16;
    std::vector<Page::Row> rows{{"Work-group", "Time", "Speed-up", "Output"}};
    std::vector<std::string> failures;
    for (const GroupTrial& trial : trials) {
        const bool isNamed = trial.group == tuning.baseline.group || trial.group == tuning.best.group;
        if (trial.ns == 0)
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
                               "of their value and doubles by {:g}; all else must be "
                               "identical.",
                               trials.size(), trials.size() + tuning.untriedCount,
                               tuning.isCutShort ? " before the time limit" : "",
                               rows.size() - 1 + failures.size() < trials.size() ? "; --json lists them all" : "",
                               tuning.tolerance, tuning.tolerance * kDoubleToleranceScale));
    return page.text();
}

std::string jsonReport(const Tuning& tuning)
{
    Json json;
    json.object(nullptr, [&] {
        json.text("kernel", validUtf8(tuning.launch.kernel));
        json.text("device", validUtf8(tuning.kernel.device));
        json.number("launch", static_cast<int64_t>(tuning.launch.number));
        writeSize(json, "global", tuning.launch.global);
        json.flag("replay_matches", tuning.replayMatches);
        json.real("tolerance", tuning.tolerance);
        if (tuning.original)
            json.object("original", [&] { writeTrial(json, *tuning.original); });
        json.object("baseline", [&] { writeTrial(json, tuning.baseline); });
        json.object("best", [&] {
            writeTrial(json, tuning.best);
            json.text("safety", tuning.condition.empty() ? "safe" : "safe if");
            json.text("condition", validUtf8(tuning.condition));
        });
        json.objects("global_sizes", tuning.launch.sizes, [&](const SizeCount& size) {
            writeSize(json, "global", size.global);
            json.number("launches", static_cast<int64_t>(size.launches));
            json.flag("fits", fits(tuning.best.group, size.global));
        });
        json.objects("candidates", tuning.candidates, [&](const GroupTrial& trial) { writeTrial(json, trial); });
        json.number("untried", static_cast<int64_t>(tuning.untriedCount));
        json.text("limit", tuning.limit.name);
        json.text("evidence", tuning.limit.evidence);
        json.text("advice", tuning.limit.advice);
        writeKernelFacts(json, tuning.resources, tuning.occupancy);
        writeDeviceLimits(json, tuning.limits);
        json.text("counters_note", validUtf8(tuning.countersNote));
        json.object("counters", [&] {
            for (const Counter& counter : tuning.counters)
                json.real(counter.name.c_str(), counter.value);
        });
    });
    return json.result();
}

} // namespace gapline
