#pragma once

#include "collector/record/ingest/shared_tables.h"

#include <memory>

namespace gapline {

/// Writes the rows of one process's objects, queues and devices. It remembers the live ones, so that each file of a run
/// can describe those that were made before it. An object that is made and freed in a pause leaves nothing behind.
class ObjectRows {
public:
    struct Queue {
        QueueId id{};
        DeviceId device{};
        bool outOfOrder = false;
        wire::ObjectId deviceInProcess{}; ///< Unlike the other ids, it is the same in each file.
    };

    explicit ObjectRows(ProcessId process) : m_process(process) {}

    /// Rows go to this file from now on, or with null to none.
    void setFile(SharedTables* file);

    // A call that was not recorded is None. What such a call makes waits for `writeWaiting`.

    void addDevice(const wire::DeviceRecord& record, std::string_view texts);
    void add(const wire::ObjectRecord& record, wire::ObjectKind kind, std::string name, std::string source,
             CallId call);
    void addBuild(wire::ObjectId program, std::string options, std::string log, CallId call);
    void addRecordedLaunch(wire::ObjectId buffer, wire::ObjectId kernel);
    void free(wire::ObjectId local, CallId call);

    /// Events have no rows of their own, but the file must learn when those of its commands are freed.
    void noteInFile(wire::ObjectId local) { m_latestInFile = std::max(m_latestInFile, local); }

    /// Writes the live objects that the file lacks.
    void writeWaiting();

    /// Null if the file does not have it.
    const Queue* queue(wire::ObjectId local) const;

private:
    struct Device {
        wire::DeviceRecord record{};
        std::string texts;
    };

    struct Build {
        std::string options;
        std::string log;
    };

    struct Made {
        wire::ObjectRecord record{};
        wire::ObjectKind kind{};
        std::string name;
        std::string source;
        /// A kernel needs its program's row, even if the program was released long ago.
        std::shared_ptr<Made> parent;
        std::vector<std::shared_ptr<Made>> recordedKernels;
        std::optional<Build> build;
        int64_t queueNumber = 0;
        int64_t fileNumber = -1; ///< Of the last file that got its row.
        bool isFreed = false;
    };

    ObjectId idOf(wire::ObjectId local) const { return objectIdOf(m_process, local); }
    std::shared_ptr<Made> live(wire::ObjectId local) const;
    bool isInFile(const Made& made) const { return made.fileNumber == m_fileNumber; }
    void write(Made& made, CallId call);
    void writeQueue(const Made& made);
    void writeBuild(wire::ObjectId program, const Build& build, CallId call);
    void writeRecordedLaunch(const Made& buffer, Made& kernel);
    DeviceId writeDevice(wire::ObjectId local);

    ProcessId m_process;
    std::unordered_map<wire::ObjectId, Device> m_devices;
    std::unordered_map<wire::ObjectId, std::shared_ptr<Made>> m_live;
    int64_t m_queueCount = 0;

    SharedTables* m_file = nullptr;
    int64_t m_fileNumber = 0;
    std::set<wire::ObjectId> m_waiting;
    std::unordered_map<wire::ObjectId, Queue> m_queues;
    wire::ObjectId m_latestInFile{};
};

} // namespace gapline
