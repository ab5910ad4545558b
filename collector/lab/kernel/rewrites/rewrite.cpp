#include "collector/lab/kernel/rewrites/rewrite.h"

#include "collector/lab/kernel/code/traits.h"
#include "model/base/build_options.h"
#include "model/base/strings.h"
#include "model/base/text.h"

#include <cstring>
#include <fmt/ranges.h>

namespace gapline {

Rewritable::Rewritable(const KernelCode& itsCode, const CapturedLaunch& itsLaunch, bool hasNvidiaOptions)
    : code(itsCode), launch(itsLaunch), isForNvidia(hasNvidiaOptions), text(code), accesses(accessesOf(code))
{
}

const RunFacts& Rewritable::factsOfAllLaunches() const
{
    if (!launch.facts)
        throw Error("the capture does not cover all of the run's launches");
    if (launch.otherLaunches > 0)
        throw Error("the run also launched another build of {}, of which nothing is known", launch.kernel);
    return *launch.facts;
}

bool Rewritable::hasOffset() const
{
    return std::ranges::any_of(launch.origin, [](uint64_t side) { return side != 0; });
}

std::optional<std::string> Rewritable::fixedValueOf(NodeId parameter) const
{
    const std::optional<size_t> number = code.argumentNumberOf(parameter);
    if (!number || !launch.facts || std::ranges::count(launch.facts->varying, *number) > 0)
        return std::nullopt;
    const CodeType& type = code.typeOf(parameter);
    const std::optional<ElementType>& element = code.tree().elementTypes[*number];
    const std::string& bytes = launch.arguments[*number].value;
    if (type.kind != CodeType::Kind::Integer || type.lanes != 1 || !element || bytes.size() != type.bytes)
        return std::nullopt;
    uint64_t value = 0;
    std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
    if (element->members[0].kind == NumberKind::Unsigned)
        return fmt::format("{}{}", value, value > INT32_MAX ? "u" : "");
    const size_t unusedBits = 64 - 8 * bytes.size();
    return std::to_string(static_cast<int64_t>(value << unusedBits) >> unusedBits);
}

bool Rewritable::mayOtherBuildUse(const std::function<bool(std::string_view)>& isSuchWord) const
{
    std::string unread;
    for (const NodeId function : code.tree().functions)
        unread += text.unreadWithin(text.spanOf(function));
    // A macro may hide the word. That is too little to refuse for, unless the run is known to have another build.
    if (launch.otherLaunches > 0 && !unread.empty())
        return true;
    for (auto start = unread.begin(); start != unread.end();) {
        const auto end = std::find_if_not(start, unread.end(), isWordCharacter);
        if (start != end && isSuchWord({start, end}))
            return true;
        start = std::find_if(end, unread.end(), isWordCharacter);
    }
    return false;
}

std::string Rewritable::freshName(const std::string& wanted) const
{
    return freshNameIn(code, launch, wanted);
}

std::vector<NodeId> Rewritable::parameters() const
{
    const std::vector<NodeId>& children = code[code.kernel()].children;
    return {children.begin(), children.end() - 1};
}

Rewrites findRewrites(RewriteKind kind, const Rewritable& kernel)
{
    constexpr std::array kFinders{findOptions,  findFastMath,       findSinglePrecision, findCheapMath,
                                  findPadLocal, findContiguousLoop, findUnroll,          findSumInRegister,
                                  findRestrict, findSwapDimensions, findCoarsen,         findConstants};
    if (kernel.launch.arguments.size() != kernel.parameters().size())
        throw Error("its source has {}, and the launch had {}",
                    formatCount(std::ssize(kernel.parameters()), "parameter"),
                    formatCount(std::ssize(kernel.launch.arguments), "argument"));
    const bool editsSource = kind != RewriteKind::Options && kind != RewriteKind::FastMath;
    if (editsSource && kernel.text.ownFunctions().empty())
        throw Error("another kernel calls this one");
    Rewrites forms = kFinders.at(static_cast<size_t>(kind))(kernel);
    const bool restsOnSource = editsSource && kind != RewriteKind::Unroll && kind != RewriteKind::Constants;
    const auto isConditional = [](std::string_view word) { return word == "endif"; };
    for (Rewrite& form : forms)
        form.needsSameMacros = restsOnSource && kernel.mayOtherBuildUse(isConditional);
    return forms;
}

std::vector<NodeId> callsForShape(const Rewritable& kernel, int dimensions)
{
    const KernelCode& code = kernel.code;
    if (const std::string how = howItObservesGroups(code); !how.empty())
        throw Error("{}", how);
    const auto showsShape = [](std::string_view word) {
        constexpr std::array kPrefixes{"get_global_", "get_local_", "get_group_",        "get_num_", "get_sub_group_",
                                       "work_group_", "sub_group_", "async_work_group_", "barrier"};
        return std::ranges::any_of(kPrefixes, [&](const char* prefix) { return word.starts_with(prefix); });
    };
    if (kernel.mayOtherBuildUse(showsShape))
        throw Error("code that this build leaves out may depend on the shape of the launch");
    std::vector<NodeId> calls;
    for (const NodeId node : code.nodes()) {
        const CodeNode& call = code[node];
        if (!code.isBuiltInCall(node) || !call.text.starts_with("get_global_"))
            continue;
        if (call.children.empty())
            throw Error("it uses {}", call.text);
        const std::optional<double> dimension = code[call.children[0]].value;
        if (!dimension)
            throw Error("it gives {} a dimension that is no constant", call.text);
        if (*dimension >= dimensions)
            continue;
        if (!kernel.text.isEditable(kernel.text.spanOf(node)))
            throw Error("it calls {} inside a macro, or in a function that other kernels use", call.text);
        calls.push_back(node);
    }
    return calls;
}

std::string changedOptions(const std::string& options, const std::vector<std::string>& dropped,
                           const std::string& added)
{
    std::vector<std::string_view> kept = splitBuildOptions(options);
    std::erase_if(kept, [&](std::string_view option) { return std::ranges::count(dropped, option) > 0; });
    if (!added.empty())
        kept.push_back(added);
    return fmt::format("{}", fmt::join(kept, " "));
}

} // namespace gapline
