#include "app/gui/kernel_workbench.h"

#include "app/gui/consent_dialog.h"
#include "app/gui/kept_trials.h"
#include "app/gui/repeat_fields.h"
#include "collector/lab/engine/experiment.h"
#include "collector/lab/trial/trial_run.h"
#include "model/analysis/launch_facts.h"
#include "views/kernel/launch_chooser.h"
#include "views/style/icons.h"
#include "views/style/notice_bar.h"

#include <QEvent>
#include <QMainWindow>
#include <QMenuBar>
#include <QMessageBox>
#include <QPushButton>

namespace gapline {

KernelWorkbench::KernelWorkbench(QMainWindow& window, QStackedWidget& pages, TraceDocument& document,
                                 Experiments& experiments)
    : m_window(window), m_document(document), m_experiments(experiments), m_work(m_bench), m_actions(createMenu()),
      m_view(new BenchView(document.session(), m_bench, m_actions)), m_page(window, pages, m_view)
{
    window.installEventFilter(this);
    leaveForTimelineCommands();
    connect(&document.session(), &Session::tuneAsked, this, [this](Index launch) {
        show(launch);
        const bool isTuned = isChosenCaptured() && m_work.isTuned();
        if (m_actions.tune->isEnabled() && !isTuned)
            chooseTuning();
    });
    connect(&document, &TraceDocument::changed, this, &KernelWorkbench::followDocument);
    connect(&document, &TraceDocument::compared, &m_page, &BenchPage::leave);
    // The window's own notice is on the timeline's page.
    for (const auto failure : {&TraceDocument::loadFailed, &TraceDocument::saveFailed}) {
        connect(&document, failure, this, [this](const QString& message) {
            if (m_page.isShown())
                showError(message);
        });
    }
    connect(&experiments, &Experiments::runningChanged, this, [this] {
        if (m_experiments.isRunning()) {
            m_work.stop();
            m_page.leave();
        }
        updateEnabled();
    });
    connect(&m_work, &KernelWork::activity, this, [this](const QString& text) {
        m_view->setActivity(text);
        updateEnabled();
    });
    connect(&m_work, &KernelWork::failed, this, &KernelWorkbench::showError);
    connect(&m_work, &KernelWork::consentNeeded, this,
            [this](const QString& question, const Then& goOn) { askConsent(&m_window, question, goOn); });
    connect(&m_work, &KernelWork::traceChanged, this, [this](const QString& path) {
        if (isOfOpenTrace())
            m_document.openTried(path.toStdString(), {}, m_work.subject()->timeline->trace().source);
    });
    connect(&m_bench, &KernelBench::changed, this, &KernelWorkbench::updateEnabled);
    connect(&m_page, &BenchPage::shownChanged, this, &KernelWorkbench::updateEnabled);
    connect(&m_view->chooser(), &LaunchChooser::chosen, this, &KernelWorkbench::updateEnabled);
    updateEnabled();
}

BenchActions KernelWorkbench::createMenu()
{
    auto* menu = new QMenu(tr("&Kernel"), m_window.menuBar());
    m_window.menuBar()->insertMenu(m_window.menuBar()->actions().last(), menu);
    const auto make = [&](const char* name, const QString& text, const Then& act) {
        auto* action = new QAction(text, menu);
        action->setObjectName(name);
        connect(action, &QAction::triggered, this, [this, act] {
            m_view->notice().hide();
            act();
        });
        return action;
    };
    const auto add = [&](const char* name, const QString& text, const QList<QKeySequence>& keys, const Then& act) {
        QAction* action = make(name, text, act);
        action->setShortcuts(keys);
        menu->addAction(action);
        return action;
    };
    const auto onButton = [](QAction* action, const QString& text, const QString& tooltip) {
        action->setIconText(text);
        action->setToolTip(tooltip);
        return action;
    };
    m_toggle = add("workbench", tr("&Workbench"), {tr("Ctrl+K")}, [this] {
        if (m_page.isShown())
            m_page.leave();
        else
            show(kNoIndex);
    });
    m_toggle->setCheckable(true);
    menu->addSeparator();

    BenchActions actions;
    actions.leave = make("leaveBench", tr("Timeline"), [this] { m_page.leave(); });
    actions.leave->setToolTip(tr("Back to the timeline. The workbench stays as it is (Ctrl+K)"));
    actions.leave->setIcon(iconOf(Icon::Back));
    actions.tune = make("tuneLaunch", {}, [this] { chooseTuning(); });
    actions.tune->setIcon(iconOf(Icon::Tune));
    actions.stop = make("stopBench", tr("Stop"), [this] { m_work.stop(); });
    actions.stop->setToolTip(tr("Stop, and keep what is known (Esc)"));
    actions.timeEdit = onButton(
        add("timeEdit", tr("Time the &Edit"), {tr("Ctrl+Return"), tr("Ctrl+Enter")}, [this] { m_work.timeEdit(); }),
        tr("Time the edit (Ctrl+Return)"), tr("Time the edit against the original, and check its output"));
    actions.timeEdit->setIcon(iconOf(Icon::Launch));
    actions.load =
        onButton(add("useInEditor", tr("&Use in the Editor"), {}, [this] { m_bench.load(m_bench.chosen().name); }),
                 tr("Use in the editor"), {});
    actions.tryIt = onButton(add("tryInProgram", tr("&Try in the Program…"), {tr("Ctrl+R")}, [this] { chooseTrial(); }),
                             tr("Try in the program…"), {});
    actions.save = make("saveVersion", {}, [this] { saveVersion(m_bench.chosen()); });
    menu->addSeparator();
    m_savePatch = add("savePatch", tr("Save the &Patch…"), {tr("Ctrl+S")},
                      [this] { savePatch(m_bench.chosen().kernel.code.files); });
    m_saveSource =
        add("saveSource", tr("Save the &Source…"), {}, [this] { saveSource(m_bench.chosen().kernel.code.files); });
    m_saveCapture = add("saveCapture", tr("Save the C&apture…"), {}, [this] { saveCapture(); });
    m_close = add("closeCapture", tr("&Close the Capture"), {}, [this] {
        askAboutEdit(tr("Close the capture?"), [this] {
            m_work.close();
            m_page.leave();
        });
    });
    return actions;
}

/// The commands of the View and Go menus act on the timeline and its panels, so they bring those back.
void KernelWorkbench::leaveForTimelineCommands()
{
    for (const char* member : {"fit", "find"}) {
        const auto* menu = qobject_cast<QMenu*>(m_window.findChild<QAction*>(member)->parent());
        for (const QAction* action : menu->actions()) {
            if (action->objectName() != "escape")
                connect(action, &QAction::triggered, &m_page, &BenchPage::leave);
        }
    }
}

bool KernelWorkbench::isOfOpenTrace() const
{
    const KernelWork::Subject* subject = m_work.subject();
    const std::string path = m_document.path().toStdString();
    return subject && (path == subject->tracePath || path == subject->timeline->trace().source->name());
}

bool KernelWorkbench::isChosenCaptured() const
{
    return isOfOpenTrace() && m_work.subject()->launch == m_view->chooser().launch();
}

void KernelWorkbench::updateEnabled()
{
    const Session& session = m_document.session();
    const bool hasKernels = session.isReady() && !session.timeline()->profile().totals.kernels.empty();
    const bool isOtherRunning = m_experiments.isRunning() || m_document.isFollowing();
    const bool mayMeasure = !isOtherRunning && !m_work.isTrying();
    const bool isWorking = m_page.isShown() && m_bench.isOpen();
    m_toggle->setChecked(m_page.isShown());
    m_toggle->setEnabled(m_page.isShown() || m_bench.isOpen() || hasKernels);
    m_saveCapture->setEnabled(m_bench.isOpen());
    m_close->setEnabled(m_bench.isOpen());

    const bool isCaptured = isChosenCaptured();
    const bool isAtWork = isCaptured && m_work.isBusy();
    m_actions.tune->setEnabled(mayMeasure && m_view->chooser().launch() != kNoIndex && !isAtWork);
    m_actions.tune->setText(isCaptured ? tr("Tune again") : tr("Tune…"));
    const bool isAnother = m_bench.isOpen() && !isCaptured;
    if (isAnother)
        m_actions.tune->setText(tr("Tune this one instead…"));
    m_view->setShowsSubject(isAnother);

    const KernelVersion none;
    const KernelVersion& chosen = isWorking ? m_bench.chosen() : none;
    const bool isEdited = isWorking && m_bench.inEditor().kind != KernelVersion::Kind::Original;
    m_actions.timeEdit->setEnabled(isEdited && mayMeasure);
    m_actions.load->setEnabled(KernelBench::canLoad(chosen) && &chosen != &m_bench.inEditor());
    m_actions.load->setToolTip(chosen.hostCode.empty()
                                   ? tr("Put this version into the editor. An edit stays in the list")
                                   : tr("It needs a change on the host, which the editor cannot make"));
    m_actions.tryIt->setEnabled(chosen.canBeTried && mayMeasure);
    m_actions.tryIt->setIconText(chosen.trial && chosen.trial->runs > 0 ? tr("More runs…") : tr("Try in the program…"));
    m_actions.tryIt->setToolTip(
        chosen.canBeTried ? tr("Time this version in the unmodified program, and compare the results (Ctrl+R)")
                          : tr("Choose a rewrite, or an edit that has been timed"));
    const KernelSource& files = chosen.kernel.code.files;
    const bool hasPatch = !files.parts.empty() && !files.hasSameText(m_bench.original().kernel.code.files);
    m_savePatch->setEnabled(hasPatch);
    m_saveSource->setEnabled(!files.parts.empty());
    m_actions.save->setEnabled(hasPatch);
    m_actions.save->setText(chosen.kernel.patch.capturedName.empty() ? tr("Save the patch…") : tr("Save the source…"));
}

void KernelWorkbench::followDocument()
{
    const bool isAnotherTrace = std::exchange(m_shownPath, m_document.path()) != m_document.path();
    const bool wasOfIt = m_work.subject() && !std::exchange(m_isKeptApart, !isOfOpenTrace());
    if (isAnotherTrace && !isOfOpenTrace()) {
        m_page.leave();
        m_work.stop();
        m_view->notice().hide();
        if (wasOfIt)
            askAboutEdit(tr("Another trace is open. Close the workbench of the last one?"), [this] { m_work.close(); });
    }
    updateEnabled();
}

void KernelWorkbench::show(Index launch)
{
    if (launch == kNoIndex && isOfOpenTrace())
        launch = m_work.subject()->launch;
    m_view->chooser().choose(launch);
    m_page.enter();
}

void KernelWorkbench::chooseTuning()
{
    if (isChosenCaptured())
        return m_work.tune();
    const std::shared_ptr<const Timeline> timeline = m_document.session().timeline();
    const Trace& trace = timeline->trace();
    const Index launch = m_view->chooser().launch();
    LaunchDialog::Errand errand{
        .title = tr("Tune a Kernel"),
        .button = tr("&Tune"),
        .explanation = tr("Gapline runs this program to capture launch %1 of %2: once, or twice if that kernel comes "
                          "from a cached binary.")
                           .arg(QString::number(launchNumberOf(trace, launch)),
                                toQString(trace.names[trace.commands[launch].name]))};
    errand.copyPath = copyPathFor(*trace.source);
    const bool needsCopy = !errand.copyPath.isEmpty();
    if (needsCopy)
        errand.explanation += tr(" This trace is older or read-only, so the results go into a copy of it.");
    const auto capture = [=, this](const RecordOptions& program) {
        programFor(program);
        m_work.capture(timeline, launch, program,
                       needsCopy ? program.output.string() : timeline->trace().source->name());
        m_isKeptApart = false;
    };
    askAboutEdit(tr("Tune another launch?"), [=, this] { m_experiments.choose(errand, capture); });
}

void KernelWorkbench::chooseTrial()
{
    const std::string name = m_bench.chosen().name;
    const QString what =
        tr("Gapline tries %1 in place of %2. For that, ").arg(toQString(name), toQString(m_bench.kernel()));
    const KernelWork::Subject& subject = *m_work.subject();
    const std::optional<FixTrial>& earlier = m_bench.chosen().trial;
    const RepeatOptions repeat = earlier && earlier->runs > 0 ? withMoreRuns({}, *earlier) : RepeatOptions();
    const LaunchDialog::Errand errand{.title = tr("Try in the Program"),
                                      .button = tr("&Try"),
                                      .explanation =
                                          what + toQString(describeRuns(true)) + ". " + describePairs(repeat),
                                      .commandLine = subject.timeline->trace().commandLine,
                                      .launch = subject.program,
                                      .repeat = repeat};
    const auto tryIt = [this, name](const RecordOptions& program) {
        programFor(program);
        m_work.tryInProgram(name, program);
    };
    LaunchDialog::openFor(errand, tryIt, &m_window);
}

void KernelWorkbench::askAboutEdit(const QString& occasion, const Then& goOn)
{
    const KernelVersion* edit = m_bench.unsavedEdit();
    if (!edit)
        return goOn();
    const QString question =
        tr("%1\n\n%2 of %3 has not been saved.").arg(occasion, toQString(edit->name), toQString(m_bench.kernel()));
    auto* box = new QMessageBox(QMessageBox::Question, tr("Unsaved Edit"), question, QMessageBox::NoButton, &m_window);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setTextFormat(Qt::PlainText);
    QPushButton* save = box->addButton(tr("&Save It…"), QMessageBox::AcceptRole);
    QPushButton* discard = box->addButton(tr("&Discard the Edits"), QMessageBox::DestructiveRole);
    QPushButton* keep = box->addButton(tr("&Keep the Workbench"), QMessageBox::RejectRole);
    discard->setObjectName("discard");
    keep->setObjectName("keep");
    box->setDefaultButton(keep);
    connect(save, &QPushButton::clicked, this,
            [=, this, unsaved = *edit] { saveVersion(unsaved, [=, this] { askAboutEdit(occasion, goOn); }); });
    // What follows may close the window, which an open question would hold up.
    connect(discard, &QPushButton::clicked, this, goOn, Qt::QueuedConnection);
    box->open();
}

void KernelWorkbench::showError(const QString& message)
{
    m_view->notice().showText(NoticeBar::Level::Error, asSentence(message));
    if (!m_page.isShown())
        emit m_document.status(asSentence(message));
}

bool KernelWorkbench::eventFilter(QObject* /*watched*/, QEvent* event)
{
    if (event->type() != QEvent::Close)
        return false;
    if (!m_bench.unsavedEdit()) {
        // The window is about to save its layout, which is that of the timeline.
        m_page.leave();
        return false;
    }
    askAboutEdit(tr("Quit?"), [this] {
        m_work.close();
        m_window.close();
    });
    event->ignore();
    return true;
}

} // namespace gapline
