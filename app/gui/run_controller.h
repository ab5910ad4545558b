#pragma once

#include "app/gui/recording.h"
#include "app/gui/trace_document.h"

#include <span>

namespace gapline {

/// A program that comes with Gapline, and shows one fault.
struct Example {
    const char* program;
    const char* title;
    const char* rule;
    const char* savedOn; ///< Where the trace comes from that is shown if this machine's driver hides the fault.
};

std::span<const Example> examples();

/// What is running: it starts, pauses and stops recordings, and hands their traces to the document.
class RunController : public QObject {
    Q_OBJECT

public:
    /// Its dialogs are children of `window`.
    RunController(TraceDocument& document, QWidget* window);
    ~RunController() override;

    bool isRunning() const { return m_recording != nullptr; }

    void chooseLaunch(bool startsAtOnce);
    void runAgain();
    void runExample(const Example& example, bool isFixed);
    void setPaused(bool isPaused);
    void stop();
    /// Finishes the trace, and lets the program run on by itself.
    void leaveRunning();

    /// Does one of those two, and then emits `ended` without loading the trace.
    void abandon(bool leavesRunning);

signals:
    void started(const QString& tracePath);
    void printed(const QByteArray& bytes);
    void status(const QString& text);
    void ended();
    /// The recording stays paused.
    void cannotResume();
    /// What to say in place of the warnings of the trace that is shown next.
    void noticed(const QString& text, bool isError);
    /// The run's own trace is on the screen.
    void shown();
    void cannotStart(const QString& message);
    void leftNoTrace(const QString& message);

private:
    void launch(RecordOptions options);
    void launchAgain(RecordOptions options);
    /// The shown run's program, with the settings that the step asks for.
    void recordFor(NextStep::Kind step);
    void show(const QString& tracePath, const RecordOptions& options);
    void showPause(Activity::Pause pause);
    void followPause(bool isPaused);
    void endSlice(const RecordResult& slice);
    void end(const RecordResult& result);
    /// Returns whether it has opened the saved trace instead.
    bool fallBackToSavedExample();

    TraceDocument& m_document;
    QWidget* m_window;
    std::unique_ptr<Recording> m_recording;
    std::optional<RecordOptions> m_lastRun;
    const Example* m_example = nullptr; ///< Whose fault the recording should show.
    QString m_recordingStatus;
    int m_sliceNumber = 1;
    bool m_isEnding = false;
    bool m_isAbandoned = false;
};

} // namespace gapline
