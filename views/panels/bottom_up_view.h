#pragma once

#include "views/panels/bottom_up_model.h"

#include <QTreeView>

namespace gapline {

/// Each sampled function with its own time and its total. A row opens to the function's callers.
class BottomUpView : public QTreeView {
    Q_OBJECT

public:
    BottomUpView();

    BottomUpModel& functions() const { return *m_functions; }
    CallTree::Row::Path chosen() const { return m_functions->pathAt(currentIndex()); }

private:
    BottomUpModel* m_functions;
};

} // namespace gapline
