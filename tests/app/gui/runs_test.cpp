// The list of runs, Prove, a trial's dots, the cards, Pause and Stop, worked by key and mouse events.

#include "collector/launch/process_table.h"
#include "model/base/text.h"
#include "model/report/report.h"
#include "tests/app/gui/window_driver.h"
#include "tests/support/child.h"
#include "tests/support/ssh_server.h"
#include "views/panels/code_sample_view.h"
#include "views/panels/trial_plot.h"

#include <QAction>
#include <QDoubleSpinBox>
#include <QLineEdit>
#include <QMessageBox>
#include <QPushButton>
#include <QSettings>
#include <QTest>
#include <QToolBar>
#include <QToolButton>
#include <QTreeWidget>
#include <csignal>

using namespace gapline;
using namespace gapline::test;

namespace {

std::string exampleTrace(const std::string& name)
{
    return built("../share/gapline/examples/" + name + ".gapline");
}

std::string unpackedAnswer(WindowDriver& driver, const std::string& name)
{
    Child unpacking({"gunzip", "-c", source("fixtures/answers/" + name + ".gapline.gz")}, driver.folder.path());
    return driver.folder.write(name + ".gapline", unpacking.finish().out);
}

/// Records a program, and gives its trace the result of a trial with two pairs.
void openTriedTrace(WindowDriver& driver)
{
    driver.launch(built("scenarios"), "rebuilds");
    driver.awaitTrace();
    const std::vector<Finding>& findings = driver.session().findings();
    const FixTrial trial{.rule = "rebuild",
                         .findings = std::ranges::find(findings, "rebuild", &Finding::rule)->tryKeys,
                         .outcome = FixTrial::Inconclusive,
                         .predictedNs = 300,
                         .runs = 2,
                         .part = Gain{1000, 100, -900, 1100},
                         .pairs = {{900, 950}, {1100, 850}}};
    saveTrials(*driver.trace().source, {.trials = {trial}});
    driver.open(driver.trace().source->name());
    driver.clickFinding("built again");
}

void clickButton(QWidget* parent, const char* name)
{
    QTest::mouseClick(parent->findChild<QAbstractButton*>(name), Qt::LeftButton);
}

void clickRun(WindowDriver& driver, int row, int column)
{
    auto* list = driver.find<QTreeWidget>("runList");
    if (!list->isVisible())
        clickButton(&driver.window, "runChooser");
    QTest::mouseClick(list->viewport(), Qt::LeftButton, {},
                      list->visualRect(list->model()->index(row, column)).center());
}

/// Confirms the dialog, and waits for all that follows.
void runErrand(WindowDriver& driver)
{
    driver.pressLaunch();
    soon([&] { return !driver.find<QAction>("stop")->isEnabled(); });
    settle();
}

void recordAgain(WindowDriver& driver)
{
    driver.press("again");
    driver.awaitTrace();
}

/// A script that runs an OpenCL program and then does the rest.
std::string scriptWith(const std::string& rest)
{
    return joinShellWords({built("scenarios")}) + " kernels 3; " + rest + '\n';
}

void addHosts()
{
    QTest::addColumn<bool>("isRemote");
    QTest::newRow("here") << false;
    QTest::newRow("over SSH") << true;
}

QString objectionOf(WindowDriver& driver)
{
    return driver.dialog()->findChild<QLabel*>("check")->text();
}

TrialPlot* visiblePlot(const QWidget* parent)
{
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    for (TrialPlot* plot : parent->findChildren<TrialPlot*>()) {
        if (plot->isVisible())
            return plot;
    }
    return nullptr;
}

/// Ends the process with the test, whatever that has found.
struct LeftProgram {
    explicit LeftProgram(const Scratch& folder) : pid(std::stoi(readFile(folder / "pid"))) {}
    LeftProgram(const LeftProgram&) = delete;
    LeftProgram& operator=(const LeftProgram&) = delete;
    ~LeftProgram() { kill(-pid, SIGKILL); }

    pid_t pid;
};

} // namespace

class RunsTest : public QObject {
    Q_OBJECT

    Settings m_settings;

private slots:
    void runsAreListedRenamedPinnedAndCompared()
    {
        WindowDriver driver;
        for (const char* name : {"leak", "zeroing", "sync_after_each"})
            QVERIFY(driver.open(exampleTrace(name)));
        const RunList& runs = driver.window.document().runs();
        driver.key(Qt::Key_D, Qt::ControlModifier);
        QVERIFY(driver.awaitTrace());
        QCOMPARE(driver.session().before()->trace().source->name(), exampleTrace("leak"));

        clickRun(driver, 1, 0);
        clickRun(driver, 1, 4);
        auto* editor = driver.find<QTreeWidget>("runList")->findChild<QLineEdit*>();
        QTest::keyClicks(editor, "with <b>pool");
        QTest::keyClick(editor, Qt::Key_Return);
        QVERIFY(soon([&] { return runs.baseline()->name == "with <b>pool"; }));
        clickRun(driver, 0, 1);
        QVERIFY(driver.awaitTrace());
        QCOMPARE(runs.entries().size(), 3U);
        VERIFY_HAS(driver.find<QToolButton>("runChooser")->text(), "leak");
        driver.press("compareBefore");
        QVERIFY(driver.awaitTrace());
        QCOMPARE(driver.session().before()->trace().source->name(), exampleTrace("zeroing"));
    }

    void theToolbarNeverOverflows()
    {
        WindowDriver driver;
        QVERIFY(driver.open(exampleTrace("leak")));
        const auto* tools = driver.find<QToolBar>();
        for (const int width : {1280, 960}) {
            driver.window.resize(width, 700);
            settle();
            QCOMPARE(tools->width(), width);
            for (QAction* action : tools->actions())
                QVERIFY2(tools->widgetForAction(action)->isVisible(), qPrintable(action->text()));
        }
    }

    void anEditInPlaceIsProvedAgainstTheKeptCopy()
    {
        WindowDriver driver;
        driver.folder.write("run.sh", scriptWith("sleep 0.3; pwd; echo 1 > out; echo old"));
        std::filesystem::create_directory(driver.folder / "venv");
        driver.folder.write("venv/pyvenv.cfg", "");
        std::filesystem::resize_file(driver.folder.write("venv/large", ""), uintmax_t{1} << 30);
        driver.launch("sh", "run.sh --password hunter2");
        QVERIFY(driver.awaitTrace());
        recordAgain(driver);
        // Its output has been written again, and that is no edit.
        driver.press("prove");
        VERIFY_HAS(objectionOf(driver), "compare the program with itself");
        for (const QLineEdit* field : driver.dialog()->findChildren<QLineEdit*>())
            QVERIFY(!field->text().contains("hunter2"));
        driver.type("oldCommand", "/bin/sh ./run.sh --password hunter2");
        VERIFY_HAS(objectionOf(driver), "compare the program with itself");
        QVERIFY(!driver.dialog()->findChild<QPushButton*>("launchButton")->isEnabled());
        driver.dialog()->reject();

        driver.folder.write("run.sh", scriptWith("pwd; echo 1 > out; echo new"));
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        driver.press("prove");
        VERIFY_HAS(objectionOf(driver), "compare the program with itself");
        VERIFY_HAS(driver.dialog()->findChild<QLabel*>("remark")->text(), "press Again first");
        driver.dialog()->reject();

        recordAgain(driver);
        driver.press("prove");
        VERIFY_HAS(driver.dialog()->findChild<QLabel*>("remark")->text(), "Changed since the baseline: run.sh.");
        runErrand(driver);
        const FixTrial proof = readTrials(*driver.trace().source).value().trials.at(0);
        QCOMPARE(proof.rule, "edit");
        QCOMPARE(proof.fix, "sh.3 (sh run.sh --password [masked]) against sh.1 (sh run.sh --password [masked])");
        VERIFY_HAS(toQString(proof.reason), "The edit is of run.sh.");
        // Only the earlier script can have printed that, and the folder that both print is no difference.
        QCOMPARE(proof.outcome, FixTrial::ChangesResults);
        VERIFY_HAS(driver.notice(), "old");
        QCOMPARE(std::ssize(proof.pairs), proof.runs);
        QCOMPARE(visiblePlot(driver.find<QWidget>("proofs"))->trial().pairs.size(), proof.pairs.size());
        VERIFY_HAS(toQString(textReport(driver.timeline().profile(), Markup::Terminal, false)), "An edit was measured");
    }

    void aFindingBeyondTheCardsLeavesTheOpenOne()
    {
        WindowDriver driver;
        QVERIFY(driver.open(exampleTrace("leak")));
        emit driver.session().cardAsked(driver.session().findings().size());
        QVERIFY(driver.find<FindingCard>()->isOpen());
    }

    void aTraceThatIsStillGrowingIsNotExported()
    {
        WindowDriver driver;
        driver.folder.write("run.sh", scriptWith("exec sleep 300"));
        driver.launch("sh", "run.sh");
        QVERIFY(soon([&] { return driver.session().isReady(); }));
        QVERIFY(!driver.find<QAction>("exportHtml")->isEnabled());
        driver.press("stop");
        QVERIFY(driver.awaitTrace());
        QVERIFY(driver.find<QAction>("exportHtml")->isEnabled());
    }

    void theBaselineSeesItsOwnFilesByAnyPathAndALaterEditIsInNeitherRun()
    {
        WindowDriver driver;
        const std::string setting = driver.folder.write("setting", "0.3");
        driver.folder.write("run.sh", scriptWith("test $(cat " + setting + ") != 9 || exit 9; echo 1 > out"));
        driver.launch("sh", "run.sh");
        QVERIFY(driver.awaitTrace());
        driver.folder.write("setting", "0.25");
        recordAgain(driver);
        driver.folder.write("setting", "9");
        driver.press("prove");
        runErrand(driver);
        const FixTrial proof = readTrials(*driver.trace().source).value().trials.at(0);
        QVERIFY2(proof.results != FixTrial::Differ && proof.runs > 0, proof.reason.c_str());
        QCOMPARE(readFile(setting), "9");
    }

    void aScriptThatWasSavedDuringItsRunProvesNothing()
    {
        WindowDriver driver;
        driver.folder.write("run.sh", scriptWith("echo 'size = 2' > settings.py"));
        driver.launch("sh", "run.sh");
        QVERIFY(driver.awaitTrace());
        driver.folder.write("run.sh", scriptWith("true"));
        recordAgain(driver);
        driver.press("prove");
        VERIFY_HAS(objectionOf(driver), "settings.py was saved while that ran");
    }

    void aBaselineWhoseProgramIsGoneProvesNothing()
    {
        WindowDriver driver;
        const Scratch elsewhere;
        const std::string program = elsewhere / "solver";
        std::filesystem::copy_file(built("scenarios"), program);
        driver.launch(program, "kernels 3");
        QVERIFY(driver.awaitTrace());
        std::filesystem::copy_file(built("scenarios"), program, std::filesystem::copy_options::overwrite_existing);
        driver.launch(program, "kernels 4");
        QVERIFY(driver.awaitTrace());
        driver.press("prove");
        VERIFY_HAS(objectionOf(driver), "solver has changed since");

        // A wrapper hides the name, so only the recording of OLD can tell.
        driver.type("oldCommand", toQString("sh " + driver.folder.write("wrap.sh", program + " kernels 3")));
        runErrand(driver);
        VERIFY_HAS(driver.notice(), "OLD would not be the program of solver.1");
        QVERIFY(!readTrials(*driver.trace().source));
    }

    void aSavedTrialHasItsDotsAndMoreRunsComeLiveAndKeepTheView_data() { addHosts(); }

    void aSavedTrialHasItsDotsAndMoreRunsComeLiveAndKeepTheView()
    {
        QFETCH(bool, isRemote);
        const SshServer server;
        const ScopedVariable path("PATH", server.searchPath());
        WindowDriver driver;
        openTriedTrace(driver);
        const auto plot = [&] { return visiblePlot(driver.card("built again")); };
        QVERIFY(plot()->dotOf(0, false).x() < plot()->dotOf(0, true).x());
        QVERIFY(plot()->dotOf(1, false).x() > plot()->dotOf(1, true).x());
        QCOMPARE(plot()->predictedTimeNs(), 700);

        driver.key(Qt::Key_N);
        driver.session().setRange(TimeRange{driver.trace().startNs, driver.trace().endNs});
        settle();
        QVERIFY(driver.clickFinding("built again"));
        const auto view = [&] {
            const TimeScale& scale = driver.view()->scale();
            return std::tuple(scale.nsAt(0), scale.nsAt(scale.width()), driver.session().selection(),
                              driver.session().range());
        };
        const auto before = view();
        std::set<size_t> counts;
        QObject watcher;
        const auto count = [&] {
            if (const TrialPlot* live = plot())
                counts.insert(live->trial().pairs.size());
        };
        connect(&driver.session().activity(), &Activity::trialsChanged, &watcher, count);
        clickButton(driver.card("built again"), "moreRuns");
        driver.type("host", isRemote ? SshServer::kHost : "");
        runErrand(driver);
        QVERIFY(view() == before);
        QVERIFY(driver.card("built again")->isOpen());
        QCOMPARE(counts.size(), 11U);
        QCOMPARE(plot()->trial().pairs.size(), 10U);
        VERIFY_HAS(toQString(plot()->trial().reason), "replaces an earlier measurement of 2 pairs");
    }

    void aCardLeadsWithItsGainAndNamesNoCommand()
    {
        WindowDriver driver;
        QVERIFY(driver.open(exampleTrace("sync_after_each")));
        FindingCard* card = driver.card("clFinish");
        const auto* gain = card->findChild<QLabel*>("gain");
        const auto* title = card->findChild<QLabel*>("title");
        QVERIFY(gain->y() < title->y() && gain->font().pointSizeF() > title->font().pointSizeF());
        QVERIFY(card->height() <= 14 * card->fontMetrics().height());
        QVERIFY(!card->findChild<CodeSampleView*>()->isVisible());
        clickButton(card, "disclose");
        QVERIFY(card->findChild<CodeSampleView*>()->isVisible());
        QVERIFY(card->findChild<CodeSampleView*>()->text().startsWith("An example, not your code"));
        QVERIFY(card->minimumSizeHint().width() <= 30 * card->fontMetrics().horizontalAdvance('n'));

        for (const std::string name : {"cold-kernel", "unchanged-upload", "host-post-process"}) {
            QVERIFY(driver.open(unpackedAnswer(driver, name)));
            for (const FindingCard* each : driver.window.findChildren<FindingCard*>())
                QVERIFY2(!each->text().contains("gapline ") && !each->text().contains(" --"), qPrintable(each->text()));
        }
    }

    void aCardsButtonRecordsWhatItLacks()
    {
        WindowDriver driver;
        QSettings().setValue("launch/sampling", false);
        QVERIFY(driver.open(exampleTrace("missing_flush")));
        const std::vector<Finding>& findings = driver.session().findings();
        const auto lacking = std::ranges::find(findings, NextStep::RecordSamples,
                                               [](const Finding& finding) { return finding.remedy.step.kind; });
        QVERIFY(lacking != findings.end());
        const QString title = toQString(lacking->title);
        QVERIFY(driver.clickFinding(title));
        clickButton(driver.card(title), "nextStep");
        driver.type("folder", toQString(driver.folder.path()));
        driver.launch(built("scenarios"), "forever");
        QVERIFY(soon([&] { return driver.session().isReady() && !driver.trace().samples.isEmpty(); }));
    }

    void aPausedRecordingSaysSo()
    {
        WindowDriver driver;
        driver.dialog()->findChild<QDoubleSpinBox*>("delay")->setValue(1000);
        driver.launch(built("scenarios"), "forever");
        const auto saysPaused = [&] {
            return QList<bool>{
                driver.find<QLabel>("paused")->isVisible(), driver.window.windowTitle().contains("paused"),
                driver.find<QLabel>("status")->text().contains("paused"), driver.find<QAction>("pause")->isChecked()};
        };
        QCOMPARE(saysPaused(), QList<bool>(4, true));
        QCOMPARE(driver.find<QLabel>("verdict")->text(), "Recording is paused");
        QVERIFY(soon([&] { return driver.output() == "ready\n"; }));
        clickButton(&driver.window, "resume");
        QVERIFY(soon([&] { return saysPaused() == QList<bool>(4, false); }));
        driver.press("pause");
        QVERIFY(soon([&] { return saysPaused() == QList<bool>(4, true); }));
        driver.press("stop");
        QVERIFY(driver.awaitTrace());
        QCOMPARE(saysPaused(), QList<bool>(4, false));
    }

    void theRecordingEndsAndTheProgramRunsOn_data() { addHosts(); }

    void theRecordingEndsAndTheProgramRunsOn()
    {
        QFETCH(bool, isRemote);
        const SshServer server;
        const ScopedVariable path("PATH", server.searchPath());
        const Scratch work;
        std::optional<LeftProgram> program;
        {
            WindowDriver driver;
            // Once it is told to, it prints more than a pipe holds.
            work.write("run.sh", "echo $$ > pid; " + built("scenarios") +
                                     " forever &\nuntil [ -e go ]; do sleep 0.05; done\n"
                                     "head -c 1000000 /dev/zero && echo more && kill -0 $! && touch printed; wait\n");
            driver.type("host", isRemote ? SshServer::kHost : "");
            driver.type("folder", toQString(work.path()));
            driver.launch("sh", "run.sh");
            QVERIFY(soon([&] { return driver.output() == "ready\n"; }));
            program.emplace(work);
            driver.window.activateWindow();
            QVERIFY(QTest::qWaitForWindowActive(&driver.window));
            QTest::keyClick(&driver.window, Qt::Key_E, Qt::ControlModifier | Qt::ShiftModifier);
            QVERIFY(driver.awaitTrace());
            QVERIFY(soon([&] { return driver.find<QAction>("launch")->isEnabled(); }));
            QVERIFY(driver.trace().isComplete && !driver.trace().calls.empty() && !driver.trace().exitStatus);
            VERIFY_HAS(driver.find<QLabel>("status")->text(), "The program runs on");
        }
        work.write("go", "");
        QVERIFY(eventually([&] { return std::filesystem::exists(work / "printed"); }));
    }

    void closingTheWindowCanLeaveTheProgramRunning()
    {
        WindowDriver driver;
        driver.launch("sh", toQString("-c 'echo $$ > pid; exec " + built("scenarios") + " forever'"));
        QVERIFY(soon([&] { return driver.output() == "ready\n"; }));
        const LeftProgram program(driver.folder);
        driver.press("pause");
        QVERIFY(!driver.window.close());
        for (QAbstractButton* button : driver.find<QMessageBox>()->buttons()) {
            if (button->text().contains("Leave"))
                QTest::mouseClick(button, Qt::LeftButton);
        }
        QVERIFY(soon([&] { return driver.window.isHidden(); }));
        QVERIFY(loadTrace(driver.folder / "sh.1.gapline").isComplete);
        QVERIFY(isStillRunning(readProcess(program.pid)));
    }
};

QTEST_MAIN(RunsTest)

#include "runs_test.moc"
