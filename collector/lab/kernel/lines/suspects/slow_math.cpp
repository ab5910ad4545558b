#include "collector/lab/kernel/lines/suspects/suspect.h"

#include "collector/lab/kernel/code/cheaper_calls.h"
#include "collector/lab/kernel/lines/operations.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

/// A harmless number that still depends on the arguments, so that the compiler keeps what computes them.
std::string cheapStandIn(const KernelCode& code, NodeId call)
{
    const std::string& type = code.typeOf(call).name;
    std::vector<std::string> arguments;
    for (const NodeId argument : code[call].children) {
        if (code.typeOf(argument).kind == CodeType::Kind::Float)
            arguments.push_back("(" + textFor(argument) + ")");
    }
    return fmt::format("(({0})0.75f + ({0})1e-9f * ({1}))", type, fmt::join(arguments, " + "));
}

/// Whether all sampled work-items go through the same values, as far as each gets.
bool isSameForAllItems(const CountedKernel& kernel, NodeId node)
{
    const auto samples = kernel.counts.values.find(node);
    if (samples == kernel.counts.values.end() || kernel.code[kernel.code.parentOf(node)].children.size() > 1)
        return false;
    // Input that happens to be the same everywhere proves nothing.
    if (comesFromMemory(kernel, node))
        return false;
    std::vector<uint64_t> sequence;
    int laneCount = 0;
    for (const std::vector<LaneSample>& subGroup : samples->second) {
        size_t position = 0;
        for (size_t i = 0; i < subGroup.size(); ++i, ++position) {
            if (i == 0 || subGroup[i].lane != subGroup[i - 1].lane) {
                position = 0;
                ++laneCount;
            }
            if (position == sequence.size())
                sequence.push_back(subGroup[i].value);
            if (sequence[position] != subGroup[i].value)
                return false;
        }
    }
    return laneCount > 1;
}

} // namespace

Suspects findSlowMath(const CountedKernel& kernel)
{
    const KernelCode& code = kernel.code;
    Suspects suspects;
    for (const NodeId call : code.nodes()) {
        if (!isMathCall(code, call) || kernel.countOf(call) == 0 || code[call].range.isEmpty())
            continue;
        const std::string& name = code[call].text;
        const auto count = static_cast<double>(kernel.countOf(call));
        const auto add = [&](Removal removal, const std::string& pattern) -> Suspect& {
            return suspects.emplace_back(
                suspectWith({.removal = removal, .subject = name, .figure = count}, call, count, {{call, pattern}}));
        };
        if (name == "sincos") {
            const std::vector<NodeId>& arguments = code[call].children;
            if (!code.typeOf(call).isDouble() && !code.hasSideEffects(arguments[0]))
                add(Removal::NativeCall, fmt::format("(*({1}) = native_cos({0}), native_sin({0}))",
                                                     textFor(arguments[0]), textFor(arguments[1])));
            continue;
        }
        if (const std::string product = multipliedOut(code, call); !product.empty()) {
            add(Removal::MultiplyOut, product);
            continue;
        }
        const bool isUniform = isSameForAllItems(kernel, code[call].children[0]);
        Suspect& cheap = add(isUniform ? Removal::LookUpCall : Removal::CheapCall, cheapStandIn(code, call));
        cheap.replacements.clear();
        if (isUniform)
            cheap.replacements = {{call, code.loopAround(call) != kNoNode ? "table[iteration]" : "computed_on_host"}};
        if (hasNativeForm(code, call))
            add(Removal::NativeCall, "native_" + textFor(call));
    }
    return suspects;
}

} // namespace gapline
