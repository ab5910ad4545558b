#include "model/analysis/round_spread.h"

#include "model/analysis/policy.h"

#include <cmath>
#include <functional>

namespace gapline {
namespace {

bool isLongerRound(const Round& a, const Round& b)
{
    return std::pair(a.range.lengthNs(), b.number) > std::pair(b.range.lengthNs(), a.number);
}

/// Reorders them.
Round roundAtShare(std::vector<Round>& rounds, double share)
{
    const auto at =
        rounds.rbegin() + std::llround(share * static_cast<double>(rounds.size() - 1) - policy::kNegligibleShare);
    std::nth_element(rounds.begin(), std::prev(at.base()), rounds.end(), isLongerRound);
    return *at;
}

/// What a round has to take beyond the median to be slow.
int64_t leastExtraNsOf(int64_t medianNs, bool isRequest)
{
    const int64_t clearNs = isRequest ? std::max(scaled(medianNs, policy::kSomeShare), policy::kLateNs)
                                      : std::max(medianNs, policy::kWakingNs);
    // A long round varies less by chance than a short one.
    return std::min(clearNs, std::max(scaled(medianNs, policy::kLittleShare), policy::kLongGapNs));
}

} // namespace

RoundSpread spreadOfRounds(const Trace& trace, std::vector<Round> rounds, bool areRequests)
{
    std::erase_if(rounds, [&](const Round& round) { return trace.overlapsPause(round.range); });
    RoundSpread spread{.count = std::ssize(rounds), .all = rounds};
    if (rounds.empty())
        return spread;
    spread.medianNs = roundAtShare(rounds, kMedian).range.lengthNs();
    const Round nearlySlowest = roundAtShare(rounds, kP99);
    if (scaled(spread.count, 1 - kP99) > 0)
        spread.p99Ns = nearlySlowest.range.lengthNs();
    const auto fewCount = std::min(spread.count, policy::kManyRepeats);
    std::ranges::partial_sort(rounds, rounds.begin() + fewCount, isLongerRound);
    spread.slowest = rounds.front();

    const int64_t leastExtraNs = leastExtraNsOf(spread.medianNs, areRequests);
    const auto extraNsOf = [&](const Round& round) { return round.range.lengthNs() - spread.medianNs; };
    // Where threads enqueue side by side, most rounds can lie within others, and none is typical.
    const auto isSlow = [&](const Round& round) { return spread.medianNs > 0 && extraNsOf(round) > leastExtraNs; };
    for (const Round& round : rounds) {
        if (!isSlow(round))
            continue;
        addTo(spread.slowExtraNs, extraNsOf(round));
        if (++spread.slowCount <= fewCount)
            spread.slow.push_back(round);
    }
    if (isSlow(nearlySlowest) && isLongerRound(spread.slow.back(), nearlySlowest))
        spread.slow.push_back(nearlySlowest);

    const auto typicalEnd = rounds.begin() + std::min(spread.count, policy::kLeastRepeats);
    std::ranges::partial_sort(rounds, typicalEnd, {},
                              [&](const Round& round) { return std::pair(std::abs(extraNsOf(round)), round.number); });
    std::copy_if(rounds.begin(), typicalEnd, std::back_inserter(spread.typical), std::not_fn(isSlow));
    return spread;
}

} // namespace gapline
