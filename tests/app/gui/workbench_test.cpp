// The workbench, worked by key and mouse events on saved traces. Every item model is under QAbstractItemModelTester.

#include "model/base/text.h"
#include "tests/app/gui/window_driver.h"
#include "tests/support/ssh_server.h"
#include "views/charts/chart_view.h"
#include "views/timeline/run_strip.h"

#include <QApplication>
#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QDockWidget>
#include <QFileDialog>
#include <QHeaderView>
#include <QInputDialog>
#include <QLineEdit>
#include <QListWidget>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QScrollBar>
#include <QSpinBox>
#include <QTableView>
#include <QTest>
#include <QToolButton>
#include <QToolTip>

using namespace gapline;
using namespace gapline::test;

class WorkbenchTest : public QObject {
    Q_OBJECT

    static std::string fixture() { return source("fixtures/format-1-nvidia.gapline"); }
    static std::string example(const std::string& name)
    {
        return built("../share/gapline/examples/" + name + ".gapline");
    }

    static QString cell(const QTableView* table, int row, int column)
    {
        return table->model()->index(row, column).data().toString();
    }

    static void clickRow(QTableView* table, int row)
    {
        QTest::mouseClick(table->viewport(), Qt::LeftButton, {},
                          table->visualRect(table->model()->index(row, 0)).center());
        settle();
    }

    /// Answers the file dialog that an action opens.
    static void answer(WindowDriver& driver, const char* action, const std::string& path)
    {
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        driver.find<QAction>(action)->trigger();
        auto* name = driver.find<QFileDialog>()->findChild<QLineEdit*>("fileNameEdit");
        name->setText(toQString(path));
        QTest::keyClick(name, Qt::Key_Return);
        settle();
    }

    Settings m_settings;

private slots:
    void eachCaseIsOneClickFromItsTrace_data()
    {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("title");
        QTest::addColumn<QString>("code");
        QTest::newRow("flush") << "missing_flush"
                               << "No flush after the write"
                               << "enqueueWriteBuffer";
        QTest::newRow("finish") << "sync_after_each"
                                << "clFinish after each kernel"
                                << "queue.finish";
        QTest::newRow("leak") << "leak"
                              << "400 buffers never released"
                              << "cl::Buffer buffer";
        QTest::newRow("create") << "create_kernel"
                                << "A kernel is created again"
                                << "cl::Kernel kernel";
        QTest::newRow("zeroing") << "zeroing"
                                 << "times slower after wipe"
                                 << "enqueueNDRangeKernel(scatter";
    }

    void eachCaseIsOneClickFromItsTrace()
    {
        QFETCH(QString, name);
        QFETCH(QString, title);
        QFETCH(QString, code);
        WindowDriver driver;
        QVERIFY(driver.open(example(name.toStdString())));
        driver.key(Qt::Key_0);
        const double fitted = driver.view()->scale().nsPerPixel();
        QVERIFY(driver.clickFinding(title));
        QVERIFY(driver.view()->scale().nsPerPixel() < fitted);
        VERIFY_HAS(driver.tab("source")->findChild<QPlainTextEdit*>("code")->textCursor().block().text(), code);
        QVERIFY(!driver.find<QLabel>("sourceNotice")->isVisible());

        const std::vector<Item> occurrences = driver.session().events()->items;
        QCOMPARE(driver.session().selection(), occurrences[0]);
        driver.key(Qt::Key_N);
        QCOMPARE(driver.session().selection(), occurrences[1]);
        auto* previous = driver.card(title)->findChild<QToolButton*>("previous");
        QTest::mouseClick(previous, Qt::LeftButton);
        QTest::mouseClick(previous, Qt::LeftButton);
        QCOMPARE(driver.session().selection(), occurrences.back());
    }

    void aClickOnAGapExplainsItAndLightsUpTheCalls()
    {
        WindowDriver driver;
        QVERIFY(driver.open(source("fixtures/import/radeon-1.txt")));
        const Item call{Item::Call, driver.trace().commands[5].call};
        const QRect around = driver.view()->scene().rectOf(driver.timeline().placesOf(call)[0]).adjusted(-3, -3, 3, 3);
        const QImage plain = driver.view()->viewport()->grab(around).toImage();
        driver.click(driver.centreOf({Item::Gap, 0, 0}));
        VERIFY_HAS(driver.details(),
                   "the driver had not submitted the write; it did so 23.0 µs after clEnqueueReadBuffer began");
        QVERIFY(driver.view()->viewport()->grab(around).toImage() != plain);
        driver.click(driver.centreOf({Item::Command, 0}));
        VERIFY_HAS(driver.details(), "queued 8.31 ms (8,310,624 ns)");
        VERIFY_HAS(driver.details(), "Result unknown");
    }

    void keysWalkNeighboursArrowsAndHistory()
    {
        WindowDriver driver;
        QVERIFY(driver.open(source("fixtures/import/whole.atp")));
        const auto selected = [&] { return driver.nameOf(driver.session().selection().value()).section(' ', 0, 0); };
        driver.click(driver.centreOf({Item::Command, 0}));
        for (const auto& [key, name] : {std::pair(Qt::Key_Period, "sharpen"),
                                        {Qt::Key_Comma, "WRITE_BUFFER"},
                                        {Qt::Key_BracketRight, "sharpen"},
                                        {Qt::Key_BracketLeft, "clEnqueueNDRangeKernel"},
                                        {Qt::Key_BracketLeft, "WRITE_BUFFER"}}) {
            driver.key(key);
            QCOMPARE(selected(), name);
        }
        driver.key(Qt::Key_Left, Qt::AltModifier);
        QCOMPARE(selected(), "clEnqueueNDRangeKernel");
        driver.key(Qt::Key_Right, Qt::AltModifier);
        QCOMPARE(selected(), "WRITE_BUFFER");

        driver.key(Qt::Key_0);
        const TimeScale whole = driver.view()->scale();
        driver.key(Qt::Key_F);
        const TimeScale fitted = driver.view()->scale();
        QVERIFY(fitted.nsPerPixel() < whole.nsPerPixel());
        driver.key(Qt::Key_D);
        QVERIFY(driver.view()->scale().nsAt(0) > fitted.nsAt(0));
        driver.key(Qt::Key_A);
        driver.key(Qt::Key_S);
        QVERIFY(driver.view()->scale().nsPerPixel() > fitted.nsPerPixel());
        driver.key(Qt::Key_0);
        QCOMPARE(driver.view()->scale().nsPerPixel(), whole.nsPerPixel());

        driver.key(Qt::Key_Up);
        driver.key(Qt::Key_Up);
        QCOMPARE(driver.session().selection()->kind, Item::Gap);
        driver.key(Qt::Key_Question);
        QVERIFY(driver.find<QDialog>("keysDialog")->findChildren<QLabel*>().size() > 80);
    }

    void fitTakesTurnsBetweenTheDevicesWorkAndTheWholeRun()
    {
        WindowDriver driver;
        QVERIFY(driver.open(fixture()));
        driver.key(Qt::Key_0);
        const TimeScale whole = driver.view()->scale();
        driver.key(Qt::Key_F);
        QVERIFY(driver.view()->scale().nsPerPixel() < whole.nsPerPixel() / 3);
        driver.key(Qt::Key_F);
        QVERIFY(driver.view()->scale() == whole);
    }

    void lanesCollapsePinAndHide()
    {
        WindowDriver driver;
        QVERIFY(driver.open(fixture()));
        const LaneLayout& layout = driver.view()->laneLayout();
        const size_t all = layout.entries().size();
        const size_t running = driver.timeline().placesOf({Item::Command, 0}).back().lane;
        driver.click(driver.view()->plotRect().topLeft() + QPoint(-40, 8));
        QCOMPARE(layout.entries().size(), all - 3);
        driver.key(Qt::Key_C);
        QCOMPARE(layout.entries().size(), all);

        driver.key(Qt::Key_1);
        driver.click(driver.centreOf({Item::Command, 50}));
        driver.key(Qt::Key_P);
        QVERIFY(layout.entryOf(running)->band.isPinned && layout.entryOf(running) < layout.entryOf(0));
        driver.key(Qt::Key_H);
        QCOMPARE(layout.entryOf(running), nullptr);
        driver.key(Qt::Key_H, Qt::ShiftModifier);
        QCOMPARE(layout.entries().size(), all);
    }

    void theOverviewAndTheTouchpadMoveTheView()
    {
        WindowDriver driver;
        QVERIFY(driver.open(fixture()));
        const TimeScale& scale = driver.view()->scale();
        const auto middle = [&] { return ratioOfRun(driver.trace(), scale.nsAt(scale.width() / 2.0)); };
        driver.key(Qt::Key_0);
        auto* strip = driver.find<RunStrip>();
        const auto at = [&](double share) {
            return QPoint(driver.view()->plotRect().left() + qRound(share * scale.width()), strip->height() - 8);
        };
        drag(strip, at(0.2), at(0.3));
        QVERIFY(std::abs(middle() - 0.25) < 0.01);
        QTest::mouseClick(strip, Qt::LeftButton, {}, at(0.7));
        QVERIFY(std::abs(middle() - 0.7) < 0.01);

        const TimeScale before = scale;
        const QPoint point = driver.view()->plotRect().center();
        QWheelEvent swipe(point, point, {-50, 0}, {-100, 0}, Qt::NoButton, Qt::NoModifier, Qt::ScrollUpdate, false);
        QCoreApplication::sendEvent(driver.view()->viewport(), &swipe);
        QVERIFY(std::abs(scale.nsAt(0) - before.nsAt(50)) <= 1);
        QNativeGestureEvent pinch(Qt::ZoomNativeGesture, QPointingDevice::primaryPointingDevice(), 2, point, point,
                                  point, 0.5, {});
        QCoreApplication::sendEvent(driver.view()->viewport(), &pinch);
        QVERIFY(scale.nsPerPixel() < before.nsPerPixel());
    }

    void searchCountsAndSteps()
    {
        WindowDriver driver;
        QVERIFY(driver.open(fixture()));
        driver.key(Qt::Key_Slash);
        QTest::keyClicks(QApplication::focusWidget(), "DIFFUSE");
        driver.key(Qt::Key_Return);
        QCOMPARE(driver.session().selection(), (Item{Item::Command, 1}));
        driver.key(Qt::Key_Return);
        QCOMPARE(driver.find<QWidget>("toolbar")->findChild<QLabel*>("position")->text(), "2 of 72: DIFFUSE");
        driver.key(Qt::Key_Escape);
        driver.key(Qt::Key_N);
        QCOMPARE(driver.session().selection(), (Item{Item::Command, 3}));
    }

    void aDraggedRangeSnapsAndTheTablesAndChartsDescribeIt()
    {
        WindowDriver driver;
        QVERIFY(driver.open(source("fixtures/import/radeon-1.txt")));
        const auto rectOf = [&](Index command) {
            return driver.view()->scene().rectOf(driver.timeline().placesOf({Item::Command, command}).back());
        };
        QCOMPARE(driver.table("transfers")->model()->rowCount(), 2);
        drag(driver.view()->viewport(), rectOf(5).topLeft() + QPoint(9, 5), rectOf(5).topRight() + QPoint(-2, 5));
        QCOMPARE(driver.session().range()->endNs, driver.trace().commands[5].ns[End]);
        drag(driver.view()->viewport(), rectOf(0).topLeft() + QPoint(-3, 5), rectOf(0).center());
        QCOMPARE(driver.session().range()->startNs, driver.trace().commands[0].ns[Start]);
        QCOMPARE(cell(driver.table("transfers"), 0, 2), "408 µs");
        QCOMPARE(driver.table("kernels")->model()->rowCount(), 0);
        QCOMPARE(driver.table("idle")->model()->rowCount(), 0);
        QVERIFY(driver.tab("hostCharts")->findChild<ChartView*>()->data().marks.empty());
        QVERIFY(driver.find<QLabel>("verdict")->text().contains("Bound by the transfers"));
        QVERIFY(!driver.clickFinding("No flush"));
        driver.view()->setFocus();
        driver.key(Qt::Key_Escape);
        QVERIFY(driver.find<QLabel>("verdict")->text().startsWith("Bound by the host"));
        QCOMPARE(cell(driver.table("idle"), 0, 0), "queued");
    }

    void tablesSortFilterCopyAndLeadToTheirEvents()
    {
        WindowDriver driver;
        QVERIFY(driver.open(fixture()));
        QTableView* calls = driver.table("calls");
        QHeaderView* header = calls->horizontalHeader();
        for (int i = 0; i < 2; ++i)
            QTest::mouseClick(header->viewport(), Qt::LeftButton, {}, {header->sectionViewportPosition(1) + 15, 8});
        settle();
        QCOMPARE(cell(calls, 0, 0) + cell(calls, 0, 1), "clSetKernelArg144");
        QTest::keyClicks(driver.tab("calls")->findChild<QLineEdit*>("filter"), "readb");
        settle();
        QCOMPARE(calls->model()->rowCount(), 1);
        clickRow(calls, 0);
        QCOMPARE(driver.session().events()->count, 24);
        QTest::mouseClick(driver.tab("calls")->findChild<QToolButton*>("copy"), Qt::LeftButton);
        settle();
        VERIFY_HAS(
            QApplication::clipboard()->text(),
            "Errors\nclEnqueueReadBuffer\t24\t" +
                toQString(queryFile(
                    fixture(), "SELECT sum(end_ns - start_ns) FROM api_calls WHERE name = 'clEnqueueReadBuffer'")));

        QTest::keyClick(driver.tab("kernels")->findChild<QCheckBox*>(), Qt::Key_Space);
        QCOMPARE(cell(driver.table("kernels"), 0, 1), "1024 × 1024");
        QCOMPARE(cell(driver.table("transfers"), 0, 6), "96.0 MiB");
        QCOMPARE(driver.table("commands")->model()->rowCount(), 120);
        clickRow(driver.table("commands"), 2);
        QCOMPARE(driver.session().selection(), (Item{Item::Command, 2}));

        QVERIFY(driver.open(example("leak")));
        QTableView* objects = driver.table("objects");
        QCOMPARE(cell(objects, 0, 5), "400");
        VERIFY_HAS(cell(objects, 1, 1), "clRetainMemObject at leak.cpp:");
    }

    void aClickInEachChartGoesToItsEvents()
    {
        WindowDriver driver;
        QVERIFY(driver.open(fixture()));
        for (const char* page : {"kernelCharts", "hostCharts", "memoryCharts"}) {
            auto* chart = driver.tab(page)->findChild<ChartView*>();
            auto* kind = driver.tab(page)->findChild<QComboBox*>("chartKind");
            for (int i = 0; i < kind->count(); ++i) {
                driver.session().clearEvents();
                QTest::mouseMove(driver.window.windowHandle(),
                                 chart->viewport()->mapTo(&driver.window, chart->positionOf(0)));
                QVERIFY(soon([&] { return !QToolTip::text().isEmpty(); }));
                QVERIFY(!chart->chart()->axes(Qt::Vertical)[0]->titleText().isEmpty());
                QTest::mouseClick(chart->viewport(), Qt::LeftButton, {}, chart->positionOf(0));
                settle();
                QVERIFY2(driver.session().events() && driver.session().selection(), qPrintable(kind->currentText()));
                if (kind->currentText().startsWith("Commands by"))
                    QCOMPARE(driver.session().events()->count, qRound(chart->data().marks[0].y));
                QTest::keyClick(kind, Qt::Key_Down);
                settle();
            }
        }
        auto* chart = driver.find<QWidget>("memoryCharts")->findChild<ChartView*>();
        driver.choose("chartKind", "Rate against size");
        driver.session().clearEvents();
        QTest::keyClick(chart, Qt::Key_Right);
        QTest::keyClick(chart, Qt::Key_Return);
        settle();
        QCOMPARE(driver.session().events()->count, 24);
    }

    void sourceShowsTheKernelAndAFailedBuildsLog()
    {
        WindowDriver driver;
        QVERIFY(driver.open(fixture()));
        driver.session().select(Item{Item::Command, 1});
        auto* frames = driver.tab("source")->findChild<QListWidget*>("frames");
        VERIFY_HAS(frames->currentItem()->text(), "diffusion.cpp:");
        QTest::keyClick(frames, Qt::Key_Home);
        settle();
        const QTextBlock line = driver.find<QPlainTextEdit>("code")->textCursor().block();
        VERIFY_HAS(line.text(), "kernel void diffuse");
        QVERIFY(line.layout()->formats().size() > 3);

        const std::string path = driver.folder.write("t.gapline", readFile(fixture()));
        alterFile(path, "INSERT INTO texts VALUES (98, '-DN=1'), (99, '1:2: error: oops'); UPDATE builds SET "
                        "options_id = 98, log_id = 99");
        QVERIFY(driver.open(path));
        driver.session().select(Item{Item::Call, driver.trace().builds[0].call});
        settle();
        QTest::keyClick(frames, Qt::Key_Down);
        QCOMPARE(driver.find<QLabel>("caption")->text(), "Options: -DN=1");
        VERIFY_HAS(driver.find<QPlainTextEdit>("buildLog")->toPlainText(), "error: oops");
    }

    void sqlOnlyReadsJumpsAndCanBeCancelled()
    {
        WindowDriver driver;
        const std::string path = driver.folder.write("t.gapline", readFile(fixture()));
        QVERIFY(driver.open(path));
        QTableView* result = driver.table("console");
        const auto start = [&](const QString& sql) {
            driver.find<QPlainTextEdit>("sql")->setPlainText(sql);
            QTest::mouseClick(driver.find<QPushButton>("runSql"), Qt::LeftButton);
        };
        const auto remark = [&] { return driver.tab("console")->findChild<QLabel*>("remark")->text(); };
        for (const SqlExample& example : sqlExamples()) {
            start(example.sql);
            VERIFY_HAS(remark(), " row");
        }
        start("SELECT name, start_ns, end_ns FROM device_commands WHERE id = 7");
        settle();
        clickRow(result, 0);
        QVERIFY(driver.view()->scene().rectOf(driver.timeline().placesOf({Item::Command, 6}).back()).width() >
                driver.view()->plotRect().width() / 2);
        for (const char* sql : {"DELETE FROM calls", "ATTACH 'other' AS o", "PRAGMA user_version = 9",
                                "VACUUM INTO 'copy'", "SELECT 1; DROP TABLE calls", "SELEC"}) {
            start(sql);
            VERIFY_HAS(remark(), QRegularExpression("only reads|syntax error"));
        }
        QCOMPARE(driver.folder.listing(), "t.gapline");
        QVERIFY(readFile(path) == readFile(fixture()));

        for (const bool isByStatusBar : {false, true}) {
            start("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n");
            auto* button = driver.find<QAbstractButton>(isByStatusBar ? "cancel" : "cancelSql");
            QVERIFY(soon([&] { return button->isVisible(); }));
            QTest::mouseClick(button, Qt::LeftButton);
            QVERIFY(!driver.find<QAbstractButton>("cancel")->isVisible());
            QCOMPARE(remark(), "The query was cancelled.");
        }
    }

    void notesTravelWithTheTraceUnlessItIsReadOnly()
    {
        WindowDriver driver;
        QVERIFY(driver.open(driver.folder.write("t.gapline", readFile(fixture()))));
        driver.session().select(Item{Item::Command, 9});
        driver.key(Qt::Key_M);
        driver.key(Qt::Key_B);
        auto* text = driver.find<QInputDialog>()->findChild<QLineEdit*>();
        QTest::keyClicks(text, "<i>why</i> so slow?");
        QTest::keyClick(text, Qt::Key_Return);
        QVERIFY(soon([&] { return driver.session().notes().size() == 1; }));

        const std::string copy = driver.folder.write("copy.gapline", readFile(driver.folder / "t.gapline"));
        std::filesystem::permissions(copy, std::filesystem::perms::owner_read);
        QVERIFY(driver.open(copy));
        QCOMPARE(cell(driver.table("notes"), 0, 0), "<i>why</i> so slow?");
        QCOMPARE(driver.session().notes()[0].range.lengthNs(), driver.trace().commands[9].runNs());
        driver.key(Qt::Key_B);
        VERIFY_HAS(driver.notice(), "read-only");

        QVERIFY(driver.open(driver.folder / "t.gapline"));
        clickRow(driver.table("notes"), 0);
        QTest::mouseClick(driver.find<QPushButton>("removeNote"), Qt::LeftButton);
        QVERIFY(soon([&] { return driver.session().notes().empty(); }));
        QCOMPARE(driver.folder.listing(), "copy.gapline t.gapline");
    }

    void savesTheViewTheReportAndAnImport()
    {
        WindowDriver driver;
        QVERIFY(driver.open(source("fixtures/import/radeon-1.txt")));
        answer(driver, "saveView", driver.folder / "view");
        QCOMPARE(QImage(toQString(driver.folder / "view.png")).width(), driver.view()->width());
        answer(driver, "saveReport", driver.folder / "report");
        VERIFY_HAS(toQString(readFile(driver.folder / "report.md")), "| WRITE\\_BUFFER | 2 | 1.11 ms |");
        answer(driver, "saveTrace", driver.folder / "kept");
        QVERIFY(driver.awaitTrace());
        QCOMPARE(driver.trace().source->name(), driver.folder / "kept.gapline");
        QCOMPARE(driver.trace().commands[0].ns[Submit] - driver.trace().commands[0].ns[Queued], 8'310'624);
    }

    void droppedFilesOpenAsOneTimeline()
    {
        WindowDriver driver;
        QMimeData files;
        files.setUrls({QUrl::fromLocalFile(toQString(fixture())), QUrl::fromLocalFile(toQString(example("leak")))});
        QDragEnterEvent enter({9, 9}, Qt::CopyAction, &files, Qt::LeftButton, {});
        QDropEvent drop({9, 9}, Qt::CopyAction, &files, Qt::LeftButton, {});
        QCoreApplication::sendEvent(&driver.window, &enter);
        QCoreApplication::sendEvent(&driver.window, &drop);
        QVERIFY(driver.awaitTrace());
        QCOMPARE(driver.trace().processes.size(), 2U);
    }

    void layoutThemeAndRecentTracesAreRemembered()
    {
        {
            WindowDriver driver;
            QVERIFY(driver.open(fixture()));
            QVERIFY(driver.window.minimumSizeHint().width() < 1366 && driver.window.minimumSizeHint().height() < 700);
            QVERIFY(driver.window.height() != 560);
            driver.window.resize(880, 560);
            driver.find<QDockWidget>("Findings")->close();
            driver.find<QAction>("dark")->trigger();
            driver.window.close();
        }
        WindowDriver driver(WindowDriver::KeepsSettings);
        // Newer versions of Qt cut a restored width to that of the offscreen display.
        QCOMPARE(driver.window.height(), 560);
        driver.clickEntry("recent", 0);
        QVERIFY(driver.awaitTrace());
        QCOMPARE(driver.trace().source->name(), fixture());
        QVERIFY(driver.find<QDockWidget>("Findings")->isHidden());
        QVERIFY(driver.view()
                    ->viewport()
                    ->grab()
                    .toImage()
                    .pixelColor(driver.view()->plotRect().topRight() - QPoint(0, 20))
                    .lightness() < 80);
    }

    void anExampleThatTheDriverCannotShowOpensASavedTrace()
    {
        // This driver submits at once. A real one can look lazy while its thread waits for a core.
        const ScopedVariable fakeDriver("OCL_ICD_VENDORS", built("fake-vendors") + '/');
        WindowDriver driver;
        driver.clickEntry("examples", 0);
        QVERIFY(driver.awaitTrace());
        VERIFY_HAS(driver.notice(), "does not show this fault, so this is a saved trace");
        QCOMPARE(driver.timeline().profile().findings.at(0).rule, "missing-flush");
    }

    void runsAgainAndComparesWithTheRunBefore()
    {
        WindowDriver driver;
        driver.launch(built("scenarios"), "own_stamps");
        QVERIFY(driver.awaitTrace());
        driver.key(Qt::Key_F5);
        QVERIFY(driver.awaitTrace());
        QCOMPARE(driver.folder.listing(), "scenarios.1.gapline scenarios.2.gapline");
        driver.key(Qt::Key_D, Qt::ControlModifier);
        QVERIFY(driver.awaitTrace());
        QVERIFY(driver.session().before()->trace().source->name().ends_with("/scenarios.1.gapline"));
        QCOMPARE(driver.session().comparison()->work.beforeCount, 52);
        clickRow(driver.table("comparedTable"), 0);
        QVERIFY(driver.session().events());
    }

    void theDialogSetsTheCostAndPauseWorks()
    {
        WindowDriver driver;
        QTest::keyClick(driver.dialog()->findChild<QComboBox*>("timing"), Qt::Key_End);
        QTest::keyClick(driver.dialog()->findChild<QCheckBox*>("paused"), Qt::Key_Space);
        driver.launch(built("scenarios"), "forever");
        QVERIFY(soon([&] { return driver.output() == "ready\n" && driver.session().timeline(); }));
        QVERIFY(driver.trace().calls.empty());
        driver.press("pause");
        QVERIFY(soon([&] { return driver.trace().commands.size() > 3; }));
        driver.press("stop");
        QVERIFY(driver.awaitTrace());
        QCOMPARE(driver.trace().commands[3].state, CommandState::Untimed);
        QCOMPARE(driver.trace().pauses.size(), 1U);
    }

    void aDurationShowsAFinishedSliceAndPauseTakesAnother()
    {
        WindowDriver driver;
        driver.dialog()->findChild<QDoubleSpinBox*>("duration")->setValue(0.3);
        driver.launch(built("scenarios"), "forever");
        const auto finishedPath = [&] {
            const bool isFinished = driver.session().timeline() && driver.trace().isComplete;
            return isFinished ? driver.trace().source->name() : "";
        };
        QVERIFY(soon([&] { return !finishedPath().empty() && driver.output() == "ready\n"; }));
        const std::string first = finishedPath();
        QVERIFY(!driver.trace().exitStatus);
        driver.press("pause");
        QVERIFY(soon([&] { return !finishedPath().empty() && finishedPath() != first; }));
        QVERIFY(!driver.trace().exitStatus);
    }

    void launchesOverSshAndStopWorks()
    {
        const SshServer server;
        const ScopedVariable path("PATH", server.searchPath());
        WindowDriver driver;
        driver.type("host", SshServer::kHost);
        driver.launch(built("scenarios"), "forever");
        QVERIFY(soon([&] { return driver.output() == "ready\n"; }));
        driver.press("stop");
        QVERIFY(driver.awaitTrace());
        QVERIFY(driver.trace().isComplete && !driver.trace().calls.empty());
        QCOMPARE(driver.folder.listing(), "scenarios.1.gapline");

        driver.type("host", SshServer::kUnknownHost);
        driver.pressLaunch();
        QVERIFY(driver.awaitTrace());
        VERIFY_HAS(driver.notice(), "host key");
    }

    void aCorruptTraceGetsAMessageOrOpensAndEveryPanelSurvivesIt()
    {
        WindowDriver driver;
        const std::string whole = readFile(fixture());
        QVERIFY(driver.open(driver.folder.write("cut.gapline", whole.substr(0, whole.size() / 2))));
        VERIFY_HAS(driver.notice(), "cut.gapline is damaged");
        for (const char* damage :
             {"UPDATE commands SET bytes = 9e18, call_id = 1", "UPDATE calls SET duration_ns = 1e15, object_id = 5",
              "DELETE FROM calls", "UPDATE objects SET parent_id = id, bytes = 9e18",
              "UPDATE names SET text = '<h1>' || printf('%.50000c', 'x')",
              "INSERT INTO notes VALUES (1, -9e18, 9e18, NULL)",
              "DELETE FROM commands; DELETE FROM calls; DELETE FROM phases; DELETE FROM tracer_spans"}) {
            alterFile(driver.folder.write("t.gapline", whole), damage);
            QVERIFY(driver.open(driver.folder / "t.gapline"));
            QCOMPARE(driver.trace().source->name(), driver.folder / "t.gapline");
            driver.view()->setFocus();
            for (int i = 0; i < 22; ++i) {
                for (const Qt::Key key :
                     {Qt::Key_G, Qt::Key_Greater, Qt::Key_Down, Qt::Key_BracketRight, Qt::Key_F, Qt::Key_K, Qt::Key_2})
                    QTest::keyClick(driver.view(), key);
                driver.key(Qt::Key_PageDown, Qt::ControlModifier);
                QVERIFY(!driver.window.grab().isNull());
            }
        }
    }
};

QTEST_MAIN(WorkbenchTest)
#include "workbench_test.moc"
#include <QRegularExpression>
