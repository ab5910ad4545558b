#include "collector/lab/trial/group_choice.h"

#include "collector/lab/kernel/tune.h"
#include "model/base/statistics.h"
#include "model/report/tuning_report.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

/// The library knows a kernel only by its name.
bool sharesItsName(const Trace& trace, const Command& launch)
{
    const auto codeOf = [&](const Kernel& kernel) {
        const Build build = kernel.build != kNoIndex ? trace.builds[kernel.build] : Build();
        return std::pair(build.sourceHash, build.options);
    };
    return launch.kernel == kNoIndex ||
           std::any_of(trace.kernels.begin(), trace.kernels.end(), [&](const Kernel& other) {
               return other.name == launch.name && codeOf(other) != codeOf(trace.kernels[launch.kernel]);
           });
}

/// Throws Error if there is none.
Index findLaunch(const Trace& trace, const Trial& trial)
{
    int64_t count = 0;
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        if (command.does(effect::Launch) && trace.names[command.name] == trial.kernel && ++count == trial.launch)
            return i;
    }
    throw Error("The program no longer makes launch {} of {}", trial.launch, trial.kernel);
}

/// The launches that the new size does not fit would fail with it.
void addUnfitSizes(const Tuning& tuning, Trial& trial)
{
    std::vector<std::string> sizes;
    for (const SizeCount& size : tuning.launch.sizes) {
        if (!fits(tuning.best.group, size.global))
            sizes.push_back(describeWorkSize(size.global));
    }
    if (sizes.empty())
        return;
    trial.namesUnfitSizes = true;
    constexpr size_t kMostNamed = 5;
    const std::string more = sizes.size() > kMostNamed ? " and others" : "";
    sizes.resize(std::min(sizes.size(), kMostNamed));
    trial.addCondition(
        fmt::format("you keep the old work-group size for the global size {}{}, which {} does not divide",
                    fmt::join(sizes, ", "), more, describeWorkSize(tuning.best.group)));
}

/// Throws Error with the reason why the size stays.
Tuning tuneLaunch(const Trace& trace, const Trial& trial, ProgramRunner& runner, const Job& job,
                  const std::function<void(const std::string&)>& announce)
{
    const Index index = findLaunch(trace, trial);
    const Command& launch = trace.commands[index];
    const std::string& kernel = trial.kernel;
    const CaptureOptions capture{runner.nextTarget(), kernel, static_cast<uint64_t>(trial.launch),
                                 runner.folder() / "launch.capture", true};
    if (sharesItsName(trace, launch))
        throw Error("The program has several different kernels named {}", kernel);

    announce("capturing and tuning " + kernel);
    Tuning tuning = captureAndTune(
        capture, {.limitNs = kTuningLimitNs, .withCounters = false, .withLines = false, .needsSafeSize = true}, job);
    if (tuning.observesGroups())
        throw Error("{} may depend on its work-group size: {}. gapline tune can still time other sizes", kernel,
                    tuning.howObserved);
    if (!tuning.isImproved())
        throw Error("Of {} work-group sizes for {}, none was clearly faster with the same output",
                    tuning.candidates.size(), kernel);
    return tuning;
}

} // namespace

void chooseGroups(const Trace& trace, ProgramRunner& runner, const Job& job,
                  const std::function<void(const std::string&)>& announce, Trial& trial)
{
    Tuning tuning;
    try {
        tuning = tuneLaunch(trace, trial, runner, job, announce);
    } catch (const Error& error) {
        job.throwIfStopped();
        trial.isSettled = true;
        trial.result.reason = runner.secrets().buildLog(error.what()) + '.';
        return;
    }
    trial.kernels.push_back({.kernel = tuning.launch.kernel, .from = tuning.baseline.group, .to = tuning.best.group});

    const std::string best = describeWorkSize(tuning.best.group);
    trial.result.fix = tuning.best.group.empty() ? "No group size" : "Groups of " + best;
    trial.result.predictedNs = scaled(trial.costNs, 1 - ratio(tuning.best.ns, tuning.baseline.ns));
    trial.result.addReason(fmt::format("The work-group size of {} is {} in place of {}.", tuning.launch.kernel, best,
                                       describeWorkSize(tuning.baseline.group)));
    // The tuner has looked at the kernel, so it knows better than the finding what the change rests on.
    trial.conditions.clear();
    trial.result.condition.clear();
    if (const std::string condition = describeCondition(tuning); !condition.empty())
        trial.addCondition(condition);
    addUnfitSizes(tuning, trial);
}

} // namespace gapline
