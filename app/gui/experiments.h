#pragma once

#include "app/gui/launch_dialog.h"
#include "app/gui/trace_document.h"
#include "views/panels/tuning_panel.h"

namespace gapline {

/// Runs the open trace's program again, to try its fixes or to tune a kernel. A command comes from the trace, so the
/// user always sees it in the launch dialog first.
class Experiments : public QObject {
    Q_OBJECT

public:
    /// Its dialogs are children of `window`.
    Experiments(TraceDocument& document, QWidget* window);

    bool isRunning() const { return m_job.isBusy(); }
    /// Of the findings with these keys, or of all. The results go into the trace, which is then opened again.
    void chooseTrial(const std::vector<std::string>& keys);
    void chooseTuning(Index launch);
    void stop() { m_job.abort(); }

signals:
    void runningChanged();
    void status(const QString& text);
    void failed(const QString& message);
    /// To be shown with the trace that is opened next. It may be empty.
    void noticed(const QString& text, bool isError);
    void tuned(const gapline::Tuning& tuning);

private:
    void choose(LaunchDialog::Errand errand, const LaunchDialog::Launch& launch);
    void start(const QString& title, const LatestJob::Work& work);
    void askConsent(const QString& question, const std::function<void()>& goOn);
    void tryFixes(const RecordOptions& chosen, const std::shared_ptr<const TraceSource>& trace, bool needsCopy);

    TraceDocument& m_document;
    QWidget* m_window;
    LatestJob m_job;
};

} // namespace gapline
