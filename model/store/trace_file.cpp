#include "model/store/trace_file.h"

#include "model/store/schema.h"

#include <filesystem>

namespace gapline {
namespace {

constexpr int kBusyTimeoutMs = 10'000;

Database openDefensively(const std::string& path, int flags)
{
    Database database(path, flags);
    sqlite3* handle = database.handle();
    sqlite3_busy_timeout(handle, kBusyTimeoutMs);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
    for (const int option :
         {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_TRIGGER})
        sqlite3_db_config(handle, option, 0, nullptr);
    sqlite3_drop_modules(handle, nullptr);
    database.execute("PRAGMA cell_size_check = ON; BEGIN");

    if (database.firstValue("PRAGMA application_id") != std::to_string(kApplicationId))
        throw Error("{} is not a Gapline trace: it is some other SQLite database", path);
    const int version = std::stoi(database.firstValue("PRAGMA user_version"));
    if (version > kFormatVersion)
        throw Error("{} is from a newer Gapline (format {}; this one reads up to {}). Update Gapline to open it", path,
                    version, kFormatVersion);
    if (version < 1)
        throw Error("{} is damaged: it has no format version", path);
    return database;
}

} // namespace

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
            return openDefensively(path, SQLITE_OPEN_READONLY);
        } catch (const SqliteError& error) {
            if (error.code() == SQLITE_NOTADB)
                throw Error("{} is not a Gapline trace", path);
            if (error.code() != SQLITE_READONLY_ROLLBACK)
                throw;
        }
        // The recorder was killed in mid-commit on a disk without WAL. Only a writer can roll that back.
        openDefensively(path, SQLITE_OPEN_READWRITE);
        return openDefensively(path, SQLITE_OPEN_READONLY);
    });
}

} // namespace gapline
