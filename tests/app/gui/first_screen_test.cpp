// What the window shows first, and the ways on from there, worked by key and mouse events.

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/profile/verdict_text.h"
#include "model/timeline/focus.h"
#include "model/timeline/mix_caption.h"
#include "tests/app/gui/window_driver.h"
#include "views/panels/code_sample_view.h"
#include "views/panels/flame_view.h"
#include "views/panels/table_view.h"
#include "views/panels/timed_pane.h"
#include "views/style/bar_list.h"
#include "views/style/page_tabs.h"
#include "views/style/stage_bar.h"
#include "views/timeline/marker_strip.h"
#include "views/timeline/rounds_view.h"
#include "views/timeline/run_strip.h"

#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QInputDialog>
#include <QLineEdit>
#include <QMenuBar>
#include <QPlainTextEdit>
#include <QSettings>
#include <QTabBar>
#include <QTableView>
#include <QTest>
#include <QToolBar>
#include <QToolButton>

using namespace gapline;
using namespace gapline::test;

class FirstScreenTest : public QObject {
    Q_OBJECT

    static std::string fixture() { return source("fixtures/format-1-nvidia.gapline"); }
    static std::string waits() { return built("../share/gapline/examples/sync_after_each.gapline"); }

    static bool shows(WindowDriver& driver, const TimeRange& range)
    {
        const TimeScale& scale = driver.view()->scale();
        return std::abs(scale.xOf(range.startNs)) < scale.width() / 50.0 &&
               std::abs(scale.xOf(range.endNs) - scale.width()) < scale.width() / 50.0;
    }

    /// Of the pixels in a lane's first row and in a range, the share that have one of these colours.
    static double shareOf(WindowDriver& driver, LaneKind kind, const TimeRange& range, const QList<QColor>& colours)
    {
        const QRect rect = driver.view()->scene().rectOf(
            Place{driver.timeline().laneOf(kind, 0).value(), 0, range.startNs, range.endNs});
        const QImage image = driver.view()->viewport()->grab(rect).toImage();
        int64_t count = 0;
        for (int y = 0; y < image.height(); ++y) {
            for (int x = 0; x < image.width(); ++x)
                count += colours.contains(image.pixelColor(x, y));
        }
        return ratio(count, int64_t{image.width()} * image.height());
    }

    static void press(QWidget* holder, const char* button)
    {
        QTest::mouseClick(holder->findChild<QToolButton*>(button), Qt::LeftButton);
        settle();
    }

    Settings m_settings;

private slots:
    void opensOnAFewRoundsWithTheRunAndARoundOneClickAway()
    {
        WindowDriver driver;
        QVERIFY(driver.open(waits()));
        const Part& loop = *mainLoopOf(driver.timeline().profile());
        const TimeRange rounds = firstViewOf(driver.timeline().profile());
        QVERIFY(shows(driver, rounds) && std::abs(ratio(rounds.lengthNs(), loop.spread.medianNs) - 3) < 0.1);
        const Profile& profile = driver.timeline().profile();
        QVERIFY(summariseVerdict(profile, profile).starts_with(driver.find<QLabel>("verdict")->text().toStdString()));
        QVERIFY(driver.card("clFinish")->isOpen() && !driver.session().selection());
        driver.window.resize(1500, 900);
        settle();
        QVERIFY(shows(driver, rounds));
        QVERIFY(ratio(driver.view()->laneLayout().height(), driver.view()->plotRect().height()) > 0.6);

        driver.press("round");
        QVERIFY(shows(driver, loop.typicalRound) && !driver.find<QAction>("mainPart")->isChecked());
        driver.press("all");
        QVERIFY(shows(driver, {driver.trace().startNs, driver.trace().endNs}));
        driver.key(Qt::Key_2);
        QVERIFY(shows(driver, loop.typicalRound));
        driver.key(Qt::Key_1);
        QVERIFY(shows(driver, loop.range));

        const Part& startUp = driver.timeline().profile().parts[0];
        QTest::mouseClick(driver.find<RunStrip>(), Qt::LeftButton, {},
                          driver.find<RunStrip>()->rectOf(startUp).center());
        QVERIFY(shows(driver, startUp.range));
    }

    void zoomedOutALaneShowsItsTrueShares()
    {
        WindowDriver driver;
        driver.find<QAction>("light")->trigger();
        driver.window.resize(1366, 1000);
        QVERIFY(driver.open(waits()));
        const Profile& profile = driver.timeline().profile();
        driver.key(Qt::Key_1);
        // The half that has no caption on it.
        TimeRange range = mainLoopOf(profile)->range;
        range.startNs += range.lengthNs() * 11 / 20;
        const QColor kernel =
            kernelColour(driver.timeline().kernelSlots().slotOf(profile.totals.kernels[0].name).value());
        // Up to a row of pixels at each edge of a band is a blend.
        QVERIFY(std::abs(shareOf(driver, LaneKind::Running, range, {kernel}) -
                         ratio(profile.devices[0].busyIn(range), range.lengthNs())) < 0.03);
        const CauseTimes times = profile.causes.sum(profile.devices[0], range);
        for (const Cause cause : {Cause::LaunchLatency, Cause::SyncReturn, Cause::HostApi, Cause::NotSubmitted})
            QVERIFY2(
                std::abs(shareOf(driver, LaneKind::Gaps, range, {blend(Qt::white, colourOf(lookOf(cause)), 0.55)}) -
                         ratio(times[cause], range.lengthNs())) < 0.04,
                labelOf(cause));
    }

    void aDenseLaneIsCaptionedWithItsShares()
    {
        WindowDriver driver;
        QVERIFY(driver.open(waits()));
        const Timeline& timeline = driver.timeline();
        const Lane& lane = timeline.lanes()[timeline.laneOf(LaneKind::Running, 0).value()];
        const auto captions = [&] {
            const TimeScale& scale = driver.view()->scale();
            return captionsOfMixes(timeline, lane, lane.rows[0].runsIn(scale.visibleRange()), scale.nsPerPixel());
        };
        driver.key(Qt::Key_1);
        const MixCaption caption = captions().at(0);
        const int64_t busyNs = timeline.profile().devices[0].busyIn(caption.range);
        const char* base = isStretchedByTracing(timeline.profile().verdict.ledger) ? " traced" : "";
        QCOMPARE(caption.total, "busy " + formatShare(busyNs, caption.range.lengthNs()) + base);
        QVERIFY(caption.shares.at(0).text.starts_with(timeline.profile().totals.kernels[0].name));
        driver.key(Qt::Key_2);
        QVERIFY(captions().empty());
    }

    void estimatedTimesAreShownAsEstimates()
    {
        WindowDriver driver;
        QCOMPARE(driver.dialog()->findChild<QComboBox*>("timing")->currentData().toUInt(), wire::Settings::kAutoTiming);
        driver.dialog()->reject();
        const auto topOf = [&](const Item& item) {
            driver.session().reveal(item);
            driver.session().select(std::nullopt);
            const QRect rect = driver.view()->scene().rectOf(driver.timeline().placesOf(item).back());
            return driver.view()->viewport()->grab().toImage().pixelColor(rect.left() + 3, rect.top() + 5);
        };
        const Item untimed{Item::Command, 700};
        const Item timed{Item::Command, 100};
        QVERIFY(driver.open(waits()));
        QCOMPARE(topOf(untimed), topOf(timed));

        const std::string path = driver.folder.write("t.gapline", readFile(waits()));
        alterFile(
            path,
            fmt::format("UPDATE commands SET state = {}, valid = 0, clock_id = NULL WHERE id > 200 AND id % 200 > 30",
                        static_cast<int>(CommandState::Untimed)));
        QVERIFY(driver.open(path));
        QVERIFY(isEstimate(driver.timeline().profile(), untimed) && !isEstimate(driver.timeline().profile(), timed));
        QVERIFY(topOf(untimed) != topOf(timed));
        VERIFY_HAS(driver.card("clFinish")->text(), "estimated");
        driver.session().reveal(untimed);
        driver.click(driver.centreOf(untimed));
        VERIFY_HAS(driver.details(), "This command was not timed. Its times are estimates");
    }

    void timeThatNoTimedCommandExplainsHasItsOwnLookAndRow()
    {
        // A wait comes back 20 ms late, after a command that was not timed.
        WindowDriver driver;
        const std::string path = driver.folder.write("t.gapline", readFile(waits()));
        alterFile(path, fmt::format(R"(
            UPDATE commands SET state = {}, valid = 0, clock_id = NULL WHERE id > 200;
            CREATE TEMP TABLE late AS SELECT min(calls.id) AS id FROM calls JOIN names ON names.id = name_id
                WHERE text = 'clFinish' AND calls.id > (SELECT call_id FROM commands WHERE id = 700);
            UPDATE calls SET duration_ns = duration_ns + 20000000 WHERE id = (SELECT id FROM late);
            UPDATE calls SET start_ns = start_ns + 20000000 WHERE id > (SELECT id FROM late))",
                                    static_cast<int>(CommandState::Untimed)));
        QVERIFY(driver.open(path));
        QVERIFY(driver.timeline().profile().allUntimedIn({}) > 19'000'000);
        const QAbstractItemModel* gaps = driver.table("gaps")->model();
        QCOMPARE(gaps->match(gaps->index(0, 0), Qt::DisplayRole, "untimed", -1).size(), 1);
        driver.tab("overview");
        const std::vector<BarList::Row>& rows = driver.window.findChild<BarList*>("work")->rows();
        QVERIFY(std::ranges::count(rows, "untimed", &BarList::Row::name) == 1);
    }

    void quietThreadsMakeRoomForTheDevice()
    {
        WindowDriver driver;
        const std::string path = driver.folder.write("t.gapline", readFile(fixture()));
        alterFile(path, "INSERT INTO threads SELECT 100 + id, 1, 100 + id, 'callback' FROM calls LIMIT 12; "
                        "UPDATE calls SET thread_id = 101 + id % 12 WHERE name_id IN (SELECT id FROM names WHERE text "
                        "= 'clSetKernelArg')");
        QVERIFY(driver.open(path));
        const LaneLayout& layout = driver.view()->laneLayout();
        QVERIFY(layout.height() <= driver.view()->plotRect().height());
        QCOMPARE(layout.entries().size(), driver.timeline().lanes().size() - 12);
        QVERIFY(!driver.find<QLabel>("verdictText")->text().contains("first command to the last"));
        VERIFY_HAS(driver.find<QLabel>("scope")->text(), "first command to last");
        driver.click(driver.view()->plotRect().topRight() + QPoint(-40, 8));
        QCOMPARE(layout.entries().size(), driver.timeline().lanes().size());
    }

    void anEnqueueIsNamedAfterItsWork()
    {
        WindowDriver driver;
        QVERIFY(driver.open(fixture()));
        QCOMPARE(driver.nameOf({Item::Call, driver.trace().commands[0].call}), "clEnqueueWriteBuffer 4.00 MiB");
        QCOMPARE(driver.nameOf({Item::Call, driver.trace().commands[1].call}), "clEnqueueNDRangeKernel diffuse");
    }

    void aMarkerLeadsToItsOccurrence()
    {
        WindowDriver driver;
        QVERIFY(driver.open(waits()));
        driver.session().showFinding(0, 700);
        const Item wanted = driver.session().selection().value();
        driver.session().clearEvents();
        driver.session().select(std::nullopt);
        settle();
        auto* strip = driver.find<MarkerStrip>();
        QTest::mouseClick(strip, Qt::LeftButton, {}, strip->positionOf(0, 700));
        QCOMPARE(driver.session().selection(), wanted);
        QCOMPARE(driver.session().eventPosition(), 700U);
        QCOMPARE(driver.session().shownFinding(), 0U);
    }

    void theCriticalPathIsShownOnRequest()
    {
        WindowDriver driver;
        QVERIFY(driver.open(waits()));
        driver.key(Qt::Key_2);
        const QImage plain = driver.view()->viewport()->grab().toImage();
        driver.key(Qt::Key_K);
        QVERIFY(driver.view()->viewport()->grab().toImage() != plain);
        const RunLedger& ledger = driver.timeline().profile().ledger;
        int64_t onPathCount = 0;
        for (Index i = 0; i < driver.timeline().trace().commands.size(); ++i)
            onPathCount += ledger.isOnPath(i);
        const std::map<size_t, SliceRow>& rows = driver.view()->path()->rows;
        QCOMPARE(std::ssize(rows.at(driver.timeline().laneOf(LaneKind::Running, 0).value())), onPathCount);
        QVERIFY(rows.at(driver.timeline().laneOf(LaneKind::Calls, 0).value()).size() >= 4000);
        driver.press("path");
        QCOMPARE(driver.view()->viewport()->grab().toImage(), plain);
    }

    void eachBarOfTheOverviewLeadsSomewhere()
    {
        WindowDriver driver;
        QVERIFY(driver.open(waits()));
        const Profile& profile = driver.timeline().profile();
        driver.tab("overview");
        const BarList::Row gain = driver.find<BarList>("gains")->rows().at(0);
        QCOMPARE(gain.name, keyOf(profile.verdict.bound));
        VERIFY_HAS(driver.find<QLabel>("verdictText")->text(), gain.remark);
        driver.clickEntry("work", 0);
        QCOMPARE(driver.session().events()->count, profile.totals.kernels[0].count);
        driver.clickEntry("causes", 0);
        QCOMPARE(driver.session().events()->title,
                 std::string("idle: ") + labelOf(profile.devices[0].idleByCause.largest()));
        auto* path = driver.find<StageBar>("pathBar");
        QTest::mouseClick(path, Qt::LeftButton, {}, path->rectOf(1).center());
        settle();
        QCOMPARE(driver.session().events()->title, "kernels");

        driver.view()->setFocus();
        driver.key(Qt::Key_3, Qt::ControlModifier);
        for (const Qt::Key key : {Qt::Key_Tab, Qt::Key_Home, Qt::Key_Return})
            driver.key(key);
        QCOMPARE(driver.session().excerpt()->range, profile.parts[0].range);
        QVERIFY(shows(driver, profile.parts[0].range) && !driver.card("clFinish"));
        VERIFY_HAS(driver.find<QLabel>("verdict")->text(), "Bound by the host");
        press(&driver.window, "clearRange");
        QVERIFY(driver.card("clFinish"));
    }

    void aCardHasTheFixAndLeadsToTheTimelineAndTheSource()
    {
        WindowDriver driver;
        QVERIFY(driver.open(waits()));
        FindingCard* card = driver.card("clFinish");
        VERIFY_HAS(card->findChild<QLabel*>("gain")->text(), "Saves about");
        VERIFY_HAS(card->findChild<QLabel*>("place")->text(), "sync_after_each.cpp:");
        QVERIFY(card->findChild<QLabel*>("safe")->isVisible());
        VERIFY_HAS(card->findChild<CodeSampleView*>()->text(), "-   clFinish(q);\n+   clFlush(q);");
        press(card, "show");
        QCOMPARE(driver.session().selection(), driver.timeline().profile().findings[0].occurrences[0].item);
        press(card, "showSource");
        QVERIFY(driver.find<QPlainTextEdit>("code")->isVisible());
        VERIFY_HAS(driver.find<QPlainTextEdit>("code")->textCursor().block().text(), "queue.finish");

        driver.key(Qt::Key_2, Qt::ControlModifier);
        driver.key(Qt::Key_C, Qt::ControlModifier);
        VERIFY_HAS(QApplication::clipboard()->text(), "Fix: Replace the wait");
        driver.key(Qt::Key_Down);
        QCOMPARE(driver.session().shownFinding(), 1U);
        QVERIFY(!card->isOpen());
        driver.key(Qt::Key_Up);
        QVERIFY(card->isOpen() && card->hasFocus());
    }

    void editOpensTheUsersEditorAtTheLine()
    {
        WindowDriver driver;
        qunsetenv("VISUAL");
        qunsetenv("EDITOR");
        const std::string editor = driver.folder.write("kate", "#!/bin/sh\nprintf '%s|' \"$@\" > new; mv new got\n");
        std::filesystem::permissions(editor, std::filesystem::perms::owner_all);
        const auto got = [&] {
            soon([&] { return std::filesystem::exists(driver.folder / "got"); });
            const std::string text = readFile(driver.folder / "got");
            std::filesystem::remove(driver.folder / "got");
            return toQString(text);
        };
        const std::string trace = driver.folder.write("t.gapline", readFile(waits()));
        alterFile(trace, "UPDATE names SET text = '/gone/-a %l; b.cpp' WHERE text LIKE '%sync_after_each.cpp'");
        QVERIFY(driver.open(trace));
        press(driver.card("clFinish"), "edit");
        VERIFY_HAS(driver.notice(), "is not on this machine");

        const QString file = toQString(driver.folder.write("-a %l; b.cpp", "text"));
        const QString line = driver.card("clFinish")->findChild<QLabel*>("place")->text().section(':', -1);
        qputenv("VISUAL", editor.c_str());
        press(driver.card("clFinish"), "edit");
        QCOMPARE(got(), "--line|" + line + '|' + file + '|');

        qunsetenv("VISUAL");
        driver.key(Qt::Key_E, Qt::ControlModifier);
        auto* command = driver.find<QInputDialog>()->findChild<QComboBox*>()->lineEdit();
        command->selectAll();
        QTest::keyClicks(command, toQString(editor) + " %f:%l");
        QTest::keyClick(command, Qt::Key_Return);
        QCOMPARE(got(), file + ':' + line + '|');
        press(driver.card("clFinish"), "edit");
        QCOMPARE(got(), file + ':' + line + '|');
    }

    void theTabsHoldEveryPageAndKeysReachEverything()
    {
        WindowDriver driver;
        QVERIFY(driver.open(fixture()));
        const auto* tabs = driver.find<PageTabs>();
        QCOMPARE(tabs->tabBar()->count(), 9);
        QStringList pages;
        do {
            pages << tabs->currentPage()->objectName();
            driver.key(Qt::Key_PageDown, Qt::ControlModifier);
        } while (tabs->currentPage()->objectName() != pages[0]);
        QCOMPARE(pages.join(' '), "gaps idle overview roundTimes kernels inside commands kernelCharts calls "
                                  "flameGraph hostCharts transfers objects "
                                  "memoryCharts source compared comparedTable proofs summary output console notes");

        for (const QAction* action : driver.find<QToolBar>()->actions()) {
            if (!action->objectName().isEmpty())
                QVERIFY2(!action->icon().isNull() && !action->shortcut().isEmpty(), qPrintable(action->objectName()));
        }
        QList<QKeySequence> taken;
        for (const QAction* action : driver.window.findChildren<QAction*>()) {
            for (const QKeySequence& key :
                 action->shortcutContext() == Qt::WindowShortcut ? action->shortcuts() : QList<QKeySequence>()) {
                QVERIFY2(!taken.contains(key), qPrintable(key.toString()));
                taken << key;
            }
        }
        for (const QAction* menu : driver.window.menuBar()->actions()) {
            for (const QAction* action : menu->menu()->actions())
                QVERIFY2(action->isSeparator() || !action->shortcut().isEmpty() || action->text().contains('&'),
                         qPrintable(action->text()));
        }

        const QAbstractItemModel* calls = driver.table("calls")->model();
        QCOMPARE(calls->index(0, 2).data(TableModel::BarLength).toDouble(), 1.0);
        const std::vector<Total>& totals = driver.timeline().profile().totals.functions;
        QCOMPARE(calls->index(1, 2).data(TableModel::BarLength).toDouble(),
                 ratio(totals[1].totalNs, totals[0].totalNs));
    }

    void compareDrawsARoundOfEachRunOnOneScale()
    {
        WindowDriver driver;
        const std::string slow = driver.folder.write("slow.gapline", readFile(fixture()));
        alterFile(slow,
                  "UPDATE calls SET start_ns = 2 * start_ns, duration_ns = 2 * duration_ns; DELETE FROM phases; "
                  "DELETE FROM tracer_spans; UPDATE commands SET (queued, submit, start, \"end\", clock_id, "
                  "not_before_ns, not_after_ns) = (SELECT 2 * queued_ns, 2 * submit_ns, 2 * start_ns, 2 * end_ns, "
                  "NULL, NULL, NULL FROM device_commands d WHERE d.id = commands.id)");
        QVERIFY(driver.open(fixture()));
        driver.window.document().compareWith(toQString(slow));
        QVERIFY(driver.awaitTrace());
        VERIFY_HAS(driver.find<QLabel>("verdict")->text(), "Faster");
        auto* rounds = driver.find<RoundsView>("rounds");
        QVERIFY(rounds->isVisible());
        QVERIFY(std::abs(rounds->rectOf(0).width() - 2 * rounds->rectOf(1).width()) <= 4);
        const BarList::Row length = driver.find<BarList>("changes")->rows().at(0);
        QCOMPARE(length.remark, "-50%");
        QVERIFY(std::abs(length.earlierLength - 2 * length.length) < 0.01);
        QTest::mouseClick(rounds, Qt::LeftButton, {}, rounds->rectOf(1).center());
        QVERIFY(shows(driver, rounds->rounds()[1].range));
        const std::vector<BarList::Row>& rows = driver.find<BarList>("changes")->rows();
        driver.clickEntry("changes", static_cast<int>(rows.size()) - 1);
        QVERIFY(driver.session().events()->count > 0);
    }

    void aLaunchedScriptHasItsLinesInALaneAFlameGraphAndTheMargin()
    {
        WindowDriver driver;
        driver.launch("/usr/bin/python3", toQString(source("targets/python_host.py")) + " known_times");
        QVERIFY(driver.awaitTrace());
        const Lane& lane = driver.timeline().lanes()[driver.timeline().laneOf(LaneKind::HostCode, 0).value()];
        size_t nap = 0;
        while (nap < lane.rows[0].size() && !driver.nameOf(Timeline::itemAt(lane, 0, nap)).startsWith("asleep in nap"))
            ++nap;
        QVERIFY(nap < lane.rows[0].size());
        driver.session().reveal(Timeline::itemAt(lane, 0, nap));
        driver.session().select({});
        driver.click(driver.centreOf(Timeline::itemAt(lane, 0, nap)));
        VERIFY_HAS(driver.details(), "known_times (python_host.py:");
        VERIFY_HAS(driver.details(), "<module> (python_host.py:");

        driver.tab("flameGraph");
        auto* flames = driver.find<FlameView>();
        const auto boxOf = [&](const char* name) {
            const auto& boxes = flames->boxes();
            const auto found = std::find_if(boxes.begin(), boxes.end(), [&](const FlameView::Box& box) {
                return flames->titleOf(box.node).startsWith(name);
            });
            return found != boxes.end() ? found->rect : QRect();
        };
        QVERIFY(boxOf("known_times").width() > boxOf("factorise").width() && boxOf("assemble").isValid());
        QVERIFY(boxOf("known_times").bottom() < boxOf("factorise").top());
        QVERIFY(boxOf("start_up").isValid());
        driver.choose("flameWeight", "Device-idle time");
        QVERIFY(!boxOf("start_up").isValid());

        QTest::mouseClick(flames, Qt::LeftButton, {}, boxOf("factorise").center());
        QCOMPARE(boxOf("factorise").width(), boxOf("known_times").width());
        QVERIFY(!boxOf("assemble").isValid());
        const int64_t factoriseNs = flames->chosen()->totalNs;
        QTest::keyClick(flames, Qt::Key_Up);
        QTest::keyClick(flames, Qt::Key_Return);
        settle();
        const auto* code = static_cast<TimedPane*>(driver.find<QPlainTextEdit>("code"));
        QVERIFY(code->isVisible() && code->textCursor().block().text().endsWith(" function()"));
        QVERIFY(code->times().at(code->textCursor().blockNumber()).totalNs > factoriseNs);

        driver.session().setRange(driver.timeline().profile().extentOf(Timeline::itemAt(lane, 0, nap)));
        driver.tab("flameGraph");
        QVERIFY(boxOf("nap").isValid() && !boxOf("factorise").isValid());
        QVERIFY(driver.open(waits()));
        driver.tab("flameGraph");
        VERIFY_HAS(driver.find<QLabel>("flameCaption")->text(), "no samples");
    }

    void aTraceWithTooManyCallsIsLoadedByRange()
    {
        WindowDriver driver;
        auto* chooser = driver.find<QComboBox>("loadedRange");
        QVERIFY(driver.open(waits()));
        QVERIFY(!chooser->isVisible());
        const size_t all = driver.trace().calls.size();
        QSettings().setValue("window/mostCalls", 3000);
        QVERIFY(driver.open(waits()));
        VERIFY_HAS(driver.notice(), "This is range 1 of 3 of the run");
        VERIFY_HAS(driver.notice(), "loads about 3,000 at a time");
        size_t sum = 0;
        for (int i = 0; i < 3; ++i) {
            QVERIFY(chooser->isVisible() && driver.trace().calls.size() <= 3000 && driver.card("clFinish"));
            sum += driver.trace().calls.size();
            QTest::keyClick(chooser, Qt::Key_Down);
            QVERIFY(driver.awaitTrace());
        }
        QCOMPARE(sum, all);
        QCOMPARE(driver.trace().calls.size(), all);
        QVERIFY(!driver.notice().contains("range"));
    }
};

QTEST_MAIN(FirstScreenTest)

#include "first_screen_test.moc"
