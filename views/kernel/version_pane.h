#pragma once

#include "views/kernel/kernel_bench.h"

#include <QWidget>

class QTreeWidget;

namespace gapline {

class PassageView;
class TrialPlot;

/// The versions of the kernel as a list, and the chosen one with its check, its trial and its diff.
class VersionPane : public QWidget {
    Q_OBJECT

public:
    /// The actions are for the chosen version. The first is also that of a double click.
    VersionPane(KernelBench& bench, const QList<QAction*>& actions);

private:
    void changeEvent(QEvent* event) override;
    void refresh();
    void describeChosen();

    KernelBench& m_bench;
    QTreeWidget* m_list;
    TrialPlot* m_plot;
    PassageView* m_details;
};

} // namespace gapline
