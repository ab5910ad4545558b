#include "views/style/icons.h"

#include "views/style/look.h"

#include <QApplication>
#include <QIconEngine>
#include <QPainter>

namespace gapline {
namespace {

/// Shapes on a grid of 16 by 16, with semicolons between them. Each is a letter and numbers: "l" for a line through
/// points, "f" for a filled polygon, and "a" for an arc by its centre, radius, start and sweep.
const char* shapesOf(Icon icon)
{
    constexpr std::array kShapes{
        "f 4 2.5 13.5 8 4 13.5",
        "a 8 8.3 5.2 55 290;f 9 5.8 14 6.2 13.2 1.4",
        "f 4 3 6.3 3 6.3 13 4 13;f 9.7 3 12 3 12 13 9.7 13",
        "f 3.5 3.5 12.5 3.5 12.5 12.5 3.5 12.5",
        "l 1.7 13 1.7 3 6 3 7.5 5 12.5 5 12.5 7;l 1.7 13 4 7.3 14.8 7.3 12.5 13 1.7 13",
        "l 2 3 14 3 14 6.3 2 6.3 2 3;f 2 9.7 9 9.7 9 13 2 13",
        "a 8 8 6.2 0 360;l 5 8.2 7.2 10.4 11.2 5.8",
        "f 6 2 10 2 10 6.5 12 9.3 4 9.3 6 6.5;l 8 9.5 8 14.5",
        "l 13.5 8 2.5 8;l 7 3.5 2.5 8 7 12.5",
        "l 2.5 8 13.5 8;l 9 3.5 13.5 8 9 12.5",
        "l 1.5 3 1.5 13;l 14.5 3 14.5 13;l 4 8 12 8;l 6 6 4 8 6 10;l 10 6 12 8 10 10",
        "l 1 8 4 8;l 12 8 15 8;f 5 5 11 5 11 11 5 11",
        "l 2.5 8.5 2.5 4.5 13 4.5;l 11 2.3 13.3 4.5 11 6.7;l 13.5 8 13.5 11.5 3 11.5;l 5 9.3 2.7 11.5 5 13.7",
        "l 1.5 3.5 5 3.5 7 12.5 10 12.5 12 3.5 14.5 3.5",
        "a 6.8 6.8 4.3 0 360;l 10 10 14 14",
        "f 2 3 8 3 8 4.3 2 4.3;f 5 7.3 12 7.3 12 8.6 5 8.6;f 9 11.7 14 11.7 14 13 9 13",
        "l 5 4.5 1.5 8 5 11.5;l 11 4.5 14.5 8 11 11.5;l 9 3 7 13",
        "l 2.5 13.5 3.3 10 11 2.3 13.7 5 6 12.7 2.5 13.5;l 9.3 4 12 6.7",
        "l 5 2 11 2;l 6.3 2 6.3 6.3 2.5 13.7 13.5 13.7 9.7 6.3 9.7 2;f 5.3 10.7 10.7 10.7 12 13 4 13",
        "l 2 4 14 4;l 2 8 14 8;l 2 12 14 12;a 10.5 4 1.1 0 360;a 5 8 1.1 0 360;a 9 12 1.1 0 360",
        "l 2.5 9.5 2.5 13.5 13.5 13.5 13.5 9.5;l 8 10 8 2.5;l 5 5.3 8 2.3 11 5.3",
        "l 10 3.5 5.5 8 10 12.5",
        "l 6 3.5 10.5 8 6 12.5",
    };
    static_assert(kShapes.size() == static_cast<size_t>(Icon::Next) + 1);
    return kShapes[static_cast<size_t>(icon)];
}

class LineIcon : public QIconEngine {
public:
    explicit LineIcon(Icon icon) : m_icon(icon) {}

    QIconEngine* clone() const override { return new LineIcon(m_icon); }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override
    {
        QPixmap picture(size);
        picture.fill(Qt::transparent);
        QPainter painter(&picture);
        paint(&painter, picture.rect(), mode, state);
        return picture;
    }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State /*state*/) override
    {
        const QPalette palette = QApplication::palette();
        const QColor colour = mode == QIcon::Disabled  ? palette.color(QPalette::Disabled, QPalette::WindowText)
                              : m_icon == Icon::Launch ? colourOf(Tone::Good)
                              : m_icon == Icon::Stop || m_icon == Icon::CriticalPath
                                  ? colourOf(Tone::Bad)
                                  : blend(palette.color(QPalette::Window), palette.color(QPalette::WindowText), 0.82);
        const double side = std::min(rect.width(), rect.height());
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        painter->translate(QRectF(rect).center() - QPointF(side, side) / 2);
        painter->scale(side / 16, side / 16);
        painter->setPen(QPen(colour, 1.4, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
        painter->setBrush(colour);
        for (const QString& shape : QString(shapesOf(m_icon)).split(';')) {
            const QStringList words = shape.split(' ');
            const auto number = [&](qsizetype i) { return words[i].toDouble(); };
            QPolygonF points;
            for (qsizetype i = 1; i + 1 < words.size(); i += 2)
                points << QPointF(number(i), number(i + 1));
            if (words[0] == "a")
                painter->drawArc(QRectF(number(1) - number(3), number(2) - number(3), 2 * number(3), 2 * number(3)),
                                 16 * words[4].toInt(), 16 * words[5].toInt());
            else if (words[0] == "f")
                painter->drawPolygon(points);
            else
                painter->drawPolyline(points);
        }
        painter->restore();
    }

private:
    Icon m_icon;
};

} // namespace

QIcon iconOf(Icon icon)
{
    return QIcon(new LineIcon(icon));
}

} // namespace gapline
