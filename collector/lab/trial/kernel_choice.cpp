#include "collector/lab/trial/kernel_choice.h"

#include "collector/lab/kernel/capture_file.h"
#include "collector/lab/kernel/tune.h"
#include "collector/lab/trial/version_trial.h"
#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/report/rewrites_report.h"
#include "model/report/tuning_report.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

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

std::filesystem::path capturePathOf(const ProgramRunner& runner)
{
    return runner.folder() / "launch.capture";
}

/// Checking a rewrite takes some dozens of launches, however long they are.
int64_t tuningLimitFor(const Command& launch)
{
    constexpr int64_t kLaunches = 30;
    return std::min(kTuningLimitNs + kLaunches * (launch.hasRun() ? launch.runNs() : 0), TuneOptions().limitNs);
}

/// Throws Error with the reason why the kernel stays as it is.
Tuning tuneLaunch(const Trace& trace, const Trial& trial, ProgramRunner& runner, const Job& job,
                  const std::function<void(const std::string&)>& announce)
{
    const Index index = findLaunch(trace, trial);
    const Command& launch = trace.commands[index];
    const std::string& kernel = trial.kernel;
    const CaptureOptions capture{runner.nextTarget(), kernel, static_cast<uint64_t>(trial.launch),
                                 capturePathOf(runner), true};
    if (sharesItsName(trace, launch))
        throw Error("The program has several different kernels named {}", kernel);

    announce("capturing and tuning " + kernel);
    if (const CaptureResult result = CaptureRun(capture).wait(job); !result.refusal.empty())
        throw Error("{}", result.refusal);
    const TuneOptions options{.limitNs = tuningLimitFor(launch),
                              .withCounters = false,
                              .withLines = false,
                              .needsSafeSize = true,
                              .environment = environmentFor(capture)};
    Tuning tuning = tune(capture.output, options, job);
    if (tuning.bestRewritten() || tuning.isImproved())
        return tuning;
    const RewriteResults& rewrites = tuning.rewrites;
    std::string ofRewrites = fmt::format("No rewrite of {} was clearly faster with the same output", kernel);
    if (!rewrites.gap.empty())
        ofRewrites = fmt::format("No rewrite of {} was tried: {}", kernel, rewrites.gap);
    else if (rewrites.isCutShort)
        ofRewrites += ", in the time that a trial has";
    if (tuning.observesGroups())
        throw Error("{}. It may depend on its work-group size: {}. Tuning can still time other sizes", ofRewrites,
                    tuning.howObserved);
    throw Error("{}. Of {} work-group sizes, none was clearly faster", ofRewrites, tuning.candidates.size());
}

void changeGroups(const Tuning& tuning, Trial& trial)
{
    trial.kernels.push_back({.kernel = tuning.launch.kernel, .from = tuning.baseline.group, .to = tuning.best.group});
    const std::string best = describeWorkSize(tuning.best.group);
    trial.result.fix = tuning.best.group.empty() ? "No group size" : "Groups of " + best;
    trial.result.addReason(fmt::format("The work-group size of {} is {} in place of {}.", tuning.launch.kernel, best,
                                       describeWorkSize(tuning.baseline.group)));
    if (const std::string condition = describeCondition(tuning); !condition.empty())
        trial.addCondition(condition);
    trial.namesUnfitSizes = !tuning.bestFitsAllLaunches();
}

void rewriteKernel(const Tuning& tuning, const CapturedLaunch& captured, Trial& trial)
{
    const RewrittenKernel& best = *tuning.bestRewritten();
    const std::string& kernel = tuning.launch.kernel;
    const KernelChange& change = trial.kernels.emplace_back(changeTo(best, captured, tuning.baseline.group));

    std::vector<std::string> changes;
    changes.reserve(best.notes.size() + 1);
    for (const RewriteNote& note : best.notes)
        changes.push_back(fmt::format("{} ({})", keyOf(note.kind), note.summary));
    if (change.from != change.to)
        changes.push_back(fmt::format("work-groups of {} in place of {}", describeWorkSize(change.to),
                                      describeWorkSize(change.from)));
    trial.result.fix = "Rewrite " + kernel;
    trial.result.addReason(
        fmt::format("{} runs with {}. Tuning the kernel gives that code as a patch.", kernel, formatList(changes)));
    if (const std::string condition = conditionOf(best); !condition.empty())
        trial.addCondition(condition);
}

} // namespace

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

void chooseKernelChange(const Trace& trace, ProgramRunner& runner, const Job& job,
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
    // The tuner has looked at the kernel, so it knows better than the finding what the change rests on.
    trial.conditions.clear();
    trial.result.condition.clear();
    const RewrittenKernel* rewritten = tuning.bestRewritten();
    if (rewritten)
        rewriteKernel(tuning, CaptureFile(capturePathOf(runner)).launch(), trial);
    else
        changeGroups(tuning, trial);
    const int64_t bestNs = rewritten ? rewritten->trial.ns : tuning.best.ns;
    trial.result.predictedNs = scaled(trial.costNs, 1 - ratio(bestNs, tuning.baseline.ns));
}

} // namespace gapline
