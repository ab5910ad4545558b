#pragma once

// What an entry says of some rows of the ledger, and what to look at next.

#include "model/analysis/ledger.h"
#include "model/findings/claim.h"

namespace gapline {

/// What is left of a row of the ledger.
struct OpenRow : Pattern {
    Ledger::Key key;
    bool isLargestOfLoop = false;
};

/// The largest first.
using OpenRows = std::vector<const OpenRow*>;

/// Where in a run a section lies.
enum class Zone : uint8_t { BeforeWork, Loop, OutsideLoops, AfterWork };

/// With the sites of those that are not little.
Pattern joinRows(const OpenRows& rows);

/// Of one kernel or one type of transfer. `takenNs` is the part of its time on the path that other claims are about.
Claim claimCommands(const Trace& trace, const OpenRows& rows, int64_t takenNs);
/// Of many, of which none is large.
Claim claimManyCommands(const Trace& trace, const OpenRows& rows);
Claim claimHostTime(const Trace& trace, const OpenRows& rows, Zone zone);
Claim claimOverhead(const Evidence& evidence, const OpenRows& rows);
Claim claimUntimed(const OpenRow& row);
Claim claimOpenWait(const OpenRow& row);

} // namespace gapline
