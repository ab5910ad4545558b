// Reads that pay for page faults, since each goes into newly allocated memory. The saving leaves out the time of
// freeing that memory.

#include "model/findings/host_ranges.h"
#include "model/findings/rule.h"

namespace gapline::rules::cold_host_memory {
namespace {

const Remedy kKeepMemory{ChangeKind::LocalEdit,
                         "Allocate the host memory once, and read into it in each round.",
                         Safety::safeIf("the program is done with one round's data before the next read overwrites it"),
                         {},
                         R"(
+ frame = malloc(size);
  for (...) {
-   frame = malloc(size);
    clEnqueueReadBuffer(q, ..., frame);
-   free(frame);)",
                         R"(
+ out = np.empty(x.shape, x.dtype)
  for step in range(n):
-     out = x.get()
+     x.get(ary=out))"};

/// Of the device's reads into memory that has its pages, per second. Zero if that is not known.
int64_t warmRateOf(const Trace& trace, const Command& read)
{
    const std::optional<DeviceLimits>& limits = trace.devices[trace.deviceOf(read)].limits;
    return limits ? limits->pageableRates[1] : 0;
}

void describe(FindingWriter& out)
{
    const Trace& trace = out.trace;
    int64_t bytes = 0;
    int64_t runNs = 0;
    for (const auto& [item, costNs] : out.claim.occurrences) {
        addTo(bytes, trace.commands[item.index].bytes);
        addTo(runNs, trace.commands[item.index].runNs());
    }
    const Command& worst = trace.commands[out.worst()];
    out.setTitle("Reads of {} go into newly allocated host memory", formatBytes(worst.bytes));
    out.explain("{} found their destination without pages, and took its page faults.",
                formatCount(out.claim.count, "read"));
    if (out.claim.isConclusive)
        out.explain("The same addresses come back, so the program frees that memory.");
    else
        out.explain("Each is at a new address, so the program may be keeping all the results.");
    out.explain("They ran at {}.", formatRate(bytes, runNs));
    if (const int64_t rate = warmRateOf(trace, worst); rate > 0)
        out.explain("Into memory that has its pages, this device was measured to reach {}.",
                    formatRate(rate, kNsPerSecond));
    else
        out.explain("How much of that time is page faults is not known, since the device was not measured.");
    if (!out.context.isOnCpu(worst))
        out.addToRemedy("A mapped buffer with CL_MEM_ALLOC_HOST_PTR can be faster still.");
}

void addRead(const RuleContext& context, Index index, Pattern& reads)
{
    const Trace& trace = context.trace;
    const Command& read = trace.commands[index];
    if (!read.hasRun() || read.call == kNoIndex || !context.coversCommand(index))
        return;
    const int64_t warmNs = scaled(read.bytes, ratio(kNsPerSecond, warmRateOf(trace, read)));
    const int64_t faultsNs = std::max<int64_t>(0, read.runNs() - warmNs);
    reads.add({Item::Command, index}, faultsNs);
    reads.edits.speedUp(index, faultsNs);
    // A driver can make the copy inside a call that was not to block.
    if (!trace.calls[read.call].blocks)
        reads.edits.shorten(read.call, std::min(faultsNs, trace.calls[read.call].durationNs()));
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    Claims claims;
    for (const auto& [site, cold] : findColdReads(trace)) {
        Pattern reads;
        for (const Index command : cold.commands)
            addRead(context, command, reads);
        if (reads.count == 0)
            continue;
        const auto isMeasured = [&](Index read) { return warmRateOf(trace, trace.commands[read]) > 0; };
        Claim& claim = claims.add(std::move(reads), site, kKeepMemory, describe);
        claim.predictsSaving = std::ranges::all_of(cold.commands, isMeasured);
        claim.isConclusive = cold.refaultedCount > 0;
    }
    return claims;
}

} // namespace gapline::rules::cold_host_memory
