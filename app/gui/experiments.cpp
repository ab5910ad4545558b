#include "app/gui/experiments.h"

#include "app/gui/consent_dialog.h"
#include "app/gui/kept_trials.h"
#include "app/gui/repeat_fields.h"
#include "collector/lab/engine/experiment.h"
#include "collector/lab/trial/trial.h"
#include "collector/remote/client.h"
#include "model/base/text.h"
#include "model/open/open.h"
#include "model/store/own_code.h"
#include "views/style/look.h"
#include "views/style/notice_bar.h"

#include <QFileInfo>
#include <QTemporaryDir>

namespace gapline {
namespace {

/// What the user should know of a trial, and the trace does not keep.
QString noticeOf(const RecordResult& result)
{
    QStringList sentences;
    if (!result.failure.empty())
        sentences << asSentence(toQString(result.failure));
    if (result.trials && result.trials->trials.empty())
        sentences << Experiments::tr("There is no finding to try.");
    for (const std::string& line : result.quotes)
        sentences << toQString(printable(line));
    return sentences.join(' ');
}

} // namespace

Experiments::Experiments(TraceDocument& document, QWidget* window) : m_document(document), m_window(window)
{
    connect(&document.session(), &Session::tryAsked, this,
            [this](const std::vector<std::string>& keys) { chooseTrial(keys); });
    connect(&document.session().activity(), &Activity::moreRunsAsked, this, &Experiments::chooseMoreRuns);
    connect(&document.session().activity(), &Activity::stepAsked, this, [this](NextStep::Kind step) {
        if (step == NextStep::Prove)
            chooseProof();
    });
}

void Experiments::choose(LaunchDialog::Errand errand, const LaunchDialog::Launch& launch)
{
    if (isRunning() || m_document.isFollowing())
        return emit failed(tr("A program is still running. Wait for it, or stop it"));
    const QString path = m_document.path();
    m_document.describeShown(errand);
    if (m_confirmed.contains(path))
        errand.launch = m_confirmed.at(path);
    const auto confirm = [this, path, launch](const RecordOptions& options) {
        launch(options);
        m_confirmed.insert_or_assign(path, options);
    };
    LaunchDialog::openFor(errand, confirm, m_window);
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
            m_document.session().activity().endTrials();
            emit failed(message);
        });
    emit runningChanged();
}

void Experiments::chooseMoreRuns(const FixTrial& earlier)
{
    // The fixes together have no findings of their own, so all are tried again.
    if (earlier.isEdit())
        chooseProof(&earlier);
    else
        chooseTrial(earlier.findings, &earlier);
}

void Experiments::chooseTrial(const std::vector<std::string>& keys, const FixTrial* earlier)
{
    const std::shared_ptr<const Timeline> shown = m_document.session().timeline();
    const std::shared_ptr<const TraceSource> trace = shown->trace().source;
    RepeatOptions repeat;
    if (const auto last = m_confirmed.find(m_document.path()); last != m_confirmed.end() && last->second.trial)
        repeat = {.isolates = last->second.trial->repeat.isolates, .ignored = last->second.trial->repeat.ignored};
    if (earlier)
        repeat = withMoreRuns(repeat, *earlier);
    LaunchDialog::Errand errand{.title = keys.empty() ? tr("Try All Fixes") : tr("Try a Fix"),
                                .button = tr("&Try"),
                                .explanation = asSentence(toQString(describeRuns(true))) + ' ' + describePairs(repeat),
                                .canBeRemote = true,
                                .copyPath = copyPathFor(*trace),
                                .repeat = repeat};
    if (!errand.copyPath.isEmpty())
        errand.explanation += tr(" This trace is older or read-only, so the results go into a copy of it.");
    choose(errand, [this, keys, shown, trace, needsCopy = !errand.copyPath.isEmpty()](RecordOptions options) {
        options.trial->shownPlan = archive::pack(planTrials(shown->profile(), {}, keys));
        tryFixes(options, trace, needsCopy);
    });
}

RecordOptions Experiments::withReports(RecordOptions options, const LatestJob::Task& task)
{
    const auto plan = std::make_shared<std::string>();
    options.onOutput = [](std::string_view) {};
    options.onNews = [plan](const News& news) {
        *plan = news.kind == News::Kind::TrialPlan ? " (" + news.text + ")" : "";
    };
    options.onProgress = [this, &task, plan](const std::string& step) {
        task.post([this, text = asSentence(toQString(step + *plan))] { emit status(text); });
    };
    options.onPair = [this, &task](const FixTrial& soFar) {
        task.post([this, soFar] { m_document.session().activity().takePairs(soFar); });
    };
    return options;
}

void Experiments::askConsent(const QString& question, const std::function<void()>& goOn)
{
    m_document.session().activity().endTrials();
    gapline::askConsent(m_window, question, goOn);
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
        const std::unique_ptr<Run> run = startRecording(withReports(options, task));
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
        const std::string path = keepTrials(
            trace, copyPath, [&](FixTrials& all) { all.update(result.trials.value_or(FixTrials())); }, task);
        return [=, this] {
            emit noticed(noticeOf(result), !result.failure.empty());
            const bool hasFixed = std::filesystem::exists(options.trial->fixedOutput);
            m_document.openTried(path,
                                 hasFixed ? TraceDocument::Pair{options.output, options.trial->fixedOutput, folder}
                                          : TraceDocument::Pair(),
                                 trace);
        };
    });
    std::vector<FixTrial> planned;
    for (const Trial& trial : archive::unpack<TrialPlan>(options.trial->shownPlan).value_or(TrialPlan()).trials) {
        if (!trial.isSettled)
            planned.push_back(trial.result);
    }
    if (planned.size() != 1)
        emit proofsBegan();
    m_document.session().activity().beginTrials(std::move(planned));
}

} // namespace gapline
