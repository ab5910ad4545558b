#include "model/findings/remade_objects.h"

#include "model/analysis/policy.h"

namespace gapline {

bool wasReleasedBefore(const Object& earlier, const Object& later)
{
    return earlier.freedBy < later.createdBy;
}

std::map<Index, std::vector<Index>> findRemade(const RuleContext& context, ObjectKind kind,
                                               const std::function<std::optional<ObjectKey>(const Object&)>& keyOf,
                                               bool (*replaces)(const Object&, const Object&))
{
    const Trace& trace = context.trace;
    std::map<ObjectKey, std::multimap<Index, Index>> pools; // What could have been kept, by the call that frees it.
    std::map<Index, std::vector<Index>> remade;
    for (Index i = 0; i < trace.objects.size(); ++i) {
        const Object& object = trace.objects[i];
        const std::optional<ObjectKey> key =
            object.kind == kind && object.createdBy != kNoIndex ? keyOf(object) : std::nullopt;
        if (!key)
            continue;
        std::multimap<Index, Index>& pool = pools[*key];
        if (!pool.empty() && replaces(trace.objects[pool.begin()->second], object)) {
            pool.erase(pool.begin());
            if (context.coversCall(object.createdBy))
                remade[trace.calls[object.createdBy].site].push_back(i);
        }
        pool.emplace(object.freedBy, i);
    }
    std::erase_if(remade, [](const auto& site) { return std::ssize(site.second) < policy::kLeastRepeats; });
    return remade;
}

void addLifeOf(const RuleContext& context, const Object& object, Pattern& pattern)
{
    // One call can make all the kernels of a program.
    const Item creation{Item::Call, object.createdBy};
    if (pattern.occurrences.empty() || pattern.occurrences.back().item != creation) {
        pattern.add(creation, context.ownNs(object.createdBy));
        pattern.edits.remove(object.createdBy);
    }
    if (object.freedBy != kNoIndex) {
        pattern.addToLast({Item::Call, object.freedBy}, context.ownNs(object.freedBy));
        pattern.edits.remove(object.freedBy);
    }
}

int64_t removeFirstUse(const RuleContext& context, Index index, Edits& edits)
{
    const Command& command = context.trace.commands[index];
    if (command.call == kNoIndex || !command.isTimedWork())
        return 0;
    const UsualLags::Lags& lags = context.evidence.lags.of(command);
    const Call& call = context.trace.calls[command.call];
    const int64_t lateNs = std::max<int64_t>(0, context.delayOf(index) - lags.warmLaunchNs);
    const int64_t slowNs = call.blocks ? 0 : std::max<int64_t>(0, call.durationNs() - lags.warmEnqueueNs);
    edits.hasten(index, lateNs);
    edits.shorten(command.call, slowNs);
    return std::max(lateNs, slowNs);
}

} // namespace gapline
