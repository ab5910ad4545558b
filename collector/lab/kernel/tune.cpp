#include "collector/lab/kernel/tune.h"

#include "collector/lab/kernel/capture_file.h"
#include "collector/lab/kernel/group_search.h"
#include "collector/lab/kernel/group_use.h"
#include "collector/lab/kernel/kernel_code.h"
#include "collector/lab/kernel/limit.h"
#include "collector/lab/kernel/replayer.h"
#include "collector/record/probe/calibration.h"
#include "collector/record/resources/told_resources.h"
#include "collector/wire/clock.h"
#include "model/base/statistics.h"
#include "model/base/strings.h"

namespace fs = std::filesystem;

namespace gapline {
namespace {

constexpr int64_t kSecondNs = 1'000'000'000;
constexpr int64_t kTrialNs = 60'000'000;
constexpr int64_t kRoundNs = 20'000'000;
constexpr int64_t kCountingNs = 600'000'000;
constexpr size_t kMostCandidates = 64;
constexpr size_t kFinalists = 3;
constexpr int kFinalRounds = 9;
/// Times closer than this count as equal.
constexpr double kClearGain = 1.05;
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

GroupTrial trialOf(const WorkSize& group, ReplayResult result)
{
    if (!result.failure.empty())
        return {.group = group, .problem = result.failure};
    return {group, std::max<int64_t>(quantile(result.runsNs, 0.25), 1), result.match, result.difference};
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

class Tuner {
public:
    Tuner(const fs::path& capture, const TuneOptions& options, const Job& job) : m_options(options), m_job(job)
    {
        const CaptureFile file(capture);
        ReplaySetup setup{fs::absolute(capture), options.source.empty() ? "" : readEditedSource(options.source)};
        file.verify(job);
        m_tuning.launch = file.launch();
        for (const MemoryBlock& block : launch().blocks)
            m_tuning.changedBytes += options.withCounters ? changedBytesOf(file, block) : 0;
        const bool hasAtomics = !KernelCode(launch().program, launch().kernel).nameStartingWith("atom").empty();
        m_tuning.tolerance = setup.tolerance = hasAtomics || !setup.source.empty() ? kSumTolerance : kRoundingTolerance;

        const int64_t buildPatienceNs = std::max(options.limitNs, 120 * kSecondNs);
        report("Building the kernel");
        m_replayer.emplace(setup, options.environment, buildPatienceNs, job);
        if (!setup.source.empty()) {
            m_tuning.launch.program.source = std::exchange(setup.source, "");
            Replayer original(setup, options.environment, buildPatienceNs, job);
            m_tuning.original = runAsCaptured(original, "the captured kernel");
        }
        m_tuning.kernel = m_replayer->kernel();
    }

    Tuning run()
    {
        const int64_t beforeNs = wire::nowNs();
        m_tuning.baseline = runAsCaptured(*m_replayer, m_tuning.original ? "the edited kernel" : "the kernel");
        // A driver may compile again for each size.
        m_patienceNs = 5 * kSecondNs + 5 * (wire::nowNs() - beforeNs);
        m_tuning.best = m_tuning.baseline;
        m_tuning.candidates = {m_tuning.baseline};
        m_tuning.replayMatches = m_tuning.baseline.hasSameOutput();

        const std::string observing = howItObservesGroups(launch().program, launch().kernel);
        if (!m_tuning.kernel.requiredGroup.empty())
            m_tuning.whyKept = "the kernel requires it, with reqd_work_group_size";
        else if (!m_tuning.replayMatches)
            m_tuning.whyKept = "without a matching output, no other size can be checked";
        else if (!observing.empty() && std::ranges::none_of(launch().blocks, &MemoryBlock::isChanged))
            m_tuning.whyKept = "this launch changes no memory, so a wrong size would not show. Capture another launch";
        if (m_tuning.whyKept.empty()) {
            search(observing.empty());
            holdFinal();
        }
        for (const SizeCount& size : launch().sizes)
            (fits(m_tuning.best.group, size.global) ? m_tuning.fitting : m_tuning.unfitting).push_back(size);
        if (m_tuning.isImproved())
            nameCondition(observing);
        addFacts();
        if (m_options.withCounters)
            findLimit();
        return std::move(m_tuning);
    }

private:
    const CapturedLaunch& launch() const { return m_tuning.launch; }
    /// Until this share of the time limit is over.
    int64_t leftNs(double share) const { return m_startNs + scaled(m_options.limitNs, share) - wire::nowNs(); }

    void report(const char* stage, double share = 0)
    {
        m_shownShare = std::max({m_shownShare, share, std::min(1 - ratio(leftNs(1), m_options.limitNs), 0.99)});
        m_job.report(stage, m_shownShare);
    }

    GroupTrial runAsCaptured(Replayer& replayer, const char* what)
    {
        report("Replaying the launch");
        const WorkSize& required = replayer.kernel().requiredGroup;
        const WorkSize& group = required.empty() ? launch().group : required;
        const int64_t patienceNs = std::max(m_options.limitNs, 20 * kSecondNs);
        GroupTrial trial = trialOf(group, replayer.run({group, 3 * kTrialNs}, patienceNs));
        if (trial.ns == 0)
            throw Error("the replay of {} {}{}", what, trial.problem,
                        trial.problem.starts_with("did not") ? "; if it needs longer, raise --time-limit" : "");
        return trial;
    }

    void search(bool mayLeaveToDriver)
    {
        constexpr double kSearchShare = 0.8;
        GroupSearch sizes(launch().global, m_tuning.kernel, m_tuning.baseline.group, mayLeaveToDriver);
        const size_t planned = std::min(sizes.left() + 1, kMostCandidates);
        const size_t possible = sizes.left() + 1;
        GroupTrial fastest = m_tuning.baseline;
        while (m_tuning.candidates.size() < planned && leftNs(kSearchShare) > 0) {
            report("Trying work-group sizes",
                   kSearchShare * static_cast<double>(m_tuning.candidates.size()) / static_cast<double>(planned));
            const WorkSize group = sizes.next(fastest.group);
            const int64_t patienceNs = std::min(m_patienceNs, leftNs(0.9));
            const GroupTrial trial = trialOf(group, m_replayer->run({group, kTrialNs}, patienceNs));
            if (trial.ns == 0 && leftNs(0.9) <= 0)
                break;
            m_tuning.candidates.push_back(trial);
            if (trial.hasSameOutput() && trial.ns < fastest.ns)
                fastest = trial;
        }
        m_tuning.isCutShort = m_tuning.candidates.size() < planned;
        m_tuning.untriedCount = possible - m_tuning.candidates.size();
    }

    uint64_t launchesFitting(const WorkSize& group) const
    {
        uint64_t count = 0;
        for (const SizeCount& size : launch().sizes)
            count += fits(group, size.global) ? size.launches : 0;
        return count;
    }

    /// The fastest of many noisy times is too good, so the leaders run again, in turns with the baseline.
    void holdFinal()
    {
        struct Finalist {
            GroupTrial* trial;
            std::vector<int64_t> roundsNs;
            size_t losses = 0;
        };
        GroupTrial& baseline = m_tuning.candidates.front();
        std::vector<Finalist> field;
        for (GroupTrial& trial : m_tuning.candidates) {
            if (&trial == &baseline || (trial.hasSameOutput() && trial.ns < baseline.ns))
                field.push_back({&trial});
        }
        std::sort(field.begin() + 1, field.end(),
                  [](const auto& a, const auto& b) { return a.trial->ns < b.trial->ns; });
        field.resize(std::min(field.size(), 1 + kFinalists));
        m_replayer->dropIfTainted();

        for (int round = 0; field.size() > 1 && round < kFinalRounds && (round == 0 || leftNs(0.95) > 0); ++round) {
            report("Confirming the fastest", 0.8 + 0.15 * round / kFinalRounds);
            for (Finalist& finalist : field) {
                GroupTrial& trial = *finalist.trial;
                if (!trial.hasSameOutput())
                    continue;
                const GroupTrial again = trialOf(trial.group, m_replayer->run({trial.group, kRoundNs}, m_patienceNs));
                if (again.match > trial.match)
                    trial = again;
                finalist.roundsNs.push_back(again.ns);
                finalist.losses += scaled(again.ns, kClearGain) >= field.front().roundsNs.back() ? 1 : 0;
            }
        }
        if (!baseline.hasSameOutput()) {
            m_tuning.replayMatches = false;
            m_tuning.best.match = m_tuning.baseline.match = Match::Differs;
            m_tuning.baseline.problem = baseline.problem;
            m_tuning.whyKept = "the result varies from run to run, so no other size can be checked";
            return;
        }
        // Other load only ever adds time.
        for (const Finalist& finalist : field) {
            if (!finalist.roundsNs.empty())
                finalist.trial->ns = std::min(finalist.trial->ns, median(finalist.roundsNs));
        }
        m_tuning.best = m_tuning.baseline = baseline;
        std::erase_if(field, [&](const Finalist& finalist) {
            return !finalist.trial->hasSameOutput() || finalist.losses > finalist.roundsNs.size() / 4 ||
                   scaled(finalist.trial->ns, kClearGain) >= baseline.ns;
        });
        std::ranges::sort(field, {}, [](const Finalist& finalist) { return finalist.trial->ns; });
        for (const Finalist& finalist : field) {
            const bool isAsFast = finalist.trial->ns <= scaled(field.front().trial->ns, kClearGain);
            if (!m_tuning.isImproved() ||
                (isAsFast && launchesFitting(finalist.trial->group) > launchesFitting(m_tuning.best.group)))
                m_tuning.best = *finalist.trial;
        }
    }

    void nameCondition(const std::string& observing)
    {
        std::vector<std::string> parts;
        if (!observing.empty())
            parts.push_back(fmt::format("the kernel is right for this size on all of its inputs ({})", observing));
        const auto isLocal = [](const CapturedArgument& argument) {
            return argument.kind == CapturedArgument::Kind::Local;
        };
        if (std::ranges::any_of(launch().arguments, isLocal) && !launch().group.empty() &&
            itemsOf(m_tuning.best.group) > itemsOf(launch().group))
            parts.emplace_back("its local arguments grow in step with the work-group, as they did here");
        if (m_tuning.best.match == Match::WithinTolerance)
            parts.emplace_back("differences in rounding do not matter");
        for (const std::string& part : parts)
            m_tuning.condition += (m_tuning.condition.empty() ? "" : ", and ") + part;
    }

    void addFacts()
    {
        const ReplayedKernel& kernel = m_tuning.kernel;
        m_tuning.resources = resourcesOf(kernel, launch().kernel);
        if (const uint64_t items = itemsOf(m_tuning.baseline.group); !m_tuning.baseline.group.empty())
            m_tuning.occupancy = occupancyOf(m_tuning.resources, static_cast<int64_t>(items),
                                             static_cast<int64_t>(itemsOf(launch().global) / items),
                                             static_cast<int64_t>(kernel.computeUnits));
    }

    void findLimit()
    {
        report("Reading counters", 0.95);
        m_replayer->dropIfTainted();
        ReplayResult result = m_replayer->run({m_tuning.baseline.group, kCountingNs, true}, m_patienceNs);
        m_tuning.counters = std::move(result.counters);
        m_tuning.countersNote =
            result.failure.empty() ? result.countersNote : "The loop for them " + result.failure + ".";
        m_replayer.reset();

        report("Measuring the device", 0.98);
        Calibration calibration({m_options.environment, m_job.stop});
        m_tuning.limits = calibration.limitsOf({deviceRowOf(m_tuning.kernel)}, [] { return true; });
        m_job.throwIfStopped();
        m_tuning.limit = judgeLimit(m_tuning);
    }

    const TuneOptions& m_options;
    const Job& m_job;
    const int64_t m_startNs = wire::nowNs();
    int64_t m_patienceNs = 0;
    double m_shownShare = 0;
    std::optional<Replayer> m_replayer;
    Tuning m_tuning;
};

} // namespace

Tuning tune(const fs::path& capture, const TuneOptions& options, const Job& job)
{
    return Tuner(capture, options, job).run();
}

Tuning captureAndTune(CaptureOptions capture, const TuneOptions& options, const Job& job)
{
    std::optional<SessionFolder> temporary;
    if (capture.output.empty())
        capture.output = temporary.emplace(captureLibraryPath()).path() / "launch.capture";
    job.report("Running the program", 0);
    if (const CaptureResult result = CaptureRun(capture).wait(job); !result.refusal.empty())
        throw Error("{}", result.refusal);
    TuneOptions asTheProgram = options;
    asTheProgram.environment = environmentFor(capture);
    return tune(capture.output, asTheProgram, job);
}

} // namespace gapline
