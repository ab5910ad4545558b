// A few bytes that are written to one buffer before each launch that uses it.

#include "model/findings/rule.h"
#include "model/findings/transfer_edits.h"

namespace gapline::rules::constant_upload {
namespace {

const Remedy kPassByValue{ChangeKind::Redesign,
                          "Pass the value as a kernel argument, with clSetKernelArg.",
                          Safety::safeIf("the kernels only read that buffer"),
                          {},
                          R"(
- clEnqueueWriteBuffer(q, b, ..., &dt, ...);
+ clSetKernelArg(k, 2, sizeof dt, &dt);
  clEnqueueNDRangeKernel(q, k, ...);)"};

bool fillsSmallBuffer(const Trace& trace, const Command& command)
{
    if (!command.does(effect::ReadsHost) || command.target == kNoIndex || command.call == kNoIndex)
        return false;
    const int64_t bytes = trace.objects[command.target].bytes;
    return bytes > 0 && bytes <= policy::kArgumentBytes && command.bytes == bytes;
}

void describe(FindingWriter& out)
{
    const bool isOne = out.claim.joinedCount == 1;
    if (isOne)
        out.setTitle("A constant of {} is uploaded before each launch",
                     formatBytes(out.trace.commands[out.worst()].bytes));
    else
        out.setTitle("{} constants are uploaded before each launch", out.claim.joinedCount);
    out.explain("The same {} written {}, each time for the next kernel.", isOne ? "buffer is" : "buffers are",
                out.times());
    out.explain("A write costs {}, nearly all of it overhead.", out.each());
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    std::map<std::pair<Index, Index>, Pattern> writes; // By site and buffer.
    std::map<Index, Index> unused;                     // A buffer's write, until a command uses it.
    std::vector<bool> isResult(trace.objects.size());
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        if (command.kind() == CommandKind::Transfer && command.source != kNoIndex)
            isResult[command.source] = true;
        if (fillsSmallBuffer(trace, command) && context.coversCommand(i))
            unused[command.target] = i;
        if (!command.does(effect::Launch) || unused.empty())
            continue;
        for (const Index memory : trace.memoryOf(command)) {
            if (const auto write = unused.extract(memory))
                addNeedlessTransfer(context, write.mapped(),
                                    writes[{trace.siteOf(trace.commands[write.mapped()]), memory}]);
        }
    }
    Claims claims;
    for (auto& [key, pattern] : writes) {
        // One that is read back is a counter or a flag that kernels write, and that the host resets.
        if (pattern.count >= policy::kLeastRepeats && !isResult[key.second])
            claims.add(std::move(pattern), key.first, kPassByValue, describe);
    }
    return claims;
}

} // namespace gapline::rules::constant_upload
