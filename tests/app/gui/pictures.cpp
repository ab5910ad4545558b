// pictures FOLDER [THEME WIDTH HEIGHT]: draws the manual's pictures, by clicking through the saved examples and the
// tutorial.

#include "tests/app/gui/window_driver.h"

#include <QApplication>
#include <QDir>
#include <QLabel>
#include <QTest>

using namespace gapline;
using namespace gapline::test;

namespace {

void prepare(WindowDriver& driver)
{
    const QStringList arguments = QApplication::arguments();
    driver.find<QAction>(qPrintable(arguments.value(2, "light")))->trigger();
    driver.window.resize(arguments.value(3, "1366").toInt(), arguments.value(4, "768").toInt());
}

void save(WindowDriver& driver, const QDir& folder, const QString& name)
{
    settle();
    // The status bar would show this machine's paths.
    driver.find<QLabel>("status")->clear();
    if (!driver.window.grab()
             .toImage()
             .convertToFormat(QImage::Format_RGB888)
             .save(folder.filePath(name + ".png"), "PNG", 0))
        qFatal("cannot write to %s", qPrintable(folder.path()));
}

void runErrand(WindowDriver& driver, const char* action)
{
    driver.find<QAction>(action)->trigger();
    driver.pressLaunch();
    while (driver.find<QAction>("stop")->isEnabled())
        QTest::qWait(100);
}

/// These run the tutorial's programs on this machine.
void drawTutorial(const QDir& folder)
{
    {
        WindowDriver driver;
        prepare(driver);
        driver.launch("/usr/bin/python3", toQString(source("../docs/tutorial/heat.py")));
        driver.awaitTrace();
        // The first run fills the driver's cache.
        driver.press("again");
        driver.awaitTrace();
        driver.tab("flameGraph");
        save(driver, folder, "host-code");
    }
    WindowDriver driver;
    prepare(driver);
    driver.launch(built("brighten"), {});
    driver.awaitTrace();
    driver.press("again");
    driver.awaitTrace();
    runErrand(driver, "tuneChosen");
    save(driver, folder, "tuning");
    driver.find<QAction>("workbench")->trigger();
    runErrand(driver, "tryAll");
    driver.tab("compared");
    save(driver, folder, "compare");
}

} // namespace

int main(int argc, char** argv)
{
    const QApplication application(argc, argv);
    const QDir folder(QDir(QApplication::arguments().value(1)).absolutePath());
    const Settings settings;
    struct Case {
        const char* name;
        const char* finding;
        const char* tab;
    };
    for (const auto& [name, finding, tab] : {Case{"missing_flush", "No flush", "source"},
                                             {"sync_after_each", "clFinish", "gaps"},
                                             {"leak", "never released", "objects"},
                                             {"create_kernel", "created again", "calls"},
                                             {"zeroing", "slower after", "kernelCharts"}}) {
        WindowDriver driver;
        prepare(driver);
        if (!driver.open(built(fmt::format("../share/gapline/examples/{}.gapline", name))))
            qFatal("%s does not open", name);
        if (std::string_view(name) == "sync_after_each") {
            while (!driver.session().segment() || driver.session().segment()->look != Look::SyncReturn)
                driver.key(Qt::Key_G);
            save(driver, folder, "first-screen");
        }
        if (!driver.clickFinding(finding))
            qFatal("%s does not show its finding", name);
        driver.tab(tab);
        if (std::string_view(name) == "leak")
            driver.key(Qt::Key_0);
        save(driver, folder, QString(name).replace('_', '-'));
    }
    drawTutorial(folder);
    return 0;
}
