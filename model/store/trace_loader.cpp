#include "model/store/trace_loader.h"

#include "model/base/text.h"
#include "model/clock/clock_map.h"
#include "model/clock/stamp_check.h"
#include "model/store/trace_file.h"

#include <cmath>
#include <unordered_map>

namespace gapline {
namespace {

constexpr int kStepsBetweenStopChecks = 50'000;
/// About two years. With no trace longer than this, sums of its times have room to spare.
constexpr int64_t kMaxTraceNs = int64_t{1} << 56;
constexpr int64_t kMaxBytes = int64_t{1} << 44;

/// Finds a row's index by its id: at once where ids run from 1, and by search otherwise.
class IdIndex {
public:
    void add(int64_t id) { m_ids.push_back(id); }

    Index find(int64_t id) const
    {
        if (id > 0 && id <= std::ssize(m_ids) && m_ids[static_cast<size_t>(id - 1)] == id)
            return static_cast<Index>(id - 1);
        const auto found = std::lower_bound(m_ids.begin(), m_ids.end(), id);
        return found != m_ids.end() && *found == id ? static_cast<Index>(found - m_ids.begin()) : kNoIndex;
    }

private:
    std::vector<int64_t> m_ids;
};

class Loader {
public:
    Loader(const std::string& path, std::stop_token stop) : m_stop(std::move(stop)), m_database(openTrace(path))
    {
        m_trace.path = path;
        sqlite3_progress_handler(
            m_database.handle(), kStepsBetweenStopChecks,
            [](void* token) -> int { return static_cast<std::stop_token*>(token)->stop_requested(); }, &m_stop);
    }

    Trace run()
    {
        readHeader();
        readNames();
        readHosts();
        readDevices();
        readCalls();
        readCommands();
        readSpans("phases", m_trace.phases);
        readSpans("tracer_spans", m_trace.tracerSpans);
        closeOpenItems();
        return std::move(m_trace);
    }

private:
    template <class Read>
    void forEachRow(const std::string& sql, Read read)
    {
        for (Statement row = m_database.prepare(sql); row.step();)
            read(row);
    }

    [[noreturn]] void damaged(const char* what) const { throw Error("{} is damaged: {}", m_trace.path, what); }

    Index required(const IdIndex& index, int64_t id, const char* what) const
    {
        const Index found = index.find(id);
        if (found == kNoIndex)
            damaged(what);
        return found;
    }

    Index nameAt(const Statement& row, int column) const { return m_names.find(row.integer(column)) + 1; }

    int64_t inRange(int64_t ns) const
    {
        if (ns <= -kTimeLimitNs || ns >= kTimeLimitNs)
            damaged("a time is out of range");
        return ns;
    }

    /// Checks a time, and widens the trace to hold it.
    int64_t time(int64_t ns)
    {
        m_firstNs = std::min(m_firstNs, inRange(ns));
        m_lastNs = std::max(m_lastNs, ns);
        if (m_lastNs - m_firstNs > kMaxTraceNs)
            damaged("its times are years apart");
        return ns;
    }

    /// kNoTime for something that never ended.
    int64_t endAt(const Statement& row, int durationColumn, int64_t startNs)
    {
        const int64_t durationNs = inRange(row.integer(durationColumn));
        if (durationNs < 0)
            damaged("a duration is negative");
        return durationNs == 0 && row.isNull(durationColumn) ? kNoTime : time(startNs + durationNs);
    }

    void readHeader()
    {
        m_trace.commandLine = printable(m_database.firstValue("SELECT value FROM meta WHERE key = 'command_line'"));
        m_trace.isComplete = m_database.firstValue("SELECT value FROM meta WHERE key = 'state'") == "complete";
        forEachRow("SELECT text FROM warnings",
                   [&](Statement& row) { m_trace.warnings.push_back(printable(row.text(0))); });
    }

    void readNames()
    {
        m_trace.names.emplace_back();
        forEachRow("SELECT id, text FROM names ORDER BY id", [&](Statement& row) {
            m_names.add(row.integer(0));
            m_trace.names.push_back(printable(row.text(1)));
        });
    }

    void readHosts()
    {
        forEachRow("SELECT id, name, pid, end_ns FROM processes ORDER BY id", [&](Statement& row) {
            m_processes.add(row.integer(0));
            m_trace.processes.push_back({printable(row.text(1)), row.optional(2)});
            m_processEndNs.push_back(row.isNull(3) ? kNoTime : inRange(row.integer(3)));
        });
        forEachRow("SELECT id, process_id, name, tid FROM threads ORDER BY id", [&](Statement& row) {
            m_threads.add(row.integer(0));
            m_trace.threads.push_back({required(m_processes, row.integer(1), "a thread has no process"),
                                       printable(row.text(2)), row.optional(3)});
        });
        m_committedNs =
            std::strtoll(m_database.firstValue("SELECT value FROM meta WHERE key = 'end_ns'").c_str(), nullptr, 10);
    }

    void readDevices()
    {
        IdIndex devices;
        forEachRow("SELECT id, name, platform FROM devices ORDER BY id", [&](Statement& row) {
            devices.add(row.integer(0));
            m_trace.devices.push_back({row.id<DeviceId>(0), printable(row.text(1)), printable(row.text(2))});
        });
        forEachRow("SELECT id, process_id, device_id, number, out_of_order FROM queues ORDER BY id",
                   [&](Statement& row) {
                       m_queues.add(row.integer(0));
                       m_trace.queues.push_back({required(m_processes, row.integer(1), "a queue has no process"),
                                                 required(devices, row.integer(2), "a queue has no device"),
                                                 row.integer(3), row.integer(4) != 0});
                   });
        forEachRow("SELECT device_id, error_ns FROM clocks WHERE error_ns IS NOT NULL", [&](Statement& row) {
            auto& errorNs = m_trace.devices[required(devices, row.integer(0), "a clock has no device")].clockErrorNs;
            errorNs = std::max(errorNs.value_or(0), row.integer(1));
        });
        forEachRow("SELECT clock_id, raw_from, offset_ns, slope FROM clock_segments ORDER BY 1, 2",
                   [&](Statement& row) {
                       if (!(std::abs(row.real(3)) < 1) || row.integer(1) < 0)
                           damaged("a clock makes no sense");
                       m_clocks[row.integer(0)].segments.push_back(
                           {inRange(row.integer(1)), inRange(row.integer(2)), row.real(3)});
                   });
    }

    void readCalls()
    {
        std::vector<CallKind> kinds(m_trace.names.size());
        std::transform(m_trace.names.begin(), m_trace.names.end(), kinds.begin(), kindOfCall);
        m_trace.calls.reserve(std::stoull(m_database.firstValue("SELECT count(*) FROM calls")));
        forEachRow("SELECT id, thread_id, name_id, start_ns, duration_ns, error FROM calls ORDER BY id",
                   [&](Statement& row) {
                       Call& call = m_trace.calls.emplace_back();
                       call.id = row.id<CallId>(0);
                       call.thread = required(m_threads, row.integer(1), "a call has no thread");
                       call.name = nameAt(row, 2);
                       call.kind = kinds[call.name];
                       call.startNs = time(row.integer(3));
                       call.endNs = endAt(row, 4, call.startNs);
                       call.error = static_cast<int16_t>(std::clamp<int64_t>(row.integer(5), INT16_MIN, INT16_MAX));
                   });
    }

    Index findCall(CallId id) const
    {
        const std::vector<Call>& calls = m_trace.calls;
        if (const auto guess = static_cast<size_t>(id) - 1; guess < calls.size() && calls[guess].id == id)
            return static_cast<Index>(guess);
        const auto found =
            std::partition_point(calls.begin(), calls.end(), [&](const Call& call) { return call.id < id; });
        return found != calls.end() && found->id == id ? static_cast<Index>(found - calls.begin()) : kNoIndex;
    }

    /// The row has clock_id, valid, not_before_ns, not_after_ns and the four stamps from `column` on.
    Stamps hostTimes(const Statement& row, int column)
    {
        Stamps ns{kNoTime, kNoTime, kNoTime, kNoTime};
        const auto clock = m_clocks.find(row.integer(column));
        const int64_t valid = clock != m_clocks.end() || row.isNull(column) ? row.integer(column + 1) : 0;
        const bool hasLimits = !row.isNull(column + 2) && !row.isNull(column + 3);
        int64_t previousNs = kNoTime;
        for (size_t i = 0; i < ns.size(); ++i) {
            if (!(valid & bitOf(i)))
                continue;
            const int64_t raw = inRange(row.integer(column + 4 + static_cast<int>(i)));
            int64_t hostNs = clock != m_clocks.end() ? clock->second.toHostNs(raw) : raw;
            if (hasLimits)
                hostNs = std::min(std::max(hostNs, row.integer(column + 2)), row.integer(column + 3));
            previousNs = ns[i] = std::max(previousNs, time(hostNs));
        }
        return ns;
    }

    void readCommands()
    {
        m_trace.commands.reserve(std::stoull(m_database.firstValue("SELECT count(*) FROM commands")));
        forEachRow(R"(SELECT id, call_id, queue_id, type_id, coalesce(name_id, type_id), bytes, blocking, state,
                   clock_id, valid, not_before_ns, not_after_ns, queued, submit, start, "end" FROM commands ORDER BY id)",
                   [&](Statement& row) {
                       Command& command = m_trace.commands.emplace_back();
                       command.id = row.id<CommandId>(0);
                       command.call = findCall(row.id<CallId>(1));
                       command.queue = required(m_queues, row.integer(2), "a command has no queue");
                       command.type = nameAt(row, 3);
                       command.name = nameAt(row, 4);
                       command.kind = kindOfCommand(m_trace.names[command.type]);
                       command.bytes = std::clamp<int64_t>(row.optional(5).value_or(-1), -1, kMaxBytes);
                       command.state = static_cast<CommandState>(
                           std::clamp<int64_t>(row.integer(7), 0, static_cast<int>(CommandState::Empty)));
                       command.ns = hostTimes(row, 8);
                       if (command.call != kNoIndex) {
                           Call& call = m_trace.calls[command.call];
                           call.command = static_cast<Index>(m_trace.commands.size() - 1);
                           call.kind = row.integer(6) ? CallKind::Wait : call.kind;
                       }
                   });
    }

    void readSpans(const char* table, std::vector<Span>& spans)
    {
        forEachRow(fmt::format("SELECT thread_id, name_id, start_ns, duration_ns FROM {}", table), [&](Statement& row) {
            const int64_t startNs = time(row.integer(2));
            spans.push_back({startNs, endAt(row, 3, startNs),
                             required(m_threads, row.integer(0), "a span has no thread"), nameAt(row, 1)});
        });
    }

    /// What never ended lasts until its process did, or else as long as the recording.
    void closeOpenItems()
    {
        const int64_t recordingEndNs = m_committedNs != 0 ? m_committedNs : m_lastNs;
        const auto close = [&](auto& item) {
            if (item.endNs != kNoTime)
                return false;
            const int64_t processEndNs = m_processEndNs[m_trace.threads[item.thread].process];
            item.endNs = time(std::max(item.startNs, processEndNs != kNoTime ? processEndNs : recordingEndNs));
            return true;
        };
        for (Call& call : m_trace.calls) {
            call.isOpen = close(call);
            if (call.isOpen && call.kind == CallKind::Enqueue)
                call.kind = CallKind::Wait;
        }
        for (std::vector<Span>* spans : {&m_trace.phases, &m_trace.tracerSpans})
            std::for_each(spans->begin(), spans->end(), close);
        if (m_firstNs <= m_lastNs) {
            m_trace.startNs = m_firstNs;
            m_trace.endNs = m_lastNs;
        }
    }

    std::stop_token m_stop;
    Database m_database;
    Trace m_trace;
    IdIndex m_names;
    IdIndex m_processes;
    IdIndex m_threads;
    IdIndex m_queues;
    std::unordered_map<int64_t, ClockMap> m_clocks;
    std::vector<int64_t> m_processEndNs;
    int64_t m_committedNs = 0;
    int64_t m_firstNs = kTimeLimitNs;
    int64_t m_lastNs = -kTimeLimitNs;
};

} // namespace

Trace loadTrace(const std::string& path, const std::stop_token& stop)
{
    return readingTrace(path, [&] { return Loader(path, stop).run(); });
}

} // namespace gapline
