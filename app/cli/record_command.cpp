// `gapline record` and `gapline profile`.

#include "app/cli/commands.h"
#include "app/cli/orders.h"
#include "collector/launch/install_paths.h"
#include "collector/launch/signal_relay.h"
#include "collector/remote/protocol.h"
#include "model/base/text.h"

namespace gapline {
namespace {

/// Tells the user of the slices that end while the program runs on.
class SliceTeller {
public:
    SliceTeller(bool reports, const sigset_t& signalMask) : m_reports(reports), m_signalMask(signalMask) {}

    void tell(const RecordResult& slice)
    {
        m_hasFailed |= !slice.failure.empty();
        if (slice.failure.empty())
            sayRecorded(slice);
        else
            say(slice.failure);
        const bool hasReport = m_reports && slice.isUseful && slice.failure.empty();
        m_thread = std::jthread([this, hasReport, path = slice.path, earlier = std::move(m_thread)]() mutable {
            if (earlier.joinable())
                earlier.join();
            // Ctrl-C ends the program with the report.
            const bool isInterrupted = hasReport && isBySignal(printReport(path));
            if (!isInterrupted && !m_hasRunEnded)
                say(fmt::format("the program runs on; take another slice with: gapline resume {}", getpid()));
        });
    }

    void noteEndOfRun() { m_hasRunEnded = true; }
    bool hasFailed() const { return m_hasFailed; }

private:
    /// In a process of its own, so that Ctrl-C can end it, and a recorder that lives for days keeps none of its memory.
    /// Returns its status.
    int printReport(const std::string& path) const
    {
        try {
            const pid_t report = spawn({.program = installedPath("bin/gapline"),
                                        .arguments = {"gapline", "report", "--", path},
                                        .environment = Environment::inherited(),
                                        .signalMask = m_signalMask});
            return reap(report, true).value_or(0);
        } catch (const Error& error) {
            say(error.what());
            return remote::kFailed;
        }
    }

    bool m_reports;
    sigset_t m_signalMask;
    bool m_hasFailed = false;
    std::atomic<bool> m_hasRunEnded = false;
    std::jthread m_thread;
};

RecordResult record(RecordOptions options, bool reportsSlices)
{
    SignalRelay relay;
    OrderServer orders;
    SliceTeller teller(reportsSlices, relay.originalMask());
    options.signalMask = relay.originalMask();
    options.onNews = sayNews;
    options.onSlice = [&](const RecordResult& slice) {
        teller.tell(slice);
        orders.announce(slice);
    };
    if (options.capture.startsPaused)
        say(fmt::format("paused; start with: gapline resume {}", getpid()));
    const std::unique_ptr<Run> run = startRecording(std::move(options));
    const std::jthread listener = relay.listen(std::bind_front(&Run::takeSignal, run.get()));
    const std::jthread server = orders.serve(*run);
    RecordResult result = run->wait();
    teller.noteEndOfRun();

    if (!result.isOfEarlierSlice) {
        orders.announce(result);
        if (!result.failure.empty()) {
            const bool neverStarted = result.path.empty() && (result.exitStatus == 126 || result.exitStatus == 127);
            throw LaunchError(neverStarted ? result.exitStatus : remote::kFailed, result.failure);
        }
        sayRecorded(result);
    }
    if (teller.hasFailed())
        result.exitStatus = remote::kFailed;
    return result;
}

} // namespace

void sayRecorded(const RecordResult& result)
{
    for (const std::string& warning : result.warnings)
        say(warning);
    if (result.isUseful)
        say(fmt::format("recorded {} and {} in {}", formatCount(result.callCount, "call"),
                        formatCount(result.commandCount, "command"), result.path.string()));
}

int runRecord(RecordOptions options)
{
    return record(std::move(options), false).exitStatus;
}

int runProfile(RecordOptions options)
{
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, nullptr, &mask);
    // Whoever pauses a profile wants its report, and the program may never end.
    options.capture.endsAtPause = true;
    const RecordResult result = record(std::move(options), true);
    // Signals are no longer the program's, so Ctrl-C can end the report.
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    if (result.isUseful && !result.isOfEarlierSlice)
        runReport({.inputs = {result.path}});
    return result.exitStatus;
}

} // namespace gapline
