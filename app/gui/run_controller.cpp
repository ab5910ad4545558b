#include "app/gui/run_controller.h"

#include "app/gui/launch_dialog.h"
#include "app/gui/pause_banner.h"
#include "collector/launch/install_paths.h"
#include "model/base/text.h"
#include "model/store/output_file.h"
#include "views/style/look.h"
#include "views/style/notice_bar.h"

#include <QCoreApplication>

namespace gapline {

std::span<const Example> examples()
{
    static constexpr std::array<Example, 5> kExamples{{
        {"missing_flush", "Submit time dwarfs work time", "missing-flush",
         "a simulated driver that submits only at a flush"},
        {"sync_after_each", "clFinish after each kernel", "sync-after-each", "a discrete GPU"},
        {"leak", "Leaked references to buffers", "leak", "a discrete GPU"},
        {"create_kernel", "clCreateKernel in a loop", "create-kernel-in-loop", "a discrete GPU"},
        {"zeroing", "Zeroing a buffer slows a kernel", "slowed-by-predecessor", "a discrete GPU"},
    }};
    return kExamples;
}

RunController::RunController(TraceDocument& document, QWidget* window) : m_document(document), m_window(window)
{
    connect(&document, &TraceDocument::recorded, this, [this] {
        if (!fallBackToSavedExample())
            emit shown();
    });
    connect(&document.session().activity(), &Activity::stepAsked, this, [this](NextStep::Kind step) {
        if (step != NextStep::Prove)
            recordFor(step);
    });
}

RunController::~RunController()
{
    m_document.stopFollowing();
}

void RunController::runExample(const Example& example, bool isFixed)
{
    RecordOptions options;
    options.command = {installedPath("lib/gapline/examples") / example.program};
    if (isFixed)
        options.command.emplace_back("--fixed");
    try {
        options.outputFolder = cacheFolder() / "examples";
        std::filesystem::create_directories(options.outputFolder);
        launch(std::move(options));
        m_example = isFixed ? nullptr : &example;
    } catch (const std::exception& error) {
        emit cannotStart(QString::fromUtf8(causeOf(error)));
    }
}

bool RunController::fallBackToSavedExample()
{
    const Example* example = std::exchange(m_example, nullptr);
    const Profile& profile = m_document.session().timeline()->profile();
    if (!example || std::any_of(profile.findings.begin(), profile.findings.end(),
                                [&](const Finding& f) { return f.isProblem && f.rule == example->rule; }))
        return false;
    emit noticed(
        tr("%1, so this is a saved trace of the same program on %2.")
            .arg(profile.trace.devices.empty()
                     ? tr("The example found no OpenCL device here")
                     : tr("The driver of %1 does not show this fault").arg(toQString(profile.trace.devices[0].name)),
                 example->savedOn),
        false);
    m_document.open(
        {toQString(installedPath("share/gapline/examples") / (std::string(example->program) + ".gapline"))});
    return true;
}

void RunController::chooseLaunch(bool startsAtOnce)
{
    auto* dialog = new LaunchDialog([this](RecordOptions options) { launch(std::move(options)); }, m_window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    if (startsAtOnce)
        dialog->accept();
    if (!m_recording)
        dialog->open();
}

void RunController::runAgain()
{
    if (!m_lastRun)
        return chooseLaunch(true);
    launchAgain(*m_lastRun);
}

void RunController::recordFor(NextStep::Kind step)
{
    if (isRunning() || !m_document.session().activity().liveTrials().empty())
        return emit cannotStart(tr("A program is still running. Wait for it, or stop it"));
    const auto adjusted = [step](RecordOptions options) {
        if (step == NextStep::RecordSamples)
            options.samplingHz = kUsualSamplingHz;
        else
            options.settings.timeOneIn = step == NextStep::TimeAllCommands ? 1 : wire::Settings::kAutoTiming;
        return options;
    };
    LaunchDialog::Errand errand{.title = tr("Record Again"),
                                .button = tr("&Launch"),
                                .explanation = tr("Gapline records this program again."),
                                .canBeRemote = true};
    m_document.describeShown(errand);
    if (errand.launch)
        return launchAgain(adjusted(*errand.launch));
    const auto record = [this, adjusted](RecordOptions options) {
        options.capture = {};
        launch(adjusted(std::move(options)));
    };
    LaunchDialog::openFor(errand, record, m_window);
}

void RunController::launchAgain(RecordOptions options)
{
    if (!options.output.empty())
        options.output =
            nextTracePath(options.output.parent_path(), stemOfTrace(toQString(options.output)).toStdString());
    try {
        launch(std::move(options));
    } catch (const std::exception& error) {
        emit cannotStart(QString::fromUtf8(causeOf(error)));
    }
}

void RunController::launch(RecordOptions options)
{
    options.ownCode = m_document.ownCode();
    m_recording = std::make_unique<Recording>(options);
    const Recording* recording = m_recording.get();
    connect(recording, &Recording::printed, this, &RunController::printed);
    connect(recording, &Recording::news, this, [this](const QString& text) {
        const QString pause = describePause(m_document.session().activity().pause());
        emit status(QString(pause + ' ' + asSentence(text)).trimmed());
    });
    connect(recording, &Recording::pauseChanged, this, &RunController::followPause);
    connect(recording, &Recording::finishing, &m_document, &TraceDocument::stopFollowing);
    connect(recording, &Recording::sliceEnded, this, &RunController::endSlice);
    connect(recording, &Recording::finished, this, &RunController::end);

    m_example = nullptr;
    m_isEnding = false;
    m_sliceNumber = 1;
    m_recordingStatus = tr("Recording %1").arg(toQString(describeCommand(options.command)));
    show(recording->tracePath(), options);
    if (options.capture.startsPaused)
        showPause(Activity::Pause::ByUser);
    else if (options.capture.delayNs > 0)
        showPause(Activity::Pause::UntilDelay);
    m_lastRun = std::move(options);
}

void RunController::show(const QString& tracePath, const RecordOptions& options)
{
    m_document.beginRun(options);
    emit started(tracePath);
    emit status(options.sshHost.empty() ? m_recordingStatus : tr("Connecting to %1…").arg(toQString(options.sshHost)));
    // A remote trace only arrives at the end.
    if (options.sshHost.empty())
        m_document.follow(tracePath.toStdString());
}

void RunController::showPause(Activity::Pause pause)
{
    m_document.session().activity().setPause(pause);
    emit status(pause == Activity::Pause::None ? m_recordingStatus : describePause(pause));
}

/// The recorder's word counts, since a delay and a duration switch it too.
void RunController::followPause(bool isPaused)
{
    if (!m_isEnding && isPaused != m_document.session().activity().isPaused())
        showPause(isPaused ? Activity::Pause::ByUser : Activity::Pause::None);
}

void RunController::setPaused(bool isPaused)
{
    if (isPaused)
        return m_recording->pause();
    try {
        const RunSlice slice = m_recording->resume();
        // Its end may still be on its way to this thread.
        QCoreApplication::sendPostedEvents(m_recording.get(), QEvent::MetaCall);
        if (m_recording && m_lastRun && std::exchange(m_sliceNumber, slice.number) != slice.number)
            show(toQString(slice.path), *m_lastRun);
    } catch (const Error& error) {
        emit cannotResume();
        emit cannotStart(QString::fromUtf8(error.what()));
    }
}

void RunController::endSlice(const RecordResult& slice)
{
    m_document.stopFollowing();
    if (m_isAbandoned)
        return;
    if (!m_isEnding)
        showPause(Activity::Pause::BetweenSlices);
    emit noticed(asSentence(toQString(slice.failure)), true);
    if (!slice.path.empty())
        m_document.openRecorded(slice.path);
}

void RunController::stop()
{
    m_example = nullptr;
    m_recording->stop();
    emit status(tr("Stopping…"));
}

void RunController::leaveRunning()
{
    m_example = nullptr;
    m_isEnding = true;
    m_recording->leaveRunning();
    m_document.session().activity().setPause(Activity::Pause::None);
    emit status(tr("Ending the recording…"));
}

void RunController::abandon(bool leavesRunning)
{
    m_isAbandoned = true;
    if (leavesRunning)
        leaveRunning();
    else
        stop();
}

void RunController::end(const RecordResult& result)
{
    const QString path = toQString(result.path);
    const QString failure = asSentence(toQString(result.failure));
    if (!result.isOfEarlierSlice)
        m_document.stopFollowing();
    m_recording.release()->deleteLater();
    m_document.session().activity().setPause(Activity::Pause::None);
    const QString fate = result.isLeftRunning ? tr("The program runs on, and its output is no longer shown.")
                                              : tr("The program ended with status %1.").arg(result.exitStatus);
    emit status(path.isEmpty() ? QString() : tr("%1 The trace is %2").arg(fate, path));
    emit ended();
    if (std::exchange(m_isAbandoned, false) || result.isOfEarlierSlice)
        return;
    if (path.isEmpty()) {
        emit leftNoTrace(failure);
        return;
    }
    emit noticed(failure, true);
    m_document.openRecorded(result.path);
}

} // namespace gapline
