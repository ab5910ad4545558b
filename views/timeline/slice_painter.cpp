#include "views/timeline/slice_painter.h"

#include "model/analysis/host_moments.h"
#include "model/base/statistics.h"
#include "model/base/text.h"
#include "views/session/item_text.h"

#include <QPainter>

namespace gapline {
namespace {

constexpr int kLabelPadding = 3;
constexpr int kMinLabelWidth = 28;
constexpr int kMinSplitWidth = 12; // Of a gap, for its causes to be shown in order.
constexpr int kPixelsPerCall = 8;
constexpr double kFaintest = 0.2;
constexpr double kIdleOpacity = 0.55; // So that waiting is paler than work, as it is with its pattern.

} // namespace

SlicePainter::SlicePainter(QPainter& painter, const Scene& scene, const QPalette& palette)
    : m_painter(painter), m_scene(scene), m_metrics(painter.fontMetrics()), m_base(palette.color(QPalette::Base)),
      m_text(palette.color(QPalette::Text)), m_range(scene.scale.visibleRange())
{
}

SlicePainter::Colours SlicePainter::coloursOf(const Lane& lane) const
{
    constexpr std::array kWaits{Look::QueuedToSubmit, Look::SubmitToStart, Look::Unknown};
    constexpr std::array kStates{Look::ThreadRunning, Look::ThreadRunnable, Look::ThreadAsleep};
    Colours colours;
    const Look plain = lane.kind == LaneKind::Tracer   ? Look::Tracer
                       : lane.kind == LaneKind::Phases ? Look::Phase
                                                       : Look::OtherCall;
    colours[0] = colourOf(plain);
    for (size_t kind = 0; !lane.mixes.empty() && kind < lane.mixes[0].kindCount(); ++kind) {
        if (lane.kind == LaneKind::Calls)
            colours[kind] = colourOf(lookOf(static_cast<CallKind>(kind)));
        else if (lane.kind == LaneKind::Running)
            colours[kind] = kind == KernelSlots::kTransferKind ? colourOf(Look::Transfer) : kernelColour(kind - 1);
        else if (lane.kind == LaneKind::HostCode)
            colours[kind] = blend(m_base, colourOf(kStates[kind]), isPatterned(kStates[kind]) ? kIdleOpacity : 1);
        else if (lane.kind == LaneKind::Gaps && kind == kUntimedKind)
            colours[kind] = blend(m_base, colourOf(Look::Untimed), kIdleOpacity);
        else
            colours[kind] = blend(m_base, colourOf(lane.kind == LaneKind::Gaps ? lookOf(kCauses[kind]) : kWaits[kind]),
                                  kIdleOpacity);
    }
    return colours;
}

void SlicePainter::paintRow(const Lane& lane, size_t row, const LaneLayout::Band& band)
{
    const Colours colours = coloursOf(lane);
    const std::vector<SliceRow::Run> runs = lane.rows[row].runsIn(m_range);
    for (size_t i = 0; i < runs.size(); ++i) {
        const SliceRow::Run& run = runs[i];
        const QRect rect = m_scene.rectOf(run.startNs, run.endNs, band);
        // A narrow gap or wait has no room to show its parts in order.
        const bool isMixed = run.count > 1 || m_scene.timeline.isSketch() ||
                             (lane.kind == LaneKind::Gaps && rect.width() < kMinSplitWidth) ||
                             (lane.kind == LaneKind::Waiting && run.busyNs < m_range.bucketNs());
        if (isMixed) {
            const MixIndex::Mix mix = lane.mixes.empty() ? MixIndex::Mix{run.busyNs}
                                                         : lane.mixes[row].mixOf(run.first, run.first + run.count);
            paintMix(rect, mix, colours,
                     std::max(run.endNs - run.startNs, static_cast<int64_t>(m_scene.scale.nsPerPixel())));
            // However short, a failure must not vanish.
            if (lane.kind == LaneKind::Calls && mix[static_cast<size_t>(CallKind::Failed)] > 0)
                m_painter.fillRect(rect.left(), rect.top(), rect.width(), 3, colourOf(Look::FailedCall));
        } else {
            paintSlice(lane, Timeline::itemAt(lane, row, run.first), run, band,
                       i + 1 < runs.size() ? m_scene.xOf(runs[i + 1].startNs) : m_scene.plot.right());
        }
        if (!lane.estimates.empty() && 2 * lane.estimates[row].mixOf(run.first, run.first + run.count)[0] > run.busyNs)
            paintEstimateMark(m_painter, rect);
    }
    if (row > 0 || band.height < m_metrics.height() + 6)
        return;
    for (const MixCaption& caption : captionsOfMixes(m_scene.timeline, lane, runs, m_scene.scale.nsPerPixel()))
        paintCaption(caption, colours, band);
}

/// Over half of the width at most, and clear of the top edge of the mix, which shows how full the lane is.
void SlicePainter::paintCaption(const MixCaption& caption, const Colours& colours, const LaneLayout::Band& band)
{
    constexpr int kSwatch = 7;
    constexpr int kCaptionEntryGap = 9;
    QFont small = m_painter.font();
    small.setPointSizeF(small.pointSizeF() * 0.85);
    const QFontMetrics metrics(small);
    const QRect room = roomIn(m_scene.rectOf(caption.range.startNs, caption.range.endNs, band));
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
    m_painter.setFont(small);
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

void SlicePainter::paintSlice(const Lane& lane, const Item& item, const SliceRow::Run& run,
                              const LaneLayout::Band& band, int freeUntilX)
{
    const Timeline& timeline = m_scene.timeline;
    const Trace& trace = timeline.trace();
    if (lane.kind == LaneKind::Waiting)
        return paintWaiting(trace.commands[item.index], run.startNs, run.endNs, band);
    if (item.kind == Item::Gap)
        return paintGap(lane, item.index, band);
    if (item.kind == Item::Samples)
        return paintHostCode(lane, run, band);

    const QRect rect = m_scene.rectOf(run.startNs, run.endNs, band);
    const Look look = lookOf(timeline, item);
    const QColor colour = item.kind == Item::Command ? colourOf(timeline, trace.commands[item.index]) : colourOf(look);
    const double pixels = static_cast<double>(run.busyNs) / m_scene.scale.nsPerPixel();
    const bool isFaint = pixels < 1 && look != Look::Marker && look != Look::FailedCall;
    paintSolid(m_painter, rect, isFaint ? blend(m_base, colour, std::max(kFaintest, pixels)) : colour);
    if (item.kind == Item::Call && trace.calls[item.index].hasCommand && !isFaint) {
        const int height = std::clamp(rect.height() / 7, 3, 7);
        m_painter.fillRect(rect.left(), rect.bottom() + 1 - height, rect.width(), height,
                           colourOf(timeline, trace.commands[trace.calls[item.index].command()]));
    }

    const QRect beside(QPoint(rect.right() + 1 + kLabelPadding, rect.top()),
                       QPoint(freeUntilX - kLabelPadding, rect.bottom()));
    const bool hasRoomBeside = lane.kind == LaneKind::Running && look != Look::Marker &&
                               beside.width() >= std::max(kMinLabelWidth, rect.width());
    if (lane.kind == LaneKind::Tracer || (rect.width() < m_metrics.height() - 2 && !hasRoomBeside))
        return;
    const std::string name = captionOf(timeline, item);
    if (hasRoomBeside && roomIn(rect).width() < m_metrics.horizontalAdvance(toQString(name))) {
        m_painter.setPen(blend(m_base, m_text, 0.85));
        const QString text = m_metrics.elidedText(toQString(name), Qt::ElideMiddle, beside.width());
        if (text.size() > 6 || text == toQString(name))
            m_painter.drawText(beside, Qt::AlignVCenter, text);
    } else {
        paintName(rect, textColourOn(colour), name, run.busyNs);
    }
}

void SlicePainter::paintGap(const Lane& lane, Index index, const LaneLayout::Band& band)
{
    const Gap& gap = m_scene.timeline.gap({Item::Gap, index, lane.owner});
    const QRect whole = m_scene.rectOf(gap.startNs, gap.endNs, band);
    if (!gap.isIdle) {
        paintLook(m_painter, whole, Look::Untimed);
        return paintWaitLabel(whole, Look::Untimed, "untimed", gap.lengthNs());
    }
    const auto mostCalls = static_cast<size_t>(whole.width() / kPixelsPerCall);
    for (const IdlePiece& piece : m_scene.timeline.profile().causes.outlineOf(gap, mostCalls)) {
        const QRect rect = m_scene.rectOf(piece.range.startNs, piece.range.endNs, band);
        if (piece.isMixed) {
            // All of a gap's time in these causes lies in that piece.
            const MixIndex::Mix all = lane.mixes[0].mixOf(index, index + 1);
            MixIndex::Mix host{};
            int64_t hostNs = 0;
            for (const Cause cause : {piece.cause, Cause::HostApi, Cause::HostCode, Cause::Tracer}) {
                const auto kind = static_cast<size_t>(cause);
                hostNs += all[kind] - std::exchange(host[kind], all[kind]);
            }
            paintMix(rect, host, coloursOf(lane), hostNs);
        } else if (rect.width() < kMinSplitWidth / 2) {
            m_painter.fillRect(rect, blend(m_base, colourOf(lookOf(piece.cause)), kIdleOpacity));
        } else {
            paintLook(m_painter, rect, lookOf(piece.cause));
        }
        paintWaitLabel(rect, lookOf(piece.cause), (piece.isMixed ? "mostly " : "") + std::string(labelOf(piece.cause)),
                       piece.range.lengthNs());
    }
}

void SlicePainter::paintHostCode(const Lane& lane, const SliceRow::Run& run, const LaneLayout::Band& band)
{
    const Timeline& timeline = m_scene.timeline;
    const Item item = Timeline::itemAt(lane, 0, run.first);
    const Look look = lookOf(timeline, item);
    const QRect rect = m_scene.rectOf(run.startNs, run.endNs, band);
    if (look == Look::ThreadAsleep && rect.width() >= kMinSplitWidth) {
        paintLook(m_painter, rect, look);
    } else {
        paintMix(rect, lane.mixes[0].mixOf(run.first, run.first + 1), coloursOf(lane), run.busyNs);
        if (rect.width() >= kMinSplitWidth / 2)
            m_painter.fillRect(rect.right(), rect.top(), 1, rect.height(), colourOf(look).darker(135));
    }
    if (rect.width() < kMinLabelWidth)
        return;
    // Close up, it matters that only these moments were seen.
    const std::span<const Sample> samples = samplesIn(
        timeline.trace(), lane.owner, TimeRange{run.startNs, run.endNs}.within({m_range.fromNs, m_range.toNs}));
    if (std::ssize(samples) * kMinLabelWidth <= roomIn(rect).width()) {
        for (const Sample& sample : samples)
            m_painter.fillRect(m_scene.xOf(sample.timeNs), rect.bottom() - 2, 2, 3, colourOf(look).darker(200));
    }
    paintName(rect, textColourOn(look), captionOf(timeline, item), run.busyNs);
}

void SlicePainter::paintWaiting(const Command& command, int64_t startNs, int64_t endNs, const LaneLayout::Band& band)
{
    const auto paintStage = [&](int64_t fromNs, int64_t toNs, Look look, const char* name) {
        const QRect rect = m_scene.rectOf(fromNs, toNs, band);
        if (fromNs < toNs)
            paintLook(m_painter, rect, look);
        paintWaitLabel(rect, look, name, toNs - fromNs);
    };
    if (!command.has(Submit))
        return paintStage(startNs, endNs, Look::Unknown, command.has(Start) ? "waiting" : "unfinished");
    paintStage(startNs, command.ns[Submit], Look::QueuedToSubmit, "queued");
    paintStage(command.ns[Submit], endNs, Look::SubmitToStart, "submitted");
}

QRect SlicePainter::roomIn(const QRect& rect) const
{
    return QRect(QPoint(std::max(rect.left(), m_scene.plot.left()), rect.top()),
                 QPoint(std::min(rect.right(), m_scene.plot.right()), rect.bottom()))
        .adjusted(kLabelPadding, 0, -kLabelPadding, 0);
}

/// Both on one line, or else one above the other.
bool SlicePainter::paintIfRoom(const QRect& room, const QString& name, const QString& duration)
{
    const int nameWidth = m_metrics.horizontalAdvance(name);
    const int durationWidth = m_metrics.horizontalAdvance(duration);
    const bool fitsTwoLines =
        room.height() >= 2 * m_metrics.height() + 4 && std::max(nameWidth, durationWidth) <= room.width();
    if (!fitsTwoLines && nameWidth + durationWidth + 2 * m_metrics.averageCharWidth() > room.width())
        return false;
    m_painter.drawText(room, Qt::AlignCenter, name + (fitsTwoLines ? "\n" : "  ") + duration);
    return true;
}

/// A wait's colour says what it is, so its length matters more than its name.
void SlicePainter::paintWaitLabel(const QRect& rect, Look look, const std::string& name, int64_t durationNs)
{
    if (rect.width() < kMinLabelWidth || rect.height() < m_metrics.height() - 2)
        return;
    const QRect room = roomIn(rect);
    const QString duration = toQString(formatDuration(durationNs));
    const QString words = toQString(name).replace(' ', '\n') + '\n' + duration;
    m_painter.setPen(textColourOn(look));
    if (paintIfRoom(room, toQString(name), duration))
        return;
    for (const QString& text : {words, duration}) {
        if (const QSize size = m_metrics.size(0, text);
            size.width() <= room.width() && size.height() <= room.height() + 2)
            return m_painter.drawText(room, Qt::AlignCenter, text);
    }
}

void SlicePainter::paintName(const QRect& rect, const QColor& pen, const std::string& name, int64_t durationNs)
{
    const QRect room = roomIn(rect);
    QString text = toQString(name.substr(0, 200));
    m_painter.setPen(pen);
    if (room.width() >= kMinLabelWidth && paintIfRoom(room, text, toQString(formatDuration(durationNs))))
        return;
    if (m_metrics.horizontalAdvance(text) > room.width() && text.size() > 2 && text.startsWith("cl") &&
        text[2].isUpper())
        text.remove(0, text.startsWith("clEnqueue") ? 9 : 2);
    // In a tall lane, a name that has no room across may have it upright.
    const int upright = rect.height() - 4 * kLabelPadding;
    const bool stands = m_metrics.horizontalAdvance(text) > room.width() && upright > room.width() * 3 / 2;
    const QString shown = m_metrics.elidedText(text, Qt::ElideRight, stands ? upright : room.width());
    if (shown != text && shown.size() < 4)
        return;
    if (!stands)
        return m_painter.drawText(room, Qt::AlignCenter, shown);
    m_painter.save();
    m_painter.translate(room.center() + QPoint(0, -1));
    m_painter.rotate(-90);
    m_painter.drawText(QRect(-upright, -m_metrics.height(), 2 * upright, 2 * m_metrics.height()), Qt::AlignCenter,
                       shown);
    m_painter.restore();
}

} // namespace gapline
