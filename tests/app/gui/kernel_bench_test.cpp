// The kernel workbench on a real program, worked by key and mouse events. The replays have a scripted clock.

#include "model/store/tuned_kernels.h"
#include "tests/app/gui/window_driver.h"
#include "tests/support/child.h"
#include "views/kernel/source_editor.h"
#include "views/style/bar_list.h"

#include <QAction>
#include <QDockWidget>
#include <QFileDialog>
#include <QLineEdit>
#include <QMessageBox>
#include <QPushButton>
#include <QRegularExpression>
#include <QSpinBox>
#include <QTest>
#include <QTextBrowser>
#include <QToolButton>
#include <QTreeWidget>

using namespace gapline;
using namespace gapline::test;

namespace {

constexpr const char* kHeader = "#define WEIGHT(j) (j + 1)\n";
/// With Windows' line breaks, and a byte that is not UTF-8.
constexpr const char* kSums = "#include \"weight.h\" // Gr\xFC\xDF\r\n"
                              "kernel void sums(global uint* out, global const uint* in, int turns)\r\n"
                              "{\r\n"
                              "    const int i = get_global_id(0);\r\n"
                              "    for (int j = 0; j < turns; ++j)\r\n"
                              "        out[i] += in[i] * WEIGHT(j);\r\n"
                              "}\r\n";

/// A window with a recording of that kernel. Any source without its slow line is four times as fast.
struct Bench : WindowDriver {
    explicit Bench(const QString& mode = "plain")
    {
        folder.write("sums.cl", kSums);
        folder.write("weight.h", kHeader);
        launch(built("scenarios"), "sums_from_file " + mode);
        awaitTrace();
    }

    SourceEditor* editor() const
    {
        for (QPlainTextEdit* each : window.findChildren<QPlainTextEdit*>("kernelEditor")) {
            if (each->isVisible())
                return static_cast<SourceEditor*>(each);
        }
        return nullptr;
    }
    QString headline() const { return find<QLabel>("benchHeadline")->text(); }
    QString versionText() const { return find<QTextBrowser>("versionText")->toPlainText(); }

    void clickButton(const char* action) const
    {
        for (QToolButton* button : window.findChildren<QToolButton*>()) {
            if (button->defaultAction() == find<QAction>(action) && button->isVisible())
                return QTest::mouseClick(button, Qt::LeftButton);
        }
        qFatal("no button does %s", action);
    }

    void chooseVersion(const QString& name) const
    {
        const auto* list = find<QTreeWidget>("versions");
        const QTreeWidgetItem* row = list->findItems(name, Qt::MatchExactly).value(0);
        QVERIFY2(row, qPrintable(name));
        QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, list->visualItemRect(row).center());
    }

    void regainFocus()
    {
        window.activateWindow();
        QVERIFY(QTest::qWaitForWindowActive(&window));
    }

    void startTuning()
    {
        QTest::keyClick(&window, Qt::Key_T, Qt::ControlModifier | Qt::ShiftModifier);
        pressLaunch();
        regainFocus();
    }

    /// Stops as soon as there is a source.
    void captureOnly()
    {
        startTuning();
        QVERIFY(soon([&] { return editor() != nullptr; }));
        key(Qt::Key_Escape);
    }

    /// From 1.
    void retype(int line, const QString& text) const
    {
        QTest::keyClick(editor(), Qt::Key_Home, Qt::ControlModifier);
        for (int i = 1; i < line; ++i)
            QTest::keyClick(editor(), Qt::Key_Down);
        QTest::keyClick(editor(), Qt::Key_End, Qt::ShiftModifier);
        QTest::keyClicks(editor(), text);
    }

    void timeEdit()
    {
        editor()->setFocus();
        key(Qt::Key_Return, Qt::ControlModifier);
    }

    void saveAs(const char* action, const QString& name)
    {
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        find<QAction>(action)->trigger();
        auto* field = find<QFileDialog>()->findChild<QLineEdit*>("fileNameEdit");
        field->setText(name);
        QTest::keyClick(field, Qt::Key_Return);
        settle();
        regainFocus();
    }

    void answer(const char* button)
    {
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        QVERIFY(find<QMessageBox>());
        QTest::mouseClick(find<QMessageBox>()->findChild<QPushButton*>(button), Qt::LeftButton);
        settle();
    }

    FixTrial tryChosen()
    {
        clickButton("tryInProgram");
        pressLaunch();
        settle();
        regainFocus();
        return timeline().profile().trials.value().trials.at(0);
    }
};

} // namespace

class KernelBenchTest : public QObject {
    Q_OBJECT

    Settings m_settings;
    ScopedVariable m_scriptedTimes{"LD_PRELOAD", built("libgroup-clock.so")};
    ScopedVariable m_costly{"GAPLINE_COSTLY", "out[i] +="};
    ScopedVariable m_anyOrder{"ASAN_OPTIONS", "detect_leaks=0:verify_asan_link_order=0"};

private slots:
    void itTakesTheWindowAndGivesItBack()
    {
        Bench bench;
        const auto* findings = bench.find<QDockWidget>("Findings");
        const QRect dockPlace = findings->geometry();
        const QSize leastSize = bench.window.minimumSizeHint();
        bench.key(Qt::Key_K, Qt::ControlModifier);
        QVERIFY(!findings->isVisible() && !bench.view()->isVisible());
        QCOMPARE(bench.find<QWidget>("bench")->width(), bench.window.width());
        QVERIFY(bench.find<QSpinBox>("benchLaunch")->text().endsWith(" of 100"));
        QVERIFY(bench.window.minimumSizeHint().width() < 960);
        bench.clickButton("leaveBench");
        settle();
        QVERIFY(bench.view()->isVisible() && bench.view()->isEnabled());
        QCOMPARE(findings->geometry(), dockPlace);
        QCOMPARE(bench.window.minimumSizeHint(), leastSize);
    }

    void aTuningInTheTraceIsShownWithoutRunningTheProgram()
    {
        Bench bench;
        const auto* stored = bench.find<QTextBrowser>("storedTuning");
        saveTunedKernel(*bench.trace().source, {{.kernel = "another", .ns = 1000}});
        bench.key(Qt::Key_K, Qt::ControlModifier);
        QVERIFY(!stored->isVisible());
        bench.key(Qt::Key_K, Qt::ControlModifier);

        const TunedKernelRow kernel{.kernel = "sums",
                                    .launch = 7,
                                    .device = "a device",
                                    .ns = 4'000'000,
                                    .bestNs = 1'000'000,
                                    .patch =
                                        "--- a/sums.cl\n+++ b/sums.cl\n@@ -6,1 +6,1 @@\n-out[i] += x;\n+sum += x;\n"};
        const TunedLineRow line{.kernel = "sums", .file = "/a/sums.cl", .line = 6, .problems = "global-in-loop"};
        saveTunedKernel(*bench.trace().source, {kernel, {line}});
        QVERIFY(bench.open(bench.trace().source->name()));
        bench.key(Qt::Key_K, Qt::ControlModifier);
        QVERIFY(stored->isVisible());
        for (const char* part : {"Launch 7", "4.00 ms, and 1.00 ms", "sums.cl:6", "sum += x;"})
            VERIFY_HAS(stored->toPlainText(), part);
    }

    void aKernelThatHasChangedSinceItsRecordingIsNotKeptInThatTrace()
    {
        Bench bench;
        bench.folder.write("sums.cl", std::string(kSums) + "// Edited.\r\n");
        bench.startTuning();
        settle();
        VERIFY_HAS(bench.find<QWidget>("bench")->findChild<QLabel*>("noticeText")->text(),
                   "not the launch that was recorded");
        QVERIFY(bench.editor() && readTunedKernels(*bench.trace().source).empty());
    }

    void aRewriteIsShownLoadedSavedAndKeptInTheTrace()
    {
        Bench bench;
        bench.startTuning();
        settle();
        QCOMPARE(bench.editor()->textCursor().blockNumber(), 5);
        QVERIFY(bench.editor()->costAtCursor());
        VERIFY_HAS(bench.find<QTextBrowser>("lineText")->toPlainText(), "2,049,500 times");
        VERIFY_HAS(bench.find<QLabel>("rooflineCaption")->text(), "no floating-point operations");
        QCOMPARE(bench.find<BarList>("groupSizes")->rows().at(0).name, "1 (now)");
        const auto* list = bench.find<QTreeWidget>("versions");
        for (int row = 0; row < list->topLevelItemCount(); ++row) {
            bench.chooseVersion(list->topLevelItem(row)->text(0));
            QVERIFY2(!bench.versionText().contains(QRegularExpression("gapline t| --[a-z]")),
                     qPrintable(bench.versionText()));
        }

        bench.chooseVersion(list->findItems("groups of", Qt::MatchStartsWith).at(0)->text(0));
        QVERIFY(!bench.find<QAction>("useInEditor")->isEnabled());
        QCOMPARE(bench.tryChosen().appliedCount, 100);

        bench.chooseVersion("sum-in-register");
        VERIFY_HAS(bench.versionText(), "4.00 times as fast");
        VERIFY_HAS(bench.versionText(), "Safe if");
        VERIFY_HAS(bench.versionText(), "6 -         out[i] += in[i] * WEIGHT(j);");
        bench.clickButton("useInEditor");
        QVERIFY(!bench.editor()->toPlainText().contains("out[i] +="));
        QVERIFY(!bench.editor()->costAtCursor());
        bench.saveAs("savePatch", "fast.patch");
        QCOMPARE(Child({"patch", "-p1", "-i", "fast.patch"}, bench.folder.path()).finish().status, 0);
        QVERIFY(!toQString(readFile(bench.folder / "sums.cl")).contains("out[i] +="));

        const TunedKernel kept = readTunedKernels(*bench.trace().source).at(0);
        QCOMPARE(kept.lines.size(), 6U);
        QVERIFY(kept.kernel.bestNs < kept.kernel.ns && !kept.kernel.patch.empty());
    }

    void editsAreTimedCheckedAndTriedInTheProgram()
    {
        Bench bench;
        bench.captureOnly();
        bench.retype(6, "out[i] = out[i] + in[i] * WEIGHT(j) + nosuch;");
        bench.timeEdit();
        VERIFY_HAS(bench.headline(), "does not build");
        QCOMPARE(bench.editor()->textCursor().blockNumber(), 5);
        QVERIFY(bench.editor()->errorAtCursor()->error.contains("nosuch"));
        QVERIFY(!bench.find<QAction>("tryInProgram")->isEnabled());

        bench.retype(6, "out[i] = out[i] + in[i] * j;");
        QVERIFY(!bench.editor()->errorAtCursor());
        bench.timeEdit();
        VERIFY_HAS(bench.headline(), "Edit 2: Its output is wrong");
        QVERIFY(!bench.versionText().contains("times as fast"));
        QCOMPARE(bench.tryChosen().outcome, FixTrial::ChangesResults);

        bench.retype(6, "out[i] = out[i] + in[i] * WEIGHT(j);");
        bench.timeEdit();
        VERIFY_HAS(bench.headline(), "4.00 times as fast, with the same output");
        QVERIFY(bench.editor()->costAtCursor());
        const FixTrial trial = bench.tryChosen();
        QCOMPARE(trial.results, FixTrial::Same);
        QCOMPARE(trial.appliedCount, 100);
        QCOMPARE(bench.timeline().profile().trials->trials.size(), 2U);
        VERIFY_HAS(bench.versionText(), "In the program");

        bench.saveAs("savePatch", "edit.patch");
        QCOMPARE(Child({"patch", "-p1", "-i", "edit.patch"}, bench.folder.path()).finish().status, 0);
        std::string expected = kSums;
        expected.replace(expected.find("        out[i] +="), 17, "out[i] = out[i] +");
        QCOMPARE(readFile(bench.folder / "sums.cl"), expected);

        QTest::keyClicks(bench.editor(), " // wasd");
        QVERIFY(!bench.editor()->costAtCursor());
        VERIFY_HAS(bench.editor()->findChild<QLabel*>("staleRemark")->text(), "before the edit");
        bench.chooseVersion("Edit 2");
        bench.clickButton("useInEditor");
        VERIFY_HAS(bench.editor()->toPlainText(), "in[i] * j;");
        bench.chooseVersion("Edit 4");
        bench.clickButton("useInEditor");
        VERIFY_HAS(bench.editor()->toPlainText(), " // wasd");
    }

    void anEditOfAHeaderIsWhatGetsBuilt()
    {
        Bench bench("twice");
        bench.captureOnly();
        QTest::keyClick(bench.find<QWidget>("sourceFiles"), Qt::Key_Down);
        bench.retype(1, "#define WEIGHT(j) (j + 2)");
        bench.timeEdit();
        VERIFY_HAS(bench.headline(), "Its output is wrong");
        VERIFY_HAS(bench.versionText(), "weight.h");
        QCOMPARE(readFile(bench.folder / "weight.h"), kHeader);
        bench.retype(1, "#define WEIGHT(j) (1 + j)");
        bench.timeEdit();
        VERIFY_HAS(bench.versionText(), "Safe if the edit is right for the run's other builds");
    }

    void theCaptureLastsUntilAnotherTraceIsOpenedAndNoEditIsLostUnasked()
    {
        const Scratch temporary;
        Bench bench;
        const ScopedVariable place("TMPDIR", temporary.path());
        bench.captureOnly();
        bench.retype(3, "{ // mine");
        bench.key(Qt::Key_K, Qt::ControlModifier);
        bench.key(Qt::Key_K, Qt::ControlModifier);
        VERIFY_HAS(bench.editor()->toPlainText(), "// mine");
        bench.saveAs("saveCapture", "kept.capture");
        QVERIFY(readFile(bench.folder / "kept.capture").starts_with("Gapline capture"));

        QVERIFY(!bench.window.close());
        bench.answer("keep");
        QVERIFY(bench.window.isVisible() && !temporary.listing().empty());
        bench.window.document().openFiles({source("fixtures/format-1-nvidia.gapline")});
        settle();
        QVERIFY(bench.view()->isVisible());
        bench.answer("discard");
        QVERIFY(soon([&] { return temporary.listing().empty(); }));
        QVERIFY(!bench.find<QAction>("saveCapture")->isEnabled());
    }
};

QTEST_MAIN(KernelBenchTest)

#include "kernel_bench_test.moc"
