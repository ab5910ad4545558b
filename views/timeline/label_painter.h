#pragma once

#include "model/timeline/segments.h"
#include "views/timeline/scene.h"

#include <QFontMetrics>

class QPainter;

namespace gapline {

/// Writes a segment's name and length on it, in whichever way they fit: side by side, stacked, shortened or upright.
class LabelPainter {
public:
    static constexpr int kPadding = 3;

    /// The painter has the font of labels while this lives.
    LabelPainter(QPainter& painter, const Scene& scene);
    LabelPainter(const LabelPainter&) = delete;
    LabelPainter& operator=(const LabelPainter&) = delete;
    ~LabelPainter();

    void paint(const Segment& segment, const QRect& rect, const QColor& pen);
    /// In the free room to the right of a segment. False if it is better to write on it.
    bool paintBeside(const Segment& segment, const QRect& rect, int freeUntilX, const QColor& pen);

    /// The part of a rectangle that is in view, without the padding.
    QRect roomIn(const QRect& rect) const;

private:
    bool fits(const QSize& room, const QString& text) const;
    void paintUpright(const QRect& rect, const QString& text);

    QPainter& m_painter;
    const Scene& m_scene;
    QFont m_plainFont;
    QFontMetrics m_metrics;
};

} // namespace gapline
