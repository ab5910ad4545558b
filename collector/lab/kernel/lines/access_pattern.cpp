#include "collector/lab/kernel/lines/access_pattern.h"

#include "model/base/statistics.h"

namespace gapline {
namespace {

/// As on the GPUs of NVIDIA and AMD.
constexpr uint64_t kBankCount = 32;
constexpr uint64_t kBankBytes = 4;
constexpr double kLeastStrideShare = 0.6;

using Addresses = std::vector<uint64_t>;

std::vector<Addresses> batchesOf(const LaneSamples& samples, Neighbours neighbours)
{
    std::vector<Addresses> batches;
    for (const std::vector<LaneSample>& subGroup : samples) {
        std::map<uint32_t, Addresses> byKey;
        for (const LaneSample& sample : subGroup) {
            const uint32_t key = neighbours == Neighbours::SameLane ? sample.lane : sample.turn;
            byKey[neighbours == Neighbours::AnyLane ? 0 : key].push_back(sample.value);
        }
        for (auto& [key, batch] : byKey)
            batches.push_back(std::move(batch));
    }
    return batches;
}

std::set<uint64_t> unitsTouched(const Addresses& batch, uint64_t bytes, uint64_t unitBytes)
{
    std::set<uint64_t> units;
    for (const uint64_t address : batch) {
        for (uint64_t unit = address / unitBytes; unit <= (address + bytes - 1) / unitBytes; ++unit)
            units.insert(unit);
    }
    return units;
}

/// A CPU's batch is cut out of a longer run of accesses, which uses the rest of its first and last cache line.
void moveToLineStart(Addresses& batch, uint64_t lineBytes)
{
    const uint64_t offset = std::ranges::min(batch) % lineBytes;
    for (uint64_t& address : batch)
        address -= offset;
}

/// Where fewer lines could not hold what is used, as when all lanes read one value, nothing counts as wasted.
double efficiencyOf(const std::vector<Addresses>& batches, uint64_t bytes, uint64_t lineBytes)
{
    uint64_t neededLines = 0;
    uint64_t movedLines = 0;
    for (const Addresses& batch : batches) {
        const uint64_t lines = unitsTouched(batch, bytes, lineBytes).size();
        const uint64_t usedBytes = std::set(batch.begin(), batch.end()).size() * bytes;
        neededLines += std::min((usedBytes + lineBytes - 1) / lineBytes, lines);
        movedLines += lines;
    }
    return static_cast<double>(neededLines) / static_cast<double>(movedLines);
}

double bankWaysOf(const std::vector<Addresses>& turns, uint64_t bytes)
{
    uint64_t passes = 0;
    uint64_t leastPasses = 0;
    for (const Addresses& turn : turns) {
        const std::set<uint64_t> words = unitsTouched(turn, bytes, kBankBytes);
        std::array<uint64_t, kBankCount> inBank{};
        for (const uint64_t word : words)
            ++inBank[word % kBankCount];
        passes += std::ranges::max(inBank);
        leastPasses += (words.size() + kBankCount - 1) / kBankCount;
    }
    return static_cast<double>(passes) / static_cast<double>(leastPasses);
}

int64_t strideOf(const std::vector<Addresses>& batches)
{
    std::map<int64_t, int64_t> counts;
    int64_t total = 0;
    for (const Addresses& batch : batches) {
        for (size_t i = 1; i < batch.size(); ++i) {
            if (batch[i] != batch[i - 1]) {
                ++counts[std::abs(static_cast<int64_t>(batch[i] - batch[i - 1]))];
                ++total;
            }
        }
    }
    const auto usual = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
    return total > 0 && ratio(usual->second, total) >= kLeastStrideShare ? usual->first : 0;
}

} // namespace

std::optional<AccessPattern> patternOf(const LaneSamples& addresses, uint64_t bytes, uint64_t lineBytes,
                                       Neighbours neighbours)
{
    const std::vector<Addresses> turns = batchesOf(addresses, Neighbours::SameTurn);
    if (turns.empty() || bytes == 0)
        return std::nullopt;
    std::vector<Addresses> batches = batchesOf(addresses, neighbours);
    if (neighbours != Neighbours::SameTurn) {
        for (Addresses& batch : batches)
            moveToLineStart(batch, lineBytes);
    }
    AccessPattern pattern{.efficiency = efficiencyOf(batches, bytes, lineBytes),
                          .bankWays = bankWaysOf(turns, bytes),
                          .strideBytes = strideOf(neighbours == Neighbours::SameLane ? batches : turns)};
    int64_t count = 0;
    int64_t distinctCount = 0;
    std::set<uint64_t> all;
    for (const Addresses& subGroup : batchesOf(addresses, Neighbours::AnyLane)) {
        std::set<uint64_t> distinct(subGroup.begin(), subGroup.end());
        count += std::ssize(subGroup);
        distinctCount += std::ssize(distinct);
        all.merge(distinct);
    }
    pattern.repeatedShare = 1 - ratio(distinctCount, count);
    pattern.spanBytes = *all.rbegin() - *all.begin() + bytes;
    return pattern;
}

} // namespace gapline
