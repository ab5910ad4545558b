#include "model/compare/tally.h"

#include "model/analysis/policy.h"
#include "model/base/strings.h"
#include "model/compare/call_sites.h"
#include "model/compare/compiles.h"

namespace gapline {
namespace {

/// How the calls of a function are counted.
enum class Treatment : uint8_t { Plain, Query, Poll, MakesProgram, LeftOut };

Treatment treatmentOf(const Function& function)
{
    if (function.name == "clGetEventInfo")
        return Treatment::Poll;
    if (contains(function.name, "Program") && !contains(function.name, "Kernel"))
        return Treatment::MakesProgram;
    switch (function.role) {
    case CallRole::Query:
        return Treatment::Query;
    case CallRole::Flush:
    case CallRole::Retain:
    case CallRole::Release:
        return Treatment::LeftOut;
    default:
        return Treatment::Plain;
    }
}

bool isInGroupsOfOne(const Trace& trace, const Command& launch)
{
    if (launch.geometry == kNoIndex || countWorkItems(trace, launch) <= policy::kMostGroupItems)
        return false;
    const std::vector<int64_t>& group = trace.geometries[launch.geometry].groupSize;
    return !group.empty() && std::ranges::count(group, 1) == std::ssize(group);
}

class Counter {
public:
    Counter(const Trace& trace, const CountedLoops* loops) : m_trace(trace), m_loops(loops) {}

    Tallies count()
    {
        countCalls();
        for (const Command& command : m_trace.commands)
            countCommand(command);
        for (const Object& object : m_trace.objects)
            countObject(object);
        for (const Build* build : findLaterBuilds(m_trace))
            add(Counted::Builds, build->call);
        return std::move(m_tallies);
    }

private:
    /// What a thread has done since its last enqueue.
    struct Stretch {
        std::vector<Index> queries;
        bool hasPolled = false;
        bool makesProgram = false;
    };

    void addAt(int64_t ns, Counted::Kind kind, Index call, int64_t amount)
    {
        Tally& tally = m_tallies[kind];
        addTo(tally.inRun, amount);
        if (m_loops && !m_loops->holds(ns))
            return;
        addTo(tally.inLoops, amount);
        if (call != kNoIndex)
            addTo(tally.sources[{m_trace.calls[call].function, steadySiteOf(m_trace, m_trace.calls[call])}], amount);
    }

    void add(Counted::Kind kind, Index call, int64_t amount = 1)
    {
        addAt(m_trace.calls[call].startNs, kind, call, amount);
    }

    void countCalls()
    {
        std::vector<Treatment> treatments(m_trace.functions.size());
        std::ranges::transform(m_trace.functions, treatments.begin(), treatmentOf);
        std::vector<Stretch> stretches(m_trace.threads.size());
        for (Index i = 0; i < m_trace.calls.size(); ++i) {
            const Call& call = m_trace.calls[i];
            Stretch& stretch = stretches[call.thread];
            switch (treatments[call.function]) {
            case Treatment::Plain:
                countPlainCall(i, stretch);
                break;
            case Treatment::Query:
                if (call.error == 0)
                    stretch.queries.push_back(i);
                break;
            case Treatment::Poll:
                // However long it goes on, polling is one wait.
                if (!std::exchange(stretch.hasPolled, true)) {
                    add(Counted::Waits, i);
                    add(Counted::Calls, i);
                }
                break;
            case Treatment::MakesProgram:
                stretch.makesProgram = true;
                break;
            case Treatment::LeftOut:
                break;
            }
        }
    }

    void countPlainCall(Index index, Stretch& stretch)
    {
        const Call& call = m_trace.calls[index];
        const CallRole role = m_trace.roleOf(call);
        // A program may poll first, and wait only if the command is not over yet.
        if (role == CallRole::WaitForEvents && stretch.hasPolled)
            return;
        add(Counted::Calls, index);
        if (call.error != 0)
            add(Counted::Errors, index);
        else if (call.blocks)
            add(Counted::Waits, index);
        else if (role == CallRole::Create)
            add(Counted::Creations, index);
        if (role != CallRole::Enqueue)
            return;
        // Queries beside a poll may be a part of its loop, and those beside a build may be the work of a cache.
        if (!stretch.hasPolled && !stretch.makesProgram) {
            for (const Index query : stretch.queries)
                add(Counted::Calls, query);
        }
        stretch = {};
    }

    void countCommand(const Command& command)
    {
        const auto count = [&](Counted::Kind kind, int64_t amount = 1) {
            addAt(askedNs(m_trace, command), kind, command.call, std::max<int64_t>(amount, 0));
        };
        if (command.kind() == CommandKind::Kernel) {
            count(Counted::Launches);
            if (isInGroupsOfOne(m_trace, command))
                count(Counted::GroupsOfOne);
        } else if (command.does(effect::ReadsHost)) {
            count(Counted::Uploads);
            count(Counted::UploadedBytes, command.bytes);
        } else if (command.does(effect::WritesHost)) {
            count(Counted::Downloads);
            count(Counted::DownloadedBytes, command.bytes);
        } else {
            count(Counted::OtherCommands);
            if (!command.does(effect::Unmaps))
                count(Counted::OtherBytes, command.bytes);
        }
    }

    void countObject(const Object& object)
    {
        if (object.createdBy == kNoIndex || object.kind == ObjectKind::Program)
            return;
        // A run that was cut short has had no chance to release its objects.
        if (!object.isFreed && m_trace.isComplete && m_trace.pauses.empty())
            add(Counted::Leaks, object.createdBy);
        if (!object.isMemory() || m_trace.isView(object))
            return;
        const int64_t bytes = std::max<int64_t>(object.bytes, 0);
        add(Counted::AllocatedBytes, object.createdBy, bytes);
        if (object.kind != ObjectKind::Pointer && object.copiesHostMemory()) {
            add(Counted::Uploads, object.createdBy);
            add(Counted::UploadedBytes, object.createdBy, bytes);
        }
    }

    const Trace& m_trace;
    const CountedLoops* m_loops;
    Tallies m_tallies;
};

} // namespace

Tallies tallyRun(const Trace& trace, const CountedLoops* loops)
{
    return Counter(trace, loops).count();
}

} // namespace gapline
