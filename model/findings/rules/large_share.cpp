// Large shares of the time that no other rule explains: what each is, where in the code, and what to look at next.

#include "model/analysis/launch_facts.h"
#include "model/base/strings.h"
#include "model/findings/host_entries.h"

#include <fmt/ranges.h>
#include <set>

namespace gapline {
namespace {

constexpr double kMainShare = 0.5;

std::string describeContents(const Trace& trace, Index commandBuffer)
{
    std::set<std::string> names;
    for (const auto& [buffer, kernel] : trace.recordedLaunches) {
        if (buffer == commandBuffer && kernel != kNoIndex)
            names.insert(trace.names[trace.objects[kernel].name]);
    }
    return names.empty()
               ? ""
               : fmt::format(" It holds {}, which the driver does not time one by one.", fmt::join(names, ", "));
}

/// What is known of a launch, after a space.
std::string describeInside(const Trace& trace, const Occurrence& launch)
{
    const LaunchFacts facts = factsOf(trace, launch.item.index);
    std::string text;
    if (facts.occupancy && facts.occupancy->limiter != Occupancy::Limiter::None)
        text += fmt::format(" Its occupancy is {}.", describeOccupancy(*facts.occupancy));
    if (facts.resources.spillBytes > 0)
        text += fmt::format(" It spills {} of registers to memory.", formatBytes(*facts.resources.spillBytes));
    if (const std::string judgement = judgeAgainstDevice(trace, launch.item.index, launch.costNs); !judgement.empty())
        text += ' ' + judgement;
    return text.empty() ? " A trace cannot see inside a kernel." : text;
}

Remedy nextStepFor(const Trace& trace, Index index, const std::string& name)
{
    const Command& command = trace.commands[index];
    if (command.does(effect::Launch) && isIdentifier(name)) {
        const bool isCounted = trace.enqueuedNs(command) < trace.firstPauseNs;
        const std::string launch = isCounted ? fmt::format(" --launch {}", launchNumberOf(trace, index)) : "";
        return {Action::TuneKernel, Safety::safe(""), {name, launch}};
    }
    return {command.kind() == CommandKind::Kernel ? Action::LookInKernel : Action::MoveLess, Safety::safe(""), {name}};
}

std::string describeLaunches(const Trace& trace, const Total& total, const Occurrence& typical)
{
    const Command& launch = trace.commands[typical.item.index];
    // A reduction, for one, has many short launches and a few that take the time.
    const bool isUneven = typical.costNs > 2 * total.medianNs;
    return fmt::format(
        "It runs {}{} {}{}.{}", formatTimes(total.count),
        isUneven          ? ". Most of that time is in launches of about"
        : total.count > 1 ? ", typically for"
                          : ", for",
        formatDuration(isUneven ? typical.costNs : total.medianNs),
        launch.geometry != kNoIndex ? ", over " + describeGeometry(trace.geometries[launch.geometry]) : "",
        launch.does(effect::Replays) ? describeContents(trace, launch.source) : describeInside(trace, typical));
}

/// After a space, or nothing.
std::string describeBestRate(const Trace& trace, const Command& transfer)
{
    const Device& device = trace.devices[trace.deviceOf(transfer)];
    if (!device.limits || device.isCpu || !transfer.does(effect::ReadsHost | effect::WritesHost))
        return {};
    return fmt::format(
        " Large ones with pinned memory were measured to reach {}.",
        formatRate(device.limits->pinnedRates[transfer.does(effect::WritesHost) ? 1 : 0], 1'000'000'000));
}

void addCommands(Inquiry& inquiry, const Total& total, bool areKernels)
{
    const Trace& trace = inquiry.trace;
    Candidate entry;
    std::map<Index, int64_t> sites;
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        if (command.name != total.key || !command.isTimedWork() || !inquiry.coversCommand(i) ||
            inquiry.isRunExplained(i))
            continue;
        const int64_t ns = command.isEstimated ? command.expectedNs : command.runNs();
        entry.add({Item::Command, i}, ns);
        addTo(sites[trace.siteOf(command)], ns);
    }
    // With more time untimed than this, another command could be the larger by far.
    if (entry.count == 0 || entry.costNs < inquiry.evidence.mostUntimedIn(inquiry.scope))
        return;
    for (const auto& [site, ns] : sites) {
        entry.site = ns > sites[entry.site] ? site : entry.site;
        if (10 * ns >= entry.costNs)
            entry.sites.push_back(site);
    }
    std::ranges::stable_sort(entry.occurrences, std::greater(), &Occurrence::costNs);
    const Occurrence typical = typicalByTime(entry.occurrences);
    const Command& command = trace.commands[typical.item.index];
    const std::string name = command.does(effect::Replays) ? "a command buffer" : total.name;
    entry.isProblem = false;
    entry.title =
        areKernels ? fmt::format("Time goes into {}", name) : fmt::format("Time goes into {} transfers", total.name);
    entry.explanation =
        areKernels
            ? describeLaunches(trace, total, typical)
            : fmt::format("{} took {}{}.", formatCount(total.count, "transfer"), formatDuration(total.estimatedNs()),
                          total.bytes > 0 ? fmt::format(", for {} at {}", formatBytes(total.bytes),
                                                        formatRate(total.bytes, total.totalNs))
                                          : "");
    entry.explanation += describeBestRate(trace, command);
    if (!inquiry.propose(std::move(entry), nextStepFor(trace, typical.item.index, name), kLeastEntryShare))
        return;
    Finding& finding = inquiry.findings.back();
    finding.isMainCost = ratio(finding.costNs, inquiry.workNs) >= kMainShare;
}

} // namespace

void findLargeShares(Inquiry& inquiry)
{
    addHostEntries(inquiry);
    for (const std::vector<Total>* totals : {&inquiry.totals.kernels, &inquiry.totals.transfers}) {
        const size_t before = inquiry.findings.size();
        int64_t allNs = 0;
        for (const Total& total : *totals)
            addTo(allNs, total.estimatedNs());
        for (const Total& total : std::span(*totals).first(std::min<size_t>(totals->size(), 3)))
            addCommands(inquiry, total, totals == &inquiry.totals.kernels);
        // Many kernels can hold most of the time, and none a large share.
        if (inquiry.findings.size() == before && totals->size() > 1 && ratio(allNs, inquiry.workNs) >= kMainShare &&
            !inquiry.matters(totals->front().estimatedNs(), kLeastEntryShare)) {
            const Total& first = totals->front();
            Observation entry{.isProblem = false,
                              .title = fmt::format("Time goes into {} different commands", totals->size()),
                              .explanation = fmt::format("The largest is {}, with {}.", first.name,
                                                         formatDuration(first.estimatedNs())),
                              .count = first.count,
                              .costNs = allNs,
                              .site = inquiry.trace.siteOf(inquiry.trace.commands[first.longest]),
                              .occurrences = {{{Item::Command, first.longest}, first.maxNs}}};
            inquiry.report(std::move(entry), nextStepFor(inquiry.trace, first.longest, first.name));
        }
    }
}

} // namespace gapline
