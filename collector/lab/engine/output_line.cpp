#include "collector/lab/engine/output_line.h"

#include "model/base/strings.h"

#include <array>
#include <utility>

namespace gapline {
namespace {

using Hint = OutputLine::Hint;

constexpr char kValueMark = '\x01';
constexpr size_t kUuidLength = 36;
/// Other marks may be those of a bar, or dots that show progress.
constexpr std::string_view kSeparators = ":;,()[]{}\"'";

/// A program can choose among these by the size of a time.
constexpr auto kTimeUnits = std::to_array<std::string_view>({"ns", "us", "µs", "μs", "ms", "s", "sec", "secs", "second",
                                                             "seconds", "msec", "usec", "nsec", "min", "minutes",
                                                             "millis", "milliseconds", "microseconds", "nanoseconds"});
/// These can also name a result, as in "time to impact".
constexpr auto kTimeWords = std::to_array<std::string_view>({"time", "times", "duration", "eta"});
/// So much in a second is a speed that the program computes, and not its own.
constexpr auto kPhysicalUnits =
    std::to_array<std::string_view>({"m", "km", "cm", "mm", "ft", "rad", "deg", "kg", "mol"});
constexpr auto kMeasuringWords = std::to_array<std::string_view>(
    {"timing", "runtime", "wall", "walltime", "elapsed", "took", "latency", "fps", "flops", "mflops", "gflops",
     "tflops", "mlups", "bandwidth", "throughput", "speedup"});

bool isInWord(char c)
{
    return isWordCharacter(c) || c == '.' || static_cast<unsigned char>(c) > 127;
}

bool isWord(std::string_view token)
{
    return std::ranges::any_of(token, isWordCharacter);
}

bool startsWithUuid(std::string_view text)
{
    constexpr std::string_view kShape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    const auto fits = [](char c, char shape) { return shape == '-' ? c == '-' : isWordCharacter(c); };
    return std::ranges::equal(text.substr(0, kUuidLength), kShape, fits);
}

/// A UUID, a word with the signs of a number, or else one character.
std::string_view firstToken(std::string_view text)
{
    if (startsWithUuid(text))
        return text.substr(0, kUuidLength);
    size_t end = 0;
    for (; end < text.size(); ++end) {
        const bool startsNumber = end == 0 || (isDigit(text[0]) && (text[end - 1] == 'e' || text[end - 1] == 'E'));
        const bool isSign = (text[end] == '-' || text[end] == '+') && end + 1 < text.size() && isDigit(text[end + 1]);
        if (!isInWord(text[end]) && !(isSign && (startsNumber || (text[0] == '-' && text[end - 1] == 'e'))))
            break;
    }
    return text.substr(0, std::max<size_t>(end, 1));
}

std::string lowerCase(std::string_view word)
{
    std::string lower(word.substr(0, word.find_last_not_of('.') + 1));
    for (char& c : lower)
        c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    return lower;
}

bool isTimeUnit(std::string_view word)
{
    return std::ranges::count(kTimeUnits, lowerCase(word)) > 0;
}

/// Also of a name such as loop_ms.
Hint hintOf(std::string_view word)
{
    Hint hint = Hint::None;
    for (; !word.empty(); word = after(word, "_")) {
        const std::string part = lowerCase(before(word, "_"));
        if (std::ranges::count(kMeasuringWords, part) > 0)
            return Hint::Measurement;
        // Alone, "min" and "s" are more often something else.
        const bool isClearUnit = part != "min" && part != "s" && isTimeUnit(part);
        if (isClearUnit || std::ranges::count(kTimeWords, part) > 0)
            hint = Hint::Time;
    }
    return hint;
}

/// `rest` is what follows it on the line.
OutputLine::Value readValue(std::string_view token, std::string_view rest)
{
    OutputLine::Value value{token};
    double number = 0;
    const char* end = token.data() + token.size();
    const auto [stop, problem] = std::from_chars(token.data() + token.starts_with('+'), end, number);
    const std::string_view suffix(stop, end);
    if (problem == std::errc() && (suffix.empty() || suffix == "."))
        value.number = number;
    const std::string_view later = trimmed(rest);
    const std::string_view next = firstToken(later);
    const std::string_view behind = later.substr(next.size());
    const bool isPhysical = std::ranges::count(kPhysicalUnits, next) > 0;
    const bool isRate = (behind.starts_with("/s") && !isPhysical) || later.starts_with("/s");
    const bool labelsAnother = behind.starts_with('=') || behind.starts_with(':');
    if (isTimeUnit(next) && !labelsAnother)
        value.text = {token.data(), next.data() + next.size()};
    const bool hasUnit = value.text.size() > token.size() || isTimeUnit(suffix);
    value.hint = std::max(hasUnit || isRate ? Hint::Time : Hint::None, hintOf(suffix));
    const bool isLabelled = !labelsAnother && std::ranges::none_of(firstToken(trimmed(behind)), isDigit);
    if (isLabelled)
        value.hint = std::max(value.hint, hintOf(next));
    return value;
}

} // namespace

OutputLine::OutputLine(std::string_view line, Values which)
{
    for (line = trimmed(line); !line.empty(); line = trimmed(line)) {
        std::string_view token = firstToken(line);
        if (std::ranges::any_of(token, isDigit)) {
            Value& value = values.emplace_back(readValue(token, line.substr(token.size())));
            value.hint = std::max(value.hint, std::exchange(ofNext, Hint::None));
            token = value.text;
            wording += kValueMark;
        } else if (which == Values::AllWords) {
            ofNext = std::max(ofNext, hintOf(token));
            if (isWord(token))
                values.push_back({token});
            if (isWord(token) || contains(kSeparators, token))
                wording += isWord(token) ? kValueMark : token[0];
        } else {
            ofNext = std::max(ofNext, hintOf(token));
            wording.append(token).append(" ");
        }
        line.remove_prefix(token.size());
    }
}

} // namespace gapline
