#include "model/report/listing.h"

#include "model/report/json.h"

namespace gapline {

void addFinding(Page& page, size_t number, const Finding& finding, bool isSpelledOut)
{
    std::string gain = describeGain(finding);
    if (!isSpelledOut && !gain.empty() && !finding.restOfTime.empty())
        gain += ", plus " + finding.restOfTime;
    const std::string place = describeSites(finding);
    if (isSpelledOut)
        page.space();
    page.paragraph(fmt::format("{}{}{}{} [{}]", finding.isProminent() ? "" : "Note: ", finding.title,
                               gain.empty() ? "" : ": " + gain, place.empty() || isSpelledOut ? "" : ", at " + place,
                               finding.rule),
                   fmt::format("{:>2}. ", number));
    if (!isSpelledOut)
        return;
    if (!place.empty())
        page.paragraph(place, "    At: ");
    page.paragraph(finding.explanation, "    ");
    page.paragraph(finding.remedy.sentenceAndSafety(),
                   finding.remedy.safetyText().empty() ? "    Next: " : "    Fix: ");
}

void writeFinding(Json& json, const Finding& finding)
{
    json.text("rule", finding.rule);
    json.text("severity", finding.isProblem ? "problem" : "note");
    json.text("title", finding.title);
    json.text("explanation", finding.explanation);
    json.text("fix", finding.remedy.sentenceAndSafety());
    json.text("safety", keyOf(finding.remedy.safety.level));
    json.number("count", finding.count);
    json.number("cost_ns", finding.costNs);
    json.number("saving_ns", finding.savingNs);
    json.number("request_saving_ns",
                finding.requestSavingNs ? std::optional(finding.gainPerRequestNs()) : std::nullopt);
    json.text("site", finding.place().place);
    json.text("part", keyOf(finding.part));
}

} // namespace gapline
