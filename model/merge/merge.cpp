#include "model/merge/merge.h"

#include "model/base/text.h"
#include "model/format/schema.h"
#include "model/store/masked_tables.h"
#include "model/store/trace_file.h"
#include "model/store/trace_loader.h"
#include "model/store/trace_writer.h"

#include <filesystem>
#include <fmt/ranges.h>

namespace gapline {
namespace {

/// A host's wall clock is adjusted by less than this between two recordings. A reboot moves it further.
constexpr int64_t kSameBootNs = 5'000'000'000;
constexpr int64_t kLimitNs = int64_t{1} << 61;

struct Part {
    std::shared_ptr<const TraceSource> source;
    std::string host;
    std::optional<int64_t> rank;
};

class Merger {
public:
    Merger(const std::string& path, const Job& job)
        : m_writer(path, TraceWriter::AtOnce), m_database(m_writer.database()), m_job(job)
    {
        distrust(m_database);
        stopOnRequest(m_database, m_job.stop);
        // Names, texts, hosts and devices are shared between the parts, so their ids are looked up.
        sqlite3_create_function(
            m_database.handle(), "shared_id", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_DIRECTONLY, this,
            [](sqlite3_context* context, int, sqlite3_value** values) {
                const auto& ids = static_cast<Merger*>(sqlite3_user_data(context))
                                      ->m_shared[static_cast<size_t>(sqlite3_value_int(values[0]))];
                if (const auto found = ids.find(sqlite3_value_int64(values[1]));
                    found != ids.end() && found->second != 0)
                    sqlite3_result_int64(context, found->second);
            },
            nullptr, nullptr);
    }

    void add(const Part& part)
    {
        m_writer.commit();
        m_database.execute("COMMIT");
        m_database.prepare("ATTACH ? AS part")
            .bind(std::filesystem::absolute(part.source->databasePath()).string())
            .step();
        m_database.execute("BEGIN");
        m_version = static_cast<int>(number("PRAGMA part.user_version"));
        addMaskFunction(m_database, "part");
        m_shared = {};
        share(Names, "names", [&](const std::string& text) { return static_cast<int64_t>(m_writer.name(text)); });
        share(Texts, "texts", [&](const std::string& text) { return static_cast<int64_t>(m_writer.copyOfText(text)); });
        alignHosts();
        shareDevices();
        for (const TableInfo& table : allTables()) {
            if (table.merging == TableInfo::Copied && !table.idType().empty())
                m_offsets[table.idType()] = number(fmt::format("SELECT max(id) FROM main.{}", table.name));
        }
        m_offsets["ObjectId"] = m_offsets["ProcessId"] << kObjectIdBits;
        for (const TableInfo& table : allTables()) {
            if (table.merging == TableInfo::Copied)
                copy(table);
        }
        takeHeader(part);
        m_database.execute("COMMIT; DETACH part; BEGIN");
    }

    void finish()
    {
        for (const auto& [key, value] : m_meta)
            m_writer.add(MetaRow{key, value});
        for (auto& [code, warning] : m_warnings) {
            if (warning.second > 1)
                warning.first.text +=
                    fmt::format(" The like holds for {}.", formatCount(warning.second - 1, "more trace"));
            m_writer.add(warning.first);
        }
        warnOfClocks();
        m_writer.finish(m_isComplete);
    }

private:
    enum Shared : uint8_t { Names, Texts, Hosts, Devices };
    static constexpr std::array<std::string_view, 4> kSharedIds{"NameId", "TextId", "HostId", "DeviceId"};

    struct KnownHost {
        int64_t id = 0;
        std::optional<int64_t> errorNs;
        std::vector<std::pair<int64_t, int64_t>> shifts; ///< For each boot: its Unix offset and its shift.
    };

    int64_t number(const std::string& sql) const { return parseInteger(m_database.firstValue(sql)).value_or(0); }

    /// A table of the part that is being added, as SQL.
    std::string rowsOf(std::string_view table) const { return maskedTable(tableNamed(table), m_version, "part"); }

    template <class IdOf>
    void share(Shared kind, const char* table, IdOf idOf)
    {
        for (Statement row = m_database.prepare(fmt::format("SELECT id, text FROM {}", rowsOf(table))); row.step();)
            m_shared[kind][row.integer(0)] = idOf(row.text(1));
    }

    /// Times of one boot of one host are on one clock already. All else goes by the wall clock.
    void alignHosts()
    {
        std::optional<int64_t> shiftNs;
        for (Statement row = m_database.prepare("SELECT id, name, unix_offset_ns, clock_error_ns FROM part.hosts");
             row.step();) {
            const std::string name = row.text(1);
            KnownHost& host = m_hosts[name.empty() ? fmt::format("\n{}", m_hosts.size()) : name];
            host.id = m_shared[Hosts][row.integer(0)] = host.id != 0 ? host.id : std::ssize(m_hosts);
            host.errorNs = row.optional(3);
            if (!row.isNull(2)) {
                const int64_t offsetNs = std::clamp(row.integer(2), -kLimitNs, kLimitNs);
                m_unixOffsetNs = m_unixOffsetNs.value_or(offsetNs);
                const auto boot = std::find_if(host.shifts.begin(), host.shifts.end(), [&](const auto& known) {
                    return std::abs(known.first - offsetNs) < kSameBootNs;
                });
                shiftNs = shiftNs.value_or(boot != host.shifts.end() ? boot->second : offsetNs - *m_unixOffsetNs);
                host.shifts.emplace_back(offsetNs, *shiftNs);
            }
            m_writer.add(HostRow{HostId{host.id}, name, m_unixOffsetNs, host.errorNs});
        }
        const auto firstNs = [&] {
            return std::clamp(number("SELECT coalesce((SELECT start_ns FROM part.calls LIMIT 1), (SELECT min(start) "
                                     "FROM part.commands))"),
                              -kLimitNs, kLimitNs);
        };
        if (!m_firstNs)
            m_firstNs = firstNs() + shiftNs.value_or(0);
        m_unalignedCount += !shiftNs;
        m_shiftNs = shiftNs ? *shiftNs : *m_firstNs - firstNs();
    }

    void shareDevices()
    {
        for (Statement row = m_database.prepare("SELECT id, host_id, identity, name FROM part.devices"); row.step();) {
            const auto [entry, isNew] = m_devices.try_emplace(
                {m_shared[Hosts][row.integer(1)], row.text(2), row.text(3)}, std::ssize(m_devices) + 1);
            m_shared[Devices][row.integer(0)] = entry->second;
        }
        copy(tableNamed("devices"));
    }

    std::string expressionFor(const TableInfo& table, const ColumnInfo& info) const
    {
        std::string quoted = fmt::format("\"{}\"", info.name);
        if (const auto* shared = std::find(kSharedIds.begin(), kSharedIds.end(), info.idType);
            shared != kSharedIds.end())
            return fmt::format("shared_id({}, {})", shared - kSharedIds.begin(), quoted);
        if (!info.idType.empty())
            return fmt::format("{} + {}", quoted, m_offsets.at(info.idType));
        if (info.traits & column::HostTime)
            return fmt::format("{} + {}", quoted, m_shiftNs);
        // What a command has of a driver that could not be placed is not a host time either.
        if (info.traits & column::DeviceTime)
            return fmt::format("{} + CASE WHEN clock_id IS NULL{} THEN {} ELSE 0 END", quoted,
                               table.name == CommandRow::kTable ? " AND valid != 0" : "", m_shiftNs);
        return quoted;
    }

    void copy(const TableInfo& table)
    {
        std::vector<std::string> expressions;
        expressions.reserve(table.columns.size());
        for (const ColumnInfo& info : table.columns)
            expressions.push_back(expressionFor(table, info));
        m_database
            .prepare(fmt::format("INSERT OR REPLACE INTO main.{} SELECT {} FROM {}", table.name,
                                 fmt::join(expressions, ", "), rowsOf(table.name)))
            .step();
    }

    void takeHeader(const Part& part)
    {
        const auto meta = [&](const char* key) {
            return m_database.firstValue(fmt::format("SELECT value FROM {} WHERE key = '{}'", rowsOf("meta"), key));
        };
        m_isComplete &= meta("state") == "complete";
        for (const char* key :
             {"command_line", "imported_from", "clock_read_ns", "quick_clock_read_ns", "argument_cost_ns",
              "enqueue_cost_ns", "call_cost_ns", "folder", "auto_timing", "own_code"}) {
            if (m_meta[key].empty())
                m_meta[key] = meta(key);
        }
        // These are of one launch, so only the copy of a single trace keeps them.
        for (const char* key : {"launch_ns", "exit_ns", "other_load_percent"})
            m_meta[key] = m_meta.contains(key) ? "" : meta(key);
        // One rank's failure is the job's.
        if (std::string& status = m_meta["exit_status"];
            status.empty() || (status == "0" && !meta("exit_status").empty()))
            status = meta("exit_status");
        if (const std::string lacks = meta("lacks"); !contains(m_meta["lacks"], lacks))
            m_meta["lacks"] += ' ' + lacks;
        const std::string who = part.rank ? fmt::format("Rank {}", *part.rank) : baseName(part.source->name());
        for (Statement row = m_database.prepare("SELECT code, count, text FROM part.warnings WHERE code != 'hosts'");
             row.step();)
            ++m_warnings
                  .try_emplace(row.text(0),
                               WarningRow{row.text(0), row.integer(1), validUtf8(who) + ": " + row.text(2)}, 0)
                  .first->second.second;
    }

    void warnOfClocks()
    {
        if (m_unalignedCount > 0) {
            m_writer.add(WarningRow{
                "unaligned", m_unalignedCount,
                fmt::format(
                    "{} had no wall clock, and was put at the start. Times cannot be compared across the traces.",
                    formatCount(m_unalignedCount, "trace"))});
        } else if (m_hosts.size() > 1) {
            std::optional<int64_t> errorNs = 0;
            for (const auto& [name, host] : m_hosts)
                errorNs = errorNs && host.errorNs
                              ? std::optional(std::max(*errorNs, std::clamp<int64_t>(*host.errorNs, 0, kLimitNs)))
                              : std::nullopt;
            m_writer.add(WarningRow{
                "hosts", std::ssize(m_hosts),
                fmt::format(
                    "The {} hosts are aligned by their wall clocks, {}. Times within one host are not affected.",
                    m_hosts.size(),
                    errorNs ? "which by their own account can be up to " + formatDuration(2 * *errorNs) + " apart"
                            : "of which not all were synchronised, so they can be apart by any amount")});
        }
    }

    TraceWriter m_writer;
    Database& m_database;
    Job m_job;
    std::array<std::unordered_map<int64_t, int64_t>, 4> m_shared;
    std::map<std::string_view, int64_t> m_offsets; ///< By kind of id.
    int m_version = 0;                             ///< Of the part that is being added.
    std::map<std::string, KnownHost> m_hosts;
    std::map<std::tuple<int64_t, std::string, std::string>, int64_t> m_devices;
    std::map<std::string, std::string> m_meta;
    std::map<std::string, std::pair<WarningRow, int64_t>> m_warnings;
    std::optional<int64_t> m_unixOffsetNs;
    std::optional<int64_t> m_firstNs;
    int64_t m_shiftNs = 0;
    int64_t m_unalignedCount = 0;
    bool m_isComplete = true;
};

} // namespace

void mergeSources(const std::vector<std::shared_ptr<const TraceSource>>& sources, const std::string& outputPath,
                  const Job& job)
{
    std::vector<Part> parts;
    for (const std::shared_ptr<const TraceSource>& source : sources) {
        checkTrace(source, job);
        const Trace outline = loadOutline(source).first;
        parts.push_back({outline.source, outline.hosts.back().name,
                         outline.processes.empty() ? std::nullopt : outline.processes[0].rank});
    }
    std::stable_sort(parts.begin(), parts.end(), [](const Part& a, const Part& b) { return a.rank < b.rank; });

    const Part* current = nullptr;
    try {
        Merger merger(outputPath, job);
        for (const Part& part : parts) {
            job.report("Merging", static_cast<double>(&part - parts.data()) / static_cast<double>(parts.size()));
            merger.add(*(current = &part));
        }
        current = nullptr;
        merger.finish();
    } catch (const SqliteError& error) {
        const int kind = error.code() & 0xFF;
        if (current &&
            (kind == SQLITE_CORRUPT || kind == SQLITE_ERROR || kind == SQLITE_MISMATCH || kind == SQLITE_CONSTRAINT))
            throw Error("{} is damaged: {}", current->source->name(), error.what());
        throw Error("cannot write {}: {}", outputPath, error.what());
    }
}

} // namespace gapline
