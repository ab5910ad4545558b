// The verdict, and the bars that say where the time goes.

#include "model/base/text.h"
#include "model/html/sections.h"
#include "model/query/overview.h"
#include "model/report/text_report.h"

namespace gapline {
namespace {

constexpr size_t kMostBars = 8;
constexpr size_t kMostWarnings = 20;

Html criticalPathBar(const Subject& subject)
{
    const Verdict& verdict = subject.shown().verdict;
    const Ledger& ledger = verdict.ledger;
    if (!verdict.gainsNs || ledger.untracedNs() <= 0)
        return {};
    Html bar;
    Html key;
    const auto add = [&](Look look, const char* name, int64_t ns) {
        if (ns <= 0)
            return;
        const Html width = Html().add("flex:{:.3f}", percentOf(ns, ledger.untracedNs()));
        bar.add("<div {}></div>", paintAttributes(rgbOf(look), hatchOf(look), "", width));
        key.add("<span><i {}></i>{} <b>{}</b></span>", paintAttributes(rgbOf(look), hatchOf(look), "mark"), name,
                formatShare(ns, ledger.untracedNs()));
    };
    for (const Resource resource : kResources)
        add(lookOf(resource), keyOf(resource), ledger.nsOf(resource));
    add(Look::Untimed, labelOf(Look::Untimed), ledger.nsOf(PathCause::Untimed));
    return Html().add("<div class=path>{}</div><p class=key><span>Critical path, {}</span>{}</p>", bar,
                      formatDuration(ledger.untracedNs()), key);
}

using BarColour = std::function<uint32_t(const Overview::Bar&)>;

Html barList(const char* title, const Overview::List& list, const BarColour& colourOf)
{
    if (list.bars.empty())
        return {};
    Html rows;
    for (const Overview::Bar& bar : std::span(list.bars).first(std::min(list.bars.size(), kMostBars))) {
        rows.add(R"(<li title="{}"><span>{}</span><b>{}</b><em>{}</em><i style="--c:#{:06x};--w:{:.2f}%"></i></li>)",
                 bar.meaning, bar.name, formatDuration(bar.ns),
                 list.isUntraced ? formatShare(bar.ns, list.wholeNs) : "",
                 bar.isUntimed ? rgbOf(Look::Untimed) : colourOf(bar), percentOf(bar.ns, list.wholeNs));
    }
    if (list.bars.size() > kMostBars)
        rows.add("<li class=muted>and more, in the tables below</li>");
    return Html().add("<div><h3>{}{}</h3><ul class=bars>{}</ul></div>", title, list.isUntraced ? "" : ", as traced",
                      rows);
}

uint32_t rgbOfWork(const Timeline& timeline, const Totals& totals, const Overview::Bar& bar)
{
    const auto kernel = std::ranges::find(totals.kernels, bar.name, &Total::name);
    if (bar.key == 0 || kernel == totals.kernels.end())
        return rgbOf(Look::Transfer);
    return rgbOf(timeline.kernelSlots(), timeline.trace().commands[kernel->example]);
}

} // namespace

Html verdictSection(const Subject& subject)
{
    const Profile& profile = subject.profile();
    const Headline headline = headlineOf(profile, subject.excerpt);
    Html html;
    html.add("<h1>{}</h1><p class=lead>{}</p>", headline.title, headline.text);
    if (!headline.caveat.empty())
        html.add("<p class=lead><b>{}</b></p>", headline.caveat);
    if (subject.excerpt)
        html.add("<p class=muted>{}</p>", describeRange(profile.trace, subject.excerpt->range));
    else if (!headline.scope.empty())
        html.add("<p class=\"muted sentence\">{}</p>", headline.scope);
    html.add("{}", criticalPathBar(subject));
    Page estimates(Markup::Html);
    addEstimateNote(estimates, profile.trace, profile.mostUntimedIn(subject.shown().range));
    html.add("<div class=muted>{}</div>", Html(estimates));
    const std::vector<std::string> warnings = profile.warnings();
    for (const std::string& warning : std::span(warnings).first(std::min(warnings.size(), kMostWarnings)))
        html.add("<p class=warning>{}</p>", warning);
    if (warnings.size() > kMostWarnings)
        html.add("<p class=warning>and {} more</p>", warnings.size() - kMostWarnings);
    return html;
}

Html overviewSection(const Subject& subject, const Job& job)
{
    const Overview overview(subject.profile(), subject.excerpt, job);
    Html lists = barList("Most that could be saved", overview.gains,
                         [](const Overview::Bar& bar) { return rgbOf(lookOf(kResources[bar.key])); });
    lists.add("{}{}{}",
              barList("The run, by part", overview.parts, [](const Overview::Bar&) { return rgbOf(Look::Gap); }),
              barList("Device idle, by cause", overview.causes,
                      [](const Overview::Bar& bar) { return rgbOf(lookOf(kCauses[bar.key])); }),
              barList("Device busy", overview.work, [&](const Overview::Bar& bar) {
                  return rgbOfWork(subject.timeline, subject.shown().totals, bar);
              }));
    return lists.isEmpty() ? Html() : Html().add("<div class=lists>{}</div>", lists);
}

} // namespace gapline
