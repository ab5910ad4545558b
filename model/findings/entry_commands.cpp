// The entries for kernels and transfers.

#include "model/analysis/launch_facts.h"
#include "model/analysis/policy.h"
#include "model/base/strings.h"
#include "model/findings/entry_claims.h"
#include "model/findings/finding_writer.h"

#include <set>

namespace gapline {
namespace {

const Remedy kTuneKernel{.kind = ChangeKind::None,
                         .sentence = "Find its slow line, and a patch that speeds it up.",
                         .safety = Safety::safe(""),
                         .live = LiveRemedy::ChangeGroups};
const Remedy kLookInKernel = lookAt("Look inside {0}: at its work-group shape, at how neighbouring work-items access "
                                    "memory, and at work that it repeats.");
const Remedy kMoveLess =
    lookAt("See whether less data can be moved, or the same data less often, and whether the host memory is pinned.");
const Remedy kMoveLessOnDevice = lookAt("See whether the program needs all of that memory written, and in each round.");

const Remedy& nextStepFor(const Trace& trace, const Command& command)
{
    if (command.does(effect::Launch) && isIdentifier(trace.names[command.name]))
        return kTuneKernel;
    if (command.kind() == CommandKind::Kernel)
        return kLookInKernel;
    const bool usesHostMemory = command.does(effect::ReadsHost | effect::WritesHost | effect::Maps | effect::Unmaps);
    return usesHostMemory ? kMoveLess : kMoveLessOnDevice;
}

std::string nameOfCommand(const Trace& trace, const Command& command)
{
    return command.does(effect::Replays) ? "a command buffer" : trace.names[command.name];
}

/// Null for one that was enqueued before the range.
const Total* totalOf(const RuleContext& context, const Command& command)
{
    const std::vector<Total>& totals =
        command.kind() == CommandKind::Kernel ? context.totals.kernels : context.totals.transfers;
    const auto found = std::ranges::find(totals, command.name, &Total::key);
    return found != totals.end() ? &*found : nullptr;
}

/// Fills in the next step for the commands like this one, and returns a typical one.
Index chooseExample(FindingWriter& out, Index any)
{
    const Trace& trace = out.trace;
    const Total* total = totalOf(out.context, trace.commands[any]);
    const Index typical = total ? typicalLaunchOf(trace, *total, out.context.scope) : any;
    const Command& command = trace.commands[typical];
    out.nameInRemedy(nameOfCommand(trace, command));
    if (!out.finding.remedy.live)
        return typical;
    out.finding.launch = typical;
    NextStep& step = out.finding.remedy.step = {NextStep::Tune, nameOfCommand(trace, command)};
    if (trace.enqueuedNs(command) < trace.firstPauseNs)
        step.launch = launchNumberOf(trace, typical);
    return typical;
}

void explainCommandBuffer(FindingWriter& out, Index commandBuffer)
{
    std::set<std::string> names;
    for (const auto& [buffer, kernel] : out.trace.recordedLaunches) {
        if (buffer == commandBuffer && kernel != kNoIndex)
            names.insert(out.trace.names[out.trace.objects[kernel].name]);
    }
    if (!names.empty())
        out.explain("It holds {}, which the driver does not time one by one.", fmt::join(names, ", "));
}

void explainInsideKernel(FindingWriter& out, Index launch)
{
    const LaunchFacts facts = factsOf(out.trace, launch);
    const size_t lengthBefore = out.finding.explanation.size();
    if (facts.occupancy && facts.occupancy->limiter != Occupancy::Limiter::None)
        out.explain("Its occupancy is {}.", describeOccupancy(*facts.occupancy));
    if (facts.resources.spillBytes > 0)
        out.explain("It spills {} of registers to memory.", formatBytes(*facts.resources.spillBytes));
    if (const std::string text = judgeAgainstDevice(out.trace, launch, out.trace.commands[launch].runNs());
        !text.empty())
        out.explain("{}", text);
    if (out.finding.explanation.size() == lengthBefore)
        out.explain("A trace cannot see inside a kernel.");
}

void explainLaunches(FindingWriter& out, const Total& total, Index typical)
{
    const Command& launch = out.trace.commands[typical];
    const std::string size =
        launch.geometry != kNoIndex ? ", over " + describeGeometry(out.trace.geometries[launch.geometry]) : "";
    // A reduction, for one, has many short launches and a few that take the time.
    if (launch.runNs() > policy::kClearFactor * total.medianNs)
        out.explain("It runs {}. Most of that time is in launches of about {}{}.", formatTimes(total.count),
                    formatDuration(launch.runNs()), size);
    else
        out.explain("It runs {}, {}for {}{}.", formatTimes(total.count), total.count > 1 ? "typically " : "",
                    formatDuration(total.medianNs), size);
}

void explainTransfers(FindingWriter& out, const Total& total, const Command& transfer)
{
    std::string rate;
    if (total.timedBytes > 0)
        rate = fmt::format(", for {} at {}", formatBytes(total.bytes), formatRate(total.timedBytes, total.totalNs));
    out.explain("{} took {}{}.", formatCount(total.count, "transfer"), formatDuration(total.estimatedNs()), rate);
    const Device& device = out.trace.devices[out.trace.deviceOf(transfer)];
    if (device.limits && !device.isCpu && transfer.does(effect::ReadsHost | effect::WritesHost))
        out.explain("Large ones with pinned memory were measured to reach {}.",
                    formatRate(device.limits->pinnedRates[transfer.does(effect::WritesHost)], kNsPerSecond));
}

/// How much of a total is due to measuring its commands.
int64_t timingNsOf(const RuleContext& context, const Total& total)
{
    const Trace& trace = context.trace;
    int64_t ns = 0;
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        if (command.name == total.key && context.coversCommand(i))
            addTo(ns, command.isEstimated ? command.expectedNs - command.runNs() : stretchOf(trace, command));
    }
    return ns;
}

/// An entry has only what holds the run up and no other finding has. A reader will compare it with the table's total.
void explainRestOfTotal(FindingWriter& out, const Total& total, int64_t takenNs)
{
    const int64_t restNs = total.estimatedNs() - out.claim.costNs;
    if (ratio(restNs, total.estimatedNs()) < policy::kMinorShare)
        return;
    const int64_t inOthersNs = std::min(takenNs, restNs);
    const int64_t timingNs = std::clamp<int64_t>(timingNsOf(out.context, total), 0, restNs - inOthersNs);
    std::vector<std::string> parts;
    for (const auto& [ns, where] : {std::pair(restNs - inOthersNs - timingNs, "beside other work"),
                                    {inOthersNs, "in another finding"},
                                    {timingNs, "from being timed"}}) {
        if (!policy::isLittle(ns, restNs))
            parts.push_back(fmt::format("{} {}", formatDuration(ns), where));
    }
    out.finding.restOfTime = formatList(parts);
    out.explain("The total of {} also has {}.", formatDuration(total.estimatedNs()), out.finding.restOfTime);
}

void describeCommands(int64_t takenNs, FindingWriter& out)
{
    const Index typical = chooseExample(out, out.worst());
    const Command& command = out.trace.commands[typical];
    const bool isKernel = command.kind() == CommandKind::Kernel;
    out.setTitle("Time goes into {}{}", nameOfCommand(out.trace, command), isKernel ? "" : " transfers");
    const Total* total = totalOf(out.context, command);
    if (!total || !command.hasRun())
        return out.explain("It began before this range, or was not timed.");
    out.finding.count = total->count;
    if (isKernel)
        explainLaunches(out, *total, typical);
    else
        explainTransfers(out, *total, command);
    explainRestOfTotal(out, *total, takenNs);
    if (!isKernel && !policy::isLittle(out.claim.costNs - total->estimatedNs(), out.claim.costNs))
        out.explain("The rest passes before their calls return, outside the driver's timestamps.");
    if (command.does(effect::Replays))
        explainCommandBuffer(out, command.source);
    else if (isKernel)
        explainInsideKernel(out, typical);
}

struct ManyCommands {
    size_t nameCount = 0;
    Index largest = kNoIndex; ///< One of the commands with the name that takes most.
    int64_t largestNs = 0;
};

void describeManyCommands(const ManyCommands& many, FindingWriter& out)
{
    chooseExample(out, many.largest);
    out.setTitle("Time goes into {} different commands", many.nameCount);
    out.explain("The largest is {}, with {}.", nameOfCommand(out.trace, out.trace.commands[many.largest]),
                formatDuration(many.largestNs));
}

} // namespace

Claim claimCommands(const Trace& trace, const OpenRows& rows, int64_t takenNs)
{
    return {joinRows(rows), &nextStepFor(trace, trace.commands[rows[0]->middle().item.index]),
            std::bind_front(describeCommands, takenNs)};
}

Claim claimManyCommands(const Trace& trace, const OpenRows& rows)
{
    std::map<Index, int64_t> nsByName;
    for (const OpenRow* row : rows)
        nsByName[row->key.subject] += row->costNs;
    const OpenRow* largest =
        *std::ranges::max_element(rows, {}, [&](const OpenRow* row) { return nsByName[row->key.subject]; });
    const ManyCommands many{nsByName.size(), largest->middle().item.index, nsByName[largest->key.subject]};
    Claim claim{joinRows(rows), &nextStepFor(trace, trace.commands[many.largest]),
                std::bind_front(describeManyCommands, many)};
    claim.sites.insert(claim.sites.begin(), largest->key.site);
    return claim;
}

} // namespace gapline
