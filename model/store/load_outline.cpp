// Loads the small tables of a trace: its header, names, processes, devices and call sites.

#include "model/base/drivers.h"
#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/store/details.h"
#include "model/store/loader.h"
#include "model/store/notes.h"

#include <cmath>
#include <map>

namespace gapline {
namespace {

constexpr size_t kMaxThreads = size_t{1} << 24;
constexpr int64_t kMaxCostNs = 1'000'000'000;

/// 120 for "OpenCL 1.2 CUDA".
int versionIn(std::string_view text)
{
    const std::string_view number = before(after(text, "OpenCL "), " ");
    return 100 * parseInteger<uint8_t>(before(number, ".")).value_or(0) +
           10 * parseInteger<uint8_t>(after(number, ".")).value_or(0);
}

} // namespace

std::string Loader::meta(const char* key) const
{
    return printable(m_database.firstValue(fmt::format("SELECT value FROM meta WHERE key = '{}'", key)));
}

void Loader::readOutline()
{
    trace.commandLine = meta("command_line");
    trace.folder = meta("folder");
    trace.importedFrom = meta("imported_from");
    trace.isComplete = meta("state") == "complete";
    trace.isAutoTimed = meta("auto_timing") == "1";
    trace.exitStatus = parseInteger<int>(meta("exit_status"));
    const TimeRange life{parseInteger<int64_t>(meta("launch_ns")).value_or(-1),
                         parseInteger<int64_t>(meta("exit_ns")).value_or(-1)};
    if (life.startNs >= 0 && !life.isEmpty() && life.endNs < kTimeLimitNs)
        trace.launchToExit = life;
    if (const std::optional<uint8_t> percent = parseInteger<uint8_t>(meta("other_load_percent")))
        trace.otherLoadShare = std::min(*percent / 100.0, 1.0);
    trace.clockReadNs = parseInteger<uint16_t>(meta("clock_read_ns")).value_or(0);
    trace.quickClockReadNs = parseInteger<uint16_t>(meta("quick_clock_read_ns")).value_or(trace.clockReadNs);
    const std::string lacks = meta("lacks");
    trace.hasAllCalls = !contains(lacks, "calls");
    trace.hasObjects = !contains(lacks, "objects");
    trace.hasWaitLists = !contains(lacks, "wait_lists");
    trace.argumentCostNs = parseInteger<uint16_t>(meta("argument_cost_ns")).value_or(0);
    trace.enqueueCostNs = parseInteger<uint16_t>(meta("enqueue_cost_ns")).value_or(0);
    trace.callCostNs = parseInteger<uint16_t>(meta("call_cost_ns")).value_or(0);
    // The analysis knows which of the untimed commands it could estimate.
    read<WarningRow>("WHERE code != 'untimed'",
                     [&](const WarningRow& row) { trace.warnings.push_back(printable(row.text)); });
    read<NameRow>("ORDER BY id", [&](const NameRow& row) {
        m_names.add(row.id);
        trace.names.push_back(printable(row.text));
    });
    read<PauseRow>("ORDER BY start_ns", [&](const PauseRow& row) {
        const TimeRange pause{inRange(row.startNs), inRange(row.endNs.value_or(kTimeLimitNs - 1))};
        if (!trace.pauses.empty() && pause.startNs <= trace.pauses.back().endNs)
            trace.pauses.back().endNs = std::max(trace.pauses.back().endNs, pause.endNs);
        else if (!pause.isEmpty())
            trace.pauses.push_back(pause);
    });
    trace.notes = readNotes(m_database);
    readHosts();
    readDevices();
}

void Loader::readHosts()
{
    read<HostRow>("ORDER BY id", [&](const HostRow& row) {
        m_hosts.add(row.id);
        trace.hosts.push_back({printable(row.name), row.clockErrorNs});
    });
    read<ProcessRow>("ORDER BY id", [&](const ProcessRow& row) {
        m_processes.add(row.id);
        trace.processes.push_back({printable(row.name), row.pid, row.rank, m_hosts.find(row.host) + 1});
        m_processEndNs.push_back(row.endNs ? inRange(*row.endNs) : kNoTime);
    });
    read<ThreadRow>("ORDER BY id", [&](const ThreadRow& row) {
        m_threads.add(row.id);
        trace.threads.push_back(
            {required(m_processes, row.process, "a thread has no process"), printable(row.name), row.tid});
    });
    if (trace.threads.size() > kMaxThreads)
        damaged("it has millions of threads");
}

void Loader::readDevices()
{
    IdIndex<DeviceId> devices;
    read<DeviceRow>("ORDER BY id", [&](const DeviceRow& row) {
        devices.add(row.id);
        trace.devices.push_back(
            {.id = row.id,
             .name = printable(!row.name.empty() ? row.name : "unknown " + (row.type.empty() ? "device" : row.type)),
             .platform = printable(row.platform),
             .host = m_hosts.find(row.host) + 1,
             .isCpu = row.type == "CPU" || row.name == "CPU Device",
             .countsExecutionUnits = driverNamed(row.platform, row.type == "GPU").unitsOfGroup > 1,
             .version = versionIn(row.platformVersion),
             .computeUnits = std::clamp<int64_t>(row.computeUnits.value_or(0), 0, INT32_MAX)});
        if (!row.subDevice.empty()) {
            trace.devices.back().name += ", sub-device " + printable(row.subDevice);
            // All but its own position and size, which its identity has last.
            trace.devices.back().partition =
                fmt::format("{} {}", row.identity.substr(0, row.identity.rfind('/')), after(row.subDevice, " "));
        }
    });
    const auto deviceOf = [&](DeviceId id) -> Device& {
        return trace.devices[required(devices, id, "a clock or a cost has no device")];
    };
    read<QueueRow>("ORDER BY id", [&](const QueueRow& row) {
        m_queues.add(row.id);
        trace.queues.push_back({required(m_processes, row.process, "a queue has no process"),
                                required(devices, row.device, "a queue has no device"), row.number,
                                row.outOfOrder.value_or(false), row.outOfOrder.has_value()});
    });
    read<ClockRow>("WHERE error_ns IS NOT NULL", [&](const ClockRow& row) {
        Maybe& errorNs = deviceOf(row.device).clockErrorNs;
        errorNs = std::max(errorNs.value_or(0), inRange(row.errorNs.value_or(0)));
    });
    read<ProfilingCostRow>("", [&](const ProfilingCostRow& row) {
        const auto bounded = [](int64_t ns) { return std::clamp(ns, -kMaxCostNs, kMaxCostNs); };
        deviceOf(row.device).profilingCosts[row.isTransfer] = ProfilingCost{
            bounded(row.enqueueNs), bounded(row.roundTripNs), bounded(row.streamNs), bounded(row.bareGapNs)};
        // A timed command pays for its queue too, so anything above its cost is the probe's noise.
        const auto partOf = [&](int64_t timedNs, int64_t ns) { return bounded(std::min(ns, timedNs)); };
        if (const auto& [enqueueNs, roundTripNs, streamNs] = row.ofQueueNs; enqueueNs && roundTripNs && streamNs)
            deviceOf(row.device).profiledQueueCosts[row.isTransfer] =
                ProfilingCost{partOf(row.enqueueNs, *enqueueNs), partOf(row.roundTripNs, *roundTripNs),
                              partOf(row.streamNs, *streamNs), bounded(row.bareGapNs)};
    });
    read<DeviceLimitsRow>("WHERE min(memory_rate, float_rate, launch_ns, pinned_write_rate, pinned_read_rate, "
                          "pageable_write_rate, pageable_read_rate) > 0",
                          [&](const DeviceLimitsRow& row) {
                              deviceOf(row.device).limits =
                                  DeviceLimits{row.memoryRate, row.floatRate, std::min(row.launchNs, kMaxCostNs),
                                               row.pinnedRates, row.pageableRates};
                          });
    read<ClockSegmentRow>("ORDER BY 1, 2", [&](const ClockSegmentRow& row) {
        if (!(std::abs(row.slope) < 1) || row.rawFrom < 0)
            damaged("a clock makes no sense");
        m_clocks[row.clock].segments.push_back({inRange(row.rawFrom), inRange(row.offsetNs), row.slope});
    });
}

std::vector<LaneSummary> Loader::readSummaries()
{
    std::vector<LaneSummary> summaries;
    read<LaneSummaryRow>("ORDER BY rowid", [&](const LaneSummaryRow& row) {
        const bool isQueue = row.queue != QueueId::None;
        const Index owner = isQueue ? required(m_queues, row.queue, "a summary has no lane")
                                    : required(m_threads, row.thread, "a summary has no lane");
        if (summaries.empty() || summaries.back().isQueue != isQueue || summaries.back().owner != owner)
            summaries.push_back({isQueue, owner});
        const auto clock = m_clocks.find(row.clock);
        const int64_t raw = inRange(row.start);
        const int64_t startNs = time(clock != m_clocks.end() ? clock->second.toHostNs(raw) : raw);
        summaries.back().slices.push_back({startNs, endOf(startNs, row.busyNs)});
    });
    return summaries;
}

} // namespace gapline
