// A recording on this host.

#include "collector/launch/install_paths.h"
#include "collector/launch/machine_load.h"
#include "collector/record/ingest/trace_builder.h"
#include "collector/record/run/device_facts.h"
#include "collector/record/run/diagnosis.h"
#include "collector/record/run/run.h"
#include "model/base/text.h"

namespace fs = std::filesystem;

namespace gapline {
namespace {

class LocalRun : public Run {
public:
    explicit LocalRun(RecordOptions options)
        : m_options(std::move(options)), m_environment(environmentFor(m_options)), m_program(programFor(m_options)),
          m_output(outputFor(m_options, m_program)), m_session(tracerPath()), m_backlog(m_options.backlogBytes),
          m_intake(m_session.listen(), m_options.settings, m_options.capture, m_options.sharedMemoryBytes, m_backlog,
                   m_options.samplingHz)
    {
        try {
            m_writer.emplace(m_output.workingPath());
            std::error_code unknown;
            m_writer->add(MetaRow{"folder", validUtf8(fs::canonical("." / m_options.folder, unknown).native())});
            m_builder.emplace(*m_writer, m_options.command);
        } catch (const SqliteError& error) {
            throw Error("cannot write {}: {}", m_output.path().string(), error.what());
        }
        if (m_options.launcher)
            m_builder->tables().stacks.frames.setLocator(std::bind_front(&Launcher::locate, m_options.launcher));
        m_load = LoadMeter();
        m_target.emplace(m_options, m_session);
        m_writingThread = std::thread([this] { writeBatches(); });
    }

    ~LocalRun() override
    {
        m_intake.requestStop();
        if (m_writingThread.joinable())
            m_writingThread.join();
    }

    const fs::path& tracePath() const override { return m_output.workingPath(); }
    void stop() override
    {
        m_target->stop();
        interruptCalibration();
    }
    void setPaused(bool isPaused) override { m_intake.setPaused(isPaused); }
    void takeSignal(int signal, bool targetHasIt) override
    {
        if (signal != SIGUSR1 && signal != SIGUSR2)
            interruptCalibration();
        m_target->takeSignal(signal, targetHasIt);
    }

    RecordResult wait() override
    {
        RecordResult result;
        result.exitStatus = m_target->wait([this] { return m_intake.members(); });
        m_hasTargetEnded = true;
        m_otherLoadShare = m_load.otherShare();
        Intake::Notes notes = m_intake.finish();
        for (const std::string& sentence : m_session.failedJoins())
            notes.refusals.insert(sentence);
        m_writingThread.join();
        if (m_failure.empty() && !notes.failure.empty())
            fail(notes.failure.c_str());
        if (m_options.onFinishing)
            m_options.onFinishing();
        explain(notes, result);
        finishFile(notes, result);
        return result;
    }

private:
    /// What comes earlier is meant for the program.
    void interruptCalibration()
    {
        if (m_hasTargetEnded)
            m_calibrationStop.request_stop();
    }

    void writeBatches()
    {
        while (std::optional<Batch> batch = m_backlog.pop()) {
            if (m_failure.empty())
                guarded([&] { m_builder->take(std::move(*batch)); });
        }
    }

    /// After a failure the targets are let go, and run on untraced.
    template <class Write>
    void guarded(Write write)
    {
        try {
            write();
        } catch (const std::exception& error) {
            fail(causeOf(error));
        }
    }

    void fail(const char* cause)
    {
        m_intake.requestStop();
        m_writer->abandon();
        m_failure = cause;
    }

    void explain(const Intake::Notes& notes, RecordResult& result)
    {
        SharedTables& tables = m_builder->tables();
        result.callCount = tables.callCount;
        result.commandCount = tables.commandCount;
        const bool recordedAny = tables.callCount > 0;
        const bool lacksDriver = tables.foundNoPlatform && !tables.foundPlatform;
        result.isUseful = recordedAny && !lacksDriver;

        const std::vector<std::string> untraced = explainUntraced(m_program, notes, m_environment, recordedAny);
        tables.lostRecords |= !untraced.empty();
        for (size_t i = 0; i < untraced.size(); ++i)
            tables.warnings.add(fmt::format("untraced:{}", i + 1), untraced[i]);
        if (!recordedAny && tables.wasPaused)
            tables.warnings.add("no-calls",
                                "The program made no OpenCL call while recording was on: it was delayed or paused.");
        else if (!recordedAny && untraced.empty())
            tables.warnings.add("no-calls", fmt::format("{} made no OpenCL call.", m_program.filename().string()));
        if (m_options.settings.timeOneIn != wire::Settings::kAutoTiming)
            tables.warnings.count(Warnings::Untimed, tables.untimedCount);
        if (notes.lacksProc)
            tables.warnings.add("no-proc", "No samples were taken, because /proc is that of another PID namespace. "
                                           "Mount one for Gapline's, as unshare --mount-proc does.");
        if (lacksDriver)
            tables.warnings.add("no-driver", "No OpenCL driver was found: clGetPlatformIDs returned "
                                             "CL_PLATFORM_NOT_FOUND_KHR. Install your device's driver, or "
                                             "pocl-opencl-icd to run on the CPU.");
        if (notes.addressLimit && (result.exitStatus != 0 || lacksDriver))
            tables.warnings.add("address-limit",
                                fmt::format("The program's address space was limited to {} (ulimit -v), and tracing "
                                            "takes some of that. If it fails only when it is traced, raise the limit.",
                                            formatBytes(static_cast<int64_t>(*notes.addressLimit))));
    }

    void addCallCosts(const CallCosts& costs)
    {
        constexpr uint64_t kLeastTimedCalls = 5;
        constexpr std::array kKeys{"argument_cost_ns", "enqueue_cost_ns", "call_cost_ns"};
        for (size_t i = 0; i < costs.size(); ++i) {
            if (costs[i].count >= kLeastTimedCalls)
                m_writer->add(MetaRow{kKeys.at(i), std::to_string(costs[i].ns / costs[i].count)});
        }
    }

    void addEnd(int exitStatus)
    {
        m_writer->add(MetaRow{"exit_status", std::to_string(exitStatus)});
        m_writer->add(MetaRow{"launch_ns", std::to_string(m_target->startNs())});
        m_writer->add(MetaRow{"exit_ns", std::to_string(m_target->startNs() + m_target->runNs())});
        if (m_otherLoadShare)
            m_writer->add(MetaRow{"other_load_percent", fmt::format("{:.0f}", 100 * *m_otherLoadShare)});
    }

    /// Returns whether they distorted the run, and need not have.
    bool addProfilingCosts(SharedTables& tables)
    {
        // With fewer, the driver's cost cannot matter.
        constexpr int64_t kLeastTimedCommands = 30;
        constexpr int64_t kLeastDistortionNs = 5'000'000;
        m_writer->commit();
        bool isDistorted = false;
        for (const DeviceRow& device : m_options.calibrates ? tables.devices : std::vector<DeviceRow>()) {
            const TimedCommands& timed = tables.timed[device.id];
            for (const ProfilingCostRow& row : m_calibration.costsOf(
                     {device, tables.cores[device.id]}, [&] { return timed.count >= kLeastTimedCommands; })) {
                m_writer->add(row);
                const int64_t costNs = timed.denseCount * std::max(row.enqueueNs, row.streamNs);
                isDistorted |= costNs > std::max(kLeastDistortionNs, timed.denseNs / 10);
            }
        }
        return isDistorted && m_options.settings.timeOneIn != wire::Settings::kAutoTiming;
    }

    void finishFile(const Intake::Notes& notes, RecordResult& result)
    {
        SharedTables& tables = m_builder->tables();
        bool isSingleFile = true;
        if (m_failure.empty()) {
            guarded([&] {
                tables.stacks.skipThinWrappers();
                addCallCosts(notes.costs);
                const bool isDistorted = addProfilingCosts(tables);
                for (const DeviceRow& device : m_options.calibrates ? tables.devices : std::vector<DeviceRow>())
                    addDeviceFacts(*m_writer, {device, tables.cores[device.id]}, m_calibration, m_options.folder);
                tables.warnings.write(*m_writer);
                if (m_options.settings.timeOneIn == wire::Settings::kAutoTiming)
                    m_writer->add(MetaRow{"auto_timing", "1"});
                addEnd(result.exitStatus);
                isSingleFile = m_writer->finish(!tables.lostRecords);
                result.warnings = tables.warnings.texts();
                if (isDistorted)
                    result.warnings.emplace_back("Timing so many short commands slowed the program down. "
                                                 "--device-timing auto, which gapline profile uses, avoids that.");
            });
        }
        m_builder.reset();
        m_writer.reset();

        if (const std::string loss = m_output.explainLoss(); !loss.empty()) {
            result.failure = loss;
            result.exitStatus = 0; // So that it is not taken for a failed launch.
            m_output.keepBeside();
            return;
        }
        if (!m_failure.empty()) {
            result.failure =
                fmt::format("cannot write {}: {}. The program ran on untraced, and the trace is incomplete",
                            tracePath().string(), m_failure);
            m_output.keepBeside();
        } else if (!result.isUseful && m_output.replacesAnother()) {
            result.warnings.push_back(fmt::format("{} is left as it was.", m_output.path().string()));
            return;
        } else if (!isSingleFile) {
            result.warnings.push_back(fmt::format(
                "{0} could not be made a single file, as happens while another program reads it. Keep {0}-wal with it.",
                tracePath().string()));
            m_output.keepBeside();
        } else {
            m_output.keep();
        }
        result.path = tracePath();
    }

    RecordOptions m_options;
    Environment m_environment;
    std::stop_source m_calibrationStop;
    Calibration m_calibration{CalibrationOptions{m_environment, m_calibrationStop.get_token()}};
    fs::path m_program;
    OutputFile m_output;
    SessionFolder m_session;
    Backlog m_backlog;
    Intake m_intake;
    std::optional<TraceWriter> m_writer;
    std::optional<TraceBuilder> m_builder;
    std::optional<Target> m_target;
    LoadMeter m_load;
    std::optional<double> m_otherLoadShare;
    std::string m_failure;
    std::atomic<bool> m_hasTargetEnded = false;
    std::thread m_writingThread;
};

} // namespace

OutputFile outputFor(const RecordOptions& options, const fs::path& program)
{
    return options.output.empty() ? OutputFile::numbered(options.outputFolder, program.filename())
                                  : OutputFile(options.output, options.replaceOutput);
}

std::unique_ptr<Run> runLocally(RecordOptions options)
{
    return std::make_unique<LocalRun>(std::move(options));
}

} // namespace gapline
