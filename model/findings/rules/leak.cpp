// Objects, or references to them, that pile up at one place while the program works.

#include "model/analysis/object_sites.h"
#include "model/findings/rule.h"

namespace gapline::rules::leak {
namespace {

constexpr const char* kKeptByDriver = "the driver keeps an object for as long as a queued command needs it";
const Remedy kReleaseEvents{ChangeKind::LocalEdit,
                            "Release each event with clReleaseEvent, or pass NULL where it is not needed.",
                            Safety::safe(kKeptByDriver),
                            {},
                            R"(
  clEnqueueNDRangeKernel(..., &event);
  clWaitForEvents(1, &event);
+ clReleaseEvent(event);)"};
const Remedy kRelease{ChangeKind::LocalEdit,
                      "Release each {0} once for its creation, and once for each retain.",
                      Safety::safe(kKeptByDriver),
                      {},
                      R"(
  buf = clCreateBuffer(...);
  use(buf);
+ clReleaseMemObject(buf);)"};
const Remedy kReleaseHostBacked{kRelease.kind,
                                kRelease.sentence,
                                Safety::safeIf("the host memory behind it stays allocated until its commands are over"),
                                {},
                                kRelease.example};
const Remedy kFreeAfterUse{
    ChangeKind::LocalEdit,
    "Free each one with clEnqueueSVMFree or clMemBlockingFreeINTEL, or after a wait for the commands that use it.",
    Safety::safeIf(
        "no command still uses it when it is freed, since the driver does not keep SVM or USM for a queued command"),
    {},
    R"(
- clSVMFree(context, p);
+ clEnqueueSVMFree(q, 1, &p, ...);)"};
const Remedy kLeaveObjects = lookAt("Nothing, unless this code is to run many times in one process.");

const Remedy& remedyFor(const Trace& trace, const ObjectSite& site)
{
    if (site.kind == ObjectKind::Pointer)
        return kFreeAfterUse;
    if (site.kind == ObjectKind::Event && site.retainCount == 0)
        return kReleaseEvents;
    const auto isHostBacked = [&](Index i) { return trace.objects[i].isMemory() && trace.objects[i].usesHostMemory(); };
    return std::ranges::any_of(site.live, isHostBacked) ? kReleaseHostBacked : kRelease;
}

void describeLeak(const ObjectSite& site, Growth growth, FindingWriter& out)
{
    const std::string noun = nounOf(site.kind);
    const int64_t count = out.claim.count;
    out.nameInRemedy(noun);
    if (growth == Growth::References) {
        out.setTitle("{} to {}s never released", formatCount(count, "reference"), noun);
        out.explain("References to the {}s that {} made accumulate as the program runs.", noun,
                    out.describeCall(site.firstCall));
    } else {
        out.setTitle("{} never released{}", formatCount(count, noun),
                     site.liveBytes > 0 ? ", holding " + formatBytes(site.liveBytes) : "");
        if (out.claim.joinedCount > 1)
            return out.explain("The events of {} calls accumulate as the program runs. Most come from {}.",
                               out.claim.joinedCount, out.describeCall(site.firstCall));
        out.explain(
            "The {}s that {} makes accumulate as the program runs: {} of {} are still alive at the end of the trace.",
            noun, out.describeCall(site.firstCall), formatCount(count), formatCount(site.createdCount));
    }
    out.explain("In all they were created {}, retained {} and released {}.", formatTimes(site.createdCount),
                formatTimes(site.retainCount), formatTimes(site.releaseCount));
    if (const ObjectSite::Use* use = site.mostRetaining(); use && out.trace.calls[use->call].site != 0)
        out.explain("Most retains are by {}.", out.describeCall(use->call));
}

void describeLeftAtExit(const std::map<ObjectKind, int64_t>& counts, FindingWriter& out)
{
    std::vector<std::string> kinds;
    kinds.reserve(counts.size());
    for (const auto& [kind, count] : counts)
        kinds.push_back(formatCount(count, nounOf(kind)));
    out.setTitle("{} left at exit", formatCount(out.claim.count, "object"));
    out.explain("Never released: {}. Their number does not grow with the work, and the system frees them.",
                fmt::join(kinds, ", "));
}

void addCreations(const Trace& trace, const ObjectSite& site, Pattern& pattern)
{
    for (const Index object : site.live)
        pattern.add({Item::Call, trace.objects[object].createdBy}, 0);
}

void claimLeak(const Trace& trace, const ObjectSite& site, Growth growth, Claims& claims)
{
    Pattern leak;
    Index line = site.site;
    if (growth == Growth::Objects) {
        addCreations(trace, site, leak);
    } else {
        for (const Index call : site.liveRetains)
            leak.add({Item::Call, call}, 0);
        leak.count = site.extraReferenceCount();
        if (const ObjectSite::Use* retainer = site.mostRetaining())
            line = trace.calls[retainer->call].site;
    }
    Claim& claim =
        claims.add(std::move(leak), line, remedyFor(trace, site), std::bind_front(describeLeak, site, growth));
    // A program that forgets its events does so at every enqueue, and one habit is one finding. Events are small.
    const bool areEvents = claim.remedy == &kReleaseEvents;
    claim.kind = areEvents ? Claim::MinorFault : Claim::Fault;
    if (!areEvents)
        claim.subject.reset();
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    Claims claims;
    if (!trace.hasObjects)
        return claims;
    Pattern left;
    std::map<ObjectKind, int64_t> leftCounts;
    for (const ObjectSite& site : sumObjectSites(trace, context.scope)) {
        if (site.live.empty())
            continue;
        if (const Growth growth = growthOf(trace, context.evidence.dependencies, site); growth != Growth::None) {
            claimLeak(trace, site, growth, claims);
        } else {
            addCreations(trace, site, left);
            leftCounts[site.kind] += std::ssize(site.live);
        }
    }
    if (left.count > 0 && trace.isComplete && trace.importedFrom.empty() && trace.pauses.empty())
        claims.add(std::move(left), 0, kLeaveObjects, std::bind_front(describeLeftAtExit, leftCounts)).kind =
            Claim::Remark;
    return claims;
}

} // namespace gapline::rules::leak
