#include "model/html/sections.h"
#include "model/report/listing.h"
#include "model/report/trial_report.h"

namespace gapline {
namespace {

constexpr size_t kMostFindings = 50;
constexpr size_t kMostShownPlaces = 2;

const char* classOf(const Safety& safety)
{
    constexpr std::array kClasses{"good", "caution", "bad"};
    return kClasses[safety.level];
}

Html exampleOf(const Finding& finding)
{
    Html lines;
    for (const CodeLine& line : finding.remedy.exampleFor(finding.place())) {
        const char* kind = "";
        if (line.change != CodeLine::Kept)
            kind = line.change == CodeLine::Added ? "added" : "removed";
        lines.add(R"(<div class="{}">{} {}</div>)", kind, std::string(1, line.change), line.text);
    }
    if (lines.isEmpty())
        return {};
    return Html().add("<figure class=code><figcaption>A generic example, not this program's code</figcaption>"
                      "<div class=diff>{}</div></figure>",
                      lines);
}

Html headOf(const Finding& finding, size_t number)
{
    Html facts;
    if (const std::string gain = describeGain(finding); !gain.empty()) {
        const bool isPredicted = finding.savingNs && finding.isProminent();
        facts.add(R"(<span class="sentence {}">{}{}</span>)", isPredicted ? "good" : "", gain,
                  finding.isEstimated && finding.savingNs ? ", estimated" : "");
    }
    if (const std::string sites = describeSites(finding); !sites.empty())
        facts.add("<code>{}</code>", sites);
    const Safety& safety = finding.remedy.safety;
    if (finding.isProminent() && !finding.remedy.safetyText().empty())
        facts.add(R"(<span class="chip {}">{}</span>)", classOf(safety), keyOf(safety.level));
    if (finding.trial && finding.trial->outcome != FixTrial::NotTried)
        facts.add(R"(<a class=chip href="#proof">measured: {}</a>)", describeMeasured(*finding.trial));
    return Html().add("<summary><span class=number>{}</span><b>{}</b><span class=facts>{}</span></summary>", number,
                      finding.title, facts);
}

Html cardOf(const Subject& subject, const Finding& finding, size_t number)
{
    const std::string safety = finding.remedy.safetyText();
    Html words;
    words.add("<p>{}</p><p><b>{}:</b> {}</p>", finding.explanation, safety.empty() ? "Next" : "Fix",
              finding.remedy.sentence);
    if (!safety.empty())
        words.add(R"(<p class="{}">{}</p>)", classOf(finding.remedy.safety), safety);
    Html code;
    for (const Site& site : std::span(finding.places).first(std::min(finding.places.size(), kMostShownPlaces)))
        code.add("{}", codeAround(subject, site));
    const bool isOpen = number == 1 || (finding.isProminent() && number <= kTopFindings);
    return Html().add(
        "<details class=\"card finding {}\" {}>{}<div class=sides><div>{}</div><div>{}{}</div></div></details>\n",
        finding.isProminent() ? "prominent" : "", isOpen ? "open" : "", headOf(finding, number), words, code,
        exampleOf(finding));
}

} // namespace

Html findingsSection(const Subject& subject)
{
    const std::vector<Finding>& findings = subject.shown().findings;
    Html html;
    for (size_t i = 0; i < std::min(findings.size(), kMostFindings); ++i)
        html.add("{}", cardOf(subject, findings[i], i + 1));
    if (findings.size() > kMostFindings)
        html.add("<p class=muted>and {} more</p>", findings.size() - kMostFindings);
    if (findings.empty())
        html.add("<p class=muted>There are no findings.</p>");
    return html;
}

} // namespace gapline
