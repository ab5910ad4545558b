#include "model/findings/host_stretches.h"

#include "model/analysis/policy.h"

namespace gapline {
namespace {

/// Without its line, a release or a query says nothing of where in the program it is. The nearest enqueue or wait does.
Index landmarkFrom(const Evidence& evidence, Index call, ptrdiff_t direction)
{
    const Trace& trace = evidence.trace;
    const Call& from = trace.calls[call];
    if (!trace.sites[from.site].shortPlace.empty())
        return call;
    const std::span<const Index> calls = evidence.threads.callsOf(from.thread);
    ptrdiff_t at = std::ssize(calls) - std::ssize(evidence.threads.callsFrom(from.thread, from.startNs));
    for (int steps = 0; steps < policy::kLongestSearch && at >= 0 && at < std::ssize(calls); ++steps, at += direction) {
        const Index other = calls[static_cast<size_t>(at)];
        if (trace.calls[other].hasCommand || trace.calls[other].blocks)
            return other;
    }
    return call;
}

std::vector<IdleStretch> findStretches(const RuleContext& context)
{
    const Evidence& evidence = context.evidence;
    std::vector<IdleStretch> stretches;
    std::vector<int64_t> lastEndsNs(evidence.devices.size(), context.trace.startNs);
    context.forEachGap([&](const Gap& gap, const Item& item) {
        if (gap.lengthNs() < policy::kLaunchNs)
            return;
        const size_t first = stretches.size();
        evidence.causes.walk(gap, context.scope, [&](const IdlePiece& piece) {
            const bool isBetweenCalls =
                piece.cause == Cause::HostCode && piece.call != kNoIndex && piece.next != kNoIndex;
            if (!isBetweenCalls || piece.range.lengthNs() < policy::kLaunchNs)
                return;
            const Index thread = context.trace.calls[piece.call].thread;
            for (const TimeRange& range : evidence.service.workingPartsOf(thread, piece.range)) {
                if (range.lengthNs() >= policy::kLaunchNs)
                    stretches.push_back({{range, thread, piece.call, piece.next}, item});
            }
        });
        const std::span<IdleStretch> inGap = std::span(stretches).subspan(first);
        if (inGap.empty())
            return;
        IdleStretch& longest =
            *std::ranges::max_element(inGap, {}, [](const IdleStretch& s) { return s.range.lengthNs(); });
        const int64_t sinceNs = std::exchange(lastEndsNs[item.device], gap.endNs);
        longest.hideableNs = evidence.devices[item.device].busyIn({sinceNs, gap.startNs});
    });
    return stretches;
}

/// A place in the program, by the calls around it.
struct Place {
    Index siteBefore = 0;
    Index functionBefore = 0;
    Index siteAfter = 0;
    Index functionAfter = 0;

    auto operator<=>(const Place&) const = default; // NOLINT(modernize-use-nullptr): it means the compiler's own 0.
};

void addStretch(StretchGroup& group, const Evidence& evidence, const IdleStretch& stretch)
{
    group.stretches.push_back(stretch);
    if (!loopAt(evidence.parts, stretch.range.endNs))
        group.longestOutsideLoopsNs = std::max(group.longestOutsideLoopsNs, stretch.range.lengthNs());
    addTo(group.totalNs, stretch.range.lengthNs());
    group.times.add(samplesIn(evidence.trace, stretch.thread, stretch.range));
}

} // namespace

bool StretchGroup::areFew() const
{
    return std::ssize(stretches) < policy::kLeastRepeats || policy::isMost(longestOutsideLoopsNs, totalNs);
}

double StretchGroup::asleepShare() const
{
    return times.sampleCount >= policy::kFewestSamples ? ratio(times.inSleepsNs, times.totalNs()) : 0;
}

Pattern StretchGroup::pattern(double share) const
{
    Pattern found;
    for (const IdleStretch& stretch : stretches) {
        found.add(stretch.gap, scaled(stretch.range.lengthNs(), share));
        found.stretches.push_back(stretch);
    }
    return found;
}

Index StretchGroup::site(const Evidence& evidence) const
{
    const HostStretch& last = stretches.back();
    const Index own = evidence.trace.calls[last.callBefore].site;
    return own != 0 ? own : evidence.trace.calls[landmarkFrom(evidence, last.callAfter, 1)].site;
}

std::vector<StretchGroup> findStretchGroups(const RuleContext& context)
{
    const Trace& trace = context.trace;
    std::map<Place, std::vector<IdleStretch>> byPlace;
    for (const IdleStretch& stretch : findStretches(context)) {
        const Call& before = trace.calls[stretch.callBefore];
        const Call& after = trace.calls[stretch.callAfter];
        byPlace[{before.site, before.function, after.site, after.function}].push_back(stretch);
    }
    std::map<std::pair<Place, bool>, StretchGroup> groups;
    for (const auto& [place, stretches] : byPlace) {
        const bool areFew = std::ssize(stretches) < policy::kLeastRepeats;
        std::vector<int64_t> lengthsNs(stretches.size());
        std::ranges::transform(stretches, lengthsNs.begin(), [](const IdleStretch& s) { return s.range.lengthNs(); });
        const int64_t usualNs = median(std::move(lengthsNs));
        for (const IdleStretch& stretch : stretches) {
            const bool isOutlier = !areFew && stretch.range.lengthNs() / policy::kFarFactor > usualNs;
            // A few are one group wherever they end.
            StretchGroup& group = groups[{areFew ? Place{place.siteBefore, place.functionBefore} : place, isOutlier}];
            group.isOutlier = isOutlier;
            addStretch(group, context.evidence, stretch);
        }
    }
    std::vector<StretchGroup> found;
    for (auto& [key, group] : groups) {
        // A few gaps in which the thread had lost its core are the machine's doing.
        if (!group.areFew() || group.totalNs - group.times.runnableNs >= policy::kLongGapNs)
            found.push_back(std::move(group));
    }
    return found;
}

void explainStretches(FindingWriter& out, std::string_view activity)
{
    const Evidence& evidence = out.context.evidence;
    const HostStretch& first = out.claim.stretches.front();
    std::string place = fmt::format("Between {} and {}", out.describeCall(landmarkFrom(evidence, first.callBefore, -1)),
                                    out.describeCall(landmarkFrom(evidence, first.callAfter, 1)));
    if (out.claim.joinedCount > 1)
        place += ", and at " + formatCount(out.claim.joinedCount - 1, "other place");
    const std::string average = out.claim.count > 1 ? fmt::format("on average for {}, and ", out.each()) : "";
    out.explain("{}, {} {} with nothing queued: {}{} in all.", place, activity, out.times(), average, out.total());
}

} // namespace gapline
