#include "model/query/sql.h"

#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/format/table_info.h"
#include "model/store/masked_tables.h"
#include "model/store/trace_file.h"

namespace gapline {
namespace {

constexpr size_t kMaxResultRows = 100'000;
constexpr size_t kMaxCells = 3'000'000;
constexpr size_t kMaxTextBytes = 1000;
constexpr size_t kMaxResultBytes = size_t{128} << 20;
constexpr int kMaxValueBytes = 128 << 20;

constexpr std::array<SqlExample, 6> kExamples{{
    {"The longest calls",
     "SELECT name, site, start_ns, end_ns, end_ns - start_ns AS ns\nFROM api_calls ORDER BY ns DESC LIMIT 50"},
    {"Where the host waits", "SELECT site, count(*), sum(end_ns - start_ns) / 1e6 AS ms\nFROM api_calls WHERE name IN "
                             "('clFinish', 'clWaitForEvents')\nGROUP BY site ORDER BY ms DESC"},
    {"The longest waits to start", "SELECT name, queued_ns, end_ns, start_ns - queued_ns AS waited_ns\nFROM "
                                   "device_commands ORDER BY waited_ns DESC LIMIT 50"},
    {"Each kernel's stages",
     "SELECT name, count(*), avg(submit_ns - queued_ns) AS queued,\n  avg(start_ns - submit_ns) AS submitted, "
     "avg(end_ns - start_ns) AS running\nFROM device_commands WHERE type = 'NDRANGE_KERNEL' GROUP BY name"},
    {"Failed calls", "SELECT name, error, site, start_ns, end_ns\nFROM api_calls WHERE error != 0"},
    {"Tables and their columns", "SELECT name, sql FROM sqlite_master"},
}};

int allowOnlyReading(void* /*data*/, int action, const char* table, const char* column, const char* schema,
                     const char* view)
{
    // `main.texts` would go around the view of the same name, which masks secrets. The view of another table may read
    // it to fill a column that an older file lacks.
    if (action == SQLITE_READ && isMaskedColumn(table, column)) {
        const bool isOfFile = schema && std::string_view(schema) == "main";
        const bool isThroughView =
            view && std::ranges::count(allTables(), std::string_view(view), &TableInfo::name) > 0;
        if (isOfFile && !isThroughView)
            return SQLITE_DENY;
    }
    return action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_FUNCTION || action == SQLITE_RECURSIVE
               ? SQLITE_OK
               : SQLITE_DENY;
}

Cell cellAt(const Statement& row, int column)
{
    switch (sqlite3_column_type(row.handle(), column)) {
    case SQLITE_NULL:
        return {};
    case SQLITE_INTEGER:
        return row.integer(column);
    case SQLITE_FLOAT:
        return row.real(column);
    default:
        return printable(row.text(column).substr(0, kMaxTextBytes));
    }
}

Table read(Statement& row)
{
    Table table;
    std::vector<size_t> timeColumns;
    for (int i = 0; i < sqlite3_column_count(row.handle()); ++i) {
        const std::string name = printable(sqlite3_column_name(row.handle(), i));
        if (name == "start_ns" || name == "end_ns" || name == "queued_ns" || name == "submit_ns")
            timeColumns.push_back(table.columns.size());
        table.columns.push_back({name, Unit::Plain});
    }
    std::vector<std::vector<Cell>> rows;
    for (size_t bytes = 0; table.remark.empty() && row.step();) {
        if (rows.size() == kMaxResultRows || rows.size() * table.columns.size() > kMaxCells ||
            bytes > kMaxResultBytes) {
            table.remark = fmt::format("Only the first {} are shown.", formatCount(std::ssize(rows), "row"));
            continue;
        }
        std::vector<Cell>& cells = rows.emplace_back();
        for (int i = 0; i < std::ssize(table.columns); ++i) {
            const std::string* text = std::get_if<std::string>(&cells.emplace_back(cellAt(row, i)));
            bytes += text ? text->size() : 0;
        }
    }
    std::vector<std::optional<TimeRange>> ranges(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
        for (const size_t column : timeColumns) {
            if (const int64_t* ns = std::get_if<int64_t>(&rows[i][column]))
                ranges[i] = ranges[i] ? TimeRange{std::min(ranges[i]->startNs, *ns), std::max(ranges[i]->endNs, *ns)}
                                      : TimeRange{*ns, *ns};
        }
    }
    table.rangeOf = [ranges = std::move(ranges)](size_t i) { return ranges[i]; };
    table.setRows(std::move(rows));
    return table;
}

} // namespace

std::span<const SqlExample> sqlExamples()
{
    return kExamples;
}

Table runSql(const TraceSource& source, const std::string& sql, const Job& job)
{
    Database database = openTrace(source.databasePath());
    addTrustedViews(database);
    stopOnRequest(database, job.stop);
    sqlite3_limit(database.handle(), SQLITE_LIMIT_LENGTH, kMaxValueBytes);
    sqlite3_set_authorizer(database.handle(), allowOnlyReading, nullptr);
    try {
        Statement row = database.prepare(sql);
        if (!row.handle())
            throw Error("there is no statement to run");
        if (!sqlite3_stmt_readonly(row.handle()))
            throw Error("the console only reads");
        if (database.prepare(sql.substr(std::string_view(sqlite3_sql(row.handle())).size())).handle())
            throw Error("run one statement at a time");
        return read(row);
    } catch (const SqliteError& error) {
        if (error.code() == SQLITE_AUTH && contains(error.what(), "is prohibited"))
            throw Error("that column may hold secrets; name its table without \"main.\" to read it masked");
        if (error.code() == SQLITE_AUTH)
            throw Error("the console only reads");
        throw;
    }
}

} // namespace gapline
