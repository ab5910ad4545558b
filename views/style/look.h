#pragma once

// How the looks of model/timeline/look.h are painted, and the small helpers that every panel needs.

#include "model/timeline/look.h"
#include "model/timeline/timeline.h"

#include <QColor>
#include <QLabel>

class QPainter;
class QRect;

namespace gapline {

/// For marks too small to carry a pattern.
QColor colourOf(Look look);
/// What most of a slice with that look shows in the present theme.
QColor fillOf(Look look);
QColor textColourOn(Look look);

/// The fill, and the pattern and edge if there is room for them.
void paintLook(QPainter& painter, const QRect& rect, Look look);

/// A slice in a colour of its own, with an edge if there is room.
void paintSolid(QPainter& painter, const QRect& rect, const QColor& colour);
inline constexpr float kEstimateVeil = 0.4F;
/// Makes a slice whose times are estimates paler.
void paintEstimateMark(QPainter& painter, const QRect& rect);
/// Black or white, whichever can be read on it.
QColor textColourOn(const QColor& fill);

/// Of a slot of KernelSlots.
QColor kernelColour(size_t slot);
/// A kernel's own colour, or else that of the command's kind.
QColor colourOf(const Timeline& timeline, const Command& command);

/// Colours that mean the same all over the window, and can be read as text in the present theme.
enum class Tone : uint8_t { Good, Caution, Bad, Accent, Muted };
QColor colourOf(Tone tone);

bool isDark(const QPalette& palette);

/// A label that takes no text for markup, as all must that show what is in a trace.
QLabel* plainLabel(const char* objectName);
/// The same, wrapped to whatever width it gets.
QLabel* wrappedLabel(const char* objectName, const QString& text = {});
/// Bold, and larger by this factor.
void embolden(QWidget* widget, double factor = 1);

/// The same for a tooltip.
QString plainTooltip(const QString& text);

/// For sentences, which are wrapped.
QString wrappedTooltip(const QString& text);

/// Lays widgets out one under the other with no margins, and returns their holder.
QWidget* stackIn(QWidget* holder, std::initializer_list<QWidget*> widgets, QWidget* stretched);

/// `over` laid on `base` with this opacity.
QColor blend(const QColor& base, const QColor& over, double opacity);

inline QString toQString(const std::string& text)
{
    return QString::fromStdString(text);
}

} // namespace gapline
