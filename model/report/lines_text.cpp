#include "model/report/lines_text.h"

#include "model/base/statistics.h"
#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/report/removal_text.h"
#include "model/report/tuning_report.h"

#include <fmt/ranges.h>
#include <span>

namespace gapline {
namespace {

constexpr size_t kMostProblemsShown = 3;
constexpr size_t kMostFixLinesShown = 40;

std::string listPlaces(const LineProfile& profile, std::span<const size_t> lines)
{
    constexpr size_t kMostPlaces = 4;
    std::vector<std::string> places;
    for (const size_t line : lines.first(std::min(lines.size(), kMostPlaces))) {
        // A source without line breaks has many statements on one line.
        if (std::string place = placeOf(profile.lines[line]); std::ranges::count(places, place) == 0)
            places.push_back(std::move(place));
    }
    return fmt::format("{}{}", fmt::join(places, ", "),
                       lines.size() > kMostPlaces ? fmt::format(" and {} more", lines.size() - kMostPlaces) : "");
}

std::string titleOf(const Tuning& tuning, const KernelProblem& problem)
{
    const Removal removal = problem.symptom.removal;
    std::string place = problem.lines.empty() ? "clBuildProgram" : placeOf(tuning.lines.lines[problem.lines[0]]);
    if (!problem.lines.empty() && tuning.lines.lines[problem.lines[0]].file.empty())
        place += " of the program's source";
    if (problem.lines.size() > 1)
        place += " and " + formatCount(std::ssize(problem.lines) - 1, "more line");
    const std::optional<ProblemKind> kind = kindOf(removal);
    const int64_t wholeNs = wholeNsOf(tuning, problem);
    return fmt::format("{} at {}: it costs {}{} of {} ({}).", kind ? keyOf(*kind) : "Memory traffic", place,
                       givesOnlyBound(removal) ? "up to " : "", formatDuration(scaled(wholeNs, problem.savedShare)),
                       formatDuration(wholeNs), formatPercent(problem.savedShare));
}

std::string describeMeasurement(const Tuning& tuning, const KernelProblem& problem, const RemovalText& words)
{
    const int64_t wholeNs = wholeNsOf(tuning, problem);
    const int64_t afterNs = std::max<int64_t>(scaled(wholeNs, 1 - problem.savedShare), 1);
    std::string text = fmt::format("Measured {}: {}, {} times as fast{}{}.", words.variant, formatDuration(afterNs),
                                   speedUpOf(wholeNs, afterNs), problem.hasSameOutput ? ", with the same output" : "",
                                   problem.isRounded ? " but for rounding" : "");
    if (problem.streamNs)
        text += " These are the times of each launch in a stream, since the driver does more work around the kernel.";
    if (problem.lines.size() > 1)
        text += fmt::format(" That includes {}.", listPlaces(tuning.lines, std::span(problem.lines).subspan(1)));
    if (!problem.symptom.otherArrays.empty())
        text += printable(fmt::format(" The same was done to {}.", fmt::join(problem.symptom.otherArrays, " and ")));
    if (losesAccuracy(problem.symptom.removal) && !problem.difference.empty())
        text += fmt::format(" That changes the output: {}.", printable(problem.difference));
    if (problem.nativeShare == 0)
        text += " The native_ functions gain nothing here.";
    else if (problem.nativeShare)
        text += fmt::format(" The native_ functions save {}, and will do if their accuracy is enough.",
                            formatPercent(*problem.nativeShare));
    return text;
}

void addProblem(const Tuning& tuning, const KernelProblem& problem, bool withCode, std::vector<Passage>& passages)
{
    const RemovalText words = describeRemoval(problem.symptom);
    passages.push_back({titleOf(tuning, problem), Passage::Lead});
    if (withCode && !problem.lines.empty())
        passages.push_back({shownCode(trimmed(tuning.lines.lines[problem.lines[0]].text)), Passage::Code});
    passages.push_back({words.fault + ' ' + describeMeasurement(tuning, problem, words)});
    if (!withCode)
        return passages.push_back({"Fix: " + words.advice});
    std::vector<std::string> fix;
    std::ranges::transform(problem.symptom.fix, std::back_inserter(fix), shownCode);
    if (fix.size() > kMostFixLinesShown) {
        fix.resize(kMostFixLinesShown);
        fix.back() = "/* and more lines */";
    }
    const bool hasExample = fix.empty() && !words.example.empty();
    passages.push_back({"Fix: " + words.advice + (hasExample ? " For example:" : "")});
    if (hasExample || !fix.empty())
        passages.push_back({hasExample ? words.example : fmt::format("{}", fmt::join(fix, "\n")), Passage::Code});
}

std::string describeFloorShare(const Tuning& tuning, const Roofline& roofline, double floor)
{
    const std::string floorTime = formatDuration(nsOfShare(tuning, floor));
    const std::string share = fmt::format("{} of its {}", formatPercent(floor), formatDuration(tuning.baseline.ns));
    if (!roofline.isBoundByMemory())
        return fmt::format("Its {} take {} at the device's best rate: {}.",
                           formatCount(roofline.work.flops(), "floating-point operation"), floorTime, share);
    const std::string bytes = formatBytes(roofline.memoryBytes);
    if (floor >= 1)
        return fmt::format("It must move {}, and a kernel that does nothing else is no faster.", bytes);
    return fmt::format("It must move {}, which this device was seen to do in {}: {}.", bytes, floorTime, share);
}

std::string describeNoProblem(const LineProfile& profile)
{
    const auto isOpen = [](const ClearedSuspect& suspect) {
        return suspect.outcome != ClearedSuspect::Outcome::NoGain;
    };
    const std::vector<const KernelLine*> ranked = profile.ranked();
    std::string text = "No experiment has shown a line that costs a tenth of the kernel's time.";
    if (std::ranges::any_of(profile.cleared, isOpen))
        text += " Some suspects could not be measured, as listed under the source.";
    if (ranked.empty())
        return text;
    const KernelLine& heaviest =
        *std::ranges::max(ranked, {}, [](const KernelLine* line) { return line->work.weight(); });
    return text + fmt::format(" By the counts, which are not times, most work is at {}: {}", placeOf(heaviest),
                              shownCode(trimmed(heaviest.text)));
}

std::string describeOutcomeOf(const ClearedSuspect& suspect, const RemovalText& words)
{
    using enum ClearedSuspect::Outcome;
    switch (suspect.outcome) {
    case NoGain:
        return fmt::format("no gain of a tenth {}.", words.variant);
    case Inconclusive:
        return fmt::format("not known, since the runs {} vary too much.", words.variant);
    case ChangedOutput:
        return fmt::format("not known, since the output changes {}.", words.variant);
    case ChangedPath:
        return fmt::format("not known, since the kernel does other work {}.", words.variant);
    case Failed:
        return fmt::format("not known, since the variant {} {}.", words.variant,
                           printable(before(before(suspect.failure, ":\n"), "\n")));
    case NoTime:
        return "not measured within the time limit." + (kindOf(suspect.symptom.removal) ? ' ' + words.fault : "");
    case NoExperiment:
        break;
    }
    return "not measured, since no experiment suits this code. " + words.fault;
}

} // namespace

std::string describeFloor(const Tuning& tuning, const Roofline& roofline)
{
    const std::optional<double> floor = roofline.floorShare();
    const std::string operations = formatCount(roofline.work.flops(), "floating-point operation");
    if (!floor)
        return fmt::format("It accesses {} of global memory and makes {}. Its floor was not measured.",
                           formatBytes(roofline.work.globalBytes), operations);
    const std::string share = describeFloorShare(tuning, roofline, *floor);
    const std::vector<ProblemKind> kinds = tuning.lines.kinds();
    if (roofline.isNearFloor() && roofline.isBoundByMemory() && std::ranges::count(kinds, ProblemKind::Uncoalesced) > 0)
        return "Floor: " + share + " That is in whole cache lines, so another layout can go below it.";
    if (!roofline.isNearFloor() || !kinds.empty())
        return "Floor: " + share;
    if (tuning.limit.kind() == KernelLimit::Kind::Launch)
        return fmt::format(
            "The kernel is near its floor, which is the cost of a launch. {} Only fewer, larger launches would help.",
            share);
    if (roofline.isBoundByMemory())
        return fmt::format("The kernel is near its floor, which the memory's bandwidth sets. {} Only moving fewer "
                           "bytes would help much: smaller types, or fusing it with the kernel before or after it.",
                           share);
    return fmt::format("The kernel is near its floor, which arithmetic sets. {} Only fewer operations would help much, "
                       "unless the compiler already removes many of these, as it does with constants.",
                       share);
}

std::string placeOf(const KernelLine& line)
{
    return line.file.empty() ? fmt::format("line {}", line.number)
                             : fmt::format("{}:{}", printable(baseName(line.file)), line.number);
}

int64_t nsOfShare(const Tuning& tuning, double share)
{
    return scaled(tuning.baseline.ns, share);
}

int64_t wholeNsOf(const Tuning& tuning, const KernelProblem& problem)
{
    return problem.streamNs.value_or(tuning.baseline.ns);
}

std::string shortCount(int64_t count)
{
    auto value = static_cast<double>(count);
    for (const char* suffix : {"", "k", "M", "G"}) {
        if (value < 999.5)
            return fmt::format("{:.3g}{}", value, suffix);
        value /= 1000;
    }
    return fmt::format("{:.3g}T", value);
}

std::string shownCode(std::string_view code)
{
    std::string text;
    for (const char c : code)
        text += c == '\t' ? std::string(4 - text.size() % 4, ' ') : std::string(1, c == '\n' ? ' ' : c);
    return printable(text);
}

std::vector<Passage> describeLines(const Tuning& tuning, bool withCode)
{
    const LineProfile& profile = tuning.lines;
    if (!profile.gap.empty())
        return {{fmt::format("Its lines were not measured: {}.", printable(profile.gap)), Passage::Lead}};
    if (!profile.roofline)
        return {};
    std::vector<Passage> passages;
    const Passage floor{describeFloor(tuning, *profile.roofline), Passage::Lead};
    const bool floorLeads = profile.roofline->isNearFloor() && profile.kinds().empty();
    if (floorLeads)
        return {floor};
    for (size_t i = 0; i < std::min(profile.problems.size(), kMostProblemsShown); ++i)
        addProblem(tuning, profile.problems[i], withCode, passages);
    if (profile.problems.empty())
        passages.push_back({describeNoProblem(profile), Passage::Lead});
    else if (profile.problems.size() > 1)
        passages.push_back({"Each cost was measured by itself, so they need not add up.", Passage::Lead});
    passages.push_back(floor);
    return passages;
}

std::vector<Passage> describeProblemsAt(const Tuning& tuning, size_t line, bool withCode)
{
    std::vector<Passage> passages;
    for (const KernelProblem& problem : tuning.lines.problems) {
        if (std::ranges::count(problem.lines, line) > 0)
            addProblem(tuning, problem, withCode, passages);
    }
    return passages;
}

std::string describeCounts(const LineProfile& profile, const KernelLine& line)
{
    const LineWork& work = line.work;
    std::vector<std::string> parts;
    for (const auto& [count, noun] : {std::pair(work.flops(), "flop"),
                                      {work.integerOperations, "integer operation"},
                                      {work.mathCalls, "math call"},
                                      {work.atomics, "atomic"}}) {
        if (count > 0)
            parts.push_back(fmt::format("{} {}{}", shortCount(count), noun, count == 1 ? "" : "s"));
    }
    for (const auto& [bytes, space] : {std::pair(work.globalBytes, "global"),
                                       {work.constantBytes, "constant"},
                                       {work.localBytes, "local"},
                                       {work.privateBytes, "private"}}) {
        if (bytes > 0)
            parts.push_back(fmt::format("{} of {} memory", formatBytes(bytes), space));
    }
    std::string text =
        fmt::format("It runs {}{}", profile.isEstimated ? "about " : "", formatCount(line.executions, "time"));
    text += parts.empty() ? "." : fmt::format(", with {}.", formatList(parts));
    if (line.efficiency)
        text += fmt::format(" It uses {} of the bytes that it moves.", formatPercent(*line.efficiency));
    if (line.activeShare)
        text += fmt::format(" {} of the lanes are active.", formatPercent(*line.activeShare));
    return text;
}

std::string describeSuspect(const LineProfile& profile, const ClearedSuspect& suspect)
{
    const std::optional<ProblemKind> kind = kindOf(suspect.symptom.removal);
    return fmt::format("{} at {}: {}", kind ? keyOf(*kind) : "Memory traffic",
                       suspect.lines.empty() ? printable(suspect.symptom.subject) : listPlaces(profile, suspect.lines),
                       describeOutcomeOf(suspect, describeRemoval(suspect.symptom)));
}

std::vector<std::string> describeCleared(const LineProfile& profile)
{
    std::vector<std::string> sentences;
    for (const ClearedSuspect& suspect : profile.cleared) {
        std::string sentence = describeSuspect(profile, suspect);
        // Two experiments on one suspect read alike if neither was made.
        if (std::ranges::count(sentences, sentence) == 0)
            sentences.push_back(std::move(sentence));
    }
    return sentences;
}

} // namespace gapline
