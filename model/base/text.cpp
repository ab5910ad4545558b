#include "model/base/text.h"

#include "model/base/display_width.h"
#include "model/base/error.h"
#include "model/base/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <fmt/ranges.h>
#include <span>
#include <utf8proc.h>
#include <utility>

namespace gapline {
namespace {

constexpr std::string_view kReplacement = "\xEF\xBF\xBD";

std::string threeDigits(double value, double step, std::span<const char* const> units)
{
    size_t unit = 0;
    while (unit + 1 < units.size() && std::abs(value) >= step - 0.5) {
        value /= step;
        ++unit;
    }
    const double size = std::abs(value);
    const int decimals = unit == 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
    return fmt::format("{:.{}f} {}", value, decimals, units[unit]);
}

struct Character {
    utf8proc_int32_t codePoint = 0;
    std::string_view bytes;
};

/// Removes the first character from the text. A byte that is not valid UTF-8 is taken as U+FFFD.
Character takeCharacter(std::string_view& text)
{
    Character character;
    const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
    const utf8proc_ssize_t length = utf8proc_iterate(bytes, std::ssize(text), &character.codePoint);
    if (length <= 0) {
        text.remove_prefix(1);
        return {0xFFFD, kReplacement};
    }
    character.bytes = text.substr(0, static_cast<size_t>(length));
    text.remove_prefix(character.bytes.size());
    return character;
}

bool isControl(utf8proc_int32_t codePoint)
{
    const utf8proc_property_t& property = *utf8proc_get_property(codePoint);
    switch (property.category) {
    case UTF8PROC_CATEGORY_CC:
    case UTF8PROC_CATEGORY_ZL:
    case UTF8PROC_CATEGORY_ZP:
        return true;
    default:
        break;
    }
    switch (property.bidi_class) {
    case UTF8PROC_BIDI_CLASS_LRE:
    case UTF8PROC_BIDI_CLASS_RLE:
    case UTF8PROC_BIDI_CLASS_LRO:
    case UTF8PROC_BIDI_CLASS_RLO:
    case UTF8PROC_BIDI_CLASS_PDF:
    case UTF8PROC_BIDI_CLASS_LRI:
    case UTF8PROC_BIDI_CLASS_RLI:
    case UTF8PROC_BIDI_CLASS_FSI:
    case UTF8PROC_BIDI_CLASS_PDI:
        return true;
    default:
        return false;
    }
}

/// Valid UTF-8, with a space for each control character. `keeps` gets the text from a character on, and can spare it.
std::string repaired(std::string_view text, bool (*keeps)(std::string_view))
{
    std::string result;
    result.reserve(text.size());
    while (!text.empty()) {
        const bool isKept = keeps(text);
        const Character character = takeCharacter(text);
        if (isKept || !isControl(character.codePoint))
            result += character.bytes;
        else
            result += ' ';
    }
    return result;
}

} // namespace

std::string formatDuration(int64_t ns)
{
    constexpr std::array kUnits{"ns", "µs", "ms", "s"};
    return threeDigits(static_cast<double>(ns), 1000, kUnits);
}

std::string formatCount(int64_t count)
{
    std::string text = std::to_string(count);
    for (auto at = std::ssize(text) - 3; at > (count < 0 ? 1 : 0); at -= 3)
        text.insert(static_cast<size_t>(at), ",");
    return text;
}

std::string formatCount(int64_t count, std::string_view noun)
{
    const char* ending = noun.ends_with('s') ? "es" : "s";
    return fmt::format("{} {}{}", formatCount(count), noun, count == 1 ? "" : ending);
}

std::string formatList(const std::vector<std::string>& items, std::string_view conjunction)
{
    if (items.size() < 2)
        return items.empty() ? "" : items[0];
    return fmt::format("{} {} {}", fmt::join(items.begin(), items.end() - 1, ", "), conjunction, items.back());
}

std::string formatBytes(int64_t bytes)
{
    constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB"};
    return threeDigits(static_cast<double>(bytes), 1024, kUnits);
}

std::string formatShare(int64_t part, int64_t whole)
{
    if (part <= 0 || whole <= 0)
        return "0%";
    const double percent = 100.0 * static_cast<double>(part) / static_cast<double>(whole);
    if (percent < 0.05)
        return "<0.1%";
    if (percent >= 99.95 && part < whole)
        return ">99.9%";
    return fmt::format("{:.{}f}%", percent, percent < 9.95 || (percent >= 99.5 && part < whole) ? 1 : 0);
}

std::string formatPercent(double share)
{
    constexpr int64_t kWhole = 1'000'000;
    return formatShare(scaled(kWhole, share), kWhole);
}

std::string formatRate(int64_t bytes, int64_t ns)
{
    constexpr std::array kUnits{"B/s", "kB/s", "MB/s", "GB/s", "TB/s"};
    return ns > 0 ? threeDigits(1e9 * static_cast<double>(bytes) / static_cast<double>(ns), 1000, kUnits) : "";
}

std::string validUtf8(std::string_view text)
{
    return repaired(text, [](std::string_view) { return true; });
}

std::string printable(std::string_view text)
{
    return repaired(text, [](std::string_view) { return false; });
}

std::string printableLines(std::string_view text)
{
    return repaired(
        text, [](std::string_view rest) { return rest[0] == '\n' || rest[0] == '\t' || rest.starts_with("\r\n"); });
}

size_t displayWidth(std::string_view text)
{
    size_t width = 0;
    while (!text.empty())
        width += static_cast<size_t>(utf8proc_charwidth(takeCharacter(text).codePoint));
    return width;
}

std::string baseName(const std::string& path)
{
    return path.substr(path.find_last_of("/\\") + 1);
}

std::string joinShellWords(const std::vector<std::string>& words)
{
    const auto isPlain = [](unsigned char c) {
        return std::isalnum(c) || std::string_view("_-+=/.,:@%").find(static_cast<char>(c)) != std::string_view::npos;
    };
    std::string line;
    for (const std::string& word : words) {
        line += line.empty() ? "" : " ";
        if (!word.empty() && std::all_of(word.begin(), word.end(), isPlain)) {
            line += word;
            continue;
        }
        line += '\'';
        for (const char c : word)
            line += c == '\'' ? std::string("'\\''") : std::string(1, c);
        line += '\'';
    }
    return line;
}

std::vector<std::string> splitShellWords(std::string_view line)
{
    std::vector<std::string> words;
    bool inWord = false;
    char quote = 0;
    for (size_t i = 0; i < line.size(); ++i) {
        const char c = line[i];
        if (!quote && (c == ' ' || c == '\t' || c == '\n')) {
            inWord = false;
            continue;
        }
        const bool escapes =
            c == '\\' && i + 1 < line.size() &&
            (!quote || (quote == '"' && std::string_view("\"\\$`\n").find(line[i + 1]) != std::string_view::npos));
        if (escapes && line[++i] == '\n')
            continue;
        if (!std::exchange(inWord, true))
            words.emplace_back();
        if (!escapes && (quote ? c == quote : c == '\'' || c == '"'))
            quote = quote ? '\0' : c;
        else
            words.back() += line[i];
    }
    if (quote)
        throw Error("a {} quote is never closed", quote == '"' ? "double" : "single");
    return words;
}

} // namespace gapline
