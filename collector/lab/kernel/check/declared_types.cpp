#include "collector/lab/kernel/check/declared_types.h"

#include "model/base/strings.h"

#include <span>

namespace gapline {
namespace {

constexpr size_t kMostMembers = 4096;
/// This ends a circle of names.
constexpr int kMostTypeDepth = 8;

using TypeWords = std::span<const std::string>;

uint64_t roundedUpTo(uint64_t bytes, uint64_t alignment)
{
    return (bytes + alignment - 1) / alignment * alignment;
}

std::optional<ElementType> builtInType(std::string_view name)
{
    static const std::map<std::string_view, ElementType::Member> kScalars{
        {"char", {0, 1, NumberKind::Signed}},   {"uchar", {0, 1, NumberKind::Unsigned}},
        {"short", {0, 2, NumberKind::Signed}},  {"ushort", {0, 2, NumberKind::Unsigned}},
        {"int", {0, 4, NumberKind::Signed}},    {"uint", {0, 4, NumberKind::Unsigned}},
        {"long", {0, 8, NumberKind::Signed}},   {"ulong", {0, 8, NumberKind::Unsigned}},
        {"half", {0, 2, NumberKind::Unsigned}}, {"float", {0, 4, NumberKind::Float}},
        {"double", {0, 8, NumberKind::Float}}};
    constexpr uint64_t kMostLanes = 16;
    if (name.starts_with("atomic_"))
        name = after(name, "atomic_");
    const std::string_view scalar = name.substr(0, name.find_first_of("123456789"));
    const auto found = kScalars.find(scalar);
    std::optional<uint64_t> lanes = 1;
    if (scalar != name)
        lanes = parseInteger<uint64_t>(name.substr(scalar.size()));
    if (found == kScalars.end() || !lanes || *lanes > kMostLanes)
        return std::nullopt;
    return ElementType::of(found->second.kind, found->second.bytes, *lanes);
}

/// Finds definitions in the tokens. A name with several, as in the branches of an #if, is unknown.
class TypeReader {
public:
    explicit TypeReader(const SourceTokens& source) : m_source(source), m_code(source.code) {}

    std::optional<ElementType> typeOf(TypeWords words, int depth) const
    {
        if (depth > kMostTypeDepth || words.empty() || words.size() > 2)
            return std::nullopt;
        if (words.size() == 1)
            return typeNamed(expanded(words[0]), depth + 1);
        if (words[0] == "struct")
            return structTagged(words[1], depth + 1);
        if (words[0] == "unsigned")
            return builtInType("u" + words[1]);
        return std::nullopt;
    }

private:
    /// The one token that a macro stands for, or else the word itself.
    std::string expanded(const std::string& word) const
    {
        const auto macro = m_source.macros.find(word);
        if (macro == m_source.macros.end())
            return word;
        // A -D option has "=" before its value, and each definition ends with ";".
        TypeWords body = macro->second;
        if (body.front() == "=")
            body = body.subspan(1);
        return body.size() == 2 ? body.front() : word;
    }

    std::optional<ElementType> typeNamed(const std::string& name, int depth) const
    {
        if (name == "unsigned")
            return builtInType("uint");
        if (std::optional<ElementType> type = builtInType(name))
            return type;
        std::vector<TypeWords> meanings;
        for (size_t at = 0; at < m_code.size(); ++at) {
            if (m_code[at] != "typedef")
                continue;
            const TypeWords declaration = statementAt(at + 1);
            if (!declaration.empty() && declaration.back() == name)
                meanings.push_back(declaration.first(declaration.size() - 1));
        }
        if (meanings.size() != 1)
            return std::nullopt;
        if (std::ranges::count(meanings[0], "{") > 0)
            return structOf(meanings[0], depth);
        return typeOf(meanings[0], depth);
    }

    std::optional<ElementType> structTagged(const std::string& tag, int depth) const
    {
        std::vector<TypeWords> definitions;
        for (size_t at = 0; at + 2 < m_code.size(); ++at) {
            if (m_code[at] == "struct" && m_code[at + 1] == tag && m_code[at + 2] == "{")
                definitions.push_back(statementAt(at));
        }
        if (definitions.size() != 1 || definitions[0].empty())
            return std::nullopt;
        TypeWords definition = definitions[0];
        if (isIdentifier(definition.back()) && !m_source.macros.contains(definition.back()))
            definition = definition.first(definition.size() - 1);
        return structOf(definition, depth);
    }

    /// Up to the next ";" outside braces. Empty if there is none, or if an #if begins on the way.
    TypeWords statementAt(size_t begin) const
    {
        int braces = 0;
        for (size_t at = begin; at < m_code.size(); ++at) {
            if (at > begin && m_source.branchesAt.contains(at))
                break;
            braces += static_cast<int>(m_code[at] == "{") - static_cast<int>(m_code[at] == "}");
            if (braces == 0 && m_code[at] == ";")
                return m_code.subspan(begin, at - begin);
        }
        return {};
    }

    /// Only "struct [TAG] { ... }" is known, since an attribute may change the layout.
    std::optional<ElementType> structOf(TypeWords words, int depth) const
    {
        const auto open = std::ranges::find(words, "{");
        const bool isPlain = words.front() == "struct" && open - words.begin() <= 2 && words.back() == "}";
        if (!isPlain || m_source.setsPacking || m_source.macros.contains(words[1]))
            return std::nullopt;
        ElementType type;
        for (auto begin = open + 1; begin + 1 < words.end();) {
            const auto end = std::find(begin, words.end(), ";");
            if (end == words.end() || !addMembers({begin, end}, type, depth))
                return std::nullopt;
            begin = end + 1;
        }
        type.bytes = roundedUpTo(type.bytes, type.alignment);
        return type.members.empty() ? std::nullopt : std::optional(type);
    }

    /// Of one declaration, such as "float x, y, weights[4]". False if it is of any other form.
    bool addMembers(TypeWords words, ElementType& whole, int depth) const
    {
        const auto endsName = [](const std::string& word) { return word == "," || word == "["; };
        const auto firstNameEnd = static_cast<size_t>(std::ranges::find_if(words, endsName) - words.begin());
        if (firstNameEnd < 2)
            return false;
        const std::optional<ElementType> type = typeOf(words.first(firstNameEnd - 1), depth);
        for (size_t at = firstNameEnd - 1; at < words.size(); ++at) {
            if (!type || !isIdentifier(words[at++]))
                return false;
            uint64_t count = 1;
            for (; at + 2 < words.size() && words[at] == "[" && words[at + 2] == "]" && count <= kMostMembers; at += 3)
                count *= parseInteger<uint32_t>(expanded(words[at + 1])).value_or(0);
            const bool isListedPlainly = at == words.size() || words[at] == ",";
            if (!isListedPlainly || count == 0 || whole.members.size() + count * type->members.size() > kMostMembers)
                return false;
            for (uint64_t i = 0; i < count; ++i)
                append(*type, whole);
        }
        return true;
    }

    static void append(const ElementType& part, ElementType& whole)
    {
        const uint64_t offset = roundedUpTo(whole.bytes, part.alignment);
        for (const ElementType::Member& member : part.members)
            whole.members.push_back({offset + member.offset, member.bytes, member.kind});
        whole.bytes = offset + part.bytes;
        whole.alignment = std::max(whole.alignment, part.alignment);
    }

    const SourceTokens& m_source;
    TypeWords m_code;
};

} // namespace

ElementType ElementType::of(NumberKind kind, uint64_t numberBytes, uint64_t count)
{
    // A vector of three takes the room of four.
    const uint64_t size = numberBytes * (count == 3 ? 4 : count);
    ElementType type{.bytes = size, .alignment = size};
    for (uint64_t i = 0; i < count; ++i)
        type.members.push_back({i * numberBytes, numberBytes, kind});
    return type;
}

std::optional<ElementType> elementTypeNamed(std::string_view name, const SourceTokens& source)
{
    const std::string_view type = trimmed(before(name, "*"));
    std::vector<std::string> words{std::string(before(type, " "))};
    if (contains(type, " "))
        words.emplace_back(after(type, " "));
    return TypeReader(source).typeOf(words, 0);
}

} // namespace gapline
