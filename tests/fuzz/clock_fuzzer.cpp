// A libFuzzer target for the fit of an imported clock, which an import reaches only a few times a second. Each four
// numbers of the input are a command and the calls around it.

#include "collector/wire/bytes.h"
#include "model/import/queue_clock.h"

using namespace gapline;

namespace {

/// A byte of digits and a byte of scale, so that close times are as likely as days.
int64_t lengthIn(uint16_t bits)
{
    constexpr int kScales = 40;
    return int64_t{bits & 0xFF} << (bits >> 8) % kScales;
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
    struct Step {
        uint16_t kinds;
        uint16_t pause;
        uint16_t lead;
        uint16_t run;
    };
    // An import keeps only the times that are this close together.
    constexpr int64_t kLongestNs = int64_t{1} << 52;
    const std::string_view bytes(reinterpret_cast<const char*>(data), size);
    const int64_t firstNs = size % 2 == 0 ? 0 : kTimeLimitNs - 2 * kLongestNs;

    QueueBounds bounds;
    std::vector<int64_t> endsNs;
    int64_t nowNs = firstNs;
    for (size_t at = 0; at + sizeof(Step) <= size && nowNs - firstNs < kLongestNs; at += sizeof(Step)) {
        const auto step = valueIn<Step>(bytes, at);
        const TimeRange call{nowNs, nowNs + lengthIn(step.pause)};
        const int64_t leadNs = step.kinds & 1 ? lengthIn(step.lead) : -lengthIn(step.lead);
        const int64_t startNs = std::max(firstNs, nowNs + leadNs);
        endsNs.push_back(startNs + lengthIn(step.run));
        bounds.floors.push_back({startNs, call.startNs});
        if (step.kinds & 2)
            bounds.ceilings.push_back({endsNs.back(), call.endNs});
        if (step.kinds & 4)
            bounds.queued.push_back({startNs, call.endNs});
        if (step.kinds & 8)
            bounds.likelyWaits.push_back({endsNs.back(), call, (step.kinds & 16) != 0});
        nowNs = call.endNs;
    }
    std::ranges::sort(endsNs);

    const std::optional<ClockCorrection> correction = correctClock(bounds, endsNs);
    if (!correction)
        return 0;
    if (contradictionOf(bounds, correction->map) > contradictionOf(bounds))
        abort();
    // The loader refuses any other clock.
    for (const ClockSegment& segment : correction->map.segments) {
        if (!(std::abs(segment.slope) < 1) || segment.rawFrom < 0)
            abort();
    }
    return 0;
}
