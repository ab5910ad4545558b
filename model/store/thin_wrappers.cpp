#include "model/store/thin_wrappers.h"

#include <map>
#include <set>
#include <tuple>

namespace gapline {
namespace {

constexpr size_t kLeastWrapperCallers = 3;

using LineKey = std::tuple<std::string_view, int64_t, uint64_t>;
using FunctionKey = std::pair<std::string_view, std::string_view>;

struct FunctionUse {
    std::set<LineKey> lines;
    std::set<LineKey> callers;

    bool isThinWrapper() const { return lines.size() == 1 && callers.size() >= kLeastWrapperCallers; }
};

LineKey lineKeyOf(const SiteFrame& frame)
{
    return {frame.place.file, frame.line, frame.place.file.empty() ? frame.offset : 0};
}

FunctionKey functionKeyOf(const SiteFrame& frame)
{
    return {frame.place.module, frame.place.function};
}

/// Null unless it is the user's code too.
const SiteFrame* ownCallerOf(const SitedStack& stack, size_t at)
{
    if (at + 1 >= stack.frames.size() || stack.frames[at].place.function.empty())
        return nullptr;
    const SiteFrame& caller = stack.frames[at + 1];
    return caller.isUsers ? &caller : nullptr;
}

} // namespace

void moveSitesPastThinWrappers(std::span<SitedStack> stacks)
{
    std::map<FunctionKey, FunctionUse> uses;
    for (const SitedStack& stack : stacks) {
        for (size_t at = stack.site; at < stack.frames.size(); ++at) {
            const SiteFrame& frame = stack.frames[at];
            FunctionUse& use = uses[functionKeyOf(frame)];
            use.lines.insert(lineKeyOf(frame));
            // Whoever names a library wants its lines, however many places of the program call them.
            if (const SiteFrame* caller = ownCallerOf(stack, at); caller && (caller->isNamed || !frame.isNamed))
                use.callers.insert(lineKeyOf(*caller));
        }
    }
    for (SitedStack& stack : stacks) {
        while (ownCallerOf(stack, stack.site) && uses[functionKeyOf(stack.frames[stack.site])].isThinWrapper())
            ++stack.site;
    }
}

} // namespace gapline
