#pragma once

#include "collector/remote/client.h"

#include <QObject>
#include <QTimer>
#include <mutex>
#include <thread>

namespace gapline {

/// A Run on a thread of its own, which reports to the GUI thread by signal.
class Recording : public QObject {
    Q_OBJECT

public:
    /// Starts the target, or throws as startRecording does.
    explicit Recording(RecordOptions options);

    /// Stops the target if it still runs, and waits for the trace to be finished.
    ~Recording() override;

    const QString& tracePath() const { return m_tracePath; }
    void stop() { m_run->stop(); }
    void leaveRunning() { m_run->leaveRunning(); }
    void pause() { m_run->pause(); }
    /// Throws as Run::resume does.
    RunSlice resume() { return m_run->resume(0); }

signals:
    /// In pieces of bounded size and rate, however fast the target prints.
    void printed(const QByteArray& bytes);
    void news(const QString& text);
    void pauseChanged(bool isPaused);
    /// Readers should let go of the trace.
    void finishing();
    /// The trace is finished, and the program runs on.
    void sliceEnded(const gapline::RecordResult& slice);
    void finished(const gapline::RecordResult& result);

private:
    RecordOptions withCallbacks(RecordOptions options);
    void passOutputOn();

    std::mutex m_outputMutex;
    std::string m_output;
    bool m_droppedOutput = false;
    std::unique_ptr<Run> m_run;
    QString m_tracePath;
    QTimer m_outputTimer;
    std::jthread m_thread;
};

} // namespace gapline
