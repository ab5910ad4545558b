#include "app/cli/commands.h"

#include "collector/install_paths.h"
#include "collector/launch/signal_relay.h"
#include "model/base/text.h"
#include "model/report/report.h"
#include "model/store/trace_loader.h"

#include <sys/resource.h>

namespace gapline {

void say(const std::string& message)
{
    fputs(("gapline: " + printable(message) + '\n').c_str(), stderr);
}

int runRecord(RecordOptions options)
{
    SignalRelay relay;
    options.signalMask = relay.originalMask();
    options.onNews = [](const std::string& news) { say(news + ". Ctrl-C ends the wait."); };
    Recorder recorder(std::move(options));

    // Each traced process takes a descriptor. Only now, so that the target keeps the limit that it was given.
    if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    const std::jthread listener = relay.listen([&](int signal, bool hasIt) { recorder.takeSignal(signal, hasIt); });
    const RecordResult result = recorder.wait();

    if (!result.failure.empty())
        throw Error("{}", result.failure);
    for (const std::string& warning : result.warnings)
        say(warning);
    if (result.isUseful)
        say(fmt::format("recorded {} and {} in {}", formatCount(result.callCount, "call"),
                        formatCount(result.commandCount, "command"), result.path.string()));
    return result.exitStatus;
}

int runReport(const std::string& path, bool asJson)
{
    const Profile profile(loadTrace(path));
    const std::string report = asJson ? jsonReport(profile) : textReport(profile);
    if (fputs(report.c_str(), stdout) == EOF || fflush(stdout) != 0)
        throw Error("cannot write the report: {}", systemMessage());
    return 0;
}

int runView(const std::string& path)
{
    const std::string gui = installedPath("bin/gapline-gui");
    execl(gui.c_str(), gui.c_str(), path.empty() ? nullptr : "--", path.c_str(), nullptr);
    throw Error("cannot start {}: {}. If this Gapline was built without its window, use gapline report, or open the "
                "trace on another machine",
                gui, systemMessage());
}

} // namespace gapline
