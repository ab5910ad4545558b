// Host code, from the lines that the trace has kept. No file that a trace names is ever opened.

#include "model/analysis/host_functions.h"
#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/html/sections.h"
#include "model/timeline/sampled_times.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

constexpr int64_t kLinesAroundSite = 3;
constexpr size_t kMostListedFiles = 20;
constexpr size_t kMostListedLines = 5000;
constexpr size_t kMostOpenLines = 80;

/// What the lines share, which would only push them out of a narrow card.
size_t commonIndentOf(const NumberedLines& lines)
{
    size_t indent = std::string::npos;
    for (const auto& [number, text] : lines)
        indent = std::min(indent, text.find_first_not_of(" \t"));
    return indent;
}

using FindingsByPlace = std::map<std::string, std::set<size_t>>;

/// The numbers of the findings at each place, in order.
FindingsByPlace findingsByPlace(const Analysis& shown)
{
    FindingsByPlace numbers;
    for (size_t i = 0; i < shown.findings.size(); ++i) {
        for (const Site& site : shown.findings[i].places)
            numbers[site.place].insert(i + 1);
    }
    return numbers;
}

Html listingOf(const Subject& subject, const std::string& name, const KeptFile& file, size_t mostLines)
{
    const std::map<int64_t, LineTime> times = timeLines(subject.profile(), name, subject.shown().range);
    const FindingsByPlace findings = findingsByPlace(subject.shown());
    const SampledTimes sampled(subject.trace());
    int64_t mostNs = 0;
    for (const auto& [line, time] : times)
        mostNs = std::max(mostNs, time.totalNs);
    Html rows;
    for (const auto& [number, text] : file.lines) {
        if (mostLines-- == 0)
            break;
        if (!rows.isEmpty() && !file.lines.contains(number - 1))
            rows.add("<tr class=skip><td><td>…<td></tr>");
        const auto finding = findings.find(fmt::format("{}:{}", name, number));
        rows.add(R"(<tr class="{}">)", finding != findings.end() ? "marked" : "");
        if (const auto time = times.find(number); time != times.end())
            rows.add(R"(<td class=cost style="--w:{:.1f}%">{})", percentOf(time->second.totalNs, mostNs),
                     sampled.format(time->second.totalNs));
        else
            rows.add("<td>");
        rows.add("<td class=line>{}<td class=text>{}", number, text);
        if (finding != findings.end())
            rows.add("<span class=tag>{}</span>", fmt::format("finding {}", fmt::join(finding->second, ", ")));
        rows.add("</tr>\n");
    }
    return Html().add("<div class=scroll><table class=listing>{}</table></div>", rows);
}

/// Those with findings first.
std::vector<const KeptFiles::value_type*> filesInOrder(const Subject& subject)
{
    std::map<std::string_view, size_t> firstFindings;
    const FindingsByPlace findings = findingsByPlace(subject.shown());
    for (const auto& [place, numbers] : findings) {
        const size_t number = *numbers.begin();
        size_t& first =
            firstFindings.try_emplace(std::string_view(place).substr(0, place.rfind(':')), number).first->second;
        first = std::min(first, number);
    }
    std::vector<const KeptFiles::value_type*> files;
    for (const KeptFiles::value_type& file : subject.files)
        files.push_back(&file);
    std::ranges::stable_sort(files, {}, [&](const KeptFiles::value_type* file) {
        return firstFindings.contains(file->first) ? firstFindings.at(file->first) : SIZE_MAX;
    });
    return files;
}

struct KeptLine {
    const NumberedLines* file = nullptr; ///< Null unless it has the line.
    int64_t number = 0;
};

KeptLine findKeptLine(const Subject& subject, const Site& site)
{
    const size_t colon = site.place.rfind(':');
    const auto file = subject.files.find(site.place.substr(0, colon));
    const std::optional<int64_t> line = parseInteger(std::string_view(site.place).substr(colon + 1));
    if (file == subject.files.end() || !line || !file->second.lines.contains(*line))
        return {};
    return {&file->second.lines, *line};
}

} // namespace

std::string_view keptLineAt(const Subject& subject, const Site& site)
{
    const auto [file, line] = findKeptLine(subject, site);
    return file ? file->at(line) : std::string_view();
}

Html codeAround(const Subject& subject, const Site& site)
{
    const auto [all, line] = findKeptLine(subject, site);
    if (!all)
        return {};
    const NumberedLines near(all->lower_bound(line - kLinesAroundSite), all->upper_bound(line + kLinesAroundSite));
    const size_t indent = commonIndentOf(near);
    Html rows;
    for (const auto& [number, text] : near)
        rows.add(R"(<tr class="{}"><td class=line>{}<td class=text>{}</tr>)", number == line ? "marked" : "", number,
                 text.substr(std::min(indent, text.size())));
    return Html().add("<figure class=code><figcaption>{}</figcaption><div class=scroll><table "
                      "class=listing>{}</table></div></figure>",
                      site.shortPlace, rows);
}

Html sourceSection(const Subject& subject)
{
    if (subject.files.empty())
        return {};
    Html html;
    html.add("<p class=muted>The lines around each site, as they were during the run.{}</p>",
             subject.trace().samples.isEmpty() ? ""
                                               : " The margin has each line's sampled time, with all that it calls.");
    const std::vector<const KeptFiles::value_type*> files = filesInOrder(subject);
    size_t linesLeft = kMostListedLines;
    for (const auto* entry : std::span(files).first(std::min(files.size(), kMostListedFiles))) {
        const auto& [name, file] = *entry;
        if (file.state != KeptFile::AsItRan)
            html.add("<p class=warning>{} {}, so {} are left out.</p>", baseName(name), describeDoubt(file),
                     file.lines.empty() ? "its lines" : "the lines that differ");
        if (file.lines.empty())
            continue;
        const bool isOpen = entry == files.front() && file.lines.size() <= kMostOpenLines;
        html.add(
            "<details class=\"card file\" {}><summary><b>{}</b> <span class=muted>{}</span></summary>{}</details>\n",
            isOpen ? "open" : "", baseName(name), name, listingOf(subject, name, file, linesLeft));
        linesLeft -= std::min(linesLeft, file.lines.size());
    }
    if (files.size() > kMostListedFiles)
        html.add("<p class=muted>and {} more</p>", files.size() - kMostListedFiles);
    return html;
}

} // namespace gapline
