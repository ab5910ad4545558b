#pragma once

// From evidence to findings: the rules make claims, the selector chooses among them, the ledger adds entries for the
// time that is left, and all are then put into words.

#include "model/analysis/ledger.h"
#include "model/findings/rule_context.h"

namespace gapline {

/// Each file in rules/ is one, named after the file. The last is that of the entries.
std::vector<std::string> ruleNames();

/// Of all rules, however small.
std::vector<Claim> findClaims(const RuleContext& context, const Job& job = {});

/// The best first. `ledger` is of the context's range.
std::vector<Finding> findFindings(const RuleContext& context, const Replay& replay, const RunLedger& ledger,
                                  const std::optional<FixTrials>& trials);

/// Of claims that were made outside the rules, on a whole run.
std::vector<Finding> judgeClaims(const Evidence& evidence, const Totals& totals, Claims claims);

} // namespace gapline
