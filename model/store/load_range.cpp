// Cuts a trace that is too large for memory into ranges of time, and limits a loader to one of them.

#include "model/base/statistics.h"
#include "model/base/strings.h"
#include "model/store/loader.h"
#include "model/store/trace_loader.h"

namespace gapline {

namespace {

/// Of each table. It is also the most ranges that a trace is cut into.
constexpr int64_t kProbedRows = 4096;

/// The time of one row, which stands for the rows up to the next that was probed.
struct ProbedRow {
    int64_t timeNs = 0;
    int64_t weight = 0; ///< The size of its whole table, in calls.
};

int64_t numberFrom(const Database& database, const std::string& sql)
{
    return parseInteger(database.firstValue(sql)).value_or(0);
}

struct GrowingTable {
    const char* name = nullptr;
    const char* id = nullptr;
    const char* time = nullptr;
    int64_t weight = 0;
};

void probeRows(const Database& database, const GrowingTable& table, std::vector<ProbedRow>& rows)
{
    if (table.weight == 0)
        return;
    const int64_t lastId = numberFrom(database, fmt::format("SELECT max({}) FROM {}", table.id, table.name));
    for (int64_t i = 0; i <= kProbedRows; ++i) {
        const int64_t id = std::min(lastId, scaled(lastId, ratio(i, kProbedRows)));
        const int64_t timeNs =
            numberFrom(database, fmt::format("SELECT {0} FROM {1} WHERE {2} >= {3} ORDER BY {2} LIMIT 1", table.time,
                                             table.name, table.id, id));
        rows.push_back({std::clamp(timeNs, -kTimeLimitNs / 2, kTimeLimitNs / 2), table.weight});
    }
}

/// Ranges of about equal weight that cover all time. The rows are in order of time.
std::vector<TimeRange> cutEvenly(const std::vector<ProbedRow>& rows, int64_t weight, int64_t rangeCount)
{
    std::vector<TimeRange> ranges(1);
    int64_t weightBefore = 0;
    int64_t nextCut = 1;
    int64_t lastCutNs = rows.front().timeNs;
    for (const ProbedRow& row : rows) {
        const bool isDue = weightBefore >= nextCut * kProbedRows / rangeCount * weight;
        if (isDue && nextCut < rangeCount && row.timeNs > lastCutNs) {
            ranges.back().endNs = row.timeNs;
            ranges.push_back({.startNs = row.timeNs});
            lastCutNs = row.timeNs;
            ++nextCut;
        }
        weightBefore += row.weight;
    }
    return ranges;
}

} // namespace

TraceRanges cutIntoRanges(const TraceSource& source, int64_t mostCalls)
{
    return readingTrace(source.name(), [&] {
        const Database database = openTrace(source.databasePath());
        // Ids can have holes, so the last is only a quick upper bound.
        TraceRanges cut{numberFrom(database, "SELECT max(id) FROM calls"),
                        numberFrom(database, "SELECT count(*) FROM samples")};
        const int64_t samplesWeight = cut.sampleCount * TraceRanges::kCallsPerSample;
        if (cut.callCount > mostCalls - samplesWeight)
            cut.callCount = numberFrom(database, "SELECT count(*) FROM calls");
        const int64_t weight = cut.callCount + samplesWeight;
        if (weight <= mostCalls)
            return cut;

        std::vector<ProbedRow> rows;
        probeRows(database, {"calls", "id", "start_ns", cut.callCount}, rows);
        probeRows(database, {"samples", "rowid", "time_ns", samplesWeight}, rows);
        // The rows of merged ranks are not in order of time either.
        std::sort(rows.begin(), rows.end(), [](const ProbedRow& a, const ProbedRow& b) { return a.timeNs < b.timeNs; });
        cut.calls = {rows.front().timeNs, rows.back().timeNs};
        cut.ranges = cutEvenly(rows, weight, std::min(kProbedRows, (weight + mostCalls - 1) / mostCalls));
        return cut;
    });
}

void Loader::limitTo(const TimeRange& range)
{
    m_job.report("Finding the range", -1);
    const std::string during = fmt::format("start_ns >= {} AND start_ns < {}", range.startNs, range.endNs);
    const std::string ids = m_database.firstValue("SELECT min(id) || ' ' || max(id) FROM calls WHERE " + during);
    const int64_t firstId = parseInteger(before(ids, " ")).value_or(0);
    const int64_t lastId = parseInteger(after(ids, " ")).value_or(0);
    const std::string between = fmt::format("BETWEEN {} AND {}", firstId, lastId);
    m_filters = {.calls = fmt::format(" WHERE id {} AND {}", between, during),
                 .commands = fmt::format(
                     " WHERE call_id IS NULL OR (call_id {} AND EXISTS (SELECT 1 FROM calls WHERE calls.id = "
                     "commands.call_id AND {}))",
                     between, during),
                 // Memory that was freed before the range is of no use in it.
                 .objects = fmt::format(" WHERE ifnull(call_id, 0) <= {} AND NOT EXISTS (SELECT 1 FROM frees WHERE "
                                        "frees.object_id = objects.id AND frees.call_id < {}"
                                        " AND objects.bytes IS NOT NULL)",
                                        lastId, firstId),
                 .spans = " WHERE " + during,
                 .samples = fmt::format(" WHERE time_ns >= {} AND time_ns < {}", range.startNs, range.endNs),
                 .range = range};

    std::vector<TimeRange> pauses{{1 - kTimeLimitNs, range.startNs}};
    for (const TimeRange& pause : trace.pauses)
        pauses.push_back(pause.within(range));
    pauses.push_back({range.endNs, kTimeLimitNs - 1});
    std::erase_if(pauses, std::mem_fn(&TimeRange::isEmpty));
    trace.pauses = std::move(pauses);
}

} // namespace gapline
