#include "app/gui/experiments.h"

#include "collector/lab/engine/program_runner.h"
#include "collector/lab/kernel/tune.h"
#include "collector/lab/trial/trial.h"
#include "collector/remote/client.h"
#include "model/analysis/launch_facts.h"
#include "model/base/text.h"
#include "model/merge/merge.h"
#include "model/open/open.h"
#include "model/store/own_code.h"
#include "views/style/look.h"
#include "views/style/notice_bar.h"

#include <QFileInfo>
#include <QMessageBox>
#include <QPushButton>
#include <QTemporaryDir>

namespace gapline {
namespace {

/// What the user should know of a trial, and the trace does not keep.
QString noticeOf(const RecordResult& result)
{
    QStringList sentences;
    if (!result.failure.empty())
        sentences << asSentence(toQString(result.failure));
    for (const std::string& line : result.quotes)
        sentences << toQString(printable(line));
    return sentences.join(' ');
}

/// Returns the path of the trace that has them now. `copyPath` is empty if that can be the trace itself.
std::string keepTrials(FixTrials newer, const std::shared_ptr<const TraceSource>& trace, const std::string& copyPath,
                       const Job& job)
{
    FixTrials all = readTrials(*trace).value_or(FixTrials());
    all.update(std::move(newer));
    if (copyPath.empty()) {
        saveTrials(*trace, all);
        return trace->name();
    }
    OutputFile copy(copyPath, false);
    mergeSources({trace}, copy.workingPath(), job);
    saveTrials(TraceSource(copy.workingPath()), all);
    copy.keep();
    return copyPath;
}

} // namespace

Experiments::Experiments(TraceDocument& document, QWidget* window) : m_document(document), m_window(window)
{
    connect(&document.session(), &Session::tryAsked, this, &Experiments::chooseTrial);
    connect(&document.session(), &Session::tuneAsked, this, &Experiments::chooseTuning);
}

void Experiments::choose(LaunchDialog::Errand errand, const LaunchDialog::Launch& launch)
{
    const Trace& trace = m_document.session().timeline()->trace();
    if (isRunning() || m_document.isFollowing())
        return emit failed(tr("A program is still running. Wait for it, or stop it"));
    errand.commandLine = trace.commandLine;
    errand.folder = trace.folder.empty() ? QFileInfo(m_document.path()).absolutePath().toStdString() : trace.folder;
    errand.explanation += tr(" A trace stores no environment variables, so add those that the program needs.");
    auto* dialog = new LaunchDialog(launch, m_window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->prepare(errand);
    dialog->open();
}

void Experiments::start(const QString& title, const LatestJob::Work& work)
{
    const auto end = [this] {
        emit status({});
        emit runningChanged();
    };
    m_job.start(
        title,
        [work, end](const LatestJob::Task& task) -> LatestJob::Delivery {
            return [end, deliver = work(task)] {
                end();
                deliver();
            };
        },
        [this, end](const QString& message) {
            end();
            emit failed(message);
        });
    emit runningChanged();
}

void Experiments::chooseTrial(const std::vector<std::string>& keys)
{
    const std::shared_ptr<const Timeline> shown = m_document.session().timeline();
    const std::shared_ptr<const TraceSource> trace = shown->trace().source;
    LaunchDialog::Errand errand{.title = keys.empty() ? tr("Try All Fixes") : tr("Try a Fix"),
                                .button = tr("&Try"),
                                .explanation = asSentence(toQString(describeRuns(true))) +
                                               tr(" It all takes five minutes at most, unless the program is slow."),
                                .canBeRemote = true};
    if (!canKeepTrials(*trace)) {
        const QFileInfo folder(QFileInfo(m_document.path()).absolutePath());
        errand.copyPath =
            toQString(nextTracePath((folder.isWritable() ? folder.filePath() : QDir::homePath()).toStdString(),
                                    stemOfTrace(m_document.path()).toStdString() + "-tried"));
        errand.explanation += tr(" This trace is older or read-only, so the results go into a copy of it.");
    }
    choose(errand, [this, keys, shown, trace, needsCopy = !errand.copyPath.isEmpty()](RecordOptions options) {
        options.trial = TrialRequest{.shownPlan = archive::pack(planTrials(shown->profile(), {}, keys))};
        tryFixes(options, trace, needsCopy);
    });
}

void Experiments::askConsent(const QString& question, const std::function<void()>& goOn)
{
    auto* box =
        new QMessageBox(QMessageBox::Warning, tr("Allow Side Effects?"), question, QMessageBox::Cancel, m_window);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setTextFormat(Qt::PlainText);
    QPushButton* allow = box->addButton(tr("&Run It Anyway"), QMessageBox::AcceptRole);
    allow->setObjectName("allow");
    box->setDefaultButton(QMessageBox::Cancel);
    connect(allow, &QPushButton::clicked, this, goOn);
    box->open();
}

void Experiments::tryFixes(const RecordOptions& chosen, const std::shared_ptr<const TraceSource>& trace, bool needsCopy)
{
    RecordOptions options = chosen;
    const auto folder = std::make_shared<QTemporaryDir>();
    if (!folder->isValid())
        throw Error("cannot make a temporary folder: {}", folder->errorString().toStdString());
    const std::string copyPath = needsCopy ? options.output.string() : "";
    options.output = folder->filePath("the trial without fixes").toStdString();
    options.trial->fixedOutput = folder->filePath("the trial with fixes").toStdString();
    useProfileSettings(options);
    options.capture = {};
    options.ownCode = ownCodeOf(*trace);
    start(tr("Trying fixes"), [=, this](const LatestJob::Task& task) -> LatestJob::Delivery {
        RecordOptions wanted = options;
        const auto plan = std::make_shared<std::string>();
        wanted.onOutput = [](std::string_view) {};
        wanted.onNews = [plan](const News& news) {
            *plan = news.kind == News::Kind::TrialPlan ? " (" + news.text + ")" : "";
        };
        wanted.onProgress = [&, plan](const std::string& step) {
            task.post([this, text = asSentence(toQString(step + *plan))] { emit status(text); });
        };
        const std::unique_ptr<Run> run = startRecording(std::move(wanted));
        const std::stop_callback onStop(task.stop, [&] { run->stop(); });
        RecordResult result;
        try {
            result = run->wait();
        } catch (const ConsentNeeded& question) {
            RecordOptions allowed = chosen;
            allowed.trial->repeat.allowsSideEffects = true;
            return [=, this, text = asSentence(toQString(question.what()))] {
                askConsent(text, [=, this] { tryFixes(allowed, trace, needsCopy); });
            };
        }
        if (!result.failure.empty() && !result.trials)
            throw Error("{}", result.failure);
        const std::string path = keepTrials(result.trials.value_or(FixTrials()), trace, copyPath, task);
        return [=, this] {
            emit noticed(noticeOf(result), !result.failure.empty());
            const bool hasFixed = std::filesystem::exists(options.trial->fixedOutput);
            m_document.openTried(path, hasFixed
                                           ? TraceDocument::Pair{options.output, options.trial->fixedOutput, folder}
                                           : TraceDocument::Pair());
        };
    });
}

void Experiments::chooseTuning(Index launch)
{
    const Trace& trace = m_document.session().timeline()->trace();
    const std::string name = trace.names[trace.commands[launch].name];
    const auto number = static_cast<uint64_t>(launchNumberOf(trace, launch));
    const QString kernel = toQString(name);
    const auto tuneWith = [this, name, number, kernel](const TargetOptions& target) {
        CaptureOptions capture{target, name, number};
        capture.onOutput = [](std::string_view) {};
        emit status(tr("Capturing and tuning %1").arg(kernel));
        start(tr("Tuning"), [this, capture](const Job& job) -> LatestJob::Delivery {
            return [this, tuning = captureAndTune(capture, {}, job)] { emit tuned(tuning); };
        });
    };
    choose({.title = tr("Tune a Kernel"),
            .button = tr("&Tune"),
            .explanation = tr("Gapline runs this program once to capture launch %1 of %2, and then replays that launch "
                              "for up to a minute.")
                               .arg(QString::number(number), kernel)},
           tuneWith);
}

} // namespace gapline
