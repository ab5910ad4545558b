#pragma once

#include "model/findings/coverage.h"
#include "model/findings/significance.h"

namespace gapline {

/// A claim that is worth reporting.
struct Selected {
    Claim claim;
    Location location;
    Worth worth = Worth::Note;
    int64_t gainNs = 0;                 ///< Once the fixes that were selected before it are made.
    std::optional<int64_t> savingNs;    ///< Of its fix alone. For a service, what its requests gain counts too.
    bool needsEarlierFixes = false;     ///< Alone, it would not be worth reporting.
    std::optional<int64_t> runSavingNs; ///< Only for a service: how much of `savingNs` the run would gain.
};

/// Chooses among the claims of all rules. It prices each by replay, takes the best, keeps its edits, and prices the
/// rest again. So a claim on time that a better one has taken drops out, and the order of the rules decides nothing.
class Selector {
public:
    Selector(const Replay& replay, const Significance& significance);

    std::vector<Selected> select(std::vector<Claim> claims);

    /// Of the claims that were selected.
    const Coverage& coverage() const { return m_coverage; }

private:
    struct Candidate;

    void price(Candidate& candidate) const;
    void takeBest(std::vector<Candidate> candidates);
    void consider(Candidate& candidate);

    const Replay& m_replay;
    const Significance& m_significance;
    Coverage m_coverage;
    Edits m_kept;
    int64_t m_keptSavingNs = 0;
    std::vector<Selected> m_selected;
};

/// What a gain counts for in the order of findings.
int64_t weightOf(const Selected& selected);

} // namespace gapline
