#include "collector/lab/kernel/rewrites/aliasing.h"

#include "model/base/strings.h"
#include "model/base/text.h"

#include <fmt/ranges.h>
#include <functional>

namespace gapline {
namespace {

bool pointsToSharedMemory(const KernelCode& code, NodeId node)
{
    const CodeType& type = code.typeOf(node);
    const Space space = code.innerOf(type).space;
    return type.kind == CodeType::Kind::Pointer && (space == Space::Global || space == Space::Generic);
}

bool mayPointToArgument(const KernelCode& code, NodeId node)
{
    const CodeType& type = code.typeOf(node);
    const bool isToConstant = type.kind == CodeType::Kind::Pointer && code.innerOf(type).space == Space::Constant;
    return isToConstant || pointsToSharedMemory(code, node);
}

/// Throws Error if the kernel can reach memory in a way that its list of accesses does not show.
void refuseHiddenAccesses(const Rewritable& kernel)
{
    const KernelCode& code = kernel.code;
    std::set<NodeId> known;
    for (const Access& access : kernel.accesses)
        known.insert(access.node);
    for (const NodeId node : code.nodes()) {
        const CodeNode& at = code[node];
        const auto isPointer = std::bind_front(pointsToSharedMemory, std::cref(code));
        if (at.kind == CodeNode::Kind::Unary && at.text == "&" && mayPointToArgument(code, at.children[0]))
            throw Error("it takes the address of a pointer");
        // Its value may come from another kernel, whatever this one assigns to it.
        if (at.kind == CodeNode::Kind::Name && code.typeOf(node).space == Space::Global && isPointer(node))
            throw Error("it uses a pointer that is declared at program scope");
        if (at.kind == CodeNode::Kind::Assembly &&
            (std::ranges::any_of(at.children, isPointer) || contains(at.text, "memory")))
            throw Error("it uses memory in asm");
        const bool isCall = code.isBuiltInCall(node) || (at.kind == CodeNode::Kind::Other && !at.text.empty());
        if (!isCall || known.contains(node) || at.text == "prefetch")
            continue;
        for (const NodeId argument : at.children) {
            const auto isArgument = [&](NodeId home) { return home == kNoNode || code.argumentNumberOf(home); };
            if (isPointer(argument) && std::ranges::any_of(code.homesOfPointee(argument), isArgument))
                throw Error("it gives a pointer to {}", at.text);
        }
    }
}

bool synchronises(const KernelCode& code, NodeId node)
{
    const CodeNode& at = code[node];
    const auto isInName = [&](const char* part) { return contains(at.text, part); };
    if (code.isBuiltInCall(node) && at.text.starts_with("get_"))
        return false;
    if (code.isBuiltInCall(node) || at.kind == CodeNode::Kind::Other)
        return std::ranges::any_of(std::array{"barrier", "fence", "atom", "group", "sync"}, isInName);
    return at.kind == CodeNode::Kind::Assembly || code.typeOf(node).isVolatile;
}

} // namespace

Aliasing::Aliasing(const Rewritable& kernel) : m_code(kernel.code), m_facts(kernel.factsOfAllLaunches())
{
    refuseHiddenAccesses(kernel);
    for (const Access& access : kernel.accesses) {
        if (access.space == Space::Private || access.space == Space::Local)
            continue;
        if (access.homes.empty() || access.homes.contains(kNoNode))
            throw Error("it uses a pointer that does not plainly come from an argument");
        for (const NodeId home : access.homes) {
            const std::optional<size_t> number = m_code.argumentNumberOf(home);
            if (!number || kernel.launch.arguments[*number].kind == CapturedArgument::Kind::Local)
                continue;
            m_accessed.insert(home);
            if (access.writes)
                m_written.insert(home);
        }
    }
    m_isSynchronised = std::ranges::any_of(m_code.nodes(), std::bind_front(synchronises, std::cref(m_code)));
}

std::pair<uint32_t, uint32_t> Aliasing::numbersOf(NodeId first, NodeId second) const
{
    const auto one = static_cast<uint32_t>(m_code.argumentNumberOf(first).value());
    const auto other = static_cast<uint32_t>(m_code.argumentNumberOf(second).value());
    return {std::min(one, other), std::max(one, other)};
}

bool Aliasing::overlapped(NodeId first, NodeId second) const
{
    const auto [low, high] = numbersOf(first, second);
    return std::ranges::count(m_facts.overlaps, RunFacts::Overlap{low, high}) > 0;
}

std::string Aliasing::describeOverlap(NodeId first, NodeId second) const
{
    return fmt::format("{} and {} overlapped in a launch", m_code[first].text, m_code[second].text);
}

void Aliasing::keepApart(NodeId first, NodeId second, Rewrite& rewrite) const
{
    if (std::ranges::count(rewrite.apart, numbersOf(first, second)) == 0)
        rewrite.apart.push_back(numbersOf(first, second));
}

std::string Aliasing::describeApart(Rewrite& rewrite) const
{
    if (rewrite.apart.empty())
        return {};
    const std::vector<NodeId>& parameters = m_code[m_code.kernel()].children;
    std::map<NodeId, std::vector<std::string>> rivalsOfWritten;
    for (const auto& [first, second] : std::set(rewrite.apart.begin(), rewrite.apart.end())) {
        const bool isFirstWritten = isWritten(parameters[first]);
        const NodeId rival = parameters[isFirstWritten ? second : first];
        rivalsOfWritten[parameters[isFirstWritten ? first : second]].push_back(m_code[rival].text);
    }
    if (rewrite.apart.size() == 1) {
        const auto& [written, rivals] = *rivalsOfWritten.begin();
        rewrite.condition = fmt::format("{} and {} never overlap", m_code[written].text, rivals[0]);
        return fmt::format("no launch had {} and {} overlap", m_code[written].text, rivals[0]);
    }
    std::vector<std::string> conditions;
    std::vector<std::string> facts;
    for (const auto& [written, rivals] : rivalsOfWritten) {
        conditions.push_back(fmt::format("{} never overlaps {}", m_code[written].text, formatList(rivals, "or")));
        facts.push_back(fmt::format("{} never overlapped {}", m_code[written].text, formatList(rivals, "or")));
    }
    rewrite.condition = fmt::format("{}", fmt::join(conditions, ", and "));
    return fmt::format("{}", fmt::join(facts, ", and "));
}

bool isAddressTaken(const KernelCode& code, NodeId variable)
{
    return std::ranges::any_of(code.nodes(), [&](NodeId node) {
        const CodeNode& at = code[node];
        return at.kind == CodeNode::Kind::Unary && at.text == "&" &&
               code.typeOf(at.children[0]).space == Space::Private &&
               code.homesOfObject(at.children[0]).contains(variable);
    });
}

} // namespace gapline
