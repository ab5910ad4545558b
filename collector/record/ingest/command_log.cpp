#include "collector/record/ingest/command_log.h"

#include "collector/launch/host_clock.h"
#include "model/format/stamp_check.h"

namespace gapline {
namespace {

using Flag = wire::CommandRecord::Flag;

bool isMarker(CommandType type)
{
    return traitsOf(type).kind == CommandKind::Marker;
}

bool arePlaceholders(const Stamps& raw)
{
    return raw[End] > 0 &&
           std::all_of(raw.begin(), raw.end(), [](int64_t ns) { return ns >= 0 && ns < wire::kLeastRealStamp; });
}

} // namespace

void CommandLog::describeMemory(const wire::CommandRecord& record, CommandRow& row)
{
    row.bytes = unlessZero(record.bytes);
    row.hostPointer = unlessZero(record.hostPointer);
    row.mapFlags = unlessZero(record.mapFlags);
    row.coldPercent = unlessZero(record.coldPercent);
    row.patternBytes = unlessZero(record.patternBytes);
    if (row.patternBytes)
        row.isPatternChecked = (record.flags & Flag::AllRead) != 0;
    if (record.flags & Flag::DataChanged)
        row.hasNewData = true;
    const auto locate = [&](wire::ObjectId local, uint64_t offset, ObjectId& id, std::optional<int64_t>& offsetOut) {
        if (!(record.flags & Flag::ByPointer)) {
            id = m_objects.idOf(local);
            if (id != ObjectId::None && row.bytes && row.geometry == GeometryId::None)
                offsetOut = static_cast<int64_t>(offset);
        } else if (const auto allocation = m_objects.allocationAt(offset); allocation.first != ObjectId::None) {
            std::tie(id, offsetOut) = allocation;
        } else if (!row.hostPointer) {
            row.hostPointer = unlessZero(offset);
        }
    };
    locate(record.source, record.sourceOffset, row.source, row.sourceOffset);
    locate(record.target, record.targetOffset, row.target, row.targetOffset);

    const CommandType type = commandTypeOfCode(record.type);
    if (has(type, effect::Maps)) {
        m_mappedBytes.emplace(record.hostPointer, record.bytes);
    } else if (has(type, effect::Unmaps)) {
        if (const auto mapped = m_mappedBytes.extract(record.hostPointer))
            row.bytes = mapped.mapped();
    }
}

void CommandLog::writeLimits(ObjectId id, ObjectTable::Kernel& kernel, const ObjectRows::Queue& queue)
{
    const auto limits = kernel.limits.find(queue.deviceInProcess);
    if (limits == kernel.limits.end() || std::exchange(limits->second.isInFile, true))
        return;
    const auto device = std::ranges::find(m_shared.devices, queue.device, &DeviceRow::id);
    if (device != m_shared.devices.end())
        m_shared.writer.add(kernelLimitsRowOf(id, *device, limits->second.record, kernel.inBinaries));
}

void CommandLog::add(const Enqueue& enqueue)
{
    const wire::CommandRecord& record = enqueue.record;
    const ObjectRows::Queue* queue = m_rows.queue(record.queue);
    if (!queue)
        return;
    ++m_shared.commandCount;
    CommandRow row{.id = m_shared.commandIds.next(), .call = enqueue.call, .queue = queue->id};
    row.name = row.type = m_shared.commandType(record.type);
    row.blocking = (record.flags & Flag::Blocking) != 0;
    row.scalarsHash = unlessZero(record.scalarsHash);
    if (record.flags & Flag::EventReturned)
        row.event = m_objects.idOf(record.id);
    if (enqueue.geometry)
        row.geometry = m_shared.geometry(*enqueue.geometry);
    describeMemory(record, row);
    if (ObjectTable::Kernel* kernel = m_objects.kernel(record.source)) {
        row.name = m_shared.writer.name(kernel->name);
        row.arguments = m_shared.arguments(kernel->memory());
        row.reachesUnnamed = m_objects.reachesUnnamed(*kernel);
        row.mayPrint = kernel->mayPrint;
        if (enqueue.limits)
            kernel->limits[queue->deviceInProcess] = {*enqueue.limits};
        writeLimits(row.source, *kernel, *queue);
    }

    row.state = record.flags & Flag::Timed ? CommandState::Unfinished : CommandState::Untimed;
    if (row.state == CommandState::Untimed) {
        row.isProfiled = (record.flags & Flag::Profiled) != 0;
        m_shared.untimedCount += isMarker(commandTypeOfCode(record.type)) ? 0 : 1;
        m_shared.writer.add(row);
        return;
    }
    m_shared.timed[queue->device].add(enqueue.startNs);
    m_waiting[record.id] = {row, {enqueue.startNs, enqueue.endNs}, *queue, commandTypeOfCode(record.type)};
    m_unwritten.push_back(record.id);
}

bool CommandLog::sharesStamps(const CommandRow& row)
{
    Latest& latest = m_latest[row.queue];
    const bool hasRun = row.raw[Start] > 0 && row.raw[Start] < row.raw[End];
    if (!hasRun || latest.row.raw[Start] != row.raw[Start] || latest.row.raw[End] != row.raw[End]) {
        latest = {row};
        return false;
    }
    if (!std::exchange(latest.isShared, true)) {
        latest.row.valid = 0;
        m_shared.writer.add(latest.row);
        m_shared.warnings.count(Warnings::SharedStamps);
    }
    m_shared.warnings.count(Warnings::SharedStamps);
    return true;
}

/// ROCm takes QUEUED and SUBMIT from CLOCK_MONOTONIC, and START and END of what the GPU runs from CLOCK_BOOTTIME. After
/// a suspend the two are apart by its length.
void CommandLog::takeOutSuspension(Stamps& raw, const HostView& host, DeviceId device)
{
    constexpr int64_t kSlackNs = 10'000'000;
    if (raw[Queued] < host.enqueueStartNs || raw[Queued] > host.doneByNs || raw[Start] < raw[Queued] ||
        raw[End] < raw[Start])
        return;
    const auto fitsLess = [&](int64_t ns) {
        return ns > kSlackNs && raw[Start] - ns >= raw[Queued] - kSlackNs && raw[End] - ns <= host.doneByNs + kSlackNs;
    };
    int64_t& knownNs = m_suspendedNs[device];
    if (!fitsLess(knownNs)) {
        const int64_t ns = raw[End] > host.doneByNs + kSlackNs ? suspendedNs() : 0;
        if (!fitsLess(ns))
            return;
        knownNs = ns;
    }
    raw[Start] -= knownNs;
    raw[End] -= knownNs;
}

void CommandLog::stamp(const wire::StampsRecord& stamps)
{
    auto entry = m_waiting.extract(stamps.command);
    if (!entry)
        return;
    auto& [row, host, queue, type] = entry.mapped();
    if (stamps.status != 0) {
        row.state = CommandState::Failed;
        row.error = stamps.status;
        m_shared.warnings.count(Warnings::Failed);
        m_shared.writer.add(row);
        return;
    }

    Stamps raw{};
    for (size_t i = 0; i < raw.size(); ++i)
        raw[i] = stamps.readMask & bitOf(i) ? static_cast<int64_t>(stamps.raw[i]) : 0;
    host.doneByNs = std::max(stamps.doneByNs, host.enqueueStartNs);
    takeOutSuspension(raw, host, queue.device);
    for (size_t i = 0; i < raw.size(); ++i) {
        if (stamps.readMask & bitOf(i))
            row.raw[i] = raw[i];
    }
    // It cannot be later than the command was known to be over.
    if (const uint64_t laterNs = stamps.complete - stamps.raw[End];
        stamps.complete > stamps.raw[End] && laterNs <= static_cast<uint64_t>(host.doneByNs - host.enqueueStartNs))
        row.complete = raw[End] + static_cast<int64_t>(laterNs);
    row.state = CommandState::Finished;
    if (arePlaceholders(raw) && !isMarker(type)) {
        m_shared.warnings.count(Warnings::NoStamps);
        m_shared.writer.add(row);
        return;
    }
    host.writeReturnedNs = std::clamp<int64_t>(stamps.writeReturnedNs, 0, host.doneByNs);
    row.valid = arePlaceholders(raw) ? 0 : trustedStamps(raw, host.doneByNs - host.enqueueStartNs);
    m_hasSeenQueued |= raw[Queued] > 0;
    // NVIDIA's driver gives a command with nothing to do no QUEUED or SUBMIT, and an earlier one's START and END.
    if (has(type, effect::Maps | effect::Unmaps | effect::Migrates) && m_hasSeenQueued && raw[Queued] == 0 &&
        raw[Submit] == 0 && raw[End] > 0) {
        row.state = CommandState::Empty;
        row.valid = 0;
    } else if (!isMarker(type) && !queue.outOfOrder && sharesStamps(row)) {
        row.valid = 0;
    } else {
        m_clocks.try_emplace(queue.device, queue.device, m_shared.clockIds)
            .first->second.place(row, host, isMarker(type));
        // Good drivers too leave out some stamps of markers and barriers.
        if (row.valid != kAllStamps && !isMarker(type))
            m_shared.warnings.count(Warnings::BadStamps);
    }
    m_shared.writer.add(row);
}

void CommandLog::flush(int64_t staleNs)
{
    for (; !m_unwritten.empty(); m_unwritten.pop_front()) {
        const auto waiting = m_waiting.find(m_unwritten.front());
        if (waiting == m_waiting.end())
            continue;
        if (waiting->second.host.enqueueEndNs >= staleNs)
            break;
        m_shared.writer.add(waiting->second.row);
    }
    for (auto& [device, clock] : m_clocks)
        clock.write(m_shared.writer, m_shared.warnings, staleNs == INT64_MAX);
}

} // namespace gapline
