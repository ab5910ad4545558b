#pragma once

#include "views/kernel/kernel_bench.h"

#include <QWidget>

class QStackedWidget;

namespace gapline {

class LaunchChooser;
class NoticeBar;
class Session;
class SourcePane;
class StoredTuningView;

/// What the buttons of the workbench do.
struct BenchActions {
    QAction* leave = nullptr;
    QAction* tune = nullptr;
    QAction* timeEdit = nullptr;
    QAction* stop = nullptr;
    QAction* load = nullptr;
    QAction* tryIt = nullptr;
    QAction* save = nullptr; ///< The patch, or the source where there is no file to patch.
};

/// Lays out the kernel workbench.
class BenchView : public QWidget {
    Q_OBJECT

public:
    BenchView(Session& session, KernelBench& bench, const BenchActions& actions);

    LaunchChooser& chooser() const { return *m_chooser; }
    NoticeBar& notice() const { return *m_notice; }
    /// What is being done. Empty if nothing is.
    void setActivity(const QString& text);
    /// For when the chooser names another launch than the one on the bench.
    void setShowsSubject(bool shows);

private:
    bool event(QEvent* event) override;
    QWidget* createPanes(const BenchActions& actions);
    void refresh();
    void showPage();

    KernelBench& m_bench;
    LaunchChooser* m_chooser;
    NoticeBar* m_notice;
    QLabel* m_headline;
    QLabel* m_activity;
    QWidget* m_stop;
    QLabel* m_empty;
    StoredTuningView* m_stored;
    QStackedWidget* m_pages;
    SourcePane* m_source = nullptr;
    bool m_showsSubject = false;
};

} // namespace gapline
