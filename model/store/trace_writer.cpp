#include "model/store/trace_writer.h"

#include "model/base/text.h"
#include "model/format/schema.h"
#include "model/store/masked_tables.h"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <utility>

namespace gapline {
namespace {

constexpr int kWriterPatienceMs = 60'000;
constexpr int kFinishPatienceMs = 10'000;
constexpr int kRetryMs = 10;

/// WAL needs memory that is shared through the file system, which network file systems do not give. They are too
/// many to list, so the local ones are listed.
bool isOnLocalDisk(const std::string& path)
{
    constexpr uint32_t kZfsMagic = 0x2FC12FC1;
    struct statfs info {};
    if (statfs(path.c_str(), &info) != 0)
        return false;
    switch (static_cast<uint32_t>(info.f_type)) {
    case EXT4_SUPER_MAGIC:
    case XFS_SUPER_MAGIC:
    case BTRFS_SUPER_MAGIC:
    case F2FS_SUPER_MAGIC:
    case TMPFS_MAGIC:
    case OVERLAYFS_SUPER_MAGIC:
    case kZfsMagic:
        return true;
    default:
        return false;
    }
}

} // namespace

TraceWriter::TraceWriter(const std::string& path, Pace pace)
    : m_database(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE)
{
    sqlite3_busy_timeout(m_database.handle(), kWriterPatienceMs);
    // A row that is masked later must leave nothing behind.
    m_database.execute("PRAGMA secure_delete = ON");
    // The schema goes in before WAL is on, so that the main file is a trace from the start.
    m_database.execute(fmt::format("PRAGMA synchronous = OFF; PRAGMA cache_size = -16384; BEGIN;"
                                   "PRAGMA application_id = {}; PRAGMA user_version = {}; {}",
                                   kApplicationId, kFormatVersion, schemaSql()));
    add(MetaRow{"state", "incomplete"});
    add(MetaRow{"writer", "gapline " GAPLINE_VERSION});
    m_database.execute("COMMIT");
    if (pace == AtOnce)
        m_database.execute("PRAGMA journal_mode = MEMORY");
    else if (isOnLocalDisk(path))
        m_database.execute("PRAGMA journal_mode = WAL");
    m_database.execute("BEGIN");
}

Statement& TraceWriter::inserter(const char* table, size_t rowCount, bool appends)
{
    const std::tuple key(table, rowCount, appends);
    if (const auto known = m_inserters.find(key); known != m_inserters.end())
        return known->second;
    const size_t columnCount = tableNamed(table).columns.size();
    std::string sql = fmt::format("INSERT OR REPLACE INTO {} VALUES ", table);
    for (size_t row = 0; row < rowCount; ++row) {
        sql += row == 0 ? "(" : ",(";
        sql += appends ? "NULL" : "?";
        for (size_t column = 1; column < columnCount; ++column)
            sql += ",?";
        sql += ')';
    }
    return m_inserters.emplace(key, m_database.prepare(sql)).first->second;
}

std::string TraceWriter::maskedCommandLine(std::string_view line)
{
    return *m_commandLines.insert(m_secrets.commandLine(line)).first;
}

/// A build can show that an argument without a name was a secret: `./prog X`, and then `-DKEY=X`.
void TraceWriter::maskCommandLinesAgain(const SecretMask& ofBuild)
{
    if (std::ranges::none_of(m_commandLines, [&](const std::string& line) { return ofBuild.occursIn(line); }))
        return;
    m_secrets = ofBuild;
    for (const std::string& stored : std::exchange(m_commandLines, {})) {
        const std::string masked = maskedCommandLine(stored);
        m_database.prepare("UPDATE meta SET value = ? WHERE value = ?").bind(masked, stored).step();
        m_database.prepare("UPDATE processes SET command_line = ? WHERE command_line = ?").bind(masked, stored).step();
    }
    // The build's source was stored before its options were known.
    for (size_t i = 0; i < m_originalTexts.size(); ++i) {
        if (!ofBuild.occursIn(m_originalTexts[i]))
            continue;
        const std::string stored = m_database.firstValue(fmt::format("SELECT text FROM texts WHERE id = {}", i + 1));
        const std::string masked = m_secrets.source(stored);
        m_database.prepare("UPDATE texts SET text = ? WHERE id = ?")
            .bind(masked, TextId{static_cast<int64_t>(i) + 1})
            .step();
    }
}

void TraceWriter::add(MetaRow row)
{
    if (holdsCommandLine(row.key))
        row.value = maskedCommandLine(row.value);
    insert<MetaRow>({&row, 1});
}

void TraceWriter::add(ProcessRow row)
{
    row.commandLine = maskedCommandLine(row.commandLine);
    // A process that sets its title can have all of its arguments in its name.
    row.name = m_secrets.commandLine(row.name);
    insert<ProcessRow>({&row, 1});
}

void TraceWriter::add(CallArgumentsRow row)
{
    row.text = m_secrets.callArguments(row.text);
    insert<CallArgumentsRow>({&row, 1});
}

NameId TraceWriter::name(std::string_view text)
{
    if (text.empty())
        return NameId::None;
    if (const auto found = m_names.find(text); found != m_names.end())
        return found->second;
    const NameId id{std::ssize(m_names) + 1};
    m_names.emplace(text, id);
    add(NameRow{id, validUtf8(text)});
    return id;
}

template <class Mask>
TextId TraceWriter::internText(std::string_view text, Mask mask)
{
    if (text.empty())
        return TextId::None;
    if (const auto found = m_texts.find(text); found != m_texts.end())
        return found->second;
    const TextId id{std::ssize(m_originalTexts) + 1};
    m_originalTexts.emplace_back(m_texts.emplace(text, id).first->first);
    add(TextRow{id, validUtf8(mask())});
    return id;
}

TextId TraceWriter::text(std::string_view code)
{
    return internText(code, [&] { return m_secrets.source(code); });
}

// The secrets of one build's options are not as a rule remembered for others: a program may build with a million keys.
TextId TraceWriter::buildOptions(std::string_view options)
{
    return internText(options, [&] {
        SecretMask ofBuild = m_secrets;
        std::string masked = ofBuild.commandLine(options);
        if (isMasked(masked))
            maskCommandLinesAgain(ofBuild);
        return masked;
    });
}

TextId TraceWriter::buildLog(std::string_view log, std::string_view options)
{
    return internText(log, [&] {
        SecretMask ofBuild = m_secrets;
        ofBuild.commandLine(options);
        return ofBuild.buildLog(log);
    });
}

TextId TraceWriter::copyOfText(std::string_view text)
{
    if (!isMasked(text))
        return internText(text, [&] { return text; });
    // Its original is not known, so it is the same as no other.
    m_originalTexts.emplace_back();
    const TextId id{std::ssize(m_originalTexts)};
    add(TextRow{id, validUtf8(text)});
    return id;
}

std::string TraceWriter::originalText(TextId id) const
{
    if (id == TextId::None)
        return {};
    return std::string(m_originalTexts.at(static_cast<size_t>(id) - 1));
}

void TraceWriter::removeClockSegments(ClockId clock)
{
    m_database.prepare("DELETE FROM clock_segments WHERE clock_id = ?").bind(clock).step();
}

template <class Row>
void TraceWriter::flush(Rows<Row>& batch)
{
    if (batch.rows.size() < kBatchRows) {
        for (const Row& row : batch.rows)
            insert(std::span(&row, 1));
    } else {
        insert<Row>(batch.rows, batch.onlyAppends);
    }
    batch.rows.clear();
    batch.onlyAppends = true;
}

template <class Row>
void TraceWriter::addToBatch(Rows<Row>& batch, const Row& row)
{
    const auto id = static_cast<int64_t>(row.id);
    batch.onlyAppends &= id == batch.highestId + 1;
    batch.highestId = std::max(batch.highestId, id);
    batch.rows.push_back(row);
    m_summariser.add(row);
    if (batch.rows.size() == kBatchRows)
        flush(batch);
}

void TraceWriter::add(const CallRow& row)
{
    addToBatch(m_calls, row);
}

void TraceWriter::add(const CommandRow& row)
{
    addToBatch(m_commands, row);
}

void TraceWriter::commit()
{
    flush(m_calls);
    flush(m_commands);
    m_database.execute("COMMIT; BEGIN");
}

int TraceWriter::leaveWal(int patienceMs)
{
    // This pragma does not wait for readers by itself.
    for (int waitedMs = 0;; waitedMs += kRetryMs) {
        const int result = sqlite3_exec(m_database.handle(), "PRAGMA journal_mode = DELETE", nullptr, nullptr, nullptr);
        if (result != SQLITE_BUSY || waitedMs >= patienceMs)
            return result;
        sqlite3_sleep(kRetryMs);
    }
}

bool TraceWriter::finish(bool isComplete)
{
    if (isComplete)
        add(MetaRow{"state", "complete"});
    for (const LaneSummaryRow& row : m_summariser.rows())
        add(row);
    commit();
    m_database.execute("COMMIT");
    const int result = leaveWal(kFinishPatienceMs);
    if (result != SQLITE_OK && result != SQLITE_BUSY)
        throw SqliteError(m_database.handle());
    return result == SQLITE_OK;
}

void TraceWriter::abandon() noexcept
{
    m_calls.rows.clear();
    m_commands.rows.clear();
    sqlite3_exec(m_database.handle(), "ROLLBACK", nullptr, nullptr, nullptr);
    leaveWal(0);
}

} // namespace gapline
