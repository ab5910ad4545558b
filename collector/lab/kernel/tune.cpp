#include "collector/lab/kernel/tune.h"

#include "collector/lab/kernel/capture_file.h"
#include "collector/lab/kernel/checked_runner.h"
#include "collector/lab/kernel/group_tuner.h"
#include "collector/lab/kernel/group_use.h"
#include "collector/lab/kernel/kernel_code.h"
#include "collector/launch/install_paths.h"
#include "collector/record/probe/calibration.h"
#include "collector/record/resources/told_resources.h"
#include "collector/wire/clock.h"
#include "model/base/strings.h"

namespace fs = std::filesystem;

namespace gapline {
namespace {

constexpr int64_t kLeastBuildPatienceNs = 120'000'000'000;
constexpr int64_t kCountingNs = 600'000'000;
constexpr size_t kMostSourceBytes = size_t{16} << 20;
/// The captured launch is replayed so often, to see whether it repeats itself, within this share of the time limit.
constexpr int kFirstReplays = 3;
constexpr double kFirstReplaysShare = 0.1;

std::string readEditedSource(const fs::path& path)
{
    const MappedFile file(path);
    if (file.bytes().size() > kMostSourceBytes)
        throw Error("{} is larger than a kernel's source may be, which is 16 MiB", path.string());
    if (trimmed(file.bytes()).empty() || contains(file.bytes(), {"\0", 1}))
        throw Error("{} is not OpenCL C: it is empty or not text", path.string());
    return std::string(file.bytes());
}

DeviceRow deviceRowOf(const ReplayedKernel& kernel)
{
    DeviceRow device{.identity = kernel.identity,
                     .name = kernel.device,
                     .platform = kernel.platform,
                     .platformVersion = kernel.platformVersion,
                     .driverVersion = kernel.driverVersion,
                     .computeUnits = static_cast<int64_t>(kernel.computeUnits)};
    if (kernel.isGpu)
        device.type = "GPU";
    else if (kernel.isCpu)
        device.type = "CPU";
    return device;
}

KernelResources resourcesOf(const ReplayedKernel& kernel, const std::string& name)
{
    std::optional<KernelResources> inBinary;
    if (const KernelsOfBinary kernels = kernelsOfBinary(kernel.binary); kernels.contains(name))
        inBinary = kernels.at(name);
    const DeviceRow device = deviceRowOf(kernel);
    KernelResources resources = toldResources(device, kernel.answers, inBinary);
    if (driverOf(device).registers == Driver::Registers::InVerboseLog)
        resources.addFromLog(kernel.buildLog, name);
    return resources;
}

/// What needs no further run.
LimitEvidence evidenceOf(const Tuning& tuning, const CapturedLaunch& launch, const ReplayedKernel& kernel)
{
    const auto itemsIn = [](const WorkSize& size) { return size.empty() ? 0 : static_cast<int64_t>(itemsOf(size)); };
    const KernelCode code(launch.program, launch.kernel);
    const LaunchShape shape{.items = itemsIn(launch.global),
                            .groupItems = itemsIn(tuning.baseline.group),
                            .preferredMultiple = static_cast<int64_t>(kernel.preferredMultiple),
                            .computeUnits = static_cast<int64_t>(kernel.computeUnits),
                            .countsExecutionUnits = driverNamed(kernel.platform, kernel.isGpu).unitsOfGroup > 1};
    LimitEvidence evidence{.shape = shape,
                           .isCpu = kernel.isCpu,
                           .ns = tuning.baseline.ns,
                           .atomicFunction = code.nameStartingWith("atom"),
                           .mayUseMemoryInLoops = code.mayUseMemoryInLoops(),
                           .resources = resourcesOf(kernel, launch.kernel),
                           .missesReachMemory = kernel.missesReachMemory};
    if (tuning.isLeaderClearlyFaster && itemsIn(tuning.leader->group) != shape.groupItems)
        evidence.otherSizeNs = tuning.leader->ns;
    for (const MemoryBlock& block : launch.blocks)
        evidence.blockBytes.push_back(static_cast<int64_t>(block.bytes));
    evidence.occupancy = occupancyOf(evidence.resources, shape.groupItems, shape.groupCount(), shape.computeUnits);
    return evidence;
}

void readCounters(Replayer& runner, const ReplayInput& input, int64_t patienceNs, Tuning& tuning)
{
    runner.dropIfTainted();
    try {
        ReplayResult result =
            runner.run({.group = tuning.baseline.group, .budgetNs = kCountingNs, .readsCounters = true, .input = input},
                       patienceNs);
        tuning.evidence.counters = std::move(result.counters);
        tuning.evidence.countersNote = std::move(result.countersNote);
    } catch (const HelperError& error) {
        tuning.evidence.countersNote = fmt::format("The loop for them {}.", error.what());
    }
}

/// A binary does not tell its types, but then an edited source does.
std::vector<MemoryRegion> regionsFor(const CapturedLaunch& captured, const ReplayedKernel& original,
                                     const CapturedLaunch& launch, const ReplayedKernel& kernel)
{
    if (captured.program.source.empty())
        return regionsOf(captured, kernel.arguments, tokensOf(launch.program));
    return regionsOf(captured, original.arguments, tokensOf(captured.program));
}

void replayFirst(OutputCheck& check, TimeLimit& limit, const char* subject)
{
    limit.report("Replaying the launch");
    try {
        int count = 0;
        do
            check.replayCaptured(firstReplayPatienceNs(limit));
        while (++count < kFirstReplays && limit.leftNs(kFirstReplaysShare) > 0);
    } catch (const HelperError& error) {
        throw failedReplay(subject, error);
    }
}

/// Empty if the kernel calls none.
std::string atomicFunctionOf(const CapturedLaunch& launch)
{
    const KernelCode code(launch.program, launch.kernel);
    for (const char* prefix : {"atomic_", "atom_", "__opencl_atomic", "__atomic_", "__sync_"}) {
        if (std::string name = code.nameStartingWith(prefix); !name.empty())
            return name;
    }
    return {};
}

Change changeOf(const CapturedLaunch& launch, bool isEdited)
{
    if (isEdited)
        return Change::Source;
    return howItObservesGroups(launch.program, launch.kernel).empty() ? Change::UnobservedSize : Change::ObservedSize;
}

/// All of a tuning that needs the kernel to run. Its helpers have ended when this returns.
Tuning replayAndTune(const fs::path& capture, const CapturedLaunch& captured, const CapturedLaunch& launch,
                     const TuneOptions& options, TimeLimit& limit, const Job& job, DeviceRow& device)
{
    const bool isEdited = !options.source.empty();
    const auto build = [&](const CapturedLaunch& variant) {
        limit.report("Building the kernel");
        return std::make_shared<Replayer>(ReplaySetup{fs::absolute(capture), variant}, options.environment,
                                          std::max(options.limitNs, kLeastBuildPatienceNs), job.stop);
    };
    const std::shared_ptr<Replayer> replayer = build(launch);
    const std::shared_ptr<Replayer> original = isEdited ? build(captured) : replayer;
    const ReplayedKernel& kernel = replayer->kernel();

    const std::string atomicFunction = atomicFunctionOf(captured);
    const bool hasAtomics = !atomicFunction.empty();
    const WorkSize& required = original->kernel().requiredGroup;
    const OutputCheck::Options checking{.group = required.empty() ? captured.group : required,
                                        .tolerance = hasAtomics || isEdited ? kSumTolerance : kRoundingTolerance,
                                        .mayReorder = hasAtomics && !isEdited};
    OutputCheck check(
        *original, regionsFor(captured, original->kernel(), launch, kernel),
        {.before = LaunchMemory::before(capture, captured), .after = LaunchMemory::after(capture, captured)}, checking);
    replayFirst(check, limit, isEdited ? "the captured kernel" : "the kernel");
    limit.report("Making other inputs");
    const Change change = changeOf(launch, isEdited);
    std::vector<CheckCase> otherCases = makeOtherCases(check, change);

    CheckedRunner runner(*replayer, check, otherCases, change);
    if (hasAtomics && atomicFunctionOf(launch).empty())
        runner.setUnchecked(
            fmt::format("it has no atomics where the captured kernel uses {}. Its output matched, but a "
                        "race need not show in a few runs. It is right only if no two work-items "
                        "update the same value",
                        atomicFunction));
    std::optional<CheckedRunner> originalRunner;
    if (isEdited)
        originalRunner.emplace(*original, check, otherCases, Change::UnobservedSize);
    GroupTuner tuner(launch, runner, limit);
    Tuning tuning = tuner.tune(originalRunner ? &*originalRunner : nullptr);
    tuning.launch = summaryOf(launch);
    tuning.device = kernel.device;
    tuning.tolerance = checking.tolerance;
    tuning.inputs = {CheckInput::Captured};
    for (const CheckCase& onCase : otherCases)
        tuning.inputs.push_back(onCase.kind);
    tuning.evidence = evidenceOf(tuning, launch, kernel);
    device = deviceRowOf(kernel);
    if (options.withCounters) {
        limit.report("Reading counters", 0.95);
        readCounters(*replayer, check.captured().input(), tuner.patienceNs(), tuning);
    }
    return tuning;
}

} // namespace

Tuning tune(const fs::path& capture, const TuneOptions& options, const Job& job)
{
    TimeLimit limit(options.limitNs, wire::nowNs, job);
    const CaptureFile file(capture);
    const CapturedLaunch& captured = file.launch();
    CapturedLaunch launch = captured;
    if (!options.source.empty())
        launch.program = {.source = readEditedSource(options.source),
                          .options = captured.program.options,
                          .folder = captured.program.folder};
    file.verify(job);

    DeviceRow device;
    Tuning tuning = replayAndTune(capture, captured, launch, options, limit, job, device);
    if (!options.withCounters)
        return tuning;

    limit.report("Measuring the device", 0.98);
    tuning.evidence.limits = Calibration({options.environment, job.stop}).limitsOf({device}, [] { return true; });
    job.throwIfStopped();
    tuning.evidence.changedBytes = file.changedBytes();
    tuning.limit = judgeLimit(tuning.evidence);
    return tuning;
}

Tuning captureAndTune(CaptureOptions capture, TuneOptions options, const Job& job)
{
    std::optional<SessionFolder> temporary;
    if (capture.output.empty())
        capture.output = temporary.emplace(labPath()).path() / "launch.capture";
    job.report("Running the program", 0);
    if (const CaptureResult result = CaptureRun(capture).wait(job); !result.refusal.empty())
        throw Error("{}", result.refusal);
    options.environment = environmentFor(capture);
    return tune(capture.output, options, job);
}

} // namespace gapline
