// A recording on this host.

#include "collector/launch/install_paths.h"
#include "collector/launch/machine_load.h"
#include "collector/record/ingest/trace_builder.h"
#include "collector/record/run/recorded_file.h"
#include "collector/record/run/untraced_watch.h"

#include <malloc.h>

namespace fs = std::filesystem;

namespace gapline {
namespace {

class LocalRun : public Run {
public:
    explicit LocalRun(RecordOptions options)
        : m_options(std::move(options)), m_program(programFor(m_options)),
          m_file(makeFile(outputFor(m_options, m_program))),
          m_firstPath(m_file->workingPath()), m_slice{1, m_file->path()}, m_session(tracerPath()),
          m_backlog(m_options.backlogBytes), m_schedule(m_options.capture),
          m_intake(m_session.listen(), m_options.settings, m_schedule, m_options.sharedMemoryBytes, m_backlog,
                   m_options.samplingHz)
    {
        m_builder.open(m_file->tables());
        m_builder.frames().setOwnCode(m_options.ownCode);
        if (m_options.settings.withSource)
            m_builder.frames().keepSources();
        if (m_options.launcher)
            m_builder.frames().setLocator(std::bind_front(&Launcher::locate, m_options.launcher));
        m_load = LoadMeter();
        m_target.emplace(m_options, m_session);
        m_untraced.emplace(m_target->pid());
        m_writingThread = std::thread([this] { writeBatches(); });
    }

    ~LocalRun() override
    {
        m_intake.requestStop();
        if (m_writingThread.joinable())
            m_writingThread.join();
    }

    const fs::path& tracePath() const override { return m_firstPath; }
    void stop() override
    {
        m_target->stop();
        interruptCalibration();
    }
    void takeSignal(int signal, bool targetHasIt) override
    {
        if (signal != SIGUSR1 && signal != SIGUSR2)
            interruptCalibration();
        m_target->takeSignal(signal, targetHasIt);
    }

    void leaveRunning() override
    {
        const std::lock_guard lock(m_mutex);
        m_isLeaving = true;
        m_schedule.endSlice();
        releaseIfDue();
    }

    RunSlice pause() override
    {
        std::unique_lock lock(m_mutex);
        RunSlice slice{.number = m_slice.number, .path = m_slice.path};
        if (m_hasEnded)
            return slice;
        slice.isOver = m_schedule.pause();
        lock.unlock();
        m_schedule.awaitFollower();
        return slice;
    }

    RunSlice resume(int64_t durationNs) override
    {
        RunSlice slice = scheduleSlice(durationNs);
        // The very next request to a service is then in the trace.
        m_schedule.awaitFollower();
        return slice;
    }

    RecordResult wait() override
    {
        RecordedFile::Exit exit{.status = m_target->wait([this] { return m_intake.members(); })};
        m_hasTargetEnded = true;
        exit.launchNs = m_target->startNs();
        exit.runNs = m_target->runNs();
        exit.otherLoadShare = m_load.otherShare();
        Intake::Notes notes = m_intake.finish();
        m_writingThread.join();
        if (m_failure.empty())
            m_failure = notes.failure;
        // A file that is still open when the program is let go has failed.
        if (m_file && m_target->isReleased()) {
            RecordResult failed = finishFile(std::move(notes), std::nullopt);
            failed.isLeftRunning = true;
            return failed;
        }
        if (m_file)
            return finishFile(std::move(notes), exit);

        RecordResult result = m_lastSlice;
        result.exitStatus = exit.status;
        result.isOfEarlierSlice = true;
        result.isLeftRunning = m_target->isReleased();
        return result;
    }

private:
    std::unique_ptr<RecordedFile> makeFile(OutputFile output)
    {
        return std::make_unique<RecordedFile>(std::move(output), m_options, m_program, m_builder.frames());
    }

    RunSlice scheduleSlice(int64_t durationNs)
    {
        std::unique_lock lock(m_mutex);
        throwIfEnded();
        if (const std::optional<int64_t> setNs = m_schedule.resume(durationNs))
            return {m_slice.number, m_slice.path, *setNs};
        m_changed.wait(lock, [&] { return m_slice.isOver || m_hasEnded; });
        throwIfEnded();
        m_nextFile = makeFile(nextOutputFor(m_options, m_program));
        m_slice = {m_slice.number + 1, m_nextFile->path(), m_schedule.beginSlice(durationNs)};
        return m_slice;
    }

    /// It needs the lock.
    void releaseIfDue()
    {
        if (m_isLeaving && (m_slice.isOver || m_hasEnded))
            m_target->release();
    }

    void throwIfEnded() const
    {
        if (m_hasEnded || m_isLeaving)
            throw Error("the recording has ended{}{}", m_failure.empty() ? "" : ": ", m_failure);
    }

    /// What comes earlier is meant for the program.
    void interruptCalibration()
    {
        if (m_hasTargetEnded)
            m_calibrationStop.request_stop();
    }

    void writeBatches()
    {
        while (std::optional<Batch> batch = m_backlog.pop()) {
            try {
                if (m_failure.empty())
                    write(std::move(*batch));
            } catch (const std::exception& error) {
                fail(causeOf(error));
            }
        }
        const std::lock_guard lock(m_mutex);
        m_hasEnded = true;
        releaseIfDue();
        m_changed.notify_all();
    }

    void write(Batch batch)
    {
        if (!m_file && batch.change == Schedule::Change::Resume) {
            const std::lock_guard lock(m_mutex);
            m_file = std::move(m_nextFile);
            m_builder.open(m_file->tables());
        }
        if (batch.change && m_options.onPause)
            m_options.onPause(batch.change != Schedule::Change::Resume);
        m_builder.take(std::move(batch));
        if (m_builder.isCutDue())
            endSlice();
    }

    void endSlice()
    {
        m_builder.cut();
        m_lastSlice = finishFile(m_intake.notesOfSlice(), std::nullopt);
        // The program may run on for days, and the allocator would keep all that the slice has needed.
        malloc_trim(0);
        if (m_options.onSlice)
            m_options.onSlice(m_lastSlice);
        const std::lock_guard lock(m_mutex);
        m_slice.isOver = true;
        releaseIfDue();
        m_changed.notify_all();
    }

    /// The targets are let go, and run on untraced.
    void fail(const std::string& cause)
    {
        m_intake.requestStop();
        if (m_file)
            m_file->fail(cause);
        // The result gives the cause too, but only once the program has ended.
        const bool mayNeverEnd = m_options.capture.durationNs > 0 || m_options.capture.startsPaused || !m_file;
        if (mayNeverEnd && m_options.onNews)
            m_options.onNews({.text = fmt::format("the recording has ended: {}. The program runs on untraced", cause)});
        const std::lock_guard lock(m_mutex);
        m_failure = cause;
    }

    RecordResult finishFile(Intake::Notes notes, const std::optional<RecordedFile::Exit>& exit)
    {
        const std::unique_ptr<RecordedFile> file = std::move(m_file);
        if (!m_failure.empty() && !file->hasFailed())
            file->fail(m_failure);
        for (const std::string& sentence : m_session.failedJoins())
            notes.refusals.insert(sentence);
        notes.seenUntraced = m_untraced->programs(notes.layerPids);
        if (m_options.onFinishing)
            m_options.onFinishing();
        return file->finish({std::move(notes), exit, m_calibrationStop.get_token()});
    }

    RecordOptions m_options;
    fs::path m_program;
    std::stop_source m_calibrationStop;

    // Only the writing thread uses these while it runs.
    TraceBuilder m_builder;
    std::unique_ptr<RecordedFile> m_file; ///< Null between two slices.
    RecordResult m_lastSlice;

    fs::path m_firstPath;

    std::mutex m_mutex; ///< For the next few.
    std::condition_variable m_changed;
    RunSlice m_slice; ///< It is over here once its file is finished.
    std::unique_ptr<RecordedFile> m_nextFile;
    std::string m_failure;
    bool m_hasEnded = false;
    bool m_isLeaving = false;

    SessionFolder m_session;
    Backlog m_backlog;
    Schedule m_schedule;
    Intake m_intake;
    std::optional<Target> m_target;
    std::optional<UntracedWatch> m_untraced;
    LoadMeter m_load;
    std::atomic<bool> m_hasTargetEnded = false;
    std::thread m_writingThread;
};

} // namespace

OutputFile outputFor(const RecordOptions& options, const fs::path& program)
{
    return options.output.empty() ? OutputFile::numbered(options.outputFolder, program.filename())
                                  : OutputFile(options.output, options.replaceOutput);
}

OutputFile nextOutputFor(const RecordOptions& options, const fs::path& program)
{
    if (options.output.empty())
        return outputFor(options, program);
    // A number in the name may be a rank's, so it stays.
    return OutputFile::numbered(options.output.parent_path(), options.output.stem());
}

std::unique_ptr<Run> runLocally(RecordOptions options)
{
    return std::make_unique<LocalRun>(std::move(options));
}

} // namespace gapline
