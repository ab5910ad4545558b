#pragma once

#include "app/gui/trace_document.h"

#include <QToolButton>

class QFrame;
class QTreeWidget;

namespace gapline {

/// The name of the shown run. A click drops the list of all runs, where one is opened, renamed or pinned.
class RunChooser : public QToolButton {
    Q_OBJECT

public:
    explicit RunChooser(TraceDocument& document);

    void dropList();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    enum Column : uint8_t { Pin, Name, Length, Began, Rename };

    void createList();
    void refresh();
    void act(int row, int column);

    TraceDocument& m_document;
    QFrame* m_popup;
    QTreeWidget* m_list;
};

} // namespace gapline
