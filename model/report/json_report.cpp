#include "model/analysis/explanation.h"
#include "model/analysis/host_functions.h"
#include "model/analysis/launch_facts.h"
#include "model/profile/verdict_text.h"
#include "model/report/kernel_json.h"
#include "model/report/listing.h"
#include "model/report/rounds_report.h"
#include "model/report/trial_report.h"

namespace gapline {
namespace {

constexpr size_t kListedOccurrences = 5;

void writeDevice(Json& json, const Trace& trace, const Device& device, const DeviceActivity& activity)
{
    json.number("id", static_cast<int64_t>(device.id));
    json.text("name", device.name);
    json.text("platform", device.platform);
    json.text("host", trace.hosts[device.host].name);
    json.number("window_ns", activity.windowNs());
    json.number("busy_ns", activity.busyNs);
    json.number("kernel_ns", activity.kernelNs);
    json.number("transfer_ns", activity.transferNs);
    json.number("idle_ns", activity.idleNs);
    json.number("untimed_ns", activity.untimedNs);
    json.number("estimated_busy_ns", activity.busyNs);
    json.number("estimated_count", activity.estimatedCount);
    json.object("idle_by_cause", [&] {
        for (const Cause cause : kCauses)
            json.number(keyOf(cause), activity.idleByCause[cause]);
    });
    json.number("clock_error_ns", device.clockErrorNs);
    writeDeviceLimits(json, device.limits);
}

template <class WriteMore>
void writeTotals(Json& json, const char* key, const std::vector<Total>& totals, WriteMore writeMore)
{
    json.objects(key, totals, [&](const Total& total) {
        json.text("name", total.name);
        json.number("count", total.count);
        json.number("timed_count", total.timedCount);
        json.number("estimated_count", total.estimatedCount);
        json.number("error_count", total.errorCount);
        json.number("total_ns", total.totalNs);
        json.number("estimated_ns", total.estimatedNs());
        json.number("median_ns", total.medianNs);
        json.number("p99_ns", total.p99Ns);
        json.number("max_ns", total.maxNs);
        writeMore(total);
    });
}

void writeKernels(Json& json, const Trace& trace, const Totals& totals)
{
    std::map<Index, std::vector<const Total*>> sizes;
    for (const Total& total : totals.kernelsBySize) {
        if (total.geometry != kNoIndex)
            sizes[total.key].push_back(&total);
    }
    const auto writeFacts = [&](const Total& total) {
        const LaunchFacts facts = factsOf(trace, total.example);
        writeKernelFacts(json, facts.resources, facts.occupancy);
    };
    const auto writeSides = [&](const char* key, const std::vector<int64_t>& sides) {
        sides.empty() ? json.number(key, std::nullopt)
                      : json.array(key, sides, [&](int64_t side) { json.number(nullptr, side); });
    };
    writeTotals(json, "kernels", totals.kernels, [&](const Total& kernel) {
        writeFacts(sizes[kernel.key].empty() ? kernel : *sizes[kernel.key].front());
        json.objects("sizes", sizes[kernel.key], [&](const Total* total) {
            writeSides("global", trace.geometries[total->geometry].size);
            writeSides("group", trace.geometries[total->geometry].groupSize);
            json.number("count", total->count);
            json.number("estimated_ns", total->estimatedNs());
            writeFacts(*total);
        });
    });
}

void writePhase(Json& json, const char* key, const Phase& phase)
{
    json.object(key, [&] {
        json.number("duration_ns", phase.range.lengthNs());
        json.objects("functions", phase.functions, [&](const Total& total) {
            json.text("name", total.name);
            json.number("count", total.count);
            json.number("total_ns", total.totalNs);
        });
    });
}

/// A finding's samples are those of host code that ends at a call.
Index callAfterSample(const Profile& profile, const Item& item)
{
    const int64_t ns = profile.trace.samples.byThread[item.device][item.index].timeNs;
    return profile.threads.callsFrom(item.device, ns).front();
}

void writeOccurrences(Json& json, const Profile& profile, const Finding& finding)
{
    const Trace& trace = profile.trace;
    const std::span<const Occurrence> all = finding.occurrences;
    json.objects("worst", all.first(std::min(all.size(), kListedOccurrences)), [&](const Occurrence& occurrence) {
        const Item& item = occurrence.item;
        if (item.kind == Item::Call)
            json.number("call_id", static_cast<int64_t>(trace.callIds[item.index]));
        else if (item.kind == Item::Samples)
            json.number("call_id", static_cast<int64_t>(trace.callIds[callAfterSample(profile, item)]));
        else
            json.number(
                "command_id",
                static_cast<int64_t>(trace.commandIds[item.kind == Item::Gap ? profile.gap(item).after : item.index]));
        json.number("start_ns", profile.extentOf(item).startNs);
        json.number("cost_ns", occurrence.costNs);
    });
}

void writeVerdict(Json& json, const Trace& trace, const Verdict& verdict, const std::string& text)
{
    // Without the host's calls, idle time cannot be divided between the host and the waits.
    const bool hasOnlyCommands = trace.calls.empty() && !trace.commands.empty();
    const auto known = [&](Resource resource, std::optional<int64_t> ns) {
        const bool needsCalls = resource == Resource::Host || resource == Resource::Waits;
        return needsCalls && hasOnlyCommands ? std::nullopt : ns;
    };
    json.text("bound_by", keyOf(verdict.bound));
    json.text("text", text);
    json.number("host_ns", known(Resource::Host, verdict.ledger.nsOf(Resource::Host)));
    json.number("kernel_ns", verdict.ledger.nsOf(Resource::Kernels));
    json.number("transfer_ns", verdict.ledger.nsOf(Resource::Transfers));
    json.number("wait_ns", known(Resource::Waits, verdict.ledger.nsOf(Resource::Waits)));
    json.number("untimed_ns", verdict.ledger.nsOf(PathCause::Untimed));
    json.object("gain_if_free_ns", [&] {
        for (const Resource resource : kResources)
            json.number(keyOf(resource),
                        verdict.gainsNs ? known(resource, (*verdict.gainsNs)[resource]) : std::nullopt);
    });
}

void writeLedger(Json& json, const Trace& trace, const Ledger& ledger)
{
    json.number("untraced_ns", ledger.untracedNs());
    json.objects("ledger", ledger.rows, [&](const Ledger::Row& row) {
        json.text("cause", keyOf(row.cause));
        json.text("subject", row.nameOfSubject(trace));
        json.text("site", trace.sites[row.site].place);
        json.number("ns", row.ns);
    });
}

void writeHost(Json& json, const Trace& trace, const std::optional<HostSummary>& host)
{
    if (!host)
        return json.number("host", std::nullopt);
    json.object("host", [&] {
        json.number("running_ns", host->times.runningNs);
        json.number("runnable_ns", host->times.runnableNs);
        json.number("sleeping_ns", host->times.sleepingNs);
        json.objects("functions", host->functions, [&](const HostFunction& function) {
            json.text("function", function.name);
            json.text("site", trace.sites[function.site].place);
            json.number("self_ns", function.self.totalNs());
            json.number("total_ns", function.totalNs);
            json.number("device_idle_ns", function.deviceIdleNs);
        });
    });
}

} // namespace

std::string jsonReport(const Profile& profile, const Analysis* excerpt)
{
    const Analysis& shown = profile.shown(excerpt);
    const Totals& totals = shown.totals;
    const Trace& trace = profile.trace;
    Json json;
    json.object(nullptr, [&] {
        json.text("command_line", trace.commandLine);
        json.text("imported_from", trace.importedFrom);
        json.flag("complete", trace.isComplete);
        json.number("exit_status", trace.exitStatus);
        json.flag("estimated", profile.isEstimated());
        json.number("duration_ns", trace.endNs - trace.startNs);
        json.number("untimed_ns", profile.allUntimedIn(shown.range));
        json.number("call_count", std::ssize(trace.calls));
        json.number("command_count", std::ssize(trace.commands));
        if (excerpt) {
            json.object("range", [&] {
                json.number("start_ns", excerpt->range.startNs);
                json.number("end_ns", excerpt->range.endNs);
            });
        }
        json.object("verdict",
                    [&] { writeVerdict(json, profile.trace, shown.verdict, summariseVerdict(profile, shown)); });
        json.objects("parts", profile.parts, [&](const Part& part) {
            json.text("name", keyOf(part.kind));
            json.number("start_ns", part.range.startNs);
            json.number("end_ns", part.range.endNs);
            json.number("rounds", part.rounds > 0 ? std::optional(part.rounds) : std::nullopt);
            json.number("round_ns", part.rounds > 0 ? std::optional(part.roundNs) : std::nullopt);
            json.text("bound_by", keyOf(profile.verdictOf(part).bound));
            writeLedger(json, trace, profile.verdictOf(part).ledger);
            writeRounds(json, profile, part);
        });
        writeService(json, profile);
        json.objects("findings", shown.findings, [&](const Finding& finding) {
            writeFinding(json, finding);
            json.array("sites", finding.sites, [&](Index site) { json.text(nullptr, trace.sites[site].place); });
            json.flag("can_try", !finding.tryKeys.empty());
            writeOccurrences(json, profile, finding);
        });
        profile.trials ? json.object("try", [&] { writeTrials(json, *profile.trials); }) : json.text("try", "");
        auto activity = profile.devices.begin();
        json.objects("devices", trace.devices,
                     [&](const Device& device) { writeDevice(json, trace, device, *activity++); });
        writeKernels(json, trace, totals);
        writeTotals(json, "transfers", totals.transfers,
                    [&](const Total& total) { json.number("bytes", total.bytes); });
        writeTotals(json, "functions", totals.functions,
                    [&](const Total& total) { json.number("blocked_ns", total.blockedNs); });
        writeHost(json, trace, summariseHost(profile, shown.range));
        writePhase(json, "start_up", startUpOf(profile));
        writePhase(json, "tail", tailOf(profile));
        json.objects("ranks", timeRanks(trace), [&](const RankTime& rank) {
            json.number("rank", rank.rank);
            json.text("host", trace.hosts[rank.host].name);
            json.number("duration_ns", rank.runNs);
            json.number("device_ns", rank.deviceNs);
        });
        json.number("tracer_ns", profile.overhead.tracerNs + profile.overhead.callsNs);
        json.number("profiling_ns", profile.overhead.driverNs);
        json.number("tracing_delay_ns", profile.overhead.delayNs);
        json.number("loop_tracing_delay_ns", profile.overhead.loopDelayNs);
        json.texts("warnings", profile.warnings());
    });
    return json.result();
}

} // namespace gapline
