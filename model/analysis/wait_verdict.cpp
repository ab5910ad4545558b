// A wait orders the commands that it covers before all that its thread does afterwards. It can go if, until the next
// wait that stays, nothing relies on that order: not the host, not another queue, and nothing that the trace lacks.

#include "model/analysis/wait_verdict.h"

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
    bool drains = true; ///< A blocking write can return before the commands ahead of it have run.
};

class Judge {
public:
    explicit Judge(const Evidence& evidence) : m_evidence(evidence), m_trace(evidence.trace), m_reliance(evidence) {}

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
                verdict.reason = judge(*cover, later.kept || cover->drains ? later.kept : later.keptWrite);
                if (cover->drains)
                    later.wait = verdict.call;
                if (verdict.isRequired())
                    (cover->drains ? later.kept : later.keptWrite) = &*cover;
            }
            if (verdict.isRequired() || cover->queue == kNoIndex)
                verdict.next = kNoIndex;
            verdicts.push_back(verdict);
        }
    }

private:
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
        if (queue == kNoIndex || call.isOpen || call.error != 0)
            return settled(WaitReason::UnknownWork);
        if (m_trace.queues[queue].outOfOrder)
            return settled(WaitReason::OutOfOrderQueue);
        const std::span<const Index> all = dependencies.commandsOf(queue);
        const size_t end = last == kNoIndex
                               ? dependencies.commandsBefore(queue, call.startNs).size()
                               : static_cast<size_t>(std::upper_bound(all.begin(), all.end(), last) - all.begin());
        return {{.call = index}, queue, 0, end, !call.hasCommand || !m_trace.commands[last].does(effect::ReadsHost)};
    }

    WaitReason judge(Cover& cover, const Cover* kept) const
    {
        WaitVerdict& verdict = cover.verdict;
        const Call& call = m_trace.calls[verdict.call];
        const std::span<const Index> covered =
            m_evidence.dependencies.commandsOf(cover.queue).subspan(cover.first, cover.end - cover.first);
        // A write that is waited for at once is a blocking write by another name.
        verdict.isForWrite = !covered.empty() && m_trace.commands[covered.back()].does(effect::ReadsHost) &&
                             !m_trace.commands[covered.back()].does(effect::Opaque);
        const bool isBlockingWrite = verdict.isForWrite && m_trace.commands[covered.back()].blocking.value_or(false);
        verdict.isForWrite &= call.hasCommand || !isBlockingWrite;
        if (const auto reason = m_reliance.hostRelianceOn(cover.queue, cover.first, cover.end, verdict.isForWrite))
            return *reason;
        if (call.hasCommand && !verdict.isForWrite)
            return WaitReason::OwnResult;
        if (verdict.next == kNoIndex)
            return WaitReason::LastOfThread;
        if (!kept || kept->end < cover.end)
            return WaitReason::NoLaterWait;

        const TimeRange unguarded{call.endNs, m_trace.calls[kept->verdict.call].endNs};
        const Reliance::Followers followers = m_reliance.followersOf(cover.queue, covered, unguarded);
        if (followers.opensGate)
            return WaitReason::OpensUserEvent;
        if (followers.sharesMemory)
            return WaitReason::SharesMemory;
        if (followers.freesPointer)
            return WaitReason::FreesPointer;
        const std::optional<WaitReason> condition = m_reliance.conditionFor(cover.queue, cover.first, cover.end);
        if (verdict.isForWrite)
            return followers.usesOtherQueue || condition ? WaitReason::WriteSourceAndUnknown : WaitReason::WriteSource;
        if (condition)
            return *condition;
        if (!m_trace.pauses.empty() && m_trace.pauses.front().startNs < unguarded.endNs)
            return WaitReason::Paused;
        if (followers.usesOtherQueue)
            return WaitReason::OtherQueueFollows;
        if (followers.readsEvent)
            return WaitReason::EventIsRead;
        return WaitReason::InOrderQueue;
    }

    const Evidence& m_evidence;
    const Trace& m_trace;
    Reliance m_reliance;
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

WaitVerdict judgeWait(const Evidence& evidence, Index call)
{
    std::vector<WaitVerdict> verdicts;
    Judge(evidence).judgeThread(evidence.trace.calls[call].thread, verdicts);
    const auto found =
        std::find_if(verdicts.begin(), verdicts.end(), [&](const WaitVerdict& v) { return v.call == call; });
    return found != verdicts.end() ? *found : WaitVerdict{.call = call};
}

} // namespace gapline
