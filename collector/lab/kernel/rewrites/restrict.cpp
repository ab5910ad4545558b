// `restrict`: the compiler learns that buffers do not overlap, and so can keep values in registers and reorder loads.

#include "collector/lab/kernel/rewrites/aliasing.h"
#include "model/base/strings.h"

namespace gapline {
namespace {

/// Nothing if it has the word already, or is declared by a macro.
std::optional<TextEdit> restrictFor(const UserText& text, NodeId parameter)
{
    const auto [first, name] = text.spanOfParameter(parameter);
    for (size_t at = first; at < name; ++at) {
        if (contains(text.spellingOf(at), "restrict"))
            return std::nullopt;
    }
    if (text.spellingOf(name + 1) == "[") {
        const bool isEmpty = text.spellingOf(name + 2) == "]" && text.isWritten(name + 1);
        return isEmpty ? std::optional(text.insertAfter(name + 1, "restrict")) : std::nullopt;
    }
    if (!text.isWritten(name) || !text.isOutsideMacros(name))
        return std::nullopt;
    return text.insertBefore(name, "restrict ");
}

bool isGivenAnotherPointer(const KernelCode& code, NodeId parameter)
{
    return std::ranges::any_of(code.valuesOf(parameter), [&](NodeId value) {
        return code.typeOf(value).isPointerOrArray() && code.homesOfPointee(value) != std::set{parameter};
    });
}

} // namespace

Rewrites findRestrict(const Rewritable& kernel)
{
    const KernelCode& code = kernel.code;
    const Aliasing aliasing(kernel);
    Rewrite rewrite;
    std::string obstacle;
    for (const NodeId parameter : aliasing.accessed()) {
        const CodeType& type = code.typeOf(parameter);
        if (type.kind != CodeType::Kind::Pointer || code.innerOf(type).space != Space::Global)
            continue;
        // C99 6.7.3.1 leaves it undefined to give one restricted parameter the value of another.
        if (isGivenAnotherPointer(code, parameter))
            continue;
        // A compiler may move the accesses through such a pointer across a barrier.
        if (aliasing.isSynchronised() && aliasing.isWritten(parameter))
            continue;
        std::vector<NodeId> rivals(aliasing.accessed().begin(), aliasing.accessed().end());
        std::erase_if(rivals, [&](NodeId other) {
            return other == parameter || (!aliasing.isWritten(parameter) && !aliasing.isWritten(other));
        });
        const auto overlapped = [&](NodeId other) { return aliasing.overlapped(parameter, other); };
        if (const auto other = std::ranges::find_if(rivals, overlapped); other != rivals.end()) {
            obstacle = aliasing.describeOverlap(*other, parameter);
            continue;
        }
        const std::optional<TextEdit> edit = restrictFor(kernel.text, parameter);
        if (!edit || rivals.empty())
            continue;
        rewrite.edits.push_back(*edit);
        for (const NodeId other : rivals)
            aliasing.keepApart(parameter, other, rewrite);
    }
    if (rewrite.edits.empty() && !obstacle.empty())
        throw Error("{}", obstacle);
    if (rewrite.edits.empty())
        return {};
    rewrite.summary = aliasing.describeApart(rewrite);
    return {rewrite};
}

} // namespace gapline
