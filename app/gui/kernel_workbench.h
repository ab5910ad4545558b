#pragma once

#include "app/gui/bench_page.h"
#include "app/gui/experiments.h"
#include "app/gui/kernel_work.h"
#include "views/kernel/bench_view.h"

namespace gapline {

/// The kernel workbench as the user works it: its menu, its questions and its files. A command comes from the trace,
/// so the user always sees it in the launch dialog first.
class KernelWorkbench : public QObject {
    Q_OBJECT

public:
    /// The window must have its menus and its docks.
    KernelWorkbench(QMainWindow& window, QStackedWidget& pages, TraceDocument& document, Experiments& experiments);

private:
    using Then = std::function<void()>;

    bool eventFilter(QObject* watched, QEvent* event) override;
    BenchActions createMenu();
    void leaveForTimelineCommands();
    void updateEnabled();
    void followDocument();
    bool isOfOpenTrace() const;
    bool isChosenCaptured() const;

    void show(Index launch);
    void chooseTuning();
    void chooseTrial();
    /// Goes on at once if no edit would be lost.
    void askAboutEdit(const QString& occasion, const Then& goOn);
    void showError(const QString& message);

    // These are in kernel_files.cpp.
    void saveVersion(const KernelVersion& version, const Then& then = {});
    void savePatch(const KernelSource& source, const Then& then = {});
    void saveSource(const KernelSource& source, const Then& then = {});
    void saveCapture();
    void saveFile(const QString& title, const QString& ending, OutputFile::Readers readers,
                  const std::function<void(const OutputFile&)>& write,
                  const std::function<void(const QString&)>& saved);

    QMainWindow& m_window;
    TraceDocument& m_document;
    Experiments& m_experiments;
    KernelBench m_bench;
    KernelWork m_work;
    QAction* m_toggle = nullptr;
    QAction* m_savePatch = nullptr;
    QAction* m_saveSource = nullptr;
    QAction* m_saveCapture = nullptr;
    QAction* m_close = nullptr;
    BenchActions m_actions;
    BenchView* m_view;
    BenchPage m_page;
    QString m_shownPath;        ///< Of the document, when it last changed.
    bool m_isKeptApart = false; ///< The user has kept the workbench of a trace that is no longer open.
};

} // namespace gapline
