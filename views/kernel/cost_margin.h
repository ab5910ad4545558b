#pragma once

#include <QWidget>
#include <functional>

namespace gapline {

/// What the margin has for a line of source.
struct LineCost {
    QString runs;
    QString saving;
    double share = 0; ///< Of the kernel's time.
    QString problem;
};

/// The columns to the left of the editor, under their titles: runs, cost, problem and line number.
class CostMargin : public QWidget {
public:
    struct Row {
        int top = 0; ///< Below the titles.
        int64_t number = 0;
        const LineCost* cost = nullptr;
        bool hasError = false;
        bool isCurrent = false;
    };

    CostMargin(QWidget* editor, std::function<std::vector<Row>()> visibleRows);

    /// A column that none of these costs needs takes no room.
    void fitTo(const std::vector<const LineCost*>& costs, int64_t lastNumber);
    /// The costs were measured on another text, and are drawn struck out.
    void setStale(bool isStale);
    int wantedWidth() const { return m_runsWidth + m_costWidth + m_problemWidth + m_numberWidth; }
    int titleHeight() const { return fontMetrics().height() + 4; }

private:
    void paintEvent(QPaintEvent* event) override;
    void paintCost(QPainter& painter, const LineCost& cost, int top) const;

    std::function<std::vector<Row>()> m_visibleRows;
    int m_runsWidth = 0;
    int m_costWidth = 0;
    int m_problemWidth = 0;
    int m_numberWidth = 0;
    bool m_isStale = false;
};

} // namespace gapline
