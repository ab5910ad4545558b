#include "collector/lab/kernel/code/traits.h"

#include "collector/lab/kernel/code/accesses.h"
#include "model/base/strings.h"

namespace gapline {
namespace {

bool observesGroups(const std::string& function)
{
    // The standard's functions, then vendors' and the ways to reach a compiler's own.
    static constexpr std::array kPrefixes{"get_local_", "get_num_", "get_enqueued_", "barrier",  "to_local",
                                          "enqueue_",   "intel_",   "qcom_",         "arm_get_", "__"};
    // The standard's macros INFINITY and NAN stand for these.
    if (function.starts_with("__builtin_inf") || function.starts_with("__builtin_huge_val") ||
        function.starts_with("__builtin_nan"))
        return false;
    return contains(function, "group") ||
           std::ranges::any_of(kPrefixes, [&](const char* prefix) { return function.starts_with(prefix); });
}

/// An atomic with such a scope is atomic only among the items of one group. Empty for any other node.
std::string narrowScopeOf(const KernelCode& code, NodeId node)
{
    if (code[node].kind != CodeNode::Kind::Call || code[node].declared != kNoNode)
        return {};
    for (const NodeId argument : code[node].children) {
        std::string text = code.textOf(argument);
        const bool isWide = text == "memory_scope_device" || text.starts_with("memory_scope_all");
        if (contains(code.typeOf(argument).name, "memory_scope") && !isWide)
            return text.starts_with("memory_scope_") ? text : "a scope that may be its group's";
    }
    return {};
}

std::string groupUseAt(const KernelCode& code, NodeId node)
{
    const CodeNode& at = code[node];
    const CodeType& type = code.typeOf(node);
    const bool isCall = code.isBuiltInCall(node) || at.kind == CodeNode::Kind::Other;
    if (isCall && observesGroups(at.text))
        return at.text;
    if (at.kind == CodeNode::Kind::Assembly)
        return "asm";
    if (type.space == Space::Local || (type.isPointerOrArray() && code.innerOf(type).space == Space::Local))
        return "local memory";
    return narrowScopeOf(code, node);
}

} // namespace

std::string howItObservesGroups(const KernelCode& code)
{
    if (code.tree().requiresGroupSize)
        return "it uses reqd_work_group_size";
    for (const NodeId node : code.nodes()) {
        if (const std::string use = groupUseAt(code, node); !use.empty())
            return "it uses " + use;
    }
    return {};
}

std::string atomicFunctionOf(const KernelCode& code)
{
    for (const NodeId node : code.nodes()) {
        const CodeNode& at = code[node];
        const bool isCall = code.isBuiltInCall(node) || at.kind == CodeNode::Kind::Other;
        if (isCall && (contains(at.text, "atomic") || at.text.starts_with("atom_") || at.text.starts_with("__sync_")))
            return at.text;
        if (at.kind == CodeNode::Kind::Assembly && (contains(at.text, "atom.") || contains(at.text, "red.")))
            return "an atomic in asm";
    }
    return {};
}

bool mayUseMemoryInLoops(const KernelCode& code)
{
    const std::vector<NodeId> own = code.nodesIn(code.kernel());
    const std::set<NodeId> inKernel(own.begin(), own.end());
    const auto mayRepeat = [&](const Access& access) {
        return !inKernel.contains(access.node) || code.loopAround(access.node) != kNoNode;
    };
    const auto isTarget = [&](NodeId node) {
        return code[node].kind == CodeNode::Kind::Label && code[node].text != "case";
    };
    return std::ranges::any_of(accessesOf(code), mayRepeat) || std::ranges::any_of(own, isTarget);
}

std::string freshNameIn(const KernelCode& code, const CapturedLaunch& launch, const std::string& wanted)
{
    // The tree's text has the names that macros paste together, and its files lack the headers that only have macros.
    std::vector<std::string_view> texts{code.tree().text, launch.program.options};
    for (const SourceFile& file : code.tree().files)
        texts.emplace_back(file.text);
    for (const CapturedHeader& header : launch.headers)
        texts.emplace_back(header.text);
    std::string name = wanted;
    const auto hasName = [&](std::string_view each) { return contains(each, name); };
    for (int number = 2; std::ranges::any_of(texts, hasName); ++number)
        name = wanted + std::to_string(number);
    return name;
}

} // namespace gapline
