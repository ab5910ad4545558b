#include "collector/launch/host_clock.h"

#include "collector/wire/quick_clock.h"

#include <fstream>

namespace gapline {
namespace {

template <class Read>
int64_t leastReadNs(int roundCount, Read read)
{
    constexpr int kReadings = 200;
    int64_t leastNs = INT64_MAX;
    for (int round = 0; round < roundCount; ++round) {
        const int64_t startNs = wire::nowNs();
        for (int i = 0; i < kReadings; ++i)
            read();
        leastNs = std::min(leastNs, wire::nowNs() - startNs);
    }
    return leastNs / kReadings + 1;
}

} // namespace

std::string clockSource()
{
    std::string name;
    std::ifstream("/sys/devices/system/clocksource/clocksource0/current_clocksource") >> name;
    return name;
}

bool hasQuickClock()
{
    return clockSource() == "tsc";
}

int64_t suspendedNs()
{
    // An interruption between the readings only makes the difference smaller.
    int64_t mostNs = INT64_MIN;
    for (int i = 0; i < 3; ++i) {
        const int64_t bootNs = wire::readClockNs(CLOCK_BOOTTIME);
        mostNs = std::max(mostNs, bootNs - wire::nowNs());
    }
    return mostNs;
}

int64_t measureClockReadNs()
{
    return leastReadNs(5, wire::nowNs);
}

int64_t measureQuickClockReadNs()
{
    if (!hasQuickClock())
        return measureClockReadNs();
    // It is quick only once it has learnt the rate of its ticks.
    constexpr timespec kLearning{0, 2'100'000};
    wire::QuickClock clock;
    const auto read = [&clock] { clock.nowNs(); };
    leastReadNs(1, read);
    nanosleep(&kLearning, nullptr);
    return leastReadNs(5, read);
}

} // namespace gapline
