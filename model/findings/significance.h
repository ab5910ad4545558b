#pragma once

#include "model/analysis/ledger.h"
#include "model/findings/claim.h"

namespace gapline {

/// Where in a run a pattern's cost lies.
struct Location {
    Part::Kind part = Part::StartUp;
    int64_t loopNs = 0;     ///< Untraced. Zero unless the part is steady.
    double shareInLoop = 0; ///< Of the cost.
    const Part* where = nullptr;

    /// The part of a gain that lies in the loop.
    int64_t inLoop(int64_t gainNs) const { return std::min(loopNs, scaled(gainNs, shareInLoop)); }
};

enum class Worth : uint8_t { Nothing, Note, Problem };

/// Says how much a gain is worth to a reader, by the untraced lengths of the run, of its work and of its loops.
class Significance {
public:
    Significance(const Evidence& evidence, const RunLedger& ledger);

    Location locate(const Pattern& pattern) const;
    /// Whether the cost is large enough for the change at all. A gain seldom exceeds it by much.
    bool isWorthPricing(const Claim& claim, const Location& location) const;
    Worth worthOf(int64_t gainNs, const Claim& claim, const Location& location) const;

    int64_t runNs() const { return m_runNs; }
    /// From the first command to the last. With no commands, the run.
    int64_t workNs() const { return m_workNs; }

private:
    const Evidence& m_evidence;
    int64_t m_runNs = 0;
    int64_t m_workNs = 0;
    int64_t m_longestLoopNs = 0;
    std::vector<int64_t> m_partsNs;
};

} // namespace gapline
