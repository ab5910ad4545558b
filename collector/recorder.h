#pragma once

#include "collector/intake/intake.h"
#include "collector/launch/process.h"

#include <functional>
#include <memory>

namespace gapline {

struct RecordOptions {
    std::vector<std::string> command;
    std::filesystem::path folder; ///< Where the target runs. Empty for the current one.
    std::vector<std::pair<std::string, std::string>> variables;
    std::filesystem::path output; ///< Empty for the program's name with the next free number.
    bool replaceOutput = false;
    std::filesystem::path outputFolder; ///< For a numbered trace.
    wire::Settings settings;
    Capture capture;
    bool calibrates =
        true;            ///< Whether it may measure what the driver spends on profiling, after the program has ended.
    std::string sshHost; ///< Where to record, if not here. The trace is fetched at the end.
    std::string remoteProgram; ///< Gapline's path there, if it is not in PATH.
    size_t backlogBytes = size_t{128} << 20;
    size_t sharedMemoryBytes = wire::kMaxChunks * wire::kChunkBytes; ///< For each process.
    std::optional<sigset_t> signalMask;                              ///< The target's, if not the calling thread's.

    /// If set, it gets the target's stdout and stderr, and the target runs away from the terminal with no input.
    std::function<void(std::string_view)> onOutput;
    /// Gets news for the user while the recording runs, such as what it is waiting for.
    std::function<void(const std::string&)> onNews;
    /// Readers should let go of the trace now, so that it can become a single file.
    std::function<void()> onFinishing;
};

struct RecordResult {
    int exitStatus = 0;         ///< The target's, or 128 + n for signal n.
    std::filesystem::path path; ///< Empty if the trace was useless and an older one was kept instead.
    int64_t callCount = 0;
    int64_t commandCount = 0;
    bool isUseful = false; ///< If not, the warnings say why.
    std::vector<std::string> warnings;
    std::string failure; ///< Why the trace could not be written to its end.
};

/// Runs a program with the tracer in it and writes its trace.
class Recorder {
public:
    /// Starts the target. Throws LaunchError if it cannot run, and Error if it cannot be recorded; then no file is
    /// left or harmed.
    explicit Recorder(RecordOptions options);
    Recorder(const Recorder&) = delete;
    Recorder& operator=(const Recorder&) = delete;
    ~Recorder();

    /// The growing trace.
    std::filesystem::path tracePath() const;

    /// Returns when the target and its traced children have ended and the trace is finished. The callbacks run here.
    RecordResult wait();

    /// Asks the target and its children to end, and kills them if they do not. For any thread.
    void stop();

    /// For any thread.
    void setPaused(bool isPaused);

    /// Passes a signal on to the target, unless it has had it. Once the target has ended, it ends the wait for its
    /// children instead. For any thread.
    void takeSignal(int signal, bool targetHasIt);

    class Run;

private:
    std::unique_ptr<Run> m_run;
};

} // namespace gapline
