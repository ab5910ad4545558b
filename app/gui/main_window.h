#pragma once

#include "app/gui/dock_layout.h"

#include <QMainWindow>

class QLabel;
class QStackedWidget;

namespace gapline {

class KernelWorkbench;
class NoticeBar;
class RoundsPanel;
class StartPage;
class TextPane;

/// Lays out the panels around a TraceDocument and a RunController, and shows what those two report.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    TraceDocument& document() { return m_document; }

signals:
    /// A saved trace, a finished recording or a comparison is on the screen.
    void loaded();
    void loadFailed(const QString& message);

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    Panels createPanels();
    void createTabs(Panels& panels);
    QWidget* createWorkbench();
    void watchDocument();
    void watchRuns();
    void watchExperiments();
    void showWorkbench();
    void showTitle(const QString& path);
    void showError(const QString& message);
    void showNotice();
    void showLoaded();
    void showLoadFailure(const QString& message);

    TraceDocument m_document;
    RunController m_runs;
    Experiments m_experiments;
    NoticeBar* m_notice;
    QStackedWidget* m_pages;
    StartPage* m_startPage = nullptr;
    TextPane* m_summary;
    TextPane* m_output;
    RoundsPanel* m_rounds;
    QWidget* m_comparison;
    QLabel* m_status;
    QLabel* m_counts;
    Panels m_panels;
    DockLayout m_docks;
    Actions m_actions;
    std::unique_ptr<KernelWorkbench> m_kernelWorkbench;
    std::pair<QString, bool> m_nextNotice; ///< With whether it is an error.
    QString m_titledPath;
    bool m_closesAfterRun = false;
};

} // namespace gapline
