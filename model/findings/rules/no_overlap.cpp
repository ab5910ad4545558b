// Transfers and kernels on unrelated buffers that take turns in one queue.

#include "model/findings/rule.h"

namespace gapline::rules::no_overlap {
namespace {

const Remedy kUseSecondQueue{
    ChangeKind::Rework,
    "Put the transfers on a second queue, non-blocking and from pinned memory, and join the queues with events.",
    Safety::safeIf("events order each transfer against the kernels that do use its buffer, and the host waits for a "
                   "transfer before it touches that memory or relies on earlier commands being over"),
    {},
    R"(
  clEnqueueNDRangeKernel(q, first, ...);
- clEnqueueWriteBuffer(q, b, ...);
+ clEnqueueWriteBuffer(q2, b, ..., &copied);
+ clFlush(q2);
  // the kernel that uses b:
- clEnqueueNDRangeKernel(q, second, ...);
+ clEnqueueNDRangeKernel(q, second, ...,
+     1, &copied, NULL);)"};

struct Transfers : Pattern {
    Index kernel = kNoIndex;
};

/// A CPU has no engine of its own for copying. Where transfers overlap other queues' work already, there may be nothing
/// left to gain.
bool hasIdleCopyEngine(const RuleContext& context, const Command& command)
{
    const DeviceActivity& activity = context.evidence.activityOf(command);
    const int64_t overlapNs = activity.kernelNs + activity.transferNs - activity.busyNs;
    return !context.isOnCpu(command) && policy::isLittle(overlapNs, activity.transferNs);
}

bool areUnrelated(const Trace& trace, const Command& a, const Command& b)
{
    const std::vector<Index> first = trace.memoryOf(a);
    const std::vector<Index> second = trace.memoryOf(b);
    return !first.empty() && !second.empty() && std::ranges::find_first_of(first, second) == first.end();
}

/// For how long two neighbours in a queue could have run side by side.
int64_t possibleOverlapOf(const RuleContext& context, const Command& kernel, const Command& transfer)
{
    const bool arePair = kernel.kind() == CommandKind::Kernel && transfer.does(effect::ReadsHost | effect::WritesHost);
    if (!arePair || !kernel.isTimedWork() || !transfer.isTimedWork() || !hasIdleCopyEngine(context, kernel))
        return 0;
    const int64_t ns = std::min(kernel.runNs(), transfer.runNs());
    return ns >= policy::kLongestEnqueueNs && areUnrelated(context.trace, kernel, transfer) ? ns : 0;
}

void describe(Index kernel, FindingWriter& out)
{
    out.setTitle("Transfers and kernels run one at a time, but could overlap");
    out.explain("In one queue, {} and {} ran one after the other {} and shared no buffer.",
                out.describeCommand(out.worst()), out.describeCommand(kernel), out.times());
    out.explain("They could have overlapped for {}.", out.total());
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    std::map<Index, Transfers> groups; // By site.
    std::vector<bool> isPaired(trace.commands.size());
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Index previous = context.evidence.dependencies.previousOf(i);
        if (previous == kNoIndex || isPaired[previous] || trace.queues[trace.commands[i].queue].outOfOrder)
            continue;
        const bool isKernel = trace.commands[i].kind() == CommandKind::Kernel;
        const Index kernel = isKernel ? i : previous;
        const Index transfer = isKernel ? previous : i;
        const int64_t ns = possibleOverlapOf(context, trace.commands[kernel], trace.commands[transfer]);
        if (ns == 0 || !context.coversCommand(transfer))
            continue;
        isPaired[i] = true;
        Transfers& transfers = groups[trace.siteOf(trace.commands[transfer])];
        transfers.add({Item::Command, transfer}, ns);
        transfers.edits.speedUp(transfer, ns);
        transfers.kernel = kernel;
    }
    Claims claims;
    for (const auto& [site, transfers] : groups) {
        if (transfers.count >= policy::kFewestSamples)
            claims.add(transfers, site, kUseSecondQueue, std::bind_front(describe, transfers.kernel));
    }
    return claims;
}

} // namespace gapline::rules::no_overlap
