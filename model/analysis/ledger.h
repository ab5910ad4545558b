#pragma once

// Where the time of a run goes. The verdict, the Overview, every percentage and the entries for time that no rule
// explains are views of this, so they cannot disagree.

#include "model/analysis/critical_path.h"
#include "model/analysis/resource.h"

namespace gapline {

/// The critical path of some stretch, summed. The rows and the three other times add up to the stretch exactly.
struct Ledger {
    struct Key {
        PathCause cause = PathCause::Untimed;
        Index site = 0;           ///< For host code, that of the call which follows it.
        Index subject = kNoIndex; ///< The name of a command, or the function of a call.

        static Key of(const Trace& trace, const PathPiece& piece);
        /// Empty if it has none.
        std::string nameOfSubject(const Trace& trace) const;
        auto operator<=>(const Key&) const = default; // NOLINT(modernize-use-nullptr): it means the compiler's own 0.
    };
    struct Row : Key {
        int64_t ns = 0;
    };

    std::vector<Row> rows; ///< The largest first.
    int64_t tracingNs = 0;
    int64_t pausedNs = 0;
    int64_t waitingNs = 0; ///< For work.

    /// The stretch as it would run untraced: the sum of the rows, and the base of every percentage.
    int64_t untracedNs() const;
    /// As it was recorded, without pauses and the wait for work.
    int64_t tracedNs() const { return untracedNs() + tracingNs; }
    int64_t nsOf(PathCause cause) const;
    int64_t nsOf(Resource resource) const;

    void add(const Ledger& other);
};

/// Nothing for untimed time.
std::optional<Resource> resourceOf(PathCause cause);

/// A ledger for each section of a run, or of a range of it.
class RunLedger {
public:
    /// A part, cut where the devices' work begins and ends.
    struct Section {
        TimeRange range;
        const Part* part = nullptr;
        Ledger ledger;
    };

    RunLedger(const Replay& replay, const TimeRange& range);

    /// In order. They cover the range exactly.
    std::span<const Section> sections() const { return m_sections; }
    /// The sum of the sections that start in a range, such as a part's or the work's.
    Ledger within(const TimeRange& range = {}) const;
    bool isOnPath(Index command) const { return m_isOnPath[command]; }

private:
    Ledger sum(const Replay& replay, const TimeRange& range);

    std::vector<Section> m_sections;
    std::vector<bool> m_isOnPath;
};

} // namespace gapline
