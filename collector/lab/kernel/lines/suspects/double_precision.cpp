#include "collector/lab/kernel/lines/suspects/suspect.h"

#include "collector/lab/kernel/lines/operations.h"
#include "model/base/strings.h"

namespace gapline {
namespace {

bool computesInDouble(const KernelCode& code, NodeId node)
{
    const CodeType& type = code.typeOf(node);
    return type.isDouble() && type.lanes == 1 &&
           (operationsOf(code, node).doubleOperations > 0 || isMathCall(code, node));
}

/// What makes an operand a float. Empty if it needs nothing.
std::string patternAsFloat(const KernelCode& code, NodeId operand, bool isArgument)
{
    const NodeId plain = code.withoutConversions(operand);
    const CodeType& type = code.typeOf(plain);
    const bool isConstant = code[plain].kind == CodeNode::Kind::Constant;
    const std::string text = code.writtenTextOf(plain);
    const bool isNumber = isConstant && !text.empty() && text.find_first_not_of("0123456789.eE") == std::string::npos;
    const bool isWhole = isNumeral(text) || type.kind == CodeType::Kind::Integer;
    // A function's integer argument would fit its forms for float and for double equally well.
    const bool needsCast = isWhole ? isArgument && code.typeOf(operand).isDouble() : type.isDouble();
    if (!needsCast || computesInDouble(code, plain) || code[operand].range.isEmpty() ||
        (isConstant && text.ends_with('f') && isDigit(text[0])))
        return {};
    if (isNumber)
        return text + (isWhole ? ".0f" : "f");
    const bool bindsTightly = code[plain].kind == CodeNode::Kind::Load || isIdentifier(text);
    return fmt::format("(float){}", bindsTightly ? textFor(operand) : "(" + textFor(operand) + ")");
}

bool isGivenDoubles(const CountedKernel& kernel)
{
    const KernelCode& code = kernel.code;
    const auto isDouble = [&](NodeId node) { return code.typeOf(node).isDouble(); };
    const auto isOfDouble = [&](const Access& access) {
        return access.space == Space::Global && isDouble(access.target);
    };
    return std::ranges::any_of(code[code.kernel()].children, isDouble) ||
           std::ranges::any_of(kernel.accesses, isOfDouble);
}

} // namespace

Suspects findDoublePrecision(const CountedKernel& kernel)
{
    const KernelCode& code = kernel.code;
    const bool hasDoubleData = isGivenDoubles(kernel);
    Suspects suspects;
    for (const NodeId node : code.nodes()) {
        if (!computesInDouble(code, node) || kernel.countOf(node) == 0)
            continue;
        std::vector<Replacement> replacements;
        for (const NodeId operand : code[node].children) {
            const std::string pattern = patternAsFloat(code, operand, code[node].kind == CodeNode::Kind::Call);
            if (operand != code.changedBy(node) && !pattern.empty())
                replacements.push_back({operand, pattern});
        }
        const Symptom symptom{.removal = hasDoubleData ? Removal::SingleData : Removal::SinglePrecision};
        if (!replacements.empty())
            suspects.push_back(suspectWith(symptom, node, static_cast<double>(kernel.countOf(node)), replacements));
    }
    return suspects;
}

} // namespace gapline
