#include "app/gui/actions.h"

#include "app/gui/editor.h"
#include "app/gui/keys_dialog.h"
#include "app/gui/run_chooser.h"
#include "views/panels/findings_panel.h"
#include "views/panels/kernel_panel.h"
#include "views/panels/notes_panel.h"
#include "views/style/look.h"
#include "views/style/page_tabs.h"
#include "views/style/theme.h"
#include "views/timeline/timeline_view.h"

#include <QActionGroup>
#include <QDockWidget>
#include <QLineEdit>
#include <QMainWindow>
#include <QMenuBar>
#include <QMessageBox>
#include <QSettings>

namespace gapline {
namespace {

constexpr double kZoomStep = 1.5;
constexpr double kPanShare = 0.1;

} // namespace

void Panels::showTab(QWidget* tab) const
{
    tables->show();
    tabs->showPage(tab);
}

Actions::Actions(QMainWindow& window, const Panels& panels, TraceDocument& document, RunController& runs,
                 Experiments& experiments)
    : m_window(window), m_panels(panels), m_document(document), m_runs(runs), m_experiments(experiments),
      m_session(document.session()), m_search(new QLineEdit)
{
    createFileMenu();
    createRecordMenu();
    createViewMenu();
    createGoMenu();
    createHelpMenu();
    createToolBar();
    connect(&document, &TraceDocument::changed, this, &Actions::updateEnabled);
    connect(panels.view, &TimelineView::viewChanged, this, &Actions::updateZoomChecks);
    connect(&m_session, &Session::sourceAsked, this, &Actions::showSource);
    connect(&m_session, &Session::editAsked, this, &Actions::edit);
    connect(&document, &TraceDocument::recentChanged, this, &Actions::updateRecent);
    const auto follow = [this] {
        named("pause")->setChecked(m_session.activity().isPaused());
        updateEnabled();
    };
    connect(&m_session.activity(), &Activity::pauseChanged, this, follow);
    connect(&runs, &RunController::started, this, follow);
    connect(&runs, &RunController::cannotResume, this, follow);
    connect(&runs, &RunController::ended, this, follow);
    connect(&experiments, &Experiments::runningChanged, this, &Actions::updateEnabled);
    updateRecent();
    updateEnabled();
}

QAction* Actions::named(const char* name) const
{
    return m_window.findChild<QAction*>(name);
}

QAction* Actions::addCommand(QMenu* menu, const char* name, const QString& text, const QList<QKeySequence>& keys,
                             const std::function<void()>& act, bool needsTrace)
{
    QAction* action = menu->addAction(text);
    action->setObjectName(name);
    action->setShortcuts(keys);
    if (!keys.isEmpty())
        action->setToolTip(QString("%1 (%2)").arg(action->iconText(), keys.first().toString(QKeySequence::NativeText)));
    connect(action, &QAction::triggered, this, act);
    if (needsTrace)
        m_traceActions << action;
    return action;
}

void Actions::createRecordMenu()
{
    QMenu* menu = m_window.menuBar()->addMenu(tr("&Record"));
    addCommand(menu, "launch", tr("&Launch…"), {tr("Ctrl+L")}, [this] { m_runs.chooseLaunch(false); });
    addCommand(menu, "again", tr("Run &Again"), {tr("F5")}, [this] { m_runs.runAgain(); });
    addCommand(menu, "pause", tr("&Pause"), {tr("Ctrl+P")}, [this] {
        m_runs.setPaused(named("pause")->isChecked());
    })->setCheckable(true);
    addCommand(menu, "stop", tr("&Stop the Program"), {tr("Ctrl+.")},
               [this] { m_runs.isRunning() ? m_runs.stop() : m_experiments.stop(); });
    addCommand(menu, "leaveRunning", tr("&End the Recording, and Leave the Program Running"), {tr("Ctrl+Shift+E")},
               [this] { m_runs.leaveRunning(); });
    menu->addSeparator();
    addCommand(menu, "runs", tr("&Runs…"), {tr("Ctrl+Shift+R")},
               [this] { m_window.findChild<RunChooser*>()->dropList(); });
    addCommand(menu, "prove", tr("Pr&ove against the Baseline…"), {tr("Ctrl+Shift+P")},
               [this] { m_experiments.chooseProof(); });
    addCommand(menu, "tryAll", tr("&Try All Fixes…"), {tr("Ctrl+T")}, [this] { m_experiments.chooseTrial({}); });
    addCommand(menu, "tuneChosen", tr("T&une the Kernel…"), {tr("Ctrl+Shift+T")},
               [this] { emit m_session.tuneAsked(m_panels.kernel->launch()); });
}

void Actions::createViewMenu()
{
    QMenu* menu = m_window.menuBar()->addMenu(tr("&View"));
    addCommand(
        menu, "zoomIn", tr("Zoom &In"), {tr("W"), tr("+"), tr("=")}, [this] { m_panels.view->zoomBy(kZoomStep); },
        true);
    addCommand(
        menu, "zoomOut", tr("Zoom &Out"), {tr("S"), tr("-")}, [this] { m_panels.view->zoomBy(1 / kZoomStep); }, true);
    addCommand(
        menu, "panLeft", tr("Pa&n Left"), {tr("A")}, [this] { m_panels.view->panBy(-kPanShare); }, true);
    addCommand(
        menu, "panRight", tr("Pan &Right"), {tr("D")}, [this] { m_panels.view->panBy(kPanShare); }, true);
    addCommand(
        menu, "fit", tr("&Fit the Selection, or the Run"), {tr("F")}, [this] { m_panels.view->zoomToFit(); }, true);
    const auto addZoom = [&](const char* name, const QString& text, const QString& key,
                             const std::function<void()>& zoom) {
        addCommand(
            menu, name, text, {key},
            [this, zoom] {
                zoom();
                updateZoomChecks();
            },
            true)
            ->setCheckable(true);
    };
    addZoom("all", tr("&Whole Run"), tr("0"), [this] { m_panels.view->zoomToAll(); });
    addZoom("mainPart", tr("The &Main Part"), tr("1"), [this] { m_panels.view->zoomTo(m_panels.view->mainPart()); });
    addZoom("round", tr("A T&ypical Round"), tr("2"), [this] { m_panels.view->zoomTo(m_panels.view->typicalRound()); });
    addCommand(
        menu, "path", tr("Show the Critica&l Path"), {tr("K")},
        [this] { m_panels.view->setShowsPath(named("path")->isChecked()); }, true)
        ->setCheckable(true);
    menu->addSeparator();
    m_panels.view->addActions(
        {addCommand(
             menu, "collapse", tr("&Collapse or Expand the Group"), {tr("C")},
             [this] { m_panels.view->toggleCollapsed(); }, true),
         addCommand(
             menu, "pin", tr("&Pin or Unpin the Lane"), {tr("P")}, [this] { m_panels.view->togglePinned(); }, true),
         addCommand(
             menu, "hide", tr("&Hide the Lane"), {tr("H")}, [this] { m_panels.view->hideLane(); }, true),
         addCommand(
             menu, "showAll", tr("Show &All Lanes"), {tr("Shift+H")}, [this] { m_panels.view->showAllLanes(); },
             true)});
    menu->addSeparator();
    QMenu* themes = menu->addMenu(tr("&Theme"));
    auto* group = new QActionGroup(this);
    for (const auto& [name, text] :
         {std::pair("desktop", tr("The D&esktop's")), {"light", tr("&Light")}, {"dark", tr("&Dark")}}) {
        QAction* action = group->addAction(addCommand(themes, name, text, {}, [theme = QString(name)] {
            QSettings().setValue("window/theme", theme);
            applyTheme(theme);
        }));
        action->setCheckable(true);
        action->setChecked(QSettings().value("window/theme", "desktop") == name);
    }
    for (QDockWidget* dock : m_panels.docks())
        menu->addAction(m_traceActions.emplace_back(dock->toggleViewAction()));
    addCommand(
        menu, "resetLayout", tr("Re&set the Layout"), {}, [this] { emit layoutResetAsked(); }, true);
}

void Actions::createGoMenu()
{
    QMenu* menu = m_window.menuBar()->addMenu(tr("&Go"));
    addCommand(
        menu, "find", tr("&Search"), {tr("/"), tr("Ctrl+F")},
        [this] {
            m_search->setFocus();
            m_search->selectAll();
        },
        true);
    addCommand(
        menu, "nextEvent", tr("&Next Match or Occurrence"), {tr("N"), tr("F3")}, [this] { m_session.step(1); }, true);
    addCommand(
        menu, "previousEvent", tr("&Previous Match or Occurrence"), {tr("Shift+N"), tr("Shift+F3")},
        [this] { m_session.step(-1); }, true);
    menu->addSeparator();
    addCommand(
        menu, "nextGap", tr("Next Segment of a &Gap"), {tr("G")}, [this] { m_panels.view->selectInGaps(1); }, true);
    addCommand(
        menu, "previousGap", tr("Previous Segment of a Gap"), {tr("Shift+G")},
        [this] { m_panels.view->selectInGaps(-1); }, true);
    addCommand(
        menu, "nextAlike", tr("Next One Li&ke It"), {tr(">")}, [this] { m_session.stepAlike(1); }, true);
    addCommand(
        menu, "previousAlike", tr("Previous One Like It"), {tr("<")}, [this] { m_session.stepAlike(-1); }, true);
    addCommand(
        menu, "left", tr("Neighbour to the &Left"), {QKeySequence(Qt::Key_Comma)},
        [this] { m_panels.view->selectNeighbour(-1); }, true);
    addCommand(
        menu, "right", tr("Neighbour to the &Right"), {tr(".")}, [this] { m_panels.view->selectNeighbour(1); }, true);
    addCommand(
        menu, "toSource", tr("Follow an Arrow Backwards"), {tr("[")}, [this] { m_panels.view->followArrow(-1); }, true);
    addCommand(
        menu, "toTarget", tr("Follow an &Arrow"), {tr("]")}, [this] { m_panels.view->followArrow(1); }, true);
    addCommand(
        menu, "back", tr("&Back"), {tr("Alt+Left")}, [this] { m_panels.view->travel(-1); }, true);
    addCommand(
        menu, "forward", tr("&Forward"), {tr("Alt+Right")}, [this] { m_panels.view->travel(1); }, true);
    menu->addSeparator();
    m_panels.view->addActions(
        {addCommand(
             menu, "measure", tr("&Measure the Selection"), {tr("M")},
             [this] { m_panels.view->measureSelection(false); }, true),
         addCommand(
             menu, "widen", tr("&Widen the Range to It"), {tr("Shift+M")},
             [this] { m_panels.view->measureSelection(true); }, true),
         addCommand(
             menu, "note", tr("Add a N&ote…"), {tr("B")},
             [this] {
                 m_panels.notes->addNote(
                     {m_panels.view->scale().nsAt(0), m_panels.view->scale().nsAt(m_panels.view->scale().width())});
             },
             true)});
    addCommand(
        menu, "toCode", tr("Show the So&urce"), {tr("Ctrl+U")}, [this] { showSource(); }, true);
    addCommand(
        menu, "toEditor", tr("Open in the E&ditor"), {tr("Ctrl+E")}, [this] { editSelection(); }, true);
    addCommand(menu, "escape", tr("&Cancel, or Clear"), {tr("Esc")}, [this] { escape(); });
    menu->addSeparator();
    addCommand(
        menu, "focusTimeline", tr("To the &Timeline"), {tr("Ctrl+1")}, [this] { m_panels.view->setFocus(); }, true);
    addCommand(
        menu, "focusFindings", tr("To the F&indings"), {tr("Ctrl+2")},
        [this] {
            m_panels.findings->show();
            m_panels.findings->widget()->setFocus();
        },
        true);
    const auto toTab = [this](int step) {
        m_panels.tables->show();
        m_panels.tabs->step(step);
        m_panels.tabs->currentPage()->setFocus();
    };
    addCommand(
        menu, "focusTab", tr("To the Tables and C&harts"), {tr("Ctrl+3")}, [toTab] { toTab(0); }, true);
    addCommand(
        menu, "nextTab", tr("N&ext Page"), {tr("Ctrl+PgDown")}, [toTab] { toTab(1); }, true);
    addCommand(
        menu, "previousTab", tr("Pre&vious Page"), {tr("Ctrl+PgUp")}, [toTab] { toTab(-1); }, true);
}

void Actions::createHelpMenu()
{
    QMenu* menu = m_window.menuBar()->addMenu(tr("&Help"));
    addCommand(menu, "keys", tr("&Keys"), {tr("?")}, [this] { showKeys(m_window); });
    addExamples(menu->addMenu(tr("&Examples")));
    addCommand(menu, "about", tr("&About Gapline"), {}, [this] {
        QMessageBox::about(&m_window, tr("About Gapline"),
                           tr("Gapline %1\nA timeline profiler for OpenCL programs.\n\nIts charts use Qt Charts, which "
                              "is under the GPL.")
                               .arg(GAPLINE_VERSION));
    });
}

void Actions::updateEnabled()
{
    const auto enable = [this](std::initializer_list<const char*> names, bool isEnabled) {
        for (const char* name : names)
            named(name)->setEnabled(isEnabled);
    };
    for (QAction* action : m_traceActions)
        action->setEnabled(m_session.timeline() != nullptr);
    const bool isBusy = m_runs.isRunning() || m_experiments.isRunning();
    for (QAction* action : m_exampleActions)
        action->menu()->setEnabled(!isBusy);
    enable({"open", "launch", "again"}, !isBusy);
    enable({"stop"}, isBusy);
    enable({"pause", "leaveRunning"}, m_runs.isRunning());
    enable({"runs"}, !isBusy && m_document.runs().baseline());
    enable({"tryAll", "prove"}, !isBusy && m_session.isReady());
    enable({"tuneChosen"}, !isBusy && m_session.isReady() && !m_session.timeline()->profile().totals.kernels.empty());
    enable({"compare", "compareBefore", "saveTrace", "exportHtml", "saveReport", "export"},
           m_session.isReady() && !m_runs.isRunning());
    m_recentMenu->setEnabled(!isBusy && !m_recentMenu->isEmpty());
    enable({"mainPart", "toCode", "toEditor"}, m_session.isReady());
    enable({"path"}, m_session.isReady() && !m_session.timeline()->profile().work.isEmpty());
    enable({"round"}, !m_panels.view->typicalRound().isEmpty());
    m_search->setEnabled(m_session.isReady());
    m_panels.notes->setRecording(m_runs.isRunning());
}

void Actions::updateZoomChecks()
{
    const TimelineView& view = *m_panels.view;
    const bool isZoomed = m_session.isReady() && !view.scale().isFitted();
    named("all")->setChecked(m_session.timeline() && view.scale().isFitted());
    named("mainPart")->setChecked(isZoomed && view.scale().frames(view.mainPart()));
    named("round")->setChecked(isZoomed && view.scale().frames(view.typicalRound()));
}

/// Of the selection, or else of the open finding.
void Actions::showSource()
{
    if (const std::optional<size_t> card = m_panels.cards->openCard(); card && !m_session.selection())
        m_session.showFinding(*card);
    m_session.selectSampledLine();
    m_panels.showTab(m_panels.source);
}

void Actions::editSelection()
{
    const std::optional<size_t> card = m_panels.cards->openCard();
    const Session::Insight* insight = m_session.insight();
    if (card && (!insight || m_panels.cards->isAncestorOf(m_window.focusWidget())))
        return edit(m_session.findings()[*card].place().place);
    for (const Frame& frame : insight ? std::span(insight->stored.stack) : std::span<const Frame>()) {
        if (frame.isSite)
            return edit(frame.place());
    }
    edit({});
}

void Actions::edit(const std::string& place)
{
    const std::optional<SourceLine> line = sourceLineOf(place);
    if (!line)
        return emit refused(
            tr("The trace has no line of code for this. Build the program with -g to get line numbers"));
    const auto path = findSourceFile(line->file, m_session.timeline()->trace().source->name());
    if (!path)
        return emit refused(tr("%1 is not on this machine. Put a copy beside the trace").arg(toQString(line->file)));
    openInEditor(&m_window, {path->string(), line->line}, [this](const QString& message) { emit refused(message); });
}

/// One thing at a time, the most passing first.
void Actions::escape()
{
    if (LatestJob* job = LatestJob::longestRunning())
        job->abort();
    else if (!m_panels.view->hasFocus() && m_panels.view->isVisible())
        m_panels.view->setFocus();
    else if (m_session.range())
        m_session.setRange(std::nullopt);
    else if (m_session.selection())
        m_session.select(std::nullopt);
    else if (m_session.events())
        m_session.clearEvents();
    else
        m_panels.tabs->setOpen(false);
}

void Actions::addExamples(QMenu* menu)
{
    for (const Example& example : examples()) {
        QMenu* variants = menu->addMenu(example.title);
        addCommand(variants, example.program, tr("&With the Fault"), {},
                   [this, &example] { m_runs.runExample(example, false); });
        addCommand(variants, (std::string(example.program) + "-fixed").c_str(), tr("&Fixed"), {},
                   [this, &example] { m_runs.runExample(example, true); });
        m_exampleActions << variants->menuAction();
    }
}

} // namespace gapline
