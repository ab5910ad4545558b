// `unroll`: short loops in full, so that private arrays can stay in registers; long ones in part, so that the loads of
// several iterations are in flight together.

#include "collector/lab/kernel/code/flow.h"
#include "collector/lab/kernel/rewrites/rewrite.h"
#include "model/base/strings.h"
#include "model/base/text.h"

namespace gapline {
namespace {

constexpr double kMostTripsInFull = 128;

/// What follows "#pragma unroll" to unroll it in full. Nothing if it may be too long for that.
std::optional<std::string> countInFull(const Rewritable& kernel, NodeId loop)
{
    const KernelCode& code = kernel.code;
    const NodeId bound = boundOf(code, loop);
    if (bound == kNoNode)
        return std::nullopt;
    std::optional<double> start;
    for (const NodeId node : code.nodesIn(code[loop].children[0])) {
        const bool isSet = code[node].kind == CodeNode::Kind::Variable || code[node].kind == CodeNode::Kind::Assignment;
        if (isSet && !start && !code[node].children.empty())
            start = code[code[node].children.back()].value;
    }
    std::optional<double> end = code[bound].value;
    if (!end)
        end = parseInteger(kernel.fixedValueOf(code.variableRead(bound)).value_or(""));
    if (!start || !end || std::abs(*end - *start) > kMostTripsInFull || std::abs(*end - *start) < 2)
        return std::nullopt;
    // Without a count, a compiler warns of a loop whose length it does not know.
    return code[bound].value ? "" : fmt::format(" {}", std::abs(*end - *start));
}

bool isInnermost(const KernelCode& code, NodeId loop)
{
    return std::ranges::count_if(code.nodesIn(loop), [&](NodeId node) { return code[node].isLoop(); }) == 1;
}

/// Nothing if the loop has this pragma already, or can get none.
std::optional<TextEdit> pragmaFor(const Rewritable& kernel, NodeId loop, const std::string& count)
{
    const KernelCode& code = kernel.code;
    const UserText& text = kernel.text;
    const size_t keyword = text.tokenOf(loop);
    const std::string pragma = "#pragma unroll" + count;
    const std::string_view present = trimmed(code.textIn({code[loop].range.begin, code[loop].at}));
    if (!text.isWritten(keyword) || !text.isOutsideMacros(keyword) || present == pragma)
        return std::nullopt;
    const std::string lineBreak = "\n" + text.indentOf(keyword);
    if (present.empty())
        return text.insertBefore(keyword, (text.startsLine(keyword) ? "" : lineBreak) + pragma + lineBreak);

    const std::optional<uint32_t> begin = text.pragmasBefore(keyword);
    if (!begin || !present.starts_with("#pragma") || contains(present, "\n"))
        return std::nullopt;
    const std::string unread = text.unreadIn(keyword, {*begin, text.gapBefore(keyword).end});
    const std::string_view written = trimmed(unread);
    if (!contains(written, "unroll") || contains(written, "\n"))
        return std::nullopt;
    return text.replaceIn(keyword, {*begin, static_cast<uint32_t>(*begin + written.size())}, pragma);
}

} // namespace

Rewrites findUnroll(const Rewritable& kernel)
{
    const KernelCode& code = kernel.code;
    std::set<NodeId> indexing;
    for (const Access& access : kernel.accesses) {
        if (access.space == Space::Private)
            indexing.merge(loopsIndexing(code, access));
    }
    Rewrite inFull;
    std::vector<TextEdit> forArrays;
    std::vector<NodeId> longLoops;
    for (const NodeId node : kernel.text.ownNodes()) {
        if (!code[node].isLoop() || (!indexing.contains(node) && !isInnermost(code, node)))
            continue;
        const std::optional<std::string> count = countInFull(kernel, node);
        if (!count && isInnermost(code, node))
            longLoops.push_back(node);
        const std::optional<TextEdit> edit = count ? pragmaFor(kernel, node, *count) : std::nullopt;
        if (edit)
            inFull.edits.push_back(*edit);
        if (edit && indexing.contains(node))
            forArrays.push_back(*edit);
    }
    Rewrites forms;
    inFull.summary = formatCount(std::ssize(inFull.edits), "short loop") + " in full";
    if (!inFull.edits.empty())
        forms.push_back(inFull);
    for (const int times : {8, 32}) {
        Rewrite inPart{.form = times};
        for (const NodeId loop : longLoops) {
            if (std::optional<TextEdit> edit = pragmaFor(kernel, loop, fmt::format(" {}", times)))
                inPart.edits.push_back(std::move(*edit));
        }
        if (inPart.edits.empty())
            continue;
        inPart.summary = fmt::format("{} by {}", formatCount(std::ssize(inPart.edits), "inner loop"), times);
        if (!forArrays.empty())
            inPart.summary += fmt::format(", and {} in full", formatCount(std::ssize(forArrays), "short loop"));
        inPart.edits.insert(inPart.edits.end(), forArrays.begin(), forArrays.end());
        forms.push_back(std::move(inPart));
    }
    return forms;
}

} // namespace gapline
