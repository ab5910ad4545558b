// `single-precision`: a kernel whose data is float computes in float too.

#include "collector/lab/kernel/rewrites/rewrite.h"
#include "model/base/strings.h"

#include <cfloat>
#include <cmath>

namespace gapline {
namespace {

bool isDoubleLiteral(std::string_view word)
{
    const bool isNumber = !word.empty() && (isDigit(word[0]) || (word[0] == '.' && word.size() > 1));
    if (!isNumber || (!isDigit(word.back()) && word.back() != '.'))
        return false;
    const bool isHexadecimal = word.starts_with("0x") || word.starts_with("0X");
    return word.find_first_of(isHexadecimal ? "pP" : ".eE") != std::string_view::npos;
}

/// "double", "double4" or "convert_double4".
bool namesDouble(std::string_view word)
{
    if (word.starts_with("convert_"))
        word = after(word, "convert_");
    return word.starts_with("double") && (word == "double" || isNumeral(after(word, "double")));
}

/// For a constant that is a double only because of what it meets, there is nothing to do.
std::optional<TextEdit> constantAsFloat(const Rewritable& kernel, NodeId constant)
{
    const UserText& text = kernel.text;
    TokenSpan span = text.spanOf(constant);
    bool isDouble = false;
    for (size_t at = span.first; at <= span.last; ++at) {
        if (namesDouble(text.spellingOf(at)))
            return std::nullopt;
        isDouble |= isDoubleLiteral(text.spellingOf(at)) || isIdentifier(text.spellingOf(at));
    }
    // The tree leaves out the parentheses of `#define THIRD (1.0 / 3)`.
    const auto isInMacrosParentheses = [&] {
        return text.spellingOf(span.first - 1) == "(" && text.spellingOf(span.last + 1) == ")" &&
               !text.isOutsideMacros(span.first - 1);
    };
    while (!text.isEditable(span) && isInMacrosParentheses())
        span = {span.first - 1, span.last + 1};
    if (!isDouble || !text.isEditable(span))
        return std::nullopt;
    const std::string written = text.textOf(span);
    if (isDoubleLiteral(written.substr(written.starts_with('-') ? 1 : 0)) && span.last <= span.first + 1)
        return text.insertAfter(span.last, "f");
    return text.replace(span, span.first == span.last ? "(float)" + written : "(float)(" + written + ")");
}

/// In the bodies and the signatures, but not in the kernel's own: the host sets its arguments.
void changeTypes(const Rewritable& kernel, std::vector<TextEdit>& edits)
{
    const KernelCode& code = kernel.code;
    for (const NodeId function : kernel.text.ownFunctions()) {
        const TokenSpan span =
            kernel.text.spanOf(function == code.kernel() ? code[function].children.back() : function);
        for (size_t at = span.first; at <= span.last; ++at) {
            const std::string_view word = kernel.text.spellingOf(at);
            if (namesDouble(word) && kernel.text.isWritten(at))
                edits.push_back(kernel.text.replace(
                    {at, at}, fmt::format("{}float{}", before(word, "double"), after(word, "double"))));
        }
    }
}

/// Throws Error if floats would change more than the rounding.
void refuseOtherThanRounding(const Rewritable& kernel)
{
    const KernelCode& code = kernel.code;
    std::set<std::string_view> doubles;
    for (const NodeId node : code.nodes()) {
        const CodeType* type = &code.typeOf(node);
        while (type->isPointerOrArray())
            type = &code.innerOf(*type);
        if (code[node].kind == CodeNode::Kind::Variable && type->isDouble())
            doubles.insert(code[node].text);
    }
    const auto isNamedIn = [&](const std::string& text) {
        return contains(text, "double") || std::ranges::any_of(doubles, [&](std::string_view name) {
                   return !name.empty() && hasWord(text, name);
               });
    };
    for (const NodeId node : kernel.text.ownNodes()) {
        if (code[node].kind != CodeNode::Kind::Constant)
            continue;
        const std::string text = code.textOf(node);
        if (hasWord(text, "sizeof") && isNamedIn(text))
            throw Error("it uses the size of a double");
        const double size = std::abs(code[node].value.value_or(0));
        if (code.typeOf(node).isDouble() && std::isnormal(size) && (size > FLT_MAX || size < FLT_MIN))
            throw Error("its constant {} is outside the range of a float", text);
    }
}

} // namespace

Rewrites findSinglePrecision(const Rewritable& kernel)
{
    const KernelCode& code = kernel.code;
    const auto holdsDoubles = [&](const Access& access) {
        const CodeType& type = code.typeOf(access.target);
        const bool isDouble = type.isDouble() || (type.isPointerOrArray() && code.innerOf(type).isDouble());
        return isDouble && access.space != Space::Private;
    };
    if (std::ranges::any_of(kernel.accesses, holdsDoubles))
        throw Error("its memory holds doubles");
    refuseOtherThanRounding(kernel);
    std::vector<TextEdit> edits;
    for (const NodeId node : kernel.text.ownNodes()) {
        if (!code.typeOf(node).isDouble() || code.typeOf(node).lanes > 1)
            continue;
        const bool readsArgument =
            code[node].kind == CodeNode::Kind::Load && code.argumentNumberOf(code.variableRead(node));
        if (readsArgument && kernel.text.isWritten(kernel.text.tokenOf(node)))
            edits.push_back(kernel.text.insertBefore(kernel.text.tokenOf(node), "(float)"));
        if (code[node].kind != CodeNode::Kind::Constant)
            continue;
        if (std::optional<TextEdit> edit = constantAsFloat(kernel, node))
            edits.push_back(std::move(*edit));
    }
    changeTypes(kernel, edits);
    if (edits.empty())
        return {};
    return {{.summary = "its constants and variables are floats, not doubles", .edits = std::move(edits)}};
}

} // namespace gapline
