#include "views/panels/flame_view.h"

#include "model/base/statistics.h"
#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/store/function_names.h"
#include "views/panels/code_colours.h"
#include "views/style/look.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

namespace gapline {
namespace {

constexpr int kFlamePadding = 4;

/// A name gives up its line and then its outer scopes, before the function itself is cut.
QString fitTitle(std::string_view title, const QFontMetrics& metrics, int width)
{
    const auto fits = [&](const QString& text) { return metrics.horizontalAdvance(text) <= width; };
    std::string_view name = before(title, CallTree::kBeforePlace);
    if (const QString whole = toQString(std::string(title)); fits(whole))
        return whole;
    while (!fits(toQString(std::string(name))) && !withoutOuterScope(name).empty())
        name = withoutOuterScope(name);
    // Cut at its end, a lambda would look like the function that it is in.
    if (const size_t lambda = name.rfind("::{");
        lambda != std::string_view::npos && !fits(toQString(std::string(name))))
        name = name.substr(lambda + 2);
    return metrics.elidedText(toQString(std::string(name)), Qt::ElideRight, width);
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

void FlameView::setTree(std::shared_ptr<const CallTree> tree, const SampledTimes& times)
{
    m_tree = std::move(tree);
    m_times = times;
    m_matches.clear();
    choose(kNoIndex);
}

void FlameView::setMatches(std::vector<bool> matches)
{
    m_matches = std::move(matches);
    update();
}

void FlameView::choose(Index node)
{
    m_chosen = node;
    layOut();
    emit chosenChanged();
}

void FlameView::placeChildren(Index node, double left, double width, int top)
{
    const int rowHeight = fontMetrics().height() + 3;
    const int64_t wholeNs = m_tree->totalNs(node);
    for (const Index child : m_tree->childrenOf(node)) {
        const double childWidth = width * ratio(m_tree->totalNs(child), wholeNs);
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
    for (Index node = m_chosen; node != kNoIndex; node = m_tree->node(node).parent)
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
    const auto timeOf = [&](int64_t ns) {
        return fmt::format("{} ({})", m_times.format(ns), m_times.formatShare(ns, m_tree->totalNs(kNoIndex)));
    };
    const CallNode& called = m_tree->node(node);
    std::string text = fmt::format("{}\n{}", m_tree->titleOf(node), nameOf(m_tree->kindOf(node)));
    if (!called.level.module.empty())
        text += fmt::format(", in {}", called.level.module);
    text += fmt::format("\nTotal {}, self {}", timeOf(m_tree->totalNs(node)), timeOf(m_tree->selfNs(node)));
    if (!m_tree->isIdleOnly() && called.deviceIdleNs > 0)
        text += fmt::format("\nA device was idle for {} of the total", m_times.format(called.deviceIdleNs));
    return toQString(text);
}

bool FlameView::event(QEvent* event)
{
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const Index node = nodeAt(help->pos());
    QToolTip::showText(help->globalPos(), node != kNoIndex ? plainTooltip(describe(node)) : QString(), this);
    return true;
}

Index FlameView::nodeAt(const QPoint& point) const
{
    const auto found =
        std::find_if(m_boxes.begin(), m_boxes.end(), [&](const Box& box) { return box.rect.contains(point); });
    return found != m_boxes.end() ? found->node : kNoIndex;
}

void FlameView::paintBox(QPainter& painter, const Box& box) const
{
    const QRect rect = box.rect.adjusted(0, 0, box.rect.width() > 2 ? -1 : 0, -1);
    const bool isFound = !m_matches.empty() && m_matches[box.node];
    const bool isFaded = !m_matches.empty() && !isFound;
    QColor fill = colourOf(m_tree->kindOf(box.node));
    if (isFaded)
        fill = blend(palette().color(QPalette::Base), fill, 0.2);
    painter.fillRect(rect, fill);
    if (box.node == m_chosen || (isFound && rect.width() > 2 * kFlamePadding)) {
        painter.setPen(palette().color(QPalette::Text));
        painter.drawRect(rect.adjusted(0, 0, -1, -1));
    }
    const QFontMetrics metrics = fontMetrics();
    const QRect room = rect.adjusted(kFlamePadding, 0, -kFlamePadding, 0);
    if (room.width() < 3 * metrics.averageCharWidth())
        return;
    painter.setPen(isFaded ? colourOf(Tone::Muted) : textColourOn(fill));
    const QString time = toQString(m_times.format(m_tree->totalNs(box.node)));
    const QString title = fitTitle(m_tree->titleOf(box.node), metrics, room.width());
    if (metrics.horizontalAdvance(title + "   " + time) <= room.width())
        painter.drawText(room, Qt::AlignRight | Qt::AlignVCenter, time);
    painter.drawText(room, Qt::AlignVCenter, title);
}

void FlameView::paintEvent(QPaintEvent* event)
{
    QPainter painter(this);
    for (const Box& box : m_boxes) {
        if (box.rect.intersects(event->rect()))
            paintBox(painter, box);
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
    const Index parent = m_chosen != kNoIndex ? m_tree->node(m_chosen).parent : kNoIndex;
    if (key == Qt::Key_Return || key == Qt::Key_Enter) {
        emit activated();
    } else if (key == Qt::Key_Up) {
        choose(parent);
    } else if (key == Qt::Key_Down) {
        if (const std::vector<Index> children = m_tree->childrenOf(m_chosen); !children.empty())
            choose(children[0]);
    } else if ((key == Qt::Key_Left || key == Qt::Key_Right) && m_chosen != kNoIndex) {
        const std::vector<Index> siblings = m_tree->childrenOf(parent);
        const ptrdiff_t at = std::find(siblings.begin(), siblings.end(), m_chosen) - siblings.begin();
        choose(siblings[static_cast<size_t>(
            std::clamp<ptrdiff_t>(at + (key == Qt::Key_Left ? -1 : 1), 0, std::ssize(siblings) - 1))]);
    } else {
        QWidget::keyPressEvent(event);
    }
}

} // namespace gapline
