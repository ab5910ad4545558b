#include "tests/window/window_driver.h"

#include "views/notice_bar.h"

#include <QDir>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSettings>
#include <QTest>
#include <QTextEdit>
#include <QToolBar>

namespace gapline::test {

bool soon(const std::function<bool()>& condition)
{
    return QTest::qWaitFor(condition, 60'000);
}

WindowDriver::WindowDriver()
{
    QSettings().clear();
    QDir::setCurrent(QString::fromStdString(folder.path()));
    QObject::connect(&window, &MainWindow::loaded, [this] { ++m_unclaimedLoads; });
    QObject::connect(&window, &MainWindow::loadFailed, [this] { ++m_unclaimedLoads; });
    window.show();
    if (!QTest::qWaitForWindowActive(&window))
        qFatal("the window did not open");
}

QString WindowDriver::notice() const
{
    return window.centralWidget()->findChild<NoticeBar*>()->text();
}

QString WindowDriver::output() const
{
    return find<QPlainTextEdit>("output")->toPlainText();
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
    type("program", QString::fromStdString(program));
    type("arguments", arguments);
    pressLaunch();
}

bool WindowDriver::awaitTrace()
{
    if (!soon([this] { return m_unclaimedLoads > 0; }))
        return false;
    --m_unclaimedLoads;
    window.activateWindow();
    return QTest::qWaitForWindowActive(&window);
}

QPoint WindowDriver::centreOf(const Item& item) const
{
    return (view()->rectOf(view()->timeline()->placesOf(item).back()) & view()->plotRect()).center();
}

void WindowDriver::wheel(const QPoint& point, int notches) const
{
    QWidget* viewport = view()->viewport();
    QWheelEvent event(point, viewport->mapToGlobal(point), {}, {0, 120 * notches}, Qt::NoButton, Qt::NoModifier,
                      Qt::NoScrollPhase, false);
    QCoreApplication::sendEvent(viewport, &event);
}

} // namespace gapline::test
