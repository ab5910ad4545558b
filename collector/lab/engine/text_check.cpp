// Lines with the same wording form a group. A group is loose if the baseline's runs have it unequally often, as with
// lines of progress, and is then left out. In the others, each value is compared unless it varies among those runs.

#include "collector/lab/engine/content_check.h"
#include "collector/lab/engine/output_line.h"
#include "model/base/strings.h"

#include <fmt/format.h>
#include <set>
#include <span>
#include <utility>

namespace gapline {
namespace {

/// A number that varies by less than this share is a result with rounding errors, and no measurement.
constexpr double kRoundingShare = 1e-3;
/// Such a number may lie this many times its own spread outside of that spread.
constexpr double kSpreads = 10;
constexpr size_t kLeastLinesOfTable = 3;
constexpr size_t kMostQuotedLines = 3;
constexpr size_t kMostQuotedBytes = 120;

struct NumberedLine {
    std::string_view text;
    size_t number = 0;
    std::vector<OutputLine::Value> values;
};

using Lines = std::vector<NumberedLine>;

/// The lines of one wording: in each of the baseline's runs, and last in the run that is judged.
struct LineGroup {
    std::vector<Lines> runs;

    const Lines& judged() const { return runs.back(); }
    std::span<const Lines> baseline() const { return std::span(runs).first(runs.size() - 1); }
    bool isLoose() const
    {
        return std::ranges::any_of(baseline(), [&](const Lines& lines) { return lines.size() != runs[0].size(); });
    }
    bool varies(size_t line, size_t column, size_t run) const
    {
        return runs[run][line].values[column].text != runs[0][line].values[column].text;
    }
};

std::string quoteLine(std::string_view line)
{
    return fmt::format("\"{}{}\"", line.substr(0, kMostQuotedBytes), line.size() > kMostQuotedBytes ? "..." : "");
}

size_t countVarying(const LineGroup& group)
{
    size_t count = 0;
    for (size_t line = 0; line < group.runs[0].size(); ++line) {
        for (size_t column = 0; column < group.runs[0][line].values.size(); ++column) {
            bool varies = false;
            for (size_t run = 1; run < group.baseline().size(); ++run)
                varies |= group.varies(line, column, run);
            count += varies;
        }
    }
    return count;
}

/// Threads and ranks print in any order. That shows where sorting makes a whole column agree. Returns whether it
/// has sorted.
bool sortIfUnordered(LineGroup& group)
{
    const size_t varyingCount = countVarying(group);
    if (varyingCount == 0 || group.runs[0].size() < 2)
        return false;
    for (size_t column = 0; column < group.runs[0][0].values.size(); ++column) {
        const auto keyOf = [&](const NumberedLine& line) { return std::pair(line.values[column].text, line.text); };
        const auto valueOf = [&](const NumberedLine& line) { return line.values[column].text; };
        LineGroup sorted = group;
        for (Lines& lines : sorted.runs)
            std::ranges::sort(lines, {}, keyOf);
        const auto agreeIn = [&](const LineGroup& each) {
            return std::ranges::all_of(each.baseline(), [&](const Lines& lines) {
                return std::ranges::equal(lines, each.runs[0], {}, valueOf, valueOf);
            });
        };
        if (!agreeIn(group) && agreeIn(sorted) && !group.runs[0][0].values[column].looksLikeTime) {
            group = std::move(sorted);
            return true;
        }
    }
    return false;
}

std::string wordingOf(const Content& text)
{
    return OutputLine(text.ends).wording;
}

class TextComparer {
public:
    TextComparer(const ContentCheck& check, const Content& content, Agreement& agreement)
        : m_check(check), m_agreement(agreement), m_orders(check.samples.size() + 1)
    {
        for (size_t run = 0; run < check.samples.size(); ++run)
            addRun(run, *check.samples[run].content);
        addRun(check.samples.size(), content);
    }

    void compare()
    {
        for (const auto& [wording, group] : m_groups) {
            if (group.isLoose())
                leaveOutLoose(wording, group);
        }
        // In the order of the baseline's lines, so that the first difference is the one that is named.
        std::set<const LineGroup*> done;
        for (const size_t run : {size_t{0}, m_orders.size() - 1}) {
            for (Entry* entry : m_orders[run]) {
                if (done.insert(&entry->second).second && !entry->second.isLoose())
                    compareGroup(entry->first, entry->second);
            }
        }
        compareOrder();
        nameLeftOut();
    }

private:
    using Entry = std::pair<const std::string, LineGroup>;

    void addRun(size_t run, const Content& content)
    {
        size_t number = 0;
        for (std::string_view rest = content.ends; !rest.empty(); rest = after(rest, "\n")) {
            number += number == Content::kEndLines ? 1 + content.middleLines : 1;
            // A line of progress is written over and over.
            for (std::string_view part = before(rest, "\n"); !part.empty(); part = after(part, "\r")) {
                const std::string_view text = before(part, "\r");
                OutputLine line(text);
                Entry& entry = *m_groups.try_emplace(std::move(line.wording)).first;
                entry.second.runs.resize(m_orders.size());
                entry.second.runs[run].push_back({text, number, std::move(line.values)});
                m_orders[run].push_back(&entry);
            }
        }
    }

    /// Its first word, and the number of its words. Lines with a random name in them share that.
    static std::pair<std::string_view, ptrdiff_t> outlineOf(const std::string& wording)
    {
        return {before(wording, " "), std::ranges::count(wording, ' ')};
    }

    void leaveOutLoose(const std::string& wording, const LineGroup& group)
    {
        const auto hasLines = [](const Lines& lines) { return !lines.empty(); };
        const NumberedLine& example = std::ranges::find_if(group.baseline(), hasLines)->front();
        if (m_check.isFile)
            m_agreement.raise(Agreement::Unseen, fmt::format("{} differs from run to run by itself", m_check.subject));
        if (std::ranges::count_if(group.baseline(), hasLines) == 1)
            m_passingOutlines.insert(outlineOf(wording));
        m_leftOutLines.emplace(example.number, example.text);
    }

    void compareGroup(const std::string& wording, LineGroup& group)
    {
        if (group.runs[0].empty() && m_passingOutlines.contains(outlineOf(wording)))
            return;
        if (group.judged().size() != group.runs[0].size())
            return noteOtherCount(group);
        m_hasSorted |= sortIfUnordered(group);
        const Lines& expected = group.runs[0];
        std::vector<std::vector<bool>> isLeftOut(expected.size());
        for (size_t column = 0; column < expected[0].values.size(); ++column) {
            const std::vector<bool> varies = findVarying(group, column);
            for (size_t line = 0; line < expected.size(); ++line) {
                compareValue(group, line, column, varies[line]);
                isLeftOut[line].push_back(varies[line]);
            }
        }
        for (size_t line = 0; line < expected.size(); ++line) {
            if (std::ranges::count(isLeftOut[line], true) > 0)
                m_leftOutLines.emplace(expected[line].number, withStars(expected[line], isLeftOut[line]));
            else if (expected[line].text != group.judged()[line].text && hasSameValues(group, line))
                noteOtherLine(Agreement::Doubtful, "has other spacing", group, line);
        }
    }

    static bool hasSameValues(const LineGroup& group, size_t line)
    {
        return std::ranges::equal(group.runs[0][line].values, group.judged()[line].values, {}, &OutputLine::Value::text,
                                  &OutputLine::Value::text);
    }

    /// For each line. A column of times varies as a whole, even where some of them happen to be equal.
    std::vector<bool> findVarying(const LineGroup& group, size_t column) const
    {
        const Lines& expected = group.runs[0];
        const bool isTime = expected[0].values[column].looksLikeTime;
        std::vector<bool> varies(expected.size());
        for (size_t run = 1; run < group.baseline().size(); ++run) {
            if (m_check.isFile && m_check.samples[run].isSlowed && !isTime)
                continue;
            for (size_t line = 0; line < expected.size(); ++line)
                varies[line] = varies[line] || group.varies(line, column, run);
        }
        const auto count = static_cast<size_t>(std::ranges::count(varies, true));
        const bool isMostOfTable = expected.size() >= kLeastLinesOfTable && 4 * count >= 3 * expected.size();
        if (count > 0 && (isTime || isMostOfTable))
            varies.assign(expected.size(), true);
        return varies;
    }

    static bool isNearBaseline(const LineGroup& group, size_t line, size_t column)
    {
        std::vector<double> numbers;
        for (const Lines& lines : group.runs) {
            if (!lines[line].values[column].number)
                return true;
            numbers.push_back(*lines[line].values[column].number);
        }
        const double judged = numbers.back();
        numbers.pop_back();
        const auto [least, most] = std::ranges::minmax(numbers);
        if (most - least > kRoundingShare * std::abs(most))
            return true;
        return judged >= least - kSpreads * (most - least) && judged <= most + kSpreads * (most - least);
    }

    void compareValue(const LineGroup& group, size_t line, size_t column, bool varies)
    {
        const OutputLine::Value& expected = group.runs[0][line].values[column];
        if (expected.text == group.judged()[line].values[column].text)
            return;
        if (varies && !expected.looksLikeTime && !isNearBaseline(group, line, column))
            noteOtherLine(Agreement::Doubtful,
                          "has a number that is further from its usual values than rounding explains", group, line);
        else if (!varies && (expected.looksLikeTime || variesOnlyWhenSlowed(group, line, column)))
            noteOtherLine(Agreement::Doubtful, "has another number, which may be a time", group, line);
        else if (!varies)
            noteOtherLine(Agreement::Differs, "has another value", group, line);
    }

    static bool variesOnlyWhenSlowed(const LineGroup& group, size_t line, size_t column)
    {
        for (size_t run = 1; run < group.baseline().size(); ++run) {
            if (group.varies(line, column, run))
                return true;
        }
        return false;
    }

    void noteOtherLine(Agreement::Level level, const char* how, const LineGroup& group, size_t line)
    {
        if (level <= m_agreement.level)
            return;
        const NumberedLine& judged = group.judged()[line];
        m_agreement.raise(level, fmt::format("line {} of {} {}", judged.number, m_check.subject, how),
                          fmt::format("That line is {} in place of {}.", quoteLine(judged.text),
                                      quoteLine(group.runs[0][line].text)));
    }

    void noteOtherCount(const LineGroup& group)
    {
        const Lines& expected = group.runs[0];
        if (group.judged().size() > expected.size()) {
            const NumberedLine& added = group.judged()[expected.size()];
            return m_agreement.raise(Agreement::Differs,
                                     fmt::format("line {} of {} is new", added.number, m_check.subject),
                                     fmt::format("The new line is {}.", quoteLine(added.text)));
        }
        const NumberedLine& missing = expected[group.judged().size()];
        m_agreement.raise(Agreement::Differs,
                          fmt::format("line {} of {} is gone or has other words", missing.number, m_check.subject),
                          fmt::format("That line was {}.", quoteLine(missing.text)));
    }

    void compareOrder()
    {
        for (std::vector<Entry*>& order : m_orders)
            std::erase_if(order,
                          [](const Entry* entry) { return entry->second.isLoose() || entry->second.runs[0].empty(); });
        const auto isAsFirst = [&](const std::vector<Entry*>& order) { return order == m_orders[0]; };
        if (m_hasSorted || !std::all_of(m_orders.begin(), m_orders.end() - 1, isAsFirst))
            m_agreement.leftOut.push_back(fmt::format("the order of the lines of {}", m_check.subject));
        else if (!isAsFirst(m_orders.back()))
            m_agreement.raise(Agreement::Differs,
                              fmt::format("the lines of {} come in another order", m_check.subject));
    }

    static std::string withStars(const NumberedLine& line, const std::vector<bool>& isLeftOut)
    {
        std::string text;
        const char* from = line.text.data();
        for (size_t column = 0; column < line.values.size(); ++column) {
            const std::string_view value = line.values[column].text;
            if (isLeftOut[column])
                text.append(std::exchange(from, value.data() + value.size()), value.data()).append("*");
        }
        return text.append(from, line.text.data() + line.text.size());
    }

    void nameLeftOut()
    {
        if (m_leftOutLines.empty())
            return;
        const size_t first = m_leftOutLines.begin()->first;
        const size_t otherCount = m_leftOutLines.size() - 1;
        const std::string others = otherCount > 0 ? fmt::format(" and {} more", otherCount) : "";
        m_agreement.leftOut.push_back(fmt::format("what varies in line {}{} of {}", first, others, m_check.subject));
        for (const auto& [number, text] : m_leftOutLines) {
            const std::string quote = quoteLine(trimmed(text));
            std::vector<std::string>& quotes = m_agreement.quotedLeftOut;
            if (quotes.size() < kMostQuotedLines && std::ranges::count(quotes, quote) == 0)
                quotes.push_back(quote);
        }
    }

    const ContentCheck& m_check;
    Agreement& m_agreement;
    std::map<std::string, LineGroup> m_groups;
    std::vector<std::vector<Entry*>> m_orders;                          ///< For each run, the group of each line.
    std::set<std::pair<std::string_view, ptrdiff_t>> m_passingOutlines; ///< Of lines that only one run has.
    std::map<size_t, std::string> m_leftOutLines;
    bool m_hasSorted = false;
};

} // namespace

void compareText(ContentCheck check, const Content& content, Agreement& agreement)
{
    // Words in a file that change with the program's speed are a choice that it made by its timers, and so a result.
    const Content& first = *check.samples[0].content;
    std::erase_if(check.samples, [&](const ContentCheck::Sample& sample) {
        return check.isFile && sample.isSlowed && wordingOf(*sample.content) != wordingOf(first);
    });
    const Agreement::Level levelBefore = agreement.level;
    const size_t leftOutBefore = agreement.leftOut.size();
    TextComparer(check, content, agreement).compare();
    const bool isExplained = agreement.level > levelBefore || agreement.leftOut.size() > leftOutBefore;
    if (!isExplained && content.ends != check.samples[0].content->ends)
        agreement.raise(Agreement::Doubtful, fmt::format("{} has other line breaks", check.subject));
}

} // namespace gapline
