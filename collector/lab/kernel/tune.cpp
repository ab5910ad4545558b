#include "collector/lab/kernel/tune.h"

#include "collector/lab/kernel/capture_file.h"
#include "collector/lab/kernel/group_tuner.h"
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
/// For a sum whose order can change, and for a driver's scalar and vector forms of one function.
constexpr double kSumTolerance = 1e-4;
constexpr double kRoundingTolerance = 1e-6;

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
    if (itemsIn(tuning.best.group) != shape.groupItems)
        evidence.otherSizeNs = tuning.best.ns;
    for (const MemoryBlock& block : launch.blocks)
        evidence.blockBytes.push_back(static_cast<int64_t>(block.bytes));
    evidence.occupancy = occupancyOf(evidence.resources, shape.groupItems, shape.groupCount(), shape.computeUnits);
    return evidence;
}

void readCounters(LaunchRunner& runner, int64_t patienceNs, Tuning& tuning)
{
    runner.dropIfTainted();
    try {
        ReplayResult result = runner.run({tuning.baseline.group, kCountingNs, true}, patienceNs);
        tuning.evidence.counters = std::move(result.counters);
        tuning.evidence.countersNote = std::move(result.countersNote);
    } catch (const HelperError& error) {
        tuning.evidence.countersNote = fmt::format("The loop for them {}.", error.what());
    }
}

} // namespace

Tuning tune(const fs::path& capture, const TuneOptions& options, const Job& job)
{
    TimeLimit limit(options.limitNs, wire::nowNs, job);
    const CaptureFile file(capture);
    const CapturedLaunch& captured = file.launch();
    CapturedLaunch launch = captured;
    const bool isEdited = !options.source.empty();
    if (isEdited)
        launch.program = {.source = readEditedSource(options.source),
                          .options = captured.program.options,
                          .folder = captured.program.folder};
    file.verify(job);

    const bool hasAtomics = !KernelCode(captured.program, captured.kernel).nameStartingWith("atom").empty();
    const double tolerance = hasAtomics || isEdited ? kSumTolerance : kRoundingTolerance;
    const auto build = [&](const CapturedLaunch& variant) {
        limit.report("Building the kernel");
        const ReplaySetup setup{fs::absolute(capture), variant, tolerance,
                                KernelCode(variant.program, variant.kernel).typedefs()};
        return std::make_unique<Replayer>(setup, options.environment, std::max(options.limitNs, kLeastBuildPatienceNs),
                                          job.stop);
    };
    std::unique_ptr<Replayer> replayer = build(launch);
    std::optional<GroupTrial> original;
    if (isEdited)
        original = GroupTuner(captured, *build(captured), limit).runAsCaptured("the captured kernel");

    const ReplayedKernel kernel = replayer->kernel();
    GroupTuner tuner(launch, *replayer, limit);
    Tuning tuning = tuner.tune(isEdited ? "the edited kernel" : "the kernel");
    tuning.launch = summaryOf(launch);
    tuning.device = kernel.device;
    tuning.tolerance = tolerance;
    tuning.original = original;
    tuning.evidence = evidenceOf(tuning, launch, kernel);
    if (!options.withCounters)
        return tuning;

    limit.report("Reading counters", 0.95);
    readCounters(*replayer, tuner.patienceNs(), tuning);
    // Its memory on the device is needed for the probe.
    replayer.reset();
    limit.report("Measuring the device", 0.98);
    tuning.evidence.limits =
        Calibration({options.environment, job.stop}).limitsOf({deviceRowOf(kernel)}, [] { return true; });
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
