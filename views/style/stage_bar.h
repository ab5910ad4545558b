#pragma once

#include "views/style/look.h"

#include <QWidget>

namespace gapline {

/// Times side by side, each as wide as its share of their sum: a command's stages, or what a critical path is made of.
class StageBar : public QWidget {
    Q_OBJECT

public:
    struct Stage {
        Look look;
        int64_t ns;
        QColor colour;                   ///< If it is valid, a plain fill in place of the look.
        QString name;                    ///< If there is one, the stage shows it with its share, and can be clicked.
        QString caption = labelOf(look); ///< Otherwise it shows this with its length.
    };

    StageBar();

    /// Hides itself when none takes any time.
    void setStages(std::vector<Stage> stages);
    /// Empty for a stage that takes no time.
    QRect rectOf(size_t stage) const;

signals:
    void chosen(size_t stage);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    std::optional<size_t> stageAt(const QPoint& point) const;

    std::vector<Stage> m_stages;
    int64_t m_totalNs = 0;
};

} // namespace gapline
