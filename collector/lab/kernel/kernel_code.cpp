#include "collector/lab/kernel/kernel_code.h"

#include "model/base/strings.h"

namespace gapline {
namespace {

int nestingOf(const std::string& token)
{
    return token == "(" || token == "{" ? 1 : token == ")" || token == "}" ? -1 : 0;
}

/// The loop whose keyword comes first in these tokens. It may run on into what follows it.
std::span<const std::string> loopAt(std::span<const std::string> tokens)
{
    int depth = 0;
    for (size_t at = 0; at + 1 < tokens.size(); ++at) {
        depth += nestingOf(tokens[at]);
        const bool goesOn = tokens[at + 1] == "else" || tokens[at + 1] == "while";
        if (depth <= 0 && (tokens[at] == ";" || tokens[at] == "}") && !goesOn)
            return tokens.first(at);
    }
    return tokens;
}

} // namespace

KernelCode::KernelCode(const CapturedProgram& program, const std::string& kernel) : m_source(tokensOf(program))
{
    for (const auto& [name, body] : m_source.macros)
        m_definitions.emplace(name, body);
    if (m_source.bracesDepend)
        m_reached.emplace_back(m_source.code);
    else
        splitIntoFunctions();
    const bool isDefined = m_definitions.contains(kernel);
    if (isDefined)
        reach({&kernel, 1});

    for (size_t done = 0; done < m_reached.size();) {
        while (done < m_reached.size())
            reach(m_reached[done++]);
        for (const auto& [name, piece] : m_definitions) {
            if (canPaste(name, false))
                reach({&name, 1});
        }
    }
    if (gap().empty() && !has(kernel) && !canPaste(kernel, false))
        m_source.gap = "its definition was not found in the source";
    for (const std::string& name : m_prototypes) {
        if (gap().empty() && has(name) && !m_definitions.contains(name))
            m_source.gap = "it calls " + name + ", whose body is not in the source";
    }
}

void KernelCode::splitIntoFunctions()
{
    const Piece code = m_source.code;
    size_t begin = 0;
    size_t bodyAt = 0;
    int depth = 0;
    for (size_t at = 0; at < code.size(); ++at) {
        if (depth == 0 && (code[at] == "{" || code[at] == ";"))
            bodyAt = at;
        depth += nestingOf(code[at]);
        if (depth < 0)
            break;
        if (depth == 0 && (code[at] == "}" || code[at] == ";")) {
            bodyAt = std::max(bodyAt, begin);
            addDeclaration(code.subspan(begin, bodyAt - begin), code.subspan(begin, at + 1 - begin), code[at] == "}");
            begin = at + 1;
        }
    }
    m_reached.push_back(code.subspan(begin));
}

void KernelCode::addDeclaration(Piece header, Piece whole, bool hasBody)
{
    // A function's name stands before the last parentheses of its header that are not an attribute's.
    size_t nameAt = header.size();
    bool hasMacroCall = false;
    int depth = 0;
    for (size_t at = 0; at + 1 < header.size(); depth += nestingOf(header[at++])) {
        if (depth != 0 || !isIdentifier(header[at]))
            continue;
        const auto macro = m_source.macros.find(header[at]);
        if (macro != m_source.macros.end()) {
            // It could define whole functions.
            m_reached.push_back(header.subspan(at, 1));
            hasMacroCall |= header[at + 1] == "(";
        } else if (header[at + 1] == "(" && !header[at].starts_with("__attribute")) {
            hasMacroCall |= nameAt != header.size();
            nameAt = at;
        }
    }
    if (nameAt == header.size() || hasMacroCall || std::ranges::count(header, "=") > 0 ||
        std::ranges::count(header, "operator") > 0 || std::ranges::count(header, "struct") > 0) {
        m_reached.push_back(whole);
        if (nameAt != header.size() && hasBody)
            m_definitions.emplace(header[nameAt], whole);
    } else if (hasBody) {
        m_definitions.emplace(header[nameAt], whole);
    } else {
        m_prototypes.insert(header[nameAt]);
    }
}

void KernelCode::reach(Piece piece)
{
    for (const std::string& word : piece) {
        if (!m_words.insert(word).second)
            continue;
        for (auto [found, end] = m_definitions.equal_range(word); found != end; ++found)
            m_reached.push_back(found->second);
    }
}

bool KernelCode::canPaste(std::string_view name, bool isPrefix) const
{
    if (!has("##"))
        return false;
    std::vector<bool> isSpelt(name.size() + 1);
    isSpelt[0] = true;
    for (size_t from = 0; from < name.size(); ++from) {
        if (!isSpelt[from])
            continue;
        const auto next = m_words.lower_bound(name.substr(from));
        if (isPrefix && next != m_words.end() && next->starts_with(name.substr(from)))
            return true;
        for (size_t to = from + 1; to <= name.size(); ++to)
            isSpelt[to] = isSpelt[to] || m_words.contains(name.substr(from, to - from));
    }
    return isSpelt.back();
}

std::string KernelCode::nameStartingWith(std::string_view prefix) const
{
    if (const auto next = m_words.lower_bound(prefix); next != m_words.end() && next->starts_with(prefix))
        return *next;
    return std::string(canPaste(prefix, true) ? prefix : "");
}

bool KernelCode::usesMemory(Piece piece, std::set<std::string>& seen) const
{
    for (size_t at = 0; at < piece.size(); ++at) {
        const std::string& word = piece[at];
        const bool followsValue = at > 0 && (isWordCharacter(piece[at - 1][0]) || piece[at - 1] == ".");
        const bool precedesNumber = at + 1 < piece.size() && isDigit(piece[at + 1][0]);
        if (word == "[" || word == "->" || word == "##" || (word == "*" && !followsValue && !precedesNumber))
            return true;
        for (const char* prefix : {"vload", "vstore", "atom", "read_", "write_", "async_", "return"}) {
            if (word.starts_with(prefix) && (word != "return" || (at + 1 < piece.size() && piece[at + 1] == "*")))
                return true;
        }
        if (!seen.insert(word).second)
            continue;
        for (auto [found, end] = m_definitions.equal_range(word); found != end; ++found) {
            if (usesMemory(found->second, seen))
                return true;
        }
    }
    return false;
}

bool KernelCode::mayUseMemoryInLoops() const
{
    std::set<std::string> seen;
    const auto isLoop = [](const std::string& word) { return word == "for" || word == "while" || word == "do"; };
    for (const auto& [name, body] : m_source.macros) {
        if (has(name) && std::ranges::any_of(body, isLoop))
            return true;
    }
    for (const Piece piece : m_reached) {
        for (size_t at = 0; at < piece.size(); ++at) {
            if (isLoop(piece[at]) && usesMemory(loopAt(piece.subspan(at)), seen))
                return true;
        }
    }
    return !gap().empty() || has("goto");
}

} // namespace gapline
