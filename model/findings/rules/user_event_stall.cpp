// A device that idles while a queued command waits for a user event.

#include "model/findings/rule.h"

namespace gapline::rules::user_event_stall {
namespace {

const Remedy kCompleteSooner{ChangeKind::Rework,
                             "Complete the event sooner, or give the device work that does not need it, ahead of this "
                             "command or on another queue.",
                             Safety::safeIf("what the event stands for is done before it is completed"),
                             {},
                             R"(
+ clSetUserEventStatus(e, CL_COMPLETE);
  unrelated_host_work();
- clSetUserEventStatus(e, CL_COMPLETE);)"};

void describe(FindingWriter& out)
{
    const Evidence& evidence = out.context.evidence;
    const Index command = evidence.gap(out.claim.worst().item).after;
    out.setTitle("The device waits for a user event");
    out.explain("With {} queued, the device was idle {} until {} completed the event, for {} in all.",
                out.describeCommand(command), out.times(),
                out.describeCall(evidence.dependencies.readinessOf(command).userEvent), out.total());
}

} // namespace

Claims find(const RuleContext& context)
{
    std::map<Index, Pattern> stalls; // By the site that completes the event.
    context.forEachGap([&](const Gap& gap, const Item& item) {
        const Index completer = context.evidence.dependencies.readinessOf(gap.after).userEvent;
        if (completer == kNoIndex)
            return;
        if (const int64_t ns = context.evidence.causes.stagesOf(gap).dependent.range.lengthNs(); ns > 0)
            stalls[context.trace.calls[completer].site].add(item, ns);
    });
    Claims claims;
    for (auto& [site, pattern] : stalls)
        claims.add(std::move(pattern), site, kCompleteSooner, describe);
    return claims;
}

} // namespace gapline::rules::user_event_stall
