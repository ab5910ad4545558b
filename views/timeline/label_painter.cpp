#include "views/timeline/label_painter.h"

#include "model/timeline/item_text.h"
#include "views/style/look.h"

#include <QPainter>

namespace gapline {
namespace {

constexpr size_t kMostLabelBytes = 200;
constexpr qsizetype kLeastShortenedLetters = 5;

QString labelText(const std::string& name)
{
    return toQString(name.substr(0, kMostLabelBytes));
}

} // namespace

LabelPainter::LabelPainter(QPainter& painter, const Scene& scene)
    : m_painter(painter), m_scene(scene), m_metrics(painter.fontMetrics())
{
}

QRect LabelPainter::roomIn(const QRect& rect) const
{
    return QRect(QPoint(std::max(rect.left(), m_scene.plot.left()), rect.top()),
                 QPoint(std::min(rect.right(), m_scene.plot.right()), rect.bottom()))
        .adjusted(kPadding, 0, -kPadding, 0);
}

bool LabelPainter::paintIfRoom(const QRect& room, const QString& text)
{
    const QStringList lines = text.split('\n');
    if (lines.size() * m_metrics.height() > room.height() + 2)
        return false;
    const auto isTooWide = [&](const QString& line) { return m_metrics.horizontalAdvance(line) > room.width(); };
    if (std::ranges::any_of(lines, isTooWide))
        return false;
    m_painter.drawText(room, Qt::AlignCenter | Qt::TextDontClip, text);
    return true;
}

void LabelPainter::paintUpright(const QRect& rect, const QString& text)
{
    m_painter.save();
    m_painter.translate(roomIn(rect).center() + QPoint(0, 1));
    m_painter.rotate(-90);
    m_painter.drawText(QRect(-rect.height(), -m_metrics.height(), 2 * rect.height(), 2 * m_metrics.height()),
                       Qt::AlignCenter, text);
    m_painter.restore();
}

void LabelPainter::paint(const Segment& segment, const QRect& rect, const QColor& pen)
{
    const QRect room = roomIn(rect);
    const int leastSide = m_metrics.height() - 3;
    if (room.width() + 2 * kPadding < leastSide || rect.height() < leastSide)
        return;
    const Profile& profile = m_scene.timeline.profile();
    const QString name = labelText(nameOf(profile, segment));
    const QString shortName = labelText(shortNameOf(profile, segment));
    const QString length = toQString(lengthOf(m_scene.timeline, segment));
    const QString words = QString(name).replace(' ', '\n');
    m_painter.setPen(pen);
    for (const QString& text :
         {QString(name + '\n' + length), QString(name + "  " + length), QString(words + '\n' + length),
          QString(shortName + '\n' + length), QString(shortName + "  " + length), name, shortName, words}) {
        if (paintIfRoom(room, text))
            return;
    }
    const int uprightRoom = rect.height() - 2 * kPadding;
    const bool stands = uprightRoom > room.width();
    const QString shown = m_metrics.elidedText(shortName, Qt::ElideRight, stands ? uprightRoom : room.width());
    if (shown != shortName && shown.size() < kLeastShortenedLetters)
        return;
    if (stands)
        paintUpright(rect, shown);
    else if (!paintIfRoom(room, shown + '\n' + length))
        paintIfRoom(room, shown);
}

bool LabelPainter::paintBeside(const Segment& segment, const QRect& rect, int freeUntilX, const QColor& pen)
{
    const QRect beside(QPoint(rect.right() + 1 + kPadding, rect.top()), QPoint(freeUntilX - kPadding, rect.bottom()));
    if (beside.width() < std::max(rect.width(), 2 * m_metrics.height()))
        return false;
    const QString name = labelText(nameOf(m_scene.timeline.profile(), segment));
    const int width = m_metrics.horizontalAdvance(name);
    const bool fitsUpright = rect.width() >= m_metrics.height() - 3 && width <= rect.height() - 2 * kPadding;
    if (width <= roomIn(rect).width() || (fitsUpright && width > beside.width()))
        return false;
    const QString shown = m_metrics.elidedText(name, Qt::ElideRight, beside.width());
    if (shown != name && shown.size() < kLeastShortenedLetters)
        return false;
    m_painter.setPen(pen);
    m_painter.drawText(beside, Qt::AlignVCenter, shown);
    return true;
}

} // namespace gapline
