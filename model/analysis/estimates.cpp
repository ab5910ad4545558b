// Each untimed command is first played forward with the duration of its timed relatives. Then each moment by which it
// is known to have been over checks that. Work that would end too late is shortened, as far as the samples allow, and
// beyond that has no estimate. Where the moment came later than the work explains, the rest is untimed: no command is
// ever made longer.

#include "model/analysis/estimates.h"

#include "model/analysis/lateness.h"
#include "model/analysis/timed_samples.h"
#include "model/analysis/unproved_ends.h"
#include "model/base/statistics.h"

namespace gapline {
namespace {

/// How much timing alone can change a command's duration. Totals leave out corrections up to this.
constexpr int64_t kTimingBlurNs = 4000;
/// A command can be this much faster than the fastest sample, as when a GPU raises its clock.
constexpr double kLeastShareOfSample = 0.8;
/// A doubt below this share of a run is not worth a gap of its own.
constexpr double kLeastDoubtShare = 0.05;
constexpr int kMostSqueezes = 3;

class Estimator {
public:
    explicit Estimator(Trace& trace)
        : m_trace(trace), m_dependencies(trace), m_samples(trace, m_dependencies), m_plans(trace.commands.size()),
          m_lateness(trace.queues.size())
    {
    }

    void run(const Job& job)
    {
        plan(job);
        std::vector<Anchor> anchors = findAnchors();
        std::stable_sort(anchors.begin(), anchors.end(), [](const Anchor& a, const Anchor& b) { return a.ns < b.ns; });
        for (size_t i = 0; i < anchors.size(); ++i) {
            job.step("Estimating times", i, anchors.size());
            settle(anchors[i]);
        }
        for (Index device = 0; device < m_trace.devices.size(); ++device)
            m_trace.devices[device].profilingCosts = m_samples.costsOf(device);
        store();
        extendUnprovedEnds(m_trace, limitsNs());
    }

private:
    /// Markers, and commands of which nothing is known, take no time and pass on what they wait for.
    struct Plan {
        TimedSamples::Expected expected;
        int64_t plannedNs = 0; ///< Its duration, untimed.
        int64_t runNs = 0;     ///< The same after corrections.
        int64_t leastNs = 0;
        int64_t untimedNs = 0;    ///< After its run, and before `endNs`.
        int64_t freeNs = kNoTime; ///< It cannot start earlier, for its enqueue or a user event.
        int64_t startNs = kNoTime;
        int64_t endNs = kNoTime;
        int64_t limitNs = INT64_MAX;
        Index binding = kNoIndex; ///< The command that it starts after, unless its launch came later.
        Index firstNeed = 0;
        Index needCount = 0;
        bool isEstimated = false;
        bool isRefuted = false; ///< It was over sooner than any sample allows.
        bool isSettled = false;
    };

    /// A moment by which some commands were over: a wait's return, or the start of a timed command.
    struct Anchor {
        int64_t ns = 0;
        Index firstNeed = 0;
        Index needCount = 0;
        Index call = kNoIndex;
        Index command = kNoIndex;
    };

    std::span<const Index> needsOf(const auto& item) const
    {
        return std::span(m_needs).subspan(item.firstNeed, item.needCount);
    }

    /// Lists what the call's wait list names. Returns when the last of its user events was completed.
    int64_t addWaitList(Index call, Index before)
    {
        int64_t freeNs = kNoTime;
        for (const Wait& wait : m_trace.waitsOf(call)) {
            if (const Index other = m_trace.commandOfEvent(wait.event); other == kNoIndex)
                freeNs = std::max(freeNs, m_dependencies.completionOfEvent(wait.event).ns);
            else if (other < before)
                m_needs.push_back(other);
        }
        return freeNs;
    }

    void plan(const Job& job)
    {
        struct Unordered {
            Index barrier = kNoIndex;
            std::vector<Index> all; ///< Since the last marker for all, and with it.
        };
        std::vector<Unordered> queues(m_trace.queues.size());
        for (Index i = 0; i < m_plans.size(); ++i) {
            job.step("Estimating times", i, m_plans.size());
            const Command& command = m_trace.commands[i];
            Plan& plan = m_plans[i];
            plan.firstNeed = static_cast<Index>(m_needs.size());
            plan.freeNs = addWaitList(command.call, i);
            Index previous = m_dependencies.previousOf(i);
            if (Unordered& queue = queues[command.queue]; m_trace.queues[command.queue].outOfOrder) {
                previous = queue.barrier;
                if (command.kind() == CommandKind::Marker && m_trace.waitsOf(command.call).empty()) {
                    m_needs.insert(m_needs.end(), queue.all.begin(), queue.all.end());
                    queue.all.clear();
                }
                queue.all.push_back(i);
                queue.barrier = command.does(effect::Barrier) ? i : queue.barrier;
            }
            if (previous != kNoIndex)
                m_needs.push_back(previous);
            plan.needCount = static_cast<Index>(m_needs.size()) - plan.firstNeed;
            describe(i);
        }
    }

    void describe(Index index)
    {
        const Command& command = m_trace.commands[index];
        Plan& plan = m_plans[index];
        if (command.isTimedWork()) {
            plan.startNs = command.ns[Start];
            plan.endNs = command.ns[End];
            plan.isSettled = true;
            return;
        }
        const bool isUntimed = command.isWork() && command.state == CommandState::Untimed && command.call != kNoIndex;
        const std::optional<TimedSamples::Expected> expected = isUntimed ? m_samples.expect(index) : std::nullopt;
        plan.isEstimated = expected.has_value();
        if (!expected)
            return;
        plan.expected = *expected;
        const int64_t addedNs = std::clamp<int64_t>(-m_samples.habitsOf(command).chainNs, 0, expected->runNs / 2);
        plan.runNs = plan.plannedNs = expected->runNs - addedNs;
        plan.leastNs =
            std::clamp<int64_t>(scaled(expected->leastRunNs, kLeastShareOfSample) - kTimingBlurNs, 0, plan.runNs);
        if (expected->doubtNs > scaled(expected->runNs, kLeastDoubtShare))
            plan.untimedNs = expected->doubtNs;
        plan.expected.startNs += addedNs;
        plan.freeNs = std::max(plan.freeNs, expected->submitNs);
    }

    std::vector<Anchor> findAnchors()
    {
        std::vector<Anchor> anchors;
        for (Index i = 0; i < m_plans.size(); ++i) {
            if (const Plan& plan = m_plans[i]; plan.isSettled && plan.needCount > 0)
                anchors.push_back({plan.startNs, plan.firstNeed, plan.needCount, kNoIndex, i});
        }
        std::vector<size_t> finishedCounts(m_trace.queues.size());
        for (Index i = 0; i < m_trace.calls.size(); ++i) {
            const Call& call = m_trace.calls[i];
            if (!call.blocks || call.isOpen || call.error != 0)
                continue;
            const auto first = static_cast<Index>(m_needs.size());
            const Index queue = m_trace.roleOf(call) == CallRole::Finish ? m_dependencies.queueOf(call) : kNoIndex;
            if (call.hasCommand) {
                const Command& own = m_trace.commands[call.command()];
                if (!own.does(effect::ReadsHost) || !m_samples.habitsOf(own).defersWrites)
                    m_needs.push_back(call.command());
            } else if (queue != kNoIndex) {
                const std::span<const Index> all = m_dependencies.commandsBefore(queue, call.startNs);
                const size_t from = m_trace.queues[queue].outOfOrder ? finishedCounts[queue] : all.size() - 1;
                m_needs.insert(m_needs.end(), all.begin() + static_cast<ptrdiff_t>(std::min(from, all.size())),
                               all.end());
                finishedCounts[queue] = std::max(finishedCounts[queue], all.size());
            } else {
                addWaitList(i, kNoIndex);
            }
            if (m_needs.size() > first)
                anchors.push_back({call.endNs, first, static_cast<Index>(m_needs.size()) - first, i});
        }
        return anchors;
    }

    /// The one that ends last, if any has an end.
    Index lastOf(std::span<const Index> commands) const
    {
        const auto last = std::max_element(commands.begin(), commands.end(),
                                           [&](Index a, Index b) { return m_plans[a].endNs < m_plans[b].endNs; });
        return last != commands.end() && m_plans[*last].endNs != kNoTime ? *last : kNoIndex;
    }

    int64_t chainBefore(Index command) const
    {
        return std::max<int64_t>(0, m_samples.habitsOf(m_trace.commands[command]).chainNs);
    }

    void play(Index index)
    {
        Plan& plan = m_plans[index];
        const Index last = lastOf(needsOf(plan));
        const int64_t launchNs = std::max(plan.freeNs, plan.isEstimated ? plan.expected.startNs : kNoTime);
        const int64_t readyNs =
            last == kNoIndex ? kNoTime : m_plans[last].endNs + (plan.isEstimated ? chainBefore(index) : 0);
        plan.binding = readyNs >= launchNs ? last : kNoIndex;
        plan.startNs = std::max(launchNs, readyNs);
        plan.endNs = plan.startNs + plan.runNs + plan.untimedNs;
    }

    /// Finds and plays all that the anchor is the first to cover.
    void cover(const Anchor& anchor)
    {
        m_covered.clear();
        const auto add = [&](std::span<const Index> commands) {
            for (const Index i : commands) {
                if (!std::exchange(m_plans[i].isSettled, true))
                    m_covered.push_back(i);
            }
        };
        add(needsOf(anchor));
        for (size_t i = 0; i < m_covered.size(); ++i) // NOLINT(modernize-loop-convert): it grows.
            add(needsOf(m_plans[m_covered[i]]));
        std::sort(m_covered.begin(), m_covered.end());
        playCovered();
    }

    void playCovered()
    {
        for (const Index i : m_covered)
            play(i);
    }

    /// The covered commands that run back to back up to this one.
    std::vector<Index> chainTo(Index last) const
    {
        std::vector<Index> chain;
        for (Index i = last; i != kNoIndex && std::binary_search(m_covered.begin(), m_covered.end(), i);
             i = m_plans[i].binding) {
            if (m_plans[i].isEstimated)
                chain.push_back(i);
        }
        return chain;
    }

    /// Takes this much off a member of the chain's plans, in proportion to what each has above its floor. Returns how
    /// much there was to take.
    int64_t shorten(std::span<const Index> chain, int64_t wantedNs, int64_t Plan::*member, auto floorOf)
    {
        int64_t roomNs = 0;
        for (const Index i : chain)
            addTo(roomNs, m_plans[i].*member - floorOf(m_plans[i]));
        if (wantedNs <= 0 || roomNs == 0)
            return 0;
        const double keptShare = std::max(0.0, 1 - ratio(wantedNs, roomNs));
        for (const Index i : chain) {
            Plan& plan = m_plans[i];
            plan.*member = floorOf(plan) + scaled(plan.*member - floorOf(plan), keptShare);
        }
        playCovered();
        return std::min(wantedNs, roomNs);
    }

    /// When the anchor's commands would have been over, if it came after the usual lag.
    int64_t dueNs(const Anchor& anchor, Index last) const
    {
        if (anchor.call == kNoIndex)
            return anchor.ns - chainBefore(anchor.command);
        if (m_trace.calls[anchor.call].hasCommand && m_plans[last].isEstimated)
            return anchor.ns - m_plans[last].expected.wakeNs;
        return anchor.ns - m_samples.habitsOf(m_trace.commands[last]).wakeNs;
    }

    /// From when nothing but the anchor's commands held it up.
    int64_t heldSinceNs(const Anchor& anchor) const
    {
        if (anchor.call != kNoIndex)
            return m_trace.calls[anchor.call].startNs;
        if (m_trace.commands[anchor.command].call == kNoIndex)
            return anchor.ns;
        return std::max(m_samples.launchedNs(anchor.command), m_plans[anchor.command].freeNs);
    }

    void settle(const Anchor& anchor)
    {
        cover(anchor);
        const Index last = lastOf(needsOf(anchor));
        if (m_covered.empty() || last == kNoIndex)
            return;
        const int64_t noiseNs = m_samples.habitsOf(m_trace.commands[last]).noiseNs;
        const int64_t overNs = dueNs(anchor, last);
        const int64_t lateNs = overNs - std::max(m_plans[last].endNs, heldSinceNs(anchor));
        if (m_plans[last].endNs > overNs)
            squeeze(anchor, overNs, noiseNs);
        if (const Plan* latest = latestEstimate()) {
            const int64_t untimedNs = lateNs > noiseNs ? overNs - latest->endNs : untimedPartOf(lateNs, anchor, last);
            m_doubtNs -= std::min(m_doubtNs, untimedNs);
            leaveUntimed(untimedNs);
        }
        confine(anchor);
    }

    /// A little is left for `confine` to take from the launches.
    void squeeze(const Anchor& anchor, int64_t overNs, int64_t noiseNs)
    {
        for (int pass = 0; pass < kMostSqueezes; ++pass) {
            const Index last = lastOf(needsOf(anchor));
            const std::vector<Index> chain = chainTo(last);
            const auto excessNs = [&] { return m_plans[last].endNs - overNs; };
            addTo(m_doubtNs, shorten(chain, excessNs(), &Plan::untimedNs, [](const Plan&) { return int64_t{0}; }));
            if (m_plans[last].endNs - anchor.ns <= noiseNs)
                return;
            shorten(chain, excessNs(), &Plan::runNs, std::mem_fn(&Plan::leastNs));
        }
        const Index last = lastOf(needsOf(anchor));
        int64_t allowedNs = noiseNs;
        for (const Index i : chainTo(last))
            addTo(allowedNs, chainBefore(i));
        if (m_plans[last].endNs - anchor.ns <= allowedNs)
            return;
        // Some command has become much shorter, and the trace cannot tell which.
        for (const Index i : m_covered)
            m_plans[i].isRefuted = true;
    }

    /// The anchor came this much later than its commands explain. A command was longer than those that were timed, or a
    /// thread or the device was held up. The trace cannot tell.
    void leaveUntimed(int64_t untimedNs)
    {
        if (untimedNs <= 0)
            return;
        latestEstimate()->untimedNs += untimedNs;
        playCovered();
    }

    /// Of the covered commands. Null if none has an estimate.
    Plan* latestEstimate()
    {
        Plan* latest = nullptr;
        for (const Index i : m_covered) {
            if (m_plans[i].isEstimated && (!latest || m_plans[i].endNs >= latest->endNs))
                latest = &m_plans[i];
        }
        return latest;
    }

    /// How much of a delay that is within the noise of launching and waking is untimed: what the samples left in doubt,
    /// and what comes too often to be jitter.
    int64_t untimedPartOf(int64_t lateNs, const Anchor& anchor, Index last)
    {
        const TimedSamples::Habits& habits = m_samples.habitsOf(m_trace.commands[last]);
        const int64_t doubtedNs = std::clamp<int64_t>(lateNs, 0, m_doubtNs);
        int64_t skewNs = anchor.call == kNoIndex ? habits.chainSkewNs : habits.wakeSkewNs;
        if (m_plans[m_covered.front()].binding == kNoIndex)
            skewNs += habits.launchSkewNs;
        return doubtedNs + m_lateness[m_trace.commands[last].queue].add(lateNs - doubtedNs - skewNs, habits.noiseNs);
    }

    /// Moves the covered commands back until all are over in time, and shortens those that cannot move.
    void confine(const Anchor& anchor)
    {
        const auto limit = [&](std::span<const Index> commands, int64_t ns) {
            for (const Index i : commands)
                m_plans[i].limitNs = std::min(m_plans[i].limitNs, ns);
        };
        limit(needsOf(anchor), anchor.ns);
        for (auto i = m_covered.rbegin(); i != m_covered.rend(); ++i) {
            Plan& plan = m_plans[*i];
            if (plan.endNs != kNoTime && plan.endNs > plan.limitNs) {
                plan.untimedNs = std::max<int64_t>(0, plan.untimedNs - (plan.endNs - plan.limitNs));
                plan.endNs = plan.limitNs;
                plan.startNs = std::min(plan.endNs, std::max(plan.freeNs, plan.endNs - plan.untimedNs - plan.runNs));
            }
            limit(needsOf(plan), plan.startNs != kNoTime ? plan.startNs : plan.limitNs);
        }
        for (const Index i : m_covered) {
            Plan& plan = m_plans[i];
            const Index last = lastOf(needsOf(plan));
            plan.startNs = std::max({plan.startNs, last != kNoIndex ? m_plans[last].endNs : kNoTime,
                                     plan.isEstimated ? m_trace.calls[m_trace.commands[i].call].startNs : kNoTime});
            plan.endNs = std::max(plan.endNs, plan.startNs);
        }
    }

    /// A command that nothing shows to have been over has no estimate.
    void store()
    {
        for (Index i = 0; i < m_plans.size(); ++i) {
            const Plan& plan = m_plans[i];
            Command& command = m_trace.commands[i];
            if (!plan.isEstimated || !plan.isSettled || plan.isRefuted || plan.endNs > m_trace.endNs)
                continue;
            const int64_t endNs = std::min(plan.endNs, plan.startNs + plan.runNs);
            command.isEstimated = true;
            command.ns = {std::min(plan.expected.queuedNs, plan.startNs),
                          std::min(plan.expected.submitNs, plan.startNs), plan.startNs, endNs};
            command.untimedNs = plan.endNs - endNs;
            const int64_t shorterNs = std::max<int64_t>(0, plan.plannedNs - command.runNs() - kTimingBlurNs);
            command.expectedNs = plan.expected.runNs - shorterNs;
            ++m_trace.estimatedCount;
        }
    }

    std::vector<int64_t> limitsNs() const
    {
        std::vector<int64_t> limits(m_plans.size());
        std::ranges::transform(m_plans, limits.begin(), &Plan::limitNs);
        return limits;
    }

    Trace& m_trace;
    Dependencies m_dependencies;
    TimedSamples m_samples;
    std::vector<Plan> m_plans;
    std::vector<Lateness> m_lateness; ///< By queue.
    std::vector<Index> m_needs;       ///< The commands that each plan and anchor waits for.
    std::vector<Index> m_covered;
    int64_t m_doubtNs = 0; ///< That earlier rounds had no room for.
};

} // namespace

Trace withEstimates(Trace trace, const Job& job)
{
    const auto has = [&](auto test) { return std::any_of(trace.commands.begin(), trace.commands.end(), test); };
    if (trace.importedFrom.empty() && has(std::mem_fn(&Command::isMeasuredWork)) &&
        has([](const Command& command) { return command.state == CommandState::Untimed && command.isWork(); }))
        Estimator(trace).run(job);
    return trace;
}

} // namespace gapline
