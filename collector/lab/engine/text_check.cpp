// Among lines of the same wording, each value is compared unless it varies between the baseline's runs.

#include "collector/lab/engine/content_check.h"
#include "collector/lab/engine/line_groups.h"
#include "model/base/strings.h"

#include <fmt/format.h>
#include <set>
#include <utility>

namespace gapline {
namespace {

/// A number that varies may lie this many times its spread outside of that spread. A time without a label passes too,
/// once the slowed run has widened its spread.
constexpr double kSpreads = 10;
constexpr size_t kLeastLinesOfTable = 3;
constexpr size_t kMostQuotedLines = 3;
constexpr size_t kMostQuotedBytes = 120;

std::string quoteLine(std::string_view line)
{
    return fmt::format("\"{}{}\"", line.substr(0, kMostQuotedBytes), line.size() > kMostQuotedBytes ? "..." : "");
}

std::vector<const Content*> textsOf(const ContentCheck& check, const Content& judged)
{
    std::vector<const Content*> texts;
    texts.reserve(check.samples.size() + 1);
    for (const ContentCheck::Sample& sample : check.samples)
        texts.push_back(sample.content);
    texts.push_back(&judged);
    return texts;
}

/// Nothing for a number, which may be any.
std::string_view firstWordOf(const NumberedLine& line)
{
    const bool isWord = !line.values.empty() && std::ranges::none_of(line.values[0].text, isDigit);
    return isWord ? line.values[0].text : std::string_view();
}

std::string wordingOf(const Content& text)
{
    return OutputLine(text.ends).wording;
}

struct UsualRange {
    double least = HUGE_VAL;
    double most = -HUGE_VAL;

    double size() const { return std::max(std::abs(least), std::abs(most)); }
};

class TextComparer {
public:
    TextComparer(const ContentCheck& check, const Content& content, Agreement& agreement)
        : m_check(check), m_agreement(agreement), m_groups(textsOf(check, content))
    {
    }

    void compare()
    {
        // In the order of the baseline's lines, so that the first difference is the one that is named.
        std::set<const LineGroup*> done;
        const auto compareOnce = [&](LineGroup* group) {
            if (done.insert(group).second)
                compareGroup(*group);
        };
        for (const std::vector<LineGroup*>& order : m_groups.orders)
            std::ranges::for_each(order, compareOnce);
        compareOrder();
        nameLeftOut();
    }

    /// Passes over the order of the lines, and over lines that only come or only go.
    void compareAsLog()
    {
        const LineGroup* gone = nullptr;
        const LineGroup* added = nullptr;
        for (auto& [wording, group] : m_groups.byWording) {
            if (group.isLoose())
                continue;
            if (group.judged().size() == group.runs[0].size())
                compareValues(group);
            else
                (group.judged().size() < group.runs[0].size() ? gone : added) = &group;
        }
        if (gone && added)
            noteOtherCount(*gone);
    }

private:
    void compareGroup(LineGroup& group)
    {
        const bool isInBaseline = group.isLoose() || !group.runs[0].empty();
        if (m_check.isFile && group.hasVaryingWords && isInBaseline)
            m_agreement.raise(Agreement::Unseen, fmt::format("{} differs from run to run by itself", m_check.subject));
        if (group.isLoose())
            leaveOutLoose(group);
        else if (group.judged().size() != group.runs[0].size())
            noteOtherCount(group);
        else
            compareValues(group);
    }

    /// A line is one of those if it begins as they do.
    void leaveOutLoose(const LineGroup& group)
    {
        std::set<std::string_view> firstWords;
        for (const Lines& lines : group.baseline()) {
            if (firstWords.empty() && !lines.empty())
                m_leftOutLines.emplace(lines[0].number, lines[0].text);
            std::ranges::transform(lines, std::inserter(firstWords, firstWords.end()), firstWordOf);
        }
        for (const NumberedLine& line : group.judged()) {
            if (!firstWords.contains(firstWordOf(line)))
                return noteNewLine(line);
        }
    }

    void compareValues(LineGroup& group)
    {
        m_hasSorted |= group.sortIfUnordered();
        const Lines& expected = group.runs[0];
        std::vector<std::vector<bool>> isLeftOut(expected.size());
        for (size_t column = 0; column < expected[0].values.size(); ++column) {
            const std::vector<bool> varies = findVarying(group, column);
            const double varyingShare = varyingShareOf(group, column);
            for (size_t line = 0; line < expected.size(); ++line) {
                compareValue(group, line, column, varies[line], varyingShare);
                isLeftOut[line].push_back(varies[line]);
            }
        }
        for (size_t line = 0; line < expected.size(); ++line) {
            const auto isAsFirst = [&](const Lines& lines) { return lines[line].text == expected[line].text; };
            if (std::ranges::count(isLeftOut[line], true) > 0 || !std::ranges::all_of(group.baseline(), isAsFirst))
                m_leftOutLines.emplace(expected[line].number, withStars(expected[line], isLeftOut[line]));
            else if (expected[line].text != group.judged()[line].text && hasSameValues(group, line))
                noteOtherLine(Agreement::Doubtful, "has other spacing or marks", group, line);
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
        const bool isTime = expected[0].values[column].looksLikeTime();
        std::vector<bool> varies(expected.size());
        // A coarse measurement can be equal in all of the baseline's runs.
        const bool isMeasurement = expected[0].values[column].hint == OutputLine::Hint::Measurement;
        const size_t runCount = isMeasurement ? group.runs.size() : group.baseline().size();
        for (size_t run = 1; run < runCount; ++run) {
            if (!isTime && m_check.isFile && m_check.samples[run].isSlowed)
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

    /// What one value has been in the baseline's runs. Nothing unless it is a number in all of them.
    static std::optional<UsualRange> usualRangeOf(const LineGroup& group, size_t line, size_t column)
    {
        UsualRange range;
        for (const Lines& lines : group.baseline()) {
            const std::optional<double>& number = lines[line].values[column].number;
            if (!number)
                return std::nullopt;
            range = {std::min(range.least, *number), std::max(range.most, *number)};
        }
        return range;
    }

    /// Among many lines, some vary little by chance. So a column's values all get the share of its least steady one.
    static double varyingShareOf(const LineGroup& group, size_t column)
    {
        double share = 0;
        for (size_t line = 0; line < group.runs[0].size(); ++line) {
            if (const std::optional<UsualRange> range = usualRangeOf(group, line, column); range && range->size() > 0)
                share = std::max(share, (range->most - range->least) / range->size());
        }
        return share;
    }

    static bool isNearBaseline(const LineGroup& group, size_t line, size_t column, double varyingShare)
    {
        const std::optional<UsualRange> range = usualRangeOf(group, line, column);
        const std::optional<double>& judged = group.judged()[line].values[column].number;
        if (!range || !judged)
            return true;
        const double margin = kSpreads * varyingShare * range->size();
        return *judged >= range->least - margin && *judged <= range->most + margin;
    }

    void compareValue(const LineGroup& group, size_t line, size_t column, bool varies, double varyingShare)
    {
        const OutputLine::Value& expected = group.runs[0][line].values[column];
        if (expected.text == group.judged()[line].values[column].text)
            return;
        if (varies && !expected.looksLikeTime() && !isNearBaseline(group, line, column, varyingShare))
            noteOtherLine(Agreement::Doubtful, "has a number that is far from the values that it has by itself", group,
                          line);
        else if (!varies && (expected.looksLikeTime() || variesOnlyWhenSlowed(group, line, column)))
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

    void noteNewLine(const NumberedLine& line)
    {
        m_agreement.raise(Agreement::Differs, fmt::format("line {} of {} is new", line.number, m_check.subject),
                          fmt::format("The new line is {}.", quoteLine(line.text)));
    }

    void noteOtherCount(const LineGroup& group)
    {
        const Lines& expected = group.runs[0];
        if (group.judged().size() > expected.size())
            return noteNewLine(group.judged()[expected.size()]);
        const NumberedLine& missing = expected[group.judged().size()];
        m_agreement.raise(Agreement::Differs,
                          fmt::format("line {} of {} is gone or has other words", missing.number, m_check.subject),
                          fmt::format("That line was {}.", quoteLine(missing.text)));
    }

    void compareOrder()
    {
        std::vector<std::vector<LineGroup*>>& orders = m_groups.orders;
        for (std::vector<LineGroup*>& order : orders)
            std::erase_if(order, [](const LineGroup* group) { return group->isLoose() || group->runs[0].empty(); });
        const auto isAsFirst = [&](const std::vector<LineGroup*>& order) { return order == orders[0]; };
        if (m_hasSorted || !std::all_of(orders.begin(), orders.end() - 1, isAsFirst))
            m_agreement.leftOut.push_back(fmt::format("the order of the lines of {}", m_check.subject));
        else if (!isAsFirst(orders.back()))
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
    LineGroups m_groups;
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

void compareLog(const ContentCheck& check, const Content& content, Agreement& agreement)
{
    const auto isText = [](const Content* each) { return each->kind == Content::Kind::Text; };
    if (content.hash == check.samples[0].content->hash || !std::ranges::all_of(textsOf(check, content), isText))
        return;
    Agreement ofLog;
    TextComparer(check, content, ofLog).compareAsLog();
    agreement.raise(std::min(ofLog.level, Agreement::Doubtful), ofLog.cause, ofLog.quotedCause);
}

} // namespace gapline
