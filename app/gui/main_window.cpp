#include "app/gui/main_window.h"

#include "app/gui/launch_dialog.h"
#include "app/gui/recording.h"
#include "model/base/text.h"
#include "model/report/report.h"
#include "model/store/trace_loader.h"
#include "views/details_panel.h"
#include "views/legend.h"
#include "views/notice_bar.h"
#include "views/start_page.h"
#include "views/text_pane.h"
#include "views/timeline_view.h"

#include <QCloseEvent>
#include <QDockWidget>
#include <QElapsedTimer>
#include <QFileDialog>
#include <QLabel>
#include <QMenuBar>
#include <QMessageBox>
#include <QPushButton>
#include <QStackedWidget>
#include <QStatusBar>
#include <QStyle>
#include <QTabWidget>
#include <QToolBar>
#include <QVBoxLayout>

namespace gapline {
namespace {

constexpr int kMinReloadMs = 200;
constexpr int kPausePerLoadTime = 4; // Following a run then takes at most a fifth of a core from the target.
constexpr qsizetype kMaxNoticeLines = 3;
constexpr double kZoomStep = 1.5;

QWidget* column(std::initializer_list<QWidget*> widgets, QWidget* stretched)
{
    auto* holder = new QWidget;
    auto* layout = new QVBoxLayout(holder);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    for (QWidget* widget : widgets)
        layout->addWidget(widget, widget == stretched ? 1 : 0);
    return holder;
}

QString warningsOf(const Profile& profile)
{
    QStringList lines;
    for (const std::string& warning : profile.warnings())
        lines << toQString(warning);
    if (lines.size() > kMaxNoticeLines)
        lines = lines.first(kMaxNoticeLines - 1)
                << QObject::tr("The Summary has %1 more.").arg(lines.size() - kMaxNoticeLines + 1);
    return lines.join('\n');
}

} // namespace

MainWindow::MainWindow()
    : m_view(new TimelineView), m_notice(new NoticeBar), m_pages(new QStackedWidget), m_tabs(new QTabWidget),
      m_summary(new TextPane), m_output(new TextPane), m_status(new QLabel), m_counts(new QLabel)
{
    showTitle({});
    resize(1360, 760);
    createPanels();
    createActions();
    m_pages->addWidget(new StartPage(m_launchAction, m_openAction));
    m_pages->addWidget(column({m_view, new Legend}, m_view));
    setCentralWidget(column({m_notice, m_pages}, m_pages));
    updateActions();

    m_reloadTimer.setSingleShot(true);
    connect(&m_reloadTimer, &QTimer::timeout, this, [this] { load(m_recording->tracePath(), Load::Growing); });
}

MainWindow::~MainWindow()
{
    // A reader would keep the recorder from finishing its file.
    m_loading.cancel();
}

void MainWindow::createPanels()
{
    const auto addDock = [&](const QString& title, Qt::DockWidgetArea area, QWidget* content) {
        auto* dock = new QDockWidget(title, this);
        dock->setObjectName(title);
        dock->setWidget(content);
        addDockWidget(area, dock);
        m_docks << dock;
        return dock;
    };
    auto* details = new DetailsPanel;
    connect(m_view, &TimelineView::selectionChanged, details,
            [this, details] { details->showItem(m_view->timeline(), m_view->selection()); });
    m_summary->setObjectName("summary");
    m_output->setObjectName("output");
    m_output->setPlaceholderText(tr("What a program prints appears here when it is launched from this window."));
    m_tabs->setDocumentMode(true);
    m_tabs->addTab(m_summary, tr("Summary"));
    m_tabs->addTab(m_output, tr("Output"));

    setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
    QDockWidget* right = addDock(tr("Details"), Qt::RightDockWidgetArea, details);
    QDockWidget* bottom = addDock(tr("Summary and Output"), Qt::BottomDockWidgetArea, m_tabs);
    bottom->setTitleBarWidget(new QWidget);
    for (QDockWidget* dock : {right, bottom})
        dock->hide();

    m_status->setObjectName("status");
    m_status->setTextFormat(Qt::PlainText);
    m_status->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    statusBar()->addWidget(m_status, 1);
    statusBar()->addPermanentWidget(m_counts);
}

void MainWindow::createActions()
{
    const auto add = [&](QMenu* menu, const char* name, const QString& text, const QList<QKeySequence>& keys,
                         auto act) {
        QAction* action = menu->addAction(text);
        action->setObjectName(name);
        action->setShortcuts(keys);
        if (!keys.isEmpty())
            action->setToolTip(
                QString("%1 (%2)").arg(action->iconText(), keys.first().toString(QKeySequence::NativeText)));
        connect(action, &QAction::triggered, this, act);
        return action;
    };
    QMenu* file = menuBar()->addMenu(tr("&File"));
    m_openAction = add(file, "open", tr("&Open…"), {QKeySequence::Open}, [this] { chooseTrace(); });
    file->addSeparator();
    add(file, "quit", tr("&Quit"), {tr("Ctrl+Q")}, [this] { close(); });

    QMenu* record = menuBar()->addMenu(tr("&Record"));
    m_launchAction = add(record, "launch", tr("&Launch…"), {tr("Ctrl+L")}, [this] { chooseLaunch(); });
    m_stopAction = add(record, "stop", tr("&Stop"), {tr("Ctrl+.")}, [this] {
        m_recording->stop();
        m_status->setText(tr("Stopping…"));
    });

    QMenu* view = menuBar()->addMenu(tr("&View"));
    m_zoomActions = {
        add(view, "zoomIn", tr("Zoom &In"), {tr("W"), tr("+"), tr("=")}, [this] { m_view->zoomBy(kZoomStep); }),
        add(view, "zoomOut", tr("Zoom &Out"), {tr("S"), tr("-")}, [this] { m_view->zoomBy(1 / kZoomStep); }),
        add(view, "zoomToSelection", tr("Zoom to &Selection"), {tr("Z")}, [this] { m_view->zoomToSelection(); }),
        add(view, "fit", tr("&Fit"), {tr("F")}, [this] { m_view->zoomToFit(); })};
    view->addSeparator();
    for (QDockWidget* dock : m_docks)
        view->addAction(dock->toggleViewAction());

    add(menuBar()->addMenu(tr("&Help")), "about", tr("&About Gapline"), {}, [this] {
        QMessageBox::about(this, tr("About Gapline"),
                           tr("Gapline %1\nA timeline profiler for OpenCL programs.").arg(GAPLINE_VERSION));
    });

    m_launchAction->setIcon(style()->standardIcon(QStyle::SP_MediaPlay));
    m_stopAction->setIcon(style()->standardIcon(QStyle::SP_MediaStop));
    m_openAction->setIcon(style()->standardIcon(QStyle::SP_DialogOpenButton));
    QToolBar* tools = addToolBar(tr("Toolbar"));
    tools->setMovable(false);
    tools->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    tools->setIconSize({16, 16});
    tools->addActions({m_launchAction, m_stopAction, m_openAction});
    tools->addSeparator();
    tools->addActions(m_zoomActions);
}

void MainWindow::updateActions()
{
    m_openAction->setEnabled(!m_recording);
    m_launchAction->setEnabled(!m_recording);
    m_stopAction->setEnabled(m_recording != nullptr);
    for (QAction* action : m_zoomActions)
        action->setEnabled(m_view->timeline() != nullptr);
    if (m_pages->currentIndex() != 0 || (!m_recording && !m_view->timeline()))
        return;
    // The start page has done its job.
    m_pages->setCurrentIndex(1);
    for (QDockWidget* dock : m_docks)
        dock->show();
    resizeDocks({m_docks[0]}, {46 * fontMetrics().horizontalAdvance('n')}, Qt::Horizontal);
    resizeDocks({m_docks[1]}, {height() * 3 / 10}, Qt::Vertical);
    m_view->setFocus();
}

void MainWindow::showTitle(const QString& path)
{
    setWindowTitle(path.isEmpty() ? "Gapline" : QFileInfo(path).fileName() + " – Gapline");
}

void MainWindow::chooseTrace()
{
    const QString folder =
        m_view->timeline() ? QFileInfo(toQString(m_view->timeline()->trace().path)).path() : QString();
    auto* dialog = new QFileDialog(this, tr("Open a Trace"), folder, tr("Gapline traces (*.gapline);;All files (*)"));
    dialog->setFileMode(QFileDialog::ExistingFile);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QFileDialog::fileSelected, this, &MainWindow::open);
    dialog->open();
}

void MainWindow::chooseLaunch()
{
    auto* dialog = new LaunchDialog([this](RecordOptions options) { launch(std::move(options)); }, this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->open();
}

void MainWindow::open(const QString& path)
{
    m_status->setText(tr("Loading %1…").arg(path));
    load(path, Load::Saved);
}

void MainWindow::launch(RecordOptions options)
{
    const QString command = toQString(printable(joinShellWords(options.command)));
    m_recording = std::make_unique<Recording>(std::move(options));
    const Recording* recording = m_recording.get();
    connect(recording, &Recording::printed, m_output, &TextPane::appendBytes);
    connect(recording, &Recording::news, this, [this](const QString& text) { m_status->setText(asSentence(text)); });
    connect(recording, &Recording::finishing, this, [this] {
        m_reloadTimer.stop();
        m_loading.cancel();
    });
    connect(recording, &Recording::finished, this, &MainWindow::endRecording);

    m_loading.cancel();
    m_view->setTimeline(nullptr);
    m_notice->hide();
    m_summary->clear();
    m_output->clear();
    m_counts->clear();
    m_tabs->setCurrentWidget(m_output);
    m_status->setText(tr("Recording %1").arg(command));
    showTitle(recording->tracePath());
    updateActions();
    m_reloadTimer.start(kMinReloadMs);
}

void MainWindow::endRecording(const RecordResult& result)
{
    const QString path = m_recording->tracePath();
    m_reloadTimer.stop();
    m_recording.release()->deleteLater();
    m_recordingFailure = asSentence(toQString(result.failure));
    m_status->setText(tr("The program ended with status %1. The trace is %2").arg(result.exitStatus).arg(path));
    updateActions();
    if (m_closesAfterRecording)
        close();
    else
        load(path, Load::Recorded);
}

void MainWindow::load(const QString& path, Load kind)
{
    QElapsedTimer clock;
    clock.start();
    const auto loadAgain = [this, clock] {
        m_reloadTimer.start(std::max(kMinReloadMs, kPausePerLoadTime * static_cast<int>(clock.elapsed())));
    };
    m_loading.start(
        [=, this](const std::stop_token& stop) -> LatestJob::Delivery {
            return [=, this, timeline = std::make_shared<const Timeline>(loadTrace(path.toStdString(), stop))] {
                present(timeline, kind);
                if (kind == Load::Growing)
                    loadAgain();
            };
        },
        [=, this](const QString& message) {
            if (kind == Load::Growing)
                return loadAgain();
            if (kind == Load::Saved)
                m_status->clear();
            m_notice->showText(NoticeBar::Level::Error, asSentence(message));
            emit loadFailed(message);
        });
}

void MainWindow::present(const std::shared_ptr<const Timeline>& timeline, Load kind)
{
    const Trace& trace = timeline->trace();
    if (kind == Load::Saved) {
        m_view->setTimeline(timeline);
        m_output->clear();
        m_tabs->setCurrentWidget(m_summary);
        m_status->setText(toQString(trace.commandLine));
        m_recordingFailure.clear();
        showTitle(toQString(trace.path));
    } else {
        m_view->updateTimeline(timeline);
    }
    m_summary->replaceText(toQString(textReport(timeline->profile())));
    m_counts->setText(toQString(describeSize(trace)));
    updateActions();
    if (kind == Load::Growing)
        return;
    if (m_recordingFailure.isEmpty())
        m_notice->showText(NoticeBar::Level::Warning, warningsOf(timeline->profile()));
    else
        m_notice->showText(NoticeBar::Level::Error, m_recordingFailure);
    emit loaded();
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    event->setAccepted(!m_recording);
    if (!m_recording || m_closesAfterRecording)
        return;
    auto* question = new QMessageBox(QMessageBox::Question, tr("Gapline"),
                                     tr("The program is still running. Stop it and quit? Its trace is kept."),
                                     QMessageBox::Cancel, this);
    question->addButton(tr("&Stop and Quit"), QMessageBox::AcceptRole);
    question->setAttribute(Qt::WA_DeleteOnClose);
    connect(question, &QMessageBox::buttonClicked, this, [this, question](QAbstractButton* button) {
        m_closesAfterRecording = question->buttonRole(button) == QMessageBox::AcceptRole;
        if (m_closesAfterRecording && m_recording)
            m_stopAction->trigger();
        else if (m_closesAfterRecording)
            close();
    });
    question->open();
}

} // namespace gapline
