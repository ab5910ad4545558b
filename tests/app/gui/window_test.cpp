#include "model/base/text.h"
#include "model/store/trace_loader.h"
#include "tests/app/gui/window_driver.h"
#include "tests/support/child.h"
#include "views/style/notice_bar.h"

#include <QClipboard>
#include <QComboBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QPushButton>

#include <QTest>
#include <QToolTip>

using namespace gapline;
using namespace gapline::test;

class WindowTest : public QObject {
    Q_OBJECT

    static std::string fixture() { return source("fixtures/format-1-nvidia.gapline"); }

    static int pixelsOf(const QImage& image, const QRect& rect, Look look)
    {
        int count = 0;
        // The edge of a wait, and all of a narrow one, is pale.
        const QColor base = QApplication::palette().color(QPalette::Base);
        const QList<QColor> colours{colourOf(look), blend(base, colourOf(look), 0.8), blend(base, colourOf(look), 0.6)};
        for (int x = rect.left(); x <= rect.right(); ++x)
            count += colours.contains(image.pixelColor(x, rect.top()));
        return count;
    }

    /// For a test of one command's times, which the default may estimate or leave unknown.
    static void timeEveryCommand(WindowDriver& driver)
    {
        QTest::keyClicks(driver.dialog()->findChild<QComboBox*>("timing"), "Every");
    }

    Settings m_settings;

private slots:
    void aFileNameIsBytesAndAnErrorLineIsText()
    {
        const Scratch folder;
        const auto shoot = [&](const std::string& name) {
            return Child({built("../bin/gapline-gui"), name, "--screenshot", "\xFE.png"}, folder.path()).finish();
        };
        const Outcome missing = shoot("\033[31m");
        QCOMPARE(missing.status, 1);
        QVERIFY2(missing.err.find("cannot open  [31m") != std::string::npos, missing.err.c_str());
        QCOMPARE(shoot(folder.write("caf\xE9", readFile(fixture()))).status, 0);
        QVERIFY(readFile(folder / "\xFE.png").starts_with("\x89PNG"));
    }

    void theNoticeSaysHowTheProgramEnded()
    {
        WindowDriver driver;
        driver.launch(built("scenarios"), "die kill");
        QVERIFY(driver.awaitTrace());
        VERIFY_HAS(driver.notice(), "The program was ended by signal 9 (SIGKILL)");
    }

    void launchLoadClickAndReadDetails()
    {
        WindowDriver driver;
        timeEveryCommand(driver);
        driver.launch(built("scenarios"), "own_stamps");
        QVERIFY(driver.awaitTrace());
        QCOMPARE(driver.notice(), "");
        QCOMPARE(driver.folder.listing(), "scenarios.1.gapline");
        QCOMPARE(driver.trace().commands.size(), 52U);

        QVERIFY(!driver.find<QWidget>("output")->isVisible());
        driver.key(Qt::Key_1);
        const Item kernel{Item::Command, 30};
        const Command& command = driver.trace().commands[kernel.index];
        TimelineView* view = driver.view();
        while (static_cast<double>(command.runNs()) / view->scale().nsPerPixel() < 20 &&
               view->scale().nsPerPixel() > 0.1)
            driver.wheel(driver.centreOf(kernel), 1);
        QTest::mouseClick(view->viewport(), Qt::LeftButton, {}, driver.centreOf(kernel));
        QCOMPARE(driver.session().selection(), kernel);
        QVERIFY(soon([&] { return driver.details().contains("Called from scenario.cpp:"); }));
        VERIFY_HAS(driver.find<QLabel>("detailsTitle")->text(), "increment, ");

        // The differences are those of the stamps that the program itself read and printed.
        const QStringList raw = driver.output().split('\n').at(kernel.index).split('|');
        const QStringList stages{"queued", "submitted", "running"};
        for (int i = 0; i < 3; ++i) {
            const QString ns = toQString(formatCount(raw[i + 1].toLongLong() - raw[i].toLongLong()));
            VERIFY_HAS(driver.details(), QRegularExpression(stages[i] + " (\\S+ \\S+ \\()?" + ns + " ns"));
        }
        for (const int64_t ns : command.ns)
            VERIFY_HAS(driver.details(), toQString(formatCount(ns - driver.trace().startNs)));

        view->setFocus();
        driver.key(Qt::Key_Escape);
        QCOMPARE(driver.session().selection(), std::nullopt);
    }

    void timelineGrowsAndStopKeepsTheTrace()
    {
        WindowDriver driver;
        driver.launch(built("scenarios"), "forever");
        const auto commandCount = [&] { return driver.session().timeline() ? driver.trace().commands.size() : 0; };
        QVERIFY(soon([&] { return commandCount() > 0 && driver.output() == "ready\n"; }));
        const size_t earlier = commandCount();
        QVERIFY(soon([&] { return commandCount() > earlier + 10; }));
        driver.press("stop");
        QVERIFY(driver.awaitTrace());
        QVERIFY(driver.trace().isComplete);
        QVERIFY(commandCount() > earlier + 10);
        QCOMPARE(driver.folder.listing(), "scenarios.1.gapline");
        VERIFY_HAS(driver.find<QLabel>("status")->text(), "status 143");
    }

    void stopEndsAStubbornChildAndItsWaitShowsAsOpen()
    {
        WindowDriver driver;
        timeEveryCommand(driver);
        driver.launch("sh", toQString("-c '" + built("scenarios") + " die stubborn & wait'"));
        QVERIFY(soon([&] {
            return driver.session().timeline() && !driver.trace().calls.empty() && driver.trace().calls.back().isOpen &&
                   driver.trace().commands.size() == 11;
        }));
        driver.press("stop");
        QVERIFY(driver.awaitTrace());
        QVERIFY(driver.trace().calls.back().isOpen);
        QVERIFY(driver.trace().commands.at(9).isMeasuredWork());
        QCOMPARE(driver.trace().commands.at(10).state, CommandState::Unfinished);
        VERIFY_HAS(driver.notice(), "1 call never returned");
    }

    void dialogPassesEverythingOnRemembersItAndNumbersAfresh()
    {
        WindowDriver driver;
        const Scratch elsewhere;
        const QString arguments =
            "-c 'echo \"$1|$2|$GREETING|$PWD\"' sh \"two words\" a\\ b"; // NOLINT: moc misreads a raw string.
        driver.type("folder", toQString(elsewhere.path()));
        driver.type("environment", "GREETING=hello there");
        driver.launch("sh", arguments);
        QVERIFY(driver.awaitTrace());
        QCOMPARE(driver.output(), "two words|a b|hello there|" + toQString(elsewhere.path()) + '\n');
        QCOMPARE(driver.notice(), "sh made no OpenCL call.");

        QCOMPARE(driver.dialog()->findChild<QLineEdit*>("command")->text(), "sh " + arguments);
        QTest::keyClick(driver.dialog()->findChild<QLineEdit*>("command"), Qt::Key_Return);
        QVERIFY(driver.awaitTrace());
        VERIFY_HAS(driver.output(), "hello there|" + toQString(elsewhere.path()));
        QCOMPARE(driver.folder.listing(), "sh.1.gapline sh.2.gapline");
    }

    void aPastedCommandLineSetsItsVariablesAndIsCheckedAtOnce()
    {
        WindowDriver driver;
        const auto check = [&] { return driver.dialog()->findChild<QLabel*>("check")->text(); };
        driver.type("command", "A=1 no-such-program --size 3");
        VERIFY_HAS(check(), "Cannot run no-such-program: not found in PATH");
        driver.type("command", "PATH=/nowhere sh");
        VERIFY_HAS(check(), "not found in PATH");
        driver.type("command", "sh -c true > log");
        VERIFY_HAS(check(), "cannot act on >");
        driver.type("host", "elsewhere");
        driver.type("command", "~/no-such-program");
        QCOMPARE(check(), "Runs ~/no-such-program on elsewhere.");
        driver.type("host", "");

        qputenv("SPACED", "it's  two");
        driver.type("command", "");
        QApplication::clipboard()->setText(
            "$ ONE='a b' TWO=~/x:$SPACED \\\n  sh -c 'echo \"$ONE|$TWO|$1|$2|$3\"' sh C=3 \"<${SPACED}>\" a~\\$b\n");
        QTest::keyClick(driver.dialog()->findChild<QLineEdit*>("command"), Qt::Key_V, Qt::ControlModifier);
        VERIFY_HAS(check(), "/sh, with ONE, TWO set.");
        driver.pressLaunch();
        QVERIFY(driver.awaitTrace());
        QCOMPARE(driver.output(), "a b|" + QDir::homePath() + "/x:it's  two|C=3|<it's  two>|a~$b\n");
        QCOMPARE(driver.folder.listing(), "sh.1.gapline");
    }

    void badLaunchKeepsTheDialogOpenAndSaysWhy_data()
    {
        QTest::addColumn<QString>("field");
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("cause");
        const auto row = [](const char* field, const QString& text, const char* cause) {
            QTest::newRow(cause) << QString(field) << text << QString(cause);
        };
        row("command", "", "Choose a program");
        row("command", "./missing", "no such file");
        row("command", "./old.gapline", "not executable");
        row("command", "true 'open", "never closed");
        row("command", "true | cat", "starts no shell");
        row("folder", "/no/where", "no such folder");
        row("environment", "WORD", "NAME=value");
        row("trace", "old.gapline", "already exists");
        row("trace", "/no/where/t", "its folder does not exist");
    }

    void badLaunchKeepsTheDialogOpenAndSaysWhy()
    {
        QFETCH(QString, field);
        QFETCH(QString, text);
        QFETCH(QString, cause);
        WindowDriver driver;
        driver.folder.write("old.gapline", "precious");
        driver.type("command", "true");
        driver.type(qPrintable(field), text);
        driver.pressLaunch();
        VERIFY_HAS(driver.dialog()->findChild<NoticeBar*>()->text(), cause);
        QCOMPARE(driver.folder.listing(), "old.gapline");
        QCOMPARE(readFile(driver.folder / "old.gapline"), "precious");
    }

    void opensFromTheMenuAndKeepsItsTraceWhenAnotherIsRefused()
    {
        WindowDriver driver;
        QTest::keyClick(&driver.window, Qt::Key_O, Qt::ControlModifier);
        auto* name = driver.find<QFileDialog>()->findChild<QLineEdit*>("fileNameEdit");
        name->setText(toQString(fixture()));
        QTest::keyClick(name, Qt::Key_Return);
        QVERIFY(driver.awaitTrace());
        QCOMPARE(driver.trace().commands.size(), 120U);

        QVERIFY(driver.open(driver.folder.write("notes.txt", std::string(999, 'x'))));
        VERIFY_HAS(driver.notice(), "notes.txt is not a trace");
        QCOMPARE(driver.trace().source->name(), fixture());
    }

    void zoomsAboutThePointerPansAndFits()
    {
        WindowDriver driver;
        QVERIFY(driver.open(fixture()));
        TimelineView* view = driver.view();
        const TimeScale& scale = view->scale();
        driver.key(Qt::Key_0);
        const double fitted = scale.nsPerPixel();
        const QPoint point = view->plotRect().topLeft() + QPoint(300, 60);
        const int64_t pointedNs = scale.nsAt(300);
        driver.wheel(point, 70);
        QCOMPARE(scale.nsPerPixel(), TimeScale::kMinNsPerPixel);
        QVERIFY(std::abs(scale.nsAt(300) - pointedNs) <= 1);

        driver.wheel(point, -30);
        const int64_t grabbedNs = scale.nsAt(300);
        drag(view->viewport(), point, point + QPoint(120, 0), Qt::ShiftModifier);
        QVERIFY(std::abs(scale.nsAt(420) - grabbedNs) <= 1);
        QCOMPARE(driver.session().selection(), std::nullopt);

        QTest::keyClick(view, Qt::Key_F);
        QCOMPARE(scale.nsPerPixel(), fitted);
        QTest::keyClick(view, Qt::Key_W);
        QVERIFY(scale.nsPerPixel() < fitted);
    }

    void drawsStagesGapsAndTheArrow()
    {
        WindowDriver driver;
        QVERIFY(driver.open(fixture()));
        TimelineView* view = driver.view();
        driver.key(Qt::Key_1);
        const Item write{Item::Command, 50};
        const Timeline& timeline = driver.timeline();
        while (view->scene().rectOf(timeline.placesOf(write).back()).width() < 30)
            driver.wheel(driver.centreOf(write), 1);
        QTest::mouseDClick(view->viewport(), Qt::LeftButton, {}, driver.centreOf(write));
        QCOMPARE(driver.session().selection(), write);
        const QImage selected = view->viewport()->grab().toImage();
        view->setFocus();
        driver.key(Qt::Key_Escape);
        driver.wheel(view->plotRect().bottomLeft(), 0);
        const QImage plain = view->viewport()->grab().toImage();

        const Command& command = timeline.trace().commands[write.index];
        const std::vector<Place> places = timeline.placesOf(write);
        const auto expectStage = [&](const Place& place, Look look, int64_t ns) {
            const double wanted = static_cast<double>(ns) / view->scale().nsPerPixel();
            QVERIFY2(std::abs(pixelsOf(plain, view->scene().rectOf(place), look) - wanted) <= 2.5, labelOf(look));
        };
        expectStage(places[0], Look::QueuedToSubmit, command.ns[Submit] - command.ns[Queued]);
        expectStage(places[0], Look::SubmitToStart, command.ns[Start] - command.ns[Submit]);
        expectStage(places[1], Look::Transfer, command.runNs());
        const Place gapBefore{timeline.laneOf(LaneKind::Gaps, 0).value(), 0, command.ns[Queued], command.ns[Start]};
        expectStage(gapBefore, lookOf(Cause::NotSubmitted), command.ns[Submit] - command.ns[Queued]);
        expectStage(gapBefore, lookOf(Cause::LaunchLatency), command.ns[Start] - command.ns[Submit]);

        // Nothing but the arrow can differ on the line above the queue's lanes, where the device's heading is.
        const QRect call = view->scene().rectOf(timeline.placesOf({Item::Call, command.call})[0]);
        const QRect between(0, call.bottom() + 25, plain.width(), 1);
        QVERIFY(selected.copy(between) != plain.copy(between));
    }

    void namesFromATraceAreNeverMarkup()
    {
        WindowDriver driver;
        const std::string path = driver.folder.write("t.gapline", readFile(fixture()));
        alterFile(path, "UPDATE names SET text = '<b>bold</b>' WHERE text = 'set-up'");
        QVERIFY(driver.open(path));
        driver.key(Qt::Key_0);
        const QPoint point = driver.centreOf({Item::Phase, 0});
        QTest::mouseMove(driver.window.windowHandle(), driver.view()->viewport()->mapTo(&driver.window, point));
        QVERIFY(soon([] { return QToolTip::text().contains("&lt;b&gt;bold"); }));
        QTest::mouseClick(driver.view()->viewport(), Qt::LeftButton, {}, point);
        const auto* title = driver.find<QLabel>("detailsTitle");
        QVERIFY(soon([&] { return title->text().startsWith("<b>bold</b>, "); }));
        QCOMPARE(title->textFormat(), Qt::PlainText);
    }

    void closingDuringARunAsksFirstAndKeepsTheTrace()
    {
        WindowDriver driver;
        driver.launch(built("scenarios"), "forever");
        QVERIFY(soon([&] { return driver.output() == "ready\n"; }));
        QVERIFY(!driver.window.close());
        for (QAbstractButton* button : driver.find<QMessageBox>()->buttons()) {
            if (button->text().contains("Stop"))
                QTest::mouseClick(button, Qt::LeftButton);
        }
        QVERIFY(soon([&] { return driver.window.isHidden(); }));
        QVERIFY(loadTrace(driver.folder / "scenarios.1.gapline").isComplete);
    }

    void screenshotNeedsNoDisplayAndOverwritesNothing()
    {
        const Scratch folder;
        const auto run = [&](const Words& arguments) {
            return Child(Words{"env", "-u", "DISPLAY", "-u", "WAYLAND_DISPLAY", "-u", "QT_QPA_PLATFORM",
                               built("../bin/gapline-gui")} +
                             arguments,
                         folder.path())
                .finish();
        };
        QCOMPARE(run({fixture(), "--screenshot", "a.png"}).status, 0);
        const QImage image(toQString(folder / "a.png"));
        QCOMPARE(image.size(), QSize(1600, 1000));
        int waitPixels = 0;
        for (int y = 0; y < image.height(); ++y)
            waitPixels += pixelsOf(image, QRect(0, y, image.width(), 1), Look::Wait);
        QVERIFY(waitPixels > 0);
        VERIFY_HAS(toQString(run({fixture(), "--screenshot", "a.png"}).err), "already exists");
        QCOMPARE(run({"missing.gapline", "--screenshot", "b.png"}).status, 1);
        QCOMPARE(run({"--nonsense"}).status, 2);
        VERIFY_HAS(toQString(run({fixture()}).err), "there is no display");
        QCOMPARE(folder.listing(), "a.png");
    }
};

QTEST_MAIN(WindowTest)
#include "window_test.moc"
#include <QRegularExpression>
