#pragma once

#include "views/latest_job.h"

#include <QMainWindow>
#include <QTimer>
#include <memory>

class QLabel;
class QStackedWidget;
class QTabWidget;

namespace gapline {

class NoticeBar;
class Recording;
class TextPane;
class Timeline;
class TimelineView;
struct RecordOptions;
struct RecordResult;

class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    /// Loads off the GUI thread. What is shown stays until that has worked.
    void open(const QString& path);

signals:
    /// A saved trace or a finished recording is on the screen.
    void loaded();
    void loadFailed(const QString& message);

protected:
    void closeEvent(QCloseEvent* event) override;

private:
    enum class Load : uint8_t { Saved, Growing, Recorded };

    void createPanels();
    void createActions();
    void updateActions();

    void chooseTrace();
    void chooseLaunch();
    void launch(RecordOptions options);
    void endRecording(const RecordResult& result);

    void load(const QString& path, Load kind);
    void present(const std::shared_ptr<const Timeline>& timeline, Load kind);
    void showTitle(const QString& path);

    TimelineView* m_view;
    NoticeBar* m_notice;
    QStackedWidget* m_pages;
    QTabWidget* m_tabs;
    TextPane* m_summary;
    TextPane* m_output;
    QLabel* m_status;
    QLabel* m_counts;
    QAction* m_openAction = nullptr;
    QAction* m_launchAction = nullptr;
    QAction* m_stopAction = nullptr;
    QList<QAction*> m_zoomActions;
    QList<QDockWidget*> m_docks;

    std::unique_ptr<Recording> m_recording;
    QString m_recordingFailure;
    bool m_closesAfterRecording = false;
    QTimer m_reloadTimer;
    LatestJob m_loading;
};

} // namespace gapline
