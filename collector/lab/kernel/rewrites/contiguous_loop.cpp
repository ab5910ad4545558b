// `contiguous-loop`: a loop that steps by the size of the launch suits a GPU. A CPU runs one work-item after another,
// and is far faster if each goes through one stretch of the indexes.

#include "collector/lab/kernel/code/flow.h"
#include "collector/lab/kernel/code/strided_loop.h"
#include "collector/lab/kernel/rewrites/aliasing.h"
#include "model/base/strings.h"

namespace gapline {
namespace {

/// The one loop of a kernel that otherwise only declares variables.
NodeId soleLoopOf(const KernelCode& code)
{
    NodeId loop = kNoNode;
    for (const NodeId statement : code[code[code.kernel()].children.back()].children) {
        const CodeNode::Kind kind = code[statement].kind;
        if (kind == CodeNode::Kind::For && loop == kNoNode)
            loop = statement;
        else if (kind != CodeNode::Kind::Missing && (kind != CodeNode::Kind::Declaration || loop != kNoNode))
            return kNoNode;
    }
    return loop;
}

/// Where the object lies that an expression changes, or those that a call gets pointers to.
std::set<NodeId> homesOpenTo(const KernelCode& code, NodeId node)
{
    if (const NodeId object = code.changedBy(node); object != kNoNode)
        return code.homesOfObject(object);
    std::set<NodeId> homes;
    for (const NodeId argument : code[node].children) {
        if (code[node].kind == CodeNode::Kind::Call && code.typeOf(argument).isPointerOrArray())
            homes.merge(code.homesOfPointee(argument));
    }
    return homes;
}

/// Throws Error unless an iteration does the same in whichever work-item it runs, and after whichever other.
void refuseCarriedState(const KernelCode& code, NodeId loop, const StridedLoop& strided)
{
    const NodeId body = code[loop].children.back();
    const LoopFacts facts = factsOfLoop(code, body);
    const auto isDeclaredOutside = [&](NodeId variable) {
        return variable == kNoNode || !code[body].range.holds({code[variable].at, code[variable].at});
    };
    const auto leavesEarly = [&](NodeId node) {
        return code[node].kind == CodeNode::Kind::Jump && code.loopAround(node) == loop &&
               contains(code.textOf(node), "break");
    };
    // The loop's facts show neither what a function changes, nor what a generic pointer does.
    const auto mayChangeThroughPointer = [&](NodeId node) {
        return std::ranges::any_of(homesOpenTo(code, node), [&](NodeId home) {
            if (home == kNoNode || code.typeOf(home).kind == CodeType::Kind::Pointer)
                return false;
            return code.typeOf(home).space == Space::Private && isDeclaredOutside(home);
        });
    };
    if (facts.hasOtherExit || std::ranges::any_of(facts.changed, isDeclaredOutside) ||
        std::ranges::any_of(code.nodesIn(body), mayChangeThroughPointer) ||
        std::ranges::any_of(code.nodesIn(body), leavesEarly) ||
        !isFixedIn(code, strided.bound, factsOfLoop(code, loop)))
        throw Error("an iteration of its loop depends on those before it");

    std::set<NodeId> seen{strided.counter, kNoNode};
    for (std::vector<NodeId> waiting{body, strided.bound}; !waiting.empty();) {
        const std::vector<NodeId> within = code.nodesIn(waiting.back());
        waiting.pop_back();
        for (const NodeId node : within) {
            if (code.isBuiltInCall(node) && code[node].text.ends_with("_id"))
                throw Error("its loop uses {}", code[node].text);
            if (seen.insert(code[node].declared).second)
                waiting.push_back(code[node].declared);
        }
    }
}

/// Each iteration must have to itself what it writes. Throws Error.
void proveSeparateElements(const Rewritable& kernel, NodeId loop, NodeId counter, Rewrite& rewrite)
{
    const KernelCode& code = kernel.code;
    const Aliasing aliasing(kernel);
    const LoopFacts facts = factsOfLoop(code, loop);
    std::map<NodeId, NodeId> pointersOfArguments;
    for (const Access& access : kernel.accesses) {
        if (access.space == Space::Private && code[loop].range.holds(code[access.node].range))
            continue;
        if (aliasing.isSynchronised() || access.space == Space::Local)
            throw Error("its work-items work together");
        if (std::ranges::none_of(access.homes, [&](NodeId home) { return aliasing.isWritten(home); }))
            continue;
        const CodeNode& element = code[access.target];
        const bool isIndexed = access.form == Access::Form::Object && element.kind == CodeNode::Kind::Subscript &&
                               code.variableRead(element.children[1]) == counter;
        const NodeId pointer = isIndexed ? code.variableRead(element.children[0]) : kNoNode;
        if (pointer == kNoNode || facts.changed.contains(pointer) || !code[loop].range.holds(element.range) ||
            access.home() == kNoNode ||
            pointersOfArguments.try_emplace(access.home(), pointer).first->second != pointer)
            throw Error("it may write what another iteration of its loop uses");
    }
    for (const auto& [written, pointer] : pointersOfArguments) {
        for (const NodeId other : aliasing.accessed()) {
            if (other != written && aliasing.overlapped(written, other))
                throw Error("{}", aliasing.describeOverlap(written, other));
            if (other != written)
                aliasing.keepApart(written, other, rewrite);
        }
    }
    aliasing.describeApart(rewrite);
}

} // namespace

Rewrites findContiguousLoop(const Rewritable& kernel)
{
    const KernelCode& code = kernel.code;
    const UserText& text = kernel.text;
    const NodeId loop = soleLoopOf(code);
    const std::optional<StridedLoop> strided = loop != kNoNode ? stridedLoopAt(code, loop) : std::nullopt;
    if (!strided)
        return {};
    const size_t keyword = text.tokenOf(loop);
    const auto isEditable = [&](NodeId node) { return text.isEditable(text.spanOf(node)); };
    if (!std::ranges::all_of(std::array{strided->start, strided->bound, strided->advance, strided->step}, isEditable) ||
        !text.isOutsideMacros(keyword) || !trimmed(code.textIn({code[loop].range.begin, code[loop].at})).empty())
        throw Error("its loop has a pragma, or is in a macro");
    if (!text.unreadWithin(text.spanOf(loop)).empty())
        throw Error("its loop depends on the preprocessor");
    refuseCarriedState(code, loop, *strided);
    Rewrite rewrite{.summary = "each work-item goes through one stretch of the indexes, which suits only a CPU"};
    proveSeparateElements(kernel, loop, strided->counter, rewrite);
    if (strided->startsAtOffset) {
        if (!kernel.factsOfAllLaunches().hasOneOrigin || kernel.hasOffset())
            throw Error("a launch had an offset");
        rewrite.condition += fmt::format("{}no launch has an offset", rewrite.condition.empty() ? "" : ", and ");
    }

    const auto asLong = [&](NodeId node) {
        const TokenSpan span = text.spanOf(node);
        const bool bindsTightly = span.first == span.last || code.isBuiltInCall(code.withoutConversions(node));
        return bindsTightly ? "(long)" + text.textOf(span) : "(long)(" + text.textOf(span) + ")";
    };
    const std::string stretch = kernel.freshName("stretch");
    const std::string first = kernel.freshName("stretch_begin");
    const std::string end = kernel.freshName("stretch_end");
    const std::string lines =
        fmt::format("const long {0} = ({3} + {4} - 1) / {4};\n"
                    "const long {1} = {5} * {0};\n"
                    "const long {2} = min({1} + {0}, {3});\n",
                    stretch, first, end, asLong(strided->bound), asLong(strided->step), asLong(strided->start));
    rewrite.edits = {text.insertBefore(keyword, indented(lines, text.indentOf(keyword))),
                     text.replace(text.spanOf(strided->start), first), text.replace(text.spanOf(strided->bound), end),
                     text.replace(text.spanOf(strided->advance), "++" + code[strided->counter].text)};
    return {rewrite};
}

} // namespace gapline
