// What tuning has found: each kernel's lines with their costs, and its patch.

#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/html/sections.h"
#include "model/store/tuned_kernels.h"

namespace gapline {
namespace {

constexpr size_t kMostTunedKernels = 20;
constexpr size_t kMostKernelLines = 1000;

std::vector<std::string_view> firstLinesOf(std::string_view text)
{
    std::vector<std::string_view> lines = splitSourceLines(text);
    if (lines.size() > kMostKernelLines) {
        lines.resize(kMostKernelLines);
        lines.emplace_back("… The rest is left out.");
    }
    return lines;
}

Html timesOf(const TunedKernelRow& kernel)
{
    const int64_t longestNs = std::max({kernel.ns, kernel.bestNs.value_or(0), kernel.floorNs.value_or(0)});
    Html rows;
    const auto add = [&](const char* name, const Maybe& ns, const char* colour) {
        if (ns)
            rows.add(R"(<li><span>{}</span><b>{}</b><i style="--c:var(--{});--w:{:.2f}%"></i></li>)", name,
                     formatDuration(*ns), colour, percentOf(*ns, longestNs));
    };
    add("As captured", kernel.ns, "muted");
    add("With the recommended change", kernel.bestNs, "good");
    add("The least that its bytes and operations need", kernel.floorNs, "accent");
    return Html().add("<ul class=bars>{}</ul>", rows);
}

Html rowOfLine(const TunedLineRow& line, int64_t launchNs)
{
    Html row;
    row.add(R"(<tr class="{}">)", line.problems.empty() ? "" : "marked");
    if (line.savingNs)
        row.add(R"(<td class=cost style="--w:{:.1f}%">{})", percentOf(*line.savingNs, launchNs),
                formatDuration(*line.savingNs));
    else
        row.add("<td>");
    row.add("<td class=line>{}<td class=line>{}<td class=text>{}", line.executions ? formatCount(*line.executions) : "",
            line.line, line.text);
    for (const std::string_view problem : firstLinesOf(line.problems))
        row.add("<span class=tag>{}</span>", problem);
    if (!line.explanation.empty())
        row.add("<p class=why>{}</p>", line.explanation);
    return row.add("</tr>\n");
}

/// Of a long kernel, the lines with a problem are kept before the others.
Html linesOf(const TunedKernel& tuned)
{
    Html rows;
    std::string_view file;
    size_t count = 0;
    for (const TunedLineRow& line : tuned.lines) {
        if (count >= (line.problems.empty() ? kMostKernelLines : 2 * kMostKernelLines))
            continue;
        if (count++ == 0 || file != line.file)
            rows.add("<tr><th>Would save<th>Executions<th>Line<th class=text>{}</tr>", baseName(line.file));
        file = line.file;
        rows.add("{}", rowOfLine(line, tuned.kernel.ns));
    }
    if (count < tuned.lines.size())
        rows.add("<tr><td><td><td><td class=text>and {} more lines</tr>", tuned.lines.size() - count);
    return rows.isEmpty()
               ? Html()
               : Html().add("<figure class=code><div class=scroll><table class=listing>{}</table></div></figure>",
                            rows);
}

Html patchOf(std::string_view patch)
{
    Html lines;
    for (const std::string_view line : firstLinesOf(patch)) {
        const char* kind = "";
        if (line.starts_with("@@") || line.starts_with("+++ ") || line.starts_with("--- "))
            kind = "muted";
        else if (line.starts_with('+') || line.starts_with('-'))
            kind = line.starts_with('+') ? "added" : "removed";
        lines.add(R"(<div class="{}">{}</div>)", kind, line);
    }
    if (lines.isEmpty())
        return {};
    return Html().add("<figure class=code><figcaption>The patch</figcaption><div class=diff>{}</div></figure>", lines);
}

} // namespace

Html kernelSection(const Subject& subject)
{
    const std::vector<TunedKernel> kernels = readTunedKernels(*subject.trace().source);
    Html html;
    for (const TunedKernel& tuned : std::span(kernels).first(std::min(kernels.size(), kMostTunedKernels))) {
        const TunedKernelRow& kernel = tuned.kernel;
        Html summary;
        for (const std::string_view paragraph : firstLinesOf(kernel.summary))
            summary.add("<p>{}</p>", paragraph);
        html.add("<article class=card><h3><code>{}</code> <span class=muted>launch {}, on {}</span></h3>"
                 "<div class=sides><div>{}</div><div>{}</div></div>{}{}</article>\n",
                 kernel.kernel, formatCount(kernel.launch), kernel.device, summary, timesOf(kernel), linesOf(tuned),
                 patchOf(kernel.patch));
    }
    if (kernels.size() > kMostTunedKernels)
        html.add("<p class=muted>and {} more</p>", kernels.size() - kMostTunedKernels);
    return html;
}

} // namespace gapline
