// `constants`: the kernel tests its integer arguments, and has a branch that is compiled for their usual values.

#include "collector/lab/kernel/code/flow.h"
#include "collector/lab/kernel/rewrites/kernel_split.h"
#include "model/base/text.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

using Values = std::map<NodeId, std::string>;

/// What goes into the bounds of loops, into addresses and into divisors. A seed, for one, is better left out of a test.
std::set<NodeId> sourcesOfShape(const Rewritable& kernel)
{
    const KernelCode& code = kernel.code;
    std::set<NodeId> sources;
    for (const Access& access : kernel.accesses)
        sources.merge(sourcesOf(code, access.target));
    for (const NodeId node : code.nodes()) {
        if (const NodeId divisor = divisorOf(code, node); divisor != kNoNode)
            sources.merge(sourcesOf(code, divisor));
        const NodeId parent = code.parentOf(node);
        if (parent != kNoNode && code[parent].isLoop() && !code[node].isStatement())
            sources.merge(sourcesOf(code, node));
    }
    return sources;
}

/// "m and n were 2048 and k was 3".
std::string describeValues(const KernelCode& code, const Values& values)
{
    std::vector<std::pair<std::string, std::vector<std::string>>> namesOfValues;
    for (const auto& [parameter, value] : values) {
        auto same = std::ranges::find(namesOfValues, value, [](const auto& entry) { return entry.first; });
        if (same == namesOfValues.end())
            same = namesOfValues.insert(same, {value, {}});
        same->second.push_back(code[parameter].text);
    }
    std::vector<std::string> clauses;
    clauses.reserve(namesOfValues.size());
    for (const auto& [value, names] : namesOfValues)
        clauses.push_back(fmt::format("{} {} {}", formatList(names), names.size() > 1 ? "were" : "was", value));
    return formatList(clauses);
}

Rewrite specialisedFor(const Rewritable& kernel, const Values& values, int form)
{
    const KernelSplit split(kernel, "_body");
    const auto editsWith = [&](const char* relation) {
        std::vector<std::string> tests;
        for (const auto& [parameter, value] : values)
            tests.push_back(fmt::format("{} {} {}", kernel.code[parameter].text, relation, value));
        return split.edits(fmt::format("/* The compiler makes faster code for values that it knows. */\n"
                                       "if ({1})\n{0}{2}\nelse\n{0}{3}",
                                       kernel.text.indentStep(), fmt::join(tests, " && "), split.call(values),
                                       split.call()));
    };
    return {.form = form,
            .summary = describeValues(kernel.code, values) + " in every launch",
            .edits = editsWith("=="),
            .fallbackEdits = editsWith("- 1 ==")};
}

} // namespace

Rewrites findConstants(const Rewritable& kernel)
{
    const KernelCode& code = kernel.code;
    std::set<NodeId> named;
    for (const NodeId node : code.nodesIn(code.kernel()))
        named.insert(code[node].declared);
    const std::set<NodeId> shaping = sourcesOfShape(kernel);
    Values all;
    Values ofShape;
    std::vector<std::string> others;
    for (const NodeId parameter : kernel.parameters()) {
        const CodeType& type = code.typeOf(parameter);
        if (!named.contains(parameter) || type.kind != CodeType::Kind::Integer || type.lanes > 1)
            continue;
        const std::optional<std::string> value = kernel.fixedValueOf(parameter);
        if (!value)
            others.push_back(code[parameter].text);
        else
            all[parameter] = *value;
        if (value && shaping.contains(parameter))
            ofShape[parameter] = *value;
    }
    if (all.empty() && !others.empty()) {
        kernel.factsOfAllLaunches();
        throw Error("{} changed during the run", formatList(others));
    }
    // With its barrier in a branch, PoCL 3.1 runs what follows an early return for all work-items.
    const auto isReturn = [&](NodeId node) { return code[node].kind == CodeNode::Kind::Return; };
    if (!all.empty() && code.reaches(code.kernel(), "barrier") &&
        std::ranges::any_of(code.nodesIn(code.kernel()), isReturn))
        throw Error("it has a barrier and a return, which some drivers compile wrongly inside a branch");
    Rewrites forms;
    if (!ofShape.empty())
        forms.push_back(specialisedFor(kernel, ofShape, 0));
    if (all != ofShape)
        forms.push_back(specialisedFor(kernel, all, 1));
    return forms;
}

} // namespace gapline
