#include "views/style/look.h"

#include <QApplication>
#include <QPainter>
#include <QPixmapCache>
#include <QVBoxLayout>

namespace gapline {
namespace {

constexpr int kMinEdgeWidth = 4;
constexpr int kMinPatternWidth = 10;
constexpr int kPatternPitch = 8;

/// Thin lines far apart, since Qt's own patterns are too busy to write on.
QBrush patternBrush(Hatch pattern, const QColor& fill, const QColor& ink)
{
    const QString key = QString("look %1 %2 %3").arg(static_cast<int>(pattern)).arg(fill.rgb()).arg(ink.rgb());
    QPixmap tile;
    if (QPixmapCache::find(key, &tile))
        return tile;
    QImage image(kPatternPitch, kPatternPitch, QImage::Format_RGB32);
    image.fill(fill);
    for (int i = 0; i < kPatternPitch; ++i) {
        if (pattern == Hatch::Rising || pattern == Hatch::Crossed)
            image.setPixelColor(i, kPatternPitch - 1 - i, ink);
        if (pattern == Hatch::Falling || pattern == Hatch::Crossed)
            image.setPixelColor(i, i, ink);
        if (pattern == Hatch::Upright)
            image.setPixelColor(0, i, ink);
        if (pattern == Hatch::Level)
            image.setPixelColor(i, 0, ink);
    }
    tile = QPixmap::fromImage(image);
    QPixmapCache::insert(key, tile);
    return tile;
}

QColor tintOf(Look look, double opacity)
{
    return blend(QApplication::palette().color(QPalette::Base), colourOf(look), opacity);
}

} // namespace

QColor colourOf(Look look)
{
    return rgbOf(look);
}

QColor fillOf(Look look)
{
    return hatchOf(look) == Hatch::Solid ? colourOf(look) : tintOf(look, kTintOpacity);
}

QColor textColourOn(Look look)
{
    return textColourOn(fillOf(look));
}

QColor colourOf(Tone tone)
{
    const QPalette palette = QApplication::palette();
    if (tone == Tone::Muted)
        return blend(palette.color(QPalette::Base), palette.color(QPalette::Text), 0.66);
    constexpr std::array<std::pair<QRgb, QRgb>, 4> kLightAndDark{
        {{0x0A7040, 0x6FD39B}, {0x8F5A00, 0xF0B94F}, {0xB3261E, 0xFF8A80}, {0x1F66B5, 0x74B2F5}}};
    const auto [light, dark] = kLightAndDark[static_cast<size_t>(tone)];
    return isDark(palette) ? dark : light;
}

QColor kernelColour(size_t slot)
{
    return rgbOfKernel(slot);
}

QColor colourOf(const Timeline& timeline, const Command& command)
{
    return rgbOf(timeline.kernelSlots(), command);
}

QColor textColourOn(const QColor& fill)
{
    return 0.3 * fill.red() + 0.59 * fill.green() + 0.11 * fill.blue() < 128 ? QColor(Qt::white) : QColor(0x16181C);
}

void paintSolid(QPainter& painter, const QRect& rect, const QColor& colour)
{
    painter.fillRect(rect, colour);
    if (rect.width() >= kMinEdgeWidth)
        painter.fillRect(rect.right(), rect.top(), 1, rect.height(), colour.darker(135));
}

void paintEstimateMark(QPainter& painter, const QRect& rect)
{
    QColor veil = QApplication::palette().color(QPalette::Base);
    veil.setAlphaF(kEstimateVeil);
    painter.fillRect(rect, veil);
}

bool isDark(const QPalette& palette)
{
    return palette.color(QPalette::Base).lightness() < 128;
}

QLabel* plainLabel(const char* objectName)
{
    auto* label = new QLabel;
    label->setObjectName(objectName);
    label->setTextFormat(Qt::PlainText);
    return label;
}

QLabel* wrappedLabel(const char* objectName, const QString& text)
{
    constexpr qsizetype kMaxLength = 3000;
    QLabel* label = plainLabel(objectName);
    label->setText(text.left(kMaxLength));
    label->setWordWrap(true);
    label->setMinimumWidth(1);
    return label;
}

void embolden(QWidget* widget, double factor)
{
    QFont font = widget->font();
    font.setBold(true);
    font.setPointSizeF(font.pointSizeF() * factor);
    widget->setFont(font);
}

QString wrappedTooltip(const QString& text)
{
    return plainTooltip(text).replace("white-space:pre'", "white-space:pre-wrap'");
}

QString plainTooltip(const QString& text)
{
    constexpr qsizetype kMaxLength = 600;
    return "<p style='white-space:pre'>" + text.left(kMaxLength).toHtmlEscaped() + "</p>";
}

QWidget* stackIn(QWidget* holder, std::initializer_list<QWidget*> widgets, QWidget* stretched)
{
    auto* layout = new QVBoxLayout(holder);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    for (QWidget* widget : widgets)
        layout->addWidget(widget, widget == stretched ? 1 : 0);
    return holder;
}

QColor blend(const QColor& base, const QColor& over, double opacity)
{
    const auto mix = [&](int a, int b) { return qRound(a + (b - a) * opacity); };
    return {mix(base.red(), over.red()), mix(base.green(), over.green()), mix(base.blue(), over.blue())};
}

void paintLook(QPainter& painter, const QRect& rect, Look look)
{
    const Hatch pattern = hatchOf(look);
    if (pattern == Hatch::Solid)
        return paintSolid(painter, rect, colourOf(look));
    if (rect.width() < kMinEdgeWidth)
        return painter.fillRect(rect, tintOf(look, 0.6));
    const QRect inside = rect.adjusted(0, 1, -1, -1);
    painter.fillRect(rect, tintOf(look, 0.8));
    if (pattern == Hatch::Plain || rect.width() < kMinPatternWidth)
        painter.fillRect(inside, fillOf(look));
    else
        painter.fillRect(inside, patternBrush(pattern, fillOf(look), tintOf(look, 0.5)));
}

} // namespace gapline
