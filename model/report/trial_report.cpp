#include "model/report/trial_report.h"

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/report/json.h"
#include "model/report/page.h"

#include <cmath>

namespace gapline {
namespace {

/// "107 ms (99.1..115)", all in the unit of the largest.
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

std::string describeSpeedUp(const Gain& gain)
{
    const double times = ratio(gain.beforeNs, std::max<int64_t>(gain.beforeNs - gain.savedNs, 1));
    return fmt::format("{:.{}f} times as fast", times, times < 2 ? 2 : times < 10 ? 1 : 0);
}

std::string describeStretch(const char* name, const Gain& gain)
{
    if (gain.isFaster())
        return fmt::format("{} takes {}, and saves {}: {}.", name, formatDuration(gain.beforeNs),
                           describeInterval(gain), describeSpeedUp(gain));
    return fmt::format("{} takes {}, and {}: the saving is {}.", name, formatDuration(gain.beforeNs),
                       gain.isSlower() ? "gets slower" : "shows no clear change", describeInterval(gain));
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
    json.text("outcome", FixTrial::kOutcomes[trial.outcome]);
    json.text("results", FixTrial::kResults[trial.results]);
    json.text("reason", trial.reason);
    json.text("safe_if", trial.condition);
    json.number("predicted_ns", trial.predictedNs);
    json.number("runs", trial.runs);
    json.text("part", !trial.part ? "" : trial.isInLoop ? "steady" : "whole");
    json.number("part_ns", trial.part ? std::optional(trial.part->beforeNs) : std::nullopt);
    writeGain(json, "", trial.part);
    writeGain(json, "whole_", trial.whole);
    json.number("guard_ns", trial.part ? std::optional(trial.guardNs) : std::nullopt);
    json.number("applied", trial.appliedCount);
    json.number("declined", trial.declinedCount);
}

} // namespace

std::string describeMeasured(const FixTrial& trial)
{
    return trial.outcome == FixTrial::Faster && trial.part ? describeInterval(*trial.part)
                                                           : FixTrial::kOutcomes[trial.outcome];
}

std::string describeTrial(const FixTrial& trial)
{
    std::string text;
    const auto add = [&](const std::string& sentence) {
        text += (text.empty() || sentence.empty() ? "" : " ") + sentence;
    };
    if (trial.part && trial.isInLoop)
        add(describeStretch("The loop", *trial.part));
    if (trial.whole)
        add(describeStretch("The whole run", *trial.whole));
    if (trial.whole)
        add(fmt::format("That is from {} of runs, with the fix applied to {}{}.", formatCount(trial.runs, "pair"),
                        formatCount(trial.appliedCount, "call"),
                        trial.declinedCount > 0 ? " of " + formatCount(trial.appliedCount + trial.declinedCount) : ""));
    if (trial.guardNs > 0)
        add(fmt::format("The guard's own {} are not counted, since a fix in the source needs no guard.",
                        formatDuration(trial.guardNs)));
    add(trial.reason);
    if (trial.outcome == FixTrial::Faster && !trial.condition.empty())
        add(fmt::format("Safe if {}.", trial.condition));
    return text;
}

void addTrials(Page& page, const FixTrials& trials, bool isFull)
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
        page.paragraph(trials.trials.empty() ? "There is no finding, so no fix was tried." : "No fix could be tried.");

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
        page.paragraph(describeTrial(trial), "    ");
    }
    if (all && std::count_if(trials.trials.begin(), trials.trials.end(),
                             [](const FixTrial& trial) { return trial.outcome == FixTrial::Faster; }) > 1) {
        page.heading(fmt::format("{}: {}", all->fix, FixTrial::kOutcomes[all->outcome]));
        page.paragraph(describeTrial(*all), "    ");
    }
    if (triedCount < trials.trials.size())
        page.heading("Not tried");
    for (const FixTrial& trial : trials.trials) {
        if (trial.outcome == FixTrial::NotTried)
            page.paragraph(fmt::format("{}. {}", nameOf(trial), trial.reason), "  - ");
    }
    page.space();
    if (triedCount > 0)
        page.paragraph("Intervals are for 99% confidence. Equal results are evidence and not proof: a race can hide.");
    else if (trials.isDeterministic == false)
        page.paragraph("The program's results differ from run to run.");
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
