#include "collector/record/probe/free_cores.h"

#include "collector/wire/clock.h"
#include "model/base/statistics.h"

#include <atomic>
#include <system_error>
#include <thread>

namespace gapline {
namespace {

/// Several of the scheduler's time slices, so that a thread that shares its core loses it at least once.
constexpr int64_t kSpinNs = 20'000'000;
/// An interrupt is shorter, and another thread's turn is longer.
constexpr int64_t kLeastTurnNs = 100'000;
/// One brief task of the system's does not make a machine busy.
constexpr int kSpinAttempts = 3;

int64_t spinAndCountLostNs()
{
    int64_t lostNs = 0;
    int64_t lastNs = wire::nowNs();
    for (const int64_t untilNs = lastNs + kSpinNs; lastNs < untilNs;) {
        const int64_t stepNs = wire::nowNs() - lastNs;
        if (stepNs >= kLeastTurnNs)
            lostNs += stepNs;
        lastNs += stepNs;
    }
    return std::min(lostNs, kSpinNs);
}

double lostShareOfSpin(int threadCount)
{
    std::atomic<int64_t> lostNs = 0;
    try {
        std::vector<std::jthread> threads(static_cast<size_t>(threadCount));
        for (std::jthread& thread : threads)
            thread = std::jthread([&] { lostNs += spinAndCountLostNs(); });
    } catch (const std::system_error&) {
        // Without threads to spare, a driver could not run at its best either.
        return 1;
    }
    return ratio(lostNs, threadCount * kSpinNs);
}

} // namespace

bool hasFreeCores(int threadCount, double mostLostShare)
{
    for (int attempt = 0; attempt < kSpinAttempts; ++attempt) {
        if (lostShareOfSpin(threadCount) <= mostLostShare)
            return true;
    }
    return false;
}

} // namespace gapline
