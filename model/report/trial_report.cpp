#include "model/report/trial_report.h"

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/findings/entries.h"
#include "model/report/json.h"
#include "model/report/page.h"

#include <cmath>
#include <fmt/ranges.h>
#include <functional>

namespace gapline {
namespace {

std::string describeStretch(const char* name, const Gain& gain)
{
    if (!gain.lowNs)
        return fmt::format("{} took {} before the change, and {} with it.", name, formatDuration(gain.beforeNs),
                           formatDuration(gain.beforeNs - gain.savedNs));
    const std::string start = fmt::format("{} takes {}, and ", name, formatDuration(gain.beforeNs));
    const std::string saving = describeInterval(gain);
    switch (speedOf(gain)) {
    case Speed::Faster:
        return start + fmt::format("saves {}: {}.", saving, describeSpeedUp(gain));
    case Speed::Slower:
        return start + fmt::format("gets slower by {}.",
                                   describeInterval({gain.beforeNs, -gain.savedNs, -*gain.highNs, -*gain.lowNs}));
    case Speed::NoGain:
        return start + fmt::format("saves too little to matter: {}.", saving);
    case Speed::Inconclusive:
        break;
    }
    return start + fmt::format("may or may not change: the saving is {}.", saving);
}

std::string describeWhere(const FixTrial& trial)
{
    if (trial.sites.empty())
        return {};
    return baseName(trial.sites[0]) + (trial.sites.size() > 1 ? fmt::format(" +{}", trial.sites.size() - 1) : "");
}

Page::Row rowOfFix(const FixTrial& trial, const std::string& measured)
{
    return {trial.fix, describeWhere(trial), trial.predictedNs ? formatDuration(*trial.predictedNs) : "-", measured,
            FixTrial::kResults[trial.results]};
}

void writeGain(Json& json, const std::string& prefix, const std::optional<Gain>& gain)
{
    json.number((prefix + "saved_ns").c_str(), gain ? std::optional(gain->savedNs) : std::nullopt);
    json.number((prefix + "low_ns").c_str(), gain ? gain->lowNs : std::nullopt);
    json.number((prefix + "high_ns").c_str(), gain ? gain->highNs : std::nullopt);
}

void writeTrial(Json& json, const FixTrial& trial)
{
    json.text("rule", trial.rule);
    json.text("fix", trial.fix);
    json.text("site", trial.sites.empty() ? "" : trial.sites[0]);
    json.texts("sites", trial.sites);
    writeProof(json, trial);
    json.text("safe_if", trial.condition);
    json.text("edit", trial.edit);
    json.number("predicted_ns", trial.predictedNs);
    json.number("guard_ns", trial.part ? std::optional(trial.guardNs) : std::nullopt);
    json.number("applied", trial.appliedCount);
    json.number("declined", trial.declinedCount);
}

std::string describeSample(const FixTrial& trial)
{
    std::string text = fmt::format("That is from {} of runs", formatCount(trial.runs, "pair"));
    if (trial.appliedCount > 0)
        text += ", with the fix applied to " + formatCount(trial.appliedCount, "call");
    if (trial.declinedCount > 0)
        text += " of " + formatCount(trial.appliedCount + trial.declinedCount);
    return text + '.';
}

void addParagraphs(Page& page, const FixTrial& trial)
{
    for (const std::string& paragraph : paragraphsOf(trial))
        page.paragraph(paragraph, "  - ");
}

void addEdits(Page& page, const FixTrials& trials, bool isFull)
{
    for (const FixTrial& trial : trials.trials) {
        if (!trial.isEdit())
            continue;
        page.space();
        page.paragraph(fmt::format("An edit was measured: {}. {}. Results: {}.", trial.fix, summariseTrial(trial),
                                   FixTrial::kResults[trial.results]));
        if (isFull)
            addParagraphs(page, trial);
    }
}

void addFixes(Page& page, const FixTrials& trials, bool isFull)
{
    std::vector<Page::Row> rows{{"Fix", "Where", "Predicted", "Measured", "Results"}};
    for (const FixTrial& trial : trials.trials) {
        if (trial.outcome != FixTrial::NotTried)
            rows.push_back(rowOfFix(trial, describeMeasured(trial)));
    }
    const size_t triedCount = rows.size() - 1;
    const std::optional<FixTrial>& all = trials.combined;
    if (all) {
        const bool isFaster = all->outcome == FixTrial::Faster && all->part;
        rows.push_back({all->fix, all->isInLoop ? "the loop" : "the run", "",
                        isFaster ? describeSpeedUp(*all->part) : describeMeasured(*all),
                        FixTrial::kResults[all->results]});
    }
    page.space();
    if (triedCount > 0)
        page.columns(rows);
    if (!isFull)
        return;
    if (triedCount == 0)
        page.paragraph(trials.trials.empty() ? "There is no finding to try." : "No fix could be tried.");

    const auto nameOf = [](const FixTrial& trial) {
        std::string places;
        for (const std::string& site : trial.sites)
            places += (places.empty() ? ", at " : ", ") + baseName(site);
        return fmt::format("{}{} [{}]", trial.fix, places, trial.rule);
    };
    for (const FixTrial& trial : trials.trials) {
        if (trial.outcome == FixTrial::NotTried)
            continue;
        page.heading(fmt::format("{}: {}", nameOf(trial), FixTrial::kOutcomes[trial.outcome]));
        addParagraphs(page, trial);
    }
    if (all && std::count_if(trials.trials.begin(), trials.trials.end(),
                             [](const FixTrial& trial) { return trial.outcome == FixTrial::Faster; }) > 1) {
        page.heading(fmt::format("{}: {}", all->fix, FixTrial::kOutcomes[all->outcome]));
        addParagraphs(page, *all);
    }
    if (triedCount < trials.trials.size())
        page.heading("Not tried");
    for (const FixTrial& trial : trials.trials) {
        if (trial.outcome == FixTrial::NotTried)
            page.paragraph(fmt::format("{}. {}", nameOf(trial), trial.reason), "  - ");
    }
    page.space();
    const auto speedsKernelUp = [](const FixTrial& trial) {
        return trial.rule == kEntryRule && trial.outcome == FixTrial::Faster;
    };
    if (std::ranges::any_of(trials.trials, speedsKernelUp))
        page.paragraph("\"gapline tune --kernel NAME --patch FILE -- PROGRAM\" writes a kernel's patch.");
    if (triedCount < trials.trials.size())
        page.paragraph("\"gapline compare --commands OLD NEW\" gives an edit of your own the same proof.");
    if (triedCount > 0)
        page.paragraph(kProofFootnote);
    else if (trials.isDeterministic == false)
        page.paragraph("The program's results differ from run to run.");
}

} // namespace

std::string describeInterval(const Gain& gain)
{
    const int64_t largest =
        std::max({std::abs(gain.savedNs), std::abs(gain.lowNs.value_or(0)), gain.highNs.value_or(0)});
    const auto [unitNs, unit] = largest >= 10'000'000'000 ? std::pair(1e9, "s")
                                : largest >= 1'000'000    ? std::pair(1e6, "ms")
                                                          : std::pair(1e3, "µs");
    const auto figure = [unitNs = unitNs](int64_t ns) {
        const double value = static_cast<double>(ns) / unitNs;
        return fmt::format("{:.{}f}", value, std::abs(value) < 9.995 ? 2 : std::abs(value) < 99.95 ? 1 : 0);
    };
    return fmt::format("{} {}", figure(gain.savedNs), unit) +
           (gain.lowNs ? fmt::format(" ({}..{})", figure(*gain.lowNs), figure(*gain.highNs)) : "");
}

std::string describeCompared(const FixTrial& trial)
{
    static const std::map<std::string, const char*> kNames{{"status", "the exit status"},
                                                           {"errors", "OpenCL's errors"},
                                                           {"reads", "all that is read from the device"},
                                                           {"stdout", "standard output"},
                                                           {"files", "the written files"}};
    std::vector<std::string> names;
    names.reserve(trial.compared.size());
    for (const std::string& kind : trial.compared)
        names.push_back(kNames.contains(kind) ? kNames.at(kind) : kind);
    if (names.empty())
        return {};
    std::string text = fmt::format("Compared: {}.", fmt::join(names, ", "));
    constexpr size_t kMostNamed = 4;
    const auto named = std::span(trial.leftOut).first(std::min(trial.leftOut.size(), kMostNamed));
    if (!named.empty())
        text += fmt::format(" Left out: {}{}.", fmt::join(named, "; "),
                            named.size() < trial.leftOut.size() ? "; and more" : "");
    return text;
}

std::string summariseTrial(const FixTrial& trial)
{
    const char* part = trial.isInLoop ? "loop" : "run";
    switch (trial.outcome) {
    case FixTrial::Faster:
        return trial.part ? fmt::format("Faster: the {} is {}", part, describeSpeedUp(*trial.part)) : "Faster";
    case FixTrial::Slower:
        return trial.part ? fmt::format("Slower: the {} takes {:.0f}% longer", part,
                                        100 * ratio(-trial.part->savedNs, trial.part->beforeNs))
                          : "Slower";
    case FixTrial::NoGain:
        return "No gain that is worth having";
    case FixTrial::Inconclusive:
        return "Inconclusive";
    case FixTrial::ChangesResults:
        return "Changes the results";
    case FixTrial::Failed:
        return "Failed";
    case FixTrial::NotTried:
        break;
    }
    return "Could not be tried";
}

std::string describeSpeedUp(const Gain& gain)
{
    const double times = ratio(gain.beforeNs, std::max<int64_t>(gain.beforeNs - gain.savedNs, 1));
    return fmt::format("{:.{}f} times as fast", times, times < 2 ? 2 : times < 10 ? 1 : 0);
}

void writeProof(Json& json, const FixTrial& trial)
{
    const auto timeOf = [](const std::optional<Gain>& gain) {
        return gain ? std::optional(gain->beforeNs) : std::nullopt;
    };
    json.text("outcome", FixTrial::kOutcomes[trial.outcome]);
    json.text("results", FixTrial::kResults[trial.results]);
    json.texts("compared", trial.compared);
    json.texts("left_out", trial.leftOut);
    json.text("reason", trial.reason);
    json.number("runs", trial.runs);
    json.text("part", !trial.part ? "" : trial.isInLoop ? "steady" : "whole");
    json.number("part_ns", timeOf(trial.part));
    writeGain(json, "", trial.part);
    json.number("loop_ns", timeOf(trial.loop));
    writeGain(json, "loop_", trial.loop);
    json.number("whole_ns", timeOf(trial.whole));
    writeGain(json, "whole_", trial.whole);
    json.objects("pairs", trial.pairs, [&](const FixTrial::Pair& pair) {
        json.number("before_ns", pair.beforeNs);
        json.number("after_ns", pair.afterNs);
    });
}

std::string describeMeasured(const FixTrial& trial)
{
    if (trial.outcome == FixTrial::Faster && trial.part)
        return describeInterval(*trial.part);
    if (trial.outcome == FixTrial::Inconclusive && trial.part && trial.part->lowNs)
        return "inconclusive: " + describeInterval(*trial.part);
    return FixTrial::kOutcomes[trial.outcome];
}

std::vector<std::string> paragraphsOf(const FixTrial& trial)
{
    std::vector<std::string> paragraphs;
    if (trial.loop)
        paragraphs.push_back(describeStretch("The loop", *trial.loop));
    if (trial.whole) {
        paragraphs.push_back(describeStretch("The whole run", *trial.whole));
        paragraphs.push_back(describeSample(trial));
    }
    if (trial.guardNs > 0)
        paragraphs.push_back(fmt::format("The guard's own {} are not counted.", formatDuration(trial.guardNs)));
    paragraphs.push_back(trial.reason);
    if (trial.part && !trial.condition.empty())
        paragraphs.push_back(fmt::format("Safe if {}.", trial.condition));
    paragraphs.push_back(describeCompared(trial));
    std::erase(paragraphs, "");
    return paragraphs;
}

std::string describeTrial(const FixTrial& trial)
{
    return fmt::format("{}", fmt::join(paragraphsOf(trial), " "));
}

void addTrials(Page& page, const FixTrials& trials, bool isFull)
{
    addEdits(page, trials, isFull);
    if (!trials.hasFixes())
        return;
    FixTrials fixes = trials;
    std::erase_if(fixes.trials, std::mem_fn(&FixTrial::isEdit));
    addFixes(page, fixes, isFull);
}

std::string textReport(const FixTrials& trials)
{
    Page page(Markup::Terminal);
    addTrials(page, trials, true);
    return page.text();
}

void writeTrials(Json& json, const FixTrials& trials)
{
    json.number("baseline_ns", trials.baselineNs);
    trials.isDeterministic ? json.flag("deterministic", *trials.isDeterministic) : json.text("deterministic", "");
    trials.combined ? json.object("combined", [&] { writeTrial(json, *trials.combined); }) : json.text("combined", "");
    json.objects("trials", trials.trials, [&](const FixTrial& trial) { writeTrial(json, trial); });
}

std::string jsonReport(const FixTrials& trials)
{
    Json json;
    json.object(nullptr, [&] { writeTrials(json, trials); });
    return json.result();
}

} // namespace gapline
