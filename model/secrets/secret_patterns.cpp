#include "model/secrets/secret_patterns.h"

#include "model/base/strings.h"

#include <array>
#include <re2/re2.h>
#include <vector>

namespace gapline {
namespace {

/// No value is searched further than this, so that a text full of names takes linear time.
constexpr size_t kLongestFieldBytes = 8192;
/// The same for the start of the call that a string is an argument of.
constexpr size_t kLongestCallBytes = 200;

struct Span {
    size_t begin = 0;
    size_t end = 0;

    std::string_view in(std::string_view text) const { return text.substr(begin, end - begin); }
};

struct PatternMatch {
    Span whole;
    std::optional<Span> group; ///< The first that took part.
};

std::optional<PatternMatch> findPattern(const RE2& pattern, const std::string& text, Span within,
                                        RE2::Anchor anchor = RE2::UNANCHORED)
{
    constexpr int kMostGroups = 4;
    std::array<re2::StringPiece, 1 + kMostGroups> pieces;
    if (!pattern.Match(text, within.begin, within.end, anchor, pieces.data(), 1 + pattern.NumberOfCapturingGroups()))
        return std::nullopt;
    const auto spanOf = [&](const re2::StringPiece& piece) {
        const auto begin = static_cast<size_t>(piece.data() - text.data());
        return Span{begin, begin + piece.size()};
    };
    for (size_t i = 1; i < pieces.size(); ++i) {
        if (pieces[i].data())
            return PatternMatch{spanOf(pieces[0]), spanOf(pieces[i])};
    }
    return PatternMatch{spanOf(pieces[0]), std::nullopt};
}

/// The spans must be in order.
void maskSpans(std::string& text, const std::vector<Span>& spans)
{
    if (spans.empty())
        return;
    std::string masked;
    size_t at = 0;
    for (const Span& span : spans) {
        masked += Span{at, span.begin}.in(text);
        masked += kMasked;
        at = span.end;
    }
    text = masked + text.substr(at);
}

/// The pattern's group is the secret. An alternative without a group is an exception.
void maskMatches(std::string& text, const RE2& pattern, Secrets& found)
{
    std::vector<Span> spans;
    size_t at = 0;
    while (const std::optional<PatternMatch> match = findPattern(pattern, text, {at, text.size()})) {
        at = match->whole.end;
        if (!match->group)
            continue;
        spans.push_back(*match->group);
        found.emplace(match->group->in(text));
    }
    maskSpans(text, spans);
}

/// The first pattern's group is a name. The second must match right after it, and its group is the value.
void maskNamedValues(std::string& text, const RE2& namePattern, const RE2& valuePattern, Secrets& found,
                     bool (*isWanted)(std::string_view name) = mayNameSecret)
{
    std::vector<Span> spans;
    size_t at = 0;
    while (const std::optional<PatternMatch> name = findPattern(namePattern, text, {at, text.size()})) {
        at = name->whole.end;
        if (!isWanted(name->group->in(text)))
            continue;
        const Span rest{at, std::min(text.size(), at + kLongestFieldBytes)};
        const std::optional<PatternMatch> match = findPattern(valuePattern, text, rest, RE2::ANCHOR_START);
        if (!match)
            continue;
        const std::string_view value = match->group->in(text);
        if (value.starts_with(kMasked) || !isSecret(name->group->in(text), value))
            continue;
        spans.push_back(*match->group);
        if (isSecretElsewhere(name->group->in(text), value))
            found.emplace(value);
        at = match->group->end;
    }
    maskSpans(text, spans);
}

/// For a string in host code that no name shows to be a secret. `earlierCode` is what precedes it on its line.
bool seemsToBePassword(std::string_view earlierCode, std::string_view literal)
{
    // An argument of a call that signs in, or a part of a value for one.
    static const RE2 kSigningIn(
        R"re((?i)(?:log_?[io]n|sign_?in|auth(?:enticate)?|cred(?:ential)?s?|connect|ftp|smtp))re"
        R"re(\w{0,4}\s*(?:=\s*)?[(\[{](?:[^()]|\([^()]*\))*$)re",
        RE2::Latin1);
    static const RE2 kOneWord(R"([A-Za-z0-9!@#$&*?+]{8,})", RE2::Latin1);
    // Names of kernels and types end in their digits, or have one letter between them, as in "conv3x3".
    static const RE2 kScrambled(R"(\d[A-Za-z]{2,}\d|\d.*[!@#$&*?]|[!@#$&*?].*\d)", RE2::Latin1);
    const re2::StringPiece code(earlierCode.data(), earlierCode.size());
    const re2::StringPiece value(literal.data(), literal.size());
    if (literal.empty() || contains(literal, kMasked))
        return false;
    return RE2::PartialMatch(code, kSigningIn) ||
           (RE2::FullMatch(value, kOneWord) && RE2::PartialMatch(value, kScrambled));
}

} // namespace

std::string maskTokens(std::string text, Secrets& found)
{
    static const RE2 kShapes[] = {
        {R"((?s)-----BEGIN [A-Z ]*PRIVATE KEY-----(.+?)(?:-----END|$))", RE2::Latin1},
        {R"(\b(gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,})" // GitHub
         R"(|glpat-[\w-]{20,})"                                // GitLab
         R"(|sk-[\w-]*[A-Za-z0-9]{16}[\w-]*)"                  // OpenAI and Anthropic
         R"(|[sr]k_(?:live|test)_[A-Za-z0-9]{10,})"            // Stripe
         R"(|xox[abprs]-[\w-]{10,})"                           // Slack
         R"(|(?:AKIA|ASIA)[A-Z0-9]{16}\b)"                     // AWS
         R"(|AIza[\w-]{35}|ya29\.[\w-]{20,})"                  // Google
         R"(|(?:hf|npm)_[A-Za-z0-9]{30,}|pypi-[\w-]{50,})"     // Hugging Face, npm and PyPI
         R"(|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*))",               // A JSON Web Token
         RE2::Latin1},
        {R"(hooks\.slack\.com/services/([\w/]+))", RE2::Latin1},
        // A URL's password can hold an @, or a slash. With a slash, it must not start as a port does.
        {R"(://[^\s/:\[]*:(?:([^\s/]+)|([^\s/\d][^\s@]*))@)", RE2::Latin1},
        // A token in place of a URL's user.
        {R"(://([\w-]{20,})@)", RE2::Latin1},
    };
    static const RE2 kParameter(R"([?&]([A-Za-z][\w.-]*)=)", RE2::Latin1);
    static const RE2 kParameterValue(R"(([^\s&#"']+))", RE2::Latin1);
    for (const RE2& shape : kShapes)
        maskMatches(text, shape, found);
    if (contains(text, "://"))
        maskNamedValues(text, kParameter, kParameterValue, found);
    return text;
}

std::string maskCredentials(std::string text, Secrets& found)
{
    static const RE2 kCredentials[] = {
        // A container image with its digest looks the same, as does a mail address.
        {R"((?:^|[\s='"])(?:[\w.:-]+@sha256:|mailto:|[\w.%+-]+:([^\s/:][^\s/]*)@(?:[A-Za-z\[]|\d+\.\d+\.)))",
         RE2::Latin1},
        {R"((?i)authorization["']?\s*[:=]\s*["']?[a-z][a-z-]*[ \t]+([^\s"'$][^\s"']*))", RE2::Latin1},
        {R"(\bBearer\s+([\w.~+/=-]{8,}))", RE2::Latin1},
        {R"((?i)\bcookie:[ \t]*([^\s"'=]+=[^"'\n]*))", RE2::Latin1},
    };
    text = maskTokens(std::move(text), found);
    for (const RE2& pattern : kCredentials)
        maskMatches(text, pattern, found);
    return text;
}

std::string maskDefinitions(std::string text, Secrets& found)
{
    static const RE2 kOption(R"(-D\s*(\w+)=)", RE2::Latin1);
    static const RE2 kOptionValue(R"(\\?"([^"\\]+)|((?:\([^()\n]*\)|\{[^{}\n]*\}|[^\s"])+))", RE2::Latin1);
    static const RE2 kDirective(R"(#\s*define\s+(\w+)[ \t]+)", RE2::Latin1);
    static const RE2 kDirectiveValue(R"(([^\r\n]*\S))", RE2::Latin1);
    maskNamedValues(text, kOption, kOptionValue, found);
    maskNamedValues(text, kDirective, kDirectiveValue, found);
    return text;
}

std::string maskConstants(std::string text, Secrets& found)
{
    // Source can be megabytes, so the pattern itself passes over nearly all names.
    static const RE2 kName(R"((?i)(?:define[ \t]+(\w*(?:pass|pwd|secret|cred|key|token)\w*)[ \t])"
                           R"(|(\w*(?:pass|pwd|secret|cred|key|token)\w*)(?:\[\w*\])?[ \t]*=))",
                           RE2::Latin1);
    static const RE2 kValue(R"re([ \t]*(?:"([^"\n]+)"|(0[xX][0-9a-fA-F]{8,})))re", RE2::Latin1);
    // KEY and PASS have other meanings in a kernel, so the name must be enough by itself.
    const auto isCertain = [](std::string_view name) { return isSecretElsewhere(name, {}); };
    maskNamedValues(text, kName, kValue, found, isCertain);
    return text;
}

std::string maskFields(std::string text, Secrets& found)
{
    // A -D is no part of the name. After "name=" and a space, only a quoted word is the value.
    static const RE2 kName(R"((?:-D)?([A-Za-z_][\w.-]*)["']?\]?(?:\s*=|:\s*))", RE2::Latin1);
    static const RE2 kValue(R"re(\s*\[\s*(["'][^\]]*)\]|\s*"([^"]+)"|\s*'([^']+)')re"
                            R"re(|([^\s&;"']+?)(?:,["']?\w+["']?[=:]|,?[\s&;"']|$))re",
                            RE2::Latin1);
    maskNamedValues(text, kName, kValue, found);
    return text;
}

std::string maskLiterals(std::string text, Secrets& found)
{
    // The name can be an array's, a key in quotes or have a type after it, and a call or a constructor can take the
    // value.
    static const RE2 kName(R"(([A-Za-z_][\w-]*)(?:["']\s*,|["']?\]?(?:\[\w*\])?(?:\s*:\s*\w+)?\s*(?:[=!]?=|[:({])))",
                           RE2::Latin1);
    static const RE2 kValue(
        R"re(\s*(?:[^()]*?\bdefault\s*=\s*)?[A-Za-z]{0,2}(?:"{1,3}([^"]+)"|'{1,3}([^']+)')|\s*(0[xX][0-9a-fA-F]{8,}))re",
        RE2::Latin1);
    static const RE2 kString(R"re("([^"]*)"|'([^']*)')re", RE2::Latin1);
    maskNamedValues(text, kName, kValue, found);
    std::string masked;
    size_t at = 0;
    while (const std::optional<PatternMatch> string = findPattern(kString, text, {at, text.size()})) {
        const Span inside = string->group.value_or(Span{string->whole.begin, string->whole.begin});
        masked += Span{at, inside.begin}.in(text);
        const Span earlier{inside.begin - std::min(inside.begin, kLongestCallBytes), inside.begin};
        if (seemsToBePassword(earlier.in(text), inside.in(text)))
            masked += kMasked;
        else
            masked += maskFields(std::string(inside.in(text)), found);
        masked += Span{inside.end, string->whole.end}.in(text);
        at = string->whole.end;
    }
    return masked + text.substr(at);
}

} // namespace gapline
