#include "model/html/html_report.h"

#include "model/base/text.h"
#include "model/html/sections.h"
#include "model/report/text_report.h"
#include "model/report/time_tables.h"

namespace gapline {
namespace {

// The style is in the file. All else is forbidden, scripts included.
constexpr const char* kContentPolicy =
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

struct Section {
    const char* id;
    std::string title;
    Html body;
};

Html tablesSection(const Subject& subject)
{
    Page page(Markup::Html);
    if (!subject.excerpt)
        addParts(page, subject.profile());
    addTimeTables(page, subject.profile(), subject.excerpt, subject.host, true);
    if (page.text().empty())
        return {};
    return Html().add("<details class=tables><summary>Parts, critical path, devices, kernels, transfers and "
                      "calls</summary>{}</details>",
                      Html(page));
}

std::string programNameOf(const Trace& trace)
{
    if (!trace.commandLine.empty())
        return trace.commandLine;
    return baseName(trace.source->name());
}

} // namespace

std::string htmlReport(const Timeline& timeline, const Analysis* excerpt, const Job& job)
{
    const Subject subject{timeline, excerpt, readHostLines(*timeline.trace().source),
                          summariseHost(timeline.profile(), timeline.profile().shown(excerpt).range)};
    const RoundSection round = roundSection(subject);
    const std::vector<Section> sections{
        {"round", round.title, round.body},
        {"findings", "Findings", findingsSection(subject)},
        {"proof", "Proof", proofSection(subject)},
        {"kernels", "Inside the kernels", kernelSection(subject)},
        {"notes", "Notes", notesSection(subject)},
        {"time", "Where the time goes", overviewSection(subject, job).add("{}", tablesSection(subject))},
        {"source", "Source", sourceSection(subject)},
        {"machine", "Machine and run", machineSection(subject)},
    };
    Html links;
    Html bodies;
    for (const Section& section : sections) {
        if (section.body.isEmpty())
            continue;
        links.add(R"(<a href="#{}">{}</a>)", section.id, section.title);
        bodies.add("<section id=\"{}\"><h2>{}</h2>\n{}</section>\n", section.id, section.title, section.body);
    }
    const std::string program = programNameOf(timeline.trace());
    Html body;
    body.add("<title>{0} – Gapline</title>\n</head>\n<body>\n<header><p "
             "class=program><b>Gapline</b><code>{0}</code></p>\n{1}</header>\n"
             "<nav>{2}</nav>\n<main>\n{3}</main>\n<footer>Made by Gapline {4}</footer>\n</body>\n</html>\n",
             program, verdictSection(subject), links, bodies, GAPLINE_VERSION);
    return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>:root{{--tint:{:.0f}%}}{}</style>
{})",
                       kContentPolicy, 100 * kTintOpacity, kStyleSheet, body.text());
}

} // namespace gapline
