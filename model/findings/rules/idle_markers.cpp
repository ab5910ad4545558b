// Markers and barriers on queues that have had no work since their last one. Timing a marker costs far more than the
// marker does, and only a part of that cost is measured. So markers that were profiled get no saving.

#include "model/findings/rule.h"

namespace gapline::rules::idle_markers {
namespace {

const Remedy kSkipIdleQueues{
    ChangeKind::Rework,
    "Enqueue a marker only on queues that have had work since their last one.",
    Safety::safeIf(
        "whatever waits for such a marker waits for that queue's last one instead, and nothing reads its times"),
    {},
    R"(
  for (i = 0; i < queue_count; ++i)
+   if (has_new_work[i])
      clEnqueueMarkerWithWaitList(...);)"};

void describe(FindingWriter& out)
{
    std::set<Index> queues;
    for (const Occurrence& occurrence : out.claim.occurrences)
        queues.insert(out.context.evidence.dependencies.queueOf(out.trace.calls[occurrence.item.index]));
    out.setTitle("Markers on queues that have no work");
    out.explain("{} went to {} with no work since the marker before.", formatCount(out.claim.count, "marker"),
                formatCount(std::ssize(queues), "queue"));
    out.explain("With their flushes and releases they take {}.", out.total());
    if (!out.claim.predictsSaving)
        out.explain(
            "That is with profiling, which can make a marker several times as slow. So the saving is not known.");
}

/// Gapline measures what profiling adds to kernels and transfers. On PoCL and on NVIDIA's driver it adds far more to a
/// marker, so a saving would mostly be that of not being traced.
bool areProfiled(const Trace& trace, const Pattern& markers)
{
    const auto isProfiled = [&](const Occurrence& occurrence) {
        const Command& marker = trace.commands[trace.calls[occurrence.item.index].command()];
        return marker.hasRun() || marker.isProfiled;
    };
    return !policy::isLittle(std::ranges::count_if(markers.occurrences, isProfiled), markers.count);
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    std::map<Index, Pattern> markers; // By site.
    std::map<Index, Pattern*> patternOfCommand;
    std::vector<Pattern*> patternOfQueue(trace.queues.size()); // Where its latest command is such a marker.
    std::vector<bool> hasWork(trace.queues.size());
    for (Index i = 0; i < trace.calls.size(); ++i) {
        const Call& call = trace.calls[i];
        Pattern* pattern = nullptr;
        if (call.hasCommand) {
            const Command& command = trace.commands[call.command()];
            const bool onlyOrders =
                command.kind() == CommandKind::Marker && !command.does(effect::Opaque) && !call.hasWaitList;
            if (onlyOrders && !hasWork[command.queue] && context.coversCall(i)) {
                pattern = &markers[call.site];
                pattern->add({Item::Call, i}, 0);
                patternOfCommand[call.command()] = pattern;
            }
            hasWork[command.queue] = !onlyOrders;
            patternOfQueue[command.queue] = pattern;
        } else if (markers.empty()) {
            continue;
        } else if (trace.roleOf(call) == CallRole::Flush) {
            const Index queue = context.evidence.dependencies.queueOf(call);
            pattern = queue != kNoIndex ? patternOfQueue[queue] : nullptr;
        } else if (trace.roleOf(call) == CallRole::Release) {
            const auto marker = patternOfCommand.find(trace.commandOfEvent(call.object()));
            pattern = marker != patternOfCommand.end() ? marker->second : nullptr;
        }
        // A marker's flush and the release of its event go with it.
        if (pattern) {
            pattern->edits.remove(i);
            pattern->addToLast(context.ownNs(i));
        }
    }
    Claims claims;
    for (auto& [site, pattern] : markers) {
        if (pattern.count < policy::kManyRepeats)
            continue;
        Claim& claim = claims.add(std::move(pattern), site, kSkipIdleQueues, describe);
        claim.predictsSaving = !areProfiled(trace, claim);
    }
    return claims;
}

} // namespace gapline::rules::idle_markers
