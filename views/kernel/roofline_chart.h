#pragma once

#include "model/report/roofline_text.h"

#include <QWidget>

namespace gapline {

/// Operations in a second against operations for each byte, both in powers of ten, under the device's two roofs.
class RooflineChart : public QWidget {
    Q_OBJECT

public:
    struct Mark {
        QString name;
        RooflinePoint point;
        bool isOriginal = false;
    };

    RooflineChart();

    void setContent(const std::optional<DeviceLimits>& limits, std::vector<Mark> marks);
    const std::vector<Mark>& marks() const { return m_marks; }

private:
    struct Axes;

    Axes axes() const;
    void paintEvent(QPaintEvent* event) override;
    void paintGrid(QPainter& painter, const Axes& axes) const;
    void paintRoofs(QPainter& painter, const Axes& axes) const;
    void paintMarks(QPainter& painter, const Axes& axes) const;

    std::optional<DeviceLimits> m_limits;
    std::vector<Mark> m_marks;
};

} // namespace gapline
