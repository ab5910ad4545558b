#include "model/import/atp_sections.h"

#include "model/base/strings.h"
#include "model/import/event_names.h"

namespace gapline {
namespace {

constexpr std::string_view kRule = "=====";

void split(std::string_view text, std::vector<std::string_view>& words)
{
    const auto gapAt = [&](size_t i) -> size_t {
        return isSpace(text[i]) ? 1 : text.substr(i).starts_with(kNoBreakSpace) ? kNoBreakSpace.size() : 0;
    };
    words.clear();
    for (size_t i = 0; i < text.size();) {
        const size_t start = i;
        while (i < text.size() && gapAt(i) == 0)
            ++i;
        if (i > start)
            words.push_back(text.substr(start, i - start));
        else
            i += gapAt(i);
    }
}

AtpSection sectionTitled(std::string_view title)
{
    std::vector<std::string_view> words;
    split(title, words);
    std::string spaced;
    for (const std::string_view word : words) {
        if (word == "hsa" || word == "GL" || word == "SYCL" || word == "dx12")
            return AtpSection::Other;
        (spaced += ' ') += word;
    }
    if (spaced.ends_with(" Perfmarker Output"))
        return AtpSection::Markers;
    if (spaced.ends_with(" Stack Trace Output"))
        return AtpSection::Sites;
    if (spaced.ends_with(" Timestamp Output"))
        return AtpSection::Timestamps;
    return spaced.ends_with(" Trace Output") ? AtpSection::Arguments : AtpSection::Other;
}

/// The first title in the text, with its rules. A line of nothing but = is a decoration.
std::string_view findTitle(std::string_view text)
{
    for (size_t open = text.find(kRule); open != std::string_view::npos;) {
        const size_t start = text.find_first_not_of('=', open);
        const size_t close = text.find(kRule, start);
        if (close != std::string_view::npos && trimmed(text.substr(start, close - start)).ends_with("Output"))
            return text.substr(open, close + kRule.size() - open);
        open = close;
    }
    return {};
}

bool startsTimestamp(Words words)
{
    return words.size() >= 4 && isNumeral(words[0]) && isOpenClFunction(words[1]) && isNumeral(words[2]) &&
           (isNumeral(words[3]) || words[3] == "{");
}

class RecordReader {
public:
    RecordReader(AtpSection first, const std::function<void(const AtpRecord&)>& take) : m_take(take), m_section(first)
    {
    }

    AtpLayout run(TextSource& source)
    {
        while (std::optional<std::string_view> line = source.line(kMaxAtpLineBytes)) {
            for (std::string_view title; !(title = findTitle(*line)).empty();) {
                takeLine(line->substr(0, static_cast<size_t>(title.data() - line->data())));
                line->remove_prefix(static_cast<size_t>(title.end() - line->begin()));
                m_section = sectionTitled(between(title.substr(title.find_first_not_of('=')), "", kRule));
                m_layout.hasOtherApi |= m_section == AtpSection::Other;
                m_layout.strayCount += std::exchange(m_left, 0) > 0;
                m_tid = m_nextTid = std::nullopt;
            }
            takeLine(*line);
        }
        m_layout.isCutOff = m_left > 0 || m_nextTid;
        return m_layout;
    }

private:
    bool startsRecord(size_t i) const
    {
        const Words rest = Words(m_words).subspan(i);
        const auto isCall = [&](size_t at) {
            return rest.size() > at + 2 && rest[at] == "=" && isOpenClFunction(rest[at + 1]) && rest[at + 2] == "(";
        };
        switch (m_section) {
        case AtpSection::Arguments:
            // A void function has no result before its "=".
            return isCall(0) ? i == 0 || m_words[i - 1] == ")" || isNumeral(m_words[i - 1])
                             : isCall(1) && rest[0] != ")" && !isNumeral(rest[0]);
        case AtpSection::Sites:
            // The caller's own name can look like a function of OpenCL.
            return isOpenClFunction(rest[0]) &&
                   (i == 0 || rest.size() < 2 || !isNumeral(rest[1]) || !isOpenClFunction(m_words[i - 1]));
        case AtpSection::Markers:
            return rest[0] == "clBeginPerfMarker" || rest[0] == "clEndPerfMarker" || rest[0] == "clEndPerfMarkerEx";
        default:
            return startsTimestamp(rest);
        }
    }

    size_t nextRecord(size_t from) const
    {
        while (from < m_words.size() && !startsRecord(from))
            ++from;
        return from;
    }

    void takeLine(std::string_view line)
    {
        split(line, m_words);
        if (m_section == AtpSection::Other || m_words.empty() ||
            (m_section != AtpSection::Header && m_words[0].starts_with("ProfilerVersion=")))
            return;
        size_t start = nextRecord(0);
        if (m_section == AtpSection::Header && start == m_words.size()) {
            m_take({m_section, {}, m_words});
            // A fragment can have been copied with the head of its block.
            if (m_words.size() > 1 || !isNumeral(m_words[0]))
                m_tid = m_nextTid = std::nullopt;
            else
                takeLead(m_words);
            m_left = m_tid ? m_left : 0;
            return;
        }
        if (m_section == AtpSection::Header) {
            m_section = AtpSection::Timestamps;
            m_nextTid.reset();
        } else {
            takeLead(Words(m_words).first(start));
        }
        for (size_t end = 0; start < m_words.size(); start = end) {
            // A result and its "=" would both look like a start.
            end = nextRecord(start + (m_section == AtpSection::Arguments ? 2 : 1));
            const Words record = Words(m_words).subspan(start, end - start);
            // Where line breaks were lost, the head of the next block hangs on to the last record of this one.
            const size_t headSize = m_left == 1 && end < m_words.size() && record.size() > 2 ? 2 : 0;
            takeRecord(record.first(record.size() - headSize));
            takeLead(record.last(headSize));
        }
    }

    /// What stands before the first record of a line: a part of a block's head, or damage.
    void takeLead(Words words)
    {
        if (words.size() <= 2 && std::all_of(words.begin(), words.end(), isNumeral)) {
            for (const std::string_view word : words)
                takeHeadNumber(static_cast<int64_t>(parseInteger<uint64_t>(word).value_or(0)));
        } else if (m_left > 0) {
            takeRecord({});
        } else {
            ++m_layout.strayCount;
        }
    }

    void takeHeadNumber(int64_t number)
    {
        if (!m_nextTid) {
            m_nextTid = number;
            return;
        }
        m_layout.strayCount += m_left > 0 && m_section != AtpSection::Header;
        m_tid = std::exchange(m_nextTid, std::nullopt);
        m_left = std::max<int64_t>(number, 0);
    }

    void takeRecord(Words words)
    {
        // A lone number among the records was a damaged one.
        m_layout.strayCount += std::exchange(m_nextTid, std::nullopt).has_value();
        m_left -= m_left > 0;
        m_take({m_section, m_tid, words});
    }

    const std::function<void(const AtpRecord&)>& m_take;
    AtpSection m_section;
    std::vector<std::string_view> m_words;
    std::optional<int64_t> m_tid;
    std::optional<int64_t> m_nextTid;
    int64_t m_left = 0;
    AtpLayout m_layout;
};

} // namespace

std::string_view textOf(Words words)
{
    return words.empty() ? std::string_view() : std::string_view(words.front().begin(), words.back().end());
}

AtpLayout readAtpRecords(TextSource& source, AtpSection first, const std::function<void(const AtpRecord&)>& take)
{
    return RecordReader(first, take).run(source);
}

bool hasAtpRecords(std::string_view text)
{
    std::vector<std::string_view> words;
    split(text, words);
    for (size_t i = 0; i < words.size(); ++i) {
        if (startsTimestamp(Words(words).subspan(i)))
            return true;
    }
    return !findTitle(text).empty();
}

} // namespace gapline
