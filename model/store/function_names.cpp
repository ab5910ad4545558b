#include "model/store/function_names.h"

#include "model/base/strings.h"

#include <array>
#include <fmt/ranges.h>
#include <vector>

namespace gapline {
namespace {

constexpr std::string_view kOperator = "operator";

bool startsWithOperator(std::string_view text)
{
    return text.starts_with(kOperator) && text.size() > kOperator.size() && !isWordCharacter(text[kOperator.size()]);
}

/// Of "operator<<" at the start of the text. For a conversion or operator new, only the keyword counts.
size_t lengthOfOperator(std::string_view text)
{
    const std::string_view rest = text.substr(kOperator.size());
    for (const std::string_view sign :
         {"<=>", "<<=", ">>=", "->*", "()", "[]", "<<", ">>", "<=", ">=", "->", "<", ">"}) {
        if (rest.starts_with(sign))
            return kOperator.size() + sign.size();
    }
    return kOperator.size() + std::min(rest.find_first_not_of("+-*/%^&|~!=,"), rest.size());
}

/// Of the brackets that the text starts with, and all in them. Nothing if they are never closed.
std::optional<size_t> lengthOfBrackets(std::string_view text)
{
    constexpr std::string_view kOpening = "<([{";
    constexpr std::string_view kClosing = ">)]}";
    std::string awaited;
    for (size_t i = 0; i < text.size(); ++i) {
        const size_t kind = kOpening.find(text[i]);
        // Inside other brackets, an angle bracket can be a comparison.
        const bool isComparable = text[i] == '<' && !awaited.empty() && awaited.back() != '>';
        if (startsWithOperator(text.substr(i)) && !isWordCharacter(text[i - 1])) {
            i += lengthOfOperator(text.substr(i)) - 1;
        } else if (text.substr(i).starts_with("->")) {
            ++i;
        } else if (kind != std::string_view::npos && !isComparable) {
            awaited += kClosing[kind];
        } else if (text[i] == awaited.back()) {
            awaited.pop_back();
            if (awaited.empty())
                return i + 1;
        }
    }
    return std::nullopt;
}

/// "{lambda#2}" for "{lambda(int, float)#2}".
std::string nameInBraces(std::string_view group)
{
    if (!group.starts_with("{lambda("))
        return std::string(group);
    return "{lambda" + std::string(group.substr(group.rfind(')') + 1));
}

/// The scopes of a C++ name, and last its own name. None if it cannot be parsed.
std::vector<std::string> scopesOf(std::string_view text)
{
    constexpr std::string_view kAnonymous = "(anonymous namespace)::";
    std::vector<std::string> scopes(1);
    bool isPastParameters = false;
    bool isInOperator = false;
    while (!text.empty()) {
        size_t length = 1;
        if (text.starts_with(kAnonymous)) {
            length = kAnonymous.size();
        } else if (text.starts_with("::") && (isPastParameters || !isInOperator)) {
            length = 2;
            scopes.emplace_back();
            isPastParameters = isInOperator = false;
        } else if (scopes.back().empty() && startsWithOperator(text)) {
            length = lengthOfOperator(text);
            scopes.back() = text.substr(0, length);
            isInOperator = true;
        } else if (isInOperator && text.starts_with("[]")) {
            length = 2;
            scopes.back() += "[]";
        } else if (contains("<([{", text.substr(0, 1))) {
            const std::optional<size_t> brackets = lengthOfBrackets(text);
            if (!brackets)
                return {};
            length = *brackets;
            if (text[0] == '{')
                scopes.back() += nameInBraces(text.substr(0, length));
            isPastParameters |= text[0] == '(' && !scopes.back().empty();
        } else if (text[0] == ' ' && !isPastParameters && !isInOperator) {
            // All so far was the return type.
            scopes.assign(1, {});
        } else if (!isPastParameters) {
            scopes.back() += text[0];
        }
        text.remove_prefix(length);
    }
    scopes.back() = std::string(trimmed(scopes.back()));
    return scopes;
}

bool isLambda(const std::string& scope)
{
    return scope.starts_with("{lambda");
}

std::string shortCppName(std::string_view text)
{
    // Go writes a method so, and it is short already.
    if (contains(text, ".(*"))
        return std::string(text);
    std::vector<std::string> scopes;
    for (std::string& scope : scopesOf(text)) {
        // Clang numbers a file's lambdas in this way.
        if (scope.starts_with("$_") && isNumeral(scope.substr(2)))
            scope = fmt::format("{{lambda#{}}}", scope.substr(2));
        const bool isLambdasBody = scope == "operator()" && !scopes.empty() && isLambda(scopes.back());
        const bool isVersion = scope == "__cxx11" || scope == "__1";
        if (!scope.empty() && !isLambdasBody && !isVersion)
            scopes.push_back(std::move(scope));
    }
    return scopes.empty() ? std::string(text) : fmt::format("{}", fmt::join(scopes, "::"));
}

/// The first argument of the template that `mark` opens.
std::string_view argumentAfter(std::string_view text, std::string_view mark)
{
    const std::string_view rest = after(text, mark);
    size_t end = 0;
    while (end < rest.size() && rest[end] != ',' && rest[end] != '>')
        end += contains("<([{", rest.substr(end, 1)) ? lengthOfBrackets(rest.substr(end)).value_or(1) : 1;
    return trimmed(rest.substr(0, end));
}

/// A lambda is often inlined into the standard library's code that runs it, and then only that has a symbol.
std::string nameOfRunner(std::string_view text)
{
    std::string_view runner;
    std::string_view callable;
    if (text.starts_with("std::thread::_State_impl<") && contains(text, ">::_M_run(")) {
        runner = "std::thread";
        callable = argumentAfter(text, "std::tuple<");
    } else if (text.starts_with("std::_Function_handler<") && contains(text, ">::_M_invoke(")) {
        runner = "std::function";
        const std::string_view signature = argumentAfter(text, "<");
        callable = argumentAfter(text.substr(text.find('<') + signature.size()), ",");
    } else {
        return {};
    }
    // The type of a pointer to a function does not say which function it is.
    if (callable.empty() || contains(callable, "*)("))
        return std::string(runner);
    return fmt::format("{} [{}]", shortCppName(callable), runner);
}

/// Rust's older mangling looks like C++'s, with a hash as the last name.
bool dropRustHash(std::string_view& text)
{
    constexpr size_t kHashDigits = 16;
    const size_t at = text.rfind("::h");
    if (at == std::string_view::npos || text.size() - at != kHashDigits + 3)
        return false;
    if (!parseInteger<uint64_t>(text.substr(at + 3), 16))
        return false;
    text = text.substr(0, at);
    return true;
}

std::string unescapedRust(std::string_view text)
{
    static constexpr std::pair<std::string_view, std::string_view> kEscapes[]{
        {"_$LT$", "<"}, {"$LT$", "<"},        {"$GT$", ">"},       {"$LP$", "("},       {"$RP$", ")"},  {"$RF$", ""},
        {"$BP$", ""},   {"$C$", ","},         {"$u20$", " "},      {"$u5b$", "["},      {"$u5d$", "]"}, {"$u3b$", ";"},
        {"$u2b$", "+"}, {"_$u7b$$u7b$", "{"}, {"$u7b$$u7b$", "{"}, {"$u7d$$u7d$", "}"}, {"..", "::"}};
    std::string plain;
    while (!text.empty()) {
        const auto* escape =
            std::ranges::find_if(kEscapes, [&](const auto& known) { return text.starts_with(known.first); });
        const bool isEscape = escape != std::end(kEscapes);
        plain += isEscape ? escape->second : text.substr(0, 1);
        text.remove_prefix(isEscape ? escape->first.size() : 1);
    }
    return plain;
}

std::string shortRustName(std::string_view text)
{
    std::string plain = unescapedRust(text);
    // A trait's method, "<Type as Trait>::method", is named after its type.
    if (const std::optional<size_t> length = plain.starts_with('<') ? lengthOfBrackets(plain) : std::nullopt)
        plain = std::string(before(std::string_view(plain).substr(1, *length - 2), " as ")) + plain.substr(*length);
    return shortCppName(plain);
}

/// In C, the mark of a compiler's copy follows the name directly: "solve.constprop.0".
std::string_view withoutCopyMark(std::string_view text)
{
    for (const char* mark :
         {" [clone ", "._omp_", ".omp_outlined", ".constprop.", ".isra.", ".part.", ".lto_priv.", ".llvm."})
        text = before(text, mark);
    dropSuffix(text, ".cold");
    return text;
}

} // namespace

std::string shortFunctionName(std::string_view demangled)
{
    const bool isParallelRegion = contains(demangled, "._omp_fn.") || contains(demangled, ".omp_outlined");
    std::string_view text = withoutCopyMark(demangled);
    std::string name = dropRustHash(text) ? shortRustName(text) : nameOfRunner(text);
    if (name.empty())
        name = shortCppName(text);
    if (!isParallelRegion)
        return name;
    return name.empty() ? "[OpenMP region]" : name + " [OpenMP region]";
}

std::string_view withoutOuterScope(std::string_view name)
{
    const std::string_view rest = after(before(name, " "), "::");
    // A lambda is known by the function that it is in.
    if (rest.empty() || rest.starts_with('{'))
        return {};
    return name.substr(static_cast<size_t>(rest.data() - name.data()));
}

} // namespace gapline
