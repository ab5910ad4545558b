#include "collector/lab/kernel/tune.h"

#include "collector/lab/kernel/capture_file.h"
#include "collector/lab/kernel/checked_runner.h"
#include "collector/lab/kernel/code/read_code.h"
#include "collector/lab/kernel/code/traits.h"
#include "collector/lab/kernel/group_tuner.h"
#include "collector/lab/kernel/lines/line_profiler.h"
#include "collector/lab/kernel/search/rewrite_search.h"
#include "collector/lab/kernel/source_parts.h"
#include "collector/lab/kernel/tuning_secrets.h"
#include "collector/record/probe/calibration.h"
#include "collector/record/resources/told_resources.h"
#include "collector/wire/clock.h"
#include "model/base/statistics.h"
#include "model/base/strings.h"

namespace fs = std::filesystem;

namespace gapline {
namespace {

constexpr int64_t kLeastBuildPatienceNs = 120'000'000'000;
constexpr int64_t kCountingNs = 600'000'000;
constexpr int64_t kLaunchesForCounters = 3;
constexpr size_t kMostSourceBytes = size_t{16} << 20;
/// The captured launch is replayed so often, to see whether it repeats itself, within this share of the time limit.
constexpr int kFirstReplays = 3;
constexpr double kFirstReplaysShare = 0.1;
// The shares of the time limit at which the stages end, at the latest. What one leaves goes to the next.
constexpr double kLinesShare = 0.7;
constexpr double kLinesShareBeforeRewrites = 0.35;
constexpr double kRewritesShare = 0.8;
constexpr double kRewritesWithSizesShare = 0.93;
/// Of what the rewrites leave, the sizes of the captured kernel get less if a rewritten one needs sizes too.
constexpr double kSizesShareAfterGain = 0.35;
constexpr double kSizesShareAfterNoGain = 0.75;

/// The captured kernel or an edit of it, ready to be built.
struct ReadLaunch {
    CapturedLaunch launch;
    CapturedLaunch asWritten; ///< That one may have its headers expanded.
    std::shared_ptr<const KernelCode> code;
    std::string gap;

    ReadLaunch(const CapturedLaunch& given, CodeReader& reader) : launch(given), asWritten(given)
    {
        ReadCode read = reader.read(launch);
        launch.program = std::move(read.program);
        if (read.code)
            code = std::make_shared<const KernelCode>(std::move(*read.code));
        gap = secretsOf(given).buildLog(read.gap);
    }

    std::string howObserved() const { return code ? howItObservesGroups(*code) : gap; }
    std::string atomicFunction() const { return code ? atomicFunctionOf(*code) : ""; }
};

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
LimitEvidence evidenceOf(const Tuning& tuning, const ReadLaunch& read, const ReplayedKernel& kernel)
{
    const auto itemsIn = [](const WorkSize& size) { return size.empty() ? 0 : static_cast<int64_t>(itemsOf(size)); };
    const CapturedLaunch& launch = read.launch;
    const LaunchShape shape = shapeOf(launch, kernel, tuning.baseline.group);
    LimitEvidence evidence{.shape = shape,
                           .isCpu = kernel.isCpu,
                           .ns = tuning.baseline.ns,
                           .atomicFunction = read.atomicFunction(),
                           .mayUseMemoryInLoops = !read.code || mayUseMemoryInLoops(*read.code),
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
std::vector<MemoryRegion> regionsFor(const ReadLaunch& captured, const ReplayedKernel& original,
                                     const ReadLaunch& tuned, const ReplayedKernel& kernel)
{
    const bool hasSource = !captured.launch.program.source.empty();
    const std::shared_ptr<const KernelCode>& code = hasSource ? captured.code : tuned.code;
    const std::vector<DeclaredArgument>& declared = hasSource ? original.arguments : kernel.arguments;
    return regionsOf(captured.launch, declared, code ? code->tree().elementTypes : elementTypesNamedIn(declared));
}

/// Returns the least time that a replay took, with the copying of its memory.
int64_t replayFirst(OutputCheck& check, TimeLimit& limit, const char* subject)
{
    limit.report("Replaying the launch");
    try {
        int count = 0;
        int64_t leastNs = INT64_MAX;
        do {
            const int64_t startNs = limit.nowNs();
            check.replayCaptured(firstReplayPatienceNs(limit));
            leastNs = std::min(leastNs, limit.nowNs() - startNs);
        } while (++count < kFirstReplays && limit.leftNs(kFirstReplaysShare) > 0);
        return leastNs;
    } catch (const HelperError& error) {
        throw ReplayFailure(subject, error);
    }
}

Change changeOf(const ReadLaunch& tuned, bool isEdited)
{
    if (isEdited)
        return Change::Source;
    return tuned.howObserved().empty() ? Change::UnobservedSize : Change::ObservedSize;
}

/// Returns a tuning that has only the lines, and the time that their shares are of.
Tuning measureLines(const ReadLaunch& tuned, Replayer& replayer, OutputCheck& check, std::vector<CheckCase>& otherCases,
                    TimeLimit& limit, double share)
{
    if (!tuned.code)
        return {.lines = {.gap = tuned.gap}};
    const WorkSize& required = replayer.kernel().requiredGroup;
    const WorkSize& group = required.empty() ? tuned.launch.group : required;
    Tuning tuning;
    LineProfile& profile = tuning.lines;
    try {
        VariantRunner runner(replayer, check, otherCases, group, limit, share);
        profile = profileLines(*tuned.code, tuned.launch, group, runner);
        tuning.best = tuning.baseline = {group, runner.kernelNs(), Match::Unchecked};
    } catch (const HelperError& error) {
        profile.gap = fmt::format("the kernel {}", error.what());
    }
    replayer.dropIfTainted();
    maskSecrets(secretsOf(tuned.launch), profile);
    return tuning;
}

/// Those that the run gave other values than the captured launch has.
std::vector<std::string> varyingArgumentsOf(const ReadLaunch& read, const ReplayedKernel& kernel)
{
    std::vector<std::string> names;
    for (const uint32_t index : read.launch.facts.value_or(RunFacts()).varying) {
        if (index >= kernel.arguments.size())
            continue;
        // PoCL renames an argument that is called like a built-in function.
        const bool isInCode = read.code && index < read.code->tree().elementTypes.size();
        const std::string& name = isInCode ? (*read.code)[(*read.code)[read.code->kernel()].children[index]].text
                                           : kernel.arguments[index].name;
        names.push_back(name.empty() ? fmt::format("argument {}", index) : name);
    }
    return names;
}

/// An edit may come with edited headers, so those on disk count. The captured ones stand in for those that are gone.
CapturedLaunch editedLaunch(CapturedLaunch launch, const fs::path& source)
{
    launch.program = {
        .source = readEditedSource(source), .options = launch.program.options, .folder = launch.program.folder};
    std::erase_if(launch.headers, [](const CapturedHeader& header) { return access(header.path.c_str(), R_OK) == 0; });
    launch.origins = {{1, UINT32_MAX, fs::absolute(source).lexically_normal(), 1}};
    return launch;
}

/// A driver reads headers from the disk. So it sees an edit of one only if Clang has expanded them.
void requireEditedHeaders(const ReadLaunch& edited)
{
    const bool isExpanded = edited.launch.program.source != edited.asWritten.program.source;
    if (!isExpanded && std::ranges::any_of(edited.asWritten.headers, hasChanged))
        throw BuildFailure({"the edit", edited.launch}, edited.gap);
}

/// Whether the source has another kernel, and the edit changes more than this one. What it adds just before this one,
/// such as a new function, does not count.
bool mayEditOtherKernels(const ReadLaunch& captured, const ReadLaunch& edited)
{
    if (!captured.code || !edited.code)
        return false;
    const auto textAround = [](const KernelCode& code) {
        const KernelTree& tree = code.tree();
        const TextRange body = code[code[code.kernel()].children.back()].range;
        uint32_t begin = 0;
        for (const FunctionSignature& signature : tree.signatures) {
            if (signature.function == code.kernel() && signature.begin < body.begin)
                begin = std::max(begin, signature.begin);
        }
        std::pair around(tree.text.substr(0, begin), tree.text.substr(body.end));
        std::erase_if(around.first, isSpace);
        std::erase_if(around.second, isSpace);
        return around;
    };
    const auto [oldStart, oldEnd] = textAround(*captured.code);
    const auto [newStart, newEnd] = textAround(*edited.code);
    const bool hasOtherKernel = contains(oldStart, "kernel") || contains(oldEnd, "kernel");
    return hasOtherKernel && (!newStart.starts_with(oldStart) || newEnd != oldEnd);
}

/// Why no rewrite can be tried, as a clause. Empty if one can.
std::string whyNoRewrites(const ReadLaunch& read, const OutputCheck& check, const TimeLimit& limit)
{
    if (!read.code)
        return read.gap;
    if (!check.isRepeatable())
        return "the kernel does not repeat its output, so none could be checked";
    return limit.leftNs(kRewritesShare) > 0 ? "" : "the time limit left no time for them";
}

/// The stages of a tuning that need the kernel to run. Its helpers end with it.
class TuningStages {
public:
    /// `tuned` is `captured` itself, or an edit of it. This builds both.
    TuningStages(const fs::path& capture, const ReadLaunch& captured, const ReadLaunch& tuned,
                 const TuneOptions& options, TimeLimit& limit, const Job& job)
        : m_captured(captured), m_tuned(tuned), m_options(options), m_limit(limit),
          m_replayer(build(capture, tuned, job)), m_original(isEdited() ? build(capture, captured, job) : m_replayer),
          m_check(*m_original, regionsFor(captured, m_original->kernel(), tuned, kernel()),
                  {.before = LaunchMemory::before(capture, captured.launch),
                   .after = LaunchMemory::after(capture, captured.launch)},
                  checking())
    {
    }

    const ReplayedKernel& kernel() const { return m_replayer->kernel(); }

    Tuning run(CodeReader& reader)
    {
        const int64_t replayNs = replayFirst(m_check, m_limit, isEdited() ? "the captured kernel" : "the kernel");
        // With large buffers other inputs take long, so the lines come first where the captured input can check them.
        const bool needsInputsFirst = !showsWork(m_check.regions(), m_check.captured());
        if (needsInputsFirst)
            makeInputs();
        findSlowLines();
        if (!needsInputsFirst && (triesSizes() || isEdited() || mayRewrite()))
            makeInputs();
        const std::string rewritesGap = whyNoRewrites(m_tuned, m_check, m_limit);
        if (wantsRewrites() && rewritesGap.empty())
            searchRewrites(reader);
        Tuning tuning = searchSizes();
        tuning.rewrites =
            m_search ? m_search->finish(tuning, kRewritesWithSizesShare) : RewriteResults{.gap = rewritesGap};
        describe(tuning);
        addCounters(tuning, replayNs);
        return tuning;
    }

private:
    bool isEdited() const { return &m_tuned != &m_captured; }
    bool wantsRewrites() const { return m_options.withRewrites && !isEdited(); }
    bool mayRewrite() const { return wantsRewrites() && whyNoRewrites(m_tuned, m_check, m_limit).empty(); }
    bool triesSizes() const
    {
        return m_options.withSizes && (!m_options.needsSafeSize || m_tuned.howObserved().empty());
    }
    Change change() const { return changeOf(m_tuned, isEdited()); }

    std::shared_ptr<Replayer> build(const fs::path& capture, const ReadLaunch& read, const Job& job) const
    {
        m_limit.report("Building the kernel");
        return std::make_shared<Replayer>(ReplaySetup{fs::absolute(capture), read.launch}, m_options.environment,
                                          std::max(m_options.limitNs, kLeastBuildPatienceNs), job.stop);
    }

    OutputCheck::Options checking() const
    {
        const bool hasAtomics = !m_captured.atomicFunction().empty();
        const WorkSize& required = m_original->kernel().requiredGroup;
        return {.group = required.empty() ? m_captured.launch.group : required,
                .tolerance = hasAtomics || isEdited() ? kSumTolerance : kRoundingTolerance,
                .mayReorder = hasAtomics && !isEdited(),
                .hasTimeLeft = [this] { return m_limit.leftNs(1) > 0; }};
    }

    void makeInputs()
    {
        m_limit.report("Making other inputs");
        // An edit is checked however long that takes. All else that needs the inputs starts before this share.
        constexpr double kLastUseShare = std::max(kRewritesShare, GroupTuner::kLastStartShare);
        m_allCases = makeOtherCases(m_check, mayRewrite() ? Change::Rewrite : change(),
                                    [this] { return isEdited() || m_limit.leftNs(kLastUseShare) > 0; });
    }

    void tellPartial()
    {
        m_partial.holdFloorToMeasured();
        if (m_options.onPartial && !m_partial.baseline.hasFailed())
            m_options.onPartial(m_partial);
    }

    void findSlowLines()
    {
        if (m_options.withLines)
            m_partial = measureLines(m_tuned, *m_replayer, m_check, m_allCases, m_limit,
                                     mayRewrite() ? kLinesShareBeforeRewrites : kLinesShare);
        m_partial.launch = summaryOf(m_tuned.launch);
        m_partial.device = kernel().device;
        tellPartial();
    }

    void searchRewrites(CodeReader& reader)
    {
        const bool isForNvidia = driverOf(deviceRowOf(kernel())).registers == Driver::Registers::InVerboseLog;
        const fs::path folder =
            m_options.patchFolder.empty() ? fs::path(m_tuned.launch.program.folder) : m_options.patchFolder;
        m_search.emplace(
            Drafts({m_tuned.asWritten, m_tuned.code}, isForNvidia, reader), *m_replayer, m_check, m_allCases, m_limit,
            RewriteSearch::Options{m_partial.lines.kinds(), m_options.allowsRounding, triesSizes(), folder});
        m_search->tryAtPresentSize(kRewritesShare);
        m_partial.rewrites = m_search->resultsSoFar(m_partial.baseline.ns);
        maskSecrets(secretsOf(m_tuned.launch), m_partial.rewrites);
        tellPartial();
    }

    /// An edit is timed against the captured kernel here too.
    Tuning searchSizes()
    {
        m_sizeCases = casesFor(change(), m_check, m_allCases);
        CheckedRunner runner(*m_replayer, m_check, m_sizeCases, change());
        if (m_tuned.code)
            runner.checkLocalMemoryOf(*m_tuned.code, m_tuned.launch);
        else if (resourcesOf(kernel(), m_tuned.launch.kernel).localBytes > 0)
            runner.distrustLargerGroups();
        const std::string atomicFunction = m_captured.atomicFunction();
        if (!atomicFunction.empty() && m_tuned.code && m_tuned.atomicFunction().empty())
            runner.setUnchecked(
                fmt::format("it has no atomics where the captured kernel uses {}. Its output matched, but a "
                            "race need not show in a few runs. It is right only if no two work-items "
                            "update the same value",
                            atomicFunction));
        std::optional<CheckedRunner> originalRunner;
        if (isEdited())
            originalRunner.emplace(*m_original, m_check, m_sizeCases, Change::UnobservedSize);
        TimeLimit forSizes =
            m_limit.partOfRest(m_search && m_search->hasFoundGain() ? kSizesShareAfterGain : kSizesShareAfterNoGain);
        GroupTuner tuner(m_tuned.launch, runner, m_search ? forSizes : m_limit, m_tuned.howObserved());
        if (!triesSizes())
            tuner.keepSize();
        Tuning tuning = tuner.tune(originalRunner ? &*originalRunner : nullptr);
        m_patienceNs = tuner.patienceNs();
        return tuning;
    }

    /// Adds all that needs no further run.
    void describe(Tuning& tuning)
    {
        tuning.rewrites.wasAsked = wantsRewrites();
        maskSecrets(secretsOf(m_tuned.launch), tuning.rewrites);
        tuning.launch = summaryOf(m_tuned.launch);
        tuning.launch.varyingArguments = varyingArgumentsOf(m_tuned, kernel());
        tuning.lines = std::move(m_partial.lines);
        tuning.holdFloorToMeasured();
        tuning.device = kernel().device;
        tuning.tolerance = checking().tolerance;
        tuning.inputs = {CheckInput::Captured};
        for (const CheckCase& onCase : tuning.bestRewritten() ? m_allCases : m_sizeCases)
            tuning.inputs.push_back(onCase.kind);
        tuning.evidence = evidenceOf(tuning, m_tuned, kernel());
    }

    void addCounters(Tuning& tuning, int64_t replayNs)
    {
        const int64_t neededNs = std::max(kLaunchesForCounters * tuning.baseline.ns, replayNs);
        if (neededNs > std::max(m_limit.leftNs(1), kCountingNs)) {
            tuning.evidence.countersNote = "The time limit left no time for them.";
        } else if (m_options.withCounters) {
            m_limit.report("Reading counters", 0.95);
            readCounters(*m_replayer, m_check.captured().input(), m_patienceNs, tuning);
        }
    }

    const ReadLaunch& m_captured;
    const ReadLaunch& m_tuned;
    const TuneOptions& m_options;
    TimeLimit& m_limit;
    std::shared_ptr<Replayer> m_replayer;
    std::shared_ptr<Replayer> m_original; ///< The same one, unless there is an edit.
    OutputCheck m_check;
    std::vector<CheckCase> m_allCases;
    std::vector<CheckCase> m_sizeCases; ///< Those of them that another size or an edit needs.
    Tuning m_partial;                   ///< What is known before the sizes.
    std::optional<RewriteSearch> m_search;
    int64_t m_patienceNs = 0;
};

} // namespace

Tuning tune(const fs::path& capture, const TuneOptions& options, const Job& job)
{
    TimeLimit limit(options.limitNs, wire::nowNs, job);
    const CaptureFile file(capture);
    std::optional<CapturedLaunch> edit;
    if (!options.source.empty())
        edit = editedLaunch(file.launch(), options.source);
    else if (options.edit)
        edit = withSource(file.launch(), *options.edit);
    file.verify(job);

    limit.report("Reading the source");
    CodeReader reader(options.environment, job.stop);
    const ReadLaunch captured(file.launch(), reader);
    std::optional<ReadLaunch> edited;
    if (edit)
        edited.emplace(*edit, reader);
    if (options.edit)
        requireEditedHeaders(*edited);

    auto stages = std::make_unique<TuningStages>(capture, captured, edited ? *edited : captured, options, limit, job);
    Tuning tuning = stages->run(reader);
    const DeviceRow device = deviceRowOf(stages->kernel());
    // Its helpers hold memory of the device, which is measured next.
    stages.reset();
    if (options.edit) {
        const CapturedProgram& built = edited->launch.program;
        tuning.editedCode = {.source = built.source, .options = built.options, .files = *options.edit};
        tuning.mayEditOtherKernels = mayEditOtherKernels(captured, *edited);
        tuning.editsOtherBuilds = editsOtherBuilds(file.launch(), *options.edit);
    }
    if (!options.withCounters)
        return tuning;

    limit.report("Measuring the device", 0.98);
    tuning.evidence.limits = Calibration({options.environment, job.stop}).limitsOf({device}, [] { return true; });
    job.throwIfStopped();
    tuning.evidence.changedBytes = file.changedBytes();
    if (std::optional<Roofline>& roofline = tuning.lines.roofline) {
        if (const std::optional<DeviceLimits>& limits = tuning.evidence.limits)
            roofline->arithmeticShare =
                ratio(roofline->work.flops(), limits->floatRate) * 1e9 / static_cast<double>(tuning.baseline.ns);
        tuning.holdFloorToMeasured();
        tuning.evidence.roofline = roofline;
    }
    if (!tuning.lines.problems.empty())
        tuning.evidence.problem = tuning.lines.problems[0];
    tuning.limit = judgeLimit(tuning.evidence);
    return tuning;
}

} // namespace gapline
