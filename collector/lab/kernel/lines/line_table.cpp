#include "collector/lab/kernel/lines/line_table.h"

#include "collector/lab/kernel/code/variant_writer.h"
#include "model/base/strings.h"

#include <fmt/format.h>

namespace gapline {
namespace {

constexpr size_t kLeastBytesOfJoinedLine = 160;

/// Up to the end of its first statement, directive or brace.
size_t lengthOfStatement(std::string_view text)
{
    if (text.starts_with('#'))
        return before(text, "\n").size();
    int depth = 0;
    for (size_t at = 0; at < text.size(); ++at) {
        depth += static_cast<int>(text[at] == '(') - static_cast<int>(text[at] == ')');
        if (depth <= 0 && (text[at] == ';' || text[at] == '{' || text[at] == '}'))
            return at + 1;
        if (text.substr(at).starts_with("\n#"))
            return at;
    }
    return text.size();
}

/// Its lines; or its statements, where the lines are not a person's.
std::vector<TextRange> piecesOf(std::string_view text, bool hasWordLines)
{
    std::vector<TextRange> pieces;
    for (uint32_t start = 0; start < text.size();) {
        const std::string_view line = hasWordLines ? text : before(text.substr(start), "\n");
        const auto end = static_cast<uint32_t>(start + line.size());
        const bool isCut =
            hasWordLines || (line.size() >= kLeastBytesOfJoinedLine && contains(line, "kernel") && contains(line, "}"));
        if (!isCut)
            pieces.push_back({start, end});
        for (uint32_t at = start; isCut && at < end;) {
            if (isSpace(text[at]))
                ++at;
            else
                at = pieces
                         .emplace_back(
                             TextRange{at, static_cast<uint32_t>(at + lengthOfStatement(text.substr(at, end - at)))})
                         .end;
        }
        start = end + 1;
    }
    return pieces;
}

void moveToOrigin(KernelLine& line, const std::vector<SourceOrigin>& origins)
{
    for (const SourceOrigin& origin : origins) {
        if (const int64_t into = line.number - origin.firstLine; into >= 0 && into < origin.lineCount) {
            line.file = origin.path;
            line.number = origin.lineInFile + into;
            return;
        }
    }
}

} // namespace

LineTable::LineTable(const KernelCode& code, const std::vector<SourceOrigin>& origins) : m_code(code)
{
    std::map<uint32_t, std::vector<TextRange>> shown;
    const std::vector<CodeToken>& tokens = code.tree().tokens;
    for (const NodeId function : code.tree().functions) {
        const CodeToken& first = code.tokenOf(function);
        const CodeToken& last = tokens[code.tokenAt(code[code[function].children.back()].range.end - 1)];
        if (first.file == last.file && first.inFile.begin < last.inFile.end)
            shown[first.file].push_back({first.inFile.begin, last.inFile.end});
    }
    for (const NodeId node : code.nodes()) {
        if (code[node].kind == CodeNode::Kind::Missing)
            continue;
        const CodeToken& token = code.tokenOf(node);
        const TextRange start{token.inFile.begin, token.inFile.begin + 1};
        if (std::ranges::none_of(shown[token.file], [&](const TextRange& range) { return range.holds(start); }))
            shown[token.file].push_back(start);
    }
    for (const auto& [file, ranges] : shown)
        addFile(file, ranges, file == 0 ? origins : std::vector<SourceOrigin>());

    const CodeToken& first = code.tokenOf(code.kernel());
    const CodeToken& last = tokens[code.tokenAt(code[code[code.kernel()].children.back()].range.end - 1)];
    for (size_t i = 0; i < m_lines.size(); ++i) {
        const auto& [file, range] = m_places[i];
        m_lines[i].isInKernel = file == first.file && first.inFile.begin < range.end && range.begin < last.inFile.end;
    }
}

void LineTable::addFile(uint32_t file, const std::vector<TextRange>& shown, const std::vector<SourceOrigin>& origins)
{
    const SourceFile& source = m_code.tree().files[file];
    // Some generators put a line break wherever a person would put a space.
    const bool hasWordLines = contains(source.text, "kernel\nvoid\n") && !contains(source.text, "\n  ");
    int64_t number = 1;
    uint32_t countedTo = 0;
    for (const TextRange& piece : piecesOf(source.text, hasWordLines)) {
        number += std::count(source.text.begin() + std::exchange(countedTo, piece.begin),
                             source.text.begin() + piece.begin, '\n');
        if (std::ranges::none_of(
                shown, [&](const TextRange& range) { return range.begin < piece.end && piece.begin < range.end; }))
            continue;
        KernelLine line{
            .file = source.path, .number = number, .text = source.text.substr(piece.begin, piece.end - piece.begin)};
        line.text.erase(line.text.find_last_not_of(" \t\r") + 1);
        std::ranges::replace(line.text, '\n', ' ');
        moveToOrigin(line, origins);
        m_lines.push_back(std::move(line));
        m_places.push_back({file, piece});
    }
}

size_t LineTable::lineOf(NodeId node) const
{
    const CodeToken& token = m_code.tokenOf(node);
    const auto found =
        std::ranges::upper_bound(m_places, std::pair(token.file, token.inFile.begin), {},
                                 [](const Place& place) { return std::pair(place.file, place.range.end); });
    return std::min(static_cast<size_t>(found - m_places.begin()), m_places.size() - 1);
}

std::string LineTable::textAround(NodeId node) const
{
    return std::string(trimmed(m_lines[lineOf(node)].text));
}

/// Empty if a node is only a part of a macro, or starts in an earlier line. Lines that a node runs on into are
/// included.
std::string LineTable::rewrittenLine(size_t line, std::vector<Replacement> replacements) const
{
    const std::string& text = m_code.tree().files[m_places[line].file].text;
    TextRange rest = m_places[line].range;
    std::string result;
    std::ranges::stable_sort(replacements, {}, [&](const Replacement& each) { return m_code[each.node].range.begin; });
    for (const auto& [node, pattern] : replacements) {
        const TextRange range = m_code.writtenRangeOf(node);
        if (range.isEmpty() || !m_places[line].range.holds({range.begin, range.begin}))
            return {};
        if (range.end > rest.end)
            rest.end = static_cast<uint32_t>(std::min(text.find_first_of("\r\n", range.end), text.size()));
        if (!rest.holds(range))
            continue;
        result.append(text, rest.begin, range.begin - rest.begin);
        result += withNodeTexts(pattern, std::bind_front(&KernelCode::writtenTextOf, &m_code));
        rest.begin = range.end;
    }
    return std::string(trimmed(result.append(text, rest.begin, rest.end - rest.begin)));
}

std::vector<std::string> LineTable::rewritten(const std::vector<Replacement>& replacements) const
{
    std::map<size_t, std::vector<Replacement>> byLine;
    for (const Replacement& replacement : replacements)
        byLine[lineOf(replacement.node)].push_back(replacement);
    std::vector<std::string> texts;
    for (const auto& [line, onLine] : byLine) {
        if (std::string text = rewrittenLine(line, onLine); !text.empty()) {
            texts.push_back(std::move(text));
            continue;
        }
        for (const auto& [node, pattern] : onLine)
            texts.push_back(fmt::format("{} /* in place of {} */",
                                        withNodeTexts(pattern, std::bind_front(&KernelCode::writtenTextOf, &m_code)),
                                        m_code.writtenTextOf(node)));
    }
    return texts;
}

} // namespace gapline
