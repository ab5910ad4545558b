#include "tests/app/gui/window_driver.h"

#include "model/base/text.h"
#include "views/style/notice_bar.h"
#include "views/style/page_tabs.h"

#include <QAbstractItemModelTester>
#include <QApplication>
#include <QComboBox>
#include <QDir>
#include <QLineEdit>
#include <QListView>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSettings>
#include <QStackedWidget>
#include <QTabBar>
#include <QTabWidget>
#include <QTableView>
#include <QTest>
#include <QTextEdit>
#include <QToolBar>

namespace gapline::test {
namespace {

/// So long that only a hang reaches it, and a busy machine does not.
constexpr int kPatienceMs = 200'000;

} // namespace

bool soon(const std::function<bool()>& condition)
{
    return QTest::qWaitFor(condition, kPatienceMs);
}

void settle()
{
    // What a job delivers can start another, and is laid out a turn later.
    for (int quietTurns = 0; quietTurns < 3; ++quietTurns) {
        QCoreApplication::processEvents();
        quietTurns = LatestJob::isAnyBusy() ? 0 : quietTurns;
        if (!soon([] { return !LatestJob::isAnyBusy(); }))
            qFatal("a job never ended");
    }
}

void drag(QWidget* widget, const QPoint& from, const QPoint& to, Qt::KeyboardModifiers modifiers)
{
    QTest::mousePress(widget, Qt::LeftButton, modifiers, from);
    QTest::mouseMove(widget, to);
    QTest::mouseRelease(widget, Qt::LeftButton, modifiers, to);
    settle();
}

Settings::Settings()
{
    QCoreApplication::setOrganizationName("gapline");
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, toQString(m_folder.path()));
    qputenv("XDG_CACHE_HOME", m_folder.path().c_str());
    qputenv("POCL_CACHE_DIR", built("kernel-cache").c_str());
}

ScopedVariable::ScopedVariable(const char* name, const std::string& value) : m_name(name), m_earlier(qgetenv(name))
{
    qputenv(name, value.c_str());
}

ScopedVariable::~ScopedVariable()
{
    if (m_earlier.isNull())
        qunsetenv(m_name);
    else
        qputenv(m_name, m_earlier);
}

MainWindow WindowDriver::makeWindow(Mode mode)
{
    if (mode != KeepsSettings)
        QSettings().clear();
    return {};
}

WindowDriver::WindowDriver(Mode mode) : window(makeWindow(mode))
{
    for (QAbstractItemModel* model :
         mode != Untested ? window.findChildren<QAbstractItemModel*>() : QList<QAbstractItemModel*>())
        new QAbstractItemModelTester(model, QAbstractItemModelTester::FailureReportingMode::Fatal, model);
    QDir::setCurrent(QString::fromStdString(folder.path()));
    QObject::connect(&window, &MainWindow::loaded, [this] { ++m_unclaimedLoads; });
    QObject::connect(&window, &MainWindow::loadFailed, [this] { ++m_unclaimedLoads; });
    // The offscreen display is smaller than any real one.
    if (mode != KeepsSettings)
        window.resize(1360, 730);
    window.show();
    if (!QTest::qWaitForWindowActive(&window, kPatienceMs))
        qFatal("the window did not open");
}

WindowDriver::~WindowDriver()
{
    // Qt's own list widgets reset their models when they are already half gone.
    qDeleteAll(window.findChildren<QAbstractItemModelTester*>());
}

QString WindowDriver::notice() const
{
    return window.centralWidget()->findChild<NoticeBar*>()->text();
}

QString WindowDriver::output() const
{
    return find<QPlainTextEdit>("output")->toPlainText();
}

QString WindowDriver::nameOf(const Item& item)
{
    const Profile& profile = timeline().profile();
    return toQString(gapline::nameOf(profile, mainSegmentOf(profile, item)));
}

QString WindowDriver::details() const
{
    return find<QTextEdit>("detailsText")->toPlainText().simplified();
}

void WindowDriver::press(const char* action)
{
    QTest::mouseClick(find<QToolBar>()->widgetForAction(find<QAction>(action)), Qt::LeftButton);
}

QDialog* WindowDriver::dialog()
{
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    if (!find<QDialog>())
        press("launch");
    return find<QDialog>();
}

void WindowDriver::type(const char* field, const QString& text)
{
    auto* widget = dialog()->findChild<QWidget*>(field);
    QTest::keyClick(widget, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClick(widget, Qt::Key_Delete);
    QTest::keyClicks(widget, text);
}

void WindowDriver::pressLaunch()
{
    QTest::mouseClick(dialog()->findChild<QPushButton*>("launchButton"), Qt::LeftButton);
}

void WindowDriver::launch(const std::string& program, const QString& arguments)
{
    type("command", toQString(joinShellWords({program})) + ' ' + arguments);
    pressLaunch();
}

bool WindowDriver::awaitTrace()
{
    if (!soon([this] { return m_unclaimedLoads > 0; }))
        return false;
    --m_unclaimedLoads;
    window.activateWindow();
    settle();
    return QTest::qWaitForWindowActive(&window, kPatienceMs);
}

bool WindowDriver::open(const std::string& path)
{
    window.document().open({toQString(path)});
    return awaitTrace();
}

void WindowDriver::key(Qt::Key key, Qt::KeyboardModifiers modifiers)
{
    QTest::keyClick(QApplication::focusWidget() ? QApplication::focusWidget() : &window, key, modifiers);
    settle();
}

void WindowDriver::click(const QPoint& inTimeline)
{
    QTest::mouseClick(view()->viewport(), Qt::LeftButton, {}, inTimeline);
    settle();
}

void WindowDriver::clickEntry(const char* list, int row)
{
    const auto* entries = find<QListView>(list);
    QTest::mouseClick(entries->viewport(), Qt::LeftButton, {},
                      entries->visualRect(entries->model()->index(row, 0)).topLeft() + QPoint(30, 8));
    settle();
}

bool WindowDriver::clickFinding(const QString& partOfTitle)
{
    FindingCard* found = card(partOfTitle);
    if (found)
        QTest::mouseClick(found, Qt::LeftButton, {}, {12, 12});
    settle();
    return found != nullptr;
}

FindingCard* WindowDriver::card(const QString& partOfTitle) const
{
    for (FindingCard* candidate : window.findChildren<FindingCard*>()) {
        if (candidate->title().contains(partOfTitle))
            return candidate;
    }
    return nullptr;
}

void WindowDriver::choose(const char* comboBox, const QString& text)
{
    auto* box = find<PageTabs>()->currentPage()->findChild<QComboBox*>(comboBox);
    QTest::keyClick(box, Qt::Key_Home);
    for (int i = 0; i < box->findText(text); ++i)
        QTest::keyClick(box, Qt::Key_Down);
    settle();
}

QWidget* WindowDriver::tab(const char* name)
{
    auto* page = find<QWidget>(name);
    const auto* tabs = find<PageTabs>();
    const auto* stack = qobject_cast<QStackedWidget*>(page->parentWidget());
    QWidget* holder = stack->parentWidget();
    const int index = qobject_cast<QStackedWidget*>(holder->parentWidget())->indexOf(holder);
    // A click on the tab that is open would close it.
    if (!holder->isVisible())
        QTest::mouseClick(tabs->tabBar(), Qt::LeftButton, {}, tabs->tabBar()->tabRect(index).center());
    QCoreApplication::processEvents();
    if (const auto* list = stack->parentWidget()->findChild<QListView*>("pages"); list->isVisible())
        QTest::mouseClick(list->viewport(), Qt::LeftButton, {},
                          list->visualRect(list->model()->index(stack->indexOf(page), 0)).center());
    settle();
    return page;
}

QTableView* WindowDriver::table(const char* tabName)
{
    return tab(tabName)->findChild<QTableView*>();
}

QPoint WindowDriver::centreOf(const Item& item)
{
    return (view()->scene().rectOf(timeline().placesOf(item).back()) & view()->plotRect()).center();
}

void WindowDriver::wheel(const QPoint& point, int notches) const
{
    QWidget* viewport = view()->viewport();
    QWheelEvent event(point, viewport->mapToGlobal(point), {}, {0, 120 * notches}, Qt::NoButton, Qt::NoModifier,
                      Qt::NoScrollPhase, false);
    QCoreApplication::sendEvent(viewport, &event);
}

} // namespace gapline::test
