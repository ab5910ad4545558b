#include "collector/lab/trial/program_tuning.h"

#include "collector/lab/engine/program_runner.h"
#include "model/analysis/launch_facts.h"
#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/report/tuned_rows.h"
#include "model/store/details.h"
#include "model/store/trace_loader.h"

#include <fmt/ranges.h>

namespace fs = std::filesystem;

namespace gapline {
namespace {

/// Throws Error if there is none.
const Total& chooseKernel(const Profile& profile, const std::string& name)
{
    constexpr size_t kMostNamed = 30;
    std::vector<std::string> others;
    for (const Total& total : profile.totals.kernels) {
        if (!profile.trace.commands[total.example].does(effect::Launch))
            continue;
        if (name.empty() || profile.trace.names[total.key] == name)
            return total;
        if (others.size() < kMostNamed)
            others.push_back(printable(profile.trace.names[total.key]));
    }
    if (others.empty())
        throw Error("the program launched no kernel that could be captured");
    throw Error("the program launched no kernel named {}. It launched: {}", name, fmt::join(others, ", "));
}

void addNextKernel(const Profile& profile, const Total& tuned, KernelInRun& inRun)
{
    constexpr double kShareWorthTuning = 0.1;
    for (const Total& total : profile.totals.kernels) {
        if (&total <= &tuned || !profile.trace.commands[total.example].does(effect::Launch))
            continue;
        if (ratio(total.estimatedNs(), inRun.allKernelsNs) >= kShareWorthTuning) {
            inRun.nextKernel = profile.trace.names[total.key];
            inRun.nextKernelNs = total.estimatedNs();
        }
        return;
    }
}

Index buildCallOf(const Trace& trace, Index launch)
{
    const Index kernel = trace.commands[launch].kernel;
    if (kernel == kNoIndex || trace.kernels[kernel].build == kNoIndex)
        return kNoIndex;
    return trace.builds[trace.kernels[kernel].build].call;
}

/// Of the calls that made the launch and built its program, the innermost first.
std::vector<fs::path> hostFilesOf(const Trace& trace, Index launch)
{
    std::vector<fs::path> files;
    for (const Index call : {buildCallOf(trace, launch), trace.commands[launch].call}) {
        if (call == kNoIndex)
            continue;
        for (const Frame& frame : readDetails(trace.source->databasePath(), trace.callIds[call], CommandId::None).stack)
            files.emplace_back(frame.file);
    }
    return files;
}

CaptureResult captureIn(ProgramRunner& runner, CaptureOptions capture, std::optional<int64_t> runNs, const Job& job)
{
    static_cast<TargetOptions&>(capture) = runner.nextTarget();
    // Without its caches a program may build for minutes.
    constexpr int64_t kBuildingNs = 600'000'000'000;
    if (runNs)
        capture.timeoutNs = hangLimitAfter(*runNs) + kBuildingNs;
    return CaptureRun(capture).wait(job);
}

/// Returns the file. Throws Error.
fs::path captureWithSource(ProgramRunner& runner, const Trace& trace, Index launch, std::optional<int64_t> runNs,
                           const Job& job)
{
    CaptureOptions capture{.kernel = trace.names[trace.commands[launch].name],
                           .launch = static_cast<uint64_t>(launchNumberOf(trace, launch)),
                           .hostFiles = hostFilesOf(trace, launch)};
    job.report("Capturing a launch", 0);
    capture.output = runner.folder() / "launch.capture";
    const CaptureResult first = captureIn(runner, capture, runNs, job);
    if (!first.refusal.empty())
        throw Error("{}", first.refusal);
    // Outside a sandbox, a library could delete the cached binary that it is told is bad.
    if (!first.launch.program.source.empty() || !first.launch.program.il.empty() || !runner.isIsolated())
        return capture.output;

    job.report("Capturing again, without cached binaries", 0);
    const fs::path withoutSource = std::exchange(capture.output, runner.folder() / "source.capture");
    capture.refusesBinaries = true;
    const CaptureResult second = captureIn(runner, capture, runNs, job);
    return second.refusal.empty() && !second.launch.program.source.empty() ? capture.output : withoutSource;
}

} // namespace

Tuning tuneProgram(const ProgramTuning& program, const RunInput& input, TuneOptions options, const Job& job)
{
    std::optional<OutputFile> captureOutput;
    if (!program.captureOutput.empty())
        captureOutput.emplace(program.captureOutput, program.replacesOutput);
    std::optional<OutputFile> traceOutput;
    if (!program.traceOutput.empty())
        traceOutput.emplace(program.traceOutput, program.replacesOutput);
    // Launches of one size can differ in their arguments, so each is timed.
    RecordOptions record = program.record;
    record.settings.timeOneIn = 1;
    if (!traceOutput) {
        record.samplingHz = 0;
        record.calibrates = false;
    }
    ProgramRunner runner(record, program.repeat, input, ResultReader(program.repeat.ignored), job);
    job.report("Running the program", 0);
    const RunOutcome first = runner.warmUp();
    job.report("Recording the program", 0);
    const RecordResult recorded = runner.recordFor("tune", first);
    if (first.exitStatus != 0 && record.onNews)
        record.onNews({News::Kind::Other, "the program " + runner.explainFailure(first)});

    const Profile profile(loadTrace(recorded.path, job), job);
    const Trace& trace = profile.trace;
    const Index typical = typicalLaunchOf(trace, chooseKernel(profile, program.kernel));
    const fs::path capture = captureWithSource(runner, trace, typical, first.wholeNs, job);
    if (captureOutput) {
        captureOutput->copyFrom(capture);
        captureOutput->keep();
    }

    const bool isOfOriginal = options.source.empty();
    Tuning tuning = tune(capture, forProgram(std::move(options), record), job);
    addRecording(tuning, profile, typical);
    if (traceOutput) {
        traceOutput->copyFrom(recorded.path);
        const std::optional<KernelVersion> best = bestVersionOf(tuning);
        // The lines of an edited source are not those of the recorded program.
        if (isOfOriginal)
            keepTuning(TraceSource(traceOutput->workingPath()), tuning, best ? &*best : nullptr, secretsOf(record));
        traceOutput->keep();
    }
    return tuning;
}

void captureLaunch(const RecordOptions& program, const Trace& trace, Index launch, const fs::path& output,
                   const Job& job)
{
    const RunInput input(-1, job);
    // The user has asked for a run, and a second one is made only in a sandbox.
    ProgramRunner runner(program, {.allowsSideEffects = true}, input, ResultReader(), job);
    // A trace may hold a small part of its run, so it does not tell when the program hangs.
    const fs::path captured = captureWithSource(runner, trace, launch, std::nullopt, job);
    OutputFile kept(output, true);
    kept.copyFrom(captured);
    kept.keep();
}

TuneOptions forProgram(TuneOptions options, const TargetOptions& program)
{
    options.environment = environmentFor(program);
    options.patchFolder = (fs::current_path() / program.folder / "").lexically_normal().parent_path();
    return options;
}

void addRecording(Tuning& tuning, const Profile& profile, Index launch)
{
    const Trace& trace = profile.trace;
    const Total& kernel = chooseKernel(profile, trace.names[trace.commands[launch].name]);
    KernelInRun& inRun = tuning.inRun.emplace(
        KernelInRun{.launches = kernel.count, .ns = kernel.estimatedNs(), .runNs = trace.endNs - trace.startNs});
    for (const Total& total : profile.totals.kernels)
        inRun.allKernelsNs += total.estimatedNs();
    if (trace.commands[launch].hasRun())
        inRun.launchNs = trace.commands[launch].runNs();
    addNextKernel(profile, kernel, inRun);
    if (const Index build = buildCallOf(trace, launch); build != kNoIndex) {
        const Site& site = trace.sites[trace.calls[build].site];
        tuning.rewrites.builtAt = site.shortPlace;
        tuning.rewrites.isHostInPython = site.isPython;
    }
}

} // namespace gapline
