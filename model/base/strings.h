#pragma once

// Taking text apart. Nothing here depends on the locale.

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace gapline {

/// Text that was pasted from a web page has these for spaces.
inline constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

constexpr bool isDigit(char c)
{
    return c >= '0' && c <= '9';
}

constexpr bool isSpace(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

constexpr bool isWordCharacter(char c)
{
    return isDigit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

inline bool isNumeral(std::string_view text)
{
    return !text.empty() && std::all_of(text.begin(), text.end(), isDigit);
}

inline bool isIdentifier(std::string_view text)
{
    return !text.empty() && !isDigit(text[0]) && std::all_of(text.begin(), text.end(), isWordCharacter);
}

inline bool contains(std::string_view text, std::string_view part)
{
    return text.find(part) != std::string_view::npos;
}

inline std::string_view trimmed(std::string_view text)
{
    while (!text.empty() && isSpace(text.front()))
        text.remove_prefix(1);
    while (!text.empty() && isSpace(text.back()))
        text.remove_suffix(1);
    return text;
}

/// All of the text if the mark is not in it.
inline std::string_view before(std::string_view text, std::string_view mark)
{
    return text.substr(0, text.find(mark));
}

/// Nothing if the mark is not in the text.
inline std::string_view after(std::string_view text, std::string_view mark)
{
    const size_t at = text.find(mark);
    return at == std::string_view::npos ? std::string_view() : text.substr(at + mark.size());
}

/// Nothing unless both marks are there.
inline std::string_view between(std::string_view text, std::string_view open, std::string_view close)
{
    const std::string_view rest = after(text, open);
    return contains(rest, close) ? before(rest, close) : std::string_view();
}

/// Removes the suffix, and says whether there was one.
inline bool dropSuffix(std::string_view& text, std::string_view suffix)
{
    const bool has = text.ends_with(suffix);
    text.remove_suffix(has ? suffix.size() : 0);
    return has;
}

/// The whole text must be the number.
template <class Integer = int64_t>
std::optional<Integer> parseInteger(std::string_view text, int base = 10)
{
    Integer value{};
    const char* end = text.data() + text.size();
    const auto [stop, problem] = std::from_chars(text.data(), end, value, base);
    return problem == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

struct StringHash {
    using is_transparent = void;
    size_t operator()(std::string_view text) const { return std::hash<std::string_view>()(text); }
};

/// Can be searched by a string_view, without a copy.
template <class Value>
using StringMap = std::unordered_map<std::string, Value, StringHash, std::equal_to<>>;

} // namespace gapline
