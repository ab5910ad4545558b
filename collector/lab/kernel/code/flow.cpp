#include "collector/lab/kernel/code/flow.h"

#include <algorithm>

namespace gapline {

LoopFacts factsOfLoop(const KernelCode& code, NodeId loop)
{
    LoopFacts facts{.hasOtherExit = code.reaches(loop, "barrier") || code.reaches(loop, "fence")};
    for (const NodeId node : code.nodesIn(loop)) {
        const CodeNode& at = code[node];
        const bool takesAddress = at.kind == CodeNode::Kind::Unary && at.text == "&";
        if (const NodeId object = takesAddress ? at.children[0] : code.changedBy(node); object != kNoNode) {
            facts.writesGlobal |= code.typeOf(object).space != Space::Private;
            if (code.typeOf(object).space == Space::Private)
                facts.changed.merge(code.homesOfObject(object));
        }
        if (at.kind == CodeNode::Kind::Variable)
            facts.changed.insert(node);
        facts.hasOtherExit |= at.kind == CodeNode::Kind::Return ||
                              (at.kind == CodeNode::Kind::Jump && code.textOf(node).find("goto") != std::string::npos);
    }
    return facts;
}

bool isFixedIn(const KernelCode& code, NodeId expression, const LoopFacts& loop)
{
    return !loop.hasOtherExit && std::ranges::all_of(code.nodesIn(expression), [&](NodeId node) {
        const CodeNode& at = code[node];
        if (at.kind == CodeNode::Kind::Call)
            return code.isBuiltInCall(node) && at.text.starts_with("get_");
        if (at.kind == CodeNode::Kind::Load)
            return code.typeOf(at.children[0]).space == Space::Private;
        return code.changedBy(node) == kNoNode &&
               (at.kind != CodeNode::Kind::Name || !loop.changed.contains(at.declared));
    });
}

std::optional<LoopStart> startOf(const KernelCode& code, NodeId loop)
{
    if (code[loop].kind != CodeNode::Kind::For || code[code[loop].children[0]].children.size() != 1)
        return std::nullopt;
    const NodeId setting = code[code[loop].children[0]].children[0];
    const CodeNode& at = code[setting];
    if (at.kind == CodeNode::Kind::Variable && !at.children.empty())
        return LoopStart{setting, at.children[0]};
    if (at.kind != CodeNode::Kind::Assignment || at.text != "=" || code[at.children[0]].declared == kNoNode)
        return std::nullopt;
    return LoopStart{code[at.children[0]].declared, at.children[1]};
}

NodeId boundOf(const KernelCode& code, NodeId loop)
{
    if (code[loop].kind != CodeNode::Kind::For)
        return kNoNode;
    const CodeNode& condition = code[code[loop].children[1]];
    const bool compares = condition.kind == CodeNode::Kind::Binary && condition.text.find_first_of("<>!") == 0;
    return compares && code.typeOf(condition.children[1]).kind == CodeType::Kind::Integer ? condition.children[1]
                                                                                          : kNoNode;
}

bool stridesByLaunch(const KernelCode& code, NodeId loop)
{
    return std::ranges::any_of(code.nodesIn(loop), [&](NodeId node) {
        const auto isSizeOfLaunch = [&](NodeId source) {
            return code.calls(source, "get_global_size") || code.calls(source, "get_num_groups");
        };
        const NodeId changed = code.changedBy(node);
        if (changed == kNoNode || code[node].text != "+=" || code[changed].kind != CodeNode::Kind::Name ||
            code.loopAround(node) != loop)
            return false;
        const NodeId condition = code[loop].children[code[loop].kind == CodeNode::Kind::While ? 0 : 1];
        return sourcesOf(code, condition).contains(code[changed].declared) &&
               std::ranges::any_of(sourcesOf(code, code[node].children[1]), isSizeOfLaunch);
    });
}

NodeId divisorOf(const KernelCode& code, NodeId node)
{
    const CodeNode& at = code[node];
    const bool hasOperator = at.kind == CodeNode::Kind::Binary || at.kind == CodeNode::Kind::Assignment;
    return hasOperator && at.text.find_first_of("/%") == 0 ? at.children[1] : kNoNode;
}

std::set<NodeId> sourcesOf(const KernelCode& code, NodeId node)
{
    std::set<NodeId> found;
    for (std::vector<NodeId> waiting{node}; !waiting.empty();) {
        const std::vector<NodeId> within = code.nodesIn(waiting.back());
        waiting.pop_back();
        for (const NodeId each : within) {
            found.insert(each);
            const bool isNewVariable =
                code[each].kind == CodeNode::Kind::Name && found.insert(code[each].declared).second;
            if (isNewVariable)
                std::ranges::copy(code.valuesOf(code[each].declared), std::back_inserter(waiting));
        }
    }
    found.erase(kNoNode);
    return found;
}

std::set<NodeId> sourcesOfConditions(const KernelCode& code)
{
    std::set<NodeId> found;
    for (const NodeId node : code.nodes()) {
        const NodeId parent = code.parentOf(node);
        if (parent == kNoNode || code[node].isStatement())
            continue;
        const CodeNode& around = code[parent];
        if (around.isLoop() || around.kind == CodeNode::Kind::If || around.kind == CodeNode::Kind::Switch)
            found.merge(sourcesOf(code, node));
    }
    return found;
}

bool hasCounterAmong(const KernelCode& code, NodeId loop, const std::set<NodeId>& variables)
{
    return code[loop].kind == CodeNode::Kind::For &&
           std::ranges::any_of(code.nodesIn(code[loop].children[2]), [&](NodeId node) {
               const NodeId counter = code.changedBy(node);
               return counter != kNoNode && variables.contains(code[counter].declared);
           });
}

std::set<NodeId> loopsIndexing(const KernelCode& code, const Access& access)
{
    std::set<NodeId> sources = sourcesOf(code, access.target);
    std::set<NodeId> loops;
    for (NodeId loop = code.loopAround(access.node); loop != kNoNode; loop = code.loopAround(loop)) {
        if (!hasCounterAmong(code, loop, sources))
            continue;
        loops.insert(loop);
        sources.merge(sourcesOf(code, code[loop].children[1]));
    }
    return loops;
}

} // namespace gapline
