#pragma once

#include "model/query/charts.h"
#include "views/style/look.h"

#include <QChartView>

namespace gapline {

/// Draws a Chart with Qt Charts, and lets its marks be chosen by mouse or by Left, Right and Enter.
class ChartView : public QChartView {
    Q_OBJECT

public:
    ChartView();

    /// With a colour for each series.
    void show(Chart data, const std::vector<QColor>& colours);
    const Chart& data() const { return m_data; }
    /// In the viewport's coordinates: the top of a bar, or a point.
    QPoint positionOf(size_t mark) const;

signals:
    void pointed(const QString& text);
    void chosen(const gapline::EventFinder& events);

protected:
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void drawForeground(QPainter* painter, const QRectF& rect) override;

private:
    void addBars(const std::vector<QColor>& colours);
    void addPoints(const std::vector<QColor>& colours);
    void addValueAxis();
    double yOf(size_t mark) const;
    double xOf(size_t mark) const;
    std::optional<size_t> markAt(const QPoint& point) const;
    void point(std::optional<size_t> mark);

    Chart m_data;
    bool m_isYLogarithmic = false;
    std::optional<size_t> m_current;
};

} // namespace gapline
