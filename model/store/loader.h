#pragma once

// The state that the parts of trace_loader share.

#include "model/format/clock_map.h"
#include "model/store/details.h"
#include "model/store/lane_summary.h"
#include "model/store/trace_file.h"
#include "model/trace/trace.h"

#include <unordered_map>

namespace gapline {

class Loader {
public:
    Loader(std::shared_ptr<const TraceSource> source, const Job& job);

    // load_outline.cpp
    void readOutline();
    std::vector<LaneSummary> readSummaries();

    // load_stacks.cpp
    void readSites();
    void readSamples(bool keeps);

    // load_objects.cpp
    void readObjects();
    void readLaunchTables();
    void linkObjects();
    void readLookUps();

    // load_range.cpp
    /// Has `readEvents` leave out what lies outside the range.
    void limitTo(const TimeRange& range);

    // trace_loader.cpp
    /// Without `keepsEvents` it makes the same checks, in memory that does not grow with the calls and commands.
    void readEvents(bool keepsEvents);

    Trace trace;

private:
    template <class Row, class Read>
    void read(std::string_view order, Read take)
    {
        forEachRow<Row>(m_database, order, take);
    }

    [[noreturn]] static void damaged(const char* what) { throw DamagedRow("{}", what); }

    template <class Id>
    static Index required(const IdIndex<Id>& index, Id id, const char* what)
    {
        const Index found = index.find(id);
        if (found == kNoIndex)
            damaged(what);
        return found;
    }

    Index nameOf(NameId id) const { return m_names.find(id) + 1; }
    std::string meta(const char* key) const;
    static int64_t inRange(int64_t ns);
    /// Checks a time, and widens the trace to hold it.
    int64_t time(int64_t ns);
    /// kNoTime for something that never ended.
    int64_t endOf(int64_t startNs, Maybe durationNs);
    Index objectOf(ObjectId id);
    Index addObject(ObjectId id, const Object& object, CallId createdBy);

    Frame frameOf(const FrameRow& row) const;
    IdIndex<StackId> readSampledStacks();
    void readHosts();
    void readDevices();
    void readCalls(bool keeps);
    Stamps hostTimes(const CommandRow& row);
    void readCommands(bool keeps);
    void linkCommands();
    void inferWaits();
    void inferQueueOrder();
    void widenReplays();
    template <class Row>
    void readSpans(std::vector<Span>& spans);
    void closeOpenItems();
    void warnOfSilentEdges();

    /// For each table that grows with the run, a WHERE clause for the rows to load, or nothing.
    struct Filters {
        std::string calls;
        std::string commands;
        std::string objects;
        std::string spans;
        std::string samples;
        TimeRange range; ///< For commands that have no call.
    };

    Filters m_filters;
    Job m_job;
    Database m_database;
    IdIndex<NameId> m_names;
    IdIndex<HostId> m_hosts;
    IdIndex<ProcessId> m_processes;
    IdIndex<ThreadId> m_threads;
    IdIndex<QueueId> m_queues;
    IdIndex<StackId> m_stacks;
    IdIndex<GeometryId> m_geometries;
    IdIndex<ArgumentsId> m_arguments;
    std::vector<Index> m_siteOfStack;
    std::vector<Index> m_sameGeometry;
    std::unordered_map<ObjectId, Index> m_objects;
    std::pair<ObjectId, Index> m_lastObject{ObjectId::None, kNoIndex};
    std::vector<CallId> m_objectCalls;
    std::vector<CallId> m_commandCalls;
    std::unordered_map<ClockId, ClockMap> m_clocks;
    std::vector<int64_t> m_processEndNs;
    int64_t m_firstNs = kTimeLimitNs;
    int64_t m_lastNs = -kTimeLimitNs;
};

} // namespace gapline
