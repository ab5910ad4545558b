#include "views/style/look.h"

#include <QApplication>
#include <QPainter>
#include <QVBoxLayout>

namespace gapline {
namespace {

struct Style {
    const char* name;
    QRgb colour;
    Qt::BrushStyle pattern; ///< With one, the fill is a pale tint of the colour.
    bool isDark;
};

constexpr int kMinPatternWidth = 4;

const Style& styleOf(Look look)
{
    static constexpr std::array<Style, static_cast<size_t>(Look::Unknown) + 1> kStyles{{
        {"Enqueue", 0x56678A, Qt::NoBrush, true},
        {"Wait", 0xCC79A7, Qt::NoBrush, false},
        {"Build", 0xE3D44A, Qt::NoBrush, false},
        {"Other call", 0xA3ACB9, Qt::NoBrush, false},
        {"Failed call", 0xA81C1C, Qt::NoBrush, true},
        {"Tracer", 0x8A7355, Qt::NoBrush, true},
        {"Phase", 0xD5DAE3, Qt::NoBrush, false},
        {"Queued to submit", 0x56B4E9, Qt::Dense6Pattern, false},
        {"Submit to start", 0xE69F00, Qt::BDiagPattern, false},
        {"Kernel", 0x008763, Qt::NoBrush, true},
        {"Transfer", 0x0072B2, Qt::NoBrush, true},
        {"Marker", 0x777777, Qt::NoBrush, true},
        {"Dependency", 0xC4B000, Qt::CrossPattern, false},
        {"Sync return", 0xCC79A7, Qt::VerPattern, false},
        {"OpenCL call", 0x6B7FB3, Qt::HorPattern, false},
        {"Host code", 0xD55E00, Qt::FDiagPattern, false},
        {"Tracer", 0x8A7355, Qt::Dense5Pattern, false},
        {"Running", 0xF2B27E, Qt::NoBrush, false},
        {"Waiting for a core", 0xF7E3C4, Qt::NoBrush, false},
        {"Asleep", 0x8E9AAB, Qt::Dense7Pattern, false},
        {"Untimed", 0x787878, Qt::Dense4Pattern, false},
        {"Unknown", 0x999999, Qt::DiagCrossPattern, false},
    }};
    return kStyles[static_cast<size_t>(look)];
}

} // namespace

QString nameOf(Look look)
{
    return styleOf(look).name;
}

QColor colourOf(Look look)
{
    return styleOf(look).colour;
}

QColor textColourOn(Look look)
{
    const Style& style = styleOf(look);
    return (style.pattern == Qt::NoBrush ? style.isDark : isDark(QApplication::palette())) ? QColor(Qt::white)
                                                                                           : QColor(0x16181C);
}

Look lookOf(Cause cause)
{
    constexpr std::array kLooks{Look::Dependency, Look::QueuedToSubmit, Look::SubmitToStart, Look::SyncReturn,
                                Look::HostApi,    Look::HostCode,       Look::IdleInTracer,  Look::Unknown};
    return kLooks[static_cast<size_t>(cause)];
}

Look lookOf(CallKind kind)
{
    constexpr std::array kLooks{Look::Enqueue, Look::Wait, Look::Build, Look::OtherCall, Look::FailedCall};
    return kLooks[static_cast<size_t>(kind)];
}

Look lookOf(Resource resource)
{
    constexpr std::array kLooks{Look::HostCode, Look::Kernel, Look::Transfer, Look::Wait};
    return kLooks[static_cast<size_t>(resource)];
}

bool isPatterned(Look look)
{
    return styleOf(look).pattern != Qt::NoBrush;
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
    // None is near the blue of a transfer or the pink of a wait. Those that are half the list apart are most alike.
    constexpr std::array<QRgb, KernelSlots::kHues> kHues{0x008763, 0x9B6FD6, 0x93A31C, 0x9C2F6E, 0x22B3B8,
                                                         0x5FBF5A, 0x5A52CC, 0x8C6D1F, 0xE0715F, 0x4A6B7C};
    const QColor hue(kHues[slot % kHues.size()]);
    const size_t shade = slot / kHues.size();
    return shade == 0 ? hue : shade == 1 ? blend(hue, Qt::white, 0.42) : blend(hue, QColor(0x38383C), 0.5);
}

QColor colourOf(const Timeline& timeline, const Command& command)
{
    if (command.kind() == CommandKind::Kernel)
        return kernelColour(timeline.kernelSlots().kindOf(command) - 1);
    return colourOf(command.kind() == CommandKind::Transfer ? Look::Transfer : Look::Marker);
}

QColor textColourOn(const QColor& fill)
{
    return 0.3 * fill.red() + 0.59 * fill.green() + 0.11 * fill.blue() < 128 ? QColor(Qt::white) : QColor(0x16181C);
}

void paintSolid(QPainter& painter, const QRect& rect, const QColor& colour)
{
    painter.fillRect(rect, colour);
    if (rect.width() >= kMinPatternWidth)
        painter.fillRect(rect.right(), rect.top(), 1, rect.height(), colour.darker(135));
}

void paintEstimateMark(QPainter& painter, const QRect& rect)
{
    constexpr int kDash = 4;
    const QPalette palette = QApplication::palette();
    QColor veil = palette.color(QPalette::Base);
    painter.fillRect(rect.left(), rect.top(), rect.width(), 3, veil);
    veil.setAlphaF(0.28F);
    painter.fillRect(rect, veil);
    const QColor ink = blend(palette.color(QPalette::Base), palette.color(QPalette::Text), 0.7);
    for (int x = rect.left() - rect.left() % (2 * kDash); x <= rect.right(); x += 2 * kDash)
        painter.fillRect(QRect(x, rect.top(), kDash, 2) & rect, ink);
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
    const Style& style = styleOf(look);
    const QColor colour = colourOf(look);
    if (rect.width() < kMinPatternWidth) {
        painter.fillRect(rect, colour);
    } else if (style.pattern == Qt::NoBrush) {
        paintSolid(painter, rect, colour);
    } else {
        const QRect inside = rect.adjusted(1, 1, -1, -1);
        painter.fillRect(rect, colour);
        const QColor base = QApplication::palette().color(QPalette::Base);
        painter.fillRect(inside, blend(base, colour, 0.33));
        painter.fillRect(inside, QBrush(blend(base, colour, 0.55), style.pattern));
    }
}

Look lookOf(const Timeline& timeline, const Item& item)
{
    switch (item.kind) {
    case Item::Call:
        return lookOf(kindOf(timeline.trace(), timeline.trace().calls[item.index]));
    case Item::Command: {
        const CommandKind kind = timeline.trace().commands[item.index].kind();
        return kind == CommandKind::Kernel     ? Look::Kernel
               : kind == CommandKind::Transfer ? Look::Transfer
                                               : Look::Marker;
    }
    case Item::Gap:
        return timeline.gap(item).isIdle ? lookOf(timeline.gap(item).cause) : Look::Untimed;
    case Item::Samples:
        return timeline.trace().samples.byThread[item.device][item.index].isAsleep() ? Look::ThreadAsleep
                                                                                     : Look::ThreadRunning;
    default:
        return item.kind == Item::Phase ? Look::Phase : Look::Tracer;
    }
}

} // namespace gapline
