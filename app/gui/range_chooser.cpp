#include "app/gui/range_chooser.h"

#include "model/base/text.h"
#include "views/style/look.h"

namespace gapline {

RangeChooser::RangeChooser(TraceDocument& document)
{
    setObjectName("loadedRange");
    setAccessibleName(tr("The range that is loaded"));
    setSizeAdjustPolicy(AdjustToContents);
    hide();
    const auto list = [this, &document] {
        constexpr int64_t kBytesPerCall = 72;
        const TraceRanges& cut = document.ranges();
        clear();
        for (const TimeRange& range : cut.ranges) {
            const TimeRange shown = range.within(cut.calls);
            addItem(toQString(fmt::format("Range {} of {}: {} to {}", count() + 1, cut.ranges.size(),
                                          formatDuration(shown.startNs - cut.calls.startNs),
                                          formatDuration(shown.endNs - cut.calls.startNs))));
        }
        const int64_t sizeInCalls = cut.callCount + cut.sampleCount * TraceRanges::kCallsPerSample;
        addItem(tr("The whole run, in about %1").arg(toQString(formatBytes(kBytesPerCall * sizeInCalls))));
        setCurrentIndex(static_cast<int>(document.loadedRange()));
        setVisible(!cut.ranges.empty());
    };
    connect(&document, &TraceDocument::changed, this, list);
    connect(&document, &TraceDocument::loadFailed, this, list);
    connect(this, &QComboBox::activated, this,
            [&document](int index) { document.loadRange(static_cast<size_t>(index)); });
}

} // namespace gapline
