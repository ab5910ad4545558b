#pragma once

#include "model/timeline/mix_caption.h"
#include "views/style/look.h"
#include "views/timeline/label_painter.h"

#include <QPalette>

namespace gapline {

/// Draws the slices of a scene's rows, at a cost that follows their pixels. Where many share a few pixels, each kind
/// among them gets as much of the height as it has of the time.
class SlicePainter {
public:
    SlicePainter(QPainter& painter, const Scene& scene, const QPalette& palette);

    void paintRow(const Lane& lane, size_t row, const LaneLayout::Band& band);
    /// `freeUntilX` is where the next slice begins, for a name that has no room on its own.
    void paintSegment(const Segment& segment, const QRect& rect, int freeUntilX = 0);

private:
    using Colours = std::array<QColor, MixIndex::kMaxKinds>;

    void paintHostCode(const Lane& lane, const SliceRow::Run& run, const QRect& rect, const Colours& colours);
    void paintSampledParts(const Segment& segment, const QRect& rect);
    void paintMix(const QRect& rect, const MixIndex::Mix& mix, const Colours& colours, int64_t wholeNs);
    void paintCaption(const MixCaption& caption, const Colours& colours, const LaneLayout::Band& band);

    QPainter& m_painter;
    const Scene& m_scene;
    LabelPainter m_labels;
    QColor m_base;
    QColor m_text;
    VisibleRange m_range;
};

} // namespace gapline
