#pragma once

#include "views/style/look.h"

#include <QPainter>

namespace gapline {

/// Ends its plain text with an ellipsis where that does not fit.
class ElidedLabel : public QLabel {
public:
    explicit ElidedLabel(const char* objectName, std::optional<Tone> tone = std::nullopt) : m_tone(tone)
    {
        setObjectName(objectName);
        setTextFormat(Qt::PlainText);
        setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override
    {
        QPainter painter(this);
        if (m_tone)
            painter.setPen(colourOf(*m_tone));
        painter.drawText(rect(), Qt::AlignVCenter, fontMetrics().elidedText(text(), Qt::ElideRight, width()));
    }

private:
    std::optional<Tone> m_tone;
};

} // namespace gapline
