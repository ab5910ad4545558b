#include "model/secrets/secret_names.h"

#include "model/base/strings.h"

#include <re2/re2.h>

namespace gapline {
namespace {

/// How much a name says about its value.
enum class Secrecy : uint8_t {
    None,
    Possible, ///< `KEY_A`, `--sort-key`: only a value that looks random is a secret.
    Likely,   ///< `KEY`, `--pass`: kernels use these words too, for types and small numbers.
    Certain,  ///< `--password`, `API_KEY`.
};

/// "api_key" for "--apiKey2". Words that only tell the encoding, or which half of a value it is, are dropped.
std::string normalName(std::string_view name)
{
    static const RE2 kWord("([A-Z]+[a-z]*|[a-z]+)", RE2::Latin1);
    static const RE2 kEncoding("(_(hex|b|base|value|str|string|lo|hi|low|high))+$");
    std::string normal;
    re2::StringPiece rest(name.data(), name.size());
    for (std::string word; RE2::FindAndConsume(&rest, kWord, &word);) {
        if (!normal.empty())
            normal += '_';
        for (const char letter : word)
            normal += static_cast<char>(letter | ('a' - 'A'));
    }
    RE2::Replace(&normal, kEncoding, "");
    return normal;
}

Secrecy secrecyOf(std::string_view name)
{
    struct Rule {
        Secrecy secrecy;
        RE2 pattern;
    };
    // The first that matches decides.
    static const Rule kRules[] = {
        // Something about a secret: KEY_TYPE, --password-file.
        {Secrecy::None,
         {"_(type|t|file|path|dir|size|len|length|bits|count|width|mask|max|min|name|index|idx|mode|format|url|"
          "uri|env|stdin|fd|sock|limit|offset|shift|stride|range|prompt|mult|multiplier|prime)$"}},
        // A value that marks a place in a table or a picture.
        {Secrecy::None, {"(^|_)(null|sentinel|empty|invalid|tombstone|chroma|colou?r)_key$"}},
        // A switch, a count, or a key or token in another sense: --no-password, MAX_KEY, --sort-key, --eos-token.
        {Secrecy::Possible,
         {"^(no|use|has|is|with|without|enable|disable|ask|show|max|min|num|n)_(.*_)?(key|token|pass|secret|auth)"}},
        {Secrecy::Possible,
         {"(^|_)(sort|per|by|primary|foreign|cache|partition|group|search|public|eos|bos|pad|unk|stop|"
          "start|end|first|last|next|render|single|multi|two|high|low|band|compare)_(key|token|pass)$"}},
        {Secrecy::Certain, {"(password|passwd|passphrase|passcode|secret|credentials?|creds|authorization)$"}},
        {Secrecy::Certain,
         {"(api|access|auth|secret|private|priv|licen[cs]e|master|session|signing|encryption|cipher|crypto|aes|hmac|"
          "client|"
          "account|app|refresh|bearer)_?(key|token)$"}},
        {Secrecy::Certain, {"(db|ssh|store|key|user|proxy|admin|root|rpc|redis|sql|ftp|smtp)_?(pass|pwd?)$"}},
        {Secrecy::Likely, {"(^|_)(key|pass|pwd?|auth|jwt|psk|bearer)$|token$"}},
        {Secrecy::Likely, {"(^|_)(password|passwd|secret|api_?key)_"}},
        {Secrecy::Possible,
         {"(^|_)(keys?|tokens?|secrets|passwords|auth|sig|signature|pat|cookies?|session_?id)(_|$)"}},
    };
    const std::string normal = normalName(name);
    for (const Rule& rule : kRules) {
        if (RE2::PartialMatch(normal, rule.pattern))
            return rule.secrecy;
    }
    return Secrecy::None;
}

/// Whether it is no secret under any name: a switch, or a word that only says where the secret is or of what kind.
bool holdsNoSecret(const re2::StringPiece& value)
{
    static const RE2 kSwitch("(?i)|0|1|true|false|yes|no|on|off|none|null|auto|default|lambda", RE2::Latin1);
    static const RE2 kScheme("(?i)bearer|basic|token|digest|(api-?)?key|oauth|negotiate|ntlm", RE2::Latin1);
    static const RE2 kShellVariable(R"(\$([A-Z_]+|\{\w+\})?)", RE2::Latin1);
    static const RE2 kFile(R"((\.\.?|~)/.*|/[a-z]+(/[\w./-]*)?|[\w./-]+\.(pem|key|crt|txt|json|bin|dat|csv|ya?ml))",
                           RE2::Latin1);
    return std::ranges::any_of(std::initializer_list<const RE2*>{&kSwitch, &kScheme, &kShellVariable, &kFile},
                               [&](const RE2* pattern) { return RE2::FullMatch(value, *pattern); });
}

bool isTypeOrSmallNumber(const re2::StringPiece& value)
{
    static const RE2 kType(R"((cl_)?(u?(char|short|int|long)|half|float|double|bool)\d{0,2}|unsigned|\w+_t)",
                           RE2::Latin1);
    // More settings may follow it, as in x264's pass=1:keyint=120.
    static const RE2 kSmallNumber(R"(-?\d{1,3}(\.\d+)?[uUfF]?(:[\w-]+=.*)?)", RE2::Latin1);
    return RE2::FullMatch(value, kType) || RE2::FullMatch(value, kSmallNumber);
}

bool hasFileExtension(const re2::StringPiece& value)
{
    static const RE2 kFile(R"([\w./-]+\.[a-z][a-z0-9]{1,4})", RE2::Latin1);
    return RE2::FullMatch(value, kFile);
}

} // namespace

bool looksRandom(std::string_view value)
{
    // Eight characters hold a 32-bit key in hexadecimal. A decimal number of fewer than twelve may well be a size.
    static const RE2 kRun("([A-Za-z0-9]{8,})", RE2::Latin1);
    constexpr size_t kLeastDecimalDigits = 12;
    // 0xFFFFFFFF and 0x80000000 have fewer.
    constexpr size_t kLeastDistinctCharacters = 5;

    static const RE2 kListOfBytes(R"((0x[0-9a-fA-F]{2},\s*){3}0x)", RE2::Latin1);

    re2::StringPiece rest(value.data(), value.size());
    if (RE2::PartialMatch(rest, kListOfBytes))
        return true;
    for (std::string run; RE2::FindAndConsume(&rest, kRun, &run);) {
        if (std::ranges::none_of(run, isDigit))
            continue;
        if (isNumeral(run) && run.size() < kLeastDecimalDigits)
            continue;
        if (std::set(run.begin(), run.end()).size() >= kLeastDistinctCharacters)
            return true;
    }
    return false;
}

bool mayNameSecret(std::string_view name)
{
    return secrecyOf(name) != Secrecy::None;
}

bool isSecretElsewhere(std::string_view name, std::string_view value)
{
    return secrecyOf(name) == Secrecy::Certain || looksRandom(value);
}

bool isSecret(std::string_view name, std::string_view value)
{
    const re2::StringPiece piece(value.data(), value.size());
    const Secrecy secrecy = secrecyOf(name);
    if (secrecy == Secrecy::None)
        return false;
    if (value == kMasked || holdsNoSecret(piece))
        return false;
    if (secrecy != Secrecy::Certain && hasFileExtension(piece))
        return false;
    if (secrecy == Secrecy::Possible)
        return looksRandom(value);
    if (secrecy == Secrecy::Likely)
        return !isTypeOrSmallNumber(piece);
    return true;
}

} // namespace gapline
