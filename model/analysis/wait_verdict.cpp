// A wait orders the commands that it covers before all that its thread does afterwards. It can go if, until the next
// wait that stays, nothing relies on that order: not the host, not another queue, and nothing that the trace lacks.

#include "model/analysis/wait_verdict.h"

#include "model/analysis/held_memory.h"
#include "model/analysis/policy.h"
#include "model/analysis/reliance.h"

#include <map>

namespace gapline {
namespace {

/// A wait, with the commands that no earlier wait of its thread has covered, as positions in their queue.
struct Cover {
    WaitVerdict verdict;
    Index queue = kNoIndex;
    size_t first = 0;
    size_t end = 0;
    bool drains = true;          ///< A blocking write can return before the commands ahead of it have run.
    const Cover* kept = nullptr; ///< The next wait that stays, and takes its place.
};

class Judge {
public:
    /// It judges the program as it would be without the commands of `removedCalls`, which is sorted.
    explicit Judge(const Evidence& evidence, std::span<const Index> removedCalls = {})
        : m_evidence(evidence), m_trace(evidence.trace), m_removedCalls(removedCalls),
          m_reliance(evidence, removedCalls), m_heldMemory(evidence)
    {
    }

    void judgeThread(Index thread, std::vector<WaitVerdict>& verdicts) const
    {
        std::vector<Cover> covers = coversOf(thread);
        struct Later {
            const Cover* kept = nullptr;
            const Cover* keptWrite = nullptr; ///< Once that is over, so are the writes before it.
            Index wait = kNoIndex;
        };
        std::map<Index, Later> laterOn;
        for (auto cover = covers.rbegin(); cover != covers.rend(); ++cover) {
            WaitVerdict& verdict = cover->verdict;
            if (cover->queue != kNoIndex) {
                Later& later = laterOn[cover->queue];
                verdict.nextWait = later.wait;
                cover->kept = later.kept || cover->drains ? later.kept : later.keptWrite;
                verdict.reason = judge(*cover);
                if (cover->drains)
                    later.wait = verdict.call;
                if (verdict.isRequired())
                    (cover->drains ? later.kept : later.keptWrite) = &*cover;
            }
            if (verdict.isRequired() || cover->queue == kNoIndex)
                verdict.next = kNoIndex;
        }
        addHeldMemory(covers);
        for (const Cover& cover : covers) {
            if (m_removedCalls.empty() || (isRemoved(cover.verdict.call) && coversOtherCommands(cover)))
                verdicts.push_back(cover.verdict);
        }
    }

private:
    bool isRemoved(Index call) const { return std::ranges::binary_search(m_removedCalls, call); }

    std::span<const Index> commandsOf(const Cover& cover) const
    {
        return m_evidence.dependencies.commandsOf(cover.queue).subspan(cover.first, cover.end - cover.first);
    }

    bool coversOtherCommands(const Cover& cover) const
    {
        return cover.queue != kNoIndex && std::ranges::any_of(commandsOf(cover), [&](Index command) {
                   return !isRemoved(m_trace.commands[command].call);
               });
    }

    /// The waits that give way to one later wait are all that keeps the host from running ahead until that one.
    void addHeldMemory(std::vector<Cover>& covers) const
    {
        std::map<const Cover*, std::vector<Cover*>> stretches;
        for (Cover& cover : covers) {
            const bool goes = m_removedCalls.empty() || isRemoved(cover.verdict.call);
            if (goes && cover.kept && !cover.verdict.isRequired())
                stretches[cover.kept].push_back(&cover);
        }
        for (const auto& [kept, stretch] : stretches) {
            const Cover& first = *stretch.front();
            const TimeRange unguarded{m_trace.calls[first.verdict.call].endNs,
                                      m_trace.calls[kept->verdict.call].startNs};
            const int64_t objectBytes = m_heldMemory.growthIn(first.queue, first.first, stretch.back()->end, unguarded);
            const int64_t uploadBytes = uploadedAfterTheFirst(stretch);
            // Where nothing else brakes the loop, even small objects add up in a longer run.
            const bool isOnlyBrake = policy::isMost(std::ssize(stretch), std::ssize(covers));
            const int64_t leastBytes = isOnlyBrake ? policy::kSmallBytes : policy::kLargeBytes;
            for (Cover* cover : stretch) {
                WaitVerdict& verdict = cover->verdict;
                int64_t bytes = objectBytes;
                if (verdict.isForWrite)
                    addTo(bytes, uploadBytes);
                if (bytes < leastBytes)
                    continue;
                verdict.conditions.reasons.add(WaitReason::HoldsMemory);
                verdict.conditions.heldBytes = bytes;
                verdict.reason = verdict.conditions.reasons.first();
            }
        }
    }

    /// A write that nothing waits for keeps its source, or the driver's copy of it, until it has run.
    int64_t uploadedAfterTheFirst(std::span<Cover* const> stretch) const
    {
        int64_t bytes = 0;
        bool isFirst = true;
        for (const Cover* cover : stretch) {
            if (cover->verdict.isForWrite && !std::exchange(isFirst, false))
                addTo(bytes, std::max<int64_t>(0, m_trace.commands[commandsOf(*cover).back()].bytes));
        }
        return bytes;
    }

    std::vector<Cover> coversOf(Index thread) const
    {
        std::vector<Cover> covers;
        std::map<Index, size_t> coveredOn;
        size_t withoutNext = 0;
        for (const Index i : m_evidence.threads.callsOf(thread)) {
            const Call& call = m_trace.calls[i];
            for (; call.hasCommand && withoutNext < covers.size(); ++withoutNext)
                covers[withoutNext].verdict.next = call.command();
            if (!call.blocks)
                continue;
            Cover& cover = covers.emplace_back(coverOf(i));
            if (cover.queue == kNoIndex)
                continue;
            size_t& covered = coveredOn[cover.queue];
            cover.first = std::min(covered, cover.end);
            covered = cover.drains ? std::max(covered, cover.end) : covered;
        }
        return covers;
    }

    /// With a reason and no queue, if the call alone settles it.
    Cover coverOf(Index index) const
    {
        const Dependencies& dependencies = m_evidence.dependencies;
        const Call& call = m_trace.calls[index];
        const auto settled = [&](WaitReason reason) { return Cover{{.call = index, .reason = reason}}; };
        if (m_trace.roleOf(call) == CallRole::Release)
            return settled(WaitReason::FreesMemory);
        Index last = call.command();
        for (const Wait& wait : call.hasCommand ? std::span<const Wait>() : m_trace.waitsOf(index)) {
            const Index command = m_trace.commandOfEvent(wait.event);
            if (command == kNoIndex)
                return settled(WaitReason::UnknownEvent);
            if (last != kNoIndex && m_trace.commands[last].queue != m_trace.commands[command].queue)
                return settled(WaitReason::GuardsOtherQueue);
            last = last == kNoIndex ? command : std::max(last, command);
        }
        const bool isFinish = m_trace.roleOf(call) == CallRole::Finish;
        if (last == kNoIndex && (!isFinish || dependencies.queueOf(call) == kNoIndex))
            last = dependencies.workOf(index).command;
        const Index queue = last != kNoIndex ? m_trace.commands[last].queue
                            : isFinish       ? dependencies.queueOf(call)
                                             : kNoIndex;
        if (queue == kNoIndex || call.isOpen || call.error != 0) {
            Cover unknown = settled(WaitReason::UnknownWork);
            unknown.verdict.conditions.reasons.add(WaitReason::UnknownWork);
            return unknown;
        }
        if (m_trace.queues[queue].outOfOrder)
            return settled(WaitReason::OutOfOrderQueue);
        const std::span<const Index> all = dependencies.commandsOf(queue);
        const size_t end = last == kNoIndex
                               ? dependencies.commandsBefore(queue, call.startNs).size()
                               : static_cast<size_t>(std::upper_bound(all.begin(), all.end(), last) - all.begin());
        return {{.call = index}, queue, 0, end, !call.hasCommand || !m_trace.commands[last].does(effect::ReadsHost)};
    }

    bool endsRequest(const WaitVerdict& verdict) const
    {
        const Call& call = m_trace.calls[verdict.call];
        const TimeRange untilNext{call.endNs, m_trace.calls[m_trace.commands[verdict.next].call].startNs};
        int64_t workingNs = 0;
        for (const TimeRange& part : m_evidence.service.workingPartsOf(call.thread, untilNext))
            workingNs += part.lengthNs();
        return workingNs < untilNext.lengthNs();
    }

    WaitReason judge(Cover& cover) const
    {
        const Cover* kept = cover.kept;
        WaitVerdict& verdict = cover.verdict;
        const Call& call = m_trace.calls[verdict.call];
        const std::span<const Index> covered = commandsOf(cover);
        // A write that is waited for at once is a blocking write by another name.
        verdict.isForWrite = !covered.empty() && m_trace.commands[covered.back()].does(effect::ReadsHost) &&
                             !m_trace.commands[covered.back()].does(effect::Opaque);
        const bool isBlockingWrite = verdict.isForWrite && m_trace.commands[covered.back()].blocking.value_or(false);
        verdict.isForWrite &= call.hasCommand || !isBlockingWrite;
        verdict.isForWrite &= !isRemoved(verdict.call);
        if (const auto reason = m_reliance.hostRelianceOn(cover.queue, cover.first, cover.end, verdict.isForWrite))
            return *reason;
        if (call.hasCommand && !verdict.isForWrite && !isRemoved(verdict.call))
            return WaitReason::OwnResult;
        if (verdict.next == kNoIndex)
            return WaitReason::LastOfThread;
        if (!kept || kept->end < cover.end)
            return WaitReason::NoLaterWait;
        if (endsRequest(verdict))
            return WaitReason::EndsRequest;

        const TimeRange unguarded{call.endNs, m_trace.calls[kept->verdict.call].endNs};
        const Reliance::Followers followers = m_reliance.followersOf(cover.queue, covered, unguarded);
        if (followers.opensGate)
            return WaitReason::OpensUserEvent;
        if (followers.sharesMemory)
            return WaitReason::SharesMemory;
        if (followers.freesPointer)
            return WaitReason::FreesPointer;
        if (followers.rebuildsProgram)
            return WaitReason::RebuildsProgram;

        WaitReasons& conditions = verdict.conditions.reasons;
        conditions = m_reliance.conditionsFor(cover.queue, cover.first, cover.end);
        if (verdict.isForWrite)
            conditions.add(WaitReason::WriteSource);
        if (!m_trace.pauses.empty() && m_trace.pauses.front().startNs < unguarded.endNs)
            conditions.add(WaitReason::Paused);
        if (followers.usesOtherQueue)
            conditions.add(WaitReason::OtherQueueFollows);
        if (followers.readsEvent)
            conditions.add(WaitReason::EventIsRead);
        return conditions.isEmpty() ? WaitReason::InOrderQueue : conditions.first();
    }

    const Evidence& m_evidence;
    const Trace& m_trace;
    std::span<const Index> m_removedCalls;
    Reliance m_reliance;
    HeldMemory m_heldMemory;
};

} // namespace

std::vector<WaitVerdict> judgeWaits(const Evidence& evidence, const Job& job)
{
    const Judge judge(evidence);
    std::vector<WaitVerdict> verdicts;
    for (Index thread = 0; thread < evidence.trace.threads.size(); ++thread) {
        job.throwIfStopped();
        judge.judgeThread(thread, verdicts);
    }
    std::sort(verdicts.begin(), verdicts.end(),
              [](const WaitVerdict& a, const WaitVerdict& b) { return a.call < b.call; });
    return verdicts;
}

std::vector<WaitVerdict> judgeLostWaits(const Evidence& evidence, std::span<const Index> removedCalls)
{
    std::vector<WaitVerdict> verdicts;
    if (removedCalls.empty())
        return verdicts;
    const Judge judge(evidence, removedCalls);
    for (Index thread = 0; thread < evidence.trace.threads.size(); ++thread)
        judge.judgeThread(thread, verdicts);
    return verdicts;
}

WaitVerdict judgeWait(const Evidence& evidence, Index call)
{
    std::vector<WaitVerdict> verdicts;
    Judge(evidence).judgeThread(evidence.trace.calls[call].thread, verdicts);
    const auto found =
        std::find_if(verdicts.begin(), verdicts.end(), [&](const WaitVerdict& v) { return v.call == call; });
    return found != verdicts.end() ? *found : WaitVerdict{.call = call};
}

} // namespace gapline
