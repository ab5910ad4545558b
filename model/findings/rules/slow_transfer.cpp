// Large transfers far under the rate that the device reaches with better host memory, or that is typical.

#include "model/findings/inquiry.h"

namespace gapline {
namespace {

constexpr int64_t kLargeBytes = 1 << 20;
constexpr uint64_t kAlignment = 64;
constexpr uint32_t kAllocateHostPointer = 1U << 4;
constexpr double kSlowFactor = 2;
constexpr int64_t kTypicalPinnedRate = 12'000'000; // Bytes a millisecond, over PCIe 3 with 16 lanes.
constexpr double kPinningNsPerByte = 0.3;

/// What pinned memory was measured to reach for a transfer like this, in bytes a millisecond. Zero where it was not
/// measured or is no better than other memory, as where host and device share theirs.
int64_t measuredPinnedRate(const Device& device, const Command& command)
{
    const size_t direction = command.does(effect::WritesHost) ? 1 : 0;
    if (!device.limits || device.isCpu ||
        ratio(device.limits->pinnedRates[direction], device.limits->pageableRates[direction]) < 1.25)
        return 0;
    const int64_t ns =
        device.limits->launchNs + scaled(command.bytes, ratio(1'000'000'000, device.limits->pinnedRates[direction]));
    return scaled(command.bytes, ratio(1'000'000, ns));
}

/// From the worst to the best.
enum HostMemory : uint8_t { Misaligned, Pageable, Pinned };

struct Transfer {
    Index command;
    HostMemory memory;
};

/// By device and type.
std::map<std::pair<Index, Index>, std::vector<Transfer>> collectTransfers(const Trace& trace)
{
    std::map<std::pair<Index, Index>, std::vector<Transfer>> transfers;
    std::map<std::pair<Index, uint64_t>, uint64_t> pinned; // By process and start, the end.
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        if (command.hostPointer == 0 || command.bytes < 0)
            continue;
        const std::pair start(trace.queues[command.queue].process, command.hostPointer);
        if (command.type == CommandType::MAP_BUFFER && command.source != kNoIndex &&
            (trace.objects[command.source].flags & kAllocateHostPointer))
            pinned[start] = command.hostPointer + static_cast<uint64_t>(command.bytes);
        else if (command.does(effect::Unmaps))
            pinned.erase(start);
        if (!command.does(effect::Linear) || command.does(effect::Maps) || command.bytes < kLargeBytes ||
            !command.isMeasuredWork() || command.runNs() == 0)
            continue;
        auto block = pinned.upper_bound(start);
        const bool isPinned =
            block != pinned.begin() && (--block)->first.first == start.first && command.hostPointer < block->second;
        transfers[{trace.deviceOf(command), command.typeName}].push_back({i, isPinned ? Pinned
                                                                             : command.hostPointer % kAlignment == 0
                                                                                 ? Pageable
                                                                                 : Misaligned});
    }
    return transfers;
}

/// The median, in bytes a millisecond, of those with this memory that are not much smaller or larger than `bytes`.
int64_t rateOf(const Trace& trace, const std::vector<Transfer>& transfers, HostMemory memory, int64_t bytes)
{
    std::vector<int64_t> rates;
    for (const Transfer& transfer : transfers) {
        const Command& command = trace.commands[transfer.command];
        if (transfer.memory == memory && command.bytes >= bytes / 4 && command.bytes / 4 <= bytes)
            rates.push_back(scaled(command.bytes, 1e6 / static_cast<double>(command.runNs())));
    }
    return rates.size() >= 3 ? median(std::move(rates)) : 0;
}

} // namespace

void findSlowTransfers(Inquiry& inquiry)
{
    const Trace& trace = inquiry.trace;
    for (const auto& [key, transfers] : collectTransfers(trace)) {
        std::map<std::pair<Index, HostMemory>, Candidate> groups;
        for (const Transfer& transfer : transfers) {
            const Command& command = trace.commands[transfer.command];
            if (transfer.memory != Pinned && inquiry.coversCommand(transfer.command) &&
                !inquiry.isExplained({Item::Command, transfer.command}))
                groups[{trace.siteOf(command), transfer.memory}].add({Item::Command, transfer.command},
                                                                     command.runNs());
        }
        for (auto& [group, candidate] : costliestFirst(std::move(groups))) {
            if (!inquiry.matters(candidate.costNs))
                break;
            const Command& worst = trace.commands[candidate.worst().item.index];
            const Device& device = trace.devices[key.first];
            const int64_t bytes = worst.bytes;
            const int64_t measuredRate = measuredPinnedRate(device, worst);
            const int64_t seenRate = rateOf(trace, transfers, Pinned, bytes);
            const bool isTypical = seenRate == 0 && !device.isCpu && !device.limits;
            const int64_t pinnedRate = measuredRate > 0 ? measuredRate : isTypical ? kTypicalPinnedRate : seenRate;
            const int64_t alignedRate = group.second == Misaligned ? rateOf(trace, transfers, Pageable, bytes) : 0;
            const int64_t bestRate = std::max(pinnedRate, alignedRate);
            const bool needsPinning = pinnedRate >= alignedRate;
            std::vector<int64_t> rates;
            int64_t pinnedBytes = 0; // One block, as large as the largest transfer, can serve all.
            bool allBlock = true;
            for (const auto& [item, runNs] : candidate.occurrences) {
                const int64_t moved = trace.commands[item.index].bytes;
                rates.push_back(scaled(moved, 1e6 / static_cast<double>(runNs)));
                const int64_t gainNs = std::max<int64_t>(0, runNs - scaled(moved, ratio(1'000'000, bestRate)));
                const int64_t moreBytes = needsPinning ? std::max<int64_t>(0, moved - pinnedBytes) : 0;
                pinnedBytes += moreBytes;
                allBlock &= trace.commands[item.index].blocking.value_or(false);
                candidate.change.speedUp(item.index, gainNs - scaled(moreBytes, kPinningNsPerByte));
                if (const Index call = trace.commands[item.index].call; call != kNoIndex && !trace.calls[call].blocks)
                    candidate.change.shorten(call, std::min(gainNs, trace.calls[call].durationNs()));
            }
            const int64_t rate = median(std::move(rates));
            if (ratio(bestRate, rate) < kSlowFactor)
                continue;
            candidate.site = group.first;
            candidate.isProblem = !inquiry.isInTransferTest(candidate);
            candidate.title =
                fmt::format("Slow transfers through {} host memory", needsPinning ? "unpinned" : "misaligned");
            candidate.explanation =
                fmt::format("{} ran at {}, for {} in all. ", formatCount(candidate.count, "large transfer"),
                            formatRate(rate, 1'000'000), formatDuration(candidate.costNs));
            candidate.explanation +=
                needsPinning && isTypical
                    ? fmt::format(
                          "From pinned memory, a GPU on PCIe 3 typically reaches {}; this device was not measured.",
                          formatRate(bestRate, 1'000'000))
                : needsPinning && measuredRate > 0
                    ? fmt::format("With pinned memory, this device was measured to reach {}.",
                                  formatRate(bestRate, 1'000'000))
                    : fmt::format("With {} memory, the same device reaches {} in this trace.",
                                  needsPinning ? "pinned" : "aligned", formatRate(bestRate, 1'000'000));
            if (needsPinning)
                candidate.explanation += fmt::format(" The saving allows {} for pinning the memory.",
                                                     formatDuration(scaled(pinnedBytes, kPinningNsPerByte)));
            inquiry.propose(std::move(candidate),
                            {needsPinning ? Action::PinMemory : Action::AlignMemory,
                             allBlock || !needsPinning
                                 ? Safety::safe("only the place of the host's data changes")
                                 : Safety::safeIf("the host waits before it touches that memory, since from pinned "
                                                  "memory a non-blocking transfer really returns early")});
        }
    }
}

} // namespace gapline
