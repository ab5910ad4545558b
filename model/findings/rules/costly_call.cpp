// Calls that neither wait nor enqueue, and still take much of a loop.

#include "model/findings/remade_objects.h"
#include "model/findings/rule.h"

namespace gapline::rules::costly_call {
namespace {

const Remedy kBorrowQueue{
    ChangeKind::LocalEdit,
    "Keep one reference to the queue, and do not retain and release it around each use. A C++ wrapper does that "
    "whenever it is passed or returned by value, so use a reference.",
    Safety::safeIf("nothing relies on a release to flush: call clFlush before another queue, a poll or a callback "
                   "waits for its commands"),
    LiveRemedy::BorrowQueue,
    R"(
- cl::CommandQueue getQueue();
+ cl::CommandQueue& getQueue();)"};
const Remedy kAskOnce{
    ChangeKind::Rework,
    "Call {0} once before the loop, and keep its answer.",
    Safety::safeIf(
        "each round asks the same, and the answer does not change, as free memory or a count of references would"),
    {},
    R"(
+ clGetDeviceInfo(device, ..., &units);
  for (...) {
-   clGetDeviceInfo(device, ..., &units);)",
    R"(
+ units = device.max_compute_units
  for step in range(n):
-     units = device.max_compute_units)"};
const Remedy kKeepImage{
    ChangeKind::Rework,
    "Create it once before the loop, and keep it.",
    Safety::safeIf("each round is done with it before the next uses it, and asks for the same size and format"),
    {},
    R"(
+ image = clCreateImage(...);
  for (...) {
-   image = clCreateImage(...);
    use(image);
-   clReleaseMemObject(image);)"};
const Remedy kFlushLess{
    ChangeKind::Rework,
    "Flush once after a batch of commands. A wait flushes its queue by itself.",
    Safety::safeIf("a flush stays before another queue, a poll or a callback waits for the commands"),
    {},
    R"(
  for (...) {
    clEnqueueNDRangeKernel(q, ...);
-   clFlush(q);
  }
+ clFlush(q);)"};
const Remedy kSetChanged{ChangeKind::Rework,
                         "Set only the arguments that change. A kernel keeps the others from one launch to the next.",
                         Safety::safeIf("nothing else sets that kernel's arguments in between"),
                         {},
                         R"(
+ clSetKernelArg(k, 0, sizeof in, &in);
  for (...) {
-   clSetKernelArg(k, 0, sizeof in, &in);
    clSetKernelArg(k, 1, sizeof t, &t);)"};

/// Their answers hold for as long as their object lives.
constexpr auto kLastingQueries = std::to_array<std::string_view>(
    {"clGetPlatformIDs", "clGetPlatformInfo", "clGetDeviceIDs", "clGetDeviceInfo", "clGetContextInfo",
     "clGetCommandQueueInfo", "clGetSupportedImageFormats", "clGetProgramInfo", "clGetKernelInfo", "clGetKernelArgInfo",
     "clGetKernelWorkGroupInfo", "clGetKernelSubGroupInfo", "clGetMemObjectInfo", "clGetImageInfo",
     "clGetExtensionFunctionAddress", "clGetExtensionFunctionAddressForPlatform"});

/// Null for a function whose time is another rule's, or the ledger's.
const Remedy* remedyFor(const Function& function)
{
    if (function.name == "clRetainCommandQueue" || function.name == "clReleaseCommandQueue")
        return &kBorrowQueue;
    if (std::ranges::count(kLastingQueries, function.name) > 0)
        return &kAskOnce;
    if (function.role == CallRole::Flush)
        return &kFlushLess;
    return function.role == CallRole::SetArgument ? &kSetChanged : nullptr;
}

/// What was seen of the calls that one remedy is for, in one loop.
struct Calls : Pattern {
    std::map<Index, int64_t> nsBySite;
    std::set<std::pair<Index, Index>> asked; ///< Functions with their objects.
};

/// A queue's last release, and the first question about an object, stay whatever the fix.
bool canGo(const Trace& trace, Index index, const Remedy& remedy, Calls& calls)
{
    const Call& call = trace.calls[index];
    if (&remedy == &kBorrowQueue)
        return call.object() != kNoIndex && trace.objects[call.object()].freedBy != index;
    return &remedy != &kAskOnce || !calls.asked.emplace(call.function, call.object()).second;
}

bool continuesLastEdit(const Trace& trace, Index index, const Edits& edits)
{
    if (edits.isEmpty())
        return false;
    const Edit& last = edits.all().back();
    // In a longer row no one call would have enough of the cost to be shown for it.
    const bool isNext = last.item + last.callCount == index && last.callCount < policy::kManyRepeats;
    return isNext && trace.calls[last.item].thread == trace.calls[index].thread;
}

/// Most calls of a large trace set arguments. So a row of those is kept as one occurrence, at its longest call.
void addCall(const RuleContext& context, Index index, const Remedy& remedy, Calls& calls)
{
    const int64_t ns = context.ownNs(index);
    addTo(calls.nsBySite[context.trace.calls[index].site], ns);
    if (&remedy != &kSetChanged || !continuesLastEdit(context.trace, index, calls.edits)) {
        calls.add({Item::Call, index}, ns);
        calls.edits.shorten(index, ns);
        return;
    }
    ++calls.count;
    calls.addToLast(ns);
    calls.edits.shortenNext(ns);
    if (Index& longest = calls.occurrences.back().item.index; ns > context.ownNs(longest))
        longest = index;
}

void describeCalls(FindingWriter& out)
{
    const std::string& name = out.trace.nameOf(out.trace.calls[out.worst()]);
    out.setTitle("{} takes much of the loop", name);
    out.explain("It is called {}, at {} each and {} in all.", out.times(), out.each(), out.total());
    out.nameInRemedy(name);
    if (!out.claim.predictsSaving)
        out.explain("How many of those calls could go is not known.");
}

void describeBorrowing(FindingWriter& out)
{
    Pattern releases;
    for (const auto& [item, costNs] : out.claim.occurrences) {
        if (out.trace.roleOf(out.trace.calls[item.index]) == CallRole::Release)
            releases.add(item, costNs);
    }
    out.finding.count = releases.count;
    out.setTitle("A queue is retained and released again and again");
    out.explain("clReleaseCommandQueue is called {} on a queue that stays in use, and each call flushes it.",
                formatTimes(releases.count));
    out.explain("The releases take {}, and the retains {}.", formatDuration(releases.costNs),
                formatDuration(out.claim.costNs - releases.costNs));
}

void describeRemade(FindingWriter& out)
{
    out.setTitle("{} takes much of the loop", out.trace.nameOf(out.trace.calls[out.worst()]));
    out.explain("It is called {} after an earlier image from the same place had been released.", out.times());
    out.explain("With the release that takes {} each, and {} in all.", out.each(), out.total());
}

void claimCalls(Calls calls, const Remedy& remedy, Claims& claims)
{
    // The tracer takes the stacks of only some frequent calls, and the others have no site.
    calls.nsBySite.erase(0);
    std::vector<std::pair<Index, int64_t>> sites(calls.nsBySite.begin(), calls.nsBySite.end());
    std::ranges::stable_sort(sites, std::greater(), &std::pair<Index, int64_t>::second);
    const bool isBorrowing = &remedy == &kBorrowQueue;
    for (const auto& [site, ns] : sites) {
        // A retain is cheap, but goes with its release.
        if (isBorrowing || !policy::isLittle(ns, sites[0].second))
            calls.sites.push_back(site);
    }
    const Index site = sites.empty() ? 0 : sites[0].first;
    Claim& claim = claims.add(std::move(calls), site, remedy, isBorrowing ? describeBorrowing : describeCalls);
    claim.predictsSaving = isBorrowing || &remedy == &kAskOnce;
    claim.isConclusive = claim.predictsSaving;
    claim.subject.reset();
}

void claimRepeatedCalls(const RuleContext& context, Claims& claims)
{
    const Trace& trace = context.trace;
    std::vector<const Remedy*> remedies(trace.functions.size());
    std::ranges::transform(trace.functions, remedies.begin(), remedyFor);
    for (const Part& loop : context.evidence.parts) {
        if (loop.kind != Part::Steady)
            continue;
        std::map<Index, Calls> groups; // By function, with the retains and releases as one.
        for (Index thread = 0; thread < trace.threads.size(); ++thread) {
            for (const Index i : context.evidence.threads.callsFrom(thread, loop.range.startNs)) {
                const Call& call = trace.calls[i];
                if (call.startNs >= loop.range.endNs)
                    break;
                const Remedy* remedy = remedies[call.function];
                if (!remedy || call.error != 0 || call.blocks || !context.coversCall(i))
                    continue;
                Calls& calls = groups[remedy == &kBorrowQueue ? kNoIndex : call.function];
                if (canGo(trace, i, *remedy, calls))
                    addCall(context, i, *remedy, calls);
            }
        }
        for (auto& [function, calls] : groups) {
            if (calls.count >= policy::kManyRepeats)
                claimCalls(std::move(calls), function == kNoIndex ? kBorrowQueue : *remedies[function], claims);
        }
    }
}

void claimRemadeImages(const RuleContext& context, Claims& claims)
{
    const Trace& trace = context.trace;
    const auto keyOf = [&](const Object& object) -> std::optional<ObjectKey> {
        // Creating one with the host's data is an upload, which would stay.
        if (object.copiesHostMemory() || object.usesHostMemory())
            return std::nullopt;
        return ObjectKey{trace.calls[object.createdBy].site, object.parent, 0};
    };
    for (const auto& [site, images] : findRemade(context, ObjectKind::Image, keyOf)) {
        Pattern lives;
        for (const Index image : images)
            addLifeOf(context, trace.objects[image], lives);
        claims.add(std::move(lives), site, kKeepImage, describeRemade);
    }
}

} // namespace

Claims find(const RuleContext& context)
{
    Claims claims;
    claimRepeatedCalls(context, claims);
    claimRemadeImages(context, claims);
    return claims;
}

} // namespace gapline::rules::costly_call
