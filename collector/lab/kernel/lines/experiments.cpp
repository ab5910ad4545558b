#include "collector/lab/kernel/lines/experiments.h"

#include "collector/lab/engine/turns.h"
#include "model/base/statistics.h"

namespace gapline {
namespace {

using Outcome = ClearedSuspect::Outcome;

/// Beside a longer kernel, what the driver does for its launch is small.
constexpr int64_t kMostStreamedKernelNs = 500'000;
constexpr int kMostExperimentPairs = 10;
/// The variant's regions may run so much more or less often, in all, before it counts as another kernel.
constexpr double kMostPathChange = 0.1;
/// Of the time that is left: for building variants, and then for timing them. The rest is for checking their paths.
constexpr double kBuildingShare = 0.55;
constexpr double kTimingShare = 0.8;

struct VariantTrial {
    LineExperiment* experiment;
    KernelVariant variant;
    WorkSize group;
    std::vector<int64_t> runsNs;
};

void applyAll(const LineExperiment& experiment, VariantWriter& writer)
{
    for (const Suspect* suspect : experiment.suspects)
        suspect->apply(writer);
}

Suspect::Keeps mustKeep(const LineExperiment& experiment)
{
    return std::ranges::max(experiment.suspects, {}, &Suspect::keeps)->keeps;
}

void markFailed(LineExperiment& experiment, const HelperError& error, const VariantRunner& runner)
{
    const bool isCutShort = error.cause() == HelperError::Cause::TimedOut && runner.leftNs() <= 0;
    experiment.outcome = isCutShort ? Outcome::NoTime : Outcome::Failed;
    experiment.failure = error.what();
}

/// Nothing if it is out already.
std::optional<VariantTrial> buildAndCheck(LineExperiment& experiment, const CountedKernel& kernel,
                                          VariantRunner& runner)
{
    VariantWriter writer(kernel.code, kernel.launch, kernel.group);
    applyAll(experiment, writer);
    VariantTrial trial{&experiment, writer.finish(), writer.group};
    const bool needsOutput = mustKeep(experiment) == Suspect::Keeps::Output;
    try {
        const VariantRunner::CheckedRun run =
            runner.runChecked(trial.variant, trial.group, needsOutput, runner.patienceNs());
        experiment.hasSameOutput = run.output.match < Match::Unchecked && experiment.suspects[0]->copies == 1;
        experiment.difference = run.output.match == Match::Differs ? run.output.problem : "";
        experiment.isRounded = experiment.hasSameOutput && run.output.match == Match::WithinTolerance;
        trial.runsNs = run.result.runsNs;
        if (!needsOutput || run.output.match != Match::Differs)
            return trial;
        experiment.outcome = Outcome::ChangedOutput;
    } catch (const HelperError& error) {
        markFailed(experiment, error, runner);
    }
    return std::nullopt;
}

double shareSavedBy(const VariantTrial& trial, int64_t ns, int64_t kernelNs)
{
    return 1 - ratio(ns, kernelNs) / trial.experiment->suspects[0]->copies;
}

/// Slow runs can hide a gain from the interval. Two runs that beat every run of the kernel show it too.
void judgeTrial(VariantTrial& trial, const Timing& timing, int64_t fastestKernelNs, int64_t usualKernelNs)
{
    LineExperiment& experiment = *trial.experiment;
    std::ranges::sort(trial.runsNs);
    experiment.savedShare = std::max(0.0, shareSavedBy(trial, trial.runsNs[0], fastestKernelNs));
    // Work-items contend least in the runs where they happen not to run side by side.
    if (experiment.removal() == Removal::PrivateAtomics)
        experiment.savedShare =
            std::max(experiment.savedShare, shareSavedBy(trial, median(trial.runsNs), usualKernelNs));
    const bool isRepeated = shareSavedBy(trial, trial.runsNs[1], fastestKernelNs) >= kLeastSavedShare;
    if (experiment.savedShare < kLeastSavedShare)
        experiment.outcome = Outcome::NoGain;
    else if (timing.speed == Speed::Faster || isRepeated)
        experiment.outcome.reset();
    else
        experiment.outcome = Outcome::Inconclusive;
}

void timeTrials(std::vector<VariantTrial>& trials, VariantRunner& runner, int64_t leftAtEndNs)
{
    std::vector<int64_t> kernelRunsNs;
    Turns turns{.variantCount = trials.size(), .mostPairs = kMostExperimentPairs};
    turns.run = [&](size_t number, int /*pair*/) -> std::optional<RunTime> {
        runner.limit().report("Timing experiments");
        if (number == Turns::kBaseline)
            return RunTime{.wholeNs = kernelRunsNs.emplace_back(runner.timeKernel())};
        VariantTrial& trial = trials[number];
        try {
            const int64_t ns = trial.runsNs.emplace_back(runner.time(trial.variant, trial.group));
            return RunTime{.wholeNs = std::max<int64_t>(scaled(ns, 1 / trial.experiment->suspects[0]->copies), 1)};
        } catch (const HelperError& error) {
            markFailed(*trial.experiment, error, runner);
            return std::nullopt;
        }
    };
    int64_t leftBeforeNs = runner.leftNs();
    turns.hasTimeLeft = [&] {
        const int64_t roundNs = std::exchange(leftBeforeNs, runner.leftNs()) - runner.leftNs();
        return runner.leftNs() - roundNs > leftAtEndNs;
    };
    turns.liveChildrenNs = [&] { return runner.replayer().liveCpuNs(); };
    const std::vector<std::optional<Timing>> timings = timeInTurns(turns);
    for (size_t i = 0; i < trials.size(); ++i) {
        if (timings[i])
            judgeTrial(trials[i], *timings[i], runner.kernelNs(), median(kernelRunsNs));
    }
}

/// A GPU's driver does extra work at each launch of a kernel that could print, outside the kernel's own time.
void timeInStream(const VariantTrial& trial, VariantRunner& runner)
{
    constexpr int kStreamPairs = 3;
    LineExperiment& experiment = *trial.experiment;
    std::vector<int64_t> beforeNs;
    std::vector<int64_t> afterNs;
    try {
        for (int pair = 0; pair < kStreamPairs; ++pair) {
            beforeNs.push_back(runner.timeStream(std::nullopt));
            afterNs.push_back(runner.timeStream(trial.variant));
        }
    } catch (const HelperError&) {
        return;
    }
    const int64_t streamNs = std::ranges::min(beforeNs);
    const double savedShare = 1 - ratio(std::ranges::min(afterNs), streamNs);
    const bool isRepeated = 1 - ratio(median(afterNs), streamNs) >= kLeastSavedShare;
    if (isRepeated && savedShare > experiment.savedShare + kLeastSavedShare) {
        experiment.outcome.reset();
        experiment.savedShare = savedShare;
        experiment.streamNs = streamNs;
    }
}

/// Other values can end a loop early, and then the variant is faster for a reason that no fix has. Or they end it late,
/// and hide a gain.
bool keepsPath(const LineExperiment& experiment, const CountedKernel& kernel, VariantRunner& runner,
               uint64_t groupsForOne)
{
    const Counting counting(kernel.code, kernel.regions, kernel.accesses, kernel.launch, kernel.model,
                            {.groupsForOne = groupsForOne});
    VariantWriter writer(kernel.code, kernel.launch, kernel.group);
    counting.instrument(writer);
    applyAll(experiment, writer);
    const KernelCounts counts = counting.read(runner.runOnce(counting.finish(writer), writer.group));
    double whole = 0;
    double changed = 0;
    for (const auto& [node, work] : kernel.workOfNodes()) {
        const double factor = ratio(counts.ofRegions[kernel.regions.of(node)], kernel.countOf(node));
        whole += work.weight();
        changed += work.weight() * std::max(0.0, experiment.isFaster() ? 1 - factor : factor - 1);
    }
    return changed <= kMostPathChange * whole;
}

bool hasBranches(const CountedKernel& kernel)
{
    return std::ranges::any_of(kernel.regions.all(),
                               [](const CodeRegions::Region& region) { return region.decider != kNoNode; });
}

bool needsPathCheck(const LineExperiment& experiment, const CountedKernel& kernel)
{
    if (experiment.hasSameOutput || mustKeep(experiment) != Suspect::Keeps::Path)
        return false;
    if (experiment.isFaster())
        return hasBranches(kernel);
    if (experiment.outcome != Outcome::NoGain || experiment.difference.empty())
        return false;
    const std::set<NodeId> deciding = sourcesOfConditions(kernel.code);
    const auto decides = [&](const Suspect* each) { return !each->nodes.empty() && deciding.contains(each->nodes[0]); };
    return std::ranges::any_of(experiment.suspects, decides);
}

} // namespace

void runExperiments(std::vector<LineExperiment>& experiments, const CountedKernel& kernel, VariantRunner& runner,
                    uint64_t groupsForOne)
{
    const int64_t wholeNs = runner.leftNs();
    std::vector<VariantTrial> trials;
    for (LineExperiment& experiment : experiments) {
        runner.limit().report("Building experiments");
        if (runner.leftNs() <= std::max<int64_t>(scaled(wholeNs, 1 - kBuildingShare), 0))
            break;
        if (std::optional<VariantTrial> trial = buildAndCheck(experiment, kernel, runner))
            trials.push_back(std::move(*trial));
    }
    timeTrials(trials, runner, scaled(wholeNs, 1 - kTimingShare));
    for (const VariantTrial& trial : trials) {
        if (trial.experiment->removal() == Removal::DropPrintf && !kernel.model.isCpu &&
            runner.kernelNs() < kMostStreamedKernelNs)
            timeInStream(trial, runner);
    }

    std::ranges::stable_sort(trials, std::greater(),
                             [](const VariantTrial& trial) { return trial.experiment->savedShare; });
    for (const VariantTrial& trial : trials) {
        LineExperiment& experiment = *trial.experiment;
        if (!needsPathCheck(experiment, kernel))
            continue;
        runner.limit().report("Checking experiments");
        try {
            if (runner.limit().leftNs(1) <= 0)
                experiment.outcome = Outcome::NoTime;
            else if (!keepsPath(experiment, kernel, runner, groupsForOne))
                experiment.outcome = Outcome::ChangedPath;
        } catch (const HelperError& error) {
            markFailed(experiment, error, runner);
        }
    }
}

} // namespace gapline
