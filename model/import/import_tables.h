#pragma once

#include "model/store/trace_writer.h"
#include "model/trace/trace.h"

#include <deque>

namespace gapline {

/// What every importer needs: the small tables, made on demand, and the count of what had to be left out.
/// Indices count from 0, and the rows stay open to change until `write`.
class ImportTables {
public:
    ImportTables(TraceWriter& traceWriter, std::string sourceName)
        : writer(traceWriter), m_sourceName(std::move(sourceName))
    {
    }

    Index process(std::optional<int64_t> pid);
    Index thread(Index process, std::optional<int64_t> tid);
    /// With neither an identity nor a name it is the unknown device.
    DeviceId device(std::string_view identity, std::string_view name, std::string_view type = {});
    /// `key` is whatever tells the source's queues apart. With an empty one it is the process's unknown queue.
    Index queue(Index process, std::string_view key);

    /// Sizes that are missing or absurd give no geometry.
    GeometryId geometry(const std::vector<int64_t>& size, const std::vector<int64_t>& groupSize);

    /// Fills in a command's stamps, which are host times, without those that contradict the rest.
    void setStamps(CommandRow& row, Stamps ns);

    /// Throws Error past the limit on different functions.
    void checkFunctionCount(size_t count) const;

    void warn(const std::string& code, const std::string& text, int64_t count = 1);

    /// Whether no record of the source is known to be lost.
    bool isWhole() const { return damagedCount == 0 && !isCutOff; }

    /// Gives a queue that has no device the unknown one.
    void write();

    TraceWriter& writer;
    HostRow host{HostId{1}};
    std::deque<ProcessRow> processes;
    std::deque<ThreadRow> threads;
    std::deque<DeviceRow> devices;
    std::deque<QueueRow> queues;

    int64_t damagedCount = 0;
    bool isCutOff = false;
    int64_t callCount = 0;
    int64_t commandCount = 0;

private:
    std::string m_sourceName;
    std::map<std::optional<int64_t>, Index> m_processes;
    std::map<std::pair<Index, std::optional<int64_t>>, Index> m_threads;
    StringMap<DeviceId> m_devices;
    std::vector<StringMap<Index>> m_queues;
    std::map<std::pair<std::vector<int64_t>, std::vector<int64_t>>, GeometryId> m_geometries;
    int64_t m_badStampsCount = 0;
};

/// A spoiled digit can put a time years from the rest, where it would squeeze the whole run into a pixel.
class PlausibleTimes {
public:
    /// Takes them to lie around the median of these.
    explicit PlausibleTimes(std::vector<int64_t> samplesNs);

    bool hold(int64_t ns) const { return ns > m_middleNs - kReachNs && ns < m_middleNs + kReachNs; }

private:
    static constexpr int64_t kReachNs = int64_t{1} << 51; // 26 days.
    int64_t m_middleNs = 0;
};

} // namespace gapline
