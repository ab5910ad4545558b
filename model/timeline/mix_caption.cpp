#include "model/timeline/mix_caption.h"

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/profile/verdict_text.h"
#include "model/timeline/mix_kinds.h"

namespace gapline {
namespace {

constexpr double kBreakPixels = 12; // A slice or a hole of this width ends a stretch.
constexpr double kLeastStretchPixels = 140;
constexpr double kMostPixelsPerSlice = 3;

MixCaption captionOfSlices(const Timeline& timeline, const Lane& lane, size_t first, size_t end)
{
    MixCaption caption{{lane.rows[0].startNs(first), lane.rows[0].endNs(end - 1)}};
    const int64_t wholeNs = caption.range.lengthNs();
    const MixIndex::Mix mix = lane.mixes[0].mixOf(first, end);
    int64_t totalNs = 0;
    for (size_t kind = 0; kind < lane.mixes[0].kindCount(); ++kind) {
        totalNs += mix[kind];
        if (ratio(mix[kind], wholeNs) >= 0.01)
            caption.shares.push_back({kind, nameOfKind(timeline, lane, kind) + ' ' + formatShare(mix[kind], wholeNs)});
    }
    std::stable_sort(caption.shares.begin(), caption.shares.end(),
                     [&](const auto& a, const auto& b) { return mix[a.kind] > mix[b.kind]; });
    const bool mayHaveRun = timeline.profile().lacksTimes();
    const char* word = lane.kind == LaneKind::Calls  ? "in calls"
                       : lane.kind == LaneKind::Gaps ? (mayHaveRun || mix[kUntimedKind] > 0 ? "gaps" : "idle")
                                                     : (mayHaveRun ? "timed" : "busy");
    caption.filled = ratio(totalNs, wholeNs);
    caption.total = fmt::format("{} {}", word, formatShare(totalNs, wholeNs));
    if (isStretchedByTracing(timeline.profile().verdict.ledger))
        caption.total += " traced";
    return caption;
}

} // namespace

std::vector<MixCaption> captionsOfMixes(const Timeline& timeline, const Lane& lane, std::span<const SliceRow::Run> runs,
                                        double nsPerPixel)
{
    const bool isOneRunningRow = lane.kind == LaneKind::Running && lane.rows.size() == 1;
    if (lane.mixes.empty() || !(lane.kind == LaneKind::Calls || lane.kind == LaneKind::Gaps || isOneRunningRow))
        return {};
    const auto pixels = [&](int64_t fromNs, int64_t toNs) { return static_cast<double>(toNs - fromNs) / nsPerPixel; };
    const auto isNarrow = [&](size_t i) { return pixels(runs[i].startNs, runs[i].endNs) < kBreakPixels; };
    std::vector<MixCaption> captions;
    for (size_t first = 0, last = 0; first < runs.size(); first = ++last) {
        while (last + 1 < runs.size() && isNarrow(last) && isNarrow(last + 1) &&
               pixels(runs[last].endNs, runs[last + 1].startNs) < kBreakPixels)
            ++last;
        const double width = pixels(runs[first].startNs, runs[last].endNs);
        const size_t end = runs[last].first + runs[last].count;
        if (width >= kLeastStretchPixels && width <= kMostPixelsPerSlice * static_cast<double>(end - runs[first].first))
            captions.push_back(captionOfSlices(timeline, lane, runs[first].first, end));
    }
    return captions;
}

} // namespace gapline
