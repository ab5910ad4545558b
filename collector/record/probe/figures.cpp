#include "collector/record/probe/figures.h"

#include "collector/record/probe/run_probe.h"
#include "model/base/statistics.h"
#include "model/base/strings.h"

namespace gapline {
namespace {

/// The lines that are this word and `Count` numbers.
template <size_t Count>
std::vector<std::array<int64_t, Count>> numbersAfter(std::string_view word, std::string_view answer)
{
    std::vector<std::array<int64_t, Count>> lines;
    for (const std::vector<std::string>& fields : fieldsOf(answer)) {
        if (fields.size() != Count + 1 || fields[0] != word)
            continue;
        std::array<int64_t, Count>& numbers = lines.emplace_back();
        for (size_t i = 0; i < Count; ++i)
            numbers[i] = parseInteger(fields[i + 1]).value_or(0);
    }
    return lines;
}

void improve(DeviceLimits& best, const DeviceLimits& other)
{
    best.memoryRate = std::max(best.memoryRate, other.memoryRate);
    best.floatRate = std::max(best.floatRate, other.floatRate);
    best.launchNs = std::min(best.launchNs, other.launchNs);
    for (size_t i = 0; i < best.pinnedRates.size(); ++i) {
        best.pinnedRates[i] = std::max(best.pinnedRates[i], other.pinnedRates[i]);
        best.pageableRates[i] = std::max(best.pageableRates[i], other.pageableRates[i]);
    }
}

} // namespace

std::vector<ProfilingCostRow> bestCostsIn(const std::vector<std::string>& answers, DeviceId device)
{
    std::vector<ProfilingCostRow> best;
    int64_t leastLatencyNs = INT64_MAX;
    for (const std::string& answer : answers) {
        const auto costs = numbersAfter<5>("cost", answer);
        const auto latencies = numbersAfter<1>("latency", answer);
        if (costs.size() != 2 || latencies.empty())
            continue;
        const auto [latencyNs] = latencies.front();
        if (latencyNs >= leastLatencyNs)
            continue;
        leastLatencyNs = latencyNs;
        best.clear();
        for (const auto& [isTransfer, enqueueNs, roundTripNs, streamNs, bareGapNs] : costs)
            best.push_back({device, isTransfer != 0, enqueueNs, roundTripNs, streamNs, bareGapNs});
        for (const auto& [isTransfer, enqueueNs, roundTripNs, streamNs] : numbersAfter<4>("queue", answer))
            best[isTransfer != 0].ofQueueNs = {enqueueNs, roundTripNs, streamNs};
    }
    return best;
}

std::optional<DeviceLimits> bestLimitsIn(const std::vector<std::string>& answers)
{
    std::optional<DeviceLimits> best;
    for (const std::string& answer : answers) {
        for (const auto& [memory, floats, launchNs, pinnedWrite, pinnedRead, pageableWrite, pageableRead] :
             numbersAfter<7>("limits", answer)) {
            const DeviceLimits limits{
                memory, floats, launchNs, {pinnedWrite, pinnedRead}, {pageableWrite, pageableRead}};
            best = best.value_or(limits);
            improve(*best, limits);
        }
    }
    return best;
}

double lostShareIn(std::string_view answer)
{
    const auto waits = numbersAfter<2>("waited", answer);
    if (waits.empty())
        return 1;
    const auto [lostNs, ranNs] = waits.front();
    return ratio(lostNs, lostNs + ranNs);
}

} // namespace gapline
