// Each untimed command is first played forward with the duration of its timed relatives. Then each moment by which it
// is known to have been over checks that. Work that would end too late is shortened, as far as the samples allow, and
// beyond that has no estimate. Where the moment came later than the work explains, the rest is untimed: no command is
// ever made longer.

#include "model/analysis/estimates.h"

#include "model/analysis/lateness.h"
#include "model/analysis/policy.h"
#include "model/analysis/timed_samples.h"
#include "model/analysis/unproved_ends.h"

namespace gapline {
namespace {

class Estimator {
public:
    explicit Estimator(Trace& trace)
        : m_trace(trace), m_dependencies(trace), m_samples(trace, m_dependencies), m_plans(trace.commands.size()),
          m_lateness(trace.queues.size())
    {
    }

    void run(const Job& job)
    {
        for (Index i = 0; i < m_plans.size(); ++i) {
            job.step("Estimating times", i, m_plans.size());
            makePlan(i);
        }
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
        bool isEstimated = false;
        bool isRefuted = false; ///< It was over sooner than any sample allows.
        bool isSettled = false;
    };

    /// A moment by which some commands were over: a wait's return, or the start of a timed command.
    struct Anchor {
        int64_t ns = 0;
        Index command = kNoIndex;
        Index call = kNoIndex;
        Index firstAwaited = 0; ///< By that call.
        Index awaitedCount = 0;
    };

    std::span<const Index> needsOf(Index command) const { return m_dependencies.prerequisitesOf(command); }

    std::span<const Index> needsOf(const Anchor& anchor) const
    {
        if (anchor.call == kNoIndex)
            return needsOf(anchor.command);
        return std::span(m_awaited).subspan(anchor.firstAwaited, anchor.awaitedCount);
    }

    void makePlan(Index index)
    {
        const Command& command = m_trace.commands[index];
        Plan& plan = m_plans[index];
        plan.freeNs = m_dependencies.otherEventsOf(command.call).ns;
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
        const int64_t mostAddedNs = scaled(expected->runNs, policy::kMostShare);
        const int64_t addedNs = std::clamp<int64_t>(-m_samples.habitsOf(command).chainNs, 0, mostAddedNs);
        plan.runNs = plan.plannedNs = expected->runNs - addedNs;
        // A command can be somewhat faster than the fastest sample, as when a GPU raises its clock.
        const int64_t fastestNs = scaled(expected->leastRunNs, policy::kNearlyAllShare) - policy::kTimingBlurNs;
        plan.leastNs = std::clamp<int64_t>(fastestNs, 0, plan.runNs);
        if (expected->doubtNs > scaled(expected->runNs, policy::kMinorShare))
            plan.untimedNs = expected->doubtNs;
        plan.expected.startNs += addedNs;
        plan.freeNs = std::max(plan.freeNs, expected->submitNs);
    }

    std::vector<Anchor> findAnchors()
    {
        std::vector<Anchor> anchors;
        for (Index i = 0; i < m_plans.size(); ++i) {
            if (m_plans[i].isSettled && !needsOf(i).empty())
                anchors.push_back({.ns = m_plans[i].startNs, .command = i});
        }
        m_dependencies.forEachWait([&](Index index, std::span<const Index> commands) {
            const Call& call = m_trace.calls[index];
            if (commands.empty() || call.isOpen || call.error != 0)
                return;
            const Command& first = m_trace.commands[commands[0]];
            if (call.hasCommand && first.does(effect::ReadsHost) && m_samples.habitsOf(first).defersWrites)
                return;
            anchors.push_back({.ns = call.endNs,
                               .call = index,
                               .firstAwaited = static_cast<Index>(m_awaited.size()),
                               .awaitedCount = static_cast<Index>(commands.size())});
            m_awaited.insert(m_awaited.end(), commands.begin(), commands.end());
        });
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
        const Index last = lastOf(needsOf(index));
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
            add(needsOf(m_covered[i]));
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
        for (int pass = 0; pass < policy::kMostSqueezes; ++pass) {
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
            limit(needsOf(*i), plan.startNs != kNoTime ? plan.startNs : plan.limitNs);
        }
        for (const Index i : m_covered) {
            Plan& plan = m_plans[i];
            const Index last = lastOf(needsOf(i));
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
            const int64_t shorterNs = std::max<int64_t>(0, plan.plannedNs - command.runNs() - policy::kTimingBlurNs);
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
    std::vector<Index> m_awaited;     ///< The commands that each wait covers.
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
