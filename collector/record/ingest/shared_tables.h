#pragma once

#include "collector/record/ingest/warnings.h"
#include "collector/record/symbols/stack_table.h"
#include "collector/wire/functions.h"
#include "collector/wire/records.h"

#include <utility>

namespace gapline {

/// The timed commands of one device.
struct TimedCommands {
    int64_t count = 0;
    int64_t denseCount = 0; ///< Those that were enqueued just after another,
    int64_t denseNs = 0;    ///< and the time from one to the next.
    int64_t lastNs = 0;

    void add(int64_t enqueuedNs)
    {
        constexpr int64_t kDenseNs = 100'000;
        const int64_t sinceNs = std::abs(enqueuedNs - std::exchange(lastNs, enqueuedNs));
        ++count;
        denseCount += sinceNs < kDenseNs ? 1 : 0;
        denseNs += sinceNs < kDenseNs ? sinceNs : 0;
    }
};

/// What all the processes in one file share: the file, its ids, and the rows that are stored once.
class SharedTables {
public:
    static constexpr HostId kHost{1};

    SharedTables(TraceWriter& traceWriter, FrameTable& frames) : writer(traceWriter), stacks(traceWriter, frames) {}

    NameId functionName(wire::Function function);
    NameId commandType(uint32_t type);

    /// Two processes on one card get the same id.
    DeviceId device(DeviceRow row);
    /// Two processes that partition one device alike get the same ids for its parts.
    DeviceId subDevice(const DeviceRow& whole, const std::string& position, std::optional<int64_t> computeUnits);
    GeometryId geometry(const wire::GeometryRecord& record);
    /// The memory of each argument by position, or None.
    ArgumentsId arguments(const std::vector<ObjectId>& memory);

    TraceWriter& writer;
    StackTable stacks;
    Warnings warnings;
    IdCounter<CallId> callIds;
    IdCounter<ClockId> clockIds;
    IdCounter<CommandId> commandIds;
    IdCounter<PhaseId> phaseIds;
    IdCounter<QueueId> queueIds;
    IdCounter<ThreadId> threadIds;
    int64_t callCount = 0;
    int64_t commandCount = 0;
    bool foundNoPlatform = false;
    bool foundPlatform = false;
    bool lostRecords = false;
    bool wasPaused = false;
    bool isPaused = false;
    /// As a probe would find them: a sub-device has its own id and position, and the rest of its physical device.
    std::vector<DeviceRow> devices;
    std::map<DeviceId, wire::CoreMask> cores; ///< Of the first process that used each.
    std::map<DeviceId, TimedCommands> timed;
    int64_t untimedCount = 0;

private:
    std::array<NameId, wire::kFunctionCount> m_functionNames{};
    std::unordered_map<uint32_t, NameId> m_commandTypes;
    std::map<std::string, DeviceId> m_devices;
    IdCounter<GeometryId> m_geometryIds;
    std::map<std::array<uint64_t, 10>, GeometryId> m_geometries;
    IdCounter<ArgumentsId> m_argumentsIds;
    std::map<std::vector<ObjectId>, ArgumentsId> m_arguments;
};

/// An object's id in the trace: its number within its process, with the process in the high bits.
inline ObjectId objectIdOf(ProcessId process, wire::ObjectId local)
{
    const uint64_t number = static_cast<uint64_t>(local) & ((uint64_t{1} << kObjectIdBits) - 1);
    return ObjectId{number == 0 ? 0
                                : static_cast<int64_t>((static_cast<uint64_t>(process) - 1) << kObjectIdBits | number)};
}

/// NULL for zero, and otherwise the same 64 bits.
inline std::optional<int64_t> unlessZero(uint64_t value)
{
    return value != 0 ? std::optional(static_cast<int64_t>(value)) : std::nullopt;
}

} // namespace gapline
