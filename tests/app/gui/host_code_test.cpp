// The flame graph's search, the bottom-up table, the Source tab beside files that change, and the export as HTML.

#include "model/base/text.h"
#include "model/store/notes.h"
#include "tests/app/gui/window_driver.h"
#include "tests/support/child.h"
#include "views/panels/bottom_up_view.h"
#include "views/panels/flame_view.h"
#include "views/panels/timed_pane.h"

#include <QFileDialog>
#include <QLineEdit>
#include <QListWidget>
#include <QTest>
#include <QToolButton>

using namespace gapline;
using namespace gapline::test;

namespace {

constexpr const char* kScript = R"(import ctypes, time
ctypes.CDLL('libOpenCL.so.1').clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))
def spin(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: pass
def first(): spin(0.2)
def second(): spin(0.1)
first()
second()
time.sleep(0.2)
)";

/// Records the script in the driver's folder, and opens its trace.
bool openScript(WindowDriver& driver, const Words& options = {})
{
    const Words record{built("../bin/gapline"), "record", "--cpu-sampling", "auto",
                       "--no-calibration",      "-o",     "t.gapline"};
    const Words program{"--", "/usr/bin/python3", driver.folder.write("job.py", kScript)};
    return Child(record + options + program, driver.folder.path()).finish().status == 0 &&
           driver.open(driver.folder / "t.gapline");
}

BottomUpView* showBottomUp(WindowDriver& driver)
{
    driver.tab("flameGraph");
    QTest::mouseClick(driver.find<QToolButton>("showBottomUp"), Qt::LeftButton);
    return driver.find<BottomUpView>();
}

QString cellOf(const QModelIndex& row, BottomUpModel::Column column)
{
    return row.siblingAtColumn(column).data().toString();
}

QModelIndex rowOf(const BottomUpView* table, const QString& function, const QModelIndex& parent = {})
{
    for (int i = 0; i < table->model()->rowCount(parent); ++i) {
        if (const QModelIndex row = table->model()->index(i, 0, parent);
            cellOf(row, BottomUpModel::Function) == function)
            return row;
    }
    return {};
}

void openCallers(BottomUpView* table, const QModelIndex& row)
{
    table->setCurrentIndex(row);
    QTest::keyClick(table, Qt::Key_Right);
}

void doubleClick(BottomUpView* table, const QModelIndex& row)
{
    table->scrollTo(row);
    QTest::mouseClick(table->viewport(), Qt::LeftButton, {}, table->visualRect(row).center());
    QTest::mouseDClick(table->viewport(), Qt::LeftButton, {}, table->visualRect(row).center());
    settle();
}

int64_t timeOf(FlameView* flames, const QString& function)
{
    for (const FlameView::Box& box : flames->boxes()) {
        if (!flames->titleOf(box.node).startsWith(function))
            continue;
        QTest::mouseClick(flames, Qt::LeftButton, {}, box.rect.center());
        return flames->chosen()->totalNs;
    }
    return 0;
}

} // namespace

class HostCodeTest : public QObject {
    Q_OBJECT

    Settings m_settings;

private slots:
    void aSearchAndTheTableAgreeWithTheGraph()
    {
        WindowDriver driver;
        QVERIFY(openScript(driver));
        driver.tab("flameGraph");
        auto* flames = driver.find<FlameView>();
        const QString firstTime = toQString(SampledTimes(driver.trace()).format(timeOf(flames, "first")));
        VERIFY_HAS(driver.find<QLabel>("flameKinds")->text(), "your code");
        VERIFY_HAS(driver.find<QLabel>("flameKinds")->text(), "asleep");

        auto* search = driver.find<QLineEdit>("flameSearch");
        QTest::keyClicks(search, "FIRST");
        VERIFY_HAS(driver.find<QLabel>("flameCaption")->text(), "Matches take " + firstTime);
        BottomUpView* table = showBottomUp(driver);
        QCOMPARE(table->model()->rowCount(), 1);
        VERIFY_HAS(cellOf(rowOf(table, "first"), BottomUpModel::Total), firstTime);
        QTest::keyClicks(search, "?");
        VERIFY_HAS(driver.find<QLabel>("flameCaption")->text(), "No function matches");
        search->clear();

        const QModelIndex spin = rowOf(table, "spin");
        openCallers(table, spin);
        QCOMPARE(table->model()->rowCount(spin), 2);
        QVERIFY(rowOf(table, "first", spin).isValid());
        doubleClick(table, rowOf(table, "second", spin));
        const auto* code = driver.find<QPlainTextEdit>("code");
        QVERIFY(code->isVisible());
        VERIFY_HAS(code->textCursor().block().text(), "def second()");
    }

    void aCallerLeadsToTheLineOfThatCall()
    {
        WindowDriver driver;
        QVERIFY(openScript(driver));
        BottomUpView* table = showBottomUp(driver);
        openCallers(table, rowOf(table, "second"));
        const QModelIndex caller = rowOf(table, "<module>", rowOf(table, "second"));
        QCOMPARE(cellOf(caller, BottomUpModel::Where), "job.py:9");
        doubleClick(table, caller);
        VERIFY_HAS(driver.find<QPlainTextEdit>("code")->textCursor().block().text(), "9  second()");
    }

    void sourceOnTheCardOfASleepOpensTheSleep()
    {
        WindowDriver driver;
        Child unpacking({"gunzip", "-c", source("fixtures/answers/oversleep.gapline.gz")}, driver.folder.path());
        QVERIFY(driver.open(driver.folder.write("t.gapline", unpacking.finish().out)));
        QVERIFY(driver.clickFinding("sleeps"));
        QTest::mouseClick(driver.card("sleeps")->findChild<QToolButton*>("showSource"), Qt::LeftButton);
        settle();
        const Finding& finding = driver.session().findings()[driver.session().shownFinding().value()];
        VERIFY_HAS(driver.find<QListWidget>("frames")->currentItem()->text(), toQString(finding.place().shortPlace));
        VERIFY_HAS(driver.nameOf(driver.session().selection().value()), "asleep");
    }

    void theKeptLinesStandInForAFileThatHasChanged()
    {
        WindowDriver driver;
        QVERIFY(openScript(driver));
        BottomUpView* table = showBottomUp(driver);
        doubleClick(table, rowOf(table, "first"));
        const auto* code = static_cast<TimedPane*>(driver.find<QPlainTextEdit>("code"));
        const auto* notice = driver.find<QLabel>("sourceNotice");
        const auto showsTimedLine = [&] {
            return code->textCursor().block().text().contains("6  def first()") &&
                   code->times().contains(code->textCursor().blockNumber());
        };
        QVERIFY(showsTimedLine() && !notice->isVisible());

        driver.folder.write("job.py", std::string("# A new line.\n") + kScript);
        QVERIFY(
            soon([&] { return notice->isVisible() && notice->text().contains("job.py has changed since the run"); }));
        VERIFY_HAS(notice->text(), "the lines that the trace kept");
        QVERIFY(showsTimedLine() && !code->toPlainText().contains("A new line"));

        std::filesystem::remove(driver.folder / "job.py");
        QVERIFY(soon([&] { return notice->isVisible() && notice->text().contains("is not on this machine"); }));
        QVERIFY(showsTimedLine() && !driver.find<QToolButton>("editFrame")->isEnabled());
    }

    void aKeyExportsHtmlWithWhatWasAddedSinceTheTraceOpened()
    {
        WindowDriver driver;
        QVERIFY(openScript(driver));
        saveNote(*driver.trace().source, {0, {driver.trace().startNs, driver.trace().endNs}, "A late note"});
        driver.key(Qt::Key_H, Qt::ControlModifier | Qt::ShiftModifier);
        auto* dialog = driver.find<QFileDialog>();
        QVERIFY(dialog);
        QTest::keyClick(dialog->findChild<QLineEdit*>("fileNameEdit"), Qt::Key_Return);
        settle();
        const QString html = toQString(readFile(driver.folder / "t.html"));
        QVERIFY(html.contains("A late note") && html.contains("def first(): spin(0.2)"));
    }

    void withoutKeptLinesANewerFileGetsNoTimes()
    {
        WindowDriver driver;
        QVERIFY(openScript(driver, {"--no-source"}));
        BottomUpView* table = showBottomUp(driver);
        doubleClick(table, rowOf(table, "first"));
        const auto* code = static_cast<TimedPane*>(driver.find<QPlainTextEdit>("code"));
        QVERIFY(!code->times().empty());

        driver.folder.write("job.py", std::string("# A new line.\n") + kScript);
        QVERIFY(soon([&] { return code->toPlainText().contains("A new line"); }));
        VERIFY_HAS(driver.find<QLabel>("sourceNotice")->text(), "job.py is newer than the run");
        QVERIFY(code->times().empty());
    }
};

QTEST_MAIN(HostCodeTest)

#include "host_code_test.moc"
