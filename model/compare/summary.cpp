#include "model/compare/summary.h"

#include "model/analysis/policy.h"
#include "model/base/text.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

std::string fromTo(const Change& change)
{
    return fmt::format("from {} to {}", formatDuration(change.beforeNs), formatDuration(change.afterNs));
}

std::string describeMove(const Change& figure)
{
    const std::string remark = figure.describe();
    return fmt::format("{} went {}{}", figure.title(), fromTo(figure), remark.empty() ? "" : " (" + remark + ')');
}

std::string asSentence(std::string text)
{
    text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
    return ' ' + text + '.';
}

const char* wordsOf(const Comparison& comparison)
{
    switch (comparison.outcome) {
    case Comparison::Slower:
        return "Slower in this pair of runs";
    case Comparison::Mixed:
        return "Slower in one respect";
    case Comparison::LessWork:
        return "Shorter, but with less work";
    case Comparison::FasterInPart:
        return "No shorter as a whole, though a part is faster";
    case Comparison::Faster:
        return "Faster in this pair of runs";
    default:
        return comparison.compiles.isNoise ? "No change beyond noise" : "No change beyond noise and one-time compiles";
    }
}

/// Whether nothing tells the runs apart but times that load can change.
bool mayBeLoadAlone(const Comparison& comparison)
{
    const bool hasSameCounts = std::ranges::none_of(comparison.counts.items, &RoundCount::differs);
    const bool hasSameProblems = comparison.problems.fixed.empty() && comparison.problems.added.empty();
    // Load can make waits many times longer, but not a program's own start-up or exit.
    const bool isInReach = &comparison.lead() != &comparison.warmRun || comparison.warmRun.isWithin(policy::kMostShare);
    return isInReach && hasSameCounts && hasSameProblems && comparison.workload.sentences.empty();
}

/// What else than the edit could have caused the outcome.
const char* reservationOf(const Comparison& comparison)
{
    if (comparison.outcome == Comparison::NoChange)
        return "";
    if (comparison.hasOtherDevices)
        return ", on another device";
    if (comparison.lead().isSlower() && comparison.isLaterBusier)
        return ", on a busier machine";
    if (comparison.lead().isFaster() && comparison.isLaterQuieter)
        return ", on a quieter machine";
    if (!comparison.wasBusy)
        return "";
    return mayBeLoadAlone(comparison) ? ", perhaps only because the machine was busy" : ", on a busy machine";
}

/// Of the change in the leading figure.
std::string describeLargestPart(const Comparison& comparison)
{
    const Change& lead = comparison.lead();
    const Change* largest = nullptr;
    std::string subject;
    const auto consider = [&](const std::vector<Change>& changes, const char* format) {
        for (const Change& change : changes) {
            const bool goesSameWay = lead.isSlower() ? change.isSlower() : change.isFaster();
            if (goesSameWay && (!largest || std::abs(change.deltaNs()) > std::abs(largest->deltaNs()))) {
                largest = &change;
                subject = fmt::format(fmt::runtime(format), change.title());
            }
        }
    };
    consider(comparison.kernels, "the kernel {}");
    consider(comparison.transfers, "{} transfers");
    consider(comparison.causes, "idle time ({})");
    const bool isOfRun =
        &lead == &comparison.warmRun || (comparison.warmRun.isSlower() && &lead != &comparison.warmWork);
    if (isOfRun)
        consider(comparison.margins, "the time {}");
    // Without device times, the calls are all that is known. Their times include the compiles.
    if (&lead == &comparison.warmRun && !largest && comparison.compiles.isNoise)
        consider(comparison.functions, "{}");
    return largest ? fmt::format(" The largest part is {}, {}.", subject, fromTo(*largest)) : "";
}

std::string describeCompiles(const Comparison& comparison)
{
    const Change& compiles = comparison.compiles;
    if (compiles.longerNs() == 0)
        return {};
    if (compiles.isNoise)
        return " These times leave out one-time compiles.";
    return fmt::format(
        " These times leave out one-time compiles, which went {} and depend on the caches. With them, the "
        "run went {} ({}).",
        fromTo(compiles), fromTo(comparison.run), comparison.run.describe());
}

std::string describeProblem(const ProblemChange& problem, const char* sharedLead)
{
    std::string text = problem.title;
    if (!problem.places.empty())
        text += fmt::format(", at {}", fmt::join(problem.places, ", "));
    if (!problem.sharedPlaces.empty())
        text += fmt::format(". {} {}", sharedLead, fmt::join(problem.sharedPlaces, ", "));
    return text + '.';
}

} // namespace

std::string describeOutcome(const Comparison& comparison)
{
    if (comparison.failure)
        return fmt::format("The runs cannot be compared, because {}.", comparison.failure->text);
    const Change& lead = comparison.lead();
    if (comparison.outcome == Comparison::NoChange)
        return fmt::format("{}: {} went {}.", wordsOf(comparison), lead.title(), fromTo(lead));
    return fmt::format("{}{}: {}.", wordsOf(comparison), reservationOf(comparison), describeMove(lead));
}

std::string describeDetails(const Comparison& comparison)
{
    if (comparison.failure)
        return {};
    if (comparison.areSlices)
        return " Both traces are slices, so their lengths and totals follow from how long each was recorded.";
    const Change& lead = comparison.lead();
    const bool leadsWithRound = comparison.round && &lead == &*comparison.round;
    const std::string largestPart = comparison.outcome != Comparison::NoChange ? describeLargestPart(comparison) : "";
    // The largest part is a total, so it follows a total.
    std::string text = leadsWithRound ? "" : largestPart;
    if (comparison.round && !leadsWithRound)
        text += asSentence(describeMove(*comparison.round));
    const Change& work = comparison.warmWork;
    const bool opposesLead = lead.isSlower() ? work.isFaster() : work.isSlower();
    if (opposesLead && work.beforeNs > 0 && work.afterNs > 0)
        text += asSentence(describeMove(work));
    if (&lead != &comparison.warmRun)
        text += asSentence(describeMove(comparison.warmRun));
    if (leadsWithRound)
        text += largestPart;
    text += describeCompiles(comparison);
    for (const std::string& sentence : comparison.workload.sentences)
        text += ' ' + sentence;
    return text;
}

std::string describeFixed(const ProblemChange& problem)
{
    return describeProblem(problem, "It remains at");
}

std::string describeAdded(const ProblemChange& problem)
{
    return describeProblem(problem, "Both runs have it at");
}

} // namespace gapline
