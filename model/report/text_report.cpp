#include "model/report/text_report.h"

#include "model/analysis/explanation.h"
#include "model/analysis/launch_facts.h"
#include "model/analysis/policy.h"
#include "model/base/text.h"
#include "model/profile/verdict_text.h"
#include "model/report/listing.h"
#include "model/report/rounds_report.h"
#include "model/report/time_tables.h"
#include "model/report/trial_report.h"

#include <fmt/ranges.h>
#include <functional>

namespace gapline {
namespace {

constexpr size_t kTopDevices = 4;

/// What `gapline try` has measured, or else which of the findings it could measure.
void addTrialsOrOffer(Page& page, const Profile& profile, std::span<const Finding> findings, bool isFull)
{
    if (profile.trials)
        addTrials(page, *profile.trials, isFull);
    if (profile.trials && profile.trials->hasFixes())
        return;
    std::vector<size_t> numbers;
    bool hasGroups = false;
    for (size_t i = 0; i < findings.size(); ++i) {
        if (findings[i].tryKeys.empty())
            continue;
        numbers.push_back(i + 1);
        hasGroups |= findings[i].launch != kNoIndex;
    }
    if (numbers.empty())
        return;
    page.space();
    page.paragraph(fmt::format(
        "\"gapline try\" can test a change for {} {} on the unmodified program. Give it this trace with --trace.{}",
        numbers.size() > 1 ? "findings" : "finding", fmt::join(numbers, ", "),
        hasGroups ? " For a kernel, it searches rewrites and work-group sizes." : ""));
}

Page::Row rowOf(const Total& total, const std::string& third, const std::string& fourth)
{
    std::string name = total.name;
    if (total.errorCount > 0)
        name += fmt::format(" ({} failed)", formatCount(total.errorCount));
    if (total.timedCount < total.count)
        name += fmt::format(" ({} timed)", formatCount(total.timedCount));
    if (total.timedCount == 0)
        return {name, formatCount(total.count), "-", "-", "-"};
    return {name, formatCount(total.count),
            (total.timedCount < total.count ? "~" : "") + formatDuration(total.estimatedNs()), third, fourth};
}

Page::Row rowOfTransfers(const Total& total)
{
    // No memory is this fast. A driver that maps its own memory moves nothing.
    constexpr double kMostBytesPerNs = 10'000;
    const bool moves = total.timedBytes > 0 && ratio(total.timedBytes, total.totalNs) < kMostBytesPerNs;
    const std::string bytes = total.bytes > 0 ? formatBytes(total.bytes) : "-";
    return rowOf(total, bytes, moves ? formatRate(total.timedBytes, total.totalNs) : "-");
}

void addHost(Page& page, const Trace& trace, HostSummary host, bool isFull)
{
    // OpenCL's functions have a table of their own, with exact times.
    std::erase_if(host.functions, [](const HostFunction& function) {
        return function.kind == HostLevel::OpenCl || function.kind == HostLevel::Tracer || function.self.totalNs() == 0;
    });
    addTable(page, {"Host code, sampled", "Device idle", "Own", "Asleep"}, host.functions, isFull,
             [&](const HostFunction& function) -> Page::Row {
                 const auto cell = [](int64_t ns) { return ns > 0 ? formatDuration(ns) : "-"; };
                 const std::string& place = trace.sites[function.site].shortPlace;
                 const bool hasPlace = function.kind == HostLevel::Own && !place.empty() && place != function.name;
                 return {hasPlace ? function.name + ", " + place : function.name, cell(function.deviceIdleNs),
                         cell(function.self.totalNs()), cell(function.self.sleepingNs)};
             });
}

/// Unless `isFull`, for the largest few, and only if the driver has told anything.
void addKernelFacts(Page& page, const Trace& trace, const std::vector<Total>& kernelsBySize, bool isFull)
{
    constexpr size_t kTopKernels = 3;
    bool isFirst = true;
    for (const Total& total :
         std::span(kernelsBySize).first(std::min(kernelsBySize.size(), isFull ? SIZE_MAX : kTopKernels))) {
        const LaunchFacts facts = factsOf(trace, total.example);
        if (total.geometry == kNoIndex || !(isFull || facts.isAnyKnown()))
            continue;
        if (std::exchange(isFirst, false))
            page.heading("Inside the kernels");
        page.paragraph(fmt::format("{}, {}. {}", total.name, describeGeometry(trace.geometries[total.geometry]),
                                   summariseFacts(facts)),
                       "  - ");
    }
}

void addVerdicts(Page& page, const Profile& profile)
{
    addParts(page, profile);
    page.paragraph(summariseVerdict(profile, profile));
    const Part* loop = profile.longestLoop();
    if (!loop || policy::isLittle(loop->range.lengthNs(), profile.work.lengthNs()))
        return;
    if (const Verdict& verdict = profile.verdictOf(*loop); verdict.bound != profile.verdict.bound) {
        page.space();
        page.paragraph(
            fmt::format("In {}: {}", nameOfLongestLoop(profile), describeVerdict(profile, profile, verdict).joined()));
    }
}

void addPhase(Page& page, const char* name, const char* when, const Phase& phase)
{
    if (phase.range.isEmpty())
        return;
    std::string text = fmt::format("{} {} command", formatDuration(phase.range.lengthNs()), when);
    for (size_t i = 0; i < std::min<size_t>(phase.functions.size(), 3) &&
                       ratio(phase.functions[i].totalNs, phase.range.lengthNs()) > 0.05;
         ++i)
        text += fmt::format("{} {} {}", i == 0 ? ", with" : ",", phase.functions[i].name,
                            formatDuration(phase.functions[i].totalNs));
    page.paragraph(text + '.', name);
}

} // namespace

std::string describeSize(const Trace& trace)
{
    return fmt::format("{}, {}, {}, {}", formatDuration(trace.endNs - trace.startNs),
                       formatCount(std::ssize(trace.calls), "call"), formatCount(std::ssize(trace.commands), "command"),
                       formatCount(std::ssize(trace.threads), "thread"));
}

GainText gainTextOf(const Finding& finding)
{
    const int64_t ns = finding.gainNs();
    if (!finding.savingNs && ns < policy::kLeastCostNs && finding.gainInLoopNs == 0)
        return {};
    const char* verb = finding.savingNs ? "saves about " : "takes ";
    if (finding.requestCount > 0 && finding.loopNs > 0)
        return {fmt::format("{}{} a request on average", verb, formatDuration(finding.gainPerRequestNs())),
                formatShare(finding.gainInLoopNs, finding.loopNs) + " of the requests' time"};
    const std::string amount = verb + formatDuration(ns);
    if (finding.requestCount > 0)
        return {amount + " in the warm-up"};
    // A sum over threads or ranks is no share of anything.
    if (ns > finding.runNs)
        return {amount};
    const std::string ofRun = formatShare(ns, finding.runNs);
    if (finding.loopNs == 0 || policy::isNearlyAll(finding.loopNs, finding.runNs))
        return {amount, ofRun, ofRun + " of the run"};
    const std::string ofLoop = formatShare(finding.gainInLoopNs, finding.loopNs);
    if (ratio(ns - finding.gainInLoopNs, finding.loopNs) < policy::kNegligibleShare)
        return {amount, fmt::format("{} of the loop, {} of the run", ofLoop, ofRun), ofLoop + " of the loop"};
    return {amount,
            fmt::format("{} of the run; {} is {} of the loop", ofRun, formatDuration(finding.gainInLoopNs), ofLoop),
            ofRun + " of the run"};
}

std::string describeGain(const Finding& finding)
{
    const GainText text = gainTextOf(finding);
    return text.share.empty() ? text.amount : fmt::format("{} ({})", text.amount, text.share);
}

std::string describeSites(const Finding& finding)
{
    constexpr size_t kMostSites = 4;
    std::string text;
    for (const Site& site : std::span(finding.places).first(std::min(finding.places.size(), kMostSites)))
        text += (text.empty() ? "" : ", ") + site.shortPlace;
    if (finding.places.size() > kMostSites)
        text += fmt::format(" and {} more", finding.places.size() - kMostSites);
    return text;
}

std::string describeOverhead(const Profile& profile)
{
    const Overhead& overhead = profile.overhead;
    if (!profile.trace.importedFrom.empty())
        return overhead.tracerNs > 0
                   ? fmt::format("The source marks {} as its tracer's own work. The rest of that cost is not known.",
                                 formatDuration(overhead.tracerNs))
                   : "What its tracer and the driver's profiling cost is not known.";
    std::string text =
        fmt::format("Gapline took about {} in the program", formatDuration(overhead.tracerNs + overhead.callsNs));
    if (overhead.driverNs)
        text += fmt::format(", and the driver about {} for timing commands", formatDuration(*overhead.driverNs));
    else if (!profile.work.isEmpty())
        text += "; the driver's cost for timing commands was not measured";
    if (overhead.delayNs)
        text += fmt::format(". That made the run about {} longer", formatDuration(*overhead.delayNs));
    if (overhead.loopDelayNs)
        text += fmt::format(", and {} {} longer than its {}", nameOfLongestLoop(profile),
                            formatDuration(*overhead.loopDelayNs), formatDuration(overhead.loopNs));
    const auto isProfiledMarker = [](const Command& c) {
        return c.kind() == CommandKind::Marker && (c.hasRun() || c.isProfiled);
    };
    const int64_t markerCount = std::ranges::count_if(profile.trace.commands, isProfiledMarker);
    if (markerCount >= policy::kManyRepeats && policy::isSome(markerCount, std::ssize(profile.trace.commands)))
        text += fmt::format(". Profiling {} can have cost much more, which is not measured",
                            formatCount(markerCount, "marker"));
    return text + '.';
}

std::string describeRange(const Trace& trace, const TimeRange& range)
{
    return fmt::format("From {} to {} of the run.", formatDuration(range.startNs - trace.startNs),
                       formatDuration(range.endNs - trace.startNs));
}

void addEstimateNote(Page& page, const Trace& trace, int64_t untimedNs)
{
    if (trace.estimatedCount == 0)
        return;
    const int64_t workCount = std::ranges::count_if(trace.commands, std::mem_fn(&Command::isWork));
    const int64_t untimedCount = std::ranges::count_if(trace.commands, [](const Command& command) {
        return command.isWork() && command.state == CommandState::Untimed;
    });
    std::string text = fmt::format("Device times, causes and savings are estimates: {} of {} were not timed, so as not "
                                   "to slow the program down. ",
                                   formatCount(untimedCount), formatCount(workCount, "command"));
    if (untimedCount == trace.estimatedCount)
        text += "Each has the time of timed ones like it.";
    else
        text += fmt::format("Of those, {} have the time of timed ones like them.", formatCount(trace.estimatedCount));
    if (untimedNs > 0)
        text += fmt::format(" The {} that this does not explain is untimed, and counts for no kernel, cause or saving.",
                            formatDuration(untimedNs));
    page.space();
    page.paragraph(text);
}

void addTimeTables(Page& page, const Profile& profile, const Analysis* excerpt, const std::optional<HostSummary>& host,
                   bool isFull)
{
    const Trace& trace = profile.trace;
    const Analysis& shown = profile.shown(excerpt);
    const Totals& totals = shown.totals;
    const TimeRange range = shown.range;
    const int64_t untimedNs = profile.allUntimedIn(range);
    addLedger(page, profile, shown, isFull ? SIZE_MAX : kTopRows);
    if (isFull)
        addRequestTable(page, profile, range);
    for (Index i = 0; i < trace.devices.size(); ++i) {
        if (!excerpt && (isFull || i < kTopDevices))
            addDevice(page, profile, i);
    }
    if (!excerpt && !isFull && trace.devices.size() > kTopDevices)
        page.heading(formatCount(std::ssize(trace.devices) - static_cast<int64_t>(kTopDevices), "more device") +
                     ", which --all lists");
    const auto rowOfKernel = [](const Total& total) {
        return rowOf(total, formatDuration(total.medianNs), formatDuration(total.maxNs));
    };
    const bool isSummed = formatDuration(untimedNs) != formatDuration(profile.mostUntimedIn(range));
    std::optional<Page::Row> untimedRow;
    if (untimedNs > 0)
        untimedRow = {isSummed ? "(untimed, summed over queues)" : "(untimed: any command, or none)", "",
                      formatDuration(untimedNs), "", ""};
    addTable(page, {"Kernels", "Count", "Total", "Median", "Longest"}, totals.kernels, isFull, rowOfKernel, untimedRow);
    addKernelFacts(page, trace, totals.kernelsBySize, isFull);
    addTable(page, {"Transfers", "Count", "Total", "Bytes", "Rate"}, totals.transfers, isFull, rowOfTransfers);
    addTable(page, {"Functions", "Count", "Total", "Median", "Blocked"}, totals.functions, isFull,
             [](const Total& total) {
                 return rowOf(total, formatDuration(total.medianNs),
                              total.blockedNs > 0 ? formatDuration(total.blockedNs) : "-");
             });
    if (host)
        addHost(page, trace, *host, isFull);
    if (const std::vector<RankTime> ranks = timeRanks(trace); ranks.size() > 1) {
        addTable(page, {"Ranks, the slowest first", "Commands", "Run"}, ranks, isFull,
                 [&](const RankTime& rank) -> Page::Row {
                     return {fmt::format("{} {}", rank.rank, trace.hosts[rank.host].name),
                             formatDuration(rank.deviceNs), formatDuration(rank.runNs)};
                 });
    }
}

void addRunFacts(Page& page, const Profile& profile, const std::optional<HostSummary>& host)
{
    const Trace& trace = profile.trace;
    page.space();
    if (!trace.commandLine.empty())
        page.paragraph(trace.commandLine, "Program:  ");
    page.paragraph(describeSize(trace) + (trace.importedFrom.empty() ? "" : ", from " + trace.importedFrom) + '.',
                   "Run:      ");
    addPhase(page, "Start-up: ", "before the first", startUpOf(profile));
    addPhase(page, "Tail:     ", "after the last", tailOf(profile));
    if (host)
        page.paragraph(fmt::format("{} running, {} waiting for a core, {} asleep.",
                                   formatDuration(host->times.runningNs), formatDuration(host->times.runnableNs),
                                   formatDuration(host->times.sleepingNs)),
                       "Threads:  ");
    page.paragraph(describeOverhead(profile), "Tracing:  ");
}

std::string textReport(const Profile& profile, Markup markup, bool isFull, const Analysis* excerpt)
{
    const Trace& trace = profile.trace;
    const Analysis& shown = profile.shown(excerpt);
    const std::vector<Finding>& findings = shown.findings;
    Page page(markup);
    if (excerpt) {
        page.paragraph(describeRange(trace, excerpt->range) + ' ' + summariseVerdict(profile, shown));
    } else {
        addVerdicts(page, profile);
    }
    const TimeRange range = shown.range;
    addRounds(page, profile, range, isFull);
    addEstimateNote(page, trace, profile.mostUntimedIn(range));
    bool wasSpelledOut = true;
    for (size_t i = 0; i < findings.size() && (isFull || i < 3 * kTopFindings); ++i) {
        const Finding& finding = findings[i];
        const bool isSpelledOut =
            isFull || (i < kTopFindings && finding.isProminent()) || (i == 0 && finding.costNs > 0);
        if (std::exchange(wasSpelledOut, isSpelledOut))
            page.space();
        addFinding(page, i + 1, finding, isSpelledOut);
    }
    if (!isFull && findings.size() > 3 * kTopFindings)
        page.paragraph(fmt::format("and {} more, which --all lists", findings.size() - 3 * kTopFindings), "    ");
    addTrialsOrOffer(page, profile,
                     std::span(findings).first(std::min(findings.size(), isFull ? SIZE_MAX : 3 * kTopFindings)),
                     isFull);
    for (const std::string& warning : profile.warnings()) {
        page.space();
        page.paragraph(warning, "Warning: ");
    }

    const std::optional<HostSummary> host = summariseHost(profile, range);
    addTimeTables(page, profile, excerpt, host, isFull);
    addRunFacts(page, profile, host);
    return page.text();
}

} // namespace gapline
