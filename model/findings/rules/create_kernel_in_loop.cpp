// The same kernel of the same program, created over and over.

#include "model/findings/remade_objects.h"
#include "model/findings/rule.h"

namespace gapline::rules::create_kernel_in_loop {
namespace {

const Remedy kKeepKernel{ChangeKind::LocalEdit,
                         "Create the kernel once and keep it. Set its arguments before each launch as now.",
                         Safety::safeIf("no two threads set arguments on the one kernel object"),
                         LiveRemedy::KeepKernel,
                         R"(
+ k = clCreateKernel(program, ...);
  for (...) {
-   k = clCreateKernel(program, ...);
    clEnqueueNDRangeKernel(q, k, ...);
-   clReleaseKernel(k);)",
                         R"(
+ kernel = cl.Kernel(prg, "step")
  for step in range(n):
-     prg.step(queue, ...)
+     kernel(queue, ...))"};

/// A kernel that is kept below the binding does not spare the binding its own work, so a trial would show no gain.
const Remedy kKeepBindingsKernel{kKeepKernel.kind, kKeepKernel.sentence, kKeepKernel.safety,
                                 std::nullopt,     kKeepKernel.example,  kKeepKernel.pythonExample};

/// Launches that keep their own arguments need a kernel object each, and keep those alive side by side.
bool replaces(const Object& earlier, const Object& later)
{
    if (earlier.freedBy == kNoIndex || wasReleasedBefore(earlier, later))
        return true;
    // One that is looked up anew is only let go once its successor is there, within the same turn.
    const Index turn = later.createdBy - earlier.createdBy;
    return later.freedBy != kNoIndex && later.freedBy - earlier.freedBy >= turn &&
           earlier.freedBy - later.createdBy < turn;
}

/// A Python binding writes its glue for a new kernel object before it sets the first argument.
void addGlue(const RuleContext& context, Index creation, Pattern& pattern)
{
    const Trace& trace = context.trace;
    const Call& call = trace.calls[creation];
    const std::span<const Index> all = context.evidence.threads.callsFrom(call.thread, call.endNs);
    const std::span<const Index> later = all.first(std::min<size_t>(all.size(), policy::kLongestSearch));
    const auto last = std::ranges::find_if(later, [&](Index i) {
        const CallRole role = trace.roleOf(trace.calls[i]);
        return role == CallRole::SetArgument || role == CallRole::Enqueue || trace.calls[i].blocks ||
               trace.calls[i].function == call.function;
    });
    if (last == later.end() || trace.roleOf(trace.calls[*last]) != CallRole::SetArgument)
        return;
    Index previous = creation;
    for (const Index next : std::span(later.begin(), last + 1)) {
        const int64_t ns = context.ownCodeNs(call.thread, {trace.calls[previous].endNs, trace.calls[next].startNs});
        pattern.edits.shortenCodeAfter(std::exchange(previous, next), ns);
        pattern.addToLast(ns);
    }
}

std::map<Index, Pattern> findByObjects(const RuleContext& context)
{
    const Trace& trace = context.trace;
    // Threads need a kernel object each.
    const auto keyOf = [&](const Object& kernel) -> std::optional<ObjectKey> {
        const Call& creation = trace.calls[kernel.createdBy];
        if (trace.nameOf(creation) == "clCloneKernel")
            return std::nullopt;
        return ObjectKey{kernel.parent, kernel.name, creation.thread};
    };
    std::map<Index, Pattern> patterns;
    for (const auto& [site, kernels] : findRemade(context, ObjectKind::Kernel, keyOf, replaces)) {
        Pattern& pattern = patterns[site];
        for (const Index kernel : kernels) {
            const int64_t countBefore = pattern.count;
            addLifeOf(context, trace.objects[kernel], pattern);
            if (trace.sites[site].isPython && pattern.count > countBefore)
                addGlue(context, trace.objects[kernel].createdBy, pattern);
        }
    }
    return patterns;
}

/// Without objects: a creation that is followed by a launch of a kernel that has run before, and by a release, with no
/// build since.
std::map<Index, Pattern> findByCalls(const RuleContext& context)
{
    const Trace& trace = context.trace;
    std::map<Index, Pattern> patterns;
    for (Index thread = 0; thread < trace.threads.size(); ++thread) {
        std::set<Index> launched;
        Index creation = kNoIndex;
        bool isRepeat = false;
        for (const Index i : context.evidence.threads.callsOf(thread)) {
            const Call& call = trace.calls[i];
            if (trace.roleOf(call) == CallRole::Build) {
                launched.clear();
            } else if (trace.nameOf(call) == "clCreateKernel") {
                creation = context.coversCall(i) ? i : kNoIndex;
                isRepeat = false;
            } else if (call.hasCommand && trace.commands[call.command()].kind() == CommandKind::Kernel) {
                isRepeat = !launched.insert(trace.commands[call.command()].name).second;
            } else if (creation != kNoIndex && isRepeat && trace.nameOf(call) == "clReleaseKernel") {
                addLifeOf(context, {.createdBy = creation, .freedBy = i}, patterns[trace.calls[creation].site]);
                creation = kNoIndex;
            }
        }
    }
    return patterns;
}

bool isMostlyGlue(const RuleContext& context, Index site, const Pattern& pattern)
{
    int64_t creationsNs = 0;
    for (const Occurrence& occurrence : pattern.occurrences)
        creationsNs += context.ownNs(occurrence.item.index);
    return context.trace.sites[site].isPython && !policy::isMost(creationsNs, pattern.costNs);
}

void describe(FindingWriter& out)
{
    const Call& creation = out.trace.calls[out.worst()];
    out.setTitle("A kernel is created again for each use");
    out.explain("{} made a kernel that the program had made before, {}.", out.trace.nameOf(creation), out.times());
    out.explain("With its release{} that takes {} each, and {} in all.",
                out.trace.sites[creation.site].isPython ? ", and the binding's own work on it," : "", out.each(),
                out.total());
    out.explain("On some drivers it is hundreds of times slower than on others.");
}

} // namespace

Claims find(const RuleContext& context)
{
    Claims claims;
    for (auto& [site, pattern] : context.trace.hasObjects ? findByObjects(context) : findByCalls(context)) {
        if (pattern.count < policy::kLeastRepeats)
            continue;
        const Remedy& remedy = isMostlyGlue(context, site, pattern) ? kKeepBindingsKernel : kKeepKernel;
        claims.add(std::move(pattern), site, remedy, describe);
    }
    return claims;
}

} // namespace gapline::rules::create_kernel_in_loop
