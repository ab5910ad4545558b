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
        for (std::string_view part = before(rest, "\n"); !part.empty(); part = after(part, "\r"))
            lines.push_back({before(part, "\r"), number});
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
    const bool hasVaryingWords = which == OutputLine::Values::AllWords;
    LineGroup& group = byWording[hasVaryingWords ? kVaryingWordsMark + parsed.wording : parsed.wording];
    group.hasVaryingWords = hasVaryingWords;
    group.runs.resize(orders.size());
    line.values = std::move(parsed.values);
    group.runs[run].push_back(std::move(line));
    return &group;
}

} // namespace gapline
