#pragma once

// How each kind of slice looks, everywhere. The hues are Okabe and Ito's, which colour-blind people can tell apart,
// and waiting or idle time has a pattern as a second cue.

#include "model/timeline/timeline.h"

#include <QColor>
#include <QLabel>

class QPainter;
class QRect;

namespace gapline {

enum class Look : uint8_t {
    Enqueue,
    Wait,
    Build,
    OtherCall,
    FailedCall,
    Tracer,
    Phase,
    QueuedToSubmit,
    SubmitToStart,
    Kernel,
    Transfer,
    Marker,
    Dependency,
    SyncReturn,
    HostApi,
    HostCode,
    IdleInTracer,
    ThreadRunning,
    ThreadRunnable,
    ThreadAsleep,
    Untimed,
    Unknown,
};

QString nameOf(Look look);

/// For marks too small to carry a pattern.
QColor colourOf(Look look);
QColor textColourOn(Look look);

/// The fill, and the pattern and edge if there is room for them.
void paintLook(QPainter& painter, const QRect& rect, Look look);

/// A slice in a colour of its own, with an edge if there is room.
void paintSolid(QPainter& painter, const QRect& rect, const QColor& colour);
/// Marks a slice whose times are estimates, with a dashed line along its top. Dashes of neighbours join up.
void paintEstimateMark(QPainter& painter, const QRect& rect);
/// Black or white, whichever can be read on it.
QColor textColourOn(const QColor& fill);

/// Of a slot of KernelSlots.
QColor kernelColour(size_t slot);
/// A kernel's own colour, or else that of the command's kind.
QColor colourOf(const Timeline& timeline, const Command& command);

/// For a command this is the look of its running stage.
Look lookOf(const Timeline& timeline, const Item& item);

Look lookOf(Cause cause);
Look lookOf(CallKind kind);
Look lookOf(Resource resource);
/// Whether it is a kind of waiting or idle time, which is pale and has a pattern.
bool isPatterned(Look look);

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
