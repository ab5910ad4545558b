#include "model/store/trace_file.h"

#include "model/format/schema.h"
#include "model/store/masked_tables.h"
#include "model/store/output_file.h"

#include <filesystem>
#include <unistd.h>

namespace fs = std::filesystem;

namespace gapline {
namespace {

constexpr int kReaderPatienceMs = 10'000;

Database openDefensively(const std::string& path, int flags)
{
    Database database(path, flags);
    sqlite3_busy_timeout(database.handle(), kReaderPatienceMs);
    distrust(database);
    database.execute("BEGIN");

    if (database.firstValue("PRAGMA application_id") != std::to_string(kApplicationId))
        throw Error("{} is not a Gapline trace: it is some other SQLite database", path);
    const int version = std::stoi(database.firstValue("PRAGMA user_version"));
    if (version > kFormatVersion)
        throw Error("{} is from a newer Gapline (format {}; this one reads up to {}). Update Gapline to open it", path,
                    version, kFormatVersion);
    if (version < 1)
        throw Error("{} is damaged: it has no format version", path);
    // SQLite reads what is missing of a last page as zeros.
    std::error_code problem;
    if (const uintmax_t size = fs::file_size(path, problem);
        !problem && size % std::stoul(database.firstValue("PRAGMA page_size")) != 0 &&
        !fs::exists(path + "-wal", problem))
        throw Error("{} is damaged: its end is cut off. Copy it again from where it was recorded", path);
    return database;
}

/// Temporary views take the place of the tables that have changed or may hold secrets. Then every table must have every
/// column.
Database migrated(Database database)
{
    const int version = std::stoi(database.firstValue("PRAGMA user_version"));
    addMaskFunction(database, "main");
    for (const TableInfo& table : allTables()) {
        if (const std::string sql = maskedTable(table, version, "main"); sql.starts_with('('))
            database.execute(fmt::format("CREATE TEMP VIEW {} AS SELECT * FROM {}", table.name, sql));
        database.prepare(fmt::format("SELECT {} FROM {}", table.columnList(), table.name));
    }
    return database;
}

std::shared_ptr<const TraceSource> recoveredCopy(const std::string& path)
{
    auto copy = TraceSource::temporary(path);
    const std::string real = fs::canonical(path);
    for (const std::string suffix : {"", "-wal", "-journal"}) {
        if (std::error_code unknown; !fs::exists(real + suffix, unknown))
            continue;
        try {
            OutputFile target(copy->databasePath() + suffix, true);
            target.copyFrom(real + suffix);
            target.keep();
        } catch (const Error& error) {
            throw Error("cannot copy {}{}, to finish what its recorder left: {}", path, suffix, error.what());
        }
    }
    Database database(copy->databasePath(), SQLITE_OPEN_READWRITE);
    distrust(database);
    database.execute("PRAGMA journal_mode = DELETE");
    return copy;
}

} // namespace

void distrust(Database& database)
{
    sqlite3* handle = database.handle();
    sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
    for (const int option :
         {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_TRIGGER})
        sqlite3_db_config(handle, option, 0, nullptr);
    sqlite3_drop_modules(handle, nullptr);
    database.execute("PRAGMA cell_size_check = ON");
}

void stopOnRequest(Database& database, const std::stop_token& stop)
{
    constexpr int kStepsBetweenChecks = 50'000;
    sqlite3_progress_handler(
        database.handle(), kStepsBetweenChecks,
        [](void* token) -> int { return static_cast<std::stop_token*>(token)->stop_requested(); },
        const_cast<std::stop_token*>(&stop));
}

Database openTraceToAnnotate(const std::string& path)
{
    return openDefensively(path, SQLITE_OPEN_READWRITE);
}

Database openTrace(const std::string& path)
{
    std::error_code problem;
    const auto status = std::filesystem::status(path, problem);
    if (problem)
        throw Error("cannot open {}: {}", path, problem.message());
    if (!std::filesystem::is_regular_file(status))
        throw Error("{} is not a Gapline trace: it is {}", path,
                    is_directory(status) ? "a folder" : "not a regular file");
    if (std::filesystem::file_size(path, problem) == 0)
        throw Error("{} is not a Gapline trace: it is empty", path);

    return readingTrace(path, [&] {
        try {
            return migrated(openDefensively(path, SQLITE_OPEN_READONLY));
        } catch (const SqliteError& error) {
            if (error.code() == SQLITE_NOTADB)
                throw Error("{} is not a Gapline trace", path);
            throw;
        }
    });
}

std::shared_ptr<const TraceSource> sourceOfTrace(const std::string& path)
{
    try {
        openDefensively(path, SQLITE_OPEN_READONLY);
    } catch (const SqliteError& error) {
        const int kind = error.code() & 0xFF;
        if ((kind == SQLITE_READONLY || kind == SQLITE_CANTOPEN) && access(path.c_str(), R_OK) == 0)
            return readingTrace(path, [&] { return recoveredCopy(path); });
    }
    openTrace(path);
    return std::make_shared<const TraceSource>(path);
}

void addTrustedViews(Database& database)
{
    constexpr std::string_view kCreate = "CREATE ";
    std::string sql = viewsSql();
    for (size_t at = 0; (at = sql.find(kCreate, at)) != std::string::npos;)
        sql.insert(at += kCreate.size(), "TEMP ");
    database.execute(sql);
}

} // namespace gapline
