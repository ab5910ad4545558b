#include "model/report/rewrites_report.h"

#include "model/base/statistics.h"
#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/report/host_code.h"
#include "model/report/tuning_report.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

constexpr size_t kMostDiffLines = 60;

std::vector<std::string> namesOf(const RewrittenKernel& kernel)
{
    std::vector<std::string> names;
    std::ranges::transform(kernel.notes, std::back_inserter(names),
                           [](const RewriteNote& note) { return keyOf(note.kind); });
    return names;
}

std::string describeError(const GroupTrial& trial)
{
    const OutputError& error = trial.error;
    const std::string input = error.input == CheckInput::Captured ? "" : fmt::format(" {}", describeInput(error.input));
    if (trial.isRefuted())
        return fmt::format("a relative error of up to {:.2g}, which fails the check ({})", error.largestShare,
                           printable(trial.problem));
    if (!trial.hasSameOutput())
        return "an output that could not be checked";
    if (error.largestShare == 0)
        return "no error in this launch";
    return fmt::format("a relative error of up to {:.2g} in this launch{}", error.largestShare,
                       input.empty() ? "" : ", but only" + input);
}

std::string listNotes(const Tuning& tuning, const RewrittenKernel& kernel)
{
    std::vector<std::pair<std::string, std::string>> rows;
    rows.reserve(kernel.notes.size() + 1);
    for (const RewriteNote& note : kernel.notes)
        rows.emplace_back(keyOf(note.kind), printable(note.summary));
    if (kernel.trial.group != tuning.baseline.group)
        rows.emplace_back("work-groups", fmt::format("{} in place of {}", describeWorkSize(kernel.trial.group),
                                                     describeWorkSize(tuning.baseline.group)));
    size_t width = 0;
    for (const auto& [name, text] : rows)
        width = std::max(width, name.size());
    std::string lines;
    for (const auto& [name, text] : rows)
        lines += fmt::format("{:<{}}   {}\n", name, width, text);
    return lines;
}

Passage shownDiff(const std::string& diff)
{
    std::string lines;
    std::string_view rest = diff;
    for (size_t count = 0; !rest.empty() && count < kMostDiffLines; ++count, rest = after(rest, "\n")) {
        std::string_view line = before(rest, "\n");
        dropSuffix(line, "\r");
        lines += fmt::format("{}{}\n", line.substr(0, 1), shownCode(line.substr(1)));
    }
    return {lines + (rest.empty() ? "" : "... (--json has all of it)\n"), Passage::Code};
}

void addSafety(std::vector<Passage>& passages, const RewrittenKernel& kernel)
{
    const std::string condition = printable(conditionOf(kernel));
    passages.push_back(
        {condition.empty() ? "Safe: it is right for other arguments and sizes too." : "Safe if " + condition + "."});
}

void addKernelOnly(std::vector<Passage>& passages, const Tuning& tuning, const std::string& patchPath)
{
    const RewrittenKernel& kernel = *tuning.rewrites.kernelOnly;
    const std::string lead =
        passages.empty() ? printable(tuning.launch.kernel) : "In place of that, with no change on the host";
    passages.push_back({fmt::format("{}: {}", lead, describeGain(tuning, kernel)), Passage::Lead});
    passages.push_back({listNotes(tuning, kernel), Passage::Code});
    addSafety(passages, kernel);
    if (!kernel.patch.capturedName.empty())
        passages.push_back({describeCapturedText(tuning, kernel.patch)});
    if (!kernel.patch.copyPath.empty())
        passages.push_back({describeCopy(kernel.patch)});
    if (patchPath.empty()) {
        passages.push_back({"gapline tune --patch FILE writes this patch:"});
        passages.push_back(shownDiff(kernel.patch.diff));
        return;
    }
    const std::string folder = kernel.patch.folder.empty() ? "" : " " + joinShellWords({"-d", kernel.patch.folder});
    passages.push_back(
        {printable(fmt::format("Apply it with: patch -p1{} < {}", folder, joinShellWords({patchPath})))});
}

void addWithHost(std::vector<Passage>& passages, const Tuning& tuning)
{
    const RewrittenKernel& kernel = *tuning.rewrites.withHost;
    const RewrittenKernel* const other = passages.empty() ? nullptr : &*tuning.rewrites.kernelOnly;
    const std::string lead =
        other ? "With a change on the host too" : printable(tuning.launch.kernel) + ", with a change on the host";
    passages.push_back({fmt::format("{}: {}", lead, describeGain(tuning, kernel)), Passage::Lead});
    passages.push_back({listNotes(tuning, kernel), Passage::Code});
    addSafety(passages, kernel);
    passages.push_back({"On the host:"});
    passages.push_back({printableLines(hostCodeFor(tuning, kernel)), Passage::Code});
    if (other && other->patch.diff == kernel.patch.diff) {
        passages.push_back({"The patch for the kernel is the same."});
    } else if (!kernel.patch.diff.empty()) {
        if (!other && !kernel.patch.capturedName.empty())
            passages.push_back({describeCapturedText(tuning, kernel.patch)});
        passages.push_back({other ? "In the kernel, in place of the patch above:" : "In the kernel:"});
        passages.push_back(shownDiff(kernel.patch.diff));
    }
}

double shareLeftBy(const Tuning& tuning, const RewrittenKernel& kernel)
{
    return ratio(kernel.trial.ns, tuning.baseline.ns);
}

TuningAnswer answerOfSets(const Tuning& tuning, const std::string& patchPath)
{
    const RewriteResults& rewrites = tuning.rewrites;
    const double kernelOnlyShare = rewrites.kernelOnly ? shareLeftBy(tuning, *rewrites.kernelOnly) : 1;
    const double withHostShare = rewrites.withHost ? shareLeftBy(tuning, *rewrites.withHost) : 1;
    const bool isHostFirst = savesClearlyMore(withHostShare, kernelOnlyShare);
    TuningAnswer answer{std::min(kernelOnlyShare, withHostShare)};
    if (isHostFirst)
        addWithHost(answer.passages, tuning);
    if (rewrites.kernelOnly)
        addKernelOnly(answer.passages, tuning, patchPath);
    if (rewrites.withHost && !isHostFirst)
        addWithHost(answer.passages, tuning);
    return answer;
}

bool isInSet(const std::optional<RewrittenKernel>& set, RewriteKind kind)
{
    return set && std::ranges::count(set->notes, kind, &RewriteNote::kind) > 0;
}

std::string introduceRounding(const RewriteResults& rewrites)
{
    const std::string lead = "These change the rounding. Their errors are of one launch, and can grow in later ones.";
    if (!rewrites.varyingFloats.empty())
        return printable(fmt::format("{} None can be in the patch, since other launches had other values of {}.", lead,
                                     formatList(rewrites.varyingFloats)));
    return rewrites.allowsRounding ? lead
                                   : lead + " With --allow-rounding, one that passes the check can be in the patch.";
}

TuningAnswer answerOfRounding(const Tuning& tuning)
{
    const RewriteResults& rewrites = tuning.rewrites;
    TuningAnswer answer;
    std::vector<Passage>& passages = answer.passages;
    for (const RewrittenKernel& kernel : rewrites.alone) {
        const RewriteNote& note = kernel.notes[0];
        const bool isChosen = isInSet(rewrites.kernelOnly, note.kind) || isInSet(rewrites.withHost, note.kind);
        if (!kernel.changesRounding || !kernel.isFaster || (isChosen && kernel.trial.hasSameOutput()))
            continue;
        if (kernel.trial.hasSameOutput())
            answer.leftShare = std::min(answer.leftShare, shareLeftBy(tuning, kernel));
        if (passages.empty())
            passages.push_back({introduceRounding(rewrites), Passage::Lead});
        passages.push_back(
            {printable(fmt::format("{} ({}): {}.{}", keyOf(note.kind), note.summary, describeGain(tuning, kernel),
                                   kernel.trial.hasSameOutput() ? "" : " It is not recommended."))});
    }
    return answer;
}

void writeSafety(Json& json, const RewrittenKernel& kernel)
{
    const std::string condition = conditionOf(kernel);
    const char* safety = condition.empty() ? "safe" : "safe if";
    json.text("safety", kernel.trial.hasSameOutput() ? safety : "");
    json.text("condition", kernel.trial.hasSameOutput() ? validUtf8(condition) : "");
}

void writeCode(Json& json, const Tuning& tuning, const RewrittenKernel* kernel)
{
    const KernelPatch patch = kernel ? kernel->patch : KernelPatch();
    json.text("patch", validUtf8(patch.diff));
    json.text("patch_folder", validUtf8(patch.folder));
    json.text("unpatched_copy", validUtf8(patch.copyPath));
    json.text("captured_file", validUtf8(patch.capturedName));
    json.text("host_change", kernel ? validUtf8(hostCodeFor(tuning, *kernel)) : "");
}

void writeMeasured(Json& json, const Tuning& tuning, const RewrittenKernel& kernel)
{
    const GroupTrial& trial = kernel.trial;
    const bool hasError = trial.hasSameOutput() || trial.error.differingCount > 0;
    json.number("ns", trial.hasFailed() ? std::nullopt : std::optional(trial.ns));
    json.flag("faster", kernel.isFaster);
    json.flag("same_output", trial.hasSameOutput());
    json.real("max_error", hasError ? std::optional(trial.error.largestShare) : std::nullopt);
    json.flag("changes_rounding", kernel.changesRounding);
    json.text("problem", validUtf8(trial.problem));
    writeSafety(json, kernel);
    writeCode(json, tuning, trial.hasSameOutput() ? &kernel : nullptr);
}

} // namespace

std::string describeCapturedText(const Tuning& tuning, const KernelPatch& patch)
{
    if (!patch.changedPath.empty())
        return printable(
            fmt::format("{} has changed since the capture. So the patch is against the captured text, as {}.",
                        patch.changedPath, patch.capturedName));
    const std::string& place = tuning.rewrites.builtAt;
    return printable(fmt::format(
        "The source is generated, or is a string in the host code{}. So the patch is against the text that the driver "
        "got, as {}. Make the same change where that text comes from.",
        place.empty() ? "" : "; it is built at " + place, patch.capturedName));
}

std::string describeGain(const Tuning& tuning, const RewrittenKernel& kernel)
{
    const GroupTrial& trial = kernel.trial;
    std::string output = "the same output";
    if (kernel.changesRounding)
        output = describeError(trial);
    else if (trial.match == Match::Reordered)
        output += " but for its order, which the kernel does not fix";
    else if (trial.error.largestShare > 0)
        output += " but for rounding, which varies in the captured kernel too";
    return fmt::format("{} to {}, {} times as fast, with {}", formatDuration(tuning.baseline.ns),
                       formatDuration(trial.ns), speedUpOf(tuning.baseline.ns, trial.ns), output);
}

std::string describeCopy(const KernelPatch& patch)
{
    return printable(
        fmt::format("{} has the same text as the file of this patch. If the program reads that copy, change it too.",
                    patch.copyPath));
}

std::string describeDoubtOfReplay(const Tuning& tuning)
{
    // The caches, the clock and the placing of memory are not all as in the program.
    constexpr double kUnlikeFactor = 1.5;
    const int64_t inProgramNs = tuning.inRun ? tuning.inRun->launchNs : 0;
    if (ratio(tuning.baseline.ns, inProgramNs) < kUnlikeFactor)
        return {};
    return fmt::format("In the program this launch took only {}, so the gain there is not known.",
                       formatDuration(inProgramNs));
}

std::string conditionOf(const RewrittenKernel& kernel)
{
    std::vector<std::string> parts;
    for (const RewriteNote& note : kernel.notes) {
        if (!note.condition.empty() && std::ranges::count(parts, note.condition) == 0)
            parts.push_back(note.condition);
    }
    if (kernel.host.swapsDimensions)
        parts.emplace_back("no launch has an offset");
    if (kernel.needsSameMacros)
        parts.emplace_back("every build takes the same branches of the kernel's #if");
    if (kernel.hasOtherGroups && itemsOf(kernel.trial.group) > 1)
        parts.push_back(fmt::format("the {}global size is always a multiple of {}",
                                    kernel.host.swapsDimensions || kernel.host.coarsening > 1 ? "new " : "",
                                    describeWorkSize(kernel.trial.group)));
    if (kernel.changesRounding)
        parts.emplace_back("other rounding does no harm in any launch, though only one was checked and errors can grow "
                           "from one to the next");
    return fmt::format("{}", fmt::join(parts, ", and "));
}

std::vector<TuningAnswer> describeRewrites(const Tuning& tuning, const std::string& patchPath)
{
    TuningAnswer sets = answerOfSets(tuning, patchPath);
    std::vector<Passage>& passages = sets.passages;
    const bool isRounded = tuning.bestRewritten() && tuning.bestRewritten()->changesRounding;
    std::vector<std::string> varying = tuning.launch.varyingArguments;
    if (tuning.launch.sizes.size() > 1)
        varying.emplace_back("the global size");
    if (!passages.empty() && !varying.empty())
        passages.push_back({printable(fmt::format("Only the captured launch was timed. Others had other values of {}; "
                                                  "gapline try times them all{}.",
                                                  formatList(varying),
                                                  isRounded ? ", but only for rewrites that keep the rounding" : ""))});
    if (const std::string doubt = describeDoubtOfReplay(tuning); !passages.empty() && !doubt.empty())
        passages.push_back({doubt + " gapline try measures it."});
    TuningAnswer rounding = answerOfRounding(tuning);
    if (!patchPath.empty() && !tuning.rewrites.kernelOnly)
        rounding.passages.push_back(
            {printable(fmt::format("{} was not written: no change of the kernel alone was clearly faster "
                                   "with the same output.",
                                   patchPath)),
             Passage::Lead});
    return {sets, rounding};
}

void addRewritesAlone(Page& page, const Tuning& tuning)
{
    const RewriteResults& rewrites = tuning.rewrites;
    if (!rewrites.wasAsked)
        return;
    page.heading("Each rewrite alone");
    std::vector<Page::Row> rows{{"Rewrite", "Time", "Speed-up", "Output"}};
    std::vector<std::string> remarks;
    for (const RewrittenKernel& kernel : rewrites.alone) {
        const GroupTrial& trial = kernel.trial;
        const char* name = keyOf(kernel.notes[0].kind);
        if (trial.hasFailed())
            remarks.push_back(fmt::format("{} {}.", name, before(trial.problem, "\n")));
        else
            rows.push_back(
                {name, formatDuration(trial.ns), speedUpOf(tuning.baseline.ns, trial.ns), describeOutput(trial)});
    }
    const auto isUnchecked = [](const RewrittenKernel& kernel) { return kernel.trial.match == Match::Unchecked; };
    if (const auto first = std::ranges::find_if(rewrites.alone, isUnchecked); first != rewrites.alone.end())
        remarks.push_back(fmt::format("An unchecked rewrite is not offered: {}.", first->trial.problem));
    if (rows.size() > 1)
        page.table(rows);
    for (const auto& [kind, reason] : rewrites.refused)
        remarks.push_back(fmt::format("{} is not offered: {}.", keyOf(kind), reason));
    if (!rewrites.gap.empty())
        remarks = {fmt::format("No rewrite was tried: {}.", rewrites.gap)};
    else if (rewrites.isCutShort)
        remarks.emplace_back("The time limit ended the search. With a higher --time-limit it may find more.");
    else if (rows.size() == 1 && remarks.empty())
        remarks.emplace_back("No rewrite fits this kernel.");
    for (const std::string& remark : remarks)
        page.paragraph(printable(remark), "- ");
}

void writeRewrites(Json& json, const Tuning& tuning)
{
    const RewriteResults& rewrites = tuning.rewrites;
    json.objects("rewrites", rewrites.alone, [&](const RewrittenKernel& kernel) {
        json.text("name", keyOf(kernel.notes[0].kind));
        json.text("summary", validUtf8(kernel.notes[0].summary));
        writeMeasured(json, tuning, kernel);
    });
    json.objects("refused_rewrites", rewrites.refused, [&](const RewriteResults::Refusal& refusal) {
        json.text("name", keyOf(refusal.kind));
        json.text("reason", validUtf8(refusal.reason));
    });
    json.text("rewrites_note", validUtf8(rewrites.gap.empty() && rewrites.isCutShort ? "the time limit ended the search"
                                                                                     : rewrites.gap));
    const int64_t inProgramNs = tuning.inRun ? tuning.inRun->launchNs : 0;
    json.number("launch_in_program_ns", inProgramNs > 0 ? std::optional(inProgramNs) : std::nullopt);
    json.text("built_at", validUtf8(rewrites.builtAt));
    if (!rewrites.kernelOnly)
        return json.number("kernel_only", std::nullopt);
    json.object("kernel_only", [&] {
        json.texts("rewrites", namesOf(*rewrites.kernelOnly));
        writeMeasured(json, tuning, *rewrites.kernelOnly);
    });
}

void writeRewritesOfBest(Json& json, const Tuning& tuning)
{
    const RewrittenKernel* best = tuning.bestRewritten();
    json.texts("rewrites", best ? namesOf(*best) : std::vector<std::string>());
    writeCode(json, tuning, best);
}

} // namespace gapline
