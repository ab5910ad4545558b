#include "model/secrets/secret_words.h"

#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/secrets/secret_patterns.h"

#include <re2/re2.h>

namespace gapline {
namespace {

/// Of lines within words. Real commands have two or three, and a damaged trace must not exhaust the stack.
constexpr int kMostNesting = 8;

constexpr std::string_view kBlanks = " \t\n";
constexpr std::string_view kLineContinuation = "\\\n";
constexpr std::string_view kScriptSeparators = " \t\n;&|()<>`";

struct QuotedWord {
    std::string_view written; ///< With its quotes and backslashes.
    std::string value;
};

/// The word that the text starts with. Unlike `splitShellWords`, it keeps the spelling, and allows an open quote.
QuotedWord firstWordOf(std::string_view text, std::string_view separators)
{
    constexpr std::string_view kEscapedInDoubleQuotes = "\"\\$`";
    std::string value;
    char quote = '\0';
    size_t at = 0;
    for (; at < text.size(); ++at) {
        const std::string_view character = text.substr(at, 1);
        const std::string_view next = text.substr(at + 1, 1);
        const bool isInQuotes = quote != '\0';
        if (!isInQuotes && contains(separators, character))
            break;
        const bool isEscapable = !isInQuotes || (quote == '"' && contains(kEscapedInDoubleQuotes, next));
        if (quote != '\'' && text.substr(at).starts_with(kLineContinuation))
            ++at;
        else if (character == "\\" && !next.empty() && isEscapable)
            value += text[++at];
        else if (isInQuotes && text[at] == quote)
            quote = '\0';
        else if (!isInQuotes && contains("'\"", character))
            quote = text[at];
        else
            value += character;
    }
    return {text.substr(0, at), value};
}

/// A macro's value may have blanks in brackets, as in -DKEY={1, 2}. Returns the word up to where those are closed.
QuotedWord withWholeValue(QuotedWord word, std::string_view text)
{
    static const RE2 kDefinition(R"(((?:-D)?(\w+)=(?:\([^()'"]*\)|\{[^{}'"]*\})+[^\s;&|'"]*))", RE2::Latin1);
    re2::StringPiece rest(text.data(), text.size());
    std::string whole;
    std::string name;
    if (!contains(word.written, "=") || !RE2::Consume(&rest, kDefinition, &whole, &name))
        return word;
    if (whole.size() <= word.written.size() || !mayNameSecret(name))
        return word;
    return {text.substr(0, whole.size()), whole};
}

/// The word with another value, in the same quotes where that is possible.
std::string respelled(const QuotedWord& word, const std::string& value)
{
    if (value == word.value)
        return std::string(word.written);
    std::string_view removed = word.value;
    std::string_view added = value;
    const auto sameStart = static_cast<size_t>(std::ranges::mismatch(removed, added).in1 - removed.begin());
    removed.remove_prefix(sameStart);
    added.remove_prefix(sameStart);
    while (!removed.empty() && added.ends_with(removed.back())) {
        removed.remove_suffix(1);
        added.remove_suffix(1);
    }
    if (const size_t at = word.written.rfind(removed); at != std::string_view::npos) {
        std::string written = std::string(word.written).replace(at, removed.size(), added);
        if (firstWordOf(written, kBlanks).value == value)
            return written;
    }
    return joinShellWords({value});
}

bool takesSeveralSecrets(const std::string& option)
{
    static const RE2 kPlural(R"(--?[\w-]*(key|token|secret|password)s)", RE2::Latin1);
    return RE2::FullMatch(option, kPlural);
}

class WordMasker {
public:
    explicit WordMasker(Secrets& found) : m_found(found) {}

    std::string line(std::string_view text, std::string_view separators, int depth)
    {
        std::string masked;
        std::string previous;
        while (!text.empty()) {
            if (text.starts_with(kLineContinuation)) {
                masked += kLineContinuation;
                text.remove_prefix(kLineContinuation.size());
                continue;
            }
            QuotedWord word = withWholeValue(firstWordOf(text, separators), text);
            if (word.written.empty()) {
                // A word after ; or | is no value of the option before it.
                if (!isSpace(text.front()))
                    previous.clear();
                masked += text.front();
                text.remove_prefix(1);
                continue;
            }
            masked += respelled(word, wordAfter(previous, word.value, depth));
            text.remove_prefix(word.written.size());
            if (!takesSeveralSecrets(previous) || word.value.starts_with('-'))
                previous = std::move(word.value);
        }
        return maskCredentials(masked, m_found);
    }

private:
    std::string wordAfter(const std::string& previous, const std::string& word, int depth)
    {
        static const RE2 kScriptOption("-[a-z]{0,3}c", RE2::Latin1);
        static const RE2 kOptionWithValue(R"(--?[A-CE-Za-z][\w.-]*)", RE2::Latin1);
        static const RE2 kOption(R"(--|--[a-z][a-z0-9_-]*(=.*)?|-[a-z][a-z_-]*(=.*)?|-[A-Z]|-[DI].*)", RE2::Latin1);
        static const RE2 kBareName(R"([A-Za-z][\w.-]*)", RE2::Latin1);
        static const RE2 kUserOption("-u|--user|--proxy-user", RE2::Latin1);

        if (depth > kMostNesting)
            return runningText(word);
        if (RE2::FullMatch(previous, kScriptOption))
            return script(word, depth);
        if (RE2::FullMatch(previous, kUserOption))
            return userAndPassword(word);
        // As in "config set password X". Running text has such words too, so the value must look like a secret.
        const bool followsName =
            RE2::FullMatch(previous, kOptionWithValue) ||
            (RE2::FullMatch(previous, kBareName) && isSecretElsewhere(previous, {}) && looksRandom(word));
        const bool isValue = followsName && !RE2::FullMatch(word, kOption);
        if (isValue && isSecret(previous, word))
            return hide(previous, word);
        return loneWord(word, depth);
    }

    std::string loneWord(const std::string& word, int depth)
    {
        static const RE2 kAssignment(R"((?s)(-D)?([\w.-]+)=(.*))", RE2::Latin1);
        const bool hasBlanks = word.find_first_of(kBlanks) != std::string::npos;
        const bool isBuildOptions = hasBlanks && word.starts_with("-D");
        if (isBuildOptions && contains(word, " -"))
            return line(word, kBlanks, depth + 1);

        std::string define;
        std::string name;
        std::string value;
        if (RE2::FullMatch(word, kAssignment, &define, &name, &value)) {
            const std::string start = define + name + '=';
            if (isSecret(name, value))
                return start + hide(name, value);
            return start + wordAfter(name, value, depth + 1);
        }
        const bool isJson = word.starts_with('{') || word.starts_with('[');
        if (hasBlanks && !isJson)
            return script(word, depth);
        return runningText(word);
    }

    std::string script(const std::string& text, int depth)
    {
        return maskFields(line(text, kScriptSeparators, depth + 1), m_found);
    }

    std::string runningText(const std::string& text) { return maskFields(maskCredentials(text, m_found), m_found); }

    /// As curl takes them. A number after the colon is a group, as for docker.
    std::string userAndPassword(const std::string& word)
    {
        const std::string_view password = after(word, ":");
        if (contains(word, "://") || !isSecret("pass", password) || isNumeral(password))
            return runningText(word);
        return std::string(before(word, ":")) + ':' + hide("password", std::string(password));
    }

    std::string hide(std::string_view name, const std::string& secret)
    {
        if (isSecretElsewhere(name, secret))
            m_found.insert(secret);
        // A part of it may turn up alone, such as the token of "Bearer TOKEN".
        maskCredentials(secret, m_found);
        return std::string(kMasked);
    }

    Secrets& m_found;
};

} // namespace

std::string maskWords(std::string_view line, Secrets& found)
{
    return WordMasker(found).line(line, kBlanks, 0);
}

} // namespace gapline
