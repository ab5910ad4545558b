#include "model/store/masked_tables.h"

#include "model/format/schema.h"
#include "model/secrets/secret_mask.h"
#include "model/store/trace_file.h"

#include <algorithm>
#include <array>
#include <fmt/ranges.h>
#include <map>
#include <set>

namespace gapline {
namespace {

/// What the rows of one trace tell about each other's secrets.
class StoredSecrets {
public:
    StoredSecrets(const Database& database, std::string_view schema)
    {
        std::string allLines;
        for (Statement row = database.prepare(fmt::format("SELECT key, value FROM {}.meta", schema)); row.step();) {
            if (holdsCommandLine(row.text(0)))
                allLines += m_mask.commandLine(row.text(1)) + '\n';
        }
        const std::string linesSql = fmt::format("SELECT DISTINCT command_line FROM {}.processes", schema);
        for (Statement row = database.prepare(linesSql); row.step();)
            allLines += m_mask.commandLine(row.text(0)) + '\n';

        const std::string buildsSql = fmt::format(
            "SELECT DISTINCT options_id, log_id, text FROM {0}.builds LEFT JOIN {0}.texts ON id = options_id", schema);
        for (Statement row = database.prepare(buildsSql); row.step();) {
            m_optionsOfLogs.try_emplace(row.integer(1), row.text(2));
            if (!m_optionIds.insert(row.integer(0)).second)
                continue;
            // A build can show that an argument without a name was a secret.
            SecretMask ofBuild;
            ofBuild.commandLine(row.text(2));
            if (ofBuild.occursIn(allLines))
                m_mask.commandLine(row.text(2));
        }
    }

    // Each gets a column's value, and the row's key where that tells what the value is.
    std::string meta(const std::string& value, sqlite3_value* key) const
    {
        const auto* name = reinterpret_cast<const char*>(sqlite3_value_text(key));
        if (name && holdsCommandLine(name))
            return commandLine(value, key);
        return value;
    }

    std::string commandLine(const std::string& line, sqlite3_value* /*key*/) const
    {
        return SecretMask(m_mask).commandLine(line);
    }

    std::string arguments(const std::string& text, sqlite3_value* /*key*/) const { return m_mask.callArguments(text); }
    std::string output(const std::string& text, sqlite3_value* /*key*/) const { return m_mask.output(text); }

    std::string text(const std::string& text, sqlite3_value* key) const
    {
        const int64_t id = sqlite3_value_int64(key);
        if (m_optionIds.contains(id))
            return commandLine(text, key);
        const auto options = m_optionsOfLogs.find(id);
        if (options == m_optionsOfLogs.end())
            return m_mask.source(text);
        SecretMask ofBuild = m_mask;
        ofBuild.commandLine(options->second);
        return ofBuild.buildLog(text);
    }

private:
    SecretMask m_mask = SecretMask::ofEnvironment();
    std::set<int64_t> m_optionIds;
    std::map<int64_t, std::string> m_optionsOfLogs;
};

struct MaskedColumn {
    std::string_view table;
    std::string_view column;
    std::string_view key;
    std::string (StoredSecrets::*mask)(const std::string&, sqlite3_value*) const;
};

constexpr std::array<MaskedColumn, 6> kMaskedColumns{{
    {"meta", "value", "key", &StoredSecrets::meta},
    {"processes", "name", "NULL", &StoredSecrets::commandLine},
    {"processes", "command_line", "NULL", &StoredSecrets::commandLine},
    {"texts", "text", "id", &StoredSecrets::text},
    {"call_arguments", "text", "NULL", &StoredSecrets::arguments},
    {"trials", "reason", "NULL", &StoredSecrets::output},
}};

const MaskedColumn* findMaskedColumn(std::string_view table, std::string_view column)
{
    for (const MaskedColumn& masked : kMaskedColumns) {
        if (masked.table == table && masked.column == column)
            return &masked;
    }
    return nullptr;
}

std::string maskingSql(const MaskedColumn& masked)
{
    return fmt::format("masked({}, \"{}\", {})", &masked - kMaskedColumns.data(), masked.column, masked.key);
}

/// masked(INDEX, VALUE, KEY) in SQL, where the index is that of the column in kMaskedColumns.
void maskValue(sqlite3_context* context, int /*count*/, sqlite3_value** arguments)
{
    const auto* data = reinterpret_cast<const char*>(sqlite3_value_text(arguments[1]));
    if (!data)
        return;
    try {
        const auto& secrets = *static_cast<const StoredSecrets*>(sqlite3_user_data(context));
        const MaskedColumn& column = kMaskedColumns.at(static_cast<size_t>(sqlite3_value_int(arguments[0])));
        const std::string value(data, static_cast<size_t>(sqlite3_value_bytes(arguments[1])));
        const std::string masked = (secrets.*column.mask)(value, arguments[2]);
        sqlite3_result_text64(context, masked.data(), masked.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
    } catch (const std::exception& error) {
        sqlite3_result_error(context, causeOf(error), -1);
    }
}

} // namespace

void addMaskFunction(Database& database, std::string_view schema)
{
    constexpr int kArgumentCount = 3;
    const auto destroy = [](void* secrets) { delete static_cast<StoredSecrets*>(secrets); };
    if (sqlite3_create_function_v2(
            database.handle(), "masked", kArgumentCount, SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS,
            new StoredSecrets(database, schema), maskValue, nullptr, nullptr, destroy) != SQLITE_OK)
        throw SqliteError(database.handle());
}

std::string maskedTable(const TableInfo& table, int version, std::string_view schema)
{
    std::string rows = migratedTable(table, version, schema);
    if (std::ranges::count(kMaskedColumns, table.name, &MaskedColumn::table) == 0)
        return rows;
    std::vector<std::string> values;
    for (const ColumnInfo& info : table.columns) {
        if (const MaskedColumn* masked = findMaskedColumn(table.name, info.name))
            values.push_back(fmt::format("{} AS \"{}\"", maskingSql(*masked), info.name));
        else
            values.push_back(fmt::format("\"{}\"", info.name));
    }
    return fmt::format("(SELECT {} FROM {})", fmt::join(values, ", "), rows);
}

bool isMaskedColumn(std::string_view table, std::string_view column)
{
    return findMaskedColumn(table, column) != nullptr;
}

bool holdsCommandLine(std::string_view key)
{
    // An .atp file's header has the arguments.
    return key == "command_line" || key.starts_with("atp:");
}

} // namespace gapline
