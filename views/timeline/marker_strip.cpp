#include "views/timeline/marker_strip.h"

#include "model/base/text.h"
#include "views/style/badge.h"
#include "views/style/look.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

namespace gapline {
namespace {

constexpr size_t kMostMarkerRows = 2;
constexpr int kMarkerMargin = 1;

/// Where its marker stands: for a command, at its run and not at its wait.
int64_t markerNs(const Profile& profile, const Item& item)
{
    const Command* command = item.kind == Item::Command ? &profile.trace.commands[item.index] : nullptr;
    const TimeRange extent =
        command && command->hasRun() ? TimeRange{command->ns[Start], command->ns[End]} : profile.extentOf(item);
    return extent.startNs + extent.lengthNs() / 2;
}

} // namespace

MarkerStrip::MarkerStrip(Session& session, TimelineView& view) : m_session(session), m_view(view)
{
    setAccessibleName(tr("Markers of the findings"));
    setMouseTracking(true);
    setFixedHeight(0);
    connect(&session, &Session::findingsChanged, this, &MarkerStrip::collect);
    connect(&session, &Session::eventsChanged, this, qOverload<>(&QWidget::update));
    connect(&view, &TimelineView::viewChanged, this, qOverload<>(&QWidget::update));
}

void MarkerStrip::collect()
{
    m_rows.reset();
    const std::vector<Finding>& all = m_session.findings();
    const auto prominentCount =
        static_cast<size_t>(std::count_if(all.begin(), all.end(), std::mem_fn(&Finding::isProminent)));
    const size_t rowCount = m_rowCount = std::min({all.size(), prominentCount + 1, kMostMarkerRows});
    setFixedHeight(rowCount > 0 ? static_cast<int>(rowCount) * rowHeight() + 2 * kMarkerMargin : 0);
    const auto work = [this, rowCount, findings = m_session.findings(),
                       timeline = m_session.timeline()](const Job& job) -> LatestJob::Delivery {
        const auto rows = std::make_shared<std::vector<Row>>(rowCount);
        for (size_t i = 0; i < rowCount; ++i) {
            Row& row = (*rows)[i];
            row = {i, i + 1 < rowCount ? 1 : findings.size() - i};
            std::vector<std::pair<int64_t, Index>> times;
            for (size_t a = i; a < i + row.findingCount; ++a) {
                job.throwIfStopped();
                const std::vector<Item> items = eventsOf(findings[a]).items;
                for (size_t occurrence = 0; occurrence < items.size(); ++occurrence) {
                    times.emplace_back(markerNs(timeline->profile(), items[occurrence]), row.markers.size());
                    row.markers.push_back({a, occurrence});
                }
            }
            std::sort(times.begin(), times.end());
            for (const auto& [ns, marker] : times)
                row.times.append(ns, ns, marker);
        }
        return [this, rows] {
            m_rows = rows;
            update();
        };
    };
    m_collecting.start({}, work, [](const QString&) {});
}

QPoint MarkerStrip::positionOf(size_t finding, size_t occurrence) const
{
    const Item& item = m_session.findings()[finding].occurrences[occurrence].item;
    return {m_view.scene().xOf(markerNs(m_session.timeline()->profile(), item)),
            kMarkerMargin + static_cast<int>(std::min(finding, m_rowCount - 1)) * rowHeight() + rowHeight() / 2};
}

void MarkerStrip::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    const QColor base = palette().color(QPalette::Base);
    const QColor text = palette().color(QPalette::Text);
    const int left = m_view.plotRect().left();
    painter.fillRect(rect(), base);
    painter.fillRect(0, 0, left, height(), blend(base, text, 0.025));
    painter.fillRect(left - 1, 0, 1, height(), blend(base, text, 0.16));
    painter.fillRect(0, 0, width(), 1, blend(base, text, 0.16));
    painter.fillRect(0, height() - 1, width(), 1, blend(base, text, 0.16));
    if (!m_rows)
        return;
    int top = kMarkerMargin;
    for (const Row& row : *m_rows)
        paintRow(painter, row, std::exchange(top, top + rowHeight()));
    if (const std::optional<size_t> shown = m_session.shownFinding(); shown && !m_session.events()->items.empty()) {
        const QPoint at = positionOf(*shown, m_session.eventPosition());
        const int side = rowHeight();
        if (at.x() >= left)
            paintBadge(painter, {at.x() - side / 2, at.y() - side / 2, side, side}, *shown + 1, true);
    }
}

void MarkerStrip::paintRow(QPainter& painter, const Row& row, int top) const
{
    const Finding& finding = m_session.findings()[row.firstFinding];
    const Scene scene = m_view.scene();
    const int side = rowHeight() - 2;
    const QRect title(side + 8, top, scene.plot.left() - side - 12, rowHeight());
    painter.setClipping(false);
    painter.setPen(finding.isProminent() && row.findingCount == 1 ? palette().color(QPalette::Text)
                                                                  : colourOf(Tone::Muted));
    if (row.findingCount == 1)
        paintBadge(painter, {4, top + 1, side, side}, row.firstFinding + 1, finding.isProminent());
    painter.drawText(
        title, Qt::AlignVCenter,
        row.findingCount == 1
            ? fontMetrics().elidedText(toQString(finding.title.substr(0, 200)), Qt::ElideRight, title.width())
            : tr("findings %1 to %2").arg(row.firstFinding + 1).arg(row.firstFinding + row.findingCount));

    painter.setClipRect(scene.plot.left(), 0, scene.plot.width(), height());
    const QColor base = palette().color(QPalette::Base);
    const std::vector<SliceRow::Run> runs = row.times.runsIn(scene.scale.visibleRange());
    // Few stand out as triangles. Many make a thin line, or they would be the loudest thing in the window.
    const bool areFew = std::ssize(runs) * 20 < scene.plot.width();
    painter.setRenderHint(QPainter::Antialiasing, areFew);
    painter.setPen(Qt::NoPen);
    for (const SliceRow::Run& run : runs) {
        const size_t index = row.markers[row.times.item(run.first)].finding;
        const QColor colour = m_session.findings()[index].isProminent() || index == m_session.shownFinding()
                                  ? colourOf(Tone::Accent)
                                  : blend(base, colourOf(Tone::Muted), 0.7);
        const int x = scene.xOf(row.times.startNs(run.first));
        const double middle = top + rowHeight() / 2.0;
        painter.setBrush(colour);
        if (areFew)
            painter.drawPolygon(QPolygonF({{x + 0.5, middle - 4.5}, {x + 5.0, middle + 4}, {x - 4.0, middle + 4}}));
        else
            painter.fillRect(scene.xOf(run.startNs), qRound(middle) - 2,
                             std::max(2, scene.xOf(run.endNs) - scene.xOf(run.startNs)), 4, blend(base, colour, 0.7));
    }
}

std::optional<MarkerStrip::Marker> MarkerStrip::markerAt(const QPoint& point) const
{
    if (!m_rows || m_rows->empty())
        return std::nullopt;
    const Row& row = (*m_rows)[std::min(static_cast<size_t>(std::max(0, point.y() - kMarkerMargin) / rowHeight()),
                                        m_rows->size() - 1)];
    const int x = point.x() - m_view.plotRect().left();
    if (x < 0)
        return Marker{row.firstFinding};
    const TimeScale& scale = m_view.scale();
    const std::optional<size_t> position = row.times.pick(scale.nsAt(x + 0.5), 2 * scale.nsPerPixel());
    return position ? std::optional(row.markers[row.times.item(*position)]) : std::nullopt;
}

void MarkerStrip::mouseMoveEvent(QMouseEvent* event)
{
    const std::optional<Marker> marker = markerAt(event->pos());
    setCursor(marker ? Qt::PointingHandCursor : Qt::ArrowCursor);
    if (!marker)
        return QToolTip::hideText();
    const Finding& finding = m_session.findings()[marker->finding];
    std::string text = fmt::format("{}. {}", marker->finding + 1, finding.title);
    if (event->pos().x() >= m_view.plotRect().left() && finding.occurrences[marker->occurrence].costNs > 0)
        text += "\nThis occurrence takes " + formatDuration(finding.occurrences[marker->occurrence].costNs);
    QToolTip::showText(event->globalPosition().toPoint(), plainTooltip(toQString(text)), this);
}

void MarkerStrip::mousePressEvent(QMouseEvent* event)
{
    if (const std::optional<Marker> marker = markerAt(event->pos()))
        m_session.showFinding(marker->finding, marker->occurrence);
}

} // namespace gapline
