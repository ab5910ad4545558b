#pragma once

#include "collector/launch/target.h"
#include "collector/record/intake/intake.h"
#include "collector/record/sampling/rates.h"
#include "model/store/output_file.h"
#include "model/store/trials.h"

#include <functional>
#include <memory>

namespace gapline {

/// How an experiment runs a program again and again.
struct RepeatOptions {
    std::optional<int> mostPairs;   ///< Of timed runs, for each change.
    int leastPairs = 0;             ///< It goes on to this many, even if fewer decide.
    std::optional<int64_t> limitNs; ///< After this long a run counts as hung.
    bool isolates = true;
    bool allowsSideEffects = false; ///< Those that no sandbox holds back.
    std::string ignored;            ///< A regular expression for lines and file names that are no results.
    bool isFromDialog = false;      ///< Messages name the window's fields, and not options.
    FIELDS(mostPairs, leastPairs, limitNs, isolates, allowsSideEffects, ignored, isFromDialog)
};

/// What `gapline try` is asked for.
struct TrialRequest {
    std::string rule; ///< Empty for all.
    RepeatOptions repeat;
    std::filesystem::path fixedOutput; ///< If set, the program is also recorded with the faster fixes.
    /// An archive of the TrialPlan for the trace that the user is looking at. Without one, a new recording decides.
    std::string shownPlan;
    FIELDS(rule, repeat, fixedOutput, shownPlan)
};

struct RecordResult;

struct RecordOptions : TargetOptions {
    std::filesystem::path output; ///< Empty for the program's name with the next free number.
    bool replaceOutput = false;
    std::filesystem::path outputFolder; ///< For a numbered trace.
    wire::Settings settings;
    Capture capture;
    uint32_t samplingHz = 0;          ///< For each thread. Zero for no samples.
    std::vector<std::string> ownCode; ///< Packages and libraries that count as the user's.
    /// Whether it may measure what the driver spends on profiling, after the program has ended.
    bool calibrates = true;
    std::string sshHost;       ///< Where to record, if not here. The trace is fetched at the end.
    std::string remoteProgram; ///< Gapline's path there, if it is not in PATH.
    size_t backlogBytes = size_t{128} << 20;
    size_t sharedMemoryBytes = wire::kMaxChunks * wire::kChunkBytes; ///< For each process.
    std::optional<TrialRequest> trial;                               ///< To try the fixes too.

    /// Gets each step of a trial.
    std::function<void(const std::string&)> onProgress;
    /// Gets a fix or an edit after each timed pair, with its pairs and its interval so far. It has no outcome yet.
    std::function<void(const FixTrial&)> onPair;
    /// Is told whenever recording goes off or on, also by a delay or at the end of a slice. Any thread may call it.
    std::function<void(bool isPaused)> onPause;
    /// Readers should let go of the trace now, so that it can become a single file.
    std::function<void()> onFinishing;
    /// Gets each slice whose file is finished while the program runs on. Any thread may call it.
    std::function<void(const RecordResult&)> onSlice;

    // What another host is told.
    FIELDS(command, folder, variables, settings.timeOneIn, settings.withSource, settings.timeUnmaps,
           capture.startsPaused, capture.delayNs, capture.durationNs, capture.endsAtPause, samplingHz, ownCode,
           calibrates, backlogBytes, sharedMemoryBytes, trial)
};

/// Those of `gapline profile`, which disturb a program least.
inline void useProfileSettings(RecordOptions& options)
{
    options.settings.timeOneIn = wire::Settings::kAutoTiming;
    options.samplingHz = kUsualSamplingHz;
}

struct RecordResult {
    int exitStatus = 0;         ///< The target's, or 128 + n for signal n.
    std::filesystem::path path; ///< Empty if the trace was useless and an older one was kept instead.
    int64_t callCount = 0;
    int64_t commandCount = 0;
    bool isUseful = false;       ///< If not, the warnings say why.
    bool missesPrograms = false; ///< A process used OpenCL, or may have, without the tracer.
    std::vector<std::string> warnings;
    std::string failure; ///< Why the trace could not be written to its end.
    /// What a trial on this host measured, even if the trace could not be written.
    std::optional<FixTrials> trials;
    /// Sentences with words of the program's own output. They are shown, and never stored.
    std::vector<std::string> quotes;
    bool needsConsent = false; ///< The failure says which side effects more runs would have.
    /// The program ended between two slices. All but the exit status is of the last one, which `onSlice` has had.
    bool isOfEarlierSlice = false;
    bool isLeftRunning = false; ///< The program has not ended, and so has no exit status.

    // What another host tells. The rest is in its trace.
    FIELDS(exitStatus, callCount, commandCount, isUseful, warnings, failure, quotes, needsConsent, isOfEarlierSlice,
           isLeftRunning)
};

/// The part of a run that goes into one file.
struct RunSlice {
    int number = 0; ///< From 1.
    std::filesystem::path path;
    int64_t durationNs = 0; ///< That was just set for it, or zero.
    bool isOver = false;
    FIELDS(number, path, durationNs, isOver)
};

/// A program that runs with the tracer in it, here or on another host, and whose trace is being written.
class Run {
public:
    Run() = default;
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;
    virtual ~Run() = default;

    /// The growing trace of the first slice.
    virtual const std::filesystem::path& tracePath() const = 0;

    /// Returns when the target and its traced children have ended and the trace is finished. The callbacks run here.
    virtual RecordResult wait() = 0;

    /// Asks the target and its children to end, and kills them if they do not. For any thread.
    virtual void stop() = 0;

    /// Ends the slice, and then the wait. The program runs on untraced, and what it prints is thrown away. A trial
    /// cannot do that. For any thread.
    virtual void leaveRunning() {}

    /// Returns the slice that it is in, or after. A trial has none. For any thread.
    virtual RunSlice pause() { return {}; }

    /// Records again, for this long or with zero as the options say. After a slice it begins the next, in a new file.
    /// Throws Error if that cannot be made. For one thread at a time.
    virtual RunSlice resume(int64_t /*durationNs*/) { return {}; }

    /// Passes a signal on to the target, unless it has had it. Once the target has ended, it ends the wait for its
    /// children instead. For any thread.
    virtual void takeSignal(int signal, bool targetHasIt) = 0;
};

/// Claims the file that the options name, or the next free one for the program.
OutputFile outputFor(const RecordOptions& options, const std::filesystem::path& program);

/// For a later slice: the next free number after the same name.
OutputFile nextOutputFor(const RecordOptions& options, const std::filesystem::path& program);

/// Starts the target on this host. Throws LaunchError if it cannot run, and Error if it cannot be recorded; then no
/// file is left or harmed.
std::unique_ptr<Run> runLocally(RecordOptions options);

} // namespace gapline
