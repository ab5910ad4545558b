#pragma once

#include "model/store/rows.h"
#include "model/store/sqlite.h"

#include <map>
#include <span>
#include <unordered_map>
#include <vector>

namespace gapline {

/// Writes a new trace. Readers can follow it commit by commit, and what was committed survives a kill.
/// Failures are thrown as SqliteError.
class TraceWriter {
public:
    /// `path` must be an empty file or none.
    explicit TraceWriter(const std::string& path);

    /// Adds a row, or replaces the one with the same key.
    template <class Row>
    void add(const Row& row)
    {
        insert(std::span(&row, 1));
    }
    void add(const CallRow& row) { addToBatch(m_calls, row); }
    void add(const CommandRow& row) { addToBatch(m_commands, row); }

    /// An empty string has no id.
    NameId name(std::string_view text);
    TextId text(std::string_view text);

    void removeClockSegments(ClockId clock);

    void commit();

    /// Commits, and leaves the trace as a single file. Returns false if its -wal file had to stay, as when another
    /// program has it open.
    bool finish(bool isComplete = true);

    /// After a failure: drops what is not committed, and leaves a single file if there is room for that.
    void abandon() noexcept;

private:
    static constexpr size_t kBatchRows = 32;

    template <class Row>
    void insert(std::span<const Row> rows)
    {
        Statement& statement = inserter(Row::kTable, std::tuple_size_v<decltype(rows[0].columns())>, rows.size());
        for (const Row& row : rows)
            std::apply([&](const auto&... values) { statement.bind(values...); }, row.columns());
        statement.step();
    }

    /// The large tables take many rows a statement, which is about twice as fast.
    template <class Row>
    void addToBatch(std::vector<Row>& batch, const Row& row)
    {
        batch.push_back(row);
        if (batch.size() == kBatchRows) {
            insert<Row>(batch);
            batch.clear();
        }
    }

    template <class Row>
    void flush(std::vector<Row>& batch);

    template <class Id>
    Id intern(std::unordered_map<std::string, Id>& known, const char* table, std::string_view text);

    Statement& inserter(const char* table, size_t columnCount, size_t rowCount);
    bool leaveWal(int patienceMs);

    Database m_database;
    std::map<std::pair<const char*, size_t>, Statement> m_inserters;
    std::unordered_map<std::string, NameId> m_names;
    std::unordered_map<std::string, TextId> m_texts;
    std::vector<CallRow> m_calls;
    std::vector<CommandRow> m_commands;
};

} // namespace gapline
