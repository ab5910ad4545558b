#include "collector/lab/kernel/lines/operations.h"

#include "model/base/strings.h"

namespace gapline {
namespace {

bool isMathFunction(std::string_view name)
{
    static const std::set<std::string_view> kNames{
        "acos",  "acosh",  "acospi", "asin",  "asinh", "asinpi", "atan", "atan2", "atanh", "atanpi",    "atan2pi",
        "cbrt",  "cos",    "cosh",   "cospi", "erf",   "erfc",   "exp",  "exp2",  "exp10", "expm1",     "fmod",
        "hypot", "lgamma", "log",    "log2",  "log10", "log1p",  "pow",  "pown",  "powr",  "remainder", "rootn",
        "rsqrt", "sin",    "sincos", "sinh",  "sinpi", "sqrt",   "tan",  "tanh",  "tanpi", "tgamma"};
    return kNames.contains(name);
}

bool isArithmeticOperator(const CodeNode& node)
{
    static const std::set<std::string_view> kOperators{"+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^"};
    std::string_view symbol = node.text;
    if (node.kind == CodeNode::Kind::Unary)
        return symbol == "++" || symbol == "--" || symbol == "~";
    if (node.kind == CodeNode::Kind::Assignment)
        dropSuffix(symbol, "=");
    else if (node.kind != CodeNode::Kind::Binary)
        return false;
    return kOperators.contains(symbol);
}

/// For arguments with so many lanes.
int64_t operationsOfCall(std::string_view name, int64_t lanes)
{
    if (name.starts_with("fast_"))
        name = after(name, "fast_");
    const std::map<std::string_view, int64_t> counts{{"fma", 2 * lanes},
                                                     {"mad", 2 * lanes},
                                                     {"mad24", 2 * lanes},
                                                     {"mad_hi", 2 * lanes},
                                                     {"mul24", lanes},
                                                     {"mul_hi", lanes},
                                                     {"rotate", lanes},
                                                     {"native_divide", lanes},
                                                     {"native_recip", lanes},
                                                     {"mix", 3 * lanes},
                                                     {"cross", 9},
                                                     {"dot", 2 * lanes - 1},
                                                     {"length", 2 * lanes - 1},
                                                     {"distance", 3 * lanes - 1},
                                                     {"normalize", 3 * lanes - 1}};
    const auto found = counts.find(name);
    return found != counts.end() ? found->second : 0;
}

void addOperations(const CodeType& type, int64_t count, LineWork& work)
{
    if (type.kind != CodeType::Kind::Float)
        work.integerOperations += count;
    else if (type.isDouble())
        work.doubleOperations += count;
    else if (type.laneBytes == sizeof(float))
        work.floatOperations += count;
    else
        work.halfOperations += count;
}

} // namespace

bool isMathCall(const KernelCode& code, NodeId node)
{
    return code.isBuiltInCall(node) && isMathFunction(code[node].text);
}

LineWork operationsOf(const KernelCode& code, NodeId node)
{
    LineWork work;
    const CodeNode& at = code[node];
    if (isArithmeticOperator(at))
        addOperations(code.typeOf(node), code.typeOf(node).lanes, work);
    if (!code.isBuiltInCall(node) || at.children.empty())
        return work;
    const CodeType& operand = code.typeOf(at.children[0]);
    addOperations(operand, operationsOfCall(at.text, operand.lanes), work);
    const bool isQuickForm = at.text.starts_with("native_") || at.text.starts_with("half_");
    if (isMathFunction(isQuickForm ? after(at.text, "_") : at.text))
        work.mathCalls = operand.lanes;
    return work;
}

} // namespace gapline
