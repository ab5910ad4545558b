#pragma once

#include "collector/record/ingest/device_clock.h"
#include "collector/record/ingest/object_rows.h"
#include "collector/record/ingest/object_table.h"
#include "model/base/command_types.h"

#include <deque>

namespace gapline {

/// One process's commands, from their enqueue until their stamps arrive and their rows are written.
class CommandLog {
public:
    struct Enqueue {
        CallId call{};
        int64_t startNs = 0;
        int64_t endNs = 0;
        wire::CommandRecord record{};
        std::optional<wire::GeometryRecord> geometry;
        std::optional<wire::KernelLimitsRecord> limits;
    };

    CommandLog(SharedTables& shared, ObjectTable& objects, const ObjectRows& rows)
        : m_shared(shared), m_objects(objects), m_rows(rows)
    {
    }

    void add(const Enqueue& enqueue);
    void stamp(const wire::StampsRecord& stamps);

    /// Before a commit: writes the clocks, and as unfinished for now each command that was enqueued before `staleNs`.
    void flush(int64_t staleNs);

    /// The commands whose stamps have not arrived.
    int64_t waitingCount() const { return std::ssize(m_waiting); }

    /// No more stamps will come, so what is left is unfinished.
    void close() { flush(INT64_MAX); }

private:
    struct Waiting {
        CommandRow row;
        HostView host;
        ObjectRows::Queue queue;
        CommandType type{};
    };

    /// An in-order queue's latest command, to tell stamps that are really a whole batch's.
    struct Latest {
        CommandRow row;
        bool isShared = false;
    };

    void describeMemory(const wire::CommandRecord& record, CommandRow& row);
    void writeLimits(ObjectId id, ObjectTable::Kernel& kernel, const ObjectRows::Queue& queue);

    bool sharesStamps(const CommandRow& row);
    void takeOutSuspension(Stamps& raw, const HostView& host, DeviceId device);

    SharedTables& m_shared;
    ObjectTable& m_objects;
    const ObjectRows& m_rows;
    std::unordered_map<wire::ObjectId, Waiting> m_waiting;
    std::deque<wire::ObjectId> m_unwritten;
    std::map<DeviceId, DeviceClock> m_clocks;
    std::unordered_map<QueueId, Latest> m_latest;
    std::unordered_multimap<uint64_t, int64_t> m_mappedBytes; ///< By host pointer.
    std::map<DeviceId, int64_t> m_suspendedNs;                ///< For devices whose START and END count that time.
    bool m_hasSeenQueued = false;
};

} // namespace gapline
