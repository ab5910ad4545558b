#pragma once

#include "model/findings/selector.h"

namespace gapline {

inline constexpr const char* kEntryRule = "large-share";

/// The ledger's time that no selected claim explains: its large shares, and the largest row of each loop.
std::vector<Selected> findEntries(const Replay& replay, const RunLedger& ledger, const Significance& significance,
                                  const Coverage& coverage);

} // namespace gapline
