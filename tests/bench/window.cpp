// window-bench [CALLS [THREADS QUEUES]]: opens a made-up trace in the real window at 1920x1080, in software raster, and
// prints how long that takes, what a frame costs, the memory, and the longest that anything held the GUI thread.

#include "model/base/strings.h"
#include "model/format/sqlite.h"
#include "tests/app/gui/window_driver.h"
#include "tests/bench/bench.h"
#include "tests/model/random.h"

#include <QApplication>
#include <QHeaderView>
#include <QLineEdit>
#include <QTableView>
#include <QTest>
#include <cmath>

using namespace gapline;
using namespace gapline::test;

namespace {

/// Times every event that the GUI thread handles.
class TimedApplication : public QApplication {
public:
    using QApplication::QApplication;

    bool notify(QObject* receiver, QEvent* event) override
    {
        QElapsedTimer clock;
        clock.start();
        const bool result = QApplication::notify(receiver, event);
        if (QThread::currentThread() == thread())
            m_longestMs = std::max(m_longestMs, static_cast<double>(clock.nsecsElapsed()) / 1e6);
        return result;
    }

    double takeLongestMs() { return std::exchange(m_longestMs, 0); }

private:
    double m_longestMs = 0;
};

double statusBytes(const char* key)
{
    return 1024 * std::stod(std::string(after(readFile("/proc/self/status"), key)));
}

double secondsOf(const std::function<void()>& work)
{
    QElapsedTimer clock;
    clock.start();
    work();
    return static_cast<double>(clock.nsecsElapsed()) / 1e9;
}

void scanViews(const std::string& path)
{
    const Database database(path, SQLITE_OPEN_READONLY);
    for (const char* sql : {"SELECT name, start_ns, end_ns FROM api_calls",
                            "SELECT name, queued_ns, submit_ns, start_ns, end_ns FROM device_commands"}) {
        for (Statement row = database.prepare(sql); row.step();) {
        }
    }
}

void timeFrames(WindowDriver& driver, const char* what)
{
    Random random(1);
    Readings framesMs;
    const Trace& trace = driver.trace();
    for (int i = 0; i < 500; ++i) {
        const auto lengthNs = static_cast<int64_t>(std::pow(static_cast<double>(trace.endNs - trace.startNs),
                                                            static_cast<double>(random.between(200, 1000)) / 1000));
        const int64_t fromNs = random.between(trace.startNs, trace.endNs - lengthNs);
        driver.session().reveal(TimeRange{fromNs, fromNs + lengthNs});
        framesMs.add(1000 * secondsOf([&] { driver.view()->parentWidget()->repaint(); }));
    }
    fmt::print("  a frame {}: median {:.1f} ms, p99 {:.1f} ms\n", what, framesMs.median(),
               framesMs.values[framesMs.values.size() * 99 / 100]);
}

void timeActions(TimedApplication& application, WindowDriver& driver)
{
    std::string line;
    const auto act = [&](const char* name, const std::function<void()>& action) {
        application.takeLongestMs();
        action();
        settle();
        line += fmt::format("{} {} {:.0f}", line.empty() ? "" : ",", name, application.takeLongestMs());
    };
    driver.key(Qt::Key_0);
    for (const char* tab : {"gaps", "roundTimes", "calls", "objects", "hostCharts", "commands"})
        act(tab, [&] { driver.tab(tab); });
    act("segments", [&] {
        for (const Qt::Key key : {Qt::Key_2, Qt::Key_G, Qt::Key_G, Qt::Key_Greater, Qt::Key_Greater, Qt::Key_0})
            QTest::keyClick(driver.view(), key);
    });
    act("sort", [&] { driver.table("commands")->horizontalHeader()->setSortIndicator(4, Qt::DescendingOrder); });
    const QRect plot = driver.view()->plotRect();
    act("range",
        [&] { drag(driver.view()->viewport(), plot.topLeft() + QPoint(100, 40), plot.topRight() + QPoint(-100, 40)); });
    act("search", [&] {
        QTest::keyClicks(driver.find<QLineEdit>("search"), "cl");
        QTest::keyClick(driver.find<QLineEdit>("search"), Qt::Key_Return);
    });
    act("finding", [&] { driver.clickFinding(""); });
    act("live run", [&] {
        driver.launch(built("workloads"), "endure 5000000");
        driver.awaitTrace();
    });
    fmt::print("  the longest hold of the GUI thread, ms:{}\n", line);
}

} // namespace

int main(int argc, char** argv)
{
    TimedApplication application(argc, argv);
    const QStringList arguments = QApplication::arguments();
    const Shape shape{arguments.value(1, "10000000").toLongLong(), arguments.value(2, "1").toInt(),
                      arguments.value(3, "1").toInt()};
    const Settings settings;
    WindowDriver driver(WindowDriver::Untested);
    driver.window.resize(1920, 1080);
    const std::string path = driver.folder / "large.gapline";
    writeLargeTrace(path, shape);
    const double scanSeconds = secondsOf([&] { scanViews(path); });
    settle();

    const double emptyBytes = statusBytes("VmRSS:");
    application.takeLongestMs();
    double firstSeconds = 0;
    const double loadSeconds = secondsOf([&] {
        firstSeconds = secondsOf([&] {
            driver.window.document().open({toQString(path)});
            soon([&] { return driver.session().timeline() != nullptr; });
            driver.view()->viewport()->repaint();
        });
        while (!driver.session().isReady())
            QTest::qWait(5);
    });
    driver.awaitTrace();
    settle();
    const double events = 1.1 * static_cast<double>(shape.callCount);
    fmt::print("{} calls and a tenth as many commands, {} threads, {} queues\n", shape.callCount, shape.threadCount,
               shape.queueCount);
    fmt::print(
        "  first picture {:.2f} s, analysed {:.2f} s; SQLite scans the views in {:.2f} s; GUI thread held {:.0f} ms\n",
        firstSeconds, loadSeconds, scanSeconds, application.takeLongestMs());
    fmt::print("  memory above the empty window: {:.0f} MiB, {:.0f} bytes an event, and {:.0f} at the peak\n",
               (statusBytes("VmRSS:") - emptyBytes) / (1 << 20), (statusBytes("VmRSS:") - emptyBytes) / events,
               (statusBytes("VmHWM:") - emptyBytes) / events);
    timeFrames(driver, "at any zoom");
    driver.key(Qt::Key_K);
    timeFrames(driver, "with the critical path");
    driver.key(Qt::Key_K);
    timeActions(application, driver);
    return 0;
}
