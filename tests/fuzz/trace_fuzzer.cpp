// A libFuzzer target for Gapline's own traces. It changes values in their tables, since SQLite is fuzzed by its makers.
// Whatever loads must also give the HTML report, which reads every table.

#include "model/html/html_report.h"
#include "model/store/trace_loader.h"
#include "tests/fuzz/mutation.h"

#include <fstream>
#include <sstream>

using namespace gapline;

namespace {

const std::string& fileWith(const uint8_t* data, size_t size)
{
    static const auto scratch = TraceSource::temporary("input");
    std::ofstream(scratch->databasePath(), std::ios::binary)
        << std::string_view(reinterpret_cast<const char*>(data), size);
    return scratch->databasePath();
}

/// In every row that has the same value there as one that is picked. Throws SqliteError if the file has no such column,
/// or a key would occur twice.
void mutateValue(Database& database, fuzz::Random& random)
{
    const TableInfo& table = allTables()[random() % allTables().size()];
    const ColumnInfo& info = table.columns[random() % table.columns.size()];
    Statement old =
        database.prepare(fmt::format(R"(SELECT "{0}" FROM {1} LIMIT 1 OFFSET {2} % max(1, (SELECT count(*) FROM {1})))",
                                     info.name, table.name, random()));
    if (!old.step())
        return;
    Statement update =
        database.prepare(fmt::format(R"(UPDATE {1} SET "{0}" = ? WHERE "{0}" IS ?)", info.name, table.name));
    const std::string text = fuzz::mutatedText(old.text(0));
    if (random() % 8 == 0)
        update.bind(Maybe());
    else if (info.sqlType == "TEXT")
        update.bind(text);
    else
        update.bind(fuzz::mutatedNumber(static_cast<uint64_t>(old.integer(0)), random));
    sqlite3_bind_value(update.handle(), 2, sqlite3_column_value(old.handle(), 0));
    update.step();
}

} // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t mostBytes, unsigned seed)
{
    // An input takes long to run, so each has several changes.
    constexpr int kChanges = 8;
    fuzz::Random random(seed);
    const std::string& path = fileWith(data, size);
    Database database(path, SQLITE_OPEN_READWRITE);
    for (int i = 0; i < kChanges; ++i) {
        try {
            mutateValue(database, random);
        } catch (const SqliteError&) {
            continue;
        }
    }
    std::ostringstream mutant;
    mutant << std::ifstream(path, std::ios::binary).rdbuf();
    return fuzz::handBack(mutant.str(), data, size, mostBytes);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
    try {
        htmlReport(Timeline(loadTrace(fileWith(data, size))));
    } catch (const Error&) {
        return 0;
    }
    return 0;
}
