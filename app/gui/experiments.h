#pragma once

#include "app/gui/launch_dialog.h"
#include "app/gui/prove_dialog.h"
#include "app/gui/trace_document.h"

namespace gapline {

/// Runs the open trace's program again, to try its fixes or to prove an edit. A command comes from
/// the trace, so the user always sees it in the launch dialog first.
class Experiments : public QObject {
    Q_OBJECT

public:
    /// Its dialogs are children of `window`.
    Experiments(TraceDocument& document, QWidget* window);

    bool isRunning() const { return m_job.isBusy(); }
    /// Of the findings with these keys, or of all. The results go into the trace. With `earlier`, which is a trial of
    /// the same, it times more pairs than that did.
    void chooseTrial(const std::vector<std::string>& keys, const FixTrial* earlier = nullptr);
    /// Of the shown run against the baseline. The rest is the same.
    void chooseProof(const FixTrial* earlier = nullptr);
    /// Has the user confirm the shown run's command, as it was last run from this window.
    void choose(LaunchDialog::Errand errand, const LaunchDialog::Launch& launch);
    void stop() { m_job.abort(); }

signals:
    void runningChanged();
    /// Something is being timed that is not on exactly one card.
    void proofsBegan();
    void status(const QString& text);
    void failed(const QString& message);
    /// To be shown with the trace that is opened next. It may be empty.
    void noticed(const QString& text, bool isError);

private:
    void start(const QString& title, const LatestJob::Work& work);
    void askConsent(const QString& question, const std::function<void()>& goOn);
    void tryFixes(const RecordOptions& chosen, const std::shared_ptr<const TraceSource>& trace, bool needsCopy);
    void prove(const ProofPlan& plan);
    void chooseMoreRuns(const FixTrial& earlier);
    /// With callbacks that tell the window of each run. They need the task.
    RecordOptions withReports(RecordOptions options, const LatestJob::Task& task);

    TraceDocument& m_document;
    QWidget* m_window;
    std::map<QString, RecordOptions> m_confirmed; ///< By trace, what the user last had run for it.
    std::map<std::string, ProofPlan> m_proofs;    ///< By what they compared.
    LatestJob m_job;
};

} // namespace gapline
