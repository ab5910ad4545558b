#include "views/timeline/label_painter.h"

#include "model/timeline/item_text.h"
#include "views/style/look.h"

#include <QPainter>

namespace gapline {
namespace {

constexpr size_t kMostLabelBytes = 200;
constexpr qsizetype kLeastShortenedLetters = 6;
constexpr int kOverlap = 2; // A line of text is this much higher than its letters.

QString labelText(const std::string& name)
{
    return toQString(name.substr(0, kMostLabelBytes));
}

QFont labelFontLike(QFont font)
{
    font.setPointSizeF(font.pointSizeF() * 0.92);
    return font;
}

} // namespace

LabelPainter::LabelPainter(QPainter& painter, const Scene& scene)
    : m_painter(painter), m_scene(scene), m_plainFont(painter.font()), m_metrics(labelFontLike(m_plainFont))
{
    m_painter.setFont(labelFontLike(m_plainFont));
}

LabelPainter::~LabelPainter()
{
    m_painter.setFont(m_plainFont);
}

QRect LabelPainter::roomIn(const QRect& rect) const
{
    return QRect(QPoint(std::max(rect.left(), m_scene.plot.left()), rect.top()),
                 QPoint(std::min(rect.right(), m_scene.plot.right()), rect.bottom()))
        .adjusted(kPadding, 0, -kPadding, 0);
}

bool LabelPainter::fits(const QSize& room, const QString& text) const
{
    const QStringList lines = text.split('\n');
    const auto isTooWide = [&](const QString& line) { return m_metrics.horizontalAdvance(line) > room.width(); };
    return lines.size() * m_metrics.height() <= room.height() + kOverlap && std::ranges::none_of(lines, isTooWide);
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
    const int leastSide = m_metrics.height() - kOverlap;
    if (room.width() + kPadding < leastSide || rect.height() < leastSide)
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
        if (fits(room.size(), text))
            return m_painter.drawText(room, Qt::AlignCenter | Qt::TextDontClip, text);
    }
    const int uprightRoom = rect.height() - 2 * kPadding;
    const bool stands = uprightRoom > room.width();
    const QString shown = m_metrics.elidedText(shortName, Qt::ElideRight, stands ? uprightRoom : room.width());
    const bool isLegible = shown == shortName || shown.size() >= kLeastShortenedLetters;
    const QSize inside = stands ? QSize(uprightRoom, room.width() + kPadding) : room.size();
    // A colour says what a segment is, so the length is worth more than a name that cannot be read.
    for (const QString& text :
         isLegible ? QStringList{shown + '\n' + length, shown + "  " + length, shown} : QStringList{length}) {
        if (!fits(inside, text))
            continue;
        return stands ? paintUpright(rect, text) : m_painter.drawText(room, Qt::AlignCenter | Qt::TextDontClip, text);
    }
}

bool LabelPainter::paintBeside(const Segment& segment, const QRect& rect, int freeUntilX, const QColor& pen)
{
    const QRect beside(QPoint(rect.right() + 1 + kPadding, rect.top()), QPoint(freeUntilX - kPadding, rect.bottom()));
    if (beside.width() < std::max(rect.width(), 2 * m_metrics.height()))
        return false;
    const QString name = labelText(nameOf(m_scene.timeline.profile(), segment));
    const int width = m_metrics.horizontalAdvance(name);
    const bool fitsUpright = rect.width() >= m_metrics.height() - kOverlap && width <= rect.height() - 2 * kPadding;
    if (width <= roomIn(rect).width() || fitsUpright)
        return false;
    // Between two slices, only the pointer tells whose name it is.
    const QString pointing = "◂ " + name;
    const QString shown = m_metrics.elidedText(pointing, Qt::ElideRight, beside.width());
    if (shown != pointing && shown.size() < 2 + kLeastShortenedLetters)
        return false;
    m_painter.setPen(pen);
    m_painter.drawText(beside, Qt::AlignVCenter, shown);
    return true;
}

} // namespace gapline
