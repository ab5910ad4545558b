#pragma once

#include "model/base/strings.h"
#include "model/format/sqlite.h"
#include "model/secrets/secret_mask.h"
#include "model/store/lane_summary.h"

#include <map>
#include <set>
#include <span>

#include <vector>

namespace gapline {

/// Writes a new trace. Readers can follow it commit by commit, and what was committed survives a kill.
/// Secrets are masked before they reach the file. Failures are thrown as SqliteError.
class TraceWriter {
public:
    enum Pace : uint8_t {
        Growing,
        AtOnce, ///< Faster, but the file is of no use until it is finished.
    };

    /// `path` must be an empty file or none.
    explicit TraceWriter(const std::string& path, Pace pace = Growing);

    /// Adds a row, or replaces the one with the same key.
    template <class Row>
    void add(const Row& row)
    {
        insert(std::span(&row, 1));
    }
    void add(const CallRow& row);
    void add(const CommandRow& row);
    void add(MetaRow row);
    void add(ProcessRow row);
    void add(CallArgumentsRow row);

    /// Those of the command lines so far, which are masked in all that is added later.
    SecretMask& secrets() { return m_secrets; }

    /// An empty string has no id.
    NameId name(std::string_view text);

    // Texts that differ get different ids, even if they are the same once they are masked.

    /// For kernel source.
    TextId text(std::string_view code);
    TextId buildOptions(std::string_view options);
    TextId buildLog(std::string_view log, std::string_view options);
    /// For a text of another trace, as `openTrace` shows it.
    TextId copyOfText(std::string_view text);

    /// The text as it was before masking, which is what must be built. Empty for no id.
    std::string originalText(TextId id) const;

    void removeClockSegments(ClockId clock);

    /// For work in bulk. Calls and commands go in either this way or through `add`, not both.
    Database& database() { return m_database; }

    void commit();

    /// Commits, and leaves the trace as a single file. Returns false if its -wal file had to stay, as when another
    /// program has it open.
    bool finish(bool isComplete = true);

    /// After a failure: drops what is not committed, and leaves a single file if there is room for that.
    void abandon() noexcept;

private:
    static constexpr size_t kBatchRows = 32;

    /// With `appends`, SQLite numbers the rows itself, and does not search for the place of each.
    template <class Row>
    void insert(std::span<const Row> rows, bool appends = false)
    {
        Statement& statement = inserter(Row::kTable, rows.size(), appends);
        for (const Row& row : rows) {
            forEachValue(row, [&](const auto& value, uint32_t traits) {
                if (!appends || !(traits & column::Key))
                    statement.bind(value);
            });
        }
        statement.step();
    }

    /// The large tables take many rows a statement, which is about twice as fast.
    template <class Row>
    struct Rows {
        std::vector<Row> rows;
        int64_t highestId = 0; ///< Of these and all before them.
        bool onlyAppends = true;
    };

    template <class Row>
    void addToBatch(Rows<Row>& batch, const Row& row);
    template <class Row>
    void flush(Rows<Row>& batch);

    /// `mask` gives what is stored of a new text.
    template <class Mask>
    TextId internText(std::string_view text, Mask mask);

    std::string maskedCommandLine(std::string_view line);
    void maskCommandLinesAgain(const SecretMask& ofBuild);

    Statement& inserter(const char* table, size_t rowCount, bool appends);
    /// Returns SQLite's result.
    int leaveWal(int patienceMs);

    Database m_database;
    std::map<std::tuple<const char*, size_t, bool>, Statement> m_inserters;
    StringMap<NameId> m_names;
    StringMap<TextId> m_texts;                     ///< By their originals.
    std::vector<std::string_view> m_originalTexts; ///< The keys of those, by id less one.
    SecretMask m_secrets;
    std::set<std::string> m_commandLines; ///< As they are stored.
    Rows<CallRow> m_calls;
    Rows<CommandRow> m_commands;
    LaneSummariser m_summariser;
};

} // namespace gapline
