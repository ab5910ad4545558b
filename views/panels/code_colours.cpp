#include "views/panels/code_colours.h"

#include "views/style/look.h"

#include <QApplication>

namespace gapline {

QColor colourOf(CodeKind kind)
{
    const QPalette palette = QApplication::palette();
    const QColor base = palette.color(QPalette::Base);
    switch (kind) {
    case CodeKind::Own:
        return colourOf(Look::ThreadRunning);
    case CodeKind::Library:
        return isDark(palette) ? QColor(0x5E, 0x6E, 0x3A) : QColor(0xCF, 0xDF, 0x9E);
    case CodeKind::OpenCl:
        return colourOf(Look::Enqueue);
    case CodeKind::Asleep:
        return blend(base, colourOf(Look::ThreadAsleep), 0.28);
    case CodeKind::Tracer:
        return colourOf(Look::Tracer);
    case CodeKind::Unknown:
        return colourOf(Look::Unknown);
    case CodeKind::Thread:
        break;
    }
    return blend(base, palette.color(QPalette::Text), 0.09);
}

} // namespace gapline
