#include "model/report/kernel_versions.h"

#include "model/analysis/policy.h"
#include "model/base/statistics.h"
#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/report/host_code.h"
#include "model/report/rewrites_report.h"
#include "model/report/trial_report.h"
#include "model/report/tuning_report.h"
#include "model/store/host_lines.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

using Merit = KernelVersion::Merit;

/// Sets its time, its gain and its merit. A wrong output gets no gain.
void rateVersion(KernelVersion& version, const GroupTrial& trial, int64_t beforeNs, Speed speed)
{
    version.canBeTried = !trial.hasFailed();
    version.check = trial.hasFailed() ? "fails" : describeOutput(trial);
    version.merit = Merit::Wrong;
    if (trial.isRefuted())
        return;
    version.ns = trial.ns;
    version.factor = ratio(beforeNs, trial.ns);
    version.gain = speed == Speed::Faster ? speedUpOf(beforeNs, trial.ns) + "×" : keyOf(speed);
    if (!trial.hasSameOutput())
        version.merit = Merit::Unchecked;
    else if (speed != Speed::Faster)
        version.merit = Merit::NoGain;
    else
        version.merit = version.condition.empty() ? Merit::Faster : Merit::FasterIf;
}

void addVersionsSafety(KernelVersion& version, const char* whySafe)
{
    if (!version.kernel.trial.hasSameOutput())
        return;
    version.check = version.condition.empty() ? "safe" : "safe if";
    version.paragraphs.push_back(version.condition.empty() ? whySafe : fmt::format("Safe if {}.", version.condition));
}

std::string verdictOfRewrite(const Tuning& tuning, const RewrittenKernel& kernel)
{
    const GroupTrial& trial = kernel.trial;
    if (trial.hasFailed())
        return printable(fmt::format("It {}.", before(trial.problem, "\n")));
    if (!trial.hasSameOutput())
        return describeMatch(tuning, trial, "It");
    if (kernel.isFaster)
        return describeGain(tuning, kernel) + '.';
    return fmt::format("No clear gain: {} in place of {}.", formatDuration(trial.ns),
                       formatDuration(tuning.baseline.ns));
}

KernelVersion versionOfRewrite(const Tuning& tuning, const RewrittenKernel& kernel)
{
    KernelVersion version{.kind = KernelVersion::Kind::Rewrite,
                          .verdict = verdictOfRewrite(tuning, kernel),
                          .condition = printable(conditionOf(kernel)),
                          .hostCode = printableLines(hostCodeFor(tuning, kernel)),
                          .kernel = kernel,
                          .presentGroup = tuning.baseline.group};
    std::vector<std::string> names;
    for (const RewriteNote& note : kernel.notes) {
        names.emplace_back(keyOf(note.kind));
        version.paragraphs.push_back(printable(fmt::format("{}: {}.", keyOf(note.kind), note.summary)));
    }
    if (kernel.trial.group != tuning.baseline.group)
        names.push_back("groups of " + describeWorkSize(kernel.trial.group));
    version.name = fmt::format("{}", fmt::join(names, " + "));
    // Only runs in turns can rule a gain out.
    Speed speed = kernel.trial.timing ? kernel.trial.timing->speed : Speed::Inconclusive;
    if (kernel.isFaster)
        speed = Speed::Faster;
    else if (speed == Speed::Faster)
        speed = Speed::NoGain;
    rateVersion(version, kernel.trial, tuning.baseline.ns, speed);
    addVersionsSafety(version, "Safe: it is right for other arguments and sizes too.");
    return version;
}

KernelVersion versionOfSize(const Tuning& tuning)
{
    KernelVersion version{.kind = KernelVersion::Kind::Size,
                          .name = "groups of " + describeWorkSize(tuning.best.group),
                          .verdict = describeAdvice(tuning),
                          .condition = printable(describeCondition(tuning)),
                          .kernel = {.trial = tuning.best},
                          .presentGroup = tuning.baseline.group};
    version.hostCode = hostCodeFor(tuning, version.kernel);
    rateVersion(version, tuning.best, tuning.baseline.ns, Speed::Faster);
    addVersionsSafety(version, "Safe: the kernel cannot observe its work-group size.");
    version.paragraphs.push_back(describeFit(tuning));
    // A trial would leave local arguments as they are.
    version.canBeTried = !tuning.growsLocalArguments;
    return version;
}

/// A rewrite may be both the best set and a row of its own, and one kind may have several forms.
void addOnceByText(std::vector<KernelVersion>& versions, KernelVersion version)
{
    const std::string name = version.name;
    int sameNameCount = 1;
    for (const KernelVersion& other : versions) {
        if (other.name != version.name)
            continue;
        const bool hasSameText = other.kernel.code.files.hasSameText(version.kernel.code.files);
        if (hasSameText && other.hostCode == version.hostCode)
            return;
        version.name = fmt::format("{}, form {}", name, ++sameNameCount);
    }
    versions.push_back(std::move(version));
}

std::string verdictOfEdit(const Tuning& tuning)
{
    const GroupTrial& edit = tuning.baseline;
    if (edit.hasFailed())
        return "It does not run every time.";
    if (edit.isRefuted())
        return "Its output is wrong, so its time does not count.";
    const std::string times = fmt::format("{} to {}", formatDuration(tuning.original->ns), formatDuration(edit.ns));
    std::string speed = keyOf(tuning.editTiming->speed);
    if (tuning.editTiming->speed == Speed::Faster)
        speed = speedUpOf(tuning.original->ns, edit.ns) + " times as fast";
    constexpr std::array kOutputs{"with the same output", "with the same output but for rounding",
                                  "with the same output but for its order", "but its output is unchecked"};
    return fmt::format("{}, {}, {}.", times, speed, kOutputs.at(static_cast<size_t>(edit.match)));
}

std::string conditionOfEdit(const Tuning& tuning)
{
    std::vector<std::string> parts;
    if (tuning.baseline.match == Match::WithinTolerance)
        parts.emplace_back("other rounding does no harm in any launch");
    if (tuning.baseline.group != tuning.original->group)
        parts.push_back(fmt::format("the host launches it in work-groups of {}, as it now requires",
                                    describeWorkSize(tuning.baseline.group)));
    if (tuning.editsOtherBuilds)
        parts.emplace_back(
            "the edit is right for the run's other builds of that file too, which are neither checked nor tried");
    if (tuning.mayEditOtherKernels)
        parts.emplace_back("its change outside this kernel is right for the source's other kernels too, which are "
                           "neither checked nor tried");
    return fmt::format("{}", fmt::join(parts, ", and "));
}

void takeTuningOfEdit(KernelVersion& edit, const Tuning& tuning)
{
    const GroupTrial& trial = tuning.baseline;
    edit.kernel.trial = trial;
    edit.kernel.code = *tuning.editedCode;
    edit.presentGroup = tuning.original->group;
    edit.condition = conditionOfEdit(tuning);
    const Speed speed = tuning.editTiming ? tuning.editTiming->speed : Speed::Inconclusive;
    rateVersion(edit, trial, tuning.original->ns, speed);
    edit.verdict = verdictOfEdit(tuning);
    if (trial.hasFailed())
        edit.paragraphs.push_back(printable(fmt::format("It {}.", trial.problem)));
    else if (trial.match != Match::Identical)
        edit.paragraphs.push_back(describeMatch(tuning, trial, "It"));
    if (!tuning.editTiming)
        return;
    if (!edit.condition.empty())
        edit.paragraphs.push_back(fmt::format("Safe if {}.", edit.condition));
    edit.paragraphs.push_back("Outcome: " + describeTiming(*tuning.editTiming));
    std::string inputs =
        fmt::format("The output was checked on {}, all with the sizes and the integer arguments of this launch. "
                    "A case that they lack, such as a NaN, is not checked.",
                    formatCount(std::ssize(tuning.inputs), "input"));
    if (const std::vector<std::string>& varying = tuning.launch.varyingArguments; !varying.empty())
        inputs += printable(fmt::format(" Other launches had other values of {}, which only a trial in the program "
                                        "checks.",
                                        formatList(varying)));
    edit.paragraphs.push_back(std::move(inputs));
}

} // namespace

bool KernelVersion::isRecommended() const
{
    return isFaster() && !(trial && trial->isRefuting());
}

std::string KernelVersion::title() const
{
    constexpr size_t kTagLength = 4;
    const std::string_view source = kernel.code.source;
    return source.empty() ? name
                          : fmt::format("{} (code {})", name, fingerprintOf({&source, 1}, {}).substr(0, kTagLength));
}

void scaleToOriginal(KernelVersion& edit, int64_t originalNs)
{
    const int64_t scaledNs = edit.ns > 0 ? scaled(originalNs, 1 / edit.factor) : 0;
    if (scaledNs == 0 || std::abs(ratio(scaledNs, edit.ns) - 1) < policy::kLittleShare)
        return;
    edit.ns = scaledNs;
    edit.paragraphs.insert(
        edit.paragraphs.begin(),
        fmt::format("The original took {} before, so the machine's load has changed. Only the ratio holds, "
                    "and the list and the roofline have {} by that.",
                    formatDuration(originalNs), formatDuration(scaledNs)));
}

std::optional<KernelVersion> bestVersionOf(const Tuning& tuning)
{
    if (const RewrittenKernel* best = tuning.bestRewritten())
        return versionOfRewrite(tuning, *best);
    return tuning.isImproved() ? std::optional(versionOfSize(tuning)) : std::nullopt;
}

std::vector<KernelVersion> versionsOf(const Tuning& tuning)
{
    const RewriteResults& rewrites = tuning.rewrites;
    std::vector<KernelVersion> versions;
    if (std::optional<KernelVersion> best = bestVersionOf(tuning))
        versions.push_back(std::move(*best));
    for (const std::optional<RewrittenKernel>* set : {&rewrites.withHost, &rewrites.kernelOnly}) {
        if (*set)
            addOnceByText(versions, versionOfRewrite(tuning, **set));
    }
    if (tuning.isImproved())
        addOnceByText(versions, versionOfSize(tuning));
    for (const RewrittenKernel& kernel : rewrites.alone)
        addOnceByText(versions, versionOfRewrite(tuning, kernel));
    for (const auto& [kind, reason] : rewrites.refused)
        addOnceByText(versions, {.kind = KernelVersion::Kind::Rewrite,
                                 .name = keyOf(kind),
                                 .check = "not offered",
                                 .verdict = printable(fmt::format("It is not offered: {}.", reason))});
    return versions;
}

KernelVersion originalVersionOf(const Tuning& tuning)
{
    KernelVersion version{.name = "Original",
                          .merit = Merit::NoGain,
                          .ns = tuning.baseline.ns,
                          .verdict = fmt::format("It takes {}.", formatDuration(tuning.baseline.ns)),
                          .paragraphs = {fmt::format("This is a replay of {}, on {}.", describeLaunch(tuning.launch),
                                                     printable(tuning.device))}};
    const bool isChecked = !tuning.candidates.empty();
    if (isChecked && tuning.baseline.match != Match::Identical)
        version.paragraphs.push_back(describeMatch(tuning, tuning.baseline, "The replay"));
    if (const std::string doubt = describeDoubtOfReplay(tuning); !doubt.empty())
        version.paragraphs.push_back(doubt);
    if (!tuning.rewrites.gap.empty())
        version.paragraphs.push_back(printable(fmt::format("No rewrite was tried: {}.", tuning.rewrites.gap)));
    else if (tuning.rewrites.isCutShort)
        version.paragraphs.emplace_back("The time limit ended the search for rewrites.");
    std::ranges::move(describeCleared(tuning.lines), std::back_inserter(version.paragraphs));
    return version;
}

KernelVersion versionOfEdit(std::string name, KernelSource source)
{
    KernelVersion edit{
        .kind = KernelVersion::Kind::Edit, .name = std::move(name), .gain = "not timed", .verdict = "Not timed yet."};
    edit.kernel.code.files = std::move(source);
    return edit;
}

void takeOutcome(KernelVersion& edit, const EditOutcome& outcome)
{
    KernelVersion timed{.kind = edit.kind, .name = edit.name, .merit = Merit::Wrong, .kernel = edit.kernel};
    timed.trial = edit.trial;
    if (outcome.tuning) {
        takeTuningOfEdit(timed, *outcome.tuning);
    } else if (!outcome.failure.empty()) {
        timed.check = "fails";
        timed.verdict = printable(fmt::format("It fails: {}.", outcome.failure));
    } else {
        timed.check = "does not build";
        std::string_view cause = outcome.errors.empty() ? before(outcome.buildLog, "\n") : outcome.errors[0].message;
        dropSuffix(cause, ":");
        timed.verdict = fmt::format("It does not build: {}.", cause);
        timed.buildLog = outcome.buildLog;
        timed.errors = outcome.errors;
    }
    edit = std::move(timed);
}

std::string describeInProgram(const FixTrial& trial)
{
    const char* results = trial.results == FixTrial::Same ? ", with the same results" : "";
    if (trial.outcome == FixTrial::Faster && trial.part)
        return fmt::format("In the program, {} is {}{}.", trial.isInLoop ? "the loop" : "the run",
                           describeSpeedUp(*trial.part), results);
    return fmt::format("In the program: {}{}.", FixTrial::kOutcomes[trial.outcome], results);
}

std::vector<std::string> describePatch(const Tuning& tuning, const KernelPatch& patch)
{
    std::vector<std::string> sentences;
    if (!patch.capturedName.empty())
        sentences.push_back(describeCapturedText(tuning, patch));
    if (!patch.copyPath.empty())
        sentences.push_back(describeCopy(patch));
    return sentences;
}

} // namespace gapline
