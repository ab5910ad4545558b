// `pad-local`: each row of a local array gets one more element, so that a column is spread over the banks.

#include "collector/lab/kernel/code/flow.h"
#include "collector/lab/kernel/rewrites/rewrite.h"
#include "model/base/strings.h"
#include "model/base/text.h"

namespace gapline {
namespace {

/// The tokens between an array's last brackets. Nothing unless those are its rows', which may be in a typedef.
std::optional<TokenSpan> lengthOfRow(const Rewritable& kernel, NodeId array)
{
    const KernelCode& code = kernel.code;
    const UserText& text = kernel.text;
    TokenSpan length;
    size_t at = text.tokenOf(array) + 1;
    for (const CodeType* type = &code.typeOf(array); type->kind == CodeType::Kind::Array; type = &code.innerOf(*type)) {
        if (text.spellingOf(at) != "[")
            return std::nullopt;
        length.first = ++at;
        for (int depth = 1; depth > 0; ++at) {
            const std::string_view word = text.spellingOf(at);
            if (word.empty())
                return std::nullopt;
            if (word == "[")
                ++depth;
            else if (word == "]")
                --depth;
        }
        length.last = at - 2;
    }
    return length;
}

/// Whether this use of an array reads or writes one element, and makes no pointer into it.
bool usesOneElement(const KernelCode& code, NodeId name)
{
    using Kind = CodeNode::Kind;
    NodeId object = name;
    for (NodeId parent = code.parentOf(object); code[parent].children[0] == object; parent = code.parentOf(object)) {
        const Kind kind = code[parent].kind;
        if (kind != Kind::Subscript && kind != Kind::Member && kind != Kind::Component)
            break;
        object = parent;
    }
    const NodeId user = code.parentOf(object);
    return code.typeOf(object).kind != CodeType::Kind::Array &&
           (code[user].kind == Kind::Load || code.changedBy(user) == object);
}

/// An index that runs past its row finds another element after padding. The check of the output shows that for the
/// captured launch, which then speaks for the others unless the index depends on what changes between them.
bool mayDifferInOtherLaunches(const Rewritable& kernel, NodeId index)
{
    const KernelCode& code = kernel.code;
    const CodeNode& top = code[code.withoutConversions(index)];
    if (top.kind == CodeNode::Kind::Binary && (top.text == "&" || top.text == "%") && code[top.children[1]].value)
        return false;
    std::set<NodeId> sources = sourcesOf(code, index);
    for (NodeId loop = code.loopAround(index); loop != kNoNode; loop = code.loopAround(loop)) {
        if (hasCounterAmong(code, loop, sources))
            sources.merge(sourcesOf(code, code[loop].children[1]));
    }
    return std::ranges::any_of(sources, [&](NodeId source) {
        if (code.isBuiltInCall(source) && code[source].text.starts_with("get_"))
            return !code[source].text.starts_with("get_local_") || !kernel.factsOfAllLaunches().hasOneGroupSize;
        const bool isInLocalMemory =
            code[source].kind == CodeNode::Kind::Variable && code.typeOf(source).space == Space::Local;
        return isInLocalMemory || (code.argumentNumberOf(source) && !kernel.fixedValueOf(source));
    });
}

bool mayLeaveItsRow(const Rewritable& kernel, NodeId array)
{
    const KernelCode& code = kernel.code;
    return std::ranges::any_of(code.nodes(), [&](NodeId node) {
        const bool isElement =
            code[node].kind == CodeNode::Kind::Subscript && code.typeOf(node).kind != CodeType::Kind::Array;
        return isElement && code.homesOfObject(node).contains(array) &&
               mayDifferInOtherLaunches(kernel, code[node].children[1]);
    });
}

std::optional<TextEdit> paddingOf(const Rewritable& kernel, NodeId array)
{
    const KernelCode& code = kernel.code;
    const UserText& text = kernel.text;
    const auto seesLayout = [&](NodeId node) {
        return code[node].kind == CodeNode::Kind::Name && code[node].declared == array && !usesOneElement(code, node);
    };
    const std::optional<TokenSpan> length = lengthOfRow(kernel, array);
    if (!length || !text.isEditable(*length) || !text.isWritten(length->last + 1))
        return std::nullopt;
    if (!text.isOnlyNamedInTree(array) || std::ranges::any_of(code.nodes(), seesLayout) ||
        kernel.mayOtherBuildUse([&](std::string_view word) { return word == code[array].text; }))
        return std::nullopt;
    if (mayLeaveItsRow(kernel, array))
        return std::nullopt;
    bool bindsTightly = true;
    for (size_t at = length->first; at <= length->last; ++at)
        bindsTightly &= text.spellingOf(at).find_first_of("<>=&|^?") == std::string_view::npos;
    const std::string written = text.textOf(*length);
    return text.replace(*length, bindsTightly ? written + " + 1" : "(" + written + ") + 1");
}

} // namespace

Rewrites findPadLocal(const Rewritable& kernel)
{
    Rewrite padded;
    std::vector<std::string> names;
    for (const NodeId node : kernel.code.nodesIn(kernel.code.kernel())) {
        const uint64_t length = elementsOfLocalRow(kernel.code, node);
        if (length == 0 || length % 2 != 0)
            continue;
        if (std::optional<TextEdit> edit = paddingOf(kernel, node)) {
            padded.edits.push_back(std::move(*edit));
            names.push_back(kernel.code[node].text);
        }
    }
    if (names.empty())
        return {};
    padded.summary = fmt::format("the rows of {} are one element longer", formatList(names));
    padded.condition = "no index runs past the end of its row";
    return {padded};
}

} // namespace gapline
