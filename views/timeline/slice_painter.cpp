#include "views/timeline/slice_painter.h"

#include "model/analysis/host_runs.h"
#include "model/base/statistics.h"
#include "model/timeline/mix_kinds.h"

#include <QApplication>
#include <QPainter>

namespace gapline {
namespace {

constexpr int kLabelPadding = LabelPainter::kPadding;
constexpr int kSamplePitch = 28;
constexpr int kLeastEdgedWidth = 6;
constexpr double kFaintest = 0.2;
constexpr float kUnsampledVeil = 0.8F;
constexpr double kIdleOpacity = 0.55; // So that waiting is paler than work, as it is with its pattern.

QColor colourOfKind(const Lane& lane, size_t kind)
{
    const Look look = lookOfKind(lane, kind);
    if (hatchOf(look) == Hatch::Solid)
        return rgbOfKind(lane, kind);
    return blend(QApplication::palette().color(QPalette::Base), colourOf(look), kIdleOpacity);
}

} // namespace

SlicePainter::SlicePainter(QPainter& painter, const Scene& scene, const QPalette& palette)
    : m_painter(painter), m_scene(scene), m_labels(painter, scene), m_base(palette.color(QPalette::Base)),
      m_text(palette.color(QPalette::Text)), m_range(scene.scale.visibleRange())
{
}

void SlicePainter::paintRow(const Lane& lane, size_t row, const LaneLayout::Band& band)
{
    Colours colours;
    for (size_t kind = 0; kind < (lane.mixes.empty() ? 1 : lane.mixes[0].kindCount()); ++kind)
        colours[kind] = colourOfKind(lane, kind);
    const Profile& profile = m_scene.timeline.profile();
    const Resolution resolution = m_scene.resolution();
    const std::vector<SliceRow::Run> runs = lane.rows[row].runsIn(m_range);
    for (size_t i = 0; i < runs.size(); ++i) {
        const SliceRow::Run& run = runs[i];
        const QRect rect = m_scene.rectOf(run.startNs, run.endNs, band);
        const bool isNarrowGap = lane.kind == LaneKind::Gaps && !showsCauses(run.busyNs, resolution);
        const bool isNarrowWait = lane.kind == LaneKind::Waiting && run.busyNs < m_range.bucketNs();
        if (run.count > 1 || m_scene.timeline.isSketch() || isNarrowGap || isNarrowWait) {
            const MixIndex::Mix mix = lane.mixes.empty() ? MixIndex::Mix{run.busyNs}
                                                         : lane.mixes[row].mixOf(run.first, run.first + run.count);
            paintMix(rect, mix, colours,
                     std::max(run.endNs - run.startNs, static_cast<int64_t>(m_scene.scale.nsPerPixel())));
            // However short, a failure must not vanish.
            if (lane.kind == LaneKind::Calls && mix[static_cast<size_t>(CallKind::Failed)] > 0)
                m_painter.fillRect(rect.left(), rect.top(), rect.width(), 3, colourOf(Look::FailedCall));
            if (!lane.estimates.empty() &&
                2 * lane.estimates[row].mixOf(run.first, run.first + run.count)[0] > run.busyNs)
                paintEstimateMark(m_painter, rect);
        } else if (lane.kind == LaneKind::HostCode) {
            paintHostCode(lane, run, rect, colours);
        } else {
            const int freeUntilX = i + 1 < runs.size() ? m_scene.xOf(runs[i + 1].startNs) : m_scene.plot.right();
            for (const Segment& segment :
                 segmentsOf(profile, Timeline::itemAt(lane, row, run.first), lane.kind, resolution)) {
                // The row may have cut it, to keep it from overlapping its neighbour.
                const TimeRange drawn = segment.range.within({run.startNs, run.endNs});
                paintSegment(segment, m_scene.rectOf(drawn.startNs, drawn.endNs, band), freeUntilX);
            }
        }
    }
    if (row > 0 || band.height < m_painter.fontMetrics().height() + 6)
        return;
    for (const MixCaption& caption : captionsOfMixes(m_scene.timeline, lane, runs, m_scene.scale.nsPerPixel()))
        paintCaption(caption, colours, band);
}

/// Over half of the width at most, and clear of the top edge of the mix, which shows how full the lane is.
void SlicePainter::paintCaption(const MixCaption& caption, const Colours& colours, const LaneLayout::Band& band)
{
    constexpr int kSwatch = 7;
    constexpr int kCaptionEntryGap = 9;
    const QFontMetrics metrics = m_painter.fontMetrics();
    const QRect room = m_labels.roomIn(m_scene.rectOf(caption.range.startNs, caption.range.endNs, band));
    std::vector<int> ends{kLabelPadding + metrics.horizontalAdvance(toQString(caption.total))};
    for (const MixCaption::Share& share : caption.shares) {
        const int end =
            ends.back() + kCaptionEntryGap + kSwatch + kLabelPadding + metrics.horizontalAdvance(toQString(share.text));
        if (end > std::min(room.width() / 2, 80 * metrics.averageCharWidth()))
            break;
        ends.push_back(end);
    }
    const int spare = room.height() - metrics.height() - 2;
    const int top = caption.filled > 0.5
                        ? std::min(spare - 1, qRound(room.height() * (1 - caption.filled / 2)) - metrics.height() / 2)
                        : 1;
    const QRect box(room.left(), room.top() + top, ends.back() + kLabelPadding + 1, metrics.height() + 2);
    m_painter.save();
    m_painter.setRenderHint(QPainter::Antialiasing);
    m_painter.setPen(blend(m_base, m_text, 0.25));
    m_painter.setBrush(m_base);
    m_painter.drawRoundedRect(QRectF(box).adjusted(0.5, 0.5, -0.5, -0.5), 3, 3);
    m_painter.setPen(m_text);
    m_painter.drawText(box.adjusted(kLabelPadding, 0, 0, 0), Qt::AlignVCenter, toQString(caption.total));
    for (size_t i = 0; i + 1 < ends.size(); ++i) {
        const int x = ends[i] + kCaptionEntryGap;
        m_painter.fillRect(box.left() + x, box.center().y() - kSwatch / 2, kSwatch, kSwatch,
                           colours[caption.shares[i].kind]);
        m_painter.drawText(box.adjusted(x + kSwatch + kLabelPadding, 0, 0, 0), Qt::AlignVCenter,
                           toQString(caption.shares[i].text));
    }
    m_painter.restore();
}

/// Stacked from the bottom. A row of pixels that several kinds share gets a blend of them.
void SlicePainter::paintMix(const QRect& rect, const MixIndex::Mix& mix, const Colours& colours, int64_t wholeNs)
{
    const QColor rest = blend(m_base, m_text, 0.045);
    const auto fill = [&](int from, int count, const QColor& colour) {
        m_painter.fillRect(rect.left(), rect.bottom() + 1 - from - count, rect.width(), count, colour);
    };
    double level = 0;
    QColor shared = rest;
    const auto add = [&](double height, const QColor& colour) {
        const double top = std::min<double>(level + height, rect.height());
        int line = static_cast<int>(level);
        if (const double filled = level - line; filled > 0) {
            const double part = std::min<double>(top, line + 1) - level;
            shared = blend(shared, colour, part / (filled + part));
            if (top >= line + 1)
                fill(line++, 1, shared);
        }
        if (static_cast<int>(top) > line)
            fill(line, static_cast<int>(top) - line, colour);
        if (line >= level)
            shared = colour;
        level = top;
    };
    for (size_t kind = 0; kind < mix.size(); ++kind) {
        if (mix[kind] > 0)
            add(rect.height() * ratio(mix[kind], wholeNs), colours[kind]);
    }
    add(rect.height(), rest);
}

void SlicePainter::paintSegment(const Segment& segment, const QRect& rect, int freeUntilX)
{
    const Timeline& timeline = m_scene.timeline;
    const Trace& trace = timeline.trace();
    const Look look = segment.look;
    QColor fill = fillOf(look);
    const double pixels = static_cast<double>(segment.range.lengthNs()) / m_scene.scale.nsPerPixel();
    const bool isFaint = pixels < 1 && look != Look::Marker && look != Look::FailedCall;
    if (hatchOf(look) == Hatch::Solid) {
        fill = blend(m_base, rgbOf(timeline, segment), isFaint ? std::max(kFaintest, pixels) : 1);
        paintSolid(m_painter, rect, fill);
    } else {
        paintLook(m_painter, rect, look);
    }
    if (segment.item.kind == Item::Call && trace.calls[segment.item.index].hasCommand && !isFaint) {
        const int height = std::clamp(rect.height() / 7, 3, 5);
        m_painter.fillRect(rect.left(), rect.bottom() + 1 - height, rect.width(), height,
                           colourOf(timeline, trace.commands[trace.calls[segment.item.index].command()]));
    }
    if (isEstimate(timeline.profile(), segment.item)) {
        paintEstimateMark(m_painter, rect);
        fill = blend(fill, m_base, kEstimateVeil);
    }
    const bool mayStandBeside = segment.lane == LaneKind::Running && look != Look::Marker;
    if (!mayStandBeside || !m_labels.paintBeside(segment, rect, freeUntilX, blend(m_base, m_text, 0.85)))
        m_labels.paint(segment, rect, textColourOn(fill));
}

void SlicePainter::paintHostCode(const Lane& lane, const SliceRow::Run& run, const QRect& rect, const Colours& colours)
{
    const Trace& trace = m_scene.timeline.trace();
    const Item item = Timeline::itemAt(lane, 0, run.first);
    // The row has its ends already, and to find them again would take a walk through all of its samples.
    const bool isAsleep = trace.samples.byThread[item.device][item.index].isAsleep();
    const Segment segment{
        item, lane.kind, {run.startNs, run.endNs}, isAsleep ? Look::ThreadAsleep : Look::ThreadRunning};
    if (isAsleep && rect.width() >= kLeastEdgedWidth) {
        paintLook(m_painter, rect, segment.look);
    } else {
        paintMix(rect, lane.mixes[0].mixOf(run.first, run.first + 1), colours, run.busyNs);
        if (rect.width() >= kLeastEdgedWidth)
            m_painter.fillRect(rect.right(), rect.top(), 1, rect.height(), colourOf(segment.look).darker(135));
    }
    if (rect.width() < kSamplePitch)
        return;
    const std::span<const Sample> samples =
        samplesIn(trace, lane.owner, segment.range.within({m_range.fromNs, m_range.toNs}));
    if (std::ssize(samples) * kSamplePitch > m_labels.roomIn(rect).width()) {
        m_labels.paint(segment, rect, textColourOn(segment.look));
        return;
    }
    // Close up, it matters that only these moments were seen.
    paintSampledParts(segment, rect);
    for (const Sample& sample : samples)
        m_painter.fillRect(m_scene.xOf(sample.timeNs), rect.bottom() - 2, 2, 3, colourOf(segment.look).darker(200));
}

/// A sample can stand for many short rounds. It gives a name only to the time between the calls around it.
void SlicePainter::paintSampledParts(const Segment& segment, const QRect& rect)
{
    QColor veil = m_base;
    veil.setAlphaF(kUnsampledVeil);
    const auto veilBetween = [&](int left, int right) {
        if (right - left >= kLeastEdgedWidth)
            m_painter.fillRect(left, rect.top(), right - left, rect.height(), veil);
    };
    const auto leastBreakNs = static_cast<int64_t>(kLeastEdgedWidth * m_scene.scale.nsPerPixel()) + 1;
    int doneX = rect.left();
    Segment part = segment;
    for (const TimeRange& range : sampledPartsOf(m_scene.timeline.profile(), segment.item.device, segment.range,
                                                 {m_range.fromNs, m_range.toNs}, leastBreakNs)) {
        part.range = range;
        const int left = m_scene.xOf(range.startNs);
        const int right = std::max(left + 1, m_scene.xOf(range.endNs));
        veilBetween(std::exchange(doneX, right), left);
        m_labels.paint(part, {left, rect.top(), right - left, rect.height()}, textColourOn(segment.look));
    }
    veilBetween(doneX, rect.right() + 1);
}

} // namespace gapline
