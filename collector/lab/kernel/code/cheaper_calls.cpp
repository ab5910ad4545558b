#include "collector/lab/kernel/code/cheaper_calls.h"

#include "collector/lab/kernel/code/variant_writer.h"

#include <cmath>
#include <fmt/ranges.h>

namespace gapline {
namespace {

constexpr double kMostMultipliedPower = 16;

} // namespace

std::string multipliedOut(const KernelCode& code, NodeId call)
{
    const CodeNode& at = code[call];
    if (!at.text.starts_with("pow") || code.hasSideEffects(at.children[0]))
        return {};
    const double exponent = code[code.withoutConversions(at.children[1])].value.value_or(0);
    const NodeId base = at.children[0];
    if (exponent == 0 || std::fmod(exponent, 0.5) != 0 || std::abs(exponent) > kMostMultipliedPower ||
        code.typeOf(code.withoutConversions(base)).kind != CodeType::Kind::Float)
        return {};
    const CodeNode& plain = code[code.withoutConversions(base)];
    const bool bindsTightly = plain.kind == CodeNode::Kind::Call || plain.kind == CodeNode::Kind::Load;
    std::vector factors(static_cast<size_t>(std::abs(exponent)),
                        bindsTightly ? textFor(base) : "(" + textFor(base) + ")");
    if (exponent != std::trunc(exponent))
        factors.push_back("sqrt(" + textFor(base) + ")");
    const std::string product = factors.size() == 1 ? factors[0] : fmt::format("({})", fmt::join(factors, " * "));
    return exponent > 0 ? product : "(1 / " + product + ")";
}

bool hasNativeForm(const KernelCode& code, NodeId call)
{
    static const std::set<std::string> kNames{"cos",   "exp",  "exp2",  "exp10", "log",  "log2",
                                              "log10", "powr", "rsqrt", "sin",   "sqrt", "tan"};
    return kNames.contains(code[call].text) && code.typeOf(call).laneBytes == sizeof(float);
}

} // namespace gapline
