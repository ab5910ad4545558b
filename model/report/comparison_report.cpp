#include "model/report/comparison_report.h"

#include "model/base/text.h"
#include "model/report/json.h"
#include "model/report/listing.h"

namespace gapline {
namespace {

void addChangeTable(Page& page, const char* title, const std::vector<Change>& changes, bool isFull)
{
    addTable(page, {title, "Before", "After", "Change"}, changes, isFull, [](const Change& change) -> Page::Row {
        std::string name = change.name;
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

} // namespace

void addChanges(Page& page, const Comparison& comparison, bool isFull)
{
    for (size_t i = 0; i < comparison.findings.size(); ++i)
        addFinding(page, i + 1, comparison.findings[i], isFull || i < kTopFindings);
    for (const std::string& title : comparison.mended) {
        page.space();
        page.paragraph(title, "Fixed: ");
    }
    addChangeTable(page, "Kernels (count)", comparison.kernels, isFull);
    addChangeTable(page, "Transfers (count)", comparison.transfers, isFull);
    addChangeTable(page, "Idle time", comparison.causes, isFull);
    addChangeTable(page, "Functions (count)", comparison.functions, isFull);
}

std::string textReport(const Comparison& comparison, Markup markup, bool isFull)
{
    Page page(markup);
    page.paragraph(comparison.summary());
    for (const std::string& warning : comparison.warnings)
        page.paragraph(warning, "Warning: ");
    const Change run{"whole run", 0, 0, comparison.run.beforeNs, comparison.run.afterNs, comparison.run.isNoise};
    const Change work{"first command to last", 0, 0, comparison.work.beforeNs, comparison.work.afterNs,
                      comparison.work.isNoise};
    addChangeTable(page, "Length", {run, work}, isFull);
    addChangeTable(page, "One round of a loop (rounds)", comparison.rounds, isFull);
    addChanges(page, comparison, isFull);
    return page.text();
}

void writeComparison(Json& json, const Comparison& comparison)
{
    json.text("summary", comparison.summary());
    json.object("run", [&] { writeChange(json, comparison.run); });
    json.object("work", [&] { writeChange(json, comparison.work); });
    for (const auto& [key, changes] : {std::pair("kernels", &comparison.kernels),
                                       {"rounds", &comparison.rounds},
                                       {"transfers", &comparison.transfers},
                                       {"functions", &comparison.functions},
                                       {"causes", &comparison.causes}})
        json.objects(key, *changes, [&](const Change& change) { writeChange(json, change); });
    json.objects("findings", comparison.findings, [&](const Finding& finding) {
        writeFinding(json, finding);
        json.text("in", finding.isInEarlierRun ? "before" : "after");
    });
    json.texts("mended", comparison.mended);
    json.texts("warnings", comparison.warnings);
}

std::string jsonReport(const Comparison& comparison)
{
    Json json;
    json.object(nullptr, [&] { writeComparison(json, comparison); });
    return json.result();
}

} // namespace gapline
