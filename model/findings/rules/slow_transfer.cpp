// Large transfers far under the rate that the device reaches with better host memory, or that is typical.

#include "model/findings/host_ranges.h"
#include "model/findings/rule.h"

namespace gapline::rules::slow_transfer {
namespace {

const Remedy kPinMemory{ChangeKind::LocalEdit,
                        "Create a buffer with CL_MEM_ALLOC_HOST_PTR, map it once, and keep the data there.",
                        Safety::safe("only the place of the host's data changes"),
                        {},
                        R"(
- data = malloc(size);
+ pinned = clCreateBuffer(ctx,
+     CL_MEM_ALLOC_HOST_PTR, size, ...);
+ data = clEnqueueMapBuffer(q, pinned, ...);)"};
const Remedy kPinForAsync{kPinMemory.kind,
                          kPinMemory.sentence,
                          Safety::safeIf("the host waits before it touches that memory, since from pinned memory a "
                                         "non-blocking transfer really returns early"),
                          {},
                          kPinMemory.example};
const Remedy kAlignMemory{
    ChangeKind::LocalEdit, "Allocate the host memory on a page boundary.", kPinMemory.safety, {}, R"(
- data = malloc(size);
+ data = aligned_alloc(4096, size);)"};

enum class HostMemory : uint8_t { Misaligned, Pageable, Pinned };

struct Transfer {
    Index command;
    HostMemory memory;
};

/// The rate that better memory would give, and how that is known.
struct BetterRate {
    enum Source : uint8_t { SeenAligned, SeenPinned, Measured, Typical };

    double bytesPerNs = 0;
    Source source = SeenPinned;

    bool needsPinning() const { return source != SeenAligned; }
    int64_t nsFor(int64_t bytes) const { return scaled(bytes, 1 / bytesPerNs); }
};

/// The large transfers, by device and type.
std::map<std::pair<Index, Index>, std::vector<Transfer>> collectTransfers(const Evidence& evidence)
{
    const Trace& trace = evidence.trace;
    std::map<std::pair<Index, Index>, std::vector<Transfer>> transfers;
    const std::map<Index, ColdReads> coldReads = findColdReads(trace);
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        // Its rate is that of page faults, and says nothing of the link.
        const auto cold = command.coldPercent > 0 ? coldReads.find(trace.siteOf(command)) : coldReads.end();
        if (cold != coldReads.end() && cold->second.refaultedCount > 0)
            continue;
        const bool isLargeCopy =
            command.does(effect::Linear) && !command.does(effect::Maps) && command.bytes >= policy::kLargeBytes;
        if (!isLargeCopy || command.hostPointer == 0 || !command.isMeasuredWork() || command.runNs() <= 0)
            continue;
        const bool isAligned = command.hostPointer % policy::kHostAlignment == 0;
        const HostMemory unpinned = isAligned ? HostMemory::Pageable : HostMemory::Misaligned;
        transfers[{trace.deviceOf(command), command.typeName}].push_back(
            {i, evidence.isPinned(i) ? HostMemory::Pinned : unpinned});
    }
    return transfers;
}

double medianRateOf(const Trace& trace, const std::vector<Index>& commands)
{
    std::vector<int64_t> bytesPerSecond;
    bytesPerSecond.reserve(commands.size());
    for (const Index i : commands)
        bytesPerSecond.push_back(scaled(kNsPerSecond, ratio(trace.commands[i].bytes, trace.commands[i].runNs())));
    return ratio(median(std::move(bytesPerSecond)), kNsPerSecond);
}

/// Of those with this memory that are not much smaller or larger than `bytes`. Zero if there are too few.
double seenRateOf(const Trace& trace, const std::vector<Transfer>& transfers, HostMemory memory, int64_t bytes)
{
    std::vector<Index> alike;
    for (const Transfer& transfer : transfers) {
        const auto [fewer, more] = std::minmax(bytes, trace.commands[transfer.command].bytes);
        if (transfer.memory == memory && policy::isSome(fewer, more))
            alike.push_back(transfer.command);
    }
    return std::ssize(alike) >= policy::kFewestSamples ? medianRateOf(trace, alike) : 0;
}

BetterRate pinnedRateFor(const Trace& trace, const std::vector<Transfer>& transfers, const Command& command)
{
    const Device& device = trace.devices[trace.deviceOf(command)];
    if (device.limits && !device.isCpu) {
        // Where host and device share their memory, pinning gains nothing.
        const size_t direction = command.does(effect::WritesHost);
        const int64_t pinnedRate = device.limits->pinnedRates[direction];
        if (pinnedRate > 0 && !policy::isNearlyAll(device.limits->pageableRates[direction], pinnedRate)) {
            const int64_t ns = device.limits->launchNs + scaled(command.bytes, ratio(kNsPerSecond, pinnedRate));
            return {ratio(command.bytes, ns), BetterRate::Measured};
        }
    }
    const double seen = seenRateOf(trace, transfers, HostMemory::Pinned, command.bytes);
    if (seen == 0 && !device.isCpu && !device.limits)
        return {policy::kTypicalPinnedBytesPerNs, BetterRate::Typical};
    return {seen, BetterRate::SeenPinned};
}

void describe(const BetterRate& better, FindingWriter& out)
{
    const Trace& trace = out.trace;
    int64_t movedBytes = 0;
    int64_t runNs = 0;
    std::map<Index, int64_t> largestBySite;
    for (const auto& [item, costNs] : out.claim.occurrences) {
        const Command& command = trace.commands[item.index];
        addTo(movedBytes, command.bytes);
        addTo(runNs, command.runNs());
        int64_t& largest = largestBySite[trace.siteOf(command)];
        largest = std::max(largest, command.bytes);
    }
    out.setTitle("Slow transfers through {} host memory", better.needsPinning() ? "unpinned" : "misaligned");
    out.explain("{} ran at {}, for {} in all.", formatCount(out.claim.count, "large transfer"),
                formatRate(movedBytes, runNs), out.total());
    const std::string rate = formatRate(scaled(kNsPerSecond, better.bytesPerNs), kNsPerSecond);
    if (better.source == BetterRate::Typical)
        out.explain("From pinned memory, a GPU on PCIe 3 typically reaches {}; this device was not measured.", rate);
    else if (better.source == BetterRate::Measured)
        out.explain("With pinned memory, this device was measured to reach {}.", rate);
    else
        out.explain("With {} memory, the same device reaches {} in this trace.",
                    better.needsPinning() ? "pinned" : "aligned", rate);
    int64_t pinnedBytes = 0;
    for (const auto& [site, bytes] : largestBySite)
        addTo(pinnedBytes, bytes);
    if (better.needsPinning())
        out.explain("The saving allows {} for pinning the memory.",
                    formatDuration(scaled(pinnedBytes, policy::kPinningNsPerByte)));
}

/// `commands` are those of one line.
void claimFaster(const RuleContext& context, const std::vector<Index>& commands, const BetterRate& better,
                 Claims& claims)
{
    const Trace& trace = context.trace;
    Pattern pattern;
    int64_t pinnedBytes = 0; // One block, as large as the largest transfer, can serve all.
    int64_t netGainNs = 0;
    bool allBlock = true;
    for (const Index i : commands) {
        const Command& command = trace.commands[i];
        const int64_t gainNs = std::max<int64_t>(0, command.runNs() - better.nsFor(command.bytes));
        const int64_t moreBytes = better.needsPinning() ? std::max<int64_t>(0, command.bytes - pinnedBytes) : 0;
        const int64_t pinningNs = scaled(moreBytes, policy::kPinningNsPerByte);
        pinnedBytes += moreBytes;
        addTo(netGainNs, gainNs - pinningNs);
        allBlock &= command.blocking == true;
        pattern.add({Item::Command, i}, command.runNs());
        pattern.edits.speedUp(i, gainNs - pinningNs);
        if (command.call != kNoIndex && !trace.calls[command.call].blocks)
            pattern.edits.shorten(command.call, std::min(gainNs, trace.calls[command.call].durationNs()));
    }
    if (netGainNs <= 0)
        return;
    const Command& first = trace.commands[commands[0]];
    const Remedy& pin = allBlock ? kPinMemory : kPinForAsync;
    Claim& claim = claims.add(std::move(pattern), trace.siteOf(first), better.needsPinning() ? pin : kAlignMemory,
                              std::bind_front(describe, better));
    claim.isConclusive = !context.isTransferTest(claim);
    claim.subject = {trace.deviceOf(first), first.typeName, better.source};
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    Claims claims;
    for (const auto& [type, transfers] : collectTransfers(context.evidence)) {
        std::map<std::pair<Index, HostMemory>, std::vector<Index>> groups; // By site.
        for (const Transfer& transfer : transfers) {
            if (transfer.memory != HostMemory::Pinned && context.coversCommand(transfer.command))
                groups[{trace.siteOf(trace.commands[transfer.command]), transfer.memory}].push_back(transfer.command);
        }
        for (const auto& [key, commands] : groups) {
            const auto timeOf = [&](Index i) { return trace.commands[i].runNs(); };
            const Command& longest = trace.commands[std::ranges::max(commands, {}, timeOf)];
            BetterRate better = pinnedRateFor(trace, transfers, longest);
            if (key.second == HostMemory::Misaligned) {
                const BetterRate aligned{seenRateOf(trace, transfers, HostMemory::Pageable, longest.bytes),
                                         BetterRate::SeenAligned};
                better = std::ranges::max(better, aligned, {}, &BetterRate::bytesPerNs);
            }
            if (better.bytesPerNs > 0 && better.bytesPerNs >= policy::kClearFactor * medianRateOf(trace, commands))
                claimFaster(context, commands, better, claims);
        }
    }
    return claims;
}

} // namespace gapline::rules::slow_transfer
