#include "views/timeline/overlay_painter.h"

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "views/timeline/slice_painter.h"

#include <QPainter>
#include <QPainterPath>

namespace gapline {
namespace {

constexpr int kTagPadding = 5;

QColor faded(QColor colour, double opacity)
{
    colour.setAlphaF(static_cast<float>(opacity));
    return colour;
}

} // namespace

void OverlayPainter::paintTag(const QString& text, int centreX, int top, const QColor& colour)
{
    const QFontMetrics metrics = m_painter.fontMetrics();
    const QRect& plot = m_scene.plot;
    QRect tag(0, top, metrics.horizontalAdvance(text) + 2 * kTagPadding, metrics.height() + 2);
    tag.moveLeft(std::max(plot.left(), std::min(centreX - tag.width() / 2, plot.right() - tag.width())));
    m_painter.fillRect(tag, colour);
    m_painter.setPen(qGray(colour.rgb()) > 140 ? Qt::black : Qt::white);
    m_painter.drawText(tag, Qt::AlignCenter, text);
}

void OverlayPainter::paintNotes(const std::vector<Note>& notes)
{
    const QRect& plot = m_scene.plot;
    const QColor colour(0xF5DF8C);
    m_painter.setClipRect(plot.adjusted(0, -plot.top(), 0, 0));
    int freeFromX = plot.left();
    for (const Note& note : notes) {
        const int left = m_scene.xOf(note.range.startNs);
        const int right = m_scene.xOf(note.range.endNs);
        if (right < plot.left() || left > plot.right())
            continue;
        m_painter.fillRect(left, plot.top() - 4, std::max(2, right - left), 4, colour.darker(130));
        if (right < freeFromX)
            continue;
        m_painter.fillRect(left, plot.top(), 1, plot.height(), faded(colour.darker(150), 0.8));
        m_painter.fillRect(right, plot.top(), 1, plot.height(), faded(colour.darker(150), 0.8));
        const QString text = m_painter.fontMetrics().elidedText(note.text.empty() ? "bookmark" : toQString(note.text),
                                                                Qt::ElideRight, plot.width() / 4);
        const int width = m_painter.fontMetrics().horizontalAdvance(text) + 2 * kTagPadding;
        paintTag(text, std::max(left, freeFromX) + width / 2, plot.top() + 2, colour);
        freeFromX = std::max(left, freeFromX) + width + 2;
    }
}

void OverlayPainter::paintRange(const TimeRange& range)
{
    const QRect& plot = m_scene.plot;
    const QColor colour = m_palette.color(QPalette::Highlight);
    const int left = m_scene.xOf(range.startNs);
    const int right = m_scene.xOf(range.endNs);
    if (right < plot.left() || left > plot.right())
        return;
    m_painter.setClipRect(plot.adjusted(0, -plot.top(), 0, 0));
    // A range that fills the view would only dull it.
    const bool fillsView = 10 * (right - left) > 9 * plot.width();
    m_painter.fillRect(left, 0, right - left, fillsView ? plot.top() : plot.bottom() + 1, faded(colour, 0.12));
    m_painter.fillRect(left, 0, 1, plot.bottom() + 1, colour);
    m_painter.fillRect(right, 0, 1, plot.bottom() + 1, colour);
    paintTag(toQString(formatDuration(range.lengthNs())), (left + right) / 2, 2, colour);
}

void OverlayPainter::paintPath(const PathLanes& path)
{
    constexpr size_t kMostLinks = 300;
    constexpr int kThickness = 3;
    constexpr int kLeastVeilWidth = 4;
    const QColor colour = colourOf(Tone::Bad);
    const QColor veil = faded(m_palette.color(QPalette::Base), 0.7);
    const VisibleRange range = m_scene.scale.visibleRange();
    Index firstStep = kNoIndex;
    Index lastStep = 0;
    for (const LaneLayout::Entry& entry : m_scene.layout.entries()) {
        const QRect lane(m_scene.plot.left(), m_scene.topOf(entry.band) + 1, m_scene.plot.width(),
                         entry.band.height - 1);
        if (m_scene.timeline.lanes()[entry.lane].isHeading() || !lane.intersects(m_scene.plot))
            continue;
        m_painter.setClipRect(m_scene.areaOf(entry.band));
        int veiledUntilX = lane.left();
        const auto veilUntil = [&](int x) {
            // Hundreds of narrow veils cost much of a frame, and only make stripes.
            if (x - veiledUntilX >= kLeastVeilWidth)
                m_painter.fillRect(veiledUntilX, lane.top(), x - veiledUntilX, lane.height(), veil);
        };
        const auto row = path.rows.find(entry.lane);
        for (const SliceRow::Run& run :
             row != path.rows.end() ? row->second.runsIn(range) : std::vector<SliceRow::Run>()) {
            const QRect rect = m_scene.rectOf(run.startNs, run.endNs, LaneLayout::row(entry, 0));
            const double share = run.count > 1 ? ratio(run.busyNs, run.endNs - run.startNs) : 1;
            veilUntil(rect.left());
            veiledUntilX = rect.right() + 1;
            m_painter.fillRect(rect.left(), rect.top() - 1, rect.width(), kThickness, faded(colour, 0.2 + 0.8 * share));
            firstStep = std::min(firstStep, row->second.item(run.first));
            lastStep = std::max(lastStep, row->second.item(run.first + run.count - 1));
        }
        veilUntil(lane.right() + 1);
    }
    if (firstStep > lastStep || lastStep - firstStep > kMostLinks)
        return;
    m_painter.save();
    m_painter.setClipRect(m_scene.plot);
    m_painter.setRenderHint(QPainter::Antialiasing);
    m_painter.setPen(QPen(colour, 1.5));
    for (size_t i = std::max<size_t>(firstStep, 1); i < std::min<size_t>(lastStep + 2, path.steps.size()); ++i) {
        const QRect from = m_scene.rectOf(path.steps[i - 1]);
        const QRect to = m_scene.rectOf(path.steps[i]);
        if (!from.isNull() && !to.isNull())
            m_painter.drawLine(QPointF(from.right() + 1, from.top() + 0.5), QPointF(to.left(), to.top() + 0.5));
    }
    m_painter.restore();
}

void OverlayPainter::paintLaneCursor(size_t lane)
{
    if (const LaneLayout::Entry* entry = m_scene.layout.entryOf(lane)) {
        m_painter.setClipRect(m_scene.areaOf(entry->band).adjusted(-m_scene.plot.left(), 0, 0, 0));
        m_painter.fillRect(0, m_scene.topOf(entry->band), 3, entry->band.height, m_palette.color(QPalette::Highlight));
    }
}

void OverlayPainter::paintOutline(const Place& place, const QColor& colour, int width)
{
    const LaneLayout::Entry* entry = m_scene.layout.entryOf(place.lane);
    if (!entry)
        return;
    m_painter.setClipRect(m_scene.areaOf(entry->band));
    m_painter.setPen(QPen(colour, width, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
    m_painter.setBrush(Qt::NoBrush);
    m_painter.drawRect(m_scene.rectOf(place).adjusted(0, 0, width - 2, width - 2));
}

void OverlayPainter::paintOutline(const Item& item, const QColor& colour, int width)
{
    for (const Place& place : m_scene.timeline.placesOf(item)) {
        const LaneLayout::Entry* entry = m_scene.layout.entryOf(place.lane);
        // A wait that had no room in the rows is drawn only when it matters.
        if (entry && m_scene.timeline.lanes()[place.lane].kind == LaneKind::Depth) {
            m_painter.setClipRect(m_scene.areaOf(entry->band));
            for (const Segment& stage : waitingSegmentsOf(m_scene.timeline.trace(), item.index))
                SlicePainter(m_painter, m_scene, m_palette).paintSegment(stage, m_scene.rectOf(stage));
        }
        paintOutline(place, colour, width);
    }
}

void OverlayPainter::paintHover(const Segment& segment)
{
    if (const std::optional<Place> place = placeOf(m_scene.timeline, segment))
        paintOutline(*place, faded(m_palette.color(QPalette::Text), 0.85), 1);
}

void OverlayPainter::paintBlame(const Explanation& explanation)
{
    const QColor colour = colourOf(Tone::Accent);
    for (const Index call : explanation.calls) {
        for (Place place : m_scene.timeline.placesOf({Item::Call, call})) {
            const LaneLayout::Entry* entry = m_scene.layout.entryOf(place.lane);
            if (!entry)
                continue;
            m_painter.setClipRect(m_scene.areaOf(entry->band));
            const QRect rect = m_scene.rectOf(place);
            m_painter.setBrush(Qt::NoBrush);
            m_painter.setPen(QPen(faded(colour, 0.85), 3, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
            m_painter.drawRect(rect.adjusted(-2, -2, 1, 1));
            if (call != explanation.calls[0] || explanation.hostCode.isEmpty())
                continue;
            std::tie(place.startNs, place.endNs) = std::pair(explanation.hostCode.startNs, explanation.hostCode.endNs);
            const QRect stretch = m_scene.rectOf(place).adjusted(3, 3, -3, -3) & m_scene.plot;
            const QString label =
                QString(labelOf(Look::HostCode)) + "  " + toQString(formatDuration(explanation.hostCode.lengthNs()));
            m_painter.fillRect(stretch, fillOf(Look::HostCode));
            m_painter.setPen(m_palette.color(QPalette::Text));
            if (m_painter.fontMetrics().horizontalAdvance(label) < stretch.width())
                m_painter.drawText(stretch, Qt::AlignCenter, label);
        }
    }
}

void OverlayPainter::paintArrow(const Item& from, const Item& to)
{
    constexpr double kHeadLength = 8;
    constexpr double kHeadHalfWidth = 4;
    const std::vector<Place> sources = m_scene.timeline.placesOf(from);
    const std::vector<Place> targets = m_scene.timeline.placesOf(to);
    if (sources.empty() || targets.empty())
        return;
    // From the moment of queueing inside a call, or from the end of a command; to where a command runs or a wait ends.
    Place source = sources.back();
    Place target = targets.back();
    source.startNs = source.endNs =
        from.kind == Item::Call ? std::clamp(targets.front().startNs, source.startNs, source.endNs) : source.endNs;
    target.startNs = target.endNs = to.kind == Item::Call ? target.endNs : target.startNs;
    const QRect tail = m_scene.rectOf(source);
    const QRect head = m_scene.rectOf(target);
    if (tail.isNull() || head.isNull())
        return;
    const double down = head.top() >= tail.top() ? 1 : -1;
    const QPointF start(tail.left() + 0.5, head.top() > tail.top() ? tail.bottom() + 1 : tail.top());
    const QPointF tip(head.left() + 0.5, down > 0 ? head.top() : head.bottom() + 1);
    const QPointF neck = tip - QPointF(0, down * kHeadLength);
    const double bend = head.top() == tail.top() ? -2 * kHeadLength : (neck.y() - start.y()) / 2;
    QPainterPath curve(start);
    curve.cubicTo(start + QPointF(0, bend), neck - QPointF(0, down * std::abs(bend)), neck);

    m_painter.save();
    m_painter.setClipRect(m_scene.plot);
    m_painter.setRenderHint(QPainter::Antialiasing);
    m_painter.strokePath(curve, QPen(m_palette.color(QPalette::Base), 3.5));
    m_painter.strokePath(curve, QPen(m_palette.color(QPalette::Text), 1.5,
                                     m_scene.timeline.partnerOf(from) == to ? Qt::SolidLine : Qt::DashLine));
    m_painter.setPen(Qt::NoPen);
    m_painter.setBrush(m_palette.color(QPalette::Text));
    m_painter.drawEllipse(start, 2.5, 2.5);
    m_painter.drawPolygon(QPolygonF({tip, neck - QPointF(kHeadHalfWidth, 0), neck + QPointF(kHeadHalfWidth, 0)}));
    m_painter.restore();
}

void OverlayPainter::paintSelection(const Segment& segment)
{
    const Item& item = segment.item;
    const QColor colour = m_palette.color(QPalette::Text);
    if (item.kind == Item::Command)
        paintOutline(item, colour, 1);
    if (const std::optional<Place> place = placeOf(m_scene.timeline, segment))
        paintOutline(*place, colour, 2);
    if (item.kind == Item::Gap)
        return;
    for (const Item& source : m_scene.timeline.sourcesOf(item)) {
        paintOutline(source, colour, 1);
        paintArrow(source, item);
    }
    for (const Item& target : m_scene.timeline.targetsOf(item)) {
        paintOutline(target, colour, 1);
        paintArrow(item, target);
    }
}

} // namespace gapline
