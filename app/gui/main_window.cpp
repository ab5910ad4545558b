#include "app/gui/main_window.h"

#include "app/gui/kernel_workbench.h"
#include "app/gui/pause_banner.h"
#include "app/gui/range_chooser.h"
#include "model/base/text.h"
#include "model/report/report.h"
#include "views/charts/charts_panel.h"
#include "views/compare/compare_panel.h"
#include "views/compare/proof_panel.h"
#include "views/panels/details_panel.h"
#include "views/panels/findings_panel.h"
#include "views/panels/flame_panel.h"
#include "views/panels/headline_panel.h"
#include "views/panels/kernel_panel.h"
#include "views/panels/notes_panel.h"
#include "views/panels/overview_panel.h"
#include "views/panels/rounds_panel.h"
#include "views/panels/source_panel.h"
#include "views/panels/sql_panel.h"
#include "views/panels/start_page.h"
#include "views/panels/table_panels.h"
#include "views/session/progress_strip.h"
#include "views/style/look.h"
#include "views/style/notice_bar.h"
#include "views/style/page_tabs.h"
#include "views/style/text_pane.h"
#include "views/style/theme.h"
#include "views/timeline/marker_strip.h"
#include "views/timeline/round_strip.h"
#include "views/timeline/run_strip.h"

#include <QBoxLayout>
#include <QCloseEvent>
#include <QDockWidget>
#include <QFileInfo>
#include <QMessageBox>
#include <QMimeData>
#include <QPushButton>
#include <QSettings>
#include <QStackedWidget>
#include <QStatusBar>

namespace gapline {
namespace {

constexpr qsizetype kMaxNoticeLines = 2;
constexpr qsizetype kMaxNoticeLength = 400;

QString warningsOf(const Profile& profile)
{
    QStringList lines;
    for (const Advice& warning : profile.advice())
        lines << toQString(warning.text).left(kMaxNoticeLength);
    const qsizetype moreCount = lines.size() - kMaxNoticeLines;
    return lines.mid(0, kMaxNoticeLines).join('\n') +
           (moreCount > 0
                ? QObject::tr(" The Report, under More, has %1.").arg(toQString(formatCount(moreCount, "more warning")))
                : "");
}

std::vector<std::string> filesIn(const QMimeData* data)
{
    std::vector<std::string> paths;
    for (const QUrl& url : data->urls()) {
        if (url.isLocalFile())
            paths.push_back(QByteArray::fromPercentEncoding(url.path(QUrl::FullyEncoded).toLatin1()).toStdString());
    }
    return paths;
}

} // namespace

MainWindow::MainWindow()
    : m_runs(m_document, this), m_experiments(m_document, this), m_notice(new NoticeBar), m_pages(new QStackedWidget),
      m_summary(new TextPane), m_output(new TextPane), m_rounds(new RoundsPanel(m_document.session())),
      m_comparison(new ComparePanel(m_document.session())), m_status(plainLabel("status")),
      m_counts(plainLabel("counts")), m_panels(createPanels()), m_docks(*this, m_panels, m_document.session()),
      m_actions(*this, m_panels, m_document, m_runs, m_experiments)
{
    showTitle({});
    setAcceptDrops(true);
    resize(firstWindowSize(*screen()));
    restoreGeometry(QSettings().value("window/geometry").toByteArray());

    Session& session = m_document.session();
    m_startPage = new StartPage(m_actions.named("launch"), m_actions.named("open"), m_actions.exampleMenus());
    m_startPage->setRecent(m_actions.recent());
    m_pages->addWidget(m_startPage);
    m_pages->addWidget(createWorkbench());
    setCentralWidget(stackIn(new QWidget, {m_notice, m_pages}, m_pages));

    connect(&session, &Session::failed, this, &MainWindow::showError);
    connect(&m_actions, &Actions::refused, this, &MainWindow::showError);
    connect(&m_actions, &Actions::layoutResetAsked, &m_docks, &DockLayout::reset);
    connect(&m_actions, &Actions::recentChanged, this, [this] { m_startPage->setRecent(m_actions.recent()); });
    watchDocument();
    watchRuns();
    watchExperiments();
    m_kernelWorkbench = std::make_unique<KernelWorkbench>(*this, *m_pages, m_document, m_experiments);
}

void MainWindow::watchDocument()
{
    connect(&m_document, &TraceDocument::status, m_status, &QLabel::setText);
    connect(&m_document, &TraceDocument::saveFailed, this, &MainWindow::showError);
    connect(&m_document, &TraceDocument::loadFailed, this, &MainWindow::showLoadFailure);
    connect(&m_document, &TraceDocument::opened, this, &MainWindow::showLoaded);
    connect(&m_document, &TraceDocument::measured, this, [this] {
        showTitle(m_document.path());
        showNotice();
        emit loaded();
    });
    connect(&m_document, &TraceDocument::compared, this, [this] {
        // A trial's recordings wait there, and do not take the room of the timeline or of the proofs.
        if (const Session& session = m_document.session(); session.after() != session.timeline())
            return;
        m_panels.showTab(m_comparison);
        m_docks.growTables(0.38);
        emit loaded();
    });
    connect(&m_document, &TraceDocument::replaced, this, [this] {
        m_output->clear();
        m_notice->hide();
        if (const QWidget* tab = m_panels.tabs->currentPage();
            tab == m_output || tab->parent() == m_comparison->parent())
            m_panels.tabs->setOpen(false);
        m_status->setText(toQString(m_document.session().timeline()->trace().commandLine));
        showTitle(m_document.path());
        // Or the keys that zoom could go to a text field.
        m_panels.view->setFocus();
    });
    connect(&m_document, &TraceDocument::changed, this, [this](const QString& summary) {
        const Session& session = m_document.session();
        m_summary->replaceText(summary);
        m_counts->setText(session.isReady() ? toQString(describeSize(session.timeline()->trace())) : QString());
        session.timeline() ? showWorkbench() : showTitle({});
    });
}

void MainWindow::watchRuns()
{
    connect(&m_runs, &RunController::status, m_status, &QLabel::setText);
    connect(&m_document.session().activity(), &Activity::pauseChanged, this, [this] { showTitle(m_titledPath); });
    connect(&m_runs, &RunController::printed, m_output, &TextPane::appendBytes);
    connect(&m_runs, &RunController::cannotStart, this, &MainWindow::showError);
    connect(&m_runs, &RunController::shown, this, [this] {
        // What a program that failed has printed matters more than its timing.
        const Trace& trace = m_document.session().timeline()->trace();
        if (m_panels.tabs->currentPage() == m_output && !trace.calls.empty() && describeFailure(trace).empty())
            m_panels.tabs->setOpen(false);
        showLoaded();
    });
    connect(&m_runs, &RunController::noticed, this, [this](const QString& text, bool isError) {
        m_nextNotice = {text, isError};
    });
    connect(&m_runs, &RunController::started, this, [this](const QString& tracePath) {
        m_notice->hide();
        m_output->clear();
        showTitle(tracePath);
        showWorkbench();
        m_panels.showTab(m_output);
    });
    connect(&m_runs, &RunController::ended, this, [this] {
        if (m_closesAfterRun)
            close();
    });
    connect(&m_runs, &RunController::leftNoTrace, this, [this](const QString& message) {
        showTitle({});
        showLoadFailure(message);
    });
}

void MainWindow::watchExperiments()
{
    connect(&m_experiments, &Experiments::status, m_status, &QLabel::setText);
    connect(&m_experiments, &Experiments::proofsBegan, this, [this] { m_panels.showTab(findChild<ProofPanel*>()); });
    connect(&m_experiments, &Experiments::failed, this, &MainWindow::showError);
    connect(&m_experiments, &Experiments::noticed, this, [this](const QString& text, bool isError) {
        m_nextNotice = {text, isError};
    });
}

void MainWindow::showNotice()
{
    const auto [notice, isError] = std::exchange(m_nextNotice, {});
    m_notice->showText(!notice.isEmpty() && isError ? NoticeBar::Level::Error : NoticeBar::Level::Warning,
                       notice.isEmpty() ? warningsOf(m_document.session().timeline()->profile()) : notice);
}

void MainWindow::showLoaded()
{
    showNotice();
    m_panels.view->showFirstView();
    emit loaded();
}

void MainWindow::showLoadFailure(const QString& message)
{
    m_nextNotice = {};
    showError(message);
    emit loadFailed(message);
}

MainWindow::~MainWindow()
{
    m_document.stopFollowing();
    // The panels refer to the session, which is a member and would go before them.
    qDeleteAll(m_panels.docks());
    delete takeCentralWidget();
}

void MainWindow::createTabs(Panels& panels)
{
    Session& session = m_document.session();
    const auto table = [&](TableMaker maker) { return new RangeTablePanel(session, maker); };
    const auto charts = [&](ChartsPanel::Topic topic) { return new ChartsPanel(session, topic); };
    RangeTablePanel* kernels = table(kernelTable);
    kernels->addVariant(tr("By work size"), kernelSizeTable);
    m_output->setPlaceholderText(tr("What a program prints appears here when it is launched from this window."));
    panels.source = new SourcePanel(session);
    panels.kernel = new KernelPanel(session);
    panels.notes = new NotesPanel(session);
    PageTabs& tabs = *panels.tabs;
    tabs.addPages(tr("Gaps"), {{table(gapTable), "gaps", tr("By site")}, {table(causeTable), "idle", tr("By cause")}});
    tabs.addPages(tr("Overview"), {{new OverviewPanel(session), "overview"}});
    tabs.addPages(tr("Rounds"), {{m_rounds, "roundTimes"}});
    tabs.addPages(tr("Kernels"), {{kernels, "kernels", tr("Kernels")},
                                  {panels.kernel, "inside", tr("Inside")},
                                  {table(commandTable), "commands", tr("Commands")},
                                  {charts(ChartsPanel::Kernels), "kernelCharts", tr("Charts")}});
    tabs.addPages(tr("Host"), {{table(functionTable), "calls", tr("Calls")},
                               {new FlamePanel(session), "flameGraph", tr("Flame graph")},
                               {charts(ChartsPanel::Host), "hostCharts", tr("Charts")}});
    tabs.addPages(tr("Memory"), {{table(transferTable), "transfers", tr("Transfers")},
                                 {table(objectTable), "objects", tr("Objects")},
                                 {charts(ChartsPanel::Memory), "memoryCharts", tr("Charts")}});
    tabs.addPages(tr("Source"), {{panels.source, "source"}});
    tabs.addPages(tr("Compare"), {{m_comparison, "compared", tr("Picture")},
                                  {new CompareTablePanel(session), "comparedTable", tr("Table")},
                                  {new ProofPanel(session), "proofs", tr("Proof")}});
    tabs.addPages(tr("More"), {{m_summary, "summary", tr("Report")},
                               {m_output, "output", tr("Output")},
                               {new SqlPanel(session), "console", tr("SQL")},
                               {panels.notes, "notes", tr("Notes")}});
}

QWidget* MainWindow::createWorkbench()
{
    Session& session = m_document.session();
    TimelineView* view = m_panels.view;
    auto* headline = new HeadlinePanel(session);
    headline->addControl(new RangeChooser(m_document));
    auto* rounds = new RoundStrip(session, *view);
    connect(rounds, &RoundStrip::roundChosen, m_rounds, &RoundsPanel::showRound);
    connect(rounds, &RoundStrip::slowestAsked, this, [this, view](const Part& loop) {
        view->zoomTo(loop.spread.slowest.range);
        m_rounds->showRound(loop, loop.spread.slowest);
        m_panels.showTab(m_rounds);
    });
    auto* banner = new PauseBanner(session.activity(), m_actions.named("pause"), m_actions.named("leaveRunning"));
    return stackIn(new QWidget,
                   {headline, banner, new RunStrip(session, *view), rounds, view, new MarkerStrip(session, *view)},
                   view);
}

Panels MainWindow::createPanels()
{
    applyTheme(QSettings().value("window/theme").toString());
    const auto addDock = [&](const QString& menuText, Qt::DockWidgetArea area, QWidget* content) {
        const QString title = QString(menuText).remove('&');
        auto* dock = new QDockWidget(title, this);
        dock->setObjectName(title);
        dock->setWidget(content);
        dock->toggleViewAction()->setText(menuText);
        dock->hide();
        addDockWidget(area, dock);
        return dock;
    };
    Session& session = m_document.session();
    Panels panels{.view = new TimelineView(session), .tabs = new PageTabs, .cards = new FindingsPanel(session)};
    createTabs(panels);
    panels.findings = addDock(tr("Findin&gs"), Qt::RightDockWidgetArea, panels.cards);
    panels.details = addDock(tr("&Details"), Qt::RightDockWidgetArea, new DetailsPanel(session));
    panels.tables = addDock(tr("Ta&bles and Charts"), Qt::BottomDockWidgetArea, panels.tabs);
    panels.tables->setTitleBarWidget(new QWidget);

    m_status->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    statusBar()->addWidget(m_status, 1);
    auto* progress = new ProgressStrip;
    statusBar()->addPermanentWidget(progress);
    QLabel* hint = plainLabel("hint");
    hint->setText(tr("Click a gap, or press G. Press ? for all keys.   "));
    hint->setForegroundRole(QPalette::PlaceholderText);
    hint->setMinimumWidth(1);
    hint->hide();
    const auto showHint = [hint, &session] { hint->setVisible(session.isReady() && !session.selection()); };
    connect(&session, &Session::selectionChanged, hint, showHint);
    connect(&session, &Session::timelineChanged, hint, showHint);
    statusBar()->addPermanentWidget(hint);
    statusBar()->addPermanentWidget(m_counts);
    progress->hide();
    return panels;
}

/// The start page has done its job.
void MainWindow::showWorkbench()
{
    if (m_pages->currentWidget() != m_startPage)
        return;
    m_pages->setCurrentIndex(1);
    // Or it would go on setting the window's least size.
    m_pages->removeWidget(m_startPage);
    // The answer comes before its caveats.
    qobject_cast<QBoxLayout*>(m_pages->currentWidget()->layout())->insertWidget(1, m_notice);
    m_docks.restore();
    m_panels.view->setFocus();
}

void MainWindow::showTitle(const QString& path)
{
    m_titledPath = path;
    const QString ending = m_document.session().activity().isPaused() ? tr(" (paused) – Gapline") : " – Gapline";
    // "[*]" would be taken as the place of a mark.
    setWindowTitle(path.isEmpty()
                       ? "Gapline"
                       : toQString(printable(baseName(path.toStdString()))).replace("[*]", "[*][*]") + ending);
}

void MainWindow::showError(const QString& message)
{
    m_notice->showText(NoticeBar::Level::Error, asSentence(message));
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event)
{
    if (!m_runs.isRunning() && !filesIn(event->mimeData()).empty())
        event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event)
{
    m_document.openFiles(filesIn(event->mimeData()));
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    event->setAccepted(!m_runs.isRunning());
    QSettings().setValue("window/geometry", saveGeometry());
    if (m_pages->currentWidget() != m_startPage)
        m_docks.save();
    if (!m_runs.isRunning() || m_closesAfterRun)
        return;
    auto* question =
        new QMessageBox(QMessageBox::Question, tr("Gapline"),
                        tr("The program is still running. Its trace is kept, whether you stop it or leave it."),
                        QMessageBox::Cancel, this);
    question->addButton(tr("&Stop and Quit"), QMessageBox::AcceptRole);
    const QAbstractButton* leave = question->addButton(tr("&Leave It Running and Quit"), QMessageBox::AcceptRole);
    question->setAttribute(Qt::WA_DeleteOnClose);
    connect(question, &QMessageBox::buttonClicked, this, [this, question, leave](QAbstractButton* button) {
        m_closesAfterRun = question->buttonRole(button) == QMessageBox::AcceptRole;
        if (m_closesAfterRun && m_runs.isRunning())
            m_runs.abandon(button == leave);
        else if (m_closesAfterRun)
            close();
    });
    question->open();
}

} // namespace gapline
