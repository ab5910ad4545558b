// The entries for time in which no command holds the run up.

#include "model/analysis/policy.h"
#include "model/findings/blame.h"
#include "model/findings/entry_claims.h"

namespace gapline {
namespace {

const Remedy kRecordSamples =
    lookAt("If this part of the run matters to you, samples of host code show its functions.", NextStep::RecordSamples);
const Remedy kLookAtFunctions =
    lookAt("Make that code faster or run it less often, if this part of the run matters to you.");
const Remedy kCallLessOften = lookAt("See whether the program can call {0} less often.");
const Remedy kLookAtOneCall =
    lookAt("See whether the program needs this {0}, or can make it while it does other work.");
const Remedy kLookAtBuilds =
    lookAt("If this part of the run matters to you, save the programs' binaries and load those on later runs.");
const Remedy kLeaveToDriver = lookAt("Nothing in most programs: this is the driver's own set-up and clean-up.");
const Remedy kWaitLessOften =
    lookAt("See whether the program can enqueue more work before each wait, or take its results a round late.");
const Remedy kPinSource =
    lookAt("See whether the data can live in a mapped buffer with CL_MEM_ALLOC_HOST_PTR, which needs no such copy.");
const Remedy kLookAtGaps = lookAt("Select one of the gaps on the timeline, to see what the device waited for.");
const Remedy kTimeAll = lookAt("Time every command to see it.", NextStep::TimeAllCommands);
const Remedy kLookAtWait = lookAt("Look for a kernel that does not end, or a user event that nothing completes.");

constexpr std::array<std::string_view, 5> kDriverSetUp{"clGetPlatformIDs", "clGetDeviceIDs", "clCreateContext",
                                                       "clCreateContextFromType", "clReleaseContext"};

/// The host's time in one OpenCL function, or in the program's own code.
struct HostShare {
    Index function = kNoIndex;
    int64_t ns = 0;
    int64_t count = 0;
    Index call = kNoIndex; ///< The longest at its costliest line. For own code, the call that follows.

    bool isOwnCode() const { return function == kNoIndex; }
};

/// The largest first.
std::vector<HostShare> sumByFunction(const OpenRows& rows)
{
    std::vector<HostShare> shares;
    for (const OpenRow* row : rows) {
        auto share = std::ranges::find(shares, row->key.subject, &HostShare::function);
        if (share == shares.end())
            share = shares.insert(share, {.function = row->key.subject, .call = row->worst().item.index});
        share->ns += row->costNs;
        share->count += row->count;
    }
    std::ranges::stable_sort(shares, std::greater(), &HostShare::ns);
    return shares;
}

const Remedy& nextStepFor(const Trace& trace, const HostShare& share)
{
    if (share.isOwnCode())
        return trace.samples.isEmpty() ? kRecordSamples : kLookAtFunctions;
    const Call& call = trace.calls[share.call];
    if (std::ranges::count(kDriverSetUp, trace.nameOf(call)) > 0)
        return kLeaveToDriver;
    if (trace.roleOf(call) == CallRole::Build && isFromSource(trace, call.object()))
        return kLookAtBuilds;
    return share.count > 1 ? kCallLessOften : kLookAtOneCall;
}

void describeHostTime(Zone zone, const std::vector<HostShare>& shares, FindingWriter& out)
{
    constexpr std::array kZones{"before the first command", "in the loop", "between commands",
                                "after the last command"};
    const Trace& trace = out.trace;
    out.setTitle("Time goes into the host, {}", kZones[static_cast<size_t>(zone)]);
    out.nameInRemedy(trace.nameOf(trace.calls[shares[0].call]));
    out.finding.count = shares[0].count;
    const std::string ownCode =
        trace.hasAllCalls ? "the program's own code" : "its own code, or in calls that the trace lacks";
    std::vector<std::string> named;
    for (const HostShare& share : shares) {
        if (!policy::isLittle(share.ns, out.claim.costNs))
            named.push_back(fmt::format("{} in {}", formatDuration(share.ns),
                                        share.isOwnCode() ? ownCode : trace.functions[share.function].name));
    }
    if (named.empty())
        return out.explain("It is spread over many functions.");
    out.explain("Of that, the host spends {}.", fmt::join(named, ", "));

    const auto own = std::ranges::find_if(shares, &HostShare::isOwnCode);
    if (own == shares.end() || policy::isLittle(own->ns, out.claim.costNs))
        return;
    const Index callSite = out.finding.site;
    const bool isBlamed =
        Blame(out.context.evidence, Blame::Both, out.claim.stretches).explain(out, "Its own code spends", own->ns);
    if (own != shares.begin())
        out.finding.site = callSite;
    else if (!isBlamed)
        out.explain("The costliest stretch of its own code ends at {}.", out.describeCall(own->call));
}

struct OverheadShares {
    int64_t returnNs = 0;
    int64_t returnCount = 0;
    int64_t beforeStagedNs = 0;
    Index wait = kNoIndex; ///< The longest at the costliest line.
};

void describeOverheadShares(const OverheadShares& shares, FindingWriter& out)
{
    if (out.trace.calls.empty()) {
        out.setTitle("The device is idle between commands");
        return out.explain("Without the host's calls, the trace cannot tell why.");
    }
    out.setTitle("Time goes into launch and synchronisation overhead");
    if (out.claim.costNs > shares.returnNs)
        out.explain("Starting the commands takes {}.", formatDuration(out.claim.costNs - shares.returnNs));
    if (policy::isSome(shares.beforeStagedNs, out.claim.costNs))
        out.explain("Of that, {} is before large writes from unpinned memory, which the driver copies first.",
                    formatDuration(shares.beforeStagedNs));
    if (shares.wait != kNoIndex)
        out.explain("Returning from {} takes {}, above all {}.", formatCount(shares.returnCount, "wait"),
                    formatDuration(shares.returnNs), out.describeCall(shares.wait));
}

void describeUntimed(FindingWriter& out)
{
    out.setTitle("Much of the loop was not timed");
    out.explain("The timed commands do not explain this time. Any command may have run in it, or none.");
}

void describeOpenWait(FindingWriter& out)
{
    out.setTitle("{} had not returned when the trace ended", out.trace.nameOf(out.trace.calls[out.worst()]));
    out.explain("The trace does not show whether the device was working in that time.");
}

} // namespace

Pattern joinRows(const OpenRows& rows)
{
    Pattern all;
    for (const OpenRow* row : rows)
        all.join(*row);
    for (const OpenRow* row : rows) {
        if (row == rows[0] || row->isLargestOfLoop || !policy::isLittle(row->costNs, all.costNs))
            all.sites.push_back(row->key.site);
    }
    return all;
}

Claim claimHostTime(const Trace& trace, const OpenRows& rows, Zone zone)
{
    const std::vector<HostShare> shares = sumByFunction(rows);
    Claim claim{joinRows(rows), &nextStepFor(trace, shares[0]), std::bind_front(describeHostTime, zone, shares)};
    claim.sites.insert(claim.sites.begin(), trace.calls[shares[0].call].site);
    claim.occurrences.clear();
    for (const OpenRow* row : rows) {
        if (row->key.subject == shares[0].function)
            claim.occurrences.insert(claim.occurrences.end(), row->occurrences.begin(), row->occurrences.end());
    }
    return claim;
}

Claim claimOverhead(const Evidence& evidence, const OpenRows& rows)
{
    OverheadShares shares;
    std::vector<Index> waitSites;
    for (const OpenRow* row : rows) {
        if (row->key.cause == PathCause::Launch) {
            const Index command = row->middle().item.index;
            if (evidence.isStaged(command) && evidence.trace.commands[command].does(effect::ReadsHost))
                shares.beforeStagedNs += row->costNs;
            continue;
        }
        if (shares.wait == kNoIndex)
            shares.wait = row->worst().item.index;
        shares.returnNs += row->costNs;
        shares.returnCount += row->count;
        waitSites.push_back(row->key.site);
    }
    Claim claim{joinRows(rows), &kLookAtGaps, std::bind_front(describeOverheadShares, shares)};
    if (policy::isMost(shares.beforeStagedNs, claim.costNs)) {
        claim.remedy = &kPinSource;
    } else if (!policy::isLittle(shares.returnNs, claim.costNs)) {
        // After each wait, the next launch finds the device idle too.
        claim.remedy = &kWaitLessOften;
        claim.sites.insert(claim.sites.begin(), waitSites[0]);
    }
    return claim;
}

Claim claimUntimed(const OpenRow& row)
{
    return {joinRows({&row}), &kTimeAll, describeUntimed};
}

Claim claimOpenWait(const OpenRow& row)
{
    return {joinRows({&row}), &kLookAtWait, describeOpenWait};
}

} // namespace gapline
