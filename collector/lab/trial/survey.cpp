#include "collector/lab/trial/survey.h"

#include "model/base/text.h"

namespace gapline {
namespace {

/// A time for fewer calls than one in this many would pass for that of the fix.
constexpr int64_t kMostDeclinedForEachApplied = 20;

int64_t declinedFor(const TrialBoard& board, GuardReason reason)
{
    return static_cast<int64_t>(board.declinedCounts[static_cast<size_t>(reason)]);
}

/// Returns the commonest reason for which the guard declined.
const char* countCalls(const TrialBoard& board, FixTrial& result)
{
    result.appliedCount = std::max<int64_t>(0, static_cast<int64_t>(board.appliedCount));
    size_t commonest = 0;
    for (size_t i = 1; i < kGuardReasonTexts.size(); ++i) {
        result.declinedCount += static_cast<int64_t>(board.declinedCounts[i]);
        if (board.declinedCounts[i] > board.declinedCounts[commonest])
            commonest = i;
    }
    return kGuardReasonTexts[commonest];
}

void rejectAsUnapplied(Trial& trial, const char* guardReason)
{
    FixTrial& result = trial.result;
    trial.isSettled = true;
    if (result.declinedCount == 0)
        result.reason = "No call at its sites was of a kind that it can change.";
    else
        result.reason = fmt::format("Its guard left {}every call as it was: {}.",
                                    result.appliedCount > 0 ? "nearly " : "", guardReason);
}

/// One line can upload a constant table and changing data too. Then the fix is for the table alone.
bool needsRepeatedUploads(const TrialBoard& board)
{
    if (declinedFor(board, GuardReason::DataChanged) + declinedFor(board, GuardReason::DeviceWrote) == 0)
        return false;
    const auto hasFate = [&](uint8_t wanted) {
        return std::ranges::any_of(board.uploadFates, [&](uint8_t fate) { return fate == wanted; });
    };
    return hasFate(TrialBoard::Needless | TrialBoard::Needed) || !hasFate(TrialBoard::Needless);
}

/// Uploads after the host's changes alone can be timed, if those are the fewer. What a kernel overwrites, no flag on
/// the host tells.
bool changesSeldom(const TrialBoard& board, const FixTrial& result)
{
    return declinedFor(board, GuardReason::DeviceWrote) == 0 &&
           declinedFor(board, GuardReason::DataChanged) < result.appliedCount;
}

void rewordToChanges(const TrialBoard& board, Trial& trial)
{
    FixTrial& result = trial.result;
    result.fix = "Upload after changes";
    result.edit = "Upload the data only when the host has changed it.";
    result.addReason(fmt::format("Uploading once changes the results: the host changed the data before {} of its {}. "
                                 "The trial made those, and left out the others.",
                                 formatCount(declinedFor(board, GuardReason::DataChanged)),
                                 formatCount(result.appliedCount + result.declinedCount, "upload")));
}

void refuteUploadOnce(const TrialBoard& board, Trial& trial)
{
    FixTrial& result = trial.result;
    trial.isSettled = true;
    result.outcome = FixTrial::ChangesResults;
    result.results = FixTrial::Differ;
    const std::string all = formatCount(result.appliedCount + result.declinedCount, "upload");
    result.addReason("Uploading once changes the results.");
    if (const int64_t count = declinedFor(board, GuardReason::DataChanged); count > 0)
        result.addReason(fmt::format("The host changed the data before {} of its {}.", formatCount(count), all));
    if (const int64_t count = declinedFor(board, GuardReason::DeviceWrote); count > 0)
        result.addReason(fmt::format("A command changed the buffer before {} of its {}.", formatCount(count), all));
    if (result.appliedCount > 0)
        result.addReason("The others were needless, so upload only after a change.");
}

void refuteForOverlap(const TrialBoard& board, Trial& trial)
{
    FixTrial& result = trial.result;
    trial.isSettled = true;
    result.outcome = FixTrial::ChangesResults;
    result.results = FixTrial::Differ;
    result.addReason(fmt::format(
        "The edit needs arguments that do not share memory. They do in {} of the kernel's {} launches, so it would be "
        "wrong there.",
        formatCount(declinedFor(board, GuardReason::Overlap)),
        formatCount(result.appliedCount + result.declinedCount)));
}

void judgeSources(const TrialBoard& board, Trial& trial)
{
    FixTrial& result = trial.result;
    const auto rewrittenCount = static_cast<int64_t>(board.rewrittenSources);
    trial.trustsSources = rewrittenCount == 0 && !board.hasUnwatchedSources;
    if (trial.trustsSources)
        return;
    result.fix = "Write from a copy";
    result.edit = "Copy the data, write from the copy without waiting, and keep each copy until a later wait.";
    if (rewrittenCount == 0)
        return result.addReason(
            "The writes are too many to watch all of their sources, so the trial wrote from copies.");
    result.addReason(fmt::format(
        "The host changes the source of {} before the next wait. So CL_FALSE alone, or "
        "dropping the wait alone, breaks the program. The trial wrote from copies, which are then the source.",
        formatCount(rewrittenCount, "write")));
}

/// Whether the edit in the source holds for launches that the guard has left as they were.
bool isAboutRewrite(GuardReason reason, const Trial& trial)
{
    using enum GuardReason;
    constexpr std::array kOfLaunches{UnknownFunction, OtherShape,    OtherCode,    SharedGlobals,
                                     ExecInfo,        UnsetArgument, TwinNotBuilt, TwinRefused};
    return trial.rewritesKernel() && std::ranges::count(kOfLaunches, reason) > 0;
}

void addLimits(const TrialBoard& board, Trial& trial)
{
    for (size_t i = 0; i < kGuardReasonTexts.size(); ++i) {
        const auto reason = static_cast<GuardReason>(i);
        const int64_t count = declinedFor(board, reason);
        if (count == 0 || kDeclineKinds[i] != DeclineKind::Limit)
            continue;
        const bool needsOriginal = isAboutRewrite(reason, trial);
        // The sizes that a new work-group size does not divide are named already.
        if (reason == GuardReason::OtherShape && trial.namesUnfitSizes && !needsOriginal)
            continue;
        const char* action = needsOriginal ? "keep the original kernel too, and launch it" : "leave the call as it is";
        trial.addCondition(fmt::format("you {} where {}, as the trial did {}", action, kGuardReasonTexts[i],
                                       count == 1 ? "once" : formatCount(count, "time")));
    }
}

} // namespace

void takeSurvey(const TrialBoard& board, Trial& trial)
{
    FixTrial& result = trial.result;
    const char* guardReason = countCalls(board, result);
    if (needsRepeatedUploads(board)) {
        if (!changesSeldom(board, result))
            return refuteUploadOnce(board, trial);
        rewordToChanges(board, trial);
    }
    if (declinedFor(board, GuardReason::Overlap) > 0)
        return refuteForOverlap(board, trial);
    if (result.appliedCount <= result.declinedCount / kMostDeclinedForEachApplied)
        return rejectAsUnapplied(trial, guardReason);
    addLimits(board, trial);
    if (trial.uses(LiveRemedy::SkipUpload)) {
        trial.uploadFates.assign(board.uploadFates.begin(), board.uploadFates.end());
        trial.neededUploads.assign(board.neededUploads.begin(), board.neededUploads.end());
    }
    if (trial.uses(LiveRemedy::FillUpload))
        trial.trustsValues = declinedFor(board, GuardReason::NearlyOneValue) == 0;
    if (trial.uses(LiveRemedy::StageWrite))
        judgeSources(board, trial);
}

} // namespace gapline
