#pragma once

// Which fixes are tried, and how each is described. This is where findings become trials.

#include "collector/record/run/run.h"
#include "collector/wire/kernel_change.h"
#include "collector/wire/trial_board.h"
#include "model/findings/live_fix.h"
#include "model/profile/profile.h"

namespace gapline {

/// The trial of one fix, or of several together, while it is being made. It needs no trace, so it can go to another
/// host.
struct Trial {
    FixTrial result;
    std::vector<std::pair<uint64_t, LiveRemedies>> sites; ///< By the keys that the injected library knows them by.
    std::optional<CommandNumbers> loop;
    std::string kernel; ///< For a change of work-groups, with the number of the launch to tune.
    int64_t launch = 0;
    bool isSettled = false;              ///< Its outcome needs no more runs.
    int64_t costNs = 0;                  ///< Of its costliest finding.
    std::vector<std::string> conditions; ///< The parts of the result's condition.
    std::string caution;                 ///< What no run can show, for a fix that is recommended.
    FIELDS(result.rule, result.fix, result.sites, result.findings, result.reason, result.condition, result.predictedNs,
           sites, loop, kernel, launch, isSettled, costNs, conditions, caution, kernels)

    // What its first runs find out.
    std::vector<KernelChange> kernels;
    bool namesUnfitSizes = false;
    std::vector<uint8_t> uploadFates;
    std::vector<uint8_t> neededUploads;
    bool trustsSources = false;
    bool trustsValues = false;

    bool uses(LiveRemedy remedy) const;
    bool rewritesKernel() const { return std::ranges::any_of(kernels, &KernelChange::rewritesSource); }

    /// Adds to what the fix is only safe if, unless that is there already.
    void addCondition(const std::string& condition);
};

struct TrialPlan {
    /// One for each fix. After those come the findings that cannot be tried, each settled with its reason.
    std::vector<Trial> trials;
    std::vector<uint64_t> siteKeys; ///< All of the recording's, sorted.
    uint64_t commandCount = 0;
    FIELDS(trials, siteKeys, commandCount)
};

/// For the findings of this rule and with any of these keys. Either can be empty, for all.
TrialPlan planTrials(const Profile& profile, const std::string& rule = {}, const std::vector<std::string>& keys = {});

/// The trials of the trace that the user is looking at, for the program as a new recording shows it.
TrialPlan fitPlan(TrialPlan shown, const TrialPlan& recorded);

/// The fixes together. For one alone it has that one's outcome, and is settled.
Trial combine(const std::vector<const Trial*>& winners);

} // namespace gapline
