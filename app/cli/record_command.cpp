// `gapline record` and `gapline profile`, and the commands that pause and resume them.

#include "app/cli/commands.h"
#include "collector/launch/process_table.h"
#include "collector/launch/signal_relay.h"
#include "collector/remote/protocol.h"
#include "model/base/text.h"

#include <functional>

namespace gapline {
namespace {

/// The witness that each recorder forks looks the same, and is told by its parent.
bool isRecorder(const ProcessInfo& process)
{
    const auto looksSo = [](const ProcessInfo& p) {
        return p.arguments.size() > 2 && baseName(p.arguments[0]) == "gapline" && isRecordingCommand(p.arguments[1]) &&
               p.arguments[2] != "--serve";
    };
    return looksSo(process) && readProcess(process.parent).arguments != process.arguments;
}

RecordResult record(RecordOptions options)
{
    SignalRelay relay;
    options.signalMask = relay.originalMask();
    options.onNews = sayNews;
    if (options.capture.startsPaused)
        say(fmt::format("paused; start with: gapline resume {}", getpid()));
    const std::unique_ptr<Run> run = startRecording(std::move(options));
    const std::jthread listener = relay.listen([&](int signal, bool hasIt) {
        if (signal == SignalRelay::pauseSignal(true) || signal == SignalRelay::pauseSignal(false))
            run->setPaused(signal == SignalRelay::pauseSignal(true));
        else
            run->takeSignal(signal, hasIt);
    });
    RecordResult result = run->wait();

    if (!result.failure.empty()) {
        const bool neverStarted = result.path.empty() && (result.exitStatus == 126 || result.exitStatus == 127);
        throw LaunchError(neverStarted ? result.exitStatus : remote::kFailed, result.failure);
    }
    for (const std::string& warning : result.warnings)
        say(warning);
    if (result.isUseful)
        say(fmt::format("recorded {} and {} in {}", formatCount(result.callCount, "call"),
                        formatCount(result.commandCount, "command"), result.path.string()));
    return result;
}

} // namespace

int runRecord(RecordOptions options)
{
    return record(std::move(options)).exitStatus;
}

int runProfile(RecordOptions options)
{
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, nullptr, &mask);
    const RecordResult result = record(std::move(options));
    // Signals are no longer the program's, so Ctrl-C can end the report.
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    if (result.isUseful)
        runReport({.inputs = {result.path}});
    return result.exitStatus;
}

int runPause(const Request& request, bool pauses)
{
    std::vector<ProcessInfo> recorders = request.pid != 0 ? std::vector{readProcess(request.pid)} : ownProcesses();
    std::erase_if(recorders, std::not_fn(isRecorder));
    if (recorders.empty())
        throw Error("{}", request.pid != 0 ? fmt::format("process {} is not a running gapline record", request.pid)
                                           : "no gapline record of yours is running");
    for (const ProcessInfo& recorder : recorders) {
        if (kill(recorder.pid, SignalRelay::pauseSignal(pauses)) != 0)
            throw Error("cannot reach process {}: {}", recorder.pid, systemMessage());
        say(fmt::format("{} recorder {}", pauses ? "paused" : "resumed", recorder.pid));
    }
    return 0;
}

} // namespace gapline
