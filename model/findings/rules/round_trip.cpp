// Data that is read back, and then written to the device again from the same host range.

#include "model/findings/rule.h"
#include "model/findings/transfer_edits.h"

namespace gapline::rules::round_trip {
namespace {

const Remedy kKeepOnDevice{
    ChangeKind::Redesign,
    "Keep the data on the device. If the host changes it in between, do that step in a kernel.",
    Safety::safeIf("the host needs the data for nothing else, and puts no new data at that address"),
    {},
    R"(
  clEnqueueNDRangeKernel(q, first, ...);
- clEnqueueReadBuffer(q, buf, ...);
- clEnqueueWriteBuffer(q, buf, ...);
  clEnqueueNDRangeKernel(q, second, ...);)"};

struct Trip {
    Index read = kNoIndex;
    Index write = kNoIndex;
};

struct Trips : Pattern {
    int64_t rewritableCount = 0;

    void addTrip(const RuleContext& context, const Trip& trip)
    {
        const Command& read = context.trace.commands[trip.read];
        const Command& write = context.trace.commands[trip.write];
        addNeedlessTransfer(context, trip.read, *this);
        addNeedlessTransfer(context, trip.write, *this);
        --count;
        sites = {context.trace.siteOf(write)};
        rewritableCount += couldHaveRewritten(context, read.call, write.call, read.bytes);
    }
};

void describe(bool isUnchanged, FindingWriter& out)
{
    out.setTitle("{} go to the host and back in each round", formatBytes(out.trace.commands[out.worst()].bytes));
    out.explain("Data is read back and then written to the device again from the same address, {}.", out.times());
    out.explain("Each trip takes {}.", out.each());
    if (isUnchanged)
        out.explain("The thread has no time to change much of it in between.");
    else
        out.explain("The saving leaves out whatever the host does to the data in between.");
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    std::map<Index, Trips> groups;                     // By the site of the read.
    std::map<std::pair<Index, uint64_t>, Index> reads; // By process and address.
    std::map<Index, Trip> returned;                    // By buffer, until a kernel uses it.
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        if (command.does(effect::Launch) && !returned.empty()) {
            for (const Index memory : trace.memoryOf(command)) {
                if (const auto trip = returned.extract(memory))
                    groups[trace.siteOf(trace.commands[trip.mapped().read])].addTrip(context, trip.mapped());
            }
        }
        const bool movesArray = command.hostPointer != 0 && command.bytes >= policy::kSmallBytes;
        if (!movesArray || command.call == kNoIndex || !context.coversCommand(i))
            continue;
        const std::pair address(trace.queues[command.queue].process, command.hostPointer);
        if (command.does(effect::WritesHost))
            reads[address] = i;
        if (!command.does(effect::ReadsHost) || !reads.contains(address))
            continue;
        // Between two devices, the host is the way.
        const Index read = reads.extract(address).mapped();
        if (trace.commands[read].bytes == command.bytes &&
            trace.deviceOf(trace.commands[read]) == trace.deviceOf(command))
            returned[command.target] = {read, i};
    }
    Claims claims;
    for (auto& [site, trips] : groups) {
        const bool isUnchanged = policy::isMost(trips.count - trips.rewritableCount, trips.count);
        if (trips.count >= policy::kLeastRepeats)
            claims.add(std::move(trips), site, kKeepOnDevice, std::bind_front(describe, isUnchanged)).subject = {
                isUnchanged, 0, 0};
    }
    return claims;
}

} // namespace gapline::rules::round_trip
