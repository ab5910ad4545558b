#pragma once

#include <QLabel>

namespace gapline {

/// Plain text that takes one line. If there is more, the line ends in "more", and a click shows all of it.
class ExpandingLabel : public QLabel {
public:
    explicit ExpandingLabel(const char* objectName);

    void setExpanded(bool isExpanded);

    QSize sizeHint() const override;
    QSize minimumSizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    bool isCut() const;
};

} // namespace gapline
