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

    /// Stops the program, and then emits `ended` without loading its trace.
    void abandon();

signals:
    void started(const QString& tracePath, bool isPaused);
    void printed(const QByteArray& bytes);
    void status(const QString& text);
    void ended();
    /// The recording is paused, and its slice is in a finished file.
    void betweenSlices();
    /// What to say in place of the warnings of the trace that is shown next.
    void noticed(const QString& text, bool isError);
    /// The run's own trace is on the screen.
    void shown();
    void cannotStart(const QString& message);
    void leftNoTrace(const QString& message);

private:
    void launch(RecordOptions options);
    void show(const QString& tracePath, bool isPaused, const RecordOptions& options);
    void endSlice(const RecordResult& slice);
    void end(const RecordResult& result);
    /// Returns whether it has opened the saved trace instead.
    bool fallBackToSavedExample();

    TraceDocument& m_document;
    QWidget* m_window;
    std::unique_ptr<Recording> m_recording;
    std::optional<RecordOptions> m_lastRun;
    const Example* m_example = nullptr; ///< Whose fault the recording should show.
    bool m_isBetweenSlices = false;
    bool m_isAbandoned = false;
};

} // namespace gapline
