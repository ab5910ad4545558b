// A thread waits for one device before it gives unrelated work to another. The saving assumes that the devices do
// not slow each other down, as the parts of one CPU often do.

#include "model/findings/device_share.h"
#include "model/findings/host_ranges.h"
#include "model/findings/rule.h"
#include "model/findings/transfer_edits.h"

namespace gapline::rules::devices_take_turns {
namespace {

const Remedy kFeedAllFirst{
    ChangeKind::LocalEdit,
    "Enqueue and flush on all the devices, and only then wait for each.",
    Safety::safeIf(
        "no device's input or arguments come from another's results of the same round, each has its own host "
        "memory, and the program does not time the devices one by one"),
    {},
    R"(
  for (d = 0; d < count; ++d) {
    clEnqueueNDRangeKernel(q[d], ...);
+   clFlush(q[d]);
+ }
+ for (d = 0; d < count; ++d) {
    clEnqueueReadBuffer(q[d], ...);)",
    R"(
  for q, out, buf in devices:
      kernel(q, ...)
+     q.flush()
+ for q, out, buf in devices:
      cl.enqueue_copy(q, out, buf))"};

/// A thread's commands on one device, with none on another between them.
struct Turn {
    Index device = kNoIndex;
    std::vector<Index> commands;
    std::vector<Index> waits; ///< Those after its last kernel, up to the next turn.
    double deviceShare = 0;

    bool hasKernel() const { return deviceShare > 0; }
};

std::vector<Turn> turnsOf(const RuleContext& context, Index thread)
{
    const Trace& trace = context.trace;
    std::vector<Turn> turns;
    for (const Index i : context.evidence.threads.callsOf(thread)) {
        const Call& call = trace.calls[i];
        if (call.hasCommand && trace.commands[call.command()].isWork()) {
            const Command& command = trace.commands[call.command()];
            if (turns.empty() || turns.back().device != trace.deviceOf(command))
                turns.push_back({trace.deviceOf(command)});
            Turn& turn = turns.back();
            turn.commands.push_back(call.command());
            if (command.kind() == CommandKind::Kernel) {
                turn.waits.clear();
                turn.deviceShare = std::max(turn.deviceShare, deviceShareOf(trace, command));
            }
        }
        if (call.blocks && !turns.empty() && turns.back().hasKernel())
            turns.back().waits.push_back(i);
    }
    return turns;
}

/// A sub-device overlaps its parent, and may overlap the parts of any other partition.
bool areApart(const Device& a, const Device& b)
{
    return a.partition == b.partition || a.isCpu != b.isCpu;
}

/// The turns that could run side by side: one for each device.
class Round {
public:
    explicit Round(const RuleContext& context) : m_context(context), m_trace(context.trace), m_results(context.trace) {}

    void add(const Turn& turn)
    {
        m_devices.insert(turn.device);
        m_last = &turn;
        m_sharedCoresShare += sharesCores(turn) ? turn.deviceShare : 0;
        for (const Index i : turn.commands) {
            const Command& command = m_trace.commands[i];
            for (const Index memory : m_trace.memoryOf(command)) {
                if (command.kind() != CommandKind::Kernel || !m_trace.objects[memory].isReadOnly())
                    m_memory.insert(memory);
            }
            if (command.does(effect::WritesHost))
                m_results.add(command);
        }
    }

    bool hasRoomFor(const Turn& turn) const
    {
        if (!m_last || m_last->waits.empty() || !turn.hasKernel() || m_devices.contains(turn.device))
            return false;
        const auto isApart = [&](Index other) {
            return areApart(m_trace.devices[other], m_trace.devices[turn.device]);
        };
        if (!std::ranges::all_of(m_devices, isApart))
            return false;
        return !sharesCores(turn) || m_sharedCoresShare + turn.deviceShare <= 1;
    }

    bool isNeededBy(const Turn& turn) const
    {
        return std::ranges::any_of(turn.commands, [&](Index i) { return needsRound(m_trace.commands[i]); });
    }

    /// Whether the host had the time to make what the turn uploads from the results before it.
    bool mayFeed(const Turn& turn) const
    {
        return std::ranges::any_of(turn.commands, [&](Index i) {
            const Command& command = m_trace.commands[i];
            return command.does(effect::ReadsHost | effect::Unmaps) &&
                   couldHaveRewritten(m_context, m_last->waits.back(), command.call, command.bytes);
        });
    }

    const Turn& last() const { return *m_last; }

private:
    /// Whole CPU devices, of one driver or of several, run on the same cores.
    bool sharesCores(const Turn& turn) const
    {
        return m_trace.devices[turn.device].isCpu && m_trace.devices[turn.device].partition.empty();
    }

    bool needsRound(const Command& command) const
    {
        const std::vector<Index> memory = m_trace.memoryOf(command);
        if (memory.empty() || command.reachesUnnamed == true)
            return true;
        const auto isInUse = [&](Index buffer) { return m_memory.contains(buffer); };
        const bool uploadsResult = command.does(effect::ReadsHost) && m_results.overlaps(command);
        return uploadsResult || std::ranges::any_of(memory, isInUse);
    }

    const RuleContext& m_context;
    const Trace& m_trace;
    std::set<Index> m_devices;
    std::set<Index> m_memory;
    HostRanges m_results;
    double m_sharedCoresShare = 0;
    const Turn* m_last = nullptr;
};

/// The turns that need what the one before, on another device, has made.
int64_t countDependent(const RuleContext& context, const std::vector<Turn>& turns)
{
    int64_t count = 0;
    for (size_t i = 1; i < turns.size(); ++i) {
        Round before(context);
        before.add(turns[i - 1]);
        count += turns[i - 1].hasKernel() && before.isNeededBy(turns[i]);
    }
    return count;
}

struct Handovers : Pattern {
    std::set<Index> devices;
    int64_t fedCount = 0; ///< Those after which the host may have passed results on.
};

void addHandover(const RuleContext& context, const Round& round, const Turn& next, Handovers& handovers)
{
    const Trace& trace = context.trace;
    const Turn& turn = round.last();
    const Index longest = std::ranges::max(turn.waits, {}, [&](Index i) { return trace.calls[i].durationNs(); });
    const Call& wait = trace.calls[longest];
    // A device that was at work meanwhile has lost nothing.
    const int64_t idleNs = wait.durationNs() - context.evidence.devices[next.device].busyIn({wait.startNs, wait.endNs});
    if (!context.coversCall(longest) || !policy::isNearlyAll(idleNs, wait.durationNs()))
        return;
    handovers.add({Item::Call, longest}, idleNs);
    for (const Index call : turn.waits)
        handovers.edits.unblock(call);
    std::ranges::copy(turn.commands, std::back_inserter(handovers.hiddenCommands));
    handovers.devices.insert({turn.device, next.device});
    handovers.fedCount += round.mayFeed(next);
}

void describe(size_t deviceCount, bool mayFeed, FindingWriter& out)
{
    out.setTitle("{} devices take turns, and are not busy together", deviceCount);
    out.explain("The thread waits for one device in {} before it gives the next its work. That happens {}, and they "
                "share no buffer.",
                out.describeCall(out.worst()), out.times());
    if (mayFeed)
        out.explain("In between, the host has the time to make the next device's input from the results. The trace "
                    "cannot tell whether it does.");
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    Claims claims;
    for (Index thread = 0; thread < trace.threads.size() && trace.devices.size() > 1; ++thread) {
        Handovers handovers;
        std::optional<Round> round(context);
        const std::vector<Turn> turns = turnsOf(context, thread);
        for (const Turn& turn : turns) {
            if (round->hasRoomFor(turn) && !round->isNeededBy(turn))
                addHandover(context, *round, turn, handovers);
            else
                round.emplace(context);
            round->add(turn);
        }
        // The last stage of a pipeline could run beside the next round's first, but not by this fix.
        if (handovers.count == 0 || !policy::isLittle(countDependent(context, turns), handovers.count))
            continue;
        const bool mayFeed = policy::isSome(handovers.fedCount, handovers.count);
        const Index site = trace.calls[handovers.worst().item.index].site;
        Claim& claim =
            claims.add(handovers, site, kFeedAllFirst, std::bind_front(describe, handovers.devices.size(), mayFeed));
        // A program that runs once on each device mostly compares them.
        claim.isConclusive = !mayFeed && claim.count >= std::ssize(handovers.devices);
    }
    return claims;
}

} // namespace gapline::rules::devices_take_turns
