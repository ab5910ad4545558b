#include "collector/record/run/recorded_file.h"

#include "collector/record/ingest/trace_builder.h"
#include "collector/record/run/device_facts.h"
#include "collector/record/run/diagnosis.h"
#include "model/base/text.h"
#include "model/store/own_code.h"

namespace gapline {

RecordedFile::RecordedFile(OutputFile output, const RecordOptions& options, std::filesystem::path program,
                           FrameTable& frames)
    : m_options(options), m_program(std::move(program)), m_output(std::move(output))
{
    try {
        m_writer = std::make_unique<TraceWriter>(m_output.workingPath());
        std::error_code unknown;
        const std::filesystem::path folder = std::filesystem::canonical("." / m_options.folder, unknown);
        m_writer->add(MetaRow{"folder", validUtf8(folder.native())});
        m_writer->secrets() = SecretMask::ofEnvironment();
        for (const auto& [name, value] : m_options.variables)
            m_writer->secrets().noteVariable(fmt::format("{}={}", name, value));
        TraceBuilder::writeHeader(*m_writer, m_options.command);
    } catch (const SqliteError& error) {
        throw Error("cannot write {}: {}", m_output.path().string(), error.what());
    }
    m_tables = std::make_unique<SharedTables>(*m_writer, frames);
}

void RecordedFile::fail(const std::string& cause)
{
    m_writer->abandon();
    m_failure = cause;
}

void RecordedFile::explain(const Ending& ending, RecordResult& result)
{
    const Intake::Notes& notes = ending.notes;
    SharedTables& tables = *m_tables;
    result.callCount = tables.callCount;
    result.commandCount = tables.commandCount;
    const bool recordedAny = tables.callCount > 0;
    const bool lacksDriver = tables.foundNoPlatform && !tables.foundPlatform;
    result.isUseful = recordedAny && !lacksDriver;

    const std::vector<std::string> untraced = explainUntraced(m_program, notes, environmentFor(m_options), recordedAny);
    result.missesPrograms = !untraced.empty();
    tables.lostRecords |= result.missesPrograms;
    for (size_t i = 0; i < untraced.size(); ++i)
        tables.warnings.add(fmt::format("untraced:{}", i + 1), untraced[i]);
    if (!recordedAny && !ending.exit)
        tables.warnings.add("no-calls", "The program made no OpenCL call in this slice.");
    else if (!recordedAny && tables.wasPaused)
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

void RecordedFile::addCallCosts(const CallCosts& costs)
{
    constexpr uint64_t kLeastTimedCalls = 5;
    constexpr std::array kKeys{"argument_cost_ns", "enqueue_cost_ns", "call_cost_ns"};
    for (size_t i = 0; i < costs.size(); ++i) {
        if (costs[i].count >= kLeastTimedCalls)
            m_writer->add(MetaRow{kKeys.at(i), std::to_string(costs[i].ns / costs[i].count)});
    }
}

void RecordedFile::addExit(const Exit& exit)
{
    m_writer->add(MetaRow{"exit_status", std::to_string(exit.status)});
    m_writer->add(MetaRow{"launch_ns", std::to_string(exit.launchNs)});
    m_writer->add(MetaRow{"exit_ns", std::to_string(exit.launchNs + exit.runNs)});
    if (exit.otherLoadShare)
        m_writer->add(MetaRow{"other_load_percent", fmt::format("{:.0f}", 100 * *exit.otherLoadShare)});
}

/// Returns whether they distorted the run, and need not have.
bool RecordedFile::addProfilingCosts(Calibration& calibration)
{
    SharedTables& tables = *m_tables;
    // With fewer, the driver's cost cannot matter.
    constexpr int64_t kLeastTimedCommands = 30;
    constexpr int64_t kLeastDistortionNs = 5'000'000;
    m_writer->commit();
    bool isDistorted = false;
    for (const DeviceRow& device : m_options.calibrates ? tables.devices : std::vector<DeviceRow>()) {
        const TimedCommands& timed = tables.timed[device.id];
        for (const ProfilingCostRow& row : calibration.costsOf({device, tables.cores[device.id]},
                                                               [&] { return timed.count >= kLeastTimedCommands; })) {
            m_writer->add(row);
            const int64_t costNs = timed.denseCount * std::max(row.enqueueNs, row.streamNs);
            isDistorted |= costNs > std::max(kLeastDistortionNs, timed.denseNs / 10);
        }
    }
    return isDistorted && m_options.settings.timeOneIn != wire::Settings::kAutoTiming;
}

/// Returns whether it is a single file.
bool RecordedFile::complete(const Ending& ending, RecordResult& result)
{
    SharedTables& tables = *m_tables;
    tables.stacks.skipThinWrappers();
    const OwnCodeRemarks remarks =
        takeAsOwnCode(m_writer->database(), m_options.ownCode, std::bind_front(&TraceWriter::name, m_writer.get()));
    if (const SourceKeeper* sources = tables.stacks.frames.sources())
        sources->write(*m_writer);
    addCallCosts(ending.notes.costs);
    // A probe would take the device from a program that runs on, and would measure that program's work with its own.
    Calibration calibration(
        {.environment = environmentFor(m_options), .stop = ending.stop, .mayProbe = ending.exit.has_value()});
    const bool isDistorted = addProfilingCosts(calibration);
    for (const DeviceRow& device : m_options.calibrates ? tables.devices : std::vector<DeviceRow>())
        addDeviceFacts(*m_writer, {device, tables.cores[device.id]}, calibration, m_options.folder);
    tables.warnings.write(*m_writer);
    if (m_options.settings.timeOneIn == wire::Settings::kAutoTiming)
        m_writer->add(MetaRow{"auto_timing", "1"});
    if (ending.exit)
        addExit(*ending.exit);
    const bool isSingleFile = m_writer->finish(!tables.lostRecords);
    result.warnings = tables.warnings.texts();
    if (result.isUseful) {
        for (const auto& [name, sentence] : remarks.unmatched)
            result.warnings.push_back(sentence);
        std::ranges::copy(remarks.warnings, std::back_inserter(result.warnings));
    }
    if (isDistorted)
        result.warnings.emplace_back("Timing so many short commands slowed the program down. "
                                     "--device-timing auto, which gapline profile uses, avoids that.");
    return isSingleFile;
}

RecordResult RecordedFile::finish(const Ending& ending)
{
    RecordResult result{.exitStatus = ending.exit ? ending.exit->status : 0};
    explain(ending, result);
    bool isSingleFile = true;
    try {
        if (!hasFailed())
            isSingleFile = complete(ending, result);
    } catch (const std::exception& error) {
        fail(causeOf(error));
    }
    m_tables.reset();
    m_writer.reset();
    keep(isSingleFile, result);
    return result;
}

void RecordedFile::keep(bool isSingleFile, RecordResult& result)
{
    if (const std::string loss = m_output.explainLoss(); !loss.empty()) {
        result.failure = loss;
        result.exitStatus = 0; // So that it is not taken for a failed launch.
        m_output.keepBeside();
        return;
    }
    if (!m_failure.empty()) {
        result.failure = fmt::format("cannot write {}: {}. The program ran on untraced, and the trace is incomplete",
                                     workingPath().string(), m_failure);
        m_output.keepBeside();
    } else if (!result.isUseful && m_output.replacesAnother()) {
        result.warnings.push_back(fmt::format("{} is left as it was.", m_output.path().string()));
        return;
    } else if (!isSingleFile) {
        result.warnings.push_back(fmt::format(
            "{0} could not be made a single file, as happens while another program reads it. Keep {0}-wal with it.",
            workingPath().string()));
        m_output.keepBeside();
    } else {
        m_output.keep();
    }
    result.path = workingPath();
}

} // namespace gapline
