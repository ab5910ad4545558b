#include "model/report/proof_report.h"

#include "model/report/comparison_report.h"
#include "model/report/json.h"
#include "model/report/page.h"
#include "model/report/trial_report.h"

namespace gapline {
namespace {

std::string headlineOf(const FixTrial& proof)
{
    const char* part = proof.isInLoop ? "loop" : "run";
    const char* results = proof.results == FixTrial::Same ? "The results are the same." : "The results are unknown.";
    switch (proof.outcome) {
    case FixTrial::Faster:
        return fmt::format("Faster: NEW's {} is {}. {}", part, describeSpeedUp(*proof.part), results);
    case FixTrial::Slower:
        return fmt::format("Slower: NEW's {} takes {:.0f}% longer. {}", part,
                           100 * ratio(-proof.part->savedNs, proof.part->beforeNs), results);
    case FixTrial::NoGain:
        return fmt::format("No gain: the runs rule out one that is worth having. {}", results);
    case FixTrial::ChangesResults:
        return "Changes results: NEW does not give what OLD gives.";
    case FixTrial::Failed:
        return "Failed: NEW does not run to its end.";
    case FixTrial::Inconclusive:
    case FixTrial::NotTried:
        break;
    }
    return fmt::format("Inconclusive: the runs do not show whether NEW is faster. {}", results);
}

} // namespace

std::string textReport(const FixTrial& proof, const std::optional<Comparison>& changes, Markup markup, bool isFull)
{
    Page page(markup);
    page.paragraph(headlineOf(proof));
    page.space();
    for (const std::string& paragraph : paragraphsOf(proof))
        page.paragraph(paragraph, "  - ");
    page.space();
    page.paragraph(kProofFootnote);
    if (changes) {
        page.heading("What changed, in one recording of each. Its counts are exact, and its times have no interval.");
        for (const std::string& warning : changes->warnings)
            page.paragraph(warning, "  - ");
        addChanges(page, *changes, isFull);
    }
    return page.text();
}

std::string jsonReport(const FixTrial& proof, const std::optional<Comparison>& changes)
{
    Json json;
    json.object(nullptr, [&] {
        writeProof(json, proof);
        if (changes)
            json.object("changes", [&] { writeComparison(json, *changes); });
        else
            json.text("changes", "");
    });
    return json.result();
}

} // namespace gapline
