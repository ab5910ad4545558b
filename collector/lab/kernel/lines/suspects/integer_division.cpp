#include "collector/lab/kernel/lines/suspects/suspect.h"

#include "model/base/statistics.h"
#include "model/base/strings.h"

namespace gapline {
namespace {

/// Of the same type as the divisor, so that the division stays as wide.
std::string literalFor(const CodeType& type, int64_t value)
{
    const bool isUnsigned = type.name.starts_with('u') || type.name == "size_t";
    return fmt::format("{}{}{}", value, isUnsigned ? "U" : "", type.laneBytes == sizeof(int64_t) ? "L" : "");
}

int64_t typicalValueOf(const LaneSamples& samples)
{
    std::vector<int64_t> values;
    for (const std::vector<LaneSample>& subGroup : samples)
        std::ranges::transform(subGroup, std::back_inserter(values),
                               [](const LaneSample& sample) { return static_cast<int64_t>(sample.value); });
    return median(values);
}

} // namespace

NodeId variableDivisorOf(const KernelCode& code, NodeId node)
{
    const NodeId divisor = divisorOf(code, node);
    if (divisor == kNoNode || code.typeOf(node).kind != CodeType::Kind::Integer)
        return kNoNode;
    return code[divisor].kind == CodeNode::Kind::Constant ? kNoNode : divisor;
}

Suspects findIntegerDivisions(const CountedKernel& kernel)
{
    const KernelCode& code = kernel.code;
    Suspects suspects;
    for (const NodeId node : code.nodes()) {
        const NodeId divisor = variableDivisorOf(code, node);
        const auto samples = kernel.counts.values.find(divisor);
        if (samples == kernel.counts.values.end() || code.hasSideEffects(divisor))
            continue;
        const int64_t value = typicalValueOf(samples->second);
        if (value == 0)
            continue;
        const bool isSteady = steadyValueOf(kernel, divisor).has_value();
        const Symptom symptom{.removal = isSteady ? Removal::ConstantDivisor : Removal::OneDivisor,
                              .subject = code.writtenTextOf(divisor),
                              .figure = static_cast<double>(value),
                              .holdsInRun = isFixedInRun(kernel, divisor)};
        const CodeType& type = code.typeOf(divisor);
        Suspect& suspect =
            suspects.emplace_back(suspectWith(symptom, node, static_cast<double>(kernel.countOf(node) * type.laneBytes),
                                              {{divisor, literalFor(type, value)}}));
        if (!isSteady) {
            suspect.replacements.clear();
        } else if (!symptom.holdsInRun) {
            const std::string macro =
                "FIXED_" + (isIdentifier(symptom.subject) ? symptom.subject : std::to_string(divisor));
            suspect.replacements = {{divisor, macro}};
            suspect.before = {fmt::format("/* For this launch, build with -D{}={} */", macro, literalFor(type, value))};
        }
    }
    return suspects;
}

} // namespace gapline
