#include "model/report/comparison_report.h"

#include "model/base/text.h"
#include "model/compare/summary.h"
#include "model/report/json.h"
#include "model/report/listing.h"

namespace gapline {
namespace {

void addChangeTable(Page& page, const char* title, const std::vector<Change>& changes, bool isFull)
{
    addTable(page, {title, "Before", "After", "Change"}, changes, isFull, [](const Change& change) -> Page::Row {
        std::string name = change.title();
        if (change.beforeCount != change.afterCount)
            name += fmt::format(" ({} → {})", formatCount(change.beforeCount), formatCount(change.afterCount));
        else if (change.afterCount > 0)
            name += fmt::format(" ({})", formatCount(change.afterCount));
        return {name, formatDuration(change.beforeNs), formatDuration(change.afterNs), change.describe()};
    });
}

void writeChange(Json& json, const Change& change)
{
    json.text("name", change.name);
    json.number("before_count", change.beforeCount);
    json.number("after_count", change.afterCount);
    json.number("before_ns", change.beforeNs);
    json.number("after_ns", change.afterNs);
    json.flag("noise", change.isNoise);
    json.flag("unknown", change.isUnknown);
}

void addProblems(Page& page, const Comparison& comparison, bool isFull)
{
    page.space();
    for (const ProblemChange& problem : comparison.problems.fixed)
        page.paragraph(describeFixed(problem), "Fixed: ");
    for (const ProblemChange& problem : comparison.problems.added)
        page.paragraph(describeAdded(problem), "New: ");
    for (size_t i = 0; i < comparison.findings.size(); ++i)
        addFinding(page, i + 1, comparison.findings[i], isFull || i < kTopFindings);
}

void addCounts(Page& page, const RoundCounts& counts, bool isFull)
{
    std::vector<RoundCount> shown = counts.items;
    if (!isFull)
        std::erase_if(shown, [](const RoundCount& count) { return !count.differs(); });
    const char* title = counts.hasRounds ? "Counts in a round" : "Counts in the run";
    addTable(page, {title, "Before", "After", "Change"}, shown, true, [](const RoundCount& count) -> Page::Row {
        return {count.label, count.describe(count.before), count.describe(count.after), count.hasGrown ? "more" : ""};
    });
    if (shown.empty() && !counts.items.empty()) {
        page.space();
        page.paragraph(fmt::format("{} are the same.", title));
    }
}

void addLengths(Page& page, const Comparison& comparison, bool isFull)
{
    std::vector<Change> rows;
    const auto add = [&](Change change, std::string name) {
        change.label = std::move(name);
        change.beforeCount = change.afterCount = 0;
        if (change.longerNs() > 0)
            rows.push_back(std::move(change));
    };
    add(comparison.run, comparison.coversProcess ? "whole run, from launch to exit" : "run, from first call to last");
    add(comparison.compiles, "one-time compiles");
    add(comparison.warmWork, "from first command to last");
    for (const Change& margin : comparison.margins)
        add(margin, margin.title());
    addChangeTable(page, "Length", rows, true);
    if (!comparison.coversProcess)
        page.paragraph("The time before the first call and after the last is not compared, because a trace lacks it "
                       "or has pauses.",
                       "  ");
    addChangeTable(page, "One round of a loop (rounds)", comparison.rounds, isFull);
}

void addTimeChanges(Page& page, const Comparison& comparison, bool isFull)
{
    addChangeTable(page, "Kernels (count)", comparison.kernels, isFull);
    addChangeTable(page, "Transfers (count)", comparison.transfers, isFull);
    addChangeTable(page, "Idle time", comparison.causes, isFull);
    addChangeTable(page, "Functions (count)", comparison.functions, isFull);
}

void writeProblems(Json& json, const char* key, const std::vector<ProblemChange>& problems)
{
    json.objects(key, problems, [&](const ProblemChange& problem) {
        json.text("rule", problem.rule);
        json.text("title", problem.title);
        json.texts("sites", problem.places);
        json.texts("shared_sites", problem.sharedPlaces);
    });
}

void writeCounts(Json& json, const Comparison& comparison)
{
    json.text("counts_per", comparison.counts.hasRounds ? "round" : "run");
    json.objects("counts", comparison.counts.items, [&](const RoundCount& count) {
        json.text("name", count.name);
        json.real("before", count.before);
        json.real("after", count.after);
        json.flag("grown", count.hasGrown);
    });
    json.texts("grown_counts", comparison.grownCounts);
}

} // namespace

void addChanges(Page& page, const Comparison& comparison, bool isFull)
{
    addProblems(page, comparison, isFull);
    addCounts(page, comparison.counts, isFull);
    addTimeChanges(page, comparison, isFull);
}

std::string textReport(const Comparison& comparison, Markup markup, bool isFull)
{
    Page page(markup);
    page.heading(comparison.headline);
    if (!comparison.details.empty())
        page.paragraph(comparison.details.substr(1));
    if (!comparison.failure)
        page.paragraph(Advice{kOnePairCaveat, {NextStep::Prove}}.withCommand());
    page.space();
    for (const std::string& warning : comparison.warnings)
        page.paragraph(warning, "Warning: ");
    addProblems(page, comparison, isFull);
    addLengths(page, comparison, isFull);
    addCounts(page, comparison.counts, isFull);
    addTimeChanges(page, comparison, isFull);
    return page.text();
}

void writeComparison(Json& json, const Comparison& comparison)
{
    json.text("summary", comparison.summary());
    json.text("shows", keyOf(comparison.outcome));
    json.flag("launch_to_exit", comparison.coversProcess);
    for (const auto& [key, change] : {std::pair("run", &comparison.run),
                                      {"work", &comparison.work},
                                      {"compiles", &comparison.compiles},
                                      {"warm_run", &comparison.warmRun},
                                      {"warm_work", &comparison.warmWork}})
        json.object(key, [&, shown = change] { writeChange(json, *shown); });
    for (const auto& [key, changes] : {std::pair("margins", &comparison.margins),
                                       {"kernels", &comparison.kernels},
                                       {"rounds", &comparison.rounds},
                                       {"transfers", &comparison.transfers},
                                       {"functions", &comparison.functions},
                                       {"causes", &comparison.causes}})
        json.objects(key, *changes, [&](const Change& change) { writeChange(json, change); });
    writeCounts(json, comparison);
    json.objects("findings", comparison.findings, [&](const Finding& finding) {
        writeFinding(json, finding);
        json.text("in", finding.isInEarlierRun ? "before" : "after");
    });
    json.array("mended", comparison.problems.fixed,
               [&](const ProblemChange& fixed) { json.text(nullptr, fixed.title); });
    writeProblems(json, "fixed_problems", comparison.problems.fixed);
    writeProblems(json, "new_problems", comparison.problems.added);
    json.texts("warnings", comparison.warnings);
}

std::string jsonReport(const Comparison& comparison)
{
    Json json;
    json.object(nullptr, [&] { writeComparison(json, comparison); });
    return json.result();
}

} // namespace gapline
