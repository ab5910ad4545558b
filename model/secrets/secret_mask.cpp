#include "model/secrets/secret_mask.h"

#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/secrets/secret_patterns.h"
#include "model/secrets/secret_words.h"

#include <unistd.h>

namespace gapline {
namespace {

/// A shorter value would turn up by chance, as a size or in a name.
constexpr size_t kLeastRememberedBytes = 6;

bool isPlainWord(std::string_view text)
{
    return isIdentifier(text) && std::ranges::none_of(text, isDigit);
}

bool isInsideWord(std::string_view text, size_t begin, size_t end)
{
    if (begin > 0 && isWordCharacter(text[begin - 1]))
        return true;
    return end < text.size() && isWordCharacter(text[end]);
}

/// A plain word or a decimal number counts only where it stands alone. Anything else counts anywhere, as in
/// 0x5EC2E75EUL.
void maskOccurrences(std::string& text, std::string_view secret)
{
    const bool mustStandAlone = isPlainWord(secret) || (isNumeral(secret) && !looksRandom(secret));
    for (size_t at = text.find(secret); at != std::string::npos; at = text.find(secret, at + 1)) {
        if (!mustStandAlone || !isInsideWord(text, at, at + secret.size()))
            text.replace(at, secret.size(), kMasked);
    }
}

/// A program may print a hexadecimal key in the other case, or without its prefix.
std::vector<std::string> otherSpellingsOf(std::string_view secret)
{
    std::string lower(secret.starts_with("0x") ? secret.substr(2) : secret);
    if (!looksRandom(lower) || lower.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos)
        return {};
    std::string upper = lower;
    std::ranges::transform(lower, lower.begin(), [](char c) { return static_cast<char>(std::tolower(c)); });
    std::ranges::transform(upper, upper.begin(), [](char c) { return static_cast<char>(std::toupper(c)); });
    return {lower, upper};
}

} // namespace

SecretMask SecretMask::ofEnvironment()
{
    SecretMask mask;
    for (char** entry = environ; *entry; ++entry)
        mask.noteVariable(*entry);
    return mask;
}

void SecretMask::noteVariable(std::string_view entry)
{
    const std::string_view value = after(entry, "=");
    // A password such as "postgres" is also an ordinary word, and this program may never have been given it.
    if (looksRandom(value) && isSecret(before(entry, "="), value))
        remember({std::string(value)});
}

std::string SecretMask::commandLine(std::string_view line)
{
    Secrets found;
    std::string masked = maskWords(line, found);
    remember(found);
    return withoutKnown(std::move(masked), false);
}

std::string SecretMask::command(const std::vector<std::string>& words)
{
    return commandLine(joinShellWords(words));
}

std::string SecretMask::buildLog(std::string_view log) const
{
    Secrets found;
    std::string masked = maskCredentials(std::string(log), found);
    return withoutKnown(maskDefinitions(std::move(masked), found), false);
}

std::string SecretMask::callArguments(std::string_view text) const
{
    // There can be millions, and only those with a string can hold build options.
    if (!contains(text, "\""))
        return std::string(text);
    return buildLog(text);
}

std::string SecretMask::source(std::string_view code) const
{
    Secrets found;
    return withoutKnown(maskConstants(maskTokens(std::string(code), found), found), true);
}

std::string SecretMask::hostLine(std::string_view line) const
{
    Secrets found;
    std::string masked = maskDefinitions(maskCredentials(std::string(line), found), found);
    return withoutKnown(maskLiterals(std::move(masked), found), true);
}

std::string SecretMask::output(std::string_view text) const
{
    Secrets found;
    return maskFields(buildLog(text), found);
}

bool SecretMask::occursIn(std::string_view text) const
{
    return std::ranges::any_of(m_known, [&](const std::string& secret) { return contains(text, secret); });
}

void SecretMask::remember(const Secrets& found)
{
    for (std::string_view secret : found) {
        if (contains(kMasked, secret) || isMasked(secret))
            continue;
        if (secret.size() >= kLeastRememberedBytes)
            m_known.emplace(secret);
        for (std::string& spelling : otherSpellingsOf(secret))
            m_known.insert(std::move(spelling));
    }
}

std::string SecretMask::withoutKnown(std::string text, bool isCode) const
{
    std::vector<std::string_view> present;
    for (const std::string& secret : m_known) {
        // In code, a plain word is far more likely to be a name.
        if (isCode && isPlainWord(secret))
            continue;
        if (contains(text, secret))
            present.push_back(secret);
    }
    // One secret can be a part of another.
    std::ranges::stable_sort(present, std::greater(), &std::string_view::size);
    for (const std::string_view secret : present)
        maskOccurrences(text, secret);
    return text;
}

std::vector<std::string_view> withoutKeyBlocks(std::vector<std::string_view> lines)
{
    bool isInKey = false;
    for (std::string_view& line : lines) {
        const bool begins = contains(after(line, "-----BEGIN "), "PRIVATE KEY-----");
        const bool ends = contains(line, "-----END");
        if (isInKey)
            line = kMasked;
        isInKey = (isInKey || begins) && !ends;
    }
    return lines;
}

bool isMasked(std::string_view text)
{
    return contains(text, kMasked);
}

} // namespace gapline
