// A thread that spins on clGetEventInfo.

#include "model/findings/rule.h"

namespace gapline::rules::event_polling {
namespace {

const Remedy kBlockInstead{
    ChangeKind::Rework,
    "Wait with clWaitForEvents, or use clSetEventCallback if the thread has other things to watch.",
    Safety::safeIf("the loop does nothing else that the command depends on"),
    {},
    R"(
- do clGetEventInfo(e, ..., &status, ...);
- while (status != CL_COMPLETE);
+ clWaitForEvents(1, &e);)"};

/// Polls that follow each other without a pause.
struct Spin {
    Index first = kNoIndex;
    Index last = kNoIndex;
    Index site = 0; ///< Only some of these calls have one.
    int64_t count = 0;
    std::set<Index> events;

    void add(Index index, const Call& call)
    {
        if (count++ == 0)
            first = index;
        last = index;
        if (call.site != 0)
            site = call.site;
        events.insert(call.object());
    }
};

/// A pass that asks once about each of many events is no spin.
void close(const Trace& trace, const Spin& spin, std::map<Index, Pattern>& spins)
{
    if (spin.count == 0 || spin.count < policy::kManyRepeats * std::max(std::ssize(spin.events), policy::kManyRepeats))
        return;
    Pattern& pattern = spins[spin.site];
    pattern.add({Item::Call, spin.first}, trace.calls[spin.last].endNs - trace.calls[spin.first].startNs);
    pattern.count += spin.count - 1;
}

void describe(FindingWriter& out)
{
    out.setTitle("A thread spins on clGetEventInfo");
    out.explain("It asked {} without a pause, for {} in all.", out.times(), out.total());
    out.explain("That keeps a core busy, and can hold locks that the driver needs.");
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    Claims claims;
    const auto function = std::ranges::find(trace.functions, "clGetEventInfo", &Function::name);
    if (function == trace.functions.end())
        return claims;
    std::map<Index, Pattern> spins; // By site.
    for (Index thread = 0; thread < trace.threads.size(); ++thread) {
        Spin spin;
        for (const Index i : context.evidence.threads.callsOf(thread)) {
            const Call& call = trace.calls[i];
            const bool polls = call.function == function - trace.functions.begin() && context.coversCall(i);
            // A thread that leaves longer between polls is sleeping or working.
            if (spin.count > 0 && (!polls || call.startNs - trace.calls[spin.last].endNs > policy::kLaunchNs))
                close(trace, std::exchange(spin, {}), spins);
            if (polls)
                spin.add(i, call);
        }
        close(trace, spin, spins);
    }
    for (auto& [site, pattern] : spins)
        claims.add(std::move(pattern), site, kBlockInstead, describe);
    return claims;
}

} // namespace gapline::rules::event_polling
