// The device is idle while the program runs its own code: again and again between the same two calls, or in a few long
// stretches.

#include "model/findings/blame.h"
#include "model/findings/host_stretches.h"
#include "model/findings/rule.h"

namespace gapline::rules::host_starves_device {
namespace {

const Remedy kOverlap{
    ChangeKind::Rework,
    "Make that code faster or move it to the device, or enqueue the next round before it, on a second set of buffers.",
    Safety::safeIf("the next round does not need what that code computes, and nothing relies on its starting later, as "
                   "a timer or the order of printed lines can"),
    {},
    R"(
  wait_for(round);
+ enqueue(round + 1);
  work_on_the_host(round);
- enqueue(round + 1);)"};

const Remedy kShortenRequest{ChangeKind::Rework,
                             "Make that code faster, move it to the device, or take it out of the request.",
                             Safety::safeIf("the request gives the same results")};

void describe(bool isOutlier, FindingWriter& out)
{
    if (out.claim.mayBeSetUp)
        out.setTitle("The device is idle in {} while the host works", formatCount(out.claim.count, "long gap"));
    else if (out.context.evidence.service.unexplainedBreaks)
        out.setTitle("The device is idle while the host works or waits");
    else
        out.setTitle("The device is idle while the host works");
    const Blame blame(out.context.evidence, Blame::Awake, out.claim.stretches);
    const HostTimes& times = blame.times();
    const bool isAwake = times.sampleCount >= policy::kFewestSamples;
    explainStretches(out, isAwake ? "the program ran its own code" : "the program ran its own code or slept");
    if (!isAwake && out.context.evidence.service.unexplainedBreaks)
        out.explain("If it waits for work there, this is no fault. Only samples can tell.");
    if (isOutlier)
        out.explain("The other stretches at this place are far shorter.");
    blame.explain(out, "It spends", out.claim.costNs);
    if (policy::isSome(times.runnableNs, times.totalNs()))
        out.explain("For {} of that time the thread was waiting for a core.",
                    formatShare(times.runnableNs, times.totalNs()));
    if (out.claim.predictsSaving)
        out.addToRemedy("The saving is for that overlap.");
}

/// Whether it lies between a map and its unmap, and takes no longer than a copy of that range would. It is then the
/// upload itself.
bool onlyFillsMap(const Trace& trace, const IdleStretch& stretch)
{
    const Index next = stretch.callAfter != kNoIndex ? trace.calls[stretch.callAfter].command() : kNoIndex;
    if (next == kNoIndex || !trace.commands[next].does(effect::Unmaps))
        return false;
    return ratio(trace.commands[next].bytes, stretch.range.lengthNs()) >= policy::kModestBytesPerNs;
}

enum class Saving : uint8_t { ByOverlap, Unknown };

void claimStretches(const RuleContext& context, const StretchGroup& group, Saving saving, Claims& claims)
{
    Pattern work = group.pattern(1 - group.asleepShare());
    if (work.costNs == 0)
        return;
    for (size_t i = 0; i < group.stretches.size(); ++i) {
        const IdleStretch& stretch = group.stretches[i];
        const int64_t ns = work.occurrences[i].costNs;
        work.edits.shortenCodeAfter(stretch.callBefore,
                                    saving == Saving::ByOverlap ? std::min(ns, stretch.hideableNs) : ns);
    }
    // The next request is not there yet, so nothing can overlap with it.
    const bool isInRequest = context.evidence.service.range.holds(group.stretches.back().range.startNs);
    if (isInRequest && saving == Saving::ByOverlap)
        return;
    Claim& claim = claims.add(std::move(work), group.site(context.evidence), isInRequest ? kShortenRequest : kOverlap,
                              std::bind_front(describe, group.isOutlier));
    const auto fillingCount = std::ranges::count_if(
        group.stretches, [&](const IdleStretch& stretch) { return onlyFillsMap(context.trace, stretch); });
    claim.isConclusive = !context.isTransferTest(claim) && !policy::isMost(fillingCount, claim.count);
    claim.predictsSaving = saving == Saving::ByOverlap;
    claim.mayBeSetUp = group.areFew();
    claim.subject = {group.isOutlier, 0, 0};
    // Short stretches at many places are what a binding or an interpreter costs, and no one edit takes them away.
    if (claim.costNs < claim.count * policy::kWakingNs)
        claim.subject.reset();
}

} // namespace

Claims find(const RuleContext& context)
{
    Claims claims;
    for (const StretchGroup& group : findStretchGroups(context)) {
        if (!group.areFew())
            claimStretches(context, group, Saving::ByOverlap, claims);
        // With little on the device to hide it behind, only faster host code helps, by an amount that is not known.
        claimStretches(context, group, Saving::Unknown, claims);
    }
    return claims;
}

} // namespace gapline::rules::host_starves_device
