// `gapline capture` and `gapline tune`.

#include "app/cli/commands.h"
#include "app/cli/terminal_job.h"
#include "collector/lab/kernel/capture_file.h"
#include "collector/launch/signal_relay.h"
#include "model/base/text.h"
#include "model/report/tuning_report.h"

namespace gapline {

int runCapture(CaptureOptions options)
{
    SignalRelay relay;
    options.signalMask = relay.originalMask();
    options.onNews = sayNews;
    CaptureRun run(options);
    const std::jthread listener = relay.listen([&](int signal, bool hasIt) { run.target().takeSignal(signal, hasIt); });
    const CaptureResult result = run.wait();
    if (!result.refusal.empty())
        throw Error("{}{}", result.refusal,
                    result.exitStatus == 0 ? "" : fmt::format(". The program ended with status {}", result.exitStatus));
    say(fmt::format("captured {} ({}). Next: {}", describeLaunch(summaryOf(result.launch)),
                    formatBytes(static_cast<int64_t>(file_size(options.output))),
                    joinShellWords({"gapline", "tune", options.output})));
    return result.exitStatus;
}

int runTune(const std::string& capture, const TuneOptions& options, bool asJson)
{
    TerminalJob job;
    const Tuning tuning = tune(capture, options, job);
    job.clear();
    print(asJson ? jsonReport(tuning) : textReport(tuning));
    return 0;
}

} // namespace gapline
