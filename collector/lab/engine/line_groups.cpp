#include "collector/lab/engine/line_groups.h"

#include "model/base/strings.h"

namespace gapline {
namespace {

/// Keeps the two kinds of wording apart. No line holds it.
constexpr char kVaryingWordsMark = '\n';

Lines linesOf(const Content& content)
{
    Lines lines;
    size_t number = 0;
    for (std::string_view rest = content.ends; !rest.empty(); rest = after(rest, "\n")) {
        number += number == Content::kEndLines ? 1 + content.middleLines : 1;
        // A line of progress is written over and over.
        for (std::string_view part = before(rest, "\n"); !part.empty(); part = after(part, "\r")) {
            const std::string_view previous = lines.empty() ? "" : trimmed(lines.back().text);
            lines.push_back({before(part, "\r"), number, previous.ends_with(':') ? previous : ""});
        }
    }
    return lines;
}

bool agreeInColumn(const LineGroup& group, size_t column)
{
    const auto valueOf = [&](const NumberedLine& line) { return line.values[column].text; };
    return std::ranges::all_of(group.baseline(), [&](const Lines& lines) {
        return std::ranges::equal(lines, group.runs[0], {}, valueOf, valueOf);
    });
}

} // namespace

bool LineGroup::sortIfUnordered()
{
    if (runs[0].size() < 2)
        return false;
    for (size_t column = 0; column < runs[0][0].values.size(); ++column) {
        if (runs[0][0].values[column].looksLikeTime() || agreeInColumn(*this, column))
            continue;
        const auto keyOf = [&](const NumberedLine& line) { return std::pair(line.values[column].text, line.text); };
        LineGroup sorted = *this;
        for (Lines& lines : sorted.runs)
            std::ranges::sort(lines, {}, keyOf);
        if (agreeInColumn(sorted, column)) {
            *this = std::move(sorted);
            return true;
        }
    }
    return false;
}

LineGroups::LineGroups(const std::vector<const Content*>& texts) : orders(texts.size())
{
    std::vector<Lines> runs;
    for (size_t run = 0; run < texts.size(); ++run) {
        for (const NumberedLine& line : runs.emplace_back(linesOf(*texts[run])))
            orders[run].push_back(add(run, line, OutputLine::Values::Numbers));
    }
    // A random name makes a wording of its own in each run. The rest of such a line is still a result.
    const auto isUnsteady = [](const LineGroup& group) {
        return !group.hasVaryingWords && (group.runs[0].empty() || group.isLoose());
    };
    for (size_t run = 0; run < texts.size(); ++run) {
        for (size_t line = 0; line < runs[run].size(); ++line) {
            if (isUnsteady(*orders[run][line]))
                orders[run][line] = add(run, runs[run][line], OutputLine::Values::AllWords);
        }
    }
    std::erase_if(byWording, [&](const auto& entry) { return isUnsteady(entry.second); });
}

LineGroup* LineGroups::add(size_t run, NumberedLine line, OutputLine::Values which)
{
    OutputLine parsed(line.text, which);
    // PolyBench, for one, prints its time on the line after the label.
    const bool isLoneValue = parsed.values.size() == 1 && parsed.values[0].text == trimmed(line.text);
    if (const OutputLine label(line.label); isLoneValue && label.ofNext != OutputLine::Hint::None) {
        parsed.values[0].hint = std::max(parsed.values[0].hint, label.ofNext);
        parsed.wording = label.wording + parsed.wording;
    }
    const bool hasVaryingWords = which == OutputLine::Values::AllWords;
    LineGroup& group = byWording[hasVaryingWords ? kVaryingWordsMark + parsed.wording : parsed.wording];
    group.hasVaryingWords = hasVaryingWords;
    group.runs.resize(orders.size());
    line.values = std::move(parsed.values);
    group.runs[run].push_back(std::move(line));
    return &group;
}

} // namespace gapline
