#pragma once

#include "model/analysis/edits.h"
#include "model/analysis/ledger.h"

namespace gapline {

/// The time that a finding is about, so that a moment on the timeline can be traced to its finding.
class CoveredTime {
public:
    /// A row of the ledger, within one section of the run.
    struct Row {
        Ledger::Key key;
        TimeRange range;
    };

    /// What a fix changes in the recorded run, and the rows that an entry accounts for.
    CoveredTime(const Evidence& evidence, const Edits& edits, std::span<const Index> hiddenCommands,
                std::vector<Row> rows);

    /// Whether the fix acts on this very command or call. Host code goes by the call after it.
    bool isChanged(PathCause cause, Index item) const;
    /// The same for a sleep before this call.
    bool isSleepShortened(Index call) const { return std::ranges::binary_search(m_sleeps, call); }
    bool accountsFor(const Ledger::Key& key, int64_t ns) const;

private:
    void addEdit(const Evidence& evidence, const Edit& edit);
    void add(PathCause cause, Index item);
    void addRun(const Trace& trace, Index command);

    std::array<std::vector<Index>, static_cast<size_t>(PathCause::Untimed)> m_items; ///< By cause, and sorted.
    std::vector<Index> m_sleeps;
    std::vector<Row> m_rows;
};

/// The next command that a wait's thread enqueues, unless it waits again first. Else kNoIndex.
Index commandAfterWait(const Evidence& evidence, const Call& wait);

} // namespace gapline
