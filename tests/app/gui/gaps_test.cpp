// Pointing at segments, stepping through them, and the room that the timeline gets, by real mouse and key events.

#include "model/base/text.h"
#include "model/timeline/focus.h"
#include "tests/app/gui/window_driver.h"
#include "tests/support/child.h"
#include "views/style/page_tabs.h"
#include "views/timeline/round_strip.h"
#include "views/timeline/rounds_view.h"

#include <QComboBox>
#include <QDockWidget>
#include <QScrollBar>
#include <QTabBar>
#include <QTableView>
#include <QTest>
#include <QTextDocumentFragment>
#include <QToolButton>
#include <QToolTip>

using namespace gapline;
using namespace gapline::test;

class GapsTest : public QObject {
    Q_OBJECT

    using Kind = std::pair<LaneKind, Look>;

    static std::string fixture() { return source("fixtures/format-1-nvidia.gapline"); }

    static std::string unpacked(const WindowDriver& driver, const std::string& name)
    {
        const std::string path = source("fixtures/answers/" + name + ".gapline.gz");
        return driver.folder.write(baseName(name), Child({"gzip", "-dc", path}, driver.folder.path()).finish().out);
    }

    static QString title(const WindowDriver& driver) { return driver.find<QLabel>("detailsTitle")->text(); }

    /// The first line of the tooltip, after the pointer has moved there.
    static QString hover(WindowDriver& driver, const QPoint& point)
    {
        const QPoint inWindow = driver.view()->viewport()->mapTo(&driver.window, point);
        QTest::mouseMove(driver.window.windowHandle(), inWindow - QPoint(0, 1));
        QTest::mouseMove(driver.window.windowHandle(), inWindow);
        return QTextDocumentFragment::fromHtml(QToolTip::text()).toPlainText().section('\n', 0, 0);
    }

    static void clickThroughWindow(WindowDriver& driver, const QPoint& point)
    {
        QTest::mouseClick(driver.window.windowHandle(), Qt::LeftButton, {},
                          driver.view()->viewport()->mapTo(&driver.window, point));
        settle();
    }

    static std::map<Kind, Segment> longestOfEachKind(const Timeline& timeline)
    {
        std::map<Kind, Segment> longest;
        for (const Lane& lane : timeline.lanes()) {
            for (size_t i = 0; !lane.rows.empty() && !lane.isQuiet && i < lane.rows[0].size(); ++i) {
                for (const Segment& segment :
                     segmentsOf(timeline.profile(), Timeline::itemAt(lane, 0, i), lane.kind, {})) {
                    Segment& kept = longest.try_emplace({segment.lane, segment.look}, segment).first->second;
                    if (segment.range.lengthNs() > kept.range.lengthNs())
                        kept = segment;
                }
            }
        }
        return longest;
    }

    /// Hovers and clicks one segment of each kind that is still wanted, and strikes it off.
    static void pointAtEachKind(WindowDriver& driver, std::map<Kind, QString>& wanted)
    {
        for (const auto& [kind, segment] : longestOfEachKind(driver.timeline())) {
            if (!wanted.contains(kind))
                continue;
            const int64_t ns = segment.range.lengthNs();
            const int64_t marginNs = std::max<int64_t>(2 * ns, 20);
            driver.session().reveal(segment.item);
            driver.session().select({});
            driver.view()->zoomTo({segment.range.startNs - marginNs, segment.range.endNs + marginNs});
            const QPoint point = driver.view()->scene().rectOf(segment).center();
            const QString length =
                segment.look == Look::Marker ? "" : ", ~?" + QRegularExpression::escape(toQString(formatDuration(ns)));
            const QRegularExpression expected('^' + wanted[kind] + length + '$');
            VERIFY_HAS(hover(driver, point), expected);
            clickThroughWindow(driver, point);
            VERIFY_HAS(title(driver), expected);
            QCOMPARE(driver.session().segment()->range, segment.range);
            wanted.erase(kind);
        }
    }

    static bool isInView(WindowDriver& driver, const LaneLayout::Entry& entry)
    {
        const Scene scene = driver.view()->scene();
        const int top = scene.topOf(entry.band);
        const bool isInside = top >= scene.plot.top() && top + entry.band.height - 1 <= scene.plot.bottom();
        return isInside && scene.entryAt(top + entry.band.height / 2) == &entry;
    }

    static size_t countGapsInView(WindowDriver& driver)
    {
        return static_cast<size_t>(std::ranges::count_if(driver.view()->laneLayout().entries(), [&](const auto& entry) {
            return driver.timeline().lanes()[entry.lane].kind == LaneKind::Gaps && isInView(driver, entry);
        }));
    }

    Settings m_settings;

private slots:
    void everyKindOfSegmentGivesItsOwnNameAndLength()
    {
        std::map<Kind, QString> wanted{{{LaneKind::Phases, Look::Phase}, "(set-up|\\w+)"},
                                       {{LaneKind::Calls, Look::Enqueue}, "clEnqueue\\w+( .+)?"},
                                       {{LaneKind::Calls, Look::Wait}, "(clFinish|clEnqueue(Read|Write)Buffer .+)"},
                                       {{LaneKind::Calls, Look::Build}, "clBuildProgram"},
                                       {{LaneKind::Calls, Look::OtherCall}, "cl\\w+"},
                                       {{LaneKind::Calls, Look::FailedCall}, "clSetKernelArg"},
                                       {{LaneKind::Tracer, Look::Tracer}, "tracer"},
                                       {{LaneKind::HostCode, Look::ThreadRunning}, ".+"},
                                       {{LaneKind::HostCode, Look::ThreadAsleep}, "asleep.*"},
                                       {{LaneKind::Waiting, Look::QueuedToSubmit}, "queued"},
                                       {{LaneKind::Waiting, Look::SubmitToStart}, "submitted"},
                                       {{LaneKind::Waiting, Look::Unknown}, "unfinished"},
                                       {{LaneKind::Running, Look::Kernel}, "diffuse"},
                                       {{LaneKind::Running, Look::Transfer}, "\\w+_BUFFER [0-9.]+ \\w+"},
                                       {{LaneKind::Running, Look::Marker}, "MARKER"},
                                       {{LaneKind::Gaps, Look::SyncReturn}, "sync return"},
                                       {{LaneKind::Gaps, Look::Tracer}, "tracer"},
                                       {{LaneKind::Gaps, Look::HostCode}, "host code"},
                                       {{LaneKind::Gaps, Look::HostApi}, "OpenCL call"},
                                       {{LaneKind::Gaps, Look::Dependency}, "dependency"},
                                       {{LaneKind::Gaps, Look::QueuedToSubmit}, "queued"},
                                       {{LaneKind::Gaps, Look::SubmitToStart}, "submitted"},
                                       {{LaneKind::Gaps, Look::WorkWait}, "waiting for work"},
                                       {{LaneKind::Gaps, Look::Untimed}, "untimed"},
                                       {{LaneKind::Gaps, Look::Paused}, "paused"},
                                       {{LaneKind::Gaps, Look::Unknown}, "unknown"}};
        WindowDriver driver;
        driver.window.resize(1366, 768);
        const std::string paused = driver.folder.write("paused.gapline", readFile(fixture()));
        alterFile(paused, "INSERT INTO pauses SELECT start_ns, start_ns + 50000 FROM calls WHERE id = (SELECT call_id "
                          "FROM commands WHERE id = 40)");
        for (const std::string& path :
             {fixture(), paused, unpacked(driver, "stuck-command"), source("fixtures/import/llama-cpp.json")}) {
            QVERIFY(driver.open(path));
            pointAtEachKind(driver, wanted);
        }
        QTest::keyClicks(driver.dialog()->findChild<QComboBox*>("timing"), "Every");
        driver.launch(built("scenarios"), "every_gap");
        QVERIFY(driver.awaitTrace());
        pointAtEachKind(driver, wanted);
        QStringList missed;
        for (const auto& [kind, name] : wanted)
            missed << name;
        QCOMPARE(missed.join(", "), "");
    }

    void whatIsTooShortToDrawApartIsNamedAsAWhole()
    {
        WindowDriver driver;
        QVERIFY(driver.open(unpacked(driver, "h100-lu")));
        const Item item{Item::Gap, 2000, 0};
        const Gap& gap = driver.timeline().gap(item);
        const auto pointAt = [&](int64_t viewNs, const std::function<int64_t()>& ns) {
            driver.view()->zoomTo({gap.startNs - viewNs / 2, gap.startNs + viewNs / 2});
            const Scene scene = driver.view()->scene();
            const QPoint point(scene.xOf(ns()), driver.centreOf(item).y());
            const QString hovered = hover(driver, point);
            clickThroughWindow(driver, point);
            return hovered == title(driver) ? hovered : "differs from Details: " + hovered;
        };
        const int64_t width = driver.view()->plotRect().width();
        QCOMPARE(pointAt(gap.lengthNs() * width / 6, [&] { return gap.startNs + gap.lengthNs() / 2; }),
                 "gap, " + toQString(formatDuration(gap.lengthNs())));
        TimeRange steps{0, 0};
        const auto middleOfSteps = [&] {
            for (const Segment& segment :
                 gapSegmentsOf(driver.timeline().profile(), item, driver.view()->scene().resolution()))
                steps = segment.look == Look::ShortSteps ? segment.range : steps;
            return steps.startNs + steps.lengthNs() / 2;
        };
        const QString name = pointAt(gap.lengthNs() * width / 30, middleOfSteps);
        QCOMPARE(name, "calls and host code, " + toQString(formatDuration(steps.lengthNs())));
    }

    void keysStepThroughGapsAndDetailsTellsTheStoryFirst()
    {
        WindowDriver driver;
        driver.window.resize(1366, 768);
        QVERIFY(driver.open(unpacked(driver, "h100-lu")));
        QStringList names;
        for (int i = 0; i < 30 && names.count("sync return") < 2; ++i) {
            driver.key(Qt::Key_G);
            names << title(driver).section(',', 0, 0);
        }
        VERIFY_HAS(names.join('|'), "OpenCL call|queued|submitted|sync return");
        VERIFY_HAS(
            driver.details(),
            QRegularExpression("^The device was idle, because the thread had not yet returned from clFinish at "
                               "lu.c:(\\d+).* Where lu.c:\\1 Usual 3.\\d+ µs Like it 2,047 in the run.* Finding "
                               "clFinish after each kernel Next Replace the wait.* Timestamps.* Duration [0-9,]+ ns$"));
        const Segment own = *driver.session().segment();
        const double zoom = driver.view()->scale().nsPerPixel();
        driver.key(Qt::Key_Greater);
        QCOMPARE(driver.session().segment()->look, Look::SyncReturn);
        QCOMPARE(driver.session().selection()->index, own.item.index + 2);
        QTest::mouseClick(driver.find<QToolButton>("previousAlike"), Qt::LeftButton);
        QVERIFY(driver.session().segment() == own);
        QCOMPARE(driver.view()->scale().nsPerPixel(), zoom);
        driver.key(Qt::Key_G, Qt::ShiftModifier);
        VERIFY_HAS(title(driver), "submitted, ");
        // The same stage in the queue's lane has the same name and length.
        const QString inGap = title(driver);
        driver.key(Qt::Key_Down);
        QCOMPARE(driver.session().segment()->lane, LaneKind::Waiting);
        QCOMPARE(title(driver), inGap);
    }

    void aRowOfTheGapsTableLeadsToAUsualOneOfItsKind()
    {
        WindowDriver driver;
        QVERIFY(driver.open(unpacked(driver, "h100-lu")));
        driver.key(Qt::Key_0);
        const QTableView* table = driver.table("gaps");
        const auto cell = [&](int column) { return table->model()->index(0, column).data().toString(); };
        QTest::mouseClick(table->viewport(), Qt::LeftButton, {},
                          table->visualRect(table->model()->index(0, 0)).center());
        settle();
        QCOMPARE(title(driver), cell(0) + ", " + cell(5));
        VERIFY_HAS(driver.details(), "Where " + cell(2));
        QVERIFY(driver.view()->scene().rectOf(*driver.session().segment()).width() >= 4);
    }

    void theLanesGetHalfOfTheWindowAndPanelsGiveTheirRoomBack()
    {
        WindowDriver driver;
        driver.window.resize(1360, 730);
        for (const char* name : {"h100-cg", "h100-edges", "h100-gaussian", "h100-nw", "two-queues", "h100-lu"}) {
            QVERIFY(driver.open(unpacked(driver, name)));
            QVERIFY2(driver.view()->plotRect().height() >= 768 / 2, name);
            QVERIFY2(countGapsInView(driver) == 1, name);
        }
        const int full = driver.view()->height();
        const auto* details = driver.find<QDockWidget>("Details");
        QVERIFY(details->isHidden());
        driver.key(Qt::Key_G);
        QVERIFY(details->isVisible() && driver.view()->height() == full);
        driver.tab("kernels");
        QVERIFY(driver.view()->height() < full - 100);
        driver.view()->setFocus();
        driver.key(Qt::Key_Escape);
        driver.key(Qt::Key_Escape);
        QVERIFY(details->isHidden());
        QCOMPARE(driver.view()->height(), full);
    }

    void theWindowFitsAFullHdScreenAtTwiceTheScale()
    {
        WindowDriver driver;
        const QSize room(954, 500);
        QCOMPARE(driver.window.minimumSizeHint().boundedTo(room), driver.window.minimumSizeHint());
        QVERIFY(driver.open(fixture()));
        driver.key(Qt::Key_G);
        driver.tab("source");
        QCOMPARE(driver.window.minimumSizeHint().boundedTo(room), driver.window.minimumSizeHint());
    }

    void eachDevicesGapsStayInViewWhileTheLanesScroll()
    {
        WindowDriver driver;
        driver.window.resize(1000, 560);
        QVERIFY(driver.open(unpacked(driver, "host/two-devices")));
        driver.tab("kernels");
        QScrollBar* bar = driver.view()->verticalScrollBar();
        QVERIFY(bar->maximum() > 30);
        for (int y = 0; y <= bar->maximum(); y += 7) {
            bar->setValue(y);
            QCOMPARE(countGapsInView(driver), 2U);
        }
        bar->setValue(0);
        const Item gap{Item::Gap, 3, 1};
        driver.view()->zoomTo(driver.timeline().profile().extentOf(gap));
        clickThroughWindow(driver, driver.centreOf(gap));
        QVERIFY(driver.session().selection() == gap);
    }

    void aRoundsBarLeadsToItAndTheSlowestIsSetAboveATypicalOne()
    {
        WindowDriver driver;
        QVERIFY(driver.open(unpacked(driver, "one-outlier")));
        auto* strip = driver.find<RoundStrip>();
        const RoundSpread& spread = strip->loop()->spread;
        const auto slowest = std::ranges::find(spread.all, spread.slowest.number, &Round::number) - spread.all.begin();
        QTest::mouseClick(strip, Qt::LeftButton, {}, strip->pointOf(static_cast<size_t>(slowest)));
        QVERIFY(driver.view()->scale().frames(spread.slowest.range));
        QVERIFY(!driver.find<PageTabs>()->isOpen());

        QTest::mouseClick(driver.find<QToolButton>("slowestRound"), Qt::LeftButton);
        settle();
        auto* both = driver.find<RoundsView>("slowAndTypical");
        QVERIFY(both->isVisible() && both->rectOf(0).width() > 3 * both->rectOf(1).width());
        QCOMPARE(both->rounds()[0].range, spread.slowest.range);
        VERIFY_HAS(driver.find<QLabel>("roundDifferences")->text(), "In this one:");
        QTest::mouseClick(both, Qt::LeftButton, {}, both->rectOf(1).center());
        QVERIFY(driver.view()->scale().frames(strip->loop()->typicalRound));
    }
};

QTEST_MAIN(GapsTest)

#include "gaps_test.moc"
