#pragma once

#include "collector/lab/trial/program_tuning.h"
#include "collector/launch/temporary_folder.h"
#include "views/kernel/kernel_bench.h"
#include "views/session/session.h"

#include <QTimer>

namespace gapline {

/// Does what takes time for the kernel workbench, off the GUI thread, and puts the results on the bench and into the
/// trace. It measures one thing at a time, since two would disturb each other.
class KernelWork : public QObject {
    Q_OBJECT

public:
    /// A launch of a trace. Its capture is removed with the last job that uses it.
    struct Subject {
        std::shared_ptr<const Timeline> timeline;
        Index launch = kNoIndex;
        RecordOptions program;
        std::string tracePath; ///< Where the results go: the trace itself, or a copy that is made with the capture.
        TemporaryFolder folder;

        std::filesystem::path capturePath() const { return folder.path() / "launch.capture"; }
    };

    explicit KernelWork(KernelBench& bench);

    /// Null if there is none.
    const Subject* subject() const { return m_subject.get(); }
    bool isBusy() const { return m_measuring.isBusy(); }
    bool isTrying() const { return isBusy() && m_isTrying; }
    bool isTuned() const;

    /// Captures the launch, and tunes it. `program` is a command that the user has confirmed, here and below.
    void capture(std::shared_ptr<const Timeline> timeline, Index launch, const RecordOptions& program,
                 const std::string& tracePath);
    void tune();
    /// These two interrupt a tuning, which starts again after them.
    void timeEdit();
    void tryInProgram(const std::string& name, const RecordOptions& program, bool allowsSideEffects = false);
    void stop();
    /// Removes the capture, and empties the bench.
    void close();

    /// False, after `failed`, if an edited line has a mask in place of its secret.
    bool acceptsSecretsOf(const KernelSource& source);
    /// Against the user's files as they are now. Throws Error.
    KernelPatch patchOf(const KernelSource& source) const;

signals:
    /// Empty when the work is over.
    void activity(const QString& text);
    void failed(const QString& message);
    void consentNeeded(const QString& question, const std::function<void()>& goOn);
    /// The trace at this path has rows that the window has not loaded.
    void traceChanged(const QString& path);

private:
    void measure(const QString& title, const LatestJob::Work& work);
    void takeTuning(const std::shared_ptr<const Tuning>& tuning);
    void measureLinesOf(const std::string& name);
    void resume();
    void diffChosenEdit();
    void store();

    KernelBench& m_bench;
    std::shared_ptr<const Subject> m_subject;
    std::shared_ptr<const CapturedLaunch> m_captured;
    bool m_wantsTuning = false;
    bool m_isTrying = false;
    bool m_isOfOtherCode = false;                  ///< The capture is not of the launch that the trace has.
    std::pair<std::string, KernelSource> m_diffed; ///< The edit whose patch was asked for last.
    QTimer m_diffDelay;
    LatestJob m_measuring;
    LatestJob m_diffing;
    LatestJob m_storing;
};

} // namespace gapline
