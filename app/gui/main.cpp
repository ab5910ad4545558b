#include "app/gui/dock_layout.h"
#include "app/gui/main_window.h"
#include "app/gui/png_file.h"
#include "app/gui/quit_signals.h"
#include "model/base/text.h"
#include "model/store/output_file.h"
#include "views/panels/start_page.h"

#include <QApplication>
#include <QCommandLineParser>
#include <QIcon>

using namespace gapline;

namespace {

constexpr int kBadInput = 1;
constexpr int kBadUsage = 2;

int fail(int status, const QString& message)
{
    fprintf(stderr, "gapline-gui: %s\n", printable(message.toStdString()).c_str());
    return status;
}

/// Without a display Qt warns about window hints and a runtime folder, neither of which a picture needs.
void drawOffscreen()
{
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qInstallMessageHandler([](QtMsgType type, const QMessageLogContext&, const QString& message) {
        if (type != QtWarningMsg)
            fprintf(stderr, "%s\n", qUtf8Printable(message));
    });
}

int saveScreenshot(MainWindow& window, const std::vector<std::string>& traces, const std::string& path, bool replace)
{
    OutputFile output(path, replace, OutputFile::Readers::AsUsual);
    window.show();
    if (!traces.empty()) {
        QObject::connect(&window, &MainWindow::loaded, [] { QApplication::exit(0); });
        QObject::connect(&window, &MainWindow::loadFailed,
                         [](const QString& message) { QApplication::exit(fail(kBadInput, message)); });
        window.document().openFiles(traces);
        if (const int status = QApplication::exec(); status != 0)
            return status;
    }
    // Panels fill in off this thread, and what they get is laid out over the next few turns of the event loop.
    constexpr int kQuietTurns = 4;
    for (int turns = 0; turns < kQuietTurns; turns = LatestJob::isAnyBusy() ? 0 : turns + 1)
        QApplication::processEvents(LatestJob::isAnyBusy() ? QEventLoop::WaitForMoreEvents : QEventLoop::AllEvents);
    writePng(window.grab().toImage(), output);
    output.keep();
    return 0;
}

} // namespace

int main(int argc, char** argv)
{
    // Latin-1 takes any bytes through the parser, and a file's name need not be UTF-8.
    QStringList arguments;
    for (int i = 0; i < argc; ++i)
        arguments << QString::fromLatin1(argv[i]);
    const QCommandLineOption screenshot("screenshot", "Draw the window to a file once the trace is loaded, and exit.",
                                        "PNG");
    const QCommandLineOption force("force", "Replace the screenshot if it exists.");
    const QCommandLineOption ownCode("own-code", "Treat this Python package or library as your own code. Repeatable.",
                                     "NAME");
    QCommandLineParser parser;
    parser.setApplicationDescription("The window of Gapline, a timeline profiler for OpenCL programs.");
    parser.addOptions({screenshot, force, ownCode});
    parser.addPositionalArgument("FILE", "A trace to open, in any format. Several are merged.", "[FILE...]");
    const QCommandLineOption help = parser.addHelpOption();
    const QCommandLineOption version = parser.addVersionOption();
    if (!parser.parse(arguments))
        return fail(kBadUsage, QString::fromUtf8(parser.errorText().toLatin1()));

    const bool hasDisplay = !qEnvironmentVariableIsEmpty("DISPLAY") ||
                            !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") ||
                            !qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM");
    if (!hasDisplay && !parser.isSet(screenshot) && !parser.isSet(help) && !parser.isSet(version))
        return fail(kBadInput, "there is no display; use --screenshot PNG, or gapline report");
    if (!hasDisplay)
        drawOffscreen();

    const QApplication application(argc, argv);
    QApplication::setOrganizationName("gapline");
    QApplication::setApplicationName("gapline");
    QApplication::setApplicationVersion(GAPLINE_VERSION);
    QApplication::setDesktopFileName("gapline");
    QApplication::setWindowIcon(applicationIcon());
    parser.process(arguments);

    try {
        const QuitSignals quitSignals;
        MainWindow window;
        // The screen that Qt makes up is too small for the verdict and the findings.
        if (!hasDisplay)
            window.resize(kUsefulWindowSize);
        std::vector<std::string> names;
        for (const QString& name : parser.values(ownCode))
            names.push_back(name.toLatin1().toStdString());
        window.document().setOwnCode(std::move(names));
        std::vector<std::string> traces;
        for (const QString& argument : parser.positionalArguments())
            traces.push_back(argument.toLatin1().toStdString());
        if (parser.isSet(screenshot))
            return saveScreenshot(window, traces, parser.value(screenshot).toLatin1().toStdString(),
                                  parser.isSet(force));
        window.show();
        if (!traces.empty())
            window.document().openFiles(traces);
        return QApplication::exec();
    } catch (const std::exception& error) {
        return fail(kBadInput, QString::fromUtf8(causeOf(error)));
    }
}
