// Try in the window, on real programs, worked by key and mouse events.

#include "model/base/text.h"
#include "model/store/trials.h"
#include "tests/app/gui/window_driver.h"
#include "tests/support/child.h"
#include "tests/support/listener.h"
#include "views/style/page_tabs.h"

#include <QAction>
#include <QDialog>
#include <QFile>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSettings>
#include <QTest>
#include <QToolButton>
#include <csignal>

using namespace gapline;
using namespace gapline::test;

class ExperimentsTest : public QObject {
    Q_OBJECT

    static QLineEdit* field(WindowDriver& driver, const char* name)
    {
        return driver.dialog()->findChild<QLineEdit*>(name);
    }

    static void pressOnCard(WindowDriver& driver, const QString& title, const char* button)
    {
        QVERIFY(driver.clickFinding(title));
        QTest::mouseClick(driver.card(title)->findChild<QToolButton*>(button), Qt::LeftButton);
    }

    /// Confirms the dialog, and waits for all that follows.
    static void confirm(WindowDriver& driver)
    {
        driver.pressLaunch();
        QVERIFY(!driver.find<QAction>("launch")->isEnabled());
        QVERIFY(soon([&] { return !driver.find<QAction>("stop")->isEnabled(); }));
        settle();
    }

    Settings m_settings;

private slots:
    void tryOnACardMeasuresItsFixAndKeepsTheResultWithTheTrace()
    {
        WindowDriver driver;
        driver.launch(built("scenarios"), "rebuilds");
        QVERIFY(driver.awaitTrace());
        const QString path = driver.window.document().path();
        QSettings().setValue("launch/command", "SECRET=1 another-program");
        pressOnCard(driver, "built again", "try");
        QCOMPARE(field(driver, "command")->text(), toQString(built("scenarios") + " rebuilds"));
        QCOMPARE(field(driver, "folder")->text(), toQString(driver.trace().folder));
        QVERIFY(!field(driver, "trace")->isVisible());
        QVERIFY(driver.dialog()->findChild<QLabel*>("errand")->text().contains("sandbox"));
        confirm(driver);

        QCOMPARE(driver.window.document().path(), path);
        const FixTrial trial = readTrials(TraceSource(path.toStdString())).value().trials.at(0);
        QCOMPARE(trial.results, FixTrial::Same);
        QVERIFY(trial.appliedCount > 0 && trial.runs > 0);
        VERIFY_HAS(driver.card("built again")->text(), "Measured");
        // Whether the fix wins depends on the machine. Only a winner is recorded for a comparison.
        QCOMPARE(driver.session().comparison() != nullptr, trial.outcome == FixTrial::Faster);
    }

    void aProgramThatTalksToAServiceIsRunAgainOnlyWithConsent()
    {
        const Listener service;
        WindowDriver driver;
        driver.launch(built("scenarios"), "rebuilds");
        QVERIFY(driver.awaitTrace());
        pressOnCard(driver, "built again", "try");
        const std::string script = service.greeting() + "; exec \"$0\" rebuilds";
        driver.type("command", toQString(joinShellWords({"bash", "-c", script, built("scenarios")})));
        confirm(driver);
        auto* question = driver.window.findChild<QMessageBox*>();
        QVERIFY(question && question->isVisible());
        QVERIFY(!driver.timeline().profile().trials);
        QVERIFY(service.callCount() <= 1);

        QTest::mouseClick(question->findChild<QPushButton*>("allow"), Qt::LeftButton);
        QVERIFY(soon([&] { return driver.timeline().profile().trials.has_value(); }));
        QCOMPARE(driver.timeline().profile().trials->trials.at(0).results, FixTrial::Same);
    }

    void theRunsWithAndWithoutAWinnerAreShownSideBySide()
    {
        WindowDriver driver;
        const std::string tried =
            driver.folder.write("t.gapline", readFile(source("fixtures/format-1-nvidia.gapline")));
        const std::string before = source("fixtures/import/radeon-2.txt");
        const std::string after = source("fixtures/import/radeon-3.txt");
        driver.window.document().openTried(tried, {before, after});
        QVERIFY(soon([&] { return driver.session().comparison() != nullptr; }));
        settle();
        QCOMPARE(driver.window.document().path(), toQString(tried));
        QVERIFY(driver.tab("compared")->findChild<QWidget*>("rounds")->isVisible());
        QCOMPARE(driver.session().before()->trace().source->name(), before);
        QCOMPARE(driver.session().after()->trace().source->name(), after);
    }

    void theResultForAnOlderTraceGoesIntoACopy()
    {
        WindowDriver driver;
        const std::string released = readFile(source("fixtures/format-1-nvidia.gapline"));
        const std::string path = driver.folder.write("old.gapline", released);
        QVERIFY(driver.open(path));
        driver.key(Qt::Key_T, Qt::ControlModifier);
        QVERIFY(field(driver, "trace")->isVisible());
        const QString copy = field(driver, "trace")->text();
        driver.type("command", toQString(built("scenarios") + " kernels 3"));
        confirm(driver);
        QVERIFY2(driver.window.document().path() == copy, qPrintable(driver.notice()));
        QVERIFY(driver.timeline().profile().trials);
        QCOMPARE(readFile(path), released);
    }

    void aMaskedCommandOfATraceIsNotRun()
    {
        WindowDriver driver;
        driver.launch(built("scenarios"), "rebuilds plain --password hunter2");
        QCOMPARE(driver.find<QLabel>("status")->text().contains("hunter2"), false);
        QVERIFY(driver.awaitTrace());
        QSettings().sync();
        QCOMPARE(QFile::permissions(QSettings().fileName()) & (QFile::ReadGroup | QFile::ReadOther),
                 QFile::Permissions());

        pressOnCard(driver, "built again", "try");
        QVERIFY(field(driver, "command")->text().endsWith("--password '[masked]'"));
        VERIFY_HAS(driver.dialog()->findChild<QLabel*>("check")->text(), "Runs ");
        driver.dialog()->reject();
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);

        QSettings().setValue("launch/command", "another-program");
        QVERIFY(QFile::copy(driver.window.document().path(), "other.gapline") && driver.open("other.gapline"));
        pressOnCard(driver, "built again", "try");
        QVERIFY(field(driver, "command")->text().endsWith("--password [masked]"));
        driver.pressLaunch();
        VERIFY_HAS(driver.dialog()->findChild<QLabel*>("check")->text(), "Type the real value");
        QVERIFY(!driver.find<QAction>("stop")->isEnabled());
    }

    void theSettingsGetNoSecretAndOnlyTheSameWindowRunsItAgain()
    {
        const QString script = R"(-c 'echo "$2 $API_KEY $N" >ran; exec "$0" kernels 3' )" +
                               toQString(built("scenarios")) + " --password hunter2 s3same77";
        const QString variables = "N=4\n\nAPI_KEY=s3same77\n DB_PASSWORD=correct horse";
        const auto environment = [](WindowDriver& driver) {
            return driver.dialog()->findChild<QPlainTextEdit*>("environment");
        };
        std::string trace;
        {
            WindowDriver driver;
            driver.type("command", "sh " + script);
            environment(driver)->setPlainText(variables);
            for (int launch = 0; launch < 2; ++launch) {
                QCOMPARE(field(driver, "command")->text(), "sh " + script);
                driver.pressLaunch();
                QVERIFY(driver.awaitTrace());
                QCOMPARE(readFile(driver.folder / "ran"), "hunter2 s3same77 4\n");
                QVERIFY(QFile::remove("ran"));
                QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
            }
            trace = readFile(driver.window.document().path().toStdString());
        }
        QCOMPARE(trace.find("s3same77"), std::string::npos);
        QSettings().sync();
        const QString stored = toQString(readFile(QSettings().fileName().toStdString()));
        VERIFY_HAS(stored, "--password [masked] [masked]");
        for (const char* secret : {"hunter2", "s3same77", "horse"})
            QVERIFY2(!stored.contains(secret), qPrintable(stored));

        WindowDriver driver(WindowDriver::KeepsSettings);
        const auto expectRefusal = [&] {
            VERIFY_HAS(driver.dialog()->findChild<QLabel*>("check")->text(), "Type the real value");
            VERIFY_HAS(environment(driver)->toPlainText(), "N=4");
            VERIFY_HAS(environment(driver)->toPlainText(), "API_KEY=[masked]");
            driver.pressLaunch();
            QVERIFY(!driver.find<QAction>("stop")->isEnabled());
        };
        driver.find<QAction>("again")->trigger();
        expectRefusal();
        driver.type("command", "sh " + script);
        expectRefusal();
        driver.dialog()->reject();
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);

        QVERIFY(driver.open(driver.folder.write("earlier.gapline", trace)));
        driver.key(Qt::Key_T, Qt::ControlModifier);
        expectRefusal();
        QVERIFY(!QFile::exists("ran"));
    }

    void aSecretGoesBackOnlyWhereItsMaskWasLeft()
    {
        const TypedCommand real{{{"API_KEY", "a b"}, {"N", "4"}},
                                {"./old", "--password", "hunter2", "--token=swordfish", "--secret", "sesame"}};
        const MaskedCommand command(real);
        QCOMPARE(command.shown().variables[0].second, "[masked]");
        QCOMPARE(command.shown().variables[1].second, "4");
        QCOMPARE(command.shown().words,
                 Words({"./old", "--password", "[masked]", "--token=[masked]", "--secret", "[masked]"}));
        QCOMPARE(command.restored(command.shown()).words, real.words);
        QVERIFY(command.restored(command.shown()).variables == real.variables);

        const auto restored = [&](const char* line) { return command.restored(parseTypedCommand(line, true)).words; };
        QCOMPARE(restored("./new --secret [masked] -n 2 --password [masked]"),
                 Words({"./new", "--secret", "sesame", "-n", "2", "--password", "hunter2"}));
        QVERIFY_THROWS_EXCEPTION(Error, restored("./new --user [masked]"));
        QVERIFY_THROWS_EXCEPTION(Error, restored("OTHER=[masked] ./new"));
    }

    void aSignalRemovesTheTemporaryMerge()
    {
        for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
            const Scratch folder;
            const Scratch temporary;
            Child window({built("../bin/gapline-gui"), source("fixtures/format-1-nvidia.gapline"),
                          source("fixtures/format-2-python.gapline")},
                         folder.path(),
                         {{"TMPDIR", temporary.path()},
                          {"XDG_CONFIG_HOME", folder.path()},
                          {"XDG_RUNTIME_DIR", folder.path()},
                          {"QT_QPA_PLATFORM", "offscreen"}});
            QVERIFY(eventually([&] { return !temporary.listing().empty(); }));
            kill(window.pid(), signal);
            QCOMPARE(window.finish().status, 128 + signal);
            QCOMPARE(temporary.listing(), "");
        }
    }

    void stopEndsATrialAndLeavesTheTraceAsItWas()
    {
        WindowDriver driver;
        QVERIFY(driver.open(source("fixtures/format-1-nvidia.gapline")));
        driver.press("tryAll");
        driver.type("command", "sleep 300");
        driver.type("trace", toQString(driver.folder / "copy.gapline"));
        driver.pressLaunch();
        QVERIFY(soon([&] { return driver.find<QLabel>("status")->text().startsWith("Run 1"); }));
        driver.press("stop");
        VERIFY_HAS(driver.notice(), "cancelled");
        QVERIFY(driver.find<QAction>("launch")->isEnabled() && driver.find<FindingCard>());
        QCOMPARE(driver.folder.listing(), "");
    }
};

QTEST_MAIN(ExperimentsTest)

#include "app/gui/masked_command.h"
#include "experiments_test.moc"
