#include "views/panels/flame_view.h"

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "views/style/look.h"

#include <QMouseEvent>
#include <QPainter>

namespace gapline {
namespace {

constexpr int kFlamePadding = 4;

Look lookOf(const CallNode& node)
{
    constexpr std::array kLooks{Look::ThreadRunning, Look::OtherCall, Look::Enqueue, Look::ThreadAsleep, Look::Tracer};
    return node.parent == kNoIndex ? Look::Phase : kLooks[node.level.kind];
}

} // namespace

FlameView::FlameView()
{
    setObjectName("flames");
    setAccessibleName(tr("Flame graph"));
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
}

void FlameView::setTree(std::vector<CallNode> nodes, QStringList titles)
{
    m_nodes = std::move(nodes);
    m_titles = std::move(titles);
    m_roots.clear();
    for (Index i = 0; i < m_nodes.size(); ++i) {
        if (m_nodes[i].parent == kNoIndex)
            m_roots.push_back(i);
    }
    choose(kNoIndex);
}

void FlameView::setIdleOnly(bool isIdleOnly)
{
    m_isIdleOnly = isIdleOnly;
    choose(m_chosen != kNoIndex && weightOf(m_chosen) > 0 ? m_chosen : kNoIndex);
}

std::vector<Index> FlameView::childrenOf(Index node) const
{
    std::vector<Index> children = node != kNoIndex ? m_nodes[node].children : m_roots;
    std::erase_if(children, [&](Index child) { return weightOf(child) == 0; });
    std::stable_sort(children.begin(), children.end(), [&](Index a, Index b) { return weightOf(a) > weightOf(b); });
    return children;
}

void FlameView::choose(Index node)
{
    m_chosen = node;
    layOut();
    emit described(describe(node));
    emit chosenChanged();
}

void FlameView::placeChildren(Index node, double left, double width, int top)
{
    const std::vector<Index> children = childrenOf(node);
    int64_t wholeNs = node != kNoIndex ? weightOf(node) : 0;
    for (const Index root : node == kNoIndex ? std::span(children) : std::span<const Index>())
        addTo(wholeNs, weightOf(root));
    const int rowHeight = fontMetrics().height() + 3;
    for (const Index child : children) {
        const double childWidth = width * ratio(weightOf(child), wholeNs);
        if (childWidth < 1)
            break;
        m_boxes.push_back({child, {qRound(left), top, qRound(left + childWidth) - qRound(left), rowHeight}});
        placeChildren(child, left, childWidth, top + rowHeight);
        left += childWidth;
    }
}

void FlameView::layOut()
{
    const int rowHeight = fontMetrics().height() + 3;
    const int width = this->width() - 2 * kFlamePadding;
    m_boxes.clear();
    for (Index node = m_chosen; node != kNoIndex; node = m_nodes[node].parent)
        m_boxes.insert(m_boxes.begin(), {node});
    int top = 0;
    for (Box& box : m_boxes)
        box.rect = {kFlamePadding, std::exchange(top, top + rowHeight), width, rowHeight};
    placeChildren(m_chosen, kFlamePadding, width, top);
    int bottom = 0;
    for (const Box& box : m_boxes)
        bottom = std::max(bottom, box.rect.bottom());
    setMinimumHeight(bottom + kFlamePadding);
    update();
}

QString FlameView::describe(Index node) const
{
    if (node == kNoIndex)
        return {};
    return tr("%1: %2, of which a device was idle for %3")
        .arg(m_titles[node], toQString(formatDuration(m_nodes[node].totalNs)),
             toQString(formatDuration(m_nodes[node].deviceIdleNs)));
}

Index FlameView::nodeAt(const QPoint& point) const
{
    const auto found =
        std::find_if(m_boxes.begin(), m_boxes.end(), [&](const Box& box) { return box.rect.contains(point); });
    return found != m_boxes.end() ? found->node : kNoIndex;
}

void FlameView::paintEvent(QPaintEvent* event)
{
    QPainter painter(this);
    const QFontMetrics metrics = fontMetrics();
    for (const auto& [node, whole] : m_boxes) {
        if (!whole.intersects(event->rect()))
            continue;
        const Look look = lookOf(m_nodes[node]);
        const QRect rect = whole.adjusted(0, 0, whole.width() > 2 ? -1 : 0, -1);
        if (patternOf(look) != Pattern::Solid)
            paintLook(painter, rect, look);
        else
            painter.fillRect(rect, colourOf(look));
        if (node == m_chosen) {
            painter.setPen(palette().color(QPalette::Text));
            painter.drawRect(rect.adjusted(0, 0, -1, -1));
        }
        const QRect room = rect.adjusted(kFlamePadding, 0, -kFlamePadding, 0);
        if (room.width() < 3 * metrics.averageCharWidth())
            continue;
        painter.setPen(textColourOn(look));
        const QString time = toQString(formatDuration(weightOf(node)));
        if (metrics.horizontalAdvance(m_titles[node] + "   " + time) <= room.width())
            painter.drawText(room, Qt::AlignRight | Qt::AlignVCenter, time);
        painter.drawText(room, Qt::AlignVCenter, metrics.elidedText(m_titles[node], Qt::ElideRight, room.width()));
    }
}

void FlameView::resizeEvent(QResizeEvent* /*event*/)
{
    layOut();
}

void FlameView::mouseMoveEvent(QMouseEvent* event)
{
    const Index node = nodeAt(event->pos());
    setCursor(node != kNoIndex ? Qt::PointingHandCursor : Qt::ArrowCursor);
    emit described(describe(node != kNoIndex ? node : m_chosen));
}

void FlameView::leaveEvent(QEvent* /*event*/)
{
    emit described(describe(m_chosen));
}

void FlameView::mousePressEvent(QMouseEvent* event)
{
    choose(nodeAt(event->pos()));
}

void FlameView::mouseDoubleClickEvent(QMouseEvent* /*event*/)
{
    emit activated();
}

void FlameView::keyPressEvent(QKeyEvent* event)
{
    const int key = event->key();
    const Index parent = m_chosen != kNoIndex ? m_nodes[m_chosen].parent : kNoIndex;
    if (key == Qt::Key_Return || key == Qt::Key_Enter) {
        emit activated();
    } else if (key == Qt::Key_Up) {
        choose(parent);
    } else if (key == Qt::Key_Down) {
        if (const std::vector<Index> children = childrenOf(m_chosen); !children.empty())
            choose(children[0]);
    } else if ((key == Qt::Key_Left || key == Qt::Key_Right) && m_chosen != kNoIndex) {
        const std::vector<Index> siblings = childrenOf(parent);
        const ptrdiff_t at = std::find(siblings.begin(), siblings.end(), m_chosen) - siblings.begin();
        choose(siblings[static_cast<size_t>(
            std::clamp<ptrdiff_t>(at + (key == Qt::Key_Left ? -1 : 1), 0, std::ssize(siblings) - 1))]);
    } else {
        QWidget::keyPressEvent(event);
    }
}

} // namespace gapline
