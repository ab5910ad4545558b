#pragma once

#include "model/findings/remedy.h"

#include <QWidget>

namespace gapline {

/// A remedy's example as a diff: the lines before are red with a minus, and those after are green with a plus.
class CodeSampleView : public QWidget {
    Q_OBJECT

public:
    explicit CodeSampleView(std::vector<CodeLine> lines);

    /// With the caption. Empty if there is no example.
    QString text() const;
    static QString caption() { return tr("An example, not your code"); }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    std::vector<CodeLine> m_lines;
};

} // namespace gapline
