#include "model/compare/call_sites.h"

#include "model/analysis/policy.h"
#include "model/findings/rule_context.h"

#include <deque>

namespace gapline {
namespace {

/// What two groups must share to be paired, beyond their function and their command.
enum Likeness : uint8_t { SameLine = 1, SameCount = 2, SameKernelBefore = 4, SameFrequency = 8 };

/// The surest first. Groups that are alike in one of these ways are paired in the order of their first calls.
constexpr auto kLikenesses =
    std::to_array<int>({SameLine | SameCount | SameKernelBefore, SameCount | SameKernelBefore,
                        SameLine | SameFrequency | SameKernelBefore, SameFrequency | SameKernelBefore,
                        SameLine | SameFrequency, SameFrequency, SameLine | SameKernelBefore, SameKernelBefore});

struct GroupKey {
    std::string function;
    std::string command;
    std::string line;
    std::string lastKernel;
    int64_t count = 0;

    auto operator<=>(const GroupKey&) const = default; // NOLINT(modernize-use-nullptr): the compiler's own 0.
};

/// Kernels that only one run has may have been renamed, so they all count as the same.
GroupKey keyOf(const CallSites::Group& group, const Trace& trace, const std::set<std::string>& otherCommands,
               int likeness)
{
    const auto sharedName = [&](const std::string& name) { return otherCommands.contains(name) ? name : "?"; };
    GroupKey key{group.function, sharedName(group.command)};
    if (likeness & SameLine)
        key.line = trace.sites[group.site].shortPlace;
    if (likeness & SameKernelBefore)
        key.lastKernel = sharedName(group.lastKernel);
    if (likeness & SameCount)
        key.count = group.count;
    if (likeness & SameFrequency)
        key.count = std::min(group.count, policy::kLeastRepeats) / policy::kLeastRepeats;
    return key;
}

std::set<std::string> commandsOf(const CallSites& sites)
{
    std::set<std::string> names{""};
    for (const CallSites::Group& group : sites.groups())
        names.insert(group.command);
    return names;
}

} // namespace

CallSites::CallSites(const Evidence& evidence)
    : m_evidence(evidence), m_isFlushed(evidence.trace.calls.size()), m_changesQueue(m_isFlushed), m_leaks(m_isFlushed)
{
    struct Latest {
        Index enqueue = kNoIndex;
        Index queue = kNoIndex;
        Index kernel = 0;
    };
    const Trace& trace = evidence.trace;
    std::vector<Latest> threads(trace.threads.size());
    std::map<std::tuple<Index, Index, Index>, Index> known;
    for (Index i = 0; i < trace.calls.size(); ++i) {
        const Call& call = trace.calls[i];
        const Command* command = call.hasCommand ? &trace.commands[call.command()] : nullptr;
        const Index name = command ? command->name : 0;
        const bool isQuery = trace.roleOf(call) == CallRole::Query;
        const Index site = steadySiteOf(trace, call);
        const auto [entry, isNew] = known.try_emplace({site, call.function, name}, static_cast<Index>(known.size()));
        if (isNew)
            m_groups.push_back(
                {.site = site, .function = trace.nameOf(call), .command = trace.names[name], .isQuery = isQuery});
        m_groupOfCall.push_back(entry->second);

        Latest& latest = threads[call.thread];
        ++m_groups[entry->second].count;
        m_groups[entry->second].lastKernel = trace.names[latest.kernel];
        const bool flushes = call.blocks || trace.roleOf(call) == CallRole::Flush;
        if (command) {
            m_changesQueue[i] = std::exchange(latest.queue, command->queue) != command->queue;
            latest.enqueue = i;
            if (command->kind() == CommandKind::Kernel)
                latest.kernel = name;
        }
        if (flushes && latest.enqueue != kNoIndex)
            m_isFlushed[latest.enqueue] = true;
    }
    for (const Object& object : trace.objects) {
        if (object.createdBy != kNoIndex && !object.isFreed)
            m_leaks[object.createdBy] = true;
    }
    for (Index i = 0; i < trace.calls.size(); ++i)
        m_groups[m_groupOfCall[i]].manners.insert(mannerOf({Item::Call, i}));
}

Index CallSites::callOf(const Item& item) const
{
    if (item.kind == Item::Command || item.kind == Item::Gap)
        return commandOf(m_evidence, item).call;
    return item.kind == Item::Call ? item.index : kNoIndex;
}

Index CallSites::groupOf(const Item& item) const
{
    const Index call = callOf(item);
    return call != kNoIndex ? m_groupOfCall[call] : kNoIndex;
}

CallSites::Manner CallSites::mannerOf(const Item& item) const
{
    const Trace& trace = m_evidence.trace;
    const Index index = callOf(item);
    const Call& call = trace.calls[index];
    Manner manner{.error = call.error,
                  .blocks = call.blocks,
                  .isFlushed = m_isFlushed[index],
                  .changesQueue = m_changesQueue[index],
                  .isReleased = !m_leaks[index]};
    if (!call.hasCommand)
        return manner;
    const Command& command = trace.commands[call.command()];
    manner.isPinned = m_evidence.isPinned(call.command());
    manner.isAligned = command.hostPointer % policy::kHostAlignment == 0;
    if (command.geometry != kNoIndex)
        manner.geometry = trace.geometries[command.geometry];
    return manner;
}

std::vector<Index> CallSites::match(const CallSites& other) const
{
    const std::set<std::string> ownCommands = commandsOf(*this);
    const std::set<std::string> otherCommands = commandsOf(other);
    std::vector<Index> partners(m_groups.size(), kNoIndex);
    std::vector<bool> isTaken(other.m_groups.size());
    for (const int likeness : kLikenesses) {
        std::map<GroupKey, std::deque<Index>> free;
        for (Index i = 0; i < other.m_groups.size(); ++i) {
            if (!isTaken[i])
                free[keyOf(other.m_groups[i], other.m_evidence.trace, ownCommands, likeness)].push_back(i);
        }
        for (Index i = 0; i < m_groups.size(); ++i) {
            std::deque<Index>& alike = free[keyOf(m_groups[i], m_evidence.trace, otherCommands, likeness)];
            if (partners[i] != kNoIndex || alike.empty())
                continue;
            partners[i] = alike.front();
            isTaken[alike.front()] = true;
            alike.pop_front();
        }
    }
    return partners;
}

} // namespace gapline
