#include "collector/lab/kernel/rewrites/user_text.h"

#include "model/base/strings.h"

#include <algorithm>
#include <sstream>

namespace gapline {
namespace {

size_t startOfLine(const std::string& text, size_t offset)
{
    return offset == 0 ? 0 : text.rfind('\n', offset - 1) + 1;
}

void blankOut(std::string& text, size_t begin, size_t end)
{
    for (size_t at = begin; at < std::min(end, text.size()); ++at) {
        if (text[at] != '\n')
            text[at] = ' ';
    }
}

void blankOutComments(std::string& text)
{
    for (size_t at = 0; (at = text.find('/', at)) != std::string::npos; ++at) {
        if (text.compare(at, 2, "//") == 0)
            blankOut(text, at, text.find('\n', at));
        else if (text.compare(at, 2, "/*") == 0)
            blankOut(text, at, std::min(text.find("*/", at + 2), text.size()) + 2);
    }
}

bool isPragmaLine(std::string_view line)
{
    return trimmed(line).starts_with('#') && trimmed(after(line, "#")).starts_with("pragma");
}

} // namespace

UserText::UserText(const KernelCode& code) : m_code(code), m_tokens(code.tree().tokens)
{
    findOwnFunctions();
    std::set<std::pair<uint32_t, uint32_t>> places;
    for (const CodeToken& token : m_tokens) {
        // What is proved of a header's text need not hold where it is included again, with other macros.
        const bool isRepeated = !token.isFromMacro && !places.emplace(token.file, token.inFile.begin).second;
        const auto holdsToken = [&](NodeId function) { return code[function].range.holds(token.range); };
        if (isRepeated || std::ranges::none_of(m_ownFunctions, holdsToken))
            m_sharedPlaces.emplace(token.file, token.inFile.begin);
    }
}

void UserText::findOwnFunctions()
{
    std::set<std::string_view> namedElsewhere;
    const auto addNamesIn = [&](const TextRange& range) {
        for (size_t at = m_code.tokenAt(range.begin); at < m_tokens.size() && m_tokens[at].range.end <= range.end; ++at)
            namedElsewhere.insert(spellingOf(at));
    };
    for (const TextRange& body : m_code.tree().otherBodies)
        addNamesIn(body);
    m_ownFunctions = m_code.tree().functions;
    const auto isShared = [&](NodeId function) { return namedElsewhere.contains(m_code[function].text); };
    for (auto shared = std::ranges::find_if(m_ownFunctions, isShared); shared != m_ownFunctions.end();
         shared = std::ranges::find_if(m_ownFunctions, isShared)) {
        addNamesIn(m_code[m_code[*shared].children.back()].range);
        m_ownFunctions.erase(shared);
    }
}

std::string_view UserText::spellingOf(size_t token) const
{
    return token < m_tokens.size() ? m_code.textIn(m_tokens[token].range) : std::string_view();
}

TokenSpan UserText::spanOf(NodeId node) const
{
    const TextRange range = m_code[node].range;
    if (range.isEmpty())
        return {1, 0};
    return {m_code.tokenAt(range.begin), m_code.tokenAt(range.end - 1)};
}

TokenSpan UserText::spanOfParameter(NodeId parameter) const
{
    TokenSpan span{tokenOf(parameter), tokenOf(parameter)};
    for (int depth = 0; span.first > 0; --span.first) {
        const std::string_view previous = spellingOf(span.first - 1);
        if (depth == 0 && (previous == "(" || previous == ","))
            break;
        depth += (previous == ")" ? 1 : 0) - (previous == "(" ? 1 : 0);
    }
    return span;
}

bool UserText::isEditable(TokenSpan span) const
{
    if (span.first > span.last)
        return false;
    const uint32_t file = m_tokens[span.first].file;
    const TextRange place = placeOf(span);
    for (size_t at = span.first; at <= span.last; ++at) {
        const CodeToken& token = m_tokens[at];
        if (token.file != file || token.isOfLongMacro || token.inFile.isEmpty() || !place.holds(token.inFile))
            return false;
    }
    const auto reachesIn = [&](size_t at) {
        if (at >= m_tokens.size() || m_tokens[at].file != file)
            return false;
        return m_tokens[at].inFile.begin < place.end && place.begin < m_tokens[at].inFile.end;
    };
    return !reachesIn(span.first - 1) && !reachesIn(span.last + 1) &&
           !m_sharedPlaces.contains({file, m_tokens[span.last].inFile.begin});
}

bool UserText::isWritten(size_t token) const
{
    if (token >= m_tokens.size() || m_tokens[token].isOfLongMacro)
        return false;
    const CodeToken& at = m_tokens[token];
    return textOf({token, token}) == spellingOf(token) && !m_sharedPlaces.contains({at.file, at.inFile.begin});
}

bool UserText::isOutsideMacros(size_t token) const
{
    return !m_tokens[token].isFromMacro;
}

std::vector<NodeId> UserText::ownNodes() const
{
    std::vector<NodeId> nodes;
    for (const NodeId function : m_ownFunctions)
        std::ranges::copy(m_code.nodesIn(function), std::back_inserter(nodes));
    return nodes;
}

bool UserText::isOnlyNamedInTree(NodeId variable) const
{
    const std::string& name = m_code[variable].text;
    NodeId function = variable;
    while (m_code.parentOf(function) != kNoNode)
        function = m_code.parentOf(function);
    std::set<size_t> known;
    for (const NodeId node : m_code.nodesIn(function)) {
        if (node == variable || (m_code[node].kind == CodeNode::Kind::Name && m_code[node].declared == variable))
            known.insert(tokenOf(node));
    }
    const TokenSpan span = spanOf(function);
    for (size_t at = span.first; at <= span.last; ++at) {
        if (spellingOf(at) == name && !namesMember(at) && !known.contains(at))
            return false;
    }
    return true;
}

bool UserText::needsDeclarationIn(TokenSpan span, NodeId statement) const
{
    std::set<std::string_view> declared;
    const auto addName = [&](size_t token) {
        if ((token < span.first || token > span.last) && isIdentifier(spellingOf(token)))
            declared.insert(spellingOf(token));
    };
    for (const NodeId node : m_code.nodesIn(statement)) {
        if (m_code[node].kind == CodeNode::Kind::Variable)
            addName(tokenOf(node));
        if (m_code[node].kind != CodeNode::Kind::Declaration)
            continue;
        const bool mayDeclareType = m_code[node].children.empty() || hasWord(m_code.textOf(node), "enum");
        const TokenSpan declaration = spanOf(node);
        for (size_t at = declaration.first; mayDeclareType && at <= declaration.last; ++at)
            addName(at);
    }
    for (size_t at = span.first; at <= span.last; ++at) {
        if (declared.contains(spellingOf(at)) && !namesMember(at))
            return true;
    }
    return false;
}

bool UserText::namesMember(size_t token) const
{
    return spellingOf(token - 1) == "." || spellingOf(token - 1) == "->";
}

std::string UserText::textOf(TokenSpan span) const
{
    const TextRange place = placeOf(span);
    return place.isEmpty() ? "" : fileOf(span.first).substr(place.begin, place.end - place.begin);
}

TextRange UserText::gapBefore(size_t token) const
{
    const CodeToken& at = m_tokens[token];
    for (size_t earlier = token; earlier-- > 0;) {
        const CodeToken& other = m_tokens[earlier];
        if (other.file == at.file && !other.isOfLongMacro && other.inFile.end <= at.inFile.begin)
            return {other.inFile.end, at.inFile.begin};
    }
    return {0, at.inFile.begin};
}

std::string UserText::unreadIn(size_t token, TextRange range) const
{
    if (range.isEmpty())
        return {};
    std::string text = fileOf(token).substr(range.begin, range.end - range.begin);
    for (const CodeToken& each : m_tokens) {
        if (each.file == m_tokens[token].file && range.holds(each.inFile) && !each.inFile.isEmpty())
            blankOut(text, each.inFile.begin - range.begin, each.inFile.end - range.begin);
    }
    blankOutComments(text);
    return text;
}

std::string UserText::unreadWithin(TokenSpan span) const
{
    if (span.first > span.last)
        return {};
    if (m_tokens[span.first].file != m_tokens[span.last].file)
        return "#include";
    std::istringstream lines(unreadIn(span.first, placeOf(span)));
    std::string unread;
    for (std::string line; std::getline(lines, line);) {
        if (!trimmed(line).empty() && !isPragmaLine(line))
            unread.append(trimmed(line)).append("\n");
    }
    return unread;
}

std::optional<uint32_t> UserText::pragmasBefore(size_t token) const
{
    const TextRange gap = gapBefore(token);
    const std::string unread = unreadIn(token, gap);
    std::optional<uint32_t> start;
    for (size_t end = unread.size(); end > 0;) {
        const size_t begin = startOfLine(unread, end - 1);
        const std::string_view line = std::string_view(unread).substr(begin, end - begin);
        if (isPragmaLine(line))
            start = static_cast<uint32_t>(gap.begin + begin + line.find('#'));
        else if (!trimmed(line).empty())
            break;
        end = begin;
    }
    return start;
}

std::string UserText::indentOf(size_t token) const
{
    const std::string& text = fileOf(token);
    const size_t start = startOfLine(text, m_tokens[token].inFile.begin);
    return text.substr(start, text.find_first_not_of(" \t", start) - start);
}

std::string UserText::indentStep() const
{
    const std::string outer = indentOf(spanOf(m_code.kernel()).last);
    const std::string inner = indentOf(tokenOf(m_code[m_code.kernel()].children.back()) + 1);
    if (inner.size() <= outer.size())
        return "    ";
    return inner.ends_with('\t') ? "\t" : inner.substr(outer.size());
}

bool UserText::startsLine(size_t token) const
{
    const uint32_t begin = m_tokens[token].inFile.begin;
    return startOfLine(fileOf(token), begin) + indentOf(token).size() == begin;
}

std::optional<uint32_t> UserText::endOfLineAfter(size_t token) const
{
    const std::string_view text = fileOf(token);
    const uint32_t begin = m_tokens[token].inFile.end;
    const size_t end = std::min(text.find_first_of("\r\n", begin), text.size());
    const std::string_view rest = trimmed(text.substr(begin, end - begin));
    const bool isComment = rest.starts_with("//") || (rest.starts_with("/*") && rest.find("*/") == rest.size() - 2);
    if ((!rest.empty() && !isComment) || rest.ends_with('\\'))
        return std::nullopt;
    return static_cast<uint32_t>(end);
}

TextEdit UserText::replace(TokenSpan span, std::string text) const
{
    const TextRange place = placeOf(span);
    if (place.begin > 0 && !text.empty()) {
        // As in `else*p`, and in `x/pow(*p, 1)`.
        const char previous = fileOf(span.first)[place.begin - 1];
        const bool joinsWord = isWordCharacter(previous) && isWordCharacter(text[0]);
        if (joinsWord || (previous == '/' && text[0] == '*'))
            text.insert(0, 1, ' ');
    }
    return replaceIn(span.first, place, std::move(text));
}

TextEdit UserText::insertBefore(size_t token, std::string text) const
{
    const uint32_t at = m_tokens[token].inFile.begin;
    return replaceIn(token, {at, at}, std::move(text));
}

TextEdit UserText::insertAfter(size_t token, std::string text) const
{
    const uint32_t at = m_tokens[token].inFile.end;
    return replaceIn(token, {at, at}, std::move(text));
}

TextEdit UserText::replaceIn(size_t token, TextRange range, std::string text) const
{
    if (contains(fileOf(token), "\r\n")) {
        std::erase(text, '\r');
        for (size_t at = 0; (at = text.find('\n', at)) != std::string::npos; at += 2)
            text.insert(at, 1, '\r');
    }
    return {m_tokens[token].file, range, std::move(text)};
}

bool hasWord(std::string_view text, std::string_view word)
{
    for (size_t at = 0; (at = text.find(word, at)) != std::string_view::npos; ++at) {
        const size_t end = at + word.size();
        const bool startsWord = at == 0 || !isWordCharacter(text[at - 1]);
        if (startsWord && (end == text.size() || !isWordCharacter(text[end])))
            return true;
    }
    return false;
}

std::string indented(std::string_view lines, const std::string& indent)
{
    std::string text;
    for (size_t at = 0; at < lines.size(); ++at) {
        text += lines[at];
        if (lines[at] == '\n' && !lines.substr(at + 1).starts_with('\n'))
            text += indent;
    }
    return text;
}

} // namespace gapline
